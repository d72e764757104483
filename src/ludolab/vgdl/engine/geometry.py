"""Rectangles: in memory a `Rect`, and in passing a `Box`."""

from ludolab.core.native import inlined
from ludolab.vgdl.engine.layout import Rect

Box = tuple[int, int, int, int]  # left, top, right and bottom


@inlined
def box(x: int, y: int, width: int, height: int) -> Box:
    return x, y, x + width, y + height


@inlined
def box_of(rect: Rect) -> Box:
    return box(rect.x, rect.y, rect.width, rect.height)


@inlined
def boxes_overlap(one: Box, other: Box) -> bool:
    left, top, right, bottom = one
    other_left, other_top, other_right, other_bottom = other
    return (left < other_right) & (other_left < right) & (top < other_bottom) & (other_top < bottom)


@inlined
def overlap(one: Rect, other: Rect) -> bool:
    return boxes_overlap(box_of(one), box_of(other))


@inlined
def copy_rect(source: Rect, target: Rect) -> None:
    x, y, width, height = source.x, source.y, source.width, source.height
    target.x, target.y, target.width, target.height = x, y, width, height


@inlined
def same_rect(one: Rect, other: Rect) -> bool:
    return (one.x == other.x) & (one.y == other.y) & (one.width == other.width) & (one.height == other.height)
