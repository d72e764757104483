"""Code for statements. Whatever would act on `none`, or on a removed piece, does nothing."""

from collections.abc import Sequence

from ludolab.core.faults import Cause
from ludolab.sgdl.compiler import agenda, knowledge, pieces, zones
from ludolab.sgdl.compiler.directions import Directions
from ludolab.sgdl.compiler.ir import Memory, Value, Variable
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Attribute, Part, Term

GO_BY_TURN_ORDER, AGAIN, END_TURN = range(3)
# Replays pin the order of random draws, so a body that writes these counts as changing any selection.
_OBJECTS = frozenset({Part.PIECES, Part.PLACES, Part.TERRAIN, Part.RESULTS})


class Executor(Evaluator):
    flow: Variable | Memory  # in a step: what the action says of the turn
    retry: tuple[str, Variable]  # in the set-up: where a failed `require` jumps, and its fault
    adjusted: tuple[Value, Variable]  # in `always`: whose attribute is being worked out, and its value so far

    def run(self, term: Term) -> None:
        match term:
            case op.Block(statements):
                for statement in statements:
                    self.run(statement)
            case op.Let(variable, value):
                self.variables[variable] = self.value(value)
            case op.If():
                self._if(term)
            case op.ForEach() if self.module.uses_bitboards and (
                copies := self.module.shared(Directions).unrolled(term)
            ):
                self.run(copies)
            case op.ForEach(selection, body):
                self._for_each(selection, body)
            case op.Assign():
                self._assign([term])
            case op.AtOnce(assignments):
                self._assign(assignments)
            case op.Create(line=line):
                pieces.create(self, *self.values(term), pieces.no_room(line))
            case op.Remove(piece):
                zones.remove(self, self.value(piece))
            case op.Move():
                pieces.move(self, *self.values(term))
            case op.Change():
                self._change(term)
            case op.Give():
                self._give(term)
            case op.Declare(result, player):
                layout, seat = self.layout, self.code.lift(1) << self.value(player)
                seats = {"win": layout.won, "lose": layout.lost, "draw": layout.drawn, "end": layout.ended}
                self.field(seats[result]).value |= self.everyone if result == "end" else seat
                self.unsettle()
            case op.Again() | op.EndTurn():
                self.flow.value = AGAIN if isinstance(term, op.Again) else END_TURN
            case op.Require(condition, line):
                label, failed = self.retry
                failed.value = Cause.SETUP_FAILS.at(line)
                self.require(condition, label)
            case op.Log(rule, player):
                self.log(lambda: rule, self.value(player))
            case op.PassTurn(player):
                seat = self.value(player)
                self.field(self.layout.next_player).value = seat.equals(self.nobody).choose(0, seat + 1)
                knowledge.observe(self, "next player", seat)
            case op.Adjust():
                self._adjust(term)
            case op.Schedule(task, player, values, last, line):
                agenda.schedule(
                    self, self.value(task), self.value(player), [*map(self.value, values)], last, line
                )
            case op.InOrder(body):
                first = self.field(self.layout.waiting).value
                self.run(body)
                agenda.reverse_from(self, first)
            case _:
                self._run_on_cards(term)

    def _run_on_cards(self, term: Term) -> None:
        match term:
            case op.Transfer(_, zone, under, line):
                declared = self.program.zones[min(zone.classes)]
                zones.transfer(self, *self.values(term), under, Cause.ZONE_FULL.at(line), declared=declared)
            case op.CreateIn(zone=zone, line=line):
                faults = Cause.ZONE_FULL.at(line), pieces.no_room(line)
                zones.create(
                    self, *self.values(term), *faults, declared=self.program.zones[min(zone.classes)]
                )
            case op.EnterPlay(line=line):
                if self.program.zones:
                    zones.enter_play(self, *self.values(term), pieces.no_room(line))
            case op.Swap(first, second):
                zones.swap(self, self.zone(first), self.zone(second))
            case op.Shuffle(zone):
                zones.shuffle(self, self.zone(zone))
            case op.Show(op.Read(attribute, subject), viewer) if attribute.is_secret:
                knowledge.show_attribute(self, attribute, self.value(subject), self.optional(viewer))
            case op.Show(zone, viewer) if zone.sort == "zone":
                zones.show_all(self, self.zone(zone), self.optional(viewer))
            case op.Show(piece, viewer):
                zones.show(self, self.value(piece), self.optional(viewer))
            case op.Tell():
                if self.layout.fact_words:
                    self._tell(term)
            case _:
                raise NotImplementedError(term)

    def _tell(self, term: op.Tell) -> None:
        code, viewer = self.code, self.optional(term.viewer)
        passing = [Variable(code, 0) for _ in range(self.layout.fact_words)]
        for word, bits in enumerate(passing):
            with (
                code.count(min(64, self.program.classes - 64 * word)) as bit,
                self.metered(64, term.selection.line),
            ):
                self.variables[term.kind] = bit.index + 64 * word
                bits.value |= knowledge.as_word(self.value(term.test)) << bit.index
        cards = term.selection.domain
        if not isinstance(cards, op.Contents):  # everyone sees the pieces in play
            return
        with self.each(term.selection) as visit:
            number = self.field(self.layout.zone)[visit.item]
            zone = knowledge.ZoneAccess(self, number, self.program.zones[min(cards.zone.classes)])
            zones.tell(
                self,
                visit.item,
                knowledge.seen_in(self, zone, visit.item, visit.digit),
                [bits.value for bits in passing],
                viewer,
            )

    def _adjust(self, term: op.Adjust) -> None:
        subject, total = self.adjusted
        with self.code.when(self.value(term.subject).equals(subject)):
            value = self.value(term.value)
            total.value = (
                self.calculate(term.operator, total.value, value, term.line) if term.operator else value
            )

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
                self.code.jump_unless(self.exists(item), loop.next)
            with self.metered(max(self.program.places, self.program.most_cards), selection.line):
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
            value = self._as_stored(attribute, value, line)
            if self.program.hides:
                knowledge.observe_change(self, attribute, subject, values[subject], value)
            pieces.store(self, attribute, subject, value)
            if attribute in self.module.watched:
                self.unsettle()

    def _as_stored(self, attribute: Attribute, value: Value, line: int) -> Value:
        if attribute.sort == "piece":
            is_seen = self.exists(value)
            if self.program.hides_cards:
                is_seen &= knowledge.ZoneAccess(self, self.field(self.layout.zone)[value]).is_open
            return is_seen.choose(value, 0)
        if attribute.sort == "number" and attribute.is_secret:
            low, high = attribute.bounds
            self.expect((value >= low) & (value <= high), Cause.SECRET_OUT_OF_RANGE.at(line))
        is_number = attribute.sort in ("number", "fraction")
        return self.storable(value, line) if is_number else self.encoded(attribute, value)

    def _change(self, term: op.Change) -> None:
        (subject, kind), sort = self.values(term), term.subject.sort
        if sort == "piece":
            allowed = zones.convert(self, subject, kind, self.owner[subject], term.line, shows=True)
        else:
            allowed = subject.differs(self.nowhere) & self.among(kind, self.program.terrain)
        with self.code.when(allowed):
            if sort == "cell":
                self.field(self.layout.terrain)[subject] = kind
                knowledge.observe(self, "terrain", subject, kind)
            pieces.reset(self, sort, subject, kind)
            self.unsettle()

    def _give(self, term: op.Give) -> None:
        subject, owner = self.values(term)
        if term.subject.sort == "piece":
            zones.convert(self, subject, self.kind[subject], owner, term.line, shows=False)
            return
        with self.code.when(subject.differs(self.nowhere)):
            self.field(self.layout.cell_owner)[subject] = owner
            knowledge.observe(self, "cell owner", subject, owner)
            self.unsettle()
