"""Stores the states of a batch between steps.

A state that is being stepped needs megabytes of scratch memory, and touches a few scattered pages of it. So
each state is copied into one working buffer to be stepped, which stays in the CPU's cache. Between steps the
states lie close together in a pool, which is reallocated when a state outgrows its entry.
"""

import ctypes
import math
from collections.abc import Mapping

from ludolab.core.model import Header
from ludolab.core.records import I64, Address, Buffer, Record

_GROWTH = 1.125  # an entry's size over the largest state's. More would use more pages, which is slow.
_CACHE_LINE = 64


class PoolLayout(Record):
    """Tells native code where the states are."""

    working: Address  # the working buffer
    first: Address  # the first entry of the pool
    stride: I64  # the bytes of each entry


def state_at(address: int) -> bytes:
    return ctypes.string_at(address, Header.from_address(address).size)


class StatePool:
    """Owns the memory that a `PoolLayout` points to, and keeps the layout up to date."""

    def __init__(self, layout: PoolLayout, count: int, capacity: int) -> None:
        self._layout, self._count, self.working = layout, count, Buffer(capacity)
        layout.working = self.working.address
        blank = bytes(Header(size=ctypes.sizeof(Header)))
        if count == 1:  # a single state stays in the working buffer
            layout.first, layout.stride = layout.working, capacity
        else:
            self._allocate(len(blank))
        self.put(dict.fromkeys(range(count), blank))

    def address(self, index: int) -> int:
        return self._layout.first + self._layout.stride * index

    def states(self) -> tuple[bytes, ...]:
        return tuple(state_at(self.address(index)) for index in range(self._count))

    def put(self, states: Mapping[int, bytes]) -> None:
        if (largest := max(map(len, states.values()))) > self._layout.stride:
            states = {**dict(enumerate(self.states())), **states}
            self._allocate(largest)
        for index, state in states.items():
            ctypes.memmove(self.address(index), state, len(state))

    def _allocate(self, size: int) -> None:
        stride = math.ceil(_GROWTH * size / _CACHE_LINE) * _CACHE_LINE
        self._memory = Buffer(self._count * stride)
        self._layout.first, self._layout.stride = self._memory.address, stride
