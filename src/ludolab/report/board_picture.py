"""Draws a board as a printable SVG picture."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from markupsafe import Markup
from PIL import ImageColor

from ludolab.generation.boards.spec import Board, Layer, Spec
from ludolab.report.charts import COLOURS, INK
from ludolab.report.page import render

# Lengths are millimetres in print. Eight tiles fit across a sheet of A4 or Letter on its side.
_TILE = 30.0
_MARGIN = 3.0
_LEGEND_LINE = 8.0
_LETTER = 2.3  # about the width of one letter of the legend
_PLAIN, _ZONED, _TOKEN = "#faf8f3", "#e4def0", "#fffdf5"


def board_svg(board: Board) -> Markup:
    """A picture that prints at a size to play on. Every piece is lettered, so it needs no colour."""
    spec, grid = board.spec, board.spec.grid
    hexagonal = grid.tiling == "hex"
    radius = _TILE / math.sqrt(3 if hexagonal else 2)
    outline = list(_ring(6, radius)) if hexagonal else list(_ring(4, radius, math.pi / 4))
    pitch, half_height = (1.5 * radius, radius) if hexagonal else (_TILE, _TILE / 2)
    left, top = (min(axis) for axis in zip(*grid.places, strict=True))
    centres = [
        (_MARGIN + (x - left + 1) * _TILE / 2, _MARGIN + half_height + (y - top) * pitch)
        for x, y in grid.places
    ]
    looks = _looks(spec)
    ground = spec.layers[0] if spec.layers[0].most == 1 else None
    width = max(x for x, _ in centres) + _TILE / 2 + _MARGIN
    legend = [kind for kind, (_, mark) in looks.items() if mark != kind and kind not in _kinds(ground)]
    keys, height = _legend(legend, width, max(y for _, y in centres) + half_height + _MARGIN)
    # Tiles with the same pieces, and alike in being plain or zoned, share a face that is drawn once.
    zoned = [tile.zone != "." for tile in board.tiles]
    _, examples, face_of = np.unique(
        np.column_stack([board.counts, zoned]), axis=0, return_index=True, return_inverse=True
    )
    faces = [_face(board, tile, ground, looks) for tile in examples]
    tiles = zip(centres, face_of.tolist(), strict=True)
    frame = {"name": spec.name, "width": width, "height": height, "outline": outline}
    return render("board.svg", **frame, faces=faces, tiles=tiles, keys=keys, looks=looks, ink=_ink, dark=INK)


def _kinds(layer: Layer | None) -> tuple[str, ...]:
    return layer.kinds if layer else ()


def _looks(spec: Spec) -> dict[str, tuple[str, str]]:
    """Each kind's colour, and the shortest mark that tells it from the rest."""
    looks = {}
    for layer in spec.layers:
        for index, kind in enumerate(layer.kinds):
            others = [other for other in spec.kinds if other != kind]
            starts = (kind[:length] for length in range(1, len(kind)))
            mark = next((s for s in starts if not any(other.startswith(s) for other in others)), kind)
            numbered = kind.isdecimal()
            colour = layer.colours.get(kind, _TOKEN if numbered else COLOURS[index % len(COLOURS)])
            looks[kind] = colour, kind if numbered else mark.capitalize()
    return looks


def _face(
    board: Board, tile: int, ground: Layer | None, looks: dict[str, tuple[str, str]]
) -> dict[str, object]:
    """A first layer of one piece a tile colours the tile itself. All other pieces lie on it as discs."""
    terrain = "".join(board.pieces(tile, ground)) if ground else ""
    pieces = [
        kind for layer in board.spec.layers if layer is not ground for kind in board.pieces(tile, layer)
    ]
    fill = looks[terrain][0] if terrain else _PLAIN if board.tiles[tile].zone == "." else _ZONED
    spots, radius = _spots(len(pieces), _TILE * (0.27 if ground else 0.42))
    discs = [(kind, x, y - 2 * bool(ground), radius) for kind, (x, y) in zip(pieces, spots, strict=True)]
    return {"fill": fill, "terrain": terrain, "terrain_y": 9.5 if pieces else 0, "discs": discs}


def _ring(count: int, radius: float, turn: float = 0.0) -> Iterator[tuple[float, float]]:
    for index in range(count):
        angle = turn + 2 * math.pi * index / count
        yield radius * math.sin(angle), -radius * math.cos(angle)


def _spots(count: int, room: float) -> tuple[list[tuple[float, float]], float]:
    """Places for equal discs within a circle, and their radius."""
    if count <= 1:
        return [(0.0, 0.0)] * count, min(0.8 * room, 6.0)
    touching = math.sin(math.pi / count)
    radius = min(room * touching / (1 + touching), 5.2)
    return list(_ring(count, radius / touching, math.pi / 2 * (count == 2))), 0.93 * radius


def _legend(kinds: Sequence[str], width: float, top: float) -> tuple[list[tuple[str, float, float]], float]:
    """Where each key goes, wrapped to the picture's width, and the picture's height."""
    keys: list[tuple[str, float, float]] = []
    x, y = _MARGIN, top
    for kind in kinds:
        length = 12 + _LETTER * len(kind)
        if keys and x + length > width:
            x, y = _MARGIN, y + _LEGEND_LINE
        keys.append((kind, x + 3, y + _LEGEND_LINE / 2))
        x += length
    return keys, y + _LEGEND_LINE * bool(keys)


def _ink(colour: str) -> str:
    """Dark or white, whichever reads better on a colour."""
    return INK if ImageColor.getcolor(colour, "L") > 120 else "#ffffff"  # type: ignore[operator]
