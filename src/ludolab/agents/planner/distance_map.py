"""The planner's distance map: the cost of the cheapest way from each cell to an attractive thing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.planner.learned_effects import (
    NEVER,
    LearnedEffects,
    belief_of,
    goal_cost,
    pass_cost,
    prior_of,
)
from ludolab.core.events import NO_KIND
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, Thing, list_things
from ludolab.core.native import kernel
from ludolab.core.pointers import array_at, view
from ludolab.core.records import F32, F64, I32, I64, Address, Bool, Record, dtype_of

EMPTY_CELL_COST = 150.0  # the goal cost of an empty cell, which is chosen when nothing is better
BARRIER_COST = 2.0
VISIT_DECAY = 0.995
VISIT_EMPTY_COST, VISIT_GOAL_COST, VISIT_PASS_COST = 20.0, 2.0, 0.3  # added for each visit
TOUCH_PENALTY, TICK_PENALTY = 6.0, 0.3
CELLS_A_TICK = 2500  # a larger map is kept for several ticks, or it would cost more than the search


class Cell(Record):
    distance: F32
    pass_cost: F32  # for passing through
    visits: F32  # grows while the avatar stays here, or heads here in vain
    goal: I32  # the cell to which the distance is measured
    kind: I32  # the kind of thing that makes this cell a goal, or NO_KIND
    barrier: I32  # the kind of a thing here that is costly to pass and does not move, or NO_KIND
    queued: Bool


class KindCosts(Record):
    """The costs of one kind of thing in this tick."""

    goal_cost: F64
    pass_cost: F64


class DistanceMap(Record):
    cells: Address
    count: I64  # of cells: 0 in a game with no map
    queue: Address
    things: Address
    costs: Address
    last_distance: F32  # the avatar's distance one tick ago
    expires: I64  # the tick at which it must be made anew


CELL_BYTES, THING_BYTES, COSTS_BYTES = (dtype_of(record).itemsize for record in (Cell, Thing, KindCosts))


def cell_count(game: Game) -> int:
    return game.model.columns * game.model.rows if game.model.place and game.model.things else 0


def tables(game: Game) -> dict[str, NDArray[Any]]:
    """The arrays that a `DistanceMap` points to."""
    return {
        "cells": np.empty(cell_count(game), dtype_of(Cell)),
        "queue": np.empty(cell_count(game), np.int32),
        "things": np.empty(game.model.most_things, dtype_of(Thing)),
        "costs": np.empty(len(game.kinds), dtype_of(KindCosts)),
    }


@kernel
def cell_at(distances: DistanceMap, index: int) -> Cell:
    return view(distances.cells + index * CELL_BYTES, Cell)


@kernel
def _mark_goals(
    distances: DistanceMap, effects: LearnedEffects, model: Model, state: Header, here: int, armed: bool
) -> None:
    """Write each thing's goal cost and pass cost into its cell."""
    for index in range(distances.count):
        cell = cell_at(distances, index)
        cell.visits = cell.visits * VISIT_DECAY if cell.visits > 0.01 else 0.0  # never denormal
        cell.distance, cell.pass_cost = (
            EMPTY_CELL_COST + VISIT_EMPTY_COST * cell.visits,
            1 + VISIT_PASS_COST * cell.visits,
        )
        cell.goal, cell.kind, cell.barrier, cell.queued = index, NO_KIND, NO_KIND, False
    for kind in range(effects.kinds):
        cost = view(distances.costs + kind * COSTS_BYTES, KindCosts)
        cost.goal_cost, cost.pass_cost = goal_cost(effects, kind, armed), pass_cost(effects, kind)
    for index in range(list_things(model, state, distances.things)):
        thing = view(distances.things + index * THING_BYTES, Thing)
        x, y = thing.x + thing.width / 2, thing.y + thing.height / 2
        if thing.owner >= 0 or not (0 <= x < model.columns and 0 <= y < model.rows):
            continue
        spot = int(y) * model.columns + int(x)
        cell, cost = cell_at(distances, spot), view(distances.costs + thing.kind * COSTS_BYTES, KindCosts)
        cell.pass_cost += cost.pass_cost
        if cost.pass_cost >= BARRIER_COST and not prior_of(effects, thing.kind).mobile:
            cell.barrier = thing.kind
        distance = cost.goal_cost + VISIT_GOAL_COST * cell.visits
        if spot == here:  # the avatar is on it, and that achieved nothing
            belief_of(effects, thing.kind).penalty += TOUCH_PENALTY
        elif distance < NEVER / 2 and (cell.kind == NO_KIND or distance < cell.distance):
            cell.distance, cell.kind = distance, thing.kind


@kernel
def propagate(distances: DistanceMap, columns: int) -> None:
    """Shortest paths from all goals at once: relax neighbours until nothing improves."""
    count = distances.count
    queue = array_at(distances.queue, count, np.int32)
    for index in range(count):
        cell = cell_at(distances, index)
        if cell.kind == NO_KIND:
            cell.distance += cell.pass_cost  # so that a wall is not chosen as an empty goal
        queue[index], cell.queued = index, True
    head, waiting = 0, count  # the queue is a ring
    while waiting:
        index = queue[head]
        head, waiting = head + 1 if head + 1 < count else 0, waiting - 1
        cell, column = cell_at(distances, index), index % columns
        cell.queued = False
        for near in (
            index - columns,
            index + columns,
            index - 1 if column else -1,
            index + 1 if column + 1 < columns else -1,
        ):
            if 0 <= near < count:
                other = cell_at(distances, near)
                distance = cell.distance + other.pass_cost
                if distance < other.distance:
                    other.distance, other.goal = distance, cell.goal
                    if not other.queued:
                        tail = head + waiting
                        queue[tail if tail < count else tail - count], other.queued = near, True
                        waiting += 1


@kernel
def refresh(
    distances: DistanceMap, effects: LearnedEffects, model: Model, state: Header, here: int, armed: bool
) -> None:
    """Make the map anew if it has expired, or if the avatar has reached its goal."""
    if state.tick >= distances.expires or (here >= 0 and cell_at(distances, here).goal == here):
        _mark_goals(distances, effects, model, state, here, armed)
        propagate(distances, model.columns)
        distances.expires = state.tick + 1 + distances.count // CELLS_A_TICK


@kernel
def note_visit(distances: DistanceMap, effects: LearnedEffects, here: int) -> None:
    """Penalise the present cell, and also the goal if the avatar has come no nearer to it."""
    cell = cell_at(distances, here)
    cell.visits += 1
    if cell.distance >= distances.last_distance:
        goal = cell_at(distances, cell.goal)
        goal.visits += 0.5
        if goal.kind != NO_KIND:
            belief_of(effects, goal.kind).penalty += TICK_PENALTY
    distances.last_distance = cell.distance
