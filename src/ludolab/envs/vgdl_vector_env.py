"""Many episodes of a one-player VGDL game, all stepped by one native call."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ludolab.api.loading import GameLike
from ludolab.arena.episodes import MAX_TICKS, require_between
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.envs.base import VGDL_METADATA, GameEnv, Observation, checked_render_mode
from ludolab.envs.batch import ENDING_NAMES, RESULT_NAMES, Batch, Snapshot
from ludolab.envs.step_loop import INVALID_MOVES, RESTART, play, run
from ludolab.envs.task import ACTIONS, Options, task_for

MAX_ENVS = 32_768

Flags = NDArray[np.bool_]
Infos = dict[str, Any]


class VgdlVectorEnv(GameEnv, VectorEnv[Observation, Any, Any]):
    """`gymnasium.make_vec("ludolab.envs:ludolab/VGDL-v0", num_envs, game=...)`.

    It returns exactly what Gymnasium's `SyncVectorEnv` returns for the same number of `VgdlEnv`.
    """

    def __init__(
        self,
        game: GameLike,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        require_between("num_envs", num_envs, 1, MAX_ENVS)
        modes = [mode.value for mode in AutoresetMode]
        if isinstance(autoreset_mode, str) and autoreset_mode not in modes:
            raise UsageError(
                f"there is no autoreset_mode '{autoreset_mode}'. {suggest(autoreset_mode, modes)}"
            )
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**VGDL_METADATA, "autoreset_mode": self.autoreset_mode}
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        task = task_for("VgdlEnv", game, **options)
        if max_episode_steps == -1:  # like None, this is Gymnasium's way to say "no limit"
            max_episode_steps = None
        if max_episode_steps is not None:
            require_between("max_episode_steps", max_episode_steps, 1, MAX_TICKS)
        self.num_envs, self._batch = num_envs, Batch(task, num_envs, max_episode_steps)
        self.single_observation_space = self._batch.space
        self.single_action_space = spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._shape = (num_envs, *self._batch.space.shape)
        self._autoreset_disabled = self.autoreset_mode is AutoresetMode.DISABLED
        self.features = self._batch.features

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Infos]:
        """A single seed gives environment i the seed + i. `options["reset_mask"]` restarts only some."""
        count, mask = self.num_envs, (options or {}).get("reset_mask")
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(seed, seed + count)
        seeds = [None] * count if seed is None else seed
        if len(seeds) != count:
            raise UsageError(f"give one seed, or one for each of {count} environments, not {len(seeds)}")
        if mask is not None and ((mask := np.asarray(mask)).shape != (count,) or mask.dtype != bool):
            raise UsageError(f"reset_mask must be an array of {count} booleans")
        observations = self._batch.reset(seeds, options, mask)
        return observations[:, 0], self._beginnings(np.ones(count, bool) if mask is None else mask)

    def step(self, actions: Any) -> tuple[Observation, NDArray[np.float64], Flags, Flags, Infos]:
        batch, actions = self._batch, np.asarray(actions)
        if self._autoreset_disabled or not batch.started:
            batch.require_ongoing()
        observations, left = np.empty(self._shape, np.uint8), INVALID_MOVES
        if actions.shape == self._shape[:1] and actions.dtype.kind in "iu":
            left = play(run.address, batch.loop.address, actions.astype(np.int64), ACTIONS, observations)
        if left == INVALID_MOVES:
            raise UsageError(f"step takes {self.num_envs} whole numbers from 0 to {ACTIONS - 1}: {actions!r}")
        if left:
            batch.finish(observations, left)
        rewards, terminated, truncated = batch.outcomes
        outcome = rewards.copy(), terminated.copy(), truncated.copy()
        if not batch.loop.events:
            return observations, *outcome, {}

        slots = batch.slots
        infos = self._endings(slots["ended"])
        if self.autoreset_mode is AutoresetMode.SAME_STEP:
            over, finals = slots["over"], np.full(self.num_envs, None, object)
            for index in np.flatnonzero(over):
                finals[index] = observations[index].copy()
            infos = _masked(over, final_obs=finals, final_info=infos)
            slots["command"][over] = RESTART
            observations = batch.run()[:, 0]
        return observations, *outcome, infos | self._beginnings(slots["restarted"])

    def _beginnings(self, mask: Flags) -> Infos:
        if not (begun := mask.nonzero()[0].tolist()):
            return {}
        levels, seeds = np.zeros(self.num_envs, np.int64), np.zeros(self.num_envs, np.int64)
        for index in begun:  # few begin or end in one step, so a loop is faster than NumPy
            slot = self._batch.records[index]
            levels[index], seeds[index] = slot.level, slot.seed
        return _masked(mask, level=levels, seed=seeds)

    def _endings(self, mask: Flags) -> Infos:
        if not (ended := mask.nonzero()[0].tolist()):
            return {}
        count = self.num_envs
        results, endings, scores = np.empty(count, object), np.empty(count, object), np.zeros(count)
        for index in ended:
            slot = self._batch.records[index]
            results[index], endings[index] = RESULT_NAMES[slot.results[0]], ENDING_NAMES[slot.ending]
            scores[index] = slot.scores[0]
        return _masked(mask, result=results, ending=endings, score=scores)

    def render(self) -> Any:
        return tuple(map(self._batch.render, range(self.num_envs))) if self.render_mode else None

    def restore(self, snapshot: Snapshot) -> Observation:
        """Go back to a saved moment, and observe it."""
        self._batch.restore(snapshot)
        return self._batch.observe()[:, 0]


def _masked(mask: Flags, **values: Any) -> Infos:
    """Gymnasium's form of infos: beside each key, `_key` says which environments have it."""
    return values | {f"_{key}": mask.copy() for key in values}
