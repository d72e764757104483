"""A sheet may write a chance as 0.85, 85% or 85. Rules that assume the wrong one would play a wrong game."""

from collections.abc import Iterable, Iterator

from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Program
from ludolab.sgdl.semantics.terms import Attribute, Term, contains, find
from ludolab.sheets.tables import Table

_TOO_SURE = 2  # a chance may be a little over 1, for a penalty to be taken from it


class Odds:
    """The scales on which the rules read the attributes that go into `chance`."""

    def __init__(self, program: Program) -> None:
        self._variables = {let.variable: let.value for let in find(op.Let, program.everything)}
        odds = [chance.odds for chance in find(op.Chance, program.everything)]
        added, multiplied = list(self._operands(odds)), list(self._operands(odds, of_products=True))
        divided = [
            one.left
            for one in multiplied
            if isinstance(one, op.Arithmetic) and one.operator == "/" and _literal(one.right) == 100
        ]
        self._out_of_1, self._factors = _attributes(added), _attributes(multiplied)
        self._out_of_100 = _attributes(self._operands(divided))

    def check(self, attribute: Attribute, table: Table, row: str, column: int) -> None:
        """Ask about a cell that is on another scale than the rules assume."""
        if not (given := table.amounts(column).get(row)) or not given.value:
            return
        name, value = attribute.name, given.value
        # A factor may be a mere count, as in chance(level * per_level), so there the heading decides.
        out_of_1 = self._factors if "%" in table.headings[column] else self._out_of_1
        if attribute in out_of_1 and not given.percent and value >= _TOO_SURE:
            message = f"the rules use {name} as a chance from 0 to 1, and this is {value:g}"
            hint = f"Write it and its like as {value:g}%, or divide in the rules: chance({name} / 100)."
            table.questions.append(table.book.question(table.address(row, column), message, hint))
        if attribute in self._out_of_100 and given.percent:
            message = f"the rules divide {name} by 100, and this is a percentage already"
            hint = f"Write it and its like as {100 * value:g}, or take '/ 100' out of the rules."
            table.questions.append(table.book.question(table.address(row, column), message, hint))

    def _operands(self, roots: Iterable[Term], *, of_products: bool = False) -> Iterator[Term]:
        """The terms, and all that goes into them unscaled: through sums, choices, names and helpers."""
        waiting, unread = list(roots), dict(self._variables)
        while waiting:
            yield (term := waiting.pop())
            match term:
                case op.Variable(_, number) if number in unread:
                    waiting.append(unread.pop(number))
                case op.With(value=value):
                    waiting.append(value)
                case op.Arithmetic(operator="-", right=right) if contains(op.Round, right):
                    pass  # x - floor(x) is a chance whatever x is
                case op.Arithmetic(operator="*"):
                    waiting += term.parts if of_products and not any(map(_literal, term.parts)) else ()
                case op.Arithmetic(operator="+" | "-") | op.Widen() | op.Extreme() | op.Choose():
                    waiting += term.parts


def _attributes(terms: Iterable[Term]) -> set[Attribute]:
    return {term.attribute for term in terms if isinstance(term, op.ValueOf)}


def _literal(term: Term) -> float | None:
    return plain.value if isinstance(plain := op.unwidened(term), op.Literal) else None
