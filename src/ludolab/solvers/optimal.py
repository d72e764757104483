"""Optimal play by both sides, in every matchup."""

import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ludolab.core.game import Game
from ludolab.core.player import Player
from ludolab.core.progress import Progress, in_threads
from ludolab.solvers.arrays import Ints, Reals
from ludolab.solvers.enumeration import Matchup
from ludolab.solvers.graph import DRAWN, Graph
from ludolab.solvers.limits import NotEnumerable
from ludolab.solvers.matchups import Matchups, Patch, enumerate_matchups, material_count
from ludolab.solvers.mixed_play import SOLVED, solve_mixed
from ludolab.solvers.mixed_strategy import MixedStrategy
from ludolab.solvers.solve import Payoffs, Solution, solve
from ludolab.solvers.strategy import Strategy
from ludolab.solvers.tree import needs_mixed_strategies

_DIGITS = 12  # so that what cannot happen shows as 0


@dataclass(frozen=True, eq=False)
class Optimum:
    """Matrices by seat 0's material, then seat 1's. A game without materials has one row."""

    values: Reals  # seat 0's chance to win, plus half its chance not to lose either
    drawn: Reals  # the chance that the game ends in a draw, when both sides play `strategy`
    endless: Reals  # and that it never ends
    stalling: Reals  # how far the value would move if endless play were a win for seat 0, not a loss
    error: float  # no value is further than this from the truth
    strategy: Strategy


def over_seats(values: Reals) -> Reals:
    """From seat 0's values to the row's share against the column, when a coin gives out the seats."""
    return 0.5 + (values - values.T) / 2


def by_seat(game: Game, numbers: Mapping[Matchup, float], *, opposed: bool = True) -> Reals:
    """A matrix from a number for each of `distinct_matchups`. An `opposed` one is 1 - x to the other seat."""
    matrix = np.full((material_count(game),) * 2, 0.5)
    for (first, second), number in numbers.items():
        matrix[first, second] = number
        if game.seats_alike and opposed:
            matrix[second, first] = 0.5 if first == second else 1 - number
        elif game.seats_alike:
            matrix[second, first] = number
    return matrix


def optimum(matchups: Matchups, *, workers: int | None = None, progress: Progress | None = None) -> Optimum:
    game, progress, table = matchups.game, progress or Progress(), matchups.blank_table()

    def play(matchup: Matchup) -> tuple[list[float], list[Patch]]:
        graph = matchups.graphs[matchup]
        best = solve(graph, choose=True, progress=progress)
        numbers = [best.value, best.error, *_undecided(graph, best, progress)]
        mirrored = game.seats_alike and matchup[0] == matchup[1]  # both seats then share their entries
        progress.advance()
        return numbers, [matchups.patch((matchup, seat), best) for seat in range(1 if mirrored else 2)]

    progress.begin("Solving optimal play", len(matchups.graphs))
    numbers, patches = zip(*in_threads(play, matchups.graphs, workers, progress), strict=True)
    for entries, moves in chain.from_iterable(patches):
        table[entries] = moves
    values, errors, *undecided = (
        dict(zip(matchups.graphs, row, strict=True)) for row in zip(*numbers, strict=True)
    )
    drawn, endless, stalling = (by_seat(game, shares, opposed=False) for shares in undecided)
    strategy = Strategy(Solved.name, matchups.index, table)
    return Optimum(by_seat(game, values), drawn, endless, stalling, max(errors.values()), strategy)


def can_draw(graph: Graph) -> bool:
    return bool((graph.kinds == DRAWN).any())


def _undecided(graph: Graph, best: Solution, progress: Progress) -> tuple[float, float, float]:
    """A matchup's `drawn`, `endless` and `stalling`."""

    def value(plan: Ints | None, payoffs: Payoffs) -> float:
        return round(solve(graph, plan, payoffs=payoffs, progress=progress).value, _DIGITS)

    drawn = value(best.moves, Payoffs(won=0.0, drawn=1.0, endless=0.0)) if can_draw(graph) else 0.0
    if not best.can_last:
        return drawn, 0.0, 0.0
    endless = value(best.moves, Payoffs(won=0.0, drawn=0.0, endless=1.0))
    return drawn, endless, value(None, Payoffs(endless=1.0)) - value(None, Payoffs(endless=0.0))


_strategies: weakref.WeakKeyDictionary[Game, Strategy | MixedStrategy] = weakref.WeakKeyDictionary()
_solving = threading.Lock()


@dataclass(frozen=True)
class Solved:
    """The agent that plays optimally. It solves each game when it first meets it."""

    name = SOLVED

    def strategy(self, game: Game, progress: Progress | None = None) -> Strategy | MixedStrategy:
        """Raises `NotEnumerable`. Call it ahead of play to show progress, and to be able to cancel."""
        with _solving:
            if game not in _strategies and needs_mixed_strategies(game):
                _strategies[game] = solve_mixed(game, progress=progress).strategy
            elif game not in _strategies:
                matchups = enumerate_matchups(game, progress=progress)
                _strategies[game] = optimum(matchups, progress=progress).strategy
            return _strategies[game]

    def player(self, game: Game, budget: int) -> Player:
        try:
            return self.strategy(game).player(game, budget)
        except NotEnumerable as refusal:
            way_out = f"so the agent {self.name} cannot play it. Choose another agent, such as mcts."
            raise type(refusal)(f"{refusal}, {way_out}") from None
