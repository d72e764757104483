"""Finds which lines of a strategy game matter, by playing the same episodes again without each."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from ludolab.core.diagnostics import has_errors
from ludolab.core.faults import FaultError
from ludolab.core.source import Source
from ludolab.generation.candidates import Rejected
from ludolab.generation.games.strategy.operators import CheckedGame, with_rules
from ludolab.sgdl import tree
from ludolab.sgdl.checker import check
from ludolab.sgdl.traversal import rewrite

Play = Callable[[Source, int], pl.DataFrame]  # so many episodes of quick play

_EPISODES, _FEW_EPISODES = 400, 20
_NOTHING = tree.Let("unused", tree.Literal(0))  # stands in for a statement that its block cannot lose
_RULES = tree.Statement | tree.Action | tree.Trigger | tree.Ending | tree.Removal


def without_idle_lines(source: Source, origin: Source, play: Play) -> Source:
    """Remove each line that changes no episode. Raises `Rejected` if one cannot be removed.

    A line of the origin may be for a rare case, so it goes only if it often mattered in the origin.
    """
    inherited = _lines(origin)

    def same_without(game: Source, line: tree.Node, played: dict[int, pl.DataFrame]) -> Source | None:
        """The game without the line, if it plays the same. The small sample shows most differences."""
        without = next(_versions_without(game, line), None)
        with contextlib.suppress(FaultError):
            if without and all(table.equals(play(without, episodes)) for episodes, table in played.items()):
                return without
        return None

    played = {episodes: play(source, episodes) for episodes in (_FEW_EPISODES, _EPISODES)}
    origin_played = {_FEW_EPISODES: play(origin, _FEW_EPISODES)}
    for number in reversed(range(len(_lines(source)))):  # inner lines first, so the numbers stay valid
        line = _lines(source)[number]
        if without := same_without(source, line, played):
            originals = (one for one in inherited if one == line)
            if not any(same_without(origin, one, origin_played) for one in originals):
                source = without
    if _NOTHING in _lines(source):
        raise Rejected("dead rule: a line does nothing")
    return source


def _lines(source: Source) -> list[tree.Node]:
    return [node for node in CheckedGame.of(source).nodes(tree.Node) if isinstance(node, _RULES)]


def _versions_without(source: Source, line: tree.Node) -> Iterator[Source]:
    """Valid games that lack the line."""
    rules = CheckedGame.of(source).rules

    def dropped(node: tree.Node) -> tree.Node:
        for name, part in vars(node).items():
            if type(part) is tuple and len(part) > 1 and any(_is_at(one, line) for one in part):
                rest: dict[str, Any] = {name: tuple(one for one in part if not _is_at(one, line))}
                return replace(node, **rest)
        return node

    def emptied(node: tree.Node) -> tree.Node:
        return _NOTHING if _is_at(node, line) and isinstance(node, tree.Statement) else node

    for edit in (dropped, emptied):
        if (edited := rewrite(rules, edit)) != rules and not has_errors(check(with_rules(source, edited))):
            yield with_rules(source, edited)


def _is_at(node: object, line: tree.Node) -> bool:
    return isinstance(node, tree.Node) and node == line and node.span == line.span
