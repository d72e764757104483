"""Dealing faces anew to the cards that a seat has not seen. Generated code calls this to resample a state."""

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import array_at
from ludolab.core.streams import Stream, below, uniform

Ints = NDArray[np.int64]
GROUP, FACE, FIRST_FACT = range(3)  # the words of a card's row. The facts are bits for excluded classes.
_WORK_ARRAYS = 7  # of a word for each card
_TABLE = 8192  # entries, for counting the deals that fit
_SWAPS_A_CARD = 30


def work_words(cards: int, classes: int, has_facts: bool) -> int:
    return _WORK_ARRAYS * cards + classes + _TABLE * has_facts


@kernel
def deal_faces(rows: int, count: int, width: int, classes: int, work: int, stream: Stream) -> int:
    """Permute the faces within each group. The result does not depend on which card had which face."""
    cards, copies = array_at(rows, count * width, np.int64), array_at(work, classes, np.int64)
    work += 8 * classes
    slots, faces = array_at(work, count, np.int64), array_at(work + 8 * count, count + 1, np.int64)
    copies[:] = 0
    for first in range(count):
        group = cards[first * width + GROUP]
        if group == 0:
            continue
        size = facts = 0
        for row in range(first * width, count * width, width):
            if cards[row + GROUP] == group:
                cards[row + GROUP], slots[size] = 0, row
                copies[cards[row + FACE]] += 1
                size += 1
                for word in range(FIRST_FACT, width):
                    facts |= cards[row + word]
        listed = 0
        for face in range(classes):
            faces[listed] = face  # with no branch for none or one. There is room after the last.
            if copies[face] > 1:
                faces[listed : listed + copies[face]] = face
            listed += copies[face]
            copies[face] = 0
        for index in range(size - 1):
            other = index + below(stream, size - index)
            faces[index], faces[other] = faces[other], faces[index]
        spare = work + 16 * count
        if facts and not _deal_by_counting(cards, width, slots, faces, size, spare, stream):
            _match(cards, slots, faces, size, spare)
            _stir(cards, slots, faces, size, stream)
        for index in range(size):
            cards[slots[index] + FACE] = faces[index]
    return 0


@inlined
def _fits(cards: Ints, row: int, face: int) -> bool:
    return not cards[row + FIRST_FACT + (face >> 6)] >> (face & 63) & 1


@inlined
def _same_facts(cards: Ints, width: int, row: int, other: int) -> bool:
    differences = 0
    for word in range(FIRST_FACT, width):
        differences |= cards[row + word] ^ cards[other + word]
    return differences == 0


@kernel
def _deal_by_counting(
    cards: Ints, width: int, slots: Ints, faces: Ints, size: int, work: int, stream: Stream
) -> bool:
    """Exactly uniform, if the table is large enough. The faces come shuffled.

    Slots with the same facts are one *sort*. The table counts the ways to give the faces from each one on to
    the sorts, by how many slots each has left, as a number in mixed radix. The largest sort takes the rest.
    """
    examples, left = array_at(work, size, np.int64), array_at(work + 8 * size, size, np.int64)
    strides, sort_of = array_at(work + 16 * size, size, np.int64), array_at(work + 24 * size, size, np.int64)
    dealt, ways = array_at(work + 32 * size, size, np.int64), array_at(work + 40 * size, _TABLE, np.float64)
    sorts = 0
    for slot in range(size):
        sort = 0
        while sort < sorts and not _same_facts(cards, width, examples[sort], slots[slot]):
            sort += 1
        if sort == sorts:
            examples[sort], left[sort], sorts = slots[slot], 0, sorts + 1
        sort_of[slot] = sort
        left[sort] += 1
    largest, states = np.argmax(left[:sorts]), 1
    for sort in range(sorts):
        strides[sort] = 0 if sort == largest else states
        states *= 1 if sort == largest else left[sort] + 1
        if states * (size + 1) > _TABLE:
            return False
    ways[: states * (size + 1)] = 0.0
    ways[states * size] = 1.0
    for index in range(size - 1, -1, -1):
        here, onward = ways[states * index :], ways[states * (index + 1) :]
        for sort in range(sorts):
            if _fits(cards, examples[sort], faces[index]):
                stride = strides[sort]
                period = stride * (left[sort] + 1) if stride else states
                for first in range(0, states, period):
                    for state in range(first + stride, first + period):
                        here[state] += onward[state - stride]
    state = states - 1
    for index in range(size):
        luck, chosen = uniform(stream) * ways[states * index + state], 0
        for sort in range(sorts):
            if left[sort] and luck >= 0 and _fits(cards, examples[sort], faces[index]):
                share = ways[states * (index + 1) + state - strides[sort]]
                chosen, luck = sort if share else chosen, luck - share
        slot = 0
        while sort_of[slot] != chosen:
            slot += 1
        dealt[slot], sort_of[slot], state = faces[index], -1, state - strides[chosen]
        left[chosen] -= 1
    for index in range(size):
        faces[index] = dealt[index]
    return True


@kernel
def _match(cards: Ints, slots: Ints, faces: Ints, size: int, work: int) -> None:
    """Mend each misfit by a shortest chain of exchanges. One exists, because the true deal fits."""
    queue, parent = array_at(work, size, np.int64), array_at(work + 8 * size, size, np.int64)
    for misfit in range(size):
        face = faces[misfit]
        if _fits(cards, slots[misfit], face):
            continue
        parent[:] = -1
        parent[misfit], queue[0], head, tail, end = misfit, misfit, 0, 1, -1
        while head < tail and end < 0:
            slot, head = queue[head], head + 1
            for other in range(size):
                if parent[other] < 0 and _fits(cards, slots[slot], faces[other]):
                    parent[other], queue[tail], tail = slot, other, tail + 1
                    if _fits(cards, slots[other], face) or not _fits(cards, slots[other], faces[other]):
                        end = other
                        break
        while end >= 0:
            face, faces[end] = faces[end], face
            end = parent[end] if end != misfit else -1


@kernel
def _stir(cards: Ints, slots: Ints, faces: Ints, size: int, stream: Stream) -> None:
    """Pass faces round among two or three slots, where they fit. This walk tends to the uniform deal."""
    for _ in range(_SWAPS_A_CARD * size):
        a, b, c = below(stream, size), below(stream, size), below(stream, 2 * size)
        c = b if c == a or c >= size else c
        if a == b or not _fits(cards, slots[a], faces[b]) or not _fits(cards, slots[c], faces[a]):
            continue
        if b == c:
            faces[a], faces[b] = faces[b], faces[a]
        elif _fits(cards, slots[b], faces[c]):
            faces[a], faces[b], faces[c] = faces[b], faces[c], faces[a]
