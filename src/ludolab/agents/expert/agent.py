"""A trained expert, as an agent and as a file."""

import functools
import io
import json
import os
import tokenize
import zipfile
import zlib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ludolab.agents.expert import playing
from ludolab.agents.expert.sessions import METHODS, Share, playing_style
from ludolab.agents.expert.weights import DenseWeights, Weights
from ludolab.core.diagnostics import UsageError, file_error, suggest
from ludolab.core.game import Game
from ludolab.core.player import Player

FORMAT, VERSION = "ludolab expert", 1
LEVELS = ("novice", "intermediate", "advanced", "expert")
FAST = "expert-fast"  # it plays with no search, as all levels below `expert` do
_MOST_FILE_BYTES = 2**27  # once unpacked


class Checkpoint(NamedTuple):
    """A point of the learning curve."""

    episodes: int  # learned from so far
    share: Share  # of wins against the finished expert, both with no search


@dataclass(frozen=True, eq=False)
class Expert:
    """The weights of each level of skill, and the level at which this agent plays."""

    game_name: str
    method: str
    levels: dict[str, Weights]
    curve: tuple[Checkpoint, ...] = ()  # empty for a judge, and if its training was stopped early
    warm_started: bool = False  # then its lower levels are those of the expert that it started from
    skill: str = "expert"
    budget: int | None = None

    @property
    def name(self) -> str:
        return self.skill if self.budget is None else f"{self.skill}@{self.budget}"

    def at(self, skill: str, budget: int | None = None) -> Self:
        """The same expert at a level of `LEVELS`, or as `FAST`."""
        if skill not in (*LEVELS, FAST):
            raise UsageError(f"there is no level of skill {skill!r}. {suggest(str(skill), (*LEVELS, FAST))}")
        return replace(self, skill=skill, budget=budget)

    def player(self, game: Game, budget: int) -> Player:
        require_learnable(game)
        weights = _dense(self.levels.get(self.skill) or self.levels["expert"])
        steps = self.budget or (budget if self.skill == "expert" else 1)
        return playing.player(game, steps, weights, playing_style(self.method))

    def file_content(self) -> bytes:
        """NumPy's archive of plain arrays, one of which holds the rest as JSON."""
        about = {"format": FORMAT, "version": VERSION, "game": self.game_name, "method": self.method}
        about["warm_started"] = self.warm_started
        arrays = {
            f"{level}.{name}": one for level, of in self.levels.items() for name, one in vars(of).items()
        }
        arrays["about"] = np.frombuffer(json.dumps({**about, "curve": self.curve}).encode(), np.uint8)
        np.savez(stream := io.BytesIO(), **arrays)
        return stream.getvalue()

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Raises `InputError` unless the file is whole."""
        try:
            with Path(path).open("rb") as stream:
                if sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist()) > _MOST_FILE_BYTES:
                    raise ValueError("it is too large")
                stream.seek(0)
                arrays = dict(np.load(stream, allow_pickle=False))
            about = json.loads(arrays["about"].tobytes())
            if about["format"] != FORMAT:
                raise ValueError("it has another format")
            if not (is_newer := about["version"] > VERSION):
                levels = {
                    one: Weights(*(arrays[f"{one}.{part.name}"] for part in fields(Weights)))
                    for one in LEVELS
                }
                if not all(one.is_sound() for one in levels.values()) or about["method"] not in METHODS:
                    raise ValueError("its weights are out of range")
                curve = tuple(
                    Checkpoint(int(at), Share(float(mean), int(n))) for at, (mean, n) in about["curve"]
                )
                expert = cls(str(about["game"]), about["method"], levels, curve, bool(about["warm_started"]))
        except OSError as error:
            raise file_error(
                path, f"cannot read this file: {error.strerror or error}", "Check the path."
            ) from None
        except (
            zipfile.BadZipFile,
            zlib.error,
            tokenize.TokenError,
            EOFError,
            NotImplementedError,
            RuntimeError,
            MemoryError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
        ):
            hint = "Restore it from a copy, or make it again with `ludolab train`."
            raise file_error(path, "this is not the file of an expert, or it is damaged", hint) from None
        if is_newer:
            message = f"this expert is of version {about['version']}, and this ludolab reads up to {VERSION}"
            raise file_error(path, message, "Upgrade ludolab.")
        return expert


def require_learnable(game: Game) -> None:
    if game.type.is_real_time:
        raise UsageError(f"the expert learns strategy games, and {game.name} is an arcade game. Use planner.")


@functools.lru_cache(maxsize=8)
def _dense(weights: Weights) -> DenseWeights:
    """All players of one network share its memory."""
    return DenseWeights(weights)
