"""A user's function, named on the command line."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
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
    if where.endswith(".py"):
        folder, where = (folder / where).parent, Path(where).stem
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a stray file there shadows no library
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(where)
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot import '{where}' from {folder}: {type(error).__name__}: {error}") from error
    found = getattr(module, name, None)
    if not fits(found):
        names = [key for key, value in vars(module).items() if fits(value) and not key.startswith("_")]
        place = getattr(module, "__file__", where)
        raise UsageError(f"{place} has no function or class '{name}'. {suggest(name, names)}")
    return found
