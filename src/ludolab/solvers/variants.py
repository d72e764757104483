"""Optimal play in many variants of one game, for searches over its parameters."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from ludolab.core.game import Game, Parameter
from ludolab.core.progress import Progress, in_threads
from ludolab.core.source import Value
from ludolab.solvers.arrays import Reals
from ludolab.solvers.cfr import solve_tree
from ludolab.solvers.enumeration import Matchup, explore, odds_of
from ludolab.solvers.graph import Graph
from ludolab.solvers.limits import (
    MAX_STATES,
    NotEnumerable,
    StateBudget,
    require_enumerable,
    require_two_players,
)
from ludolab.solvers.matchups import distinct_matchups
from ludolab.solvers.optimal import by_seat, can_draw, over_seats
from ludolab.solvers.solve import Payoffs, solve
from ludolab.solvers.tree import Tree, list_tree, needs_mixed_strategies

T = TypeVar("T")

_GRAPH_BYTES = 512 * 2**20
_MOST_VALUES = 200_000
_EFFORT = 2**26  # a search gives up on a variant that takes longer than this
_EXPLOITABILITY = 3e-4  # of the largest payoff, where strategies are mixed
_CFR_WORK = 2e9
_MOST_ERROR = 100  # times the tolerance


class Stalemate(NotEnumerable):
    """Play lasts so long that solving a variant was given up."""


class Outlook(NamedTuple):
    """The results of optimal play."""

    values: Reals  # seat 0's share of wins, by its material and seat 1's
    undecided: float  # the share of games that are drawn or never end, in the matchups that were solved


class Variants:
    """Solves a game under one set of parameter values after another, and does no work twice.

    A matchup is solved again only if a parameter that can affect it has changed, and enumerated again only
    if that parameter is more than odds. Results are the same to the last bit, whatever was asked before.
    Threads may share one instance.
    """

    def __init__(self, game: Game, *, tolerance: float = 1e-6, max_states: int = MAX_STATES) -> None:
        (require_two_players if needs_mixed_strategies(game) else require_enumerable)(game)
        self.game, self.tolerance, self.max_states = game, tolerance, max_states
        self._graphs: _LruCache[Graph] = _LruCache(_GRAPH_BYTES)
        self._values: _LruCache[tuple[float, float]] = _LruCache(_MOST_VALUES)

    def matrix(
        self, changes: Mapping[str, Value], *, workers: int | None = None, progress: Progress | None = None
    ) -> Reals:
        """Each material's share of wins against each other under optimal play. A draw counts half."""
        return over_seats(self.outlook(changes, workers=workers, progress=progress).values)

    def outlook(
        self, changes: Mapping[str, Value], *, workers: int | None = None, progress: Progress | None = None
    ) -> Outlook:
        """Raises `TooLarge` if any one matchup has more than `max_states` positions, and `Stalemate` if one
        would take long to solve.
        """
        game, progress = self.game.with_values(changes) if changes else self.game, progress or Progress()
        odds, relevant = odds_of(game), [_relevant(game, material) for material in game.materials or [()]]
        settings = [tuple((one.name, one.value) for one in own) for own in relevant]
        shapes = [tuple((one.name, _shaping(one)) for one in own) for own in relevant]
        numbering = " ".join(one.name for one in game.parameters)  # by which a graph names its odds

        def graph_of(matchup: Matchup) -> Graph:
            key = matchup, numbering, *(shapes[material] for material in matchup)
            if known := self._graphs.get(key):
                return known.reweighted(odds)
            graph, _ = explore(game, matchup, StateBudget(game, self.max_states, may_probe=False), progress)
            if any(one.only_odds for material in matchup for one in relevant[material]):
                self._graphs.put(key, graph, graph.nbytes)
            return graph

        def values_of(matchup: Matchup) -> tuple[float, float]:
            key = matchup, *(settings[material] for material in matchup)
            if not (numbers := self._values.get(key)):
                if needs_mixed_strategies(game):
                    numbers = self._in_equilibrium(
                        list_tree(game, matchup, self.max_states, progress), progress
                    )
                else:
                    numbers = self._solved(graph_of(matchup), progress)
                self._values.put(key, numbers, 1)
            return numbers

        # Where the seats are alike, a mirror match is even.
        matchups = [pair for pair in distinct_matchups(game) if pair[0] != pair[1] or not game.seats_alike]
        found = in_threads(values_of, matchups, workers, progress)
        values = {matchup: value for matchup, (value, _) in zip(matchups, found, strict=True)}
        return Outlook(by_seat(game, values), sum(undecided for _, undecided in found) / max(len(found), 1))

    def _in_equilibrium(self, tree: Tree, progress: Progress) -> tuple[float, float]:
        found = solve_tree(tree, _EXPLOITABILITY * tree.largest_payoff, _CFR_WORK, progress.muted())
        return found.share, found.drawn

    def _solved(self, graph: Graph, progress: Progress) -> tuple[float, float]:
        """A matchup's value, and how often nobody wins it."""
        solving = functools.partial(solve, graph, tolerance=self.tolerance, effort=_EFFORT, progress=progress)
        best = solving(choose=True)
        if best.error > _MOST_ERROR * self.tolerance:
            raise Stalemate(f"with these values, games of {self.game.name} all but never end")
        if not best.can_last and not can_draw(graph):
            return best.value, 0.0
        return best.value, solving(best.moves, payoffs=Payoffs(won=0.0, drawn=1.0, endless=1.0)).value


def _relevant(game: Game, material: Sequence[str]) -> list[Parameter]:
    """The parameters that can affect a matchup because one side has this material."""
    return [one for one in game.parameters if not one.needs or not one.needs.isdisjoint(material)]


def _shaping(parameter: Parameter) -> Value | None:
    """The part of a parameter's value that decides the positions. For odds, only whether they are 0 or 1."""
    uncertain = parameter.only_odds and not isinstance(parameter.value, str) and 0 < parameter.value < 1
    return None if uncertain else parameter.value


class _LruCache(Generic[T]):
    """The most recently used items, up to a total size."""

    def __init__(self, room: int) -> None:
        self._capacity = room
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
                self._capacity -= size
            while self._capacity < 0:
                self._capacity += self._items.popitem(last=False)[1][1]
