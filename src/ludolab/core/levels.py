"""Finding a game's level files, and choosing among its levels."""

import functools
import os
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text, read_text

PathLike = str | os.PathLike[str]
LevelChoice = int | PathLike | Text
Named = TypeVar("Named", bound=PathLike | Text)

_LEVEL_FILE = re.compile(r"(?P<game>.*?)_?(?:lvl|level)_?(?P<number>[0-9]*)\.txt", re.IGNORECASE)
_CLOCK_TICK = 2  # seconds, on the coarsest file systems


def level_files(folder: Path, game: str) -> dict[int, Path]:
    """`GAME_lvl0.txt` and so on, in order of number. The game "" has `level.txt` and the like."""
    try:
        changed = folder.stat().st_mtime
        # A folder that has just changed may change again and keep its time stamp.
        index = _index if time.time() - changed > _CLOCK_TICK else _index.__wrapped__
        names = index(folder.absolute(), changed).get(game.lower(), {})
    except OSError:
        return {}
    return {number: folder / names[number] for number in sorted(names)}


@functools.lru_cache(maxsize=8)  # or reading a folder of n games would list it n times
def _index(folder: Path, _changed: float) -> dict[str, dict[int, str]]:
    index: dict[str, dict[int, str]] = {}
    for name in sorted(os.listdir(folder)):  # noqa: PTH208 (a Path for each of thousands of files is slow)
        if (match := _LEVEL_FILE.fullmatch(name)) and (match["number"] or not match["game"]):
            index.setdefault(match["game"].lower(), {})[int(match["number"] or 0)] = name
    return index


def without_levels(games: Sequence[Named]) -> list[Named]:
    """The games among the files that a shell pattern such as `games/*.txt` gives."""
    paths = ["" if isinstance(game, Text) else str(game) for game in games]
    stems = {os.path.splitext(path)[0] for path in paths}  # noqa: PTH122 (a bundled name is no Path)
    levels = [_LEVEL_FILE.fullmatch(path) for path in paths]
    return [
        game
        for game, level in zip(games, levels, strict=True)
        if not (level and level["number"] and level["game"] in stems)
    ]


def chosen_levels(
    rules: Text, own: Mapping[int, Text | Path], level: LevelChoice | Sequence[LevelChoice] | None
) -> tuple[Text, ...]:
    """All of a game's own levels, or else those given by number, by path or as text."""
    if level is None:
        level = list(own)
    texts = []
    for choice in level if isinstance(level, Sequence) and not isinstance(level, str) else [level]:
        if isinstance(choice, int) and choice not in own:
            known = f"It has: {', '.join(map(str, own))}." if own else "Give the path of a level file."
            raise UsageError(f"{rules.file} has no level {choice}. {known}")
        found = own[choice] if isinstance(choice, int) else choice
        texts.append(found if isinstance(found, Text) else read_text(found))
    return tuple(texts)
