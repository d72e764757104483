"""The findings of a metagame analysis. Those that come from simulation are marked as estimates."""

import functools
import statistics
from collections.abc import Iterator, Sequence
from itertools import groupby

from ludolab.evaluation.faults import COMMON
from ludolab.evaluation.metagame import Analysis, Sampling, Share, Solving, central
from ludolab.evaluation.roles import numbering
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding, Tone, listed
from ludolab.sheets import unmeasured
from ludolab.solvers.matrix_games import dominant
from ludolab.solvers.meta_chain import Chain

_VISIBLE = 0.0005  # the least share that does not print as 0.0%
_CERTAIN = 1e-9
_UNEVEN = 0.05  # a class or a seat this far from an even share is worth a warning
_IMPRECISE = 1e-8
_MOST_LISTED = 6
_LONGEST_PATH = 12
_listed = functools.partial(listed, most=_MOST_LISTED, separator=", ")


def verdict(analysis: Analysis) -> Finding:
    is_undecided = central(analysis.drawn) + central(analysis.endless) > 1 - _CERTAIN
    if isinstance(analysis.method, Sampling):
        if is_undecided:
            agent = analysis.method.agent
            detail = f"Try another --agent than {agent}, or a larger --budget or --max-ticks."
            detail = detail if agent else "Nobody falls within the limit that --max-ticks sets."
            return _as_estimate(Finding("warning", "No game was decided.", detail))
        if isinstance(analysis.endless, Estimate) and analysis.endless.low > COMMON:
            detail = "They count as draws, which may be far from the truth. Raise --max-ticks."
            return _as_estimate(Finding("warning", "Too many games were cut short for a verdict.", detail))
        return _as_estimate(_estimated_choice(analysis) if analysis.materials else _estimated_seats(analysis))
    if is_undecided:
        return Finding("note", "Optimal play is a draw.", "Neither player can force a win.")
    return _solved_choice(analysis, analysis.chain) if analysis.chain else _solved_seats(analysis)


def method(analysis: Analysis) -> str:
    """A sentence on how the values were computed."""
    how = analysis.method
    if isinstance(how, Solving):
        error = max(how.error, 1e-12)
        level = " on the first level" if len(analysis.game.levels) > 1 else ""
        return f"Solved exactly{level}: {how.positions:,} positions, values within {error:.0e}."
    if not how.agent:
        return (
            f"An estimate, because {how.reason}: each pair of {analysis.nouns} met up to {how.episodes:,} "
            "times. The players had nothing to choose, so luck is the only error. Intervals are 95%."
        )
    each = f" for each pair of {analysis.nouns}" if analysis.materials else ""
    if analysis.by_skill:
        who = "two experts" if how.agent == "expert" else how.agent
        return (
            f"An estimate, because {how.reason}: {who} played {how.episodes:,} games{each}. "
            "Intervals are 95%, and cover luck and how far the players disagree."
        )
    return (
        f"An estimate, because {how.reason}: {how.agent} played itself {how.episodes:,} times{each}. "
        "Intervals are 95%, and cover luck only. Experts may play otherwise."
    )


def findings(analysis: Analysis) -> list[Finding]:
    found = [*_on_materials(analysis), *_on_play(analysis)]
    if isinstance(analysis.method, Sampling):
        found = [_as_estimate(one) for one in found]
    else:
        found += _on_solving(analysis, analysis.method)
    return [*analysis.faults, *found]


def _as_estimate(found: Finding) -> Finding:
    return Finding(found.tone, f"Estimate: {found.headline}", found.detail)


def _meta_path(analysis: Analysis, metas: Sequence[int]) -> str:
    """Metas in order, naming a material once while it stays the meta."""
    names = [analysis.names[meta] for meta, _ in groupby(metas)]
    return " → ".join(names if len(names) <= _LONGEST_PATH else [*names[: _LONGEST_PATH - 1], "and so on"])


def _solved_choice(analysis: Analysis, chain: Chain) -> Finding:
    names, best, recurring = analysis.names, analysis.choice.dominant, set(chain.cycle)
    if chain.outcome == "unsettled":
        course = f"The meta is still changing after {len(chain.metas)} rounds of countering."
    elif len(recurring) == 1:
        course = f"Players who keep countering the meta settle on {names[chain.cycle[0]]}."
    else:
        course = f"The meta goes round a cycle: {_meta_path(analysis, (*chain.cycle, chain.cycle[0]))}."
    if best is None:
        return Finding("good" if len(recurring) > 1 else "note", f"No {analysis.noun} is dominant.", course)
    edge = f"Under optimal play it beats every other, with at least {_closest(analysis, best):.1%}."
    return Finding("bad", f"{names[best]} is dominant.", f"{edge} {course}")


def _estimated_choice(analysis: Analysis) -> Finding:
    matrix = analysis.choice.matrix
    ahead = dominant(analysis.choice.central_matrix)
    if ahead is not None:
        edge = f"It beat every other, with at least {_closest(analysis, ahead):.0%}."
        if analysis.choice.dominant is not None:
            return Finding("bad", f"{analysis.names[ahead]} is dominant.", edge)
        return Finding(
            "warning", f"{analysis.names[ahead]} may be dominant.", f"{edge} More --effort would tell."
        )
    if all(any(_ends(cell)[1] < 0.5 for cell in row) for row in matrix):
        return Finding(
            "good", f"No {analysis.noun} is dominant.", "Each loses to some other by more than noise."
        )
    return Finding(
        "note", f"No {analysis.noun} was seen to be dominant.", "Some matchups are within noise of even."
    )


def _solved_seats(analysis: Analysis) -> Finding:
    value = central(analysis.seats[0])
    seat, share = (1, value) if value >= 0.5 else (2, 1 - value)
    if share > 1 - _CERTAIN:
        return Finding("bad", f"Player {seat} can force a win.", "No defence holds against optimal play.")
    detail = f"The game's value to player 1 is {value:.10f}, where a draw counts half."
    tone: Tone = "warning" if share > 0.5 + _UNEVEN else "good"
    return Finding(tone, f"Player {seat} takes {share:.2%} of the wins under optimal play.", detail)


def _estimated_seats(analysis: Analysis) -> Finding:
    if analysis.game.model.payoff and analysis.payoffs:  # the seat that wins most often may still lose most
        seat, best = max(enumerate(analysis.payoffs, 1), key=lambda seated: seated[1].value)
        usual = statistics.fmean(one.value for one in analysis.payoffs)
        detail = f"Player {seat} got the highest mean payoff, {best:.3f}. The seats average {usual:z.3f}."
        if best.low > usual:
            return Finding("warning", f"Player {seat} has the edge.", detail)
        return Finding("note", "No seat was seen to have the edge.", detail)
    seat, share = _best_seat(analysis)
    if _ends(share)[0] > 1 / len(analysis.seats):
        return Finding("warning", f"Player {seat} has the edge.", f"That seat took {share:.0%} of the wins.")
    detail = f"The most, {share:.0%} of the wins, went to player {seat}."
    return Finding("note", "No seat was seen to have the edge.", detail)


def _on_materials(analysis: Analysis) -> Iterator[Finding]:
    choice, names = analysis.choice, analysis.names
    used = sorted(
        (one for one, weight in enumerate(choice.nash) if central(weight)),
        key=lambda one: -central(choice.nash[one]),
    )
    if len(used) > 1:
        weights = _listed(f"{names[one]} {choice.nash[one]:.0%}" for one in used)
        yield Finding(
            "note", f"The best way to pick mixes {len(used)} of {len(names)} {analysis.nouns}.", f"{weights}."
        )
    unknown = unmeasured(analysis.game.source)
    rates = [(name, rate) for name, rate in choice.class_rates.items() if name not in unknown]
    rates.sort(key=lambda item: -abs(central(item[1]) - 0.5))
    for name, rate in rates[:_MOST_LISTED]:
        low, high = _ends(rate)
        if low > 0.5 + _UNEVEN or high < 0.5 - _UNEVEN:
            takers = "It takes" if analysis.picks_a_class else "The materials that hold it take"
            detail = f"{takers} {rate:.1%} of the wins."
            yield Finding("warning", f"{name} is too {'strong' if low > 0.5 else 'weak'}.", detail)
    if outclassed := [names[one] for one in choice.dominated if names[one] not in unknown]:
        headline = f"{len(outclassed)} of {len(names)} {analysis.nouns} {'are' if outclassed[1:] else 'is'}"
        detail = f"Another does at least as well against every opponent: {_listed(outclassed)}."
        yield Finding("warning", f"{headline} dominated.", detail)
    if (chain := analysis.chain) and len(metas := set(chain.metas)) > 1:
        yield Finding(
            "note",
            f"{len(metas)} of {len(names)} {analysis.nouns} are ever the meta.",
            f"Over {len(chain.metas) - 1} rounds of countering: {_meta_path(analysis, chain.metas)}.",
        )


def _on_play(analysis: Analysis) -> Iterator[Finding]:
    seat, share = _best_seat(analysis)
    if analysis.materials and _ends(share)[0] > 1 / len(analysis.seats) + _UNEVEN:
        yield Finding("warning", f"Player {seat} has the edge.", f"That seat takes {share:.1%} of the wins.")
    teams = list(analysis.by_skill.values())[-1].of_sort("team") if analysis.by_skill else []
    for team in (one for one in teams if one.standing == 1):
        detail = f"It takes {team.share:.1%} of the wins. {numbering(analysis.game)}"
        yield Finding("warning", f"{team.question.name} has the edge.", detail)
    if isinstance(analysis.method, Sampling) and central(analysis.endless) >= _VISIBLE:
        detail = "They count as draws. --max-ticks sets the limit."
        yield Finding("warning", f"{analysis.endless:.1%} of the games were cut short.", detail)


def _on_solving(analysis: Analysis, solving: Solving) -> Iterator[Finding]:
    endless, stalling = solving.optimum.endless, solving.optimum.stalling
    if analysis.materials and endless.max() >= _VISIBLE:
        first, second = (analysis.names[one] for one in divmod(int(endless.argmax()), len(endless)))
        headline = (
            f"Under optimal play, {endless.max():.1%} of the games of {first} against {second} never end."
        )
    else:
        headline = f"Under optimal play, {endless.max():.1%} of games never end."
    stake = f"Counting them as wins or as losses would move a matchup by up to {stalling.max():.1%}."
    if endless.max() >= _VISIBLE:
        yield Finding("warning", headline, f"They count as draws. {stake}")
    elif stalling.max() >= _VISIBLE:
        detail = f"Optimal players hardly ever do, since such games count as draws. {stake}"
        yield Finding("note", "A player could keep a game from ending.", detail)
    if solving.error > _IMPRECISE:
        detail = "Some games last so long that the bounds could not be closed further."
        yield Finding("warning", f"Values may be off by up to {solving.error:.1g}.", detail)


def _closest(analysis: Analysis, row: int) -> Share:
    """A material's share in its hardest matchup."""
    return min(
        (cell for column, cell in enumerate(analysis.choice.matrix[row]) if column != row), key=central
    )


def _best_seat(analysis: Analysis) -> tuple[int, Share]:
    return max(enumerate(analysis.seats, 1), key=lambda seated: central(seated[1]))


def _ends(share: Share) -> tuple[float, float]:
    return (share.low, share.high) if isinstance(share, Estimate) else (share, share)
