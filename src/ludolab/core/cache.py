"""The disk cache of compiled kernels.

Numba's own cache notices a change only in the file of the function that it compiles, so it would run stale
code after a change to a callee. It also trusts whatever it reads, and processes race to update its index.

Here each module has a folder, named after the CPU and a digest of all the sources that the module imports.
Each compiled function is one file with a checksum, and there is no index. A file that is missing or damaged
is compiled again, and a file that cannot be written is skipped.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

from ludolab.core.folders import cache_folder, is_long_unused

_IMPORT = re.compile(rb"^(?:from|import) (ludolab[\w.]*)", re.MULTILINE)
_OWN_FOLDER = re.compile(r"[\w.+-]*-[0-9a-f]{20}")  # as `_Cache._path` names them
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_STARTED = time.time()

_reported: set[str] = set()


class _SourceChanged(Exception):
    """A source file was replaced while this process ran, so it may not hold the code that was imported."""


class _Cache(caching.NullCache):  # type: ignore[misc]
    """The cache of one function, with the two methods that Numba calls."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._sources = _sources_digest(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context)
        try:
            content = path.read_bytes()
        except OSError:
            content = b""
        checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if checksum != _checksum(path, payload):
            _report_once("compiling native code for this machine; later runs reuse it.")
            return None
        with contextlib.suppress(OSError):  # the cache may be read-only
            os.utime(path.parent)  # a folder that is in use must not be pruned
        rtsys.initialize(context)  # loading needs only this, and not the 0.2 s that the compiler needs
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, code: Any) -> None:
        if code.library.has_dynamic_globals:  # it holds addresses that are valid only in this process
            return
        path, payload = self._path(signature, code.target_context), serialize.dumps(code._reduce())
        draft = path.with_name(f"{uuid.uuid4().hex}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(_checksum(path, payload) + payload)
            draft.replace(path)
        except OSError as error:
            _report_once(
                f"cannot store compiled code in {_root()}: {error.strerror}. The next run will compile it "
                "again. To avoid that, set LUDOLAB_CACHE to a folder that can be written."
            )
            with contextlib.suppress(OSError):
                draft.unlink()

    def _path(self, signature: Any, context: Any) -> Path:
        function, machine = self._function, context.codegen().magic_tuple()  # system, CPU, CPU features
        libraries = sys.version_info[:2], numba.__version__, llvmlite.__version__, np.__version__
        options = numba.config.BOUNDSCHECK, numba.config.OPT
        folder = f"{machine[1]}-{_short_digest(machine, libraries, options, self._sources)}"
        closure = serialize.dumps([cell.cell_contents for cell in function.__closure__ or ()])
        identity = function.__module__, function.__code__.co_firstlineno, closure, str(signature)
        return _root() / folder / f"{function.__name__}-{_short_digest(identity)}.bin"


def keep_on_disk(compiler: Any, function: Callable[..., Any]) -> None:
    """Make Numba's compiler of a function use this cache. Users' own functions are not cached."""
    if function.__module__.startswith("ludolab."):
        with contextlib.suppress(_SourceChanged):
            compiler._cache = _Cache(function)


def _checksum(path: Path, payload: bytes) -> bytes:
    """It covers the file's name too, so the code of another function or CPU is never accepted."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + payload).digest()


def _short_digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _report_once(message: str) -> None:
    if message not in _reported:
        _reported.add(message)
        print(f"ludolab: {message}", file=sys.stderr)


@functools.cache
def _root() -> Path:
    """The folder of all kernels. The first call deletes those of our folders that have long been unused."""
    root = cache_folder() / "kernels"
    with contextlib.suppress(OSError):
        for folder in root.iterdir():
            if _OWN_FOLDER.fullmatch(folder.name) and is_long_unused(folder):
                shutil.rmtree(folder, ignore_errors=True)  # another process may be pruning too
    return root


@functools.cache
def _sources_digest(module: str) -> str:
    """A digest of a module and of every ludolab module that it imports, directly or not."""
    seen, waiting = {module, __name__}, [module]  # what this module imports does not affect machine code
    while waiting:
        fresh = _source(waiting.pop())[1] - seen
        seen |= fresh
        waiting.extend(fresh)
    return _short_digest(*(_source(name)[0] for name in sorted(seen)))


@functools.cache
def _source(module: str) -> tuple[bytes, frozenset[str]]:
    """The digest of a module's text, and the ludolab modules that it imports at its top."""
    path = Path(inspect.getfile(sys.modules[module]))
    try:
        text, status = path.read_bytes(), path.stat()
    except OSError:
        raise _SourceChanged from None
    if any(_STARTED < changed <= time.time() for changed in (status.st_mtime, status.st_ctime)):
        raise _SourceChanged
    named = {name.decode() for name in _IMPORT.findall(text)}
    bound = {value.__name__ for value in vars(sys.modules[module]).values() if inspect.ismodule(value)}
    imported = (name for name in named | bound if name.startswith("ludolab.") and name in sys.modules)
    # A package's attributes depend on what else has been imported, so only its written imports count.
    imports = frozenset(name for name in imported if name in named or not name.startswith(f"{module}."))
    return hashlib.sha256(text).digest(), imports
