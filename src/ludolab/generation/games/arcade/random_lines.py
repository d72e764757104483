"""Draws random sprite definitions and rules from the vocabulary. Each is valid in the game that it is for."""

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random

from ludolab.generation.games.arcade.draft import EDGE, SpriteIndex, as_settings
from ludolab.generation.games.arcade.weights import Lexicon, weighted
from ludolab.vgdl.description import Interaction, Settings, Sprite, Termination
from ludolab.vgdl.vocabulary import EFFECT_FIELDS, EFFECTS, SPRITE_FIELDS, Entry, Field, Trait, Type

SCORES = (-1, 1, 2)  # the paper's range; with larger rewards, evolution could inflate skill
_SCORE_CHANCE = 0.3
_HEADINGS = ("UP", "LEFT", "DOWN", "RIGHT")

Need = Callable[[SpriteIndex, str, str], bool]


def _drifts(index: SpriteIndex, first: str, second: str) -> bool:
    return index.is_directed(first) and not index.has_avatar(first)


def _has_health(index: SpriteIndex, first: str, second: str) -> bool:
    return "healthPoints" in index.settings[first]


def _collectable(index: SpriteIndex, first: str, second: str) -> bool:
    return first in index.resources


# What an effect needs of its two sprites to do anything, beyond what its traits and parameters say.
_NEEDS: dict[str, Need] = {
    **dict.fromkeys(("flipDirection", "reverseDirection", "turnAround"), _drifts),
    **dict.fromkeys(("addHealthPoints", "addHealthPointsToMax", "subtractHealthPoints"), _has_health),
    **dict.fromkeys(("collectResource", "collectResourceIfHeld"), _collectable),
    "attractGaze": lambda index, first, second: index.is_directed(first) and index.is_directed(second),
    "wrapAround": lambda index, first, second: second == EDGE and index.is_directed(first),
    "teleportToExit": lambda index, first, second: index.entries[second].name == "Portal",
    "removeScore": lambda index, first, second: index.has_avatar(first),
}


def draw_number(field: Field, rng: Random) -> str:
    """Draw a value from the field's usual range. As in the paper, real numbers tend to be low."""
    low, high = field.usual or (field.default, field.default)
    if field.type is Type.INTEGER:
        return str(rng.randint(int(low), int(high)))
    return f"{rng.uniform(math.sqrt(low), math.sqrt(high)) ** 2:.2g}"


def draw_score(index: SpriteIndex, rng: Random) -> str:
    return ",".join(str(rng.choice(SCORES)) for _ in range(index.players))


def draw_sprite(name: str, entry: Entry, index: SpriteIndex, rng: Random) -> Sprite:
    """Draw a sprite of this class. It refers only to sprites that the game has."""
    things = [thing for thing in index.things if thing not in (name, "wall")] or ["wall"]
    settings = {}
    for field in entry.references:
        if field.doc != "ignored":
            is_quarry = entry.role == "npc" and not field.makes
            hunts_avatar = is_quarry and index.avatars and rng.random() < 0.5
            settings[field.name] = rng.choice(index.avatars if hunts_avatar else things)
    if entry.role == "avatar":
        if "ammo" in entry.fields and index.resources and rng.random() < 0.15:
            settings["ammo"] = rng.choice(index.resources)
    else:
        settings.update(_behaviour(entry, rng))
    return Sprite(name, entry.name, as_settings(settings))


def _behaviour(entry: Entry, rng: Random) -> Iterator[tuple[str, str]]:
    defaults = entry.defaults
    drifts = defaults["is_oriented"] or any(defaults["orientation"])
    if drifts and min(defaults["orientation"]) >= 0:  # NIL draws a heading of its own in play
        yield "orientation", rng.choice(_HEADINGS)
    if entry.role == "missile" or (drifts and entry.role == "npc" and not defaults["speed"]):
        yield "speed", draw_number(SPRITE_FIELDS["speed"], rng)
    elif entry.role == "npc" or "prob" in defaults:
        yield "cooldown", draw_number(SPRITE_FIELDS["cooldown"], rng)
    for field in entry.fields.values():
        if field.usual and field.name not in SPRITE_FIELDS and rng.random() < 0.8:
            yield field.name, draw_number(field, rng)
    if rng.random() < 0.05:
        yield "singleton", "True"


def draw_rule(
    index: SpriteIndex, rng: Random, lexicon: Lexicon, first: str | None = None, seconds: Sequence[str] = ()
) -> Interaction:
    """Draw a rule, and any of its sprites that are not given."""
    first = first or rng.choice(index.names)
    seconds = seconds or [draw_partner(first, index, rng, lexicon)]
    fitting = {name: weight for name, weight in lexicon.effects.items() if fits(name, index, first, seconds)}
    effect = weighted(fitting or {"killSprite": 1}, rng)
    return Interaction(first, tuple(seconds), effect, draw_parameters(EFFECTS[effect], index, first, rng))


def draw_partner(first: str, index: SpriteIndex, rng: Random, lexicon: Lexicon) -> str:
    if index.has_avatar(first):
        return rng.choice([*(name for name in index.names if not index.has_avatar(name)), EDGE])
    if index.avatars and rng.random() < lexicon.focus:
        return rng.choice(index.avatars + index.weapons)
    return rng.choice([*index.names, EDGE])


def fits(effect: str, index: SpriteIndex, first: str, seconds: Sequence[str]) -> bool:
    """Whether the effect can be given valid parameters here, and could do something."""
    entry = EFFECTS[effect]
    if entry.traits & Trait.NEEDS_SECOND and not all(second in index.entries for second in seconds):
        return False
    if entry.traits & Trait.COPIES_FIRST and first not in index.things:
        return False
    wanted = sum(field.type is Type.SPRITE for field in entry.required)
    if any(len(_choices(field, entry, index, first)) < max(wanted, 1) for field in entry.required):
        return False
    return effect not in _NEEDS or all(_NEEDS[effect](index, first, second) for second in seconds)


def _choices(field: Field, entry: Entry, index: SpriteIndex, first: str) -> list[str]:
    """The sprites that a required parameter may name. Only an avatar may become an avatar."""
    if field.type is Type.RESOURCE:
        return index.resources
    if field.name == "spawnPoint":
        return [name for name in index.things if "prob" in index.entries[name].fields]
    if entry.name == "transformToRandomChild":
        groups = [name for name in index.names if len(index.leaves[name]) > 1 and not index.has_avatar(name)]
        return [] if index.has_avatar(first) else groups
    members = index.leaves[first]
    if field.makes and entry.traits & Trait.KILLS_FIRST and index.has_avatar(first):
        only_avatars = all(member in index.avatars for member in members) and index.players == 1
        return [name for name in index.avatars if name not in members and only_avatars]
    return [name for name in index.things if name not in members]


def draw_parameters(entry: Entry, index: SpriteIndex, first: str, rng: Random) -> Settings:
    settings: dict[str, str] = {}
    for field in entry.fields.values():
        if field.required:
            choices = _choices(field, entry, index, first)
            unused = [name for name in choices if name not in settings.values()]
            settings[field.name] = rng.choice(unused or choices)
        elif field.usual and field.name not in EFFECT_FIELDS:
            settings[field.name] = draw_number(field, rng)
        elif field.name == "killSecond" and rng.random() < 0.3:
            settings[field.name] = "True"
    if entry.traits & Trait.DRAWS and rng.random() < 0.5:
        settings["prob"] = draw_number(entry.fields["prob"], rng)
    if rng.random() < _SCORE_CHANCE:
        settings["scoreChange"] = draw_score(index, rng)
    return as_settings(settings)


def with_rule(rules: tuple[Interaction, ...], new: Interaction) -> tuple[Interaction, ...]:
    """Add a rule where GVGAI will run it: after any others for the same two sprites, or else last."""
    alike = [
        n + 1 for n, rule in enumerate(rules) if rule.first == new.first and new.seconds[0] in rule.seconds
    ]
    place = max(alike, default=len(rules))
    return (*rules[:place], new, *rules[place:])


def redraw_rule(rule: Interaction, index: SpriteIndex, rng: Random, lexicon: Lexicon) -> Interaction:
    """Draw again the whole rule, or all but its first sprite, or its effect, or only its parameters."""
    has_parties = rule.first in index.entries and all(
        name in index.entries or name == EDGE for name in rule.seconds
    )
    kept = rng.randrange(4) if has_parties else 0
    if kept == 3 and rule.effect in lexicon.effects and fits(rule.effect, index, rule.first, rule.seconds):
        new = rule._replace(settings=draw_parameters(EFFECTS[rule.effect], index, rule.first, rng))
    else:
        new = draw_rule(index, rng, lexicon, rule.first if kept else None, rule.seconds if kept > 1 else ())
    return new if new != rule else redraw_rule(rule, index, rng, lexicon)


def counter_ending(names: Sequence[str], won: bool) -> Termination:
    """The ending that comes when all of these sprites are gone."""
    if len(names) == 1:
        return Termination("SpriteCounter", as_settings({"stype": names[0], "win": str(won)}))
    counted = {f"stype{number}": name for number, name in enumerate(names, 1)}
    return Termination("MultiSpriteCounter", as_settings(counted | {"win": str(won)}))
