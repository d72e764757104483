"""The expert's advice to a seat: its chance of winning after each choice, and how that chance has moved."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.expert.agent import Expert
from ludolab.agents.expert.win_chances import WinChances
from ludolab.core.game import Game
from ludolab.core.progress import Progress
from ludolab.measures.estimates import Estimate, mean, proportion
from ludolab.sgdl.onlooker import WatchedAction
from ludolab.sgdl.state import SgdlState

_HINT_SAMPLES = 1200  # shared among the choices
_FEWEST_SAMPLES, _MOST_SAMPLES = 6, 400  # for each
_POSITION_SAMPLES = 60
_MOST_TURNING_POINTS, _LEAST_SWING = 3, 0.1


class Adviser:
    def __init__(self, expert: Expert, game: Game, progress: Progress) -> None:
        self._chances, self._lock = WinChances(expert, game, progress), threading.Lock()

    def hint(self, state: SgdlState) -> list[dict[str, Any]]:
        """Each of the mover's actions with its chance, the best first."""
        seat, actions = state.header.mover, state.legal_actions()
        count = min(max(_HINT_SAMPLES // len(actions), _FEWEST_SAMPLES), _MOST_SAMPLES)
        with self._lock:
            chances = {one: _estimate(self._chances.samples(state, seat, count, one)) for one in actions}
        return [
            {"action": one, "name": WatchedAction(state, one, seat).name(state), **chances[one].to_json()}
            for one in sorted(actions, key=lambda one: -chances[one].value)
        ]

    def chance(self, state: SgdlState, seat: int) -> Estimate:
        with self._lock:
            samples = self._chances.samples(state, seat, 1 if state.is_over else _POSITION_SAMPLES)
        return Estimate.exactly(samples[0]) if state.is_over else _estimate(samples)


def _estimate(samples: NDArray[np.float64]) -> Estimate:
    """Student's interval would be empty for a run of wins."""
    are_results = np.isin(samples, (0, 0.5, 1)).all()
    return proportion(samples) if are_results else mean(samples).clipped(0, 1)


def turning_points(chances: Sequence[Estimate]) -> list[int]:
    """The moves that changed the chance most, if by much and beyond noise. Each is the tick after it."""
    swings = {tick: chances[tick] - chances[tick - 1] for tick in range(1, len(chances))}
    sure = [
        tick
        for tick, one in swings.items()
        if abs(one.value) >= _LEAST_SWING and not one.low <= 0 <= one.high
    ]
    return sorted(sorted(sure, key=lambda tick: -abs(swings[tick].value))[:_MOST_TURNING_POINTS])
