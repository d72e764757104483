"""A tuned game as text, as files, and as a diff."""

import difflib
import json
from collections.abc import Mapping
from pathlib import PurePath

from ludolab.core.game import Game
from ludolab.core.source import Value
from ludolab.languages import language
from ludolab.sgdl.game import SgdlGame
from ludolab.sheets.writing import patched_files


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
    return _diff(rule_text(old), rule_text(new))


def values_text(values: Mapping[str, Value]) -> str:
    """A simulator's parameters, as JSON."""
    return json.dumps(values, indent=1, ensure_ascii=False) + "\n"


def values_diff(old: Mapping[str, Value], new: Mapping[str, Value]) -> str:
    return _diff(values_text(old), values_text(new))


def _diff(old: str, new: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    return "\n".join(difflib.unified_diff(before, after, "before", "after", lineterm="", n=1))
