"""Separates a side's strength from its players' ratings and from moving first, by logistic regression.

The log-odds that side_a wins are a term for the pair of sides, plus a multiple of the difference in rating,
plus a term for who moved first. A draw counts as half a win and half a loss.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, ndtri

from ludolab.external.matchups import Matchups
from ludolab.measures.estimates import ERROR_RATE, Estimate
from ludolab.solvers.arrays import Ints, Reals

_PRIOR_MATCHES = 4  # even ones for each term, so that a pair with one match has finite log-odds
_BINS = 6  # to a large difference in rating. Matches within a bin are fitted as one, at their mean.
_FARTHEST = 5  # large differences. A mistyped rating must not decide the fit.


@dataclass(frozen=True)
class Fit:
    plain: Matchups  # as they were played
    adjusted: Matchups  # between players of equal rating, with a coin toss for the first move
    first_player: Estimate | None = None  # the first mover's share, all else being equal
    rating_gap: float = 0.0  # nine tenths of the differences in rating are smaller than this,
    higher_rated: Estimate | None = None  # and a player who leads by it takes this share


def fit_matches(matches: pl.DataFrame, sides: int) -> Fit:
    """`matches` is a `MatchLog.table`."""
    gaps = matches["rating_gap"].abs()
    large = float((gaps.filter(gaps > 0).quantile(0.9) or 0) or 1)
    groups = _grouped(matches, sides, large)
    pairs, counts, wins = (groups[name].to_numpy() for name in ("pair", "count", "wins"))
    is_mirror = pairs // sides == pairs % sides
    played = np.bincount(pairs, counts, sides**2).astype(float)
    leads = np.bincount(pairs, wins - counts / 2, sides**2) / np.maximum(played, 1)
    plain = Matchups.counted(0.5 + _mirrored(leads, sides, -1), _mirrored(played, sides, 1).astype(np.int64))

    def varies(name: str) -> bool:
        """If the sides alone decide it, as when white always moves first, its effect is part of theirs."""
        within_pairs = _centred(groups[name].to_numpy()[:, None], pairs, counts, is_mirror, sides)[0]
        return bool(abs(within_pairs).max(initial=0) > 1e-6)

    names = list(filter(varies, ("first", "rating_gap")))
    if not names:
        return Fit(plain, plain)
    features = groups.select(names).to_numpy().astype(float)
    terms, effects = _regress(pairs, is_mirror, features, counts, wins, sides)

    # The inverse of the information matrix, by blocks: the pairs' own block is diagonal.
    predicted = expit(terms[pairs] + features @ effects)
    information = counts * predicted * (1 - predicted)
    centred, means = _centred(features, pairs, information, is_mirror, sides)
    covariance = np.linalg.inv((centred.T * information) @ centred + 1e-6 * np.eye(len(names)))
    own = np.maximum(np.bincount(pairs, information, sides**2), 1e-12)

    first_move = effects[0] if names[0] == "first" else 0.0
    tossed = expit(np.stack([terms + first_move, terms - first_move]))
    share, slope = tossed.mean(axis=0), (tossed * (1 - tossed)).mean(axis=0)
    effective = np.minimum(share * (1 - share) * own / slope**2, played)
    # One Newton step without the prior matches, so that the values are not pulled towards a half.
    unbiased = np.clip(share + slope * np.bincount(pairs, wins - counts * predicted, sides**2) / own, 0, 1)
    common = (slope[:, None] * means @ np.linalg.cholesky(covariance)).T
    adjusted = Matchups(
        0.5 + _mirrored(unbiased - 0.5, sides, -1),
        plain.matches,
        _mirrored(effective, sides, 1),
        np.stack([_mirrored(source, sides, -1) for source in common], axis=-1),
    )
    margins = ndtri(1 - ERROR_RATE / 2) * np.sqrt(np.diag(covariance))
    found = {
        name: Estimate(_share(effect), _share(effect - margin), _share(effect + margin), int(counts.sum()))
        for name, effect, margin in zip(names, effects, margins, strict=True)
    }
    return Fit(plain, adjusted, found.get("first"), large, found.get("rating_gap"))


def _share(log_odds: float) -> float:
    return float(expit(log_odds))


def _grouped(matches: pl.DataFrame, sides: int, large_gap: float) -> pl.DataFrame:
    """Like matches as one row, seen from the side that has the lower number."""
    side_a, side_b, share = pl.col("side_a").cast(pl.Int32), pl.col("side_b").cast(pl.Int32), pl.col("share")
    sign = pl.when(side_a <= side_b).then(1).otherwise(-1)
    rows = matches.lazy()
    if matches["share"].has_nulls():  # only the draws of mirror matches are known, so none of them can count
        rows = rows.filter(side_a != side_b)
    rows = rows.select(
        pair=pl.min_horizontal(side_a, side_b) * sides + pl.max_horizontal(side_a, side_b),
        first=pl.col("first") * sign,
        rating_gap=(pl.col("rating_gap").cast(pl.Float64) * sign / large_gap).clip(-_FARTHEST, _FARTHEST),
        wins=0.5 + (share.cast(pl.Float64) - 0.5) * sign,
    )
    groups = rows.group_by("pair", "first", bin=(pl.col("rating_gap") * _BINS).round().cast(pl.Int8))
    # Sorted and rounded, since threads add in any order and the result must not depend on them.
    totals = groups.agg(pl.col("rating_gap").mean().round(6), pl.col("wins").sum(), count=pl.len())
    return totals.sort("pair", "first", "bin").collect(engine="streaming").cast({"count": pl.Float64})


def _regress(
    pairs: Ints, is_mirror: Ints, features: Reals, counts: Reals, wins: Reals, sides: int
) -> tuple[Reals, Reals]:
    """The term of each pair, which is 0 for a mirror match, and the effect of each feature."""
    from sklearn.linear_model import LogisticRegression  # it takes a second to import

    indicators = sparse.csr_array((1.0 - is_mirror, (np.arange(len(pairs)), pairs)), (len(pairs), sides**2))
    columns = sides**2 + features.shape[1]
    design = sparse.vstack([sparse.hstack([indicators, features]), sparse.eye_array(columns)], "csr")
    prior = np.full(columns, _PRIOR_MATCHES / 2)
    won, lost = np.concatenate([wins, prior]), np.concatenate([counts - wins, prior])
    scales = np.sqrt((won + lost).sum() / (design.power(2).T @ (won + lost)))  # so that it converges quickly
    design = sparse.csr_array(design * scales)
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-7, max_iter=1000)
    model.fit(
        sparse.vstack([design[won > 0], design[lost > 0]]),
        np.repeat([1, 0], [(won > 0).sum(), (lost > 0).sum()]),
        np.concatenate([won[won > 0], lost[lost > 0]]),
    )
    coefficients = model.coef_[0] * scales
    return coefficients[: sides**2], coefficients[sides**2 :]


def _centred(
    features: Reals, pairs: Ints, weights: Reals, is_mirror: Ints, sides: int
) -> tuple[Reals, Reals]:
    """The features less their means in each pair, and those means. Mirror matches are left as they are."""
    totals = np.maximum(np.bincount(pairs, weights, sides**2), 1e-12)
    sums = [np.bincount(pairs, weights * column * (1 - is_mirror), sides**2) for column in features.T]
    means = np.transpose(sums / totals)
    return features - means[pairs], means


def _mirrored(by_pair: Reals, sides: int, sign: int) -> Reals:
    """A matrix from the values above its diagonal. Those below are the same, times `sign`."""
    upper = np.triu(by_pair.reshape(sides, sides), 1)
    return np.asarray(upper + sign * upper.T)
