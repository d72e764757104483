"""The planner's map: from each cell, how far it is to the most inviting thing, by the least risky way."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.planner.lore import NEVER, Lore, belief_of, reluctance, role_of, toll
from ludolab.core.events import NO_KIND
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, Thing, list_things
from ludolab.core.native import kernel
from ludolab.core.pointers import array_at, view
from ludolab.core.records import F32, F64, I32, I64, Address, Bool, Record, dtype_of

WANDERLUST = 150.0  # the reluctance to head for an empty cell, for want of anything better
BARRIER_TOLL = 2.0
COOLING = 0.995
HEAT_TO_WANDER, HEAT_TO_GOAL, HEAT_TO_TOLL = 20.0, 2.0, 0.3  # what a tick spent in a cell adds to each
TIRING_TOUCH, TIRING_TICK = 6.0, 0.3


class Cell(Record):
    distance: F32
    toll: F32  # for passing through
    heat: F32  # grows while the avatar stays here, or heads here in vain
    goal: I32  # the cell to which the distance is measured
    kind: I32  # of what makes this cell a goal, or NO_KIND
    barrier: I32  # the kind of a thing here that takes a toll and stays put, or NO_KIND
    queued: Bool


class Price(Record):
    """Of a kind of thing, in this tick."""

    reluctance: F64
    toll: F64


class Chart(Record):
    cells: Address
    count: I64  # of cells: 0 in a game with no map
    queue: Address
    things: Address
    prices: Address
    last_distance: F32  # of the avatar, a tick ago


CELL_BYTES, THING_BYTES, PRICE_BYTES = (dtype_of(record).itemsize for record in (Cell, Thing, Price))


def cell_count(game: Game) -> int:
    return game.model.columns * game.model.rows if game.model.place and game.model.things else 0


def tables(game: Game) -> dict[str, NDArray[Any]]:
    """The arrays that a `Chart` points to."""
    return {
        "cells": np.empty(cell_count(game), dtype_of(Cell)),
        "queue": np.empty(cell_count(game), np.int32),
        "things": np.empty(game.model.most_things, dtype_of(Thing)),
        "prices": np.empty(len(game.kinds), dtype_of(Price)),
    }


@kernel
def cell_at(chart: Chart, index: int) -> Cell:
    return view(chart.cells + index * CELL_BYTES, Cell)


@kernel
def mark(chart: Chart, lore: Lore, model: Model, state: Header, here: int, armed: bool) -> None:
    """Enter each thing as a goal and as a toll."""
    for index in range(chart.count):
        cell = cell_at(chart, index)
        cell.heat = cell.heat * COOLING if cell.heat > 0.01 else 0.0  # never denormal
        cell.distance, cell.toll = WANDERLUST + HEAT_TO_WANDER * cell.heat, 1 + HEAT_TO_TOLL * cell.heat
        cell.goal, cell.kind, cell.barrier, cell.queued = index, NO_KIND, NO_KIND, False
    for kind in range(lore.kinds):
        price = view(chart.prices + kind * PRICE_BYTES, Price)
        price.reluctance, price.toll = reluctance(lore, kind, armed), toll(lore, kind)
    for index in range(list_things(model, state, chart.things)):
        thing = view(chart.things + index * THING_BYTES, Thing)
        x, y = thing.x + thing.width / 2, thing.y + thing.height / 2
        if thing.owner >= 0 or not (0 <= x < model.columns and 0 <= y < model.rows):
            continue
        spot = int(y) * model.columns + int(x)
        cell, price = cell_at(chart, spot), view(chart.prices + thing.kind * PRICE_BYTES, Price)
        cell.toll += price.toll
        if price.toll >= BARRIER_TOLL and not role_of(lore, thing.kind).roams:
            cell.barrier = thing.kind
        distance = price.reluctance + HEAT_TO_GOAL * cell.heat
        if spot == here:  # so being here was not enough
            belief_of(lore, thing.kind).tired += TIRING_TOUCH
        elif distance < NEVER / 2 and (cell.kind == NO_KIND or distance < cell.distance):
            cell.distance, cell.kind = distance, thing.kind


@kernel
def spread(chart: Chart, columns: int) -> None:
    """Shortest paths from all goals at once: relax neighbours until nothing improves."""
    count = chart.count
    queue = array_at(chart.queue, count, np.int32)
    for index in range(count):
        cell = cell_at(chart, index)
        if cell.kind == NO_KIND:
            cell.distance += cell.toll  # nobody wanders into a wall
        queue[index], cell.queued = index, True
    head, waiting = 0, count  # the queue is a ring
    while waiting:
        index = queue[head]
        head, waiting = head + 1 if head + 1 < count else 0, waiting - 1
        cell, column = cell_at(chart, index), index % columns
        cell.queued = False
        for near in (
            index - columns,
            index + columns,
            index - 1 if column else -1,
            index + 1 if column + 1 < columns else -1,
        ):
            if 0 <= near < count:
                other = cell_at(chart, near)
                distance = cell.distance + other.toll
                if distance < other.distance:
                    other.distance, other.goal = distance, cell.goal
                    if not other.queued:
                        tail = head + waiting
                        queue[tail if tail < count else tail - count], other.queued = near, True
                        waiting += 1


@kernel
def note_visit(chart: Chart, lore: Lore, here: int) -> None:
    """Tire of this place and, when getting no nearer to it, of the goal."""
    cell = cell_at(chart, here)
    cell.heat += 1
    if cell.distance >= chart.last_distance:
        goal = cell_at(chart, cell.goal)
        goal.heat += 0.5
        if goal.kind != NO_KIND:
            belief_of(lore, goal.kind).tired += TIRING_TICK
    chart.last_distance = cell.distance
