"""Why each change is made, and why a fix that comes closer was not chosen."""

from typing import NamedTuple

from ludolab.balancing.goal import Target
from ludolab.balancing.search import BalanceResult, Fix
from ludolab.measures.estimates import Estimate


class Reason(NamedTuple):
    target: Target
    text: str


def estimate_text(estimate: Estimate, spec: str) -> str:
    """With its interval, unless it is exact."""
    return format(estimate, spec) if estimate.low < estimate.high else format(estimate.value, f"z{spec}")


def reasons(result: BalanceResult) -> dict[str, Reason]:
    """For each change, the fault that it repairs, or the one that the other changes would cause."""
    targets, found = {one.metric: one for one in result.goal.targets}, {}
    for name, (metric, lowers) in result.purposes.items():
        target = targets[metric]
        before, after = (fix.estimates[metric] for fix in (result.before, result.best))
        problem = target.problems[lowers] or f"{target.title} is too {'high' if lowers else 'low'}"
        was_faulty = before.value > target.high if lowers else before.value < target.low
        told = (
            f"{problem}."
            if was_faulty
            else f"Without this change, the others would leave a fault: {problem}."
        )
        figures = (
            f"{estimate_text(before, target.spec)} before, and {estimate_text(after, target.spec)} after"
        )
        found[name] = Reason(target, f"{told} {target.title}: {figures}.")
    return found


def why_not_chosen(result: BalanceResult, rival: Fix) -> str:
    goal, best = result.goal, result.best
    if worsened := goal.worsened(rival.estimates):
        value = estimate_text(rival.estimates[worsened[0].metric], worsened[0].spec)
        return f"It spoils what was sound. {worsened[0].title}: {value}."
    if goal.missed(rival.estimates) and not goal.missed(best.estimates):
        return "It misses the goal."
    own, other = (goal.imbalance(goal.values(fix.estimates)) for fix in (best, rival))
    if other >= own:
        return "It is farther from the goal."
    merit = "fewer" if len(rival.changes) > len(best.changes) else "smaller or rounder"
    if not goal.missed(best.estimates):
        return f"It comes closer to even, but {merit} changes already meet the goal."
    if goal.errors(best.estimates).any():
        return "It seems closer here, but the games that chose the answer did not favour it."
    return f"It comes only a little closer, and the answer makes {merit} changes."
