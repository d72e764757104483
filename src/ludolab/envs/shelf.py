"""Where the states of a batch rest between steps.

A state in play needs megabytes of scratch, and touches a few scattered pages of it. So all are played at one
desk, which stays in the cache, and rest close together on a shelf, whose places widen as states grow.
"""

import ctypes
import math
from collections.abc import Mapping

from ludolab.core.model import Header
from ludolab.core.records import I64, Address, Buffer, Record

_ROOM_TO_GROW = 1.125  # times a state's size. More would spread the states over more pages, which is slow.
_CACHE_LINE = 64


class Places(Record):
    desk: Address
    first: Address
    room: I64  # the bytes of each


def state_at(address: int) -> bytes:
    return ctypes.string_at(address, Header.from_address(address).size)


class Shelf:
    """Keeps a `Places` up to date."""

    def __init__(self, places: Places, count: int, capacity: int) -> None:
        self._places, self._count, self.desk = places, count, Buffer(capacity)
        places.desk = self.desk.address
        blank = bytes(Header(size=ctypes.sizeof(Header)))
        if count == 1:  # a lone state never leaves the desk
            places.first, places.room = places.desk, capacity
        else:
            self._make_room(len(blank))
        self.put(dict.fromkeys(range(count), blank))

    def place(self, index: int) -> int:
        return self._places.first + self._places.room * index

    def states(self) -> tuple[bytes, ...]:
        return tuple(state_at(self.place(index)) for index in range(self._count))

    def put(self, states: Mapping[int, bytes]) -> None:
        if (largest := max(map(len, states.values()))) > self._places.room:
            states = {**dict(enumerate(self.states())), **states}
            self._make_room(largest)
        for index, state in states.items():
            ctypes.memmove(self.place(index), state, len(state))

    def _make_room(self, size: int) -> None:
        room = math.ceil(_ROOM_TO_GROW * size / _CACHE_LINE) * _CACHE_LINE
        self._memory = Buffer(self._count * room)
        self._places.first, self._places.room = self._memory.address, room
