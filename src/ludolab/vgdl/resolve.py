"""Turns a description into a rule set: types values, applies inheritance and defaults, and orders rules."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ludolab.vgdl import dialects
from ludolab.vgdl.description import Description, Interaction, Settings, Termination, span_of, walk
from ludolab.vgdl.dialects import entry_for
from ludolab.vgdl.hierarchy import Hierarchy
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.ruleset import (
    AVATAR,
    WALL,
    Collision,
    Effect,
    Ending,
    Resource,
    RuleSet,
    Trigger,
)
from ludolab.vgdl.sprite_types import check_complete, sprite_types
from ludolab.vgdl.suggestions import effect_hint, sprite_hint, termination_hint
from ludolab.vgdl.tuning import tunables
from ludolab.vgdl.values import ValueReader, for_each, literal
from ludolab.vgdl.vocabulary import ABSENT, EFFECTS, GAME, TERMINATIONS, TIMER, Entry

MAX_TYPES = 500
MAX_RULES = 20_000  # pairs of names, after `repeat`
_UNDECLARED_LIMIT = 2  # of a resource in the Python dialects
_TIMED = {name: effect.derive(name, effect.doc, *TIMER.fields.values()) for name, effect in EFFECTS.items()}


def resolve(game: Description, reporter: WordReporter) -> RuleSet | None:
    """The rule set, which is playable only if no error was reported; None for a game past the limits."""
    if len({sprite.name for sprite in walk(game.sprites)}) > MAX_TYPES:
        reporter.refuse(game.header, f"a game may have at most {MAX_TYPES} sprite types")
        return None
    rules = _Resolver(game, reporter).rule_set()
    if reporter.abandoned_at is not None:
        return _Resolver(_before(game, reporter.abandoned_at), reporter).rule_set()
    return rules


def _before(game: Description, line: int) -> Description:
    def kept(items: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(item for item in items if span_of(item[0]).line < line)

    return game._replace(
        symbols=kept(game.symbols), interactions=kept(game.interactions), terminations=kept(game.terminations)
    )


class _Resolver:
    def __init__(self, game: Description, reporter: WordReporter) -> None:
        self.game, self.reporter = game, reporter
        self.dialect = dialects.named(game.dialect)
        self.hierarchy = Hierarchy(game.sprites, self.dialect, reporter)
        self.ids = self.hierarchy.ids
        self.tunables = tunables(game, reporter)
        declared = {variable.name for variable in game.variables}
        variables = {name: value for name, value, _ in self.tunables if name in declared}
        self.reader = ValueReader(self.ids, variables, self.dialect, reporter)
        self.settings = self._values(game.header, GAME, game.settings)
        self.players, self.counters = self.settings["no_players"], self.settings["no_counters"]
        self.keyboard_seat = self.hierarchy.keyboard_seat()
        if self.keyboard_seat is not None:
            self.players = 2
        self.types = sprite_types(self.hierarchy, self.reader, self.players)

    def rule_set(self) -> RuleSet | None:
        effects: list[Effect] = []
        collisions: list[Collision] = []
        edges: list[Trigger] = []
        timers: list[Trigger] = []
        for rule in self.game.interactions:
            pairs = self._pairs(rule)
            if effect := self._effect(rule, pairs):
                for first, second in pairs:
                    if isinstance(second, int):
                        collisions.append(Collision(first, second, len(effects)))
                    else:
                        (edges if second == "EOS" else timers).append(Trigger(first, len(effects)))
                effects.append(effect)
            if len(collisions) + len(timers) + len(edges) > MAX_RULES:
                break
        turns = self._edge_turns(edges)
        runs = sum(max(1, effects[rule.effect].values["repeat"]) for rule in collisions)
        if runs + len(timers) + sum(map(len, turns)) > MAX_RULES:
            self.reporter.refuse(self.game.header, f"a game may run at most {MAX_RULES:,} rules in a tick")
            return None
        enabled = [effect.values["enabled"] for effect in effects]
        endings = tuple(filter(None, map(self._ending, self.game.terminations)))
        rules = RuleSet(
            dialect=self.dialect.name,
            players=self.players,
            counters=self.counters,
            square_size=self.settings["square_size"],
            obstacles=self.settings["obs"] or (WALL,),
            types=self.types,
            z_order=self.hierarchy.z_order,
            resources=self._resources(),
            symbols=self._symbols(),
            effects=tuple(effects),
            collisions=tuple(
                rule
                for rule in self._running_order(collisions)
                for _ in range(enabled[rule.effect] * effects[rule.effect].values["repeat"])
            ),
            edges=tuple(rule for turn in turns for rule in turn if enabled[rule.effect]),
            timers=tuple(rule for rule in timers if enabled[rule.effect]),
            endings=endings,
            tunables=self.tunables,
        )
        check_complete(self.hierarchy, rules, self.reporter)
        return rules

    def _running_order(self, collisions: list[Collision]) -> Iterable[Collision]:
        """GVGAI runs all the rules for a pair of names where the first of them stands."""
        if self.dialect.python:
            return collisions
        by_pair = defaultdict(list)
        for rule in collisions:
            by_pair[rule.first, rule.second].append(rule)
        return (rule for rules in by_pair.values() for rule in rules)

    def _edge_turns(self, edges: list[Trigger]) -> list[list[Trigger]]:
        """GVGAI runs all of a type's EOS rules for each one of them."""
        if self.dialect.python:
            return [edges]
        by_type = defaultdict(list)
        for rule in edges:
            by_type[rule.type].append(rule)
        return [by_type[rule.type] for rule in edges]

    def _values(
        self, name: str, entry: Entry, settings: Settings, also: Entry | None = None
    ) -> dict[str, Any]:
        """The values of the game line, a rule or a termination. The line may `also` set another entry's."""
        translated = dialects.translate(name, entry, settings, self.dialect)
        self.reader.warn_of_keys(name, translated, {**entry.fields, **also.fields} if also else entry.fields)
        values = self.reader.read(entry, translated, self.reporter.abandon)
        given = {key for key, value in translated}
        for field in entry.required:
            if field.name not in given:
                self.reporter.abandon(
                    name, f"{name} needs {field.name}=, {field.doc}", f"Add {field.name}=NAME."
                )
        return values

    def _pairs(self, rule: Interaction) -> list[tuple[int, int | str]]:
        """The type ids that a line pairs up, with "EOS" or "TIME" in second place."""
        pairs: list[tuple[int, int | str]] = []
        first = self._party(rule.first)
        for name in rule.seconds:
            if name == "ANY" and name not in self.ids:
                seconds: list[int | str | None] = [
                    n for n, kind in enumerate(self.types) if not kind.ancestors
                ]
            else:
                seconds = [self._party(name)]
            for second in seconds:
                if isinstance(first, int) and second is not None:
                    pairs.append((first, second))
                elif isinstance(second, int) and first is not None:
                    pairs.append((second, first))
                elif first and second:
                    self.reporter.warn(name, "this rule names no sprite, so it never runs", "Name one.")
        return pairs

    def _party(self, name: str) -> int | str | None:
        if name in self.ids:
            return self.ids[name]
        if name.upper() in ("EOS", "TIME"):
            return name.upper()
        message = f"no sprite '{name}' is declared, so this rule never runs for it"
        self.reporter.warn(name, message, sprite_hint(name, [*self.ids, "EOS", "TIME"]))
        return None

    def _effect(self, rule: Interaction, pairs: list[tuple[int, int | str]]) -> Effect | None:
        entry = entry_for(rule.effect, EFFECTS)
        if entry is None:
            self.reporter.abandon(
                rule.effect, f"there is no effect '{rule.effect}'", effect_hint(rule.effect)
            )
            return None
        if not pairs:
            return None
        timed = any(second == "TIME" for _, second in pairs)
        later = EFFECTS.get(dict(rule.settings).get("ftype", "")) if entry.name == "addTimer" else None
        values = self._effect_values(rule.effect, _TIMED[entry.name] if timed else entry, rule, later)
        if self.dialect.keeps_facing and entry.name == "transformTo" and values["stype"] != ABSENT:
            involved = [values["stype"], *(first for first, _ in pairs)]
            values["forceOrientation"] |= all(self.types[n].values["is_oriented"] for n in involved)
        if entry.name != "addTimer":
            return Effect(entry, values, rule)
        if later is entry:
            self.reporter.mistake(rule.effect, "a timer cannot add a timer", "Use repeating=True instead.")
        if later is None or later is entry:
            return None
        delayed = self._effect_values(rule.effect, later, rule, entry)
        return Effect(entry, values, rule, Effect(later, delayed, rule))

    def _effect_values(
        self, name: str, entry: Entry, rule: Interaction, also: Entry | None
    ) -> dict[str, Any]:
        values = self._values(name, entry, rule.settings, also)
        for key, text in rule.settings:
            if key in ("counter", "counterElse") and isinstance(literal(text), int):
                message = f"{key}={text} is ignored, as in GVGAI, because it is not a list"
                self.reporter.warn(text, message, f"Write {key}={text},0.")
                values[key] = (0,)
        for key in ("scoreChange", "scoreChangeIfKilled"):
            if key in values:
                values[key] = for_each(self.players, values[key])
        for key in ("counter", "counterElse"):
            values[key] = for_each(self.counters, values[key])
        if values.get("repeating") and values["timer"] < 1:
            self.reporter.warn(
                name, "this timer has no period, so it fires in every tick", "Give it timer=1 or more."
            )
            values["timer"] = 1
        return values

    def _ending(self, line: Termination) -> Ending | None:
        entry = TERMINATIONS.get(line.name)
        if line.name in self.dialect.ignored:
            self.reporter.warn(
                line.name, f"{line.name} serves a learning agent, not the game, so it is ignored"
            )
            return None
        if entry is None:
            self.reporter.abandon(
                line.name, f"there is no termination '{line.name}'", termination_hint(line.name)
            )
            return None
        values = self._values(line.name, entry, line.settings)
        values["win"] = (values["win"] + (False,) * self.players)[: self.players]
        if self.keyboard_seat is not None:
            values["win"] = tuple(values["win"][0] == (seat == self.keyboard_seat) for seat in range(2))
        types = tuple(values[field.name] for field in entry.references if values[field.name] != ABSENT)
        return Ending(entry, values, types, line)

    def _resources(self) -> tuple[Resource, ...]:
        limits = {
            kind.values["resource_name"]: kind.values["limit"]
            for kind in self.types
            if kind.entry.role == "resource"
        }
        otherwise = _UNDECLARED_LIMIT if self.dialect.python else 0
        return tuple(Resource(name, limits.get(n, otherwise)) for name, n in self.reader.resources.items())

    def _symbols(self) -> dict[str, tuple[int, ...]]:
        symbols: dict[str, tuple[int, ...]] = {"w": (WALL,), "A": (AVATAR,)}
        for character, names in self.game.symbols:
            for name in names:
                if name not in self.ids:
                    message = f"no sprite '{name}' is declared, so no level can use '{character}'"
                    self.reporter.warn(name, message, sprite_hint(name, self.ids))
            symbols[str(character)] = tuple(self.ids[name] for name in names if name in self.ids)
        return symbols
