"""A board specification as plain data, and a board that fills it in."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.files import Text
from ludolab.core.records import Record
from ludolab.generation.boards.grid import Grid, Tile
from ludolab.generation.boards.native import Scope

FORMAT = 1  # of a board saved as JSON


@dataclass(frozen=True)
class Layer:
    """One type of piece, such as runes or number tokens."""

    name: str
    kinds: tuple[str, ...]
    first: int  # the index of its first kind among the kinds of all layers
    least: int  # pieces on a tile
    most: int
    stock: dict[str, int]  # the pieces that must all be used; empty where the supply is free
    worth: dict[str, float]
    colours: dict[str, str]
    locked: dict[int, tuple[str, ...]] = field(default_factory=dict)  # the pieces on each locked tile

    def index(self, kind: str) -> int:
        return self.first + self.kinds.index(kind)

    def scope(self, grid: Grid) -> Scope:
        return Scope(len(grid.tiles), self.first, self.first + len(self.kinds))

    def free_tiles(self, grid: Grid) -> list[int]:
        return [tile for tile in range(len(grid.tiles)) if tile not in self.locked]

    def locked_supply(self, kind: str) -> int:
        return sum(pieces.count(kind) for pieces in self.locked.values())


@dataclass(frozen=True)
class Criterion:
    """A measure that is used as a constraint, which has no weight, or as a heuristic."""

    name: str
    measure: str  # a key of `measures.NATIVE`
    rule: Record  # its record, for an empty board
    table: NDArray[Any] | None = None  # its table, for an empty board
    weight: float | None = None
    enough: float = 1.0  # the score at which it is met in full


@dataclass(frozen=True)
class Play:
    """The game that is played on the board to judge its fairness."""

    game: str
    agent: str
    budget: int
    line: int


@dataclass(frozen=True)
class Spec:
    name: str
    text: Text
    grid: Grid
    layers: tuple[Layer, ...]
    criteria: tuple[Criterion, ...]
    play: Play | None

    @property
    def kinds(self) -> list[str]:
        return [kind for layer in self.layers for kind in layer.kinds]


@dataclass(frozen=True, eq=False)
class Board:
    """Pieces on tiles. `board["fire"]` counts a kind on each tile, and `board["runes"]` a whole layer."""

    spec: Spec = field(repr=False)
    counts: NDArray[np.int64]  # by tile and kind

    @classmethod
    def from_layout(cls, spec: Spec, layout: NDArray[np.uint8]) -> Self:
        return cls(spec, layout[:, : len(spec.kinds)].astype(np.int64))

    @property
    def tiles(self) -> tuple[Tile, ...]:
        return self.spec.grid.tiles

    @property
    def neighbours(self) -> tuple[tuple[int, ...], ...]:
        """The indices of the tiles next to each."""
        return self.spec.grid.neighbours

    def __getitem__(self, name: str) -> NDArray[np.int64]:
        for layer in self.spec.layers:
            if name.lower() in layer.kinds:
                return self.counts[:, layer.index(name.lower())]
            if name.lower() == layer.name:
                total: NDArray[np.int64] = self.counts[:, layer.first :][:, : len(layer.kinds)].sum(axis=1)
                return total
        names = [*self.spec.kinds, *(layer.name for layer in self.spec.layers)]
        raise UsageError(f"{self.spec.name} has no kind or layer {name!r}. {suggest(name, names)}")

    def pieces(self, tile: int, layer: Layer) -> list[str]:
        counts = self.counts[tile, layer.first :].tolist()
        return [kind for kind, count in zip(layer.kinds, counts, strict=False) for _ in range(count)]

    def to_json(self) -> dict[str, Any]:
        tiles = [
            {
                **tile._asdict(),
                "pieces": {layer.name: self.pieces(index, layer) for layer in self.spec.layers},
            }
            for index, tile in enumerate(self.tiles)
        ]
        return {"format": FORMAT, "name": self.spec.name, "tiling": self.spec.grid.tiling, "tiles": tiles}
