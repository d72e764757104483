"""Native code that paints boxes.

A canvas keeps its last picture. It is cut into tiles the size of a cell, each with a hash of the boxes that
lie on it, and only a tile whose hash has changed is painted again.
"""

import numpy as np

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import array_at, view
from ludolab.core.records import I64, Address, Record
from ludolab.report.draw_list import BOX_BYTES, CELL, Box

_HASH_MULTIPLIER = 0x2545F4914F6CDD1D


class Stamp(Record):
    """A sprite's image, in one pose and at one size. Its arrays are 16-bit [row, column, colour]."""

    width: I64
    height: I64
    ink: Address  # each colour times its opacity
    clear: Address  # 255 less the opacity
    next: Address  # the same pose at another size, or 0


class Canvas(Record):
    pixels: Address  # of bytes [row, column, colour]
    stride: I64  # bytes to a row
    width: I64  # of the part that is painted
    height: I64
    cell: I64  # pixels
    left: I64  # the board's pixel that lies in the corner
    top: I64
    columns: I64  # of tiles
    tiles: I64
    shown: Address  # of each tile's hash, for what is painted there
    wanted: Address  # likewise, for what should be
    stamps: Address  # of each pose's first stamp, or 0
    blank: Stamp  # a tile of the background
    missing: Box  # in pixels: a box that has no stamp yet


@kernel
def _to_pixels(canvas: Canvas, box: Box) -> None:
    """Measure a box in pixels. Edges are rounded, not sizes, so that neighbours leave no seam."""
    scale = canvas.cell / CELL
    largest = 2 * max(canvas.width, canvas.height)
    left, right = round(box.left * scale), round((box.left + box.width) * scale)
    top, bottom = round(box.top * scale), round((box.top + box.height) * scale)
    box.left, box.width = _clipped_span(left - canvas.left, right - canvas.left, largest)
    box.top, box.height = _clipped_span(top - canvas.top, bottom - canvas.top, largest)


@kernel
def _clipped_span(start: int, end: int, largest: int) -> tuple[int, int]:
    """A start and a length. A huge sprite is shrunk to `largest`, from the ends that are out of view."""
    if end - start <= largest:
        return start, max(end - start, 1)
    return min(max(start, -largest // 4), end - largest), largest


@kernel
def _tiles(start: int, length: int, side: int, cell: int) -> range:
    """The columns or rows of tiles that a span of pixels lies on."""
    first, last = max(start, 0), min(start + length, side) - 1
    per_cell = 1 / cell  # multiplying is far quicker than dividing
    return range(int((first + 0.5) * per_cell), int((last + 0.5) * per_cell) + 1 if first <= last else 0)


@kernel
def _stamp_for(canvas: Canvas, box: Box) -> int:
    stamp: int = array_at(canvas.stamps + 8 * box.pose, 1, np.int64)[0]
    while stamp and (view(stamp, Stamp).width != box.width or view(stamp, Stamp).height != box.height):
        stamp = view(stamp, Stamp).next
    return stamp


@kernel
def _blend(canvas: Canvas, stamp: Stamp, left: int, top: int, column: int, row: int) -> None:
    """Blend into one tile the part of a stamp that lies on it."""
    cell = canvas.cell
    x = max(left, column * cell)
    length = 3 * (min(left + stamp.width, (column + 1) * cell, canvas.width) - x)
    for y in range(max(top, row * cell), min(top + stamp.height, (row + 1) * cell, canvas.height)):
        pixels = array_at(canvas.pixels + y * canvas.stride + 3 * x, length, np.uint8)
        offset = 6 * ((y - top) * stamp.width + x - left)
        ink = array_at(stamp.ink + offset, length, np.uint16)
        clear = array_at(stamp.clear + offset, length, np.uint16)
        for index in range(length):
            pixels[index] = np.uint16(pixels[index] * clear[index] + ink[index] + 127) // np.uint16(255)


@entry
def paint(canvas: Canvas, boxes: int, count: int) -> int:
    """Paint an array of `Box`, overwriting it. Returns 0, with nothing painted, if a stamp is `missing`."""
    shown = array_at(canvas.shown, canvas.tiles, np.int64)
    wanted = array_at(canvas.wanted, canvas.tiles, np.int64)
    for tile in range(canvas.tiles):
        wanted[tile] = 1
    for index in range(count):
        box = view(boxes + BOX_BYTES * index, Box)
        _to_pixels(canvas, box)
        stamp = _stamp_for(canvas, box)
        for row in _tiles(box.top, box.height, canvas.height, canvas.cell):
            for column in _tiles(box.left, box.width, canvas.width, canvas.cell):
                if not stamp:
                    missing = canvas.missing
                    missing.pose, missing.width, missing.height = box.pose, box.width, box.height
                    return 0
                tile = row * canvas.columns + column
                mixed = (
                    (wanted[tile] ^ stamp) * _HASH_MULTIPLIER + (box.left << 32) + box.top
                ) * _HASH_MULTIPLIER
                wanted[tile] = mixed ^ mixed >> 32

    for tile in range(canvas.tiles):
        if wanted[tile] != shown[tile]:
            row, column = divmod(tile, canvas.columns)
            _blend(canvas, canvas.blank, column * canvas.cell, row * canvas.cell, column, row)
    for index in range(count):
        box = view(boxes + BOX_BYTES * index, Box)
        for row in _tiles(box.top, box.height, canvas.height, canvas.cell):
            for column in _tiles(box.left, box.width, canvas.width, canvas.cell):
                if wanted[row * canvas.columns + column] != shown[row * canvas.columns + column]:
                    _blend(canvas, view(_stamp_for(canvas, box), Stamp), box.left, box.top, column, row)
    canvas.shown, canvas.wanted = canvas.wanted, canvas.shown
    return 1
