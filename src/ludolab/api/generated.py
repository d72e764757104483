"""What generating games and generating levels share: the form of their results."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from ludolab.api.arguments import checked_budget, checked_seed
from ludolab.api.loading import GameLike, PathLike, read_source
from ludolab.api.results import Report
from ludolab.arena.episodes import MAX_TICKS, require_between
from ludolab.arena.replay import make_replay
from ludolab.core.diagnostics import LudolabError
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.generation.candidates import ERROR, Verdict
from ludolab.report.tables import TableFormat, table_file

MAX_COUNT = 100_000


class NothingFound(LudolabError):
    """A search spent its budget, and every candidate was rejected."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Generated(Report):
    """New games or levels, and all that was tried for them."""

    wanted: int
    seed: int
    candidates: pl.DataFrame  # a row for each trial
    recalled: int = field(default=0, compare=False)  # trials that an earlier run had stored
    table_format: TableFormat = "csv"

    @property
    @abstractmethod
    def texts(self) -> dict[str, str]:
        """What is new, by file name."""

    def files(self) -> dict[str, str | bytes]:
        table = table_file(self.candidates, self.table_format)
        return {**self.texts, f"candidates.{self.table_format}": table, **super().files()}

    def numbered_for(self, folder: PathLike) -> Self:
        """The same result, with the file names that it gets in a folder."""
        return self

    def to_json(self) -> dict[str, Any]:
        rejected = dict(rejections(self.candidates))
        return {
            **super().to_json(),
            "seed": self.seed,
            "evaluations": len(self.candidates),
            "rejected": rejected,
        }

    def _provenance(self) -> str:
        """The end of a headline. An error is likely to be the user's, so it is not left to the table."""
        words = f"from {counted(self.candidates['name'].n_unique(), 'candidate')}."
        if errors := [pair for pair in rejections(self.candidates) if pair[0].startswith(ERROR)]:
            failed, commonest = sum(count for _, count in errors), errors[0][0].removeprefix(ERROR)
            words += f" An error ended {counted(failed, 'trial')}, most often {commonest}."
        return words


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_source(game: GameLike | Source) -> Source:
    """A game's text. Unlike a game, it needs no level."""
    if isinstance(game, Game):
        return game.source
    return game if isinstance(game, Source) else read_source(game)


def checked_play(seed: int, budget: int, max_ticks: int | None) -> tuple[int, int, int | None]:
    ticks = None if max_ticks is None else require_between("max_ticks", max_ticks, 1, MAX_TICKS)
    return checked_seed(seed), checked_budget(budget), ticks


def replay_file(name: str, game: Game, verdict: Verdict) -> dict[str, str]:
    """The verdict's episode, if it has one, by file name."""
    if verdict.script is None:
        return {}
    return {f"{name}.replay.json": make_replay(verdict.script.on(game), verdict.agents).text()}


def rejections(candidates: pl.DataFrame) -> list[tuple[str, int]]:
    """Each kind of reason for rejecting, and how often it was given, the commonest first."""
    reason = pl.col("rejected")
    kind = reason.str.replace_all(r"'[^']*'", "X").str.replace_all(r"\b\d+\b", "N")
    kinds = candidates.select(pl.when(reason.str.starts_with(ERROR)).then(reason).otherwise(kind))["rejected"]
    counts = kinds.drop_nulls().value_counts().sort("count", "rejected", descending=[True, False])
    return counts.rows()


def nothing_found(what: str, candidates: pl.DataFrame, advice: str) -> NothingFound:
    commonest = rejections(candidates)[:5]
    if commonest and commonest[0][0].startswith(ERROR):
        advice = "Mend the error below, and run this again."
    reasons = "".join(f"\n  {count:,} x {reason}" for reason, count in commonest)
    tried = counted(candidates["name"].n_unique(), "candidate")
    return NothingFound(f"found no {what} among {tried}. {advice}{reasons}")
