"""How one episode unfolds: tension and lead changes (Mahlmann et al.), drama and decisiveness (Browne)."""

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray
from scipy.special import entr

MAX_DEGREE = 10
GOOD_FIT = 0.01  # the standard error at which the degree stops rising
_TIMES = np.linspace(0, 1, 501)

Reals = NDArray[np.float64]


def uncertainty(outcomes: NDArray[np.integer], sides: int | None = None) -> Reals:
    """The entropy of roll-out counts [moment, outcome], where the outcomes are each seat's win and no
    winner. 1 is a fair draw among the sides, or more. By default each seat is a side."""
    shares = outcomes / np.maximum(outcomes.sum(axis=1, keepdims=True), 1)
    seats = max(sides or outcomes.shape[1] - 1, 2)
    return np.asarray(np.minimum(entr(shares).sum(axis=1) / np.log(seats), 1.0))


def fitted_curve(heights: Reals) -> Reals:
    """The least-squares polynomial of lowest degree that fits evenly spaced heights, sampled finely."""
    times = np.linspace(-1, 1, len(heights))  # Chebyshev's basis: the same polynomial, better conditioned
    for degree in range(min(MAX_DEGREE, len(heights) - 1) + 1):
        coefficients = chebyshev.chebfit(times, heights, degree)
        squared_error = np.sum((chebyshev.chebval(times, coefficients) - heights) ** 2)
        if squared_error < GOOD_FIT**2 * (len(heights) - degree - 1):
            break
    return np.asarray(np.clip(chebyshev.chebval(2 * _TIMES - 1, coefficients), 0, 1))


def tension(uncertainties: Reals) -> float:
    """1 less the fitted curve's least distance to (1, 1): a game wide open until its last moment."""
    return float(1 - np.hypot(1 - _TIMES, 1 - fitted_curve(uncertainties)).min())


def normalised(scores: Reals) -> Reals:
    """Scores [turn, seat], scaled so that the least recorded is 0 and the greatest 1."""
    return np.asarray((scores - scores.min()) / (np.ptp(scores) or 1))


def lead(scores: Reals, seat: int) -> Reals:
    """A seat's normalised margin over its best rival at each turn, from -1 to 1."""
    scaled = normalised(scores)
    rivals = np.delete(scaled, seat, axis=1)
    return np.asarray(scaled[:, seat] - rivals.max(axis=1, initial=0.0))


def lead_changes(scores: Reals) -> float:
    """Changes of leader for each turn, from scores at the start and after every turn. Ties are skipped."""
    best = scores == scores.max(axis=1, keepdims=True)
    leaders = best[best.sum(axis=1) == 1].argmax(axis=1)
    return float(np.count_nonzero(np.diff(leaders)) / max(len(scores) - 1, 1))


def drama(scores: Reals, winner: int) -> float:
    """The mean square root of the winner's deficit, over the turns at which it trailed."""
    margins = lead(scores, winner)
    return float(np.sqrt(-margins[margins < 0]).mean()) if (margins < 0).any() else 0.0


def decisiveness(scores: Reals, winner: int) -> float:
    """The share of turns played when the winner took the lead for good. Near 1, a decided game ends soon."""
    not_ahead = np.flatnonzero(lead(scores, winner) <= 0)
    return min((int(not_ahead[-1]) + 1) / max(len(scores) - 1, 1), 1.0) if len(not_ahead) else 0.0
