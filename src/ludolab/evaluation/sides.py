"""Is each seat, class and material as likely to win as the others? Samples until that is decided.

Materials are drawn at random, so a class's share of wins comes from an experiment.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.arena.episodes import CUT_SHORT, Series
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.streams import child_seed
from ludolab.evaluation import roles
from ludolab.evaluation.judges import Lineup
from ludolab.evaluation.metrics import measured_classes, measured_materials
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.measures import outcomes
from ludolab.measures.estimates import ERROR_RATE, Estimate, proportion, running_mean, with_players_error

Materials = NDArray[np.int64]  # [episode, seat]
Reals = NDArray[np.float64]

WORK = 24e6  # at the default effort. The second half is spent only on what is still in doubt.
_MARGIN = 0.1  # of the standard deviation of a fair game's result: 5 points for two sides
_SLACK = 1  # of the margin: how far past it a decided interval may reach when sampling ends
_PRECISE = 0.3  # of the margin: an interval that reaches this far each way is not worth narrowing
_FIRST_EPISODES, _MOST_EPISODES = 8, 500_000
_LEVEL_WORK, _LEVEL_EPISODES = 0.3e6, 2000


@dataclass(frozen=True)
class Question:
    """Whether something takes an even share of the wins.

    A "battle" is a pure army against the mixed one. A "team" is one that the rules deal during play, since a
    fixed team counts as one "seat".
    """

    sort: Literal["seat", "team", "class", "material", "battle"]
    name: str
    even: float
    margin: float  # a share that is nearer than this to `even` is fair
    seat: int | None = None
    materials: tuple[int, ...] = ()  # those that hold it. For a seat: if any, the one that all must have.
    team: int | None = None

    def holders(self, materials: Materials) -> NDArray[np.bool_]:
        """[episode, seat]: whose results answer the question."""
        holds = np.isin(materials, self.materials)
        if self.team is not None:  # any seat may come to be in it
            return np.ones_like(holds)
        if self.seat is None:
            return holds & ~holds.all(axis=1, keepdims=True)
        counts = holds.all(axis=1, keepdims=True) | (not self.materials)
        return np.asarray(counts & (np.arange(materials.shape[1]) == self.seat))

    def observations(self, materials: Materials, shares: Reals) -> Reals:
        holders = self.holders(materials)
        rows = holders.any(axis=1)
        return np.asarray((shares * holders)[rows].sum(axis=1) / holders[rows].sum(axis=1))

    def observed_in(self, results: "Results") -> Reals:
        if self.team is None:
            return self.observations(results.materials, results.shares)
        assert results.dealt
        teams, shares = results.dealt
        return np.asarray((shares * (teams == self.team)).max(axis=1))


class Results(NamedTuple):
    """Each array is [episode, seat]."""

    materials: Materials
    shares: Reals  # of the seat's side
    dealt: tuple[NDArray[np.int64], Reals] | None  # if the rules deal the teams: the seat's, and its share


@dataclass(frozen=True)
class Answer:
    question: Question
    share: Estimate  # its interval allows for luck, for the number of questions, and for the players' error
    opinions: tuple[float, ...] = ()  # what each judge found, if they disagree by more than luck

    def _standing(self, slack: float) -> int | None:
        gap, margin = self.share.scaled(1, -self.question.even), self.question.margin
        if self.question.sort == "battle":  # a pure army is meant to lose
            gap = gap.clipped(0, 1)
        if abs(gap.value) <= margin:
            return 0 if max(gap.high, -gap.low) <= margin * (1 + slack) else None
        sign = 1 if gap.value > 0 else -1
        return sign if gap.scaled(sign).low > margin * (1 - slack) else None

    @property
    def standing(self) -> int | None:
        """1 if it wins too often, -1 if too seldom, 0 if it is fair, and None if that is undecided."""
        return self._standing(_SLACK) if self.share.is_known else None

    def is_decided_within(self, slack: float) -> bool:
        return self.share.is_known and self._standing(slack) is not None

    @property
    def reach(self) -> float:
        """How far from even the share may be."""
        return max(self.share.high - self.question.even, self.question.even - self.share.low)


@dataclass(frozen=True)
class Sides:
    answers: tuple[Answer, ...]
    draws: Estimate = field(default_factory=lambda: proportion([]))
    cut_short: Estimate = field(default_factory=lambda: proportion([]))
    episodes: pl.DataFrame = field(default_factory=pl.DataFrame, compare=False)  # empty if it is exact

    def of_sort(self, *sorts: str) -> list[Answer]:
        return [one for one in self.answers if one.question.sort in sorts]

    def to_json(self) -> list[dict[str, Any]]:
        known = (one for one in self.answers if one.share.is_known)
        return [
            {"sort": one.question.sort, "name": one.question.name, **one.share.to_json()} for one in known
        ]


def questions_of(game: Game) -> list[Question]:
    sides = outcomes.teams(game)
    even, margin = _fair_share(len(sides))
    armies = (outcomes.mixed_armies(game.materials, game.players) or ())[:1]
    seats = [Question("seat", side_name(side), even, margin, side[0], armies) for side in sides]
    dealt = roles.dealt_teams(game)
    teams = [Question("team", f"Team {one}", *_fair_share(len(dealt)), team=one) for one in dealt]
    return seats + teams + (list(_material_questions(game, even, margin)) if len(sides) > 1 else [])


def _fair_share(sides: int) -> tuple[float, float]:
    """An even share, and the margin around it."""
    even = 1 / max(sides, 2)
    return even, _MARGIN * math.sqrt(even * (1 - even)) + 1e-9  # so that rounding never tips an exact share


def side_name(seats: Sequence[int]) -> str:
    *others, last = (str(seat + 1) for seat in seats)
    return f"The team of players {', '.join(others)} and {last}" if others else f"Player {last}"


def _material_questions(game: Game, even: float, margin: float) -> Iterator[Question]:
    measured = measured_materials(game)
    if battles := outcomes.mixed_battles(game.materials, game.players):
        for _, pure in battles[::2]:
            yield Question("battle", game.materials[pure][0], even, margin, None, (pure,))
        return
    if len(measured) < 2:
        return
    has_mixtures = any(len(set(game.materials[index])) > 1 for index in measured)
    for name in measured_classes(game):
        holding = tuple(index for index in measured if name in game.materials[index])
        if len(holding) < len(measured):
            # The margin is for its share against all materials, of which those that also hold it are even.
            others = 1 - len(holding) / len(measured) if len(holding) > 1 else 1
            yield Question("class", name, even, margin / others, None, holding)
    for index in measured if has_mixtures else ():
        yield Question("material", " + ".join(game.materials[index]), even, 2 * margin, None, (index,))


def _matchups(game: Game) -> Materials | None:
    """Those that a game with a mixed army is judged on. In other games, every one counts."""
    battles = outcomes.mixed_battles(game.materials, game.players)
    return np.array([*battles, *[(battles[0][0],) * 2] * 2]) if battles else None


def _drawn(game: Game, count: int, generator: np.random.Generator) -> Materials:
    if (matchups := _matchups(game)) is not None:
        return matchups[generator.integers(len(matchups), size=count)]
    return generator.choice(measured_materials(game) or [0], (count, game.players))


def solved_sides(game: Game, values: Reals) -> Sides:
    """From seat 0's exact share of wins, by its material and then seat 1's."""
    if (materials := _matchups(game)) is None:
        materials = np.array(list(itertools.product(measured_materials(game) or [0], repeat=2)))
    first = values[materials[:, 0], materials[:, 1]]
    shares = np.stack([first, 1 - first], axis=1)
    return Sides(
        tuple(
            Answer(one, Estimate.exactly(one.observations(materials, shares).mean()))
            for one in questions_of(game)
        )
    )


def measure_sides(
    game: Game,
    opinions: Sequence[Sequence[Lineup]],
    sizer: SampleSizer,
    options: RunOptions,
    work: float,
    stage: str = "balance",
) -> Sides:
    """Play in rounds that double, until every question is settled or the work is spent.

    Each opinion has its own seeds and an equal share of the work. Matchups that bear on no open question are
    not played. If the sizer has a number of episodes, each opinion plays just that many.
    """
    questions = questions_of(game)
    is_mirrored = len(outcomes.teams(game)) == 2  # the second side's share is then the first one's, mirrored
    error_rate = ERROR_RATE / (len(questions) - is_mirrored)
    seen = {one: [np.empty(0) for _ in opinions] for one in questions}
    answers = {one: Answer(one, proportion([])) for one in questions}
    undecided, tables = list(questions), list[pl.DataFrame]()
    played, spent = np.zeros((2, len(opinions)))
    for number in itertools.count():
        share = work / len(opinions)
        wanted = np.minimum(played * 3 ** (played < 100), played * (share - spent) / np.maximum(spent, 1))
        if spent.sum() < work / 2:  # so that there is a look at half of the work
            wanted = np.minimum(wanted, played * (0.6 * share - spent) / np.maximum(spent, 1))
        wanted = wanted if number else np.full(len(opinions), sizer.episodes or _FIRST_EPISODES)
        if number and (sizer.episodes or not undecided or wanted.sum() < 0.1 * played.sum()):
            break
        if played.sum() > _MOST_EPISODES * min(options.effort.scale, 1):
            break
        for index in np.flatnonzero(wanted >= 1).tolist():
            name = f"{stage}, round {number + 1} of judge {index + 1}"
            table = _play(name, game, opinions[index], int(wanted[index]), undecided, options)
            tables.append(table)
            played[index] += len(table)
            spent[index] += max(int(table["ticks"].sum()), len(table)) * sizer.tick_cost(
                opinions[index][0][0]
            )
            results = _results(game, table)
            for one in undecided:
                seen[one][index] = np.append(seen[one][index], one.observed_in(results))
        for one in list(undecided):
            by_luck = (proportion if sizer.episodes else running_mean)(np.concatenate(seen[one]), error_rate)
            share_of = with_players_error(by_luck, seen[one]).clipped(0, 1)
            each = () if share_of == by_luck else tuple(float(of.mean()) for of in seen[one] if len(of))
            answers[one] = Answer(one, share_of, each)
            if one.sort == "seat" and is_mirrored and game.seats_alike:
                answers[one] = Answer(one, Estimate.exactly(one.even))
            is_precise = by_luck.high - by_luck.low < 2 * _PRECISE * one.margin
            is_enough = spent.sum() > work / 2 and answers[one].is_decided_within(_SLACK / 2)
            is_clear = answers[one].is_decided_within(0) and by_luck.high - by_luck.low < 3 * one.margin
            # More episodes cannot narrow the part of an interval that comes from the judges' disagreement.
            discord = (share_of.high - share_of.low) - (by_luck.high - by_luck.low)
            is_precise |= discord > 2 * max(2 * one.margin, Answer(one, by_luck).reach)
            if is_precise or (outcomes.has_rivals(game) and (is_enough or is_clear)):  # a win rate has no aim
                undecided.remove(one)
    episodes = pl.concat(tables)
    is_cut = (episodes["ending"] == CUT_SHORT).to_numpy()
    draws = (np.ptp(outcomes.win_shares(episodes), axis=1) == 0) & ~is_cut
    return Sides(tuple(answers.values()), proportion(draws), proportion(is_cut), episodes)


def sides_among(game: Game, player: Agent, sizer: SampleSizer, options: RunOptions) -> Sides:
    """One small sample of a player against itself, to show how balance changes with skill."""
    episodes = sizer.episodes or sizer.fitting(_LEVEL_WORK * options.effort.scale, player, _LEVEL_EPISODES)
    questions = questions_of(game)
    table = _play(f"balance among {player.name}", game, [(player,) * game.players], episodes, (), options)
    results = _results(game, table)
    answers = (Answer(one, proportion(one.observed_in(results))) for one in questions)
    return replace(Sides(tuple(answers)), episodes=table)


def _play(
    stage: str,
    game: Game,
    lineups: Sequence[Lineup],
    episodes: int,
    questions: Sequence[Question],
    options: RunOptions,
) -> pl.DataFrame:
    """Matchups are drawn at random. Given questions, those that bear on none of them are drawn again."""
    series, each = [], -(-episodes // len(lineups))
    each = -(-each // len(game.levels)) * len(game.levels)
    for index, lineup in enumerate(lineups):
        seed = child_seed(options.seed, stage, index)
        generator, materials = np.random.default_rng(seed), np.empty((0, game.players), np.int64)
        while len(materials) < each:
            drawn = _drawn(game, each, generator)
            bearing = np.full(each, not questions)
            for one in questions:
                bearing |= one.holders(drawn).any(axis=1)
            materials = np.concatenate([materials, drawn[bearing]])
        series.append(Series(game, lineup, each, seed, materials[:each]))
    return roles.play_with_teams(stage, series, options)


def _results(game: Game, table: pl.DataFrame) -> Results:
    shares = outcomes.side_shares(game, table)
    fielded = outcomes.by_seat(table, "material").to_numpy() if game.materials else np.zeros(shares.shape)
    teams = outcomes.by_seat(table, "team")
    dealt = (teams.to_numpy(), outcomes.team_shares(table)) if teams.width else None
    return Results(fielded.astype(np.int64), shares, dealt)
