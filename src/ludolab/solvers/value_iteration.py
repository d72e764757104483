"""Closes the bounds of one component by value iteration or, if that is slow, by strategy iteration."""

import math
from typing import NamedTuple

import numpy as np

from ludolab.core.native import kernel
from ludolab.core.pointers import peek
from ludolab.solvers.components import Search
from ludolab.solvers.end_components import can_last, choose_progress, close_loops
from ludolab.solvers.state_elimination import Equations, evaluate
from ludolab.solvers.subgraph import ROUNDING, Part, move_bounds, sweep, with_values

_BATCH = 8  # sweeps between looks at how fast the bounds close
_PATIENCE = 64  # sweeps, where play can be endless, before strategy iteration is tried
_LEAST_SWEEPS = 512  # that a component is allowed, however large
_EDGE_COST = 2  # of an edge that elimination visits, in terms swept
_PREMIUM = 4e-15
_GAIN = _PREMIUM / 2  # above rounding, so that equal moves do not take turns
_FREE_ROUNDS = 8  # in which both players switch at once: quicker, but it can cycle


class Precision(NamedTuple):
    endless: float  # what endless play is worth
    slack: float  # how much a component may add to the gap that it inherits
    effort: int  # terms that it may sweep before it settles for wider bounds
    stop: int  # the address of a flag


@kernel
def close_bounds(
    part: Part, size: int, inherited: float, search: Search, equations: Equations, aim: Precision
) -> None:
    terms, lasts = part.first_link[size] + size, False
    excess, total, next_try = 1.0, np.inf, _BATCH
    for sweeps in range(1, 2**62):
        widest, gaps = sweep(part, size)
        if widest <= inherited + aim.slack:
            return
        if sweeps % _BATCH:
            continue
        if peek(aim.stop) or (sweeps > _LEAST_SWEEPS and sweeps * terms > aim.effort):
            return
        if sweeps == _BATCH and can_last(part, size):
            lasts, next_try = True, _PATIENCE
        stalled, rate = gaps >= total, (widest - inherited) / excess
        excess, total = widest - inherited, gaps
        if excess * rate**2 <= aim.slack:
            continue  # two more batches will do
        if lasts and close_loops(part, size, search, aim.endless):
            stalled = False
        if stalled or sweeps >= next_try:
            # Nobody knows which way is quicker, so each gets time in proportion to the other.
            share = min(8.0 * sweeps, _sweeps_left(excess, rate, aim.slack) / _EDGE_COST)
            equations.work_left[0] = aim.effort if stalled else int(min(share * terms, aim.effort))
            if _iterate_strategies(part, size, equations, lasts, aim) or stalled:
                return
            next_try = 4 * sweeps


@kernel
def _sweeps_left(excess: float, rate: float, slack: float) -> float:
    """If each batch goes on shrinking the excess by the same factor."""
    return _BATCH * math.log(slack / excess) / math.log(rate) if rate < 1 and slack > 0 else math.inf


@kernel
def _iterate_strategies(part: Part, size: int, equations: Equations, lasts: bool, aim: Precision) -> bool:
    """Set both bounds nearly exactly. False if the work allowed ran out.

    Each bound comes from a game of its own, in which every decision pays a tiny premium to one side. Once no
    move gains as much as the premium, those values lie on that side of the true ones, however long play is.
    Where it can be endless a premium could be drawn for ever, so none is paid, and the bounds hold up to
    rounding on each move.
    """
    value = equations.value
    for state in range(size):
        value[state] = (part.low[state] + part.high[state]) / 2
        part.choice[state] = part.first_move[state]
    for side in (-1, 1):
        game = with_values(part, value, part.exit_high if side > 0 else part.exit_low)
        premium = 0.0 if lasts else side * _PREMIUM
        for rounds in range(2**62):
            stable = not _switch(game, size, rounds < _FREE_ROUNDS) and rounds > 0
            if stable and (not lasts or choose_progress(game, size, aim.endless, ROUNDING)):
                break
            equations.work_left[0] -= part.first_link[size] + size
            if not evaluate(game, size, equations, premium, aim.endless, aim.stop):
                return False
        bounds = part.high if side > 0 else part.low
        for state in range(size):
            bounds[state] = min(max(value[state], part.low[state]), part.high[state])
    return True


@kernel
def _switch(game: Part, size: int, at_once: bool) -> bool:
    """Improve the minimiser's moves and, `at_once` or if there was nothing to improve, the maximiser's."""
    switched = False
    for sign in (-1.0, 1.0):
        for state in range(size):
            if game.sign[state] == sign:
                best = sign * move_bounds(game, game.choice[state])[0] + _GAIN
                for move in range(game.first_move[state], game.first_move[state + 1]):
                    gained = sign * move_bounds(game, move)[0]
                    if gained > best:
                        best, game.choice[state], switched = gained, move, True
        if switched and not at_once:
            break
    return switched
