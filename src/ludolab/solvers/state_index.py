"""A table that numbers keys of any length, and keeps only a 128-bit fingerprint of each.

Among a billion keys, the chance that any two share a fingerprint is below 1e-20.
"""

from typing import NamedTuple, Self

import numpy as np

from ludolab.core.model import EVERYONE, Header, Model, position_key
from ludolab.core.native import kernel, routine
from ludolab.core.pointers import array_at
from ludolab.solvers.arrays import Ints, Words, unchecked

Fingerprint = tuple[int, int]
ABSENT = -1


class Index(NamedTuple):
    """Open addressing, at most half full. It never grows by itself: see `reserved`."""

    prints: Words  # two words for each number
    slots: Ints  # a number, or ABSENT
    mask: int
    used: Words  # one item: how many keys it holds

    @classmethod
    def empty(cls, room: int) -> Self:
        size = 2 << (room - 1).bit_length()
        return cls(np.empty(size, np.int64), np.full(size, ABSENT, np.int32), size - 1, np.zeros(1, np.int64))

    @property
    def size(self) -> int:
        return int(self.used[0])

    @property
    def room(self) -> int:
        return len(self.slots) // 2

    def reserved(self, room: int) -> "Index":
        """This index, or a larger one with the same numbers, that can hold so many keys."""
        if room <= self.room:
            return self
        larger = Index.empty(room)
        larger.numbers(self.prints[: 2 * self.size])
        return larger

    def numbers(self, prints: Words) -> Ints:
        """The number of each fingerprint, adding those that are new."""
        numbers = np.empty(len(prints) // 2, np.int32)
        _number_all(self, prints, numbers)
        return numbers


@kernel
def _spread(word: int, factor: int) -> int:
    product = word * factor
    return product ^ (product >> 32 & 0xFFFFFFFF)


@kernel
def mixed(word: int) -> int:
    """A word whose low bits depend on all the bits of this one. No two words give the same."""
    return _spread(_spread(word, 0x3F58476D1CE4E5B9), 0x14D049BB133111EB)


@kernel
def fingerprint(address: int, length: int, salt: int) -> Fingerprint:
    """Of so many 64-bit words at an address."""
    words = array_at(address, length, np.int64)
    first = second = _spread(salt << 32 | length, 0x1E3779B97F4A7C15)
    for at in range(length):
        word = _spread(words[at] ^ (words[at] >> 29 & 0x7FFFFFFFF), 0x3F58476D1CE4E5B9)
        first = _spread(first ^ word, 0x14D049BB133111EB)
        second = _spread(second + word, 0x56E8FEB86659FD93)
    return first, second


@kernel
def position_print(model: Model, state: Header, key: int) -> Fingerprint:
    """Tells apart the positions of one matchup. `key` is the address of room for a key."""
    salt = state.ending << 8 | state.results[0] << 4 | state.results[1]
    return fingerprint(key, position_key(model, state, EVERYONE, key), salt)


@kernel
def decision_print(model: Model, state: Header, key: int, seats_alike: bool) -> Fingerprint:
    """Names an entry in the table of the mover's material. Seats share entries only if they are alike."""
    salt = 2 * state.materials[state.mover] + (0 if seats_alike else state.mover)
    return fingerprint(key, position_key(model, state, state.mover, key), salt)


@kernel
def slot_of(index: Index, sought: Fingerprint) -> int:
    """The slot that holds a fingerprint's number, or the empty one where it belongs."""
    slot = sought[0] & index.mask
    while index.slots[slot] != ABSENT:
        at = 2 * index.slots[slot]
        if index.prints[at] == sought[0] and index.prints[at + 1] == sought[1]:
            break
        slot = (slot + 1) & index.mask
    return slot


@kernel
def number_of(index: Index, sought: Fingerprint) -> int:
    """A fingerprint's number. A new one gets the next."""
    slot = slot_of(index, sought)
    if index.slots[slot] == ABSENT:
        number = index.slots[slot] = index.used[0]
        index.prints[2 * number], index.prints[2 * number + 1] = sought
        index.used[0] += 1
    return np.int64(index.slots[slot])  # type: ignore[return-value]


@routine
def _number_all(arrays: Index, prints: Words, numbers: Ints) -> None:
    index = unchecked(arrays)
    for at in range(len(numbers)):
        numbers[at] = number_of(index, (prints[2 * at], prints[2 * at + 1]))
