"""Is a game well formed? Every mistake in one run, without compiling or playing anything."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ludolab.api.loading import Level, PathLike, listed_games, read_source
from ludolab.arena.provenance import json_header
from ludolab.core.diagnostics import Diagnostic, InputError, has_errors
from ludolab.core.files import Text
from ludolab.core.source import Source, Value
from ludolab.languages import language


@dataclass(frozen=True)
class GameCheck:
    """What was found in one game and its levels."""

    file: str
    diagnostics: tuple[Diagnostic, ...]
    language: str | None = None  # None if the file could not be read
    dialect: str | None = None  # the VGDL dialect that it was read as
    levels: int = 0

    @property
    def ok(self) -> bool:
        return not has_errors(self.diagnostics)

    def verdict(self) -> str:
        errors = sum(diagnostic.severity == "error" for diagnostic in self.diagnostics)
        counts = [
            _count(n, noun)
            for n, noun in ((errors, "error"), (len(self.diagnostics) - errors, "warning"))
            if n
        ]
        outcome = ", ".join(counts if errors else ["ok", *counts])
        reading = f" (read as {self.dialect}, {_count(self.levels, 'level')})" if self.dialect else ""
        return f"{self.file}: {outcome}{reading}"


@dataclass(frozen=True)
class Check:
    games: tuple[GameCheck, ...]

    @property
    def ok(self) -> bool:
        return all(game.ok for game in self.games)

    @property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        return tuple(diagnostic for game in self.games for diagnostic in game.diagnostics)

    def to_json(self) -> dict[str, Any]:
        return {
            **json_header(),
            "ok": self.ok,
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
            "games": [
                {key: getattr(game, key) for key in ("file", "ok", "language", "dialect", "levels")}
                for game in self.games
            ],
        }

    def summary(self) -> str:
        lines = [line for game in self.games for line in (*map(str, game.diagnostics), game.verdict())]
        if len(self.games) > 1:
            lines.append(f"{sum(game.ok for game in self.games)} of {len(self.games)} games are well formed.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.summary()


def check(
    games: PathLike | Text | Iterable[PathLike | Text],
    *,
    level: Level = None,
    set: Mapping[str, Value] | None = None,
    strict: bool = False,
    lenient: bool = False,
    dialect: str | None = None,
) -> Check:
    """Check games and their levels. Mistakes are returned, not raised.

    Args:
        games: paths, folders, bundled names or texts. Level files among them go with their games.
        strict: count warnings as errors.
        level, set, lenient, dialect: as for `load`.
    """
    checks = []
    for game in listed_games(games):
        try:
            source = read_source(game, level=level, set=set, lenient=lenient, dialect=dialect)
        except InputError as error:
            checks.append(GameCheck(error.diagnostics[0].file, error.diagnostics))
            continue
        found = check_source(source)
        if found.ok and found.dialect and not found.levels:
            from ludolab.vgdl.checker import no_level

            found = replace(found, diagnostics=(*found.diagnostics, no_level(source)))
        if strict:
            found = replace(
                found, diagnostics=tuple(replace(one, severity="error") for one in found.diagnostics)
            )
        checks.append(found)
    return Check(tuple(checks))


def check_source(source: Source) -> GameCheck:
    """Check a game that has been read already."""
    own = language(source.language)
    return GameCheck(
        source.rules.file, own.check(source), source.language, own.dialect_of(source), len(source.levels)
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
