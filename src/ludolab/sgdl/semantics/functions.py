"""The types of operators and built-in functions."""

from typing import TYPE_CHECKING

from ludolab.sgdl import tree
from ludolab.sgdl.semantics.terms import DESCRIPTIONS, UNKNOWN, Sort, Term, flag

if TYPE_CHECKING:
    from ludolab.sgdl.semantics.scope import Scope

SIGNATURES: dict[str, tuple[tuple[Sort, ...], Sort]] = {
    "chance": (("fraction",), "flag"),
    "floor": (("fraction",), "number"),
    "round": (("fraction",), "number"),
    "ceil": (("fraction",), "number"),
    "distance": (("cell", "cell"), "number"),
    "empty": (("cell",), "flag"),
    "line": (("cell",), "number"),
    "cell": (("number", "number"), "cell"),
    "player": (("number",), "player"),
    "material": (("number",), "class"),
    "picked": (("class",), "flag"),
}
FUNCTIONS = (*SIGNATURES, "min", "max", "abs")
PICKERS = ("count", "any", "first", "last", "random", "nearest")


def binary(scope: "Scope", node: tree.Binary) -> Term:
    operator, sides = node.operator, [node.left, node.right]
    if operator in ("and", "or"):
        return flag(operator, *(scope.expect(side, "flag") for side in sides))
    if operator in ("/", "mod"):
        sort: Sort = "fraction" if operator == "/" else "number"
        operands = tuple(scope.expect(side, sort) for side in sides)
        return Term("divide" if operator == "/" else "mod", sort, operands)
    if operator in "+-*":
        left, right = scope.alike([scope.numeric(side) for side in sides], sides)
        if left.operation == right.operation == "literal" and left.sort == "number" and operator != "*":
            return left._replace(detail=left.detail + (right.detail if operator == "+" else -right.detail))
        return Term("arithmetic", left.sort, (left, right), operator)
    left, right = scope.alike([scope.term(side) for side in sides], sides)
    if operator not in ("==", "!="):
        if left.sort == "piece":
            left, right = (Term("order", "number", (piece, scope.me)) for piece in (left, right))
        elif left.sort in ("flag", "player"):
            return scope.error(node, f"'{operator}' cannot compare {DESCRIPTIONS[left.sort]}")
    return flag("compare", left, right, detail=operator)


def counts_from_one(scope: "Scope", node: tree.Expression) -> None:
    if node == tree.Literal(0):
        scope.warning(node, "there is nothing at 0", "Columns, rows, players and material count from 1.")


def _check_odds(scope: "Scope", node: tree.Expression, odds: Term) -> None:
    """Odds written as a percentage without its sign would never fail."""
    given = odds.parts[0] if odds.operation == "widen" else odds
    written = [
        one.literal.value for one in scope.ontology.constants.values() if one.attribute is given.detail
    ]
    values = [given.detail] if given.operation == "literal" else written
    if values and (min(values) > 1 or max(values) >= 2):  # a bonus may take one class a little past 1
        hint = f"Odds go from 0 to 1: write {max(values):g}%, or divide by 100."
        scope.warning(node, "this chance is above 1, so it never fails", hint)


def built_in_call(scope: "Scope", node: tree.Call) -> Term:
    name, arguments = node.function, list(node.arguments)
    if name not in FUNCTIONS:
        for argument in arguments:
            scope.term(argument)
        if name in ("sum", "all"):
            return scope.error(node, f"'{name}' needs a selection", f"Write {name}(... for each own Unit).")
        scope.ontology.unknown(node.span, "function", name, [*scope.context.helpers, *FUNCTIONS, *PICKERS])
        return UNKNOWN
    if name in ("min", "max") and len(arguments) > 1:
        terms = scope.alike([scope.numeric(argument) for argument in arguments], arguments)
        return Term("extreme", terms[0].sort, tuple(terms), name)
    if name == "abs" and len(arguments) == 1:
        value = scope.numeric(arguments[0])
        return Term("abs", value.sort, (value,))
    if name not in SIGNATURES:
        return scope.error(node, f"'{name}' takes {'one number' if name == 'abs' else 'two numbers or more'}")
    sorts, result = SIGNATURES[name]
    if len(arguments) != len(sorts):
        return scope.error(node, f"'{name}' takes {' and '.join(DESCRIPTIONS[sort] for sort in sorts)}")
    parts = tuple(scope.expect(argument, sort) for argument, sort in zip(arguments, sorts, strict=True))
    if "cell" in (*sorts, result):
        scope.board(node)
    if name == "chance":
        _check_odds(scope, arguments[0], parts[0])
    elif name in ("cell", "player", "material"):
        for argument in arguments:
            counts_from_one(scope, argument)
    if name in ("material", "picked"):
        if not scope.context.has_material and "material" not in scope.ontology.lost_words:
            return scope.error(node, f"'{name}' needs material", "Add a line such as: material 2 of A, B, C")
        families = tuple(frozenset(kind.family) for kind in scope.ontology.classes.values())
        return Term(name, result, (*parts, scope.me), families, frozenset(range(len(families))))
    classes = scope.ontology.of_holder("cell") if result == "cell" else frozenset()
    return Term(name, result, parts, None, classes)
