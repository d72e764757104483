"""Generates maps for an SGDL game with a board."""

from dataclasses import replace
from random import Random

import numpy as np

from ludolab.agents import agent
from ludolab.arena.episodes import Series
from ludolab.core.diagnostics import InputError, Reporter, Span, UsageError, has_errors
from ludolab.core.game import Game
from ludolab.core.source import Source
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import TrialResult
from ludolab.generation.levels.generator import LevelGenerator
from ludolab.generation.levels.grid import Codes, Grid, Shape, to_codes
from ludolab.generation.levels.map_layouts import MapDrawer
from ludolab.generation.playback import ActionScript
from ludolab.generation.screening import build_checked
from ludolab.sgdl import tree
from ludolab.sgdl.checker import check
from ludolab.sgdl.semantics.analysis import analyse
from ludolab.sgdl.semantics.board import OPEN, Drawing, lines_of, read_map

_PROOF_EPISODES = 20


class MapGenerator(LevelGenerator):
    default_agent = agent("aggressive")
    guarantee, sought, advice = "", "map that can be played", "Try another --size."

    def __init__(self, source: Source, shape: Shape | None) -> None:
        found = check(source)
        if has_errors(found):
            raise InputError(found)
        analyses = [analyse(source.rules, level) for level in source.levels or (None,)]
        program, rules = analyses[0].program, analyses[0].rules
        if program is None or program.grid is None:
            raise UsageError(f"{source.name} has no board, so it has no maps")
        blank = Drawing((OPEN * program.grid.columns,) * program.grid.rows)
        drawings = [analysis.drawing or blank for analysis in analyses]
        self.source, self.players = source, program.players
        self._shape = shape
        self._allowed_warnings = {warning.message for warning in found}
        self._layers = tuple(drawings[0].layers)
        self._grids = [_tokens(drawing) for drawing in drawings if tuple(drawing.layers) == self._layers]
        self.examples = tuple(drawing.text(program.grid.hexagonal) for drawing in drawings)
        entries = [entry for legend in rules.all(tree.Legend) for entry in legend.entries]
        self._symbols = tuple(entry.symbol for entry in entries)
        owned = [entry.symbol for entry in entries if any(item.owner for item in entry.contents)]
        scenery = [symbol for symbol in self._symbols if symbol not in owned]
        counterparts = _counterparts(entries) if self.players == 2 else {}
        self._drawer = MapDrawer(
            OPEN * (1 + len(self._layers)), program.grid.hexagonal, scenery, owned, counterparts
        )
        self.methods = {"free": 0.3, **({"mirrored": 1} if counterparts or not owned else {})}

    def make(self, method: str, rng: Random) -> str:
        return self._text(self._drawer.draw(rng.choice(self._grids), self._shape, rng, method == "mirrored"))

    def alter(self, level: str, rng: Random) -> str:
        return self._text(self._drawer.alter(self._grid(level), rng))

    def codes(self, level: str) -> Codes:
        return to_codes(self._grid(level), self._shape or self._grids[0].shape, self._drawer.bare)

    def build(self, source: Source) -> Game:
        return build_checked(source, self._allowed_warnings)

    def prove(self, game: Game, options: RunOptions, full_budget: bool) -> tuple[TrialResult, bool]:
        """A map cannot be won as a level is. It must only set up, and give games that do not end at once."""
        series = Series(game, (self.default_agent,) * game.players, _PROOF_EPISODES, options.seed)
        played = options.play("proof", [series], actions=True)
        typical = played.sort("ticks", maintain_order=True).row(_PROOF_EPISODES // 2, named=True)
        proof = TrialResult(script=ActionScript.of(typical), agents=[self.default_agent.name] * game.players)
        return proof, typical["ticks"] > 2 * game.players

    def _text(self, grid: Grid) -> str:
        symbols, *layers = (
            tuple("".join(token[depth] for token in row) for row in grid.tolist())
            for depth in range(1 + len(self._layers))
        )
        return Drawing(symbols, dict(zip(self._layers, layers, strict=True))).text(self._drawer.hexagonal)

    def _grid(self, level: str) -> Grid:
        drawing = read_map(lines_of(level), self._symbols, self._layers, Reporter("", level), Span())
        assert drawing  # it was drawn here
        return _tokens(drawing)


def _tokens(drawing: Drawing) -> Grid:
    planes = zip(drawing.rows, *drawing.layers.values(), strict=True)
    return np.array([list(map("".join, zip(*rows, strict=True))) for rows in planes])


def _counterparts(entries: list[tree.LegendEntry]) -> dict[str, str]:
    """Map each symbol of the first seat to the second seat's. Empty unless every owned symbol has a pair."""

    def for_seat(entry: tree.LegendEntry, seat: int) -> tuple[tree.Create, ...]:
        return tuple(replace(item, owner=item.owner and tree.Literal(seat)) for item in entry.contents)

    owned = [entry for entry in entries if any(item.owner for item in entry.contents)]
    symbols = {entry.contents: entry.symbol for entry in owned}
    counterparts = {
        entry.symbol: symbols[for_seat(entry, 2)]
        for entry in owned
        if entry.contents == for_seat(entry, 1) and for_seat(entry, 2) in symbols
    }
    return counterparts if 2 * len(counterparts) == len(owned) else {}
