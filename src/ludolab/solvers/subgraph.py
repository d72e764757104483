"""One strongly connected component, copied out of a graph so that it can be solved by itself.

Values are seat 0's: it maximises, and seat 1 minimises. Every state has a lower and an upper bound, each
valid at all times.
"""

from typing import NamedTuple, Self

import numpy as np

from ludolab.core.native import kernel
from ludolab.solvers.arrays import Flags, Ints, Reals

TIE = 1e-10  # a move whose value is this near the best is as good
ROUNDING = 1e-13  # values this near may differ by rounding alone


class Part(NamedTuple):
    """Terms that leave the component are summed for each move. Only those that stay are listed."""

    low: Reals  # [state]
    high: Reals  # [state]
    exit_low: Reals  # [move]: the sum of weight times bound, over the terms that leave
    exit_high: Reals  # [move]
    sign: Reals  # [state]: 1 for the maximiser, -1 for the minimiser
    choice: Ints  # [state]: a move
    flag: Flags  # [state]: scratch
    first_move: Ints  # [state], and one past the end
    first_link: Ints  # [state], likewise: its first term
    leak: Reals  # [move]: the probability of leaving
    first_term: Ints  # [move], and one past the end
    target: Ints  # [term]
    weight: Reals  # [term]
    enabled: Flags  # [term]: whether a search for components follows it

    @classmethod
    def room(cls, states: int, moves: int, terms: int) -> Self:
        low, high, sign = np.empty((3, states))
        choice, first_move, first_link = np.empty((3, states + 1), np.int32)
        exit_low, exit_high, leak = np.empty((3, moves))
        flag, first_term = np.empty(states, np.int8), np.empty(moves + 1, np.int32)
        by_term = np.empty(terms, np.int32), np.empty(terms), np.empty(terms, np.int8)
        return cls(
            low,
            high,
            exit_low,
            exit_high,
            sign,
            choice,
            flag,
            first_move,
            first_link,
            leak,
            first_term,
            *by_term,
        )


@kernel
def with_values(part: Part, value: Reals, exits: Reals) -> Part:
    """The same component, with one value in place of both bounds."""
    return Part(value, value, exits, exits, *part[4:])


@kernel
def move_bounds(part: Part, move: int) -> tuple[float, float]:
    """The bounds of a move."""
    low, high = part.exit_low[move], part.exit_high[move]
    for term in range(part.first_term[move], part.first_term[move + 1]):
        low += part.weight[term] * part.low[part.target[term]]
        high += part.weight[term] * part.high[part.target[term]]
    return low, high


@kernel
def state_bounds(part: Part, state: int) -> tuple[float, float]:
    """The bounds that a state's moves give it."""
    sign = part.sign[state]
    low = high = -np.inf
    for move in range(part.first_move[state], part.first_move[state + 1]):
        move_low, move_high = move_bounds(part, move)
        low, high = max(low, sign * move_low), max(high, sign * move_high)
    return sign * low, sign * high


@kernel
def sweep(part: Part, size: int) -> tuple[float, float]:
    """Tighten every state's bounds from its successors'. Returns the widest gap, and the sum of the gaps."""
    widest = total = 0.0
    for state in range(size):
        low, high = state_bounds(part, state)
        low, high = max(low, part.low[state]), min(high, part.high[state])
        part.low[state], part.high[state] = low, high
        widest, total = max(widest, high - low), total + (high - low)
    return widest, total


@kernel
def is_tied(part: Part, state: int, move: int, tie: float) -> bool:
    """Whether a move keeps the value of a solved state."""
    low, high = move_bounds(part, move)
    if part.sign[state] > 0:
        return bool(high >= part.low[state] - tie)
    return bool(low <= part.high[state] + tie)


@kernel
def choose_first_best(part: Part, size: int) -> None:
    for state in range(size):
        move, last = part.first_move[state], part.first_move[state + 1] - 1
        while move < last and not is_tied(part, state, move, TIE):
            move += 1
        part.choice[state] = move


@kernel
def enable(part: Part, move: int, enabled: bool) -> None:
    for term in range(part.first_term[move], part.first_term[move + 1]):
        part.enabled[term] = enabled
