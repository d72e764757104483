"""A game's parameters as the Parameters tab shows them, and new values written into the rules."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ludolab.core.diagnostics import UsageError
from ludolab.core.source import Source, Value
from ludolab.languages import language
from ludolab.sgdl import tree
from ludolab.sgdl.printer import literal_text
from ludolab.studio.sheets import links, own_text


def list_parameters(source: Source) -> list[dict[str, Any]]:
    """Each parameter's name, value and range, and the sheet that holds it, if any."""
    own = language(source.language)
    found, percentages = own.parameters(source), own.percentages(source)
    sheets = {name: Path(link["path"]).name for link in links(source) for name in link["cells"]}

    def shown(name: str, value: Value) -> Value:
        return literal_text(tree.Literal(float(value), percent=True)) if name in percentages else value

    return [
        {
            "name": one.name,
            "value": shown(one.name, one.value),
            "range": [shown(one.name, end) for end in (*one.choices[:1], *one.choices[-1:])],
            "sheet": sheets.get(one.name),
        }
        for one in found
    ]


def with_value(source: Source, name: str, value: str) -> str:
    """The rules with one parameter changed, and their comments and layout kept.

    A parameter that is written as a percentage takes a percentage, with or without the sign.
    """
    if source.settings:
        raise UsageError("this game was opened with --set. Open it without, to change its parameters here.")
    own = language(source.language)
    own.parameters(source)  # raises if the rules have a mistake
    if name in own.percentages(source) and value[-1:] in set("0123456789."):
        value += "%"
    changed = replace(source, settings={name: value})
    own.parameters(changed)  # raises if the value is wrong
    return own_text(source, own.rule_text(changed))
