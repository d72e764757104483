"""What formulas read of a state: where the pieces of an owner or a class stand, and what the cells hold."""

from ludolab.sgdl.compiler.bitboards import Bits, Formulas, NoFormula
from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.ir import Operand, Value
from ludolab.sgdl.compiler.layout import Field
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Attribute, Classes, Term

_AT_A_TIME = 16


def load(world: Expressions, field: Field, index: Operand = 0) -> Value:
    words = world.layout.words
    return world.field(field).wide(world.code.lift(index) * words, words)


class StateBitboards:
    def __init__(self, module: Module, formulas: Formulas) -> None:
        self.module, self.layout, self.program, self.formulas = (
            module,
            module.layout,
            module.program,
            formulas,
        )
        owners = [self._stored(self.layout.bits, seat) for seat in range(self.program.players + 1)]
        self._of_players = formulas.any(owners[:-1])
        self.owners, self.occupied = owners, formulas.either(self._of_players, owners[-1])

    def _stored(self, field: Field, index: int = 0) -> Bits:
        return self.formulas.computed((field, index), lambda world: load(world, field, index), cost=1)

    def where(self, test: Term) -> Bits:
        """All cells or none, by a test that does not depend on the cell."""
        return self.formulas.everywhere_if(test, lambda world: world.value(test))

    def of_side(self, side: str | None, me: Term) -> Bits:
        formulas = self.formulas
        if side is None or side == "neutral":
            return self.owners[-1] if side else self.occupied
        if side == "own":
            return formulas.computed(
                ("own", me), lambda world: load(world, self.layout.bits, world.value(me))
            )
        if self.program.players == 2 and self.module.ranges.is_present(me):
            return self.of_side("own", op.NextPlayer(me))
        return formulas.both(self._of_players, formulas.others(self.of_side("own", me)))

    def of_classes(self, classes: Classes) -> Bits:
        if classes >= self.program.pieces:
            return self.occupied
        kinds = sorted(classes & self.program.pieces)
        if (field := self.layout.class_bits) is None:
            raise NoFormula
        return self.formulas.any(self._stored(field, kind) for kind in kinds)

    def with_flag(self, flag: Attribute) -> Bits:
        if flag in self.layout.flag_bits:
            return self._stored(self.layout.flag_bits[flag])
        if flag in self.layout.stored:
            raise NoFormula
        return self.formulas.any(
            self.formulas.both(
                self.of_classes(frozenset([kind])), self.where(op.Starting(flag, op.Literal("class", kind)))
            )
            for kind in sorted(flag.classes & self.program.pieces)
        )

    def cell_field(self, term: Term) -> Field | None:
        """The array that a term reads, if it has an entry for each cell and can be compared as it is."""
        match term:
            case op.Read(attribute) if attribute.holder == "cell" and term.sort in ("number", "flag"):
                return self.layout.stored.get(attribute)
            case op.ClassOf(subject) | op.Owner(subject) if subject.sort == "cell" and self.program.terrain:
                return self.layout.terrain if isinstance(term, op.ClassOf) else self.layout.cell_owner
        return None

    def scan(self, field: Field, relation: str, other: Term) -> Bits:
        """The cells whose entry has a relation to a value. The processor compares many entries at a time."""
        low, high = self.module.ranges.of(other) if other.sort == "number" else (0, 0)
        if low < -(2**31) or high >= 2**31 or (field.format != "i" and relation not in ("==", "!=")):
            raise NoFormula
        formulas = self.formulas

        def write(world: Expressions) -> Value:
            value, found = world.value(other), formulas.constant(world.code, 0)
            for first in range(0, formulas.cells, _AT_A_TIME):
                flags = world.field(field).compare_many(first, _AT_A_TIME, relation, value)
                found |= flags.widened(formulas.type) << first
            return found & formulas.constant(world.code, formulas.all.within)

        scans = -(-min(formulas.cells, 64) // _AT_A_TIME)
        return formulas.computed((field, relation, other), write, cost=scans * (6 + 3 * field.stride))
