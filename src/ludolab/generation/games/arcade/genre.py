"""Arcade games, as the searches for games see them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from ludolab.agents import agent
from ludolab.core.game import Game
from ludolab.core.lazy import lazy
from ludolab.core.player import Agent
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.conditions import Conditions
from ludolab.generation.candidates import Rejected, Verdict
from ludolab.generation.games.arcade import playtest
from ludolab.generation.games.arcade.ablation import stripped
from ludolab.generation.games.arcade.christening import christened, title
from ludolab.generation.games.arcade.crossing import crossover
from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.lexicon import GRID
from ludolab.generation.games.arcade.names import WEAPON_SORTS, sort_of
from ludolab.generation.games.arcade.nielsen import MOST_LINES, mutate, random_game
from ludolab.generation.games.arcade.placing import placed
from ludolab.generation.games.arcade.sense import absent, is_fence, mechanic, pruned, sporting
from ludolab.generation.games.arcade.variation import OPERATORS, change_avatar, fenced, mortal
from ludolab.generation.games.genre import Genre
from ludolab.generation.screening import checked, contained
from ludolab.generation.scripts import Script
from ludolab.measures.profile import BASELINES
from ludolab.vgdl.checker import check, prepare
from ludolab.vgdl.description import Interaction
from ludolab.vgdl.parser import parse

_SPARE_SPRITES = (200, 1000, 10_000)  # the first that is twice what the origins need
_DEAREST_STEP, _DEARER_THAN_ORIGINS = 10, 5  # in counted microseconds; most games take under one
_FOUNDER_LINES = 7
_ROUGH_TICKS = 300  # for a searcher to win in, while a game with no origin evolves
_ROUGH_EPISODES, _THOROUGH_EPISODES = 3, 10

_parsed = functools.lru_cache(512)(parse)


@dataclass(frozen=True)
class Arcade(Genre):
    spare: int  # sprites beyond the level's: a game that makes more has exploded
    most_rules: int
    inherited_names: frozenset[str]  # of sprites: what a designer wrote is not second-guessed
    inherited_rules: frozenset[Interaction]

    descriptors = ("indirection", "mechanics", "motion", "walls")

    @classmethod
    def of(
        cls, origins: Sequence[Source], searchers: tuple[Agent, ...], budget: int, max_ticks: int | None
    ) -> "Arcade":
        for origin in origins:
            prepare(origin)  # it must have a level, and no mistake
        printed = tuple(Draft.of(origin).source(origin.name) for origin in origins)
        drafts = [_read(origin) for origin in printed]
        excused = {found.message for origin in printed for found in check(origin)}
        spare, faults = _room_for(printed, Conditions(max_ticks=max_ticks))
        searchers = tuple(one for one in searchers if one.name not in (*BASELINES, playtest.GREEDY))
        return cls(
            printed,
            searchers or (agent("planner"),),
            budget,
            max_ticks,
            excused=frozenset(excused | faults),
            figures=playtest.FIGURES,
            spare=spare,
            most_rules=MOST_LINES + max((len(draft.rules.interactions) for draft in drafts), default=0),
            inherited_names=frozenset(name for draft in drafts for name in draft.cast.names),
            inherited_rules=frozenset(rule for draft in drafts for rule in draft.rules.interactions),
        )

    def sample(self, origin: Source | None, rng: Random) -> Source:
        return (mutate(_read(origin), rng) if origin else random_game(rng)).source()

    def founder(self, origin: Source | None, rng: Random) -> Source:
        if origin:
            return self.vary(origin, rng)[0]
        draft = random_game(rng, GRID, _FOUNDER_LINES)
        if any(sort_of(draft.cast.entries[name]) not in WEAPON_SORTS for name in draft.cast.weapons):
            draft = change_avatar(draft, rng)
        return self._completed(mortal(fenced(draft)), rng).source()

    def vary(self, parent: Source, rng: Random) -> tuple[Source, str]:
        [operator] = rng.choices(list(OPERATORS), list(OPERATORS.values()))
        return self._bounded(parent, operator(_read(parent), rng), rng), operator.__name__

    def cross(self, parent: Source, donor: Source, rng: Random) -> Source:
        return self._bounded(parent, crossover(_read(parent), _read(donor), rng), rng)

    def _bounded(self, parent: Source, child: Draft, rng: Random) -> Source:
        """The child in its tidy form, unless it has outgrown its origins by the paper's limit on rules."""
        return (
            self._completed(child, rng).source()
            if len(child.rules.interactions) <= self.most_rules
            else parent
        )

    def _completed(self, draft: Draft, rng: Random) -> Draft:
        """Tidy, with a place for each sprite that would never appear, and walls that hold the avatar."""
        draft = self._tidy(draft)
        if self.origins:
            return draft
        for name in absent(draft):
            draft = placed(draft, name, rng.randint(1, 3), rng)
        return fenced(draft, draft.cast.avatars)

    def _tidy(self, draft: Draft) -> Draft:
        return pruned(draft if self.origins else sporting(draft), self.inherited_names)

    def screen(self, source: Source, seed: int, progress: Progress) -> Game:
        game = checked(source, self.excused, self.spare)
        fault = playtest.fault(game, self.conditions(seed, progress))
        if fault and fault not in self.excused:
            raise Rejected(fault)
        return game

    def playtest(self, game: Game, seed: int, progress: Progress, *, thorough: bool, picky: bool) -> Verdict:
        if game.step_cost > _DEAREST_STEP and game.step_cost > _DEARER_THAN_ORIGINS * self._origins_step_cost:
            raise Rejected("too slow to search")
        conditions = self.conditions(seed, progress, thorough)
        episodes = _THOROUGH_EPISODES if thorough else _ROUGH_EPISODES
        ticks = None if thorough or self.origins or self.max_ticks else game.tick_limit or _ROUGH_TICKS
        return playtest.Playtest(game, self.searchers, conditions, ticks, episodes, picky).verdict()

    def polish(self, source: Source, seed: int, progress: Progress) -> Source:
        game, conditions = contained(source, self.spare), self.conditions(seed, progress)
        tables = (
            playtest.trials(game, self.searchers, 2 * _ROUGH_EPISODES, conditions),
            playtest.trials(game, [agent("random"), agent(playtest.GREEDY)], 20, conditions),
        )
        scripts = [script for table in tables for script in Script.all_of(table)]
        draft = self._tidy(stripped(game, scripts, self.inherited_rules))
        return (draft if self.origins else christened(draft)).source()

    def mechanics(self, source: Source) -> set[str]:
        """Of a game with no origin: what it is made of, whatever its things are called."""
        if self.origins:
            return super().mechanics(source)
        draft = _read(source)
        rules = {mechanic(rule, draft) for rule in draft.rules.interactions if not is_fence(rule)}
        return rules | {entry.name for entry in draft.cast.entries.values()}

    def title(self, source: Source) -> str:
        return title(_read(source))

    @lazy
    def _origins_step_cost(self) -> float:
        return max((contained(origin, self.spare).step_cost for origin in self.origins), default=0)


def _room_for(origins: Sequence[Source], conditions: Conditions) -> tuple[int, set[str]]:
    """The spare sprites to allow, and the faults that the origins have even so."""
    for spare in _SPARE_SPRITES:
        faults = {playtest.fault(contained(origin, spare // 2), conditions) for origin in origins}
        if playtest.EXPLODES not in faults:
            break
    return spare, {fault for fault in faults if fault}


def _read(source: Source) -> Draft:
    """The draft of a source that a draft has printed, which needs no checking."""
    levels = tuple(tuple(level.content.split("\n")[:-1]) for level in source.levels)
    return Draft(_parsed(source.rules.content), levels)
