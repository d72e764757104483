"""The summary and the page of `compare`."""

import difflib
from collections.abc import Sequence

from ludolab.core.game import Game
from ludolab.evaluation.comparison import Difference
from ludolab.measures.estimates import ERROR_RATE
from ludolab.measures.findings import Finding
from ludolab.report import page
from ludolab.report.sheets import sheet_findings, sheet_section
from ludolab.report.tables import Table
from ludolab.report.text import findings_text, paragraph, paragraphs

_METHOD = (
    "Old and new values have 95% intervals. The intervals of the changes are wider, so that the chance of "
    f"mistaking noise for a change anywhere in the table is at most {ERROR_RATE:.0%}."
)
_MIRRORS = " Wins with a class leave out the games in which both sides have it."
_MOST_IN_HEADLINE = 4


def headline(differences: Sequence[Difference]) -> Finding:
    clearest: dict[str, Difference] = {}
    for one in sorted((one for one in differences if one.significant), key=_prominence):
        clearest.setdefault(one.name, one)
    if not clearest:
        hint = "More episodes would show a smaller change."
        return Finding("note", "No measure changed by more than noise.", hint)
    sentences = [_sentence(one) for one in list(clearest.values())[:_MOST_IN_HEADLINE]]
    sentences += ["The table has the rest."] if len(clearest) > _MOST_IN_HEADLINE else []
    counted = "One measure" if len(clearest) == 1 else f"{len(clearest)} measures"
    return Finding("warning", f"{counted} changed by more than noise.", " ".join(sentences))


def comparison_text(new: Game, differences: Sequence[Difference], faults: Sequence[Finding]) -> str:
    notes, table = findings_text(sheet_findings(new)), _table(new, differences)
    verdict = paragraph(headline(differences))
    return paragraphs(notes, verdict, findings_text(faults), table.text(), paragraph(table.caption))


def comparison_page(
    old: Game, new: Game, differences: Sequence[Difference], faults: Sequence[Finding]
) -> str:
    edit = "\n".join(difflib.unified_diff(_lines(old), _lines(new), "old", "new", lineterm="", n=2))
    sections = [
        sheet_section(new),
        page.section("Faults", page.findings(faults) if faults else None),
        page.section("Measures", _table(new, differences).html()),
        page.section("The edit", page.listing(edit, diff=True) if edit else None),
    ]
    title = " and ".join(dict.fromkeys((old.name, new.name)))
    return page.page(title, sections, subtitle="Before and after an edit", verdict=headline(differences))


def _table(new: Game, differences: Sequence[Difference]) -> Table:
    rows = []
    for one in sorted(differences, key=lambda one: (not one.significant, _is_general(one))):
        estimates = (format(estimate, one.metric.spec) for estimate in (one.old, one.new, one.change))
        rows.append([one.metric.title, one.agent, *estimates, "yes" if one.significant else ""])
    header = "Measure", "Agent", "Old", "New", "Change", "Beyond noise"
    return Table(header, rows, _METHOD + (_MIRRORS if new.materials else ""))


def _is_general(difference: Difference) -> bool:
    """Whether it is not a share of wins. Shares are shown first, since most edits aim at them."""
    return not difference.name.startswith("share.")


def _prominence(difference: Difference) -> tuple[bool, float]:
    change = difference.change
    return _is_general(difference), (change.high - change.low) / abs(change.value or 1)


def _sentence(difference: Difference) -> str:
    way = "rose" if difference.change.value > 0 else "fell"
    old, new = (format(one.value, difference.metric.spec) for one in (difference.old, difference.new))
    return f"{difference.metric.title} {way} from {old} to {new} with {difference.agent}."


def _lines(game: Game) -> list[str]:
    settings = [f"set {name}={value}" for name, value in game.source.settings.items()]
    return (
        settings + "\n".join(text.content for text in (game.source.rules, *game.source.levels)).splitlines()
    )
