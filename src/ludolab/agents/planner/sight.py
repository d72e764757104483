"""How the solver tells positions apart: by the words of their keys, less those that change by themselves.

Missiles and patrols would make every tick a new position. So a word that came or went while the avatar
stood still is ambient, and all such words together count only as one of a few phases.
"""

from typing import Annotated

import numpy as np

from ludolab.core.model import EVERYONE, Header, Model, position_key, score
from ludolab.core.native import kernel
from ludolab.core.pointers import array_at
from ludolab.core.records import F64, I32, I64, Address, Record

AMBIENT_BITS = 16
PHASE_BITS = 3


class Sighting(Record):
    mark: I32  # of a word
    ticks: I32  # in which it was seen


class Ambience(Record):
    ticks: I64  # watched
    stirs: I64  # 1 if anything changed meanwhile
    sightings: Annotated[list[Sighting], 1 << AMBIENT_BITS]


class Glance(Record):
    """A position without its ambient words."""

    words: Address
    count: I64
    digest: I64
    phase: I64
    points: F64


@kernel
def scramble(word: int) -> int:
    word = (word ^ word >> 32) * 0x2545F4914F6CDD1D
    return (word ^ word >> 29) * 0x5851F42D4C957F2D


@kernel
def slot(hashed: int, bits: int) -> int:
    return hashed >> 64 - bits & (1 << bits) - 1


@kernel
def glance(model: Model, state: Header, ambience: Ambience, out: Glance) -> None:
    words = array_at(out.words, position_key(model, state, EVERYONE, out.words), np.int64)
    count = digest = phase = 0
    for word in words:
        hashed = scramble(word)
        if ambience.stirs:
            sighting = ambience.sightings[slot(hashed, AMBIENT_BITS)]
            if sighting.mark == np.int32(hashed >> 8) and sighting.ticks % ambience.ticks:
                phase += hashed
                continue
        words[count] = hashed
        count += 1
        digest += hashed
    out.count, out.digest, out.phase, out.points = (
        count,
        digest,
        slot(phase, PHASE_BITS),
        score(model, state, 0),
    )


@kernel
def watch(ambience: Ambience, seen: Glance) -> None:
    """Note the words of one more tick of standing still."""
    ambience.ticks += 1
    for hashed in array_at(seen.words, seen.count, np.int64):
        sighting, mark = ambience.sightings[slot(hashed, AMBIENT_BITS)], np.int32(hashed >> 8)
        if not sighting.ticks:
            sighting.mark = mark
        sighting.ticks += sighting.mark == mark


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
