"""The registry of metrics, which `evaluate`, `--require`, `compare`, `balance` and `generate` all read."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ludolab.agents import agent
from ludolab.arena.episodes import CUT_SHORT
from ludolab.core.game import Ending, Game, Result
from ludolab.evaluation.depth import measure_depth
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.evaluation.skill import Profile
from ludolab.measures import dynamics, outcomes
from ludolab.measures.estimates import (
    ERROR_RATE,
    Estimate,
    held_out_lowest,
    lowest_proportion,
    mean,
    paired_change,
    proportion,
)
from ludolab.sheets import unmeasured

_POSITIVE, _UNBOUNDED = (0, math.inf), (-math.inf, math.inf)


@dataclass(frozen=True)
class Metric:
    """`observe` collects data from self-play, and `statistic` turns the data into an estimate.

    For `proportion` and `mean`, the data is one number for each episode, or NaN to leave the episode out.
    """

    title: str
    spec: str  # a format, such as ".0%"
    observe: Callable[[SelfPlay], Any]
    statistic: Callable[[Any, float], Estimate] = proportion
    bounds: tuple[float, float] = (0, 1)

    def estimate(self, played: SelfPlay, error_rate: float = ERROR_RATE) -> Estimate:
        data = self.observe(played)
        if self.statistic in (proportion, mean):
            data = np.asarray(data, float)
            data = data[~np.isnan(data)]
        return self.statistic(data, error_rate).clipped(*self.bounds)

    def change(self, before: SelfPlay, after: SelfPlay, error_rate: float) -> Estimate:
        """The difference between two versions of a game. Where possible, episodes are compared in pairs."""
        if self.statistic not in (proportion, mean):
            return self.estimate(after, error_rate) - self.estimate(before, error_rate)
        is_rate = self.statistic is proportion
        return paired_change(self.observe(before), self.observe(after), error_rate, of_rate=is_rate)


def _balance(played: SelfPlay, error_rate: float) -> Estimate:
    """The lowest win rate among the mixed army's battles, as in the paper, or else the materials or seats."""
    if played.battles:
        return lowest_proportion(played.battle_wins, error_rate)
    groups = [won for won in played.material_shares if len(won)] or list(played.shares.T)
    return held_out_lowest(groups, error_rate)


def _undecided(played: SelfPlay) -> NDArray[np.bool_]:
    return np.asarray(np.ptp(played.shares, axis=1) == 0)


def _cut_short(played: SelfPlay) -> NDArray[np.bool_]:
    return (played.episodes["ending"] == CUT_SHORT).to_numpy()


def _payoffs(seat: int, played: SelfPlay) -> NDArray[np.float64]:
    return played.episodes[f"payoff_{seat}"].to_numpy()


def _branching(played: SelfPlay) -> list[float]:
    return [one.choices.sum() / max(len(one.choices), 1) for one in played.traces]


def _skill(played: SelfPlay) -> Estimate:
    profile = Profile.play(
        played.game, [agent("random"), played.agent], played.sample.episodes, played.options
    )
    return profile.skill or Estimate(0, *_UNBOUNDED, 0)


def _depth(played: SelfPlay) -> Estimate:
    return measure_depth(played.game, [played.agent], played.options).steps


METRICS = {  # of games with several sides
    "balance": Metric("Balance", ".2f", lambda p: p, _balance),
    "tension": Metric("Tension", ".2f", lambda p: list(map(dynamics.tension, p.uncertainties)), mean),
    "lead_changes": Metric(
        "Lead changes a turn", ".3f", lambda p: list(map(dynamics.lead_changes, p.turn_scores)), mean
    ),
    "seat_advantage": Metric("Seat advantage", ".1%", lambda p: p.episodes, outcomes.seat_advantage),
    "draw_rate": Metric("Draws", ".0%", lambda p: _undecided(p) & ~_cut_short(p)),
    "timeout_rate": Metric("Time-outs", ".0%", lambda p: p.episodes["ending"] == Ending.TIMED_OUT.value),
    "cut_short_rate": Metric("Cut short", ".0%", _cut_short),
    "length": Metric(
        "Length in turns", ".1f", lambda p: [len(t.turns) - 1 for t in p.traces], mean, _POSITIVE
    ),
    "branching": Metric("Branching", ".1f", _branching, mean, _POSITIVE),
    "drama": Metric("Drama", ".2f", lambda p: p.of_winners(dynamics.drama), mean),
    "decisiveness": Metric("Decisiveness", ".2f", lambda p: p.of_winners(dynamics.decisiveness), mean),
}
SOLO_METRICS = {
    "win_rate": Metric("Win rate", ".0%", lambda p: p.episodes["result_0"] == Result.WIN.value),
    "loss_rate": Metric("Lost", ".0%", lambda p: p.episodes["result_0"] == Result.LOSS.value),
    "mean_score": Metric("Score", ".1f", lambda p: p.episodes["score_0"], mean, _UNBOUNDED),
    "mean_ticks": Metric("Ticks", ".0f", lambda p: p.episodes["ticks"], mean, _POSITIVE),
}
OVERALL_METRICS = {  # these compare several players
    "skill": Metric("Skill", ".2f", _skill, lambda skill, _: skill, _UNBOUNDED),
    "depth": Metric("Depth", ".1f", _depth, lambda depth, _: depth, _POSITIVE),
}
UNDECIDED = Metric("Games that nobody wins", ".1%", _undecided)
FAMILIES = ("share", "seat", "side", "rate", "floor", "battle", "payoff")  # one for each seat, and so on


def metrics_of(game: Game, agents: Iterable[str] = ()) -> dict[str, Metric]:
    """Every metric of a game, by name. For each of `agents`, `AGENT.NAME` is the metric when it plays."""
    found = dict(SOLO_METRICS)
    if outcomes.has_rivals(game):
        members = {name: Metric(title, ".1%", *how) for name, title, *how in _family_members(game)}
        found = {**METRICS, **members, "undecided": UNDECIDED}
    for seat in range(game.players if game.model.payoff else 0):
        observe = partial(_payoffs, seat)
        found[f"payoff.{seat + 1}"] = Metric(f"Player {seat + 1}'s payoff", ".2f", observe, mean, _UNBOUNDED)
    found |= {
        f"{player}.{name}": replace(
            one, title=f"{one.title} of {player}", observe=partial(_with, player, one)
        )
        for player in agents
        for name, one in found.items()
    }
    return found | OVERALL_METRICS


def family_of(metric: str) -> str:
    return metric.partition(".")[0]


def measured_materials(game: Game) -> list[int]:
    """The materials, except those with a class whose worth the game cannot measure."""
    unknown = unmeasured(game.source).keys()
    return [index for index, material in enumerate(game.materials) if unknown.isdisjoint(material)]


def measured_classes(game: Game) -> list[str]:
    return list(dict.fromkeys(name for index in measured_materials(game) for name in game.materials[index]))


def _family_members(game: Game) -> Iterator[tuple[Any, ...]]:
    """The name, title, `observe` and any `statistic` of each share of wins that this game has."""
    for seat in range(game.players):
        for name in (f"share.player{seat + 1}", f"seat.{seat + 1}"):
            yield name, f"Player {seat + 1}'s wins", partial(_side_share, seat)
    for name in dict.fromkeys(name for material in game.materials for name in material):
        yield f"share.{name}", f"Wins with {name}", partial(_class_share, name)
    names = [" + ".join(material) for material in game.materials]
    for index, name in enumerate(names if len(names) > 1 else ()):
        yield f"side.{index + 1}", f"Wins with {name}", lambda p, index=index: p.material_shares[index]
    if game.players == 2 and len(names) > 1:
        for name in measured_classes(game):
            yield f"rate.{name}", f"Wins with {name}", partial(_class_rate, name)
        for index in measured_materials(game):
            title = f"{names[index]} in its worst matchup"
            yield f"floor.{index + 1}", title, partial(_matchups_of, index), lowest_proportion
    for index, battle in enumerate(battles := outcomes.mixed_battles(game.materials, game.players)):
        seat = battle.index(battles[0][0])
        title = f"{names[battle[seat]]} as player {seat + 1} against {names[battle[1 - seat]]}"
        yield f"battle.{index + 1}", title, lambda p, index=index: p.battle_wins[index]


def _with(player: str, metric: Metric, played: SelfPlay) -> Any:
    return metric.observe(replace(played, agent=agent(player)))


def _side_share(seat: int, played: SelfPlay) -> NDArray[np.float64]:
    return outcomes.side_shares(played.game, played.episodes)[:, seat]


def _class_share(name: str, played: SelfPlay) -> NDArray[np.float64]:
    return outcomes.class_shares(played.material_episodes, played.game.materials, name)


def _class_rate(name: str, played: SelfPlay) -> NDArray[np.float64]:
    fielded, shares = played.matchups
    return np.asarray(shares[np.array([name in material for material in played.game.materials])[fielded]])


def _matchups_of(material: int, played: SelfPlay) -> list[Any]:
    """The material's shares of wins, grouped by opponent."""
    fielded, shares = played.matchups
    won, rivals = shares[fielded == material], fielded[:, ::-1][fielded == material]
    return [won[rivals == rival] for rival in np.unique(rivals) if rival != material] or [[]]
