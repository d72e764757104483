"""Playing one short plan in one future, and learning from all that happens on the way."""

import math
from typing import Annotated

from ludolab.agents.lookahead import Scratch, advance
from ludolab.agents.planner.chart import Chart, cell_at
from ludolab.agents.planner.headings import MAX_ACTIONS, Headings, note_move
from ludolab.agents.planner.lore import Lore, Outcome, belief_of, learn, surprising
from ludolab.core import model as forward
from ludolab.core.model import Header, Model, copy_state, place, score
from ludolab.core.native import kernel
from ludolab.core.player import Mind
from ludolab.core.pointers import address_of, view
from ludolab.core.records import F64, I32, I64, Bool, Record
from ludolab.core.streams import Stream, below, uniform

LONGEST_HORIZON = 32
DISCOUNT = 0.9
PASSABLE_TICKS = 100
# Values are in cells of walking.
POINT = 20.0
SURPRISE = 10.0  # for setting off a rule for the first time, as by pressing a button
WIN = 1000.0
DEATH = 2000.0
DEATH_DISCOUNT = 0.8


class Plan(Record):
    value: F64
    peril: F64  # what its death cost, or 0 if it survived
    length: I64
    steps: Annotated[list[I32], LONGEST_HORIZON]  # places in `Pilot.options`


class Option(Record):
    action: I64
    heading: I64
    value: F64
    checked: Bool  # its value allows for rare dangers
    plan: Plan  # the best that begins with it


class Pilot(Record):
    scratch: Scratch
    lore: Lore
    chart: Chart
    headings: Headings
    steps_left: I64
    horizon: I64
    points: F64  # at the last move
    count: I64
    options: Annotated[list[Option], MAX_ACTIONS]
    future: Stream  # the seed of the game's chance
    others: Stream  # for the other players' moves
    outcome: Outcome
    trial: Plan
    kept: Plan  # from the last move


@kernel
def _downhill(pilot: Pilot, cell: int, stream: Stream) -> int:
    """The move that the chart advises, or any option where it advises none."""
    chart, best = pilot.chart, below(stream, pilot.count)
    if cell < 0:
        return best
    least, first = cell_at(chart, cell).distance, best
    for turn in range(first, first + pilot.count):
        index = turn if turn < pilot.count else turn - pilot.count
        near = cell + pilot.options[index].heading
        if 0 <= near < chart.count and cell_at(chart, near).distance < least:
            best, least = index, cell_at(chart, near).distance
    return best


@kernel
def _travel(pilot: Pilot, model: Model, action: int, cell: int, reached: int) -> float:
    """How much nearer a step came to a goal."""
    note_move(pilot.headings, model, action, reached - cell)
    there = cell_at(pilot.chart, reached)
    if there.barrier >= 0:
        belief_of(pilot.lore, there.barrier).passable_until = pilot.lore.tick + PASSABLE_TICKS
    return cell_at(pilot.chart, cell).distance - there.distance


@kernel
def play(mind: Mind, model: Model, root: Header, pilot: Pilot, plan: Plan, given: int, whim: float) -> None:
    """Play so many steps of the plan as given, then follow the chart but for whims, and value the whole."""
    seat, stream, outcome, mapped = mind.seat, mind.stream, pilot.outcome, pilot.chart.count > 0
    state = view(pilot.scratch.state, Header)
    copy_state(root, state)
    state.chance.state, state.log = pilot.future.state, address_of(pilot.lore.log)
    pilot.others.state = ~pilot.future.state
    cell, points = place(model, state, seat) if mapped else -1, score(model, state, seat)
    plan.value, plan.peril, plan.length, weight = 0.0, 0.0, 0, 1.0
    first_step = pilot.lore.steps + 1
    for depth in range(min(pilot.horizon, pilot.steps_left)):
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

        reached, gain = place(model, state, seat) if mapped else -1, score(model, state, seat) - points
        outcome.result, outcome.gain = forward.outcome(state, seat), int(gain > 0) - int(gain < 0)
        outcome.moving, outcome.stuck = option.heading != 0, reached == cell
        learn(pilot.lore, seat, outcome)
        if gain:
            points = score(model, state, seat)
            plan.value += weight * outcome.gain * POINT * (1 + math.log1p(abs(gain)))
        if state.ending or outcome.result:
            plan.peril = DEATH * DEATH_DISCOUNT**depth if outcome.result < 0 else 0.0
            plan.value += weight * WIN if outcome.result > 0 else -plan.peril
            return
        if gain >= 0 and surprising(pilot.lore, first_step):
            plan.value += weight * SURPRISE
        if reached >= 0:
            plan.value += weight * _travel(pilot, model, option.action, cell, reached) if cell >= 0 else 0.0
            cell = reached
        weight *= DISCOUNT
