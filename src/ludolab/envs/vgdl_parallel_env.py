"""A two-player VGDL game as a PettingZoo environment in which both move at once."""

from collections.abc import Mapping
from typing import Any, Unpack

from gymnasium import spaces
from pettingzoo import ParallelEnv  # type: ignore[import-untyped]

from ludolab.api.loading import GameLike
from ludolab.core.diagnostics import UsageError
from ludolab.core.model import joint
from ludolab.envs.base import VGDL_METADATA, GameEnv, Observation, agent_names, checked_render_mode
from ludolab.envs.batch import Batch, Snapshot
from ludolab.envs.task import ACTIONS, Options, checked_action, task_for


class VgdlParallelEnv(GameEnv, ParallelEnv):  # type: ignore[misc]
    """Both agents stay until the game ends, even one whose avatar has died."""

    metadata = {**VGDL_METADATA, "name": "ludolab_vgdl_v0"}  # noqa: RUF012

    def __init__(self, game: GameLike, render_mode: str | None = None, **options: Unpack[Options]) -> None:
        self.render_mode = checked_render_mode(render_mode, self.metadata["render_modes"])
        self._batch = Batch(task_for("VgdlParallelEnv", game, **options))
        self.possible_agents = agent_names(self._batch.task.game.players)
        self.agents: list[str] = []
        self.observation_spaces = dict.fromkeys(self.possible_agents, self._batch.space)
        self.action_spaces = {agent: spaces.Discrete(ACTIONS) for agent in self.possible_agents}
        self.state_space = self._batch.space
        self.features = self._batch.features

    def observation_space(self, agent: str) -> spaces.Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], dict[str, dict[str, Any]]]:
        return self._by_agent(self._batch.reset([seed], options)[0]), self._infos()

    def step(self, actions: Mapping[str, int]) -> tuple[Any, Any, Any, Any, Any]:
        slot, agents = self._batch.first, self.possible_agents
        if slot.over:
            self._batch.require_ongoing()
        if actions.keys() != set(agents):
            raise UsageError(f"step takes an action for each of {agents}, not for {list(actions)}")
        move = 0
        for seat, agent in enumerate(agents):
            move = joint(move, seat, checked_action(actions[agent]))
        return (
            self._by_agent(self._batch.step(move).copy()),
            dict(zip(agents, slot.rewards[: len(agents)], strict=True)),
            dict.fromkeys(agents, slot.terminated),
            dict.fromkeys(agents, slot.truncated),
            self._infos(),
        )

    def _by_agent(self, observations: Observation) -> dict[str, Observation]:
        self.agents = [] if self._batch.first.over else self.possible_agents.copy()
        return {agent: observations[seat] for seat, agent in enumerate(self.possible_agents)}

    def _infos(self) -> dict[str, dict[str, Any]]:
        return {agent: self._batch.info(seat) for seat, agent in enumerate(self.possible_agents)}

    def state(self) -> Observation:
        """Nothing is hidden, so the global view is the first player's."""
        observation: Observation = self._batch.observe()[0, 0]
        return observation

    def render(self) -> Observation | None:
        return self._batch.render() if self.render_mode else None

    def restore(self, snapshot: Snapshot) -> dict[str, Observation]:
        """Go back to a saved moment, and observe it."""
        self._batch.restore(snapshot)
        return self._by_agent(self._batch.observe()[0])
