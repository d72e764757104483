"""Rules that follow an event, and the lasting changes that `always` makes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.expressions import RuleScope
from ludolab.sgdl.semantics.ontology import Class
from ludolab.sgdl.semantics.operations import ME
from ludolab.sgdl.semantics.program import Task
from ludolab.sgdl.semantics.scope import Context, Event, Scope
from ludolab.sgdl.semantics.secrecy import refuse_secrets
from ludolab.sgdl.semantics.selections import class_test
from ludolab.sgdl.semantics.statements import block
from ludolab.sgdl.semantics.terms import Attribute, Classes, Part, Term, find

BUILT_IN_EVENTS = ("enters", "dies")
Firing = Callable[[tree.Node, Term, str | None], Term]  # makes the statement that logs a rule
_LASTING = (tree.Let, tree.If, tree.ForEach, tree.Assign)


def _declared(context: Context, rules: tree.Rules) -> Iterator[tuple[Class | None, tree.Declaration]]:
    """The members of every class, parents first, and then the game's own declarations."""
    yield from ((kind, member) for kind in context.ontology.classes.values() for member in kind.members)
    yield from ((None, node) for node in rules.declarations)


def _scope_of(context: Context, rule: str, kind: Class, self_: Term, me: Term = ME) -> Scope:
    heirs = tuple(context.ontology.concrete(kind.family))
    return RuleScope(context, rule, me, {"self": self_}, (self_,), heirs=heirs)


class Events:
    def __init__(self, context: Context, rules: tree.Rules, firing: Firing) -> None:
        self.context, self.firing, self.agenda = context, firing, context.agenda
        self.members = list(_declared(context, rules))
        self.handlers = [(kind, node) for kind, node in self.members if isinstance(node, tree.Handler)]
        pieces = context.ontology.of_holder("piece")
        for name in dict.fromkeys(node.event for _, node in self.handlers):
            subject = RuleScope(context, "event").fresh("piece", pieces)
            context.events[name] = Event(self.agenda.add(), (subject,) if name in BUILT_IN_EVENTS else None)

    def finish(self) -> None:
        """Check each event's rules once a `trigger` has shown the sorts of its values."""
        waiting = dict(self.context.events)
        while name := next((name for name, event in waiting.items() if event.values), None):
            self._define(name, waiting.pop(name))
        for _, node in self.handlers:
            if node.event in waiting:
                hint = f"Write 'trigger {node.event}(PIECE)'. Only 'enters' and 'dies' happen by themselves."
                self.context.ontology.reporter.warning(node.span, "this event is never triggered", hint)

    def _define(self, name: str, event: Event) -> None:
        assert event.values
        values, subject = event.values, event.values[0]
        line = next(node.span.line for _, node in self.handlers if node.event == name)
        own: list[tuple[Class, int]] = []
        listening: list[tuple[Class, int]] = []
        general: list[Term] = []
        for kind, node in self.handlers:
            if node.event != name:
                continue
            given = values[1:] if kind and not node.of_any else values
            if len(node.parameters) > len(given):
                hint = "In a class, 'on' leaves out the piece, which is 'self'. 'on any' names it first."
                self.context.ontology.reporter.error(node.span, f"this event gives {len(given)} values", hint)
            task = self._handler(kind, node, dict(zip(node.parameters, given, strict=False)), given)
            if kind:
                (listening if node.of_any else own).append((kind, task))
            else:
                general.append(op.Schedule(op.literal(task), _player(subject), values, False, line))
        steps = (
            *self._by_class(own, subject, values[1:]),
            *self._listeners(listening, None, values),
            *general,
        )
        self.agenda.tasks[event.task] = Task(op.InOrder(op.Block(steps)), values, line, settles=True)

    def _handler(
        self,
        kind: Class | None,
        node: tree.Handler | tree.Trigger,
        names: dict[str, op.Variable],
        values: tuple[op.Variable, ...],
    ) -> int:
        scope: Scope = RuleScope(self.context, "event")
        if kind:
            values = (op.Variable("piece", op.SELF, frozenset(kind.family)), *values)
            scope = _scope_of(self.context, "event", kind, values[0])
        scope = replace(scope, names={**scope.names, **names})
        body: Term = op.Block((self.firing(node, ME, kind.name if kind else None), block(scope, node.body)))
        if kind and (isinstance(node, tree.Trigger) or node.of_any):
            body = op.If(op.Exists(values[0]), body)
        return self.agenda.add(Task(self.agenda.resumable(body), values, node.span.line))

    def _by_class(
        self, tasks: Sequence[tuple[Class, int]], piece: Term, values: tuple[Term, ...]
    ) -> list[Term]:
        """Statements that schedule the tasks that a piece's class has or inherits."""
        inherited = [
            [task for kind, task in tasks if index in kind.family]
            for index in range(len(self.context.ontology.classes) + 1)
        ]
        tables = (
            tuple(row[depth] if depth < len(row) else 0 for row in inherited)
            for depth in range(max(map(len, inherited)))
        )
        kind, line = op.ClassOf(piece), self.agenda.tasks[tasks[0][1]].line if tasks else 0
        return [
            op.Schedule(op.TaskOf(kind, one), _player(piece), (piece, *values), False, line) for one in tables
        ]

    def _listeners(
        self, tasks: Sequence[tuple[Class, int]], side: str | None, values: tuple[Term, ...]
    ) -> list[Term]:
        classes = frozenset(index for kind, _ in tasks for index in kind.family)
        pieces, item = pieces_of(self.context, classes, side, 0)
        return [op.ForEach(pieces, op.Block(tuple(self._by_class(tasks, item, values))))] if tasks else []

    def of_pieces(self, moment: str) -> list[Term]:
        """The statement that schedules what the player's pieces do at a moment of the turn, if any."""
        tasks = [
            (kind, self._handler(kind, node, {}, ()))
            for kind, node in self.members
            if kind and isinstance(node, tree.Trigger) and node.moment == moment
        ]
        if not tasks:
            return []
        task = Task(op.InOrder(op.Block(tuple(self._listeners(tasks, "own", ())))), (), 0, settles=True)
        return [op.Schedule(op.literal(self.agenda.add(task)), ME, (), True, 0)]


def _player(piece: Term) -> Term:
    """For whom a rule about a piece runs: its owner or, if it has none, whoever caused the event."""
    return op.Choose("player", op.OnSide("neutral", op.Owner(piece), ME), ME, op.Owner(piece))


def pieces_of(context: Context, classes: Classes, side: str | None, line: int) -> tuple[op.Select, Term]:
    """A selection of some classes' pieces in play, and its item."""
    item = op.Variable("piece", next(context.variables), classes)
    return op.Select("piece", op.Pieces(ME, side), (class_test(item, classes),), item.number, line), item


def lasting_changes(context: Context, rules: tree.Rules) -> dict[Attribute, Term]:
    """For each attribute that `always` changes, a statement that adjusts one subject's value of it."""
    blocks = [(kind, node) for kind, node in _declared(context, rules) if isinstance(node, tree.Always)]
    classes = frozenset(index for kind, _ in blocks if kind for index in kind.family)
    sources, item = pieces_of(context, classes, None, blocks[0][1].span.line if blocks else 0)
    of_pieces: list[Term] = []
    of_game: list[Term] = []
    for kind, node in blocks:
        scope: Scope = RuleScope(context, "always", op.Missing("player"))
        if kind:
            self_ = op.Variable("piece", sources.variable, frozenset(kind.family))
            scope = _scope_of(context, "always", kind, self_, op.Owner(self_))
        if _only_changes_attributes(scope, node.body):
            body = scope.certain(block(scope, node.body), node, "'always'")
            refuse_secrets(scope, body, node)
            if kind:
                of_pieces.append(op.If(class_test(item, frozenset(kind.family)), body))
            else:
                of_game.append(body)
    whole = op.Block((op.ForEach(sources, op.Block(tuple(of_pieces))), *of_game))
    if Part.PIECES in whole.writes:
        context.ontology.reporter.error(blocks[0][1].span, "'always' cannot change an owner")
    changed = sorted({one.target.attribute for one in find(op.Assign, whole)}, key=lambda one: one[:2])
    return {attribute: _adjusting(whole, attribute) for attribute in changed}


def _only_changes_attributes(scope: Scope, body: Sequence[tree.Statement]) -> bool:
    for node in body:
        if not isinstance(node, _LASTING):
            hint = "It may hold 'if', 'for each', 'let' and changes to attributes."
            scope.error(node, "this cannot be a lasting change", hint)
            return False
        if not _only_changes_attributes(scope, (*getattr(node, "body", ()), *getattr(node, "otherwise", ()))):
            return False
    return True


def _adjusting(term: Term, attribute: Attribute) -> Term:
    """The part of a statement that changes one attribute."""
    match term:
        case op.Let():
            return term
        case op.Assign(target, operator, value, line) if target.attribute == attribute:
            return op.Adjust(target.subject, operator, value, line)
        case op.Block(statements) if attribute in term.writes:
            return op.Block(tuple(_adjusting(one, attribute) for one in statements))
        case op.If(condition, then, otherwise) if attribute in term.writes:
            return op.If(condition, _adjusting(then, attribute), _adjusting(otherwise, attribute))
        case op.ForEach(selection, body) if attribute in term.writes:
            return op.ForEach(selection, _adjusting(body, attribute))
    return op.Block()
