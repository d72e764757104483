"""What the painter needs to draw a level: the shape of its board, and a brush for each symbol."""

from dataclasses import dataclass, field, replace
from typing import Any

from ludolab.core.diagnostics import UsageError
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.model import NOBODY
from ludolab.core.source import Source
from ludolab.report.replay_player import FrameEncoder, flat_glyph
from ludolab.report.scene import View
from ludolab.sgdl import tree
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.semantics.board import HOLE, OPEN
from ludolab.vgdl import checker, dialects
from ludolab.vgdl.game import VgdlGame

MOST_CELLS = 200 * 200
_NEW_LEVEL = (16, 10)


@dataclass(frozen=True)
class Brush:
    symbol: str
    label: str
    contents: list[tuple[int, int]] = field(default_factory=list)  # each a kind and its owner


def canvas(source: Source) -> dict[str, Any]:
    """The board and the brushes for a source's first level or, if it has none, its own map or a blank one.

    The symbols in the cells are not sent. The page reads them from the draft, and paints into the draft.
    """
    game, (columns, rows), brushes = {"vgdl": _arcade, "sgdl": _strategy}[source.language](source)
    if columns * rows > MOST_CELLS:
        raise UsageError(f"The painter takes up to {MOST_CELLS:,} cells. Edit this level as text.")
    encoder = FrameEncoder(game, View(zoom=1))
    scene = encoder.scene
    palette = [
        {
            "symbol": brush.symbol,
            "label": brush.label,
            "boxes": scene.stack(brush.contents).tolist(),
            "onCell": not game.type.is_real_time and brush.symbol != HOLE,
        }
        for brush in brushes
    ]
    return {
        "header": encoder.header(),
        "glyphs": list(map(flat_glyph, scene.glyphs)),
        "cells": scene.cells().tolist(),
        "palette": palette,
        "columns": columns,
        "rows": rows,
        "pythonDialect": isinstance(game, VgdlGame) and dialects.named(game.dialect).python,
    }


def _arcade(source: Source) -> tuple[Game, tuple[int, int], list[Brush]]:
    # Lenient, since a level that is being painted may well lack its avatar for a while.
    lenient = replace(source, options={**source.options, "lenient": True})
    rules = checker.analyse(replace(lenient, levels=())).rules
    columns, rows = _NEW_LEVEL
    blank = Text("", f"{'w' * columns}\n" * rows)
    game = VgdlGame(replace(lenient, levels=source.levels[:1] or (blank,)))
    brushes = [
        Brush(
            symbol,
            " + ".join(game.kinds[kind].name for kind in kinds),
            [(kind, NOBODY) for kind in rules.z_order if kind in kinds],
        )
        for symbol, kinds in {" ": (), **rules.symbols}.items()
    ]
    size = game.level.width, game.level.height
    return game, size, [replace(one, label=one.label or "empty") for one in brushes]


def _strategy(source: Source) -> tuple[Game, tuple[int, int], list[Brush]]:
    game = SgdlGame(source)
    if not (grid := game.program.grid):
        raise UsageError(f"{game.name} has no board, so there is nothing to paint")
    if any(board.tiling not in ("square", "hex") for board in game.analysis.rules.all(tree.Board)):
        raise UsageError(f"The board of {game.name} takes no map, so there is nothing to paint")
    ground = [(game.program.ground, NOBODY)] if game.program.terrain else []
    brushes = {OPEN: Brush(OPEN, "open", ground), HOLE: Brush(HOLE, "no cell")}
    for legend in game.analysis.rules.all(tree.Legend):
        for entry in legend.entries:
            brush = _brush(game, entry)
            has_terrain = any(game.kinds[kind].role == "terrain" for kind, _ in brush.contents)
            brushes[brush.symbol] = brush if has_terrain else replace(brush, contents=ground + brush.contents)
    return game, (grid.columns, grid.rows), list(brushes.values())


def _brush(game: Game, entry: tree.LegendEntry) -> Brush:
    """The brush for an entry of the legend. A class that is chosen in play looks like its first choice."""
    kinds = {kind.name: number for number, kind in enumerate(game.kinds)}
    labels, contents = [], []
    for item in entry.contents:
        player = int(item.owner.value) if isinstance(item.owner, tree.Literal) else 0
        names = [name for name in dict.fromkeys(_choices(game, item.kind)) if name in kinds]
        label = " or ".join(names) or "chosen in play"
        labels.append(f"{label} (player {player})" if player else label)
        units = (number for number, kind in enumerate(game.kinds) if kind.role != "terrain")
        if (kind := kinds[names[0]] if names else next(units, None)) is not None:
            contents.append((kind, player - 1))
    return Brush(entry.symbol.strip('"'), " + ".join(labels), contents)


def _choices(game: Game, kind: tree.Expression) -> list[str]:
    match kind:
        case tree.ClassName(name):
            return [name]
        case tree.Choice(then, _, otherwise):
            return _choices(game, then) + _choices(game, otherwise)
        case tree.Call("material", (tree.Literal(int(place)),)):
            return [name for names in game.materials for name in names[place - 1 : place]]
    return []
