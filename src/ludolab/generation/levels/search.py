"""The search for a set of levels. It proposes, proves and measures them, and confirms a diverse selection."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ludolab.core.progress import Progress
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import Candidate, TrialResult, passed, run_trials, short_seed
from ludolab.generation.levels.generator import NOT_WON, QUICK_SHARE, LevelGenerator
from ludolab.generation.levels.proposals import Proposer, level_text
from ludolab.generation.levels.selection import MIN_NOVELTY, Level, LevelSelection
from ludolab.generation.levels.targets import Target
from ludolab.search.loop import Search

_LEAST_BATCH, _MOST_BATCH = 2, 24
_SEARCH_SHARE = 0.8  # the share of a time budget that is not kept for confirming
_NO_CHALLENGE = 1.0  # added to the miss of a level that is won without trying, or in a few ticks


@dataclass(frozen=True)
class LevelEvaluator:
    """Tests and measures levels. A level's fitness is minus its distance from the target."""

    generator: LevelGenerator
    target: Target
    budget: int
    max_ticks: int | None

    @property
    def tolerance(self) -> float:
        """The largest miss that still meets the target."""
        return self.target.tolerance or 0.0

    def attempt(self, candidate: Candidate, progress: Progress, full_budget: bool) -> TrialResult:
        game = self.generator.build(candidate.source)
        options = RunOptions(candidate.seed, self.budget, self.max_ticks, progress=progress, attempts=1)
        proof, is_challenge = self.generator.prove(game, options, full_budget)
        miss, figures = 0.0 if is_challenge or self.target.allows_trivial else _NO_CHALLENGE, proof.figures
        if self.target.tolerance is not None:
            figures = figures | self.target.measure(game, options, figures, thorough=False)
            miss += self.target.miss(figures)
        return replace(proof, fitness=-miss, figures=figures)

    def confirm(
        self, proofs: Mapping[str, TrialResult], candidate: Candidate, progress: Progress
    ) -> TrialResult:
        options = RunOptions(candidate.seed, self.budget, self.max_ticks, progress=progress, attempts=1)
        game = self.generator.build(candidate.source)
        proof = self.generator.improve(game, proofs[candidate.name], progress)
        figures = proof.figures | self.target.measure(game, options, proof.figures, thorough=True)
        return replace(proof, fitness=-self.target.miss(figures), figures=figures)


@dataclass
class _WinRate:
    """How often one kind of attempt has won a level."""

    tried: int = 0
    won: int = 0

    @property
    def chance(self) -> float:
        return (self.won + 1) / (self.tried + 2)


class LevelSearch:
    def __init__(self, evaluator: LevelEvaluator, count: int, seed: int, search: Search) -> None:
        generator = evaluator.generator
        self._evaluator, self._search = evaluator, search
        self._levels = LevelSelection(count, [generator.codes(example) for example in generator.examples])
        self._proposer = Proposer(generator, self._levels, evaluator.target.tolerance, seed)
        self._quick, self._full = _WinRate(), _WinRate()
        self._unproven: list[Candidate] = []  # not won quickly, and not yet tried with the full budget

    def run(self) -> list[Level]:
        """Find `count` diverse levels on target or, if the budget ends first, the nearest misses."""
        levels, tolerance = self._levels, self._evaluator.tolerance
        for size in self._search.batches("Making levels", self._batch_size, _SEARCH_SHARE):
            self._search.show("Making levels", len(levels.chosen), len(levels.chosen) + levels.missing)
            # Once there are enough spare levels on target, only novel ones are worth playing.
            hits = sum(level.miss <= 0 for level in levels.spare)
            self._prove(self._proposer.propose(size, only_novel=hits >= levels.missing), full_budget=False)
            self._choose(tolerance, MIN_NOVELTY)
            while levels.missing and self._unproven and self._retry_pays():
                self._retry_with_full_budget()
                self._choose(tolerance, MIN_NOVELTY)
            if not levels.missing:
                return levels.finish()
        while self._unproven and len(levels.spare) < levels.missing and not self._search.seconds:
            self._retry_with_full_budget()
        challenging = math.nextafter(_NO_CHALLENGE, 0)
        self._choose(tolerance, MIN_NOVELTY)
        self._choose(tolerance, 0, prefer_confirmed=True)
        for most_miss in (challenging, math.inf):
            self._choose(most_miss, MIN_NOVELTY, prefer_confirmed=True)
            self._choose(most_miss, 0, prefer_confirmed=True)
        return levels.finish()

    def _batch_size(self) -> int:
        """Enough candidates to give the missing levels, at the success rate so far."""
        missing, found = self._levels.missing, len(self._levels.chosen)
        tries_a_level = (self._search.asked + 1) / (found + 1)
        most = min(2 * (missing + found + 1), self._search.widened(_MOST_BATCH))
        return min(max(round(missing * tries_a_level), _LEAST_BATCH), most)

    def _retry_pays(self) -> bool:
        """Whether a retry with the full budget wins more levels for its cost than a new quick attempt."""
        return self._full.chance / QUICK_SHARE > self._quick.chance

    def _retry_with_full_budget(self) -> None:
        size = min(max(self._levels.missing, _LEAST_BATCH), _MOST_BATCH)
        self._unproven, latest = self._unproven[:-size], self._unproven[-size:]
        self._prove(latest, full_budget=True)

    def _prove(self, batch: list[Candidate], full_budget: bool) -> None:
        evaluator, levels = self._evaluator, self._levels
        stage, rate = ("Proving again", self._full) if full_budget else ("Proving", self._quick)
        attempt = functools.partial(evaluator.attempt, full_budget=full_budget)
        results = run_trials(self._search, stage, attempt, batch, needed=0 if levels.best(1) else 1)
        won = [
            Level(one, result, evaluator.generator.codes(level_text(one))) for one, result in passed(results)
        ]
        lost = [one for one, result in results if result.rejected == NOT_WON]
        rate.won += len(won)
        rate.tried += len(won) + len(lost)
        levels.spare += won
        self._proposer.learn(won)
        if not full_budget:
            self._unproven += lost

    def _choose(self, most_miss: float, distance: float, prefer_confirmed: bool = False) -> None:
        """Choose levels that miss by at most `most_miss` on fresh seeds, and are over `distance` apart."""
        while True:
            offered = [level for level in self._levels.spare if level.miss <= most_miss]
            offered.sort(key=lambda level: (prefer_confirmed and not level.is_confirmed, level.miss))
            shortlist = self._levels.shortlist(offered, distance)
            waiting = [level for level in shortlist if not level.is_confirmed]
            if not waiting or not self._confirm(waiting):
                return self._levels.choose([level for level in shortlist if level.is_confirmed])

    def _confirm(self, waiting: list[Level]) -> bool:
        """Measure levels on fresh seeds. False if there was no time left for any."""
        levels, by_name = self._levels, {level.candidate.name: level for level in waiting}
        fresh = [replace(one.candidate, seed=short_seed(one.candidate.seed, "confirm")) for one in waiting]
        needed = 0 if any(level.is_confirmed for level in levels.chosen + levels.spare) else 1
        proofs = {name: level.result for name, level in by_name.items()}
        confirm = functools.partial(self._evaluator.confirm, proofs)
        results = run_trials(self._search, "Confirming", confirm, fresh, needed)
        for candidate, result in results:
            level = by_name[candidate.name]
            if result.rejected:
                levels.spare.remove(level)
                continue
            miss = -(result.fitness or 0.0) + _NO_CHALLENGE * (level.miss >= _NO_CHALLENGE)
            proof = result if result.script else level.result  # a released search stored it only once
            level.result = replace(proof, fitness=-miss, figures=level.result.figures | result.figures)
            level.is_confirmed = True
        return bool(results)
