"""What the rest of ludolab needs from a game language. `vgdl.language` and `sgdl.language` provide it.

For a question about the kind of game, such as whether it is played in real time, ask `Game.type` instead.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.source import Source

if TYPE_CHECKING:  # checking a file must not wait for Numba to be imported
    from ludolab.core.game import Game, Parameter


class Language(Protocol):
    SUFFIX: str  # of a new rule file
    NEEDS_LEVEL: bool  # a game cannot be played from its rules alone

    def levels_beside(self, path: Path, /) -> Mapping[int, Path]:
        """The level files that belong to a rule file, by number."""

    def check(self, source: Source, /) -> tuple[Diagnostic, ...]:
        """Every error and warning in a game and its levels. It compiles nothing."""

    def dialect_of(self, source: Source, /) -> str | None:
        """The dialect in which a game is read, if the language has dialects."""

    def build(self, source: Source, /) -> "Game":
        """A game that is ready to play, or else `InputError`."""

    def parameters(self, source: Source, /) -> tuple["Parameter", ...]:
        """What `--set` can change, even in a game that has no level yet."""

    def percentages(self, source: Source, /) -> set[str]:
        """The names of the parameters that the rules write as percentages."""

    def rule_text(self, source: Source, /) -> str:
        """The rules with the source's settings written in, and their comments and layout kept."""

    def map_lines(self, source: Source, /) -> set[int]:
        """The numbers of the lines in the rule file that a level file replaces."""


def language(name: str) -> Language:
    """Only the language that is asked for is imported, since that is much of the start-up time."""
    if name == "sgdl":
        from ludolab.sgdl import language as sgdl

        return sgdl
    from ludolab.vgdl import language as vgdl

    return vgdl


def language_by_suffix(suffix: str) -> Literal["vgdl", "sgdl"]:
    return "sgdl" if suffix.lower() == ".sgdl" else "vgdl"
