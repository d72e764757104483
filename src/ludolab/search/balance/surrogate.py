"""A cheap stand-in for the gauge: a Gaussian process over sparse changes.

A figure is taken to be the sum of each change's own effect, which grows with the change's size but may bend
anywhere, and of smaller effects of pairs of changes. So a few probes of each constant predict any
combination fairly well, and each measured combination mends the prediction around it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

from ludolab.search.balance.goal import Target
from ludolab.search.balance.knobs import Changes, Knob, Reals

Plans = NDArray[np.intp]  # [plan, slot]: options in falling order, padded with NOTHING
NOTHING = 0

_BENDING = 0.15  # against 1 for a straight line
_PAIRS = 0.1
_BYSTANDER = 0.1  # how much less a constant is expected to move the figures of other classes
_OFFSET = 10.0
_JITTER = 1e-6
_AMPLITUDES = (1.0, 5.0, 25.0, 125.0)  # variances of an effect, in squared tolerances


class Menu:
    """Every single change on offer, numbered from 1."""

    def __init__(self, knobs: Sequence[Knob]) -> None:
        self.knobs = knobs
        options = [knob.options() for knob in knobs]
        self.entries = [(knob.name, value) for knob, own in zip(knobs, options, strict=True) for value in own]
        self.knob = np.repeat(np.arange(-1, len(knobs)), [1, *map(len, options)])
        self.shift = np.concatenate([[0], *map(Knob.shifts, knobs, options)])
        self.cost = np.concatenate([[0], *map(Knob.costs, knobs, options)])
        self._numbers = {entry: number for number, entry in enumerate(self.entries, 1)}

    def changes(self, plan: Sequence[int]) -> Changes:
        return dict(self.entries[option - 1] for option in sorted(plan) if option != NOTHING)

    def plan(self, changes: Changes, slots: int) -> tuple[int, ...]:
        options = sorted((self._numbers[entry] for entry in changes.items()), reverse=True)
        return (*options, *[NOTHING] * (slots - len(options)))

    def links(self, plans: Plans) -> Reals:
        """[option, plan]: the covariance of an option's effect with that of the plan's change to its knob."""
        turned = np.zeros((len(self.knobs) + 1, len(plans)))  # the last row is NOTHING's
        turned[self.knob[plans], np.arange(len(plans))[:, None]] = self.shift[plans]
        own, theirs = self.shift[:, None], turned[self.knob]
        return np.asarray(own * theirs + _BENDING * np.minimum(abs(own), abs(theirs)) * (own * theirs > 0))

    def bearing(self, target: Target) -> Reals:
        """[option]: how much it is expected to move a target's figure."""
        own = [
            not target.about or not {*knob.name.split(".")}.isdisjoint(target.about) for knob in self.knobs
        ]
        return np.where(own, 1, _BYSTANDER)[self.knob]


class Surrogate:
    def __init__(self, menu: Menu, targets: Sequence[Target]) -> None:
        self._menu = menu
        self._bearings = [menu.bearing(target) for target in targets]
        self._tolerances = [target.tolerance for target in targets]

    def fit(self, plans: Plans, values: Reals, variances: Reals) -> None:
        """From measured values [plan, target], and the variances of their noise."""
        links = self._menu.links(plans)
        pairs = _PAIRS * _BYSTANDER**0.5 * _summed(links, plans) ** 2
        self._levels, weights, effects = values[0].copy(), [], []
        for target, (bearing, tolerance) in enumerate(zip(self._bearings, self._tolerances, strict=True)):
            own = links * bearing[:, None]
            covariance = _OFFSET + _summed(own, plans) + pairs
            found = _weights(
                covariance, values[:, target] - values[0, target], variances[:, target], tolerance
            )
            self._levels[target] += _OFFSET * found.sum()
            effects.append(own @ found)
            weights.append(_PAIRS * _BYSTANDER**0.5 * found)
        self._links, self._effects, self._pairs = links, np.transpose(effects), np.transpose(weights)

    def predict(self, plans: Plans) -> Reals:
        links = _summed(self._links, plans)
        return np.asarray(
            self._levels + _summed(self._effects, plans) + np.square(links, out=links) @ self._pairs
        )


def _summed(rows: Reals, plans: Plans) -> Reals:
    """For each plan, the sum of its options' rows."""
    used = plans != NOTHING
    starts = np.concatenate([[0], np.cumsum(used.sum(axis=1))])
    chosen = csr_array((np.ones(starts[-1]), plans[used], starts), (len(plans), len(rows)))
    return np.asarray(chosen @ rows)


def _weights(covariance: Reals, values: Reals, variances: Reals, tolerance: float) -> Reals:
    """The weight of each observation, at the amplitude that makes them likeliest."""
    fits = []
    for amplitude in np.multiply(_AMPLITUDES if variances.any() else [1], tolerance**2):
        factor = cho_factor(covariance + np.diag(variances / amplitude + _JITTER), check_finite=False)
        weights = cho_solve(factor, values, check_finite=False)
        surprise = values @ weights / amplitude + np.log(amplitude * np.diag(factor[0]) ** 2).sum()
        fits.append((surprise, weights))
    return np.asarray(min(fits, key=lambda fit: fit[0])[1])
