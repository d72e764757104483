"""Plays an arcade game from a fixed list of actions, to see what a change of rules or timing does."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from ludolab.arena.tracing import Recording
from ludolab.core.game import Game, Result
from ludolab.core.model import Header, Model, place, score, step
from ludolab.core.native import entry
from ludolab.core.pointers import array_at


class ActionScript(NamedTuple):
    """The seed and the actions of an episode, without its game."""

    level: int
    seed: int
    materials: tuple[int, ...]
    actions: tuple[int, ...]

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> Self:
        """Read a row of a table of episodes that were played with `actions=True`."""
        materials = tuple(value for column, value in row.items() if column.startswith("material_"))
        return cls(row["level"], row["seed"], materials, tuple(row["actions"]))

    @classmethod
    def all_of(cls, episodes: pl.DataFrame) -> list[Self]:
        return [cls.of(row) for row in episodes.iter_rows(named=True)]

    @property
    def moves(self) -> int:
        """The number of ticks in which a player did not idle."""
        return sum(map(bool, self.actions))

    def on(self, game: Game) -> Recording:
        actions = np.array(self.actions, np.int32)
        return Recording(game.levels[self.level], self.seed, tuple(self.materials), actions)


class Trajectory(NamedTuple):
    """What the players can observe of an episode, in a form that is cheap to compare."""

    ticks: int
    results: tuple[Result, ...]
    digest: int  # a hash of their positions and scores at every tick


def play_back(game: Game, script: ActionScript) -> Trajectory:
    """Play a script until it runs out or the game ends. In an arcade game, every action is always legal."""
    level, seed, _, actions = script.on(game)
    state = level.start(seed)
    digest = _play_back(level.model, state.header, actions.ctypes.data, len(actions))
    return Trajectory(state.tick, state.results, digest)


@entry
def _play_back(model: Model, state: Header, actions: int, count: int) -> int:
    digest = 0
    for action in array_at(actions, count, np.int32):
        if state.ending:
            break
        step(model, state, action)
        for seat in range(model.players):
            cell = 0 if state.ending else place(model, state, seat)  # the last position does not matter
            digest = (digest * 1009 + cell) * 1013 + int(score(model, state, seat) * 16)
    return digest


def without_initial_wait(game: Game, script: ActionScript) -> ActionScript:
    """Drop the idle ticks at the start if the results stay the same. A planner may wait while it plans."""
    wait = next((tick for tick, action in enumerate(script.actions) if action != game.model.idle), 0)
    short = script._replace(actions=script.actions[wait:])
    trajectory = play_back(game, short)
    if trajectory.results != play_back(game, script).results:
        return script
    return short._replace(actions=short.actions[: trajectory.ticks])
