"""Hashes states for the puzzle search, ignoring the parts that change by themselves.

Missiles and patrols would make every tick a new state. So a word of the state's key that appeared or vanished
while the avatar stood still is *background*. All background words together count only as one of a few phases.
"""

from typing import Annotated

import numpy as np

from ludolab.core.model import EVERYONE, Header, Model, position_key, score
from ludolab.core.native import kernel
from ludolab.core.pointers import array_at
from ludolab.core.records import F64, I32, I64, Address, Bool, Record

BACKGROUND_BITS = 15
BACKGROUND_SLOTS = 1 << BACKGROUND_BITS
MAX_BACKGROUND = BACKGROUND_SLOTS * 3 // 4
PHASE_BITS = 3


class WordCount(Record):
    word: I64
    ticks: I32  # in which it was seen
    last: I32  # the last of those ticks


class Background(Record):
    ticks: I64  # how many were watched
    words: I64
    changes: Bool  # something changed meanwhile
    counts: Annotated[list[WordCount], BACKGROUND_SLOTS]


class StateHash(Record):
    """A position without its background words."""

    words: Address
    count: I64
    digest: I64
    phase: I64
    points: F64


@kernel
def mix_bits(word: int) -> int:
    word = (word ^ (word >> 32)) * 0x2545F4914F6CDD1D
    return (word ^ (word >> 29)) * 0x5851F42D4C957F2D


@kernel
def slot(hashed: int, bits: int) -> int:
    """The highest `bits` bits of a hash."""
    return (hashed >> (64 - bits)) & ((1 << bits) - 1)


@kernel
def _word_count(background: Background, word: int) -> WordCount:
    """A word's entry in the table, or the blank one where it belongs."""
    index = slot(word, BACKGROUND_BITS)
    while background.counts[index].ticks and background.counts[index].word != word:
        index = (index + 1) % BACKGROUND_SLOTS
    return background.counts[index]


@kernel
def hash_state(model: Model, state: Header, background: Background, out: StateHash) -> None:
    tick, state.tick = state.tick, 0  # a key has the clock in it if the game has a time-out
    words = array_at(out.words, position_key(model, state, EVERYONE, out.words), np.int64)
    state.tick = tick
    count = digest = phase = 0
    for word in words:
        hashed = mix_bits(word)
        if background.changes and 0 < _word_count(background, hashed).ticks < background.ticks:
            phase += hashed
        else:
            words[count] = hashed
            count += 1
            digest += hashed
    out.count, out.digest, out.phase = count, digest, slot(phase, PHASE_BITS)
    out.points = score(model, state, 0)


@kernel
def record_background(background: Background, seen: StateHash) -> None:
    """Note the words of one more tick of standing still."""
    background.ticks += 1
    for hashed in array_at(seen.words, seen.count, np.int64):
        seen_word = _word_count(background, hashed)
        if seen_word.last != background.ticks and background.words < MAX_BACKGROUND:
            background.words += seen_word.ticks == 0
            seen_word.word, seen_word.last = hashed, background.ticks
            seen_word.ticks += 1


@kernel
def only_walked(before: StateHash, after: StateHash) -> bool:
    """Whether at most one word changed, which as a rule is the avatar's."""
    if before.count != after.count or before.points != after.points:
        return False
    old, new = array_at(before.words, before.count, np.int64), array_at(after.words, after.count, np.int64)
    changed = 0
    for index in range(before.count):
        changed += old[index] != new[index]
    return changed <= 1
