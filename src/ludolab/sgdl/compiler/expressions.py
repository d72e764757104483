"""Code for expressions. The method `_name` emits the operation "name".

Every operation is total: whole numbers wrap at 64 bits, dividing by zero gives zero, and whatever is read
through `none` is zero, false or none.
"""

import functools

from ludolab.core.chance import COMPUTED, happens
from ludolab.core.native import entry
from ludolab.sgdl.compiler.ir import REAL, Code, Operand, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.world import World
from ludolab.sgdl.semantics.terms import ME, Term

_SLACK = 1e-9  # so that floor(0.29 * 100) is 29


def arithmetic(operator: str, left: Value, right: Value) -> Value:
    return left + right if operator == "+" else left - right if operator == "-" else left * right


class Expressions(World):
    def __init__(self, module: Module, code: Code, me: Value | None = None) -> None:
        super().__init__(module, code)
        self.variables: dict[int, Value] = {ME.detail: me or self.mover.value}

    def value(self, term: Term) -> Value:
        return self.code.lift(getattr(self, f"_{term.operation}")(term))

    def parts(self, term: Term) -> list[Value]:
        return [self.value(part) for part in term.parts]

    def require(self, term: Term, otherwise: str, wanted: bool = True) -> None:
        """Go on if a flag is as wanted, else jump."""
        if term.operation == "not":
            self.require(term.parts[0], otherwise, not wanted)
        elif term.operation == ("and" if wanted else "or"):
            for part in term.parts:
                self.require(part, otherwise, wanted)
        elif term.operation in ("and", "or"):
            with self.code.section() as met:
                for part in term.parts[:-1]:
                    self.require(part, met, not wanted)
                self.require(term.parts[-1], otherwise, wanted)
        else:
            self.code.jump_if(self.value(term), otherwise, not wanted)

    # Plain values

    def _literal(self, term: Term) -> Operand:
        literal: Operand = term.detail
        return literal

    def _none(self, term: Term) -> Operand:
        return self.nones[term.sort]

    def _variable(self, term: Term) -> Value:
        return self.variables[term.detail]

    def _with(self, term: Term) -> Value:
        for variable, part in zip(term.detail, term.parts, strict=False):
            self.variables[variable] = self.value(part)
        return self.value(term.parts[-1])

    def _choose(self, term: Term) -> Value:
        condition, then, otherwise = term.parts
        with self.code.section() as done:
            with self.code.section() as unmet:
                self.require(condition, unmet)
                result = Variable(self.code, self.value(then))
                self.code.jump(done)
            result.value = self.value(otherwise)
        return result.value

    def _and(self, term: Term) -> Value:
        result = Variable(self.code, False)
        with self.code.section() as unmet:
            self.require(term, unmet)
            result.value = True
        return result.value

    _or = _not = _and

    # Numbers

    def _widen(self, term: Term) -> Value:
        return self.value(term.parts[0]).cast("sitofp", REAL)

    def _arithmetic(self, term: Term) -> Value:
        result = arithmetic(term.detail, *self.parts(term))
        return self.finite(result) if term.detail == "*" and term.sort == "fraction" else result

    def finite(self, fraction: Value) -> Value:
        return fraction.at_most(1e18).at_least(-1e18)

    def _divide(self, term: Term) -> Value:
        left, right = self.parts(term)
        return right.equals(0.0).choose(0.0, self.finite(left / right))

    def _mod(self, term: Term) -> Value:
        left, right = self.parts(term)
        divisor = right.at_least(1)
        rest = left - left / divisor * divisor
        return (rest < 0).choose(rest + divisor, rest)

    def _compare(self, term: Term) -> Value:
        left, right = self.parts(term)
        return left.compare(term.detail, right)

    def _between(self, term: Term) -> Value:
        value, low, high = self.parts(term)
        return (low <= value) & (value <= high)

    def _extreme(self, term: Term) -> Value:
        return functools.reduce(Value.at_most if term.detail == "min" else Value.at_least, self.parts(term))

    def _abs(self, term: Term) -> Value:
        value = self.value(term.parts[0])
        return (
            self.code.call("llvm.fabs.f64", value, result=REAL)
            if term.sort == "fraction"
            else self.magnitude(value)
        )

    def _floor(self, term: Term) -> Value:
        up = term.operation == "ceil"
        nudged = self.value(term.parts[0]) + (-_SLACK if up else _SLACK + 0.5 * (term.operation == "round"))
        rounded = self.code.call("llvm.ceil.f64" if up else "llvm.floor.f64", nudged, result=REAL)
        return self.code.call("llvm.fptosi.sat.i64.f64", rounded)

    _ceil = _round = _floor

    # Attributes

    def _data_index(self, term: Term) -> Operand | None:
        """Where an attribute's value lies among its constants, unless the state holds it."""
        if term.operation == "lookup":
            row, column = self.parts(term)
            return self.listed(term.detail.rows)[row] + self.listed(term.detail.columns)[column]
        if term.operation == "starting":
            return self.value(term.parts[0])
        if term.operation != "attribute" or term.detail in self.layout.stored:
            return None
        holder = term.detail.holder
        return self.class_of(self.value(term.parts[0]), holder) if holder in ("piece", "cell") else 0

    def _attribute(self, term: Term) -> Value:
        if (index := self._data_index(term)) is not None:
            return self.starting(term.detail, index)
        return self.field(self.layout.stored[term.detail])[self.value(term.parts[0])]

    _lookup = _starting = _attribute

    def _chance(self, term: Term) -> Value:
        odds = term.parts[0]
        source: Operand = COMPUTED
        if (index := self._data_index(odds)) is None:
            probability = self.value(odds)
        else:
            probability = self.starting(odds.detail, index)
            source = self.table("sources", "i", lambda: self.program.sources)[
                self.code.lift(index) + odds.detail.slot
            ]
        return self.code.call(entry(happens).address, self.state, probability, source).differs(0)

    def _turn(self, term: Term) -> Value:
        return self.turn.value

    # Players and classes

    def _owner(self, term: Term) -> Value:
        return self.owner_of(self.value(term.parts[0]), term.parts[0].sort)

    def _class_of(self, term: Term) -> Value:
        return self.class_of(self.value(term.parts[0]), term.parts[0].sort)

    def _among(self, term: Term) -> Value:
        return self.among(self.value(term.parts[0]), term.detail)

    def _side(self, term: Term) -> Value:
        owner, me = self.parts(term)
        if term.detail == "enemy":
            return owner.differs(me) & owner.differs(self.nobody)
        return owner.equals(me if term.detail == "own" else self.nobody)

    def _player(self, term: Term) -> Value:
        seat = self.value(term.parts[0]) - 1
        return seat.below(self.players).choose(seat, self.nobody)

    def _seat_number(self, term: Term) -> Value:
        seat = self.value(term.parts[0])
        return seat.equals(self.nobody).choose(0, seat + 1)

    def _next_player(self, term: Term) -> Value:
        return self.seat_at(1, self.value(term.parts[0]))

    def _material(self, term: Term) -> Value:
        position, me = self.parts(term)
        return self.material(me, position - 1)

    def _picked(self, term: Term) -> Value:
        (kind, me), width = self.parts(term), self.program.classes + 1
        families = (*term.detail, ())
        descends = self.table(
            "families", "B", lambda: [heir in family for family in families for heir in range(width)]
        )
        found = Variable(self.code, 0)
        with self.code.count(max(map(len, self.program.materials))) as loop:
            found.value |= descends[self.material(me, loop.index) * width + kind]
        return found.value.differs(0)

    def _order(self, term: Term) -> Value:
        piece, me = self.parts(term)
        return self.spot(self.rank_of(self.owner[piece], me), self.place[piece])

    # The board

    def _cell_of(self, term: Term) -> Value:
        return self.place[self.value(term.parts[0])]

    def _piece_at(self, term: Term) -> Value:
        return self.occupant[self.value(term.parts[0])]

    def _column(self, term: Term) -> Value:
        return self.coordinate(self.value(term.parts[0]), term.operation)

    _row = _column

    def _cell(self, term: Term) -> Value:
        column, row = self.parts(term)
        return self.cell_at(column - 1, row - 1)

    def _empty(self, term: Term) -> Value:
        return self.is_empty(self.value(term.parts[0]))

    def _distance(self, term: Term) -> Value:
        return self.distance(*self.parts(term))

    def _line(self, term: Term) -> Value:
        code, centre = self.code, self.value(term.parts[0])
        offsets = [(sign * x, sign * y) for x, y in self.grid.axes for sign in (1, -1)]
        longest, owner = Variable(code, 0), self.owner[self.occupant[centre]]
        with code.when(self.occupant[centre].differs(0)):
            for axis in range(len(self.grid.axes)):
                length = Variable(code, 1)
                for direction in (2 * axis, 2 * axis + 1):
                    cell = Variable(code, centre)
                    with code.forever() as (_, end):
                        cell.value = self.neighbour(cell.value, offsets, direction)
                        piece = self.occupant[cell.value]
                        code.jump_unless(piece.differs(0) & self.owner[piece].equals(owner), end)
                        length.value += 1
                longest.value = longest.value.at_least(length.value)
        return longest.value
