"""Every measure of self-play, by name."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ludolab.arena.episodes import CUT_SHORT
from ludolab.core.game import Ending, Game, Result
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.measures import course, outcomes
from ludolab.measures.estimates import ERROR_RATE, Estimate, mean, proportion


@dataclass(frozen=True)
class Mean:
    """The mean of a figure that each episode gives, or leaves as NaN."""

    title: str
    spec: str
    of_episodes: Callable[[SelfPlay], ArrayLike]
    bounds: tuple[float, float] = (0, 1)
    is_rate: bool = False

    def values(self, played: SelfPlay) -> NDArray[np.float64]:
        return np.asarray(self.of_episodes(played), float)

    def estimate(self, played: SelfPlay, error_rate: float = ERROR_RATE) -> Estimate:
        values = self.values(played)
        interval = proportion if self.is_rate else mean
        return interval(values[~np.isnan(values)], error_rate).clipped(*self.bounds)


@dataclass(frozen=True)
class Extreme:
    """The best or worst of several rates."""

    title: str
    spec: str
    of_play: Callable[[SelfPlay, float], Estimate]

    def estimate(self, played: SelfPlay, error_rate: float = ERROR_RATE) -> Estimate:
        return self.of_play(played, error_rate)


Measure = Mean | Extreme


def _drawn(played: SelfPlay) -> NDArray[np.bool_]:
    """Over by the rules, with everyone's result the same."""
    even = np.ptp(outcomes.win_shares(played.episodes), axis=1) == 0
    return np.asarray(even & (played.episodes["ending"] != CUT_SHORT).to_numpy())


_UNBOUNDED = (0, np.inf)

METRICS: dict[str, Measure] = {
    "balance": Extreme(
        "Balance",
        ".2f",
        lambda p, error_rate: outcomes.balance(p.balance_episodes, p.game.materials, error_rate),
    ),
    "tension": Mean("Tension", ".2f", lambda p: [course.tension(curve) for curve in p.uncertainties]),
    "lead_changes": Mean(
        "Lead changes a turn", ".3f", lambda p: list(map(course.lead_changes, p.turn_scores))
    ),
    "seat_advantage": Extreme(
        "Seat advantage", ".1%", lambda p, error_rate: outcomes.seat_advantage(p.episodes, error_rate)
    ),
    "draw_rate": Mean("Draws", ".0%", _drawn, is_rate=True),
    "timeout_rate": Mean(
        "Time-outs", ".0%", lambda p: p.episodes["ending"] == Ending.TIMED_OUT.value, is_rate=True
    ),
    "cut_short_rate": Mean("Cut short", ".0%", lambda p: p.episodes["ending"] == CUT_SHORT, is_rate=True),
    "length": Mean("Length in turns", ".1f", lambda p: [len(one.turns) - 1 for one in p.traces], _UNBOUNDED),
    "branching": Mean(
        "Branching",
        ".1f",
        lambda p: [one.choices.sum() / max(len(one.choices), 1) for one in p.traces],
        _UNBOUNDED,
    ),
    "drama": Mean("Drama", ".2f", lambda p: p.of_winners(course.drama)),
    "decisiveness": Mean("Decisiveness", ".2f", lambda p: p.of_winners(course.decisiveness)),
}

SOLO_MEASURES: dict[str, Measure] = {
    "win_rate": Mean("Win rate", ".0%", lambda p: p.episodes["result_0"] == Result.WIN.value, is_rate=True),
    "loss_rate": Mean("Lost", ".0%", lambda p: p.episodes["result_0"] == Result.LOSS.value, is_rate=True),
    "mean_score": Mean("Score", ".1f", lambda p: p.episodes["score_0"], (-np.inf, np.inf)),
    "mean_ticks": Mean("Ticks", ".0f", lambda p: p.episodes["ticks"], _UNBOUNDED),
}


def metrics_of(game: Game) -> dict[str, Measure]:
    """All that self-play can say of a game, with the share of wins of each seat and each class on offer."""
    if game.players == 1:
        return SOLO_MEASURES
    shares: dict[str, Measure] = {}
    for seat in range(game.players):
        of_seat = functools.partial(_seat_share, seat)
        shares[f"share.player{seat + 1}"] = Mean(f"Player {seat + 1}'s wins", ".1%", of_seat, is_rate=True)
    for name in dict.fromkeys(name for material in game.materials for name in material):
        of_class = functools.partial(_class_share, name)
        shares[f"share.{name}"] = Mean(f"Wins with {name}", ".1%", of_class, is_rate=True)
    return METRICS | shares


def _seat_share(seat: int, played: SelfPlay) -> ArrayLike:
    return outcomes.win_shares(played.episodes)[:, seat]


def _class_share(name: str, played: SelfPlay) -> ArrayLike:
    return outcomes.class_shares(played.material_episodes, played.game.materials, name)
