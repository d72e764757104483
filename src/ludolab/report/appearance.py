"""Chooses the shape and colour of each kind of thing: from its rule file, or else from its name and role."""

import cmath
import functools
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ludolab.core.game import Kind
from ludolab.report.draw_list import DIRECTIONS, NO_FACING
from ludolab.report.shapes import Polygon, Shape, parts, shapes

Glyph = list[tuple[str, Polygon]]  # from back to front, each a colour and what it fills


@dataclass(frozen=True, slots=True)
class Label:
    """A line of text in a box from 0 to 1. It shrinks if it would be wider than `width`."""

    words: str
    centre: complex
    height: float
    width: float


Drawing = Sequence[tuple[str, Sequence[complex] | Label]]  # a glyph that may also hold text

BOARD, BLACK, WHITE, PALE = "#161b26", "#0c0f16", "#ffffff", "#aab3c5"
CARD_FACE, CARD_BACK = "#f2f4f8", "#3d4f8f"

# Seats differ in the outline of their badge, as well as in colour.
_SEATS = (
    ("#3f7bea", "body oval 10 10 9.2"),
    ("#f5a340", "body box 1.6 1.6 18.4 18.4 2.4"),
    ("#1d9a78", "body star 3 10 10"),
    ("#f4a6d0", "body poly 1.5 1.5 18.5 1.5 18.5 13.5 10 19.6 1.5 13.5"),
    ("#d6453d", "body poly 5.3 1.6 14.7 1.6 19.6 10 14.7 18.4 5.3 18.4 0.4 10"),
    ("#7fd6e8", "body poly 10 0.4 18.5 6.5 18.5 18.5 1.5 18.5 1.5 6.5"),
    ("#8f5bd9", "body poly 4.5 1.6 15.5 1.6 19.6 18.4 0.4 18.4"),
    ("#e3e05a", "body poly 0.4 1.6 19.6 1.6 15.5 18.4 4.5 18.4"),
)
_NAMED_COLOURS = {
    "yellow": "#f7e04a",
    "green": "#6fd47f",
    "blue": "#5b96f7",
    "orange": "#f58f33",
    "pink": "#f48fc8",
    "purple": "#b79cff",
    "white": "#f2f4f8",
    "red": "#ef5350",
    "cyan": "#45d0e6",
    "brown": "#b98454",
    "grey": "#8b95a5",
}
_CARD_COLOURS = ("green", "orange", "red", "blue", "purple", "yellow", "cyan", "pink", "brown", "grey")
_FIGURES = ("diamond", "triangle", "hexagon", "star", "square", "ring", "cross")
_BY_ROLE = {
    "avatar": ("hero",),
    "npc": ("monster", "ghost", "invader", "bug", "beast"),
    "missile": ("bolt", "arrow"),
    "resource": ("gem", "coin", "flask", "fruit", "star"),
    "portal": ("portal", "flag", "door"),
    "movable": ("crate", "disc", *_FIGURES),
    "wall": ("wall", "block"),
    "terrain": _FIGURES,
    "unit": ("disc", *_FIGURES),
}
_WIDESPREAD = 0.2
_SHORTEST_STEM = 4  # a shorter word inside a name is most likely chance: "key" in "monkey"
_CENTRE = 0.5 + 0.5j
_POINTER = "black poly 10 -.6 14.6 4.4 5.4 4.4; white poly 10 .4 13 3.7 7 3.7"
_SQUARE_CELL = "body box .5 .5 19.5 19.5 1.4"
_PLACE = "body oval 10 10 9.6"
_HEX_CELL = "body poly 10 .4 19.6 5.2 19.6 14.8 10 19.6 .4 14.8 .4 5.2"


@dataclass(frozen=True, slots=True)
class Look:
    shape: Shape
    colour: str


def choose_looks(kinds: Sequence[Kind], cover: Mapping[str, float]) -> list[Look]:
    """A look for each kind, no two alike while the palette lasts.

    `cover` is the share of the board's cells that each kind starts on. Kinds that are sure to be seen choose
    first, and widespread terrain becomes ground.
    """
    told = {kind.name: _told_shape(kind, cover.get(kind.name, 0)) for kind in kinds}
    used = [shape.name for shape in told.values() if shape]
    looks: dict[str, Look] = {}
    for kind in sorted(kinds, key=lambda kind: (not kind.visible, not cover.get(kind.name), not kind.shape)):
        shape = told[kind.name] or shapes()[min(_BY_ROLE[kind.role], key=used.count)]
        used.append(shape.name)
        taken = [look.colour for look in looks.values() if look.shape is shape]
        palette = [*_named_colours(kind), shape.colour, *_NAMED_COLOURS.values()]
        colour = kind.colour or min(palette, key=taken.count)
        looks[kind.name] = Look(shape, colour)
    return [looks[kind.name] for kind in kinds]


def _told_shape(kind: Kind, cover: float) -> Shape | None:
    """The shape that a kind asks for or that its words suggest. Avatars look alike unless they ask."""
    if kind.shape in shapes():
        return shapes()[kind.shape]
    if kind.role == "avatar":
        return None
    for text in (kind.name, (kind.shape or "").rpartition("/")[2]):
        stems = [stem for stem in _suggested() if len(stem) >= _SHORTEST_STEM and stem in text.lower()]
        # The last word of a name says what it is: a "sharkhole" is a hole.
        for word in reversed(sorted(stems, key=text.lower().rfind) + _words(text)):
            shape = _suggested().get(word) or _suggested().get(word.removesuffix("s"))
            if shape and shape.name != "hero" and (shape.fills != "ground" or kind.role == "terrain"):
                return shape
    return shapes()["tile"] if kind.role == "terrain" and cover > _WIDESPREAD else None


def _named_colours(kind: Kind) -> list[str]:
    return [_NAMED_COLOURS[word] for word in _words(kind.name) if word in _NAMED_COLOURS]


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|^[A-Z]$", name)]


@functools.cache
def _suggested() -> dict[str, Shape]:
    return {word: shape for shape in shapes().values() for word in (shape.name, *shape.words.split())}


def draw(look: Look, facing: int = NO_FACING, *, hexagonal: bool = False) -> Glyph:
    """A look as polygons, turned or with a pointer to show its facing."""
    shape, colour = look.shape, look.colour
    if shape.fills == "ground":
        colour = mix(colour, BOARD, 0.68)
    elif _brightness(colour) < 0.25:
        colour = mix(colour, WHITE, 0.25)  # or it would vanish into the board
    glyph = _inked(parts(_HEX_CELL) if hexagonal and shape.fills else shape.parts, colour, shape.fills)
    return _turned(glyph, facing) if shape.turns else glyph + _pointer(facing)


def piece(look: Look, facing: int, seat: int) -> Glyph:
    """A unit: its shape, on its owner's badge."""
    colour, badge = _SEATS[seat]
    ink = mix(BLACK, colour, 0.15) if _brightness(colour) > 0.6 else WHITE
    inks = {"dark": mix(ink, colour, 0.25), "black": colour}
    figure = [(inks.get(tone, ink), polygon) for tone, polygon in look.shape.parts]
    return _inked(parts(badge), colour) + _moved(figure, 0.62) + _pointer(facing)


def empty_cell(*, hexagonal: bool, in_graph: bool = False) -> Glyph:
    return _inked(parts(_PLACE if in_graph else _HEX_CELL if hexagonal else _SQUARE_CELL), "#2b3345")


def seat_colour(seat: int) -> str:
    return _SEATS[seat][0]


def card_colours(families: Mapping[Kind, str]) -> dict[str, str]:
    """By class, the colour of a card's band: its own, one that its name says, or that of its family."""
    palette = itertools.cycle(_NAMED_COLOURS[name] for name in _CARD_COLOURS)
    of_family = dict(zip(dict.fromkeys(families.values()), palette, strict=False))
    return {
        kind.name: kind.colour or [*_named_colours(kind), of_family[family]][0]
        for kind, family in families.items()
    }


def owner_mark(seat: int) -> Glyph:
    """A small badge for the corner of something owned."""
    colour, badge = _SEATS[seat]
    corner = 0.28 + 0.28j
    return _moved(_inked(parts(badge), BLACK), 0.48, corner) + _moved(
        _inked(parts(badge), colour), 0.37, corner
    )


def mix(colour: str, other: str, amount: float) -> str:
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * amount) for a, b in pairs).hex()


def _brightness(colour: str) -> float:
    red, green, blue = bytes.fromhex(colour[1:])
    return (0.299 * red + 0.587 * green + 0.114 * blue) / 255


def _inked(drawing: Iterable[tuple[str, Polygon]], colour: str, fills: str | None = None) -> Glyph:
    contrast = 0.35 if fills == "ground" else 1
    inks = {
        "body": colour,
        "dark": mix(colour, BLACK, 0.35 * contrast),
        "light": mix(colour, WHITE, 0.45 * contrast),
        "white": WHITE,
        "black": BLACK,
    }
    return [(inks[ink], polygon) for ink, polygon in drawing]


def _pointer(facing: int) -> Glyph:
    return [] if facing == NO_FACING else _turned(_inked(parts(_POINTER), WHITE), facing)


def _turned(glyph: Glyph, facing: int) -> Glyph:
    return (
        glyph
        if facing == NO_FACING
        else _moved(glyph, cmath.rect(1, math.tau * (facing / DIRECTIONS + 0.25)))
    )


def _moved(glyph: Glyph, factor: complex, shift: complex = 0) -> Glyph:
    """Turned and scaled about the centre by one complex factor, then shifted."""
    return [
        (colour, [(p - _CENTRE) * factor + _CENTRE + shift for p in polygon]) for colour, polygon in glyph
    ]
