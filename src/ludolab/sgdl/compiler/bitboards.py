"""Formulas over bitboards, which have a bit for each cell.

A formula is planned before any code is written, so that its cost is known. Equal parts are shared, and
constants are folded. A bitboard in a register is one integer of as many words as the board needs.
"""

import functools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ludolab.sgdl.compiler.ir import Code, Value
from ludolab.sgdl.semantics.terms import Term

_MOST_SHIFTS = 12  # in one `gather`


class NoFormula(Exception):
    """Something cannot be done with bitboards, or not cheaply. Ordinary loops then do it."""

    def __init__(self) -> None:
        self.tests: list[Term] = []  # all that it is a part of


@dataclass(eq=False, slots=True)
class Node:
    serial: int
    write: Callable[..., Value]  # its code, from the world and the values of its inputs
    inputs: tuple["Node", ...]
    possible: int  # no other bit is ever set
    cost: int  # in instructions for each word
    opposite: "Node | None" = None


class Bits(NamedTuple):
    """Those of some fixed bits that are also set in a node. With no node, they are a constant."""

    within: int
    node: Node | None = None

    def __bool__(self) -> bool:
        return self.within != 0


NOTHING = Bits(0)


def packed(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class Formulas:
    """All those of one board."""

    def __init__(self, cells: int) -> None:
        self.cells, self.words = cells, -(-cells // 64)
        self.type, self._ones = f"i{64 * self.words}", (1 << 64 * self.words) - 1
        self.all = Bits((1 << cells) - 1)
        self.wanted = self.all.within  # the formulas now being planned need be right only at these bits
        self._nodes: dict[Hashable, Node] = {}
        self._shifts: dict[bytes, dict[int, int]] = {}

    def _node(
        self, key: Hashable, write: Callable[..., Value], inputs: Sequence[Node], possible: int, cost: int = 1
    ) -> Node:
        if (key := (key, *inputs)) not in self._nodes:
            self._nodes[key] = Node(len(self._nodes), write, tuple(inputs), possible, cost)
        return self._nodes[key]

    def computed(self, key: Hashable, write: Callable[..., Value], *inputs: Bits, cost: int = 2) -> Bits:
        """A bitboard that any code gives. The key says what it is. It sets no bit beyond the cells."""
        node = self._node(key, write, [self._whole(one) for one in inputs], self.all.within, cost)
        return Bits(self.all.within, node)

    def given(self, name: str) -> Bits:
        """A bitboard whose value is passed to `write`."""
        return self.computed(name, NotImplemented, cost=0)

    def everywhere_if(self, key: Hashable, write: Callable[[Any], Value]) -> Bits:
        node = self._node(key, lambda world: write(world).cast("sext", self.type), (), self._ones, 2)
        return Bits(self.all.within, node)

    def constant(self, code: Code, bits: int) -> Value:
        return Value(code, self.type, str(bits - (bits > self._ones >> 1) * (self._ones + 1)))

    def _whole(self, bits: Bits) -> Node:
        """One node with just these bits."""
        within, node = bits
        if node is None:
            return self._node(within, lambda world: self.constant(world.code, within), (), within)
        if not node.possible & ~within:
            return node
        return self._node(
            within, lambda world, value: value & self.constant(world.code, within), [node], within, 2
        )

    def both(self, first: Bits, second: Bits) -> Bits:
        within, a, b = first.within & second.within, first.node, second.node
        if not within or (a and b and a.opposite is b):
            return NOTHING
        if a is None or b is None or a is b:
            return Bits(within, a or b)
        inputs = (a, b) if a.serial < b.serial else (b, a)
        return Bits(within, self._node("and", lambda _, x, y: x & y, inputs, a.possible & b.possible))

    def either(self, first: Bits, second: Bits) -> Bits:
        within = first.within | second.within
        if not first or not second or first.node is second.node:
            return Bits(within, first.node if first else second.node)
        for one in (first, second):
            if one == Bits(within):
                return one
        if first.node and second.node and first.within == second.within:
            if first.node.opposite is second.node:
                return Bits(within)
            a, b = first.node, second.node
        else:
            a, b = self._whole(first), self._whole(second)
        inputs = (a, b) if a.serial < b.serial else (b, a)
        return Bits(within, self._node("or", lambda _, x, y: x | y, inputs, a.possible | b.possible))

    def any(self, options: Iterable[Bits]) -> Bits:
        return functools.reduce(self.either, options, NOTHING)

    def others(self, bits: Bits) -> Bits:
        if bits.node is None or not bits:
            return Bits(self.all.within & ~bits.within)
        node = bits.node if bits.within == self.all.within else self._whole(bits)
        if node.opposite is None:
            node.opposite = self._node("not", lambda _, value: ~value, [node], self._ones, 0)
            node.opposite.opposite = node
        return Bits(self.all.within, node.opposite)

    def gather(self, bits: Bits, *sources: NDArray[np.int64]) -> Bits:
        """For each cell, whether the bit is set at one of its sources. No cell gives false."""
        shifts: dict[int, int] = {}
        for source in sources:
            for distance, cells in self._by_distance(source).items():
                shifts[distance] = shifts.get(distance, 0) | cells
        shifts = {distance: cells for distance, cells in shifts.items() if cells & self.wanted}
        if len(shifts) > _MOST_SHIFTS:
            raise NoFormula
        return self.any(self.both(self._shifted(bits, by), Bits(cells)) for by, cells in shifts.items())

    def _by_distance(self, source: NDArray[np.int64]) -> dict[int, int]:
        if (key := source.tobytes()) not in self._shifts:
            source = np.broadcast_to(source, self.cells)
            distances, present = source - np.arange(self.cells), source < self.cells
            self._shifts[key] = {
                by: packed(present & (distances == by)) for by in sorted(set(distances[present].tolist()))
            }
        return self._shifts[key]

    def _shifted(self, bits: Bits, by: int) -> Bits:
        def shift(value: Any) -> Any:
            return value >> by if by > 0 else value << -by

        if by and (node := bits.node):
            moved = self._node(
                ("shift", by), lambda _, x: shift(x), [node], shift(node.possible) & self._ones
            )
            return Bits(shift(bits.within), moved)
        return Bits(shift(bits.within), bits.node)

    def _needed(self, results: Iterable[Bits]) -> list[Node]:
        found, waiting = set(), [self._whole(bits) for bits in results]
        while waiting:
            if (node := waiting.pop()) not in found:
                found.add(node)
                waiting += node.inputs
        return sorted(found, key=lambda node: node.serial)

    def cost(self, *results: Bits) -> int:
        """About how many instructions they take together."""
        return self.words * sum(node.cost for node in self._needed(results))

    def write(self, world: Any, *results: Bits, given: Mapping[Bits, Value] | None = None) -> list[Value]:
        """The code of some formulas. Those that are `given` have been worked out already."""
        values = {bits.node: value for bits, value in (given or {}).items()}
        for node in self._needed(results):
            if node not in values:
                values[node] = node.write(world, *(values[one] for one in node.inputs))
        return [values[self._whole(bits)] for bits in results]
