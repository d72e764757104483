"""The planner's tactics: choose a move by improving a short plan for each action, in several futures.

Every action meets the same futures (seeds of chance). In each, its plan is improved by hill climbing: keep a
prefix, change one step, and follow the chart from there. A plan that dies is changed just before its death,
so an action is blamed only for dangers that cannot be dodged. The winning plan is kept for the next tick.
"""

import math
from typing import Annotated

from ludolab.agents.lookahead import Room, advance, choices, clear, verdict
from ludolab.agents.planner.chart import CELL_BYTES, Chart, cell_at, mark, note_visit, spread
from ludolab.agents.planner.lore import (
    Lore,
    belief_of,
    Outcome,
    forget,
    grow_older,
    learn,
)
from ludolab.core.model import Header, Model, copy_state, place, score
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import address_of, copy_bytes, peek, view
from ludolab.core.records import F64, I32, I64, Record, dtype_of
from ludolab.core.streams import Stream, below, split, uniform

MAX_OPTIONS = 16
HORIZON = 12
STEPS_A_CLIMB = 60  # for one action in one future
DISCOUNT = 0.9
# Values are in cells of walking.
POINT = 20.0
WIN = 1000.0
DEATH = 2000.0
DEATH_DISCOUNT = 0.6


class Plan(Record):
    value: F64
    length: I32  # steps played
    died: I32
    steps: Annotated[list[I32], HORIZON]  # places in `Pilot.options`


class Option(Record):
    action: I64
    heading: I64  # what it adds to the avatar's cell, or 0 if it is not known to be a move
    total: F64
    plan: Plan


class Pilot(Record):
    room: Room
    lore: Lore
    chart: Chart
    steps_left: I64
    points: F64  # at the last move
    count: I64
    options: Annotated[list[Option], MAX_OPTIONS]
    votes: Annotated[list[I32], MAX_OPTIONS * 5]
    future: Stream
    others: Stream
    outcome: Outcome
    trial: Plan
    kept: Plan


PLAN_BYTES = dtype_of(Plan).itemsize


@kernel
def _copy_plan(plan: Plan, into: Plan) -> None:
    copy_bytes(address_of(into), address_of(plan), PLAN_BYTES)


@kernel
def _downhill(pilot: Pilot, cell: int, stream: Stream) -> int:
    """The move that the chart advises, or any option where it advises none."""
    chart, best = pilot.chart, below(stream, pilot.count)
    if cell < 0:
        return best
    least, first = cell_at(chart, cell).distance, best
    for turn in range(pilot.count):
        index = first + turn if first + turn < pilot.count else first + turn - pilot.count
        near = cell + pilot.options[index].heading
        if 0 <= near < chart.count and cell_at(chart, near).distance < least:
            best, least = index, cell_at(chart, near).distance
    return best


@kernel
def _play(mind: Mind, model: Model, root: Header, pilot: Pilot, plan: Plan, given: int, whim: float) -> None:
    """Play the plan's first steps as given, make up the rest, and value it."""
    seat, stream = mind.seat, mind.stream
    state, outcome, chart = view(pilot.room.state, Header), pilot.outcome, pilot.chart
    copy_state(root, state)
    pilot.others.state = ~pilot.future.state
    state.chance.state, state.log = pilot.future.state, address_of(pilot.lore.log)
    cell, points = place(model, state, seat) if chart.count else -1, score(model, state, seat)
    plan.value, plan.length, plan.died, weight = 0.0, 0, 0, 1.0
    for depth in range(min(HORIZON, pilot.steps_left)):
        if depth >= given:
            if uniform(stream) >= whim:
                plan.steps[depth] = _downhill(pilot, cell, stream)
            else:
                plan.steps[depth] = plan.steps[depth - 1] if below(stream, 2) else below(stream, pilot.count)
        option = pilot.options[plan.steps[depth]]
        pilot.lore.log.count = 0
        advance(model, state, seat, option.action, pilot.others)
        pilot.steps_left -= 1
        plan.length += 1
        reached = place(model, state, seat) if chart.count else -1
        outcome.result, outcome.gain = verdict(state, seat), score(model, state, seat) - points
        outcome.stuck = reached == cell
        outcome.moving = option.heading != 0
        learn(pilot.lore, seat, outcome)
        if outcome.gain:
            points = score(model, state, seat)
            plan.value += weight * math.copysign(POINT * (1 + math.log1p(abs(outcome.gain))), outcome.gain)
        if outcome.result < 0:
            plan.value -= DEATH * DEATH_DISCOUNT**depth
            plan.died = 1
        plan.value += weight * WIN * (outcome.result > 0)
        if state.ending or outcome.result:
            return
        if reached >= 0:
            if cell >= 0:
                plan.value += weight * (cell_at(chart, cell).distance - cell_at(chart, reached).distance)
                _vote(pilot, model, plan.steps[depth], reached - cell)
            cell = reached
            if cell_at(chart, cell).barrier >= 0:
                belief_of(pilot.lore, cell_at(chart, cell).barrier).passable_until = pilot.lore.tick + 100
        weight *= DISCOUNT


@kernel
def _vote(pilot: Pilot, model: Model, index: int, moved: int) -> None:
    way = 0
    if moved == 1:
        way = 1
    elif moved == -1:
        way = 2
    elif moved == model.columns:
        way = 3
    elif moved == -model.columns:
        way = 4
    pilot.votes[5 * pilot.options[index].action + way] += 1


@kernel
def _climb(mind: Mind, model: Model, root: Header, pilot: Pilot, best: Plan, steps: int) -> None:
    """Value a plan in the current future, and spend about so many steps on improving it."""
    stream = mind.stream
    until = pilot.steps_left - steps
    _play(mind, model, root, pilot, best, best.length, 0.0)
    while pilot.steps_left - HORIZON >= until and best.length > 1:
        _copy_plan(best, pilot.trial)
        if best.died:
            cut = max(best.length - 1 - below(stream, 1 + below(stream, 6)), 1)
        else:
            cut = 1 + below(stream, 1 + below(stream, best.length - 1))
        if best.died or below(stream, 3):
            pilot.trial.steps[cut] = below(stream, pilot.count)
            cut += 1
        _play(mind, model, root, pilot, pilot.trial, cut, uniform(stream) ** 2)
        if pilot.trial.value > best.value:
            _copy_plan(pilot.trial, best)


@kernel
def _list_options(mind: Mind, model: Model, state: Header, pilot: Pilot) -> bool:
    """Returns whether the avatar can do more than move."""
    actions = choices(pilot.room, model, state, mind.seat)
    pilot.count, armed = len(actions) + (actions[0] != model.idle), False
    for index in range(pilot.count):
        option = pilot.options[index]
        option.action = actions[index] if index < len(actions) else model.idle
        option.total, option.heading, most = 0.0, 0, 0.0
        own, drift = 5 * option.action, 5 * model.idle
        tries = drifts = 1
        for way in range(5):
            tries += pilot.votes[own + way]
            drifts += pilot.votes[drift + way]
        for way, heading in enumerate((1, -1, model.columns, -model.columns)):
            lift = pilot.votes[own + 1 + way] / tries - 1.5 * pilot.votes[drift + 1 + way] / drifts
            if lift > max(most, 0.02):
                option.heading, most = heading, lift
        armed |= option.heading == 0 and option.action != model.idle
        option.plan.length, option.plan.steps[0] = 1, index
    return armed


@entry
def steer(mind: Mind, model: Model, state: Header, pilot: Pilot, steps: int, fresh: int) -> int:
    """Choose an action within so many steps. `fresh` is set at the pilot's first move of an episode."""
    stream = mind.stream
    lore, chart, points = pilot.lore, pilot.chart, score(model, state, mind.seat)
    if fresh:
        forget(lore)
        clear(chart.cells, chart.count * CELL_BYTES)
        for index in range(MAX_OPTIONS * 5):
            pilot.votes[index] = 0
        pilot.points, pilot.kept.length, chart.last_distance, pilot.count = points, 0, 0.0, 0
    had = pilot.count
    armed = _list_options(mind, model, state, pilot)
    if pilot.kept.length and had == pilot.count:
        _copy_plan(pilot.kept, pilot.options[pilot.kept.steps[0]].plan)
    grow_older(lore, state.tick, points > pilot.points)
    pilot.points, pilot.steps_left = points, steps - 1
    here = place(model, state, mind.seat) if chart.count else -1
    if here >= 0:
        mark(chart, lore, model, state, here, armed)
        spread(chart, model.columns)
        note_visit(chart, lore, here)

    futures = max(pilot.steps_left // (pilot.count * STEPS_A_CLIMB), 1)
    for future in range(futures):
        split(stream, pilot.future)
        share = pilot.steps_left // ((futures - future) * pilot.count)
        for index in range(pilot.count):
            option = pilot.options[index]
            _climb(mind, model, state, pilot, option.plan, share)
            option.total += option.plan.value / futures
        if peek(mind.stop):
            break
    best = pilot.options[0]
    for index in range(pilot.count):
        pilot.options[index].total += 1e-3 * uniform(stream)
        if pilot.options[index].total > best.total:
            best = pilot.options[index]
    pilot.kept.length = max(best.plan.length - 1, 0)
    for depth in range(pilot.kept.length):
        pilot.kept.steps[depth] = best.plan.steps[depth + 1]
    return best.action
