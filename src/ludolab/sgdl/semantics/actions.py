"""Actions and triggers: what players and the game can do, and how the event log names it."""

from dataclasses import replace
from typing import Literal, NamedTuple

from ludolab.sgdl import tree
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.expressions import RuleScope
from ludolab.sgdl.semantics.ontology import Class
from ludolab.sgdl.semantics.operations import ME
from ludolab.sgdl.semantics.program import NO_RULE, Actor, Verb
from ludolab.sgdl.semantics.scope import Context, Scope
from ludolab.sgdl.semantics.selections import class_test, select
from ludolab.sgdl.semantics.statements import block, set_flag
from ludolab.sgdl.semantics.terms import Classes, Part, Term, contains

MOST_TARGETS = 6


class Logged(NamedTuple):
    """The fields of a `core.game.Rule`."""

    text: str
    line: int
    sort: Literal["rule", "action", "creation"] = "rule"
    kind: str | None = None


class Actions:
    def __init__(self, context: Context) -> None:
        self.context, self.ontology = context, context.ontology
        self.log: list[Logged] = []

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

        targets, scope = _targets(scope, action)
        conditions: list[Term] = [scope.ready] if scope.ready else []
        naive: list[Term] = []
        rolls: list[Term] = []
        statements = list(action.body)
        while statements and isinstance(when := statements[0], tree.When):
            del statements[0]
            for test in op.conjuncts(scope.expect(when.condition, "flag")):
                if when.naive:
                    naive.append(certain(scope, test, when, "'naive when'"))
                else:  # listing actions draws nothing: a roll decides later whether the action succeeds
                    (rolls if Part.CHANCE in test.reads else conditions).append(test)
        body: Term = block(scope, statements)
        if rolls:
            body = op.If(op.Logic("and", tuple(rolls)), body)
        if scope.ready:
            body = op.Block((set_flag(scope.ready, False), body))
        classes = frozenset(heir.index for heir in heirs)
        return Verb(action.name, actor, classes, targets, tuple(conditions), tuple(naive), body, rules, line)

    def _ready(self, subject: Term) -> op.Read | None:
        if not self.context.each_piece_acts or subject.sort != "piece":
            return None
        return op.Read(self.ontology.attributes["piece", "ready"], subject)

    def _pieces(self, classes: Classes, side: str | None, line: int) -> tuple[op.Select, Term]:
        """A selection of some classes' pieces, and its item."""
        item = op.Variable("piece", next(self.context.variables), classes)
        return op.Select("piece", op.Pieces(ME, side), (class_test(item, classes),), item.number, line), item

    def readiness(self, verbs: list[Verb], line: int) -> tuple[Term, Term, Term]:
        """Where each piece acts once: what begins a turn, whether it goes on, and what ends it."""
        acting = frozenset(index for verb in verbs if verb.actor == "piece" for index in verb.classes)
        pieces, item = self._pieces(acting, "own", line)
        ready = self._ready(item)
        assert ready
        goes_on: Term = op.Any(replace(pieces, tests=(ready,)))
        if any(verb.actor != "piece" for verb in verbs):
            goes_on = op.literal(True)
        wake, rest = (op.ForEach(pieces, set_flag(ready, value)) for value in (True, False))
        return wake, goes_on, rest

    def triggers(self, rules: tree.Rules, moment: str) -> op.Block:
        terms = []
        for trigger in rules.all(tree.Trigger):
            if trigger.moment == moment:
                terms += [self._firing(trigger, ME), block(RuleScope(self.context, moment), trigger.body)]
        return op.Block(tuple(terms))

    def removals(self) -> op.Block:
        terms = []
        for kind in self.ontology.classes.values():
            for removal in [member for member in kind.members if isinstance(member, tree.Removal)]:
                pieces, item = self._pieces(frozenset(kind.family), None, removal.span.line)
                owner, heirs = op.Owner(item), tuple(self.ontology.concrete(kind.family))
                scope = RuleScope(self.context, "ending", owner, {"self": item}, (item,), heirs=heirs)
                if kind.terrain:
                    scope.error(removal, "terrain cannot be removed", "Use 'change' in a trigger.")
                    continue
                condition = certain(scope, scope.expect(removal.condition, "flag"), removal, "'remove when'")
                doomed = replace(pieces, tests=(*pieces.tests, condition))
                effects = self._firing(removal, owner, kind.name), op.Remove(item)
                terms.append(op.ForEach(doomed, op.Block(effects)))
        return op.Block(tuple(terms))

    def endings(self, rules: tree.Rules) -> op.Block:
        """What to test for the player ME."""
        terms = []
        for ending in rules.all(tree.Ending):
            scope = RuleScope(self.context, "ending")
            condition = certain(scope, scope.expect(ending.condition, "flag"), ending, "an end rule")
            effects = self._firing(ending, ME), op.Declare(ending.verdict, ME)
            terms.append(op.If(condition, op.Block(effects)))
        return op.Block(tuple(terms))


def certain(scope: Scope, term: Term, node: tree.Node, what: str) -> Term:
    if Part.CHANCE in term.reads:
        scope.error(
            node, f"{what} cannot depend on chance", "Draw in a consequence, and keep it in an attribute."
        )
    return term


def _has(heir: Class, action: tree.Action) -> bool:
    """Whether a class has this action, and not another of the same name from nearer by."""
    members = (member for ancestor in heir.lineage() for member in ancestor.members)
    return next(m for m in members if isinstance(m, tree.Action) and m.name == action.name) is action


def _targets(scope: Scope, action: tree.Action) -> tuple[tuple[op.Select, ...], Scope]:
    targets = []
    if len(action.targets) > MOST_TARGETS:
        scope.error(action, f"an action has at most {MOST_TARGETS} targets")
    for node in action.targets:
        if node.name is None or node.name in scope.names:
            scope.error(
                node, "each target needs a name of its own", "For example: action hit(foe: enemy Unit)"
            )
        target, inside = select(scope, node)
        match target.domain:
            case op.Numbers(op.Literal(_, low), op.Literal(_, high)) if low <= high:
                pass
            case op.Numbers() if not contains(op.Unknown, target.domain):
                hint = "Give the widest range, and narrow it: amount: 1..10 where amount <= gold"
                scope.error(node, "a target's range must be plain numbers, from low to high", hint)
        certain(scope, target, node, "a target")
        targets.append(target)
        scope = inside
    return tuple(targets), scope
