"""How much of the result is luck.

Suppose that a lottery decides some games, and the better player wins all the others. How often a weaker
player still wins then tells the share of the lottery. The better player's own mistakes also count as luck, so
the figure is an upper bound.
"""

from collections.abc import Sequence

import numpy as np

from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.streams import child_seed
from ludolab.evaluation.judges import has_luck
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.evaluation.skill import challenge, match_shares
from ludolab.measures.estimates import Estimate, proportion, weighted_proportion
from ludolab.measures.findings import ByAgent, Finding
from ludolab.measures.outcomes import by_seat, has_rivals, teams, win_shares

_WORK, _MOST_EPISODES = 0.3e6, 2000  # for each weaker player, at the default effort


def measure_luck(
    game: Game, best: Agent, weaker: Sequence[Agent], sizer: SampleSizer, options: RunOptions
) -> ByAgent:
    """By the name of the weaker player."""
    if not has_luck(game):
        return {one.name: Estimate.exactly(0) for one in weaker}
    scale = options.effort.scale
    episodes = sizer.episodes or sizer.fitting(_WORK * scale, best, round(_MOST_EPISODES * max(scale, 1)))
    if has_rivals(game):
        return {one.name: _upsets(game, one, best, episodes, options) for one in weaker}
    best_rate, *rates = (
        proportion(match_shares(f"luck of {one.name}", game, one, one, episodes, options))
        for one in (best, *weaker)
    )
    leads = (best_rate - rate for rate in rates)
    return {one.name: lead.scaled(-1, 1).clipped(0, 1) for one, lead in zip(weaker, leads, strict=True)}


def _upsets(game: Game, weak: Agent, best: Agent, episodes: int, options: RunOptions) -> Estimate:
    """The weaker side's share of all winnings, as a multiple of an even share. A draw has no winnings."""
    stage, sides = f"luck of {weak.name}", teams(game)
    table = options.play(stage, challenge(game, weak, best, episodes, child_seed(options.seed, stage)))
    results = by_seat(table, "payoff").fill_null(0).to_numpy() if game.model.payoff else win_shares(table)
    winnings = np.maximum(results - results.mean(axis=1, keepdims=True), 0).round(9)
    is_weak = np.array([[seat in side for seat in range(game.players)] for side in sides])
    own, total = (winnings * is_weak[table["series"].to_numpy()]).sum(axis=1), winnings.sum(axis=1)
    share = weighted_proportion(own / np.where(total, total, 1), total if game.model.payoff else total > 0)
    return share.scaled(len(sides)).clipped(0, 1)


def luck_finding(luck: ByAgent) -> Finding | None:
    (first, share), *others = luck.items()
    if not share.samples:
        return Finding("note", "It has no luck.") if share.is_known else None
    detail = "".join(f" Against {name}, it is at most {one:.0%}." for name, one in others if one.is_known)
    headline = f"At most {share:.0%} of the result is luck."
    return Finding("note", headline, f"That is when the best player is set against {first}.{detail}")
