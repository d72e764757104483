"""Reads a `require` or `prefer` block, and builds the record and the table of its measure."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.core.records import Record, dtype_of
from ludolab.generation.boards.grid import MIRRORS, Grid
from ludolab.generation.boards.measures import neighbours, tiles
from ludolab.generation.boards.native import MAX_PIECES, Scope
from ludolab.generation.boards.spec import Criterion, Layer
from ludolab.generation.boards.syntax import Block, SpecError, Word

_Start = tuple[Record, NDArray[Any] | None]  # a measure's record and table, for an empty board


@dataclass(frozen=True)
class _Request:
    block: Block
    grid: Grid
    layer: Layer
    kinds: Sequence[str]  # of all layers
    required: bool

    @property
    def scope(self) -> Scope:
        return self.layer.scope(self.grid)

    def kind(self, word: Word) -> str:
        return word.among(self.layer.kinds, f"kind of {self.layer.name} called")

    def error(self, message: str, hint: str) -> SpecError:
        return SpecError(self.block.heading.values[0], message, hint)


def read_criterion(block: Block, grid: Grid, layers: Sequence[Layer]) -> Criterion:
    what, *naming = block.heading.some()
    read, settings = MEASURES[what.among(MEASURES, "measure")]
    if naming and (len(naming) != 2 or naming[0].text != "as"):
        hint = "Give it a name with `as NAME`, and put each setting on a line below."
        raise SpecError(naming[0], f"unexpected {naming[0].quoted} after the measure", hint)
    required = block.heading.head.text == "require"
    block.allow("of", "at-least" if required else "weight", *settings)
    layer = layers[0]
    if len(layers) > 1 or block.get("of"):
        by_name = {layer.name: layer for layer in layers}
        layer = by_name[block.need("of", layer.name).one().among(by_name, "layer")]
    enough = line.one().number(1) if (line := block.get("at-least")) else 1.0
    if line and not enough:
        raise SpecError(line.head, "a score of at least 0 requires nothing", "Remove the requirement.")
    weight = line.one().number() if (line := block.get("weight")) else 1.0
    kinds = [kind for layer in layers for kind in layer.kinds]
    rule, table = read(_Request(block, grid, layer, kinds, required and enough == 1))
    name = (naming or [what])[-1].name()
    return Criterion(name, what.text, rule, table, None if required else weight, enough)


def stock_criterion(grid: Grid, layer: Layer) -> Criterion:
    """The constraint that a layer's stock implies."""
    rule = tiles.Amounts(layer.scope(grid))
    for kind, pieces in layer.stock.items():
        rule.targets[layer.index(kind)] = pieces
    return Criterion(f"{layer.name} stock", "stock", rule)


def _shares(request: _Request) -> _Start:
    layer, line = request.layer, request.block.need("targets", f"{request.layer.kinds[0]} 30, ...")
    targets = line.pairs(request.kind, Word.number)
    if missing := [kind for kind in layer.kinds if kind not in targets]:
        raise SpecError(
            line.head, f"there is no target for {', '.join(missing)}", "Give one, even if it is 0."
        )
    if not (total := sum(targets.values())):
        raise SpecError(line.head, "the targets are all 0")
    tolerance = given.one().number(1) if (given := request.block.get("tolerance")) else 0.01
    rule = tiles.Amounts(request.scope, tolerance=tolerance)
    for kind, target in targets.items():
        rule.targets[layer.index(kind)] = target / total
    if request.required and not _attainable(rule, layer, len(layer.free_tiles(request.grid))):
        raise request.error(
            f"impossible: no set of {layer.name} that this board can hold has these shares",
            "Widen the tolerance, or change the targets, the stock, the locked tiles or the pieces a tile.",
        )
    return rule, None


def _attainable(rule: tiles.Amounts, layer: Layer, free: int) -> bool:
    """Whether some total splits into whole numbers of pieces that are all within the tolerance."""
    fixed = {kind: layer.stock.get(kind, layer.locked_supply(kind)) for kind in layer.kinds}
    extras = np.arange(1) if layer.stock else np.arange(free * layer.least, free * layer.most + 1)
    totals, slack = sum(fixed.values()) + extras, rule.tolerance + tiles.ROUNDING
    fits, fewest, most = totals > 0, 0, 0
    for kind, pieces in fixed.items():
        share = rule.targets[layer.index(kind)]
        low, high = np.maximum(pieces, np.ceil((share - slack) * totals)), np.floor((share + slack) * totals)
        fits, fewest, most = fits & (low <= high), fewest + low, most + high
    return bool((fits & (fewest <= totals) & (totals <= most)).any())


def _groups(row: type[Record], groups: Sequence[Sequence[int]]) -> NDArray[Any]:
    """A table with one of these groups in each row."""
    table = np.zeros(len(groups), dtype_of(row))
    table["group"]["size"] = [len(group) for group in groups]
    members = table["group"]["members"]
    members[:] = [(*group, *[0] * (members.shape[1] - len(group))) for group in groups]
    return table


def _spreads(request: _Request) -> _Start:
    rule = neighbours.Spreads(request.scope)
    for spread in rule.of_kind:
        spread.tiles[0] = rule.scope.tiles
    groups = [(tile, *around) for tile, around in enumerate(request.grid.neighbours)]
    return rule, _groups(neighbours.Neighbourhood, groups)


def _mirror(request: _Request) -> _Start:
    mirror = line.one().among(MIRRORS, "mirror") if (line := request.block.get("mirror")) else "half-turn"
    if (partners := request.grid.partners(mirror)) is None:
        fitting = ", ".join(name for name in MIRRORS if request.grid.partners(name)) or "none"
        raise request.error(f"the board's shape has no {mirror} symmetry", f"Mirrors that fit: {fitting}.")
    pairs = np.zeros(len(partners), dtype_of(tiles.Pair))
    pairs["partner"] = partners
    return tiles.Mirror(request.scope), pairs


def _quotas(request: _Request) -> _Start:
    layer, sizes = request.layer, Counter(tile.zone for tile in request.grid.tiles)
    line = request.block.need("pieces", ". 1..3")
    ranges = line.pairs(lambda word: word.among(sizes, "zone"), lambda word: word.bounds(MAX_PIECES))
    lost, quotas = tiles.Total(request.scope), np.zeros(len(request.grid.tiles), dtype_of(tiles.Quota))
    for index, tile in enumerate(request.grid.tiles):
        if tile.zone in ranges:
            low, high = ranges[tile.zone]
            least, most = (
                (len(layer.locked[index]),) * 2 if index in layer.locked else (layer.least, layer.most)
            )
            if request.required and (low > most or high < least):
                message = f"impossible: a tile of zone {tile.zone!r} holds {least} to {most} {layer.name}"
                raise SpecError(line.head, message, "Change this range, the layer's `per-tile` or the lock.")
            quotas[index] = quota = low, high, 1 / (len(ranges) * sizes[tile.zone])
            lost.parts += tiles.loss(tiles.Quota(*quota), 0)
    return lost, quotas


def _exclusions(request: _Request) -> _Start:
    """No two of the named kinds may touch. If none is named, no kind may touch itself."""
    rule, layer, line = neighbours.Exclusions(request.scope), request.layer, request.block.get("kinds")
    for kind in map(request.kind, line.some()) if line else layer.kinds:
        rule.marks[layer.index(kind)] = 1 if line else 1 << layer.index(kind)
    return rule, _groups(neighbours.Border, request.grid.neighbours)


def _worths(request: _Request) -> tiles.Worths:
    layer, rule = request.layer, tiles.Worths(request.scope)
    if not layer.worth:
        hint = f"Add to that layer a line such as: worth {layer.kinds[0]} 2"
        raise request.error(f"this measure needs the worth of the {layer.name}", hint)
    for kind, worth in layer.worth.items():
        rule.of_kind[layer.index(kind)] = round(worth * 1e6)
    return rule


def _kind_worths(request: _Request) -> _Start:
    words = request.block.need("between", ", ".join(request.kinds[:2])).some()
    chosen = sorted({request.kinds.index(word.among(request.kinds, "kind")) for word in words})
    rule = tiles.KindWorths(_worths(request), len(chosen))
    rule.items[: len(chosen)] = [tiles.KindWorth(kind) for kind in chosen]
    return rule, None


def _corners(request: _Request) -> _Start:
    if not (corners := request.grid.corners()):
        raise request.error("this board has no corner with tiles all around it", "Draw a wider board.")
    of_tile: list[list[int]] = [[] for _ in range(max(len(request.grid.tiles), len(corners)))]
    for corner, meeting in enumerate(corners):
        for tile in meeting:
            of_tile[tile].append(corner)
    return neighbours.Corners(_worths(request), len(corners)), _groups(neighbours.Junction, of_tile)


# For each measure, the reader of its block, and its own settings.
MEASURES: dict[str, tuple[Callable[[_Request], _Start], tuple[str, ...]]] = {
    "shares": (_shares, ("targets", "tolerance")),
    "even": (_spreads, ()),
    "symmetry": (_mirror, ("mirror",)),
    "count": (_quotas, ("pieces",)),
    "mono": (lambda request: (tiles.Total(request.scope), None), ()),
    "apart": (_exclusions, ("kinds",)),
    "fair-worth": (_kind_worths, ("between",)),
    "even-corners": (_corners, ()),
}
