"""An episode as an animated GIF, with its score, captions and legend."""

import functools
import io
import itertools
import math
import textwrap
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from ludolab.arena.replay import moments
from ludolab.arena.tracing import Recording
from ludolab.core.game import State
from ludolab.core.progress import Progress
from ludolab.report.appearance import BLACK, WHITE
from ludolab.report.picture import Painter, cell_to_fit, stamp
from ludolab.report.scene import Scene, View, caption_cards, status, step_milliseconds

MOST_FRAMES = 400  # a longer episode skips ticks, and plays that much faster beyond twice this
_BOARD_SIZE = (720, 480)
_NARROWEST = 440
_MARGIN, _LINE, _ICON = 12, 22, 18
_CARD_WIDTH, _CARD_HEIGHT = 200, 60
_MOST_CARDS, _MOST_LABELS = 12, 40
_LAST_FRAME_MILLISECONDS = 2000
_PALETTE_FRAMES = 4
_PALE, _CARD = "#aab3c5", "#222a3a"


def gif(recording: Recording, view: View | None = None, progress: Progress | None = None) -> bytes:
    progress, steps = progress or Progress(), len(recording.actions)
    stride = math.ceil((steps + 1) / MOST_FRAMES)

    def shown() -> Iterator[State]:
        return (state for state, _ in moments(recording) if state.tick % stride == 0 or state.tick == steps)

    # The size of a frame depends on the legend and the captions of the whole episode.
    scene, most_cards = Scene(recording.game, view), 0
    for state in shown():
        progress.check()
        scene.boxes(state)
        most_cards = max(most_cards, len(state.captions()))
    layout = _FrameLayout(scene, min(most_cards, _MOST_CARDS))

    # One palette for all frames stops still parts from flickering, and keeps the file small.
    samples = itertools.islice(shown(), 0, None, math.ceil((steps // stride + 1) / _PALETTE_FRAMES))
    palette = _palette([layout.frame(state) for state in samples])
    progress.begin("Drawing", steps // stride + 1)
    frames = []
    for state in shown():
        progress.check()
        frames.append(layout.frame(state).quantize(palette=palette, dither=Image.Dither.NONE))
        progress.advance()
    milliseconds = step_milliseconds(recording.game) * min(stride, 2)
    durations = [milliseconds] * (len(frames) - 1) + [_LAST_FRAME_MILLISECONDS]
    frames[0].save(
        file := io.BytesIO(), "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0
    )
    return file.getvalue()


def _palette(frames: list[Image.Image]) -> Image.Image:
    strip = Image.new("RGB", (frames[0].width, frames[0].height * len(frames)))
    for index, frame in enumerate(frames):
        strip.paste(frame, (0, index * frame.height))
    return strip.quantize(255, Image.Quantize.MAXCOVERAGE)  # one colour is left to mean "unchanged"


class _FrameLayout:
    """The layout of a frame: a heading, the board, cards and the legend, from top to bottom."""

    def __init__(self, scene: Scene, cards: int) -> None:
        self.scene = scene
        self.painter = Painter(scene, cell_to_fit(scene, *_BOARD_SIZE))
        self.width = max(self.painter.size[0], _NARROWEST)
        self.card_columns = self.width // _CARD_WIDTH
        self.board_top = _LINE + _MARGIN
        self.cards_top = self.board_top + self.painter.size[1] + _MARGIN
        self.card_height = _LINE if scene.has_board else _CARD_HEIGHT + _MARGIN
        card_rows = cards if scene.has_board else math.ceil(cards / self.card_columns)
        self.blank = self._with_legend(self.cards_top + card_rows * self.card_height)

    def _with_legend(self, top: int) -> Image.Image:
        labels = list(self.scene.legend.items())[:_MOST_LABELS]
        image = Image.new("RGB", (self.width + 2 * _MARGIN, top + _LINE * (len(labels) + 2)), BLACK)
        left, top = self.width, top - _LINE
        for label, glyph in labels:
            length = _ICON + 5 + _text_mask(label).width
            if left + length > self.width:
                left, top = 0, top + _LINE
            icon = stamp(self.scene.glyphs[glyph], _ICON, _ICON)
            image.paste(icon, (_MARGIN + left, top), icon)
            _write(image, label, _MARGIN + left + _ICON + 5, top, _PALE)
            left += length + _MARGIN
        return image.crop((0, 0, image.width, top + _LINE + _MARGIN // 2))

    def frame(self, state: State) -> Image.Image:
        image = self.blank.copy()
        heading = f"tick {state.tick} · {status(state)}"
        heading_left = _MARGIN + self.width - _text_mask(heading).width
        _write(image, state.game.name, _MARGIN, 8, WHITE)
        image.paste(BLACK, (heading_left - _MARGIN, 0, image.width, self.board_top))  # over a long name
        _write(image, heading, heading_left, 8, WHITE if state.is_over else _PALE)
        if self.scene.has_board:
            image.paste(
                self.painter.paint(state), ((image.width - self.painter.size[0]) // 2, self.board_top)
            )
            for row, caption in enumerate(state.captions()[:_MOST_CARDS]):
                _write(image, caption, _MARGIN, self.cards_top + row * _LINE, WHITE)
        else:
            for index, card in enumerate(caption_cards(state)[:_MOST_CARDS]):
                self._card(image, index, *card)
        return image

    def _card(self, image: Image.Image, index: int, title: str, rest: str) -> None:
        row, column = divmod(index, self.card_columns)
        pitch = (self.width + _MARGIN) // self.card_columns
        left, top = _MARGIN + column * pitch, self.cards_top + row * self.card_height
        ImageDraw.Draw(image).rounded_rectangle(
            (left, top, left + pitch - _MARGIN, top + _CARD_HEIGHT), 8, _CARD
        )
        text_width = pitch - _MARGIN - 16
        _write(image, "".join(_wrap(title, text_width, 1)), left + 8, top + 4, WHITE)
        for line, text in enumerate(_wrap(rest, text_width, 2)):
            _write(image, text, left + 8, top + 21 + 16 * line, _PALE)


@functools.lru_cache(256)
def _wrap(text: str, width: int, most_lines: int) -> list[str]:
    """Break a text into lines that are at most `width` pixels wide."""
    for letters in range(width // 5, 4, -1):
        lines = textwrap.wrap(text, letters, max_lines=most_lines, placeholder=" ...")
        if all(_font().getlength(line) <= width for line in lines):
            break
    return lines


def _write(image: Image.Image, text: str, left: int, top: int, colour: str) -> None:
    image.paste(colour, (left, top), _text_mask(text))


@functools.lru_cache(256)
def _text_mask(text: str) -> Image.Image:
    """A line of text as a mask. Most lines come again in the next frame."""
    line = text[:200]
    mask = Image.new("L", (math.ceil(_font().getlength(line)) + 1, _ICON))
    ImageDraw.Draw(mask).text((0, 1), line, 255, _font())
    return mask


@functools.cache
def _font() -> ImageFont.FreeTypeFont:
    """Pillow's own font has no accented, Greek or Cyrillic letters. Matplotlib ships one that has."""
    import matplotlib

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), 12)
