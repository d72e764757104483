"""A surrogate model of the evaluator: a Gaussian process over sparse changes.

A metric is modelled as the sum of each change's own effect, which need not be linear, and of smaller effects
of pairs of changes. So a few probes of each parameter predict any combination fairly well, and each measured
combination improves the predictions near it.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

from ludolab.balancing.change_space import NOTHING, ChangeSpace, Plans
from ludolab.balancing.goal import Target
from ludolab.balancing.parameters import Reals

_NONLINEAR = 0.15  # against 1 for a straight line
_PAIRS = 0.03
_OTHER_CLASSES = 0.1  # how much less a constant is expected to move the metrics of other classes
_OFFSET = 10.0
_JITTER = 1e-6
_AMPLITUDES = (1.0, 5.0, 25.0, 125.0)  # variances of an effect, in squared tolerances
_SATURATION = 0.95  # at 1, a share of 0 or 1 would lie infinitely far from even


class Surrogate:
    """Effects add up as *levels*. The level of a share of wins is about its log-odds, scaled so that the two
    agree around a half. Any other metric is its own level."""

    def __init__(self, space: ChangeSpace, targets: Sequence[Target]) -> None:
        self._space = space
        self._tolerances = [target.tolerance for target in targets]
        self._wins = np.array([target.is_wins for target in targets])
        relevant = [[param.concerns(target.about) for target in targets] for param in space.params]
        self._relevance = np.where(relevant, 1, _OTHER_CLASSES)[space.param]  # [option, target]

    def fit(self, plans: Plans, values: Reals, variances: Reals) -> None:
        """From measured values [plan, target], and the variances of their noise."""
        leads = np.where(self._wins, _SATURATION * (2 * np.clip(values, 0, 1) - 1), 0)
        levels = np.where(self._wins, 0.5 + np.arctanh(leads) / (2 * _SATURATION), values)
        variances = variances / (1 - leads**2)
        self._links, chosen = self._covariances(plans), _incidence(plans, len(self._relevance))
        shared = _OFFSET + _PAIRS * (chosen @ self._links) ** 2
        weights = np.empty_like(levels)
        for target, tolerance in enumerate(self._tolerances):
            covariance = shared + (chosen * self._relevance[:, target]) @ self._links
            gains = levels[:, target] - levels[0, target]
            weights[:, target] = _weights(covariance, gains, variances[:, target], tolerance)
        self._base, self._pairs = levels[0] + _OFFSET * weights.sum(axis=0), _PAIRS * weights
        self.effects: Reals = self._relevance * (self._links @ weights)  # [option, target]: on the level

    def predict(self, plans: Plans) -> Reals:
        return self.values(self.levels(plans))

    def levels(self, plans: Plans) -> Reals:
        chosen = _incidence(plans, len(self.effects))
        links = chosen @ self._links
        return np.asarray(self._base + chosen @ self.effects + np.square(links, out=links) @ self._pairs)

    def values(self, levels: Reals) -> Reals:
        shares = 0.5 + np.tanh(2 * _SATURATION * (levels - 0.5)) / (2 * _SATURATION)
        return np.where(self._wins, shares, levels)

    def _covariances(self, plans: Plans) -> Reals:
        """[option, plan]: of an option's effect, with that of the plan's change to the same parameter."""
        space, found = self._space, np.zeros((len(self._space.param), len(plans)))
        params, shifts = space.param[plans], space.shift[plans]
        for param, (first, end) in enumerate(pairwise(space.first)):
            changing, slots = np.nonzero(params == param)
            own, theirs = space.shift[first:end, None], shifts[changing, slots]
            straight = own * theirs
            bent = np.minimum(abs(own), abs(theirs)) * (straight > 0)
            found[first:end, changing] = straight + _NONLINEAR * bent
        return found


def _incidence(plans: Plans, options: int) -> csr_array:
    """[plan, option]: 1 where the plan makes that change."""
    used = plans != NOTHING
    starts = np.concatenate([[0], np.cumsum(used.sum(axis=1))])
    return csr_array((np.ones(starts[-1]), plans[used], starts), (len(plans), options))


def _weights(covariance: Reals, values: Reals, variances: Reals, tolerance: float) -> Reals:
    """The weight of each observation, at the amplitude that makes them likeliest."""
    fits = []
    for amplitude in np.multiply(_AMPLITUDES if variances.any() else [1], tolerance**2):
        factor = cho_factor(covariance + np.diag(variances / amplitude + _JITTER), check_finite=False)
        weights = cho_solve(factor, values, check_finite=False)
        surprise = values @ weights / amplitude + np.log(amplitude * np.diag(factor[0]) ** 2).sum()
        fits.append((surprise, weights))
    return np.asarray(min(fits, key=lambda fit: fit[0])[1])
