"""The tables and charts on which a verdict rests: balance by level of skill, and the worth of each option."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.evaluation.player_counts import PlayerCounts
from ludolab.evaluation.sides import Question, Sides
from ludolab.measures.outcomes import has_rivals
from ludolab.report.tables import Table

if TYPE_CHECKING:
    from ludolab.report.page import Section

_MOST_CHARTED, _WIDEST_MATCHUPS = 20, 5
_HOW_DECIDED = (
    "A draw counts half. The judges' intervals allow for when sampling stopped, for the "
    "number of rows, and for how far the judges disagree."
)
_HOW_COUNTED = "For each other number of players, one expert trained a little more, and played every seat."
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
    """Dealt teams, seats, and then classes from the strongest down."""
    last = list(by_skill.values())[-1]
    seats = last.of_sort("seat")
    classes = sorted(last.of_sort("class", "battle"), key=lambda one: -one.share.value)
    shown = *last.of_sort("team"), *(seats[:1] if len(seats) == 2 else seats), *classes
    places = [last.answers.index(one) for one in shown]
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


def counts_table(counts: PlayerCounts) -> Table:
    """For each number of players: the side that wins most, of each sort that the game has."""

    def best(judgement: Judgement, sort: str) -> str:
        answer = max(judgement.sides.of_sort(sort), key=lambda one: one.share.value, default=None)
        if not answer or not has_rivals(judgement.game):
            return f"{answer.share:.0%}" if answer else ""
        return f"{answer.question.name}: {answer.share.brief('.0%')}"

    judgements = [one.judgement for one in counts.measured]
    is_contest = any(has_rivals(one.game) for one in judgements)
    columns: dict[str, list[str]] = {
        "Players": [str(one.players) for one in counts.measured],
        "The sides are": [one.balance or "" for one in judgements],
        "Best team": [best(one, "team") for one in judgements],
        "Best seat" if is_contest else "Win rate": [best(one, "seat") for one in judgements],
        "Turns": [f"{one.length:.1f}" for one in counts.measured],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    return Table(list(columns), list(zip(*columns.values(), strict=True)), _HOW_COUNTED)


def matchups_table(results: MultiplayerResults) -> Table | None:
    """None if it would be too wide for a terminal."""
    names = [" + ".join(material) for material in results.main.game.materials]
    if not results.matchups or len(names) > _WIDEST_MATCHUPS:
        return None
    rows = [
        [name, *("" if other == name else cell for other, cell in zip(names, row, strict=True))]
        for name, row in zip(names, results.matchups, strict=True)
    ]
    return Table(["Row beats column", *names], rows, spec=".0%")


def worth_table(judgement: Judgement) -> Table | None:
    order = ("class", "action", "opening")
    rows = [
        [one.option.name, one.option.sort, one.loss, f"{one.chosen:.0%}", one.standing or ""]
        for one in sorted(judgement.worth, key=lambda one: order.index(one.option.sort))
    ]
    handicaps = [f"player {seat} makes {rate:.0%}" for seat, rate in enumerate(judgement.blunders, 1) if rate]
    handicap = f" To keep the games open, {' and '.join(handicaps)} of its moves at random." * bool(handicaps)
    handicap += f" Every game opens with {judgement.forced_opening}." * bool(judgement.forced_opening)
    header = "If it is barred", "Sort", "Worth", "Chosen", "Finding"
    return Table(header, rows, _HOW_BARRED + handicap, ".1%") if rows else None


def judgement_sections(judgement: Judgement, counts: PlayerCounts | None) -> Iterator["Section"]:
    from ludolab.report import charts, page  # a terminal needs only the tables

    title = "Balance" if has_rivals(judgement.game) else "Win rate"
    yield page.section(f"{title} by level of skill", skill_table(judgement).html(fold=True))
    yield page.section("By number of players", counts_table(counts).html() if counts else None)
    if table := worth_table(judgement):
        classes = [one for one in judgement.worth if one.option.sort == "class"]
        shown = (classes or judgement.worth)[:_MOST_CHARTED]
        names, losses = [one.option.name for one in shown], {"worth": [one.loss for one in shown]}
        chart = charts.bars("The share of wins lost without it", names, losses, spec=".0%", reference=0)
        yield page.section("What each choice is worth", chart, table.html(fold=True))
