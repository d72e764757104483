"""VGDL as a `Language`. The engine is imported only when a game is built."""

from typing import TYPE_CHECKING

from ludolab.core.source import Source
from ludolab.vgdl.checker import analyse
from ludolab.vgdl.checker import check as check
from ludolab.vgdl.checker import dialect_of as dialect_of
from ludolab.vgdl.loading import levels_beside as levels_beside
from ludolab.vgdl.tuning import rewrite

if TYPE_CHECKING:
    from ludolab.core.game import Game, Parameter

SUFFIX, NEEDS_LEVEL = ".txt", True


def build(source: Source) -> "Game":
    from ludolab.vgdl.game import VgdlGame

    return VgdlGame(source)


def parameters(source: Source) -> tuple["Parameter", ...]:
    from ludolab.core.game import Parameter

    return tuple(Parameter(*tunable) for tunable in analyse(source).rules.tunables)


def percentages(source: Source) -> set[str]:
    return set()


def rule_text(source: Source) -> str:
    return rewrite(source.rules, source.settings, source.options.get("dialect"))


def map_lines(source: Source) -> set[int]:
    return set()
