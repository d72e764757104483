"""Three ways to make a Python function native. All compile on first use and are cached on disk.

- `@kernel`: called by other native code, which may get its own copy (`@inlined`).
- `@entry`: takes numbers and records; called from Python, or by address from native code.
- `@routine`: takes numbers and NumPy arrays; called from Python.

Kernels and entries cannot raise: they report faults in a field. Indexing is unchecked unless
`NUMBA_BOUNDSCHECK=1` is set.
"""

import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

import numba
from numba import types
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import typeof_impl

from ludolab.core.cache import keep_on_disk
from ludolab.core.compilers import ClosedCompiler, KernelCompiler
from ludolab.core.lazy import lazy
from ludolab.core.records import RecordType, dtype_of

P = ParamSpec("P")
R = TypeVar("R")

COMPILING = global_compiler_lock  # LLVM is not thread-safe, so our uses of it share Numba's lock

if hasattr(os, "register_at_fork"):  # a child forked while another thread compiles would never get the lock
    os.register_at_fork(
        before=COMPILING.acquire, after_in_parent=COMPILING.release, after_in_child=COMPILING.release
    )

_SCALARS: dict[Any, tuple[Any, Any]] = {
    int: (types.int64, ctypes.c_int64),
    float: (types.float64, ctypes.c_double),
    type(None): (types.void, None),
}


@functools.cache
def _native_types(hint: Any) -> tuple[Any, Any]:
    """The Numba type and the ctypes type of a parameter."""
    return _SCALARS.get(hint) or (numba.from_dtype(dtype_of(hint)), ctypes.POINTER(hint))


@typeof_impl.register(RecordType)  # type: ignore[untyped-decorator]
def _type_of_record_class(record: RecordType, _: Any) -> Any:
    """Lets a kernel name a record class, as in `view(address, Header)`."""
    return types.TypeRef(_native_types(record)[0])


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


def _register(function: Callable[P, R], inline: bool) -> Callable[P, R]:
    """Like Numba's `register_jitable`, but compiled once for all callers and all widths of integer."""

    @functools.cache
    def compiled() -> Any:
        options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        return numba.njit(**options, forceinline=inline, pipeline_class=KernelCompiler)(function)

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            widened = tuple(map(_widened, arguments))
            return types.Dispatcher(compiled()).get_call_type(self.context, widened, keywords)

        def get_impl_key(self, signature: Any) -> Any:
            return types.Dispatcher(compiled()).get_impl_key(signature)

    infer_global(function, types.Function(Call))
    return function


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Let native code call this function. It stays an ordinary function in Python."""
    return _register(function, inline=False)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that is copied into every caller. Use it for very short or very hot functions."""
    return _register(function, inline=True)


class Entry(Generic[P, R]):
    """A native function whose C signature is read from its annotations: `int`, `float` or a record."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function

    @lazy
    def _signature(self) -> list[tuple[Any, Any]]:
        hints = get_type_hints(self.function)
        return [_native_types(hint) for hint in (hints.pop("return"), *hints.values())]

    @lazy
    def address(self) -> int:
        """The address of the machine code, which is valid only in this process."""
        result, *parameters = (numba_type for numba_type, _ in self._signature)
        with COMPILING:
            if "_code" not in vars(self):  # another thread may have been first
                signature, options = (tuple(parameters), result), {"error_model": "numpy"}
                code: Any = CFunc(self.function, signature, {}, options, ClosedCompiler)
                keep_on_disk(code, self.function)
                code.compile()
                self._code = code
        return int(self._code.address)

    @lazy
    def _call(self) -> Callable[P, R]:
        call: Callable[P, R] = ctypes.CFUNCTYPE(*(c_type for _, c_type in self._signature))(self.address)
        return call

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run natively, with the GIL released."""
        return self._call(*args, **kwargs)


_entries: dict[Any, Any] = {}


def entry(function: Callable[P, R]) -> Entry[P, R]:
    """The one `Entry` of a function. It is never freed, because tables hold its address."""
    made: Entry[P, R] = _entries.setdefault(function, Entry(function))
    return made


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function of arrays and numbers when Python first calls it. It releases the GIL."""

    @functools.cache
    def compiled() -> Callable[P, R]:
        with COMPILING:
            options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True}
            dispatcher: Callable[P, R] = numba.njit(**options, pipeline_class=ClosedCompiler)(function)
            keep_on_disk(dispatcher, function)
        return dispatcher

    @functools.wraps(function)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        return compiled()(*args, **kwargs)

    return run
