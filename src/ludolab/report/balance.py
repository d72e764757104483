"""The summaries and the pages of a balancing search and of evolved unit sets."""

from collections.abc import Sequence

from ludolab.balancing import findings as wording
from ludolab.balancing.base_evaluator import BaseEvaluator, Subject
from ludolab.balancing.evaluator import Evaluator
from ludolab.balancing.findings import changes_text
from ludolab.balancing.goal import Estimates, Target
from ludolab.balancing.patch_notes import estimate_text, why_not_chosen
from ludolab.balancing.search import BalanceResult, Fix
from ludolab.core.game import Game
from ludolab.measures.findings import Finding
from ludolab.report import charts, page
from ludolab.report.sheets import sheet_findings, sheet_section
from ludolab.report.tables import Table
from ludolab.report.text import findings_text, paragraph, paragraphs

_EFFECTS_ON_PAGE, _EFFECTS_IN_TEXT = 12, 5


def balance_text(evaluator: BaseEvaluator, result: BalanceResult, evaluations: int) -> str:
    game = evaluator.game
    notes, by_skill = findings_text(wording.patch_notes(game, result)), _skill_table(result)
    alternatives = findings_text(
        Finding("good" if met == "yes" else "bad", f"{count}: {what}.", f"Worst: {worst}. {why}")
        for count, met, worst, what, why in _alternative_table(game, result).rows
    )
    return paragraphs(
        findings_text(sheet_findings(game)) if isinstance(game, Game) else "",
        paragraph(wording.verdict(game, result)),
        notes and f"Patch notes:\n{notes}",
        findings_text(wording.findings(evaluator, result)),
        _target_table(evaluator, result).text(),
        by_skill.text() if by_skill else "",
        alternatives and f"Other fixes (+ meets the goal):\n{alternatives}",
        _sensitivity_table(game, result, _EFFECTS_IN_TEXT).text() if result.sensitivities else "",
        paragraph(evaluator.method(evaluations)),
    )


def balance_page(evaluator: BaseEvaluator, result: BalanceResult, evaluations: int, diff: str) -> str:
    game, changes = evaluator.game, result.best.changes
    targets = _target_table(evaluator, result, evaluator.method(evaluations))
    sections = [
        sheet_section(game) if isinstance(game, Game) else None,
        page.section(
            "The fix" if changes else "Findings",
            _change_table(game, result).html() if changes else None,
            page.findings(wording.findings(evaluator, result)),
            page.folded("As a diff", page.listing(diff, diff=True)) if diff else None,
        ),
        page.section("Before and after", _share_chart(result), targets.html()),
        page.section("By level of skill", by_skill.html() if (by_skill := _skill_table(result)) else None),
        page.section(
            "Alternatives", _alternative_table(game, result).html() if result.alternatives else None
        ),
        page.section("What matters most", _sensitivity_chart(game, result)),
    ]
    return page.page(f"Balancing {game.name}", sections, verdict=wording.verdict(game, result))


def _change_table(game: Subject, result: BalanceResult) -> Table:
    rows, notes = wording.change_rows(game, result.best.changes), wording.patch_notes(game, result)
    rows = [[*row, note.detail] for row, note in zip(rows, notes, strict=True)]
    return Table(["Constant", "Now", "Change to", "Why"], rows)


def _skill_table(result: BalanceResult) -> Table | None:
    if not (lower := result.best.by_skill):
        return None
    columns = {**lower, "expert": result.best.estimates}
    rows = [
        [
            one.title,
            *(
                estimate_text(column[one.metric], one.spec.replace(".1%", ".0%"))
                for column in columns.values()
            ),
        ]
        for one in wording.shown_targets(result)
        if all(one.metric in column for column in columns.values())
    ]
    return Table(["After the changes" if result.best.changes else "By level of skill", *columns], rows)


def _target_table(evaluator: BaseEvaluator, result: BalanceResult, caption: str = "") -> Table:
    best, columns = result.best, _before_and_after(result)
    if best.second_opinion:
        columns[f"{'After, with' if best.changes else 'With'} {evaluator.second_agent}"] = best.second_opinion
    rows = [
        [one.title, one.band, *(estimate_text(column[one.metric], one.spec) for column in columns.values())]
        for one in wording.shown_targets(result)
    ]
    return Table(["Metric", "Target", *columns], rows, caption)


def _before_and_after(result: BalanceResult) -> dict[str, Estimates]:
    after = result.best.estimates
    return {"Before": result.before.estimates, "After": after} if result.best.changes else {"Now": after}


def _alternative_table(game: Subject, result: BalanceResult) -> Table:
    rows = []
    for fix in result.alternatives:
        worst = wording.farthest(result.goal, fix.estimates)
        value = f"{worst.title} {estimate_text(fix.estimates[worst.metric], worst.spec)}"
        met = "no" if result.goal.missed(fix.estimates) else "yes"
        changes = changes_text(game, fix.changes)
        rows.append([str(len(fix.changes)), met, value, changes, why_not_chosen(result, fix)])
    return Table(
        ["Changes", "Meets the goal", "Worst metric", "What to change", "Why it was not chosen"], rows
    )


def _sensitivity_table(game: Subject, result: BalanceResult, count: int) -> Table:
    rows = [
        [
            changes_text(game, {one.name: one.value}),
            one.target.title,
            estimate_text(one.shift, one.target.spec),
        ]
        for one in result.sensitivities[:count]
    ]
    return Table(["This change alone", "moves", "by"], rows)


def _share_chart(result: BalanceResult) -> str | None:
    shares = [target for target in wording.shown_targets(result) if "%" in target.spec]
    series = {name: [one[t.metric] for t in shares] for name, one in _before_and_after(result).items()}
    centres = {round((target.low + target.high) / 2, 6) for target in shares if target.high - target.low < 1}
    reference = centres.pop() if len(centres) == 1 else None
    titles = [target.title for target in shares]
    return charts.bars("Shares", titles, series, spec=".1%", reference=reference) if shares else None


def _sensitivity_chart(game: Subject, result: BalanceResult) -> str | None:
    effects = result.sensitivities[:_EFFECTS_ON_PAGE]
    if not effects:
        return None
    sizes = [one.shift.scaled((1 if one.shift.value > 0 else -1) / one.target.tolerance) for one in effects]
    chart = charts.bars(
        "The largest effect of one change",
        [one.name for one in effects],
        {"Effect": sizes},
        spec=".1f",
        caption="In tolerances: 1 is the distance from the middle of a target's band to its edge.",
    )
    return page.side_by_side(chart, _sensitivity_table(game, result, _EFFECTS_ON_PAGE).html())


def unit_sets_verdict(objective: Target, before: Fix, sets: Sequence[Fix], evaluations: int) -> Finding:
    new, old = (fix.estimates[objective.metric] for fix in (sets[0], before))
    found = "A unit set" if len(sets) == 1 else f"The first of {len(sets)} unit sets"
    return Finding(
        "good" if (new - old).low > 0 else "warning",
        f"{found} has {objective.title.lower()} {estimate_text(new, objective.spec)}.",
        f"The game as written has {estimate_text(old, objective.spec)}. "
        f"Both were measured on fresh seeds, after {evaluations:,} evaluations.",
    )


def unit_sets_text(
    evaluator: Evaluator, verdict: Finding, targets: Sequence[Target], fixes: Sequence[Fix]
) -> str:
    """`fixes` are the game as written, and then each set."""
    notes, table = findings_text(sheet_findings(evaluator.game)), _set_table(evaluator, targets, fixes)
    return paragraphs(notes, paragraph(verdict), table.text(), f"Set 1:\n{_stats_table(fixes[1]).text()}")


def unit_sets_page(
    evaluator: Evaluator, verdict: Finding, targets: Sequence[Target], fixes: Sequence[Fix]
) -> str:
    sets = _named(fixes)
    bars = [
        charts.bars(t.title, list(sets), {t.title: [fix.estimates[t.metric] for fix in fixes]}, spec=t.spec)
        for t in targets
    ]
    sections = [
        sheet_section(evaluator.game),
        page.section(
            "Confirmed results", page.side_by_side(*bars), _set_table(evaluator, targets, fixes).html()
        ),
        page.section("The units", *(_stats_table(fix, name).html() for name, fix in list(sets.items())[1:])),
    ]
    return page.page(f"Unit sets for {evaluator.game.name}", sections, verdict=verdict)


def _named(fixes: Sequence[Fix]) -> dict[str, Fix]:
    return {f"Set {number}" if number else "As written": fix for number, fix in enumerate(fixes)}


def _set_table(evaluator: Evaluator, targets: Sequence[Target], fixes: Sequence[Fix]) -> Table:
    rows = [
        [name, player.name, *(estimate_text(found[one.metric], one.spec) for one in targets)]
        for name, fix in _named(fixes).items()
        for player, found in zip(evaluator.agents, (fix.estimates, fix.second_opinion), strict=False)
        if found
    ]
    return Table(["Unit set", "Played by", *(one.title for one in targets)], rows)


def _stats_table(fix: Fix, caption: str = "") -> Table:
    """A row for each class, and a column for each attribute."""
    cells = {name.rpartition(".")[::2]: wording.value_text(value) for name, value in fix.changes.items()}
    owners, attributes = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    rows = [[owner or "game", *(cells.get((owner, one), "") for one in attributes)] for owner in owners]
    return Table(["", *attributes], rows, caption)
