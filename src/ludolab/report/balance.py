"""The pages of a balancing search and of evolved unit sets, and the tables that terminals show too."""

from collections.abc import Sequence
from typing import NamedTuple

from ludolab.balancing import findings as words
from ludolab.balancing.evaluator import Gauge
from ludolab.balancing.goal import Target
from ludolab.balancing.search import Fix, Repair
from ludolab.core.game import Game
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.report import charts, page
from ludolab.report.sheets import sheet_section

_MOST_LEVERS = 12


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def change_table(game: Game, repair: Repair) -> Table:
    return Table(["Constant", "Now", "Change to"], words.change_rows(game, repair.best.changes))


def target_table(gauge: Gauge, repair: Repair) -> Table:
    before, best = repair.before, repair.best
    columns = {"Before": before.figures, "After": best.figures} if best.changes else {"Now": best.figures}
    if best.second_opinion:
        columns[f"{'After, with' if best.changes else 'With'} {gauge.agents[1].name}"] = best.second_opinion
    rows = [
        [
            target.title,
            target.band,
            *(words.figure_text(one[target.figure], target.spec) for one in columns.values()),
        ]
        for target in words.shown_targets(repair)
    ]
    return Table(["Figure", "Target", *columns], rows)


def alternative_table(game: Game, repair: Repair) -> Table:
    rows = []
    for fix in repair.alternatives:
        worst = words.farthest(repair.goal, fix.figures)
        figure = f"{worst.title} {words.figure_text(fix.figures[worst.figure], worst.spec)}"
        met = "no" if repair.goal.missed(fix.figures) else "yes"
        rows.append([str(len(fix.changes)), met, figure, words.changes_text(game, fix.changes)])
    return Table(["Changes", "Meets the goal", "Farthest figure", "What to change"], rows)


def lever_table(game: Game, repair: Repair, count: int = _MOST_LEVERS) -> Table:
    rows = [
        [
            words.changes_text(game, {one.name: one.value}),
            one.target.title,
            words.figure_text(one.shift, one.target.spec),
        ]
        for one in repair.levers[:count]
    ]
    return Table(["This alone", "moves", "by"], rows)


def balance_page(gauge: Gauge, repair: Repair, method: str, diff: str) -> str:
    game, changes = gauge.game, repair.best.changes
    sections = [
        sheet_section(game),
        page.section(
            "The fix" if changes else "Findings",
            page.table(*change_table(game, repair)) if changes else None,
            page.findings(words.findings(gauge, repair)),
            page.folded("As a diff", page.listing(diff, diff=True)) if diff else None,
        ),
        page.section(
            "Before and after", _share_chart(repair), page.table(*target_table(gauge, repair), method)
        ),
        page.section(
            "Alternatives",
            page.table(*alternative_table(game, repair), "The best balance found for each number of changes.")
            if repair.alternatives
            else None,
        ),
        page.section("What matters most", _lever_chart(game, repair)),
    ]
    return page.page(f"Balancing {game.name}", sections, verdict=words.verdict(game, repair))


def _share_chart(repair: Repair) -> str | None:
    shares = [target for target in words.shown_targets(repair) if "%" in target.spec]
    fixes = {"Before": repair.before, "After": repair.best} if repair.best.changes else {"Now": repair.best}
    series = {name: [fix.figures[target.figure] for target in shares] for name, fix in fixes.items()}
    centres = {round((target.low + target.high) / 2, 6) for target in shares if target.high - target.low < 1}
    reference = centres.pop() if len(centres) == 1 else None
    titles = [target.title for target in shares]
    return charts.bars("Shares", titles, series, spec=".1%", reference=reference) if shares else None


def _lever_chart(game: Game, repair: Repair) -> str | None:
    levers = repair.levers[:_MOST_LEVERS]
    if not levers:
        return None
    sizes = [one.shift.scaled((1 if one.shift.value > 0 else -1) / one.target.tolerance) for one in levers]
    chart = charts.bars(
        "The largest effect of one change",
        [one.name for one in levers],
        {"Effect": sizes},
        spec=".1f",
        caption="In tolerances: 1 is the distance from the middle of a target's band to its edge.",
    )
    return page.side_by_side(chart, page.table(*lever_table(game, repair)))


def set_table(gauge: Gauge, figures: Sequence[Target], before: Fix, sets: Sequence[Fix]) -> Table:
    rows = []
    for name, fix in {"As written": before, **{f"Set {n}": fix for n, fix in enumerate(sets, 1)}}.items():
        for player, found in zip(gauge.agents, (fix.figures, fix.second_opinion), strict=False):
            if found:
                rows.append(
                    [name, player.name, *(words.figure_text(found[one.figure], one.spec) for one in figures)]
                )
    return Table(["Unit set", "Played by", *(one.title for one in figures)], rows)


def stats_table(fix: Fix) -> Table:
    """A row for each class, and a column for each attribute."""
    cells = {name.rpartition(".")[::2]: words.value_text(value) for name, value in fix.changes.items()}
    owners, attributes = (list(dict.fromkeys(part)) for part in zip(*cells, strict=True))
    rows = [
        [owner or "game", *(cells.get((owner, attribute), "") for attribute in attributes)]
        for owner in owners
    ]
    return Table(["", *attributes], rows)


def unit_sets_page(
    gauge: Gauge,
    verdict: Finding,
    aims: Sequence[Target],
    table: Table,
    fixes: Sequence[Fix],
) -> str:
    """`fixes` are the game as written, and then each set."""
    names = ["As written", *(f"Set {number}" for number in range(1, len(fixes)))]
    bars = [charts.bars(aim.title, names, {aim.title: _column(fixes, aim)}, spec=aim.spec) for aim in aims]
    stats = [page.table(*stats_table(fix), name) for name, fix in zip(names[1:], fixes[1:], strict=True)]
    sections = [
        sheet_section(gauge.game),
        page.section("Confirmed figures", page.side_by_side(*bars), page.table(*table)),
        page.section("The units", *stats),
    ]
    return page.page(f"Unit sets for {gauge.game.name}", sections, verdict=verdict)


def _column(fixes: Sequence[Fix], aim: Target) -> list[Estimate]:
    return [fix.figures[aim.figure] for fix in fixes]
