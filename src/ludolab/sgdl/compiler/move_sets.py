"""A verb's moves as bitboards.

Each bit stands for an actor or, if the player acts, for the first target. There is one bitboard for each
choice of the other targets, such as each direction of a step.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ludolab.sgdl.compiler.bitboards import NOTHING, Bits, NoFormula
from ludolab.sgdl.compiler.cases import Names
from ludolab.sgdl.compiler.cell_sets import MOST_COST, CellSets
from ludolab.sgdl.compiler.geometry import Array
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.numbering import Group, radix
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Part, Term, find

_MOST_WORDS = 64  # in all of a verb's bitboards


def level_of(verb: Verb, term: Term) -> int:
    """How many targets must be chosen before all that a term names is known."""
    levels = {target.variable: level for level, target in enumerate(verb.targets, 1)}
    return max((levels.get(variable.number, 0) for variable in find(op.Variable, term)), default=0)


def _divides(term: Term) -> bool:
    """Whether a term divides by something that may be 0."""
    divisors = (one.right for one in find(op.Arithmetic, term) if one.operator in ("/", "mod"))
    return not all(isinstance(op.unwidened(divisor), op.Literal) for divisor in divisors)


def tests_by_level(verb: Verb, naive: bool) -> list[list[Term]]:
    """A verb's tests, each as early as it can be made: with the actor, or with one of the targets.

    A division stays where it is written, since the tests before it may be what keeps it from being a fault.
    """
    tests: list[list[Term]] = [[] for _ in range(len(verb.targets) + 1)]
    written = [(test, level) for level, target in enumerate(verb.targets, 1) for test in target.tests]
    written += [(test, len(verb.targets)) for test in (*verb.conditions, *verb.naive * naive)]
    for test, level in written:
        tests[level if _divides(test) else level_of(verb, test)].append(test)
    return tests


class _Choice(NamedTuple):
    bits: Bits
    names: Names
    digits: Array  # of the targets so far, as one number


class MoveSet(NamedTuple):
    """All legal moves are among these. Those that also pass the tests are legal."""

    bits: list[Bits]  # in the order in which one actor's moves are listed
    ids: list[Array]  # for each of those, by bit
    tests: list[Term]


class MoveSets:
    def __init__(self, module: Module) -> None:
        self.sets, self.ranges = module.shared(CellSets), module.ranges
        self._groups = module.numbering.groups
        self._found: dict[int, MoveSet | None] = {}

    def of(self, verb: Verb) -> MoveSet | None:
        if id(verb) not in self._found:
            group = next(group for group in self._groups if group.actor == verb.actor)
            try:
                self._found[id(verb)] = self._plan(group, verb)
            except NoFormula:
                self._found[id(verb)] = None
        return self._found[id(verb)]

    def _plan(self, group: Group, verb: Verb) -> MoveSet:
        sets, index = self.sets, next(at for at, one in enumerate(group.verbs) if one is verb)
        if verb.task or not all(map(self.ranges.is_safe, (*verb.targets, *verb.conditions))):
            raise NoFormula
        sets.begin()
        tests, left = tests_by_level(verb, False), list[Term]()
        targets = list(zip(verb.targets, tests[1:], group.radices[index], strict=True))
        first_ids = np.full(sets.formulas.cells, group.first + group.offset(index))
        if verb.actor == "piece":
            first_ids += np.arange(sets.formulas.cells) * group.per_actor
            actors = sets.both(sets.boards.of_side("own", op.ME), sets.boards.of_classes(verb.classes))
            start = _Choice(actors, sets.naming({}, op.SELF, sets.each_cell("piece")), np.array(0))
        elif verb.actor == "player" and targets:
            start, tests[0] = self._first_target(verb.targets[0]), tests[0] + targets.pop(0)[1]
        else:
            raise NoFormula
        sets.begin(start.bits)
        choices = self._narrowed([start], tests[0], left)
        for target, its_tests, base in targets:
            if isinstance(
                target.domain.cells if isinstance(target.domain, op.Occupants) else target.domain, op.Span
            ):
                raise NoFormula  # it is not listed in the order of its ids
            choices = [
                _Choice(bits, sets.naming(names, target.variable, item.value), digits * base + item.digit)
                for outer, names, digits in choices
                for item in sets.items(target.domain, names)
                if (bits := sets.both(outer, item.bits))
            ]
            choices = self._narrowed(choices, its_tests, left)
        return self._in_order(choices, first_ids, left)

    def _first_target(self, target: op.Select) -> _Choice:
        sets, domain, bit = self.sets, target.domain, np.arange(self.sets.formulas.cells)
        match domain:
            case op.Numbers(op.Literal(_, low)) if 0 < radix(domain, sets.program) <= len(bit):
                if sets.present == sets.all:
                    digits = np.minimum(bit, radix(domain, sets.program) - 1)
                    return _Choice(
                        sets.fixed(digits == bit), sets.naming({}, target.variable, digits + low), digits
                    )
            case op.RowOrColumn(axis):
                digits = sets.geometry.axis("column" if axis == "row" else "row")[:-1] - 1
                return _Choice(
                    sets.domain(domain), sets.naming({}, target.variable, sets.each_cell("cell")), digits
                )
            case op.Pieces() | op.Cells() if type(domain) in (op.Pieces, op.Cells):
                return _Choice(
                    sets.domain(domain), sets.naming({}, target.variable, sets.each_cell(target.sort)), bit
                )
        raise NoFormula

    def _narrowed(self, choices: list[_Choice], tests: Sequence[Term], left: list[Term]) -> list[_Choice]:
        """Apply some tests. Those that the bitboards do not decide in full are added to `left`."""
        sets = self.sets
        for test in sorted(tests, key=lambda test: not test.reads <= {Part.SEATS}):
            failed: set[Term] = set()
            narrowed = [
                choice._replace(bits=bits)
                for choice in choices
                if (
                    bits := sets.narrowed(
                        choice.bits, functools.partial(sets.cover, test, choice.names, failed)
                    )
                )
            ]
            is_cheap = sets.formulas.cost(*(choice.bits for choice in narrowed)) <= MOST_COST
            choices = narrowed if is_cheap else choices
            left += [test] * (bool(failed) or not is_cheap)
        return choices

    def _in_order(self, choices: list[_Choice], first_ids: Array, tests: list[Term]) -> MoveSet:
        """Choices with the same ids exclude each other, as the two ways of facing do, and become one."""
        formulas, merged = self.sets.formulas, dict[bytes, tuple[Bits, Array]]()
        for bits, _, digits in choices:
            ids = first_ids + digits
            merged[ids.tobytes()] = formulas.either(merged.get(ids.tobytes(), [NOTHING])[0], bits), ids
        if len(merged) * formulas.words > _MOST_WORDS:
            raise NoFormula
        latest, lanes = np.full(formulas.cells, -1), functools.partial(_lanes, formulas.cells)
        for bits, ids in merged.values():
            if (ids <= latest)[lanes(bits)].any():
                raise NoFormula
            latest = np.where(lanes(bits), ids, latest)
        return MoveSet([bits for bits, _ in merged.values()], [ids for _, ids in merged.values()], tests)


def _lanes(cells: int, bits: Bits) -> Array:
    return np.array([bits.within >> cell & 1 for cell in range(cells)], bool)


def move_set(module: Module, verb: Verb) -> MoveSet | None:
    return module.shared(MoveSets).of(verb) if module.uses_bitboards else None
