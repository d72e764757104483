"""An episode as an animated GIF, with its score, panels and legend."""

import io
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PIL import Image

from ludolab.arena.replay import moments
from ludolab.arena.tracing import Recording
from ludolab.core.game import State
from ludolab.core.progress import Progress
from ludolab.report.appearance import BLACK, PALE, WHITE
from ludolab.report.commentary import commented
from ludolab.report.panel_picture import LINE, panels_picture, text_mask, wrap, write
from ludolab.report.panels import Panel
from ludolab.report.picture import Painter, cell_to_fit, stamp
from ludolab.report.scene import Scene, View, status, step_milliseconds

MOST_FRAMES = 400  # a longer episode skips ticks, and plays that much faster beyond twice this
_BOARD_SIZE = (720, 480)
_NARROWEST, _WIDTH_FOR_CARDS = 440, 760
_MARGIN, _LINE, _ICON = 12, 22, 18
_MOST_PANELS, _MOST_LABELS, _MOST_MOVE_LINES = 12, 40, 3
_LAST_FRAME_MILLISECONDS = 2000
_PALETTE_FRAMES = 4


class _Words(NamedTuple):
    """What a frame shows besides the board."""

    heading: str
    move: str
    panels: list[Panel]
    is_over: bool


def gif(recording: Recording, view: View | None = None, progress: Progress | None = None) -> bytes:
    progress, steps = progress or Progress(), len(recording.actions)
    stride = math.ceil((steps + 1) / MOST_FRAMES)
    scene = Scene(recording.game, view)
    painter = Painter(scene, cell_to_fit(scene, *_BOARD_SIZE))

    # The size of a frame depends on the legend and the panels of the whole episode.
    words, shown = [], {*range(0, steps, stride), steps}
    for state, comment in commented(recording, scene.viewer):
        progress.check()
        if state.tick in shown:
            scene.boxes(state)
            heading = f"tick {state.tick} · {status(state, scene.viewer)}"
            told = "" if state.game.type.is_real_time else comment.move
            words.append(_Words(heading, told, scene.panels(state)[:_MOST_PANELS], state.is_over))
    layout = _FrameLayout(painter, words)

    def pictures(every: int) -> Iterator[Image.Image]:
        states = (state for state, _ in moments(recording) if state.tick in shown)
        for state, its_words in itertools.islice(zip(states, words, strict=True), 0, None, every):
            progress.check()
            yield layout.frame(state, its_words)

    # One palette for all frames stops still parts from flickering, and keeps the file small.
    palette = _palette(list(pictures(math.ceil(len(words) / _PALETTE_FRAMES))))
    progress.begin("Drawing", len(words))
    frames = []
    for picture in pictures(1):
        frames.append(picture.quantize(palette=palette, dither=Image.Dither.NONE))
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
    """The layout of a frame: a heading, the move, the board, panels and the legend, from top to bottom."""

    def __init__(self, painter: Painter, words: Sequence[_Words]) -> None:
        self.painter, self.scene = painter, painter.scene
        has_cards = any(panel.rows for one in words for panel in one.panels)
        self.width = max(painter.size[0], _WIDTH_FOR_CARDS if has_cards else _NARROWEST)
        move_lines = max(len(wrap(one.move, self.width, _MOST_MOVE_LINES)) for one in words)
        self.board_top = _LINE + _MARGIN + move_lines * LINE
        self.panels_top = self.board_top + (painter.size[1] + _MARGIN) * self.scene.has_board
        tallest = max(panels_picture(one.panels, self.width).height for one in words)
        self.blank = self._with_legend(self.panels_top + tallest + _MARGIN // 2 * bool(tallest))

    def _with_legend(self, top: int) -> Image.Image:
        labels = list(self.scene.legend.items())[:_MOST_LABELS]
        image = Image.new("RGB", (self.width + 2 * _MARGIN, top + _LINE * (len(labels) + 2)), BLACK)
        left, top = self.width, top - _LINE
        for label, glyph in labels:
            length = _ICON + 5 + text_mask(label).width
            if left + length > self.width:
                left, top = 0, top + _LINE
            icon = stamp(self.scene.glyphs[glyph], _ICON, _ICON)
            image.paste(icon, (_MARGIN + left, top), icon)
            write(image, label, _MARGIN + left + _ICON + 5, top, PALE)
            left += length + _MARGIN
        return image.crop((0, 0, image.width, top + _LINE + _MARGIN // 2))

    def frame(self, state: State, words: _Words) -> Image.Image:
        image = self.blank.copy()
        heading_left = _MARGIN + self.width - text_mask(words.heading).width
        write(image, state.game.name, _MARGIN, 8, WHITE)
        image.paste(BLACK, (heading_left - _MARGIN, 0, image.width, self.board_top))  # over a long name
        write(image, words.heading, heading_left, 8, WHITE if words.is_over else PALE)
        for index, line in enumerate(wrap(words.move, self.width, _MOST_MOVE_LINES)):
            write(image, line, _MARGIN, _LINE + 5 + index * LINE, PALE)
        if self.scene.has_board:
            left = (image.width - self.painter.size[0]) // 2
            image.paste(self.painter.paint(state), (left, self.board_top))
        image.paste(panels_picture(words.panels, self.width), (_MARGIN, self.panels_top))
        return image
