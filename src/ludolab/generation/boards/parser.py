"""Parses a board specification into a `Spec`, and reports its mistakes."""

import os
from collections.abc import Sequence
from pathlib import Path

from PIL import ImageColor

from ludolab.core.diagnostics import InputError, Reporter, Span, file_error, suggest
from ludolab.core.files import Text, read_text
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.generation.boards.criteria import read_criterion, stock_criterion
from ludolab.generation.boards.grid import GAP, TILINGS, Grid
from ludolab.generation.boards.native import MAX_KINDS, MAX_PIECES, MAX_TILES
from ludolab.generation.boards.spec import Criterion, Layer, Play, Spec
from ludolab.generation.boards.syntax import Block, SpecError, Word, read_blocks, reported

MAX_CRITERIA = 32
MAX_SIDE = 500  # tiles


def bundled_specs() -> dict[str, Path]:
    return {file.stem: file for file in sorted(Path(__file__).with_name("specs").glob("*.board"))}


def load_spec(spec: str | os.PathLike[str]) -> Spec:
    """The specification at this path or, if there is none, the bundled one of this name."""
    bundled = bundled_specs()
    if not os.path.isfile(spec) and not Path(spec).suffix:  # noqa: PTH113 (never raises)
        if str(spec).lower() not in bundled:
            raise file_error(spec, "there is no such file or bundled board", suggest(str(spec), bundled))
        spec = bundled[str(spec).lower()]
    return read_spec(read_text(spec))


def read_spec(text: Text) -> Spec:
    reporter = Reporter(text.file, text.content)
    blocks = read_blocks(reporter)

    def headed(*headings: str) -> list[Block]:
        return [block for block in blocks if block.heading.head.text in headings]

    def stop_at_mistakes() -> None:
        """What comes next builds on what has been read, so it would only repeat these mistakes."""
        if reporter.diagnostics:
            raise InputError(sorted(reporter.diagnostics, key=lambda found: found.span.line))

    stop_at_mistakes()
    for extra in (*headed("board")[1:], *headed("play")[1:]):
        reporter.error(extra.heading.head.span, f"there can be only one {extra.heading.head.quoted}")
    for block in headed("board")[:1]:
        with reported(reporter):
            grid = _grid(block)
    layers: list[Layer] = []
    for block in headed("layer"):
        with reported(reporter):
            layers.append(_layer(block, layers))
    for heading, example in (("board", "board hex"), ("layer", "layer runes")):
        if not headed(heading) and not reporter.diagnostics:
            reporter.error(Span(1), f"there is no {heading}", f"Add a heading such as: {example}")
    stop_at_mistakes()

    for block in headed("lock"):
        with reported(reporter):
            _lock(block, grid, layers)
    stop_at_mistakes()
    for block, layer in zip(headed("layer"), layers, strict=True):
        with reported(reporter):
            _check_room(block, grid, layer)
    criteria = [stock_criterion(grid, layer) for layer in layers if layer.stock]
    for block in headed("require", "prefer"):
        with reported(reporter):
            criteria.append(_another(read_criterion(block, grid, layers), block, criteria))
    play = None
    for block in headed("play"):
        with reported(reporter):
            play = _play(block)
    if not any(layer.free_tiles(grid) for layer in layers):
        reporter.error(headed("lock")[-1].heading.head.span, "every tile is locked", "Leave some to fill.")
    stop_at_mistakes()
    return Spec(Path(text.file).stem, text, grid, tuple(layers), tuple(criteria), play)


def _grid(block: Block) -> Grid:
    tiling = block.heading.one().among(TILINGS, "tiling")
    rows = []
    for line in block.lines:
        row = "".join(word.text for word in (line.head, *line.values))
        if len(line.head.text) > 2 and line.head.text.isalpha() and line.values:
            hint = "Draw a row as tiles with spaces between, or with none."
            raise SpecError(line.head, f"{line.head.quoted} is neither a heading nor a row of tiles", hint)
        if strange := next((mark for mark in row if not mark.isalnum() and mark not in (".", GAP)), None):
            hint = "Draw a tile as a dot or as its zone's letter, and a gap as a hyphen."
            raise SpecError(line.head, f"{strange!r} cannot stand for a tile", hint)
        rows.append(row)
    tiles = sum(len(row) - row.count(GAP) for row in rows)
    if not 2 <= tiles <= MAX_TILES or max(len(rows), *map(len, rows)) > MAX_SIDE:
        hint = f"Draw 2 to {MAX_TILES:,} below this line, at most {MAX_SIDE} a side, as rows such as: . . . ."
        raise SpecError(block.heading.head, f"this board has {tiles:,} tile(s)", hint)
    if len(set(map(len, rows))) > 1:
        for line, row, above in zip(block.lines[1:], rows[1:], rows, strict=False):
            if (len(row) - len(above)) % 2 != (tiling == "hex"):
                message = (
                    f"a row of {len(row)} cannot be centred under one of {len(above)} on a {tiling} board"
                )
                raise SpecError(line.head, message, "Add a tile, or a hyphen for a gap, at one end.")
    return Grid.drawn(tiling, rows)


def _layer(block: Block, earlier: Sequence[Layer]) -> Layer:
    block.allow("kinds", "stock", "per-tile", "worth", "colours", "colors")
    taken = {name for layer in earlier for name in (layer.name, *layer.kinds)}

    def fresh(word: Word) -> str:
        if word.name() in taken:
            raise SpecError(word, f"the name {word.quoted} is taken", "Each layer and kind needs its own.")
        taken.add(word.text)
        return word.text

    name, stock = fresh(block.heading.one()), {}
    if line := block.get("stock"):
        if block.get("kinds"):
            raise SpecError(
                line.head, "a layer has a stock or free kinds, not both", "Remove one of the lines."
            )
        stock = line.pairs(fresh, Word.whole)
    kinds = tuple(stock or map(fresh, block.need("kinds", "fire, water").some()))
    first = sum(len(layer.kinds) for layer in earlier)
    if first + len(kinds) > MAX_KINDS:
        raise SpecError(block.heading.head, f"a board holds at most {MAX_KINDS} kinds, over all its layers")
    least, most = line.one().bounds(MAX_PIECES) if (line := block.get("per-tile")) else (1, 1)
    if not most or (stock and not any(stock.values())):
        raise SpecError(block.heading.head, f"no piece of {name} can ever be placed", "Remove the layer.")

    def kind(word: Word) -> str:
        return word.among(kinds, f"kind of {name} called")

    worth = line.pairs(kind, Word.number) if (line := block.get("worth")) else {}
    colours = line.pairs(kind, _colour) if (line := block.get("colours") or block.get("colors")) else {}
    return Layer(name, kinds, first, least, most, stock, worth, colours)


def _colour(word: Word) -> str:
    try:
        return "#" + bytes(ImageColor.getrgb(word.text)[:3]).hex()
    except ValueError:
        raise SpecError(word, f"{word.quoted} is not a colour", "Write it as teal or #008080.") from None


def _lock(block: Block, grid: Grid, layers: Sequence[Layer]) -> None:
    zone = block.heading.one().among({tile.zone: None for tile in grid.tiles}, "zone")
    block.allow(*(layer.name for layer in layers))
    if not block.lines:
        block.need(layers[0].name, layers[0].kinds[0])
    for layer in layers:
        if line := block.get(layer.name):
            names = [
                word.among((*layer.kinds, "none"), f"kind of {layer.name} called") for word in line.some()
            ]
            pieces = tuple(name for name in names if name != "none")
            if len(pieces) > layer.most:
                raise SpecError(line.head, f"a tile holds at most {layer.most} of {layer.name}")
            tiles = [index for index, tile in enumerate(grid.tiles) if tile.zone == zone]
            if tiles[0] in layer.locked:
                raise SpecError(line.head, f"the {layer.name} of zone {zone!r} are locked already")
            layer.locked.update(dict.fromkeys(tiles, pieces))


def _check_room(block: Block, grid: Grid, layer: Layer) -> None:
    if not (line := block.get("stock")):
        return
    for kind, pieces in layer.stock.items():
        if (locked := layer.locked_supply(kind)) > pieces:
            message = f"impossible: the locked tiles take {locked} of {kind}, and the stock has {pieces}"
            raise SpecError(line.head, message, "The stock counts the locked pieces too.")
    loose = sum(layer.stock.values()) - sum(map(len, layer.locked.values()))
    free = len(layer.free_tiles(grid))
    least, most = free * layer.least, free * layer.most
    if not least <= loose <= most:
        room = f"{least} to {most}" if least < most else most
        message = f"impossible: {loose} pieces are left for {free} free tiles, which take {room}"
        raise SpecError(line.head, message, "Change the stock, the board, or the layer's `per-tile`.")


def _another(criterion: Criterion, block: Block, earlier: Sequence[Criterion]) -> Criterion:
    if any(criterion.name == other.name for other in earlier):
        hint = "Tell them apart with `as NAME`."
        raise SpecError(block.heading.values[-1], f"the name {criterion.name!r} is taken", hint)
    if len(earlier) == MAX_CRITERIA:
        raise SpecError(block.heading.head, f"there can be at most {MAX_CRITERIA} constraints and heuristics")
    return criterion


def _play(block: Block) -> Play:
    block.allow("agent", "budget")
    agent = line.one().written if (line := block.get("agent")) else "mcts"
    budget = line.one().whole() if (line := block.get("budget")) else DEFAULT_BUDGET
    return Play(block.heading.one().written, agent, budget, block.heading.head.span.line)
