"""Listing, drawing and decoding actions."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ludolab.core.faults import Cause
from ludolab.core.native import entry
from ludolab.core.streams import below
from ludolab.sgdl.compiler import agenda
from ludolab.sgdl.compiler.cell_domains import Near
from ludolab.sgdl.compiler.domain import Domain
from ludolab.sgdl.compiler.domains import Contents, domain
from ludolab.sgdl.compiler.ir import POINTER, WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.agenda import bound_variables, free_variables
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


def _unchanging(verb: Verb, target: op.Select, tests: list[Term]) -> list[Term]:
    """The loops within some tests that give the same value for each of a target's items."""
    changing = {one.variable for one in verb.targets[verb.targets.index(target) :]} | bound_variables(*tests)
    found, waiting = [], list(tests)
    while waiting:
        term = waiting.pop()
        is_loop = isinstance(term, op.Fold | op.Pick) or (
            isinstance(term, op.Any | op.Count) and term.selection.tests
        )
        if is_loop and not any(one.number in changing for one in free_variables(term)):
            found.append(term)
        else:
            waiting += term.parts
    return found


def _may_act(world: Evaluator, verb: Verb, tests: list[Term], reject: str) -> None:
    actor = world.variables[SELF] if verb.actor != "player" else world.me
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

        def note(verb: Verb, action: Value) -> None:
            if numbering.count > module.most_actions:
                world.expect(count.value < module.most_actions - 1, Cause.TOO_MANY_ACTIONS.at(verb.line))
            out[count.value] = action
            count.value += 1

        world.note_faults(give_up)
        if module.program.asks:
            world.share_fuel()
            with code.when(world.field(module.layout.waiting).value.differs(0)):
                for group, index in _open_choice(world):
                    with _choices(world, group.verbs[index], False) as choice:
                        note(group.verbs[index], _first_id(group, index, code.lift(0)) + choice)
                optional = world.listed([task.optional for task in module.program.tasks])
                may_decline = optional[agenda.top_frame(world)[agenda.TASK]].differs(0) | count.value.equals(
                    0
                )
                out[count.value] = numbering.end_turn
                code.leave(count.value + may_decline.choose(1, 0))
            world.me = seat
        _each_action(world, name == "naive", note)
        if not module.program.turn_goes_on:
            with code.when(count.value.differs(0)):
                code.leave(count.value)
            if name == "naive":
                code.leave(world.call("legal", seat, code.arguments[3]))
        out[count.value] = numbering.end_turn
        code.leave(count.value + 1)


def define_can_act(module: Module) -> None:
    with module.function("can_act", WHOLE, public=False) as code:
        world = Evaluator(module, code, code.arguments[2])
        world.share_fuel(in_loops=True)
        _each_action(world, False, lambda verb, action: code.leave(1))
        code.leave(0)
    module.keep_scratch()


def _each_action(world: Evaluator, naive: bool, note: Callable[[Verb, Value], None]) -> None:
    for group in world.module.numbering.groups:
        with domain(world, _ACTORS[group.actor]).walk() as actor:
            world.variables[SELF] = actor.item
            for index, verb in enumerate(group.verbs):
                if not verb.task:
                    with _choices(world, verb, naive) as choice:
                        note(verb, _first_id(group, index, actor.digit) + choice)


def _open_choice(world: Evaluator) -> Iterator[tuple[Group, int]]:
    """Yields each verb of a choice, in code that runs if its task is next, and that has the task's values."""
    group, words = world.module.numbering.groups[-1], agenda.top_frame(world)
    verbs = {verb.task: index for index, verb in enumerate(group.verbs) if verb.task}
    outer = dict(world.variables)
    for task in world.code.cases(words[agenda.TASK], verbs):
        world.variables |= agenda.stored_values(world.program.tasks[task], words)
        yield group, verbs[task]
        world.variables = dict(outer)


@contextlib.contextmanager
def _choices(world: Evaluator, verb: Verb, naive: bool) -> Iterator[Value]:
    """Nested loops over a verb's legal targets. Yields their digits as one number."""
    first, *deeper = _by_level(verb, naive)
    with world.code.section() as skip, contextlib.ExitStack() as loops:
        _may_act(world, verb, first, skip)
        choice = world.code.lift(0)
        for target, tests in zip(verb.targets, deeper, strict=True):
            items, previous = domain(world, target.domain, target.line), Variable(world.code, 0)
            loops.enter_context(world.remembering(_unchanging(verb, target, tests)))
            visit = loops.enter_context(items.walk())
            world.admit(replace(target, tests=tuple(tests)), visit.item, visit.next)
            digit = items.digit(visit, previous) if isinstance(items, Contents) else visit.digit
            choice = choice * items.radix + digit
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
            place -= world.me * world.program.area.capacity
        return _first_id(self.group, self.group.verbs.index(verb), place) + choice


def define_sample(module: Module) -> None:
    """Draw among all candidates until one is legal. Where few are, list them: either way is uniform."""
    program = module.program
    with module.function("sample", WHOLE, POINTER) as code:
        seat, stream = code.arguments[2:]
        world = Evaluator(module, code, seat)
        with code.section() as listing:
            world.on_fault = lambda fault: code.jump(listing)
            if program.asks:
                code.jump_if(world.field(module.layout.waiting).value.differs(0), listing)
            domains = [target.domain for verb in program.verbs if not verb.task for target in verb.targets]
            if not any(isinstance(one, op.Contents) for one in domains):
                _sample_by_rejection(world, stream)
        actions = Memory(world.state, "i", module.action_list)
        count = world.call("legal", seat, actions.address())
        code.leave(actions[code.call(entry(below).address, stream, count)])


def _sample_by_rejection(world: Evaluator, stream: Value) -> None:
    module, code, numbering = world.module, world.code, world.module.numbering
    with contextlib.ExitStack() as borrowed:
        shares: list[_Share] = []
        for group in numbering.groups:
            own = [
                _Share(world, group, verb, borrowed.enter_context(world.scratch("H", group.actors)))
                for verb in group.verbs
                if not verb.task
            ]
            with domain(world, _ACTORS[group.actor]).walk() as actor:
                world.variables[SELF] = actor.item
                for share in own:
                    share.consider()
            shares += own
        weights = [share.weigh() for share in shares]
        total = sum(weights, code.lift(int(module.program.turn_goes_on is not None)))

        with code.count((total >> 2) + 8) as attempt, world.metered(numbering.count, 0):
            index = code.call(entry(below).address, stream, total)
            for share, weight in zip(shares, weights, strict=True):
                with code.when(index.below(weight)):
                    code.leave(share.attempt(index, attempt.next))
                index -= weight
            code.leave(numbering.end_turn)


def decode(world: Evaluator, action: Value, done: str) -> Iterator[tuple[Verb, list[Value]]]:
    """Yields each verb with its actor and targets, in code that runs if the action is one of that verb's."""
    code = world.code
    for group in world.module.numbering.groups:
        index = action - group.first
        with code.when(index.below(group.end - group.first)):
            actor = world.variables[SELF] = domain(world, _ACTORS[group.actor]).at(index // group.per_actor)
            rest = index % group.per_actor
            for position, (verb, radices) in enumerate(zip(group.verbs, group.radices, strict=True)):
                if not verb.task:
                    with code.when(rest < group.offset(position + 1)):
                        yield verb, [actor, *_targets(world, verb, radices, rest - group.offset(position))]
                        code.jump(done)


def _targets(world: Evaluator, verb: Verb, radices: tuple[int, ...], choice: Value) -> Iterator[Value]:
    for level, target in enumerate(verb.targets):
        digit = choice // math.prod(radices[level + 1 :])
        item = domain(world, target.domain, target.line).at(digit % radices[level] if level else digit)
        world.variables[target.variable] = item
        yield item


def define_describe(module: Module) -> None:
    """Write the actor and the targets of a seat's action. Returns the index of its verb, or -1."""
    with module.function("describe", WHOLE, POINTER, WHOLE) as code:
        action, out = code.arguments[2], Memory(code.arguments[3], "q")
        world = Evaluator(module, code, code.arguments[4])
        world.on_fault = lambda fault: code.leave(-1)

        def answer(verb: Verb, parties: list[Value]) -> None:
            for index, party in enumerate(parties):
                out[index] = party
            code.leave(module.program.index_of(verb))

        if module.program.asks:
            with code.when(world.field(module.layout.waiting).value.differs(0)):
                for group, index in _open_choice(world):
                    verb, choice = group.verbs[index], action - (group.first + group.offset(index))
                    with code.when(choice.below(group.radices[index][0])):
                        answer(verb, [code.lift(0), *_targets(world, verb, group.radices[index], choice)])
                code.leave(-1)
        with code.section() as done:
            for verb, parties in decode(world, action, done):
                answer(verb, parties)
        code.leave(-1)
