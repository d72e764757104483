"""Learns in which direction each action moves the avatar."""

from typing import Annotated

from ludolab.core.model import Model
from ludolab.core.native import kernel
from ludolab.core.records import I64, Record

MAX_ACTIONS = 16
DIRECTIONS = 4
LEAST_LIFT = 0.02  # the share of its tries in which an action must move the avatar, beyond any drift
DRIFT_MARGIN = 1.5


class MoveCounts(Record):
    """How often one action was tried, and how often it moved the avatar in each direction."""

    tries: I64
    moves: Annotated[list[I64], DIRECTIONS]


class ActionDirections(Record):
    counts: Annotated[list[MoveCounts], MAX_ACTIONS]


@kernel
def _offset(model: Model, way: int) -> int:
    return (1, -1, model.columns, -model.columns)[way]


@kernel
def note_move(directions: ActionDirections, model: Model, action: int, moved: int) -> None:
    counts = directions.counts[action]
    counts.tries += 1
    for way in range(DIRECTIONS):
        counts.moves[way] += moved == _offset(model, way)


@kernel
def direction(directions: ActionDirections, model: Model, action: int) -> int:
    """What an action adds to the avatar's cell, or 0 if it moves it no more than idling does."""
    own, drift = directions.counts[action], directions.counts[model.idle]
    offset, most = 0, LEAST_LIFT
    for way in range(DIRECTIONS):
        lift = own.moves[way] / (own.tries + 1) - DRIFT_MARGIN * drift.moves[way] / (drift.tries + 1)
        if lift > most:
            offset, most = _offset(model, way), lift
    return offset
