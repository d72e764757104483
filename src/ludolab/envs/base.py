"""What the environments offer beyond Gymnasium's and PettingZoo's interfaces."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents.user_agents import name_of
from ludolab.arena.episodes import require_between
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import State
from ludolab.core.player import Agent
from ludolab.envs.action_selection import ActionEncoding
from ludolab.envs.batch import Batch, Snapshot
from ludolab.envs.policy_agent import Policy, PolicyAgent

VGDL_METADATA: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 25}

Observation = NDArray[np.uint8]


class GameEnv:
    features: tuple[str, ...]  # the name of each plane or number of a symbolic observation
    _batch: Batch
    _encoding: ActionEncoding | None = None

    def agent(self, policy: Policy, name: str | None = None) -> Agent:
        """Make an agent, for `simulate` and the rest, from a function from an observation to an action."""
        if not callable(policy):
            raise UsageError(f"a policy is a function from an observation to an action, not {policy!r}")
        first = self._batch.task.all_levels[:1]  # an agent needs only the level that decides how sprites look
        task = replace(self._batch.task, levels=first, all_levels=first)
        return PolicyAgent(name or name_of(policy), policy, task, self.features, self._encoding)

    def game_state(self, index: int = 0) -> State:
        """A copy of the game's state, to read or to plan with. A vector environment has several."""
        require_between("the environment's index", index, 0, self._batch.count - 1)
        return self._batch.peek(index).copy()

    def save(self) -> Snapshot:
        """Save the current state, for `restore`."""
        return self._batch.save()


def agent_names(players: int) -> list[str]:
    return [f"player_{seat}" for seat in range(players)]


def checked_render_mode(mode: str | None, modes: list[str]) -> str | None:
    if mode is not None and mode not in modes:
        raise UsageError(f"render_mode here is {' or '.join(map(repr, modes))}, not {mode!r}")
    return mode
