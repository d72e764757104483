"""The disk cache of compiled kernels.

Numba notices a change only in the file of the function that it compiles, and would run stale code after
a change to a callee. So each module gets a folder named by a digest of all the sources that it imports.
Within a folder Numba keys entries by its own version and the CPU, and writes them atomically.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.caching import UserProvidedCacheLocator

_KEEP_SECONDS = 30 * 24 * 3600
_IMPORT = re.compile(rb"^(?:from|import) (ludolab[\w.]*)", re.MULTILINE)


class _Locator(UserProvidedCacheLocator):  # type: ignore[misc]
    """Leaves the install path out of the key, so that environments share compiled code."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return ""


@functools.cache
def _root() -> Path:
    root = Path(os.environ.get("LUDOLAB_CACHE") or platformdirs.user_cache_dir("ludolab")) / "kernels"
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


def _folder(function: Callable[..., Any]) -> Path | None:
    """Where a function's code is kept: nowhere if it is not ours, or if the cache is not writable."""
    if not function.__module__.startswith("ludolab."):
        return None
    folder = _root() / _digest(function.__module__)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


@functools.cache
def _announce_compiling() -> None:
    print("ludolab: compiling native code for this machine; later runs reuse it.", file=sys.stderr)


@contextlib.contextmanager
def caching(function: Callable[..., Any]) -> Iterator[bool]:
    """Point Numba at the function's folder while it is decorated. Yields the value for `cache=`."""
    folder = _folder(function)
    if folder is None:
        yield False
        return
    if not any(folder.glob(f"*.{function.__name__}-*.nbi")):
        _announce_compiling()
    config = numba.config
    saved = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), f"{__name__}._Locator"
    try:
        yield True
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = saved
