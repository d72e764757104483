"""Code that finds the set bits of a bitboard: all in turn, or the nth."""

import contextlib
from collections.abc import Callable, Iterator

from ludolab.sgdl.compiler.domain import Visit
from ludolab.sgdl.compiler.ir import Code, Value, Variable
from ludolab.sgdl.compiler.state_access import World

_NARROW = 10  # bits, for which a table of all values is small
_BYTES = 0x0101010101010101


@contextlib.contextmanager
def each_bit_of_words(
    code: Code, words: int, word_at: Callable[[Value], Value], backward: bool
) -> Iterator[Visit]:
    with code.count(words) as loop:
        word = code.lift(words - 1) - loop.index if backward else loop.index
        left = Variable(code, word_at(word))
        with code.forever() as (top, end):
            bits = left.value
            code.jump_if(bits.equals(0), end)
            bit = bits.highest_bit() if backward else bits.lowest_bit()
            left.value = bits ^ code.lift(1) << bit if backward else bits & bits - 1
            cell = word * 64 + bit
            yield Visit(cell, cell, top, loop.end)


def each_bit(bits: Value, backward: bool = False) -> contextlib.AbstractContextManager[Visit]:
    words = bits.words()
    stored = bits.code.stacked(words)
    return each_bit_of_words(bits.code, len(words), stored.__getitem__, backward)


def count_bits(world: World, word: Value, width: int) -> Value:
    """Of a word whose set bits are among the lowest so many."""
    if width > _NARROW:
        return word.bit_count()
    return world.table(("bit counts", width), "B", lambda: map(int.bit_count, range(1 << width)))[word]


def nth_bit(world: World, word: Value, n: Value, width: int) -> Value:
    """Counting from 0. In a wide word, the running counts of all bytes are first worked out at once."""
    if width <= _NARROW:

        def positions() -> Iterator[int]:
            for value in range(1 << width):
                yield from sorted(range(width), key=lambda bit: ~value >> bit & 1)

        return world.table(("nth bits", width), "B", positions)[word * width + n]
    pairs = word - (word >> 1 & _BYTES * 0x55)
    fours = (pairs & _BYTES * 0x33) + (pairs >> 2 & _BYTES * 0x33)
    running = (fours + (fours >> 4) & _BYTES * 0x0F) * _BYTES
    beyond = (running + (world.code.lift(0x7F) - n) * _BYTES) >> 7 & _BYTES  # the bytes that pass n
    shift = beyond.lowest_bit()
    return shift + nth_bit(world, word >> shift & 0xFF, n - (running << 8 >> shift & 0xFF), 8)
