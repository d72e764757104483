"""The course of a game: the set-up, a step, the passing of turns, and the results."""

import ctypes

from ludolab.core.faults import SETUP_ATTEMPTS, Cause
from ludolab.core.model import DRAW, FINISHED, LOSS, MAX_PLAYERS, ONGOING, TIMED_OUT, WIN, Header
from ludolab.sgdl.compiler import pieces
from ludolab.sgdl.compiler.effects import AGAIN, END_TURN, GO_BY_TURN_ORDER, Executor
from ludolab.sgdl.compiler.ir import REAL, WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.moves import decode
from ludolab.sgdl.compiler.state_access import World, field_of
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.program import Verb
from ludolab.sgdl.semantics.terms import Part, contains

NO_DIGIT = 255  # in a layer of the map: the cell keeps its terrain's value


def define_start(module: Module) -> None:
    program = module.program
    with module.function("start") as code:
        world = Executor(module, code, code.lift(0))
        first = world.pick(program.players) if program.first_by_chance else code.lift(0)
        world.me = first
        failed = Variable(code, 0)
        with code.count(SETUP_ATTEMPTS if contains(op.Require, program.setup) else 1) as attempt:
            world.retry = attempt.next, failed
            _clear(world, first)
            if program.grid:
                _lay_out_map(world)
            elif program.materials:
                with code.count(program.players) as seat, code.count(max(map(len, program.materials))) as nth:
                    world.call("create", world.material(seat.index, nth.index), seat.index, 0, 0)
            world.run(program.setup)
            _settle(world)
            world.call("next_turn", True)
            code.leave()
        world.abort(failed.value)


def _clear(world: World, first: Value) -> None:
    layout, program, begin = world.layout, world.program, ctypes.sizeof(Header)
    size = layout.pool + layout.record
    Memory(world.state, "B", begin).fill(0, size - begin)
    field_of(world.state, Header, "size", "i").value = size
    field_of(world.state, Header, "tick", "i").value = 0
    field_of(world.state, Header, "also_moving", "B").value = 0
    field_of(world.state, Header, "history", "q").value = first
    world.mover.value, world.ending.value, world.fault.value = first, ONGOING, 0
    world.results.fill(ONGOING, MAX_PLAYERS)
    world.playing.value, world.field(layout.top).value = 2**program.players - 1, 1
    world.kind[0], world.owner[0], world.place[0] = world.nones["class"], world.nobody, world.nowhere
    world.unsettle()
    if program.terrain:
        with world.code.count(program.places + 1) as cell:
            world.field(layout.terrain)[cell.index] = world.nones["class"]
        world.field(layout.cell_owner).fill(world.nobody, program.places + 1)
    for attribute, field in layout.stored.items():
        for index in range({"game": 1, "player": program.players}.get(attribute.holder, 0)):
            world.field(field)[index] = world.starting(attribute)


def _lay_out_map(world: Executor) -> None:
    """After the constants, the game's data holds a byte a cell for the symbols, and then for each layer."""
    program, code = world.program, world.code
    if not program.terrain and not program.legend:
        return
    drawn = Memory(world.game, "B", len(program.sources) * 8)
    with code.count(program.places) as loop:
        cell = world.variables[op.SELF] = world.present(loop.index)
        code.jump_if(cell.equals(world.nowhere), loop.next)
        if program.terrain:
            world.field(world.layout.terrain)[cell] = program.ground
            pieces.reset(world, "cell", cell, code.lift(program.ground))
        symbol = drawn[cell]
        for index, contents in enumerate(program.legend, 1):
            with code.when(symbol.equals(index)):
                world.run(contents)
        for index, attribute in enumerate(program.layers, 1):
            digit = drawn[cell + index * program.places]
            with code.when(digit.differs(NO_DIGIT)):
                world.field(world.layout.stored[attribute])[cell] = digit


def _settle(world: World) -> None:
    """Apply the removals and end rules if they may have something to do, and leave if the game is over."""
    with world.code.when(world.field(world.layout.unsettled).value):
        world.call("judge")
    with world.code.when(world.ending.value.differs(ONGOING)):
        world.code.leave()


def define_step(module: Module) -> None:
    program = module.program
    with module.function("step", WHOLE) as code:
        world, action = Executor(module, code), code.arguments[2]
        me, world.flow = world.me, Variable(code, GO_BY_TURN_ORDER)
        field_of(world.state, Header, "tick", "i").value += 1
        world.remembered(action)
        if contains(op.Create, program.in_play):
            pieces.release(world)
        with code.section() as passed:
            with code.section() as acted:
                for verb, parties in decode(world, action, acted):
                    _log_action(world, verb, parties, me)
                    world.run(verb.body)
                with code.when(action.equals(module.numbering.give_up)):
                    world.fault.value = Cause.LOOP_TOO_LONG.at(0)  # unless listing again notes the real one
                    world.call("legal", me, Memory(world.state, "i", module.action_list).address())
                    world.abort(world.fault.value)
                world.flow.value = END_TURN
                code.jump(passed)
            world.run(program.after_action)
        _settle(world)
        with code.when(world.flow.value.differs(END_TURN) & world.is_playing(me)) as over:
            with code.section() as stays:
                code.jump_if(world.flow.value.equals(AGAIN), stays)
                if program.turn_goes_on:
                    world.require(program.turn_goes_on, over)
                else:
                    code.jump(over)
            code.leave()
        code.leave(world.call("next_turn", False))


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
    """End the mover's turn, unless the game is only opening, and begin that of the next player still in."""
    program = module.program
    with module.function("next_turn", "i1", public=False) as code:
        world, opening = Executor(module, code), Variable(code, code.arguments[2])
        with code.forever():
            with code.when(~opening.value):
                me = world.me = world.mover.value
                if program.turn_end.parts:
                    world.run(program.turn_end)
                    _settle(world)
                if program.limit:
                    with code.when(world.turn.value >= world.value(program.limit)):
                        _time_out(world)
                if program.players > 1:
                    world.mover.value = world.seat_at(1, me)
            opening.value = False
            if program.players > 2:
                with code.forever() as (_, found):
                    code.jump_if(world.is_playing(world.mover.value), found)
                    world.mover.value = world.seat_at(1, world.mover.value)
            me = world.me = world.mover.value
            world.turn.value += 1
            if Part.TURN in module.watched:
                world.unsettle()
            world.run(program.turn_start)
            if program.turn_start.parts or Part.TURN in module.watched:
                _settle(world)
            with code.when(world.is_playing(me) if program.players > 2 else code.lift(True)):
                code.leave()


def _is_single(seats: Value) -> Value:
    return seats.differs(0) & (seats & seats - 1).equals(0)


def _time_out(world: World) -> None:
    code, best = world.code, Variable(world.code, world.playing.value)
    if world.program.limit_by_score:
        highest = Variable(code, float("-inf"))
        with code.count(world.players) as seat, code.when(world.is_playing(seat.index)):
            score, bit = world.call("score", seat.index, result=REAL), code.lift(1) << seat.index
            world.expect(score.equals(score), world.fault.value)  # only NaN differs from itself
            shared = score.equals(highest.value).choose(best.value | bit, best.value)
            best.value = (score > highest.value).choose(bit, shared)
            highest.value = score.at_least(highest.value)
    wins = _is_single(best.value) & (world.players > 1)
    code.leave(world.call("finish", best.value, wins.choose(WIN, DRAW), TIMED_OUT))


def define_judge(module: Module) -> None:
    """Remove what is due, and test every player's end rules. If several hold, the order below decides."""
    layout = module.layout
    with module.function("judge", public=False) as code:
        world = Executor(module, code)
        with code.when(world.ending.value.differs(ONGOING)):
            code.leave()
        # One removal may bring on another.
        with code.forever() as (_, stable), world.metered(module.program.places, 0):
            world.field(layout.unsettled).value = False
            world.run(module.program.removals)
            code.jump_unless(world.field(layout.unsettled).value, stable)
        with code.count(world.players) as seat, code.when(world.is_playing(seat.index)):
            world.me = seat.index
            with world.metered(world.players, 0):
                world.run(module.program.endings)
        playing = world.playing.value
        won, lost, drawn = (world.field(f).value & playing for f in (layout.won, layout.lost, layout.drawn))
        with code.when((won | lost | drawn).differs(0)):
            if world.players == 1:
                alone = won.differs(0).choose(WIN, lost.differs(0).choose(LOSS, DRAW))
                code.leave(world.call("finish", playing, alone, FINISHED))
            standing = playing & ~lost
            with code.when(won.differs(0)):
                code.leave(world.call("finish", won, won.equals(playing).choose(DRAW, WIN), FINISHED))
            with code.when(_is_single(standing)):
                code.leave(world.call("finish", standing, WIN, FINISHED))
            with code.when(standing.equals(0) | drawn.differs(0)):
                code.leave(world.call("finish", standing.equals(0).choose(playing, standing), DRAW, FINISHED))
            world.playing.value = standing
            for out in range(world.players):
                world.results[out] = world.is_playing(code.lift(out)).choose(ONGOING, LOSS)
        code.leave()


def define_finish(module: Module) -> None:
    """End the game: some seats get a result, and the others lose."""
    with module.function("finish", WHOLE, WHOLE, WHOLE, public=False) as code:
        world, (seats, result, ending) = World(module, code), code.arguments[2:]
        with code.when(world.ending.value.equals(ONGOING)):
            world.ending.value = ending
            for seat in range(world.players):
                world.results[seat] = (seats >> seat & 1).differs(0).choose(result, LOSS)
        code.leave()


DEFINITIONS = (define_start, define_step, define_next_turn, define_judge, define_finish)
