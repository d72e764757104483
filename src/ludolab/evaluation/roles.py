"""Teams that the rules deal during play, such as hidden roles. A seat's team is the one in which it ends."""

import ctypes
from collections.abc import Sequence
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.agents import agent
from ludolab.arena.episodes import Series, play
from ludolab.arena.tracing import recordings
from ludolab.core.game import FAULTY, Game
from ludolab.evaluation.run_options import RunOptions
from ludolab.sgdl import tree
from ludolab.sgdl.game import SgdlGame

_PILOT_EPISODES, _PILOT_TICKS = 200, 2000


def deals_teams(game: Game) -> bool:
    return isinstance(game, SgdlGame) and bool(game.program.team) and not game.program.seat_teams


def dealt_teams(game: Game) -> list[int]:
    """The numbers of the teams in which players end some random episodes, if there are several."""
    if not deals_teams(game):
        return []
    series = Series(game, (agent("random"),) * game.players, _PILOT_EPISODES)
    table = play([series], max_ticks=_PILOT_TICKS, actions=True).filter(~pl.col("ending").is_in(FAULTY))
    found: list[int] = np.unique(_final_teams(game, table)).tolist()
    return found if len(found) > 1 else []


def numbering(game: Game) -> str:
    """A sentence that tells a reader which team is which."""
    [rule] = cast(SgdlGame, game).analysis.rules.all(tree.Teams)
    line = game.source.rules.content.split("\n")[rule.span.line - 1].partition("#")[0].strip()
    return f"The teams are numbered by `{line}`."


def play_with_teams(stage: str, series: Sequence[Series], options: RunOptions) -> pl.DataFrame:
    """If the rules deal the teams, the table also has a column `team_N` for each seat."""
    if not deals_teams(game := series[0].game):
        return options.play(stage, series)
    table = options.play(stage, series, actions=True)
    columns = {f"team_{seat}": teams for seat, teams in enumerate(_final_teams(game, table).T)}
    return table.drop("actions").with_columns(**columns)


def _final_teams(game: Game, table: pl.DataFrame) -> NDArray[np.int64]:
    """[episode, seat], by playing the recorded actions again."""
    team_of = cast(SgdlGame, game).engine.function("team", ctypes.c_int64, 1)
    teams = np.empty((len(table), game.players), np.int64)
    for row, (level, seed, materials, actions) in zip(teams, recordings(game, table), strict=False):
        state = level.start(seed, materials)
        for action in actions.tolist():
            level.native.step(state.address, action)
        row[:] = [team_of(level.model.game, state.address, seat) for seat in range(game.players)]
    return teams
