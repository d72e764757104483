"""Identifies this release of ludolab, and tells a user's own modules from libraries."""

import functools
import hashlib
import site
import sys
import sysconfig
from pathlib import Path

from ludolab import __version__


def json_header() -> dict[str, int | str]:
    """How every JSON report begins: with the version of its format, and the release that wrote it."""
    return {"version": 1, "ludolab_version": __version__}


@functools.cache
def release_digest() -> str:
    """A digest of all the source: a version number would miss an edited or an unreleased copy."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()


@functools.cache
def is_library(module: str, file: str | None) -> bool:
    """Whether a module is ludolab's, Python's, compiled or installed. A notebook's has no file."""
    package = module.partition(".")[0]
    if package == "ludolab":
        return True
    if not file:
        return package in sys.stdlib_module_names
    libraries = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    return module != "__main__" and (
        not file.endswith(".py") or any(map(Path(file).is_relative_to, libraries))
    )
