"""What a judgement means for the designer: is the game balanced, what is wrong, and what to try."""

import shlex
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import PurePath
from typing import Any

from ludolab.core.source import Source
from ludolab.evaluation.effort import EFFORTS, THOROUGH, Effort
from ludolab.evaluation.judgement import SLIP_RATE, Balance, Judgement
from ludolab.evaluation.roles import numbering
from ludolab.evaluation.sides import Answer
from ludolab.evaluation.worth import Worth
from ludolab.measures.findings import Finding, Tone, listed
from ludolab.measures.outcomes import has_rivals

_MOST_NAMED = 6  # of classes or materials, those farthest from an even share
_MOST_SINGLY = 3  # with more weak options than this, they share one finding
_CERTAIN = 1e-9


@dataclass(frozen=True)
class Conclusions:
    balance: Balance | None = None  # None for a game without rivals
    favoured_seat: int | None = None
    too_strong: Sequence[str] = ()
    too_weak: Sequence[str] = ()
    never_worth_choosing: Sequence[str] = ()
    dominant_opening: str | None = None
    advice: Sequence[str] = ()
    favoured_team: int | None = None  # of those that the rules deal during play

    def __post_init__(self) -> None:
        for name in ("too_strong", "too_weak", "never_worth_choosing", "advice"):
            object.__setattr__(self, name, list(getattr(self, name)))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def conclusions_of(judgement: Judgement, effort: Effort) -> Conclusions:
    named = [one for one in named_answers(judgement) if one.question.sort in ("class", "battle")]

    def options(standing: str) -> list[str]:
        return [one.option.name for one in judgement.worth if one.standing == standing]

    def classes(standing: int) -> list[str]:
        return [one.question.name for one in named if one.standing == standing]

    favoured = _favoured_seat(judgement)
    return Conclusions(
        judgement.balance,
        favoured.question.seat if favoured else None,
        list(dict.fromkeys(classes(1) + options("too strong"))),
        list(dict.fromkeys(classes(-1) + options("too weak"))),
        options("never worth choosing"),
        next(iter(options("dominant")), None),
        list(_advice(judgement, effort)),
        next((one.question.team for one in _uneven(judgement, "team") if one.standing == 1), None),
    )


def _uneven(judgement: Judgement, *sorts: str) -> list[Answer]:
    if judgement.is_cut_short or not has_rivals(judgement.game):
        return []
    found = [one for one in judgement.sides.of_sort(*sorts) if one.standing]
    return sorted(found, key=lambda one: -abs(one.share.value - one.question.even) / one.question.margin)


def _favoured_seat(judgement: Judgement) -> Answer | None:
    return next((one for one in _uneven(judgement, "seat") if one.standing == 1), None)


def named_answers(judgement: Judgement) -> list[Answer]:
    """The classes that are at fault or, if there are none, the materials.

    One strong class makes all the others lose. So a class is named only if it also stands out from the
    typical class.
    """
    if not (classes := _uneven(judgement, "class", "battle")):
        return _uneven(judgement, "material")
    if not (shares := [one.share.value for one in judgement.sides.of_sort("class")]):
        return classes
    typical = statistics.median(shares)
    return [
        one for one in classes if (one.share.value - typical) * (one.standing or 0) > one.question.margin
    ] or classes[:1]


def balance_words(judgement: Judgement) -> tuple[Tone, str]:
    """They follow the game's name in a sentence."""
    played = [one.standing for one in judgement.played.answers]
    match judgement.balance:
        case None:
            won = f"won {judgement.played.answers[0].share.value:.0%} of the time by {_judges(judgement)}"
            return (
                "good",
                f"is {won}" if judgement.game.players == 1 else f"is a co-operative game that is {won}",
            )
        case "undecided" if judgement.doubt == "cut short":
            return "warning", "is too often cut short to judge its balance"
        case "undecided" if not judgement.doubt:
            return "warning", "is even between its players but undecided between its classes"
        case "undecided":
            return "warning", "has an undecided balance"
        case "unbalanced":
            is_hidden = (
                judgement.solved and not any(played) and any(one.standing for one in judgement.sides.answers)
            )
            return "bad", "is unbalanced under perfect play" if is_hidden else "is unbalanced"
    if judgement.solved and any(played):
        return "warning", "is balanced only under perfect play"
    if any(one.standing for one in judgement.worth):
        return "warning", "is balanced between its players"
    return "good", "is balanced between its players" if judgement.unmeasured_classes else "is balanced"


def _judges(judgement: Judgement) -> str:
    return "experts" if judgement.panel.name == "expert" else judgement.panel.name


def _by_skill(judgement: Judgement, answer: Answer) -> str:
    """As in "52% among novices and 83% [80%, 86%] among experts"."""
    index, parts = judgement.sides.answers.index(answer), []
    if (novices := judgement.levels.get("novice")) and novices.answers[index].share.is_known:
        parts.append(f"{novices.answers[index].share:.0%} among novices")
    if judgement.with_slips and answer.question.sort == "seat":
        parts.append(f"{answer.share:.0%} among experts who make {SLIP_RATE:.0%} of their moves at random")
    elif (played := judgement.played.answers[index].share).is_known and played.samples:
        parts.append(f"{played:.0%} {'among' if judgement.panel.experts else 'with'} {_judges(judgement)}")
    if judgement.solved or not answer.share.samples:
        stakes = " of the winnings" * bool(judgement.solved and judgement.solved.has_stakes)
        how = "under perfect play" if judgement.solved else "by symmetry"
        parts.append(f"{answer.share.value:.1%}{stakes} {how}")
    return (
        " and ".join([", ".join(parts[:-1]), parts[-1]])
        if parts[1:]
        else "".join(parts) or "an unknown share"
    )


def balance_sentence(judgement: Judgement) -> str:
    """The figure that says most about the verdict."""
    if not has_rivals(judgement.game):
        return f"The win rate is {_by_skill(judgement, judgement.played.answers[0])}."
    answers = judgement.sides.answers
    undecided = sorted((one for one in answers if one.standing is None), key=lambda one: -one.reach)
    best_seat = max(judgement.sides.of_sort("seat"), key=lambda one: one.share.value)
    seats = [best_seat] if _uneven(judgement, "seat") else []
    teams = sorted(judgement.sides.of_sort("team"), key=lambda one: -one.share.value)
    uneven_teams = teams if _uneven(judgement, "team") else []
    answer, *_ = *named_answers(judgement), *uneven_teams, *seats, *undecided, *teams, best_seat
    return _wins(judgement, best_seat if answer.question.sort == "seat" else answer)


def _wins(judgement: Judgement, answer: Answer) -> str:
    name = answer.question.name
    subjects = {
        "class": f"Against sides without it, {name}",
        "battle": f"Against the mixed army, an army of {name}",
    }
    return f"{subjects.get(answer.question.sort, name)} wins {_by_skill(judgement, answer)}."


def judgement_findings(judgement: Judgement, effort: Effort) -> Iterator[Finding]:
    if has_rivals(judgement.game):
        yield from _materials(judgement)
        yield from _teams(judgement)
        yield from _seats(judgement)
        yield from _doubts(judgement, effort)
    yield from _options(judgement)
    if judgement.panel.is_outplayed:
        name = judgement.panel.judges[0].name
        detail = f"{name} wins {judgement.panel.challenges[name]:.0%} against it, so both judged the balance."
        yield Finding("note", "The expert did not learn this game well.", f"{detail} No worth was measured.")


def _materials(judgement: Judgement) -> Iterator[Finding]:
    for answer in named_answers(judgement)[:_MOST_NAMED]:
        headline = f"{answer.question.name} is too {'strong' if answer.standing == 1 else 'weak'}."
        yield Finding("bad", headline, _wins(judgement, answer))
    battles = judgement.sides.of_sort("battle")
    if battles and all(one.share.high < one.question.even for one in battles):
        closest = max(battles, key=lambda one: one.share.value)
        yield Finding("good", "A mixed army beats every army of one class.", _wins(judgement, closest))


def _teams(judgement: Judgement) -> Iterator[Finding]:
    if not (teams := judgement.sides.of_sort("team")):
        return
    rule = numbering(judgement.game)
    for answer in (uneven := _uneven(judgement, "team")):
        if answer.standing == 1 or len(teams) > 2:
            words = "has the advantage" if answer.standing == 1 else "is at a disadvantage"
            yield Finding("bad", f"{answer.question.name} {words}.", f"{_wins(judgement, answer)} {rule}")
    if not uneven:
        yield Finding("note", "The rules deal the teams.", rule)


def _seats(judgement: Judgement) -> Iterator[Finding]:
    seats, favoured = judgement.sides.of_sort("seat"), _favoured_seat(judgement)
    if favoured:
        is_forced = judgement.solved and favoured.share.value > 1 - _CERTAIN
        headline = f"{favoured.question.name} {'can force a win' if is_forced else 'has the advantage'}."
        yield Finding("bad", headline, _wins(judgement, favoured))
    for answer in _uneven(judgement, "seat"):
        if answer.standing == -1 and len(seats) > 2:
            yield Finding("bad", f"{answer.question.name} is at a disadvantage.", _wins(judgement, answer))
    if judgement.with_slips and favoured:
        found = judgement.played.answers[seats.index(favoured)].opinions
        detail = f"They give that seat {', '.join(f'{share:.0%}' for share in found)} of the wins."
        yield Finding("note", "Without random moves, the experts repeat a few games and disagree.", detail)
    if judgement.solved and not favoured:
        best = max(range(len(seats)), key=lambda index: judgement.played.answers[index].share.value)
        yield Finding("note", "Perfect play favours neither seat by much.", _wins(judgement, seats[best]))


def _doubts(judgement: Judgement, effort: Effort) -> Iterator[Finding]:
    answers, settle = judgement.sides.answers, _how_to_settle(judgement, effort)
    undecided = max((one for one in answers if one.standing is None), key=lambda one: one.reach, default=None)
    if judgement.doubt == "cut short":
        headline = f"{judgement.played.cut_short:.0%} of the judges' episodes were cut short."
        yield Finding("warning", headline, f"They may hide an advantage. {settle}")
    elif judgement.doubt == "no luck":
        detail = "With no luck, perfect play always gives one result. The judges split the wins evenly"
        yield Finding("warning", "One side may be able to force a win.", f"{detail}, by mistakes. {settle}")
    elif judgement.doubt and undecided:
        detail = (
            f"Every share of wins is within {100 * max(one.reach for one in answers):.0f} points of even. "
        )
        detail += _wins(judgement, undecided)
        if undecided.opinions:
            shares = ", ".join(f"{share:.0%}" for share in undecided.opinions)
            detail += f" The judges disagree: they find {shares}."
        yield Finding("warning", "The balance between the sides is undecided.", f"{detail} {settle}")
    if judgement.balance == "undecided" and judgement.classes_in_doubt:
        names = listed(judgement.classes_in_doubt, _MOST_NAMED, ", ")
        why = "Too little was played" if judgement.worth else "There was no time"
        detail = f"{why} to measure {names}."
        yield Finding("warning", "It is undecided whether any class is too strong.", f"{detail} {settle}")


def _how_to_settle(judgement: Judgement, effort: Effort) -> str:
    source = judgement.game.source
    if judgement.doubt == "cut short":
        return "To settle it, raise --max-ticks, or give the game a limit of turns."
    if effort != THOROUGH:
        more = list(EFFORTS)[list(EFFORTS).index(effort.name) + 1]
        return f"To settle it, run `{_command('evaluate', source)} --effort {more}`."
    if not judgement.doubt:
        return "To settle it, change the class a little, and see whether its worth falls below the limit."
    if judgement.doubt == "noise":
        episodes = 4 * len(judgement.played.episodes)
        return f"To settle it, run `{_command('evaluate', source)} --effort thorough --episodes {episodes}`."
    return (
        f"Only a solution would settle it: try `{_command('metagame', source)} --exact` on a smaller version."
    )


def _command(name: str, source: Source) -> str:
    """Reports name files without their folders."""
    file = PurePath(source.rules.file)
    is_bundled = file.parent.match("ludolab/*/games")
    settings = [part for pair in source.settings.items() for part in ("--set", "{}={}".format(*pair))]
    return shlex.join(["ludolab", name, file.stem if is_bundled else file.name, *settings])


def _loses(worth: Worth) -> str:
    loss = worth.strength if worth.standing in ("too strong", "dominant") else worth.loss
    way, points = ("gains", loss.scaled(-100)) if loss.high < 0 else ("loses", loss.scaled(100))
    who = "may not choose it" if loss == worth.loss else "wants it, and may not choose it,"
    adapted = ", even after training to do without it" if worth.adapted else ""
    return f"A player who {who} {way} {points:.1f} points in its share of wins{adapted}."


def _options(judgement: Judgement) -> Iterator[Finding]:
    strong = [one.option.name for one in judgement.worth if one.standing == "too strong"]
    for one in judgement.worth:
        if one.standing == "too strong":
            yield Finding("bad", f"{one.option.name} is too strong.", _loses(one))
        elif one.standing == "perhaps too strong":
            detail = f"{_loses(one)} More --effort would tell."
            yield Finding("warning", f"{one.option.name} may be too strong.", detail)
        elif one.standing == "dominant" and one.option.name not in strong:
            detail = f"Experts open {one.chosen.value:.0%} of their games with it."
            detail = "No other first move did as well." if judgement.forced_opening else detail
            yield Finding("warning", f"The opening {one.option.name} is dominant.", f"{detail} {_loses(one)}")
    for standing in ("too weak", "never worth choosing"):
        found = [one for one in reversed(judgement.worth) if one.standing == standing]
        for one in found if len(found) <= _MOST_SINGLY else ():
            yield Finding("warning", f"{one.option.name} is {standing}.", _loses(one))
        if len(found) > _MOST_SINGLY:
            names, most = (
                listed((one.option.name for one in found), 12, ", "),
                max(one.loss.high for one in found),
            )
            detail = f"A player who may not choose one of them loses at most {100 * most:.1f} points."
            yield Finding("warning", f"These are {standing}: {names}.", detail)


def _advice(judgement: Judgement, effort: Effort) -> Iterator[str]:
    def names(options: Sequence[str], standing: int | None) -> str:
        sides = [
            one.question.name for one in named_answers(judgement) if standing and one.standing == standing
        ]
        chosen = [one.option.name for one in judgement.worth if one.standing in options]
        return listed(dict.fromkeys(sides + chosen), _MOST_NAMED, ", ")

    game = judgement.game
    if strong := names(["too strong"], 1):
        yield f"Make {strong} weaker, or harder to get."
    if weak := names(["too weak"], -1):
        yield f"Leave out {weak}, or make {'them' if ', ' in weak else 'it'} stronger or cheaper."
    if unused := names(["never worth choosing"], None):  # which may be a blind spot of theirs
        remedy = "leave {0} out, or make {0} stronger".format("them" if ", " in unused else "it")
        yield f"The experts found no use for {unused}. If you find none either, {remedy}."
    if _uneven(judgement, "seat"):
        yield "Give the weaker seat a head start, or let chance pick who moves first."
    if _uneven(judgement, "team"):
        yield "Make the weaker team's goal easier to reach, or give that team more members."
    for one in judgement.worth:
        if one.standing == "dominant" and one.option.name not in strong:
            yield f"Forbid the opening {one.option.name}, or vary the starting position."
    if _uneven(judgement, "seat", "class", "material", "battle") and any(
        one.choices for one in game.parameters
    ):
        yield f"`{_command('balance', game.source)}` looks for the smallest change that evens the sides."
    if has_rivals(game) and (judgement.doubt or judgement.balance == "undecided"):
        yield _how_to_settle(judgement, effort)
