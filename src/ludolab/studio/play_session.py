"""One game in play, with a person or an agent in each seat. The page asks for every step."""

import functools
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from ludolab.agents import NAMES
from ludolab.api.simulation import as_agents
from ludolab.arena.building import build
from ludolab.arena.episodes import joint_move
from ludolab.arena.replay import make_replay, stepping_seats
from ludolab.arena.seated_agent import SeatedAgent
from ludolab.arena.tracing import Recording
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game, Result
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.report.commentary import Commentary
from ludolab.report.replay_player import FrameEncoder
from ludolab.report.scene import View
from ludolab.sgdl.state import SgdlState
from ludolab.solvers.limits import NotEnumerable
from ludolab.solvers.optimal import Solved
from ludolab.studio.move_tree import move_tree

HUMAN = "human"
PLAYER_NAMES = (HUMAN, *NAMES, Solved.name)  # never `module:name`: the page must not be able to run code
_OPPONENT = "mcts"


@dataclass(frozen=True)
class PlaySetup:
    """Seats that are left out get a person in the first, agents in the rest, and materials at random."""

    players: list[str] = field(default_factory=list)
    materials: list[int | None] = field(default_factory=list)
    seed: int = 0
    # Already played, to resume a turn-based game. None is an agent's move that the page was not told.
    moves: list[int | None] = field(default_factory=list)


@functools.lru_cache(maxsize=2)
def _game(source: str) -> Game:
    """The same object for the same text, so that a rematch need not solve the game again."""
    return build(Source.from_json(json.loads(source)))


class PlaySession:
    def __init__(self, source: Source, setup: PlaySetup) -> None:
        for name in setup.players:
            if name not in PLAYER_NAMES:
                raise UsageError(f"{name!r} cannot play here. {suggest(name, PLAYER_NAMES)}")
        self.game = game = _game(json.dumps(source.to_json()))
        self.players = [*(setup.players or [HUMAN]), *[_OPPONENT] * game.players][: game.players]
        self.seed, self.progress = setup.seed % 2**48, Progress()
        drawn = game.start(self.seed)
        materials = list(drawn.header.materials[: game.players])
        for seat, material in enumerate(setup.materials[: game.players]):
            if material is not None and material in range(len(game.materials)):
                materials[seat] = material
        self._materials = tuple(materials)
        self._state = game.start(self.seed, materials if game.materials else None)
        self._people = [seat for seat, name in enumerate(self.players) if name == HUMAN]
        if len(self._people) > 1 and game.type.hidden_information:
            raise UsageError(
                f"The players of {game.name} keep secrets from each other, so they cannot share a screen. "
                "Choose one human, and agents for the other seats."
            )
        person = min(self._people, default=None)
        view = View(zoom=1) if len(self._people) > 1 else View(follow=person or 0, seat=person)
        self._viewer = view.viewer(game)
        self._encoder, self._commentary = FrameEncoder(game, view), Commentary(self._viewer)
        self._state.header.log = self._encoder.log.address
        self._agents: dict[int, SeatedAgent] = {}
        self._moves: list[int] = []
        self._lock = threading.Lock()
        self._first_positions = [self._position("")]
        for move in setup.moves:
            if self._state.is_over or self._state.mover is None:
                raise UsageError("only a turn-based game that is not over can be resumed")
            action = self._action(self._state.mover, None) if move is None else self._state.action_id(move)
            self._first_positions.append(self._play([action]))

    def describe(self) -> dict[str, Any]:
        """What the page needs to show the game, with a frame for each move that was resumed."""
        turn_based = not self.game.type.is_real_time
        return {
            "header": self._encoder.header(),
            "cells": self._encoder.scene.cells().tolist() if turn_based and self.game.tiling else [],
            "turnBased": turn_based,
            "players": self.players,
            "candidates": [name for name in PLAYER_NAMES if name != Solved.name or turn_based],
            "materials": [", ".join(names) for names in self.game.materials],
            "frames": [position["frame"] for position in self._first_positions],
            "position": self._first_positions[-1] | {"choices": self._choices()},
        }

    def step(self, actions: Sequence[int | str | None]) -> dict[str, Any]:
        """Play one step, given an action for each seat. Agents choose their own, and None is to idle."""
        with self._lock:
            state, game = self._state, self.game
            if state.is_over or len(actions) != game.players:
                raise UsageError("the game is over" if state.is_over else "give an action for each seat")
            position = self._play([self._action(seat, actions[seat]) for seat in stepping_seats(state)])
            return position | {"choices": self._choices()}

    def replay(self) -> str:
        with self._lock:
            if self._is_secret():
                raise UsageError(
                    "A replay holds every secret, so it can be saved only when the game is over."
                )
            recording = Recording(self.game, self.seed, self._materials, np.array(self._moves, np.int32))
        return make_replay(recording, self.players).text()

    def _play(self, chosen: Sequence[int]) -> dict[str, Any]:
        state, move = self._state, joint_move(chosen)
        is_told = self._viewer is None or self._viewer == state.mover  # an action's id may tell a card
        self._commentary.before(state, move)
        self.game.native.step(state.address, move)
        self._moves.append(move)
        return self._position(self._commentary.after(state)) | {"move": move if is_told else None}

    def _action(self, seat: int, given: int | str | None) -> int:
        if seat in self._people:
            return self._state.action_id(self.game.model.idle if given is None else given, seat)
        if seat not in self._agents:
            (agent,) = as_agents(self.players[seat])
            if isinstance(agent, Solved):
                self._solve(agent)
            self.progress.begin(f"{agent.name} is thinking")
            self._agents[seat] = SeatedAgent(
                agent, self.game, seat, budget=DEFAULT_BUDGET, seed=self.seed, progress=self.progress
            )
        return self._agents[seat].action(self._state)

    def _solve(self, agent: Solved) -> None:
        try:
            agent.strategy(self.game, self.progress)
        except NotEnumerable as refusal:
            raise UsageError(f"{refusal}, so it cannot be solved. Choose another agent.") from None

    def _position(self, caption: str) -> dict[str, Any]:
        state = self._state
        return {
            "frame": self._encoder.frame(state, caption),
            "over": state.is_over,
            "winners": [seat for seat, result in enumerate(state.results) if result is Result.WIN],
            "mover": state.mover,
            "secret": self._is_secret(),
        }

    def _is_secret(self) -> bool:
        return self._viewer is not None and not self._state.is_over

    def _choices(self) -> list[dict[str, Any]] | None:
        """The legal moves, if it is a person's turn."""
        state = self._state  # it has a mover only in a game of turns
        return (
            move_tree(cast(SgdlState, state)) if state.mover in self._people and not state.is_over else None
        )
