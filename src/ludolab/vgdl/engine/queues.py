"""Priority queues: binary heaps in a `Stack`.

Equal keys leave in the order that `java.util.PriorityQueue` gives them, on which paths depend.
"""

from ludolab.core.model import OVERFLOW
from ludolab.core.native import inlined
from ludolab.core.pointers import address_of, view
from ludolab.core.records import I64, Record
from ludolab.vgdl.engine.intrinsics import checked
from ludolab.vgdl.engine.layout import Stack, State

ENTRY_BYTES = 16


class _Entry(Record):
    key: I64
    value: I64


@inlined
def _entry(state: State, queue: Stack, index: int) -> _Entry:
    return view(address_of(state) + queue.start + ENTRY_BYTES * checked(index, queue.room), _Entry)


@inlined
def enqueue(state: State, queue: Stack, key: int, value: int) -> None:
    index = queue.size
    if index == queue.room:
        state.header.ending = OVERFLOW
        return
    queue.size = index + 1
    hole = _entry(state, queue, index)
    while index:
        index = (index - 1) >> 1
        parent = _entry(state, queue, index)
        if parent.key <= key:
            break
        hole.key, hole.value = parent.key, parent.value
        hole = parent
    hole.key, hole.value = key, value


@inlined
def dequeue(state: State, queue: Stack) -> tuple[int, int]:
    """Take out the least key, with its value."""
    size = queue.size - 1
    queue.size = size
    hole, last = _entry(state, queue, 0), _entry(state, queue, size)
    least = hole.key, hole.value
    key, value = last.key, last.value
    index = 1
    while index < size:
        # The entry just past the end is `last`, whose key stops the loop if it is taken.
        index += _entry(state, queue, index + 1).key < _entry(state, queue, index).key
        child = _entry(state, queue, index)
        if key <= child.key:
            break
        hole.key, hole.value = child.key, child.value
        hole = child
        index = 2 * index + 1
    hole.key, hole.value = key, value
    return least
