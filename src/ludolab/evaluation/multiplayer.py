"""The self-play and the matches between agents that evaluate a game with several players."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ludolab.agents import agent
from ludolab.agents.catalogue import Learned
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.streams import child_seed
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.metrics import METRICS
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import PAPER_TRIALS, SampleSize, SampleSizer
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.evaluation.skill import MatchResults, Profile, every_pair, ladder_pairs
from ludolab.measures import outcomes
from ludolab.measures.estimates import Estimate, proportion
from ludolab.measures.findings import ByAgent

MOST_CHARTED_MATERIALS = 60
_MAIN_WORK, _MAIN_EPISODES = 1e6, 1000  # the main agent may play so many for each material


def quick_agent(game: Game) -> Agent:
    """The agent that is cheap enough for large samples."""
    return agent("one-step-score" if game.type.is_real_time else "aggressive")


def self_play_agents(game: Game, asked: Sequence[Agent] | None, budget: int) -> list[Agent]:
    """The agents, other than the expert, that play against themselves. The first is the main one."""
    quick = quick_agent(game)
    if asked is None:
        return [quick, agent("mcts"), *[agent(f"mcts@{2 * budget}")] * game.type.is_real_time]
    playing = [one for one in reversed(asked) if one.name != "do-nothing"] or list(asked)
    return sorted(playing, key=lambda one: one.name != quick.name)


def _main_sample(game: Game, player: Agent, sizer: SampleSizer) -> SampleSize:
    sample, most = sizer.sample(player), _MAIN_EPISODES * max(len(game.materials), 2)
    episodes = sizer.fitting(_MAIN_WORK * sizer.scale, player, most)
    if sizer.episodes or (episodes < sample.episodes and not isinstance(player, Learned)):
        return sample
    return replace(sample, episodes=episodes, trials=min(max(episodes // 6, 2), PAPER_TRIALS))


@dataclass(frozen=True)
class MultiplayerResults:
    self_plays: tuple[SelfPlay, ...]
    measures: dict[str, ByAgent]
    matchups: list[list[Estimate]] | None  # [row][column] of materials
    ladder: MatchResults
    head_to_head: MatchResults

    @classmethod
    def play(
        cls,
        profile: Profile,
        players: Sequence[Agent],
        rivals: Sequence[Agent],
        sizer: SampleSizer,
        options: RunOptions,
        judgement: Judgement | None = None,
    ) -> "MultiplayerResults":
        """`players` play against themselves, each with its own seeds, and `rivals` against each other.

        The matchups are those of the judgement if it has them, and else those of the first player.
        """
        game = profile.game
        samples = [_main_sample(game, players[0], sizer), *map(sizer.sample, players[1:])]
        self_plays = tuple(
            SelfPlay(game, one, sample, replace(options, seed=child_seed(options.seed, one.name)))
            for one, sample in zip(players, samples, strict=True)
        )
        measures = {
            name: {one.agent.name: metric.estimate(one) for one in self_plays}
            for name, metric in METRICS.items()
        }
        matchups = None
        if game.players == 2 and 1 < len(game.materials) <= MOST_CHARTED_MATERIALS:
            matchups = (judgement and judgement.matchups) or outcomes.matchup_matrix(
                self_plays[0].material_episodes, len(game.materials)
            )
        has_mcts, episodes = any(one.name == "mcts" for one in players), sizer.searching()
        rungs = ladder_pairs(options.budget) if has_mcts else []
        ladder = MatchResults.play("ladder", rungs, profile, episodes, options)
        head_to_head = MatchResults.play(
            "agent against agent", every_pair(rivals), profile, episodes, options
        )
        return cls(self_plays, dict(measures), matchups, ladder, head_to_head)

    @property
    def main(self) -> SelfPlay:
        return self.self_plays[0]

    def by_agent(self, estimates_of: Callable[[SelfPlay], Iterable[Estimate]]) -> list[ByAgent]:
        """Ask each agent's self-play for a list of estimates, and group them by their place in the list."""
        names = [played.agent.name for played in self.self_plays]
        groups = zip(*map(estimates_of, self.self_plays), strict=True)
        return [dict(zip(names, group, strict=True)) for group in groups]

    @lazy
    def seat_shares(self) -> list[ByAgent]:
        return self.by_agent(lambda played: map(proportion, played.shares.T))

    def tables(self) -> list[tuple[str, pl.DataFrame]]:
        """Every episode that was played, by its purpose."""
        tables = [("self-play", played.episodes) for played in self.self_plays]
        tables += [("balance", played.balance_episodes) for played in self.self_plays if played.battles]
        if self.matchups and self.main.battles:
            tables.append(("matchups", self.main.material_episodes))
        matches = {"ladder": self.ladder, "head to head": self.head_to_head}
        return tables + [(purpose, table) for purpose, one in matches.items() for table in one.played]
