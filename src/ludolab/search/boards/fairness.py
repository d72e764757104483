"""Boards judged by play: fair ones, or ones that handicap a seat by a chosen amount.

Play is thousands of times dearer than a heuristic, so it goes to learn what each piece on each tile is
worth to the first seat. The search aims at the wanted share of wins by that forecast, its boards race, and
the winners are confirmed on fresh seeds. Nothing here knows the game's rules.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ludolab.arena.building import build
from ludolab.arena.episodes import Series, play
from ludolab.core.diagnostics import LudolabError
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.measures.estimates import proportion
from ludolab.measures.outcomes import win_shares
from ludolab.search.boards.moves import new_mover, random_layouts
from ludolab.search.boards.runs import Aim, Found, Runs, distinct
from ludolab.search.boards.spec import Board

CANDIDATES_A_BOARD = 16
_SURVEY_BOARDS = 128
_GLANCE = 1 / 50  # of the confirming episodes, for a first look at a board
_RACE = (8, 4, 2)  # candidates left for each board wanted; their episodes double at each step
_COIN_VARIANCE = 0.25
_PIECE_SPREAD, _BOARD_SPREAD = 0.015, 0.05  # priors: what one piece is worth, and what no forecast foresees


@dataclass(frozen=True)
class Trial:
    """How a board is played, and what should come of it."""

    game: Game
    agent: Agent
    budget: int
    episodes: int  # that confirm each board
    wanted: float  # the first seat's share of wins


@dataclass(frozen=True)
class _Sitting:
    board: Board
    episodes: int
    seed: int


def level_text(board: Board) -> str:
    """The board as an SGDL level: a grid of numbers for each kind."""
    rows, columns = (1 + max(axis) for axis in list(zip(*board.tiles, strict=True))[:2])
    lines = []
    for kind in board.spec.kinds:
        cells = [["0"] * columns for _ in range(rows)]
        for tile, pieces in zip(board.tiles, board[kind], strict=True):
            cells[tile.row][tile.column] = str(pieces)
        lines += [f"layer {kind}", *("    " + " ".join(row) for row in cells)]
    return "\n".join(lines) + "\n"


def game_on(game: Game, board: Board) -> Game:
    level = Text(f"a board of {board.spec.name}", level_text(board))
    return build(replace(game.source, levels=(level,)))


def _first_seat_shares(trial: Trial, sitting: _Sitting, progress: Progress) -> NDArray[np.float64]:
    series = Series(game_on(trial.game, sitting.board), (trial.agent,) * 2, sitting.episodes, sitting.seed)
    return win_shares(play([series], budget=trial.budget, progress=progress))[:, 0]


class Playtest:
    """One search by play. `played` holds the first seat's share of each episode on each board."""

    def __init__(self, runs: Runs, trial: Trial) -> None:
        self.runs, self.trial = runs, trial
        self.episodes = 0
        self._played: dict[Board, list[float]] = {}

    def best(self, count: int) -> list[Found]:
        runs, spec = self.runs, self.runs.job.spec
        glance = max(2, round(self.trial.episodes * _GLANCE))
        survey = random_layouts(spec, new_mover(spec, child_seed(runs.seed, "survey")), _SURVEY_BOARDS)
        self._study("Surveying", [Board.from_layout(spec, layout) for layout in survey], glance)

        field: list[Found] = []
        for size in runs.search.batches("Aiming", 8):
            aim = self._aim()
            made = runs.make([runs.order(aim=aim) for _ in range(size)])
            self._study("Aiming", [one.board for one in made if one.is_legal], glance)
            field += made
        if not any(one.is_legal for one in field):
            return [max(field, key=lambda one: one.fitness)]

        for step, breadth in enumerate(_RACE, 1):
            field = self._nearest(field, breadth * count)
            self._study("Racing", [one.board for one in field], glance * 2**step)
        winners = self._nearest(field, count)
        fresh = self._play("Confirming", [one.board for one in winners], self.trial.episodes)
        return [
            replace(one, first_seat=proportion(shares)) for one, shares in zip(winners, fresh, strict=True)
        ]

    def _nearest(self, field: Sequence[Found], count: int) -> list[Found]:
        def miss(one: Found) -> float:
            return abs(float(np.mean(self._played[one.board])) - self.trial.wanted)

        return distinct(sorted((one for one in field if one.is_legal), key=miss), count)

    def _study(self, stage: str, boards: Sequence[Board], episodes: int) -> None:
        for board, shares in zip(boards, self._play(stage, boards, episodes), strict=True):
            self._played.setdefault(board, []).extend(shares)

    def _play(self, stage: str, boards: Sequence[Board], episodes: int) -> list[list[float]]:
        """Play on seeds that have not been used before."""
        sittings = [
            _Sitting(board, episodes, child_seed(self.runs.seed, "play", self.episodes, index))
            for index, board in enumerate(boards)
        ]
        outcomes = self.runs.search.evaluate(
            stage, functools.partial(_first_seat_shares, self.trial), sittings
        )
        self.episodes += episodes * len(boards)
        for outcome in outcomes:
            if outcome.failure:
                raise LudolabError(f"cannot play {self.trial.game.name} on this board: {outcome.failure}")
        return [outcome.value for outcome in outcomes]

    def _aim(self) -> Aim:
        """Bayesian linear regression of the first seat's share on the pieces.

        In the prior, the kinds on one tile are worth much the same: where a piece lies tends to matter most.
        """
        counts = np.array([board.counts for board in self._played], float)
        shares = np.array([np.mean(played) for played in self._played.values()])
        noise = np.array(
            [_COIN_VARIANCE / len(played) + _BOARD_SPREAD**2 for played in self._played.values()]
        )
        usual = counts.mean(axis=0)
        centred = counts - usual
        prior = _PIECE_SPREAD**2 * (0.25 * centred + centred.sum(axis=2, keepdims=True)).reshape(
            len(counts), -1
        )
        covariance = centred.reshape(len(counts), -1) @ prior.T + 1.0  # the 1 is for the intercept
        weights = np.linalg.solve(covariance + np.diag(noise), shares - 0.5)
        # Rounded, so that a resumed search does not hang on the last bits of a matrix routine.
        slopes = np.round(prior.T @ weights, 6)
        return Aim(
            slopes.tolist(), round(self.trial.wanted - 0.5 - weights.sum() + slopes @ usual.ravel(), 6)
        )
