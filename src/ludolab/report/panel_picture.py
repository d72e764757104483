"""Paints panels and their cards, as `static/board.js` shows them on a page."""

import functools
import math
import textwrap
from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw

from ludolab.report.appearance import BLACK, CARD_BACK, CARD_FACE, PALE, WHITE
from ludolab.report.panels import Face, Panel, Row
from ludolab.report.picture import font

LINE = 16  # pixels
_PANEL, _EMPTY = "#222a3a", "#566178"
_PADDING, _GAP = 8, 4
_TEXT, _SMALL_TEXT, _SMALL_LINE = 12, 10, 12
_FACE_SIZE, _WIDEST_FACE, _BAND = (34, 44), 110, 5
_MOST_STATS = 10


def panels_picture(panels: Iterable[Panel], width: int) -> Image.Image:
    return _flowed([_panel(panel, width) for panel in panels], width, _GAP, BLACK)


def write(image: Image.Image, text: str, left: int, top: int, colour: str, size: int = _TEXT) -> None:
    image.paste(colour, (left, top), text_mask(text, size))


@functools.lru_cache(1024)
def text_mask(text: str, size: int = _TEXT) -> Image.Image:
    """A line of text as a mask. Most lines come again in the next frame."""
    line = text[:200]
    mask = Image.new("L", (math.ceil(font(size).getlength(line)) + 1, size + 6))
    ImageDraw.Draw(mask).text((0, 1), line, 255, font(size))
    return mask


@functools.lru_cache(256)
def wrap(text: str, width: int, most_lines: int, size: int = _TEXT) -> list[str]:
    """Break a text into lines that are at most `width` pixels wide."""
    for letters in range(width // 4, 4, -1):
        lines = textwrap.wrap(text, letters, max_lines=most_lines, placeholder=" ...")
        if all(font(size).getlength(line) <= width for line in lines):
            break
    return lines


def _flowed(images: Sequence[Image.Image], width: int, gap: int, background: str) -> Image.Image:
    """Images from left to right, in as many lines as they need."""
    corners, left, top, right, bottom = [], 0, 0, 0, 0
    for image in images:
        if left and left + image.width > width:
            left, top = 0, bottom + _GAP
        corners.append((left, top))
        right, bottom = max(right, left + image.width), max(bottom, top + image.height)
        left += image.width + gap
    whole = Image.new("RGB", (right, bottom), background)
    for image, corner in zip(images, corners, strict=True):
        whole.paste(image, corner)
    return whole


@functools.lru_cache(64)
def _panel(panel: Panel, width: int) -> Image.Image:
    inner, indent = width - 2 * _PADDING - 2, text_mask(panel.title).width + _PADDING * bool(panel.title)
    facts = wrap(panel.facts, max(inner - indent, inner // 2), 4)
    rows = _flowed([_row(row, inner) for row in panel.rows], inner, 2 * _PADDING, _PANEL)
    top = _GAP + LINE * max(len(facts), 1)
    used = inner if panel.rows else indent + max((text_mask(line).width for line in facts), default=0)
    size = min(used + 2 * _PADDING + 2, width), top + rows.height + (_PADDING if panel.rows else _GAP)
    image = Image.new("RGB", size, BLACK)
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle(
        (0, 0, size[0] - 1, size[1] - 1), 6, _PANEL, panel.colour if panel.to_move else None
    )
    if panel.colour:
        pen.rectangle((0, 3, 3, size[1] - 4), panel.colour)
    write(image, panel.title, _PADDING + 2, _GAP, WHITE)
    for index, line in enumerate(facts):
        write(image, line, _PADDING + 2 + indent, _GAP + index * LINE, PALE)
    image.paste(rows, (_PADDING + 2, top))
    return image


def _row(row: Row, width: int) -> Image.Image:
    more = Image.new("RGB", (LINE, _FACE_SIZE[1]), _PANEL)
    write(more, "…", 0, LINE, PALE)
    faces = [*[more] * bool(row.rest), *map(_face, row.faces)] or [_empty_zone()]
    cards = _flowed(faces, width, _GAP - 1, _PANEL)
    title = text_mask(row.title, _SMALL_TEXT)
    image = Image.new("RGB", (min(max(cards.width, title.width), width), LINE + cards.height), _PANEL)
    image.paste(PALE, (0, 0), title)
    image.paste(cards, (0, LINE))
    return image


def _empty_zone() -> Image.Image:
    image = Image.new("RGB", _FACE_SIZE, _PANEL)
    ImageDraw.Draw(image).rounded_rectangle((0, 0, image.width - 1, image.height - 1), 4, outline=_EMPTY)
    return image


@functools.lru_cache(512)
def _face(face: Face) -> Image.Image:
    stats = face.stats if len(face.stats) <= _MOST_STATS else (*face.stats[: _MOST_STATS - 1], "…")
    texts = [*face.name.split(maxsplit=2), *stats]
    lines = ["".join(wrap(text, _WIDEST_FACE, 1, _SMALL_TEXT)) for text in texts]
    widest = max((text_mask(line, _SMALL_TEXT).width for line in lines), default=0)
    width = max(widest + _GAP + 1, _FACE_SIZE[0])
    height = max(_BAND + _GAP + _SMALL_LINE * (len(lines) + 1), _FACE_SIZE[1])
    image, ink = Image.new("RGB", (width, height), _PANEL), BLACK if face.name else WHITE
    pen = ImageDraw.Draw(image)
    pen.rounded_rectangle((0, 0, width - 1, height - 1), 4, CARD_FACE if face.name else CARD_BACK)
    if face.colour:
        pen.rounded_rectangle((0, 0, width - 1, _BAND), 2, face.colour)
    for index, line in enumerate(lines):
        is_stat = face.name and index >= len(lines) - len(stats)
        write(image, line, 3, _BAND + 1 + index * _SMALL_LINE, _EMPTY if is_stat else ink, _SMALL_TEXT)
    if face.copies > 1:
        count = text_mask(f"×{face.copies}", _SMALL_TEXT)
        image.paste(ink, (width - count.width - 2, height - count.height + 1), count)
    return image
