"""Plays all the episodes that the evaluation of one game needs."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import polars as pl

from ludolab.agents import PAPER_AGENTS, agent
from ludolab.arena.building import build
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.source import Source
from ludolab.evaluation import depth
from ludolab.evaluation.cooperation import as_judged
from ludolab.evaluation.depth import Depth
from ludolab.evaluation.effort import QUICK
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.luck import measure_luck
from ludolab.evaluation.multiplayer import MultiplayerResults, quick_agent, self_play_agents
from ludolab.evaluation.peeking import Peeking
from ludolab.evaluation.perfect_play import PerfectPlay
from ludolab.evaluation.player_counts import PlayerCounts
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import LEAST_EPISODES, SampleSizer, affordable_budget, is_quick
from ludolab.evaluation.skill import Profile
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import ByAgent
from ludolab.measures.outcomes import has_rivals
from ludolab.measures.profile import BASELINES

ARCADE_AGENTS = (*PAPER_AGENTS, "planner")
STRATEGY_AGENTS = ("do-nothing", "random", "aggressive", "alpha-beta", "mcts", "planner", "expert")
_QUICK_EPISODE_WORK = 3000


@dataclass(frozen=True)
class EvaluationSettings:
    """Which agents play, and how much. None means a default that suits the game."""

    agents: tuple[Agent, ...] | None
    episodes: int | None
    budget: int | None
    may_solve: bool = True

    def names(self, game: Game | None) -> Sequence[str]:
        """The names of the agents that play this game or, with no game, that may play any."""
        if self.agents:
            return [one.name for one in self.agents]
        if game is None:
            return (*ARCADE_AGENTS, *STRATEGY_AGENTS)
        return ARCADE_AGENTS if game.type.is_real_time else STRATEGY_AGENTS


@dataclass(frozen=True)
class Playtest:
    """Nothing is built or played until it is asked for."""

    given: Game | Source
    settings: EvaluationSettings
    options: RunOptions

    @lazy
    def game(self) -> Game:
        return as_judged(self.given if isinstance(self.given, Game) else build(self.given))

    @property
    def source(self) -> Source:
        """As the user wrote it."""
        return self.given.source if isinstance(self.given, Game) else self.given

    @property
    def budget(self) -> int:
        return self._options.budget

    @lazy
    def judgement(self) -> Judgement | None:
        """None for an arcade game with one player, whose profile says it all."""
        game, asked, sizer, options = self.game, self.settings.agents, self._sizer, self._options
        if game.type.is_real_time and not has_rivals(game):
            return None
        judges = self_play_agents(game, asked, options.budget) if asked or game.type.is_real_time else None
        solved = PerfectPlay.of(game, options) if self.settings.may_solve else None
        found = Judgement.of_sides(game, judges, sizer, options, solved)
        found = found.with_levels(sizer, options)
        return found.without_worth() if self._is_hurried else found.with_worth(sizer, options)

    @lazy
    def profile(self) -> Profile:
        game, players, options = self.game, self._players, self._options
        if has_rivals(game):
            episodes = self._sizer.searching()
        else:
            levels, least = len(game.levels), options.effort.scaled(LEAST_EPISODES, LEAST_EPISODES)
            episodes = self.settings.episodes or -(-least // levels) * levels
        return Profile.play(game, players, episodes, options).retested(players, episodes, options)

    @lazy
    def multiplayer(self) -> MultiplayerResults | None:
        game, asked, options = self.game, self.settings.agents, self._options
        if not (has_rivals(game) and self.judgement):
            return None
        lead, players = self.judgement.panel.judges[0], self_play_agents(game, asked, options.budget)
        if self.judgement.panel.experts:
            players = [lead, *(one for one in players if one.name != lead.name)]
        if not asked and options.effort == QUICK:
            del players[1:]
        rivals = asked or [agent("random"), quick_agent(game), agent("mcts")]
        by_experts = self.judgement if self.judgement.panel.experts else None
        return MultiplayerResults.play(self.profile, players, rivals, self._sizer, options, by_experts)

    @lazy
    def luck(self) -> ByAgent | None:
        """Of a game that experts judge."""
        if not (self.judgement and (panel := self.judgement.panel).experts) or self._is_hurried:
            return None
        best = panel.judges[0] if panel.is_outplayed else panel.experts[0]
        weaker = [agent("random"), panel.lower_levels[0]]
        return measure_luck(self.game, best, weaker, self._sizer, self._options)

    @lazy
    def peeking(self) -> Peeking | None:
        judgement = self._for_variants
        return Peeking.of(self.game, judgement.solved, self._sizer, self._options) if judgement else None

    @lazy
    def player_counts(self) -> PlayerCounts | None:
        judgement = self._for_variants
        return PlayerCounts.of(judgement, self._sizer, self._options) if judgement else None

    @property
    def _for_variants(self) -> Judgement | None:
        """None if no variant of the rules is to be played. Each must be compiled."""
        is_wanted = self.options.effort != QUICK and self.judgement and self.judgement.panel.experts
        return self.judgement if is_wanted else None

    @lazy
    def depth(self) -> Depth | None:
        """None if no move is a choice, if no search agent plays, or if winning is not what counts."""
        ladder = self._ladder
        if self.profile.is_forced or all(map(is_quick, ladder)) or self.game.model.payoff or self._is_hurried:
            return None

        def measure() -> pl.DataFrame:
            trials = (self.profile.retest or self.profile).trials.drop_nulls("actions")
            known = {name: rows for (name,), rows in trials.partition_by("agent", as_dict=True).items()}
            work = self._options.effort.scaled(depth.WORK)
            found = depth.measure_depth(self.game, ladder, self._options, work, known)
            return found.example.with_columns(facts=pl.lit(json.dumps(asdict(replace(found, example=None)))))  # type: ignore[arg-type]

        example = self._options.once("depth", measure)
        facts = json.loads(example["facts"][0], object_hook=lambda of: Estimate(**of) if "low" in of else of)
        return Depth(**facts | {"links": tuple(map(tuple, facts["links"])), "example": example})

    def episodes(self) -> pl.DataFrame:
        tables = [("profile", self.profile.trials)]
        tables += [("skill", self.profile.retest.trials)] if self.profile.retest else []
        for part in (self.multiplayer, self.judgement):
            tables += part.tables() if part else []
        name = pl.lit(self.given.name).alias("game")
        labelled = [
            table.select(name, pl.lit(purpose).alias("purpose"), pl.all()) for purpose, table in tables
        ]
        return pl.concat(labelled, how="diagonal").drop("series", "actions")

    @property
    def _is_hurried(self) -> bool:
        """Whether a quick answer is wanted of a strategy game whose smallest samples would take seconds."""
        if self.options.effort != QUICK or self.game.type.is_real_time:
            return False
        return self._sizer.steps * self._sizer.lookahead_cost > _QUICK_EPISODE_WORK

    @property
    def _is_searching(self) -> bool:
        return not self.settings.agents or not all(map(is_quick, self.settings.agents))

    @lazy
    def _options(self) -> RunOptions:
        """With the budget that search agents get."""
        if self.settings.budget or not self._is_searching:
            return replace(self.options, budget=self.settings.budget or self.options.budget)
        return replace(self.options, budget=affordable_budget(self.game, self.options))

    @lazy
    def _sizer(self) -> SampleSizer:
        sizer = SampleSizer.of(self.game, self._options, self.settings.episodes)
        return sizer.adjusted_for_search(self.game, self._options) if self._is_searching else sizer

    @lazy
    def _players(self) -> Sequence[Agent]:
        """Those of the profile."""
        if self.settings.agents:
            return self.settings.agents
        others = [agent(name) for name in self.settings.names(self.game) if name != "expert"]
        return others + (self.judgement.panel.searching_expert if self.judgement else [])

    @property
    def _ladder(self) -> Sequence[Agent]:
        """The players whose depth is measured, the weakest first."""
        if self.judgement and (panel := self.judgement.panel).experts:
            return [*panel.lower_levels, panel.experts[0], *panel.searching_expert]
        if asked := self.settings.agents:
            players = [self._options.effort.apply_to(one) for one in asked if one.name not in BASELINES]
            return sorted(players, key=lambda one: one.name == self.profile.best_searcher)
        return depth.arcade_ladder(self.budget)
