"""Finding a game's level files, and choosing among its levels."""

import functools
import os
import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text, read_text

PathLike = str | os.PathLike[str]
LevelChoice = int | PathLike | Text
Named = TypeVar("Named")

VARIANT = re.compile(r"(.+)_desc_([0-9]+)")  # Tsividis et al. have a rule file for each level
_LEVEL_FILE = re.compile(r"(?P<game>.*?)_?(?:lvl|level)_?(?P<number>[0-9]*)\.txt")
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
        if level := _as_level(name):
            index.setdefault(level[0], {})[level[1]] = name
    return index


def _as_level(name: str) -> tuple[str, int] | None:
    """The game, in lower case, and the number that a level file's name gives."""
    match = _LEVEL_FILE.fullmatch(name.lower())
    return (
        (match["game"], int(match["number"] or 0))
        if match and (match["number"] or not match["game"])
        else None
    )


def without_levels(games: Sequence[Named]) -> list[Named]:
    """The games among the files that a shell pattern such as `games/*.txt` gives."""
    places = [os.path.split(str(game) if isinstance(game, str | os.PathLike) else "") for game in games]
    files = [(folder, name.lower(), _as_level(name)) for folder, name in places]
    stems = {(folder, os.path.splitext(name)[0]) for folder, name, _ in files if name}  # noqa: PTH122
    owners = stems | {(folder, variant[1]) for folder, stem in stems if (variant := VARIANT.fullmatch(stem))}
    rule_files = Counter(folder for folder, name, level in files if name and not level)
    owners |= {(folder, "") for folder, count in rule_files.items() if count == 1}
    return [
        game
        for game, (folder, _, level) in zip(games, files, strict=True)
        if not (level and (folder, level[0]) in owners)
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
