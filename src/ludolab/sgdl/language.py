"""SGDL as a `Language`. The compiler is imported only when a game is built."""

from pathlib import Path
from typing import TYPE_CHECKING

from ludolab.core.diagnostics import Diagnostic
from ludolab.core.levels import level_files
from ludolab.core.source import Source
from ludolab.sgdl import checker, tree
from ludolab.sgdl.checker import analyses, settable
from ludolab.sgdl.constants import patched_text
from ludolab.sgdl.dead_rules import dead_rule_warnings

if TYPE_CHECKING:
    from ludolab.core.game import Game, Parameter

SUFFIX, NEEDS_LEVEL = ".sgdl", False


def levels_beside(path: Path) -> dict[int, Path]:
    return level_files(path.parent, path.stem)


def check(source: Source) -> tuple[Diagnostic, ...]:
    return (*checker.check(source), *dead_rule_warnings(source))


def dialect_of(source: Source) -> None:
    return None


def build(source: Source) -> "Game":
    from ludolab.sgdl.game import SgdlGame

    return SgdlGame(source)


def parameters(source: Source) -> tuple["Parameter", ...]:
    return build(source).parameters


def percentages(source: Source) -> set[str]:
    constants = next(analyses(settable(source))).ontology.constants
    return {name for name, constant in constants.items() if constant.literal.percent}


def rule_text(source: Source) -> str:
    source = settable(source)
    return patched_text(source.rules.content, next(analyses(source)).ontology, source.settings)


def map_lines(source: Source) -> set[int]:
    maps = next(analyses(source)).rules.all(tree.Map)
    return {node.span.line for own_map in maps for node in (own_map, *own_map.lines)}
