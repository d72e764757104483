"""Dominance and Nash mixtures in matrix games. Entry [i, j] is row i's share of wins against j."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ludolab.core.diagnostics import LudolabError
from ludolab.solvers.arrays import Reals

_EQUAL = 1e-9
_PLAINLY = 1e-7  # above zero
_MOST_LOSS = 5e-7  # of a mixture against any row


def dominant(matrix: Reals) -> int | None:
    """The row that beats every other."""
    beats_all = np.flatnonzero((matrix > 0.5 + _EQUAL).sum(axis=1) == len(matrix) - 1)
    return int(beats_all[0]) if len(beats_all) and len(matrix) > 1 else None


def dominated(matrix: Reals) -> dict[int, int]:
    """Each row that is never the better pick, with the strongest row that does as well against everything
    and better against something."""
    strongest_first, found = np.argsort(-matrix.mean(axis=1), kind="stable"), {}
    for row, shares in enumerate(matrix):
        lead = matrix[strongest_first] - shares
        better = strongest_first[(lead.min(axis=1) >= -_EQUAL) & (lead.max(axis=1) > _EQUAL)]
        if len(better):
            found[row] = int(better[0])
    return found


def class_rates(materials: Sequence[Sequence[str]], matrix: Reals) -> dict[str, float]:
    """The mean share of the materials that hold each class, against all materials (the paper's Table 2)."""
    means = matrix.mean(axis=1)
    classes = dict.fromkeys(name for material in materials for name in material)
    return {name: float(means[[name in material for material in materials]].mean()) for name in classes}


def nash_mixture(matrix: Reals) -> Reals:
    """The mixture x of rows that no row beats: `x @ matrix >= 0.5`. Of several, that of greatest entropy."""
    if (best := dominant(matrix)) is not None:
        return np.eye(1, len(matrix), best).ravel()
    lead = (matrix - matrix.T) / 2
    for weights in _equilibria(lead):
        mixture: Reals = np.maximum(weights, 0) / (np.maximum(weights, 0).sum() or 1)
        if mixture.any() and (mixture @ lead).min() >= -_MOST_LOSS:
            return mixture
    raise LudolabError("no Nash mixture could be found precisely enough. Please report this game.")


def _equilibria(lead: Reals) -> Iterator[Reals]:
    """Attempts, the best first. Near ties can defeat any one of them, so the caller checks each."""
    lead = np.where(abs(lead) < _EQUAL, 0, lead) / (abs(lead).max() or 1)
    yield from _only_equilibrium(lead)
    identity, zeros = np.eye(len(lead)), np.zeros(len(lead))
    # Tucker (1956): there is an equilibrium in which each row is either used or strictly beaten.
    for inner in _maximised(np.vstack([lead.T, lead.T + identity]), np.concatenate([zeros, zeros + 1])):
        yield _greatest_entropy(lead, inner)
    yield from _maximised(lead.T, zeros + 1)


def _only_equilibrium(lead: Reals) -> Iterator[Reals]:
    """The equilibrium if there is plainly just one, as in a sampled matrix. This is far quicker than an LP.

    An equilibrium is a solution of `lead @ x + slack = 0` and `sum(x) = 1` in which nothing is negative.
    """
    from scipy.optimize import nnls

    count = len(lead)
    equations = np.block([[lead, np.eye(count)], [np.ones(count), np.zeros(count)]])
    with contextlib.suppress(RuntimeError):  # it gave up
        solution, residual = nnls(equations, np.eye(count + 1)[-1], maxiter=20 * count)
        used, beaten = solution.reshape(2, count) > _PLAINLY
        is_strict = residual < _EQUAL and (used != beaten).all()
        if is_strict and np.linalg.matrix_rank(lead[np.ix_(used, used)], _PLAINLY) == used.sum() - 1:
            yield np.where(used, solution[:count], 0)


def _maximised(rows: Reals, margins: Reals) -> Iterator[Reals]:
    """The mixture x that maximises t, with `rows @ x >= margins * t`, at each tolerance that finds it."""
    from scipy.optimize import linprog

    only_t, count = np.eye(rows.shape[1] + 1)[-1], rows.shape[1]
    constraints = np.column_stack([-rows, margins]), np.zeros(len(rows)), [1 - only_t], [1]
    bounds = [(0, None)] * count + [(None, None)]
    for tolerance in (1e-10, 1e-9, 1e-8, 1e-7):
        options: Any = {"primal_feasibility_tolerance": tolerance, "dual_feasibility_tolerance": tolerance}
        solution = linprog(-only_t, *constraints, bounds, options={**options, "maxiter": 100 * len(rows)})
        if solution.success:
            yield np.asarray(solution.x)[:-1]


def _greatest_entropy(lead: Reals, inner: Reals) -> Reals:
    """Of all equilibria, given one that uses every row that any of them does."""
    from scipy.linalg import null_space

    used = inner > inner @ lead
    # In every equilibrium the used rows break even. Meeting that exactly removes the linear program's slack.
    equations = np.vstack([lead[np.ix_(used, used)].T, np.ones(used.sum())])
    residual = equations @ inner[used] - np.eye(len(equations))[-1]
    weights = inner[used] - np.linalg.lstsq(equations, residual, rcond=_EQUAL)[0]
    if (freedom := null_space(equations, rcond=_EQUAL)).size:
        weights = _most_even(weights, freedom, lead[np.ix_(used, ~used)])
    mixture = np.zeros(len(lead))
    mixture[used] = weights
    return mixture


def _most_even(weights: Reals, freedom: Reals, lead_on_unused: Reals) -> Reals:
    """Maximise the entropy of `weights + freedom @ shift`, while no unused row beats it."""
    from scipy.optimize import LinearConstraint, minimize

    def negative_entropy(shift: Reals) -> tuple[float, Reals]:
        mixture = np.maximum(weights + freedom @ shift, 1e-300)
        return float(mixture @ np.log(mixture)), np.log(mixture) @ freedom

    margins = np.hstack([np.eye(len(weights)), lead_on_unused])
    allowed = LinearConstraint(margins.T @ freedom, lb=-weights @ margins)
    start = np.zeros(freedom.shape[1])
    best = minimize(negative_entropy, start, jac=True, method="SLSQP", constraints=allowed, tol=1e-16)
    evened: Reals = weights + freedom @ best.x
    return evened
