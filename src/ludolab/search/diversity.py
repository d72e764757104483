"""Picks results that differ from each other."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def pick_diverse(
    ranked: Iterable[T], count: int, differs: Callable[[T, list[T]], bool], start: Iterable[T] = ()
) -> list[T]:
    """Go down a ranking, and add each item that `differs` from those already picked, up to `count` in all."""
    picked = list(start)
    for item in ranked:
        if len(picked) >= count:
            break
        if differs(item, picked):
            picked.append(item)
    return picked
