"""A tuned game as files, written where they replace nothing."""

import difflib
import itertools
import os
from collections.abc import Mapping
from pathlib import Path, PurePath

from ludolab.core.files import write_file
from ludolab.core.game import Game
from ludolab.languages import language
from ludolab.sgdl.game import SgdlGame
from ludolab.sheets.writing import patched_files

Files = Mapping[str, str | bytes]


def rule_text(game: Game) -> str:
    """The rules with the game's settings written in, and their comments and layout kept."""
    return language(game.source.language).rule_text(game.source)


def game_files(game: Game) -> dict[str, str | bytes]:
    """The rules, then any sheets and levels, under names by which they find each other."""
    levels = {
        f"{game.name}_lvl{number}.txt": level.content for number, level in enumerate(game.source.levels)
    }
    if isinstance(game, SgdlGame):  # only its rules can read sheets
        return {**patched_files(game), **levels}
    return {PurePath(game.source.rules.file).name: rule_text(game), **levels}


def rule_diff(old: Game, new: Game) -> str:
    before, after = (rule_text(game).splitlines() for game in (old, new))
    return "\n".join(difflib.unified_diff(before, after, "before", "after", lineterm="", n=1))


def write_beside(folder: str | os.PathLike[str], name: str, files: Files) -> list[Path]:
    """Write into `folder/name` or, if someone's other files are there, into `name-2` and so on."""
    places = (Path(folder) / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
    place = next(
        place
        for place in places
        if not any(_differs(place / file, content) for file, content in files.items())
    )
    return [write_file(place / file, content) for file, content in files.items()]


def _differs(path: Path, content: str | bytes) -> bool:
    if path.parent.is_file() or path.is_dir():
        return True
    return path.exists() and path.read_bytes() != (content.encode() if isinstance(content, str) else content)
