"""Searches for boards that are fair in play, or that handicap a seat by a chosen amount.

Play costs thousands of times more than a heuristic. So we first play on random boards and fit a linear model
of what each piece on each tile is worth to the first seat. Then, in rounds, we play on the best boards and
adjust them by that model. The results are confirmed on fresh seeds.
"""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ludolab.arena.episodes import Series, play
from ludolab.core.diagnostics import InputError, LudolabError, file_error
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.generation.boards.moves import new_mutator, random_layouts
from ludolab.generation.boards.runs import Aim, Runs, ScoredBoard, distinct
from ludolab.generation.boards.spec import Board, Spec
from ludolab.measures.estimates import proportion
from ludolab.measures.outcomes import win_shares
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.semantics.board import HOLE

_SURVEY_BOARDS = 320
# Episodes for a board in the survey and in a round, as shares of those that confirm one.
_SURVEY_SHARE, _ROUND_SHARE = 0.01, 0.25
_MOST_ROUNDS = 12
_TOLERANCE = 1.3  # standard errors
_STEP_SIZE = 0.6  # the share of a miss to correct; the model underestimates, so all of it would overshoot
_MOST_ON_A_MAP = 9  # one digit
_COIN_VARIANCE = 0.25
_PIECE_SPREAD, _BOARD_SPREAD = 0.015, 0.05  # prior deviations of a piece's effect and of the residual


@dataclass(frozen=True)
class Trial:
    """How a board is played, and the result that is wanted."""

    game: SgdlGame
    agent: Agent
    budget: int
    episodes: int  # that confirm each board
    wanted: float  # the first seat's share of wins


@dataclass(frozen=True)
class _Match:
    board: Board
    episodes: int
    seed: int


def level_text(game: SgdlGame, board: Board) -> str:
    """The game's own map, with each kind's counts as the layer of the cell attribute of that name."""
    assert game.drawing
    layers = dict(game.drawing.layers)
    for kind in board.spec.kinds:
        cells = [[HOLE] * len(row) for row in game.drawing.rows]
        for tile, pieces in zip(board.tiles, board[kind], strict=True):
            cells[tile.row][tile.column] = str(pieces)
        layers[kind] = tuple(map("".join, cells))
    return replace(game.drawing, layers=layers).text(game.tiling == "hex")


def playable_game(game: Game, spec: Spec) -> SgdlGame:
    """Return the game, or raise `InputError` if it cannot be played on this specification's boards."""

    def error(why: str, hint: str) -> InputError:
        line = spec.play.line if spec.play else 0
        return file_error(spec.text.file, f"{game.name} cannot be played on this board: {why}", hint, line)

    if not isinstance(game, SgdlGame) or game.players != 2 or not game.drawing:
        raise error("it is not an SGDL game for two players with a map", "Name another game.")
    rows = game.drawing.rows
    cells = [(y, x) for y, row in enumerate(rows) for x, symbol in enumerate(row) if symbol != HOLE]
    if (game.tiling, cells) != (spec.grid.tiling, [tile[:2] for tile in spec.grid.tiles]):
        raise error("its map has another shape", f"Draw the same tiles in both, with {HOLE} for a gap there.")
    if missing := [kind for kind in spec.kinds if ("cell", kind) not in game.analysis.ontology.attributes]:
        raise error(f"its terrain has no {', '.join(missing)}", "Give it an attribute for each kind.")
    if any(layer.most > _MOST_ON_A_MAP for layer in spec.layers):
        raise error(f"a map holds up to {_MOST_ON_A_MAP} pieces a tile", "Lower `per-tile`.")
    return game


def _first_seat_shares(trial: Trial, match: _Match, progress: Progress) -> NDArray[np.float64]:
    level = Text("the generated board", level_text(trial.game, match.board))
    game = SgdlGame(replace(trial.game.source, levels=(level,)))
    series = Series(game, (trial.agent,) * 2, match.episodes, match.seed)
    return win_shares(play([series], budget=trial.budget, progress=progress))[:, 0]


class FairnessSearch:
    """`_played` holds, for each board, the first seat's share of the win in each episode."""

    def __init__(self, runs: Runs, trial: Trial) -> None:
        self.runs, self.trial = runs, trial
        self.episodes = 0
        self._played: dict[Board, list[float]] = {}

    def best(self, count: int) -> list[ScoredBoard]:
        runs, spec = self.runs, self.runs.job.spec
        starts = runs.best(count)
        if not starts[0].is_legal:
            return starts
        survey = random_layouts(spec, new_mutator(spec, child_seed(runs.seed, "survey")), _SURVEY_BOARDS)
        self._sample("Surveying", [Board.from_layout(spec, layout) for layout in survey], _SURVEY_SHARE)

        lineages = [[start] for start in starts]
        for number in range(_MOST_ROUNDS):
            if number:
                self._refine(lineages)
            self._sample(
                f"Tuning, round {number + 1}", self._undersampled(line[-1] for line in lineages), _ROUND_SHARE
            )
        # The best of many small samples is mostly lucky, so a leader must stay ahead in a large one.
        while undersampled := self._undersampled(
            leaders := [min(line, key=self._expected_miss) for line in lineages]
        ):
            self._sample("Racing", undersampled, _ROUND_SHARE)
        winners = distinct(sorted(leaders, key=self._expected_miss), count)
        fresh = self._play("Confirming", [one.board for one in winners], self.trial.episodes)
        return [
            replace(one, first_seat=proportion(shares)) for one, shares in zip(winners, fresh, strict=True)
        ]

    def _refine(self, lineages: Sequence[list[ScoredBoard]]) -> None:
        """If a lineage's latest board missed by more than its noise, adjust its best board again."""
        slopes, requests, moving = self._slopes(), [], []
        for line in lineages:
            miss, error = self._miss(line[-1])
            if abs(miss) > _TOLERANCE * error:
                best = min(line, key=self._expected_miss)
                others = [other[-1].board for other in lineages if other is not line]
                aim = Aim(best.board, slopes, -_STEP_SIZE * self._miss(best)[0])
                requests.append(self.runs.request(others, aim))
                moving.append(line)
        for line, found in zip(moving, self.runs.make(requests), strict=True):
            if found.is_legal:
                line.append(replace(found, curve=line[0].curve))

    def _undersampled(self, field: Iterable[ScoredBoard]) -> list[Board]:
        return [one.board for one in field if len(self._played.get(one.board, ())) < self.trial.episodes]

    def _miss(self, found: ScoredBoard) -> tuple[float, float]:
        """How far the first seat's share lay above the aim, and the standard error of that."""
        shares = self._played[found.board]
        return float(np.mean(shares)) - self.trial.wanted, math.sqrt(_COIN_VARIANCE / len(shares))

    def _expected_miss(self, found: ScoredBoard) -> float:
        return math.hypot(*self._miss(found))

    def _sample(self, stage: str, boards: Sequence[Board], effort: float) -> None:
        episodes = math.ceil(effort * self.trial.episodes)
        for board, shares in zip(boards, self._play(stage, boards, episodes), strict=True):
            self._played.setdefault(board, []).extend(shares)

    def _play(self, stage: str, boards: Sequence[Board], episodes: int) -> list[list[float]]:
        """Play on seeds that have not been used before."""
        matches = [
            _Match(board, episodes, child_seed(self.runs.seed, "play", self.episodes, index))
            for index, board in enumerate(boards)
        ]
        outcomes = self.runs.search.evaluate(
            stage, functools.partial(_first_seat_shares, self.trial), matches
        )
        self.episodes += episodes * len(boards)
        for outcome in outcomes:
            if outcome.failure:
                raise LudolabError(f"cannot play {self.trial.game.name} on this board: {outcome.failure}")
        return [outcome.value for outcome in outcomes]

    def _slopes(self) -> list[float]:
        """Bayesian linear regression of the first seat's share on the pieces.

        In the prior, the kinds on one tile are worth much the same: where a piece lies tends to matter most.
        """
        counts = np.array([board.counts for board in self._played], float)
        shares = np.array([np.mean(played) for played in self._played.values()])
        noise = np.array(
            [_COIN_VARIANCE / len(played) + _BOARD_SPREAD**2 for played in self._played.values()]
        )
        centred = counts - counts.mean(axis=0)
        features = centred.reshape(len(counts), -1)
        prior = _PIECE_SPREAD**2 * (0.25 * centred + centred.sum(axis=2, keepdims=True)).reshape(
            features.shape
        )
        covariance = features @ prior.T + 1.0 + np.diag(noise)  # the 1 is for the intercept
        # Rounded, so that a resumed search does not depend on the last bits of a matrix routine.
        slopes: list[float] = np.round(prior.T @ np.linalg.solve(covariance, shares - 0.5), 6).tolist()
        return slopes
