"""One game in play, with a person or an agent in each seat. The page asks for every step.

Every answer holds only what the seat at the screen may see.
"""

import functools
import json
import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np

from ludolab.agents.expert.agent import LEVELS, Expert
from ludolab.arena.building import build
from ludolab.arena.episodes import joint_move
from ludolab.arena.replay import make_replay, stepping_seats
from ludolab.arena.tracing import Recording
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game, Result, State
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.measures.estimates import Estimate
from ludolab.report.scene import View
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.state import SgdlState
from ludolab.sgdl.wording import wording_of
from ludolab.studio import unfinished_games
from ludolab.studio.advice import Adviser, turning_points
from ludolab.studio.agent_seats import AgentSeats, agent_names
from ludolab.studio.digests import game_digest
from ludolab.studio.move_tree import move_tree
from ludolab.studio.previews import preview
from ludolab.studio.seat_frames import SeatFrames
from ludolab.studio.unfinished_games import GameRecord

Json = dict[str, Any]

HUMAN = "human"
_OPPONENT = "mcts"
_CHANCES_AT_ONCE = 12  # so that the graph of a long game grows as it is worked out


@dataclass(frozen=True)
class PlaySetup:
    """Seats that are left out get a person in the first, agents in the rest, and materials at random."""

    players: list[str] = field(default_factory=list)
    materials: list[int | None] = field(default_factory=list)
    seed: int | None = None  # by default a new one, which the page is never told
    resume: str = ""  # the key of an earlier session. If its game is still kept, the rest does not count.


class _Earlier(NamedTuple):
    """A position before a move."""

    snapshot: bytes
    mover: int


@functools.lru_cache(maxsize=2)
def _game(source: str) -> Game:
    """The same object for the same text, so that a rematch need not solve the game again."""
    return build(Source.from_json(json.loads(source)))


def _new_record(game: Game, digest: str, setup: PlaySetup) -> GameRecord:
    players = [*(setup.players or [HUMAN]), *[_OPPONENT] * game.players][: game.players]
    seed = secrets.randbits(48) if setup.seed is None else setup.seed % 2**48
    materials = list(game.start(seed).header.materials[: game.players])
    for seat, material in enumerate(setup.materials[: game.players]):
        if material is not None and material in range(len(game.materials)):
            materials[seat] = material
    return GameRecord(digest, players, materials, seed)


class PlaySession:
    def __init__(self, source: Source, setup: PlaySetup) -> None:
        self.game = game = _game(json.dumps(source.to_json()))
        self.key, self.progress, self._lock = secrets.token_hex(8), Progress(), threading.RLock()
        digest = game_digest(source)
        record = unfinished_games.find(setup.resume, digest) or _new_record(game, digest, setup)
        self._candidates = [HUMAN, *agent_names(game)]
        for name in record.players:
            if name not in self._candidates:
                raise UsageError(f"{name!r} cannot play here. {suggest(name, self._candidates)}")
        self._record = replace(record, moves=[])
        self._people = [seat for seat, name in enumerate(record.players) if name == HUMAN]
        self._agents = AgentSeats(game, record.players, record.seed, self.progress)
        self._start = game.start(record.seed, record.materials if game.materials else None)
        self._state, self._history = self._start.copy(), list[_Earlier]()
        self._take_turns_at_screen = len(self._people) > 1 and game.type.hidden_information
        # The seat whose view is shown. People who take turns are shown nothing while it is None.
        self._viewer = None if self._take_turns_at_screen else min(self._people, default=None)
        self._frames: dict[int | None, SeatFrames] = {}
        self._adviser: Adviser | None = None
        self._chances: dict[int, list[Estimate]] = {}  # by seat, for each tick so far
        for move in record.moves:
            self._play(self._state.action_id(move))
        self._keep()

    def describe(self) -> Json:
        """What the page needs to show the game, with all its frames so far."""
        with self._lock:
            game, frames = self.game, self._seat_frames()
            wording = wording_of(game) if isinstance(game, SgdlGame) else None
            return {
                "id": self.key,
                "header": frames.header,
                "players": self._record.players,
                "hasLearnedPlayers": any(name in LEVELS for name in self._record.players),
                "candidates": self._candidates,
                "materials": [", ".join(names) for names in game.materials],
                "about": [wording.about(), *wording.endings()] if wording else [],
                "frames": [{"edits": []}] if self._awaited() is not None else frames.frames,
                "position": self._position(),
            }

    def step(self, actions: Sequence[int | str | None]) -> Json:
        """Play one step, given an action for each seat. Agents choose their own, and None is to idle."""
        with self._lock:
            state = self._state
            if state.is_over or len(actions) != self.game.players:
                raise UsageError("the game is over" if state.is_over else "give an action for each seat")
            self._require_seated()
            frames = self._seat_frames()
            self._play(move := joint_move([self._action(one, actions[one]) for one in stepping_seats(state)]))
            self._keep()
            return self._position() | {"frame": frames.play(move)}

    def take_screen(self) -> Json:
        """The person who was awaited has the screen."""
        with self._lock:
            if (seat := self._awaited()) is not None:
                self._viewer = seat
            return self.describe()

    def undo(self) -> Json:
        """Go back to before the last move of a person."""
        with self._lock:
            if (tick := self._last_human_tick()) is None:
                raise UsageError("there is no move to undo")
            self._state = self._state_at(tick)
            del self._history[tick:], self._record.moves[tick:]
            self._chances = {seat: found[: tick + 1] for seat, found in self._chances.items()}
            for frames in self._frames.values():
                frames.go_back(self._state)
            self._agents.reset()
            unfinished_games.keep(self.key, self._record)
            return self.describe()

    def preview(self, action: int) -> Json:
        state = self._own_turn()
        return preview(state, state.action_id(action))

    def use_expert(self, expert: Expert) -> None:
        with self._lock:
            self._adviser, self._chances = Adviser(expert, self.game, self.progress), {}
            self._agents.expert = expert
            self._agents.reset()

    def hint(self) -> list[Json]:
        return self._trained_adviser().hint(self._own_turn())

    def chances(self) -> Json:
        """The chance of the seat at the screen, from the start on. Each call works out some more ticks."""
        with self._lock:
            self._require_seated()
            seat, adviser = self._viewer or 0, self._trained_adviser()
            found = self._chances.setdefault(seat, [])
            first, wanted = len(found), self._state.tick + 1
            states = list(map(self._state_at, range(first, wanted)[:_CHANCES_AT_ONCE]))
        # Play goes on meanwhile. After an undo this list is no longer the session's, so it does no harm.
        found[first : first + len(states)] = [adviser.chance(cast(SgdlState, one), seat) for one in states]
        points = [one.to_json() for one in found]
        return {"seat": seat, "points": points, "turningPoints": turning_points(found)}

    def replay(self) -> str:
        with self._lock:
            if self._is_secret():
                raise UsageError(
                    "A replay holds every secret, so it can be saved only when the game is over."
                )
            record = self._record
            moves = np.array(record.moves, np.int32)
        return make_replay(
            Recording(self.game, record.seed, tuple(record.materials), moves), record.players
        ).text()

    def _play(self, move: int) -> None:
        state = self._state
        if state.mover is not None:
            self._history.append(_Earlier(state.snapshot(), state.mover))
        self.game.native.step(state.address, move)
        self._record.moves.append(move)

    def _keep(self) -> None:
        if self._last_human_tick() is not None:
            unfinished_games.keep(self.key, self._record)

    def _state_at(self, tick: int) -> State:
        state = self._state.copy()
        if tick < len(self._history):
            state.restore(self._history[tick].snapshot)
        return state

    def _last_human_tick(self) -> int | None:
        ticks = reversed(range(len(self._history)))
        return next((tick for tick in ticks if self._history[tick].mover in self._people), None)

    def _action(self, seat: int, given: int | str | None) -> int:
        if seat in self._people:
            return self._state.action_id(self.game.model.idle if given is None else given, seat)
        return self._agents.action(self._state, seat)

    def _seat_frames(self) -> SeatFrames:
        viewer = self._awaited() if self._viewer is None else self._viewer
        if viewer not in self._frames:
            is_shared = len(self._people) > 1 and not self._take_turns_at_screen
            view = View(zoom=1) if is_shared else View(follow=viewer or 0, seat=viewer)
            self._frames[viewer] = SeatFrames(self._start, view)
        frames = self._frames[viewer]
        for move in self._record.moves[frames.tick :] if self._awaited() is None else ():
            frames.play(move)
        return frames

    def _awaited(self) -> int | None:
        """The person to whom the screen must be passed, if any."""
        if not self._take_turns_at_screen:
            return None
        is_to_move = self._state.mover in self._people and not self._state.is_over
        wanted = (
            self._state.mover if is_to_move else self._people[0] if self._viewer is None else self._viewer
        )
        return None if wanted == self._viewer else wanted

    def _require_seated(self) -> None:
        if (seat := self._awaited()) is not None:
            raise UsageError(f"Pass the screen to player {seat + 1} first.")

    def _has_choice(self) -> bool:
        """Only a game of turns has a mover."""
        return self._state.mover in self._people and not self._state.is_over and self._awaited() is None

    def _own_turn(self) -> SgdlState:
        with self._lock:
            if not self._has_choice():
                raise UsageError("it is not your move")
            return cast(SgdlState, self._state.copy())

    def _trained_adviser(self) -> Adviser:
        if not self._adviser:
            raise UsageError("the expert is not trained yet")
        return self._adviser

    def _is_secret(self) -> bool:
        return bool(self._people) and self.game.type.hidden_information and not self._state.is_over

    def _position(self) -> Json:
        state = self._state
        return {
            "over": state.is_over,
            "winners": [seat for seat, result in enumerate(state.results) if result is Result.WIN],
            "mover": state.mover,
            "secret": self._is_secret(),
            "passTo": self._awaited(),
            "canUndo": self._last_human_tick() is not None,
            "needsExpert": state.mover is not None
            and not state.is_over
            and self._agents.needs_expert(state.mover),
            "choices": move_tree(cast(SgdlState, state)) if self._has_choice() else None,
        }
