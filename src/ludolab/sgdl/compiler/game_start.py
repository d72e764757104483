"""The start of a game: an empty state, the map or the materials, and the rules of the set-up."""

import ctypes

from ludolab.core.faults import SETUP_ATTEMPTS
from ludolab.core.model import MAX_PLAYERS, ONGOING, Header
from ludolab.sgdl.compiler import pieces
from ludolab.sgdl.compiler.effects import Executor
from ludolab.sgdl.compiler.ir import Memory, Value, Variable
from ludolab.sgdl.compiler.knowledge import observe
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.state_access import World, field_of
from ludolab.sgdl.compiler.turns import Stage, conclude
from ludolab.sgdl.semantics import operations as op
from ludolab.sgdl.semantics.terms import contains

NO_DIGIT = 255  # in a layer of the map: the cell keeps its terrain's value


def define_start(module: Module) -> None:
    program = module.program
    with module.function("start") as code:
        world = Executor(module, code, code.lift(0))
        world.end_step_at_faults()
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
                    pieces.create(world, world.material(seat.index, nth.index), seat.index, 0, 0)
            world.run(program.setup)
            conclude(world, Stage.SET_UP)
            code.leave(world.call("next_turn", Stage.SET_UP.value))
        world.on_fault(failed.value)


def _clear(world: World, first: Value) -> None:
    layout, program, begin = world.layout, world.program, ctypes.sizeof(Header)
    size = layout.pool + layout.record
    Memory(world.state, "B", begin).fill(0, size - begin)
    field_of(world.state, Header, "size", "i").value = size
    field_of(world.state, Header, "tick", "i").value = 0
    field_of(world.state, Header, "also_moving", "B").value = 0
    field_of(world.state, Header, "history", "q").value = first
    world.mover.value, world.ending.value, world.fault.value = first, ONGOING, 0
    world.active.value = first
    world.results.fill(ONGOING, MAX_PLAYERS)
    world.playing.value, world.field(layout.top).value = 2**program.players - 1, 1
    world.kind[0], world.owner[0], world.place[0] = world.nones["class"], world.nobody, world.nowhere
    world.unsettle()
    if program.terrain:
        with world.code.count(program.places + 1) as cell:
            world.field(layout.terrain)[cell.index] = world.nones["class"]
        world.field(layout.cell_owner).fill(world.nobody, program.places + 1)
    if program.hides:
        materials = field_of(world.state, Header, "materials", "h")
        observe(
            world,
            "start",
            first,
            *(materials[seat] for seat in range(program.players * bool(program.materials))),
        )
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
