"""The types of operators and built-in functions."""

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.odds import chance_hint
from ludolab.sgdl.semantics.scope import Scope
from ludolab.sgdl.semantics.terms import DESCRIPTIONS, Sort, Term

SIGNATURES: dict[str, tuple[Sort, ...]] = {
    "chance": ("fraction",),
    "floor": ("fraction",),
    "round": ("fraction",),
    "ceil": ("fraction",),
    "distance": ("cell", "cell"),
    "empty": ("cell",),
    "line": ("cell",),
    "liberties": ("cell",),
    "cell": ("number", "number"),
    "player": ("number",),
    "material": ("number",),
    "picked": ("class",),
}
FUNCTIONS = (*SIGNATURES, "min", "max", "abs")
UNRESERVED_FUNCTIONS = ("liberties", "top", "bottom")  # a game may have helpers with these names
PICKERS = ("count", "any", "first", "last", "random", "nearest")


def binary(scope: Scope, node: tree.Binary) -> Term:
    operator, sides, line = node.operator, [node.left, node.right], node.span.line
    if operator in ("and", "or"):
        tests = tuple(scope.expect(side, "flag") for side in sides)
        return op.Logic("and" if operator == "and" else "or", tests)
    if operator in ("/", "mod"):
        sort: Sort = "fraction" if operator == "/" else "number"
        return op.Arithmetic(
            sort, operator, scope.expect(node.left, sort), scope.expect(node.right, sort), line
        )
    if operator in "+-*":
        left, right = scope.alike([scope.numeric(side) for side in sides], sides)
        match left, operator, right:
            case op.Literal("number", first), "+" | "-", op.Literal("number", second):
                return op.literal(first + second if operator == "+" else first - second)
        return op.Arithmetic(left.sort, operator, left, right, line)
    left, right = scope.alike([scope.term(side) for side in sides], sides)
    if operator not in ("==", "!="):
        if left.sort == "piece":
            left, right = op.Order(left, scope.me), op.Order(right, scope.me)
        elif left.sort in ("flag", "player", "zone"):
            return scope.error(node, f"'{operator}' cannot compare {DESCRIPTIONS[left.sort]}")
    return op.Compare(operator, left, right)


def counts_from_one(scope: Scope, node: tree.Expression) -> None:
    if node == tree.Literal(0):
        scope.warning(node, "there is nothing at 0", "Columns, rows, players and material count from 1.")


def built_in_call(scope: Scope, node: tree.Call) -> Term:
    name, arguments = node.function, list(node.arguments)
    if name not in FUNCTIONS:
        for argument in arguments:
            scope.term(argument)
        if name in ("sum", "all"):
            return scope.error(node, f"'{name}' needs a selection", f"Write {name}(... for each own Unit).")
        scope.ontology.unknown(node.span, "function", name, [*scope.context.helpers, *FUNCTIONS, *PICKERS])
        return op.UNKNOWN
    if name in ("min", "max") and len(arguments) > 1:
        terms = scope.alike([scope.numeric(argument) for argument in arguments], arguments)
        return op.Extreme(terms[0].sort, name, tuple(terms))
    if name == "abs" and len(arguments) == 1:
        value = scope.numeric(arguments[0])
        return op.Abs(value.sort, value, node.span.line)
    if name not in SIGNATURES:
        return scope.error(node, f"'{name}' takes {'one number' if name == 'abs' else 'two numbers or more'}")
    sorts = SIGNATURES[name]
    if len(arguments) != len(sorts):
        return scope.error(node, f"'{name}' takes {' and '.join(DESCRIPTIONS[sort] for sort in sorts)}")
    values = [scope.expect(argument, sort) for argument, sort in zip(arguments, sorts, strict=True)]
    if "cell" in (*sorts, name):
        scope.board(node)
    if name in ("cell", "player", "material"):
        for argument in arguments:
            counts_from_one(scope, argument)
    lacks_material = not scope.context.has_material and "material" not in scope.ontology.lost_words
    if name in ("material", "picked") and lacks_material:
        return scope.error(node, f"'{name}' needs material", "Add a line such as: material 2 of A, B, C")
    return _operation(scope, node, values[0], values[-1])


def _operation(scope: Scope, node: tree.Call, first: Term, last: Term) -> Term:
    """One of `SIGNATURES`, whose values have the right sorts."""
    ontology = scope.ontology
    match node.function:
        case "chance":
            odds = op.unwidened(first)
            if isinstance(odds, op.Literal) and not 0 <= odds.value <= 1 and not scope.context.clips:
                scope.error(node.arguments[0], "this chance is outside 0 to 1", chance_hint(odds.value))
            return op.Chance(first, node.span.line)
        case "distance":
            return op.Distance(first, last)
        case "empty":
            return op.Empty(first)
        case "line":
            return op.LongestLine(first)
        case "liberties":
            return op.Liberties(first)
        case "cell":
            return op.CellAt(first, last, ontology.of_holder("cell"))
        case "player":
            return op.PlayerInSeat(first)
        case "material":
            return op.Material(first, scope.me, frozenset(range(len(ontology.classes))))
        case "picked":
            return op.Picked(first, scope.me, tuple(frozenset(k.family) for k in ontology.classes.values()))
    return op.Round(node.function, first, node.span.line)
