"""Equilibrium play in every matchup of a game with hidden information or simultaneous moves."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.progress import Progress, in_threads
from ludolab.solvers.arrays import Reals
from ludolab.solvers.cfr import Equilibrium, solve_tree
from ludolab.solvers.enumeration import Matchup
from ludolab.solvers.limits import MAX_STATES, TooLarge
from ludolab.solvers.matchups import material_count
from ludolab.solvers.matrix_games import nash_mixture
from ludolab.solvers.mixed_strategy import MixedStrategy, PolicyTable
from ludolab.solvers.tree import Tree, list_tree, too_large

SOLVED = "solved"  # the name of the agent
LEAST_TOLERANCE = 1e-9
_USUAL_TOLERANCE, _USUAL_PAYOFFS = (
    1e-4,
    (1, 100),
)  # the tolerance is scaled for a largest payoff outside these
_USUAL_WORK, _MOST_WORK = 1e10, 1e12  # visits to ends and sequences: about 40 seconds, and an hour


@dataclass(frozen=True, eq=False)
class MixedPlay:
    game: Game
    equilibria: dict[Matchup, Equilibrium]  # every ordered pair of materials
    tolerance: float

    @property
    def exploitability(self) -> float:
        """Of the matchup in which it is greatest."""
        return max(one.evaluation.exploitability for one in self.equilibria.values())

    @property
    def payoffs(self) -> tuple[float, float]:
        """What each seat expects, over all matchups."""
        lead = float(np.mean([one.evaluation.payoff for one in self.equilibria.values()]))
        mean = float(np.mean([one.tree.mean_payoff for one in self.equilibria.values()]))
        return mean + lead, mean - lead

    @property
    def information_sets(self) -> int:
        return sum(one.tree.information_sets for one in self.equilibria.values())

    @property
    def histories(self) -> int:
        return sum(one.tree.histories for one in self.equilibria.values())

    @property
    def iterations(self) -> int:
        return max(one.iterations for one in self.equilibria.values())

    @property
    def has_stakes(self) -> bool:
        return any(one.tree.has_stakes for one in self.equilibria.values())

    @property
    def shares(self) -> Reals:
        """Seat 0's, by its material and seat 1's."""
        return np.reshape([one.share for one in self.equilibria.values()], (material_count(self.game), -1))

    @property
    def share_error(self) -> float:
        """About how far a share may be from that of an exact equilibrium."""
        return max(one.evaluation.exploitability / (one.stake or 1) for one in self.equilibria.values())

    @lazy
    def matrix(self) -> Reals:
        """The row's share against the column, when a coin gives out the seats. A doubtful lead is 0."""
        lead = (self.shares - self.shares.T) / 2
        return 0.5 + np.where(abs(lead) > self.share_error, lead, 0)

    @lazy
    def nash(self) -> Reals:
        """The mixture of materials that none beats."""
        return nash_mixture(self.matrix)

    @lazy
    def strategy(self) -> MixedStrategy:
        tables = [
            PolicyTable(one.tree.index, one.tree.sets.first, one.policy) for one in self.equilibria.values()
        ]
        return MixedStrategy(SOLVED, tables)


def list_trees(game: Game, max_histories: int, workers: int | None, progress: Progress) -> list[Tree]:
    """One for each ordered pair of materials, with an equal part of the limit. Raises `NotEnumerable`."""
    matchups = list(product(range(material_count(game)), range(material_count(game))))
    progress.begin("Listing histories")
    try:
        return in_threads(
            lambda matchup: list_tree(game, matchup, max_histories // len(matchups), progress),
            matchups,
            workers,
            progress,
        )
    except TooLarge:
        raise too_large(game, max_histories) from None


def solve_mixed(
    game: Game,
    *,
    tolerance: float | None = None,
    max_histories: int = MAX_STATES,
    most_work: float | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> MixedPlay:
    """Raises `NotEnumerable`. Without a tolerance, it aims for the usual one, but not for long."""
    progress = progress or Progress()
    trees = list_trees(game, max_histories, workers, progress)
    largest = max(tree.largest_payoff for tree in trees) or 1.0
    aim = tolerance or _USUAL_TOLERANCE * largest / float(np.clip(largest, *_USUAL_PAYOFFS))
    work = (most_work or (_MOST_WORK if tolerance else _USUAL_WORK)) / len(trees)
    progress.begin("Solving for an equilibrium")
    found = in_threads(lambda tree: solve_tree(tree, aim, work, progress), trees, workers, progress)
    return MixedPlay(game, {one.tree.matchup: one for one in found}, aim)
