"""A test that looks at many cells around one is made for all cells at once, since that takes no branch."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ludolab.sgdl.compiler.bitboards import Bits, NoFormula
from ludolab.sgdl.compiler.cases import Names
from ludolab.sgdl.compiler.cell_sets import CellSets
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Term

LEAST_LOOKS = 4


class BitTest(NamedTuple):
    """A test holds if the bit of a cell is set. If the cell is none, the formula says nothing."""

    cell: Term
    bits: Bits


class Pointwise:
    def __init__(self, module: Module) -> None:
        self.sets, self.ranges = module.shared(CellSets), module.ranges
        self.of = functools.cache(self._of)

    def _of(self, test: Term) -> BitTest | None:
        if self.ranges.looks(test) < LEAST_LOOKS or not self.ranges.is_safe(test):
            return None
        sets, found = self.sets, []
        for cell, names in self._centres(test):
            sets.begin(
                None if names else Bits(sets.present.within & -sets.present.within), hoists=bool(names)
            )
            try:
                found.append(BitTest(cell, sets.test(test, names)))
            except NoFormula:
                continue
        best = min(found, key=lambda one: sets.formulas.cost(one.bits), default=None)
        return (
            best
            if best and sets.is_cheap(best.bits, self.ranges.looks(test) + self.ranges.rounds(test))
            else None
        )

    def _centres(self, test: Term) -> Iterator[tuple[Term, Names]]:
        """The ways to see a test as being about one cell, each with its variables' values at every bit."""
        sets, free = self.sets, sorted(self.ranges.free(test), key=lambda variable: variable.number)
        places = [variable for variable in free if variable.sort in ("cell", "piece")]
        numbers = [one for one in free if one.sort == "number" and len({*self.ranges.of(one)}) > 1]
        if len(places) == 1 and all(self.ranges.of(one).magnitude >= 2**31 for one in numbers):  # no counters
            (place,) = places
            cell = place if place.sort == "cell" else op.cell_if_in_play(place, op.Missing("cell"))
            yield cell, sets.naming({}, place.number, sets.each_cell(place.sort))
        elif not places and not numbers:  # any one bit serves
            yield op.Literal("cell", int(sets.geometry.cells.min())), {}
        elif not places and len(numbers) == 2 and all(self.ranges.of(one).high > 1 for one in numbers):
            for column, row in (numbers, numbers[::-1]):
                names: Names = {}
                for variable, axis in ((column, "column"), (row, "row")):
                    low, high = (int(np.clip(end, -(2.0**31), 2.0**31)) for end in self.ranges.of(variable))
                    names = sets.naming(names, variable.number, sets.geometry.axis(axis)[:-1].clip(low, high))
                yield op.CellAt(column, row), names
