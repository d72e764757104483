"""What the functions that generate games, levels and boards share: checking arguments and saving results."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from ludolab.api.loading import GameLike, PathLike, read_source
from ludolab.api.results import Report
from ludolab.api.saving import Files, OutputFolder
from ludolab.arena.replay import make_replay
from ludolab.core.diagnostics import LudolabError
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.generation.candidates import ERROR, TrialResult, rejections
from ludolab.generation.results import Content, SearchResults
from ludolab.report.tables import TableFormat, table_file
from ludolab.report.text import counted

MAX_COUNT = 100_000


class NothingFound(LudolabError):
    """A search spent its budget, and every candidate was rejected."""


class Generated(Report):
    """New games, levels or boards, which are saved without replacing any that are already in the folder."""

    @property
    @abstractmethod
    def texts(self) -> dict[str, str]:
        """The new content, by file name."""

    def numbered_for(self, folder: PathLike) -> Self:
        """The same result, with the file names that it gets in a folder."""
        return self

    def files(self) -> dict[str, str | bytes]:
        return {**self.texts, **super().files()}

    def files_for(self, folder: OutputFolder) -> Files:
        return self.numbered_for(folder.path).files()


@dataclass(frozen=True, repr=False)
class Playable(SearchResults, Generated):
    """New games or levels, which are saved with their replays and the table of candidates."""

    table_format: TableFormat = field(default="csv", kw_only=True)

    @property
    @abstractmethod
    def named(self) -> Mapping[str, Content]: ...

    def files(self) -> dict[str, str | bytes]:
        table = table_file(self.candidates, self.table_format)
        files = {**self.texts, f"candidates.{self.table_format}": table, **super().files()}
        for name, one in self.named.items():
            if script := one.verdict.script:
                files[f"{name}.replay.json"] = make_replay(script.on(one.game), one.verdict.agents).text()
        return files

    def to_json(self) -> dict[str, Any]:
        trials = {"evaluations": len(self.candidates), "rejected": dict(rejections(self.candidates))}
        return {**super().to_json(), "seed": self.seed, **trials}


def as_source(game: GameLike | Source) -> Source:
    """A game's source. Unlike a built game, it needs no level."""
    if isinstance(game, Game):
        return game.source
    return game if isinstance(game, Source) else read_source(game)


def figures_json(result: TrialResult) -> dict[str, Any]:
    return {name: figure.to_json() for name, figure in result.figures.items()}


def nothing_found(what: str, candidates: pl.DataFrame, advice: str) -> NothingFound:
    commonest = rejections(candidates)[:5]
    if commonest and commonest[0][0].startswith(ERROR):
        advice = "Fix the error below, and run this again."
    reasons = "".join(f"\n  {count:,} x {reason}" for reason, count in commonest)
    tried = counted(candidates["name"].n_unique(), "candidate")
    return NothingFound(f"found no {what} among {tried}. {advice}{reasons}")
