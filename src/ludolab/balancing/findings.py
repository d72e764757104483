"""The findings of a balancing search."""

from collections.abc import Iterator, Sequence

from ludolab.balancing.base_evaluator import BaseEvaluator, Subject
from ludolab.balancing.goal import Estimates, Goal, Target
from ludolab.balancing.parameters import Changes
from ludolab.balancing.patch_notes import estimate_text, reasons
from ludolab.balancing.search import BalanceResult
from ludolab.core.source import Value
from ludolab.measures.findings import Finding, listed

MOST_LISTED = 8  # changes, in a sentence
_MOST_NAMED = 4


def value_text(value: Value) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value).lower()


def changes_text(game: Subject, changes: Changes) -> str:
    return ", ".join(f"{name} {old} to {new}" for name, old, new in change_rows(game, changes))


def change_rows(game: Subject, changes: Changes) -> list[list[str]]:
    """Each constant's name, old value and new value."""
    old = {parameter.name: parameter.value for parameter in game.parameters}
    return [[name, value_text(old[name]), value_text(new)] for name, new in changes.items()]


def derived_changes(evaluator: BaseEvaluator, changes: Changes) -> dict[str, Value]:
    """The constants that a sheet's formulas change along with these."""
    return {name: value for name, value in evaluator.with_derived(changes).items() if name not in changes}


def shown_targets(result: BalanceResult) -> list[Target]:
    """The targets to show. A guard is shown only if it is missed before or after the changes."""
    broken = [*result.goal.missed(result.before.estimates), *result.goal.missed(result.best.estimates)]
    return [target for target in result.goal.targets if not target.is_guard or target in broken]


def farthest(goal: Goal, estimates: Estimates) -> Target:
    """The target that a game is farthest from. A guard counts only if it is broken."""
    gaps = dict(zip(goal.targets, goal.gaps(goal.values(estimates)), strict=True))
    return max(gaps, key=lambda target: (gaps[target] > 0 or not target.is_guard, gaps[target]))


def verdict(game: Subject, result: BalanceResult) -> Finding:
    best, missed = result.best, result.goal.missed(result.best.estimates)
    missed.sort(key=lambda target: not target.excludes(best.estimates[target.metric]))  # the sure ones first
    count = f"{len(best.changes)} change{'s' * (len(best.changes) != 1)}"
    changes = f"{changes_text(game, best.changes)}." if 0 < len(best.changes) <= MOST_LISTED else ""
    if not missed:
        headline = (
            f"The goal is met with {count}." if best.changes else f"{game.name} meets the goal as it is."
        )
        return Finding("good", headline, changes)
    outside = [target for target in missed if not target.met_by(best.estimates[target.metric].value)]
    left = f"These targets are missed. {_quoted(outside, best.estimates)}."
    if unsure := len(missed) - len(outside):
        left += f" Another {unsure} may be met, but that is too uncertain to say."
    if not any(target.excludes(best.estimates[target.metric]) for target in missed):
        state = f"With {count}, the goal" if best.changes else "The goal"
        if not outside:
            doubt = f"These figures are too uncertain to say so. {_quoted(missed, best.estimates)}."
            return Finding("warning", f"{state} may be met.", f"{changes} {doubt}".strip())
        return Finding("warning", f"{state} is missed by no more than noise.", f"{changes} {left}".strip())
    if not best.changes:
        return Finding("bad", "The goal was not met, and no change that was tried is worth making.", left)
    if set(missed) <= set(result.out_of_reach):
        headline = f"With {count}, the goal is met as far as the constants that may change can meet it."
        return Finding("warning", headline, f"{changes} {left}".strip())
    return Finding("bad", f"The goal was not met. The best found is {count}.", f"{changes} {left}".strip())


def patch_notes(game: Subject, result: BalanceResult) -> list[Finding]:
    told = reasons(result)
    return [
        Finding("note", f"{name} {old} to {new}.", told[name].text)
        for name, old, new in change_rows(game, result.best.changes)
    ]


def findings(evaluator: BaseEvaluator, result: BalanceResult) -> Iterator[Finding]:
    goal, before, best = result.goal, result.before, result.best
    gaps = dict(zip(goal.targets, goal.gaps(goal.values(before.estimates)), strict=True))
    noted = [reason.target for reason in reasons(result).values()]
    faults = [target for target in goal.missed(before.estimates) if target not in noted]
    for target in sorted(faults, key=lambda target: -gaps[target])[:_MOST_NAMED]:
        estimate = before.estimates[target.metric]
        if (problem := target.problems[estimate.value > target.high]) and target.excludes(estimate):
            figure = f"{_quoted([target], before.estimates)} before any change."
            if best.changes and target.is_shown_by(best.estimates[target.metric]):
                yield Finding("good", f"The changes also repair this fault: {problem}.", figure)
            else:
                yield Finding("warning", f"{problem}.", figure)
    if result.out_of_reach:
        way_out = "Give a range to a constant that does, such as a bonus for the player who starts later."
        titles = listed((target.title for target in result.out_of_reach), _MOST_NAMED, ", ")
        yield Finding("note", f"No constant that may change belongs to this: {titles}.", way_out)
    yield from evaluator.doubts()
    yield from _skill_findings(result)
    if derived := derived_changes(evaluator, best.changes):
        yield Finding("note", "The sheet's formulas follow:", f"{changes_text(evaluator.game, derived)}.")
    for name, without in result.needed_units:
        yield Finding(
            "note",
            f"{name} is needed, so it is left alone.",
            f"A side that never buys it wins {without:.0%}.",
        )
    if best.second_opinion:
        second = evaluator.second_agent
        if off := [target for target in goal.targets if target.excludes(best.second_opinion[target.metric])]:
            headline = f"With {second} playing, the goal is missed, so the answer depends on who plays."
            yield Finding("warning", headline, f"{_quoted(off, best.second_opinion)}.")
        else:
            yield Finding("good", f"With {second} playing, no target is missed by more than noise.")
    if result.failures:
        headline = f"{len(result.failures)} of the candidates could not be measured."
        yield Finding("note", headline, f"With the first, {result.failures[0]}.")
    within_reach = (target for target in goal.targets if target not in result.out_of_reach)
    if any(target.excludes(best.estimates[target.metric]) for target in within_reach):
        yield Finding(
            "note", "A closer fix may exist.", "Allow more changes, wider ranges or more evaluations."
        )


def _skill_findings(result: BalanceResult) -> Iterator[Finding]:
    """A target on which novices differ from experts by more than noise, and only one of the two meets it."""
    best = result.best
    if not (novices := best.by_skill.get("novice")):
        return
    told = []
    for target in (one for one in result.goal.targets if one.metric in novices and not one.is_guard):
        low, high = novices[target.metric], best.estimates[target.metric]
        is_real = (low - high).low > 0 or (high - low).low > 0
        if is_real and target.excludes(low) != target.excludes(high):
            figures = (estimate_text(one, target.spec) for one in (low, high))
            told.append("{}: {} among novices, and {} among experts".format(target.title, *figures))
    if told:
        yield Finding("warning", "Novices and experts disagree.", f"{listed(told, _MOST_NAMED)}.")
    else:
        yield Finding(
            "good", "Novices and experts agree on which targets are met, as far as noise lets us tell."
        )


def _quoted(targets: Sequence[Target], estimates: Estimates) -> str:
    values = (f"{one.title}: {estimate_text(estimates[one.metric], one.spec)}" for one in targets)
    return listed(values, _MOST_NAMED)
