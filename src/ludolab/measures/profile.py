"""Nielsen et al.'s performance profile, and skill differentiation, which sums it up."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import entr

from ludolab.arena.episodes import CUT_SHORT
from ludolab.core.game import Result
from ludolab.measures.estimates import ERROR_RATE, Estimate, mean, proportion

BASELINES = ("do-nothing", "random")
WIN_WEIGHT = 0.8
SCORE_SOFTENING = 10.0  # points: keeps a one-point edge over nothing from looking like mastery
_RESAMPLES = 200
_BOUNDS = {"mean_score": (-np.inf, np.inf), "mean_ticks": (0, np.inf)}  # the other columns are shares

PROFILE_COLUMNS = {  # each field's title and format; the paper's four come first
    "win_rate": ("Win rate", ".0%"),
    "mean_score": ("Score", ".1f"),
    "normalised_score": ("Normalised score", ".2f"),
    "action_entropy": ("Action entropy", ".2f"),
    "loss_rate": ("Lost", ".0%"),
    "cut_short_rate": ("Cut short", ".0%"),
    "mean_ticks": ("Ticks", ".0f"),
}


@dataclass(frozen=True)
class AgentProfile:
    win_rate: Estimate
    loss_rate: Estimate
    cut_short_rate: Estimate
    mean_score: Estimate
    normalised_score: Estimate
    action_entropy: Estimate
    mean_ticks: Estimate

    def to_json(self) -> dict[str, Any]:
        columns = {field.name: getattr(self, field.name).to_json() for field in fields(self)}
        return {
            **{name: column["value"] for name, column in columns.items()},
            "episodes": self.win_rate.samples,
            "intervals": {name: [column["low"], column["high"]] for name, column in columns.items()},
        }


def with_normalised_scores(trials: pl.DataFrame, reference: Collection[str]) -> pl.DataFrame:
    """Add `normalised`: each score between the least and the greatest of the same playthrough.

    Only the `reference` agents set that scale, if two or more of them played. As in the paper, a win
    counts at least 1, and a playthrough in which all score alike gives 0.5.
    """
    won = pl.col("result") == Result.WIN.value
    score = pl.when(won & (pl.col("score") <= 0)).then(1.0).otherwise("score")
    sets_scale = pl.col("agent").is_in(list(reference))
    scale = score.filter(sets_scale) if trials.filter(sets_scale)["agent"].n_unique() > 1 else score
    low, high = scale.min().over("seat", "episode"), scale.max().over("seat", "episode")
    scaled = pl.when(high > low).then((score - low) / (high - low)).otherwise(0.5 + (score - low).sign())
    return trials.with_columns(normalised=scaled.clip(0, 1))


def action_entropy(counts: NDArray[np.int64], base: int) -> Estimate:
    """The entropy of actions pooled over episodes, from counts [episode, action], with a bootstrap."""

    def entropy(totals: NDArray[Any]) -> NDArray[np.float64]:
        shares = totals / np.maximum(totals.sum(axis=-1, keepdims=True), 1)
        return np.asarray(entr(shares).sum(axis=-1) / np.log(max(base, 2)))

    episodes = len(counts)
    if episodes == 1:
        return Estimate(float(entropy(counts[0])), 0, 1, 1).clipped(0, 1)
    weights = np.random.default_rng(0).multinomial(episodes, np.full(episodes, 1 / episodes), _RESAMPLES)
    resampled, value = entropy(weights.astype(float) @ counts), float(entropy(counts.sum(axis=0)))
    low, high = np.quantile(resampled - resampled.mean() + value, [ERROR_RATE / 2, 1 - ERROR_RATE / 2])
    return Estimate(value, min(float(low), value), max(float(high), value), episodes).clipped(0, 1)


def action_counts(episodes: Sequence[NDArray[np.int32]]) -> NDArray[np.int64]:
    """[episode, action], for the actions that occur."""
    distinct, column = np.unique(np.concatenate(episodes), return_inverse=True)
    row = np.repeat(np.arange(len(episodes)), list(map(len, episodes)))
    shape = len(episodes), len(distinct)
    return np.bincount(row * len(distinct) + column, minlength=math.prod(shape)).reshape(shape)


def agent_profiles(trials: pl.DataFrame, entropies: Mapping[str, Estimate]) -> dict[str, AgentProfile]:
    """A profile for each agent of `entropies`, from rows with `agent`, `result`, `score`, `normalised`,
    `ending` and `ticks`."""
    won, lost = ((trials["result"] == result.value).to_numpy() for result in (Result.WIN, Result.LOSS))
    cut_short = (trials["ending"] == CUT_SHORT).to_numpy()
    score, normalised, ticks = (trials[column].to_numpy() for column in ("score", "normalised", "ticks"))

    def profile(name: str) -> AgentProfile:
        own = (trials["agent"] == name).to_numpy()
        return AgentProfile(
            win_rate=proportion(won[own]),
            loss_rate=proportion(lost[own]),
            cut_short_rate=proportion(cut_short[own]),
            mean_score=mean(score[own]),
            normalised_score=mean(normalised[own]).clipped(0, 1),
            action_entropy=entropies[name],
            mean_ticks=mean(ticks[own]).clipped(0, np.inf),
        )

    return {name: profile(name) for name in entropies}


def pooled_profiles(games: Collection[Mapping[str, AgentProfile]]) -> dict[str, AgentProfile]:
    """Each agent's mean over the games that it played, with an interval over games."""
    pooled = {}
    for name in dict.fromkeys(name for game in games for name in game):
        played = [game[name] for game in games if name in game]
        means = {
            field: mean([getattr(one, field).value for one in played]).clipped(*_BOUNDS.get(field, (0, 1)))
            for field in PROFILE_COLUMNS
        }
        pooled[name] = AgentProfile(**means)
    return pooled


def skill_edges(profiles: Mapping[str, AgentProfile]) -> dict[str, Estimate]:
    """How far each search agent outplays the baselines, from -1 to 1. The greatest is the game's skill
    differentiation. It is empty unless both a baseline and a search agent played."""
    baselines = [profiles[name] for name in BASELINES if name in profiles]
    if not baselines:
        return {}
    base_wins = max((one.win_rate for one in baselines), key=lambda rate: rate.value)
    base_score = max((one.mean_score for one in baselines), key=lambda score: score.value)

    def edge(searcher: AgentProfile) -> Estimate:
        size = abs(searcher.mean_score.value) + abs(base_score.value) + SCORE_SOFTENING
        score_edge = (searcher.mean_score - base_score).scaled(1 / size).clipped(-1, 1)
        return (searcher.win_rate - base_wins).scaled(WIN_WEIGHT) + score_edge.scaled(1 - WIN_WEIGHT)

    return {name: edge(one).clipped(-1, 1) for name, one in profiles.items() if name not in BASELINES}
