"""Code for statements. Whatever would act on `none`, or on a removed piece, does nothing."""

from ludolab.sgdl.compiler import pool
from ludolab.sgdl.compiler.expressions import arithmetic
from ludolab.sgdl.compiler.ir import Value, Variable
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics.terms import Term, operations, subterms

GO_BY_TURN_ORDER, AGAIN, END_TURN = range(3)
_RESHAPING = {"create", "remove", "move", "change", "give", "verdict"}


class Executor(Evaluator):
    flow: Variable  # in a step: what the action says of the turn
    retry: tuple[str, Variable]  # in the set-up: where a failed `require` jumps, and its line

    def run(self, term: Term) -> None:
        getattr(self, f"_{term.operation}")(term)

    def _sequence(self, term: Term) -> None:
        for part in term.parts:
            self.run(part)

    def _let(self, term: Term) -> None:
        self.variables[term.detail] = self.value(term.parts[0])

    def _if(self, term: Term) -> None:
        condition, then, otherwise = term.parts
        with self.code.section() as done:
            with self.code.section() as unmet:
                self.require(condition, unmet)
                self.run(then)
                self.code.jump(done)
            self.run(otherwise)

    def _for_each(self, term: Term) -> None:
        """The items are chosen first, unless the body cannot change the choice."""
        selection, body = term.parts
        written = {part.parts[0].detail for part in subterms([body]) if part.operation == "assign"}
        read = {part.detail for part in subterms([selection]) if part.operation == "attribute"}
        if selection.sort == "number" or not (operations(body) & _RESHAPING or read & written):
            with self.each(selection):
                self.run(body)
            return
        with self.gathered(selection) as (items, count), self.code.count(count) as loop:
            item = self.variables[selection.detail.variable] = items[loop.index]
            if selection.sort == "piece":
                self.code.jump_unless(self.is_alive(item), loop.next)
            with self.metered(self.layout.spots, selection.detail.line):
                self.run(body)

    def _assign(self, term: Term) -> None:
        self._at_once(term._replace(parts=(term,)))

    def _at_once(self, term: Term) -> None:
        operands = [(self.value(part.parts[0].parts[0]), self.value(part.parts[1])) for part in term.parts]
        for assignment, (subject, value) in zip(term.parts, operands, strict=True):
            self._store(assignment, subject, value)

    def _store(self, assignment: Term, subject: Value, value: Value) -> None:
        attribute = assignment.parts[0].detail
        values = self.field(self.layout.stored[attribute])
        with self.code.when(subject.differs(self.nones.get(attribute.holder, -1))):
            if assignment.detail:
                value = arithmetic(assignment.detail, values[subject], value)
            if attribute.sort == "number":
                value = value.at_most(2**31 - 1).at_least(-(2**31))
            values[subject] = self.finite(value) + 0.0 if attribute.sort == "fraction" else value  # no -0.0
            if attribute in self.module.watched:
                self.unsettle()

    def _create(self, term: Term) -> None:
        self.call("create", *self.parts(term))

    def _remove(self, term: Term) -> None:
        self.call("remove", *self.parts(term))

    def _move(self, term: Term) -> None:
        pool.move(self, *self.parts(term))

    def _change(self, term: Term) -> None:
        (subject, kind), sort = self.parts(term), term.parts[0].sort
        if sort == "piece":
            allowed = self.call("convert", subject, kind, self.owner[subject]).differs(0)
        else:
            allowed = subject.differs(self.nowhere) & self.among(kind, self.program.terrain)
        with self.code.when(allowed):
            if sort == "cell":
                self.field(self.layout.terrain)[subject] = kind
            pool.reset(self, sort, subject, kind)
            self.unsettle()

    def _give(self, term: Term) -> None:
        subject, owner = self.parts(term)
        if term.parts[0].sort == "piece":
            self.call("convert", subject, self.kind[subject], owner)
            return
        with self.code.when(subject.differs(self.nowhere)):
            self.field(self.layout.cell_owner)[subject] = owner
            self.unsettle()

    def _verdict(self, term: Term) -> None:
        field = {"win": self.layout.won, "lose": self.layout.lost, "draw": self.layout.drawn}[term.detail]
        self.field(field).value |= self.code.lift(1) << self.value(term.parts[0])
        self.unsettle()

    def _again(self, term: Term) -> None:
        self.flow.value = AGAIN

    def _end_turn(self, term: Term) -> None:
        self.flow.value = END_TURN

    def _require(self, term: Term) -> None:
        label, line = self.retry
        line.value = term.detail
        self.require(term.parts[0], label)

    def _log(self, term: Term) -> None:
        self.log(lambda: term.detail, self.value(term.parts[0]))
