"""A short loop over directions is written out, so that the tests in it can become bitboard formulas."""

from ludolab.sgdl.compiler.pointwise import LEAST_LOOKS
from ludolab.sgdl.compiler.ranges import Ranges
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Term, find

_MOST_TERMS = 3000


def unrolled(loop: op.ForEach, ranges: Ranges) -> Term | None:
    """What `Ranges` knows of the loop's variables also holds in each copy."""
    tests = (statement.condition for statement in find(op.If, loop.body))
    if (
        not _numbers(loop)
        or _size(loop) > _MOST_TERMS
        or all(ranges.looks(test) < LEAST_LOOKS for test in tests)
    ):
        return None
    body, variable = op.If(op.Logic("and", loop.selection.tests), loop.body), loop.selection.variable
    return op.Block(tuple(_substituted(body, variable, op.literal(number)) for number in _numbers(loop)))


def _numbers(term: Term) -> range:
    match term:
        case op.ForEach(op.Select(domain=op.Numbers(op.Literal(_, low), op.Literal(_, high)))):
            return range(int(low), int(high) + 1)
    return range(0)


def _size(term: Term) -> int:
    """With all such loops written out."""
    return max(len(_numbers(term)), 1) * (1 + sum(map(_size, term.parts)))


def _substituted(term: Term, variable: int, value: Term) -> Term:
    def changed(field: object) -> object:
        if isinstance(field, Term):
            return _substituted(field, variable, value)
        return tuple(map(changed, field)) if type(field) is tuple else field

    if isinstance(term, op.Variable):
        return value if term.number == variable else term
    return type(term)(*(changed(getattr(term, name)) for name in term.__match_args__))
