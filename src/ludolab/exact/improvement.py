"""Strategy iteration, for components in which play may last so long that sweeps would crawl.

Each bound comes from a game of its own, in which every decision pays a tiny premium to one side. Once no move
gains as much as the premium, those values lie on that side of the true ones, however long play lasts.
Where play can be endless a premium could be drawn for ever, so none is paid, and the bounds hold up to
rounding on each move.
"""

from typing import NamedTuple, Self

import numpy as np

from ludolab.core.native import kernel
from ludolab.exact.arrays import Ints, Reals
from ludolab.exact.components import Search, find_components, together
from ludolab.exact.endless import choose_progress
from ludolab.exact.graph import Links
from ludolab.exact.part import ROUNDING, Part, enable, with_values, worth

LARGEST_BLOCK = 2048  # states that are eliminated together
_PREMIUM = 4e-15
_GAIN = _PREMIUM / 2  # above rounding, so that equal moves do not take turns
_TRICKLE = 1e-200  # a chance to stop on each move: it gives a closed loop the worth of endless play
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
def improve_bounds(
    part: Part, size: int, search: Search, equations: Equations, largest: int, lasts: bool, endless: float
) -> bool:
    """Set both bounds nearly exactly. False if the strategies met have cycles of over `largest` states."""
    value = equations.value
    for state in range(size):
        value[state] = (part.low[state] + part.high[state]) / 2
        part.choice[state] = part.first_move[state]
    for side in (-1, 1):
        game = with_values(part, value, part.exit_high if side > 0 else part.exit_low)
        premium = 0.0 if lasts else side * _PREMIUM
        for rounds in range(_MOST_ROUNDS + 1):
            stable = not _switch(game, size, rounds < _FREE_ROUNDS) and rounds > 0
            if stable and (not lasts or choose_progress(game, size, endless, ROUNDING)):
                break
            if rounds == _MOST_ROUNDS or not _evaluate(
                game, size, search, equations, premium, endless, largest
            ):
                return False
        for state in range(size):
            bound = min(max(value[state], part.low[state]), part.high[state])
            (part.high if side > 0 else part.low)[state] = bound
    return True


@kernel
def _switch(game: Part, size: int, at_once: bool) -> bool:
    """Improve the minimiser's moves and, `at_once` or if there was nothing to improve, the maximiser's."""
    switched = False
    for sign in (-1.0, 1.0):
        for state in range(size):
            if game.sign[state] == sign:
                best = sign * worth(game, game.choice[state])[0] + _GAIN
                for move in range(game.first_move[state], game.first_move[state + 1]):
                    gained = sign * worth(game, move)[0]
                    if gained > best:
                        best, game.choice[state], switched = gained, move, True
        if switched and not at_once:
            break
    return switched


@kernel
def _evaluate(
    part: Part, size: int, search: Search, equations: Equations, premium: float, endless: float, largest: int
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
            leak, gain = (
                part.leak[move] + _TRICKLE,
                part.exit_low[move] + _TRICKLE * endless + premium * decides,
            )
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
