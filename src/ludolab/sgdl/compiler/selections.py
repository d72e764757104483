"""Code for loops over selections, and for the expressions that count, choose among and fold them."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

from ludolab.sgdl.compiler.cell_domains import Chain
from ludolab.sgdl.compiler.domain import Visit
from ludolab.sgdl.compiler.domains import Numbers, domain
from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.ir import Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.layout import tallied
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import radix
from ludolab.sgdl.semantics.terms import Part, Term

_BLIND_DRAWS = 4


class Evaluator(Expressions):
    _remembered: Mapping[Term, tuple[Variable, Variable]] = MappingProxyType({})  # is it known, and its value

    @contextlib.contextmanager
    def remembering(self, terms: Iterable[Term]) -> Iterator[None]:
        """In this code, some terms are worked out only when they are first needed."""
        outer, code = self._remembered, self.code
        blanks = {"flag": False, "fraction": 0.0}
        fresh = {one: (Variable(code, False), Variable(code, blanks.get(one.sort, 0))) for one in terms}
        self._remembered = {**fresh, **outer}
        yield
        self._remembered = outer

    def value(self, term: Term) -> Value:
        if term not in self._remembered:
            return super().value(term)
        is_known, result = self._remembered[term]
        with self.code.when(~is_known.value):
            is_known.value, result.value = True, super().value(term)
        return result.value

    @contextlib.contextmanager
    def each(self, selection: op.Select, backward: bool = False) -> Iterator[Visit]:
        """A loop over the items that pass a selection's tests."""
        with domain(self, selection.domain, selection.line).walk(backward) as visit:
            self.admit(selection, visit.item, visit.next)
            yield visit

    def admit(self, selection: op.Select, item: Value, otherwise: str) -> None:
        """Name an item, and go on only if it passes the selection's tests."""
        self.variables[selection.variable] = item
        for test in selection.tests:
            self.require(test, otherwise)

    @contextlib.contextmanager
    def gathered(self, selection: op.Select) -> Iterator[tuple[Memory, Value]]:
        """A selection's items, written out, and how many they are. Numbers are not for this."""
        count = Variable(self.code, 0)
        with self.scratch("H", radix(selection.domain, self.program) + 1) as items:
            with self.each(selection) as visit:
                items[count.value] = visit.item
                count.value += 1
            yield items, count.value

    def _evaluate(self, term: Term) -> Operand:
        match term:
            case op.Count() | op.Any():
                return self._count(term)
            case op.First():
                return self._first(term)
            case op.Nearest():
                return self._nearest(term)
            case op.Random(selection):
                is_number = selection.sort == "number"
                return self.remembered(
                    self._random_number(selection) if is_number else self._random(selection)
                )
            case op.Fold():
                return self._fold(term)
            case op.Liberties(cell):
                return Chain(self, op.Chain(cell), 0).liberties()
        return super()._evaluate(term)

    def _count(self, term: op.Count | op.Any) -> Value:
        selection, any_will_do = term.selection, isinstance(term, op.Any)
        if (classes := tallied(term, self.program)) and isinstance(pieces := selection.domain, op.Pieces):
            count = self.tally(classes, pieces.side, self.value(pieces.me))
        elif isinstance(selection.domain, op.Contents) and not selection.tests:
            count = self.zone(selection.domain.zone).length.value
        else:
            counter = Variable(self.code, 0)
            with self.each(selection) as visit:
                counter.value += 1
                if any_will_do:
                    self.code.jump(visit.end)
            count = counter.value
        return count.differs(0) if any_will_do else count

    def _first(self, term: op.First) -> Value:
        found = Variable(self.code, self.nones[term.sort])
        with self.each(term.selection, term.backward) as visit:
            found.value = visit.item
            self.code.jump(visit.end)
        return found.value

    def _nearest(self, term: op.Nearest) -> Value:
        origin = self.value(term.origin)
        found, least = Variable(self.code, self.nones[term.sort]), Variable(self.code, 2**40)
        with self.each(term.selection) as visit:
            distance = self.distance(origin, self.place[visit.item] if term.sort == "piece" else visit.item)
            self.code.jump_unless(distance < least.value, visit.next)
            found.value, least.value = visit.item, distance
        return found.value

    def _random(self, selection: op.Select) -> Value:
        code, found = self.code, Variable(self.code, self.nones[selection.sort])
        if isinstance(selection.domain, op.Contents) and not selection.tests:
            zone = self.zone(selection.domain.zone)
            return zone.length.value.equals(0).choose(0, zone.cards[self.pick(zone.length.value)])
        with code.section() as done:
            if type(selection.domain) is op.Cells and Part.CHANCE not in selection.reads:
                # A few blind draws are as uniform as a list and far quicker, but cannot be enumerated.
                with code.when(self.is_free_of_tape()), code.count(_BLIND_DRAWS) as attempt:
                    cells = domain(self, selection.domain)
                    cell, _ = cells.draw(self.pick(cells.radix), attempt.next)
                    self.admit(selection, cell, attempt.next)
                    found.value = cell
                    code.jump(done)
            with self.gathered(selection) as (items, count), code.when(count.differs(0)):
                found.value = items[self.pick(count)]
        return found.value

    def _random_number(self, selection: op.Select) -> Value:
        if not selection.tests:
            numbers = Numbers(self, selection.domain, selection.line)
            ways = self.storable(numbers.length().at_least(0), selection.line)
            return (ways > 0).choose(numbers.at(self.pick(ways)), 0)
        found = Variable(self.code, 0)
        skip = Variable(self.code, self.pick(self._count(op.Count(selection))))
        with self.each(selection) as visit:
            found.value = visit.item
            skip.value -= 1
            self.code.jump_if(skip.value < 0, visit.end)
        return found.value

    def _fold(self, term: op.Fold) -> Value:
        total, empty = Variable(self.code, 0.0 if term.sort == "fraction" else 0), Variable(self.code, True)
        with self.each(term.selection):
            value = self.value(term.value)
            if term.function == "sum":
                total.value = self.calculate("+", total.value, value, term.selection.line)
            else:
                best = value.at_most(total.value) if term.function == "min" else value.at_least(total.value)
                total.value, empty.value = empty.value.choose(value, best), False
        return total.value
