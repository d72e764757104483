"""Optimal play by both sides, in every matchup."""

import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ludolab.core.game import Game
from ludolab.core.player import Player
from ludolab.core.progress import Progress, in_threads
from ludolab.exact.arrays import Reals
from ludolab.exact.explore import Matchup
from ludolab.exact.graph import BROKEN, DRAWN
from ludolab.exact.matchups import Matchups, Patch, enumerate_matchups, material_count, seatings
from ludolab.exact.solve import Payoffs, solve
from ludolab.exact.strategy import Strategy

_ONLY_DRAWS = Payoffs(won=0.0, drawn=1.0, endless=0.0)
_ONLY_ENDLESS = Payoffs(won=0.0, drawn=0.0, endless=1.0)


@dataclass(frozen=True, eq=False)
class Optimum:
    """Matrices by seat 0's material, then seat 1's. A game without materials has one row."""

    values: Reals  # seat 0's chance to win, plus half its chance not to lose either
    drawn: Reals  # the chance that the game ends in a draw, when both sides play `strategy`
    endless: Reals  # and that it never ends
    error: float  # no value is further than this from the truth
    strategy: Strategy


def over_seats(values: Reals) -> Reals:
    """From seat 0's values to the row's share against the column, when a coin gives out the seats."""
    return 0.5 + (values - values.T) / 2


def by_seat(game: Game, figures: Mapping[Matchup, float], *, opposed: bool = True) -> Reals:
    """A matrix from a figure for each of `distinct_matchups`. An `opposed` one is 1 - x to the other seat."""
    matrix = np.full((material_count(game),) * 2, 0.5)
    for (first, second), figure in figures.items():
        matrix[first, second] = figure
        if game.seats_alike and opposed:
            matrix[second, first] = 0.5 if first == second else 1 - figure
        elif game.seats_alike:
            matrix[second, first] = figure
    return matrix


def optimum(matchups: Matchups, *, workers: int | None = None, progress: Progress | None = None) -> Optimum:
    game, progress = matchups.game, progress or Progress()

    def play(matchup: Matchup) -> tuple[tuple[float, float, float, float], list[Patch]]:
        graph = matchups.graphs[matchup]
        best = solve(graph, choose=True, progress=progress)
        drawn, endless = (
            solve(graph, best.moves, payoffs=payoffs, progress=progress).value if possible else 0.0
            for payoffs, possible in (
                (_ONLY_DRAWS, np.isin(graph.kinds, (DRAWN, BROKEN)).any()),
                (_ONLY_ENDLESS, best.can_last),
            )
        )
        sides = {*seatings(game, *matchup), *seatings(game, *matchup[::-1])}
        progress.advance()
        patches = [matchups.patch(seating, best) for seating in sides if seating[0] == matchup]
        return (best.value, drawn, endless, best.error), patches

    progress.begin("Solving optimal play", len(matchups.graphs))
    played, table = in_threads(play, matchups.graphs, workers, progress), matchups.blank_table()
    for _, patches in played:
        for entries, moves in patches:
            table[entries] = moves
    columns = zip(*(figures for figures, _ in played), strict=True)
    values, drawn, endless, errors = (dict(zip(matchups.graphs, column, strict=True)) for column in columns)
    return Optimum(
        by_seat(game, values),
        by_seat(game, drawn, opposed=False),
        by_seat(game, endless, opposed=False),
        max(errors.values()),
        Strategy(Solved.name, matchups.index, table),
    )


_strategies: weakref.WeakKeyDictionary[Game, Strategy] = weakref.WeakKeyDictionary()
_solving = threading.Lock()


@dataclass(frozen=True)
class Solved:
    """The agent that plays optimally. It solves each game when it first meets it."""

    name = "solved"

    def strategy(self, game: Game, progress: Progress | None = None) -> Strategy:
        """Raises `NotEnumerable`. Call it ahead of play to show progress, and to be able to cancel."""
        with _solving:
            if game not in _strategies:
                matchups = enumerate_matchups(game, progress=progress)
                _strategies[game] = optimum(matchups, progress=progress).strategy
            return _strategies[game]

    def player(self, game: Game, budget: int) -> Player:
        return self.strategy(game).player(game, budget)
