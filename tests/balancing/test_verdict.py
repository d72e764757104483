"""What a balancing report says of a fix."""

import pytest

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


@pytest.mark.parametrize(("before", "is_spoiled"), [(0.5, True), (0.6, True), (0.75, False)])
def test_a_fix_spoils_only_what_it_takes_farther_from_its_band(before, is_spoiled):
    goal = Goal([Target("Ash", "Ash", 0.45, 0.55, tolerance=0.05)])
    goal = goal.keeping({"Ash": Estimate(before, before - 0.3, before + 0.2, 20)})
    assert bool(goal.worsened({"Ash": Estimate(0.32, 0.24, 0.4, 130)})) == is_spoiled
