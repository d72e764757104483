"""Finding a game's files."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import read_text
from ludolab.core.source import Source

Choice = int | str | os.PathLike[str]

GAMES = Path(__file__).with_name("games")


def read_source(path: str | os.PathLike[str], level: Choice | Sequence[Choice] | None = None) -> Source:
    """A rule file with any NAME_lvlN.txt beside it, or with the maps given by path or by number."""
    rules, file = read_text(path), Path(path)
    numbered = {
        int(match[1]): found
        for found in file.parent.glob(f"{glob.escape(file.stem)}_lvl*.txt")
        if (match := re.fullmatch(r"_lvl([0-9]+)", found.stem.removeprefix(file.stem)))
    }
    if level is None:
        level = sorted(numbered)
    elif level in (0, [0]) and not numbered:  # the map in the rule file
        level = []
    levels = []
    for choice in level if isinstance(level, Sequence) and not isinstance(level, str) else [level]:
        if isinstance(choice, int) and choice not in numbered:
            known = f"It has: {', '.join(map(str, sorted(numbered)))}." if numbered else "Give a map's path."
            raise UsageError(f"{file} has no level {choice}. {known}")
        levels.append(numbered[choice] if isinstance(choice, int) else choice)
    return Source("sgdl", file.stem, rules, tuple(map(read_text, levels)))
