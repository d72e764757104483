"""What the editor needs: each language's words, and the mistakes in a draft."""

import difflib
import re
from importlib.resources import files
from typing import Any

from ludolab.api.checking import GameCheck, check_source
from ludolab.core.diagnostics import Diagnostic, InputError
from ludolab.sgdl.semantics.functions import FUNCTIONS
from ludolab.studio.digests import game_digest, rules_digest
from ludolab.studio.drafts import Draft
from ludolab.studio.folder import Folder
from ludolab.vgdl import vocabulary
from ludolab.vgdl.sections import GAME_HEADERS, SECTIONS

MOST_DIAGNOSTICS = 200
_SUGGESTION = re.compile(r"Did you mean '([^']+)'\?")


def words() -> dict[str, dict[str, list[str]]]:
    """Each language's words by kind, for highlighting and completion."""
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
    """A draft's mistakes, and its digests with the sheets as they are on disk now."""
    source = draft.source()
    try:
        source = folder.source(draft)
        found = check_source(source)
    except InputError as error:
        found = GameCheck(draft.files[0].name, error.diagnostics)
    errors_first = sorted(found.diagnostics, key=lambda one: one.severity != "error")
    return {
        "ok": found.ok,
        "dialect": found.dialect,
        "diagnostics": [{**one.to_json(), "fix": _fix(one)} for one in errors_first[:MOST_DIAGNOSTICS]],
        "digests": {"game": game_digest(source), "rules": rules_digest(source)},
    }


def _fix(diagnostic: Diagnostic) -> str | None:
    """The correct spelling of the underlined word, if the diagnostic's hint suggests one."""
    start = diagnostic.span.column - 1
    marked, suggestion = (
        diagnostic.quote[start:][: diagnostic.span.length],
        _SUGGESTION.match(diagnostic.hint),
    )
    if suggestion and f"'{marked}'" in diagnostic.message:
        return suggestion[1] if difflib.get_close_matches(marked.lower(), [suggestion[1].lower()]) else None
    return None
