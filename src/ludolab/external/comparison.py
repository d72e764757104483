"""Compares two versions of a simulator on the same seeds."""

from dataclasses import dataclass

from ludolab.core.diagnostics import UsageError
from ludolab.evaluation.comparison import MetricChange
from ludolab.external.metrics import DRAWS, metrics_of_sides
from ludolab.external.playing import Sample
from ludolab.external.simulator import Simulator
from ludolab.measures.estimates import ERROR_RATE, paired_change, proportion

_MOST_FOR_MATCHUPS = 8  # sides. With more, each matchup is too noisy to be worth a row.


@dataclass(frozen=True)
class Change(MetricChange):
    title: str


def shared_sides(old: Simulator, new: Simulator) -> list[str]:
    shared = [name for name in old.side_names if name in new.side_names]
    if len(shared) < 2:
        raise UsageError(f"{old.name} and {new.name} must have two sides in common to be compared")
    return shared


def changes(old: Simulator, new: Simulator, before: Sample, after: Sample) -> list[Change]:
    """Among the sides that both have. The error rate is split among the metrics (Bonferroni)."""
    names = shared_sides(old, new)
    samples = []
    for simulator, sample in ((old, before), (new, after)):
        kept = list(map(simulator.side_names.index, names))
        samples.append(Sample(sample.shares[:, kept][:, :, kept]))
    metrics = metrics_of_sides(names, with_matchups=2 < len(names) <= _MOST_FOR_MATCHUPS)
    if not (before.drawn.is_known and after.drawn.is_known):
        del metrics[DRAWS]
    found = []
    for name, metric in metrics.items():
        was, now = map(metric.results, samples)
        change = paired_change(was, now, ERROR_RATE / len(metrics), of_rate=True)
        found.append(Change(name, proportion(was), proportion(now), change, metric.title))
    return found
