"""Compares the metrics of two versions of a game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ludolab.agents import agent
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.cooperation import as_judged
from ludolab.evaluation.metrics import METRICS, SOLO_METRICS, Metric, family_of, metrics_of
from ludolab.evaluation.multiplayer import quick_agent
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer, is_quick
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.measures.estimates import ERROR_RATE, Estimate
from ludolab.measures.outcomes import has_rivals

SOLO_EPISODES = 30  # for a search agent; ten pairs could show only a very large change


@dataclass(frozen=True)
class MetricChange:
    name: str
    old: Estimate
    new: Estimate
    change: Estimate  # its interval is widened for the number of changes that were looked at

    @property
    def significant(self) -> bool:
        return self.change.low > 0 or self.change.high < 0

    def to_json(self) -> dict[str, Any]:
        estimates = {"old": self.old.to_json(), "new": self.new.to_json(), "change": self.change.to_json()}
        return {"measure": self.name, **estimates, "significant": self.significant}


@dataclass(frozen=True)
class Difference(MetricChange):
    metric: Metric
    agent: str

    def to_json(self) -> dict[str, Any]:
        return {"measure": self.name, "agent": self.agent} | super().to_json()


def differences(
    old: Game,
    new: Game,
    agents: Sequence[Agent] | None,
    episodes: int | None,
    options: RunOptions,
    new_seed: int,
) -> list[Difference]:
    """Each metric that both games have, for each agent.

    The error rate is split among them (Bonferroni), so the chance that any noise is reported as a change is
    at most `ERROR_RATE`.
    """
    old, new = as_judged(old), as_judged(new)
    if old.players != new.players:
        raise UsageError(
            f"{old.name} has {old.players} player(s) and {new.name} has {new.players}: they share no measure"
        )
    agents = agents or [quick_agent(old) if has_rivals(old) else agent("random"), agent("mcts")]
    in_both = metrics_of(new).keys()
    metrics = {
        name: metric
        for name, metric in metrics_of(old).items()
        if name in in_both and (name in METRICS | SOLO_METRICS or family_of(name) in ("share", "payoff"))
    }
    if not metrics:
        raise UsageError(f"only one of {old.name} and {new.name} is co-operative: they share no measure")
    error_rate = ERROR_RATE / (len(metrics) * len(agents))
    sizer = SampleSizer.of(old, options, episodes)
    if not all(map(is_quick, agents)):
        sizer = sizer.adjusted_for_search(old, options)

    found = []
    for player in agents:
        sample = sizer.sample(player)
        if not has_rivals(old) and not episodes:
            sample = replace(sample, episodes=max(sample.episodes, options.effort.scaled(SOLO_EPISODES)))
        before = SelfPlay(old, player, sample, options)
        after = SelfPlay(new, player, sample, replace(options, seed=new_seed))
        for name, metric in metrics.items():
            if (change := metric.change(before, after, error_rate)).samples:
                estimates = metric.estimate(before), metric.estimate(after)
                found.append(Difference(name, *estimates, change, metric, player.name))
    return found
