"""Digests that tie a job's result to the texts and sheets that it was made from.

File names are left out, so that saving a game under another name keeps its results up to date.
"""

import hashlib
import json

from ludolab.core.source import Source
from ludolab.languages import language
from ludolab.studio.sheets import links


def game_digest(source: Source) -> str:
    """Changes when the rules, a level or a sheet changes."""
    texts = [text.content for text in (source.rules, *source.levels)]
    return _digest(source, texts, [link["digest"] for link in links(source)])


def rules_digest(source: Source) -> str:
    """Ignores levels, maps and lines of comment. A generated level stays valid when only those change."""
    maps = language(source.language).map_lines(source)
    lines = (line for number, line in enumerate(source.rules.content.split("\n"), 1) if number not in maps)
    return _digest(source, [line for line in lines if line.strip()[:1] not in ("", "#")])


def _digest(source: Source, *parts: list[str]) -> str:
    reading = [source.language, dict(source.settings), *map(source.options.get, ("lenient", "dialect"))]
    return hashlib.blake2b(json.dumps([reading, parts]).encode(), digest_size=12).hexdigest()
