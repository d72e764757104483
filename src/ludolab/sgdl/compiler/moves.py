"""Listing, drawing and decoding actions."""

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

from ludolab.core.native import entry
from ludolab.core.streams import below
from ludolab.sgdl.compiler.domains import Domain, domain
from ludolab.sgdl.compiler.ir import POINTER, WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics.numbering import Group, radix
from ludolab.sgdl.semantics.terms import ME, SELF, Term, Verb, number, within

_ACTORS = {
    "piece": Term("pieces", "piece", (ME,), "own"),
    "cell": Term("cells", "cell"),
    "player": Term("numbers", "number", (number(0), number(0))),
}


def _by_level(verb: Verb, naive: bool) -> list[list[Term]]:
    """Each test where all that it names is first known: with the actor, or with one of the targets."""
    levels = {target.detail.variable: level for level, target in enumerate(verb.targets, 1)}
    tests: list[list[Term]] = [[] for _ in range(len(levels) + 1)]
    wheres = [test for target in verb.targets for test in target.parts[1:]]
    for test in (*wheres, *verb.conditions, *verb.naive * naive):
        named = [levels.get(term.detail, 0) for term in within([test]) if term.operation == "variable"]
        tests[max(named, default=0)].append(test)
    return tests


def _may_act(world: Evaluator, verb: Verb, tests: list[Term], reject: str) -> None:
    actor = world.variables[SELF]
    if verb.actor != "player" and verb.classes != world.layout.pieces:
        world.code.jump_unless(world.among(world.class_of(actor, verb.actor), verb.classes), reject)
    if verb.actor == "cell":
        world.code.jump_unless(world.owner_of(actor, "cell").equals(world.variables[ME.detail]), reject)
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

        def give_up(line: int) -> None:
            out[0] = numbering.give_up
            code.leave(1)

        world.give_up = give_up
        for group in numbering.groups:
            with domain(world, _ACTORS[group.actor]).walk() as actor:
                world.variables[SELF] = actor.item
                for index, verb in enumerate(group.verbs):
                    with _choices(world, verb, name == "naive") as choice:
                        if numbering.count > module.most_actions:
                            with code.when(count.value.equals(module.most_actions - 1)):
                                give_up(verb.line)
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
            visit = loops.enter_context(world.each(target._replace(parts=(target.parts[0], *tests))))
            choice = choice * radix(target.parts[0], world.program) + visit.digit
        yield choice


class _Candidates(NamedTuple):
    """A verb's share of all that `sample` draws from: each able actor, with each choice of targets."""

    verb: Verb
    group: Group
    actors: Memory
    able: Variable  # how many there are


def define_sample(module: Module) -> None:
    """Draw among all candidates until one is legal. Where few are, list them: either way is uniform."""
    numbering = module.numbering
    with module.function("sample", WHOLE, POINTER) as code, contextlib.ExitStack() as borrowed:
        seat, stream = code.arguments[2:]
        world, listing = Evaluator(module, code, seat), code.label()
        world.give_up = lambda line: code.jump(listing)
        shares = [share for group in numbering.groups for share in _able_actors(world, group, borrowed)]
        sizes = [[_size(world, target) for target in share.verb.targets] for share in shares]
        weights = [math.prod(each, start=code.lift(1)) for each in sizes]
        spans = [weight * share.able.value for weight, share in zip(weights, shares, strict=True)]
        total = sum(spans, code.lift(int(module.program.turn_goes_on is not None)))

        with code.count((total >> 2) + 8) as attempt, world.metered(numbering.count, 0):
            index = code.call(entry(below).address, stream, total)
            for share, each, weight, span in zip(shares, sizes, weights, spans, strict=True):
                verb, group, actors, _ = share
                with code.when(index.below(span)):
                    actor = world.variables[SELF] = actors[index // weight]
                    choice = _try(world, verb, index % weight, each, attempt.next)
                    digit = world.place[actor] if verb.actor == "piece" else actor
                    code.leave(_first_id(group, group.verbs.index(verb), digit) + choice)
                index -= span
            code.leave(numbering.end_turn)
        code.place(listing)
        actions = Memory(world.state, "i", module.action_list)
        count = world.call("legal", seat, actions.address())
        code.leave(actions[code.call(entry(below).address, stream, count)])


def _able_actors(world: Evaluator, group: Group, borrowed: contextlib.ExitStack) -> list[_Candidates]:
    """For each verb, the actors that pass the tests which name no target."""
    lists = [borrowed.enter_context(world.scratch("H", group.actors)) for _ in group.verbs]
    shares = [
        _Candidates(v, group, a, Variable(world.code, 0)) for v, a in zip(group.verbs, lists, strict=True)
    ]
    with domain(world, _ACTORS[group.actor]).walk() as actor:
        world.variables[SELF] = actor.item
        for verb, _, actors, count in shares:
            with world.code.section() as unable:
                _may_act(world, verb, _by_level(verb, False)[0], unable)
                actors[count.value] = actor.item
                count.value += 1
    return shares


def _size(world: Evaluator, target: Term) -> Value:
    items = target.parts[0]
    size = domain(world, items).size() if items.operation == "pieces" else radix(items, world.program)
    return world.code.lift(size)


def _try(world: Evaluator, verb: Verb, index: Value, sizes: list[Value], reject: str) -> Value:
    """Test a verb's candidate. Returns its targets' digits as one number."""
    _, *deeper = _by_level(verb, False)
    choice = world.code.lift(0)
    drawn: list[tuple[Domain, Value]] = []
    for target, size, tests in zip(verb.targets, sizes, deeper, strict=True):
        items = domain(world, target.parts[0], target.detail.line)
        item, digit = items.draw(index if target is verb.targets[-1] else index % size, reject)
        world.variables[target.detail.variable] = item
        for test in tests:
            world.require(test, reject)
        choice, index = choice * items.radix + digit, index // size
        drawn.append((items, item))
    for items, item in drawn:
        items.confirm(item, reject)
    return choice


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
                        parties.append(domain(world, target.parts[0]).at(digit))
                        world.variables[target.detail.variable] = parties[-1]
                    yield verb, parties
                    code.jump(done)


def define_describe(module: Module) -> None:
    """Write an action's actor and targets. Returns the index of its verb, or -1."""
    with module.function("describe", WHOLE, POINTER) as code:
        world, out = Evaluator(module, code), Memory(code.arguments[3], "q")
        world.give_up = lambda line: code.leave(-1)
        with code.section() as done:
            for verb, parties in decode(world, code.arguments[2], done):
                for index, party in enumerate(parties):
                    out[index] = party
                code.leave(module.program.verbs.index(verb))
        code.leave(-1)
