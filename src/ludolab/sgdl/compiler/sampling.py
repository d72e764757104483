"""Drawing a legal action at random, without listing all."""

import contextlib
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ludolab.core.native import entry
from ludolab.core.streams import below
from ludolab.sgdl.compiler.bit_loops import count_bits, nth_bit
from ludolab.sgdl.compiler.cell_domains import Near
from ludolab.sgdl.compiler.cell_sets import CellSets
from ludolab.sgdl.compiler.domain import Domain
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.ir import POINTER, WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.knowledge import as_word
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.move_sets import MoveSet, level_of, move_set, tests_by_level
from ludolab.sgdl.compiler.moves import ACTORS, decode_targets, first_id, may_act
from ludolab.sgdl.compiler.selections import Evaluator
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.board import LONGEST_SIDE
from ludolab.sgdl.semantics.numbering import Group, radix
from ludolab.sgdl.semantics.operations import SELF
from ludolab.sgdl.semantics.program import Verb


class _Share:
    """A verb's share of all that `sample` draws from: each able actor, with each choice of targets."""

    def __init__(self, world: Evaluator, group: Group, verb: Verb, actors: Memory) -> None:
        self.world, self.group, self.verb = world, group, verb
        self.actors, self.able = actors, Variable(world.code, 0)
        self.actor_tests, *self.target_tests = tests_by_level(verb, False)
        near = [target.domain for target in verb.targets if isinstance(target.domain, op.Within)]
        self.spreads = {cells: Variable(world.code, 0) for cells in near}

    def consider(self) -> None:
        """Note the actor SELF if it passes the tests that name no target, and how far it can aim."""
        world = self.world
        with world.code.section() as unable:
            may_act(world, self.verb, self.actor_tests, unable)
            self.actors[self.able.value] = world.variables[SELF]
            self.able.value += 1
            for cells, spread in self.spreads.items():
                farthest = LONGEST_SIDE if level_of(self.verb, cells.radius) else world.value(cells.radius)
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
        return first_id(self.group, self.group.verbs.index(verb), place) + choice


class _BitboardShare:
    """The share of all verbs whose moves are bitboards: one candidate for each set bit."""

    def __init__(self, world: Evaluator, verbs: Sequence[tuple[Group, Verb, MoveSet]]) -> None:
        self.world, self.verbs = world, verbs

    def weigh(self) -> Value:
        world, code = self.world, self.world.code
        rows = [
            (index, bits, ids)
            for index, (_, _, moves) in enumerate(self.verbs)
            for bits, ids in zip(moves.bits, moves.ids, strict=True)
        ]
        values = world.module.shared(CellSets).write(world, *(bits for _, bits, _ in rows))
        words: list[Value] = []
        self.ids, self.verb_of, self.width = list[int](), list[int](), 1
        for (index, bits, ids), value in zip(rows, values, strict=True):
            for first, word in zip(itertools.count(0, 64), value.words()):
                if possible := bits.within >> first & 2**64 - 1:
                    words.append(word)
                    self.ids += [*ids[first : first + 64].tolist(), *[0] * 64][:64]
                    self.verb_of.append(index)
                    self.width = max(self.width, possible.bit_length())
        counts = (count_bits(world, word, self.width) for word in words)
        self.before, self.words = (
            list(itertools.accumulate(counts, initial=code.lift(0))),
            code.stacked(words),
        )
        world.spend(len(words), 0)
        return self.before[-1]

    def attempt(self, index: Value, reject: str) -> Value:
        world, code = self.world, self.world.code
        word = sum((as_word(index >= count) for count in self.before[1:-1]), code.lift(0))
        bit = nth_bit(world, self.words[word], index - code.stacked(self.before)[word], self.width)
        is_in_step = len(self.verb_of) == 1 and self.ids[: self.width] == [
            *range(self.ids[0], self.ids[0] + self.width)
        ]
        action = bit + self.ids[0] if is_in_step else world.listed(self.ids)[word * 64 + bit]
        doubtful = [index for index, (_, _, moves) in enumerate(self.verbs) if moves.tests]
        for case in code.cases(world.listed(self.verb_of)[word], doubtful):
            group, verb, moves = self.verbs[case]
            position, actor = group.verbs.index(verb), code.lift(0)
            if verb.actor == "piece":
                actor = (action - group.first) // group.per_actor
                world.variables[SELF] = world.occupant[actor]
            list(
                decode_targets(
                    world, verb, group.radices[position], action - first_id(group, position, actor)
                )
            )
            for test in moves.tests:
                world.require(test, reject)
        return action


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


def _is_laborious(module: Module, verb: Verb) -> bool:
    """Whether an actor has more to choose from, or to look at, than a step in each direction."""
    return sum(map(module.ranges.rounds, (*verb.targets, *verb.conditions))) > 8


def _sample_by_rejection(world: Evaluator, stream: Value) -> None:
    module, code, numbering = world.module, world.code, world.module.numbering
    with contextlib.ExitStack() as borrowed:
        shares: list[_Share | _BitboardShare] = []
        planned = []
        for group in numbering.groups:
            verbs = [(verb, move_set(module, verb)) for verb in group.verbs if not verb.task]
            if group.actor == "piece" and not all(
                moves for _, moves in verbs
            ):  # each actor is visited anyway
                verbs = [(verb, moves if _is_laborious(module, verb) else None) for verb, moves in verbs]
            planned += [(group, verb, moves) for verb, moves in verbs if moves and moves.bits]
            own = [
                _Share(world, group, verb, borrowed.enter_context(world.scratch("H", group.actors)))
                for verb, moves in verbs
                if not moves
            ]
            if own:
                with domain(world, ACTORS[group.actor]).walk() as actor:
                    world.variables[SELF] = actor.item
                    for verb_share in own:
                        verb_share.consider()
            shares += own
        shares += [_BitboardShare(world, planned)] if planned else []
        weights = [share.weigh() for share in shares]
        total = sum(weights, code.lift(int(module.program.turn_goes_on is not None)))

        with code.count((total >> 2) + 8) as attempt, world.metered(numbering.count, 0):
            index = code.call(entry(below).address, stream, total)
            for share, weight in zip(shares, weights, strict=True):
                with code.when(index.below(weight)):
                    code.leave(share.attempt(index, attempt.next))
                index -= weight
            code.leave(numbering.end_turn)
