"""Finds games that cannot end or cannot be won, and rules that cannot fire, without playing them.

It bounds how many sprites of each type there can ever be. Every rule whose sprites might meet is taken to
fire, so the bounds are too wide if anything, and a warning is never a false alarm.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ludolab.vgdl.levels import Level
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.ruleset import LAST_TICK, Effect, Ending, RuleSet, SpriteType, made_by, named_by
from ludolab.vgdl.vocabulary import Trait

_FADING = {"Flicker", "OrientedFlicker", "Spreader"}


class _Changes(NamedTuple):
    """The types of which sprites may be created, and may be removed, and the effects that may fire."""

    made: set[int]
    lost: set[int]
    fired: set[int]


def warn_of_unreachable_endings(
    rules: RuleSet, levels: Sequence[tuple[Level, str]], header: str, reporter: WordReporter
) -> None:
    if not rules.endings:
        hint = "Add a TerminationSet, with a line such as: SpriteCounter stype=goal limit=0 win=True"
        reporter.warn(
            header,
            f"this game has no termination, so it cannot end until it is lost at tick {LAST_TICK}",
            hint,
        )
        return
    winning = [ending for ending in rules.endings if _can_be_a_win(ending)]
    if not winning:
        reporter.warn(
            rules.endings[0].written.name, "this game cannot be won", "Give a termination win=True."
        )
    elif not levels:
        _warn_on_any_level(rules, winning, reporter)
    by_types: dict[frozenset[int], _Changes] = {}
    verdicts: dict[tuple[int, str, str], list[str]] = {}
    for level, file in levels:
        sprite_counts = level.sprite_counts(rules)
        present = frozenset(sprite_counts)
        if present not in by_types:
            by_types[present] = _changes(rules, present)
        verdict = _verdict(rules, winning, *_bounds(rules, sprite_counts, by_types[present]))
        if verdict := verdict or _unspawned(rules, sprite_counts):
            verdicts.setdefault(verdict, []).append(file)
    for (index, message, hint), files in verdicts.items():
        where = f" on {', '.join(files[:3])}{' and more' * (len(files) > 3)}" * (len(files) < len(levels))
        reporter.warn(rules.endings[index].written.name, message.replace("{where}", where), hint)


def dead_rules(rules: RuleSet) -> dict[int, str]:
    """The effects that cannot fire on any level that the LevelMapping can describe, each with the reason."""
    placeable = _placeable(rules)
    changes = _changes(rules, placeable)
    parties: dict[int, list[int]] = {}
    for *types, effect in (*rules.collisions, *rules.edges, *rules.timers):
        if effect not in changes.fired:
            parties.setdefault(effect, []).extend(types)
    possible, found = placeable | changes.made, {}
    for effect, types in parties.items():
        absent = [rules.types[n].name for n in types if possible.isdisjoint(rules.types[n].family)]
        reason = f"there is never a '{absent[0]}'" if absent else "its sprites never move, so they never meet"
        found[effect] = reason
    return found


def warn_of_dead_rules(rules: RuleSet, reporter: WordReporter) -> None:
    explained = {found.span.line for found in reporter.diagnostics}
    for number, reason in dead_rules(rules).items():
        if (effect := rules.effects[number]).line not in explained:
            message = f"this rule for '{effect.written.first}' can never fire: {reason}"
            reporter.warn(
                effect.written.first, message, "Check its sprites and the LevelMapping, or remove it."
            )


def _placeable(rules: RuleSet) -> frozenset[int]:
    return frozenset(n for made in rules.symbols.values() for n in made)


def _warn_on_any_level(rules: RuleSet, winning: list[Ending], reporter: WordReporter) -> None:
    """Warn if every way to win needs a sprite count to fall, and no rule can lower it on any level."""
    lost = _changes(rules, _placeable(rules)).lost
    for ending in winning:
        waits_to_fall = ending.entry.name == "SpriteCounter" or _holds_between(ending) == (0, 0)
        if not waits_to_fall or any(not lost.isdisjoint(rules.types[n].family) for n in ending.types):
            return
    message = "this game cannot be won by playing: no rule removes what this termination counts"
    reporter.warn(winning[0].written.name, message, "Add a rule that does, or change the termination.")


def _can_be_a_win(ending: Ending) -> bool:
    values = ending.values
    decided = values["count_score"] or values.get("use_counter")
    return ending.entry.name != "StopCounter" and bool(decided or any(values["win"]))


def _verdict(
    rules: RuleSet, winning: list[Ending], fewest: list[int], most: list[float]
) -> tuple[int, str, str] | None:
    """The termination to blame, the warning and its hint, if a level ends at once or cannot be won."""
    gated = any(ending.entry.name == "StopCounter" for ending in rules.endings)
    obstacles: dict[int, str] = {}
    for index, ending in enumerate(rules.endings):
        counted = [n for type_id in ending.types for n in rules.types[type_id].family]
        low, high = sum(fewest[n] for n in counted), sum(most[n] for n in counted)
        first, last = _holds_between(ending)
        names = " and ".join(f"'{rules.types[n].name}'" for n in ending.types)
        if ending.entry.name == "Timeout":
            at_once = ending.values["limit"] <= 0
            if ending.values["limit"] > LAST_TICK:
                obstacles[index] = "its time-out comes too late"
        else:
            at_once = first <= low and high <= last and (first, last) != (-math.inf, math.inf) and not gated
            if low > last:
                obstacles[index] = f"no rule can bring the number of {names} below {low}"
            elif high < first:
                obstacles[index] = f"the number of {names} can never pass {high:.0f}"
        if at_once:
            hint = (
                f"Check its limit, and that the level has the right number of {names}."
                if names
                else "Give it a limit."
            )
            return index, "this termination ends the game in its first tick{where}", hint
    hint = "Add a rule that removes or creates them, or change the termination."
    blamed = [index for index, ending in enumerate(rules.endings) if any(ending is win for win in winning)]
    if len(obstacles) == len(rules.endings):
        index = (blamed or [0])[0]
        return index, f"this game cannot end{{where}}, so it cannot be won: {obstacles[index]}", hint
    if blamed and all(index in obstacles for index in blamed):
        return blamed[0], f"this game cannot be won{{where}}: {obstacles[blamed[0]]}", hint
    return None


def _unspawned(rules: RuleSet, sprite_counts: Counter[int]) -> tuple[int, str, str] | None:
    """Likewise, for a termination that counts sprites which have yet to come from a spawner, by chance."""
    types = rules.types
    for index, ending in enumerate(rules.endings):
        if ending.entry.name == "StopCounter":
            break
        if ending.entry.name != "SpriteCounter" or not ending.types:
            continue
        counted = types[ending.types[0]]
        family = set(counted.family)
        spawners = [types[n] for n in sprite_counts if family.intersection(made_by(types[n], types))]
        by_chance = spawners and all(spawner.values.get("prob", 1) < 1 for spawner in spawners)
        if by_chance and family.isdisjoint(sprite_counts):
            message = (
                f"this termination holds from the start{{where}}, unless a '{counted.name}' spawns at once"
            )
            both = f"MultiSpriteCounter stype1={counted.name} stype2={spawners[0].name}"
            return index, message, f"Place some in the level, or count the spawner too: {both}"
    return None


def _holds_between(ending: Ending) -> tuple[float, float]:
    """The counts at which a termination holds; any, for those that depend on more than a count."""
    limit = ending.values["limit"]
    match ending.entry.name:
        case "SpriteCounter":
            return -math.inf, limit
        case "SpriteCounterMore":
            return limit, math.inf
        case "MultiSpriteCounter":
            return limit, math.inf if ending.values["min"] else limit
    return -math.inf, math.inf


def _bounds(rules: RuleSet, sprite_counts: Counter[int], changes: _Changes) -> tuple[list[int], list[float]]:
    """The fewest and the most live sprites of each type."""
    # What may be lost, or be asked for by the level and not given: surplus avatars and singletons.
    refused = set(changes.lost)
    avatars = [n for n in sprite_counts if rules.types[n].entry.role == "avatar"]
    if sum(sprite_counts[n] for n in avatars) > rules.players:
        refused.update(avatars)
    for kind in rules.types:
        if kind.singleton and sum(sprite_counts.get(n, 0) for n in kind.family) > 1:
            refused.update(kind.family)
    every = range(len(rules.types))
    fewest = [0 if n in refused else sprite_counts.get(n, 0) for n in every]
    return fewest, [math.inf if n in changes.made else sprite_counts.get(n, 0) for n in every]


def _changes(rules: RuleSet, present: frozenset[int]) -> _Changes:
    """Apply every rule that might fire, until that brings nothing new."""
    types = rules.types
    families = [frozenset(kind.family) for kind in types]
    changes = _Changes(set(), set(), set())
    restless = {n for n, kind in enumerate(types) if not _keeps_to_its_cell(kind)}
    stacked = [set(made) for made in rules.symbols.values() if len(made) > 1]
    collisions, triggers = set(rules.collisions), {*rules.edges, *rules.timers}
    applied: set[tuple[int, frozenset[int], frozenset[int]]] = set()
    seen: frozenset[int] = frozenset()
    known = -1
    while known < (known := len(changes.made) + len(restless)):
        alive = present | changes.made
        for n in alive - seen:
            changes.made.update(made_by(types[n], types))
            values = types[n].values
            if types[n].entry.name in _FADING or values["timeToLive"] >= 0 or values.get("total", 0) > 0:
                changes.lost.add(n)
        seen, living, roaming = alive, [alive & family for family in families], restless | changes.made
        roams = [not roaming.isdisjoint(family) for family in living]
        firing = {(effect, living[first], frozenset[int]()) for first, effect in triggers}
        for first, second, effect in collisions:
            firsts, seconds = living[first], living[second]
            if not (firsts and seconds):
                continue
            if roams[first] or roams[second] or any(cell & firsts and cell & seconds for cell in stacked):
                firing.add((effect, firsts, seconds))
        for effect, firsts, seconds in firing - applied:
            if firsts:
                changes.fired.add(effect)
                _apply(rules.effects[effect], firsts, seconds, rules, changes, restless)
        applied |= firing
    return changes


def _keeps_to_its_cell(kind: SpriteType) -> bool:
    values = kind.values
    drifts = not values["is_static"] and (values["is_oriented"] or values["physicstype"] == "CONT")
    return not (drifts or kind.entry.role in ("avatar", "npc") or max(values["wMult"], values["hMult"]) > 1)


def _apply(
    effect: Effect,
    firsts: frozenset[int],
    seconds: frozenset[int],
    rules: RuleSet,
    changes: _Changes,
    restless: set[int],
) -> None:
    changes.made.update(made_by(effect, rules.types))
    entry, values = (effect.delayed or effect)[:2]
    if Trait.COPIES_FIRST in entry.traits:
        changes.made.update(firsts)
    if Trait.MOVES_FIRST in entry.traits and entry.name not in ("stepBack", "undoAll"):
        restless.update(firsts)
    if Trait.KILLS_FIRST in entry.traits and values.get("killResource", True):
        changes.lost.update(firsts)
    takes_second = values.get("killSecond") or (entry.name == "changeResource" and values["killResource"])
    if takes_second or Trait.KILLS_SECOND in entry.traits:
        changes.lost.update(seconds)
    for field in entry.references:
        if field.removes:
            changes.lost.update(n for named in named_by(values, field) for n in rules.types[named].family)
