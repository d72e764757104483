"""What is known of a term before it runs: its range of values, whether it can fault, and what it costs.

Every answer holds wherever the term stands, because each variable is set in only one place.
"""

import functools
import itertools
import math
import operator
from typing import NamedTuple

from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import radix
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Part, Term, find

LARGEST_FRACTION = 1e18  # so that any fraction can be rounded to a whole number
FAR = 10_000  # the coordinates of no cell
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class Range(NamedTuple):
    low: float
    high: float

    def __or__(self, other: "Range") -> "Range":
        return Range(min(self.low, other.low), max(self.high, other.high))

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)


_ZERO, _WHOLE, _ANY = (Range(-end, end) for end in (0, 2**63, 1e300))
_STORED = Range(-(2**31), 2**31 - 1)


class Ranges:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._sources: dict[int, Term] = {}  # each variable's value or selection
        for term in find(Term, program.everything):
            if isinstance(term, op.Let | op.Select):
                self._sources[term.variable] = term.value if isinstance(term, op.Let) else term
        self._answers = {task.variables[0].number for task in program.tasks if task.asks}  # may be none
        self.of, self.is_safe = functools.cache(self._of), functools.cache(self._is_safe)
        self.rounds, self.free = functools.cache(self._rounds), functools.cache(self._free)
        self.looks, self.is_present = functools.cache(self._looks), functools.cache(self._is_present)
        for _, source in sorted(
            self._sources.items()
        ):  # in this order, a long chain of names needs no recursion
            self.of(source) if source.sort in ("number", "fraction") else self.is_present(source)

    def _of(self, term: Term) -> Range:
        """Of a number."""
        found, widest = self._exact(term), _WHOLE if term.sort == "number" else _ANY
        return found if found and found.magnitude < widest.high else widest

    def _exact(self, term: Term) -> Range | None:
        of, program = self.of, self.program
        match term:
            case op.Literal(_, value):
                return Range(value, value)
            case op.Variable(_, number) if number in self._sources:
                return (
                    of(self._sources[number]) | _ZERO
                    if number in self._answers
                    else of(self._sources[number])
                )
            case op.Select(domain=op.Numbers(low, high)):
                return Range(of(low).low, max(of(low).low, of(high).high))
            case op.With(value=inner) | op.Widen(inner):
                return of(inner)
            case op.Choose(then=then, otherwise=otherwise):
                return of(then) | of(otherwise)
            case op.Extreme(operands=operands):
                return functools.reduce(operator.or_, map(of, operands))
            case op.Arithmetic():
                return self._calculated(term)
            case op.Abs(operand=operand):
                return Range(0, of(operand).magnitude)
            case op.Round(operand=operand):
                return Range(math.floor(of(operand).low), math.ceil(of(operand).high))
            case op.Pick(selection):
                return of(selection) | _ZERO
            case op.Count(selection):
                return Range(0, self.items(selection))
            case op.Fold(_, function, selection, value):
                times = self.items(selection) if function == "sum" else 1
                return Range(of(value).low * times, of(value).high * times) | _ZERO
            case op.SeatNumber(player):
                return Range(int(self.is_present(player)), program.players)
            case op.Coordinate() | op.LongestLine() | op.Liberties():
                return Range(0, program.places)
            case op.Distance():
                return Range(0, 4 * FAR)
            case op.ValueOf(sort="number") | op.Turn() | op.Repetitions() | op.Team():
                return _STORED
        return None

    def _calculated(self, term: op.Arithmetic) -> Range | None:
        left, right = self.of(term.left), self.of(term.right)
        if term.operator == "mod":
            return Range(0, max(right.high - 1, 0))
        if term.operator == "/" and right.low <= 0 <= right.high:
            return None
        ends = list(itertools.starmap(OPERATORS[term.operator], itertools.product(left, right)))
        return Range(min(ends), max(ends))

    def items(self, selection: op.Select) -> int:
        """How many a selection can have."""
        if isinstance(selection.domain, op.Numbers):
            low, high = self.of(selection)
            return int(high - low) + 1
        return radix(selection.domain, self.program)

    def _is_present(self, term: Term) -> bool:
        """Whether a player or a cell is never none."""
        match term:
            case op.Variable(_, op.ME.number):
                return not (self.program.tasks or self.program.modifiers)
            case op.Variable(_, number) if number in self._sources and number not in self._answers:
                return self.is_present(self._sources[number])
            case op.NextPlayer(player):
                return self.is_present(player)
        return isinstance(term, op.Select)

    def can_fault(self, term: Term) -> bool:
        """By its own operation, whatever its parts do. A loop that runs too long does not count."""
        match term:
            case op.Arithmetic(operator="mod", right=divisor):
                return self.of(divisor).low < 1
            case op.Arithmetic(sort="number") | op.Abs(sort="number") | op.Fold(sort="number"):
                return self.of(term) is _WHOLE
            case op.Arithmetic(operator="*" | "/") | op.Round():
                return self.of(term).magnitude > LARGEST_FRACTION / 2
            case op.Numbers(low, high):
                return self.of(low).magnitude + self.of(high).magnitude >= _WHOLE.high - 1
        return isinstance(term, op.Modified | op.Stuck | op.Reach)

    def _is_safe(self, term: Term) -> bool:
        """Whether a term may be worked out early, twice or never, with no difference to the game."""
        return (
            Part.CHANCE not in term.reads and not self.can_fault(term) and all(map(self.is_safe, term.parts))
        )

    def _rounds(self, term: Term) -> int:
        """The most rounds that the loops in a term can take."""
        match term:
            case op.Select(domain=domain, tests=tests):
                return self.items(term) * (1 + sum(map(self.rounds, (domain, *tests))))
            case op.Fold(selection=selection, value=value):
                return self.rounds(selection) + self.items(selection) * self.rounds(value)
        return sum(map(self.rounds, term.parts))

    def _looks(self, term: Term) -> int:
        """How often a term can find a cell by its coordinates, outside any loop over cells or pieces."""
        times = self.items(term) * (term.sort == "number") if isinstance(term, op.Select) else 1
        return isinstance(term, op.CellAt) + times * sum(map(self.looks, term.parts))

    def _free(self, term: Term) -> frozenset[op.Variable]:
        """The variables that a term reads and does not set itself."""
        if isinstance(term, op.Variable):
            return frozenset([term])
        used = frozenset[op.Variable]().union(*map(self.free, term.parts))
        match term:
            case op.With(lets=lets):
                bound = {let.variable for let in lets}
            case op.Select(variable=one) | op.Fold(selection=op.Select(variable=one)):
                bound = {one}
            case op.Ray(entered=one) | op.Group(entered=one) | op.Reach(entered=one):
                bound = {one}
            case _:
                return used
        return frozenset(variable for variable in used if variable.number not in bound)
