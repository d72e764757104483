"""Optimal play in many variants of one game, for searches over its parameters."""

import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

from ludolab.core.game import Game, Parameter
from ludolab.core.progress import Progress, in_threads
from ludolab.core.source import Value
from ludolab.exact.arrays import Reals
from ludolab.exact.explore import Matchup, explore, odds_of
from ludolab.exact.graph import Graph
from ludolab.exact.limits import MAX_STATES, Allowance, NotEnumerable, require_enumerable
from ludolab.exact.matchups import distinct_matchups
from ludolab.exact.optimal import by_seat, over_seats
from ludolab.exact.solve import solve

T = TypeVar("T")

_GRAPH_BYTES = 512 * 2**20
_VALUES = 200_000
_EFFORT = 2**26  # a search has better things to do than to wait for a stalemate
_MOST_ERROR = 100  # times the tolerance


class Stalemate(NotEnumerable):
    """Play lasts so long that solving a variant was given up."""


class Variants:
    """Solves a game under one set of parameter values after another, and does no work twice.

    A matchup is solved again only if a parameter that can affect it has changed, and enumerated again only
    if that parameter is more than odds. Results are the same to the last bit, whatever was asked before.
    Threads may share one instance.
    """

    def __init__(self, game: Game, *, tolerance: float = 1e-6, max_states: int = MAX_STATES) -> None:
        require_enumerable(game)
        self.game, self.tolerance, self.max_states = game, tolerance, max_states
        self._graphs: _Recent[Graph] = _Recent(_GRAPH_BYTES)
        self._values: _Recent[float] = _Recent(_VALUES)

    def matrix(
        self, changes: Mapping[str, Value], *, workers: int | None = None, progress: Progress | None = None
    ) -> Reals:
        """Each material's share of wins against each other under optimal play. A draw counts half."""
        return over_seats(self.seat_values(changes, workers=workers, progress=progress))

    def seat_values(
        self, changes: Mapping[str, Value], *, workers: int | None = None, progress: Progress | None = None
    ) -> Reals:
        """Seat 0's share of wins, by its material and seat 1's.

        Raises `TooLarge` if any one matchup has more than `max_states` positions, and `Stalemate` if one
        would take long to solve.
        """
        game, progress = self.game.with_values(changes) if changes else self.game, progress or Progress()
        odds = odds_of(game)
        numbering = " ".join(one.name for one in game.parameters)  # by which a graph names its odds

        def value(matchup: Matchup) -> float:
            felt = _felt(game, matchup)
            value_key = matchup, *((one.name, one.value) for one in felt)
            graph_key = matchup, numbering, *((one.name, _shaping(one)) for one in felt)
            if (known := self._values.get(value_key)) is not None:
                return known
            if graph := self._graphs.get(graph_key):
                graph = graph.reweighted(odds)
            else:
                graph, _ = explore(game, matchup, Allowance(game, self.max_states), progress)
                self._graphs.put(graph_key, graph, graph.nbytes)
            solution = solve(graph, tolerance=self.tolerance, effort=_EFFORT, progress=progress)
            if solution.error > _MOST_ERROR * self.tolerance:
                raise Stalemate(f"with these values, games of {game.name} all but never end")
            self._values.put(value_key, solution.value, 1)
            return solution.value

        # Where the seats are alike, a mirror match is even.
        matchups = [pair for pair in distinct_matchups(game) if pair[0] != pair[1] or not game.seats_alike]
        return by_seat(game, dict(zip(matchups, in_threads(value, matchups, workers, progress), strict=True)))


def _felt(game: Game, matchup: Matchup) -> list[Parameter]:
    """The parameters that can affect a matchup."""
    classes = {name for material in matchup for name in game.materials[material]} if game.materials else set()
    return [one for one in game.parameters if not one.needs or not one.needs.isdisjoint(classes)]


def _shaping(parameter: Parameter) -> Value | None:
    """What of a parameter decides the positions. Of odds, only whether they are certain."""
    uncertain = parameter.only_odds and not isinstance(parameter.value, str) and 0 < parameter.value < 1
    return None if uncertain else parameter.value


class _Recent(Generic[T]):
    """The most recently used items, up to a total size."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._items: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if key not in self._items:
                return None
            self._items.move_to_end(key)
            return self._items[key][0]

    def put(self, key: Hashable, item: T, size: int) -> None:
        with self._lock:
            if key not in self._items:
                self._items[key] = item, size
                self._room -= size
            while self._room < 0:
                self._room += self._items.popitem(last=False)[1][1]
