"""The shapes of `static/shapes.toml`, as polygons: all that a renderer has to know how to fill."""

import functools
import itertools
import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

Polygon = list[complex]  # corners as x + yi, in a box from 0 to 1

_GRID = 20
_ARC_POINTS = 7  # to a quarter of a circle


@dataclass(frozen=True, slots=True)
class Shape:
    name: str
    colour: str
    parts: tuple[tuple[str, Polygon], ...]  # each an ink and what it fills
    words: str = ""
    fills: Literal["ground", "solid"] | None = None
    turns: bool = False


@functools.cache
def shapes() -> dict[str, Shape]:
    table = tomllib.loads(files("ludolab.report").joinpath("static/shapes.toml").read_text(encoding="utf-8"))
    return {name: Shape(name, **{**row, "parts": parts(row["parts"])}) for name, row in table.items()}


@functools.cache
def parts(drawing: str) -> tuple[tuple[str, Polygon], ...]:
    """Read parts written as in `shapes.toml`."""
    found = []
    for part in drawing.split(";"):
        ink, form, *numbers = part.removesuffix("mirror").split()
        for polygon in _FORMS[form](*map(float, numbers)):
            found.append((ink, [point / _GRID for point in polygon]))
            if part.endswith("mirror"):
                found.append((ink, [1 - point.conjugate() / _GRID for point in polygon]))
    return tuple(found)


def _turn(fraction: float) -> complex:
    return complex(math.cos(math.tau * fraction), math.sin(math.tau * fraction))


def _poly(*numbers: float) -> list[Polygon]:
    return [[complex(x, y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]]


def _line(width: float, *numbers: float) -> list[Polygon]:
    strokes = []
    for start, end in itertools.pairwise(_poly(*numbers)[0]):
        along = (end - start) / abs(end - start) * width / 2
        side = along * 1j
        strokes.append([start + side, start - along, start - side, end - side, end + along, end + side])
    return strokes


def _box(left: float, top: float, right: float, bottom: float, corner: float = 0) -> list[Polygon]:
    left, top, right, bottom = left + corner, top + corner, right - corner, bottom - corner
    centres = _poly(right, bottom, left, bottom, left, top, right, top)[0]
    arc = [step / _ARC_POINTS for step in range(_ARC_POINTS + 1)] if corner else [0]
    return [[centre + corner * _turn((i + t) / 4) for i, centre in enumerate(centres) for t in arc]]


def _oval(x: float, y: float, radius: float, y_radius: float = 0) -> list[Polygon]:
    circle = (_turn(step / (4 * _ARC_POINTS)) for step in range(4 * _ARC_POINTS + 1))
    return [[complex(x + radius * point.real, y + (y_radius or radius) * point.imag) for point in circle]]


def _ring(x: float, y: float, outer: float, inner: float) -> list[Polygon]:
    return [_oval(x, y, outer)[0] + _oval(x, y, inner)[0][::-1]]


def _star(points: float, outer: float, inner: float) -> list[Polygon]:
    radii = [outer, inner] * int(points)
    return [[(1 + 1j) * _GRID / 2 - 1j * radius * _turn(i / len(radii)) for i, radius in enumerate(radii)]]


_FORMS: dict[str, Callable[..., list[Polygon]]] = {
    "poly": _poly,
    "line": _line,
    "box": _box,
    "oval": _oval,
    "ring": _ring,
    "star": _star,
}
