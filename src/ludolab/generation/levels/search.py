"""The search for a set of levels: propose, prove, measure, and confirm those that are unlike the rest."""

import functools
import math
from dataclasses import dataclass, replace

from ludolab.core.progress import Progress
from ludolab.evaluation.conditions import Conditions
from ludolab.generation.candidates import Candidate, Verdict, judged, short_seed
from ludolab.generation.levels.collection import UNLIKE, Collection, Level, miss_of
from ludolab.generation.levels.proposals import Proposer, level_text
from ludolab.generation.levels.targets import Target
from ludolab.generation.levels.workshop import NOT_WON, QUICK_SHARE, Workshop
from ludolab.search.loop import Search

_LEAST_BATCH, _MOST_BATCH = 2, 24
_SEARCH_SHARE = 0.8  # of a budget in seconds; the rest is for confirming
_NO_CHALLENGE = 1.0  # added to the miss of a level that is won without trying, or in a few ticks


@dataclass(frozen=True)
class Brief:
    """All that a worker needs to judge a level. A verdict's fitness is minus its miss."""

    workshop: Workshop
    target: Target
    budget: int
    max_ticks: int | None

    @property
    def tolerance(self) -> float:
        """The largest miss that counts as a hit."""
        return self.target.tolerance or 0.0

    def attempt(self, candidate: Candidate, progress: Progress, patient: bool) -> Verdict:
        game = self.workshop.build(candidate.source)
        conditions = Conditions(candidate.seed, self.budget, self.max_ticks, progress=progress)
        proof, is_challenge = self.workshop.prove(game, conditions, patient)
        miss, figures = 0.0 if is_challenge or self.target.allows_trivial else _NO_CHALLENGE, proof.figures
        if self.target.tolerance is not None:
            figures = figures | self.target.measure(game, conditions, thorough=False)
            miss += self.target.miss(figures)
        return replace(proof, fitness=-miss, figures=figures)

    def confirm(self, candidate: Candidate, progress: Progress) -> Verdict:
        conditions = Conditions(candidate.seed, self.budget, self.max_ticks, progress=progress)
        figures = self.target.measure(self.workshop.build(candidate.source), conditions, thorough=True)
        return Verdict(None, -self.target.miss(figures), figures)


@dataclass
class _Tally:
    """How one kind of proof has fared."""

    tried: int = 0
    won: int = 0

    @property
    def chance(self) -> float:
        return (self.won + 1) / (self.tried + 2)


class LevelSearch:
    def __init__(self, brief: Brief, count: int, seed: int, search: Search) -> None:
        workshop = brief.workshop
        self._brief, self._search = brief, search
        self._levels = Collection(count, [workshop.codes(example) for example in workshop.examples])
        self._proposer = Proposer(workshop, self._levels, brief.target.tolerance, seed)
        self._quick, self._patient = _Tally(), _Tally()
        self._unproven: list[Candidate] = []  # not won quickly, and not yet tried patiently

    def run(self) -> list[Level]:
        """`count` levels on target and unlike each other or, if the budget ends first, the nearest."""
        levels, tolerance = self._levels, self._brief.tolerance
        for size in self._search.batches("Making levels", self._batch_size, _SEARCH_SHARE):
            self._search.show("Making levels", len(levels.chosen), len(levels.chosen) + levels.missing)
            # Without a target to come nearer to, more levels that are too alike would add nothing.
            hits = sum(level.miss <= 0 for level in levels.spare)
            self._prove(self._proposer.propose(size, only_unlike=hits >= levels.missing), patient=False)
            self._choose(tolerance, UNLIKE)
            while levels.missing and self._unproven and self._patience_pays():
                self._prove_patiently()
                self._choose(tolerance, UNLIKE)
            if not levels.missing:
                return levels.finish()
        while self._unproven and len(levels.spare) < levels.missing and not self._search.seconds:
            self._prove_patiently()
        challenging = math.nextafter(_NO_CHALLENGE, 0)
        self._choose(tolerance, UNLIKE)
        self._choose(tolerance, 0, thrifty=True)
        for most_miss in (challenging, math.inf):
            self._choose(most_miss, UNLIKE, thrifty=True)
            self._choose(most_miss, 0, thrifty=True)
        return levels.finish()

    def _batch_size(self) -> int:
        """As many as should yield the missing levels, going by those so far."""
        missing, found = self._levels.missing, len(self._levels.chosen)
        tries_a_level = (self._search.asked + 1) / (found + 1)
        most = min(2 * (missing + found + 1), self._search.widened(_MOST_BATCH))
        return min(max(round(missing * tries_a_level), _LEAST_BATCH), most)

    def _patience_pays(self) -> bool:
        """Whether a second attempt at a failure wins more levels for its cost than a first at a new one."""
        return self._patient.chance / QUICK_SHARE > self._quick.chance

    def _prove_patiently(self) -> None:
        size = min(max(self._levels.missing, _LEAST_BATCH), _MOST_BATCH)
        self._unproven, latest = self._unproven[:-size], self._unproven[-size:]
        self._prove(latest, patient=True)

    def _prove(self, batch: list[Candidate], patient: bool) -> None:
        brief, levels = self._brief, self._levels
        stage, tally = ("Proving again", self._patient) if patient else ("Proving", self._quick)
        judge, needed = functools.partial(brief.attempt, patient=patient), 0 if levels.best(1) else 1
        verdicts = judged(self._search, stage, judge, batch, needed)
        won = [
            Level(one, verdict, brief.workshop.codes(level_text(one)))
            for one, verdict in verdicts
            if not verdict.rejected
        ]
        lost = [one for one, verdict in verdicts if verdict.rejected == NOT_WON]
        tally.won += len(won)
        tally.tried += len(won) + len(lost)
        levels.spare += won
        self._proposer.learn(won)
        if not patient:
            self._unproven += lost

    def _choose(self, most_miss: float, distance: float, thrifty: bool = False) -> None:
        """Add levels that miss by no more than this, also on fresh seeds, and keep this distance.

        If `thrifty`, one that is confirmed already goes before a more promising one that is not.
        """
        while True:
            offered = [level for level in self._levels.spare if level.miss <= most_miss]
            offered.sort(key=lambda level: (thrifty and not level.is_confirmed, level.miss))
            hopefuls = self._levels.hopefuls(offered, distance)
            waiting = [level for level in hopefuls if not level.is_confirmed]
            if not waiting or not self._confirm(waiting):
                return self._levels.choose([level for level in hopefuls if level.is_confirmed])

    def _confirm(self, waiting: list[Level]) -> bool:
        """Measure levels on fresh seeds. False if there was no time left for any."""
        levels, by_name = self._levels, {level.candidate.name: level for level in waiting}
        fresh = [replace(one.candidate, seed=short_seed(one.candidate.seed, "confirm")) for one in waiting]
        needed = 0 if any(level.is_confirmed for level in levels.chosen + levels.spare) else 1
        verdicts = judged(self._search, "Confirming", self._brief.confirm, fresh, needed)
        for candidate, verdict in verdicts:
            level = by_name[candidate.name]
            if verdict.rejected:
                levels.spare.remove(level)
                continue
            miss = miss_of(verdict) + _NO_CHALLENGE * (level.miss >= _NO_CHALLENGE)
            level.verdict = replace(
                level.verdict, fitness=-miss, figures=level.verdict.figures | verdict.figures
            )
            level.is_confirmed = True
        return bool(verdicts)
