"""Measures a variant of a game with an expert that has adapted to it.

A player that has not adapted to a change misjudges it. Training afresh for every candidate would take too
long, so a candidate gets a short training that starts from the expert of a version near it, its *anchor*.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ludolab.agents.catalogue import LEARNED
from ludolab.agents.expert import training
from ludolab.agents.expert.agent import FAST, Expert
from ludolab.agents.expert.cache import trained
from ludolab.arena.episodes import Series
from ludolab.arena.workers import Workers
from ludolab.balancing.base_evaluator import Trial
from ludolab.balancing.evaluator import Evaluator, NamedEstimates
from ludolab.balancing.parameters import Changes
from ludolab.core.game import Game
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.evaluation import worth
from ludolab.evaluation.barring import Option
from ludolab.evaluation.branching import Batch, play_batch
from ludolab.evaluation.effort import DEFAULT, Effort, Trainee
from ludolab.evaluation.metrics import family_of
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.measures.estimates import ERROR_RATE, Estimate, paired_change
from ludolab.measures.findings import Finding
from ludolab.measures.outcomes import mixed_armies
from ludolab.search.loop import Search

_ADAPTING, _ADAPTING_TO_ORDERS = 0.1, 0.2  # shares of the training. Forced purchases change a game more.
_SAMPLE_WORK = 2e6  # the most for one sample, at an effort of 1
_PILOT_EPISODES, _FEWEST_EPISODES = 10, 20
_BRANCH_WORK = 2  # times that of the episodes, for each card that is barred


@dataclass(frozen=True)
class ExpertTrial(Trial):
    anchor: Changes = field(default_factory=dict)  # the version at which the expert is trained afresh
    judge: int = 0  # which of two experts that train separately
    level: str = FAST
    metrics: tuple[str, ...] = ()  # only these, unless it is empty
    blunders: tuple[float, ...] = ()  # each seat's handicap while a card is barred


class CardWorth(NamedTuple):
    """What `evaluate` finds of a class that players play or buy."""

    loss: Estimate
    limits: tuple[float, float]
    is_faulty: bool


class Cards(NamedTuple):
    worth: Mapping[str, CardWorth]
    blunders: tuple[float, ...]


@dataclass
class ExpertEvaluator(Evaluator):
    """Its sample is the most that a trial plays: a costly game gets fewer episodes."""

    sizer: SampleSizer | None = None
    training: float = 0.0  # the work of an expert that is trained afresh
    seed: int = 0  # of the second expert. The first has that of `evaluate`, whose cache then serves both.
    effort: Effort = DEFAULT
    cards: Sequence[str] = ()  # the classes whose worth is measured by barring them
    outplayed_by: str | None = None  # an agent that surely beats the expert

    def doubts(self) -> list[Finding]:
        detail = "The advice may not hold for good players. --effort thorough trains the expert for longer."
        return [Finding("warning", f"{self.outplayed_by} beats the expert in this game.", detail)] * bool(
            self.outplayed_by
        )

    def method(self, evaluations: int) -> str:
        return (
            f"{self._solving_method(evaluations)} An expert adapted to each candidate. The values before and "
            "after the changes come from two experts that were trained afresh on each version, in games that "
            "had no part in choosing the changes. The 95% intervals hold what either expert finds."
        )

    def measure_cards(self, search: Search, stage: str, changes: Changes) -> Cards:
        """The experiment of `evaluate`, on the game with some changes."""
        workers = Workers(search.workers.count)  # threads, also where a cluster's worker runs it

        def experiment(changes: Changes, progress: Progress) -> dict[str, Any]:
            assert self.sizer
            options = RunOptions(
                self.seed, self.budget, self.max_ticks, workers, progress, effort=self.effort
            )
            judges, sizer = [self._trainee(0), self._trainee(1)], replace(self.sizer, episodes=None)
            planned = worth.Experiment.of(self.variant(changes), judges, sizer, options)
            found = planned.measure(worth.WORK * self.effort.scale)
            rows = {
                one.option.name: (
                    one.loss,
                    worth.limits(one, found),
                    one.standing in ("too strong", "too weak"),
                )
                for one in found
                if one.option.sort == "class" and one.option.name in self.cards
            }
            return {"worth": rows, "blunders": planned.blunders}

        [outcome] = search.evaluate(stage, experiment, [changes])
        if outcome.failure:
            raise self._failure(outcome.failure).error
        rows = outcome.value["worth"].items()
        found = {
            name: CardWorth(Estimate.from_json(one), tuple(ends), flag) for name, (one, ends, flag) in rows
        }
        # A class that nobody can ever choose is worth nothing. That is a fault only if a fix has caused it.
        unused = CardWorth(Estimate.exactly(0), next((one.limits for one in found.values()), (0, 1)), False)
        return Cards(dict.fromkeys(self.cards, unused) | found, tuple(outcome.value["blunders"]))

    def _trainee(self, judge: int) -> Trainee:
        return Trainee(FAST, None, child_seed(self.seed, "judge") if judge else 0, self.training)

    def _fresh(self, game: Game, judge: int, progress: Progress) -> Expert:
        return trained(game, self._trainee(judge).seed, self.training, None, 1, progress)

    def _wanted(self, trial: Trial) -> Sequence[str]:
        return getattr(trial, "metrics", ()) or self.metrics

    def _self_play(self, trial: Trial, progress: Progress) -> SelfPlay:
        trial = trial if isinstance(trial, ExpertTrial) else ExpertTrial(**vars(trial), anchor=trial.changes)
        game = self.variant(trial.changes)
        expert = self._fresh(self.variant(trial.anchor), trial.judge, progress)
        if trial.changes != trial.anchor:
            expert = training.adapted(expert, game, trial.seed, _ADAPTING * self.training, progress)
        options = RunOptions(trial.seed, self.budget, self.max_ticks, progress=progress)
        return self._sized(SelfPlay(game, expert.at(trial.level), self.samples[0], options), trial.effort)

    def _sized(self, played: SelfPlay, effort: int) -> SelfPlay:
        """Experts' games may be much shorter than the random ones by which the sizer goes."""
        assert self.sizer
        episodes = self.samples[0].episodes
        if not self.sizer.episodes:
            pilot = Series(played.game, (played.agent,) * played.game.players, _PILOT_EPISODES)
            ticks = max(float(played.options.play("a pilot", [pilot])["ticks"].to_numpy().mean()), 1)
            cost = ticks * self.sizer.tick_cost(self._trainee(0))
            episodes = min(max(int(_SAMPLE_WORK * self.effort.scale / cost), _FEWEST_EPISODES), episodes)
        sample = replace(self.samples[0], episodes=episodes, trials=max(episodes // 4, 1))
        return replace(played, sample=sample.times(effort))

    def _ordered_play(self, trial: Trial, played: SelfPlay) -> SelfPlay:
        """The expert first learns to use the units that it would not buy."""
        ordered, expert = super()._ordered_play(trial, played), played.agent
        assert isinstance(expert, Expert)
        if expert.skill == FAST:
            work = _ADAPTING_TO_ORDERS * self.training
            expert = training.adapted(expert, ordered.game, trial.seed, work, played.options.progress)
        return self._sized(replace(ordered, agent=expert), trial.effort)

    def _experiments(self, trial: Trial, played: SelfPlay, wanted: Sequence[str]) -> NamedEstimates:
        yield from super()._experiments(trial, played, wanted)
        assert isinstance(played.agent, Expert)
        for name in wanted:
            level, _, metric = name.partition(".")
            if level in LEARNED:  # it would otherwise be trained afresh for each candidate
                yield name, self._registry[metric].estimate(replace(played, agent=played.agent.at(level)))
        if cards := [name.partition(".")[2] for name in wanted if family_of(name) == "loss"]:
            blunders = getattr(trial, "blunders", ()) or (0.0,) * self.players
            yield from self._losses(played, cards, blunders)

    def _losses(self, played: SelfPlay, cards: Sequence[str], blunders: tuple[float, ...]) -> NamedEstimates:
        game, options = played.game, played.options
        episodes = max(played.sample.episodes // (1 + _BRANCH_WORK * len(cards)) // len(game.levels), 2)
        barred, quotas = [Option("class", name) for name in cards], np.full(len(cards), episodes)
        rules = blunders, mixed_armies(game.materials, game.players), options.max_ticks
        batches = (
            Batch(level, barred, played.agent, None, *rules, child_seed(options.seed, n), episodes, quotas)
            for n, level in enumerate(game.levels)
        )
        trials = np.concatenate([play_batch(batch, options.progress)[0] for batch in batches])
        for name, own in zip(cards, np.moveaxis(trials, -1, 0), strict=True):
            counts = (own["offered"] > 0) & ~np.isnan(own["loss"])
            # The seats of one episode share its luck, so together they make one observation.
            totals, seats = np.where(counts, own["loss"], 0).sum(axis=1), counts.sum(axis=1)
            losses = totals[seats > 0] / seats[seats > 0]
            yield f"loss.{name}", paired_change(0 * losses, losses, ERROR_RATE, of_rate=True)
