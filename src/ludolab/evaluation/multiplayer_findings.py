"""Findings from self-play.

Metrics depend on who plays, so a conclusion is drawn only if the agents agree on it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ludolab.evaluation.faults import COMMON
from ludolab.evaluation.metrics import measured_materials
from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.measures.estimates import proportion
from ludolab.measures.findings import ByAgent, Finding, Support, Tone, above, below, listed, quoted

TENSE, NOT_TENSE = 0.35, 0.25  # uncertainty that falls at a steady rate gives a tension of 0.29
FAIR_SHARE = 0.8  # the weakest side of a balanced game wins at least this part of an even share
_SEAT_MARGIN = 0.02
_WORTH_MARGIN = 0.05
_ROUNDING = 1e-9
_MOST_MATERIALS = 6  # the findings name this many, those farthest from an even share


class _Claim(NamedTuple):
    """Findings on whether some estimates lie above or below a threshold."""

    label: str
    estimates: ByAgent
    threshold: float
    margin: float = 0.0
    spec: str = ".0%"

    def when(
        self, test: Callable[[ByAgent, float, float], Support], tone: Tone, headline: str
    ) -> Iterator[Finding]:
        support = test(self.estimates, self.threshold, self.margin)
        detail = f"{self.label}: {quoted(self.estimates, self.spec)}."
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
    favours_a_seat = any(above(share, even, margin) is Support.AGREED for share in results.seat_shares)
    uneven = favours_a_seat or below(balance, line) is Support.AGREED
    if solved := results.perfect_play:
        if abs(solved.first_seat - even) > margin + _ROUNDING or solved.balance < line + _ROUNDING:
            return "bad", "is unbalanced" if uneven else "is unbalanced under perfect play"
        return ("warning", "is balanced only under perfect play") if uneven else ("good", "is balanced")
    if above(results.measures["cut_short_rate"], COMMON) is Support.AGREED:
        return "warning", "is too often cut short to judge its balance"
    if uneven:
        return "bad", "is unbalanced"
    if above(balance, line) is Support.AGREED:
        return "good", "is balanced"
    return "warning", "may or may not be balanced"


def _is_mostly_drawn(results: MultiplayerResults) -> bool:
    """Low tension then means that nothing gets decided, not that it is decided early."""
    return above(results.measures["draw_rate"], 0.5) is Support.AGREED


def describe(results: MultiplayerResults) -> tuple[Tone, str]:
    """Words on how balanced and how tense the game is. They follow its name in a sentence."""
    (tone, words), tension = _balance(results), results.measures["tension"]
    if above(tension, TENSE) is Support.AGREED:
        return tone, f"{words}, stays tense"
    if _is_mostly_drawn(results):
        return tone, f"{words}, is mostly drawn"
    return tone, f"{words}, is decided early" if below(tension, NOT_TENSE) is Support.AGREED else words


def multiplayer_findings(results: MultiplayerResults) -> Iterator[Finding]:
    yield from _perfect_play(results)
    yield from _usage(results)
    yield from _sides(results)
    yield from _dynamics(results)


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
    game, even = results.main.game, 1 / results.main.game.players
    if results.main.battles:
        claim = _Claim("The mixed army's win rate in its worst battle", results.measures["balance"], 0.5)
        yield from claim.when(above, "good", "A mixed army beats every army of one class")
        yield from claim.when(below, "bad", "Mixing classes does not always pay")
    else:
        shares = results.by_agent(lambda played: map(proportion, played.material_shares))
        main = results.main.agent.name
        by_strength = sorted(
            measured_materials(game), key=lambda index: -abs(shares[index][main].value - even)
        )
        for index in by_strength[:_MOST_MATERIALS]:
            name = " + ".join(game.materials[index])
            claim = _Claim("Its share of wins against the others", shares[index], even, _WORTH_MARGIN)
            yield from claim.when(above, "bad", f"{name} is too strong")
            yield from claim.when(below, "warning", f"{name} is too weak")
    for seat, share in enumerate(results.seat_shares, 1):
        claim = _Claim("That seat's share of wins", share, even, _SEAT_MARGIN)
        yield from claim.when(above, "bad", f"Player {seat} has the advantage")


def _usage(results: MultiplayerResults) -> Iterator[Finding]:
    main, even = results.main, 1 / results.main.game.players
    rules = [one.rule for one in main.usage]
    uses = list(zip(rules, results.by_agent(lambda played: (one.uses for one in played.usage)), strict=True))
    values = results.by_agent(lambda played: (one.value.scaled(1, even) for one in played.usage))
    built = {
        rule.kind
        for rule, counts in uses
        if rule.sort == "creation" and any(count.low < count.high for count in counts.values())
    }
    for rule, share in zip(rules, values, strict=True):
        if rule.sort == "creation" and rule.kind in built and (main.battles or not main.game.materials):
            claim = _Claim(
                "The share of wins of the player who relies on it most", share, even, _WORTH_MARGIN
            )
            yield from claim.when(below, "warning", f"{rule.kind} is not worth building")
            yield from claim.when(above, "warning", f"Building {rule.kind} pays well")
    used = [(rule, counts) for rule, counts in uses if any(count.value for count in counts.values())]
    for name in (played.agent.name for played in results.self_plays):
        if unused := [rule.text for rule, counts in used if not counts[name].value]:
            detail = f"{listed(unused)}. Another agent does, so its results may miss a part of the game."
            yield Finding("note", f"{name} never uses:", detail)


def _dynamics(results: MultiplayerResults) -> Iterator[Finding]:
    tension, is_drawn = (
        _Claim("Tension", results.measures["tension"], TENSE, spec=".2f"),
        _is_mostly_drawn(results),
    )
    yield from tension.when(above, "good", "The outcome stays open until late")
    if not is_drawn:
        yield from tension._replace(threshold=NOT_TENSE).when(below, "warning", "The outcome is known early")
    yield from _Claim("Draws", results.measures["draw_rate"], 0.5).when(
        above, "warning", "Most games are drawn"
    )
    # If the games are not drawn, the designer may want the time limit to decide them.
    timeouts = _Claim("Time-outs", results.measures["timeout_rate"], 0.5)
    yield from timeouts.when(above, "warning" if is_drawn else "note", "Most games run out of time")
    if results.ladder.shares:
        (upper, lower), share = list(results.ladder.shares.items())[-1]
        if share.low > 1 / results.main.game.players:
            yield Finding(
                "good", "A larger budget still helps.", f"{upper} wins {share:.0%} against {lower}."
            )
