"""From paths to a `Source`: reads a game file and finds its levels."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text, read_text
from ludolab.core.source import Source, Value
from ludolab.vgdl import dialects
from ludolab.vgdl.embedded import embedded_levels

PathLike = str | os.PathLike[str]
AnyPath = TypeVar("AnyPath", bound=PathLike)
LevelChoice = int | PathLike | Text
_LEVEL_SUFFIX = r"_?(?:lvl|level)_?([0-9]+)\.txt"


def read_source(
    path: PathLike,
    level: LevelChoice | Sequence[LevelChoice] | None = None,
    *,
    lenient: bool = False,
    dialect: str | None = None,
) -> Source:
    """Read a game with all its own levels, or with those given by path, by number from 0, or as text."""
    rules = read_text(path)
    options: dict[str, Value] = {"lenient": True} if lenient else {}
    if dialect is not None:
        options["dialect"] = dialects.named(dialect).name
    if level is None:
        levels = embedded_levels(rules) or tuple(map(read_text, levels_beside(path).values()))
    else:
        chosen = level if isinstance(level, Sequence) and not isinstance(level, str) else [level]
        levels = tuple(_level(choice, rules) for choice in chosen)
    return Source("vgdl", Path(path).stem, rules, levels, options=options)


def levels_beside(path: PathLike) -> dict[int, Path]:
    """A game's level files in order of number: `NAME_lvl0.txt` and so on, or else `level.txt`."""
    game = Path(path)
    try:
        names = os.listdir(game.parent)  # noqa: PTH208 (a Path for each of thousands of files is slow)
    except OSError:
        return {}
    patterns = [re.escape(game.stem) + _LEVEL_SUFFIX, r"level_?([0-9]*)\.txt"]
    if variant := re.fullmatch(r"(.+)_desc_([0-9]+)", game.stem):  # Tsividis et al. have rules for each level
        patterns.insert(1, rf"{re.escape(variant[1])}_lvl({variant[2]})\.txt")
    for pattern in patterns:
        matches = map(re.compile(pattern, re.IGNORECASE).fullmatch, names)
        if found := sorted((int(match[1] or 0), match[0]) for match in matches if match):
            return {number: game.with_name(name) for number, name in found}
    return {}


def without_levels(paths: Sequence[AnyPath]) -> list[AnyPath]:
    """The games among the files that a shell pattern such as `games/*.txt` gives."""
    games = {os.path.splitext(str(path))[0] for path in paths}  # noqa: PTH122 (a bundled name is no Path)
    level = re.compile(f"(.*?){_LEVEL_SUFFIX}", re.IGNORECASE)
    return [path for path in paths if not ((match := level.fullmatch(str(path))) and match[1] in games)]


def _level(choice: LevelChoice, rules: Text) -> Text:
    if isinstance(choice, Text):
        return choice
    if not isinstance(choice, int):
        text = read_text(choice)
        return next(iter(embedded_levels(text)), text)
    own: Mapping[int, Text | Path] = dict(enumerate(embedded_levels(rules))) or levels_beside(rules.file)
    if choice not in own:
        known = f"It has: {', '.join(map(str, own))}." if own else "Give the path of a level file."
        raise UsageError(f"{rules.file} has no level {choice}. {known}")
    found = own[choice]
    return found if isinstance(found, Text) else read_text(found)
