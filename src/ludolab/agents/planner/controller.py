"""Chooses between the puzzle search, while the game looks like a puzzle, and the rolling-horizon planner.

At its first move it simulates standing still. If chance changes nothing and waiting does no harm, it really
stands still, while the puzzle search starts from the state that the wait will lead to. It stops waiting early
if the plan already works, and checks the plan again before every step.
"""

from typing import Annotated

from ludolab.agents.lookahead import clear, copy_of, is_legal
from ludolab.agents.planner.puzzle_search import LONGEST_PLAN, PuzzleSearch, begin, node_at
from ludolab.agents.planner.state_hashing import Background, hash_state, record_background
from ludolab.core.model import Header, Model, copy_state, outcome, random_action, score, step
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import address_of, call, view
from ludolab.core.records import I64, U8, Address, Record, dtype_of
from ludolab.core.streams import Stream, split

LONGEST_WATCH = 800  # ticks
SHORTEST_WATCH = 40  # a game in which harm comes sooner leaves no time to think
PATIENCE = 0.6  # the share of the watched ticks for which it may stand still; half if anything happened
LONGEST_SEARCH = 1200
LONGEST_TRIAL = 300
SEARCHING, WAITING, FOLLOWING, ROLLING = range(4)
BACKGROUND_BYTES = dtype_of(Background).itemsize


class Planner(Record):
    choose_action: Address  # entries, and their memories
    rolling: Address
    search: Address  # 0 in a game that the puzzle search cannot play
    puzzle: Address
    tick_limit: I64  # the game's own, or 0
    phase: I64
    start_tick: I64  # the tick from which the puzzle search plans
    length: I64
    plan: Annotated[list[U8], LONGEST_PLAN]  # last action first
    script: Stream


@kernel
def _trial(mind: Mind, model: Model, root: Header, puzzle: PuzzleSearch, ticks: int, script: Stream) -> int:
    """A digest of idling and then of random play, by actions that depend on the script alone."""
    state, saved, digest = copy_of(puzzle.scratch, root, mind.stream), script.state, 0
    for tick in range(ticks):
        if not state.ending:
            step(model, state, model.idle if 2 * tick < ticks else random_action(model, state, 0, script))
            puzzle.steps_left -= 1
            hash_state(model, state, puzzle.background, puzzle.after)
            digest += puzzle.after.digest
    script.state = saved
    return digest


@kernel
def _harmless_ticks(mind: Mind, model: Model, root: Header, puzzle: PuzzleSearch, ticks: int) -> int:
    """Watch the world while standing still, until that ends the game or changes the score."""
    state, changes = copy_of(puzzle.scratch, root, mind.stream), False
    hash_state(model, state, puzzle.background, puzzle.before)
    while puzzle.background.ticks < ticks:
        step(model, state, model.idle)
        puzzle.steps_left -= 1
        hash_state(model, state, puzzle.background, puzzle.after)
        if state.ending or puzzle.after.points != puzzle.before.points:
            break
        record_background(puzzle.background, puzzle.after)
        changes |= puzzle.after.digest != puzzle.before.digest
    puzzle.background.changes = changes
    return puzzle.background.ticks


@kernel
def _is_puzzle(mind: Mind, model: Model, state: Header, planner: Planner, puzzle: PuzzleSearch) -> bool:
    """Whether the game is deterministic and allows waiting. If so, this begins the search."""
    ticks = min(LONGEST_WATCH, mind.budget * 2 // 5)  # with two trials and the wait, just within budget
    if not planner.search or ticks < SHORTEST_WATCH:
        return False
    puzzle.background.changes = False
    split(mind.stream, planner.script)
    trial = min(LONGEST_TRIAL, mind.budget // 6)
    digest = _trial(mind, model, state, puzzle, trial, planner.script)
    if digest != _trial(mind, model, state, puzzle, trial, planner.script):
        return False
    clear(address_of(puzzle.background), BACKGROUND_BYTES)
    harmless = _harmless_ticks(mind, model, state, puzzle, ticks)
    if harmless < SHORTEST_WATCH:
        return False
    still = harmless == ticks and not puzzle.background.changes
    wait, root = int(harmless * (PATIENCE if still else PATIENCE / 2)), view(puzzle.root, Header)
    copy_state(state, root)
    for _ in range(wait):
        step(model, root, model.idle)
        puzzle.steps_left -= 1
        if root.ending:
            return False
    planner.start_tick = root.tick
    if still and harmless == LONGEST_WATCH:  # then the plan is good at any time
        planner.start_tick = max(root.tick, min(planner.tick_limit - (LONGEST_WATCH - wait), LONGEST_SEARCH))
    begin(puzzle, score(model, root, 0))
    return True


@kernel
def _adopt_plan(planner: Planner, puzzle: PuzzleSearch, idle: int) -> None:
    index, planner.length = puzzle.best, 0
    while index:
        node = node_at(puzzle, index)
        for wait in range(node.waits, -1, -1):
            planner.plan[planner.length] = idle if wait else node.action
            planner.length += 1
        index = node.parent


@kernel
def _plan_works(mind: Mind, model: Model, root: Header, planner: Planner, puzzle: PuzzleSearch) -> bool:
    """Whether the plan, begun now, does what it was made for. One too long to check is trusted."""
    if planner.length > puzzle.steps_left:
        return planner.phase == FOLLOWING or root.tick == planner.start_tick
    state = copy_of(puzzle.scratch, root, mind.stream)
    for index in range(planner.length - 1, -1, -1):
        step(model, state, planner.plan[index])
        puzzle.steps_left -= 1
        if state.ending:
            return outcome(state, 0) > 0
    return not puzzle.won and score(model, state, 0) >= puzzle.best_points


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    planner = view(mind.memory, Planner)
    puzzle = view(planner.puzzle, PuzzleSearch)
    puzzle.steps_left = mind.budget
    if mind.moves == 0:
        planner.phase = SEARCHING if _is_puzzle(mind, model, state, planner, puzzle) else ROLLING
    if planner.phase == SEARCHING:
        if state.tick < planner.start_tick and call(planner.search, (mind, model, puzzle)):
            return model.idle
        _adopt_plan(planner, puzzle, model.idle)
        planner.phase = WAITING
    if planner.phase != ROLLING and planner.length:
        if _plan_works(mind, model, state, planner, puzzle):
            planner.phase = FOLLOWING
            planner.length -= 1
            action = planner.plan[planner.length]
            return action if is_legal(puzzle.scratch, model, state, 0, action) else model.idle
        if planner.phase == WAITING and state.tick < planner.start_tick:
            return model.idle
    fresh = mind.moves == 0 or planner.phase != ROLLING
    planner.phase = ROLLING
    return call(planner.choose_action, (mind, model, state, planner.rolling, puzzle.steps_left, int(fresh)))
