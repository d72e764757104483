"""Dealing faces anew to the cards that a seat has not seen. Generated code calls this to resample a state."""

import numpy as np
from numpy.typing import NDArray

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import array_at
from ludolab.core.streams import Stream, below

Ints = NDArray[np.int64]
GROUP, FACE, FIRST_FACT = range(3)  # the words of a card's row. The facts are bits for excluded classes.
WORK_ARRAYS = 5  # of a word for each card, after which comes a word for each class
_ATTEMPTS = 8
_SWAPS_A_CARD = 8


@kernel
def deal_faces(rows: int, count: int, width: int, classes: int, work: int, stream: Stream) -> int:
    """Permute the faces within each group. The result does not depend on which card had which face."""
    cards = array_at(rows, count * width, np.int64)
    slots, faces = array_at(work, count, np.int64), array_at(work + 8 * count, count, np.int64)
    copies = array_at(work + 8 * WORK_ARRAYS * count, classes, np.int64)
    copies[:] = 0
    for first in range(count):
        group = cards[first * width + GROUP]
        if group == 0:
            continue
        size = bound = 0  # the first `bound` slots have facts
        for row in range(first * width, count * width, width):
            if cards[row + GROUP] == group:
                cards[row + GROUP] = 0
                copies[cards[row + FACE]] += 1
                slots[size] = row
                if _has_facts(cards, row, width):
                    slots[size], slots[bound] = slots[bound], row
                    bound += 1
                size += 1
        listed = 0
        for face in range(classes):
            for _ in range(copies[face]):
                faces[listed] = face
                listed += 1
            copies[face] = 0
        if not _deal_by_rejection(cards, slots, faces, size, bound, stream):
            _match(cards, slots, faces, size, bound, work + 16 * count)
            _stir(cards, slots, faces, size, bound, stream)
        for index in range(size):
            cards[slots[index] + FACE] = faces[index]
    return 0


@inlined
def _has_facts(cards: Ints, row: int, width: int) -> bool:
    found = 0
    for word in range(FIRST_FACT, width):
        found |= cards[row + word]
    return found != 0


@inlined
def _fits(cards: Ints, slots: Ints, bound: int, slot: int, face: int) -> bool:
    return slot >= bound or not cards[slots[slot] + FIRST_FACT + (face >> 6)] >> (face & 63) & 1


@kernel
def _deal_by_rejection(cards: Ints, slots: Ints, faces: Ints, size: int, bound: int, stream: Stream) -> bool:
    """Shuffle until the facts hold, which is exactly uniform. An attempt stops at its first misfit."""
    for _ in range(_ATTEMPTS):
        dealt = 0
        while dealt < size:
            other = dealt + below(stream, size - dealt)
            faces[dealt], faces[other] = faces[other], faces[dealt]
            if not _fits(cards, slots, bound, dealt, faces[dealt]):
                break
            dealt += 1
        if dealt == size:
            return True
    return False


@kernel
def _match(cards: Ints, slots: Ints, faces: Ints, size: int, bound: int, work: int) -> None:
    """Mend each misfit by a shortest chain of exchanges. One exists, because the true deal fits."""
    queue, parent = array_at(work, size, np.int64), array_at(work + 8 * size, size, np.int64)
    for misfit in range(bound):
        if _fits(cards, slots, bound, misfit, faces[misfit]):
            continue
        parent[:] = -1
        parent[misfit], queue[0], head, tail, end = misfit, misfit, 0, 1, -1
        while head < tail and end < 0:
            slot, head = queue[head], head + 1
            for other in range(size):
                if parent[other] < 0 and _fits(cards, slots, bound, slot, faces[other]):
                    parent[other], queue[tail], tail = slot, other, tail + 1
                    is_free = not _fits(cards, slots, bound, other, faces[other])
                    if is_free or _fits(cards, slots, bound, other, faces[misfit]):
                        end = other
                        break
        face = faces[misfit]
        while end >= 0:
            face, faces[end] = faces[end], face
            end = parent[end] if end != misfit else -1


@kernel
def _stir(cards: Ints, slots: Ints, faces: Ints, size: int, bound: int, stream: Stream) -> None:
    """Pass faces round among two or three slots, where they fit. This walk tends to the uniform deal."""
    for _ in range(_SWAPS_A_CARD * size):
        a, b, c = below(stream, size), below(stream, size), below(stream, size)
        c = b if c == a or below(stream, 2) else c
        if (
            a == b
            or not _fits(cards, slots, bound, a, faces[b])
            or not _fits(cards, slots, bound, c, faces[a])
        ):
            continue
        if b == c:
            faces[a], faces[b] = faces[b], faces[a]
        elif _fits(cards, slots, bound, b, faces[c]):
            faces[a], faces[b], faces[c] = faces[b], faces[c], faces[a]
