"""Listing and decoding actions."""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import replace

from ludolab.core.faults import Cause
from ludolab.sgdl.compiler import agenda
from ludolab.sgdl.compiler.bit_loops import each_bit
from ludolab.sgdl.compiler.cell_sets import CellSets
from ludolab.sgdl.compiler.domains import Contents, domain
from ludolab.sgdl.compiler.ir import POINTER, WHOLE, Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.move_sets import MoveSet, move_set, tests_by_level
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.agenda import bound_variables, free_variables
from ludolab.sgdl.semantics.numbering import Group
from ludolab.sgdl.semantics.operations import SELF
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Term

_MOST_BITBOARDS = 16  # of a verb that is listed from them: each actor looks at every one
ACTORS = {
    "piece": op.Pieces(op.ME, "own"),
    "cell": op.Cells(),
    "player": op.Numbers(op.literal(0), op.literal(0)),
}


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


def may_act(world: Evaluator, verb: Verb, tests: list[Term], reject: str) -> None:
    actor = world.variables[SELF] if verb.actor != "player" else world.me
    if verb.actor != "player" and verb.classes != world.program.pieces:
        world.code.jump_unless(world.among(world.class_of(actor, verb.actor), verb.classes), reject)
    if verb.actor == "cell":
        world.code.jump_unless(world.owner_of(actor, "cell").equals(world.me), reject)
    for test in tests:
        world.require(test, reject)


def first_id(group: Group, verb: int, actor: Value) -> Value:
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

        def note(verb: Verb, action: Value, is_legal: Operand = 1) -> None:
            if numbering.count > module.most_actions:
                world.expect(
                    count.value + is_legal < module.most_actions, Cause.TOO_MANY_ACTIONS.at(verb.line)
                )
            out[count.value] = action
            count.value += is_legal

        world.note_faults(give_up)
        if module.program.asks:
            world.share_fuel()
            with code.when(world.field(module.layout.waiting).value.differs(0)):
                for group, index in _open_choice(world):
                    with _choices(world, group.verbs[index], False) as choice:
                        note(group.verbs[index], first_id(group, index, code.lift(0)) + choice)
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
        world, sets = Evaluator(module, code, code.arguments[2]), _exact_sets(module, False)
        world.share_fuel(in_loops=True)
        for moves in sets.values():
            planner = module.shared(CellSets)
            with code.when(planner.write(world, planner.formulas.any(moves.bits))[0].differs(0)):
                code.leave(1)
        for group in module.numbering.groups:
            verbs = [
                index for index, verb in enumerate(group.verbs) if not verb.task and id(verb) not in sets
            ]
            if verbs:
                with domain(world, ACTORS[group.actor]).walk() as actor:
                    world.variables[SELF] = actor.item
                    for index in verbs:
                        with _choices(world, group.verbs[index], False):
                            code.leave(1)
        code.leave(0)
    module.keep_scratch()


def _exact_sets(module: Module, naive: bool) -> dict[int, MoveSet]:
    """By the `id` of each verb whose bitboards hold just its legal moves."""
    verbs = (verb for verb in module.program.verbs if not (naive and verb.naive))
    return {id(verb): moves for verb in verbs if (moves := move_set(module, verb)) and not moves.tests}


def _each_action(world: Evaluator, naive: bool, note: Callable[[Verb, Value, Operand], None]) -> None:
    """`note` also gets 1 if the action is legal and else 0, which spares a branch for each bit."""
    for group in world.module.numbering.groups:
        exact = _exact_sets(world.module, naive)
        sets = {at: exact[id(verb)] for at, verb in enumerate(group.verbs) if id(verb) in exact}
        sets = {at: moves for at, moves in sets.items() if len(moves.bits) <= _MOST_BITBOARDS}
        boards = _written(world, sets)
        with _each_actor(world, group, sets, boards) as actor:
            for index, verb in enumerate(group.verbs):
                if index in sets and verb.actor == "piece":
                    _note_bit(world, verb, sets[index], boards[index], actor, note)
                elif index in sets and boards[index]:
                    with each_bit(functools.reduce(operator.or_, boards[index])) as first:
                        _note_bit(world, verb, sets[index], boards[index], first.item, note)
                elif index not in sets and not verb.task:
                    with _choices(world, verb, naive) as choice:
                        note(verb, first_id(group, index, actor) + choice, 1)


def _written(world: Evaluator, sets: dict[int, MoveSet]) -> dict[int, list[Value]]:
    """All together, since verbs share many parts."""
    formulas = [bits for moves in sets.values() for bits in moves.bits]
    values = iter(world.module.shared(CellSets).write(world, *formulas) if formulas else ())
    return {index: [next(values) for _ in moves.bits] for index, moves in sets.items()}


@contextlib.contextmanager
def _each_actor(
    world: Evaluator, group: Group, sets: dict[int, MoveSet], boards: dict[int, list[Value]]
) -> Iterator[Value]:
    """Yields its digit. Where bitboards hold all moves, only the pieces that can move are visited."""
    able = [board for own in boards.values() for board in own]
    if group.actor == "piece" and len(sets) == len(group.verbs) and able:
        with each_bit(functools.reduce(operator.or_, able)) as visit:
            yield visit.item
    else:
        with domain(world, ACTORS[group.actor]).walk() as visit:
            world.variables[SELF] = visit.item
            yield visit.digit


def _note_bit(
    world: Evaluator,
    verb: Verb,
    moves: MoveSet,
    boards: list[Value],
    bit: Value,
    note: Callable[[Verb, Value, Operand], None],
) -> None:
    world.spend(1 + len(boards) // 2, verb.line)
    for board, ids in zip(boards, moves.ids, strict=True):
        note(verb, world.listed(ids.tolist())[bit], (board >> bit.widened(board.type)).words()[0] & 1)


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
    first, *deeper = tests_by_level(verb, naive)
    with world.code.section() as skip, contextlib.ExitStack() as loops:
        may_act(world, verb, first, skip)
        choice = world.code.lift(0)
        for target, tests in zip(verb.targets, deeper, strict=True):
            items, previous = domain(world, target.domain, target.line), Variable(world.code, 0)
            loops.enter_context(world.remembering(_unchanging(verb, target, tests)))
            visit = loops.enter_context(items.walk())
            world.admit(replace(target, tests=tuple(tests)), visit.item, visit.next)
            digit = items.digit(visit, previous) if isinstance(items, Contents) else visit.digit
            choice = choice * items.radix + digit
        yield choice


def decode(world: Evaluator, action: Value, done: str) -> Iterator[tuple[Verb, list[Value]]]:
    """Yields each verb with its actor and targets, in code that runs if the action is one of that verb's."""
    code = world.code
    for group in world.module.numbering.groups:
        index = action - group.first
        with code.when(index.below(group.end - group.first)):
            actor = world.variables[SELF] = domain(world, ACTORS[group.actor]).at(index // group.per_actor)
            rest = index % group.per_actor
            for position, (verb, radices) in enumerate(zip(group.verbs, group.radices, strict=True)):
                if not verb.task:
                    with code.when(rest < group.offset(position + 1)):
                        yield (
                            verb,
                            [actor, *decode_targets(world, verb, radices, rest - group.offset(position))],
                        )
                        code.jump(done)


def decode_targets(world: Evaluator, verb: Verb, radices: tuple[int, ...], choice: Value) -> Iterator[Value]:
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
                        answer(
                            verb, [code.lift(0), *decode_targets(world, verb, group.radices[index], choice)]
                        )
                code.leave(-1)
        with code.section() as done:
            for verb, parties in decode(world, action, done):
                answer(verb, parties)
        code.leave(-1)
