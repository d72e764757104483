"""The search space of SGDL games."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from types import MappingProxyType

import numpy as np
import polars as pl

from ludolab.agents import agent
from ludolab.agents.expert.agent import FAST, LEVELS
from ludolab.agents.expert.cache import trained
from ludolab.arena.building import build
from ludolab.arena.episodes import CUT_SHORT, Series, lineup
from ludolab.core.diagnostics import InputError, UsageError, has_errors
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.depth import measure_depth
from ludolab.evaluation.metrics import METRICS
from ludolab.evaluation.multiplayer import quick_agent
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSize, SampleSizer
from ludolab.evaluation.selfplay import SelfPlay
from ludolab.evaluation.skill import Profile
from ludolab.generation.candidates import Rejected, TrialResult
from ludolab.generation.games.search_space import SearchSpace
from ludolab.generation.games.strategy.ablation import without_idle_lines
from ludolab.generation.games.strategy.operators import CheckedGame, crossover, vary, with_rules
from ludolab.generation.playback import ActionScript
from ludolab.measures.estimates import Estimate, highest_proportion
from ludolab.measures.outcomes import class_shares, teams
from ludolab.sgdl import constants, tree
from ludolab.sgdl.checker import check
from ludolab.sgdl.dead_rules import dead_rule_warnings
from ludolab.sgdl.parser import parse

_SCALES = {"skill": 1, "balance": 1, "tension": 1, "draw_rate": 1, "lead_changes": 0.5, "seat_advantage": 0.5}
_SCALES |= {"depth": 4, "strongest": 1}
_SCREEN_EPISODES, _THOROUGH_EPISODES = 20, 8000
_ROUGH_WORK, _THOROUGH_WORK = 20_000, 300_000  # for depth
_ROUGH_SKILL_EPISODES, _THOROUGH_SKILL_EPISODES = 16, 40
_SKILL_STEPS = 40_000  # where an episode of search takes fewer, more episodes are played
_FEWEST_TURNS = 4


class StrategySpace(SearchSpace):
    suffix = "sgdl"
    default_evaluations, batch = 150, 12
    descriptors = ("length", "branching", "lead_changes")
    guarded = MappingProxyType({"balance": 1, "strongest": -1})
    vary, cross = staticmethod(vary), staticmethod(crossover)

    def __init__(
        self, origins: Sequence[Source], agents: Sequence[Agent], budget: int, max_ticks: int | None
    ) -> None:
        super().__init__(map(_normalised, origins), agents or [agent("mcts")], budget, max_ticks)
        self.learns = not agents  # whether an expert is trained to confirm each game
        # The games as written are played first, so that a fault is reported with the user's own line.
        games, options = [build(origin) for origin in origins], RunOptions(max_ticks=max_ticks)
        samples = [SelfPlay(game, quick_agent(game), SampleSize(_SCREEN_EPISODES), options) for game in games]
        self.figures = _SCALES | {  # scaled so that an origin lies in the middle of the archive
            name: max(2 * METRICS[name].estimate(one).value for one in samples) or 1
            for name in ("length", "branching")
        }
        shortest = min(METRICS["length"].estimate(one).value for one in samples)
        self._fewest_turns = min(_FEWEST_TURNS, 0.75 * shortest)
        self.allowed_faults = {found.message for origin in self.origins for found in check(origin)}
        self.allowed_faults.update(
            one for origin in self.origins for one in self.faults(build(origin), options)
        )

    def require_default_fitness(self) -> None:
        for game in map(build, self.origins):
            if game.model.payoff or (game.players > 1 and len(teams(game)) == 1):
                why = "play for payoffs" if game.model.payoff else "work together"
                raise UsageError(
                    f"the players of {game.name} {why}, and the default fitness rewards an even contest for "
                    "the win. Give a --fitness of your own, or use --method mutate."
                )

    def sample(self, origin: Source | None, rng: Random) -> Source:
        mutant = vary(origin or self.origins[0], rng)[0]
        return self.sample(mutant, rng) if rng.random() < 0.5 else mutant

    def faults(self, game: Game, options: RunOptions) -> list[str]:
        played = _quick_play(game, _SCREEN_EPISODES, options)
        faults = ["may never end"] if CUT_SHORT in played["ending"] else []
        if played["ticks"].to_numpy().max() <= game.players:
            faults.append("over at once")
        if not (played.select(r"^result_\d$").to_numpy() == "win").any():
            faults.append("nobody wins")
        return faults + _dead_rules(game.source)

    def playtest(
        self, game: Game, seed: int, progress: Progress, *, thorough: bool, reject_trivial: bool
    ) -> TrialResult:
        options = self.options(seed, progress, thorough)
        ladder = _expert_ladder(game, progress) if thorough and self.learns else []
        quick = ladder[-2] if ladder else quick_agent(game)
        sizer = SampleSizer.of(game, options)
        sample = sizer.sample(quick)
        if thorough:
            sample = replace(sample, episodes=min(4 * sample.episodes, _THOROUGH_EPISODES))
        else:
            sample = SampleSize(
                max(sample.episodes // 2, 60),
                30,
                max(sample.forecasts // 2, 4),
                max(sample.rollouts // 2, 12),
            )
        played = SelfPlay(game, quick, sample, options)
        figures = {
            name: METRICS[name].estimate(played) for name in ("length", "branching", "draw_rate", "balance")
        }
        if reject_trivial and figures["length"].value < self._fewest_turns:
            raise Rejected("no contest: over in a few turns")
        if reject_trivial and figures["draw_rate"].value > 0.9:
            raise Rejected("no contest: nearly always drawn")
        depth = measure_depth(
            game, ladder or self.searchers, options, _THOROUGH_WORK if thorough else _ROUGH_WORK
        )
        if reject_trivial and thorough and depth.is_trivial:  # a rough trial's players are too weak to tell
            raise Rejected("no contest: a habit wins")
        figures |= {"depth": depth.steps, "strongest": _strongest(played)}
        least = _THOROUGH_SKILL_EPISODES if thorough else _ROUGH_SKILL_EPISODES
        episodes = int(np.clip(least * _SKILL_STEPS / (sizer.steps * options.budget), least, 10 * least))
        by_name = {one.name: one for one in (agent("random"), quick, *self.searchers)}
        profile = Profile.play(game, list(by_name.values()), episodes, options)
        assert profile.skill
        figures["skill"] = profile.skill
        figures = {name: figures.get(name) or METRICS[name].estimate(played) for name in self.figures}
        fitness = _fitness(figures, game.players, bool(played.battles))
        best = profile.best.row(0, named=True)
        return TrialResult(None, fitness, figures, script=ActionScript.of(best), agents=lineup(profile.best))

    def polish(self, source: Source, origin: Source | None, seed: int, progress: Progress) -> Source:
        options = self.options(seed, progress)
        return without_idle_lines(
            source, origin or source, lambda version, episodes: _quick_play(build(version), episodes, options)
        )


def _expert_ladder(game: Game, progress: Progress) -> list[Agent]:
    """From the novice to the expert, who searches. It trains briefly, since every finalist needs its own."""
    expert = trained(game, effort="quick", workers=1, progress=progress)
    return [expert.at(level) for level in (*LEVELS[:-1], FAST, LEVELS[-1])]


def _dead_rules(source: Source) -> list[str]:
    """What `check` finds of them, and each action that only passes, which it takes to be meant."""
    actions = CheckedGame.of(source).nodes(tree.Action)
    empty = [one.name for one in actions if all(isinstance(line, tree.When) for line in one.body)]
    reasons = [found.message for found in dead_rule_warnings(source)] + [f"'{one}' is empty" for one in empty]
    return [f"dead rule: {reason}" for reason in reasons]


def _strongest(played: SelfPlay) -> Estimate:
    """The highest share of wins of a class or, if the players choose none, of a seat."""
    game = played.game
    names = dict.fromkeys(name for material in game.materials for name in material)
    shares = (class_shares(played.material_episodes, game.materials, name) for name in names)
    known = [one[~np.isnan(one)] for one in shares]
    return highest_proportion([one for one in known if len(one)] or list(played.shares.T))


def _fitness(figures: dict[str, Estimate], players: int, has_battles: bool) -> float:
    """The geometric mean of balance, tension and skill, each scaled to 1, times the share not drawn."""
    # The best balance is 1 where mixed armies meet pure ones, and otherwise an even share.
    balance = figures["balance"].value * (1 if has_battles else players)
    balance *= min((1 - figures["strongest"].value) / (1 - 1 / max(players, 2)), 1)
    skill = figures["skill"].value / (1 - 0.8 / players)  # random play wins its share against itself
    merits = [min(max(merit, 0.01), 1) for merit in (balance, figures["tension"].value, skill)]
    return math.cbrt(math.prod(merits)) * (1 - figures["draw_rate"].value)


def _normalised(source: Source) -> Source:
    """Print a game as the operators print their games, with its settings written into the rules."""
    found = check(source)
    if has_errors(found):
        raise InputError(found)
    text = constants.patched_text(
        source.rules.content, CheckedGame.of(source).analysis.ontology, source.settings
    )
    rules = replace(parse(Text(source.rules.file, text)), description="")
    return replace(with_rules(source, rules), settings={})


def _quick_play(game: Game, episodes: int, options: RunOptions) -> pl.DataFrame:
    seatings = ((player,) * game.players for player in (agent("random"), quick_agent(game)))
    return options.play(
        "quick play", [Series(game, seated, episodes // 2, options.seed) for seated in seatings]
    )
