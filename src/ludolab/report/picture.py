"""Paints states as images."""

import functools
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ludolab.core.game import State
from ludolab.report.appearance import BOARD, Drawing, Label
from ludolab.report.draw_list import CELL
from ludolab.report.raster import Canvas, Stamp, paint
from ludolab.report.scene import Scene

_FINEST = 4  # Pillow does not smooth polygons, so they are drawn up to this many times too large
_FINE_PIXELS = 512
_LARGEST_CELL = 72


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accented, Greek or Cyrillic letters. Matplotlib ships one that has."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


def stamp(glyph: Drawing, width: int, height: int) -> Image.Image:
    """A glyph on a clear background."""
    fine = min(max(_FINE_PIXELS // max(width, height), 1), _FINEST)
    image = Image.new("RGBA", (width * fine, height * fine))
    pen = ImageDraw.Draw(image)
    for colour, part in glyph:
        if isinstance(part, Label):
            natural = max(font(CELL).getlength(part.words) / CELL, 0.1)
            size = max(int(min(part.height * image.height, part.width * image.width / natural)), 1)
            centre = part.centre.real * image.width, part.centre.imag * image.height
            pen.text(centre, part.words, colour, font(size), "mm")
        else:
            pen.polygon([(point.real * image.width, point.imag * image.height) for point in part], colour)
    return image.reduce(fine)


def cell_to_fit(scene: Scene, width: int, height: int) -> int:
    """The pixels to a cell at which the view fits in a frame."""
    _, _, columns, rows = scene.window()
    return int(max(min(width / (columns or 1), height / (rows or 1), _LARGEST_CELL), 1))


class Stamps:
    """Glyphs as pixels, each made when it is first needed. Levels with the same looks can share them."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.firsts = np.zeros(scene.poses, np.int64)
        self._kept: list[object] = []

    def add(self, pose: int, width: int, height: int) -> None:
        made = self.of(stamp(self._scene.glyphs[self._scene.glyph_number(pose)], width, height))
        made.next, self.firsts[pose] = self.firsts[pose], made.address

    def of(self, image: Image.Image) -> Stamp:
        pixels = np.asarray(image, np.uint16)
        opacity = pixels[..., 3:].repeat(3, axis=2)
        ink, clear = pixels[..., :3] * opacity, 255 - opacity
        made = Stamp(*image.size, ink.ctypes.data, clear.ctypes.data)
        self._kept.append((made, ink, clear))
        return made


class Painter:
    """Paints one game's states, all at one size.

    Given the rows and columns of a larger `frame`, it paints at the top left and leaves the rest black.
    """

    def __init__(
        self, scene: Scene, cell: int, frame: tuple[int, int] | None = None, stamps: Stamps | None = None
    ) -> None:
        self.scene, self.cell, self._stamps = scene, cell, stamps or Stamps(scene)
        self._pasted: dict[tuple[int, int, int], Image.Image] = {}
        width, height = (max(round(cells * cell), 1) for cells in scene.window()[2:])
        self.size = width, height
        self.pixels = np.zeros((*(frame or (height, width)), 3), np.uint8)
        self._hashes = shown, wanted = np.zeros(
            (2, math.ceil(height / cell), math.ceil(width / cell)), np.int64
        )
        self.canvas = Canvas(
            pixels=self.pixels.ctypes.data,
            stride=self.pixels.strides[0],
            width=width,
            height=height,
            cell=cell,
            columns=shown.shape[1],
            tiles=shown.size,
            shown=shown.ctypes.data,
            wanted=wanted.ctypes.data,
            stamps=self._stamps.firsts.ctypes.data,
            blank=self._stamps.of(Image.new("RGBA", (cell, cell), BOARD)),
        )

    def update(self, state: State) -> None:
        """Paint a state on `pixels`."""
        if self.scene.has_marks:
            self.pixels[: self.size[1], : self.size[0]] = np.asarray(self._paste(state))
            return
        boxes, canvas = self.scene.posed(state), self.canvas
        canvas.left, canvas.top = (round(cells * self.cell) for cells in self.scene.window()[:2])
        while not paint(canvas, (scratch := boxes.copy()).ctypes.data, len(scratch)):
            self.add_missing_stamp()

    def _paste(self, state: State) -> Image.Image:
        """The native painter is quicker, but it knows only poses, and marks have none."""
        image, boxes = Image.new("RGB", self.size, BOARD), self.scene.boxes(state)
        corner = np.rint(np.multiply(self.scene.window()[:2], self.cell))
        edges = np.rint(boxes[:, 1:].reshape(-1, 2, 2).cumsum(axis=1) * (self.cell / CELL)) - corner
        for glyph, (near, far) in zip(boxes[:, 0].tolist(), edges.astype(int).tolist(), strict=True):
            key = glyph, max(far[0] - near[0], 1), max(far[1] - near[1], 1)
            if key not in self._pasted:
                self._pasted[key] = stamp(self.scene.glyphs[glyph], *key[1:])
            image.paste(self._pasted[key], tuple(near), self._pasted[key])
        return image

    def add_missing_stamp(self) -> None:
        box = self.canvas.missing
        self._stamps.add(box.pose, box.width, box.height)

    def paint(self, state: State) -> Image.Image:
        self.update(state)
        return Image.fromarray(self.pixels)
