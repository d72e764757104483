"""A best-first search for a win in a game without chance, continued from move to move.

From each state it visits, breadth first, every state that the avatar reaches by only walking. After a step
that does more (a push, a shot, a pick-up), it idles until nothing changes, and puts the state in a heap. The
heap prefers novelty: a key word that few states had at the same score. Then come score and short plans.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.lookahead import Scratch, aligned, clear, legal_list, raw_memory
from ludolab.agents.planner.state_hashing import (
    PHASE_BITS,
    Background,
    StateHash,
    hash_state,
    mix_bits,
    only_walked,
    slot,
)
from ludolab.core.model import Header, Model, copy_state, outcome, step
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import array_at, peek, view
from ludolab.core.records import F64, I16, I32, I64, U8, Address, Bool, Record, dtype_of

LONGEST_PLAN = 1500
LONGEST_WAIT = 40
NODE_BITS = 21  # a heap entry is a priority above a node's number
MOST_NODES = 1 << NODE_BITS
SCORE_BITS, DEPTH_BITS = 20, 12  # the lower parts of a priority
MOST_POINTS = 500_000.0  # either way, so that they fit
SEEN_BITS = 20
NOVELTY_BITS = 18
WALK_BYTES, INTERACTION_BYTES = 1 << 21, 1 << 25  # of recent states, kept to spare replaying the way to them
NONE = -1


class Node(Record):
    saved: I64  # where its state went in its ring, or NONE
    parent: I32
    depth: I16  # in ticks
    action: U8
    waits: U8  # idle steps after the action
    walked: Bool  # nothing but the avatar moved
    unsettled: Bool  # waiting did not settle it


class RingBuffer(Record):
    """States, packed end to end. New ones overwrite the oldest."""

    start: Address
    size: I64
    written: I64


class PuzzleSearch(Record):
    scratch: Scratch
    root: Address  # a state
    parent: Address  # the state of the node being expanded
    nodes: Address
    size: I64
    heap: Address
    heap_size: I64
    flooded: I64  # nodes below this number are in the heap or expanded
    current: I64
    tried: I64  # actions from the current node
    replays: I64  # nodes of `trail` still to be replayed to reach it
    trail: Annotated[list[I32], LONGEST_PLAN]
    best: I64  # a node that wins, or else the one with the highest score
    best_points: F64
    won: Bool
    steps_left: I64
    seen: Address
    novelty: Address
    walks: RingBuffer
    interactions: RingBuffer
    before: StateHash
    after: StateHash
    background: Background


NODE_BYTES = dtype_of(Node).itemsize


def tables(model: Model) -> dict[str, NDArray[Any]]:
    """The arrays that a `PuzzleSearch` points to."""
    return {
        "root": raw_memory(model.capacity),
        "parent": raw_memory(model.capacity),
        "nodes": raw_memory(NODE_BYTES * MOST_NODES),
        "heap": raw_memory(8 * MOST_NODES),
        "seen": np.empty(1 << SEEN_BITS, np.int32),
        "novelty": np.empty(1 << NOVELTY_BITS, np.int32),
        "walks.start": raw_memory(WALK_BYTES),
        "interactions.start": raw_memory(INTERACTION_BYTES),
        "before.words": np.empty(model.key_words, np.int64),
        "after.words": np.empty(model.key_words, np.int64),
    }


@kernel
def node_at(puzzle: PuzzleSearch, index: int) -> Node:
    return view(puzzle.nodes + index * NODE_BYTES, Node)


@kernel
def _save(ring: RingBuffer, state: Header) -> int:
    size = aligned(state.size)
    if size > ring.size:
        return NONE
    if ring.written % ring.size + size > ring.size:
        ring.written += ring.size - ring.written % ring.size
    copy_state(state, view(ring.start + ring.written % ring.size, Header))
    ring.written += size
    return ring.written - size


@kernel
def _push(puzzle: PuzzleSearch, item: int) -> None:
    heap, index = array_at(puzzle.heap, puzzle.heap_size + 1, np.int64), puzzle.heap_size
    puzzle.heap_size += 1
    while index and heap[(index - 1) // 2] > item:
        heap[index] = heap[(index - 1) // 2]
        index = (index - 1) // 2
    heap[index] = item


@kernel
def _pop(puzzle: PuzzleSearch) -> int:
    heap = array_at(puzzle.heap, puzzle.heap_size, np.int64)
    puzzle.heap_size -= 1
    first, last, index = heap[0], heap[puzzle.heap_size], 0
    while 2 * index + 1 < puzzle.heap_size:
        child = 2 * index + 1
        child += heap[child + 1] < heap[child]
        if last <= heap[child]:
            break
        heap[index], index = heap[child], child
    heap[index] = last
    return int(first)


@kernel
def _priority(puzzle: PuzzleSearch, depth: int) -> int:
    """Lower is sooner: the rarest word decides, then the score, then the depth. Counts the words as met."""
    after, counts = puzzle.after, array_at(puzzle.novelty, 1 << NOVELTY_BITS, np.int32)
    stage, rarest = mix_bits(int(after.points) * 4096 + after.count), 1 << 30
    for word in array_at(after.words, after.count, np.int64):
        index = slot(word + stage, NOVELTY_BITS)
        rarest = min(rarest, counts[index])
        counts[index] += 1
    shortfall = (1 << SCORE_BITS) // 2 - int(min(max(after.points, -MOST_POINTS), MOST_POINTS))
    staleness = int(math.log2(1 + rarest))
    return (((staleness << SCORE_BITS) | shortfall) << DEPTH_BITS) | depth


@kernel
def _is_new(puzzle: PuzzleSearch) -> bool:
    """The table may forget a position, which then is merely searched again."""
    seen = array_at(puzzle.seen, 1 << SEEN_BITS, np.int32)
    after = puzzle.after
    hashed = mix_bits(after.digest + mix_bits((int(after.points) << PHASE_BITS) + after.phase))
    index, mark = slot(hashed, SEEN_BITS), np.int32(hashed >> 8)
    new, seen[index] = seen[index] != mark, mark
    return bool(new)


@kernel
def _take(puzzle: PuzzleSearch, model: Model, state: Header, action: int) -> None:
    step(model, state, action)
    puzzle.steps_left -= 1
    hash_state(model, state, puzzle.background, puzzle.after)


@kernel
def _settle(puzzle: PuzzleSearch, model: Model, state: Header) -> int:
    """Idle until a step changes nothing, or wins. Returns the steps, or NONE if it loses or never stops."""
    for waits in range(1, LONGEST_WAIT):
        digest = puzzle.after.digest
        _take(puzzle, model, state, model.idle)
        if state.ending:
            return waits if outcome(state, 0) > 0 else NONE
        if puzzle.after.digest == digest:
            return waits
    return NONE


@kernel
def _try(puzzle: PuzzleSearch, model: Model, action: int) -> None:
    """Add the position that an action leads to, if it is new."""
    parent, state = node_at(puzzle, puzzle.current), view(puzzle.scratch.state, Header)
    node = node_at(puzzle, puzzle.size)
    copy_state(view(puzzle.parent, Header), state)
    _take(puzzle, model, state, action)
    node.walked, node.unsettled, node.waits = only_walked(puzzle.before, puzzle.after), parent.unsettled, 0
    if not (node.walked or node.unsettled or state.ending):
        waits = _settle(puzzle, model, state)
        node.waits, node.unsettled = max(waits, 0), waits == NONE
        if node.unsettled:
            copy_state(view(puzzle.parent, Header), state)
            _take(puzzle, model, state, action)
    node.parent, node.action, node.depth = puzzle.current, action, parent.depth + 1 + node.waits
    if node.depth >= LONGEST_PLAN:
        return
    if outcome(state, 0) > 0:
        puzzle.best, puzzle.won = puzzle.size, True
    elif not state.ending and _is_new(puzzle):
        if puzzle.after.points > puzzle.best_points:
            puzzle.best, puzzle.best_points = puzzle.size, puzzle.after.points
        node.saved = _save(puzzle.walks if node.walked else puzzle.interactions, state)
        if not node.walked:
            _push(puzzle, (_priority(puzzle, node.depth) << NODE_BITS) | puzzle.size)
        puzzle.size += 1


@kernel
def _pick(puzzle: PuzzleSearch) -> bool:
    """Take the next node to expand, and load its nearest ancestor that is still saved."""
    while puzzle.flooded < puzzle.size and not node_at(puzzle, puzzle.flooded).walked:
        puzzle.flooded += 1
    if puzzle.flooded < puzzle.size:
        puzzle.current = puzzle.flooded
        puzzle.flooded += 1
    elif puzzle.heap_size:
        puzzle.current = _pop(puzzle) % MOST_NODES
    else:
        return False
    index, source = puzzle.current, puzzle.root
    puzzle.tried = puzzle.replays = 0
    while index:
        node = node_at(puzzle, index)
        ring = puzzle.walks if node.walked else puzzle.interactions
        if node.saved != NONE and ring.written - node.saved <= ring.size:
            source = ring.start + node.saved % ring.size
            break
        puzzle.trail[puzzle.replays] = index
        puzzle.replays += 1
        index = node.parent
    copy_state(view(source, Header), view(puzzle.parent, Header))
    return True


@kernel
def begin(puzzle: PuzzleSearch, points: float) -> None:
    """Start a search from the state at `puzzle.root`."""
    clear(puzzle.seen, 4 << SEEN_BITS)
    clear(puzzle.novelty, 4 << NOVELTY_BITS)
    root = node_at(puzzle, 0)
    root.depth, root.walked, root.unsettled = 0, True, False
    puzzle.size, puzzle.current, puzzle.best_points = 1, NONE, points
    puzzle.heap_size = puzzle.flooded = puzzle.best = 0
    puzzle.won = False
    puzzle.walks.size, puzzle.interactions.size = WALK_BYTES, INTERACTION_BYTES
    puzzle.walks.written = puzzle.interactions.written = 0


@entry
def search(mind: Mind, model: Model, puzzle: PuzzleSearch) -> int:
    """Search on until `steps_left` runs low. Returns 0 once there is no point in going on."""
    parent = view(puzzle.parent, Header)
    while puzzle.steps_left > LONGEST_WAIT and not peek(mind.stop):
        if puzzle.won or puzzle.size == MOST_NODES or (puzzle.current == NONE and not _pick(puzzle)):
            return 0
        if puzzle.replays:
            puzzle.replays -= 1
            node = node_at(puzzle, puzzle.trail[puzzle.replays])
            for wait in range(1 + node.waits):
                step(model, parent, model.idle if wait else node.action)
            puzzle.steps_left -= 1 + node.waits
            if not node.walked:
                node.saved = _save(puzzle.interactions, parent)
            continue
        if not puzzle.tried:
            hash_state(model, parent, puzzle.background, puzzle.before)
        actions = legal_list(puzzle.scratch, model, parent, 0)
        _try(puzzle, model, actions[puzzle.tried] if puzzle.tried < len(actions) else model.idle)
        puzzle.tried += 1
        idling_counts = puzzle.background.changes or node_at(puzzle, puzzle.current).unsettled
        if puzzle.tried >= len(actions) + idling_counts:
            puzzle.current = NONE
    return 1
