"""Which ludolab this is, for what must not pass between two that differ."""

import functools
import hashlib
from pathlib import Path


@functools.cache
def release_digest() -> str:
    """A digest of all the source: a version number would miss an edited or an unreleased copy."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()
