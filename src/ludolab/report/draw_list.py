"""Native code that turns a state's things into a draw list: boxes, each to be filled with a picture."""

import ctypes
import math

from ludolab.core.model import MAX_PLAYERS, Thing
from ludolab.core.native import entry, kernel
from ludolab.core.pointers import view
from ludolab.core.records import F64, I32, I64, Address, Bool, Record

CELL = 100  # a box's units to the width of a cell
HEX_HEIGHT = 2 / math.sqrt(3)
HEX_ROW = 0.75 * HEX_HEIGHT
DIRECTIONS = 64  # of facing, clockwise from the right
NO_FACING = DIRECTIONS
OWNERS, FACINGS = 1 + MAX_PLAYERS, DIRECTIONS + 1
GROUND, ABOVE, HIDDEN = range(3)  # layers


class Box(Record):
    pose: I32  # an index into [kind, 1 + owner, facing], which says what to draw
    left: I32
    top: I32
    width: I32
    height: I32


class Style(Record):
    """How one kind of thing is laid out."""

    layer: I32
    is_avatar: Bool
    wider: F64  # than its own size
    taller: F64


class Layout(Record):
    styles: Address  # of a `Style` for each kind
    hexagonal: Bool
    follow: I64  # a seat
    focus_x: F64  # in cells: where that seat's avatar was last seen
    focus_y: F64


BOX_BYTES, THING_BYTES, _STYLE_BYTES = ctypes.sizeof(Box), ctypes.sizeof(Thing), ctypes.sizeof(Style)


@kernel
def _pose(thing: Thing) -> int:
    facing = NO_FACING
    if abs(thing.facing_x) + abs(thing.facing_y) > 0:
        facing = round(math.atan2(thing.facing_y, thing.facing_x) * DIRECTIONS / math.tau) % DIRECTIONS
    return (thing.kind * OWNERS + 1 + thing.owner) * FACINGS + facing


@entry
def arrange(layout: Layout, things: int, count: int, out: int) -> int:
    """Write a `Box` for each visible `Thing`, in their order but with the ground first. Returns how many."""
    boxes = 0
    for layer in range(HIDDEN):
        for index in range(count):
            thing = view(things + THING_BYTES * index, Thing)
            style = view(layout.styles + _STYLE_BYTES * thing.kind, Style)
            x, y = thing.x + thing.width / 2, thing.y + thing.height / 2
            if style.is_avatar and thing.owner == layout.follow:
                layout.focus_x, layout.focus_y = x, y
            if style.layer != layer:
                continue
            if layout.hexagonal:
                x, y = x + int(thing.y) % 2 / 2, thing.y * HEX_ROW + HEX_HEIGHT / 2
            width, height = thing.width * style.wider, thing.height * style.taller
            box = view(out + BOX_BYTES * boxes, Box)
            box.pose = _pose(thing)
            box.left, box.top = round(CELL * (x - width / 2)), round(CELL * (y - height / 2))
            box.width, box.height = round(CELL * width), round(CELL * height)
            boxes += 1
    return boxes
