"""`train`: a strong player for a strategy game, learned from its rules alone."""

import os
from dataclasses import asdict, dataclass
from typing import Any

from ludolab.agents.expert import cache, training
from ludolab.agents.expert.agent import FAST, Expert
from ludolab.api.arguments import checked_seed
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.results import Report
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import Agent, Player
from ludolab.core.progress import Progress
from ludolab.evaluation.effort import effort_named
from ludolab.evaluation.training import TrainingRecord
from ludolab.measures.estimates import Estimate
from ludolab.report import training as presentation

FILE_NAME = "expert.npz"


@dataclass(frozen=True)
class Training(Report):
    """The agent `expert`, and a report on how it learned."""

    record: TrainingRecord

    name = "expert"

    def player(self, game: Game, budget: int) -> Player:
        return self.record.expert.player(game, budget)

    def prepared(self, game: Game, budget: int, progress: Progress) -> Agent:
        return self.record.expert

    def at(self, level: str, budget: int | None = None) -> Agent:
        """The agent at a level of skill: novice, intermediate, advanced, expert-fast or expert."""
        return self.record.expert.at(level, budget)

    @property
    def fast(self) -> Agent:
        """The expert with no search, for samples of thousands of games."""
        return self.at(FAST)

    @property
    def exploitability(self) -> Estimate | None:
        """The share of wins that the probe gained, if there was one. The true figure may be higher."""
        return self.record.gain

    def to_json(self) -> dict[str, Any]:
        record = self.record
        return {
            **super().to_json(),
            "game": record.game.name,
            "seed": record.seed,
            "effort": record.effort,
            "method": record.expert.method,
            "verdict": asdict(presentation.headline(record)),
            "curve": [{"episodes": episodes, **share.to_json()} for episodes, share in record.curve],
            "distinct_games": record.variety.to_json(),
            "exploitability": record.gain and record.gain.to_json(),
        }

    def summary(self) -> str:
        return presentation.summary(self.record)

    def html(self) -> str:
        return presentation.training_page(self.record)

    def files(self) -> dict[str, str | bytes]:
        return {**super().files(), FILE_NAME: self.record.expert.file_content()}


def as_expert(given: Training | Expert | PathLike | None) -> Expert | None:
    if isinstance(given, str | os.PathLike):
        return Expert.read(given)
    if given is None or isinstance(given, Expert):
        return given
    if not isinstance(given, Training):
        raise UsageError(f"start takes a trained expert or the path of its file, not {given!r}")
    return given.record.expert


def train(
    game: GameLike,
    *,
    seed: int = 0,
    effort: str = "default",
    start: Training | Expert | PathLike | None = None,
    probe: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Training:
    """Train an expert by self-play, unless the cache holds it. The result is an agent.

    Args:
        effort: "quick", "default" or "thorough". Each takes ten times as long as the one before.
        start: an expert for an earlier version of the game, or its file. That takes a quarter of the time.
        probe: also measure what a new learner can gain against the finished expert.
    """
    game, seed, progress = as_game(game), checked_seed(seed), progress or Progress()
    expert = cache.trained(game, seed, effort_named(effort).name, as_expert(start), workers, progress)
    probed = training.probe(game, expert, seed, effort, workers, progress) if probe else None
    return Training(TrainingRecord(game, expert, seed, effort, probed))
