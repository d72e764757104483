"""Whatever is made to be passed on, such as a replay or a report, names files without their folders."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.source import Source

_PATH_KEYS = ("file", "path")  # wherever they stand in a source's JSON
_FOLDERS_OF_A_LINK = re.compile(r'(\bstats\b[^"\n]*(?:"[^"\n]*"\s+)?\bfrom\s+")[^"\n]*[/\\]')
# From the first word with a slash to the last slash before the name of a game, a level or a sheet.
_FOLDERS_OF_A_FILE = re.compile(
    r"""(?<![^\s'"])[^\s'"/\\]*[/\\](.*[/\\])?(?=[^/\\]*\.(txt|[sv]gdl|[ct]sv|xls|ods|numbers))""",
    re.IGNORECASE,
)


def files_of(source: Source) -> list[str]:
    """The paths of all that a game was read from: its rules, levels and sheets."""
    found: list[str] = []

    def note(path: str) -> str:
        found.append(path)
        return path

    _with_paths(source.to_json(), note)
    return found


def shareable_data(data: Any) -> Any:
    """JSON data that may hold sources, with each path cut down to the file's name."""
    return _with_paths(data, lambda path: PurePath(path).name)


def shareable_words(words: str) -> str:
    """A message without the folders of any game, level or sheet that it mentions."""
    return _FOLDERS_OF_A_FILE.sub("", words)


def shareable_source(source: Source) -> Source:
    return without_linked_folders(Source.from_json(shareable_data(source.to_json())))


def without_linked_folders(source: Source) -> Source:
    """Once a sheet has been read, a line such as `stats from "data/units.csv"` needs only its name."""
    content = _FOLDERS_OF_A_LINK.sub(r"\1", source.rules.content)
    return replace(source, rules=replace(source.rules, content=content))


def shareable_diagnostic(diagnostic: Diagnostic) -> Diagnostic:
    def cleaned(words: str) -> str:
        # The file's own folder goes first, since its first word may have no slash.
        return shareable_words(words.replace(f"{Path(diagnostic.file).parent}{os.sep}", os.sep))

    return replace(
        diagnostic,
        file="<folder>" if os.path.isdir(diagnostic.file) else Path(diagnostic.file).name,  # noqa: PTH112
        message=cleaned(diagnostic.message),
        hint=cleaned(diagnostic.hint),
        quote="" if _FOLDERS_OF_A_LINK.search(diagnostic.quote) else diagnostic.quote,
    )


def _with_paths(data: Any, change: Callable[[str], str]) -> Any:
    """A copy of JSON data with every path changed."""
    if isinstance(data, dict):
        return {
            key: change(value) if key in _PATH_KEYS and isinstance(value, str) else _with_paths(value, change)
            for key, value in data.items()
        }
    return [_with_paths(item, change) for item in data] if isinstance(data, list | tuple) else data
