"""The summaries and pages of `metagame` and `compare` for a simulator, or for a log of matches."""

from collections.abc import Mapping, Sequence

from ludolab.external.comparison import Change
from ludolab.external.findings import findings, method, verdict
from ludolab.external.matchups import NOTICEABLE, TIERS, UNEVEN
from ludolab.external.metagame import SideAnalysis
from ludolab.measures.estimates import ERROR_RATE, Estimate
from ludolab.measures.findings import Finding, listed
from ludolab.report import charts, page
from ludolab.report.tables import Table
from ludolab.report.text import findings_text, paragraph, paragraphs

_WIDEST_MATRIX, _LONGEST_CHART, _MOST_IN_HEADLINE = 5, 30, 4
_TIER_NOTE = (
    f"Tiers S and D are clearly over {UNEVEN * 100:.0f} points from even, and A and C over "
    f"{NOTICEABLE * 100:.0f}. A question mark means too few matches to tell."
)
_CHANGE_NOTE = (
    "Old and new values have 95% intervals. Those of the changes are wider, so that the chance of taking any "
    f"noise for a change is at most {ERROR_RATE:.0%}."
)


def sides_text(analysis: SideAnalysis) -> str:
    ranked = analysis.standings
    order, tables = ranked.in_tier(*TIERS), [_side_table(analysis)]
    if len(order) <= _WIDEST_MATRIX:
        rows = [[ranked.names[side], *_matchups(analysis, side, order)] for side in order]
        cells = [[cell or "" for cell in row] for row in rows]
        tables.append(Table(["Row beats column", *(ranked.names[side] for side in order)], cells, spec=".0%"))
    return paragraphs(
        paragraph(verdict(analysis)),
        findings_text(findings(analysis)),
        *map(Table.text, tables),
        paragraph(method(analysis)),
    )


def sides_page(analysis: SideAnalysis) -> str:
    ranked, logged = analysis.standings, analysis.logged
    order = ranked.in_tier(*TIERS)
    names = [ranked.names[side] for side in order]

    def bars(title: str, series: Mapping[str, Sequence[Estimate]], reference: float | None = None) -> str:
        shown = {name: [values[side] for side in order] for name, values in series.items()}
        return charts.bars(title, names, shown, spec=".0%", reference=reference)

    rates = {"Adjusted": ranked.win_rates}
    rates |= {"As played": logged.plain_rates} if logged and logged.is_adjusted else {}
    picks = {"Nash weight": ranked.nash} | ({"Picked": logged.popularity} if logged else {})
    matrix = charts.heat_map(
        "How often the row beats the column",
        names,
        names,
        [_matchups(analysis, side, order) for side in order],
        spec=".0%",
        centre=0.5,
        caption="Point at a cell for its interval. A cell is empty if its sides never met.",
    )
    both = bars("Wins against the other sides", rates, 0.5), bars("The Nash mixture", picks)
    beside = page.side_by_side(*both) if len(order) <= _LONGEST_CHART else None
    sections = [
        page.section("Findings", page.findings(found) if (found := findings(analysis)) else None),
        page.section("What to pick", _side_table(analysis).html(), beside),
        page.section("Who beats whom", matrix),
    ]
    title = f"The metagame of {analysis.name}"
    return page.page(title, sections, subtitle=method(analysis), verdict=verdict(analysis))


def _matchups(analysis: SideAnalysis, side: int, opponents: Sequence[int]) -> list[Estimate | None]:
    cells = (analysis.standings.matrix[side][other] for other in opponents)
    return [cell if cell.samples else None for cell in cells]


def _side_table(analysis: SideAnalysis) -> Table:
    ranked, logged = analysis.standings, analysis.logged
    columns: dict[str, Sequence[str | Estimate]] = {"Side": ranked.names, "Tier": ranked.tiers}
    columns["Wins"] = ranked.win_rates
    if logged and logged.is_adjusted:
        columns["Wins as played"] = logged.plain_rates
    columns["Nash weight"] = ranked.nash
    if logged:
        columns["Picked"] = logged.popularity
    rows = [[column[side] for column in columns.values()] for side in ranked.in_tier(*TIERS)]
    return Table(list(columns), rows, _TIER_NOTE, ".1%")


def changes_headline(changes: Sequence[Change]) -> Finding:
    if not (clear := [one for one in changes if one.significant]):
        return Finding("note", "No measure changed by more than noise.", "A larger sample may show a change.")
    moves = (f"{one.title} went from {one.old.value:.0%} to {one.new.value:.0%}" for one in clear)
    counted = f"{len(clear)} measures" if clear[1:] else "One measure"
    return Finding(
        "warning", f"{counted} changed by more than noise.", f"{listed(moves, _MOST_IN_HEADLINE)}."
    )


def changes_text(changes: Sequence[Change]) -> str:
    return paragraphs(
        paragraph(changes_headline(changes)), _change_table(changes).text(), paragraph(_CHANGE_NOTE)
    )


def changes_page(title: str, changes: Sequence[Change], diff: str) -> str:
    sections = [
        page.section("Measures", _change_table(changes).html()),
        page.section("The changed values", page.listing(diff, diff=True) if diff else None),
    ]
    return page.page(title, sections, subtitle="Before and after an edit", verdict=changes_headline(changes))


def _change_table(changes: Sequence[Change]) -> Table:
    rows = [
        [one.title, one.old, one.new, one.change, "yes" * one.significant]
        for one in sorted(changes, key=lambda one: not one.significant)
    ]
    return Table(["Measure", "Old", "New", "Change", "Beyond noise"], rows, _CHANGE_NOTE, ".1%")
