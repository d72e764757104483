"""Findings on how games unfold.

Metrics depend on who plays, so a conclusion is drawn only if the agents agree on it.
"""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

from ludolab.evaluation.multiplayer import MultiplayerResults
from ludolab.measures.findings import ByAgent, Finding, Support, Tone, above, below, quoted
from ludolab.measures.outcomes import teams

TENSE, NOT_TENSE = 0.35, 0.25  # uncertainty that falls at a steady rate gives a tension of 0.29
_LOPSIDED = 0.6  # a share of wins in one matchup


class _Claim(NamedTuple):
    """Findings on whether some estimates lie above or below a threshold."""

    label: str
    estimates: ByAgent
    threshold: float
    spec: str = ".0%"

    def when(self, test: Callable[[ByAgent, float], Support], tone: Tone, headline: str) -> Iterator[Finding]:
        support = test(self.estimates, self.threshold)
        detail = f"{self.label}: {quoted(self.estimates, self.spec)}."
        if support is Support.AGREED:
            yield Finding(tone, f"{headline}.", detail)
        elif support is Support.SPLIT:
            yield Finding("note", f"Withheld, because the agents disagree: “{headline}”.", detail)


def _is_mostly_drawn(results: MultiplayerResults) -> bool:
    """Low tension then means that nothing gets decided, not that it is decided early."""
    return above(results.measures["draw_rate"], 0.5) is Support.AGREED


def tension_words(results: MultiplayerResults) -> str | None:
    """They follow the game's name in a sentence."""
    tension = results.measures["tension"]
    if above(tension, TENSE) is Support.AGREED:
        return "stays tense"
    if _is_mostly_drawn(results):
        return "is mostly drawn"
    return "is decided early" if below(tension, NOT_TENSE) is Support.AGREED else None


def multiplayer_findings(results: MultiplayerResults) -> Iterator[Finding]:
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
    yield from _worst_matchup(results)
    if results.ladder.shares:
        (upper, lower), share = list(results.ladder.shares.items())[-1]
        if share.low > 1 / len(teams(results.main.game)):
            yield Finding(
                "good", "A larger budget still helps.", f"{upper} wins {share:.0%} against {lower}."
            )


def _worst_matchup(results: MultiplayerResults) -> Iterator[Finding]:
    """Only a note, since materials may be meant to counter each other."""
    if not (matrix := results.matchups) or results.main.battles:
        return
    row, column = max(permutations(range(len(matrix)), 2), key=lambda pair: matrix[pair[0]][pair[1]].low)
    if (share := matrix[row][column]).low > _LOPSIDED:
        winner, loser = (" + ".join(results.main.game.materials[one]) for one in (row, column))
        detail = f"{winner} wins {share.brief('.0%')}{'' if share.samples else ' under perfect play'}."
        yield Finding("note", f"The most uneven matchup is {winner} against {loser}.", detail)
