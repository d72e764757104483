"""A game's files with its changed constants written in: the rules, and the sheets that they read."""

from collections import defaultdict
from pathlib import Path

from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.tree import Number
from ludolab.sheets.book import Address, edited, read_book
from ludolab.sheets.linking import LINK, digest


def patched_files(game: SgdlGame) -> dict[str, str | bytes]:
    """By name, the rules first. They belong in one folder.

    If a sheet has changed or gone since it was read, the rules stand alone, with its old tables in them.
    """
    rules, record = f"{game.name}.sgdl", game.source.options.get("sheets")
    alone: dict[str, str | bytes] = {rules: game.text()}
    if not record:
        return alone
    lines = game.text().split("\n")[: record["lines"]]
    values = {one.name: one.value for one in game.parameters if one.name in game.source.settings}
    constants, cells = game.analysis.ontology.constants, [sheet["cells"] for sheet in record["files"]]
    if any(constants[name].literal.span.line > len(lines) for name in set(values).difference(*cells)):
        return alone  # a setting for an inherited value is in neither the rule file nor a sheet
    changed: dict[Path, dict[Address, Number]] = defaultdict(dict)
    for sheet in record["files"]:
        path, at = Path(sheet["path"]), sheet["line"] - 1
        link = LINK.fullmatch("".join(lines[at : at + 1]).removeprefix("# "))
        if not link or not path.is_file() or digest(path) != sheet["digest"]:
            return alone
        lines[at] = link.string[: link.start("file")] + path.name + link.string[link.end("file") :]
        changed[path] |= {
            Address(*address): value
            for name, address in sheet["cells"].items()
            if isinstance(value := values.get(name), Number)
        }
    names = [kind.name for kind in game.kinds]
    sheets = {path.name: edited(read_book(path), cells, names) for path, cells in changed.items()}
    return {rules: "\n".join([*lines, ""]), **sheets} if len(sheets) == len(changed) else alone
