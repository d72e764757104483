"""The metagame of a simulator, or of a log of matches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ludolab.core.progress import Progress
from ludolab.external.match_log import MatchLog
from ludolab.external.matchups import Matchups, Standings, standings
from ludolab.external.playing import Sample
from ludolab.external.regression import Fit, fit_matches
from ludolab.external.simulator import Simulator
from ludolab.measures.estimates import Estimate, proportion, wilson


@dataclass(frozen=True)
class Logged:
    """What only real matches show."""

    log: MatchLog
    fit: Fit
    popularity: Sequence[Estimate]  # each side's share of all picks
    plain_rates: Sequence[Estimate]  # the win rates before any adjustment

    @property
    def is_adjusted(self) -> bool:
        return self.fit.adjusted is not self.fit.plain


@dataclass(frozen=True)
class SideAnalysis:
    """All values are shares of wins, in which a draw counts half."""

    name: str
    matches: int
    standings: Standings
    first_player: Estimate | None  # in a simulator, side_a's share
    drawn: Estimate
    logged: Logged | None = None


def analyse_sample(simulator: Simulator, sample: Sample, seed: int, progress: Progress) -> SideAnalysis:
    matches = 2 * len(sample.shares) * (1 - np.eye(len(simulator.sides), dtype=np.int64))
    ranked = standings(simulator.side_names, Matchups.counted(sample.matrix, matches), seed, progress)
    as_side_a = sample.of_side_a
    return SideAnalysis(simulator.name, len(as_side_a), ranked, proportion(as_side_a), sample.drawn)


def analyse_log(log: MatchLog, seed: int, progress: Progress) -> SideAnalysis:
    progress.begin("Fitting the matches")
    table, count = log.table, len(log.sides)
    fit = fit_matches(table, count)
    picks = sum(np.bincount(table[column].to_numpy(), minlength=count) for column in ("side_a", "side_b"))
    popularity = [wilson(own / (2 * len(log)), 2 * len(log)) for own in np.asarray(picks).tolist()]
    logged = Logged(log, fit, popularity, [fit.plain.win_rate(side) for side in range(count)])
    drawn = wilson((table["share"] == 0.5).sum() / len(log), len(log))
    ranked = standings(log.sides, fit.adjusted, seed, progress)
    return SideAnalysis(log.name, len(log), ranked, fit.first_player, drawn, logged)
