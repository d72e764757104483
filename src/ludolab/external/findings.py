"""What to conclude from the metagame of a simulator, or of a log of matches."""

from collections.abc import Iterable, Iterator

import numpy as np

from ludolab.external.match_log import MOST_LOCATED
from ludolab.external.matchups import FEWEST_MATCHES, NOTICEABLE, UNEVEN, Standings
from ludolab.external.metagame import Logged, SideAnalysis
from ludolab.measures.findings import Finding, listed

_MOST_NAMED = 5
_MOSTLY = 0.9


def balance(ranked: Standings) -> str:
    if ranked.dominant is not None or ranked.in_tier("S", "D"):
        return "unbalanced"
    is_even = all(rate.low >= 0.5 - UNEVEN and rate.high <= 0.5 + UNEVEN for rate in ranked.win_rates)
    return "balanced" if is_even else "undecided"


def favoured_seat(analysis: SideAnalysis) -> int | None:
    """0 if moving first is a clear advantage, and 1 if moving second is."""
    first = analysis.first_player
    if first is None or (first.low <= 0.5 + NOTICEABLE and first.high >= 0.5 - NOTICEABLE):
        return None
    return int(first.value < 0.5)


def verdict(analysis: SideAnalysis) -> Finding:
    ranked = analysis.standings
    if (best := ranked.dominant) is not None:
        others = (cell for other, cell in enumerate(ranked.matrix[best]) if other != best)
        closest = min(others, key=lambda cell: cell.value)
        detail = f"It beats every other side, with at least {closest:.0%}."
        return Finding("bad", f"{ranked.names[best]} is dominant.", detail)
    if faults := list(_too_strong_or_weak(ranked)):
        return faults[0]
    if analysis.drawn.value > _MOSTLY:
        return Finding("warning", "Almost every match is a draw.", f"{analysis.drawn:.1%} are.")
    if balance(ranked) == "balanced":
        detail = f"Each takes {0.5 - UNEVEN:.0%} to {0.5 + UNEVEN:.0%} of the wins against the others."
        return Finding("good", "The sides are balanced.", detail)
    detail = "More matches are needed to show that every side is close to even."
    return Finding("note", "No side was shown to be too strong or too weak.", detail)


def findings(analysis: SideAnalysis) -> list[Finding]:
    ranked, logged = analysis.standings, analysis.logged
    found = [
        *(_on_reading(logged) if logged else ()),
        *_too_strong_or_weak(ranked),
        *_on_first_player(analysis),
        *(_on_ratings(ranked, logged) if logged else ()),
        *_on_picking(ranked, logged),
        *_on_rare_pairs(ranked),
    ]
    return [finding for finding in found if finding != verdict(analysis)]


def method(analysis: SideAnalysis) -> str:
    if not (logged := analysis.logged):
        each = analysis.standings.matches.max()
        return (
            f"{analysis.matches:,} matches were simulated: {each:,} for each pair of sides, "
            "half in each order. A draw counts half. Intervals are 95%, and cover luck only."
        )
    equalised = ["players of equal rating"] * bool(logged.fit.higher_rated)
    equalised += ["a coin toss for the first move"] * bool(logged.fit.first_player)
    adjusted = f" Shares of wins are adjusted to {', and to '.join(equalised)}." if equalised else ""
    return f"From {analysis.matches:,} matches.{adjusted} A draw counts half, and intervals are 95%."


def _too_strong_or_weak(ranked: Standings) -> Iterator[Finding]:
    for tier, fault in (("S", "strong"), ("D", "weak")):
        if sides := ranked.in_tier(tier):
            verb, rates = "are" if sides[1:] else "is", _rates(ranked, sides)
            headline = f"{_names(ranked, sides)} {verb} too {fault}."
            yield Finding("warning", headline, f"Wins against the other sides: {rates}.")


def _on_reading(logged: Logged) -> Iterator[Finding]:
    log = logged.log
    if log.bad_rows:
        rows = [f"Row {one.span.line}: {one.message}." for one in log.diagnostics[:_MOST_NAMED]]
        rows += [f"The JSON report lists up to {MOST_LOCATED}."] * (log.bad_rows > _MOST_NAMED)
        headline = f"{log.bad_rows:,} of {len(log) + log.bad_rows:,} rows could not be read, and"
        yield Finding("warning", f"{headline} {'were' if rows[1:] else 'was'} left out.", " ".join(rows))


def _on_first_player(analysis: SideAnalysis) -> Iterator[Finding]:
    first, logged = analysis.first_player, analysis.logged
    if first is None:
        if logged and logged.log.roles & {"first", "a_first"}:
            detail = (
                "It never varies within a matchup, so its effect is counted as part of a side's strength."
            )
            yield Finding("note", "The effect of moving first cannot be measured.", detail)
        return
    who = "The first player" if logged else "The side that is given as side_a"
    if (seat := favoured_seat(analysis)) is not None:
        headline = f"{who} {'is at a disadvantage' if seat else 'has an advantage'}."
        yield Finding("warning", headline, f"Its share of the wins is {first:.1%}.")
    elif logged:
        yield Finding("note", f"{who} takes {first:.1%} of the wins.")


def _on_ratings(ranked: Standings, logged: Logged) -> Iterator[Finding]:
    fit = logged.fit
    if not fit.higher_rated:
        detail = "A side that the better players prefer will look stronger than it is."
        yield Finding("note", "The log has no ratings to adjust for.", detail)
        return
    shifts = [
        plain.value - rate.value for plain, rate in zip(logged.plain_rates, ranked.win_rates, strict=True)
    ]
    clear = [
        side for side, rate in enumerate(ranked.win_rates) if 2 * abs(shifts[side]) > rate.high - rate.low
    ]
    side = max(clear, key=lambda side: abs(shifts[side]), default=None)
    if side is not None and abs(shifts[side]) > NOTICEABLE:
        yield Finding(
            "note",
            f"{ranked.names[side]} looks {'stronger' if shifts[side] > 0 else 'weaker'} than it is.",
            f"It took {logged.plain_rates[side].value:.1%} of the wins, but takes "
            f"{ranked.win_rates[side]:.1%} between equal players.",
        )
    gap = np.format_float_positional(fit.rating_gap, 3, fractional=False, trim="-")
    yield Finding("note", f"A player whose rating is {gap} higher takes {fit.higher_rated:.0%} of the wins.")


def _on_picking(ranked: Standings, logged: Logged | None) -> Iterator[Finding]:
    if ranked.seems_even:
        yield Finding(
            "note", "No matchup was shown to be uneven,", "so every side gets the same Nash weight."
        )
        return
    sides = range(len(ranked.names))
    used = sorted(
        (side for side in sides if ranked.nash[side].value), key=lambda side: -ranked.nash[side].value
    )
    if used[1:]:
        weights = listed(
            (f"{ranked.names[side]} {ranked.nash[side]:.0%}" for side in used), _MOST_NAMED, ", "
        )
        yield Finding("note", f"The best way to pick mixes {len(used)} of {len(sides)} sides.", f"{weights}.")
    if not logged:
        return
    gaps = [popularity - weight for popularity, weight in zip(logged.popularity, ranked.nash, strict=True)]
    for sign, word in ((1, "more"), (-1, "less")):
        side = max(sides, key=lambda side: gaps[side].scaled(sign).low)
        if gaps[side].scaled(sign).low > NOTICEABLE:
            yield Finding(
                "note",
                f"{ranked.names[side]} is picked {word} often than its results justify.",
                f"It has {logged.popularity[side].value:.0%} of the picks, and a Nash weight of "
                f"{ranked.nash[side]:.0%}.",
            )


def _on_rare_pairs(ranked: Standings) -> Iterator[Finding]:
    met = ranked.matches[np.triu_indices(len(ranked.names), 1)]
    if rare := int((met < FEWEST_MATCHES).sum()):
        headline = f"{rare:,} of {len(met):,} pairs of sides met fewer than {FEWEST_MATCHES} times."
        yield Finding("note", headline, "Their intervals are wide.")


def _names(ranked: Standings, sides: Iterable[int]) -> str:
    names = [ranked.names[side] for side in sides]
    if len(names) > _MOST_NAMED or len(names) == 1:
        return listed(names, _MOST_NAMED, ", ")
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _rates(ranked: Standings, sides: Iterable[int]) -> str:
    return listed((f"{ranked.win_rates[side]:.1%}" for side in sides), _MOST_NAMED, ", ")
