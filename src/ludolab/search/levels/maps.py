"""Maps for an SGDL game with a board."""

import functools
from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np

from ludolab.agents import agent
from ludolab.arena.episodes import Series, play
from ludolab.core.diagnostics import InputError, Reporter, Span, UsageError, has_errors
from ludolab.core.game import Ending, Game
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.search.candidates import Rejected, Verdict
from ludolab.search.levels.grid import Cell, Grid, Mask, cells
from ludolab.search.screening import checked
from ludolab.search.scripts import Script
from ludolab.sgdl import tree
from ludolab.sgdl.checker import check
from ludolab.sgdl.semantics.analysis import analyse
from ludolab.sgdl.semantics.board import HOLE, OPEN, Drawing, lines_of, read_map

_UNSEEN_SHARE = (0.04, 0.14)  # of the board, for the symbols that the game's own map does not use
_CLUSTER_CHANCE = 0.55
_STRAY = 0.2  # how far a seat's forces move from where the game puts them, as a share of the side
_PROOF_EPISODES = 20


class Maps:
    """A map is a grid of tokens here: a cell's symbol, then its digit in each layer."""

    judges = (agent("aggressive"),)
    episodes = 4000

    def __init__(self, source: Source, shape: tuple[int, int] | None, max_ticks: int | None) -> None:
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
        self._shape, self._max_ticks, self._hexagonal = shape, max_ticks, program.grid.hexagonal
        self._excused = {warning.message for warning in found}
        self._layers = tuple(drawings[0].layers)
        self._examples = [_tokens(drawing) for drawing in drawings if tuple(drawing.layers) == self._layers]
        self.examples = tuple(drawing.text(self._hexagonal) for drawing in drawings)
        entries = [entry for legend in rules.all(tree.Legend) for entry in legend.entries]
        self._symbols = tuple(entry.symbol for entry in entries)
        self._owned = [entry.symbol for entry in entries if any(item.owner for item in entry.contents)]
        self._twins = _twins(entries) if self.players == 2 else {}
        self.methods = {"free": 0.3, **({"mirrored": 1} if self._twins or not self._owned else {})}

    def make(self, method: str, rng: Random) -> str:
        model = rng.choice(self._examples)
        picks = (
            np.arange(new) * old // new
            for new, old in zip(self._shape or model.shape, model.shape, strict=True)
        )
        grid = np.where(_symbols(model[np.ix_(*picks)]) == HOLE, HOLE * (1 + len(self._layers)), self._bare)
        half = np.ones(grid.shape, bool)
        if method == "mirrored":
            order = np.arange(grid.size).reshape(grid.shape)
            half = (order <= self._turned(order)) & (grid == self._turned(grid))
        self._place_forces(model, grid, rng, mirrored=method == "mirrored")
        self._place_land(model, grid, half, rng)
        if method == "mirrored":
            copies = self._turned(half) & ~half & (grid == self._bare)
            grid[copies] = self._turned(grid)[copies]
        return self._text(grid)

    def alter(self, level: str, rng: Random) -> str:
        """A few pairs of near cells change places, which can make up for the first move."""
        grid = self._grid(level).copy()
        movable = cells((grid != self._bare) & ((_symbols(grid) != HOLE) | (not self._symbols)))
        for cell in rng.choices(movable, k=rng.randint(1, 4)) if movable else ():
            other = _nearest(grid == self._bare, np.add(cell, (rng.gauss(0, 2), rng.gauss(0, 2)))) or cell
            grid[cell], grid[other] = grid[other], grid[cell]
        return self._text(grid)

    def distance(self, one: str, other: str) -> float:
        first, second = self._grid(one), self._grid(other)
        if first.shape != second.shape:
            return 1.0
        return float((first != second).sum() / max(((first != self._bare) | (second != self._bare)).sum(), 1))

    def build(self, source: Source) -> Game:
        return checked(source, self._excused)

    def prove(self, game: Game, seed: int, progress: Progress, patient: bool) -> Verdict:
        """No one episode proves a map. It must set up, and give a game of some length."""
        series = Series(game, self.judges * game.players, _PROOF_EPISODES, seed)
        played = play([series], max_ticks=self._max_ticks, actions=True, progress=progress)
        if played["ending"].is_in([Ending.FAULT.value, Ending.OVERFLOW.value]).any():
            raise Rejected("a rule cannot be carried out on it")
        typical = played.sort("ticks", maintain_order=True).row(_PROOF_EPISODES // 2, named=True)
        is_challenge = typical["ticks"] > 2 * game.players
        return Verdict(
            None, float(is_challenge), script=Script.of(typical), agents=[self.judges[0].name] * game.players
        )

    @property
    def _bare(self) -> str:
        return OPEN * (1 + len(self._layers))

    def _turned(self, grid: Grid) -> Grid:
        """The board as the other seat sees it. An odd number of rows of hexes can only be flipped."""
        return grid[::-1] if self._hexagonal and len(grid) % 2 else grid[::-1, ::-1]

    def _place_forces(self, model: Grid, grid: Grid, rng: Random, mirrored: bool) -> None:
        """Each owned symbol, near where the model has it. All stray the same way, to keep their formation."""
        scale = (np.array(grid.shape) - 1) / np.maximum(np.array(model.shape) - 1, 1)
        stray = np.array([rng.gauss(0, _STRAY * side) for side in grid.shape])
        middle = (np.array(grid.shape) - 1) / 2
        for cell in cells(np.isin(_symbols(model), list(self._twins) if mirrored else self._owned)):
            aim = cell * scale
            toward = np.sign(middle - aim + 0.25)
            aim += toward * np.minimum(
                np.abs(stray),
                np.maximum(np.abs(middle - aim) / 2, np.abs(stray) * (np.abs(middle - aim) < 2)),
            )
            free = grid == self._bare
            if mirrored:
                order = np.arange(grid.size).reshape(grid.shape)
                free &= self._turned(free) & (order != self._turned(order))
            if spot := _nearest(free, aim + [rng.gauss(0, 0.5) for _ in aim]):
                token = str(model[cell])
                grid[spot] = token
                if mirrored:
                    self._turned(grid)[spot] = self._twins[token[0]] + token[1:]

    def _place_land(self, model: Grid, grid: Grid, half: Mask, rng: Random) -> None:
        """The model's unowned tokens in about its shares, and some of any that it leaves out, in clusters."""
        land = model[~np.isin(_symbols(model), [*self._owned, HOLE]) & (model != self._bare)]
        shares = {token: count / model.size for token, count in Counter(land.tolist()).items()}
        unseen = [one for one in self._symbols if one not in self._owned and one not in _symbols(land)]
        unseen = unseen or (
            [] if shares else [HOLE]
        )  # a game with no scenery can still have its shape changed
        shares |= {one + self._bare[1:]: rng.uniform(*_UNSEEN_SHARE) / len(unseen) for one in unseen}
        for token, share in shares.items():
            aim = None
            for _ in range(int(share * half.sum() * rng.uniform(0.8, 1.2) + rng.random())):
                free = half & (grid == self._bare)
                if free.any():
                    near = aim is not None and rng.random() < _CLUSTER_CHANCE
                    aim = (
                        _nearest(free, np.add(aim, (rng.gauss(0, 1), rng.gauss(0, 1))))
                        if near
                        else rng.choice(cells(free))
                    )
                    grid[aim] = token

    def _text(self, grid: Grid) -> str:
        symbols, *layers = (
            tuple("".join(token[depth] for token in row) for row in grid.tolist())
            for depth in range(len(self._bare))
        )
        return Drawing(symbols, dict(zip(self._layers, layers, strict=True))).text(self._hexagonal)

    def _grid(self, level: str) -> Grid:
        return _read(level, self._symbols, self._layers)


@functools.lru_cache(1024)
def _read(level: str, symbols: tuple[str, ...], layers: tuple[str, ...]) -> Grid:
    drawing = read_map(lines_of(level), symbols, layers, Reporter("", level), Span())
    return _tokens(drawing or Drawing((OPEN,)))


def _tokens(drawing: Drawing) -> Grid:
    planes = zip(drawing.rows, *drawing.layers.values(), strict=True)
    return np.array([list(map("".join, zip(*rows, strict=True))) for rows in planes])


def _symbols(grid: Grid) -> Grid:
    return grid.astype("U1")


def _nearest(free: Mask, aim: np.typing.ArrayLike) -> Cell | None:
    room = cells(free)
    return room[np.abs(np.subtract(room, aim)).sum(axis=1).argmin()] if room else None


def _twins(entries: list[tree.LegendEntry]) -> dict[str, str]:
    """For each symbol of the first seat, the one that gives the second the same. Empty unless all pair."""

    def for_seat(entry: tree.LegendEntry, seat: int) -> tuple[tree.Create, ...]:
        return tuple(replace(item, owner=item.owner and tree.Literal(seat)) for item in entry.contents)

    owned = [entry for entry in entries if any(item.owner for item in entry.contents)]
    symbols = {entry.contents: entry.symbol for entry in owned}
    twins = {
        entry.symbol: symbols[for_seat(entry, 2)]
        for entry in owned
        if entry.contents == for_seat(entry, 1) and for_seat(entry, 2) in symbols
    }
    return twins if 2 * len(twins) == len(owned) else {}
