"""A short loop over directions is written out, so that the tests in it can become bitboard formulas."""

from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.pointwise import LEAST_LOOKS
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Term, find

_MOST_TERMS, _MOST_TERMS_IN_A_GAME = 3000, 15_000


class Directions:
    def __init__(self, module: Module) -> None:
        self._ranges, self._room = module.ranges, _MOST_TERMS_IN_A_GAME

    def unrolled(self, loop: op.ForEach) -> Term | None:
        """What `Ranges` knows of the loop's variables also holds in each copy."""
        if not _numbers(loop) or (size := _size(loop)) > min(_MOST_TERMS, self._room):
            return None
        if all(self._ranges.looks(statement.condition) < LEAST_LOOKS for statement in find(op.If, loop.body)):
            return None
        self._room -= size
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
