"""From a path, a bundled name or a text to a game."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

from ludolab import sheets
from ludolab.core.diagnostics import UsageError, file_error, suggest
from ludolab.core.files import Text, decode_text, read_text
from ludolab.core.levels import LevelChoice, without_levels
from ludolab.core.path_privacy import without_linked_folders
from ludolab.core.source import Source, Value
from ludolab.sheets.options import Sheet

if TYPE_CHECKING:  # checking a file must not wait for Numba to be imported
    from ludolab.core.game import Game

PathLike: TypeAlias = str | os.PathLike[str]
GameLike: TypeAlias = Union["Game", PathLike]
Level: TypeAlias = LevelChoice | Sequence[LevelChoice] | None
Given = TypeVar("Given", bound=GameLike | Text)

STANDARD_INPUT, _UNNAMED = "<stdin>", "<game>"  # what stands for the file of a text that has none
MODULE_AND_NAME = re.compile(r"(?:[\w.]+|.+\.py):\w+")
_PACKAGE = Path(__file__).parents[1]
_RULE_FILE = re.compile(r"[^.].*\.(txt|vgdl|sgdl)", re.IGNORECASE)
_SGDL_LINE = re.compile(r"^[ \t]*+(action \w|class [^\W\da-z_]|players \d|board (square|hex))", re.MULTILINE)


@functools.cache
def bundled_games() -> dict[str, Path]:
    """The rule file of each game that comes with ludolab, by name."""
    files = [*sorted(_PACKAGE.glob("vgdl/games/*.txt")), *sorted(_PACKAGE.glob("sgdl/games/*.sgdl"))]
    return {file.stem: file for file in files if "_lvl" not in file.stem}


def find_game(game: PathLike) -> Path:
    """The file at this path or, if there is none, the bundled game of this name."""
    if not isinstance(game, str | os.PathLike) or not str(game):
        raise UsageError(f"a game is a path, a bundled game's name or a text, not {game!r}")
    path, bundled = Path(game), bundled_games()
    if not os.path.isfile(path) and str(game).lower() in bundled:  # noqa: PTH113 (never raises)
        return bundled[str(game).lower()]
    exists = os.path.exists(path)  # noqa: PTH110
    if _is_code_alone(path) if exists else MODULE_AND_NAME.fullmatch(str(game)):
        hint = "Only `balance`, `metagame` and `compare` take a simulator. Name it as in cards.py:game."
        raise file_error(path, "this names Python code, and not the rules of a game", hint)
    if not exists:
        hint = "Check the path." if path.suffix else suggest(path.name, bundled)
        raise file_error(path, "there is no such file or bundled game", f"{hint} `ludolab list` shows ours.")
    if path.is_dir():
        raise file_error(path, "this is a folder, not a game", "Name a rule file: a .txt or .sgdl.")
    return path


def _is_code_alone(path: Path) -> bool:
    """A Python module may hold a VGDL game in a string."""
    return path.suffix.lower() == ".py" and "SpriteSet" not in read_text(path).content


def listed_games(games: Given | Iterable[Given]) -> list[Given | str]:
    """One game or several, as a list. A folder stands for its rule files, and their levels are left out."""
    listed: list[Any] = []
    for game in games if isinstance(games, Iterable) and not isinstance(games, str) else [games]:
        is_folder = isinstance(game, str | os.PathLike) and os.path.isdir(game)  # noqa: PTH112 (never raises)
        inside = sorted(map(str, Path(game).iterdir())) if is_folder else []  # type: ignore[arg-type]
        listed += [file for file in inside if _RULE_FILE.fullmatch(Path(file).name)] or [game]
    if not listed:
        raise UsageError("give at least one game")
    return without_levels(listed)


def as_text(given: Any, name: str) -> Any:
    """A `Text`, or a string with a line break, as if read from a file. Anything else stays as it is."""
    if isinstance(given, str) and "\n" in given:
        given = Text(name, given)
    if not isinstance(given, Text):
        return given
    # Standard input keeps each bad byte as a surrogate, which is not valid UTF-8 either.
    return decode_text(given.file, given.content.encode(errors="surrogatepass"))


def read_source(
    game: PathLike | Text,
    *,
    level: Level = None,
    set: Mapping[str, Value] | None = None,
    lenient: bool = False,
    dialect: str | None = None,
) -> Source:
    """Read a game's files without checking or building it.

    A `.sgdl` file is SGDL, and so is a sheet, whose classes fight under a template. Any other text is VGDL,
    unless it reads as SGDL.
    """
    game, level, settings = as_text(game, _UNNAMED), _plain_levels(level), _plain_settings(set or {})
    given = game
    if not isinstance(game, Text):
        game = find_game(game)
    path = Path(game.file) if isinstance(game, Text) else game
    is_sheet = path is game and path.suffix.lower() in (*sheets.SUFFIXES, *sheets.OTHER_SUFFIXES)
    is_sgdl = is_sheet or path.suffix.lower() == ".sgdl" or _reads_as_sgdl(game)
    if dialect and is_sgdl:
        raise UsageError(f"only VGDL has dialects, and {path.name} is SGDL")
    if is_sheet:
        from ludolab.sheets.combat import combat_source

        if level is not None:
            raise UsageError(f"{path.name} is a sheet, and has no levels")
        source = combat_source(given if isinstance(given, Sheet) else path)
    elif is_sgdl:
        from ludolab.sgdl import loading as sgdl
        from ludolab.sheets.linking import linked

        source = without_linked_folders(linked(sgdl.read_source(game, level=level)))
    else:
        from ludolab.vgdl import loading as vgdl

        source = vgdl.read_source(game, level=level, lenient=lenient, dialect=dialect)
    if settings and "sheets" in source.options:
        from ludolab.sheets.formulas import DerivedStats

        settings = DerivedStats.of(source)(settings, {})
    name = source.name.strip("<>") if str(path) in (_UNNAMED, STANDARD_INPUT) else source.name
    return replace(source, name=name, settings=settings)


def _reads_as_sgdl(game: Path | Text) -> bool:
    content = (game if isinstance(game, Text) else read_text(game)).content
    return "SpriteSet" not in content and bool(_SGDL_LINE.search(content))


def plain(value: Any) -> Any:
    """NumPy's scalars as Python's, which JSON and the checkers know."""
    return value.item() if hasattr(value, "item") and not getattr(value, "shape", ()) else value


def _plain_settings(settings: Mapping[str, Value]) -> dict[str, Value]:
    if not hasattr(settings, "items") or not all(isinstance(name, str) for name, _ in settings.items()):
        raise UsageError(f"set takes names and values, as in {{'Archer.health': 7}}, not {settings!r}")
    return {name: plain(value) for name, value in settings.items()}


def _plain_levels(level: Level) -> Level:
    if level is None:
        return None
    several = isinstance(level, Iterable) and not isinstance(level, str)
    chosen = [as_text(plain(one), "<level>") for one in (level if several else [level])]  # type: ignore[union-attr]
    if not chosen or not all(isinstance(one, int | str | os.PathLike | Text) for one in chosen):
        raise UsageError(f"level takes a path, a text, a number from 0, or several of them, not {level!r}")
    return [int(one) if isinstance(one, str) and one.isdecimal() else one for one in chosen]


def load(
    game: PathLike | Text,
    *,
    level: Level = None,
    set: Mapping[str, Value] | None = None,
    lenient: bool = False,
    dialect: str | None = None,
) -> "Game":
    """Load a game from a path or from its text, or a bundled one by name.

    Args:
        game: a string with a line break is a text, and so is any `Text(name, content)`.
        level: a level's path, text or number, or several. By default, every `NAME_lvlN.txt` beside the game.
        set: new values for parameters, such as `{"Archer.health": 7}`.
        lenient: recover from mistakes in a VGDL file as GVGAI does, with a warning for each.
        dialect: the VGDL dialect to read, where the file itself does not show it.

    Raises:
        InputError: with all of the file's mistakes.
    """
    from ludolab.arena.building import build

    return build(read_source(game, level=level, set=set, lenient=lenient, dialect=dialect))


def as_game(game: GameLike | Text) -> "Game":
    from ludolab.core.game import Game

    return game if isinstance(game, Game) else load(game)


def named_apart(sources: Sequence[Source]) -> list[Source]:
    """Games that share a name, numbered in the order given. Their folders must not show in a report."""
    counts, seen = Counter(source.name for source in sources), Counter[str]()
    renamed = []
    for source in sources:
        seen[source.name] += 1
        name = f"{source.name} ({seen[source.name]})" if counts[source.name] > 1 else source.name
        renamed.append(replace(source, name=name))
    return renamed
