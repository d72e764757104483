"""One game in play, with a person or an agent in each seat. The page asks for every step."""

import functools
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludolab.agents import NAMES
from ludolab.api.simulation import as_agents
from ludolab.arena.asking import SeatedAgent
from ludolab.arena.building import build
from ludolab.arena.replay import make_replay
from ludolab.arena.tracing import Recording
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game, Result
from ludolab.core.model import joint
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.exact.limits import NotEnumerable
from ludolab.exact.optimal import Solved
from ludolab.report.film import Reel
from ludolab.report.scene import View
from ludolab.sgdl.state import SgdlState
from ludolab.studio.choices import choices

PERSON = "human"
PLAYERS = (PERSON, *NAMES, Solved.name)  # never `module:name`: the page must not be able to run code
_OPPONENT = "mcts"


@dataclass(frozen=True)
class Seating:
    """Seats that are left out get a person in the first, agents in the rest, and materials at random."""

    players: list[str] = field(default_factory=list)
    materials: list[int | None] = field(default_factory=list)
    seed: int = 0


@functools.lru_cache(maxsize=2)
def _game(source: str) -> Game:
    """The same object for the same text, so that a rematch need not solve the game again."""
    return build(Source.from_json(json.loads(source)))


class Sitting:
    def __init__(self, source: Source, seating: Seating) -> None:
        for name in seating.players:
            if name not in PLAYERS:
                raise UsageError(f"{name!r} cannot play here. {suggest(name, PLAYERS)}")
        self.game = game = _game(json.dumps(source.to_json()))
        self.players = [*(seating.players or [PERSON]), *[_OPPONENT] * game.players][: game.players]
        self.seed, self.progress = seating.seed % 2**48, Progress()
        drawn = game.start(self.seed)
        materials = list(drawn.header.materials[: game.players])
        for seat, material in enumerate(seating.materials[: game.players]):
            if material is not None and material in range(len(game.materials)):
                materials[seat] = material
        self._materials = tuple(materials)
        self._state = game.start(self.seed, materials if game.materials else None)
        self._people = [seat for seat, name in enumerate(self.players) if name == PERSON]
        view = View(zoom=1) if len(self._people) > 1 else View(follow=min(self._people, default=0))
        self._reel = Reel(game, view)
        self._state.header.log = self._reel.log.address
        self._agents: dict[int, SeatedAgent] = {}
        self._moves: list[int] = []
        self._lock = threading.Lock()

    def opening(self) -> dict[str, Any]:
        in_turns = self._state.mover is not None
        return {
            "header": self._reel.header(),
            "cells": self._reel.scenery.cells().tolist() if in_turns and self.game.tiling else [],
            "inTurns": in_turns,
            "players": self.players,
            "candidates": [name for name in PLAYERS if name != Solved.name or in_turns],
            "materials": [", ".join(names) for names in self.game.materials],
            "position": self._position(""),
        }

    def step(self, actions: Sequence[int | str | None]) -> dict[str, Any]:
        """Play one step, given an action for each seat. Agents choose their own, and None is to idle."""
        with self._lock:
            state, game = self._state, self.game
            if state.is_over or len(actions) != game.players:
                raise UsageError("the game is over" if state.is_over else "give an action for each seat")
            seats = range(game.players) if state.mover is None else [state.mover]
            chosen = [self._action(seat, actions[seat]) for seat in seats]
            names, move = " / ".join(map(state.action_name, chosen)), 0
            for index, action in enumerate(chosen):
                move = joint(move, index, action)
            told = names if state.mover is None else f"Player {state.mover + 1}: {names}"
            game.native.step(state.address, move)
            self._moves.append(move)
            return self._position(told)

    def replay(self) -> str:
        with self._lock:
            recording = Recording(self.game, self.seed, self._materials, np.array(self._moves, np.int32))
        return make_replay(recording, self.players).text()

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

    def _position(self, move: str) -> dict[str, Any]:
        state = self._state
        asks_person = state.mover in self._people and not state.is_over
        return {
            "frame": self._reel.frame(state, move),
            "over": state.is_over,
            "winners": [seat for seat, result in enumerate(state.results) if result is Result.WIN],
            "mover": state.mover,
            "choices": choices(state) if asks_person and isinstance(state, SgdlState) else None,
        }
