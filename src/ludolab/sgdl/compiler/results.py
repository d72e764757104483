"""Who has won: the end rules, teams, and what a finished game is worth."""

import math

from ludolab.core.model import DRAW, FINISHED, LOSS, ONGOING, WIN
from ludolab.sgdl.compiler.effects import Executor
from ludolab.sgdl.compiler.ir import FLAG, REAL, WHOLE, Value, Variable
from ludolab.sgdl.compiler.knowledge import each_seat, has
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.state_access import World
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import Term, find

_SHORT_RULES = 40  # terms


def define_allies(module: Module) -> None:
    """Some seats, together with the rest of their teams."""
    if not (team := module.program.team):
        return
    with module.function("allies", WHOLE, public=False) as code:
        world, seats = Executor(module, code), Variable(code, code.arguments[2])
        with world.scratch("q", world.players) as teams:
            with code.count(world.players) as seat:
                world.me = seat.index
                teams[seat.index] = world.value(team)
            with each_seat(world, code.arguments[2]) as member, code.count(world.players) as seat:
                seats.value |= teams[seat.index].equals(teams[member.index]).choose(1, 0) << seat.index
        code.leave(seats.value)


def define_team(module: Module) -> None:
    """A seat's team, for those who look at a finished game."""
    if team := module.program.team:
        with module.function("team", WHOLE, seldom=True) as code:
            world = Executor(module, code)
            world.me = code.arguments[2]
            code.leave(world.value(team))


def _with_allies(world: World, seats: Value) -> Value:
    return world.call("allies", seats) if world.program.team else seats


def _is_one_side(world: World, seats: Value) -> Value:
    lowest = seats & ~(seats - 1)
    return seats.differs(0) & (seats & ~_with_allies(world, lowest)).equals(0)


def _has_rivals(world: World) -> bool:
    return world.players > 1 and not world.program.is_cooperative


def define_rank(module: Module) -> None:
    """End the game in a draw or, by score, with a win for the side whose score is highest."""
    with module.function("rank", FLAG, WHOLE, public=False) as code:
        world, (by_score, ending) = World(module, code), code.arguments[2:]
        best, highest = Variable(code, world.playing.value), Variable(code, -math.inf)
        with code.when(by_score), each_seat(world, world.playing.value) as seat:
            score, bit = world.call("score", seat.index, result=REAL), code.lift(1) << seat.index
            world.expect(score.equals(score), world.fault.value)  # only NaN differs from itself
            shared = score.equals(highest.value).choose(best.value | bit, best.value)
            best.value = (score > highest.value).choose(bit, shared)
            highest.value = score.at_least(highest.value)
        wins = _is_one_side(world, best.value) & _has_rivals(world)
        code.leave(world.call("finish", best.value, wins.choose(WIN, DRAW), ending))


def define_judge(module: Module) -> None:
    """Remove what is due, and test every player's end rules. If several hold, the order below decides."""
    program, layout = module.program, module.layout
    with module.function("judge", public=False) as code:
        world = Executor(module, code)
        if program.tasks:
            world.share_fuel()
        with code.when(world.ending.value.differs(ONGOING)):
            code.leave()
        # One removal may bring on another.
        with code.forever() as (_, stable), world.metered(program.places, 0):
            world.field(layout.unsettled).value = False
            world.run(program.removals)
            code.jump_unless(world.field(layout.unsettled).value, stable)
        with code.section() as later:
            if program.tasks:  # the end rules wait for the agenda
                is_busy = world.field(layout.unsettled).value = world.field(layout.waiting).value.differs(0)
                code.jump_if(is_busy, later)
            is_short = module.optimise and sum(1 for _ in find(Term, program.endings)) <= _SHORT_RULES
            for seat in code.rounds(world.players if is_short else code.lift(world.players)):
                world.me = seat
                with code.when(world.is_playing(seat)), world.metered(world.players, 0):
                    world.run(program.endings)
        _give_results(world)
        code.leave()


def _give_results(world: World) -> None:
    code, layout, playing = world.code, world.layout, world.playing.value
    declared = (layout.won, layout.lost, layout.drawn, layout.ended)
    won, lost, drawn, ended = (world.field(field).value & playing for field in declared)
    with code.when((won | lost | drawn | ended).differs(0)):
        if not _has_rivals(world):
            alone = won.differs(0).choose(WIN, lost.differs(0).choose(LOSS, DRAW))
            code.leave(world.call("finish", playing, alone, FINISHED))
        standing = playing & ~lost
        with code.when(won.differs(0)):
            beats_nobody = (playing & ~_with_allies(world, won)).equals(0) & ~_is_one_side(world, won)
            code.leave(world.call("finish", won, beats_nobody.choose(DRAW, WIN), FINISHED))
        with code.when(lost.differs(0) & _is_one_side(world, standing)):
            code.leave(world.call("finish", standing, WIN, FINISHED))
        with code.when(standing.equals(0) | drawn.differs(0)):
            code.leave(world.call("finish", standing.equals(0).choose(playing, standing), DRAW, FINISHED))
        world.playing.value = standing
        for out in range(world.players):
            world.results[out] = world.is_playing(code.lift(out)).choose(ONGOING, LOSS)
        if any(one.result == "end" for one in find(op.Declare, world.program.everything)):
            with code.when(ended.differs(0)):
                world.call("rank", True, FINISHED)


def define_finish(module: Module) -> None:
    """End the game: some seats and their allies get a result, and the others lose."""
    with module.function("finish", WHOLE, WHOLE, WHOLE, public=False) as code:
        world, (seats, result, ending) = World(module, code), code.arguments[2:]
        seats = _with_allies(world, seats)
        with code.when(world.ending.value.equals(ONGOING)):
            world.ending.value = ending
            for seat in range(world.players):
                world.results[seat] = has(seats, seat).choose(result, LOSS)
            if module.program.payoff and any(
                one.operator not in "+-" for one in find(op.Arithmetic, module.program.payoff)
            ):
                _check_payoffs(world)
        code.leave()


def _check_payoffs(world: World) -> None:
    """A payoff that cannot be worked out is a fault, and takes the results back."""
    with world.code.count(world.players) as seat:
        payoff = world.call("payoff", seat.index, result=REAL)
        with world.code.when(payoff.differs(payoff)):  # only NaN does
            world.results.fill(ONGOING, world.players)
            world.ending.value = ONGOING
            world.abort(world.fault.value)


def define_payoff(module: Module) -> None:
    if not (payoff := module.program.payoff):
        return
    with module.function("payoff", WHOLE, result=REAL) as code:
        world = Executor(module, code)
        world.note_faults(lambda: math.nan)
        own, total = Variable(code, 0.0), Variable(code, 0.0)
        with code.count(world.players) as seat:
            is_own, world.me = seat.index.equals(code.arguments[2]), seat.index
            with code.when(is_own | module.program.zero_sum):
                value = world.value(payoff)
                own.value, total.value = is_own.choose(value, own.value), total.value + value
        code.leave(own.value - total.value / float(world.players) if module.program.zero_sum else own.value)


DEFINITIONS = (define_allies, define_team, define_rank, define_judge, define_finish, define_payoff)
