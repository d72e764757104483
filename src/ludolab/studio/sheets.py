"""Games whose stats come from spreadsheets. The page edits only the rules, and never a sheet."""

from pathlib import Path
from typing import Any, NamedTuple

from ludolab.api.patching import game_files
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.source import Source


class SheetCopy(NamedTuple):
    """A sheet with new values, and the line of the rules that reads it."""

    line: int
    original: Path
    content: bytes


def links(source: Source) -> list[dict[str, Any]]:
    """Each sheet that was read: its `path` and `digest`, the `line` that names it, and its `cells`."""
    return list(source.options.get("sheets", {}).get("files", ()))


def own_text(source: Source, text: str) -> str:
    """A version of a source's rules as their author wrote them: naming the sheets, without their tables."""
    if not links(source):
        return text
    lines = text.split("\n")[: source.options["sheets"]["lines"]]
    for link in links(source):
        lines[link["line"] - 1] = lines[link["line"] - 1].removeprefix("# ")
    return "\n".join([*lines, ""])


def changed_sheets(game: Game) -> list[SheetCopy]:
    """The sheets that hold a value which this game changes."""
    settings = game.source.settings.keys()
    changed = {link["path"] for link in links(game.source) if settings & link["cells"].keys()}
    files, copies = game_files(game), []
    for link in links(game.source):
        if link["path"] in changed:
            path = Path(link["path"])
            if not isinstance(content := files.get(path.name), bytes):
                raise UsageError(
                    f"{path.name} changed during the search, or shares its name with another sheet"
                )
            copies.append(SheetCopy(link["line"], path, content))
    return copies
