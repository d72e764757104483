"""The search for a set of levels: propose, prove, measure, and confirm those that are unlike the rest."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from ludolab.core.files import Text
from ludolab.core.lazy import lazy
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.evaluation.conditions import Conditions
from ludolab.search.candidates import Candidate, Judged, Verdict, fingerprint, judged
from ludolab.search.levels.grid import Codes, distances
from ludolab.search.levels.targets import Target
from ludolab.search.levels.workshop import Workshop
from ludolab.search.loop import Search

UNLIKE = 0.3  # the distance that a level should keep from the others, and from the game's own
_BATCH = (4, 24)  # as many as there are levels wanted, within these bounds
_POOR_YIELD = 0.25  # of quick proofs, under which the failures get a patient one
_NO_CHALLENGE = 1.0  # added to the miss of a level that is won without trying, or in a few ticks
_PARENTS = 8


@dataclass(frozen=True)
class Brief:
    """All that a worker needs to judge a level. A verdict's fitness is minus its miss."""

    workshop: Workshop
    target: Target
    budget: int
    max_ticks: int | None

    def attempt(self, candidate: Candidate, progress: Progress, patient: bool = False) -> Verdict:
        game = self.workshop.build(candidate.source)
        proof = self.workshop.prove(game, candidate.seed, progress, patient)
        miss, figures = 0.0 if proof.fitness or self.target.allows_trivial else _NO_CHALLENGE, proof.figures
        if self.target.tolerance is not None:
            conditions = Conditions(candidate.seed, self.budget, self.max_ticks, progress=progress)
            figures = figures | self.target.measure(game, conditions, thorough=False)
            miss += self.target.miss(figures)
        return replace(proof, fitness=-miss, figures=figures)

    def confirm(self, candidate: Candidate, progress: Progress) -> Verdict:
        conditions = Conditions(candidate.seed, self.budget, self.max_ticks, progress=progress)
        figures = self.target.measure(self.workshop.build(candidate.source), conditions, thorough=True)
        return Verdict(None, -self.target.miss(figures), figures)


@dataclass
class LevelSearch:
    brief: Brief
    count: int
    seed: int
    search: Search
    _proven: dict[str, Judged] = field(default_factory=dict)  # by name; once confirmed, with those figures
    _confirmed: set[str] = field(default_factory=set)
    _crowded: dict[str, float] = field(default_factory=dict)  # the least distance found to a chosen level
    _seen: set[str] = field(default_factory=set)
    _tried: Counter[str] = field(default_factory=Counter)  # by method
    _kept: Counter[str] = field(default_factory=Counter)
    _quick_proofs: int = 0

    def run(self) -> list[Judged]:
        """`count` levels on target and unlike each other or, if the budget ends first, the nearest."""
        rng, chosen = Random(child_seed(self.seed, "levels")), list[Judged]()
        tolerance = self.brief.target.tolerance or 0.0
        for size in self.search.batches("Making levels", min(max(self.count, _BATCH[0]), _BATCH[1])):
            self._attempt([candidate for _ in range(size) for candidate in self._propose(rng)])
            chosen = self._extended(chosen, tolerance, UNLIKE)
            if len(chosen) == self.count:
                return chosen
        challenging = math.nextafter(_NO_CHALLENGE, 0)
        for most_miss, distance in (
            (tolerance, 0),
            (challenging, UNLIKE),
            (challenging, 0),
            (math.inf, UNLIKE),
            (math.inf, 0),
        ):
            chosen = self._extended(chosen, most_miss, distance, thrifty=True)
        return chosen

    def is_hit(self, verdict: Verdict) -> bool:
        return _miss(verdict) <= (self.brief.target.tolerance or 0)

    def _propose(self, rng: Random) -> list[Candidate]:
        """Methods that have come near the target are tried more. With a target, near misses are altered."""
        workshop, parents = self.brief.workshop, list[str]()
        methods = dict(workshop.methods)
        if self._proven:
            methods["alter"] = 0.05 if self.brief.target.tolerance is None else 1
        weights = [
            liking * ((self._kept[one] + 0.5) / (self._tried[one] + 1)) ** 2
            for one, liking in methods.items()
        ]
        [method] = rng.choices(list(methods), weights)
        if method == "alter":
            parent, _ = rng.choice(self._ranked()[:_PARENTS])
            level, parents = workshop.alter(level_text(parent), rng), [parent.name]
        else:
            level = workshop.make(method, rng)
        self._tried[method] += 1
        source = replace(workshop.source, levels=(Text("level.txt", level),))
        mark = fingerprint(source)
        if mark in self._seen:
            return []
        self._seen.add(mark)
        return [
            Candidate(
                replace(source, name=f"level-{mark}"),
                method,
                tuple(parents),
                child_seed(self.seed, mark) >> 16,
            )
        ]

    def _attempt(self, batch: list[Candidate]) -> None:
        verdicts = judged(self.search, "Proving", self.brief.attempt, batch)
        self._quick_proofs += sum(not verdict.rejected for _, verdict in verdicts)
        if self._quick_proofs < _POOR_YIELD * self._tried.total():
            unproven = [candidate for candidate, verdict in verdicts if verdict.rejected == "not won"]
            patiently = functools.partial(self.brief.attempt, patient=True)
            verdicts += judged(self.search, "Proving again", patiently, unproven)
        for candidate, verdict in verdicts:
            if not verdict.rejected:
                self._proven[candidate.name] = candidate, verdict
                self._kept[candidate.operator] += _miss(verdict) <= 2 * (self.brief.target.tolerance or 0)

    def _extended(
        self, chosen: list[Judged], most_miss: float, distance: float, thrifty: bool = False
    ) -> list[Judged]:
        """Add levels that miss by no more than this, also on fresh seeds, and keep this distance.

        If `thrifty`, one that is confirmed already goes before a more promising one that is not.
        """
        while True:
            offered = [one for one in self._ranked() if _miss(one[1]) <= most_miss]
            if thrifty:
                offered.sort(key=lambda one: one[0].name not in self._confirmed)
            hopefuls = self._unlike(chosen, offered, distance)
            waiting = [candidate for candidate, _ in hopefuls if candidate.name not in self._confirmed]
            if not waiting:
                return chosen + hopefuls
            self._confirm(waiting)

    def _confirm(self, candidates: list[Candidate]) -> None:
        fresh = [replace(one, seed=child_seed(one.seed, "confirm") >> 16) for one in candidates]
        for candidate, verdict in judged(self.search, "Confirming", self.brief.confirm, fresh):
            self._confirmed.add(candidate.name)
            original, proof = self._proven[candidate.name]
            if verdict.rejected:
                del self._proven[candidate.name]
            else:
                miss = _miss(verdict) + _NO_CHALLENGE * (_miss(proof) >= _NO_CHALLENGE)
                both = replace(proof, fitness=-miss, figures=proof.figures | verdict.figures)
                self._proven[candidate.name] = original, both

    def _ranked(self) -> list[Judged]:
        return sorted(self._proven.values(), key=lambda one: _miss(one[1]))

    def _unlike(self, chosen: list[Judged], offered: Iterable[Judged], distance: float) -> list[Judged]:
        """The first of those offered that fill the count, and are further than this from all before."""
        taken, picked, beside = self._beside(chosen), list[Judged](), list[Codes]()
        for candidate, verdict in offered:
            if len(chosen) + len(picked) == self.count:
                break
            if self._crowded.get(candidate.name, 1) <= distance:
                continue
            codes = self._codes(level_text(candidate))
            self._crowded[candidate.name] = distances(codes, taken).min() if len(taken) else 1
            if self._crowded[candidate.name] > distance and not (
                beside and distances(codes, np.array(beside)).min() <= distance
            ):
                picked.append((candidate, verdict))
                beside.append(codes)
        return picked

    def _beside(self, chosen: list[Judged]) -> Codes:
        """[level, cell] of the chosen levels, then the game's own."""
        texts = (*(level_text(one) for one, _ in chosen), *self.brief.workshop.examples)
        return np.array([self._codes(text) for text in texts])

    def novelties(self, chosen: list[Judged]) -> list[float]:
        """Each level's distance from the nearest other, new or the game's own."""
        all_codes = self._beside(chosen)
        return [
            float(np.delete(distances(all_codes[n], all_codes), n).min(initial=1)) for n in range(len(chosen))
        ]

    @lazy
    def _codes(self) -> Callable[[str], Codes]:
        return functools.cache(self.brief.workshop.codes)


def level_text(candidate: Candidate) -> str:
    return candidate.source.levels[0].content


def _miss(verdict: Verdict) -> float:
    return -(verdict.fitness or 0.0)
