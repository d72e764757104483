"""Trained experts are kept on disk, by a digest of all that they depend on."""

import contextlib
import functools
import hashlib
import json
import threading
from collections import defaultdict
from pathlib import Path

from ludolab import __version__
from ludolab.agents.expert import training
from ludolab.agents.expert.agent import Expert
from ludolab.core.diagnostics import InputError
from ludolab.core.files import write_file
from ludolab.core.folders import cache_folder, is_long_unused
from ludolab.core.game import Game
from ludolab.core.progress import Progress

_UNFINISHED = ".unfinished.npz"
_MOST_IN_MEMORY = 8
_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)  # so that threads train a game once
_recent: dict[str, Expert] = {}


def trained(
    game: Game,
    seed: int = 0,
    effort: str | float = "default",
    start: Expert | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Expert:
    """Train an expert, unless the same one was trained before."""
    path = _path(game, seed, effort, start)
    unfinished = path.with_suffix(_UNFINISHED)
    with _locks[path.stem]:
        if not (expert := _recent.get(path.stem) or _read(path)):
            keep = functools.partial(_write, unfinished)
            try:
                expert = training.train(game, seed, effort, start, workers, progress or Progress(), keep)
            except KeyboardInterrupt as interrupt:
                if unfinished.exists():
                    interrupt.add_note(f"The last checkpoint is kept in {unfinished}")
                raise
            _write(path, expert)
            _prune(unfinished)
        _recent[path.stem] = expert
        for name in list(_recent)[:-_MOST_IN_MEMORY]:
            _recent.pop(name, None)
    return expert


def checkpoint_path(game: Game, seed: int, effort: str, start: Expert | None) -> Path:
    """Where a training keeps its last checkpoint until it has finished."""
    return _path(game, seed, effort, start).with_suffix(_UNFINISHED)


def _path(game: Game, seed: int, effort: str | float, start: Expert | None) -> Path:
    source = game.source
    texts = [text.content for text in (source.rules, *source.levels)]
    facts = [__version__, _code_digest(), texts, dict(source.settings), seed, effort]
    digest = hashlib.sha256(
        json.dumps(facts, sort_keys=True).encode() + (start.file_content() if start else b"")
    )
    return cache_folder() / "experts" / f"{digest.hexdigest()[:24]}.npz"


@functools.cache
def _code_digest() -> str:
    return hashlib.sha256(
        b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
    ).hexdigest()


def _read(path: Path) -> Expert | None:
    """A damaged file is as good as none."""
    try:
        expert = Expert.read(path)
    except InputError:
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return expert


def _write(path: Path, expert: Expert) -> None:
    with contextlib.suppress(InputError):  # without a cache, the next run trains again
        write_file(path, expert.file_content())


def _prune(unfinished: Path) -> None:
    for path in unfinished.parent.glob("[0-9a-f]" * 24 + "*.npz"):
        with contextlib.suppress(OSError):
            if path == unfinished or is_long_unused(path):
                path.unlink()
