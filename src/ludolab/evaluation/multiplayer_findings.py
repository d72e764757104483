"""What self-play says of a game, in plain words.

Measures depend on who plays, so a conclusion is withheld unless every agent points the same way.
"""

from collections.abc import Iterator

from ludolab.evaluation.multiplayer import Contest
from ludolab.evaluation.profile_findings import listed
from ludolab.measures.findings import Finding, Readings, Support, Tone, above, below, quoted
from ludolab.sheets import unmeasured

TENSE, SLACK = 0.35, 0.25  # either side of 0.29, the tension of uncertainty that falls steadily
FAIR_SHARE = 0.8  # of an even share: what the weakest side must win in a balanced game
_SEAT_MARGIN = 0.02
_WORTH_MARGIN = 0.05
_ROUNDING = 1e-9
_MOST_MATERIALS = 6  # that are named: those farthest from an even share


def _claim(
    support: Support, tone: Tone, headline: str, figure: str, readings: Readings, spec: str = ".0%"
) -> Iterator[Finding]:
    detail = f"{figure}: {quoted(readings, spec)}."
    if support is Support.AGREED:
        yield Finding(tone, f"{headline}.", detail)
    elif support is Support.SPLIT:
        yield Finding("note", f"Withheld, because the agents disagree: “{headline}”.", detail)


def _balance_line(contest: Contest) -> float:
    return 0.5 if contest.judges[0].battles else FAIR_SHARE / contest.judges[0].game.players


def _balance(contest: Contest) -> tuple[Tone, str]:
    balance, line = contest.measures["balance"], _balance_line(contest)
    even = 1 / contest.judges[0].game.players
    margin = even * (1 - FAIR_SHARE)
    lopsided = any(above(share, even, margin) is Support.AGREED for share in contest.seat_shares)
    uneven = lopsided or below(balance, line) is Support.AGREED
    if solved := contest.solution:
        if abs(solved.first_seat - even) > margin + _ROUNDING or solved.balance < line + _ROUNDING:
            return "bad", "is unbalanced" if uneven else "is unbalanced under perfect play"
        return ("warning", "is balanced only under perfect play") if uneven else ("good", "is balanced")
    if uneven:
        return "bad", "is unbalanced"
    if above(balance, line) is Support.AGREED:
        return "good", "is balanced"
    return "warning", "may or may not be balanced"


def _is_mostly_drawn(contest: Contest) -> bool:
    """Low tension then means that nothing gets decided, not that it is decided early."""
    return above(contest.measures["draw_rate"], 0.5) is Support.AGREED


def adjectives(contest: Contest) -> tuple[Tone, str]:
    """How balanced and how tense the game is, to follow its name."""
    (tone, words), tension = _balance(contest), contest.measures["tension"]
    if above(tension, TENSE) is Support.AGREED:
        return tone, f"{words}, stays tense"
    if _is_mostly_drawn(contest):
        return tone, f"{words}, is mostly drawn"
    return tone, f"{words}, is decided early" if below(tension, SLACK) is Support.AGREED else words


def contest_findings(contest: Contest) -> Iterator[Finding]:
    yield from _perfect_play(contest)
    yield from _usage(contest)
    yield from _sides(contest)
    yield from _course(contest)


def _perfect_play(contest: Contest) -> Iterator[Finding]:
    if not (solved := contest.solution):
        return
    share, seat = max((solved.first_seat, 1), (1 - solved.first_seat, 2))
    detail = f"Solved exactly, player 1's share of wins is {solved.first_seat:.0%}"
    detail += f", and balance is {solved.balance:.2f}." if contest.judges[0].game.materials else "."
    if share > 1 - _ROUNDING:
        yield Finding("bad", f"Player {seat} can force a win.", detail)
    elif share > 0.5 + _SEAT_MARGIN:
        tone: Tone = "bad" if share > 1 - FAIR_SHARE / 2 else "note"
        yield Finding(tone, f"Perfect play favours player {seat}.", detail)
    else:
        yield Finding("note", "Perfect play favours neither seat.", detail)


def _sides(contest: Contest) -> Iterator[Finding]:
    game, balance = contest.judges[0].game, contest.measures["balance"]
    even = 1 / game.players
    if contest.judges[0].battles:
        figure = "The mixed army's win rate in its worst battle"
        yield from _claim(
            above(balance, 0.5), "good", "A mixed army beats every army of one class", figure, balance
        )
        yield from _claim(below(balance, 0.5), "bad", "Mixing classes does not always pay", figure, balance)
    unknown = unmeasured(game.source).keys()  # the worth of these lies outside the game
    by_strength = sorted(
        (
            pair
            for pair in zip(game.materials, contest.material_shares, strict=False)
            if unknown.isdisjoint(pair[0])
        ),
        key=lambda pair: -abs(next(iter(pair[1].values())).value - even),
    )
    for material, share in by_strength[:_MOST_MATERIALS]:
        name, figure = " + ".join(material), "Its share of wins against the others"
        yield from _claim(above(share, even, _WORTH_MARGIN), "bad", f"{name} is too strong", figure, share)
        yield from _claim(below(share, even, _WORTH_MARGIN), "warning", f"{name} is too weak", figure, share)
    for seat, share in enumerate(contest.seat_shares):
        headline = f"Player {seat + 1} has the advantage"
        yield from _claim(
            above(share, even, _SEAT_MARGIN), "bad", headline, "That seat's share of wins", share
        )


def _usage(contest: Contest) -> Iterator[Finding]:
    even = 1 / contest.judges[0].game.players
    usage = contest.judges[0].usage
    made = {
        one.rule.kind
        for one, uses in zip(usage, contest.uses, strict=True)
        if one.rule.sort == "creation" and any(use.low < use.high for use in uses.values())
    }
    for one, value in zip(usage, contest.values, strict=True):
        if one.rule.sort == "creation" and one.rule.kind in made and not contest.material_shares:
            share = {agent: reading.scaled(1, even) for agent, reading in value.items()}
            figure, name = "The share of wins of whoever leans on it most", one.rule.kind
            yield from _claim(
                below(share, even, _WORTH_MARGIN), "warning", f"{name} is not worth building", figure, share
            )
            yield from _claim(
                above(share, even, _WORTH_MARGIN), "warning", f"Building {name} pays well", figure, share
            )
    for judge in contest.judges:
        shunned = [
            one.rule.text
            for one, uses in zip(usage, contest.uses, strict=True)
            if not uses[judge.agent.name].value and any(use.value for use in uses.values())
        ]
        if shunned:
            detail = f"{listed(shunned)}. Another agent does, so its figures may miss a part of the game."
            yield Finding("note", f"{judge.agent.name} never uses:", detail)


def _course(contest: Contest) -> Iterator[Finding]:
    tension, draws, timeouts = (contest.measures[name] for name in ("tension", "draw_rate", "timeout_rate"))
    yield from _claim(
        above(tension, TENSE), "good", "The outcome stays open until late", "Tension", tension, ".2f"
    )
    if not _is_mostly_drawn(contest):
        yield from _claim(
            below(tension, SLACK), "warning", "The outcome is known early", "Tension", tension, ".2f"
        )
    yield from _claim(above(draws, 0.5), "warning", "Most games are drawn", "Draws", draws)
    tone: Tone = "warning" if _is_mostly_drawn(contest) else "note"  # a limit may be meant to pick the winner
    yield from _claim(above(timeouts, 0.5), tone, "Most games run out of time", "Time-outs", timeouts)
    if contest.ladder:
        even = 1 / contest.judges[0].game.players
        (upper, lower), share = list(contest.ladder.shares.items())[-1]
        if share.low > even:
            yield Finding("good", "More thought still pays.", f"{upper} wins {share:.0%} against {lower}.")
