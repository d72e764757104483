"""Plays one short plan in one sampled future, and learns from its events."""

import math
from typing import Annotated

from ludolab.agents.lookahead import Scratch, advance
from ludolab.agents.planner.action_directions import MAX_ACTIONS, ActionDirections, note_move
from ludolab.agents.planner.distance_map import DistanceMap, cell_at
from ludolab.agents.planner.learned_effects import LearnedEffects, Outcome, belief_of, fired_new_rule, learn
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
NEW_RULE = 10.0  # for setting off a rule for the first time, as by pressing a button
WIN = 1000.0
DEATH = 2000.0
DEATH_DISCOUNT = 0.8


class Plan(Record):
    value: F64
    death_cost: F64  # what its death cost, or 0 if it survived
    length: I64
    steps: Annotated[list[I32], LONGEST_HORIZON]  # places in `RollingHorizon.options`


class Option(Record):
    action: I64
    direction: I64
    value: F64
    checked: Bool  # its value allows for rare dangers
    plan: Plan  # the best that begins with it


class RollingHorizon(Record):
    scratch: Scratch
    effects: LearnedEffects
    distances: DistanceMap
    directions: ActionDirections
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
def _downhill(rolling: RollingHorizon, cell: int, stream: Stream) -> int:
    """The move that goes down the distance map, or a random option if none does."""
    distances, best = rolling.distances, below(stream, rolling.count)
    if cell < 0:
        return best
    least, first = cell_at(distances, cell).distance, best
    for turn in range(first, first + rolling.count):
        index = turn if turn < rolling.count else turn - rolling.count
        near = cell + rolling.options[index].direction
        if 0 <= near < distances.count and cell_at(distances, near).distance < least:
            best, least = index, cell_at(distances, near).distance
    return best


@kernel
def _progress(rolling: RollingHorizon, model: Model, action: int, cell: int, reached: int) -> float:
    """How much nearer a step came to a goal."""
    note_move(rolling.directions, model, action, reached - cell)
    there = cell_at(rolling.distances, reached)
    if there.barrier >= 0:
        belief_of(rolling.effects, there.barrier).passable_until = rolling.effects.tick + PASSABLE_TICKS
    return cell_at(rolling.distances, cell).distance - there.distance


@kernel
def play(
    mind: Mind, model: Model, root: Header, rolling: RollingHorizon, plan: Plan, given: int, epsilon: float
) -> None:
    """Play the first `given` steps of the plan, then follow the distance map ε-greedily. Sets its value."""
    seat, stream, outcome, mapped = mind.seat, mind.stream, rolling.outcome, rolling.distances.count > 0
    state = view(rolling.scratch.state, Header)
    copy_state(root, state)
    state.chance.state, state.log = rolling.future.state, address_of(rolling.effects.log)
    rolling.others.state = ~rolling.future.state
    cell, points = place(model, state, seat) if mapped else -1, score(model, state, seat)
    plan.value, plan.death_cost, plan.length, weight = 0.0, 0.0, 0, 1.0
    first_step = rolling.effects.steps + 1
    for depth in range(min(rolling.horizon, rolling.steps_left)):
        if depth >= given:
            if uniform(stream) >= epsilon:
                plan.steps[depth] = _downhill(rolling, cell, stream)
            else:
                plan.steps[depth] = (
                    plan.steps[depth - 1] if below(stream, 2) else below(stream, rolling.count)
                )
        option = rolling.options[plan.steps[depth]]
        rolling.effects.log.count = 0
        advance(model, state, seat, option.action, rolling.others)
        rolling.steps_left -= 1
        plan.length += 1

        reached, gain = place(model, state, seat) if mapped else -1, score(model, state, seat) - points
        outcome.result, outcome.gain = forward.outcome(state, seat), int(gain > 0) - int(gain < 0)
        outcome.moving, outcome.stuck = option.direction != 0, reached == cell
        learn(rolling.effects, seat, outcome)
        if gain:
            points = score(model, state, seat)
            plan.value += weight * outcome.gain * POINT * (1 + math.log1p(abs(gain)))
        if state.ending or outcome.result:
            plan.death_cost = DEATH * DEATH_DISCOUNT**depth if outcome.result < 0 else 0.0
            plan.value += weight * WIN if outcome.result > 0 else -plan.death_cost
            return
        if gain >= 0 and fired_new_rule(rolling.effects, first_step):
            plan.value += weight * NEW_RULE
        if reached >= 0:
            plan.value += (
                weight * _progress(rolling, model, option.action, cell, reached) if cell >= 0 else 0.0
            )
            cell = reached
        weight *= DISCOUNT
