"""A policy that was trained in an environment, as an agent that plays beside the bundled ones."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ludolab.agents.user_agents import PythonAgent, PythonPlayer
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, State
from ludolab.core.player import Player
from ludolab.envs.action_selection import ActionEncoding, ActionSelector, encoding_for
from ludolab.envs.batch import Batch
from ludolab.envs.task import Task, checked_action

Policy = Callable[..., Any]


@dataclass(frozen=True, slots=True)
class PolicyAgent(PythonAgent):
    """Its function takes what an environment of the task would observe, in place of a state."""

    task: Task
    features: tuple[str, ...]
    encoding: ActionEncoding | None  # in an SGDL game

    def player(self, game: Game, budget: int) -> Player:
        return _PolicyPlayer(self, game, budget)


class _PolicyPlayer(PythonPlayer):
    def __init__(self, agent: PolicyAgent, game: Game, budget: int) -> None:
        super().__init__(agent, game, budget)
        known, (rows, columns), model = agent.task.game, agent.task.shape, game.model
        mismatch = UsageError(f"agent '{agent.name}' cannot play {game.name}: it was made for other rules")
        if _signature(game) != _signature(known):
            raise mismatch
        if model.rows > rows or model.columns > columns:
            needed = max(model.rows, rows), max(model.columns, columns)
            raise UsageError(
                f"agent '{agent.name}' sees {rows} rows and {columns} columns, too few for a level of "
                f"{game.name}. Train it with shape={needed} or more."
            )
        task = replace(agent.task, levels=(game,), all_levels=(known, game))
        self._batch = Batch(task)
        self._selector = ActionSelector(self._batch, agent.encoding) if agent.encoding else None
        if (self._selector or self._batch).features != agent.features:
            raise mismatch
        if agent.encoding and encoding_for(task, agent.encoding.actions).choices > agent.encoding.choices:
            raise UsageError(f"agent '{agent.name}' has too few actions for a level of {game.name}")

    def act(self, state: State, seat: int) -> Any:
        self._batch.load_state(state)
        if not self._selector:
            return checked_action(self.ask(self._batch.observe()[0, seat]))
        self._selector.begin()
        action = None
        while action is None:
            action = self._selector.choose(self.ask(self._selector.observe(seat, is_mover=True)))
        return action


def _signature(game: Game) -> tuple[Any, ...]:
    return game.source.language, game.players, game.tiling, [kind.name for kind in game.kinds]
