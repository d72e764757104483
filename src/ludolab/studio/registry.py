"""Keeps the jobs and the games in play that pages have started."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from starlette.exceptions import HTTPException

T = TypeVar("T")


class Registry(Generic[T]):
    """Jobs or play sessions, by id. Past the limit, the idle one that was used longest ago is dropped."""

    def __init__(self, limit: int, stop: Callable[[T], None], is_busy: Callable[[T], bool]) -> None:
        self._limit, self._stop, self._is_busy, self._lock = limit, stop, is_busy, threading.Lock()
        self._kept: dict[str, T] = {}

    def add(self, item: T, key: str) -> str:
        with self._lock:
            idle = [key for key, kept in self._kept.items() if not self._is_busy(kept)]
            if len(idle) >= self._limit:
                self._stop(self._kept.pop(idle[0]))
            self._kept[key] = item
        return key

    def __getitem__(self, key: str) -> T:
        with self._lock:
            if key not in self._kept:
                raise HTTPException(404, "The studio no longer has this. Start it again.")
            self._kept[key] = item = self._kept.pop(key)
        return item

    def busy(self) -> dict[str, T]:
        with self._lock:
            return {key: item for key, item in self._kept.items() if self._is_busy(item)}

    def drop(self, key: str) -> None:
        with self._lock:
            if item := self._kept.pop(key, None):
                self._stop(item)

    def clear(self) -> None:
        for key in list(self._kept):
            self.drop(key)
