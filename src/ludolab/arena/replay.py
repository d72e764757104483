"""Replays: an episode as a small JSON file that holds its game, and is checked by playing it again."""

import json
import math
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ludolab.arena.building import build
from ludolab.arena.episodes import joint_move, lineup, seat_actions
from ludolab.arena.tracing import Recording, recordings
from ludolab.core.diagnostics import InputError, UsageError, file_error
from ludolab.core.files import read_text
from ludolab.core.game import FAULTY, Game, State
from ludolab.core.path_privacy import shareable_source
from ludolab.core.source import CLIPS, Source

FORMAT, VERSION = "ludolab replay", 2
_RECORD_AGAIN = "Restore the file from a copy, or record the episode again."


@dataclass(frozen=True)
class Replay:
    recording: Recording
    agents: tuple[str, ...]  # who played each seat, if known
    moves: tuple[list[str], ...]  # each step's actions by name, since ids may change between releases
    outcome: dict[str, Any]
    checksum: str  # of the scores and of everything's place, at every moment

    def text(self) -> str:
        """The replay file. It names the game's files without their folders, so it can be passed on."""
        game = self.recording.game
        source = shareable_source(replace(game.source, levels=game.source.levels[:1]))
        materials = [game.materials[index] for index in self.recording.materials] if game.materials else []
        fields = {
            "format": FORMAT,
            "version": VERSION,
            "agents": self.agents,
            "outcome": self.outcome,
            "checksum": self.checksum,
            "seed": int(self.recording.seed),
            "materials": materials,
            "game": source.to_json(),
            "moves": self.moves,
        }
        lines = (f' "{name}": {json.dumps(value, separators=(",", ":"))}' for name, value in fields.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"


def moments(recording: Recording, log: int = 0) -> Iterator[tuple[State, list[str]]]:
    """The start, then the state after each step with its move. The same state object is yielded each time."""
    game = recording.game
    state = game.start(int(recording.seed), recording.materials if game.materials else None)
    state.header.log = log
    yield state, []
    for action in recording.actions.tolist():
        move = action_names(state, action)
        game.native.step(state.address, action)
        yield state, move


def stepping_seats(state: State) -> tuple[int, ...]:
    """Whose actions the engine's next step takes. A simultaneous move in a game of turns is a step a seat."""
    return state.movers if state.mover is None else state.movers[:1]


def action_names(state: State, move: int) -> list[str]:
    if state.mover is not None:
        return [state.action_name(move)]
    return [state.action_name(seat_actions(move, seat)) for seat in range(state.game.players)]


def make_replay(recording: Recording, agents: Sequence[str] = ()) -> Replay:
    kinds = np.array([zlib.crc32(kind.name.encode()) for kind in recording.game.kinds], np.uint64)
    moves, checksum = [], 0
    for state, move in moments(recording):
        moves.append(move)
        checksum = zlib.crc32(np.array(state.scores, "<f8").tobytes(), checksum)
        if recording.game.model.things:
            # A sum does not depend on the order of drawing, which a later release may change.
            things = state.things()
            x, y = (np.rint(things[axis] * 1000.0).astype(np.int64).view(np.uint64) for axis in "xy")
            places = (kinds[things["kind"]] + x) * (kinds[things["kind"]] ^ y)
            checksum = zlib.crc32(int(places.sum()).to_bytes(8, "little"), checksum)
    outcome = {
        "ticks": len(recording.actions),
        "ending": str(state.ending),
        "results": [str(result) for result in state.results],
        "scores": [None if math.isnan(score) else score for score in state.scores],
    }
    if recording.game.model.payoff and state.is_over:
        outcome["payoffs"] = [None if math.isnan(payoff) else payoff for payoff in state.payoffs]
    return Replay(recording, tuple(agents), tuple(moves[1:]), outcome, f"{checksum:08x}")


def replays(game: Game, episodes: pl.DataFrame) -> Iterator[Replay]:
    """One for each row of a table that was played with `actions=True`."""
    for row, recording in enumerate(recordings(game, episodes)):
        yield make_replay(recording, lineup(episodes, row))


def read_replay(path: str | os.PathLike[str]) -> Replay:
    """Read a replay and play it again. Raises `InputError` unless it plays out exactly as recorded."""
    data = _read_fields(path)
    if data["version"] == 1:  # a value out of range was then clipped, so its game must go on clipping
        data["game"]["options"][CLIPS] = True
    try:
        game = build(Source.from_json(data["game"]))
        state = game.start(data["seed"], data["materials"])
    except InputError as error:
        summary = file_error(path, "the game inside this replay has mistakes", _RECORD_AGAIN)
        raise InputError(summary.diagnostics + error.diagnostics) from None
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        raise file_error(path, f"the game inside this replay is damaged: {error}", _RECORD_AGAIN) from None
    materials = tuple(state.header.materials[: game.players])
    actions = np.array([_step(state, move, path) for move in data["moves"]], np.int32)
    replay = make_replay(Recording(game, data["seed"], materials, actions), data["agents"])
    found = {**replay.outcome, "checksum": replay.checksum}
    stored = {**data["outcome"], "checksum": data["checksum"]}
    if data["version"] == 1 and found["ending"] in FAULTY:  # it was recorded as a draw
        del found["results"]
    for name, value in found.items():
        if stored.get(name) != value:
            message = f"this replay does not play out as recorded: {name} {value}, not {stored.get(name)}"
            raise file_error(path, message, _RECORD_AGAIN)
    return replay


def _step(state: State, move: list[str], path: object) -> int:
    """Play a move if it is legal, and return it as the engine takes it."""
    seats = stepping_seats(state)
    try:
        if state.is_over or len(move) != len(seats):
            raise UsageError("The game is over." if state.is_over else f"It needs {len(seats)} action(s).")
        action = joint_move(map(state.action_id, move, seats))
    except UsageError as error:
        raise file_error(
            path, f"move {state.tick + 1} cannot be played", f"{error} {_RECORD_AGAIN}"
        ) from None
    state.game.native.step(state.address, action)
    return action


def _read_fields(path: str | os.PathLike[str]) -> dict[str, Any]:
    where = "`ludolab evaluate GAME --out FOLDER` saves replays."
    text = read_text(path).content
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        message = "this is not a replay, or it is damaged: it is not well-formed JSON"
        raise file_error(path, message, where, getattr(error, "lineno", 0)) from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise file_error(path, "this is not a replay", where)
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        message = f"this replay is of version {data['version']}, and this ludolab reads up to {VERSION}"
        raise file_error(path, message, "Upgrade ludolab.")
    for name, form in _FORMS.items():
        if not _fits(data.get(name), form):
            raise file_error(path, f"this replay's {name!r} is missing or damaged", _RECORD_AGAIN)
    return data


_TEXT = {"file": str, "content": str}
_FORMS = {
    "version": int,
    "agents": [str],
    "outcome": dict,
    "checksum": str,
    "seed": int,
    "materials": [[str]],
    "game": {
        "language": str,
        "name": str,
        "rules": _TEXT,
        "levels": [_TEXT],
        "settings": dict,
        "options": dict,
    },
    "moves": [[str]],
}


def _fits(value: Any, form: Any) -> bool:
    """Whether a JSON value has a form: a type, a list of one form, or a dict of forms."""
    if isinstance(form, list):
        return isinstance(value, list) and all(_fits(item, form[0]) for item in value)
    if isinstance(form, dict):
        return isinstance(value, dict) and all(_fits(value.get(name), part) for name, part in form.items())
    return isinstance(value, form)
