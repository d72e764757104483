"""The agenda in a state: a stack of tasks, each in a frame with its player and its values."""

from collections.abc import Sequence

from ludolab.core.faults import MOST_WAITING, Cause
from ludolab.sgdl.compiler.ir import FLAG, REAL, WHOLE, Memory, Operand, Value
from ludolab.sgdl.compiler.knowledge import as_word
from ludolab.sgdl.compiler.state_access import World, subroutine
from ludolab.sgdl.semantics.program import Task

TASK, PLAYER, FIRST_VALUE = range(3)  # the words of a frame


def frame(world: World, index: Operand) -> Memory:
    return Memory.at(world.field(world.layout.agenda), world.code.lift(index) * world.layout.frame_words)


def top_frame(world: World) -> Memory:
    return frame(world, world.field(world.layout.waiting).value - 1)


def stored_values(task: Task, words: Memory) -> dict[int, Value]:
    """By variable."""
    values = {}
    for index, variable in enumerate(task.variables, FIRST_VALUE):
        word = words[index]
        value = word.cast("bitcast", REAL) if variable.sort == "fraction" else word
        values[variable.number] = word.differs(0) if variable.sort == "flag" else value
    return values


def schedule(
    world: World, task: Operand, player: Value, values: Sequence[Value], last: bool, line: int
) -> None:
    with world.code.when(world.code.lift(task).differs(0)):
        words = frame(world, make_room(world, last, Cause.ENDLESS_EVENTS.at(line)))
        padding = [0] * (world.layout.frame_words - FIRST_VALUE - len(values))
        for index, word in enumerate((task, player, *map(as_word, values), *padding)):
            words[index] = word


@subroutine(FLAG, WHOLE)
def make_room(world: World, last: Value, fault: Value) -> Value:
    """The index of a new frame. After a fault it is 0, so that the caller may write to it all the same."""
    waiting, words = world.field(world.layout.waiting), world.field(world.layout.agenda)
    count, width = waiting.value, world.layout.frame_words
    world.expect(count < MOST_WAITING, fault)
    waiting.value = count + 1
    with world.code.when(last), world.code.count(count * width) as loop:
        index = count * width - 1 - loop.index
        words[index + width] = words[index]
    return last.choose(0, count)


@subroutine(WHOLE)
def reverse_from(world: World, first: Value) -> None:
    last = world.field(world.layout.waiting).value - 1
    with world.code.count((last + 1 - first) >> 1) as pair:
        low, high = frame(world, first + pair.index), frame(world, last - pair.index)
        for word in range(world.layout.frame_words):
            low[word], high[word] = high[word], low[word]
