"""Actions and triggers: what players and the game can do, and how the event log names it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.events import Events, pieces_of
from ludolab.sgdl.semantics.expressions import RuleScope
from ludolab.sgdl.semantics.ontology import Class
from ludolab.sgdl.semantics.operations import ME
from ludolab.sgdl.semantics.program import NO_RULE, Actor, Task, Verb
from ludolab.sgdl.semantics.scope import Context, Scope
from ludolab.sgdl.semantics.secrecy import refuse_leaks
from ludolab.sgdl.semantics.statements import begin, block, set_flag, target_of
from ludolab.sgdl.semantics.terms import Part, Term

MOST_TARGETS = 6


class Logged(NamedTuple):
    """The fields of a `core.game.Rule`."""

    text: str
    line: int
    sort: Literal["rule", "action", "creation"] = "rule"
    kind: str | None = None


class Actions:
    def __init__(self, context: Context, rules: tree.Rules) -> None:
        self.context, self.ontology = context, context.ontology
        self.log: list[Logged] = []
        self.events = Events(context, rules, self._firing)
        self.phases = rules.all(tree.Phase)
        for phase in self.phases:
            if _at(phase.body, "at phase start"):
                context.phase_starts[phase.name] = context.agenda.add()

    def _during(self, phase: tree.Phase) -> Term:
        return op.Read(self.ontology.phases[phase.name], op.literal(0))

    def simultaneous(self) -> Term | None:
        """Whether the present phase is one in which all players choose at once."""
        phases = tuple(self._during(phase) for phase in self.phases if phase.simultaneous)
        return op.Logic("or", phases) if phases else None

    def _logged(self, entry: Logged) -> int:
        self.log.append(entry)
        return len(self.log) - 1

    def _firing(self, node: tree.Node, player: Term, kind: str | None = None) -> Term:
        """The statement that logs a rule, under the words of its line."""
        words = self.ontology.reporter.lines[node.span.line - 1].partition("#")[0].strip()
        text = f"{kind}: {words}" if kind else words
        return op.Log(self._logged(Logged(text, node.span.line, "rule", kind)), player)

    def creation_rules(self) -> tuple[int, ...]:
        return tuple(
            self._logged(Logged(f"create {kind.name}", kind.span.line, "creation", kind.name))
            if kind.concrete and not kind.terrain
            else NO_RULE
            for kind in self.ontology.classes.values()
        )

    def verbs(self, rules: tree.Rules) -> list[Verb]:
        verbs = []
        for kind in self.ontology.classes.values():
            family = self.ontology.concrete(kind.family)
            for action in self._distinct([m for m in kind.members if isinstance(m, tree.Action)]):
                verbs.append(self._verb(action, kind, [heir for heir in family if _has(heir, action)]))
        in_blocks = [member for player in rules.all(tree.PlayerDefinition) for member in player.body]
        actions = [member for member in (*in_blocks, *rules.declarations) if isinstance(member, tree.Action)]
        verbs += [self._verb(action, None, []) for action in self._distinct(actions)]
        for phase in self.phases:
            for action in self._distinct(
                [member for member in phase.body if isinstance(member, tree.Action)]
            ):
                verb = self._verb(action, None, [])
                verbs.append(replace(verb, conditions=(self._during(phase), *verb.conditions)))
        return [verb for verb in verbs if verb.classes or verb.actor == "player"]

    def _distinct(self, actions: list[tree.Action]) -> list[tree.Action]:
        by_name: dict[str, tree.Action] = {}
        for action in actions:
            if by_name.setdefault(action.name, action) is not action:
                self.ontology.reporter.error(action.span, f"the action '{action.name}' is declared twice")
        return list(by_name.values())

    def _verb(self, action: tree.Action, kind: Class | None, heirs: list[Class]) -> Verb:
        scope: Scope = RuleScope(self.context, "action")
        line = action.span.line
        actor: Actor = "player" if not kind else "cell" if kind.terrain else "piece"
        if kind:
            self_ = op.Variable(actor, op.SELF, frozenset(kind.family))
            scope = replace(scope, names={"self": self_}, opened=(self_,), heirs=tuple(heirs))
            scope = replace(scope, ready=self._ready(self_))
            logged = {
                heir.index: Logged(f"{heir.name}.{action.name}", line, "action", heir.name) for heir in heirs
            }
            indices = range(len(self.ontology.classes) + 1)
            rules = tuple(self._logged(logged[index]) if index in logged else NO_RULE for index in indices)
        else:
            rules = (self._logged(Logged(action.name, line, "action")),)

        targets, drawing, scope = _targets(scope, action)
        conditions: list[Term] = [scope.ready] if scope.ready else []
        naive: list[Term] = []
        rolls: list[Term] = []
        statements = list(action.body)
        while statements and isinstance(when := statements[0], tree.When):
            del statements[0]
            condition = replace(scope, lists_choices=True).expect(when.condition, "flag")
            refuse_leaks(scope, condition, when)
            for test in op.conjuncts(condition):
                if when.naive:
                    naive.append(scope.certain(test, when, "'naive when'"))
                else:  # listing actions draws nothing: a roll decides later whether the action succeeds
                    (rolls if Part.CHANCE in test.reads else conditions).append(test)
        if action.secret:
            self.context.secret_targets |= {target.variable for target in targets}
        body: Term = block(scope, statements)
        if drawing:
            body = op.Block((*drawing, body))
        if rolls:
            body = op.If(op.Logic("and", tuple(rolls)), body)
        if scope.ready:
            body = op.Block((set_flag(scope.ready, False), body))
        classes = frozenset(heir.index for heir in heirs)
        tests, body = (tuple(conditions), tuple(naive)), self.context.agenda.resumable(body)
        return Verb(action.name, actor, classes, targets, *tests, body, rules, line, action.secret)

    def _ready(self, subject: Term) -> op.Read | None:
        if not self.context.each_piece_acts or subject.sort != "piece":
            return None
        return op.Read(self.ontology.attributes["piece", "ready"], subject)

    def readiness(self, verbs: list[Verb], line: int) -> tuple[Term, Term, Term]:
        """Where each piece acts once: what begins a turn, whether it goes on, and what ends it."""
        acting = frozenset(index for verb in verbs if verb.actor == "piece" for index in verb.classes)
        pieces, item = pieces_of(self.context, acting, "own", line)
        ready = self._ready(item)
        assert ready
        goes_on: Term = op.Any(replace(pieces, tests=(ready,)))
        if any(verb.actor != "piece" for verb in verbs):
            goes_on = op.literal(True)
        wake, rest = (op.ForEach(pieces, set_flag(ready, value)) for value in (True, False))
        return wake, goes_on, rest

    def triggers(self, rules: tree.Rules, moment: str) -> op.Block:
        """The game's rules for a moment, then the present phase's, and then those of the player's pieces."""
        terms = self._rules_at(rules.declarations, moment)
        of_phase: Term | None = None
        for index, phase in enumerate(self.phases):
            if own := self._rules_at(phase.body, moment):
                applies = self._during(phase) if moment == "at turn start" else op.ActedIn(index)
                of_phase = op.If(applies, op.Block(tuple(own)), of_phase or op.Block())
        terms += [*filter(None, [of_phase]), *self.events.of_pieces(moment)]
        if self.phases and moment == "at game start":
            terms.insert(0, begin(RuleScope(self.context, moment), self.phases[0].name, 0))
        return op.Block((self.context.agenda.resumable(op.Block(tuple(terms))),) if terms else ())

    def _rules_at(self, nodes: Iterable[tree.Declaration], moment: str) -> list[Term]:
        scope = RuleScope(self.context, "event" if moment == "at phase start" else moment)
        return [
            term for one in _at(nodes, moment) for term in (self._firing(one, ME), block(scope, one.body))
        ]

    def tasks(self) -> tuple[Task, ...]:
        """Call this last, when every other rule that can trigger an event has been checked."""
        agenda = self.context.agenda
        for phase in self.phases:
            if number := self.context.phase_starts.get(phase.name):
                body = op.Block(tuple(self._rules_at(phase.body, "at phase start")))
                agenda.tasks[number] = Task(agenda.resumable(body), (), phase.span.line, settles=True)
        self.events.finish()
        return tuple(agenda.tasks) if len(agenda.tasks) > 1 else ()

    def removals(self) -> op.Block:
        terms = []
        for kind in self.ontology.classes.values():
            for removal in [member for member in kind.members if isinstance(member, tree.Removal)]:
                pieces, item = pieces_of(self.context, frozenset(kind.family), None, removal.span.line)
                owner, heirs = op.Owner(item), tuple(self.ontology.concrete(kind.family))
                scope = RuleScope(self.context, "ending", owner, {"self": item}, (item,), heirs=heirs)
                if kind.terrain:
                    scope.error(removal, "terrain cannot be removed", "Use 'change' in a trigger.")
                    continue
                condition = scope.certain(scope.expect(removal.condition, "flag"), removal, "'remove when'")
                doomed = replace(pieces, tests=(*pieces.tests, condition))
                effects = self._firing(removal, owner, kind.name), op.Remove(item)
                terms.append(op.ForEach(doomed, op.Block(effects)))
        return op.Block(tuple(terms))

    def endings(self, rules: tree.Rules) -> op.Block:
        """What to test for the player ME."""
        terms = []
        for ending in rules.all(tree.Ending):
            scope = RuleScope(self.context, "ending")
            condition = scope.certain(scope.expect(ending.condition, "flag"), ending, "an end rule")
            effects = self._firing(ending, ME), op.Declare(ending.verdict, ME)
            terms.append(op.If(condition, op.Block(effects)))
        return op.Block(tuple(terms))


def _at(nodes: Iterable[tree.Declaration], moment: str) -> list[tree.Trigger]:
    return [node for node in nodes if isinstance(node, tree.Trigger) and node.moment == moment]


def _has(heir: Class, action: tree.Action) -> bool:
    """Whether a class has this action, and not another of the same name from nearer by."""
    members = (member for ancestor in heir.lineage() for member in ancestor.members)
    return next(m for m in members if isinstance(m, tree.Action) and m.name == action.name) is action


def _targets(scope: Scope, action: tree.Action) -> tuple[tuple[op.Select, ...], list[Term], Scope]:
    targets, drawing = [], []
    if len(action.targets) > MOST_TARGETS:
        scope.error(action, f"an action has at most {MOST_TARGETS} targets")
    for node in action.targets:
        if node.name is None or node.name in scope.names:
            scope.error(
                node, "each target needs a name of its own", "For example: action hit(foe: enemy Unit)"
            )
        target, blind, scope = target_of(scope, node)
        targets.append(target)
        drawing += blind
    return tuple(targets), drawing, scope
