"""Bundles of arrays, as the solver's kernels take them."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from ludolab.core.pointers import intrinsic

Ints = NDArray[np.int32]
Words = NDArray[np.int64]
Reals = NDArray[np.float64]
Flags = NDArray[np.int8]  # Numba cannot index a pointer to booleans
Codes = NDArray[np.int8]

T = TypeVar("T")
A = TypeVar("A", bound=NDArray[Any])


class _Unchecked(Protocol):
    def __call__(self, bundle: T, /) -> T: ...


def _bare(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types([_bare(field) for field in kind], kind.instance_class)
    if isinstance(kind, types.Array) and not numba.config.BOUNDSCHECK:
        return types.CPointer(kind.dtype)
    return kind


@intrinsic
def _unchecked(typer: Any, bundle: Any) -> tuple[Any, Callable[..., Any]]:
    def strip(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.BaseNamedTuple):
            fields = [strip(context, builder, f, builder.extract_value(value, i)) for i, f in enumerate(kind)]
            return context.make_tuple(builder, _bare(kind), fields)
        if _bare(kind) != kind:
            return context.make_array(kind)(context, builder, value).data
        context.nrt.incref(builder, kind, value)
        return value

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return strip(context, builder, bundle, values[0])

    return _bare(bundle)(bundle), emit


unchecked: _Unchecked = _unchecked
"""A named tuple with its arrays turned into bare pointers, which can be indexed and nothing else.

Passing arrays between kernels counts references, and that would take ten times as long as the work.
With `NUMBA_BOUNDSCHECK=1` they stay arrays.
"""


def with_capacity(array: A, length: int) -> A:
    """The array itself if it is this long, or else a copy that is, and at least twice as long as before."""
    if length <= len(array):
        return array
    grown: A = np.empty_like(array, shape=max(length, 2 * len(array)))
    grown[: len(array)] = array
    return grown
