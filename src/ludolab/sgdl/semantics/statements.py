"""Consequences: statements become terms."""

from collections.abc import Sequence

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.operations import UNKNOWN, literal
from ludolab.sgdl.semantics.scope import Scope
from ludolab.sgdl.semantics.selections import select
from ludolab.sgdl.semantics.terms import Term, find

_FIXED = "A name keeps its value. Write 'A if CONDITION else B', or use an attribute."
_INSTEAD: dict[type[Term], str] = {  # of setting what is not an attribute
    op.Variable: _FIXED,
    op.Starting: "A class's starting values never change. Set those of its pieces.",
    op.ClassOf: "Write: change X to CLASS.",
    op.PieceAt: "Use 'create', 'move' or 'remove'.",
}


def block(scope: Scope, nodes: Sequence[tree.Statement]) -> op.Block:
    terms: list[Term] = []
    renamed: dict[Term, tree.Let] = {}
    for node in nodes:
        with scope.context.entering(node):
            if isinstance(node, tree.Let):
                variable, lets = scope.bind(scope.term(node.value))
                terms += lets
                if node.name in scope.names and lets:
                    renamed[variable] = node
                scope = scope.naming(node.name, variable)
            else:
                terms.append(_statement(scope, node))
    for variable, let in renamed.items():  # an attempt to change a name, which would go unnoticed
        if not {variable, UNKNOWN} & set(find(Term, *terms)):
            scope.warning(let, f"this new '{let.name}' is never read, and the old one is unchanged", _FIXED)
    return op.Block(tuple(terms))


def _statement(scope: Scope, node: tree.Statement) -> Term:
    match node:
        case tree.Assign():
            return _assign(scope, node)
        case tree.If(condition, body, otherwise):
            return op.If(scope.expect(condition, "flag"), block(scope, body), block(scope, otherwise))
        case tree.ForEach(selection, body):
            selected, inside = select(scope, selection)
            return op.ForEach(selected, block(inside, body))
        case tree.Repeat(times, body):
            rounds = op.Numbers(literal(1), scope.expect(times, "number"))
            selected = op.Select("number", rounds, (), scope.fresh("number").number, node.span.line)
            return op.ForEach(selected, block(scope, body))
        case tree.AtOnce(body):
            return _at_once(scope, body)
        case tree.Create():
            return _create(scope, node)
        case tree.Remove(piece):
            return op.Remove(scope.expect(piece, "piece"))
        case tree.Move(piece, cell):
            scope.board(node)
            return op.Move(scope.expect(piece, "piece"), scope.expect(cell, "cell"))
        case tree.Change():
            return _change(scope, node)
        case tree.Require(condition):
            if scope.rule != "at game start":
                return scope.error(node, "'require' belongs in 'at game start'", "An action has 'when'.")
            return op.Require(scope.expect(condition, "flag"), node.span.line)
        case tree.Do():
            return _do(scope, node)
        case tree.Order("again" | "end turn" as command):
            if scope.rule not in ("action", "after each action"):
                return scope.error(node, f"'{command}' belongs in an action, or in 'after each action'")
            if command == "again" and scope.ready:
                return set_flag(scope.ready, True)
            return op.Again() if command == "again" else op.EndTurn()
        case tree.Order(result):
            return op.Declare(result, scope.me)
    return scope.error(node, "'when' belongs at the top of an action", "Further down, use 'if'.")


def _assign(scope: Scope, node: tree.Assign) -> Term:
    target = scope.term(node.target)
    if isinstance(target, op.Owner) and node.operator == "=":
        if target.subject.sort == "cell" and not scope.ontology.of_holder("cell"):
            return scope.error(node, "only terrain has an owner", "Add a line such as: terrain Field")
        return op.Give(target.subject, owner(scope, node.value), node.span.line)
    if not isinstance(target, op.Read):
        scope.term(node.value)
        hint = _INSTEAD.get(type(target), "Only attributes change. For a piece's cell use 'move'.")
        return UNKNOWN if target.sort == "unknown" else scope.error(node.target, "this cannot be set", hint)
    if node.operator != "=" and target.sort == "flag":
        return scope.error(
            node, f"'{node.operator}' needs a number, and {target.attribute.name} is true or false"
        )
    return op.Assign(target, node.operator[:-1], scope.expect(node.value, target.sort), node.span.line)


def set_flag(flag: op.Read, value: bool) -> Term:
    return op.Assign(flag, "", literal(value), 0)


def _at_once(scope: Scope, body: Sequence[tree.Statement]) -> Term:
    terms = [_statement(scope, node) if isinstance(node, tree.Assign) else None for node in body]
    for node, term in zip(body, terms, strict=True):
        if term is None or isinstance(term, op.Give):
            scope.error(node, "'at once' holds only changes to attributes", "Move this line out of it.")
    if UNKNOWN in terms:
        return UNKNOWN
    return op.AtOnce(tuple(term for term in terms if isinstance(term, op.Assign)))


def owner(scope: Scope, node: tree.Expression) -> Term:
    """A player, who may be given by number."""
    term = scope.term(node)
    if term.sort != "number":
        return scope.convert(term, "player", node)
    if isinstance(term, op.Literal) and not 1 <= term.value <= scope.context.players:
        return scope.error(node, f"players are numbered from 1 to {scope.context.players}")
    return op.PlayerInSeat(term)


def _create(scope: Scope, node: tree.Create) -> Term:
    kind = scope.expect(node.kind, "class")
    if kind.classes and kind.classes <= scope.ontology.of_holder("cell"):
        return scope.error(node.kind, "terrain is not created", "Write: change CELL to TERRAIN")
    if node.cell:
        scope.board(node.cell)
    elif scope.context.grid:
        return scope.error(node, "say where to create it", "Add 'at' and a cell.")
    cell = scope.expect(node.cell, "cell") if node.cell else literal(0)
    return op.Create(kind, owner(scope, node.owner) if node.owner else scope.me, cell, node.span.line)


def _change(scope: Scope, node: tree.Change) -> Term:
    subject, kind = scope.term(node.subject), scope.expect(node.kind, "class")
    if subject.sort != "cell":
        subject = scope.convert(subject, "piece", node.subject)
    possible = kind.classes & scope.ontology.of_holder(subject.sort)
    if not possible and "unknown" not in (subject.sort, kind.sort):
        hint = "A piece changes to a class of pieces, and a cell to terrain."
        return scope.error(node.kind, f"a {subject.sort} cannot become this", hint)
    return op.Change(subject, kind, node.span.line)


def _do(scope: Scope, node: tree.Do) -> Term:
    if node.helper not in scope.context.helpers:
        scope.ontology.unknown(node.span, "helper", node.helper, scope.context.helpers)
        return UNKNOWN
    helper, called = scope.context.helpers[node.helper], scope.call(node.helper, node.arguments, node)
    if helper.value:
        return scope.error(node, f"'{node.helper}' is a value, and does nothing by itself")
    if called is None:
        return UNKNOWN
    inside, lets = called
    return op.Block((*lets, block(inside, helper.body)))
