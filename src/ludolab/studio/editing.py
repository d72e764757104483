"""What the editor asks of a game's text: its words, its mistakes, and its parameters."""

import difflib
import re
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from ludolab.api.checking import GameCheck, check_source
from ludolab.arena.building import build
from ludolab.core.diagnostics import Diagnostic, InputError, UsageError
from ludolab.core.game import Parameter
from ludolab.core.source import Source
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.semantics.functions import FUNCTIONS
from ludolab.studio.drafts import Draft
from ludolab.studio.folder import Folder
from ludolab.studio.sheets import links, own_text
from ludolab.vgdl import checker, tuning, vocabulary
from ludolab.vgdl.layout import GAME_HEADERS, SECTIONS

MOST_DIAGNOSTICS = 200
_SUGGESTION = re.compile(r"Did you mean '([^']+)'\?")


def words() -> dict[str, dict[str, list[str]]]:
    """Each language's words by sort, for highlighting and completion."""
    grammar = files("ludolab.sgdl").joinpath("grammar.lark").read_text(encoding="utf-8")
    return {
        "vgdl": {
            "keywords": [*GAME_HEADERS, *SECTIONS],
            "classes": [*vocabulary.CLASSES, *vocabulary.TERMINATIONS],
            "functions": list(vocabulary.EFFECTS),
            "constants": [*vocabulary.COLOURS, *vocabulary.DIRECTIONS, "True", "False", "EOS", "TIME"],
        },
        "sgdl": {
            "keywords": sorted(set(re.findall(r'"([a-z]+)"', grammar)) - {"true", "false"}),
            "classes": [],
            "functions": list(FUNCTIONS),
            "constants": ["true", "false", "self", "it", "none"],
        },
    }


def diagnose(folder: Folder, draft: Draft) -> dict[str, Any]:
    """A draft's mistakes. `sheets` tells one state of its sheets from another."""
    try:
        source = folder.source(draft)
        found, sheets = check_source(source), "".join(link["digest"] for link in links(source))
    except InputError as error:
        found, sheets = GameCheck(draft.files[0].name, error.diagnostics), ""
    errors_first = sorted(found.diagnostics, key=lambda one: one.severity != "error")
    shown = [{**one.to_json(), "fix": _fix(one)} for one in errors_first[:MOST_DIAGNOSTICS]]
    return {"ok": found.ok, "dialect": found.dialect, "diagnostics": shown, "sheets": sheets}


def _fix(diagnostic: Diagnostic) -> str | None:
    """The word to put in place of the marked one, where the hint suggests a respelling of just that."""
    start = diagnostic.span.column - 1
    marked, suggestion = (
        diagnostic.quote[start:][: diagnostic.span.length],
        _SUGGESTION.match(diagnostic.hint),
    )
    if suggestion and f"'{marked}'" in diagnostic.message:
        return suggestion[1] if difflib.get_close_matches(marked.lower(), [suggestion[1].lower()]) else None
    return None


def parameters(source: Source) -> list[dict[str, Any]]:
    if source.language == "sgdl":
        found = build(source).parameters
    else:  # a game with no level yet has parameters too
        found = tuple(Parameter(*tunable) for tunable in checker.analyse(source).rules.tunables)
    sheets = {name: Path(link["path"]).name for link in links(source) for name in link["cells"]}
    return [
        {
            "name": one.name,
            "value": one.value,
            "range": [*one.choices[:1], *one.choices[-1:]],
            "sheet": sheets.get(one.name),
        }
        for one in found
    ]


def with_value(source: Source, name: str, value: str) -> str:
    """The rules with one parameter changed, and their comments and layout kept."""
    if source.settings:
        raise UsageError("this game was opened with --set. Open it without, to change its parameters here.")
    if source.language == "sgdl":
        return own_text(source, SgdlGame(source).with_values({name: value}).text())
    checker.analyse(replace(source, settings={name: value}))
    return tuning.rewrite(source.rules, {name: value}, source.options.get("dialect"))
