"""From a path or a bundled name to a game."""

import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

from ludolab.core.diagnostics import UsageError, file_error, suggest
from ludolab.core.source import Source, Value
from ludolab.sgdl import sheets

if TYPE_CHECKING:  # checking a file must not wait for Numba to be imported
    from ludolab.core.game import Game

PathLike: TypeAlias = str | os.PathLike[str]
GameLike: TypeAlias = Union["Game", PathLike]
Level: TypeAlias = PathLike | int | Sequence[PathLike | int] | None

_PACKAGE = Path(__file__).parents[1]


@functools.cache
def bundled_games() -> dict[str, Path]:
    """The rule file of each game that comes with ludolab, by name."""
    files = [*sorted(_PACKAGE.glob("vgdl/games/*.txt")), *sorted(_PACKAGE.glob("sgdl/games/*.sgdl"))]
    return {file.stem: file for file in files if "_lvl" not in file.stem}


def find_game(game: PathLike) -> Path:
    """The file at this path or, if there is none, the bundled game of this name."""
    path, bundled = Path(game), bundled_games()
    if not os.path.isfile(path) and str(game).lower() in bundled:  # noqa: PTH113 (never raises)
        return bundled[str(game).lower()]
    if not os.path.exists(path):  # noqa: PTH110
        hint = "Check the path." if path.suffix else suggest(path.name, bundled)
        raise file_error(path, "there is no such file or bundled game", f"{hint} `ludolab list` shows ours.")
    return path


def read_source(
    game: PathLike,
    *,
    level: Level = None,
    set: Mapping[str, Value] | None = None,
    lenient: bool = False,
    dialect: str | None = None,
) -> Source:
    """Read a game's files without checking or building it.

    A `.sgdl` file is SGDL, and so is a sheet, whose classes fight under a template. Any other is VGDL.
    """
    path = find_game(game)
    is_sheet = path.suffix.lower() in (*sheets.SUFFIXES, *sheets.OTHER_SUFFIXES)
    if dialect and (is_sheet or path.suffix.lower() == ".sgdl"):
        raise UsageError(f"only VGDL has dialects, and {path.name} is SGDL")
    if is_sheet:
        from ludolab.sgdl.sheets.combat import combat_source

        if level is not None:
            raise UsageError(f"{path.name} is a sheet, and has no levels")
        source = combat_source(path)
    elif path.suffix.lower() == ".sgdl":
        from ludolab.sgdl import loading as sgdl
        from ludolab.sgdl.sheets.linking import linked

        source = linked(sgdl.read_source(path, level=level))
    else:
        from ludolab.vgdl import loading as vgdl

        source = vgdl.read_source(path, level=level, lenient=lenient, dialect=dialect)
    return replace(source, settings=dict(set or {}))


def load(
    game: PathLike,
    *,
    level: Level = None,
    set: Mapping[str, Value] | None = None,
    lenient: bool = False,
    dialect: str | None = None,
) -> "Game":
    """Load a game from a path, or a bundled one by name.

    Args:
        level: a level's path or number, or several. By default, every `NAME_lvlN.txt` beside the game.
        set: new values for parameters, such as `{"Archer.health": 7}`.
        lenient: recover from mistakes in a VGDL file as GVGAI does, with a warning for each.
        dialect: the VGDL dialect to read, where the file itself does not show it.

    Raises:
        InputError: with all of the file's mistakes.
    """
    from ludolab.arena.building import build

    return build(read_source(game, level=level, set=set, lenient=lenient, dialect=dialect))


def as_game(game: GameLike) -> "Game":
    return load(game) if isinstance(game, str | os.PathLike) else game
