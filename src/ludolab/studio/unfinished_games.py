"""Games in progress, kept in the cache folder so that they outlast a reload of the page and a restart.

The page keeps only a key. With the seed, or with the others' moves, it could work out every secret.
"""

import contextlib
import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ludolab.core.diagnostics import InputError
from ludolab.core.files import write_file
from ludolab.core.folders import cache_folder

MOST_KEPT = 200
_KEY = re.compile(r"[0-9a-f]{16}")


@dataclass
class GameRecord:
    digest: str  # of the rules and the level
    players: list[str]
    materials: list[int]
    seed: int
    moves: list[int] = field(default_factory=list)


def keep(key: str, record: GameRecord) -> None:
    is_new = not _path(key).exists()
    with contextlib.suppress(InputError, OSError):  # without a cache, a reload starts a new game
        write_file(_path(key), json.dumps(asdict(record)))
        files = _path(key).parent.glob("*.json") if is_new else ()
        for old in sorted(files, key=lambda path: path.stat().st_mtime)[:-MOST_KEPT]:
            old.unlink()


def find(key: str, digest: str) -> GameRecord | None:
    """None if it is gone or damaged, or was played under other rules."""
    with contextlib.suppress(OSError, ValidationError):
        if _KEY.fullmatch(key):
            record = TypeAdapter(GameRecord).validate_json(_path(key).read_bytes())
            return record if record.digest == digest else None
    return None


def _path(key: str) -> Path:
    return cache_folder() / "unfinished-games" / f"{key}.json"
