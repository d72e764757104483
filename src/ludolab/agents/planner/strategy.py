"""Who has the controls: the solver while the game looks like a puzzle, and otherwise the pilot.

At its first move the planner watches the world for a while without touching it. If chance changes nothing
and waiting does no harm, it stands still while the solver searches from the state that the wait will lead
to. It leaves early if the plan works from where it is, and checks the plan again before every step.
"""

from typing import Annotated

from ludolab.agents.lookahead import clear, copy_of, is_legal
from ludolab.agents.planner.sight import Ambience, glance, watch
from ludolab.agents.planner.solver import LONGEST_PLAN, Solver, begin, node_at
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
SEARCHING, WAITING, FOLLOWING, PILOTING = range(4)
AMBIENCE_BYTES = dtype_of(Ambience).itemsize


class Planner(Record):
    steer: Address  # entries, and their memories
    pilot: Address
    search: Address  # 0 in a game that the solver cannot take on
    solver: Address
    tick_limit: I64  # the game's own, or 0
    phase: I64
    departure: I64  # the tick from which the solver plans
    length: I64
    plan: Annotated[list[U8], LONGEST_PLAN]  # last action first
    script: Stream


@kernel
def _trial(mind: Mind, model: Model, root: Header, solver: Solver, ticks: int, script: Stream) -> int:
    """A digest of idling and then of random play, by actions that depend on the script alone."""
    state, saved, digest = copy_of(solver.scratch, root, mind.stream), script.state, 0
    for tick in range(ticks):
        if not state.ending:
            step(model, state, model.idle if 2 * tick < ticks else random_action(model, state, 0, script))
            solver.steps_left -= 1
            glance(model, state, solver.ambience, solver.after)
            digest += solver.after.digest
    script.state = saved
    return digest


@kernel
def _harmless_ticks(mind: Mind, model: Model, root: Header, solver: Solver, ticks: int) -> int:
    """Watch the world while standing still, until that ends the game or changes the score."""
    state, stirs = copy_of(solver.scratch, root, mind.stream), False
    glance(model, state, solver.ambience, solver.before)
    while solver.ambience.ticks < ticks:
        step(model, state, model.idle)
        solver.steps_left -= 1
        glance(model, state, solver.ambience, solver.after)
        if state.ending or solver.after.points != solver.before.points:
            break
        watch(solver.ambience, solver.after)
        stirs |= solver.after.digest != solver.before.digest
    solver.ambience.stirs = stirs
    return solver.ambience.ticks


@kernel
def _is_puzzle(mind: Mind, model: Model, state: Header, planner: Planner, solver: Solver) -> bool:
    """If so, the search is begun."""
    ticks = min(LONGEST_WATCH, mind.budget * 2 // 5)  # with two trials and the wait, just within budget
    if not planner.search or ticks < SHORTEST_WATCH:
        return False
    solver.ambience.stirs = False
    split(mind.stream, planner.script)
    trial = min(LONGEST_TRIAL, mind.budget // 6)
    digest = _trial(mind, model, state, solver, trial, planner.script)
    if digest != _trial(mind, model, state, solver, trial, planner.script):
        return False
    clear(address_of(solver.ambience), AMBIENCE_BYTES)
    harmless = _harmless_ticks(mind, model, state, solver, ticks)
    if harmless < SHORTEST_WATCH:
        return False
    still = harmless == ticks and not solver.ambience.stirs
    wait, root = int(harmless * (PATIENCE if still else PATIENCE / 2)), view(solver.root, Header)
    copy_state(state, root)
    for _ in range(wait):
        step(model, root, model.idle)
        solver.steps_left -= 1
        if root.ending:
            return False
    planner.departure = root.tick
    if still and harmless == LONGEST_WATCH:  # then the plan is good at any time
        planner.departure = max(root.tick, min(planner.tick_limit - (LONGEST_WATCH - wait), LONGEST_SEARCH))
    begin(solver, score(model, root, 0))
    return True


@kernel
def _adopt_plan(planner: Planner, solver: Solver, idle: int) -> None:
    index, planner.length = solver.best, 0
    while index:
        node = node_at(solver, index)
        for wait in range(node.waits, -1, -1):
            planner.plan[planner.length] = idle if wait else node.action
            planner.length += 1
        index = node.parent


@kernel
def _plan_works(mind: Mind, model: Model, root: Header, planner: Planner, solver: Solver) -> bool:
    """Whether the plan, begun now, does what it was made for. One too long to check is trusted."""
    if planner.length > solver.steps_left:
        return planner.phase == FOLLOWING or root.tick == planner.departure
    state = copy_of(solver.scratch, root, mind.stream)
    for index in range(planner.length - 1, -1, -1):
        step(model, state, planner.plan[index])
        solver.steps_left -= 1
        if state.ending:
            return outcome(state, 0) > 0
    return not solver.won and score(model, state, 0) >= solver.best_points


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    planner = view(mind.memory, Planner)
    solver = view(planner.solver, Solver)
    solver.steps_left = mind.budget
    if mind.moves == 0:
        planner.phase = SEARCHING if _is_puzzle(mind, model, state, planner, solver) else PILOTING
    if planner.phase == SEARCHING:
        if state.tick < planner.departure and call(planner.search, (mind, model, solver)):
            return model.idle
        _adopt_plan(planner, solver, model.idle)
        planner.phase = WAITING
    if planner.phase != PILOTING and planner.length:
        if _plan_works(mind, model, state, planner, solver):
            planner.phase = FOLLOWING
            planner.length -= 1
            action = planner.plan[planner.length]
            return action if is_legal(solver.scratch, model, state, 0, action) else model.idle
        if planner.phase == WAITING and state.tick < planner.departure:
            return model.idle
    fresh = mind.moves == 0 or planner.phase != PILOTING
    planner.phase = PILOTING
    return call(planner.steer, (mind, model, state, planner.pilot, solver.steps_left, int(fresh)))
