"""States as pixels, with Pillow."""

import base64
import io

import numpy as np
from markupsafe import Markup
from PIL import Image, ImageDraw

from ludolab.core.game import State
from ludolab.report.looks import BOARD, Glyph
from ludolab.report.page import render
from ludolab.report.scene import CELL, Boxes, Scenery, View, caption_cards, common_start

_FINEST = 4  # Pillow does not smooth polygons, so they are drawn up to this many times too large
_FINE_PIXELS = 512
_LARGEST_CELL = 72
_ICON = 40


def stamp(glyph: Glyph, width: int, height: int) -> Image.Image:
    """A glyph on a clear background."""
    fine = min(max(_FINE_PIXELS // max(width, height), 1), _FINEST)
    image = Image.new("RGBA", (width * fine, height * fine))
    pen = ImageDraw.Draw(image)
    for colour, polygon in glyph:
        pen.polygon([(point.real * image.width, point.imag * image.height) for point in polygon], colour)
    return image.reduce(fine)


def cell_to_fit(scenery: Scenery, width: int, height: int) -> int:
    """The pixels to a cell at which the view fits in a frame."""
    _, _, columns, rows = scenery.window()
    return int(max(min(width / (columns or 1), height / (rows or 1), _LARGEST_CELL), 1))


class Painter:
    """Paints one game's states, all at one size. What stays as it was at the back is painted only once."""

    def __init__(self, scenery: Scenery, cell: int) -> None:
        self.scenery, self.cell = scenery, cell
        _, _, columns, rows = scenery.window()
        self.size = (max(round(columns * cell), 1), max(round(rows * cell), 1))
        self._stamps: dict[tuple[int, int, int], Image.Image] = {}
        self._backdrop = Image.new("RGB", self.size)
        self._steady: Boxes = np.empty((0, 5), np.int32)  # what the backdrop shows,
        self._window: tuple[float, ...] = ()  # and from where

    def paint(self, state: State) -> Image.Image:
        boxes, window = self.scenery.boxes(state), self.scenery.window()
        kept = common_start(self._steady, boxes) if self._window else len(boxes)
        if kept != len(self._steady) or window != self._window:
            self._steady, self._window = boxes[:kept], window
            self._backdrop = self._paste(Image.new("RGB", self.size, BOARD), self._steady)
        return self._paste(self._backdrop.copy(), boxes[kept:])

    def in_pixels(self, boxes: Boxes) -> Boxes:
        """Those boxes that are in view. Edges are rounded, not sizes, so that neighbours leave no seam."""
        scale = self.cell / CELL
        corner = np.rint(np.array(self.scenery.window()[:2]) * self.cell)
        near = np.rint(boxes[:, 1:3] * scale) - corner
        far = np.maximum(np.rint((boxes[:, 1:3] + boxes[:, 3:]) * scale) - corner, near + 1)
        seen = (far[:, 0] > 0) & (far[:, 1] > 0) & (near[:, 0] < self.size[0]) & (near[:, 1] < self.size[1])
        sizes = np.minimum(far - near, 2 * max(self.size))  # a sprite may be any number of times too large
        placed: Boxes = np.column_stack((boxes[:, 0], near, sizes)).astype(np.int32).compress(seen, axis=0)
        return placed

    def _paste(self, image: Image.Image, boxes: Boxes) -> Image.Image:
        for glyph, left, top, width, height in self.in_pixels(boxes).tolist():
            if (made := self._stamps.get((glyph, width, height))) is None:
                made = self._stamps[glyph, width, height] = stamp(self.scenery.glyphs[glyph], width, height)
            image.paste(made, (left, top), made)
        return image


def picture(state: State, *, cell: int | None = None, view: View | None = None) -> Image.Image:
    """A state's board, at so many pixels to a cell. For many states of one game, keep a `Painter`."""
    scenery = Scenery(state.game, view)
    return Painter(scenery, cell or cell_to_fit(scenery, 1280, 960)).paint(state)


def still(state: State, title: str = "", caption: str = "") -> Markup:
    """A block that shows a state: its whole board, its captions, and a legend."""
    scenery = Scenery(state.game, View(zoom=1))
    image = Painter(scenery, cell_to_fit(scenery, 1280, 960)).paint(state) if scenery.has_board else None
    legend = {label: stamp(scenery.glyphs[glyph], _ICON, _ICON) for label, glyph in scenery.legend.items()}
    return figure(title, image, legend, caption, caption_cards(state))


def figure(
    title: str,
    image: Image.Image | None,
    legend: dict[str, Image.Image],
    caption: str = "",
    cards: list[tuple[str, str]] | None = None,
) -> Markup:
    icons = {label: _data_url(icon) for label, icon in legend.items()}
    source = image and _data_url(image)
    return render("picture.html", title=title, source=source, legend=icons, caption=caption, cards=cards)


def _data_url(image: Image.Image) -> str:
    image.save(png := io.BytesIO(), "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
