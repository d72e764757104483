"""An SGDL game as a PettingZoo environment in which players take turns.

In a simultaneous move they also step one after another, but none observes a choice until all have chosen.
"""

import copy
from collections.abc import Sequence
from typing import Any, Literal, Unpack, cast

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv  # type: ignore[import-untyped]

from ludolab.api.loading import GameLike
from ludolab.core.diagnostics import UsageError
from ludolab.envs.action_selection import ActionSelector, Observation, encoding_for
from ludolab.envs.base import GameEnv, agent_names, checked_render_mode
from ludolab.envs.batch import Batch, Snapshot
from ludolab.envs.task import Options, task_for
from ludolab.report.scene import status
from ludolab.sgdl.state import SgdlState

_RENDER_MODES = ["ansi", "rgb_array"]
_EPISODE_FIELDS = (  # the attributes in which PettingZoo keeps the state of an episode
    *("agents", "agent_selection", "_skip_agent_selection"),
    *("rewards", "_cumulative_rewards", "terminations", "truncations", "infos"),
)


class SgdlEnv(GameEnv, AECEnv):  # type: ignore[misc]
    """Observations are `{"observation": ..., "action_mask": ...}`, as in PettingZoo's classic games.

    Args:
        actions: "whole" for the game's own action ids, or "parts" for a step each for the verb, the actor
            and each target. By default "whole", where ids are few and mean the same on every level.
        materials: what each seat plays with, in a game that has a choice. By default, drawn at each reset.
    """

    metadata = {"name": "ludolab_sgdl_v0", "render_modes": _RENDER_MODES, "render_fps": 2}  # noqa: RUF012
    agents: list[str]
    agent_selection: str
    terminations: dict[str, bool]
    truncations: dict[str, bool]
    infos: dict[str, dict[str, Any]]

    def __init__(
        self,
        game: GameLike,
        actions: Literal["whole", "parts"] | None = None,
        materials: Sequence[int | Sequence[str]] | None = None,
        render_mode: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        task = task_for("SgdlEnv", game, **options)
        self.render_mode = checked_render_mode(render_mode, _RENDER_MODES if task.game.tiling else ["ansi"])
        self._batch = Batch(task)
        self._materials = task.game.material_indices(materials) if materials else None
        self._encoding = encoding = encoding_for(task, actions)
        self.actions, count = encoding
        self._selector = selector = ActionSelector(self._batch, encoding)
        self.features, self.verbs, self.state_space = selector.features, selector.verbs, selector.space
        if task.hides:
            low, high = (
                np.stack([end] * task.game.players) for end in (selector.space.low, selector.space.high)
            )
            self.state_space = spaces.Box(low, high, dtype=low.dtype.type)

        self.possible_agents, self.agents = agent_names(task.game.players), []
        seen = spaces.Dict(observation=selector.space, action_mask=spaces.Box(0, 1, (count,), np.int8))
        self.observation_spaces = dict.fromkeys(self.possible_agents, seen)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._batch.reset([seed], options, materials=self._materials)
        self.agents = self.possible_agents.copy()
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._update_agents()

    def step(self, action: int | None) -> None:
        if not self.agents:
            self._batch.require_ongoing()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        move = self._selector.choose(action)
        self._cumulative_rewards[agent] = 0.0
        if move is None:
            self.rewards = dict.fromkeys(self.agents, 0.0)
            self.infos = {agent: {} for agent in self.agents}
        else:
            self._batch.step(move)
            self._update_agents()

    def _update_agents(self) -> None:
        """Update every agent's reward and flags after a move, and list the next player's actions."""
        slot = self._batch.first
        self.rewards, self.terminations, self.truncations, self.infos = {}, {}, {}, {}
        for agent in self.agents:
            seat = self.possible_agents.index(agent)
            self.rewards[agent] = reward = slot.rewards[seat]
            self._cumulative_rewards[agent] += reward
            self.terminations[agent] = terminated = slot.terminated or bool(slot.results[seat])
            self.truncations[agent] = slot.truncated and not terminated
            self.infos[agent] = self._batch.info(seat)
        self.agent_selection, self._skip_agent_selection = self.possible_agents[self._selector.begin()], None
        self._deads_step_first()

    def observe(self, agent: str) -> Observation:
        self._batch.require_started()
        is_mover = agent == (self._skip_agent_selection or self.agent_selection)
        return self._selector.observe(self.possible_agents.index(agent), is_mover=is_mover)

    def state(self) -> NDArray[Any]:
        """The first player's observation or, if the players know different things, a stack of them all."""
        if self._batch.task.hides:
            return np.stack([self.observe(agent)["observation"] for agent in self.possible_agents])
        return self.observe(self.possible_agents[0])["observation"]

    def render(self) -> NDArray[np.uint8] | str | None:
        """What the selected agent may see."""
        if not self.render_mode:
            return None
        state = cast(SgdlState, self._batch.peek())
        seat = self.possible_agents.index(self.agent_selection) if self._batch.task.hides else None
        if self.render_mode == "ansi":
            return "\n".join((status(state, seat), *state.view(seat).captions))
        return self._batch.render(seat=seat)

    def close(self) -> None:
        """There is nothing to release."""

    def save(self) -> Snapshot:
        self._batch.require_started()
        fields = copy.deepcopy({name: vars(self)[name] for name in _EPISODE_FIELDS})
        return self._batch.save((self.actions, self._selector.partial, fields))

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a saved moment, even one in the middle of an action."""
        if isinstance(snapshot, Snapshot) and snapshot.extra and snapshot.extra[0] != self.actions:
            raise UsageError(f"this snapshot was saved with actions={snapshot.extra[0]!r}")
        self._batch.restore(snapshot)
        _, self._selector.partial, fields = snapshot.extra
        self.__dict__.update(copy.deepcopy(fields))
