"""The fenced blocks of a Markdown page, such as a language model's reply."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"^[ \t]*+(?:```|~~~).*+\n?", re.MULTILINE)


def fenced_blocks(content: str) -> Iterator[tuple[str, int]]:
    """Each block's text, and the number of lines above it. The last may have been cut off."""
    fences, line, counted = _FENCE.finditer(content), 0, 0
    for opening in fences:
        closing = next(fences, None)
        line, counted = line + content.count("\n", counted, opening.end()), opening.end()
        yield content[opening.end() : closing.start() if closing else None], line
