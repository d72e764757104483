"""From a game's file or text to a `Source`, with its maps."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ludolab.core.files import Text, read_text
from ludolab.core.levels import LevelChoice, PathLike, chosen_levels, level_files
from ludolab.core.markdown import fenced_blocks
from ludolab.core.source import Source

GAMES = Path(__file__).with_name("games")
_ACTION = re.compile(r"^[ \t]*+action \w", re.MULTILINE)


def read_source(game: PathLike | Text, level: LevelChoice | Sequence[LevelChoice] | None = None) -> Source:
    """Read a game with any NAME_lvlN.txt beside it, or with the maps given by number, by path or as text."""
    rules = game if isinstance(game, Text) else read_text(game)
    file = Path(rules.file)
    own = {} if isinstance(game, Text) else level_files(file.parent, file.stem)
    if level in (0, [0]) and not own:  # the map in the rule file
        level = None
    return Source("sgdl", file.stem, _without_prose(rules), chosen_levels(rules, own, level))


def _without_prose(rules: Text) -> Text:
    """All that stands around a fenced game becomes comments, so that no line moves or is lost."""
    for block, above in fenced_blocks(rules.content):
        if _ACTION.search(block):
            inside = range(above, above + len(block.removesuffix("\n").split("\n")))
            lines = enumerate(rules.content.split("\n"))
            commented = (line if index in inside or not line else f"# {line}" for index, line in lines)
            return replace(rules, content="\n".join(commented))
    return rules
