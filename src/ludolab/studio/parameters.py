"""A game's parameters as the Parameters tab shows them, and new values written into the rules."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ludolab.arena.building import build
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game, Parameter
from ludolab.core.source import Source, Value
from ludolab.sgdl import tree
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.printer import literal_text
from ludolab.studio.sheets import links, own_text
from ludolab.vgdl import checker, tuning


def list_parameters(source: Source) -> list[dict[str, Any]]:
    """Each parameter's name, value and range, and the sheet that holds it, if any."""
    if source.language == "sgdl":
        game = build(source)
        found, percentages = game.parameters, _percentages(game)
    else:  # it is not built, since a game with no level yet has parameters too
        found = tuple(Parameter(*tunable) for tunable in checker.analyse(source).rules.tunables)
        percentages = set()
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
    if source.language == "sgdl":
        game = SgdlGame(source)
        if name in _percentages(game) and value[-1:] in set("0123456789."):
            value += "%"
        return own_text(source, game.with_values({name: value}).text())
    checker.analyse(replace(source, settings={name: value}))
    return tuning.rewrite(source.rules, {name: value}, source.options.get("dialect"))


def _percentages(game: Game) -> set[str]:
    assert isinstance(game, SgdlGame)
    return {name for name, constant in game.analysis.ontology.constants.items() if constant.literal.percent}
