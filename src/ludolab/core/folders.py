"""Where ludolab keeps what it can make again."""

import contextlib
import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """It exists if it can be made. Whoever uses it must also work without it."""
    folder = Path(os.environ.get("LUDOLAB_CACHE") or platformdirs.user_cache_dir("ludolab"))
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder
