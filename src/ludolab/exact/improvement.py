"""Strategy iteration, for components in which play ends but may last so long that sweeps would crawl.

Each bound comes from a game of its own, in which every decision pays a tiny premium to one side. Once no move
gains as much as the premium, those values lie on that side of the true ones, however long play lasts.
"""

from typing import NamedTuple, Self

import numpy as np

from ludolab.core.native import kernel
from ludolab.exact.arrays import Ints, Reals
from ludolab.exact.components import Search, find_components, together
from ludolab.exact.graph import Links
from ludolab.exact.part import Part, enable

LARGEST_BLOCK = 2048  # states that are eliminated together
_PREMIUM = 4e-15
_GAIN = _PREMIUM / 2  # above rounding, so that equal moves do not take turns
_FREE_ROUNDS = 8  # in which both players switch at once: quicker, but it can cycle
_MOST_ROUNDS = 200


class Equations(NamedTuple):
    value: Reals  # [state]
    row_of: Ints  # [state]: in its block
    matrix: Reals  # a block's rows: the weight on each of its states, the chance to leave, the worth of that

    @classmethod
    def room(cls, states: int) -> Self:
        block = min(states, LARGEST_BLOCK)
        return cls(np.empty(states), np.empty(states, np.int32), np.empty(block * (block + 2)))


@kernel
def improve_bounds(part: Part, size: int, search: Search, equations: Equations, largest: int) -> bool:
    """Set both bounds nearly exactly. False if the strategies met have cycles of over `largest` states."""
    value = equations.value
    for state in range(size):
        value[state] = (part.low[state] + part.high[state]) / 2
        part.choice[state] = part.first_move[state]
    _switch(part, size, value, part.exit_low, True)
    for side in range(2):
        exits, premium = (part.exit_high, _PREMIUM) if side else (part.exit_low, -_PREMIUM)
        for rounds in range(_MOST_ROUNDS + 1):
            if rounds == _MOST_ROUNDS or not _evaluate(
                part, size, search, equations, exits, premium, largest
            ):
                return False
            if not _switch(part, size, value, exits, rounds < _FREE_ROUNDS):
                break
        for state in range(size):
            if side and value[state] < part.high[state]:
                part.high[state] = value[state]
            if not side and value[state] > part.low[state]:
                part.low[state] = value[state]
    return True


@kernel
def _switch(part: Part, size: int, value: Reals, exits: Reals, at_once: bool) -> bool:
    """Improve the minimiser's moves and, `at_once` or if there was nothing to improve, the maximiser's."""
    switched = False
    for sign in (-1.0, 1.0):
        for state in range(size):
            if part.sign[state] == sign:
                best = sign * _value_of(part, part.choice[state], value, exits) + _GAIN
                for move in range(part.first_move[state], part.first_move[state + 1]):
                    gained = sign * _value_of(part, move, value, exits)
                    if gained > best:
                        best, part.choice[state], switched = gained, move, True
        if switched and not at_once:
            break
    return switched


@kernel
def _value_of(part: Part, move: int, value: Reals, exits: Reals) -> float:
    total: float = exits[move]
    for term in range(part.first_term[move], part.first_term[move + 1]):
        total += part.weight[term] * value[part.target[term]]
    return total


@kernel
def _evaluate(
    part: Part, size: int, search: Search, equations: Equations, exits: Reals, premium: float, largest: int
) -> bool:
    """The values of the chosen moves. With these alone, most components fall into small blocks."""
    for state in range(size):
        for move in range(part.first_move[state], part.first_move[state + 1]):
            enable(part, move, move == part.choice[state])
    found, matrix = search.found, equations.matrix
    for block in range(
        find_components(Links(part.first_link, part.target), part.enabled, size, size, search)
    ):
        first = found.ends[block]
        rows = found.ends[block + 1] - first
        if rows > largest:
            return False
        for row in range(rows):
            equations.row_of[found.states[first + row]] = row
        for row in range(rows):
            state, at = found.states[first + row], row * (rows + 2)
            move, decides = part.choice[state], part.first_move[state + 1] - part.first_move[state] > 1
            for column in range(rows):
                matrix[at + column] = 0.0
            leak, gain = part.leak[move], exits[move] + premium * decides
            for term in range(part.first_term[move], part.first_term[move + 1]):
                target, weight = part.target[term], part.weight[term]
                if together(search, state, target):
                    matrix[at + equations.row_of[target]] += weight
                else:
                    leak, gain = leak + weight, gain + weight * equations.value[target]
            matrix[at + rows], matrix[at + rows + 1] = leak, gain
        _eliminate(matrix, rows)
        for row in range(rows):
            equations.value[found.states[first + row]] = matrix[row * (rows + 2) + rows + 1]
    return True


@kernel
def _eliminate(matrix: Reals, rows: int) -> None:
    """Leave each state's value in the last column.

    As in Grassmann, Taksar and Heyman's method, the chance of moving on is a sum and never 1 - x. Nothing
    cancels, so precision holds even where play lasts 1e20 turns.
    """
    width = rows + 2
    for row in range(rows):
        at = row * width
        for earlier in range(row):
            weight = matrix[at + earlier]
            if weight > 0:
                for column in range(earlier + 1, width):
                    matrix[at + column] += weight * matrix[earlier * width + column]
        moving_on = 0.0
        for column in range(row + 1, rows + 1):
            moving_on += matrix[at + column]
        for column in range(row + 1, width):
            matrix[at + column] /= moving_on
    for row in range(rows - 2, -1, -1):
        for later in range(row + 1, rows):
            matrix[row * width + rows + 1] += matrix[row * width + later] * matrix[later * width + rows + 1]
