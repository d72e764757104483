"""A user's function, named on the command line."""

import importlib
import importlib.util
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from ludolab.core.diagnostics import UsageError, suggest


def import_callable(text: str, folder: Path) -> Callable[..., Any]:
    function: Callable[..., Any] = import_named(text, folder, callable)
    return function


def import_named(text: str, folder: Path, fits: Callable[[Any], bool]) -> Any:
    """Find `module:name` among the installed modules or in a folder, or `path/to/file.py:name`."""
    where, _, name = text.rpartition(":")
    if not where or not name:
        raise UsageError(f"'{text}' should be module:name, as in my_file:my_function")
    file = (folder / where).absolute() if where.endswith(".py") else None
    folder = file.parent if file else folder
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a stray file there shadows no library
    importlib.invalidate_caches()
    try:
        module = _import_file(file) if file else importlib.import_module(where)
    except (Exception, SystemExit) as error:
        what = file or f"'{where}' from {folder}"
        raise UsageError(f"cannot import {what}: {type(error).__name__}: {error}") from error
    found = getattr(module, name, None)
    if not fits(found):
        names = [key for key, value in vars(module).items() if fits(value) and not key.startswith("_")]
        place = getattr(module, "__file__", where)
        raise UsageError(f"{place} has no function or class '{name}'. {suggest(name, names)}")
    return found


def _import_file(file: Path) -> ModuleType:
    """Import a file under a name of its own, since another file or a library may have the plain one."""
    name = f"{file.stem.replace('.', '_')}_{zlib.crc32(bytes(file.resolve())):08x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
