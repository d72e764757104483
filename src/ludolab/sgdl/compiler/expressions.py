"""Code for expressions. Whatever is read through `none` is zero, false or none."""

import functools

from ludolab.core.chance import COMPUTED, happens
from ludolab.core.model import WIN
from ludolab.core.native import entry
from ludolab.sgdl.compiler import zones
from ludolab.sgdl.compiler.arithmetic import Arithmetic
from ludolab.sgdl.compiler.ir import FLAG, REAL, WHOLE, Code, Operand, Value, Variable
from ludolab.sgdl.compiler.knowledge import ZoneAccess
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.ranges import OPERATORS
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Attribute, Sort, Term

TYPES: dict[Sort, str] = {"fraction": REAL, "flag": FLAG}  # any other sort is WHOLE


def modifier_name(attribute: Attribute) -> str:
    """Of the function that gives an attribute's value after the changes that `always` makes."""
    return f"modified_{attribute.holder}_{attribute.name.encode().hex()}"


class Expressions(Arithmetic):
    def __init__(self, module: Module, code: Code, me: Value | None = None) -> None:
        super().__init__(module, code)
        self.variables: dict[int, Value] = {op.ME.number: me or self.mover.value}

    @property
    def me(self) -> Value:
        """The player for whom the rules now run."""
        return self.variables[op.ME.number]

    @me.setter
    def me(self, seat: Value) -> None:
        self.variables[op.ME.number] = seat

    def value(self, term: Term) -> Value:
        return self.code.lift(self._evaluate(term))

    def optional(self, term: Term | None) -> Value | None:
        return self.value(term) if term else None

    def values(self, term: Term) -> list[Value]:
        """Of a term's parts, in order."""
        return [self.value(part) for part in term.parts]

    def zone(self, term: Term) -> ZoneAccess:
        return ZoneAccess(self, self.value(term), self.program.zones[min(term.classes)])

    def require(self, term: Term, otherwise: str, wanted: bool = True) -> None:
        """Go on if a flag is as wanted, else jump."""
        match term:
            case op.Not(operand):
                self.require(operand, otherwise, not wanted)
            case op.Logic(operator, operands) if (operator == "and") == wanted:
                for operand in operands:
                    self.require(operand, otherwise, wanted)
            case op.Logic(_, operands):
                with self.code.section() as met:
                    for operand in operands[:-1]:
                        self.require(operand, met, not wanted)
                    self.require(operands[-1], otherwise, wanted)
            case op.With(_, lets, result):
                for let in lets:
                    self.variables[let.variable] = self.value(let.value)
                self.require(result, otherwise, wanted)
            case op.Choose(_, condition, then, instead):
                with self.code.section() as met:
                    with self.code.section() as unmet:
                        self.require(condition, unmet)
                        self.require(then, otherwise, wanted)
                        self.code.jump(met)
                    self.require(instead, otherwise, wanted)
            case _:
                self.code.jump_if(self.value(term), otherwise, not wanted)

    def _evaluate(self, term: Term) -> Operand:
        value = self.value
        match term:
            # Plain values
            case op.Variable(_, number):
                return self.variables[number]
            case op.Literal(_, literal):
                return literal
            case op.Missing(sort):
                return self.nones[sort]
            case op.With(_, lets, result):
                for let in lets:
                    self.variables[let.variable] = value(let.value)
                return value(result)
            case op.Choose():
                return self._choose(term)
            case op.Not() | op.Logic():
                return self._truth(term)
            case op.ValueOf():
                return self.decoded(term.attribute, self._attribute(term))
            case op.Modified(base):
                name = modifier_name(base.attribute)
                return self.call_on_own_fuel(name, value(base.subject), result=TYPES.get(term.sort, WHOLE))
            case op.Chance():
                return self._chance(term)
            case op.Turn():
                return self.turn.value
            # Numbers
            case op.Widen(operand):
                return value(operand).cast("sitofp", REAL)
            case op.Arithmetic():
                return self._arithmetic(term)
            case op.Compare(operator, left, right):
                return value(left).compare(operator, value(right))
            case op.Between():
                middle, low, high = self.values(term)
                return (low <= middle) & (middle <= high)
            case op.Extreme(_, function):
                return functools.reduce(
                    Value.at_most if function == "min" else Value.at_least, self.values(term)
                )
            case op.Abs("number", operand) if self._is_in_range(term):
                return self.magnitude(value(operand))
            case op.Abs(_, operand, line):
                return self.absolute(value(operand), line)
            case op.Round(
                "floor", op.Arithmetic(_, "/", op.Widen(whole), op.Widen(op.Literal(_, int(divisor))))
            ) if 0 < divisor < 2**20 and self._is_small(whole):
                return value(whole) // divisor
            case op.Round(function, operand, line):
                return self.rounded(function, value(operand), line)
            # Players and classes
            case op.Owner(subject):
                return self.owner_of(value(subject), subject.sort)
            case op.ClassOf(subject):
                return self.class_of(value(subject), subject.sort)
            case op.Among(kind, members):
                return self.among(value(kind), members)
            case op.OnSide(side):
                owner, me = self.values(term)
                if side == "enemy":
                    return owner.differs(me) & owner.differs(self.nobody)
                return owner.equals(me if side == "own" else self.nobody)
            case op.PlayerInSeat(number):
                seat = value(number) - 1
                return seat.below(self.players).choose(seat, self.nobody)
            case op.SeatNumber(player):
                seat = value(player)
                return seat.equals(self.nobody).choose(0, seat + 1)
            case op.NextPlayer(player):
                return self.seat_at(1, value(player))
            case op.Material():
                position, me = self.values(term)
                return self.material(me, position - 1)
            case op.Picked():
                return self._picked(term)
            case op.Order():
                return self._order(*self.values(term))
            case op.Team(player, teams):
                return self.listed([*teams, 0])[value(player)]
            case op.HasWon(player):
                seat = value(player)
                return seat.differs(self.nobody) & self.results[seat.at_most(self.players - 1)].equals(WIN)
            case op.Stuck(player):
                return self.call_on_own_fuel("can_act", value(player)).equals(0)
            case op.ActedIn(phase):
                return self.field(self.layout.acted_in).value.equals(phase)
            case op.TaskOf(kind, tasks):
                return self.listed(tasks)[value(kind)]
            # Zones
            case op.ZoneOf(zone, holder):
                return value(holder) + self.layout.first_zone[zone.position]
            case op.HolderOf(zone):
                return value(zone) - self.layout.first_zone[min(zone.classes)]
            case op.Inside(piece, zone):
                return self.field(self.layout.zone)[value(piece)].equals(value(zone))
            case op.Exists(piece):
                return self.exists(value(piece))
            case op.End():
                return self._end(term)
            case op.Settled(sort, subject):
                return (zones.settle if sort == "piece" else zones.settle_pile)(self, value(subject))
            case op.Scattered(piece):
                return zones.scatter(self, value(piece))
            # The board
            case op.Repetitions():
                return self.field(self.layout.repetitions).value
            case op.CellOf(piece):
                return self.place[value(piece)]
            case op.PieceAt(cell):
                return self.occupant[value(cell)]
            case op.Coordinate(axis, cell):
                return self.coordinate(value(cell), axis)
            case op.CellAt(column, row):
                return self.cell_at(value(column) - 1, value(row) - 1)
            case op.Empty(cell):
                return self.is_empty(value(cell))
            case op.Distance(first, second):
                return self.distance(value(first), value(second))
            case op.LongestLine(cell):
                return self._longest_line(value(cell))
        raise NotImplementedError(term)

    def _is_in_range(self, term: Term) -> bool:
        """Whether an operation needs no test for a fault."""
        return self.module.optimise and not self.module.ranges.can_fault(term)

    def _is_small(self, number: Term) -> bool:
        """Whether it is not negative, and so small that whole numbers divide it as fractions do."""
        low, high = self.module.ranges.of(number)
        return self.module.optimise and low >= 0 and high < 2**20

    def _arithmetic(self, term: op.Arithmetic) -> Value:
        left, right = self.values(term)
        if self._is_in_range(term) and term.operator != "mod":
            result: Value = OPERATORS[term.operator](left, right)
            return result
        if self._is_in_range(term) and self._is_small(term.left):
            return left % right
        return self.calculate(term.operator, left, right, term.line)

    def _choose(self, term: op.Choose) -> Value:
        with self.code.section() as done:
            with self.code.section() as unmet:
                self.require(term.condition, unmet)
                result = Variable(self.code, self.value(term.then))
                self.code.jump(done)
            result.value = self.value(term.otherwise)
        return result.value

    def _end(self, term: op.End) -> Value:
        zone = self.zone(term.zone)
        length = zone.length.value
        return length.equals(0).choose(0, zone.cards[(length - 1).at_least(0) if term.top else 0])

    def _truth(self, term: Term) -> Value:
        result = Variable(self.code, False)
        with self.code.section() as unmet:
            self.require(term, unmet)
            result.value = True
        return result.value

    def _data_index(self, term: op.ValueOf) -> Operand:
        """Where a value lies among its attribute's constants."""
        attribute, keys = term.attribute, self.values(term)
        if isinstance(term, op.Lookup):
            return self.listed(attribute.rows)[keys[0]] + self.listed(attribute.columns)[keys[1]]
        if isinstance(term, op.Starting):
            return keys[0]
        return self.class_of(keys[0], attribute.holder) if attribute.holder in ("piece", "cell") else 0

    def _is_stored(self, term: op.ValueOf) -> bool:
        return isinstance(term, op.Read) and term.attribute in self.layout.stored

    def _attribute(self, term: op.ValueOf) -> Value:
        if self._is_stored(term):
            return self.field(self.layout.stored[term.attribute])[self.value(term.parts[0])]
        return self.starting(term.attribute, self._data_index(term))

    def _chance(self, term: op.Chance) -> Value:
        """The solver is told which parameter gave the odds, so that it can change them without new work."""
        odds = term.odds
        source: Operand = COMPUTED
        if isinstance(odds, op.ValueOf) and not self._is_stored(odds):
            index = self.code.lift(self._data_index(odds))
            probability = self.starting(odds.attribute, index)
            source = self.table("sources", "i", lambda: self.program.sources)[index + odds.attribute.slot]
        else:
            probability = self.value(odds)
        happened = self.code.call(
            entry(happens).address, self.state, self.probability(probability, term.line), source
        )
        return self.remembered(happened).differs(0)

    def _picked(self, term: op.Picked) -> Value:
        (kind, me), width = self.values(term), self.program.classes + 1
        families = (*term.families, ())
        descends = self.table(
            "families", "B", lambda: [heir in family for family in families for heir in range(width)]
        )
        found = Variable(self.code, 0)
        with self.code.count(max(map(len, self.program.materials))) as loop:
            found.value |= descends[self.material(me, loop.index) * width + kind]
        return found.value.differs(0)

    def _order(self, piece: Value, me: Value) -> Value:
        """With no board it is not the place, which a removed piece has lost."""
        if self.program.grid:
            return self.place[piece]
        rank = self.rank_of(self.owner[piece], me)
        return rank << 32 | self.kind[piece] << 16 | self.field(self.layout.copy)[piece]

    def _longest_line(self, centre: Value) -> Value:
        code = self.code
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
