"""Working off the agenda, and the functions that stand for rules outside any step."""

import functools

from ludolab.core.faults import MOST_TASKS, Cause
from ludolab.core.model import ONGOING, Header
from ludolab.sgdl.compiler import agenda
from ludolab.sgdl.compiler.effects import Executor
from ludolab.sgdl.compiler.expressions import TYPES, modifier_name
from ludolab.sgdl.compiler.ir import POINTER, WHOLE, Memory, Value, Variable
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.resampling import observe_agenda
from ludolab.sgdl.compiler.state_access import field_of
from ludolab.sgdl.semantics import operations as op

_MANY_TASKS = 100  # with more, they take most of the time to compile, and little of the time to play


def define_modifiers(module: Module) -> None:
    """For each attribute that `always` changes, a function that gives one subject's present value."""
    for attribute, change in module.program.modifiers:
        with module.function(
            modifier_name(attribute), WHOLE, result=TYPES.get(attribute.sort, WHOLE)
        ) as code:
            world, subject = Executor(module, code, code.lift(0)), code.arguments[2]
            world.share_fuel(in_loops=True)
            sort = attribute.holder if attribute.holder in ("piece", "cell", "player") else "number"
            world.variables[op.SELF] = subject
            base = world.value(op.Read(attribute, op.Variable(sort, op.SELF)))
            world.on_fault = functools.partial(world.abort, result=base)
            world.adjusted = subject, Variable(code, base)
            with code.when(subject.differs(world.nones.get(attribute.holder, -1))):
                world.run(change)
            code.leave(world.adjusted[1].value)
    module.keep_scratch()


def define_work_off(module: Module) -> None:
    """Run tasks until there are none. Returns 1 if the game is over instead, or waits for a choice."""
    program, layout = module.program, module.layout
    if not program.tasks:
        return
    _define_tasks(module)
    with module.function("work_off", public=False) as code:
        world = Executor(module, code)
        waiting, fault = world.field(layout.waiting), Variable(code, 0)
        world.end_step_at_faults(1)
        world.mover.value = world.active.value
        size = field_of(world.state, Header, "size", "i")
        size.value = world.field(layout.top).value * layout.record + layout.pool
        with code.count(MOST_TASKS):
            task = Variable(code, 0)
            with code.when(waiting.value.differs(0)):
                task.value = agenda.top_frame(world)[agenda.TASK]
            settles = world.listed([True, *(one.settles for one in program.tasks[1:])])[task.value].differs(0)
            is_answered = world.field(layout.answered).value
            with code.when(settles & ~is_answered & world.field(layout.unsettled).value):
                world.call_on_own_fuel("judge")
            with code.when(world.ending.value.differs(ONGOING)):
                waiting.value = 0
                code.leave(1)
            with code.when(waiting.value.equals(0)):
                code.leave(0)
            words = agenda.top_frame(world)
            if program.asks:
                asks = world.listed([one.asks for one in program.tasks])[words[agenda.TASK]].differs(0)
                with code.when(asks & ~is_answered & world.is_playing(words[agenda.PLAYER])):
                    _wait_if_there_is_a_choice(world, words)
            faults = world.listed([Cause.ENDLESS_EVENTS.at(one.line) for one in program.tasks])
            fault.value = faults[words[agenda.TASK]]
            waiting.value, world.field(layout.answered).value = waiting.value - 1, False
            world.call_on_own_fuel("task", words.address())
        world.on_fault(fault.value)


def _wait_if_there_is_a_choice(world: Executor, words: Memory) -> None:
    """A player who may decline is asked even with nothing to choose, if a skip would give that away."""
    code, layout, tasks = world.code, world.layout, world.program.tasks
    listed = Memory(world.state, "i", world.module.action_list)
    world.call_on_own_fuel("legal", words[agenda.PLAYER], listed.address())
    is_always_asked: Value = world.listed([one.optional and one.is_private for one in tasks])[
        words[agenda.TASK]
    ]
    with code.when(listed[0].differs(world.module.numbering.end_turn) | is_always_asked.differs(0)):
        world.mover.value = words[agenda.PLAYER]
        end = world.field(layout.waiting).value * (layout.frame_words * 8) + layout.agenda.offset
        field_of(world.state, Header, "size", "i").value = end
        if world.program.hides:
            observe_agenda(world)
        code.leave(1)


def _define_tasks(module: Module) -> None:
    """Each reads its frame first, since whatever it schedules takes that frame's place."""
    with module.function("task", POINTER, public=False) as code:
        for number in code.cases(
            Memory(code.arguments[2], "q")[agenda.TASK], range(1, len(module.program.tasks))
        ):
            code.leave(code.call(f"task_{number}", *code.arguments))
        code.leave()
    seldom = len(module.program.tasks) > _MANY_TASKS
    for number, task in enumerate(module.program.tasks[1:], 1):
        with module.function(f"task_{number}", POINTER, public=False, seldom=seldom) as code:
            words = Memory(code.arguments[2], "q")
            world = Executor(module, code, words[agenda.PLAYER])
            world.share_fuel()
            world.flow = world.field(module.layout.flow)
            world.variables |= agenda.stored_values(task, words)
            world.run(task.body)
            code.leave()
