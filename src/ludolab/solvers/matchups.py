"""Every matchup of a game, enumerated once, with one numbering of the decisions in all of them."""

from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np

from ludolab.core.game import Game
from ludolab.core.progress import Progress, in_threads
from ludolab.solvers.arrays import Ints, Words
from ludolab.solvers.enumeration import Matchup, explore
from ludolab.solvers.graph import START, Graph
from ludolab.solvers.limits import MAX_STATES, StateBudget, require_enumerable
from ludolab.solvers.solve import FREE, Solution
from ludolab.solvers.state_index import Index

Seating = tuple[Matchup, int]  # a matchup, and a seat in it
Patch = tuple[Ints, Ints]  # entries of a table, and a move for each
_PROJECTION_MARGIN = 4  # matchups differ in size


def material_count(game: Game) -> int:
    """A game that offers no choice of material has, in effect, one."""
    return max(len(game.materials), 1)


def distinct_matchups(game: Game) -> list[Matchup]:
    """Each pair of materials: in both orders, unless the rules are proven to treat the seats alike."""
    materials = range(material_count(game))
    return list(
        combinations_with_replacement(materials, 2) if game.seats_alike else product(materials, materials)
    )


def seatings(game: Game, own: int, other: int) -> list[Seating]:
    """The ways in which one material meets another. Each is as likely."""
    both = [((own, other), 0), ((other, own), 1)]
    return [both[own > other]] if game.seats_alike else both


@dataclass(frozen=True)
class Matchups:
    """A *table* is an array with a move for each entry of `index`: one strategy for every material."""

    game: Game
    graphs: dict[Matchup, Graph]
    entries: dict[Matchup, Ints]  # [state]
    index: Index

    def blank_table(self) -> Ints:
        return np.zeros(self.index.size, np.int32)

    def plan(self, seating: Seating, own: Ints | int, other: Ints | int) -> Ints:
        """A plan in which each side follows a table, or is FREE or NAIVE."""
        matchup, seat = seating
        kinds, entries = self.graphs[matchup].kinds, self.entries[matchup]
        own, other = (side if isinstance(side, int) else side[entries] for side in (own, other))
        return np.where(kinds == seat, own, np.where(kinds < START, other, np.int32(FREE)))

    def patch(self, seating: Seating, solution: Solution) -> Patch:
        """A seat's moves in the states that a solution reached."""
        matchup, seat = seating
        states = solution.reached[self.graphs[matchup].kinds[solution.reached] == seat]
        return self.entries[matchup][states], solution.moves[states]


def enumerate_matchups(
    game: Game, *, max_states: int = MAX_STATES, workers: int | None = None, progress: Progress | None = None
) -> Matchups:
    """Raises `NotEnumerable`, which includes `TooLarge`, if the game is not for the exact solver."""
    require_enumerable(game)
    progress = progress or Progress()
    budget = StateBudget(game, max_states)
    matchups = distinct_matchups(game)
    progress.begin("Listing positions", len(matchups) if len(matchups) > 1 else None)
    graphs: dict[Matchup, Graph] = {}
    decisions: dict[Matchup, Words] = {}

    def add(matchup: Matchup) -> None:
        graphs[matchup], decisions[matchup] = explore(game, matchup, budget, progress, with_decisions=True)
        progress.advance()

    sample = matchups[len(matchups) // 2]
    in_threads(add, [sample], 1, progress)
    if graphs[sample].positions * len(matchups) > _PROJECTION_MARGIN * max_states:
        raise budget.refusal()
    in_threads(add, [matchup for matchup in matchups if matchup != sample], workers, progress)

    index = Index.empty(sum(len(graph.kinds) for graph in graphs.values()))
    entries = {matchup: index.numbers(decisions.pop(matchup)) for matchup in matchups}
    return Matchups(game, {matchup: graphs[matchup] for matchup in matchups}, entries, index)
