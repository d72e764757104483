"""Solves small games exactly during an evaluation, since agents can miss a forced win."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.evaluation.roles import deals_teams
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.outcomes import has_rivals, mixed_armies, mixed_battles

MOST_POSITIONS = 250_000
MOST_HISTORIES = 1_000_000  # with hidden information or simultaneous moves
_SOLVING_WORK = 4e8  # of counterfactual regret minimisation: about two seconds
_GREATEST_ERROR = 0.002  # of a share of wins, for a game to count as solved


@dataclass(frozen=True)
class PerfectPlay:
    first_seat: float  # its share of wins
    balance: float  # like the metric of that name, except that a drawn battle counts as half a win
    values: NDArray[np.float64] = field(compare=False)  # seat 0's share of wins, by its material and seat 1's
    payoff: float = 0.0  # seat 0's, over all matchups. It is known only where strategies must be mixed,
    exploitability: float | None = None  # and so is this
    has_stakes: bool = False  # some wins pay more than others, so all shares are of the winnings

    @classmethod
    def of(cls, game: Game, options: RunOptions) -> "PerfectPlay | None":
        if game.players != 2 or game.type.is_real_time or not has_rivals(game) or deals_teams(game):
            return None
        from ludolab.solvers.limits import NotEnumerable
        from ludolab.solvers.tree import needs_mixed_strategies

        try:
            return (_with_mixing if needs_mixed_strategies(game) else _without_mixing)(game, options)
        except (NotEnumerable, FaultError):
            return None

    def to_json(self) -> dict[str, Any]:
        mixed = {"payoff": self.payoff, "exploitability": self.exploitability}
        shares = {"first_seat": self.first_seat, "balance": self.balance}
        return shares if self.exploitability is None else shares | mixed


def _without_mixing(game: Game, options: RunOptions) -> PerfectPlay:
    from ludolab.solvers.matchups import enumerate_matchups
    from ludolab.solvers.optimal import optimum

    most = options.effort.scaled(MOST_POSITIONS, MOST_POSITIONS // 5) // len(game.levels)
    workers, quiet, by_level = options.workers.count, options.progress.muted(), []
    for level in game.levels:
        matchups = enumerate_matchups(level, max_states=most, workers=workers, progress=quiet)
        by_level.append(optimum(matchups, workers=workers, progress=quiet).values)
    values = np.mean(by_level, axis=0)
    return PerfectPlay(*_shares(game, values), values)


def _with_mixing(game: Game, options: RunOptions) -> PerfectPlay | None:
    from ludolab.solvers.mixed_play import solve_mixed

    most = options.effort.scaled(MOST_HISTORIES, MOST_HISTORIES // 20) // len(game.levels)
    work, quiet = _SOLVING_WORK * max(options.effort.scale, 1) / len(game.levels), options.progress.muted()
    plays = [
        solve_mixed(level, max_histories=most, most_work=work, workers=options.workers.count, progress=quiet)
        for level in game.levels
    ]
    if max(one.share_error for one in plays) > _GREATEST_ERROR:
        return None
    values = np.mean([one.shares for one in plays], axis=0)
    return PerfectPlay(
        *_shares(game, values),
        values,
        float(np.mean([one.payoffs[0] for one in plays])),
        max(one.exploitability for one in plays),
        any(one.has_stakes for one in plays),
    )


def _shares(game: Game, values: NDArray[np.float64]) -> tuple[float, float]:
    """`first_seat` and `balance`."""
    from ludolab.solvers.optimal import over_seats

    if mixed := mixed_armies(game.materials, 2):
        battles = mixed_battles(game.materials, 2)
        won = [values[battle] if battle[0] == mixed[0] else 1 - values[battle] for battle in battles]
        return float(values[mixed]), float(min(won))
    first = float(values.mean())
    if len(values) == 1:
        return first, min(first, 1 - first)
    return first, float((over_seats(values).sum(axis=1).min() - 0.5) / (len(values) - 1))
