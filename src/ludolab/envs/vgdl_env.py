"""A one-player VGDL game as a Gymnasium environment."""

from typing import Any, Unpack

import gymnasium

from ludolab.api.loading import GameLike
from ludolab.envs.base import VGDL_METADATA, GameEnv, Observation, checked_render_mode
from ludolab.envs.batch import Batch, Snapshot
from ludolab.envs.task import ACTIONS, Options, checked_action, task_for


class VgdlEnv(GameEnv, gymnasium.Env[Observation, Any]):
    """`gymnasium.make("ludolab.envs:ludolab/VGDL-v0", game=...)`. Actions are those of `vgdl.game.Action`."""

    metadata = VGDL_METADATA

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
        batch, slot = self._batch, self._batch.first
        observation = batch.step(checked_action(action)).copy()
        if slot.over:
            return observation, slot.rewards[0], slot.terminated, slot.truncated, batch.info()
        return observation, slot.rewards[0], False, False, {}

    def render(self) -> Any:
        return self._batch.render() if self.render_mode else None

    def restore(self, snapshot: Snapshot) -> Observation:
        """Go back to a saved moment, and observe it."""
        self._batch.restore(snapshot)
        observation: Observation = self._batch.observe()[0, 0]
        return observation
