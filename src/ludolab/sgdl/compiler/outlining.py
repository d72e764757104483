"""Large helpers become functions, so that their code is compiled once and not at every use."""

import functools
from collections.abc import Hashable
from typing import NamedTuple

from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Term, find

_LEAST_TERMS = 60
_MOST_ROUNDS = 1000
_NEED_SCRATCH = op.Span, op.Chain, op.Group, op.Liberties
_VARIABLE_FIELDS = "variable", "entered"


class Outline(NamedTuple):
    name: str
    parameters: tuple[op.Variable, ...]


class Outliner:
    def __init__(self, module: Module) -> None:
        self.ranges, self._names = module.ranges, dict[Hashable, str]()
        self.of = functools.cache(self._of)

    def _of(self, test: Term) -> Outline | None:
        """The function for a helper's test. Tests that differ only in their variables' numbers share one."""
        if not 0 < self.ranges.rounds(test) <= _MOST_ROUNDS or not self.ranges.is_safe(test):
            return None
        terms = list(find(Term, test))
        if len(terms) < _LEAST_TERMS or any(isinstance(term, _NEED_SCRATCH) for term in terms):
            return None
        numbers: dict[int, int] = {}
        shape = _shape(test, numbers)
        free = {numbers[variable.number]: variable for variable in self.ranges.free(test)}
        parameters = tuple(free[position] for position in sorted(free))
        # The function's code relies on what is known of its parameters.
        known = tuple(
            self.ranges.of(one) if one.sort in ("number", "fraction") else self.ranges.is_present(one)
            for one in parameters
        )
        return Outline(self._names.setdefault((shape, known), f"helper_{len(self._names)}"), parameters)


def _shape(value: object, numbers: dict[int, int]) -> Hashable:
    """A term with its variables numbered in order of appearance."""
    if isinstance(value, op.Variable):
        return (
            value.sort,
            value.sort == "zone" and value.classes,
            numbers.setdefault(value.number, len(numbers)),
        )
    if isinstance(value, Term):
        fields = {name: getattr(value, name) for name in value.__match_args__}
        return type(value), *(
            numbers.setdefault(field, len(numbers)) if name in _VARIABLE_FIELDS else _shape(field, numbers)
            for name, field in fields.items()
            if name != "classes" or value.sort == "zone"
        )
    return tuple(_shape(item, numbers) for item in value) if type(value) is tuple else value
