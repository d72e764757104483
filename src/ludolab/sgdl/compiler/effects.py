"""Code for statements. Whatever would act on `none`, or on a removed piece, does nothing."""

from collections.abc import Sequence

from ludolab.core.faults import Cause
from ludolab.sgdl.compiler import pieces
from ludolab.sgdl.compiler.ir import Value, Variable
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Part, Term

GO_BY_TURN_ORDER, AGAIN, END_TURN = range(3)
# Replays pin the order of random draws, so a body that writes these counts as changing any selection.
_OBJECTS = frozenset({Part.PIECES, Part.PLACES, Part.TERRAIN, Part.RESULTS})


class Executor(Evaluator):
    flow: Variable  # in a step: what the action says of the turn
    retry: tuple[str, Variable]  # in the set-up: where a failed `require` jumps, and its fault

    def run(self, term: Term) -> None:
        match term:
            case op.Block(statements):
                for statement in statements:
                    self.run(statement)
            case op.Let(variable, value):
                self.variables[variable] = self.value(value)
            case op.If():
                self._if(term)
            case op.ForEach(selection, body):
                self._for_each(selection, body)
            case op.Assign():
                self._assign([term])
            case op.AtOnce(assignments):
                self._assign(assignments)
            case op.Create(line=line):
                self.call("create", *self.values(term), pieces.no_room(line))
            case op.Remove(piece):
                self.call("remove", self.value(piece))
            case op.Move():
                pieces.move(self, *self.values(term))
            case op.Change():
                self._change(term)
            case op.Give():
                self._give(term)
            case op.Declare(result, player):
                seats = {"win": self.layout.won, "lose": self.layout.lost, "draw": self.layout.drawn}[result]
                self.field(seats).value |= self.code.lift(1) << self.value(player)
                self.unsettle()
            case op.Again() | op.EndTurn():
                self.flow.value = AGAIN if isinstance(term, op.Again) else END_TURN
            case op.Require(condition, line):
                label, failed = self.retry
                failed.value = Cause.SETUP_FAILS.at(line)
                self.require(condition, label)
            case op.Log(rule, player):
                self.log(lambda: rule, self.value(player))
            case _:
                raise NotImplementedError(term)

    def _if(self, term: op.If) -> None:
        with self.code.section() as done:
            with self.code.section() as unmet:
                self.require(term.condition, unmet)
                self.run(term.then)
                self.code.jump(done)
            self.run(term.otherwise)

    def _for_each(self, selection: op.Select, body: Term) -> None:
        """The items are chosen first, unless the body cannot change the choice."""
        if selection.sort == "number" or not body.writes & (selection.reads | _OBJECTS):
            with self.each(selection):
                self.run(body)
            return
        with self.gathered(selection) as (items, count), self.code.count(count) as loop:
            item = self.variables[selection.variable] = items[loop.index]
            if selection.sort == "piece":
                self.code.jump_unless(self.is_alive(item), loop.next)
            with self.metered(self.program.places, selection.line):
                self.run(body)

    def _assign(self, assignments: Sequence[op.Assign]) -> None:
        """All values are worked out before any is stored."""
        operands = [(self.value(one.target.subject), self.value(one.value)) for one in assignments]
        for assignment, (subject, value) in zip(assignments, operands, strict=True):
            self._store(assignment, subject, value)

    def _store(self, assignment: op.Assign, subject: Value, value: Value) -> None:
        attribute, line = assignment.target.attribute, assignment.line
        values = self.field(self.layout.stored[attribute])
        with self.code.when(subject.differs(self.nones.get(attribute.holder, -1))):
            if assignment.operator:
                value = self.calculate(assignment.operator, values[subject], value, line)
            values[subject] = value if attribute.sort == "flag" else self.storable(value, line)
            if attribute in self.module.watched:
                self.unsettle()

    def _change(self, term: op.Change) -> None:
        (subject, kind), sort = self.values(term), term.subject.sort
        if sort == "piece":
            changed = self.call("convert", subject, kind, self.owner[subject], pieces.no_room(term.line))
            allowed = changed.differs(0)
        else:
            allowed = subject.differs(self.nowhere) & self.among(kind, self.program.terrain)
        with self.code.when(allowed):
            if sort == "cell":
                self.field(self.layout.terrain)[subject] = kind
            pieces.reset(self, sort, subject, kind)
            self.unsettle()

    def _give(self, term: op.Give) -> None:
        subject, owner = self.values(term)
        if term.subject.sort == "piece":
            self.call("convert", subject, self.kind[subject], owner, pieces.no_room(term.line))
            return
        with self.code.when(subject.differs(self.nowhere)):
            self.field(self.layout.cell_owner)[subject] = owner
            self.unsettle()
