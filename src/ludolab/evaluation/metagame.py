"""A game's metagame: solved exactly or, where that cannot be done, estimated by simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import polars as pl

from ludolab.arena.episodes import CUT_SHORT, Series
from ludolab.core.game import Game, Result
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.streams import child_seed
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.judges import Lineup, Panel
from ludolab.evaluation.metrics import measured_materials
from ludolab.evaluation.mixtures import equilibrium, with_intervals
from ludolab.evaluation.playouts import Counts, Playouts
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.sides import Sides
from ludolab.measures import outcomes
from ludolab.measures.estimates import Estimate, mean, proportion, wilson, with_players_error
from ludolab.measures.findings import Finding
from ludolab.measures.outcomes import Material, has_result, teams, win_shares
from ludolab.solvers.arrays import Reals
from ludolab.solvers.matchups import enumerate_matchups
from ludolab.solvers.matrix_games import class_rates, dominant, dominated
from ludolab.solvers.meta_chain import Chain, cross_table, run_chain
from ludolab.solvers.optimal import Optimum, optimum, over_seats

Share = float | Estimate

_EXPERTS_WORK, _AGENTS_WORK = 14e6, 200e6  # shared among the pairs. A step of `mcts` is counted generously.
_FEWEST_EPISODES, _MOST_EPISODES, _MOST_EXPERT_EPISODES = 20, 200, 2000  # for one pair
_PLAYOUT_STEPS = 300_000_000  # likewise, where the players have nothing to choose
_FEWEST_PLAYOUTS, _MOST_PLAYOUTS = 10, 10_000


@dataclass(frozen=True, eq=False)
class Solving:
    """What only the exact solver knows."""

    positions: int
    optimum: Optimum
    chain: Chain | None  # where there is a choice of material
    chain_class_rates: dict[str, float]  # when the chain's final strategies meet

    @property
    def error(self) -> float:
        """No value of optimal play or of the chain is further than this from the truth."""
        return max(self.optimum.error, self.chain.error if self.chain else 0.0)


@dataclass(frozen=True)
class Sampling:
    agent: str | None  # None where the players have nothing to choose
    episodes: int  # for each pair of materials
    reason: str  # why the game was not solved


@dataclass(frozen=True)
class Choice:
    """How materials compare. Lists follow `Game.materials`, and all is empty if there is no choice."""

    matrix: Sequence[Sequence[Share]] = ()  # the row against the column
    nash: Sequence[Share] = ()
    losses: Sequence[Share] = ()  # how far below a half each material falls against the Nash mixture
    class_rates: Mapping[str, Share] = field(default_factory=dict)
    dominant: int | None = None  # in a simulation, only if it is beyond noise
    dominated: Mapping[int, int] = field(default_factory=dict)  # likewise: material -> a better one

    @property
    def central_matrix(self) -> Reals:
        return np.array([[central(cell) for cell in row] for row in self.matrix])


@dataclass(frozen=True)
class Analysis:
    """The result of a metagame analysis. All values are shares of wins, in which a draw counts half."""

    game: Game
    method: Solving | Sampling
    choice: Choice
    seats: Sequence[Share]  # over all matchups, as are the next two
    drawn: Share
    endless: Share  # in a simulation, cut short
    faults: Sequence[Finding] = ()  # on the episodes that a simulation left out
    by_skill: Mapping[str, Sides] = field(default_factory=dict)  # where experts played
    payoffs: Sequence[Estimate] = ()  # of each seat, where agents played

    @property
    def materials(self) -> tuple[Material, ...]:
        return self.game.materials if self.choice.matrix else ()

    @property
    def names(self) -> list[str]:
        return [" + ".join(material) for material in self.materials]

    @property
    def picks_a_class(self) -> bool:
        """Whether each material is a single class. Reports then say "class"."""
        return all(len(material) == 1 for material in self.materials)

    @property
    def noun(self) -> str:
        return "class" if self.picks_a_class else "material"

    @property
    def nouns(self) -> str:
        return "classes" if self.picks_a_class else "materials"

    @property
    def chain(self) -> Chain | None:
        return self.method.chain if isinstance(self.method, Solving) else None


def central(share: Share) -> float:
    return share.value if isinstance(share, Estimate) else share


def measured_rates(game: Game, matrix: Reals) -> dict[str, float]:
    """Each class's share of wins. Wins against a class that cannot be measured are left out."""
    kept = measured_materials(game)
    among_measured = class_rates([game.materials[index] for index in kept], matrix[np.ix_(kept, kept)])
    return class_rates(game.materials, matrix) | among_measured


def solve_metagame(game: Game, max_states: int, workers: int | None, progress: Progress) -> Analysis:
    """Raises `NotEnumerable` if the game is not for the exact solver."""
    matchups = enumerate_matchups(game, max_states=max_states, workers=workers, progress=progress)
    best = optimum(matchups, workers=workers, progress=progress)
    choice, chain, final_rates = Choice(), None, {}
    if len(game.materials) > 1:
        matrix = over_seats(best.values)
        nash, losses = equilibrium(matrix).tolist()
        rates = measured_rates(game, matrix)
        choice = Choice(matrix.tolist(), nash, losses, rates, dominant(matrix), dominated(matrix))
        chain = run_chain(matchups, workers=workers, progress=progress)
        finals = cross_table(matchups, chain.strategy, workers=workers, progress=progress)
        final_rates = measured_rates(game, finals)
    graphs = matchups.graphs.values()
    solving = Solving(sum(graph.positions for graph in graphs), best, chain, final_rates)
    first_seat, drawn, endless = (float(matrix.mean()) for matrix in (best.values, best.drawn, best.endless))
    return Analysis(game, solving, choice, [first_seat, 1 - first_seat], drawn, endless)


def estimate_metagame(
    game: Game, agent: Agent | None, episodes: int | None, options: RunOptions, reason: str
) -> Analysis:
    """Each judge plays itself with each pair of materials, which take alternate sides and then swap.

    The judges are two experts, unless an agent is given.
    """
    pairs = list(combinations(range(len(game.materials)), 2)) or [(0, 0)]
    sizer = SampleSizer.of(game, options, episodes)  # its random games also find a common fault at once
    panel, levels = Panel((agent,) if agent else ()), {}
    if not agent:
        # A table of matchups needs more precision than a verdict, so for that the experts train in full.
        training = options.effort.training[-1 if len(game.materials) > 1 else 0 :]
        judging = replace(options, effort=replace(options.effort, training=training))
        judgement = Judgement.of_sides(game, None, sizer, judging).with_levels(sizer, options)
        panel, levels = judgement.panel, judgement.by_skill
    opinions, scale = panel.opinions(game), options.effort.scale
    work = scale * (_EXPERTS_WORK if panel.experts else _AGENTS_WORK) / len(pairs)
    most = options.effort.scaled(_MOST_EXPERT_EPISODES if panel.experts else _MOST_EPISODES, _MOST_EPISODES)
    episodes = episodes or max(sizer.fitting(work, panel.judges[0], most), _FEWEST_EPISODES)
    half = -(-episodes // (2 * len(opinions)))
    played = [_play_pairs(game, pairs, half, one, index, options) for index, one in enumerate(opinions)]
    table, choice = pl.concat(table for table, _ in played), Choice()

    def pooled(by_judge: Sequence[Reals]) -> tuple[Estimate, float]:
        """Also the number of episodes that would give so wide an interval by luck alone."""
        by_luck = proportion(np.concatenate(by_judge))
        share = with_players_error(by_luck, by_judge)
        return share.clipped(0, 1), share.samples * (
            (by_luck.high - by_luck.low) / (share.high - share.low)
        ) ** 2

    if len(game.materials) > 1:
        lead, counts = np.zeros((2, len(game.materials), len(game.materials)))
        for index, pair in enumerate(pairs):
            share, counts[pair] = pooled([wins[index] for _, wins in played])
            lead[pair] = share.value - 0.5
        choice = _sampled_choice(
            game, 0.5 + lead - lead.T, np.ceil(counts + counts.T).astype(np.int64), options
        )
    by_judge = [win_shares(table) for table, _ in played]
    seats = [pooled([shares[:, seat] for shares in by_judge])[0] for seat in range(game.players)]
    cut_short = (table["ending"] == CUT_SHORT).to_numpy()
    drawn = proportion(~has_result(table, Result.WIN).any(axis=1) & ~cut_short)
    sampling = Sampling(panel.name, len(table) // len(pairs), reason)
    paid = [_payoffs(game, table) for table, _ in played]
    by_seat = ([one[:, seat] for one in paid] for seat in range(game.players))
    payoffs = [with_players_error(mean(np.concatenate(one)), one) for one in by_seat]
    faults = options.faults.findings()
    return Analysis(game, sampling, choice, seats, drawn, proportion(cut_short), faults, levels, payoffs)


def _payoffs(game: Game, table: pl.DataFrame) -> Reals:
    """[episode, seat]. An episode that was cut short pays nothing, as a draw does."""
    if game.model.payoff:
        return outcomes.by_seat(table, "payoff").fill_null(0).to_numpy()
    return np.asarray(has_result(table, Result.WIN).astype(float) - has_result(table, Result.LOSS))


def _play_pairs(
    game: Game,
    pairs: Sequence[tuple[int, ...]],
    half: int,
    lineups: Sequence[Lineup],
    judge: int,
    options: RunOptions,
) -> tuple[pl.DataFrame, Reals]:
    """The episodes, and by [pair, episode] the share of the win that went to the pair's first material."""
    turns = np.zeros(game.players, int)  # which of a pair each seat has, before the swap
    for index, side in enumerate(teams(game)):
        turns[side] = index % 2
    levels = len(game.levels)
    each = -(-half // (len(lineups) * levels)) * levels
    series = [
        Series(
            game,
            lineup,
            each * len(pairs),
            child_seed(options.seed, "metagame", judge, index, swap),
            np.repeat(np.array(pairs)[:, turns ^ swap], each, axis=0),
        )
        for index, lineup in enumerate(lineups)
        for swap in (0, 1)
    ]
    table = options.play("estimating by simulation", series)
    shares = win_shares(table).reshape(len(lineups), 2, len(pairs), each, game.players)
    wins = [of_lineup[swap][..., turns == swap].sum(axis=2) for of_lineup in shares for swap in (0, 1)]
    return table, np.hstack(wins)


def play_out_metagame(playouts: Playouts, episodes: int | None, options: RunOptions, reason: str) -> Analysis:
    """An estimate for a game in which the players have nothing to choose. Raises `NotForced` if they have."""
    episodes = episodes or playouts.affordable(
        options.effort.scaled(_PLAYOUT_STEPS), _FEWEST_PLAYOUTS, _MOST_PLAYOUTS
    )
    options.progress.begin("Playing every matchup", len(playouts.pairs))
    tally = playouts.tally({}, episodes, options.seed, options.workers.count, options.progress)
    choice = _sampled_choice(playouts.game, tally.shares, tally.episodes, options)
    first_seat, sampling = tally.first_seat, Sampling(None, episodes + episodes % 2, reason)
    seats = [first_seat, first_seat.scaled(-1, 1)]
    return Analysis(playouts.game, sampling, choice, seats, tally.drawn, tally.cut_short)


def _sampled_choice(game: Game, matrix: Reals, episodes: Counts, options: RunOptions) -> Choice:
    """From the row's share of wins against the column, and the episodes that it rests on."""
    count = len(game.materials)
    cells = [list(map(wilson, *row)) for row in zip(matrix.tolist(), episodes.tolist(), strict=True)]
    for index in range(count):
        cells[index][index] = Estimate(0.5, 0.5, 0.5, 0)
    low, high = np.transpose([[(one.low, one.high) for one in row] for row in cells], (2, 0, 1))

    def derived(plausible: Reals) -> list[float]:
        options.progress.check()
        return [*equilibrium(plausible).ravel().tolist(), *measured_rates(game, plausible).values()]

    estimates = with_intervals(derived, matrix, episodes, options.seed)
    rates = dict(zip(measured_rates(game, matrix), estimates[2 * count :], strict=True))
    outclassed = {
        row: better for row, better in dominated(matrix).items() if (low[better] >= high[row]).all()
    }
    return Choice(cells, estimates[:count], estimates[count : 2 * count], rates, dominant(low), outclassed)
