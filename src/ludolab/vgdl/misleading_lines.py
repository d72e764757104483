"""Warns of lines that do not mean what they seem to say, mostly because of how GVGAI reads them."""

from collections import Counter

from ludolab.core.diagnostics import suggest
from ludolab.vgdl import dialects
from ludolab.vgdl.description import Settings
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.ruleset import LAST_TICK, Collision, Effect, Ending, RuleSet, made_by, named_by
from ludolab.vgdl.vocabulary import ABSENT, DIRECTIONS, Trait, Type

_SETS_FACING = {"attractGaze", "align", "flipDirection", "bounceForward", "teleportToExit"}


def warn_of_misleading_lines(rules: RuleSet, reporter: WordReporter) -> None:
    python = dialects.named(rules.dialect).python
    _of_sprites(rules, reporter)
    for effect in rules.effects:
        _of_effect(effect, rules, reporter)
    for trigger in {*rules.edges, *rules.timers}:
        _of_lone_sprite(rules.effects[trigger.effect], reporter)
    for collision in dict.fromkeys(rules.collisions):
        _of_parties(collision, rules, reporter)
    for ending in rules.endings:
        _of_ending(ending, rules, reporter, python)
    if not python:
        _of_order(rules, reporter)


def _key(settings: Settings, name: str) -> str | None:
    """A key as it stands in the file, if it is written."""
    return next((key for key, _ in settings if key == name), None)


def _of_sprites(rules: RuleSet, reporter: WordReporter) -> None:
    placed = {n for made in rules.symbols.values() for n in made}
    for type_id, kind in enumerate(rules.types):
        values = kind.values
        if kind.entry.name == "Missile" and values["orientation"] == DIRECTIONS["NONE"] and type_id in placed:
            if not _may_be_aimed(type_id, rules):
                message = f"'{kind.name}' never moves, because a Missile has no orientation unless given one"
                reporter.warn(kind.written.name, message, "Add orientation=RIGHT, or another direction.")
        elif values.get("stype2") and not values["compareCounts"]:
            message = f"'{kind.name}' never flees: as in GVGAI, {kind.entry.name} does not read stype2"
            reporter.warn(kind.written.name, message, "Remove stype2, or add compareCounts=True.")


def _may_be_aimed(type_id: int, rules: RuleSet) -> bool:
    return (
        any(type_id in made_by(maker, rules.types) for maker in rules.types)
        or any(type_id in made_by(maker, rules.types) for maker in rules.effects)
        or any(effect.entry.name in _SETS_FACING for effect in rules.effects)
    )


def _of_effect(effect: Effect, rules: RuleSet, reporter: WordReporter) -> None:
    written = effect.written
    entry, values = (effect.delayed or effect)[:2]
    if values["prob"] < 1 and Trait.DRAWS not in entry.traits:
        message = f"prob is ignored: as in GVGAI, {written.effect} happens every time"
        reporter.warn(
            _key(written.settings, "prob") or written.effect, message, "Only spawns and attractGaze draw."
        )
    if effect.delayed and Trait.IGNORES_SPRITES not in entry.traits:
        message = f"a timer runs on no sprite, so {entry.name} does nothing"
        reporter.warn(written.effect, message, "Use transformToAll or killAll, or a TIME rule.")
    if (
        any(values["scoreChange"])
        and "scoreChangeIfKilled" in values
        and not _key(written.settings, "scoreChangeIfKilled")
    ):
        message = "the killing hit scores nothing: as in GVGAI, it pays scoreChangeIfKilled instead"
        reporter.warn(written.effect, message, "Add scoreChangeIfKilled=.")
    if entry.name in ("killAll", "transformToAll") and values["stype"] != ABSENT:
        kind = rules.types[values["stype"]]
        if len(kind.family) > len(kind.ancestors) + 1:
            message = f"{entry.name} does not reach the children of '{kind.name}', as in GVGAI"
            reporter.warn(written.effect, message, "Write one rule for each child.")
    for field in entry.fields.values():
        if field.type is Type.RESOURCE:
            for resource in (rules.resources[n] for n in named_by(values, field)):
                if resource.limit == 0:
                    known = [other.name for other in rules.resources if other.limit]
                    hint = suggest(resource.name, known) or f"Declare it: {resource.name} > Resource limit=10"
                    message = (
                        f"no sprite can hold any '{resource.name}': no Resource gives it a limit above 0"
                    )
                    reporter.warn(_key(written.settings, field.name) or written.effect, message, hint)


def _of_lone_sprite(effect: Effect, reporter: WordReporter) -> None:
    if Trait.NEEDS_SECOND in effect.entry.traits and not effect.values.get("clamp"):
        message = f"{effect.written.effect} needs a second sprite, so it does nothing under EOS or TIME"
        hint = "Add clamp=True." if "clamp" in effect.values else "Choose an effect on one sprite."
        reporter.warn(effect.written.effect, message, hint)


def _of_parties(rule: Collision, rules: RuleSet, reporter: WordReporter) -> None:
    effect = rules.effects[rule.effect]
    first, second, name = rules.types[rule.first], rules.types[rule.second], effect.entry.name
    if name.startswith("collectResource") and all(
        rules.types[n].entry.role != "resource" for n in first.family
    ):
        message = f"nothing is collected, because '{first.name}' is not a Resource"
        reporter.warn(effect.written.first, message, "Name the Resource first, and its collector second.")
    elif name == "teleportToExit" and all(
        rules.types[n].values.get("stype", ABSENT) == ABSENT for n in second.family
    ):
        message = f"nothing is teleported, because '{second.name}' names no exit"
        reporter.warn(effect.written.effect, message, "Make it a Portal with stype=EXIT.")
    elif name == "stepBack" and second.entry.role in ("avatar", "npc") and _stays_put(rule.first, rules):
        message = f"this stops nobody: stepBack moves the first sprite, and '{first.name}' never moves"
        reporter.warn(effect.written.first, message, f"Write: {second.name} {first.name} > stepBack")
    elif name == "shieldFrom" and not any(
        other.first in first.family
        and other.second == effect.values["stype"]
        and rules.effects[other.effect].entry.name == effect.values["ftype"]
        for other in rules.collisions[rules.collisions.index(rule) :]
    ):
        message = "this shield stops nothing: as in GVGAI, it guards only later rules with exactly its names"
        reporter.warn(effect.written.effect, message, "Put it above a rule with the same sprites and effect.")


def _stays_put(type_id: int, rules: RuleSet) -> bool:
    """Whether a type is static, and no rule but `stepBack` moves it."""
    family = rules.types[type_id].family
    effects = (rules.effects[rule.effect].entry for rule in rules.collisions if rule.first in family)
    pushed = any(Trait.MOVES_FIRST in entry.traits and entry.name != "stepBack" for entry in effects)
    return not pushed and all(rules.types[n].values["is_static"] for n in family)


def _of_ending(ending: Ending, rules: RuleSet, reporter: WordReporter, python: bool) -> None:
    name, values = ending.written.name, ending.values
    win = dict(ending.written.settings).get("win")
    if not (python or name == "StopCounter" or values["count_score"] or values.get("use_counter")):
        if win is None:
            message = f"this {name} has no win=, so as in GVGAI it is a loss"
            reporter.warn(name, message, "Add win=True or win=False.")
        elif win.count(",") + 1 < rules.players:
            message = "win has no entry for the second player, who as in GVGAI then loses"
            reporter.warn(win, message, f"Write win={win},{win} or win={win},False.")
    if name == "Timeout" and values["limit"] > LAST_TICK:
        message = f"this Timeout is never reached: every game is lost at tick {LAST_TICK}"
        reporter.warn(name, message, f"Write limit={LAST_TICK} or less.")
    if "stype2" in values and not any(key.startswith("stype") for key, _ in ending.written.settings):
        reporter.warn(
            name, f"this {name} counts nothing", "Name its sprites with stype1=, stype2= and stype3=."
        )


def _of_order(rules: RuleSet, reporter: WordReporter) -> None:
    """Rules that GVGAI's grouping moves ahead of another for the same sprite, or runs more than once."""
    latest: dict[int, Collision] = {}  # by first sprite, the rule from furthest down that has run so far
    for rule in rules.collisions:
        ahead = latest.get(rule.first)
        if ahead is None or ahead.effect <= rule.effect:
            latest[rule.first] = rule
            continue
        moved, passed = rules.effects[ahead.effect], rules.effects[rule.effect]
        if (moved.entry.traits | passed.entry.traits) & (Trait.KILLS_FIRST | Trait.MOVES_FIRST):
            message = "this rule runs before lines above it: as in GVGAI, the rules for one pair run together"
            reporter.warn(
                moved.written.first, message, "Move it up to the first rule for the same two sprites."
            )
    for trigger, turns in Counter(rules.edges).items():
        effect = rules.effects[trigger.effect]
        if turns > 1 and effect.entry.name not in ("killSprite", "stepBack", "wrapAround"):
            message = f"this rule can run {turns} times a tick: as in GVGAI, once for each EOS line"
            reporter.warn(effect.written.effect, message, "Keep one EOS line for each sprite.")
