"""The pages of a balancing search and of evolved unit sets, and the tables that terminals show too."""

from collections.abc import Sequence
from typing import NamedTuple

from ludolab.balancing import findings as wording
from ludolab.balancing.evaluator import Evaluator
from ludolab.balancing.goal import Target
from ludolab.balancing.search import BalanceResult, Fix
from ludolab.core.game import Game
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.report import charts, page
from ludolab.report.sheets import sheet_section

_MOST_LEVERS = 12


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def change_table(game: Game, result: BalanceResult) -> Table:
    return Table(["Constant", "Now", "Change to"], wording.change_rows(game, result.best.changes))


def target_table(evaluator: Evaluator, result: BalanceResult) -> Table:
    before, best = result.before, result.best
    columns = (
        {"Before": before.estimates, "After": best.estimates} if best.changes else {"Now": best.estimates}
    )
    if best.second_opinion:
        columns[f"{'After, with' if best.changes else 'With'} {evaluator.agents[1].name}"] = (
            best.second_opinion
        )
    rows = [
        [
            target.title,
            target.band,
            *(wording.estimate_text(one[target.metric], target.spec) for one in columns.values()),
        ]
        for target in wording.shown_targets(result)
    ]
    return Table(["Figure", "Target", *columns], rows)


def alternative_table(game: Game, result: BalanceResult) -> Table:
    rows = []
    for fix in result.alternatives:
        worst = wording.farthest(result.goal, fix.estimates)
        metric = f"{worst.title} {wording.estimate_text(fix.estimates[worst.metric], worst.spec)}"
        met = "no" if result.goal.missed(fix.estimates) else "yes"
        rows.append([str(len(fix.changes)), met, metric, wording.changes_text(game, fix.changes)])
    return Table(["Changes", "Meets the goal", "Farthest figure", "What to change"], rows)


def sensitivity_table(game: Game, result: BalanceResult, count: int = _MOST_LEVERS) -> Table:
    rows = [
        [
            wording.changes_text(game, {one.name: one.value}),
            one.target.title,
            wording.estimate_text(one.shift, one.target.spec),
        ]
        for one in result.sensitivities[:count]
    ]
    return Table(["This alone", "moves", "by"], rows)


def balance_page(evaluator: Evaluator, result: BalanceResult, method: str, diff: str) -> str:
    game, changes = evaluator.game, result.best.changes
    sections = [
        sheet_section(game),
        page.section(
            "The fix" if changes else "Findings",
            page.table(*change_table(game, result)) if changes else None,
            page.findings(wording.findings(evaluator, result)),
            page.folded("As a diff", page.listing(diff, diff=True)) if diff else None,
        ),
        page.section(
            "Before and after", _share_chart(result), page.table(*target_table(evaluator, result), method)
        ),
        page.section(
            "Alternatives",
            page.table(*alternative_table(game, result), "The best balance found for each number of changes.")
            if result.alternatives
            else None,
        ),
        page.section("What matters most", _sensitivity_chart(game, result)),
    ]
    return page.page(f"Balancing {game.name}", sections, verdict=wording.verdict(game, result))


def _share_chart(result: BalanceResult) -> str | None:
    shares = [target for target in wording.shown_targets(result) if "%" in target.spec]
    fixes = {"Before": result.before, "After": result.best} if result.best.changes else {"Now": result.best}
    series = {name: [fix.estimates[target.metric] for target in shares] for name, fix in fixes.items()}
    centres = {round((target.low + target.high) / 2, 6) for target in shares if target.high - target.low < 1}
    reference = centres.pop() if len(centres) == 1 else None
    titles = [target.title for target in shares]
    return charts.bars("Shares", titles, series, spec=".1%", reference=reference) if shares else None


def _sensitivity_chart(game: Game, result: BalanceResult) -> str | None:
    sensitivities = result.sensitivities[:_MOST_LEVERS]
    if not sensitivities:
        return None
    sizes = [
        one.shift.scaled((1 if one.shift.value > 0 else -1) / one.target.tolerance) for one in sensitivities
    ]
    chart = charts.bars(
        "The largest effect of one change",
        [one.name for one in sensitivities],
        {"Effect": sizes},
        spec=".1f",
        caption="In tolerances: 1 is the distance from the middle of a target's band to its edge.",
    )
    return page.side_by_side(chart, page.table(*sensitivity_table(game, result)))


def set_table(evaluator: Evaluator, estimates: Sequence[Target], before: Fix, sets: Sequence[Fix]) -> Table:
    rows = []
    for name, fix in {"As written": before, **{f"Set {n}": fix for n, fix in enumerate(sets, 1)}}.items():
        for player, found in zip(evaluator.agents, (fix.estimates, fix.second_opinion), strict=False):
            if found:
                rows.append(
                    [
                        name,
                        player.name,
                        *(wording.estimate_text(found[one.metric], one.spec) for one in estimates),
                    ]
                )
    return Table(["Unit set", "Played by", *(one.title for one in estimates)], rows)


def stats_table(fix: Fix) -> Table:
    """A row for each class, and a column for each attribute."""
    cells = {name.rpartition(".")[::2]: wording.value_text(value) for name, value in fix.changes.items()}
    owners, attributes = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    rows = [
        [owner or "game", *(cells.get((owner, attribute), "") for attribute in attributes)]
        for owner in owners
    ]
    return Table(["", *attributes], rows)


def unit_sets_page(
    evaluator: Evaluator,
    verdict: Finding,
    objectives: Sequence[Target],
    table: Table,
    fixes: Sequence[Fix],
) -> str:
    """`fixes` are the game as written, and then each set."""
    names = ["As written", *(f"Set {number}" for number in range(1, len(fixes)))]
    bars = [
        charts.bars(objective.title, names, {objective.title: _column(fixes, objective)}, spec=objective.spec)
        for objective in objectives
    ]
    stats = [page.table(*stats_table(fix), name) for name, fix in zip(names[1:], fixes[1:], strict=True)]
    sections = [
        sheet_section(evaluator.game),
        page.section("Confirmed figures", page.side_by_side(*bars), page.table(*table)),
        page.section("The units", *stats),
    ]
    return page.page(f"Unit sets for {evaluator.game.name}", sections, verdict=verdict)


def _column(fixes: Sequence[Fix], objective: Target) -> list[Estimate]:
    return [fix.estimates[objective.metric] for fix in fixes]
