"""Where ludolab keeps what it can make again."""

import contextlib
import os
import time
from pathlib import Path

import platformdirs

_KEEP_SECONDS = 30 * 24 * 3600


def cache_folder() -> Path:
    """It exists if it can be made. Whoever uses it must also work without it."""
    folder = Path(os.environ.get("LUDOLAB_CACHE") or platformdirs.user_cache_dir("ludolab"))
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def is_long_unused(path: Path) -> bool:
    """Whether an entry of the cache may be deleted. Whoever uses an entry must touch it."""
    return path.stat().st_mtime < time.time() - _KEEP_SECONDS
