"""The disk cache of compiled kernels.

Numba notices a change only in the file of the function that it compiles, and would run stale code after
a change to a callee. So each module gets a folder named by a digest of all the sources that it imports.
Within a folder Numba keys entries by its own version and the CPU, and writes them atomically.
"""

import contextlib
import functools
import hashlib
import inspect
import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

from ludolab.core.folders import cache_folder

_KEEP_SECONDS = 30 * 24 * 3600
_IMPORT = re.compile(rb"^(?:from|import) (ludolab[\w.]*)", re.MULTILINE)


@functools.cache
def _root() -> Path:
    root = cache_folder() / "kernels"
    for folder in root.glob("*"):
        with contextlib.suppress(OSError):  # another process may be pruning too
            if folder.stat().st_mtime < time.time() - _KEEP_SECONDS:
                shutil.rmtree(folder)
    return root


@functools.cache
def _source(module: str) -> tuple[bytes, frozenset[str]]:
    """A module's text, and the ludolab modules that it imports at its top."""
    text = Path(inspect.getfile(sys.modules[module])).read_bytes()
    named = {name.decode() for name in _IMPORT.findall(text)}
    bound = {value.__name__ for value in vars(sys.modules[module]).values() if inspect.ismodule(value)}
    imported = (name for name in named | bound if name.startswith("ludolab.") and name in sys.modules)
    # A package's attributes depend on what else has been imported, so only its written imports count.
    return text, frozenset(name for name in imported if name in named or not name.startswith(f"{module}."))


@functools.cache
def _digest(module: str) -> str:
    seen, waiting = {module}, [module]
    while waiting:
        fresh = _source(waiting.pop())[1] - seen
        seen |= fresh
        waiting.extend(fresh)
    digest = hashlib.sha256(f"{numba.config.BOUNDSCHECK} {numba.config.OPT}".encode())
    for name in sorted(seen):
        digest.update(_source(name)[0])
    return digest.hexdigest()[:20]


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    """Leaves the install path out of the key, so that environments share compiled code."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = _root() / _digest(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        super().ensure_cache_path()
        self._folder.touch()  # it is in use, so it is not to be pruned


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first set up its whole compiler, which loading does not need and takes 0.2 s."""
        rtsys.initialize(context)
        code = self._load_overload(signature, context)
        if code is None:
            _announce_compiling()
        return code


@functools.cache
def _announce_compiling() -> None:
    print("ludolab: compiling native code for this machine; later runs reuse it.", file=sys.stderr)


def keep_on_disk(compiler: Any, function: Callable[..., Any]) -> None:
    """Give Numba's compiler of a function this cache, if the function is ours and the folder is writable."""
    if function.__module__.startswith("ludolab."):
        with contextlib.suppress(RuntimeError):  # Numba's word for "not writable"
            compiler._cache = _Cache(function)
