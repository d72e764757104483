"""What generating games and generating levels share: where a search is kept, and careful saving."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from ludolab.api.loading import GameLike, PathLike, read_source
from ludolab.core.diagnostics import LudolabError, file_error
from ludolab.core.files import read_text
from ludolab.core.source import Source
from ludolab.search.loop import digest_of

MAX_COUNT = 100_000


class NothingFound(LudolabError):
    """A search spent its budget, and every candidate was rejected."""


def as_source(game: "GameLike | Source") -> Source:
    """A game's text. Unlike a game, it needs no level."""
    if isinstance(game, str | os.PathLike):
        return read_source(game)
    return game if isinstance(game, Source) else game.source


def search_folder(folder: PathLike | None, identity: Mapping[str, Any]) -> Path | None:
    """Each search has a place of its own, so that a folder can collect the results of several."""
    return None if folder is None else Path(folder) / "searches" / digest_of(identity)[:8]


def would_replace(folder: PathLike, texts: Mapping[str, str]) -> list[Path]:
    """The files that exist and say something else: someone may have written or edited them."""
    paths = {Path(folder) / name: text for name, text in texts.items()}
    return [path for path, text in paths.items() if path.is_file() and read_text(path).content != text]


def refuse_to_replace(folder: PathLike, texts: Mapping[str, str]) -> None:
    for path in would_replace(folder, texts):
        raise file_error(
            path, "a different file of this name is in the way", "Move it, or choose another folder."
        )


def rejections(candidates: pl.DataFrame) -> list[tuple[str, int]]:
    """Each kind of reason for rejecting, and how often it was given, the commonest first."""
    kinds = (
        candidates["rejected"].drop_nulls().str.replace_all(r"'[^']*'", "X").str.replace_all(r"\b\d+\b", "N")
    )
    counts = kinds.value_counts().sort("count", "rejected", descending=[True, False])
    return counts.rows()


def nothing_found(what: str, candidates: pl.DataFrame, advice: str) -> NothingFound:
    reasons = "".join(f"\n  {count:,} x {reason}" for reason, count in rejections(candidates)[:5])
    return NothingFound(
        f"found no {what} among {candidates['name'].n_unique():,} candidates. {advice}{reasons}"
    )
