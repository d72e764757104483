"""What kernels need and Numba lacks: raw memory, and calls by address. None of it checks anything."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _numba_intrinsic
from numpy.typing import NDArray

from ludolab.core.native import kernel
from ludolab.core.records import Record

R = TypeVar("R", bound=Record)

intrinsic: Callable[[Callable[..., Any]], Any] = _numba_intrinsic
_WORD = ir.IntType(64)


class _View(Protocol):
    def __call__(self, address: int, record: type[R], /) -> R: ...


@intrinsic
def _view(typer: Any, address: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return record.instance_type(types.int64, record), emit


@intrinsic
def _address_of(typer: Any, target: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(target, types.Array):
            return builder.ptrtoint(context.make_array(target)(context, builder, values[0]).data, _WORD)
        return builder.ptrtoint(values[0], _WORD)

    return types.int64(target), emit


@intrinsic
def _as_pointer(typer: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], cgutils.voidptr_t)

    return types.voidptr(types.int64), emit


@intrinsic
def _copy_bytes(typer: Any, target: Any, source: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = (builder.inttoptr(value, cgutils.voidptr_t) for value in values[:2])
        cgutils.raw_memcpy(builder, target, source, values[2], 1)

    return types.void(types.int64, types.int64, types.int64), emit


@intrinsic
def _peek(typer: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(builder.inttoptr(values[0], _WORD.as_pointer()), "monotonic", 8)

    return types.int64(types.int64), emit


@intrinsic
def _prefetch(typer: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        options = [cgutils.int32_t(one) for one in (0, 3, 1)]  # to read, into the nearest cache, as data
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(one.type for one in options)])
        function = cgutils.get_or_insert_function(builder.module, prototype, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(values[0], cgutils.voidptr_t), *options])

    return types.void(types.int64), emit


def _caller(result: Any) -> Any:
    @intrinsic
    def call(typer: Any, address: Any, arguments: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            passed = [
                context.cast(builder, value, kind, types.int64) if isinstance(kind, types.Integer) else value
                for value, kind in zip(cgutils.unpack_tuple(builder, values[1]), arguments, strict=True)
            ]
            prototype = ir.FunctionType(context.get_value_type(result), [value.type for value in passed])
            return builder.call(builder.inttoptr(values[0], prototype.as_pointer()), passed)

        return result(types.int64, arguments), emit

    return call


view: _View = _view
"""The record at an address."""
address_of: Callable[[Any], int] = _address_of
"""The address of a record, or of an array's first item."""
copy_bytes: Callable[[int, int, int], None] = _copy_bytes
"""`memcpy(target, source, size)`."""
peek: Callable[[int], int] = _peek
"""Read a 64-bit word that another thread may write: the read is never hoisted out of a loop."""
prefetch: Callable[[int], None] = _prefetch
"""Begin to load the cache line at an address, which is soon to be read."""
call: Callable[[int, tuple[Any, ...]], int] = _caller(types.int64)
"""Call an entry by address with a tuple of arguments. Ignore the result if it returns None."""
call_real: Callable[[int, tuple[Any, ...]], float] = _caller(types.float64)
"""`call` for an entry that returns a float."""


@kernel
def array_at(address: int, length: int, dtype: Any) -> NDArray[Any]:
    """The array at an address."""
    array: NDArray[Any] = numba.carray(_as_pointer(address), length, dtype)
    return array
