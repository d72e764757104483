"""Figures over a sample of games, with their intervals."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from ludolab.measures.estimates import Estimate, mean


def jackknife(statistic: Callable[[NDArray[np.bool_]], float], families: ArrayLike) -> Estimate:
    """A statistic of the rows that a mask keeps. Rows of one family are not independent, so the interval
    comes from leaving out each family in turn."""
    labels = np.asarray(families)
    value, distinct = statistic(np.ones(len(labels), bool)), np.unique(labels)
    shifts = [(len(distinct) - 1) * statistic(labels != family) for family in distinct]
    spread = mean(shifts)
    return spread.scaled(1, value - spread.value)


def family_mean(rows: pl.DataFrame, column: str) -> Estimate | None:
    """The mean of a column, over rows that have a `family`. It takes two families to tell anything."""
    if rows["family"].n_unique() < 2:
        return None
    values = rows[column].to_numpy()
    return jackknife(lambda kept: float(values[kept].mean()), rows["family"])


def contrast(upper: pl.DataFrame, lower: pl.DataFrame, column: str, *, auc: bool = False) -> Estimate | None:
    """How far one group's mean lies above another's or, as the area under the ROC curve, the chance that a
    row of the one lies above a row of the other. A tie counts half."""
    if min(upper["family"].n_unique(), lower["family"].n_unique()) < 2:
        return None
    gaps = np.subtract.outer(upper[column].to_numpy(), lower[column].to_numpy())
    pairs = (np.sign(gaps) + 1) / 2 if auc else gaps

    def over_pairs(kept: NDArray[np.bool_]) -> float:
        return float(pairs[np.ix_(kept[: len(upper)], kept[len(upper) :])].mean())

    estimate = jackknife(over_pairs, pl.concat([upper["family"], lower["family"]]))
    return estimate.clipped(0, 1) if auc else estimate


def correlation(first: ArrayLike, second: ArrayLike) -> Estimate | None:
    """Pearson's r with Fisher's interval, or None if either figure never varies."""
    xs, ys = np.asarray(first, float), np.asarray(second, float)
    if not np.ptp(xs) or not np.ptp(ys):
        return None
    found = stats.pearsonr(xs, ys)
    low, high = found.confidence_interval()
    return Estimate(float(found.statistic), float(low), float(high), len(xs))
