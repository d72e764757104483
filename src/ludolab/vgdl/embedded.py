"""Finds a game and its levels inside a Python module or a Markdown page, without running anything."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ludolab.core.files import Text

_GAME_LINE = re.compile(r"^[ \t]*(BasicGame|GameSpace)\b", re.MULTILINE)
_FIRST_WORDS = re.compile(r"(?:\s++|#.*+)*+(?:BasicGame|GameSpace)\b")
_FENCE = re.compile(r"^[ \t]*+(?:```|~~~).*+\n?", re.MULTILINE)
_QUOTES = re.compile(r"#.*+|(?:\b(\w++)[ \t]*+=[ \t]*+\w?)?(\"\"\"|''')(?:\\\n)?")
_LEVEL_NAME = re.compile(r"level|lvl|map|maze", re.IGNORECASE)


class Block(NamedTuple):
    """A fenced block or a triple-quoted string."""

    start: int
    end: int
    name: str  # the variable that it is assigned to
    is_python: bool

    def in_place(self, content: str) -> str:
        """Its text, pushed down to the line at which it stands in the file."""
        return "\n" * content.count("\n", 0, self.start) + content[self.start : self.end]


def game_block(content: str) -> Block | None:
    """The first block that holds a game, or None if the text itself is the game."""
    if _FIRST_WORDS.match(content):
        return None
    return next((block for block in _blocks(content) if _is_game(content[block.start : block.end])), None)


def embedded_levels(text: Text) -> tuple[Text, ...]:
    """The blocks beside the game that are named like levels or, failing those, shaped like levels."""
    if game_block(text.content) is None:
        return ()
    named, shaped = [], []
    for block in _blocks(text.content):
        body = text.content[block.start : block.end]
        rows = [row for row in body.split("\n") if row.strip()]
        if not rows or _is_game(body):
            continue
        if _LEVEL_NAME.search(block.name):
            named.append(block)
        elif _is_grid(rows) and (block.name or not block.is_python):
            shaped.append(block)
    return tuple(Text(text.file, block.in_place(text.content).rstrip(" \t")) for block in named or shaped)


def _is_game(body: str) -> bool:
    return "SpriteSet" in body and bool(_GAME_LINE.search(body))


def _is_grid(rows: list[str]) -> bool:
    """Whether rows are about equally long: typed levels are often a little off."""
    lengths = [len(row) for row in rows]
    return max(lengths) - min(lengths) <= 2 and (len(rows) > 1 or " " not in rows[0].strip())


def _blocks(content: str) -> Iterator[Block]:
    fences = list(_FENCE.finditer(content))
    for fence, closing in zip(fences[::2], [*fences[1::2], None], strict=False):
        yield Block(fence.end(), closing.start() if closing else len(content), "", False)
    position = 0
    while not fences and (opening := _QUOTES.search(content, position)):
        position = opening.end()
        if opening[2]:
            end = content.find(opening[2], position)
            if end < 0:
                return
            yield Block(position, end, opening[1] or "", True)
            position = end + 3
