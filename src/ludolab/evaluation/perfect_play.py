"""Solves very small games exactly during an evaluation, since agents can miss a forced win."""

from dataclasses import dataclass

import numpy as np

from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.core.progress import Progress
from ludolab.measures.outcomes import mixed_armies, mixed_battles

MOST_POSITIONS = 50_000


@dataclass(frozen=True)
class PerfectPlay:
    first_seat: float  # its share of wins
    balance: float  # like the metric of that name, except that a drawn battle counts as half a win

    @classmethod
    def of(cls, game: Game, progress: Progress) -> "PerfectPlay | None":
        if game.players != 2 or game.type.is_real_time:
            return None
        from ludolab.solvers.limits import NotEnumerable
        from ludolab.solvers.matchups import enumerate_matchups
        from ludolab.solvers.optimal import optimum, over_seats

        most, quiet, by_level = MOST_POSITIONS // len(game.levels), progress.muted(), []
        try:
            for level in game.levels:
                matchups = enumerate_matchups(level, max_states=most, workers=1, progress=quiet)
                by_level.append(optimum(matchups, workers=1, progress=quiet).values)
        except (NotEnumerable, FaultError):
            return None
        values = np.mean(by_level, axis=0)  # [seat 0's material, seat 1's]
        if mixed := mixed_armies(game.materials, 2):
            battles = mixed_battles(game.materials, 2)
            won = [values[battle] if battle[0] == mixed[0] else 1 - values[battle] for battle in battles]
            return cls(float(values[mixed]), float(min(won)))
        first = float(values.mean())
        if len(values) == 1:
            return cls(first, min(first, 1 - first))
        return cls(first, float((over_seats(values).sum(axis=1).min() - 0.5) / (len(values) - 1)))
