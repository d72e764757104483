"""Vectors of 32-bit floats that kernels keep in registers.

Every operation is done lane by lane, or in a fixed order, so all CPUs get the same bits.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from ludolab.core.pointers import intrinsic

WIDTH = 32
VECTOR_BYTES = 4 * WIDTH
Vector = Any

_LANES = ir.VectorType(ir.FloatType(), WIDTH)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _LANES)


_VECTOR = _VectorType()


def _unary(signature: Any, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typer, one: (signature, lambda _, builder, __, values: emit(builder, *values)))


def _binary(signature: Any, emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typer, a, b: (signature, lambda _, builder, __, values: emit(builder, *values)))


def _pointer(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, _LANES.as_pointer())


def _store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, _pointer(builder, address), align=4)


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _scaled(builder: Any, vector: Any, factor: Any) -> Any:
    first = builder.insert_element(_LANES(None), factor, ir.IntType(32)(0))
    return builder.fmul(vector, _shuffled(builder, first, [0] * WIDTH))


def _where_positive(builder: Any, test: Any, vector: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, _LANES(None)), vector, _LANES(None))


def _dot(builder: Any, first: Any, second: Any) -> Any:
    lanes = builder.fmul(first, second)
    while half := lanes.type.count // 2:
        halves = (_shuffled(builder, lanes, list(range(start, start + half))) for start in (0, half))
        lanes = builder.fadd(*halves)
    return builder.extract_element(lanes, ir.IntType(32)(0))


load: Callable[[int], Vector] = _unary(
    _VECTOR(types.int64), lambda builder, address: builder.load(_pointer(builder, address), align=4)
)
store: Callable[[int, Vector], None] = _binary(types.void(types.int64, _VECTOR), _store)
add: Callable[[Vector, Vector], Vector] = _binary(_VECTOR(_VECTOR, _VECTOR), ir.IRBuilder.fadd)
scaled: Callable[[Vector, float], Vector] = _binary(_VECTOR(_VECTOR, types.float32), _scaled)
dot: Callable[[Vector, Vector], float] = _binary(types.float32(_VECTOR, _VECTOR), _dot)
where_positive: Callable[[Vector, Vector], Vector] = _binary(_VECTOR(_VECTOR, _VECTOR), _where_positive)
"""The second vector's lanes where the first's are above 0, and 0 elsewhere."""
