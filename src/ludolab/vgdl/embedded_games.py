"""Finds a game and its levels inside a Python module or a Markdown page, without running anything."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ludolab.core.files import Text
from ludolab.core.markdown import fenced_blocks

MAX_BLOCKS = 1000  # later ones are not looked at
WALL_ROW = re.compile(r"([^\s=~`*_-])\1{3,}+")  # unlike a line that Markdown rules off

_STARTS_AS_GAME = re.compile(r"(?:\s++|#.*+)*+(?:BasicGame|GameSpace)\b")
_SECTION = re.compile(r"^[ \t]*+(\w+Set|LevelMapping)\b", re.MULTILINE)
_ASSIGNMENT = r"\b(?P<name>\w++)[ \t]*+=[ \t]*+(?:(?P<base>\w++)[ \t]*+\+[ \t]*+)?\w?"
_STRING = re.compile(rf"#.*+|(?:{_ASSIGNMENT})?(?P<quotes>\"\"\"|''')(?:\\\n)?")
_LEVEL_NAME = re.compile(r"level|lvl|map|maze", re.IGNORECASE)


class _Block(NamedTuple):
    """A fenced block, or a triple-quoted string in `name = base + "..."`."""

    body: str
    line: int  # the lines above it
    in_python: bool = False
    name: str = ""
    base: str = ""

    @property
    def sections(self) -> set[str]:
        return set(_SECTION.findall(self.body))


def game_text(content: str) -> tuple[str, bool]:
    """The first game in a text, with each line at its own number, and whether it was in a Python string."""
    blocks = _blocks(content)
    game = next(filter(_is_game, blocks), None)
    if game is None:
        return content, False
    parts = [game]
    for block in blocks[blocks.index(game) + 1 :]:
        if game.in_python:  # a shared part is not a whole game, so follow the first string that extends it
            goes_on = bool(block.base) and block.base == parts[-1].name
        else:  # a reply may give each section a block of its own
            goes_on = bool(block.sections) and all(block.sections.isdisjoint(part.sections) for part in parts)
        if goes_on:
            parts.append(block)
    return _in_place(parts), game.in_python


def embedded_levels(text: Text) -> tuple[Text, ...]:
    """The blocks beside a game that are named like levels or, failing those, shaped like levels."""
    blocks = _blocks(text.content)
    others = [block for block in blocks if block.body.strip() and not (block.sections or block.base)]
    named = [block for block in others if _LEVEL_NAME.search(block.name)]
    shaped = [block for block in others if _is_grid(block.body) and (block.name or not block.in_python)]
    return tuple(Text(text.file, _in_place([block]).rstrip(" \t")) for block in named or shaped)


def _in_place(blocks: Iterable[_Block]) -> str:
    text = ""
    for block in blocks:
        text += "\n" * (block.line - text.count("\n")) + block.body
    return text


def _is_game(block: _Block) -> bool:
    return "SpriteSet" in block.body and ">" in block.body


def _is_grid(body: str) -> bool:
    """Whether a block begins with a wall, or has rows of about equal length, as levels typed by hand do."""
    rows = [row for row in body.split("\n") if row.strip()]
    if len(rows) > 2 and WALL_ROW.fullmatch(rows[0].strip()):
        return True
    lengths = [len(row) for row in rows]
    return max(lengths) - min(lengths) <= 2 and (len(rows) > 1 or " " not in rows[0].strip())


def _blocks(content: str) -> list[_Block]:
    """The blocks of a text that holds a game in one of them; else none."""
    if "SpriteSet" not in content or _STARTS_AS_GAME.match(content):
        return []
    fenced = (_Block(*block) for block in fenced_blocks(content))
    for found in (_quoted(content), fenced):  # in this order, since a fence may hold Python
        blocks = list(itertools.islice(found, MAX_BLOCKS))
        if any(map(_is_game, blocks)):
            return blocks
    return []


def _quoted(content: str) -> Iterator[_Block]:
    position = 0
    while opening := _STRING.search(content, position):
        position = opening.end()
        if opening["quotes"]:
            end = content.find(opening["quotes"], position)
            if end < 0:
                return
            line = content.count("\n", 0, position)
            yield _Block(content[position:end], line, True, opening["name"] or "", opening["base"] or "")
            position = end + len(opening["quotes"])
