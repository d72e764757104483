"""The fenced blocks of a Markdown page, such as a language model's reply."""

import re
from collections.abc import Iterator

# Tildes are also water in a level, so they count only at the margin, and never close a fence of backticks.
_OPENING = re.compile(r"^(?:[ \t]*+(`)``.*+|(~)~~++[ \w]*+$)\n?", re.MULTILINE)
_CLOSING = {"`": re.compile(r"^[ \t]*+```.*+", re.MULTILINE), "~": re.compile(r"^~~~++ *+$", re.MULTILINE)}


def fenced_blocks(content: str) -> Iterator[tuple[str, int]]:
    """Each block's text, and the number of lines above it. The last may have been cut off."""
    position = line = 0
    while opening := _OPENING.search(content, position):
        closing = _CLOSING[opening[1] or opening[2]].search(content, opening.end())
        line += content.count("\n", position, opening.end())
        block = content[opening.end() : closing.start() if closing else None]
        yield block, line
        position, line = closing.end() if closing else len(content), line + block.count("\n")
