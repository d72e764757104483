"""An SGDL game as a PettingZoo environment in which all who are to move give their actions in one step."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv  # type: ignore[import-untyped]

from ludolab.api.loading import GameLike
from ludolab.core.diagnostics import UsageError
from ludolab.envs.action_selection import Observation
from ludolab.envs.base import GameEnv
from ludolab.envs.batch import Snapshot
from ludolab.envs.sgdl_env import SgdlEnv
from ludolab.envs.task import Options, checked_action


class SgdlParallelEnv(GameEnv, ParallelEnv):  # type: ignore[misc]
    """As `SgdlEnv` with whole actions. An agent that is not to move has an empty mask, and is ignored."""

    metadata = SgdlEnv.metadata

    def __init__(
        self,
        game: GameLike,
        materials: Sequence[int | Sequence[str]] | None = None,
        render_mode: str | None = None,
        **options: Unpack[Options],
    ) -> None:
        self._env = env = SgdlEnv(game, "whole", materials, render_mode, **options)
        self._batch, self._encoding, self.features = env._batch, env._encoding, env.features
        self.possible_agents, self.agents = env.possible_agents, list[str]()
        self.observation_spaces, self.action_spaces = env.observation_spaces, env.action_spaces
        self.state_space, self.render_mode = env.state_space, env.render_mode

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        self._env.reset(seed, options)
        infos = dict(self._env.infos)
        return self._observe(), infos

    def step(self, actions: Mapping[str, int]) -> tuple[Any, Any, Any, Any, Any]:
        env = self._env
        self._batch.require_ongoing()
        for agent, legal in (choices := self._choices()).items():
            if agent not in actions:
                raise UsageError(f"step needs an action for each of {list(choices)}, who are to move")
            if checked_action(actions[agent], int(env.action_spaces[agent].n)) not in legal:
                raise UsageError(f"{agent} cannot play {actions[agent]}: choose what its action_mask allows")
        rewards = dict.fromkeys(self.agents, 0.0)
        for agent in choices:
            if not self._batch.first.over:  # `max_ticks` may fall within a move
                env.step(actions[agent])
                rewards = {name: total + env.rewards[name] for name, total in rewards.items()}
        outcome = rewards, dict(env.terminations), dict(env.truncations), dict(env.infos)
        return self._observe(), *outcome

    def _choices(self) -> dict[str, list[int]]:
        """The legal actions of each agent that is to move, in the order in which the engine takes them."""
        state = self._batch.peek()
        movers = () if self._batch.first.over else state.movers
        return {self.possible_agents[seat]: state.legal_actions(seat) for seat in movers}

    def _observe(self) -> dict[str, Observation]:
        """What each agent sees. Those whose episode has ended then leave."""
        env = self._env
        observations = {agent: env.observe(agent) for agent in env.agents}
        for agent, legal in self._choices().items():
            observations[agent]["action_mask"].put(legal, 1)
        while env.agents and (env.terminations[env.agent_selection] or env.truncations[env.agent_selection]):
            env.step(None)
        self.agents = env.agents.copy()
        return observations

    def state(self) -> NDArray[Any]:
        return self._env.state()

    def render(self) -> Any:
        return self._env.render()

    def save(self) -> Snapshot:
        return self._env.save()

    def restore(self, snapshot: Snapshot) -> dict[str, Observation]:
        """Go back to a saved moment, and observe it."""
        self._env.restore(snapshot)
        return self._observe()
