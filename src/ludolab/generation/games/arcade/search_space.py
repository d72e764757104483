"""The search space of VGDL games."""

import functools
from collections.abc import Sequence
from random import Random

from ludolab.agents import agent
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import EXPLODES, Rejected, TrialResult
from ludolab.generation.games.arcade import naming, operators, playtest, static_analysis
from ludolab.generation.games.arcade.ablation import Line, unfired_lines, without_idle_rules
from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.editing import placed
from ludolab.generation.games.arcade.random_games import MOST_LINES, mutate, random_game
from ludolab.generation.games.arcade.weights import GRID
from ludolab.generation.games.search_space import SearchSpace
from ludolab.generation.playback import ActionScript
from ludolab.generation.screening import build_limited
from ludolab.measures.profile import BASELINES
from ludolab.vgdl.checker import check, prepare
from ludolab.vgdl.parser import parse

_SPARE_SPRITES = (200, 1000, 10_000)  # the first limit that is twice what the origins need is used
_MAX_STEP_COST, _MAX_COST_RATIO = 10, 5  # in counted microseconds; most games take under one
_INITIAL_LINES = 7
_ROUGH_TICKS = 300  # the ticks in which a searcher must win, while a game with no origin evolves
_ROUGH_EPISODES, _THOROUGH_EPISODES = 3, 10

_parsed = functools.lru_cache(512)(parse)


class ArcadeSpace(SearchSpace):
    suffix = "txt"
    default_evaluations = 3000
    descriptors = ("indirection", "mechanics", "motion", "goal")
    figures = playtest.FIGURES
    spare: int

    def __init__(
        self, origins: Sequence[Source], agents: Sequence[Agent], budget: int, max_ticks: int | None
    ) -> None:
        for origin in origins:
            prepare(origin)  # raises an error if it has a mistake, or no level
        printed = [Draft.of(origin).source(origin.name) for origin in origins]
        searchers = [one for one in agents if one.name not in (*BASELINES, playtest.GREEDY)]
        super().__init__(printed, searchers or [agent("planner")], budget, max_ticks)
        options = RunOptions(max_ticks=max_ticks, attempts=1)
        for spare in _SPARE_SPRITES:
            games = (build_limited(origin, spare // 2) for origin in printed)
            self.spare, faults = spare, {fault for game in games for fault in self.faults(game, options)}
            if EXPLODES not in faults:
                break
        self.allowed_faults = faults | {found.message for origin in printed for found in check(origin)}
        drafts = [_draft_of(origin) for origin in printed]
        self._most_rules = MOST_LINES + max((len(draft.rules.interactions) for draft in drafts), default=0)
        # The sprites and rules that a designer wrote are never pruned.
        self._original_sprites = {name for draft in drafts for name in draft.index.names}
        self._original_rules = {rule for draft in drafts for rule in draft.rules.interactions}
        self._original_endings = {one for draft in drafts for one in draft.rules.terminations}
        self._farmable = {rule for draft in drafts for rule in static_analysis.farmable_rules(draft)}

    def sample(self, origin: Source | None, rng: Random) -> Source:
        return (
            mutate(_draft_of(origin), rng) if origin else static_analysis.without_dead_rules(random_game(rng))
        ).source()

    def initial_game(self, origin: Source | None, rng: Random) -> Source:
        if origin:
            return self.vary(origin, rng)[0]
        draft = random_game(rng, GRID, _INITIAL_LINES)
        if not all(naming.can_be_fired(draft.index.entries[name]) for name in draft.index.weapons):
            draft = operators.change_avatar(draft, rng)
        draft = operators.with_ending(operators.with_wall_rules(draft), rng, won=True)
        draft = operators.add_enemy(draft, rng) if rng.random() < 0.5 else operators.with_death_ending(draft)
        return self._repaired(draft, rng).source()

    def vary(self, parent: Source, rng: Random) -> tuple[Source, str]:
        [operator] = rng.choices(list(operators.OPERATORS), list(operators.OPERATORS.values()))
        return self._bounded(parent, operator(_draft_of(parent), rng), rng), operator.__name__

    def cross(self, parent: Source, donor: Source, rng: Random) -> Source:
        return self._bounded(parent, operators.crossover(_draft_of(parent), _draft_of(donor), rng), rng)

    def _bounded(self, parent: Source, child: Draft, rng: Random) -> Source:
        """The repaired child, or the parent if the child has too many rules."""
        too_large = len(child.rules.interactions) > self._most_rules
        return parent if too_large else self._repaired(child, rng).source()

    def _repaired(self, draft: Draft, rng: Random) -> Draft:
        """Tidy the draft. With no origin, also place every sprite and keep the avatar inside the walls."""
        draft = self._tidy(draft)
        if self.origins:
            return static_analysis.without_dead_rules(draft, self._original_rules)
        for name in static_analysis.unplaced_sprites(draft):
            draft = placed(draft, name, rng.randint(1, 3), rng)
        return static_analysis.without_dead_rules(operators.with_wall_rules(draft, draft.index.avatars))

    def _tidy(self, draft: Draft) -> Draft:
        scored = draft if self.origins else static_analysis.with_sensible_scores(draft)
        return static_analysis.pruned(scored, self._original_sprites)

    def faults(self, game: Game, options: RunOptions) -> list[str]:
        return [fault] if (fault := playtest.find_fault(game, options)) else []

    def playtest(
        self, game: Game, seed: int, progress: Progress, *, thorough: bool, reject_trivial: bool
    ) -> TrialResult:
        if game.step_cost > _MAX_STEP_COST and game.step_cost > _MAX_COST_RATIO * self._origins_step_cost:
            raise Rejected("too slow to search")
        if reject_trivial and static_analysis.farmable_rules(Draft.of(game.source)) - self._farmable:
            raise Rejected("exploit: points can be farmed")
        options = self.options(seed, progress, thorough)
        episodes = _THOROUGH_EPISODES if thorough else _ROUGH_EPISODES
        ticks = None if thorough or self.origins or self.max_ticks else game.tick_limit or _ROUGH_TICKS
        return playtest.Playtest(
            game, self.searchers, options, ticks, episodes, reject_trivial, not self.origins, thorough
        ).result()

    def polish(self, source: Source, origin: Source | None, seed: int, progress: Progress) -> Source:
        """A designer's line may be for a rare case, so it goes only if it has stopped firing."""
        game, options = build_limited(source, self.spare), self.options(seed, progress)
        scripts = self._scripts(game, options)
        spared: set[Line] = {*self._original_rules, *self._original_endings}
        if origin and (unfired := unfired_lines(game, scripts) & spared):
            parent = build_limited(origin, self.spare)
            spared -= unfired - unfired_lines(parent, self._scripts(parent, options))
        draft = self._tidy(without_idle_rules(game, scripts, spared))
        return (draft if self.origins else naming.with_descriptive_names(draft)).source()

    def _scripts(self, game: Game, options: RunOptions) -> list[ActionScript]:
        tables = (
            playtest.trials(game, self.searchers, 2 * _ROUGH_EPISODES, options),
            playtest.trials(game, [agent("random"), agent(playtest.GREEDY)], 20, options),
        )
        return [script for table in tables for script in ActionScript.all_of(table)]

    def goal(self, source: Source) -> str:
        return static_analysis.goal(_draft_of(source))

    def mechanics(self, source: Source) -> set[str]:
        """A game with no origin is compared by its kinds of rules and its sprite classes, not by names."""
        if self.origins:
            return super().mechanics(source)
        draft = _draft_of(source)
        rules = (rule for rule in draft.rules.interactions if not static_analysis.is_boundary_rule(rule))
        mechanics = {static_analysis.mechanic(rule, draft) for rule in rules}
        return mechanics | {entry.name for entry in draft.index.entries.values()}

    def title(self, source: Source) -> str:
        return naming.title(_draft_of(source))

    @lazy
    def _origins_step_cost(self) -> float:
        return max((build_limited(origin, self.spare).step_cost for origin in self.origins), default=0)


def _draft_of(source: Source) -> Draft:
    """Read back a source that a draft has printed, which needs no checking."""
    levels = tuple(tuple(level.content.split("\n")[:-1]) for level in source.levels)
    return Draft(_parsed(source.rules.content), levels)
