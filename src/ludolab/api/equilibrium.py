"""The result of `metagame` for a game with hidden information or simultaneous moves."""

import math
import re
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

from ludolab.api.results import Report
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, State
from ludolab.core.lazy import lazy
from ludolab.core.progress import Progress
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.findings import Finding
from ludolab.measures.outcomes import Material
from ludolab.report import equilibrium as report
from ludolab.sgdl.state import SgdlState
from ludolab.solvers.arrays import Reals
from ludolab.solvers.decisions import Decision, commonest_decisions
from ludolab.solvers.matrix_games import class_rates, dominant
from ludolab.solvers.mixed_play import LEAST_TOLERANCE, MixedPlay, solve_mixed
from ludolab.solvers.mixed_strategy import MixedStrategy

_MOST_DECISIONS = 60


@dataclass(frozen=True)
class MixedMetagame(Report):
    """Arrays follow `materials`, and are empty if the players have no choice of one."""

    play: MixedPlay
    exact = True  # it was solved, to the measured `exploitability`

    @property
    def verdict(self) -> Finding:
        return report.verdict(self.play)

    @property
    def payoffs(self) -> tuple[float, float]:
        """What each seat expects under optimal play, over all matchups."""
        return self.play.payoffs

    @property
    def exploitability(self) -> float:
        """What a best response to `strategy` gains, on average over the seats."""
        return self.play.exploitability

    @property
    def information_sets(self) -> int:
        return self.play.information_sets

    @property
    def value(self) -> float:
        """Player 1's share of wins or, if some wins pay more than others, of all winnings."""
        return float(self.play.shares.mean())

    @property
    def strategy(self) -> MixedStrategy:
        """Optimal play, as an agent. Its `probabilities(state)` gives the chance of each action."""
        return self.play.strategy

    @property
    def materials(self) -> tuple[Material, ...]:
        return self.play.game.materials if len(self.play.game.materials) > 1 else ()

    @property
    def minimax(self) -> Reals:
        return self.play.matrix[: len(self.materials), : len(self.materials)]

    @property
    def nash(self) -> Reals:
        return self.play.nash[: len(self.materials)]

    @property
    def dominant(self) -> Material | None:
        best = dominant(self.minimax)
        return None if best is None else self.materials[best]

    @property
    def class_rates(self) -> dict[str, float]:
        return class_rates(self.materials, self.minimax) if self.materials else {}

    @lazy
    def decisions(self) -> list[Decision]:
        """The commonest, in the order of play."""
        matchups = self.play.equilibria.values()
        each = max(_MOST_DECISIONS // len(matchups), 2)
        return [one for matchup in matchups for one in commonest_decisions(matchup, each, _view, Progress())]

    def to_json(self) -> dict[str, Any]:
        play = self.play
        return {
            **super().to_json(),
            "game": play.game.name,
            "exact": self.exact,
            "method": report.method(play),
            "verdict": asdict(self.verdict),
            "findings": list(map(asdict, report.findings(play))),
            "payoffs": list(self.payoffs),
            "exploitability": self.exploitability,
            "information_sets": self.information_sets,
            "histories": play.histories,
            "iterations": play.iterations,
            "value": self.value,
            "seats": [self.value, 1 - self.value],
            "materials": list(map(list, self.materials)),
            "minimax": self.minimax.tolist(),
            "nash": self.nash.tolist(),
            "dominant": self.dominant and list(self.dominant),
            "class_rates": self.class_rates,
            "strategy": [{"advice": report.advice(one), **asdict(one)} for one in self.decisions],
        }

    def summary(self) -> str:
        return report.equilibrium_text(self.play, self.decisions)

    def html(self) -> str:
        return report.equilibrium_page(self.play, self.decisions)


def mixed_metagame(game: Game, tolerance: float | None, most: int, options: RunOptions) -> MixedMetagame:
    """Raises `NotEnumerable` if the game has over `most` histories, or is not a zero-sum game for two."""
    if tolerance is not None and not (
        isinstance(tolerance, Real) and LEAST_TOLERANCE <= tolerance < math.inf
    ):
        raise UsageError(
            f"the tolerance is an exploitability of {LEAST_TOLERANCE} or more, not {tolerance!r}"
        )
    workers, progress = options.workers.count, options.progress
    return MixedMetagame(
        solve_mixed(game, tolerance=tolerance, max_histories=most, workers=workers, progress=progress)
    )


def _view(state: State, seat: int) -> list[str]:
    """The seat's own lines lose its name: "Player 1's hand: Jack" becomes "hand: Jack"."""
    lines = state.view(seat).captions if isinstance(state, SgdlState) else ()
    return [re.sub(rf"^Player {seat + 1}(?:'s|:) ", "", line) for line in lines]
