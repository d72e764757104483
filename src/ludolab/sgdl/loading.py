"""Finding a game's files."""

import glob
import os
import re
from pathlib import Path

from ludolab.core.files import read_text
from ludolab.core.source import Source

GAMES = Path(__file__).with_name("games")


def read_source(path: str | os.PathLike[str], level: str | os.PathLike[str] | None = None) -> Source:
    """A rule file with its levels: the map file given, else any NAME_lvlN.txt beside it."""
    rules, file = read_text(path), Path(path)
    numbered = {
        int(match[1]): found
        for found in file.parent.glob(f"{glob.escape(file.stem)}_lvl*.txt")
        if (match := re.fullmatch(r"_lvl([0-9]+)", found.stem.removeprefix(file.stem)))
    }
    levels = [level] if level is not None else [numbered[number] for number in sorted(numbered)]
    return Source("sgdl", file.stem, rules, tuple(map(read_text, levels)))
