"""A systematic search for a win in a game without chance, carried on from move to move.

From each position it floods everywhere that the avatar can merely walk, breadth first. A step that does more
(a push, a shot, a pick-up) is left to settle and then waits in a heap. The heap prefers novelty: a position
with some word that few others have had at the same score. Next it prefers score, and then short plans.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.lookahead import Scratch, aligned, clear, legal_list, raw_memory
from ludolab.agents.planner.sight import PHASE_BITS, Ambience, Glance, glance, only_walked, scramble, slot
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
WALK_BYTES, DEED_BYTES = 1 << 21, 1 << 25  # of recent states, kept to spare replaying the way to them
NONE = -1


class Node(Record):
    saved: I64  # where its state went in its ring, or NONE
    parent: I32
    depth: I16  # in ticks
    action: U8
    waits: U8  # idle steps after the action
    walked: Bool  # nothing but the avatar moved
    restless: Bool  # waiting did not settle it


class Ring(Record):
    """States, packed end to end. New ones overwrite the oldest."""

    start: Address
    size: I64
    written: I64


class Solver(Record):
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
    walks: Ring
    deeds: Ring
    before: Glance
    after: Glance
    ambience: Ambience


NODE_BYTES = dtype_of(Node).itemsize


def tables(model: Model) -> dict[str, NDArray[Any]]:
    """The arrays that a `Solver` points to."""
    return {
        "root": raw_memory(model.capacity),
        "parent": raw_memory(model.capacity),
        "nodes": raw_memory(NODE_BYTES * MOST_NODES),
        "heap": raw_memory(8 * MOST_NODES),
        "seen": np.empty(1 << SEEN_BITS, np.int32),
        "novelty": np.empty(1 << NOVELTY_BITS, np.int32),
        "walks.start": raw_memory(WALK_BYTES),
        "deeds.start": raw_memory(DEED_BYTES),
        "before.words": np.empty(model.key_words, np.int64),
        "after.words": np.empty(model.key_words, np.int64),
    }


@kernel
def node_at(solver: Solver, index: int) -> Node:
    return view(solver.nodes + index * NODE_BYTES, Node)


@kernel
def _save(ring: Ring, state: Header) -> int:
    size = aligned(state.size)
    if size > ring.size:
        return NONE
    if ring.written % ring.size + size > ring.size:
        ring.written += ring.size - ring.written % ring.size
    copy_state(state, view(ring.start + ring.written % ring.size, Header))
    ring.written += size
    return ring.written - size


@kernel
def _push(solver: Solver, item: int) -> None:
    heap, index = array_at(solver.heap, solver.heap_size + 1, np.int64), solver.heap_size
    solver.heap_size += 1
    while index and heap[(index - 1) // 2] > item:
        heap[index] = heap[(index - 1) // 2]
        index = (index - 1) // 2
    heap[index] = item


@kernel
def _pop(solver: Solver) -> int:
    heap = array_at(solver.heap, solver.heap_size, np.int64)
    solver.heap_size -= 1
    first, last, index = heap[0], heap[solver.heap_size], 0
    while 2 * index + 1 < solver.heap_size:
        child = 2 * index + 1
        child += heap[child + 1] < heap[child]
        if last <= heap[child]:
            break
        heap[index], index = heap[child], child
    heap[index] = last
    return int(first)


@kernel
def _priority(solver: Solver, depth: int) -> int:
    """Lower is sooner: the rarest word decides, then the score, then the depth. Counts the words as met."""
    after, counts = solver.after, array_at(solver.novelty, 1 << NOVELTY_BITS, np.int32)
    stage, rarest = scramble(int(after.points) * 4096 + after.count), 1 << 30
    for word in array_at(after.words, after.count, np.int64):
        index = slot(word + stage, NOVELTY_BITS)
        rarest = min(rarest, counts[index])
        counts[index] += 1
    shortfall = (1 << SCORE_BITS) // 2 - int(min(max(after.points, -MOST_POINTS), MOST_POINTS))
    staleness = int(math.log2(1 + rarest))
    return (((staleness << SCORE_BITS) | shortfall) << DEPTH_BITS) | depth


@kernel
def _is_new(solver: Solver) -> bool:
    """The table may forget a position, which then is merely searched again."""
    seen = array_at(solver.seen, 1 << SEEN_BITS, np.int32)
    after = solver.after
    hashed = scramble(after.digest + scramble((int(after.points) << PHASE_BITS) + after.phase))
    index, mark = slot(hashed, SEEN_BITS), np.int32(hashed >> 8)
    new, seen[index] = seen[index] != mark, mark
    return bool(new)


@kernel
def _take(solver: Solver, model: Model, state: Header, action: int) -> None:
    step(model, state, action)
    solver.steps_left -= 1
    glance(model, state, solver.ambience, solver.after)


@kernel
def _settle(solver: Solver, model: Model, state: Header) -> int:
    """Idle until a step changes nothing, or wins. Returns the steps, or NONE if it loses or never stops."""
    for waits in range(1, LONGEST_WAIT):
        digest = solver.after.digest
        _take(solver, model, state, model.idle)
        if state.ending:
            return waits if outcome(state, 0) > 0 else NONE
        if solver.after.digest == digest:
            return waits
    return NONE


@kernel
def _try(solver: Solver, model: Model, action: int) -> None:
    """Add the position that an action leads to, if it is new."""
    parent, state = node_at(solver, solver.current), view(solver.scratch.state, Header)
    node = node_at(solver, solver.size)
    copy_state(view(solver.parent, Header), state)
    _take(solver, model, state, action)
    node.walked, node.restless, node.waits = only_walked(solver.before, solver.after), parent.restless, 0
    if not (node.walked or node.restless or state.ending):
        waits = _settle(solver, model, state)
        node.waits, node.restless = max(waits, 0), waits == NONE
        if node.restless:
            copy_state(view(solver.parent, Header), state)
            _take(solver, model, state, action)
    node.parent, node.action, node.depth = solver.current, action, parent.depth + 1 + node.waits
    if node.depth >= LONGEST_PLAN:
        return
    if outcome(state, 0) > 0:
        solver.best, solver.won = solver.size, True
    elif not state.ending and _is_new(solver):
        if solver.after.points > solver.best_points:
            solver.best, solver.best_points = solver.size, solver.after.points
        node.saved = _save(solver.walks if node.walked else solver.deeds, state)
        if not node.walked:
            _push(solver, (_priority(solver, node.depth) << NODE_BITS) | solver.size)
        solver.size += 1


@kernel
def _pick(solver: Solver) -> bool:
    """Take the next node to expand, and load its nearest ancestor that is still saved."""
    while solver.flooded < solver.size and not node_at(solver, solver.flooded).walked:
        solver.flooded += 1
    if solver.flooded < solver.size:
        solver.current = solver.flooded
        solver.flooded += 1
    elif solver.heap_size:
        solver.current = _pop(solver) % MOST_NODES
    else:
        return False
    index, source = solver.current, solver.root
    solver.tried = solver.replays = 0
    while index:
        node = node_at(solver, index)
        ring = solver.walks if node.walked else solver.deeds
        if node.saved != NONE and ring.written - node.saved <= ring.size:
            source = ring.start + node.saved % ring.size
            break
        solver.trail[solver.replays] = index
        solver.replays += 1
        index = node.parent
    copy_state(view(source, Header), view(solver.parent, Header))
    return True


@kernel
def begin(solver: Solver, points: float) -> None:
    """Start a search from the state at `solver.root`."""
    clear(solver.seen, 4 << SEEN_BITS)
    clear(solver.novelty, 4 << NOVELTY_BITS)
    root = node_at(solver, 0)
    root.depth, root.walked, root.restless = 0, True, False
    solver.size, solver.current, solver.best_points = 1, NONE, points
    solver.heap_size = solver.flooded = solver.best = 0
    solver.won = False
    solver.walks.size, solver.deeds.size = WALK_BYTES, DEED_BYTES
    solver.walks.written = solver.deeds.written = 0


@entry
def search(mind: Mind, model: Model, solver: Solver) -> int:
    """Search on until `steps_left` runs low. Returns 0 once there is no point in going on."""
    parent = view(solver.parent, Header)
    while solver.steps_left > LONGEST_WAIT and not peek(mind.stop):
        if solver.won or solver.size == MOST_NODES or (solver.current == NONE and not _pick(solver)):
            return 0
        if solver.replays:
            solver.replays -= 1
            node = node_at(solver, solver.trail[solver.replays])
            for wait in range(1 + node.waits):
                step(model, parent, model.idle if wait else node.action)
            solver.steps_left -= 1 + node.waits
            if not node.walked:
                node.saved = _save(solver.deeds, parent)
            continue
        if not solver.tried:
            glance(model, parent, solver.ambience, solver.before)
        actions = legal_list(solver.scratch, model, parent, 0)
        _try(solver, model, actions[solver.tried] if solver.tried < len(actions) else model.idle)
        solver.tried += 1
        idling_counts = solver.ambience.stirs or node_at(solver, solver.current).restless
        if solver.tried >= len(actions) + idling_counts:
            solver.current = NONE
    return 1
