"""The tables and charts on which a verdict rests: balance by level of skill, and the worth of each option."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.sides import Question, Sides
from ludolab.measures.outcomes import has_rivals
from ludolab.report.tables import Table

if TYPE_CHECKING:
    from ludolab.report.page import Section

_MOST_CHARTED = 20
_HOW_DECIDED = (
    "A draw counts half. The judges' intervals allow for when sampling stopped, for the "
    " number of rows, and for how far the judges disagree."
)
_HOW_BARRED = (
    "Worth is the share of wins that a player loses when it may not choose this, in the games in which it "
    "could. Chosen is the share of those games in which it does."
)


def skill_table(judgement: Judgement) -> Table:
    table = levels_table(judgement.by_skill)
    if has_rivals(judgement.game):
        return table
    return Table(["", *table.header[1:]], [["Win rate", *table.rows[0][1:]]], spec=table.spec)


def levels_table(by_skill: Mapping[str, Sides]) -> Table:
    """Seats, and then classes from the strongest down."""
    last = list(by_skill.values())[-1]
    seats = last.of_sort("seat")
    classes = sorted(last.of_sort("class", "battle"), key=lambda one: -one.share.value)
    places = [last.answers.index(one) for one in (*(seats[:1] if len(seats) == 2 else seats), *classes)]
    rows = [
        [
            _row_name(last.answers[place].question),
            *(sides.answers[place].share for sides in by_skill.values()),
        ]
        for place in places
    ]
    return Table(["Share of wins", *by_skill], rows, _HOW_DECIDED, ".0%")


def _row_name(question: Question) -> str:
    return question.name + {"class": " v sides without it", "battle": " v the mixed army"}.get(
        question.sort, ""
    )


def worth_table(judgement: Judgement) -> Table | None:
    order = ("class", "action", "opening")
    rows = [
        [one.option.name, one.option.sort, one.loss, f"{one.chosen:.0%}", one.standing or ""]
        for one in sorted(judgement.worth, key=lambda one: order.index(one.option.sort))
    ]
    handicaps = [f"player {seat} makes {rate:.0%}" for seat, rate in enumerate(judgement.blunders, 1) if rate]
    handicap = f" To keep the games open, {' and '.join(handicaps)} of its moves at random." * bool(handicaps)
    header = "If it is barred", "Sort", "Worth", "Chosen", "Finding"
    return Table(header, rows, _HOW_BARRED + handicap, ".1%") if rows else None


def judgement_sections(judgement: Judgement) -> Iterator["Section"]:
    from ludolab.report import charts, page  # a terminal needs only the tables

    title = "Balance" if has_rivals(judgement.game) else "Win rate"
    yield page.section(f"{title} by level of skill", skill_table(judgement).html(fold=True))
    if table := worth_table(judgement):
        classes = [one for one in judgement.worth if one.option.sort == "class"]
        shown = (classes or judgement.worth)[:_MOST_CHARTED]
        names, losses = [one.option.name for one in shown], {"worth": [one.loss for one in shown]}
        chart = charts.bars("The share of wins lost without it", names, losses, spec=".0%", reference=0)
        yield page.section("What each choice is worth", chart, table.html(fold=True))
