"""Consequences: statements become terms."""

from collections.abc import Sequence
from dataclasses import replace

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import cards, secrecy
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.operations import UNKNOWN, literal
from ludolab.sgdl.semantics.scope import Scope
from ludolab.sgdl.semantics.selections import repeated, select
from ludolab.sgdl.semantics.terms import DESCRIPTIONS, Sort, Term, contains, find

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
            elif isinstance(node, tree.Ask):
                asking, scope = _ask(scope, node)
                terms += asking
            else:
                terms.append(_statement(scope, node))
                scope = cards.shown_by(scope, terms[-1])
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
            return op.ForEach(scope.in_order(selected), block(inside, body))
        case tree.Repeat(times, body):
            return repeated(scope, scope.expect(times, "number"), block(scope, body), node.span.line)
        case tree.As(player, body):
            me, lets = scope.bind(owner(scope, player))
            return op.Block((*lets, block(replace(scope, me=me), body)))
        case tree.AtOnce(body):
            return _at_once(scope, body)
        case tree.Create():
            return _create(scope, node)
        case tree.Remove(piece):
            return op.Remove(scope.expect(piece, "piece"))
        case tree.Move():
            return _move(scope, node)
        case tree.EnterPlay(piece, player):
            if scope.context.grid:
                return scope.error(
                    node, "on a board, a piece in play needs a cell", "Write: move PIECE to CELL"
                )
            for_whom = owner(scope, player) if player else scope.me
            return op.EnterPlay(scope.expect(piece, "piece"), for_whom, literal(0), node.span.line)
        case tree.Deal():
            return cards.deal(scope, node)
        case tree.Swap(first, second):
            first_zone, second_zone = (scope.settled(scope.expect(one, "zone")) for one in (first, second))
            return op.Swap(first_zone, second_zone)
        case tree.Shuffle():
            return cards.shuffle(scope, node)
        case tree.Fill():
            return cards.fill(scope, node)
        case tree.Reveal():
            return cards.reveal(scope, node)
        case tree.NextPlayer(player):
            return op.PassTurn(owner(scope, player))
        case tree.Begin(phase):
            if phase not in scope.ontology.phases:
                scope.ontology.unknown(node.span, "phase", phase, scope.ontology.phases)
            return begin(scope, phase, node.span.line)
        case tree.Raise():
            return _raise(scope, node)
        case tree.Change():
            return _change(scope, node)
        case tree.Require(condition):
            if scope.rule != "at game start":
                return scope.error(node, "'require' belongs in 'at game start'", "An action has 'when'.")
            return op.Require(scope.expect(condition, "flag"), node.span.line)
        case tree.Do():
            return _do(scope, node)
        case tree.Order("again" | "end turn" as command):
            if scope.rule not in ("action", "after each action", "event"):
                return scope.error(node, f"'{command}' belongs in an action, or in 'after each action'")
            if command == "again" and scope.ready:
                return set_flag(scope.ready, True)
            return op.Again() if command == "again" else op.EndTurn()
        case tree.Order(result):
            return op.Declare(result.removesuffix(" game"), scope.me)
    return scope.error(node, "'when' belongs at the top of an action", "Further down, use 'if'.")


def target_of(scope: Scope, node: tree.Selection) -> tuple[op.Select, list[Term], Scope]:
    """What a player chooses from, the statements that follow a blind choice, and the scope after it."""
    target, inside = select(replace(scope, lists_choices=True), node)
    match target.domain:
        case op.Numbers(op.Literal(_, low), op.Literal(_, high)) if low <= high:
            pass
        case op.Numbers() if not contains(op.Unknown, target.domain):
            hint = "Give the widest range, and narrow it: amount: 1..10 where amount <= gold"
            scope.error(node, "a target's range must be plain numbers, from low to high", hint)
    scope.certain(target, node, "a target")
    secrecy.refuse_leaks(scope, target, node)
    drawing: list[Term] = []
    if scope.in_order(target) != target:
        drawing += scope.bind(op.Settled("piece", op.Variable("piece", target.variable)))[1]
    return target, drawing, replace(inside, lists_choices=False)


def _ask(scope: Scope, node: tree.Ask) -> tuple[list[Term], Scope]:
    if node.selection.name is None:
        scope.error(node, "a choice needs a name", "For example: choose victim: enemy Unit")
    for variable in scope.named:
        if isinstance(variable, op.Variable) and (
            secret := next(secrecy.secrets(scope, variable, None), None)
        ):
            scope.context.agenda.unseen[variable.number] = secret
    target, drawing, inside = target_of(scope, node.selection)
    is_private = secrecy.is_private(scope, target)
    return [op.Ask(target, scope.me, node.optional, is_private, node.selection.name or ""), *drawing], inside


def begin(scope: Scope, phase: str, line: int) -> Term:
    """Each phase is a flag. What it does at its start waits like an event."""
    flags = scope.ontology.phases.items()
    steps = [set_flag(op.Read(flag, literal(0)), name == phase) for name, flag in flags]
    if task := scope.context.phase_starts.get(phase):
        steps.append(op.Schedule(literal(task), scope.me, (), True, line))
    return op.Block(tuple(steps))


def _raise(scope: Scope, node: tree.Raise) -> Term:
    event = scope.context.events.get(node.event)
    if not node.arguments:
        return scope.error(node, "an event happens to a piece", f"Write: trigger {node.event}(PIECE)")
    if event is None:
        scope.ontology.unknown(node.span, "'on' rule", node.event, scope.context.events)
        return UNKNOWN
    if event.values and len(event.values) != len(node.arguments):
        return scope.error(node, f"'{node.event}' has {len(event.values)} values elsewhere")
    sorts: list[Sort] = [one.sort for one in event.values] if event.values else ["piece"]
    values = [
        scope.expect(argument, sorts[index]) if index < len(sorts) else scope.term(argument)
        for index, argument in enumerate(node.arguments)
    ]
    values = [op.Missing("piece") if value.sort == "none" else value for value in values]
    steps: list[Term] = []
    for index in range(len(values)):
        values[index], lets = scope.bind(values[index])
        steps += lets
        if values[index].sort == "piece":
            steps.append(op.Show(values[index], None))
    for value, argument in zip(values, node.arguments, strict=True):
        secrecy.refuse_secrets(scope, value, argument)
    everything = frozenset(range(len(scope.ontology.classes)))
    possible = {
        "piece": scope.ontology.of_holder("piece"),
        "cell": scope.ontology.of_holder("cell"),
        "class": everything,
    }
    event.values = event.values or tuple(
        scope.fresh(one.sort, possible.get(one.sort, one.classes)) for one in values
    )
    if any(
        one.sort == "zone" and one.classes != kept.classes
        for one, kept in zip(values, event.values, strict=True)
    ):
        return scope.error(node, f"'{node.event}' has a zone of another name elsewhere")
    return op.Block((*steps, op.Schedule(literal(event.task), scope.me, tuple(values), True, node.span.line)))


def _move(scope: Scope, node: tree.Move) -> Term:
    subject, goal = scope.term(node.piece), scope.term(node.cell)
    if goal.sort == "zone":
        return cards.move(scope, node, subject, goal)
    if node.under or (scope.ontology.zones and not scope.context.grid):
        return scope.convert(goal, "zone", node.cell)
    scope.board(node)
    piece, cell = scope.convert(subject, "piece", node.piece), scope.convert(goal, "cell", node.cell)
    if not scope.ontology.zones:
        return op.Move(piece, cell)
    (piece, lets), (cell, more_lets) = scope.bind(piece), scope.bind(cell)
    entering = op.EnterPlay(piece, op.Owner(piece), cell, node.span.line)
    return op.Block((*lets, *more_lets, op.Move(piece, cell), entering))


def _assign(scope: Scope, node: tree.Assign) -> Term:
    if not isinstance(node.target, tree.ForPlayer):
        return _set(scope, node, scope.term(node.target))
    (player, lets), entries = (
        scope.bind(scope.expect(node.target.player, "player")),
        scope.entries(node.target),
    )
    changes = (
        op.If(op.equals(op.SeatNumber(player), literal(seat)), _set(scope, node, entry))
        for seat, entry in enumerate(entries, 1)
    )
    return op.Block((*lets, *changes))


def _set(scope: Scope, node: tree.Assign, target: Term) -> Term:
    target = target.base if isinstance(target, op.Modified) else target
    if isinstance(target, op.Owner) and node.operator == "=":
        if target.subject.sort == "cell" and not scope.ontology.of_holder("cell"):
            return scope.error(node, "only terrain has an owner", "Add a line such as: terrain Field")
        return op.Give(target.subject, owner(scope, node.value), node.span.line)
    if not isinstance(target, op.Read):
        scope.term(node.value)
        hint = _INSTEAD.get(type(target), "Only attributes change. For a piece's cell use 'move'.")
        return UNKNOWN if target.sort == "unknown" else scope.error(node.target, "this cannot be set", hint)
    if node.operator != "=" and target.sort not in ("number", "fraction"):
        what = f"{target.attribute.name} is {DESCRIPTIONS[target.sort]}"
        return scope.error(node, f"'{node.operator}' needs a number, and {what}")
    return op.Assign(target, node.operator[:-1], scope.expect(node.value, target.sort), node.span.line)


def set_flag(flag: op.Read, value: bool) -> Term:
    return op.Assign(flag, "", literal(value), 0)


def _at_once(scope: Scope, body: Sequence[tree.Statement]) -> Term:
    terms = [_statement(scope, node) if isinstance(node, tree.Assign) else None for node in body]
    for node, term in zip(body, terms, strict=True):
        if term is None or isinstance(term, op.Give | op.Block):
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
    if node.zone:
        if node.cell:
            return scope.error(node, "a piece is created at a cell or in a zone, and not both")
        player = owner(scope, node.owner) if node.owner else scope.me
        return op.CreateIn(kind, player, scope.expect(node.zone, "zone"), node.span.line)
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
