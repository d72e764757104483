"""Depth: how many steps of skill lie between the best simple habit and the best player.

A player is one step above another if it does better three times in four (after Lantz et al., 2017). The habit
and the players in between are chosen on some episodes, and measured on others.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from ludolab.agents import agent
from ludolab.agents.habits import Habit, Line
from ludolab.arena.tracing import recordings
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation.contests import LEAST_EPISODES, RANDOM, Contest, Solo, Versus, is_searching
from ludolab.evaluation.habits import line_of, longer_walks, simple_habits
from ludolab.evaluation.run_options import RunOptions
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.measures.outcomes import teams

TRIVIAL = "it is trivial"
WORK = 1_000_000
_STEP, _WIDEST_LINK = 0.75, 0.9  # shares of wins. One match cannot tell 95% from 99%, so it counts as 90%.
_NEARLY_AS_OFTEN = 0.8  # alone, a habit masters a game if it wins this share of what the best player wins
# In matches, no player's share against it is surely above the first of these, and all are below the second.
_EVEN, _HALF_A_STEP = 0.52, 0.63
_RESERVE = 4  # the factor by which a sample may exceed its work, to settle whether a game is trivial
_CHALLENGERS = ("planner", "alpha-beta")  # for a habit that no player of the ladder beats
_MOST_LINES, _KEPT = 4, 3
_MOST_ROUNDS, _MOST_ARCADE_ROUNDS = 64, 4  # times the least. A walk costs more than its steps show.
_WEIGHT_OF_RANDOM = 0.2  # in a race with a better opponent too


@dataclass(frozen=True)
class Depth:
    steps: Estimate
    is_trivial: bool
    habit: str  # the best one, in words, such as "hold down RIGHT"
    habit_share: Estimate  # its win rate alone, or its share of wins against a player of the ladder
    links: tuple[tuple[str, Estimate], ...]  # from the habit up: each player, and its lead over the last
    evidence: str  # a sentence on how the habit did
    # The habit's best episode: one row of the arena's table, with actions.
    example: pl.DataFrame = field(compare=False)

    @property
    def finding(self) -> Finding:
        """Its tone is bad exactly if the game is trivial, and the headline is then the flaw."""
        if self.is_trivial:
            return Finding(
                "bad", f"{TRIVIAL.capitalize()}.", f"One habit masters it: {self.habit}. {self.evidence}"
            )
        headline = f"Its depth is {self.steps:.1f} steps of skill."
        headline = headline if self.steps.value else "No player was shown to beat a simple habit."
        return Finding("note", headline, f"The best simple habit is to {self.habit}. {self.evidence}")

    def to_json(self) -> dict[str, Any]:
        links = [{"agent": name, **lead.to_json()} for name, lead in self.links]
        return {"trivial": self.is_trivial, "habit": self.habit, "evidence": self.evidence, "links": links}


def measure_depth(
    game: Game,
    ladder: Sequence[Agent],
    options: RunOptions,
    work: int = WORK,
    played: Mapping[str, pl.DataFrame] | None = None,
) -> Depth:
    """Find the best habit, and measure how far the ladder's players rise above it.

    `ladder` lists players from the weakest to the strongest. `work` is the number of steps for each of about
    ten samples. In a game with one side, `played` may give episodes that the caller has already, by the name
    of the player, as the arena's tables with actions.
    """
    options.progress.begin(f"{game.name}: depth")
    if len(teams(game)) == 1:
        return _alone(Solo(game, options, work, dict(played or {})), ladder)
    return _in_matches(Versus(game, options, work), ladder)


def habit_win_rate(game: Game, options: RunOptions, work: int = WORK) -> Estimate:
    """How often the best habit wins a game with one side. No fixed line is tried, since none is known."""
    solo = Solo(game, options, work)
    return solo.win_rate(_best_habit(solo, simple_habits(game), [RANDOM]))


def arcade_ladder(budget: int) -> list[Agent]:
    """For games that the expert cannot learn. The last player takes the whole budget of the run."""
    return [agent(f"planner@{max(budget // part, 1)}") for part in (100, 16)] + [agent("planner")]


def steps_of(lead: Estimate) -> Estimate:
    """A share of wins as steps of skill, which add up along a chain as Elo's ratings do."""

    def steps(share: float) -> float:
        share = min(max(share, 1 - _WIDEST_LINK), _WIDEST_LINK)
        return math.log(share / (1 - share), _STEP / (1 - _STEP))

    return Estimate(steps(lead.value), steps(lead.low), steps(lead.high), lead.samples)


def _alone(solo: Solo, ladder: Sequence[Agent]) -> Depth:
    *lower, best = ladder
    # Without luck every solution is a fixed line, however hard it is to find.
    lines = _winning_lines(solo, solo.episodes(best)) if _luck_matters(solo) else []
    habit = _best_habit(solo, [*simple_habits(solo.game), *lines], [RANDOM])
    own, theirs, lead = solo.win_rate(habit), solo.win_rate(best), solo.lead(best, habit)
    is_trivial = own.low > 0.5 and own.value >= _NEARLY_AS_OFTEN * theirs.value
    evidence = f"That wins {own:.0%} of episodes, and {best.name} wins {theirs:.0%}."
    if solo.is_won_anyhow:
        is_trivial = is_trivial and lead.low <= 0.5 and lead.value < _STEP
        evidence += f" By result and score, {best.name} does better in {lead:.0%}."
    between = [] if is_trivial else [one for one in lower if solo.lead(one, habit, "choice").low > 0.5]
    return _depth(solo, [habit, *between, best], is_trivial, own, evidence, solo.episodes(habit))


def _in_matches(versus: Versus, ladder: Sequence[Agent]) -> Depth:
    game, quick = versus.game, [one for one in ladder if not is_searching(one)]
    opponents = [RANDOM, *quick[-1:]]
    examples = versus.play(versus.series(opponents[-1], RANDOM, _MOST_LINES, "lines"), actions=True)
    habit = _best_habit(versus, [*simple_habits(game), *_winning_lines(versus, examples)], opponents)

    def fits(player: Agent, factor: int) -> bool:
        ticks = examples["ticks"].to_numpy().mean()
        return factor * versus.affordable([player, habit], ticks) >= LEAST_EPISODES

    *lower, best = [one for one in ladder if one in quick or fits(one, 2)] or ladder[:1]
    leads = {one: versus.lead(one, habit, "choice") for one in lower}
    between = [one for one in lower if leads[one].low > _EVEN]
    challengers = [one for one in map(agent, _CHALLENGERS) if one.name != best.name and fits(one, _RESERVE)]
    for player in [] if between else [best, *challengers]:
        leads[player] = versus.lead(player, habit, "choice")
        if leads[player].low <= _EVEN and leads[player].high >= _HALF_A_STEP:
            leads[player] = replace(versus, work=_RESERVE * versus.work).lead(player, habit, "reserve")
        if leads[player].low > _EVEN:
            best = player
            break
    # A learner may fail where search would not. And where random play does as well, the game is only luck.
    is_trivial = (
        not game.model.payoff  # there a habit may win most often, and still lose most
        and not game.type.hidden_information  # there a habit gives secrets away, which our players do not use
        and all(lead.low <= _EVEN and lead.high < _HALF_A_STEP for lead in leads.values())
        and any(map(is_searching, leads))
        and versus.lead(habit, RANDOM).low > _EVEN
    )
    judge = between[-1] if between else best
    share = versus.lead(judge, habit).scaled(-1, 1)
    evidence = f"Its share of wins against {judge.name} is {share:.0%}."
    shown = versus.play(versus.series(habit, opponents[-1], _MOST_LINES, "example"), actions=True)
    return _depth(versus, [habit, *between, best], is_trivial, share, evidence, shown)


def _depth(
    contest: Solo | Versus,
    chain: Sequence[Agent],
    is_trivial: bool,
    share: Estimate,
    evidence: str,
    episodes: pl.DataFrame,
) -> Depth:
    links = tuple((upper.name, contest.lead(upper, lower)) for lower, upper in itertools.pairwise(chain))
    first, *rest = (steps_of(lead) for _, lead in links)
    steps = sum(rest, first)
    if steps.high < 0 and not is_trivial:  # the players are too weak to tell what lies above the habit
        steps = replace(steps, high=math.inf)
    example = episodes[int(np.argmax(contest.own_shares(episodes)))]
    return Depth(steps.clipped(0, math.inf), is_trivial, chain[0].name, share, links, evidence, example)


def _best_habit(contest: Contest, habits: list[Habit], opponents: Sequence[Agent]) -> Habit:
    """The winner of a race, after its longer forms have challenged it for as long as one of them wins."""
    best = _race(contest, habits, opponents)
    while (longer := longer_walks(contest.game, best)) and (
        winner := _race(contest, [best, *longer], opponents)
    ) != best:
        best = winner
    return best


def _race(contest: Contest, habits: list[Habit], opponents: Sequence[Agent]) -> Habit:
    """Successive halving, on the share of wins and then the score. Of equal habits, the earlier is kept."""
    game, rounds = contest.game, min(len(contest.game.levels), LEAST_EPISODES)
    most = _MOST_ARCADE_ROUNDS if game.type.is_real_time else _MOST_ROUNDS
    weights = [_WEIGHT_OF_RANDOM if other == RANDOM else 1 for other in opponents]
    while len(habits) > 1:
        purpose = f"race of {len(habits)}"
        series = [
            one for h in habits for other in opponents for one in contest.series(h, other, rounds, purpose)
        ]
        table = contest.play(series)
        spare = contest.affordable([RANDOM], table["ticks"].to_numpy().mean()) / len(table)
        if more := int(min(spare, most) - 1) * rounds * (spare >= 2):
            rest = contest.play([replace(one, episodes=more, first=rounds) for one in series])
            table = pl.concat([table, rest]).sort("series", "episode")
        wins = contest.own_shares(table).reshape(len(habits), len(opponents), -1).sum(axis=2) @ weights
        points = table["score_0"].fill_null(0).to_numpy().reshape(len(habits), -1).sum(axis=1)
        order = np.lexsort((-points * (len(teams(game)) == 1), -wins))
        habits = [habits[index] for index in sorted(order[: -(-len(habits) // _KEPT)])]
        rounds *= 2
    return habits[0]


def _winning_lines(contest: Contest, episodes: pl.DataFrame) -> list[Line]:
    won = (
        episodes.filter(contest.own_shares(episodes) > 0.5)
        .sort("ticks", maintain_order=True)
        .head(_MOST_LINES)
    )
    sides = teams(contest.game)
    seats = [sides[number % len(sides)][0] for number in won["series"]]
    lines = map(line_of, recordings(contest.game, won), seats) if len(won) else ()
    return [line for line in lines if line.actions]


def _luck_matters(solo: Solo) -> bool:
    """Whether the same random actions can end differently on one level."""
    wandering = recordings(solo.game, solo.episodes(RANDOM).head(LEAST_EPISODES))
    lines = [line for one in wandering if (line := line_of(one, 0)).actions]
    rounds = 2 * min(len(solo.game.levels), LEAST_EPISODES)
    series = [one for line in lines for one in solo.series(line, line, rounds, "luck")]
    ends = solo.play(series).select("series", "level", "ticks", "result_0", "score_0") if series else None
    return ends is not None and ends.n_unique() > ends.n_unique(["series", "level"])
