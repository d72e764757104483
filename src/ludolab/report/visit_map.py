"""A heat map of where agents go and die, drawn over the level."""

import base64
import io

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike
from PIL import Image

from ludolab.core.game import Game
from ludolab.report.appearance import BLACK, BOARD, Glyph, mix
from ludolab.report.draw_list import CELL
from ludolab.report.page import render
from ludolab.report.picture import Painter, cell_to_fit, stamp
from ludolab.report.scene import Scene, View
from ludolab.report.shapes import parts

_GRADES = 8
_FADE = 0.45  # of the level, so that the marks stand out
_ICON = 40


def visit_map(
    game: Game,
    visits: ArrayLike,
    deaths: ArrayLike,
    title: str = "Where agents go and die",
    caption: str = "",
) -> Markup:
    """A block with a dot where agents have been and a cross where they lost, each sized by its count.

    Counts are one for each cell of the game's first level, row by row. A game with no board gives no block.
    """
    scene = Scene(game, View(zoom=1))
    if not scene.has_board:
        return Markup()
    painter = Painter(scene, cell_to_fit(scene, 1280, 960))
    level = painter.paint(game.start())
    image = Image.blend(level, Image.new("RGB", level.size, BOARD), _FADE)
    cells, legend = np.rint(scene.cells() * (painter.cell / CELL)).astype(int), {}
    for counts, mark, noun in ((np.ravel(visits), _dot, "tick"), (np.ravel(deaths), _cross, "defeat")):
        most = int(counts.max(initial=0))
        # Visits pile up where an agent idles, so a linear scale would show nothing else.
        grades = np.rint(_GRADES * np.cbrt((counts - 1) / max(most - 1, 1))).astype(int)
        for grade in np.unique(grades[counts > 0]).tolist():
            made = stamp(mark(grade / _GRADES), painter.cell, painter.cell)
            for _, left, top, _, height in cells[(grades == grade) & (counts > 0)].tolist():
                image.paste(made, (left, top + (height - painter.cell) // 2), made)
        if most:
            legend[f"1 {noun}"] = stamp(mark(0), _ICON, _ICON)
        if most > 1:
            legend[f"{most:,} {noun}s"] = stamp(mark(1), _ICON, _ICON)
    icons = {label: _data_url(icon) for label, icon in legend.items()}
    return render("picture.html", title=title, source=_data_url(image), legend=icons, caption=caption)


def _data_url(image: Image.Image) -> str:
    image.save(png := io.BytesIO(), "PNG", compress_level=3)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def _dot(amount: float) -> Glyph:
    [(_, disc)] = parts(f"body oval 10 10 {1.8 + 5.4 * amount}")
    return [(mix("#4f9be8", "#fff3b0", amount), disc)]


def _cross(amount: float) -> Glyph:
    near, far = 7 - 3.6 * amount, 13 + 3.6 * amount
    inks = {"black": BLACK, "body": "#ff5d6c"}
    drawing = (
        f"black line 4.4 {near} {near} {far} {far} mirror; body line 2.4 {near} {near} {far} {far} mirror"
    )
    return [(inks[ink], polygon) for ink, polygon in parts(drawing)]
