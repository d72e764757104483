"""Java's arithmetic and generator, and the few machine instructions that Numba does not offer."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import intrinsic
from ludolab.core.records import I16, I32, I64, U8, Record
from ludolab.vgdl.engine.layout import State

_CHECKING = bool(numba.config.BOUNDSCHECK)
_MULTIPLIER = 0x5DEECE66D
_48_BITS = 2**48 - 1


class Byte(Record):
    value: U8


class Short(Record):
    value: I16


class Int(Record):
    value: I32


class Word(Record):
    value: I64


@intrinsic
def _trunc(typer: Any, real: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        prototype = ir.FunctionType(ir.IntType(32), [ir.DoubleType()])
        convert = cgutils.get_or_insert_function(builder.module, prototype, "llvm.fptosi.sat.i32.f64")
        return builder.sext(builder.call(convert, values), ir.IntType(64))

    return types.int64(types.float64), emit


@intrinsic
def _lowest_bit(typer: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@intrinsic
def _checked(typer: Any, index: Any, length: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if _CHECKING:
            cgutils.do_boundscheck(context, builder, *values)
        return values[0]

    return types.int64(types.int64, types.int64), emit


trunc: Callable[[float], int] = _trunc
"""Java's `(int)`: toward zero, stopping at the ends of 32 bits, and 0 for NaN."""
lowest_bit: Callable[[int], int] = _lowest_bit
"""The position of the lowest set bit of a word that has one."""
checked: Callable[[int, int], int] = _checked
"""`checked(index, length)` is the index. Under `NUMBA_BOUNDSCHECK=1` it raises if that is out of range."""


@kernel
def seed_generator(state: State) -> None:
    """Turn the seed in the header into the state of a `java.util.Random`."""
    state.header.chance.state = (numba.int64(state.header.chance.state) ^ _MULTIPLIER) & _48_BITS


@inlined
def _following(word: int) -> int:
    return word * _MULTIPLIER + 11  # only its low 48 bits count


@inlined
def _next_bits(state: State, count: int) -> int:
    word = _following(numba.int64(state.header.chance.state)) & _48_BITS
    state.header.chance.state = word
    return word >> (48 - count)


@inlined
def next_float(state: State) -> float:
    return _next_bits(state, 24) * 2.0**-24


@inlined
def skip_floats(state: State, least: float, most: int) -> int:
    """Use up the next floats, for as long as they are `least` or more. Returns how many, up to `most`."""
    word, skipped = numba.int64(state.header.chance.state), 0
    while skipped < most and ((_following(word) & _48_BITS) >> 24) * 2.0**-24 >= least:
        word, skipped = _following(word), skipped + 1
    state.header.chance.state = word & _48_BITS
    return skipped


@inlined
def next_double(state: State) -> float:
    high = _next_bits(state, 26)
    return ((high << 27) + _next_bits(state, 27)) * 2.0**-53


@inlined
def next_int(state: State, count: int) -> int:
    bits = _next_bits(state, 31)
    if count & (count - 1) == 0:
        return count * bits >> 31
    while bits - bits % count + count - 1 >= 2**31:
        bits = _next_bits(state, 31)
    return bits % count
