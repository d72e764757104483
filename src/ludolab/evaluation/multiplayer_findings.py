"""What self-play says of a game, in plain words.

Measures depend on who plays, so a conclusion is withheld unless every agent points the same way.
"""

from collections.abc import Iterator

from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.evaluation.profile_findings import listed
from ludolab.measures.estimates import proportion
from ludolab.measures.findings import ByAgent, Finding, Support, Tone, above, below, quoted
from ludolab.sheets import unmeasured

TENSE, SLACK = 0.35, 0.25  # either side of 0.29, the tension of uncertainty that falls steadily
FAIR_SHARE = 0.8  # of an even share: what the weakest side must win in a balanced game
_SEAT_MARGIN = 0.02
_WORTH_MARGIN = 0.05
_ROUNDING = 1e-9
_MOST_MATERIALS = 6  # that are named: those farthest from an even share


def _claim(
    support: Support, tone: Tone, headline: str, label: str, estimates: ByAgent, spec: str = ".0%"
) -> Iterator[Finding]:
    detail = f"{label}: {quoted(estimates, spec)}."
    if support is Support.AGREED:
        yield Finding(tone, f"{headline}.", detail)
    elif support is Support.SPLIT:
        yield Finding("note", f"Withheld, because the agents disagree: “{headline}”.", detail)


def _balance_line(results: MultiplayerResults) -> float:
    return 0.5 if results.main.battles else FAIR_SHARE / results.main.game.players


def _balance(results: MultiplayerResults) -> tuple[Tone, str]:
    balance, line = results.measures["balance"], _balance_line(results)
    even = 1 / results.main.game.players
    margin = even * (1 - FAIR_SHARE)
    lopsided = any(above(share, even, margin) is Support.AGREED for share in results.seat_shares)
    uneven = lopsided or below(balance, line) is Support.AGREED
    if solved := results.perfect_play:
        if abs(solved.first_seat - even) > margin + _ROUNDING or solved.balance < line + _ROUNDING:
            return "bad", "is unbalanced" if uneven else "is unbalanced under perfect play"
        return ("warning", "is balanced only under perfect play") if uneven else ("good", "is balanced")
    if uneven:
        return "bad", "is unbalanced"
    if above(balance, line) is Support.AGREED:
        return "good", "is balanced"
    return "warning", "may or may not be balanced"


def _is_mostly_drawn(results: MultiplayerResults) -> bool:
    """Low tension then means that nothing gets decided, not that it is decided early."""
    return above(results.measures["draw_rate"], 0.5) is Support.AGREED


def describe(results: MultiplayerResults) -> tuple[Tone, str]:
    """How balanced and how tense the game is, to follow its name."""
    (tone, words), tension = _balance(results), results.measures["tension"]
    if above(tension, TENSE) is Support.AGREED:
        return tone, f"{words}, stays tense"
    if _is_mostly_drawn(results):
        return tone, f"{words}, is mostly drawn"
    return tone, f"{words}, is decided early" if below(tension, SLACK) is Support.AGREED else words


def multiplayer_findings(results: MultiplayerResults) -> Iterator[Finding]:
    yield from _perfect_play(results)
    yield from _usage(results)
    yield from _sides(results)
    yield from _course(results)


def _perfect_play(results: MultiplayerResults) -> Iterator[Finding]:
    if not (solved := results.perfect_play):
        return
    share, seat = max((solved.first_seat, 1), (1 - solved.first_seat, 2))
    detail = f"Solved exactly, player 1's share of wins is {solved.first_seat:.0%}"
    detail += f", and balance is {solved.balance:.2f}." if results.main.game.materials else "."
    if share > 1 - _ROUNDING:
        yield Finding("bad", f"Player {seat} can force a win.", detail)
    elif share > 0.5 + _SEAT_MARGIN:
        tone: Tone = "bad" if share > 1 - FAIR_SHARE / 2 else "note"
        yield Finding(tone, f"Perfect play favours player {seat}.", detail)
    else:
        yield Finding("note", "Perfect play favours neither seat.", detail)


def _sides(results: MultiplayerResults) -> Iterator[Finding]:
    game, balance = results.main.game, results.measures["balance"]
    even = 1 / game.players
    if results.main.battles:
        label = "The mixed army's win rate in its worst battle"
        yield from _claim(
            above(balance, 0.5), "good", "A mixed army beats every army of one class", label, balance
        )
        yield from _claim(below(balance, 0.5), "bad", "Mixing classes does not always pay", label, balance)
    shares = [] if results.main.battles else results.by_agent(lambda p: map(proportion, p.material_shares))
    unknown = unmeasured(game.source).keys()  # the worth of these lies outside the game
    by_strength = sorted(
        (pair for pair in zip(game.materials, shares, strict=False) if unknown.isdisjoint(pair[0])),
        key=lambda pair: -abs(next(iter(pair[1].values())).value - even),
    )
    for material, share in by_strength[:_MOST_MATERIALS]:
        name, label = " + ".join(material), "Its share of wins against the others"
        yield from _claim(above(share, even, _WORTH_MARGIN), "bad", f"{name} is too strong", label, share)
        yield from _claim(below(share, even, _WORTH_MARGIN), "warning", f"{name} is too weak", label, share)
    for seat, share in enumerate(results.seat_shares):
        headline = f"Player {seat + 1} has the advantage"
        yield from _claim(
            above(share, even, _SEAT_MARGIN), "bad", headline, "That seat's share of wins", share
        )


def _usage(results: MultiplayerResults) -> Iterator[Finding]:
    even = 1 / results.main.game.players
    usage, picks_materials = results.main.usage, results.main.game.materials and not results.main.battles
    all_uses = results.by_agent(lambda played: (one.uses for one in played.usage))
    values = results.by_agent(lambda played: (one.value for one in played.usage))
    made = {
        one.rule.kind
        for one, uses in zip(usage, all_uses, strict=True)
        if one.rule.sort == "creation" and any(use.low < use.high for use in uses.values())
    }
    for one, value in zip(usage, values, strict=True):
        if one.rule.sort == "creation" and one.rule.kind in made and not picks_materials:
            share = {agent: estimate.scaled(1, even) for agent, estimate in value.items()}
            label, name = "The share of wins of whoever leans on it most", one.rule.kind
            yield from _claim(
                below(share, even, _WORTH_MARGIN), "warning", f"{name} is not worth building", label, share
            )
            yield from _claim(
                above(share, even, _WORTH_MARGIN), "warning", f"Building {name} pays well", label, share
            )
    for played in results.self_plays:
        shunned = [
            one.rule.text
            for one, uses in zip(usage, all_uses, strict=True)
            if not uses[played.agent.name].value and any(use.value for use in uses.values())
        ]
        if shunned:
            detail = f"{listed(shunned)}. Another agent does, so its figures may miss a part of the game."
            yield Finding("note", f"{played.agent.name} never uses:", detail)


def _course(results: MultiplayerResults) -> Iterator[Finding]:
    tension, draws, timeouts = (results.measures[name] for name in ("tension", "draw_rate", "timeout_rate"))
    yield from _claim(
        above(tension, TENSE), "good", "The outcome stays open until late", "Tension", tension, ".2f"
    )
    if not _is_mostly_drawn(results):
        yield from _claim(
            below(tension, SLACK), "warning", "The outcome is known early", "Tension", tension, ".2f"
        )
    yield from _claim(above(draws, 0.5), "warning", "Most games are drawn", "Draws", draws)
    tone: Tone = "warning" if _is_mostly_drawn(results) else "note"  # a limit may be meant to pick the winner
    yield from _claim(above(timeouts, 0.5), tone, "Most games run out of time", "Time-outs", timeouts)
    if results.ladder:
        even = 1 / results.main.game.players
        (upper, lower), share = list(results.ladder.shares.items())[-1]
        if share.low > even:
            yield Finding("good", "More thought still pays.", f"{upper} wins {share:.0%} against {lower}.")
