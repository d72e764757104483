"""Values that differ from bit to bit of a formula, and the operations on them that need no rule's meaning."""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from ludolab.sgdl.compiler.bitboards import NOTHING, Bits, Formulas, NoFormula, packed
from ludolab.sgdl.compiler.expressions import Expressions
from ludolab.sgdl.compiler.geometry import COMPARISONS, Array, Geometry
from ludolab.sgdl.compiler.ir import Value
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.state_bitboards import StateBitboards
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Sort, Term

_MOST_WORK = 30_000  # terms and cases to look at for one formula, which bounds the time to compile
_MOST_WORK_IN_A_GAME = 80_000
_MOST_CASES = 64
_MOST_HOISTED_ROUNDS = 10_000  # of a part that is the same for all cells, and so always runs
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class PieceOn(NamedTuple):
    """For each bit, the piece on a cell. There may be none, unless it is `certain`."""

    cells: Array
    certain: bool = False


Known = Array | PieceOn | Term  # a term has one value for all bits, which is known only at run time
Cases = Sequence[tuple[Bits, Known]]  # each bit is in one case
Arrays = list[tuple[Bits, Array]]
K = TypeVar("K", bound=Known)
Names = Mapping[int, Cases | None]  # by variable; None for a value that has no formula


class CaseAlgebra:
    def __init__(self, module: Module) -> None:
        assert module.program.grid
        self.module, self.program, self.ranges = module, module.program, module.ranges
        self.geometry, self.formulas = Geometry(module.program.grid), Formulas(module.program.places)
        self.boards, self.all = StateBitboards(module, self.formulas), self.formulas.all
        self.both, self.others, self.gather = self.formulas.both, self.formulas.others, self.formulas.gather
        self._work = self._allowed = 0

    def begin(self, wanted: Bits | None = None, *, hoists: bool = True) -> None:
        """Start a new formula, which need be right only at some bits.

        Unless it `hoists`, what looks at fixed cells goes into the formula too.
        """
        self._hoists = hoists
        self.formulas.wanted = (wanted or self.all).within
        self._allowed = min(self._work + _MOST_WORK, _MOST_WORK_IN_A_GAME)

    def naming(self, names: Names, variable: int, value: Known) -> Names:
        return {**names, variable: [(self.all, value)]}

    def fixed(self, flags: Array) -> Bits:
        bits, wanted = packed(flags) if flags.ndim else self.all.within * bool(flags), self.formulas.wanted
        return NOTHING if not bits & wanted else self.all if not wanted & ~bits else Bits(bits)

    def narrowed(self, bits: Bits, passes: Callable[[], Bits]) -> Bits:
        """Those of some bits that pass a test, whose formula need be right only at them."""
        outer = self.formulas.wanted
        try:
            self.formulas.wanted &= bits.within
            return self.both(bits, passes()) if self.formulas.wanted else NOTHING
        finally:
            self.formulas.wanted = outer

    def compared(self, operator: str, left: Cases, right: Cases, sort: Sort) -> Bits:
        found = NOTHING
        for (first_at, first), (second_at, second) in itertools.product(left, right):
            self._spend()
            if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
                bits = self.fixed(COMPARISONS[operator](first, second))
            elif isinstance(first, np.ndarray) and first.ndim:
                bits = self._looked_up(operator, first, as_term(second, sort))
            elif isinstance(second, np.ndarray) and second.ndim:
                bits = self._looked_up(MIRRORED.get(operator, operator), second, as_term(first, sort))
            else:
                bits = self.boards.where(op.Compare(operator, as_term(first, sort), as_term(second, sort)))
            found = self.formulas.either(found, bits and self.both(self.both(first_at, second_at), bits))
        return found

    def _looked_up(self, operator: str, values: Array, term: Term) -> Bits:
        """A comparison with a value of run time, by a table of the bits for each value that it may have."""
        low, high = int(values.min()) - 1, int(values.max()) + 1
        if term.sort in ("fraction", "flag") or high - low > self.program.places + 2:
            raise NoFormula
        key = operator, values.tobytes()

        def write(world: Expressions) -> Value:
            rows = (packed(COMPARISONS[operator](values, value)) for value in range(low, high + 1))
            return world.bitboard(key, rows, world.value(term).at_least(low).at_most(high) - low)

        return self.formulas.computed((key, term), write, cost=4)

    def _combined(self, function: Callable[..., Array], *operands: Arrays) -> Arrays:
        found: Arrays = []
        for cases in itertools.product(*operands):
            self._spend()
            if at := functools.reduce(self.both, (at for at, _ in cases)):
                found.append((at, np.asarray(function(*(value for _, value in cases)))))
        return self._merged(found)

    def _within(self, groups: Iterable[tuple[Bits, Sequence[tuple[Bits, K]]]]) -> list[tuple[Bits, K]]:
        return self._merged([(self.both(outer, at), value) for outer, cases in groups for at, value in cases])

    def _merged(self, cases: list[tuple[Bits, K]]) -> list[tuple[Bits, K]]:
        """One case for each value."""
        if len(cases) == 1:
            return cases
        merged: dict[object, tuple[Bits, K]] = {}
        for at, value in cases:
            if at:
                key = value.tobytes() if isinstance(value, np.ndarray) else id(value)
                merged[key] = self.formulas.either(merged[key][0], at) if key in merged else at, value
        if len(merged) > _MOST_CASES:
            raise NoFormula
        return list(merged.values())

    def _varies(self, term: Term, names: Names) -> bool:
        """Whether a term may have different values for different bits."""
        if not self._hoists and self.ranges.looks(term):
            return True
        for variable in self.ranges.free(term):
            if variable.number in names:
                cases = names[variable.number]
                if not self._hoists and not is_of_run_time(cases):
                    return True
                if cases is None or len(cases) != 1 or not _is_single(cases[0][1]):
                    return True
        return False

    def _is_constant(self, term: Term, names: Names) -> bool:
        return not any(is_of_run_time(names.get(variable.number)) for variable in self.ranges.free(term))

    def _hoisted(self, term: Term, names: Names) -> Term:
        """A term that does not vary, in a form that can run before the formula."""
        if self.ranges.rounds(term) > _MOST_HOISTED_ROUNDS:
            raise NoFormula
        lets = tuple(
            op.Let(variable.number, as_term(cases[0][1], variable.sort))
            for variable in sorted(self.ranges.free(term), key=lambda variable: variable.number)
            if (cases := names.get(variable.number))
        )
        if lets and isinstance(term, op.Variable):
            return lets[0].value
        return op.With(term.sort, lets, term, term.classes) if lets else term

    def _spend(self) -> None:
        if self._work >= self._allowed:
            raise NoFormula
        self._work += 1


def is_of_run_time(cases: Cases | None) -> bool:
    return not cases or isinstance(cases[0][1], Term)


def _is_single(value: Known) -> bool:
    return isinstance(value, Term) or not (value.cells if isinstance(value, PieceOn) else value).ndim


def as_term(value: Known, sort: Sort) -> Term:
    """Of a value that is the same for all bits."""
    if isinstance(value, PieceOn):
        return op.PieceAt(as_term(value.cells, "cell"))
    return value if isinstance(value, Term) else op.Literal(sort, value.item())
