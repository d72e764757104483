"""Self-play: the episodes of a game in which one agent takes every seat."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.arena.episodes import Series, default_max_ticks
from ludolab.arena.tracing import Forecast, Recording, Trace, forecast, recordings, trace
from ludolab.core.game import Game, Result
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.evaluation.roles import dealt_teams
from ludolab.evaluation.run_options import MOST_RECORDED, RunOptions
from ludolab.evaluation.sample_sizes import FORECAST_MOMENTS, SampleSize
from ludolab.measures import dynamics, outcomes
from ludolab.measures.usage import Usage, usage


@dataclass(frozen=True)
class SelfPlay:
    """Episodes are played when a metric first needs them, and then shared among the metrics."""

    game: Game
    agent: Agent
    sample: SampleSize
    options: RunOptions

    @lazy
    def battles(self) -> list[tuple[int, int]]:
        return outcomes.mixed_battles(self.game.materials, self.game.players)

    @lazy
    def episodes(self) -> pl.DataFrame:
        """Both sides have the mixed army, if the game has one. Otherwise materials are drawn at random."""
        mixed = outcomes.mixed_armies(self.game.materials, self.game.players)
        series = [self._series(self.sample.episodes, mixed)]
        return self.options.record(f"{self.agent.name} against itself", series)

    @lazy
    def balance_episodes(self) -> pl.DataFrame:
        if not self.battles:
            return self.episodes
        series = [self._series(self.sample.trials, battle) for battle in self.battles]
        return self.options.play(f"mixed against pure armies, by {self.agent.name}", series)

    @lazy
    def material_episodes(self) -> pl.DataFrame:
        """Every material against every other."""
        if not self.battles:
            return self.episodes
        return self.options.play(f"matchups, by {self.agent.name}", [self._series(self.sample.episodes)])

    @lazy
    def shares(self) -> NDArray[np.float64]:
        """[episode, seat]: the share of the win."""
        return outcomes.win_shares(self.episodes)

    @lazy
    def battle_wins(self) -> list[NDArray[np.bool_]]:
        return outcomes.mixed_wins(self.balance_episodes, self.battles)

    @lazy
    def material_shares(self) -> list[NDArray[np.float64]]:
        return outcomes.material_shares(self.material_episodes, len(self.game.materials))

    @lazy
    def matchups(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """For two players, by [episode, seat]: the material, and its share of the win."""
        episodes = self.material_episodes
        fielded, shares = outcomes.by_seat(episodes, "material").to_numpy(), outcomes.win_shares(episodes)
        shares[fielded[:, 0] == fielded[:, 1]] = 0.5  # over both seats, a mirror match is even
        return fielded, shares

    @lazy
    def recordings(self) -> list[Recording]:
        return recordings(self.game, self.episodes.head(MOST_RECORDED))

    @lazy
    def traces(self) -> list[Trace]:
        return [trace(recording) for recording in self.recordings]

    @lazy
    def turn_scores(self) -> list[NDArray[np.float64]]:
        """For each traced episode, scores [turn, seat]."""
        return [traced.scores[traced.turns] for traced in self.traces]

    @lazy
    def uncertainties(self) -> list[NDArray[np.float64]]:
        """For each of the first few episodes, the outcome's entropy at evenly spaced turns."""
        curves = self.options.once(f"tension, by {self.agent.name}", self._forecast)["uncertainty"]
        return [curve.to_numpy() for curve in curves]

    def _forecast(self) -> pl.DataFrame:
        limit = self.options.max_ticks or default_max_ticks(self.game)
        requests = []
        for recording, traced in zip(self.recordings[: self.sample.forecasts], self.traces, strict=False):
            turns = traced.turns
            spaced = np.linspace(0, len(turns) - 1, min(len(turns), FORECAST_MOMENTS)).round().astype(int)
            requests.append(Forecast(recording, turns[spaced], self.sample.rollouts, limit))
        progress = self.options.progress
        progress.begin(f"{self.game.name}: tension, by {self.agent.name}", len(requests))
        counted = self.options.workers.map(forecast, requests, progress)
        sides = len(dealt_teams(self.game) or outcomes.teams(self.game))
        return pl.DataFrame({"uncertainty": [dynamics.uncertainty(one, sides).tolist() for one in counted]})

    @lazy
    def usage(self) -> list[Usage]:
        fired = np.stack([traced.fired[:, 1 : 1 + self.game.players] for traced in self.traces])
        return usage(self.game.rules, fired)

    def of_winners(self, measure: Callable[[NDArray[np.float64], int], float]) -> list[float]:
        """A measure of the scores and the winning seat, for each traced episode.

        It is NaN with no sole winner, or if the score says nothing because it never moves.
        """
        won = outcomes.has_result(self.episodes, Result.WIN)
        return [
            measure(scores, int(seats.argmax())) if seats.sum() == 1 and np.ptp(scores) else np.nan
            for scores, seats in zip(self.turn_scores, won, strict=False)
        ]

    def _series(self, episodes: int, materials: tuple[int, ...] | None = None) -> Series:
        return Series(self.game, (self.agent,) * self.game.players, episodes, self.options.seed, materials)
