"""Code for loops over selections, and for the expressions that count, choose among and fold them."""

import contextlib
import functools
import operator
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType

from ludolab.core.lazy import lazy
from ludolab.sgdl.compiler.bit_loops import each_bit
from ludolab.sgdl.compiler.bitboards import Bits
from ludolab.sgdl.compiler.cell_domains import Chain
from ludolab.sgdl.compiler.cell_sets import CellSets, Members
from ludolab.sgdl.compiler.domain import Visit
from ludolab.sgdl.compiler.domains import Numbers, domain
from ludolab.sgdl.compiler.expressions import TYPES, Expressions
from ludolab.sgdl.compiler.ir import FLAG, WHOLE, Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.layout import tallied
from ludolab.sgdl.compiler.outlining import Outline, Outliner
from ludolab.sgdl.compiler.pointwise import BitTest, Pointwise
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import radix
from ludolab.sgdl.semantics.terms import Part, Term, find

_BLIND_DRAWS = 4
_MOST_QUICK_TERMS = 40
_CALL_DISCOUNT = 16  # loops mostly end long before their last round


def _is_in_cell_order(domain: Term) -> bool:
    cells = domain.cells if isinstance(domain, op.Occupants) else domain
    return type(cells) in (op.Pieces, op.Cells, op.RowOrColumn)


class Evaluator(Expressions):
    _remembered: Mapping[Term, tuple[Variable, Variable]] = MappingProxyType({})  # is it known, and its value

    @lazy
    def _cell_sets(self) -> CellSets | None:
        return self.module.shared(CellSets) if self.module.uses_bitboards else None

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
        if _is_in_cell_order(selection.domain) and (members := self._members(selection)):
            with self._each_member(selection, members, backward) as visit:
                yield visit
            return
        with domain(self, selection.domain, selection.line).walk(backward) as visit:
            self.admit(selection, visit.item, visit.next)
            yield visit

    def _members(self, selection: op.Select) -> Members | None:
        return self._cell_sets.members(selection) if self._cell_sets else None

    def _bitboard(self, bits: Bits, line: int) -> Value:
        return self.module.shared(CellSets).write(self, bits, line=line)[0]

    @contextlib.contextmanager
    def _each_member(self, selection: op.Select, members: Members, backward: bool = False) -> Iterator[Visit]:
        """In the order of the cells."""
        rounds, line = radix(selection.domain, self.program), selection.line
        with each_bit(self._bitboard(members.bits, line), backward) as visit, self.metered(rounds, line):
            item = self.occupant[visit.item] if selection.sort == "piece" else visit.item
            self.admit(replace(selection, tests=members.tests), item, visit.next)
            yield visit._replace(item=item)

    def require(self, term: Term, otherwise: str, wanted: bool = True) -> None:
        if test := self._bit_test(term):
            self._require_bit(term, test, otherwise, wanted)
        elif isinstance(term, op.With) and (outline := self._outline(term.value)):
            for let in term.lets:
                self.variables[let.variable] = self.value(let.value)
            self.code.jump_if(self._call_helper(term.value, outline), otherwise, not wanted)
        else:
            super().require(term, otherwise, wanted)

    def _bit_test(self, term: Term) -> BitTest | None:
        return self.module.shared(Pointwise).of(term) if self._cell_sets else None

    def _require_bit(self, term: Term, test: BitTest, otherwise: str, wanted: bool) -> None:
        code, cell = self.code, self.value(test.cell)
        with code.section() as met:
            if not isinstance(test.cell, op.Literal) and not self.module.ranges.is_present(test.cell):
                with code.when(cell.equals(self.nowhere)):
                    self._cell_sets = None
                    super().require(term, otherwise, wanted)
                    del self._cell_sets
                    code.jump(met)
            board = self._bitboard(test.bits, 0)
            bit = board >> cell.at_most(self.nowhere - 1).widened(board.type) & 1
            code.jump_if(bit.differs(0), otherwise, not wanted)

    def _outline(self, test: Term) -> Outline | None:
        outline = self.module.shared(Outliner).of(test) if self.module.optimise else None
        return outline if outline and self._remembered.keys().isdisjoint(find(Term, test)) else None

    def _call_helper(self, test: Term, outline: Outline) -> Value:
        name, parameters = outline
        if self.module.is_new(name):
            types = (TYPES.get(parameter.sort, WHOLE) for parameter in parameters)
            with self.module.function(name, *types, result=FLAG, public=False) as code:
                inside = Evaluator(self.module, code)
                inside.variables |= zip((one.number for one in parameters), code.arguments[2:], strict=True)
                inside.on_fault = lambda fault: code.leave(False)  # it is safe, and its loops are short
                with code.section() as unmet:
                    inside.require(test, unmet)
                    code.leave(True)
                code.leave(False)
        self.burn(1 + self.module.ranges.rounds(test) // _CALL_DISCOUNT, 0, times=_CALL_DISCOUNT)
        return self.call(name, *map(self.value, parameters), result=FLAG)

    def admit(self, selection: op.Select, item: Value, otherwise: str) -> None:
        """Name an item, and go on only if it passes the selection's tests."""
        self.variables[selection.variable] = item
        for test in selection.tests:
            self.require(test, otherwise)

    def _is_quick(self, test: Term) -> bool:
        """Whether a test costs less than a branch that is guessed wrong."""
        ranges = self.module.ranges
        return (
            self.module.optimise
            and not ranges.rounds(test)
            and ranges.is_safe(test)
            and not self._remembered
            and sum(1 for _ in find(Term, test)) <= _MOST_QUICK_TERMS
        )

    @contextlib.contextmanager
    def _candidates(self, selection: op.Select) -> Iterator[tuple[Value, Value]]:
        """Like `each`, but quick last tests do not branch. Yields an item, and 1 if it passes them."""
        members = self._members(selection) if _is_in_cell_order(selection.domain) else None
        early, late = list(members.tests if members else selection.tests), list[Term]()
        while early and self._is_quick(early[-1]):
            late.insert(0, early.pop())
        with (
            self._each_member(selection, members._replace(tests=tuple(early)))
            if members
            else self.each(replace(selection, tests=tuple(early)))
        ) as visit:
            yield visit.item, self._eagerly(op.Logic("and", tuple(late))).cast("zext", WHOLE)

    def _eagerly(self, test: Term) -> Value:
        """A test's value, with all of its parts worked out."""
        match test:
            case op.Not(operand):
                return ~self._eagerly(operand)
            case op.Logic(name, operands):
                join = operator.and_ if name == "and" else operator.or_
                return functools.reduce(join, map(self._eagerly, operands), self.code.lift(name == "and"))
            case op.With(_, lets, result):
                for let in lets:
                    self.variables[let.variable] = self.value(let.value)
                return self._eagerly(result)
        return self.value(test)

    @contextlib.contextmanager
    def gathered(self, selection: op.Select) -> Iterator[tuple[Memory, Value]]:
        """A selection's items, written out, and how many they are. Numbers are not for this."""
        count = Variable(self.code, 0)
        with self.scratch("H", radix(selection.domain, self.program) + 1) as items:
            with self._candidates(selection) as (item, passes):
                items[count.value] = item
                count.value += passes
            yield items, count.value

    def _evaluate(self, term: Term) -> Operand:
        match term:
            case op.Any() | op.Compare() if self._bit_test(term):
                return self._truth(term)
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
                sets = self._cell_sets
                return (sets and sets.liberties(self, cell)) or Chain(self, op.Chain(cell), 0).liberties()
            case op.LongestLine(cell) if self._has_quick_lines:
                return self.module.shared(CellSets).longest_line(self, self.value(cell))
            case op.Compare(">=" | ">" | "==" as relation, op.LongestLine(cell), goal) if (
                self._has_quick_lines
            ):
                return self._reaches(relation, self.value(cell), goal)
        return super()._evaluate(term)

    @property
    def _has_quick_lines(self) -> bool:
        return self.module.uses_bitboards and self.layout.words <= 2 and not self.grid.links

    def _reaches(self, relation: str, cell: Value, term: Term) -> Value:
        """Compare a line's length with a goal, which it seldom reaches."""
        sets, result, goal = self.module.shared(CellSets), Variable(self.code, False), self.value(term)
        (low, high), most = self.module.ranges.of(term), self.grid.longest_line + 2
        least = int(min(max(low, -1), most)) if low == high else goal.at_least(-1).at_most(most)
        least += int(relation == ">")
        with self.code.when(sets.has_run(self, cell, least)):
            result.value = sets.longest_line(self, cell).compare(relation, goal)
        return result.value

    def _count(self, term: op.Count | op.Any) -> Value:
        selection, any_will_do = term.selection, isinstance(term, op.Any)
        if (classes := tallied(term, self.program)) and isinstance(pieces := selection.domain, op.Pieces):
            count = self.tally(classes, pieces.side, self.value(pieces.me))
        elif isinstance(selection.domain, op.Contents) and not selection.tests:
            count = self.zone(selection.domain.zone).length.value
        elif (members := self._members(selection)) and not members.tests:
            bits = self._bitboard(members.bits, selection.line)
            count = bits if any_will_do else bits.bit_count()
        elif any_will_do:
            found = Variable(self.code, 0)
            in_any_order = members and self.module.ranges.is_safe(selection)
            with (
                self._each_member(selection, members)
                if members and in_any_order
                else self.each(selection) as visit
            ):
                found.value = 1
                self.code.jump(visit.end)
            count = found.value
        else:
            counter = Variable(self.code, 0)
            with self._candidates(selection) as (_, passes):
                counter.value += passes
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
