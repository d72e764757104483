"""From paths to a `Source`: reads a game file and finds its levels."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text, read_text
from ludolab.core.source import Source, Value
from ludolab.vgdl import dialects
from ludolab.vgdl.embedded import embedded_levels

PathLike = str | os.PathLike[str]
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
        levels = embedded_levels(rules) or tuple(map(read_text, levels_beside(path)))
    else:
        chosen = level if isinstance(level, Sequence) and not isinstance(level, str) else [level]
        levels = tuple(_level(choice, rules) for choice in chosen)
    return Source("vgdl", Path(path).stem, rules, levels, options=options)


def levels_beside(path: PathLike) -> list[Path]:
    """`NAME_lvl0.txt` and so on, in numeric order."""
    game = Path(path)
    pattern = re.compile(re.escape(game.stem) + _LEVEL_SUFFIX, re.IGNORECASE)
    try:
        names = os.listdir(game.parent)  # noqa: PTH208 (a Path for each of thousands of files is slow)
    except OSError:
        return []
    numbered = sorted((int(match[1]), name) for name in names if (match := pattern.fullmatch(name)))
    return [game.with_name(name) for _, name in numbered]


def without_levels(paths: Sequence[PathLike]) -> list[PathLike]:
    """The games among the files that a shell pattern such as `games/*.txt` gives."""
    stems = {os.path.splitext(path)[0] for path in paths}  # noqa: PTH122
    suffix = re.compile(_LEVEL_SUFFIX + "$", re.IGNORECASE)
    return [
        path
        for path in paths
        if suffix.sub("", os.fspath(path)) not in stems or not suffix.search(os.fspath(path))
    ]


def _level(choice: LevelChoice, rules: Text) -> Text:
    if isinstance(choice, Text):
        return choice
    if isinstance(choice, str) and choice.isdecimal() and not Path(choice).is_file():
        choice = int(choice)
    if not isinstance(choice, int):
        text = read_text(choice)
        return next(iter(embedded_levels(text)), text)
    own: dict[int, Text | Path] = dict(enumerate(embedded_levels(rules)))
    own = own or {int(re.findall("[0-9]+", path.name)[-1]): path for path in levels_beside(rules.file)}
    if choice not in own:
        known = f"It has: {', '.join(map(str, own))}." if own else "Give the path of a level file."
        raise UsageError(f"{rules.file} has no level {choice}. {known}")
    found = own[choice]
    return found if isinstance(found, Text) else read_text(found)
