"""Code for loops over selections, and for the expressions that count, choose among and fold them."""

import contextlib
from collections.abc import Iterator

from ludolab.sgdl.compiler.domains import Visit, domain
from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.ir import Memory, Value, Variable
from ludolab.sgdl.compiler.layout import tallied
from ludolab.sgdl.semantics.numbering import radix
from ludolab.sgdl.semantics.terms import CHANCY, Term, operations

_BLIND_DRAWS = 4


class Evaluator(Expressions):
    @contextlib.contextmanager
    def each(self, selection: Term, backward: bool = False) -> Iterator[Visit]:
        """A loop over the items that pass a selection's tests."""
        with domain(self, selection.parts[0], selection.detail.line).walk(backward) as visit:
            self.admit(selection, visit.item, visit.next)
            yield visit

    def admit(self, selection: Term, item: Value, otherwise: str) -> None:
        """Name an item, and go on only if it passes the selection's tests."""
        self.variables[selection.detail.variable] = item
        for test in selection.parts[1:]:
            self.require(test, otherwise)

    @contextlib.contextmanager
    def gathered(self, selection: Term) -> Iterator[tuple[Memory, Value]]:
        """A selection's items, written out, and how many they are. Numbers are not for this."""
        count = Variable(self.code, 0)
        with self.scratch("H", radix(selection.parts[0], self.program) + 1) as items:
            with self.each(selection) as visit:
                items[count.value] = visit.item
                count.value += 1
            yield items, count.value

    def _count(self, term: Term) -> Value:
        selection, any_will_do = term.parts[0], term.operation == "any"
        if (classes := tallied(selection, self.program)) in self.layout.tallies:
            pieces = selection.parts[0]
            count = self.tally(classes, pieces.detail, self.value(pieces.parts[0]))
        else:
            counter = Variable(self.code, 0)
            with self.each(selection) as visit:
                counter.value += 1
                if any_will_do:
                    self.code.jump(visit.end)
            count = counter.value
        return count.differs(0) if any_will_do else count

    _any = _count

    def _first(self, term: Term) -> Value:
        found = Variable(self.code, self.nones[term.sort])
        with self.each(term.parts[0], backward=term.operation == "last") as visit:
            found.value = visit.item
            self.code.jump(visit.end)
        return found.value

    _last = _first

    def _nearest(self, term: Term) -> Value:
        origin = self.value(term.parts[1])
        found, least = Variable(self.code, self.nones[term.sort]), Variable(self.code, 2**40)
        with self.each(term.parts[0]) as visit:
            distance = self.distance(origin, self.place[visit.item] if term.sort == "piece" else visit.item)
            self.code.jump_unless(distance < least.value, visit.next)
            found.value, least.value = visit.item, distance
        return found.value

    def _random(self, term: Term) -> Value:
        selection = term.parts[0]
        if term.sort == "number":
            return self._random_number(selection)
        code, found = self.code, Variable(self.code, self.nones[term.sort])
        with code.section() as done:
            if selection.parts[0].operation == "cells" and not operations(selection) & CHANCY:
                # A few blind draws are as uniform as a list and far quicker, but cannot be enumerated.
                with code.when(self.is_free_of_tape()), code.count(_BLIND_DRAWS) as attempt:
                    cells = domain(self, selection.parts[0])
                    cell, _ = cells.draw(self.pick(cells.radix), attempt.next)
                    self.admit(selection, cell, attempt.next)
                    found.value = cell
                    code.jump(done)
            with self.gathered(selection) as (items, count), code.when(count.differs(0)):
                found.value = items[self.pick(count)]
        return found.value

    def _random_number(self, selection: Term) -> Value:
        if len(selection.parts) == 1:
            low, high = self.parts(selection.parts[0])
            return (low <= high).choose(low + self.pick((high - low + 1).at_most(2**31 - 1)), 0)
        found = Variable(self.code, 0)
        skip = Variable(self.code, self.pick(self._count(Term("count", "number", (selection,)))))
        with self.each(selection) as visit:
            found.value = visit.item
            skip.value -= 1
            self.code.jump_if(skip.value < 0, visit.end)
        return found.value

    def _fold(self, term: Term) -> Value:
        total, empty = Variable(self.code, 0.0 if term.sort == "fraction" else 0), Variable(self.code, True)
        with self.each(term.parts[0]):
            value = self.value(term.parts[1])
            if term.detail == "sum":
                total.value += value
            else:
                best = value.at_most(total.value) if term.detail == "min" else value.at_least(total.value)
                total.value, empty.value = empty.value.choose(value, best), False
        return total.value
