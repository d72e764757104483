"""What the searches for games and levels found, as data. `report/` presents it, and `api/` saves it."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import polars as pl

from ludolab.arena.building import build
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.source import Source
from ludolab.generation.candidates import TrialResult
from ludolab.generation.games.archive import ArchiveStats

Method = Literal["mutate", "random", "evolve"]


@dataclass(frozen=True)
class Content:
    """A new game, or a game on one new level."""

    source: Source
    verdict: TrialResult  # from the trial on fresh seeds, if there was one

    @lazy
    def game(self) -> Game:
        return build(self.source)


@dataclass(frozen=True)
class NewGame(Content):
    origin: str  # a sentence that says how it was made
    parent: str | None = None  # the name of the game that it descends from
    goal: str = ""  # of an evolved arcade game

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def texts(self) -> dict[str, str]:
        """The rule file, then each level, by file name."""
        return {text.file: text.content for text in (self.source.rules, *self.source.levels)}


@dataclass(frozen=True)
class NewLevel(Content):
    on_target: bool
    novelty: float  # the distance from the nearest other level, new or old

    @property
    def text(self) -> str:
        return self.source.levels[0].content


@dataclass(frozen=True)
class SearchResults:
    wanted: int
    seed: int
    candidates: pl.DataFrame  # a row for each trial
    recalled: int = field(compare=False)  # the trials that an earlier run had stored


@dataclass(frozen=True)
class GameResults(SearchResults):
    games: tuple[NewGame, ...]  # evolved games come fittest first
    method: Method
    history: tuple[ArchiveStats, ...]
    parents: Mapping[str, TrialResult]  # the origins of evolved games, measured as those were


@dataclass(frozen=True)
class LevelResults(SearchResults):
    levels: tuple[NewLevel, ...]
    figure: str  # the name of the figure that was measured
    aim: str  # the target in words, if there is one
    guarantee: str
    first: int = 0  # the number of the first level's file
    separate: bool = False  # whether the files are named so that the game does not load them by itself

    @property
    def source(self) -> Source:
        return self.levels[0].source

    @property
    def named(self) -> dict[str, NewLevel]:
        stem = f"{self.source.name}_{'new' if self.separate else 'lvl'}"
        return {f"{stem}{number}": level for number, level in enumerate(self.levels, self.first)}

    @property
    def texts(self) -> dict[str, str]:
        return {f"{name}.txt": level.text for name, level in self.named.items()}

    @lazy
    def game(self) -> Game:
        """The game, on all the new levels."""
        return build(replace(self.source, levels=tuple(itertools.starmap(Text, self.texts.items()))))
