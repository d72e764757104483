"""The summary and the page of a metagame with hidden information or simultaneous moves."""

from collections.abc import Iterator, Sequence

from ludolab.measures.findings import Finding, listed
from ludolab.report import charts, page
from ludolab.report.tables import Table
from ludolab.report.text import counted, findings_text, paragraph, paragraphs
from ludolab.solvers.decisions import Decision
from ludolab.solvers.matrix_games import dominant
from ludolab.solvers.mixed_play import MixedPlay

_UNEVEN = 0.05  # a share this far from a half is worth a warning
_RARE = 0.005  # an action with a lower chance would be shown as 0%
_DECISIONS_IN_TEXT = 16


def verdict(play: MixedPlay) -> Finding:
    if len(play.game.materials) < 2:
        return _on_seats(play)
    if (best := dominant(play.matrix)) is None:
        return Finding("good", "No material is dominant.", "None beats every other under optimal play.")
    closest = min(share for other, share in enumerate(play.matrix[best]) if other != best)
    detail = f"Under optimal play it beats every other, with at least {closest:.1%}."
    return Finding("bad", f"{_names(play)[best]} is dominant.", detail)


def findings(play: MixedPlay) -> Iterator[Finding]:
    if len(play.game.materials) > 1:
        yield _on_seats(play)
    if play.exploitability > play.tolerance:
        detail = f"Give --tolerance {play.tolerance:.1g}, or another, to let it go on for up to an hour."
        yield Finding(
            "warning", f"Solving stopped at an exploitability of {play.exploitability:.2g}.", detail
        )


def method(play: MixedPlay) -> str:
    stakes = " Some wins pay more than others, so a share is of all winnings." * play.has_stakes
    return (
        f"Solved by counterfactual regret minimisation: {counted(play.information_sets, 'information set')}, "
        f"{counted(play.iterations, 'iteration')}. The exploitability is {play.exploitability:.2g}, and the "
        f"payoffs are within twice that of the game's value.{stakes} Other strategies may be equally good."
    )


def advice(decision: Decision) -> str:
    """As in "Player 1, with hand: Jack, after check, then bet: always fold."."""
    return f"Player {decision.seat + 1}, {_situation(decision)}: {_actions(decision)}."


def equilibrium_text(play: MixedPlay, decisions: Sequence[Decision]) -> str:
    shown = sorted(decisions, key=lambda one: -one.frequency)[:_DECISIONS_IN_TEXT]
    lines = findings_text(Finding("note", advice(one)) for one in decisions if one in shown)
    title = "The commonest decisions:" if len(shown) < len(decisions) else "The strategy:"
    return paragraphs(
        paragraph(verdict(play)),
        findings_text(findings(play)),
        _material_table(play).text() if len(play.game.materials) > 1 else "",
        lines and f"{title}\n{lines}",
        paragraph(method(play)),
    )


def equilibrium_page(play: MixedPlay, decisions: Sequence[Decision]) -> str:
    sections = [page.section("Findings", page.findings(found) if (found := list(findings(play))) else None)]
    if len(names := _names(play)) > 1:
        title = "The row's share against the column"
        matrix = charts.heat_map(title, names, names, play.matrix.tolist(), spec=".0%", centre=0.5)
        sections.append(page.section("What to pick", _material_table(play).html(), matrix))
    for seat in range(2):
        rows = [[_situation(one), _actions(one), one.frequency] for one in decisions if one.seat == seat]
        table = Table(["Situation", "Play", "How often it comes up"], rows, spec=".1%")
        sections.append(
            page.section(f"Player {seat + 1}'s commonest decisions", table.html() if rows else None)
        )
    title = f"The metagame of {play.game.name}"
    return page.page(title, sections, subtitle=method(play), verdict=verdict(play))


def _on_seats(play: MixedPlay) -> Finding:
    (first, second), share = play.payoffs, float(play.shares.mean())
    if abs(first - second) / 2 <= 2 * play.exploitability + 1e-9:
        return Finding(
            "good", "Neither seat has an advantage under optimal play.", f"Each expects {first:z.3f}."
        )
    seat, share = (1, share) if first > second else (2, 1 - share)
    headline = f"Player {seat} takes {share:.1%} of the {'winnings' if play.has_stakes else 'wins'}"
    detail = f"The expected payoffs are {first:z.4f} for player 1 and {second:z.4f} for player 2."
    return Finding("warning" if share > 0.5 + _UNEVEN else "good", f"{headline} under optimal play.", detail)


def _names(play: MixedPlay) -> list[str]:
    return [" + ".join(material) for material in play.game.materials]


def _material_table(play: MixedPlay) -> Table:
    rows = zip(_names(play), play.matrix.mean(axis=1).tolist(), play.nash.tolist(), strict=True)
    return Table(["Material", "Mean share", "Nash weight"], sorted(rows, key=lambda row: -row[1]), spec=".1%")


def _situation(decision: Decision) -> str:
    moves = f"after {', then '.join(decision.after)}" if decision.after else "at the start"
    own_first = decision.materials[::-1] if decision.seat else decision.materials
    matchup, seen = " against ".join(map(" + ".join, own_first)), "; ".join(decision.sees)
    return ", ".join(filter(None, [matchup and f"as {matchup}", seen and f"with {seen}", moves]))


def _actions(decision: Decision) -> str:
    used = sorted((one for one in decision.chances.items() if one[1] >= _RARE), key=lambda one: -one[1])
    if len(used) == 1:
        return f"always {used[0][0]}"
    return listed((f"{name} ({chance:.0%})" for name, chance in used), separator=" or ")
