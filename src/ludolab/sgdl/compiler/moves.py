"""Listing, drawing and decoding actions."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ludolab.core.faults import Cause
from ludolab.core.native import entry
from ludolab.core.streams import below
from ludolab.sgdl.compiler.domains import Domain, Near, domain
from ludolab.sgdl.compiler.ir import POINTER, WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import LONGEST_SIDE
from ludolab.sgdl.semantics.numbering import Group, radix
from ludolab.sgdl.semantics.operations import SELF
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Term, find

_ACTORS = {
    "piece": op.Pieces(op.ME, "own"),
    "cell": op.Cells(),
    "player": op.Numbers(op.literal(0), op.literal(0)),
}


def _level(verb: Verb, term: Term) -> int:
    """How many targets must be chosen before all that a term names is known."""
    levels = {target.variable: level for level, target in enumerate(verb.targets, 1)}
    return max((levels.get(variable.number, 0) for variable in find(op.Variable, term)), default=0)


def _divides(term: Term) -> bool:
    """Whether a term divides by something that may be 0."""
    divisors = (one.right for one in find(op.Arithmetic, term) if one.operator in ("/", "mod"))
    return not all(isinstance(op.unwidened(divisor), op.Literal) for divisor in divisors)


def _by_level(verb: Verb, naive: bool) -> list[list[Term]]:
    """A verb's tests, each as early as it can be made: with the actor, or with one of the targets.

    A division stays where it is written, since the tests before it may be what keeps it from being a fault.
    """
    tests: list[list[Term]] = [[] for _ in range(len(verb.targets) + 1)]
    written = [(test, level) for level, target in enumerate(verb.targets, 1) for test in target.tests]
    written += [(test, len(verb.targets)) for test in (*verb.conditions, *verb.naive * naive)]
    for test, level in written:
        tests[level if _divides(test) else _level(verb, test)].append(test)
    return tests


def _may_act(world: Evaluator, verb: Verb, tests: list[Term], reject: str) -> None:
    actor = world.variables[SELF]
    if verb.actor != "player" and verb.classes != world.program.pieces:
        world.code.jump_unless(world.among(world.class_of(actor, verb.actor), verb.classes), reject)
    if verb.actor == "cell":
        world.code.jump_unless(world.owner_of(actor, "cell").equals(world.me), reject)
    for test in tests:
        world.require(test, reject)


def _first_id(group: Group, verb: int, actor: Value) -> Value:
    return actor * group.per_actor + (group.first + group.offset(verb))


def define_list(module: Module, name: str) -> None:
    """The function "legal" or "naive"."""
    numbering = module.numbering
    with module.function(name, WHOLE, POINTER) as code:
        seat, out = code.arguments[2], Memory(code.arguments[3], "i")
        world, count = Evaluator(module, code, seat), Variable(code, 0)

        def give_up() -> int:
            out[0] = numbering.give_up
            return 1

        world.note_faults(give_up)
        for group in numbering.groups:
            with domain(world, _ACTORS[group.actor]).walk() as actor:
                world.variables[SELF] = actor.item
                for index, verb in enumerate(group.verbs):
                    with _choices(world, verb, name == "naive") as choice:
                        if numbering.count > module.most_actions:
                            has_room = count.value < module.most_actions - 1
                            world.expect(has_room, Cause.TOO_MANY_ACTIONS.at(verb.line))
                        out[count.value] = _first_id(group, index, actor.digit) + choice
                        count.value += 1
        if not module.program.turn_goes_on:
            with code.when(count.value.differs(0)):
                code.leave(count.value)
            if name == "naive":
                code.leave(world.call("legal", seat, code.arguments[3]))
        out[count.value] = numbering.end_turn
        code.leave(count.value + 1)


@contextlib.contextmanager
def _choices(world: Evaluator, verb: Verb, naive: bool) -> Iterator[Value]:
    """Nested loops over a verb's legal targets. Yields their digits as one number."""
    first, *deeper = _by_level(verb, naive)
    with world.code.section() as skip, contextlib.ExitStack() as loops:
        _may_act(world, verb, first, skip)
        choice = world.code.lift(0)
        for target, tests in zip(verb.targets, deeper, strict=True):
            visit = loops.enter_context(world.each(replace(target, tests=tuple(tests))))
            choice = choice * radix(target.domain, world.program) + visit.digit
        yield choice


class _Share:
    """A verb's share of all that `sample` draws from: each able actor, with each choice of targets."""

    def __init__(self, world: Evaluator, group: Group, verb: Verb, actors: Memory) -> None:
        self.world, self.group, self.verb = world, group, verb
        self.actors, self.able = actors, Variable(world.code, 0)
        self.actor_tests, *self.target_tests = _by_level(verb, False)
        near = [target.domain for target in verb.targets if isinstance(target.domain, op.Within)]
        self.spreads = {cells: Variable(world.code, 0) for cells in near}

    def consider(self) -> None:
        """Note the actor SELF if it passes the tests that name no target, and how far it can aim."""
        world = self.world
        with world.code.section() as unable:
            _may_act(world, self.verb, self.actor_tests, unable)
            self.actors[self.able.value] = world.variables[SELF]
            self.able.value += 1
            for cells, spread in self.spreads.items():
                farthest = LONGEST_SIDE if _level(self.verb, cells.radius) else world.value(cells.radius)
                spread.value = spread.value.at_least(farthest)

    def _domain(self, target: op.Select) -> Domain[Any]:
        items = domain(self.world, target.domain, target.line)
        if isinstance(items, Near):
            items.spread = self.spreads[items.term].value
        return items

    def weigh(self) -> Value:
        """How many candidates there are, once every actor has been considered."""
        code = self.world.code
        self.sizes = [
            code.lift(self._domain(target).size())
            if isinstance(target.domain, op.Within | op.Pieces)
            else code.lift(radix(target.domain, self.world.program))
            for target in self.verb.targets
        ]
        self.per_actor = math.prod(self.sizes, start=code.lift(1))
        return self.per_actor * self.able.value

    def attempt(self, index: Value, reject: str) -> Value:
        """The id of a candidate, if it is legal."""
        world, verb = self.world, self.verb
        actor = world.variables[SELF] = self.actors[index // self.per_actor]
        choice, index = world.code.lift(0), index % self.per_actor
        drawn: list[tuple[Domain[Any], Value]] = []
        for target, size, tests in zip(verb.targets, self.sizes, self.target_tests, strict=True):
            items = self._domain(target)
            item, digit = items.draw(index if target is verb.targets[-1] else index % size, reject)
            world.admit(replace(target, tests=tuple(tests)), item, reject)
            choice, index = choice * items.radix + digit, index // size
            drawn.append((items, item))
        for items, item in drawn:
            items.confirm(item, reject)
        place = world.place[actor] if verb.actor == "piece" else actor
        if verb.actor == "piece" and not world.program.grid:
            place -= world.me * world.program.zones.capacity
        return _first_id(self.group, self.group.verbs.index(verb), place) + choice


def define_sample(module: Module) -> None:
    """Draw among all candidates until one is legal. Where few are, list them: either way is uniform."""
    numbering = module.numbering
    with module.function("sample", WHOLE, POINTER) as code, contextlib.ExitStack() as borrowed:
        seat, stream = code.arguments[2:]
        world, listing = Evaluator(module, code, seat), code.label()
        world.on_fault = lambda fault: code.jump(listing)
        shares: list[_Share] = []
        for group in numbering.groups:
            for verb in group.verbs:
                shares.append(
                    _Share(world, group, verb, borrowed.enter_context(world.scratch("H", group.actors)))
                )
            with domain(world, _ACTORS[group.actor]).walk() as actor:
                world.variables[SELF] = actor.item
                for share in shares[-len(group.verbs) :]:
                    share.consider()
        weights = [share.weigh() for share in shares]
        total = sum(weights, code.lift(int(module.program.turn_goes_on is not None)))

        with code.count((total >> 2) + 8) as attempt, world.metered(numbering.count, 0):
            index = code.call(entry(below).address, stream, total)
            for share, weight in zip(shares, weights, strict=True):
                with code.when(index.below(weight)):
                    code.leave(share.attempt(index, attempt.next))
                index -= weight
            code.leave(numbering.end_turn)
        code.place(listing)
        actions = Memory(world.state, "i", module.action_list)
        count = world.call("legal", seat, actions.address())
        code.leave(actions[code.call(entry(below).address, stream, count)])


def decode(world: Evaluator, action: Value, done: str) -> Iterator[tuple[Verb, list[Value]]]:
    """Yields each verb with its actor and targets, in code that runs if the action is one of that verb's."""
    code = world.code
    for group in world.module.numbering.groups:
        index = action - group.first
        with code.when(index.below(group.end - group.first)):
            actor = world.variables[SELF] = domain(world, _ACTORS[group.actor]).at(index // group.per_actor)
            rest = index % group.per_actor
            for position, (verb, radices) in enumerate(zip(group.verbs, group.radices, strict=True)):
                with code.when(rest < group.offset(position + 1)):
                    choice, parties = rest - group.offset(position), [actor]
                    for level, target in enumerate(verb.targets):
                        digit = choice // math.prod(radices[level + 1 :])
                        digit = digit % radices[level] if level else digit
                        parties.append(domain(world, target.domain, target.line).at(digit))
                        world.variables[target.variable] = parties[-1]
                    yield verb, parties
                    code.jump(done)


def define_describe(module: Module) -> None:
    """Write an action's actor and targets. Returns the index of its verb, or -1."""
    with module.function("describe", WHOLE, POINTER) as code:
        world, out = Evaluator(module, code), Memory(code.arguments[3], "q")
        world.on_fault = lambda fault: code.leave(-1)
        with code.section() as done:
            for verb, parties in decode(world, code.arguments[2], done):
                for index, party in enumerate(parties):
                    out[index] = party
                code.leave(module.program.verbs.index(verb))
        code.leave(-1)
