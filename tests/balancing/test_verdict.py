"""The first lines of a balancing report."""

import ludolab
from ludolab.balancing.findings import verdict
from ludolab.balancing.goal import Goal, Target
from ludolab.balancing.search import BalanceResult, Fix
from ludolab.measures.estimates import Estimate


def test_a_figure_inside_its_band_is_never_called_missed():
    goal = Goal([Target(name, name, 0.45, 0.55, tolerance=0.05, reach=0.5) for name in ("Ash", "Elm")])
    fix = Fix({}, {"Ash": Estimate(0.52, 0.4, 0.64, 70), "Elm": Estimate(0.43, 0.35, 0.5, 170)})
    assert verdict(ludolab.load("pig"), BalanceResult(goal, fix, fix)).detail == (
        "These targets are missed. Elm: 43.0% [35.0%, 50.0%]. "
        "Another 1 may be met, but that is too uncertain to say."
    )
