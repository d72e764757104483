"""A game's files with its changed constants written in: the rules, and the sheets that they read."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.tree import Number
from ludolab.sheets.editing import Edit, edited
from ludolab.sheets.linking import LINK
from ludolab.sheets.numbers import plain
from ludolab.sheets.tabs import Address, digest, read_book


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
    changed: dict[tuple[Path, str | None], dict[Address, Edit]] = defaultdict(dict)
    for sheet in record["files"]:
        path, at = Path(sheet["path"]), sheet["line"] - 1
        link = LINK.fullmatch("".join(lines[at : at + 1]).removeprefix("# "))
        if not link or not path.is_file() or digest(path) != sheet["digest"]:
            return alone
        lines[at] = link.string[: link.start("file")] + path.name + link.string[link.end("file") :]
        take, spans = sheet.get("take"), sheet.get("spans", ())
        edits = changed[path, sheet.get("decimal")]
        for name, address in sheet["cells"].items():
            if isinstance(value := values.get(name), Number):
                cell, keyword = Address(*address), sheet.get("keywords", {}).get(name)
                amounts = {**(edits.get(cell, Edit(0)).keywords or {}), keyword: value} if keyword else None
                edits[cell] = Edit(value, take, name in spans, amounts)
        if sheet is record["files"][0]:
            edits |= {address: Edit(value, take) for address, value in _copies(record, values)}
    names = {kind.name for kind in game.kinds}
    sheets = {
        path.name: edited(read_book(path, mark), edits, names) for (path, mark), edits in changed.items()
    }
    return {rules: "\n".join([*lines, ""]), **sheets} if len(sheets) == len(changed) else alone


def _copies(record: Mapping[str, Any], values: Mapping[str, Any]) -> Iterator[tuple[Address, float]]:
    """New values for the cells that repeat others, as a typed DPS does. The copy must agree with itself."""
    for address, value, inputs in record.get("copies", ()):
        if values.keys() & inputs:
            ratios = ((values.get(name, old) / old) ** power for name, (old, power) in inputs.items())
            exact = value * math.prod(ratios)
            is_twin = [power for _, power in inputs.values()] == [1]
            yield Address(*address), plain(exact if is_twin else float(f"{exact:.3g}"))
