"""Solves small games exactly during an evaluation, since agents can miss a forced win."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.outcomes import has_rivals, mixed_armies, mixed_battles

MOST_POSITIONS = 250_000


@dataclass(frozen=True)
class PerfectPlay:
    first_seat: float  # its share of wins
    balance: float  # like the metric of that name, except that a drawn battle counts as half a win
    values: NDArray[np.float64] = field(compare=False)  # seat 0's share of wins, by its material and seat 1's

    @classmethod
    def of(cls, game: Game, options: RunOptions) -> "PerfectPlay | None":
        if game.players != 2 or game.type.is_real_time or not has_rivals(game):
            return None
        from ludolab.solvers.limits import NotEnumerable
        from ludolab.solvers.matchups import enumerate_matchups
        from ludolab.solvers.optimal import optimum, over_seats

        most = options.effort.scaled(MOST_POSITIONS, MOST_POSITIONS // 5) // len(game.levels)
        workers, quiet, by_level = options.workers.count, options.progress.muted(), []
        try:
            for level in game.levels:
                matchups = enumerate_matchups(level, max_states=most, workers=workers, progress=quiet)
                by_level.append(optimum(matchups, workers=workers, progress=quiet).values)
        except (NotEnumerable, FaultError):
            return None
        values = np.mean(by_level, axis=0)  # [seat 0's material, seat 1's]
        if mixed := mixed_armies(game.materials, 2):
            battles = mixed_battles(game.materials, 2)
            won = [values[battle] if battle[0] == mixed[0] else 1 - values[battle] for battle in battles]
            return cls(float(values[mixed]), float(min(won)), values)
        first = float(values.mean())
        if len(values) == 1:
            return cls(first, min(first, 1 - first), values)
        return cls(first, float((over_seats(values).sum(axis=1).min() - 0.5) / (len(values) - 1)), values)
