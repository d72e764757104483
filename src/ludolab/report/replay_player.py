"""Encodes states as compact frames for `static/board.js`, and makes the HTML block that plays them."""

import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from ludolab.arena.tracing import Recording
from ludolab.core.events import TALLY_COLUMNS, EventLog
from ludolab.core.game import Game, State
from ludolab.report.appearance import BOARD, Drawing, Label, seat_colour
from ludolab.report.cell_notes import CellNotes, Note
from ludolab.report.commentary import Comment, commented
from ludolab.report.draw_list import CELL
from ludolab.report.page import render
from ludolab.report.scene import Boxes, Scene, View, status, step_milliseconds
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.onlooker import seen
from ludolab.sgdl.state import SgdlState
from ludolab.sgdl.wording import wording_of

MAX_REPLAY_BYTES = 4 * 2**20
_GLYPH_UNITS = 900
_MIXERS = np.array(
    [0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x27D4EB2F165667C5, 1], np.uint64
)


class Sent(NamedTuple):
    """What the page has from the frames so far."""

    boxes: Boxes = np.empty((0, 5), np.int32)
    facts: Mapping[str, Any] = MappingProxyType({})
    notes: Mapping[int, Note] = MappingProxyType({})
    glyphs: int = 0


class FrameEncoder:
    """Turns one game's states into frames, each holding only what changed since the one before.

    To have frames say which rules fired, set the state's `header.log` to `encoder.log.address`.
    To go on from an earlier frame, put back what `sent` was then.
    """

    def __init__(self, game: Game, view: View | None = None) -> None:
        self.scene, self.sent = Scene(game, view), Sent()
        self._tally = np.zeros((len(game.rules), TALLY_COLUMNS), np.int32)
        self.log = EventLog(tally=self._tally.ctypes.data)
        self._notes = CellNotes(game) if isinstance(game, SgdlGame) and game.tiling else None

    def header(self) -> dict[str, Any]:
        """What a `Board` is made from."""
        scene, game = self.scene, self.scene.game
        wording = wording_of(game) if isinstance(game, SgdlGame) else None
        return {
            "width": scene.width * CELL,
            "height": scene.height * CELL,
            "cell": CELL,
            "glyphUnits": _GLYPH_UNITS,
            "background": BOARD,
            "zoom": scene.zoom,
            "stepMilliseconds": step_milliseconds(game),
            "rules": [{"line": rule.line, "text": rule.text} for rule in game.rules if scene.viewer is None],
            "hidesRules": scene.viewer is not None,
            "turnBased": not game.type.is_real_time,
            "seatColours": [seat_colour(seat) for seat in range(game.players)],
            "cells": scene.cells().tolist() if self._notes else [],
            "coordinates": self._notes.coordinates() if self._notes else [],
            "cardTexts": list(wording.card_texts().items()) if wording else [],
            "explanations": list(wording.explanations().items()) if wording else [],
        }

    def frame(self, state: State, comment: Comment | None = None) -> dict[str, Any]:
        scene, sent, boxes, comment = self.scene, self.sent, self.scene.boxes(state), comment or Comment()
        # Which rules fired could tell a seat what it did not see.
        fired = self._tally.sum(axis=1) * (scene.viewer is None)
        facts: dict[str, Any] = {
            "status": status(state, scene.viewer),
            "move": comment.move,
            "panels": scene.panels(state, of_pieces=False),
            "focus": [round(length * CELL) for length in scene.focus],
            "fired": [
                [rule, int(fired[rule])]
                for rule in np.flatnonzero(fired).tolist()
                if scene.game.rules[rule].sort != "creation"
            ],
        }
        notes = {}
        if self._notes and isinstance(state, SgdlState):
            facts["lastMove"] = self._notes.last_move(comment.direct or comment.later)
            notes = self._notes.of(seen(state, scene.viewer).view)
        frame = {name: value for name, value in facts.items() if sent.facts.get(name) != value}
        frame["edits"] = edits(sent.boxes, boxes)
        if changed := {cell: note for cell, note in notes.items() if sent.notes.get(cell) != note}:
            frame["notes"] = changed
        if comment.move and not scene.game.type.is_real_time:
            frame["entry"] = comment.seat, comment.move, comment.results
        if fresh := scene.glyphs[sent.glyphs :]:
            frame["glyphs"] = [flat_glyph(glyph) for glyph in fresh]
            frame["legend"] = [entry for entry in scene.legend.items() if entry[1] >= sent.glyphs]
        self.sent = Sent(boxes, facts, notes, len(scene.glyphs))
        self._tally[:] = self.log.count = 0
        return frame


def edits(old: Boxes, new: Boxes) -> list[list[int]]:
    """How to make the new boxes from the old, in order.

    Five numbers are a box. Fewer copy a run of old boxes: start and count, then any shift in x and y.
    """
    kept = _common_start(old, new)
    head, old, new = [[0, kept]] if kept else [], old[kept:], new[kept:]
    if not len(old) or not len(new):
        return [*head, *new.tolist()]
    old_keys, new_keys = old.astype(np.uint64) @ _MIXERS, new.astype(np.uint64) @ _MIXERS
    order, index = np.argsort(old_keys), np.arange(len(new))
    twin = order[np.minimum(np.searchsorted(old_keys[order], new_keys), len(old) - 1)]
    # A box that is found nowhere has most likely moved, and kept its place after the last one found.
    last_found = np.maximum.accumulate(np.where(old_keys[twin] == new_keys, index, -1))
    source = np.minimum(index + np.where(last_found < 0, 0, (twin - index)[last_found]), len(old) - 1)
    change = new - old.take(source, axis=0)
    is_new = (change[:, 0] | change[:, 3] | change[:, 4]) != 0
    shifts_apart = (np.diff(change[:, 1]) | np.diff(change[:, 2])) != 0
    starts = np.flatnonzero(np.append(True, is_new[1:] | is_new[:-1] | (np.diff(source) != 1) | shifts_apart))
    runs = np.column_stack(
        (kept + source[starts], np.diff(starts, append=len(new)), change[starts, 1:3])
    ).tolist()
    return head + [
        box if fresh else run if any(run[2:]) else run[:2]
        for run, box, fresh in zip(runs, new[starts].tolist(), is_new[starts].tolist(), strict=True)
    ]


def _common_start(old: Boxes, new: Boxes) -> int:
    """How many boxes two arrays begin with alike."""
    rows = min(len(old), len(new))
    differ = (old[:rows] != new[:rows]).ravel()
    return int(differ.argmax()) // old.shape[1] if differ.any() else rows


def flat_glyph(glyph: Drawing) -> list[list[str | int]]:
    """Each part as its colour, and then a polygon's x and y by turns, or a label's fields."""
    flat: list[list[str | int]] = []
    for colour, part in glyph:
        if isinstance(part, Label):
            start, points = [colour, part.words], [part.centre, complex(part.height, part.width)]
        else:
            start, points = [colour], list(part)
        lengths = (length for point in points for length in (point.real, point.imag))
        flat.append([*start, *(round(length * _GLYPH_UNITS) for length in lengths)])
    return flat


def replay_player(
    recording: Recording, title: str = "", caption: str = "", view: View | None = None, one_of: int = 1
) -> Markup:
    """A block that plays an episode. One too busy for a page is cut short, and says so.

    Args:
        one_of: how many such blocks share the page's room.
    """
    encoder, frames, size = FrameEncoder(recording.game, view), [], 0
    for state, comment in commented(recording, encoder.scene.viewer, encoder.log.address):
        frames.append(encoder.frame(state, comment))
        size += len(json.dumps(frames[-1], separators=(",", ":")))
        if size * one_of > MAX_REPLAY_BYTES and state.tick < len(recording.actions):
            caption += f" The first {state.tick:,} of {len(recording.actions):,} ticks are shown."
            break
    return render(
        "film.html", title=title, caption=caption, film={"header": encoder.header(), "frames": frames}
    )
