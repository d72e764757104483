"""A one-player VGDL game as a Gymnasium environment."""

import operator
from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ludolab.api.loading import GameLike
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import State
from ludolab.envs.batch import Batch, Snapshot
from ludolab.envs.task import Options, checked_render_mode, task_for
from ludolab.vgdl.game import Action

ACTIONS = len(Action)
ARCADE_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 25}

Observation = NDArray[np.uint8]


def checked_action(action: Any, count: int = ACTIONS) -> int:
    try:
        if 0 <= (number := operator.index(action)) < count:
            return number
    except TypeError:
        pass
    raise UsageError(f"an action is a whole number from 0 to {count - 1}, not {action!r}")


class VgdlEnv(gymnasium.Env[Observation, Any]):
    """`gymnasium.make("ludolab.envs:ludolab/VGDL-v0", game=...)`. Actions are those of `vgdl.game.Action`."""

    metadata = ARCADE_METADATA

    def __init__(self, game: GameLike, render_mode: str | None = None, **options: Unpack[Options]) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        self._batch = Batch(task_for("VgdlEnv", game, **options))
        self.observation_space = self._batch.space
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.features = self._batch.features

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        return self._batch.reset([seed], options)[0, 0], self._batch.info()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        batch = self._batch
        slot, (run, observations) = batch.first, batch.shortcut
        if slot.over:
            batch.require_ongoing()
        slot.order = checked_action(action)
        if run():
            batch.finish(observations, 1)
        if slot.over:
            return observations[0].copy(), slot.rewards[0], slot.terminated, slot.truncated, batch.info()
        return observations[0].copy(), slot.rewards[0], False, False, {}

    def render(self) -> Any:
        return self._batch.render() if self.render_mode else None

    def game_state(self) -> State:
        """A copy of the game's state, to read or to plan with."""
        return self._batch.game_state()

    def save(self) -> Snapshot:
        return self._batch.save()

    def restore(self, snapshot: Snapshot) -> Observation:
        """Go back to a saved moment, and observe it."""
        self._batch.restore(snapshot)
        observation: Observation = self._batch.look()[0, 0]
        return observation
