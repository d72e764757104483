"""Records: C structs declared as annotated classes, with the same fields in Python and in kernels."""

import ctypes
import functools
import weakref
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

I8 = Annotated[int, ctypes.c_int8]
U8 = Annotated[int, ctypes.c_uint8]
I16 = Annotated[int, ctypes.c_int16]
I32 = Annotated[int, ctypes.c_int32]
I64 = Annotated[int, ctypes.c_int64]
U64 = Annotated[int, ctypes.c_uint64]
F32 = Annotated[float, ctypes.c_float]
F64 = Annotated[float, ctypes.c_double]
Bool = Annotated[bool, ctypes.c_bool]
Address = I64  # of memory or of a native function; 0 means none


def _c_type(hint: Any) -> Any:
    if get_origin(hint) is not Annotated:
        return hint
    python_type, detail = get_args(hint)
    if get_origin(python_type) is list:
        return _c_type(get_args(python_type)[0]) * detail
    return detail


if TYPE_CHECKING:
    from _ctypes import _PyCStructType as _StructType
else:
    _StructType = type(ctypes.Structure)


class RecordType(_StructType):
    """Lays out a record's fields from its annotations."""

    def __init__(cls, *arguments: Any) -> None:
        super().__init__(*arguments)
        if hints := get_type_hints(cls, include_extras=True):
            cls._fields_ = [(name, _c_type(hint)) for name, hint in hints.items()]


class Record(ctypes.Structure, metaclass=RecordType):
    """A struct. A field is a number (`I32`), a record, or a fixed array (`Annotated[list[I32], 4]`).

    A kernel receives a record as a bare pointer, so passing one costs nothing. Nest records; do not
    subclass them.
    """

    @property
    def address(self) -> int:
        """Where the record lives. Python only: a kernel calls `address_of`."""
        return ctypes.addressof(self)


@functools.cache
def dtype_of(record: type[Record]) -> np.dtype[Any]:
    """The NumPy view of a record's layout, for arrays of it."""
    return np.dtype(record)


_malloc = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_size_t)(("PyMem_RawMalloc", ctypes.pythonapi))
_free = ctypes.PYFUNCTYPE(None, ctypes.c_size_t)(("PyMem_RawFree", ctypes.pythonapi))


class Buffer:
    """Raw memory that lives as long as this object or its `bytes`. Pages cost nothing until touched.

    NumPy's own allocator asks for huge pages from 4 MB up, where touching one byte costs 2 MB.
    """

    def __init__(self, size: int) -> None:
        self.address: int = _malloc(size)
        if not self.address:
            raise MemoryError(f"cannot set aside {size:,} bytes")
        memory = (ctypes.c_uint8 * size).from_address(self.address)
        weakref.finalize(memory, _free, self.address).atexit = False
        self.bytes = np.frombuffer(memoryview(memory), np.uint8)
