"""The course of a game: a step, and the passing of turns."""

from enum import IntEnum

from ludolab.core.faults import Cause
from ludolab.core.model import ONGOING, TIMED_OUT, Header
from ludolab.sgdl.compiler import agenda, fog, pieces
from ludolab.sgdl.compiler.domains import domain
from ludolab.sgdl.compiler.effects import AGAIN, END_TURN, GO_BY_TURN_ORDER, Executor
from ludolab.sgdl.compiler.ir import WHOLE, Memory, Operand, Value, Variable
from ludolab.sgdl.compiler.knowledge import (
    ZoneAccess,
    digest,
    each_seat,
    is_public,
    observe,
    only,
    seen_in,
    whereabouts,
    witness,
)
from ludolab.sgdl.compiler.layout import RECENT_ACTIONS, REMEMBERED_POSITIONS, RecentAction
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.moves import decode
from ludolab.sgdl.compiler.state_access import World, field_of, subroutine
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.actions import MOST_TARGETS
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Part, Term, contains


class Stage(IntEnum):
    """The last part of a step that has run. After a choice, the step goes on from there."""

    ACTION = 0
    AFTER_ACTION = 1
    TURN_END = 2
    SET_UP = 3
    TURN_START = 4


def conclude(world: World, stage: Stage) -> None:
    """Work off the agenda, and apply the removals and end rules. Leave if the game is over or waits."""
    code = world.code
    if world.program.tasks:
        world.field(world.layout.stage).value = stage.value
        with code.when(world.call("work_off").differs(0)):
            code.leave()
        return
    with code.when(world.field(world.layout.unsettled).value):
        world.call("judge")
    with code.when(world.ending.value.differs(ONGOING)):
        code.leave()


def define_step(module: Module) -> None:
    program, layout = module.program, module.layout
    with module.function("step", WHOLE) as code:
        world, action = Executor(module, code), code.arguments[2]
        world.end_step_at_faults()
        acted, followed = code.label(), code.label()
        field_of(world.state, Header, "tick", "i").value += 1
        world.remembered(action)
        if program.hides:
            public = world.field(layout.public)
            public.value = digest(world, "step", public.value, world.mover.value)
        if program.asks:
            with code.when(world.field(layout.waiting).value.differs(0)):
                _answer(world, action)
                stage = world.field(layout.stage).value
                with code.when(world.call("work_off").equals(0)):
                    code.jump_if(stage.equals(Stage.ACTION.value), acted)
                    code.jump_if(stage.equals(Stage.AFTER_ACTION.value), followed)
                    world.call("next_turn", stage)
                code.leave()
        world.flow = world.field(layout.flow) if program.tasks else Variable(code, 0)
        world.flow.value = GO_BY_TURN_ORDER
        creates = contains(op.Create, program.in_play) or contains(op.CreateIn, program.in_play)
        if creates and layout.reuses_records:
            pieces.release(world)
        for index, flag in enumerate(program.phases):
            with code.when(world.field(layout.stored[flag]).value):
                world.field(layout.acted_in).value = index
        with code.section() as passed:
            (_act_at_once if program.simultaneous else _act)(world, action, passed)
            if program.tasks and program.after_action.parts:
                conclude(world, Stage.ACTION)
            code.place(acted)
            world.me = world.active.value
            world.run(program.after_action)
        conclude(world, Stage.AFTER_ACTION)
        code.place(followed)
        me = world.me = world.active.value
        with code.when(world.flow.value.differs(END_TURN) & world.is_playing(me)) as over:
            with code.section() as stays:
                code.jump_if(world.flow.value.equals(AGAIN), stays)
                if program.turn_goes_on:
                    world.require(program.turn_goes_on, over)
                else:
                    code.jump(over)
            code.leave()
        code.leave(world.call("next_turn", Stage.AFTER_ACTION.value))


def _act(world: Executor, action: Value, passed: str) -> None:
    with world.code.section() as acted:
        for verb, parties in decode(world, action, acted):
            _perform(world, verb, action, parties)
        _give_up_if_listed(world, action)
        _pass(world)
        world.flow.value = END_TURN
        world.code.jump(passed)


def _give_up_if_listed(world: Executor, action: Value) -> None:
    with world.code.when(action.equals(world.module.numbering.give_up)):
        world.fault.value = Cause.LOOP_TOO_LONG.at(0)  # unless listing again notes the real one
        world.call("legal", world.mover.value, Memory(world.state, "i", world.module.action_list).address())
        world.on_fault(world.fault.value)


def _act_at_once(world: Executor, action: Value, passed: str) -> None:
    """Store a choice. After the last one, find out what each means before any of them changes the state."""
    code, layout, seat = world.code, world.layout, world.me
    chosen, choosing = world.field(layout.chosen), world.field(layout.choosing)
    others = field_of(world.state, Header, "also_moving", "B")
    _give_up_if_listed(world, action)
    chosen[seat] = action
    with code.when(others.value.differs(0)):
        witness(world, only(world, seat), "chosen", action)
        world.mover.value = code.call("llvm.cttz.i64", others.value, True)
        others.value &= others.value - 1
        code.leave()
    seats, width = choosing.value | only(world, seat), MOST_TARGETS + 2
    choosing.value, world.mover.value = 0, world.active.value
    with world.scratch("q", world.players * width) as described:
        with each_seat(world, seats) as one:
            row = Memory.at(described, one.index * width)
            row[0] = world.call("describe", chosen[one.index], row.address(1), one.index)
        has_acted = Variable(code, False)
        with each_seat(world, seats) as one:
            world.me, row = one.index, Memory.at(described, one.index * width)
            own, chosen[one.index] = chosen[one.index], 0
            verbs = {index: verb for index, verb in enumerate(world.program.verbs) if not verb.task}
            for index in code.cases(row[0], [-1, *verbs]):
                if index < 0:
                    _pass(world)
                    continue
                variables = op.SELF, *(target.variable for target in verbs[index].targets)
                parties = [row[at] for at in range(1, len(variables) + 1)]
                world.variables |= zip(variables, parties, strict=True)
                _perform(world, verbs[index], own, parties)
                has_acted.value = True
    with code.when(~has_acted.value):
        world.flow.value = END_TURN
        code.jump(passed)


def _perform(world: Executor, verb: Verb, action: Value, parties: list[Value]) -> None:
    seat = world.me
    _log_action(world, verb, parties, seat)
    _observe_action(world, verb, action, parties)
    world.run(verb.body)
    _note_recent(world, verb, seat, parties)


def _pass(world: Executor) -> None:
    if world.program.hides:
        observe(world, "pass", world.me)
        push_recent(world, RecentAction.packed(len(world.program.verbs) + 1, world.me, 0))


def _answer(world: Executor, action: Value) -> None:
    """Give the next task the value that was chosen. If the player passed, it keeps `none`."""
    code = world.code
    _give_up_if_listed(world, action)
    with world.scratch("q", 2) as parties:
        index = world.call("describe", action, parties.address(), world.me)
        with code.when(index < 0):
            _pass(world)
        with code.when(index >= 0):
            chosen = agenda.top_frame(world)[agenda.FIRST_VALUE] = parties[1]
            if world.program.hides:
                sorts = [verb.targets[0].sort if verb.task else "" for verb in world.program.verbs]
                is_piece = world.listed([sort == "piece" for sort in sorts])[index].differs(0)
                seen, detail = Variable(code, chosen), Variable(code, chosen)
                with code.when(is_piece):
                    seen.value, detail.value = whereabouts(world, chosen), _seen_class(world, chosen)
                witness(world, only(world, world.me), "action", action)
                observe(world, "answer", seen.value)
                push_recent(world, RecentAction.packed(index + 1, world.me, detail.value))
    world.field(world.layout.answered).value = True


def _sorts(verb: Verb) -> list[str]:
    return [verb.actor, *(target.sort for target in verb.targets)]


def _as_seen(world: Executor, sort: str, origin: Term | None, party: Value) -> Value:
    if isinstance(origin, op.Contents):
        declared = world.program.zones[min(origin.zone.classes)]
        if (
            not declared.ordered and not declared.is_open
        ):  # the usual case, in which there is no position to find
            return seen_in(
                world, ZoneAccess(world, world.field(world.layout.zone)[party], declared), party, party
            )
    return whereabouts(world, party) if sort == "piece" else party


def _observe_action(world: Executor, verb: Verb, action: Value, parties: list[Value]) -> None:
    """Of a card in a hand, the others see only that it is one of that hand."""
    program = world.program
    if not program.hides:
        return
    if verb.secret or program.sight:
        observe(world, "secret action", world.me)
    else:
        domains = (None, *(target.domain for target in verb.targets))
        seen = (_as_seen(world, *party) for party in zip(_sorts(verb), domains, parties, strict=True))
        observe(world, "action", world.me, program.index_of(verb), *seen)
    if verb.secret or program.sight or any(isinstance(one.domain, op.Contents) for one in verb.targets):
        witness(world, only(world, world.me), "action", action)


def _seen_class(world: World, piece: Value) -> Value:
    is_seen = is_public(world, piece)
    if world.program.hides_cards:
        is_seen &= ZoneAccess(world, world.field(world.layout.zone)[piece]).is_open
    return is_seen.choose(world.kind[piece], world.nones["class"])


def _note_recent(world: World, verb: Verb, seat: Value, parties: list[Value]) -> None:
    """After the action, which may have shown the card that it was about."""
    if not world.program.hides or verb.secret or world.program.sight:
        return
    detail: Operand = parties[1] if verb.targets else 0
    if verb.targets and verb.targets[0].sort == "piece":
        detail = _seen_class(world, parties[1])
    push_recent(world, RecentAction.packed(world.program.index_of(verb) + 1, seat, detail))


@subroutine(WHOLE)
def push_recent(world: World, packed: Value) -> None:
    recent = world.field(world.layout.recent)
    pairs = Memory(world.state, "q", world.layout.recent.offset)
    older = [pairs[index] for index in range(RECENT_ACTIONS // 2)]
    for index, pair in enumerate(older):
        pairs[index] = pair << 32 | (older[index - 1] >> 32 if index else 0)
    recent[0] = packed


def _log_action(world: World, verb: Verb, parties: list[Value], me: Value) -> None:
    def rule() -> Value | int:
        if verb.actor == "player":
            return verb.rules[0]
        return world.listed(verb.rules)[world.class_of(parties[0], verb.actor)]

    def kinds() -> list[Value]:
        pairs = [(target.sort, item) for target, item in zip(verb.targets, parties[1:], strict=True)]
        others = [
            world.kind[it] if sort == "piece" else it for sort, it in pairs if sort in ("piece", "class")
        ]
        return [world.class_of(parties[0], verb.actor), *others]

    world.log(rule, me, kinds)


def define_next_turn(module: Module) -> None:
    """Go on from a stage: end the present turn, and begin that of the next player who is still in."""
    program = module.program
    may_drop_out = program.players > 2 or program.team is not None
    with module.function("next_turn", WHOLE, public=False) as code:
        world, stage = Executor(module, code), code.arguments[2]
        world.flow = world.field(module.layout.flow)
        world.end_step_at_faults()
        ended, opening, started = code.label(), code.label(), code.label()
        code.jump_if(stage.equals(Stage.SET_UP.value), opening)
        if program.asks:
            code.jump_if(stage.equals(Stage.TURN_END.value), ended)
            code.jump_if(stage.equals(Stage.TURN_START.value), started)
        with code.forever():
            world.me = world.active.value
            if program.turn_end.parts:
                world.run(program.turn_end)
                conclude(world, Stage.TURN_END)
            code.place(ended)
            me = world.me = world.active.value
            if program.limit:
                with code.when(world.turn.value >= world.value(program.limit)):
                    code.leave(world.call("rank", program.limit_by_score, TIMED_OUT))
            if program.players > 1:
                world.active.value = world.seat_at(1, me)
            code.place(opening)
            _begin_turn(world, may_drop_out)
            world.run(program.turn_start)
            if program.turn_start.parts or Part.TURN in module.watched:
                conclude(world, Stage.TURN_START)
            code.place(started)
            with code.when(world.is_playing(world.active.value) if may_drop_out else code.lift(True)):
                code.leave()


def _begin_turn(world: Executor, may_drop_out: bool) -> None:
    code, layout, active = world.code, world.layout, world.active
    if layout.passes_turn:
        named = world.field(layout.next_player)
        active.value, named.value = named.value.equals(0).choose(active.value, named.value - 1), 0
    if may_drop_out:
        with code.forever() as (_, found):
            code.jump_if(world.is_playing(active.value), found)
            active.value = world.seat_at(1, active.value)
    world.me = world.mover.value = active.value
    world.turn.value += 1
    if layout.counts_positions:
        _count_repetitions(world)
    if Part.TURN in world.module.watched:
        world.unsettle()


def _count_repetitions(world: Executor) -> None:
    """A position is whose turn it is, and the pieces in play with their attributes."""
    code, layout = world.code, world.layout
    total, times = Variable(code, digest(world, "turn", world.me)), Variable(code, 1)
    with domain(world, op.Pieces(op.Literal("player", 0), None)).walk() as visit:
        own = [
            world.field(field)[visit.item] for one, field in layout.stored.items() if one.holder == "piece"
        ]
        total.value += digest(
            world, "piece", visit.digit, world.kind[visit.item], world.owner[visit.item], *own
        )
    position, earlier = total.value >> 33 | 1, world.field(layout.positions)
    with code.count(REMEMBERED_POSITIONS) as loop:
        times.value += earlier[loop.index].equals(position).choose(1, 0)
    earlier[world.turn.value % REMEMBERED_POSITIONS], world.field(layout.repetitions).value = (
        position,
        times.value,
    )


def define_preparation(module: Module) -> None:
    """End "start" and "step" with what the next choice needs: a look around in fog, and who chooses."""
    program, layout = module.program, module.layout
    for name, parameters in (
        (("start", ()), ("step", (WHOLE,))) if program.sight or program.simultaneous else ()
    ):
        module.rename(name, f"{name}_rules")
        with module.function(name, *parameters) as code:
            world = Executor(module, code, code.lift(0))
            world.call(f"{name}_rules", *code.arguments[2:])
            if program.sight:
                fog.look(world, at_start=name == "start")
            if program.simultaneous:
                choosing = world.field(layout.choosing)
                with code.when(world.ending.value.equals(ONGOING) & choosing.value.equals(0)) as sequential:
                    if program.asks:
                        code.jump_if(world.field(layout.waiting).value.differs(0), sequential)
                    world.require(program.simultaneous, sequential)
                    seats = choosing.value = world.playing.value
                    world.mover.value = code.call("llvm.cttz.i64", seats, True)
                    field_of(world.state, Header, "also_moving", "B").value = seats & seats - 1
            code.leave()
