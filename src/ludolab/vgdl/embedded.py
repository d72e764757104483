"""Finds a game and its levels inside a Python module or a Markdown page, without running anything."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ludolab.core.files import Text

MAX_BLOCKS = 1000  # later ones are not looked at

_GAME_LINE = re.compile(r"^[ \t]*+(BasicGame|GameSpace)\b", re.MULTILINE)
_STARTS_AS_GAME = re.compile(r"(?:\s++|#.*+)*+(?:BasicGame|GameSpace)\b")
_FENCE = re.compile(r"^[ \t]*+(?:```|~~~).*+\n?", re.MULTILINE)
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


def game_text(content: str) -> tuple[str, bool]:
    """The first game in a text, with each line at its own number, and whether it was in a Python string."""
    blocks = _blocks(content)
    game = next(filter(_is_game, blocks), None)
    if game is None:
        return content, False
    parts = [game]
    for block in blocks:  # a shared part is not a whole game, so follow the first string that extends it
        if block.base and block.base == parts[-1].name and block.line > parts[-1].line:
            parts.append(block)
    return _in_place(parts), game.in_python


def embedded_levels(text: Text) -> tuple[Text, ...]:
    """The blocks beside a game that are named like levels or, failing those, shaped like levels."""
    blocks = _blocks(text.content)
    others = [block for block in blocks if block.body.strip() and not (_is_game(block) or block.base)]
    named = [block for block in others if _LEVEL_NAME.search(block.name)]
    shaped = [block for block in others if _is_grid(block.body) and (block.name or not block.in_python)]
    return tuple(Text(text.file, _in_place([block]).rstrip(" \t")) for block in named or shaped)


def _in_place(blocks: Iterable[_Block]) -> str:
    text = ""
    for block in blocks:
        text += "\n" * (block.line - text.count("\n")) + block.body
    return text


def _is_game(block: _Block) -> bool:
    return "SpriteSet" in block.body and bool(_GAME_LINE.search(block.body))


def _is_grid(body: str) -> bool:
    """Whether rows are about equally long: typed levels are often a little off."""
    rows = [row for row in body.split("\n") if row.strip()]
    lengths = [len(row) for row in rows]
    return max(lengths) - min(lengths) <= 2 and (len(rows) > 1 or " " not in rows[0].strip())


def _blocks(content: str) -> list[_Block]:
    """The blocks of a text that holds a game in one of them; else none."""
    if _STARTS_AS_GAME.match(content):
        return []
    for find in (_fenced, _quoted):
        blocks = list(itertools.islice(find(content), MAX_BLOCKS))
        if any(map(_is_game, blocks)):
            return blocks
    return []


def _fenced(content: str) -> Iterator[_Block]:
    fences = _FENCE.finditer(content)
    for opening in fences:
        closing = next(fences, None)
        body = content[opening.end() : closing.start() if closing else None]
        yield _Block(body, content.count("\n", 0, opening.end()))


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
