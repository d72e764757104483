"""From a `require` or `prefer` block to a measure and its record."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ludolab.core.records import Record
from ludolab.search.boards import measures
from ludolab.search.boards.blocks import Block, Mistake, Word
from ludolab.search.boards.grid import MIRRORS, Grid
from ludolab.search.boards.spec import Criterion, Layer


@dataclass(frozen=True)
class _Request:
    block: Block
    grid: Grid
    layer: Layer
    kinds: Sequence[str]  # of all layers
    required: bool

    @property
    def scope(self) -> measures.Scope:
        return self.layer.scope(self.grid)

    def kind(self, word: Word) -> str:
        return word.among(self.layer.kinds, f"kind of {self.layer.name} called")

    def mistake(self, message: str, hint: str) -> Mistake:
        return Mistake(self.block.heading.values[0], message, hint)


def read_criterion(block: Block, grid: Grid, layers: Sequence[Layer]) -> Criterion:
    what, *naming = block.heading.some()
    read, settings = MEASURES[what.among(MEASURES, "measure")]
    if naming and (len(naming) != 2 or naming[0].text != "as"):
        hint = "Give it a name with `as NAME`, and put each setting on a line below."
        raise Mistake(naming[0], f"unexpected {naming[0].quoted} after the measure", hint)
    required = block.heading.head.text == "require"
    block.allow("of", "at-least" if required else "weight", *settings)
    layer = layers[0]
    if len(layers) > 1 or block.get("of"):
        by_name = {layer.name: layer for layer in layers}
        layer = by_name[block.need("of", layer.name).one().among(by_name, "layer")]
    enough = line.one().number(1) if (line := block.get("at-least")) else 1.0
    if line and not enough:
        raise Mistake(line.head, "a score of at least 0 requires nothing", "Remove the requirement.")
    weight = line.one().number() if (line := block.get("weight")) else 1.0
    kinds = [kind for layer in layers for kind in layer.kinds]
    rule = read(_Request(block, grid, layer, kinds, required and enough == 1))
    name, measure = (naming or [what])[-1].name(), what.text.replace("-", "_")
    return Criterion(name, measure, rule, None if required else weight, enough)


def stock_criterion(grid: Grid, layer: Layer) -> Criterion:
    """The constraint that a layer's stock implies."""
    rule = measures.Amounts(layer.scope(grid))
    for kind, pieces in layer.stock.items():
        rule.targets[layer.index(kind)] = pieces
    return Criterion(f"{layer.name} stock", "stock", rule)


def _shares(request: _Request) -> Record:
    layer, line = request.layer, request.block.need("targets", f"{request.layer.kinds[0]} 30, ...")
    targets = line.pairs(request.kind, Word.number)
    if missing := [kind for kind in layer.kinds if kind not in targets]:
        raise Mistake(line.head, f"there is no target for {', '.join(missing)}", "Give one, even if it is 0.")
    if not (total := sum(targets.values())):
        raise Mistake(line.head, "the targets are all 0")
    tolerance = given.one().number(1) if (given := request.block.get("tolerance")) else 0.01
    rule = measures.Amounts(request.scope, tolerance=tolerance)
    for kind, target in targets.items():
        rule.targets[layer.index(kind)] = target / total
    if request.required and not _attainable(rule, layer, len(layer.free_tiles(request.grid))):
        raise request.mistake(
            f"impossible: no set of {layer.name} that this board can hold has these shares",
            "Widen the tolerance, or change the targets, the stock, the locked tiles or the pieces a tile.",
        )
    return rule


def _attainable(rule: measures.Amounts, layer: Layer, free: int) -> bool:
    """Whether some total splits into whole numbers of pieces that are all within the tolerance."""
    fixed = [layer.stock.get(kind, layer.locked_supply(kind)) for kind in layer.kinds]
    targets = [rule.targets[layer.index(kind)] for kind in layer.kinds]
    slack = rule.tolerance + measures.ROUNDING
    for extra in [0] if layer.stock else range(free * layer.least, free * layer.most + 1):
        total = sum(fixed) + extra
        lows = [max(n, math.ceil((share - slack) * total)) for n, share in zip(fixed, targets, strict=True)]
        highs = [math.floor((share + slack) * total) for share in targets]
        if total > 0 and sum(lows) <= total <= sum(highs) and all(map(int.__le__, lows, highs)):
            return True
    return False


def _fill(groups: list[measures.Group], members: Sequence[Sequence[int]]) -> None:
    for group, tiles in zip(groups, members, strict=False):
        group.size = len(tiles)
        group.tiles[: len(tiles)] = tiles


def _neighbourhoods(request: _Request) -> measures.Neighbourhoods:
    rule = measures.Neighbourhoods(request.scope)
    _fill(rule.around, request.grid.neighbours)
    return rule


def _mirror(request: _Request) -> Record:
    mirror = line.one().among(MIRRORS, "mirror") if (line := request.block.get("mirror")) else "half-turn"
    if (partners := request.grid.partners(mirror)) is None:
        fitting = ", ".join(name for name in MIRRORS if request.grid.partners(name)) or "none"
        raise request.mistake(f"the board's shape has no {mirror} symmetry", f"Mirrors that fit: {fitting}.")
    rule = measures.Mirror(request.scope)
    rule.partners[: len(partners)] = partners
    return rule


def _quotas(request: _Request) -> Record:
    layer, sizes = request.layer, Counter(tile.zone for tile in request.grid.tiles)
    line = request.block.need("pieces", ". 1..3")
    ranges = line.pairs(lambda word: word.among(sizes, "zone"), lambda word: word.bounds(measures.MAX_PIECES))
    rule = measures.Quotas(request.scope)
    for index, tile in enumerate(request.grid.tiles):
        if tile.zone in ranges:
            low, high = ranges[tile.zone]
            least, most = (
                (len(layer.locked[index]),) * 2 if index in layer.locked else (layer.least, layer.most)
            )
            if request.required and (low > most or high < least):
                message = f"impossible: a tile of zone {tile.zone!r} holds {least} to {most} {layer.name}"
                raise Mistake(line.head, message, "Change this range, the layer's `per-tile` or the lock.")
            rule.of_tile[index] = measures.Quota(low, high, 1 / (len(ranges) * sizes[tile.zone]))
    return rule


def _rivals(request: _Request) -> Record:
    """The kinds named are all each other's rivals. If none is named, each kind is its own."""
    rule, layer, line = measures.Rivals(_neighbourhoods(request)), request.layer, request.block.get("kinds")
    for kind in map(request.kind, line.some()) if line else layer.kinds:
        rule.marks[layer.index(kind)] = 1 if line else 1 << layer.index(kind)
    return rule


def _worths(request: _Request) -> measures.Worths:
    layer, rule = request.layer, measures.Worths(request.scope)
    if not layer.worth:
        hint = f"Add to that layer a line such as: worth {layer.kinds[0]} 2"
        raise request.mistake(f"this measure needs the worth of the {layer.name}", hint)
    for kind, worth in layer.worth.items():
        rule.of_kind[layer.index(kind)] = worth
    return rule


def _claimants(request: _Request) -> Record:
    rule = measures.Claimants(_worths(request))
    for word in request.block.need("between", ", ".join(request.kinds[:2])).some():
        rule.chosen[request.kinds.index(word.among(request.kinds, "kind"))] = True
    return rule


def _corners(request: _Request) -> Record:
    if not (corners := request.grid.corners()):
        raise request.mistake("this board has no corner with tiles all around it", "Draw a wider board.")
    rule = measures.Corners(_worths(request), len(corners))
    _fill(rule.groups, corners)
    return rule


# For each measure, the reader of its record, and its own settings.
MEASURES: dict[str, tuple[Callable[[_Request], Record], tuple[str, ...]]] = {
    "shares": (_shares, ("targets", "tolerance")),
    "even": (_neighbourhoods, ()),
    "symmetry": (_mirror, ("mirror",)),
    "count": (_quotas, ("pieces",)),
    "mono": (lambda request: request.scope, ()),
    "apart": (_rivals, ("kinds",)),
    "fair-worth": (_claimants, ("between",)),
    "even-corners": (_corners, ()),
}
