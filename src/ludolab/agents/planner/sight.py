"""How the solver tells positions apart: by the words of their keys, less those that change by themselves.

Missiles and patrols would make every tick a new position. So a word that came or went while the avatar
stood still is ambient, and all such words together count only as one of a few phases.
"""

from typing import Annotated

import numpy as np

from ludolab.core.model import EVERYONE, Header, Model, position_key, score
from ludolab.core.native import kernel
from ludolab.core.pointers import array_at
from ludolab.core.records import F64, I32, I64, Address, Bool, Record

AMBIENT_BITS = 15
AMBIENT_SLOTS = 1 << AMBIENT_BITS
MOST_AMBIENT = AMBIENT_SLOTS * 3 // 4
PHASE_BITS = 3


class Sighting(Record):
    word: I64
    ticks: I32  # in which it was seen
    last: I32  # of those


class Ambience(Record):
    ticks: I64  # watched
    words: I64
    stirs: Bool  # something changed meanwhile
    sightings: Annotated[list[Sighting], AMBIENT_SLOTS]


class Glance(Record):
    """A position without its ambient words."""

    words: Address
    count: I64
    digest: I64
    phase: I64
    points: F64


@kernel
def scramble(word: int) -> int:
    word = (word ^ (word >> 32)) * 0x2545F4914F6CDD1D
    return (word ^ (word >> 29)) * 0x5851F42D4C957F2D


@kernel
def slot(hashed: int, bits: int) -> int:
    """The top so many bits of a hash."""
    return (hashed >> (64 - bits)) & ((1 << bits) - 1)


@kernel
def _sighting(ambience: Ambience, word: int) -> Sighting:
    """A word's entry in the table, or the blank one where it belongs."""
    index = slot(word, AMBIENT_BITS)
    while ambience.sightings[index].ticks and ambience.sightings[index].word != word:
        index = (index + 1) % AMBIENT_SLOTS
    return ambience.sightings[index]


@kernel
def glance(model: Model, state: Header, ambience: Ambience, out: Glance) -> None:
    tick, state.tick = state.tick, 0  # a key has the clock in it if the game has a time-out
    words = array_at(out.words, position_key(model, state, EVERYONE, out.words), np.int64)
    state.tick = tick
    count = digest = phase = 0
    for word in words:
        hashed = scramble(word)
        if ambience.stirs and 0 < _sighting(ambience, hashed).ticks < ambience.ticks:
            phase += hashed
        else:
            words[count] = hashed
            count += 1
            digest += hashed
    out.count, out.digest, out.phase = count, digest, slot(phase, PHASE_BITS)
    out.points = score(model, state, 0)


@kernel
def watch(ambience: Ambience, seen: Glance) -> None:
    """Note the words of one more tick of standing still."""
    ambience.ticks += 1
    for hashed in array_at(seen.words, seen.count, np.int64):
        sighting = _sighting(ambience, hashed)
        if sighting.last != ambience.ticks and ambience.words < MOST_AMBIENT:
            ambience.words += sighting.ticks == 0
            sighting.word, sighting.last = hashed, ambience.ticks
            sighting.ticks += 1


@kernel
def only_walked(before: Glance, after: Glance) -> bool:
    """Whether at most one word changed, which as a rule is the avatar's."""
    if before.count != after.count or before.points != after.points:
        return False
    old, new = array_at(before.words, before.count, np.int64), array_at(after.words, after.count, np.int64)
    changed = 0
    for index in range(before.count):
        changed += old[index] != new[index]
    return changed <= 1
