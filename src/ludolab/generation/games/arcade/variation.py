"""Operators that change any part of a game. Each takes a draft and a random generator, and returns a valid
draft: the same one, where it finds nothing to change."""

from collections.abc import Callable, Collection
from random import Random

import numpy as np

from ludolab.generation.games.arcade.draft import EDGE, Draft, named_in, with_setting, with_sprite
from ludolab.generation.games.arcade.lexicon import GRID, Lexicon, weighted
from ludolab.generation.games.arcade.lines import (
    draw_number,
    draw_partner,
    draw_rule,
    draw_score,
    draw_sprite,
    redraw_rule,
    with_rule,
)
from ludolab.generation.games.arcade.names import WEAPON_SORTS, new_name, sort_of
from ludolab.generation.games.arcade.placing import grounds, placed, with_levels
from ludolab.generation.games.arcade.surgery import without_sprites
from ludolab.generation.levels.grid import Grid, cells, draw_walls, scatter
from ludolab.vgdl.description import Interaction, Setting, Sprite, Termination, walk
from ludolab.vgdl.vocabulary import CLASSES, EFFECTS, Trait

Operator = Callable[[Draft, Random], Draft]

_HOLDING = ("stepBack", "undoAll", "killSprite", "killBoth", "reverseDirection", "transformTo")
_TIME_LIMITS = range(150, 401, 50)


def add_rule(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    return _with_rule_about(rng.choice(draft.cast.names), draft, rng, lexicon)


def drop_rule(draft: Draft, rng: Random) -> Draft:
    rules = draft.rules.interactions
    gone = rng.randrange(len(rules) or 1)
    return draft.with_rules(interactions=rules[:gone] + rules[gone + 1 :])


def change_rule(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    rules = list(draft.rules.interactions)
    if rules:
        chosen = rng.randrange(len(rules))
        rules[chosen] = redraw_rule(rules[chosen], draft.cast, rng, lexicon)
    return draft.with_rules(interactions=tuple(rules))


def change_score(draft: Draft, rng: Random) -> Draft:
    """Put a price on a rule that uses something up."""
    rules = list(draft.rules.interactions)
    kills = [
        n
        for n, rule in enumerate(rules)
        if rule.effect in EFFECTS and EFFECTS[rule.effect].traits & Trait.KILLS_FIRST
    ]
    if kills:
        n = rng.choice(kills)
        priced = with_setting(rules[n].settings, "scoreChange", draw_score(draft.cast, rng))
        rules[n] = rules[n]._replace(settings=priced)
    return draft.with_rules(interactions=tuple(rules))


def tune_sprite(draft: Draft, rng: Random) -> Draft:
    """Draw one number of a sprite's line anew."""
    numbers = [
        (sprite, field)
        for sprite in walk(draft.rules.sprites)
        for key, _ in sprite.settings
        if (field := draft.cast.entries[sprite.name].fields.get(key)) and field.usual
    ]
    if not numbers:
        return draft
    sprite, field = rng.choice(numbers)
    tuned = sprite._replace(settings=with_setting(sprite.settings, field.name, draw_number(field, rng)))
    return draft.with_rules(sprites=with_sprite(draft.rules.sprites, sprite.name, tuned))


def change_class(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """Give a sprite another class. Its rules stay."""
    cast = draft.cast
    fixed = {"wall", *cast.resources, *cast.avatars, *cast.weapons, *grounds(draft)}
    free = [one.name for one in draft.rules.sprites if not one.children and one.name not in fixed]
    if not free:
        return draft
    new = draw_sprite(rng.choice(free), CLASSES[weighted(lexicon.sprites, rng)], cast, rng)
    return fenced(draft.with_rules(sprites=with_sprite(draft.rules.sprites, new.name, new)), [new.name])


def change_avatar(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """Give the avatar another class. If it can fire, it gets a new weapon, with a rule for what that hits."""
    cast = draft.cast
    lines = [one for one in draft.rules.sprites if one.name in cast.avatars]
    if len(lines) != 1 or not cast.things:
        return draft
    entry, sprites = CLASSES[weighted(lexicon.avatars, rng)], draft.rules.sprites
    fired = [field.name for field in entry.references if field.makes]
    sorts = {
        name: weight for name, weight in lexicon.sprites.items() if sort_of(CLASSES[name]) in WEAPON_SORTS
    }
    shot = CLASSES[weighted(sorts, rng)]
    weapon = draw_sprite(new_name(sort_of(shot), cast.names), shot, cast, rng)
    avatar = Sprite(lines[0].name, entry.name, tuple(Setting(key, weapon.name) for key in fired))
    draft = draft.with_rules(sprites=with_sprite(sprites, avatar.name, avatar) + (weapon,) * bool(fired))
    if not fired:
        return draft
    rule = draw_rule(draft.cast, rng, lexicon, rng.choice(cast.things), [weapon.name])
    return fenced(draft.with_rules(interactions=(*draft.rules.interactions, rule)), [weapon.name])


def add_sprite(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """A new sprite, with a rule or two of its own and a place in every level."""
    entry = CLASSES[weighted(lexicon.sprites, rng)]
    name = new_name(sort_of(entry), draft.cast.names)
    sprite = draw_sprite(name, entry, draft.cast, rng)
    draft = placed(draft.with_rules(sprites=(*draft.rules.sprites, sprite)), name, rng.randint(1, 6), rng)
    for _ in range(rng.randint(1, 2)):
        draft = _with_rule_about(name, draft, rng, lexicon)
    return fenced(draft, [name])


def drop_sprite(draft: Draft, rng: Random) -> Draft:
    """Remove a sprite that no other sprite and no ending needs, with its rules."""
    by_sprites = (named_in(sprite.settings) for sprite in walk(draft.rules.sprites))
    needed = {"wall", *grounds(draft)}.union(draft.counted, *by_sprites)
    spare = [name for name in draft.cast.things if name not in needed]
    return without_sprites(draft, {rng.choice(spare)}) if spare else draft


def change_ending(draft: Draft, rng: Random) -> Draft:
    """Another way to win, or to lose. The avatar's death always loses."""
    cast = draft.cast
    things = [name for name in cast.things if name in draft.placed - {"wall", *grounds(draft)}]
    if cast.players > 1 or not things:
        return draft
    won = rng.random() < 0.7
    counted = rng.sample(things, min(rng.choice((1, 1, 2)), len(things)))
    if rng.random() < 0.15:
        name, settings = "Timeout", [Setting("limit", str(rng.choice(_TIME_LIMITS)))]
    elif len(counted) == 1:
        name, settings = "SpriteCounter", [Setting("stype", counted[0])]
    else:
        name, settings = "MultiSpriteCounter", [Setting(f"stype{n}", one) for n, one in enumerate(counted, 1)]
    kept = [
        ending
        for ending in draft.rules.terminations
        if (dict(ending.settings).get("win", "").lower() == "true") != won
        or any(map(cast.has_avatar, named_in(ending.settings)))
    ]
    new = Termination(name, (*settings, Setting("win", str(won))))
    return mortal(draft.with_rules(terminations=(*kept, new)))


def change_numbers(draft: Draft, rng: Random) -> Draft:
    """More or fewer of one sprite in the levels, in new places."""
    things = draft.placed - {"wall", *grounds(draft)}
    movable = [key for key, names in draft.symbols.items() if not things.isdisjoint(names)]
    if not movable:
        return draft
    character, factor = rng.choice(movable), rng.choice((0.5, 1, 1.5, 2))
    is_avatar = any(map(draft.cast.has_avatar, draft.symbols[character]))

    def edit(grid: Grid, ground: str) -> None:
        count = int((grid == character).sum())
        grid[grid == character] = ground
        scatter(grid, character, count if is_avatar else int(np.ceil(count * factor)), ground, rng)

    return with_levels(draft, edit)


def change_walls(draft: Draft, rng: Random) -> Draft:
    """New walls inside each level's border. What they would bury moves elsewhere."""
    density = rng.choice((0, 0.08, 0.15, 0.22, 0.35))

    def edit(grid: Grid, ground: str) -> None:
        inside = grid[1:-1, 1:-1]
        inside[inside == "w"] = ground
        walls = draw_walls(inside.shape, density, rng)
        buried = [str(inside[cell]) for cell in cells(walls & (inside != ground))]
        inside[walls] = "w"
        for character in buried:
            scatter(inside, character, 1, ground, rng)

    return with_levels(draft, edit) if "wall" in draft.placed else draft


def fenced(draft: Draft, names: Collection[str] | None = None) -> Draft:
    """Give sprites that move a rule for walls, if none holds them, so that they stay on the board."""
    cast, rules = draft.cast, draft.rules.interactions
    holding = (rule for rule in rules if "wall" in rule.seconds and rule.effect in _HOLDING)
    held = {leaf for rule in holding for leaf in cast.leaves.get(rule.first, ())}
    for name in (names or cast.avatars + cast.things) if "wall" in cast.names else ():
        if name not in held and cast.moves(name):
            at_a_wall = "reverseDirection" if name in draft.placed else "killSprite"  # a shot is spent
            effect = at_a_wall if "speed" in cast.settings[name] else "stepBack"
            rules = with_rule(rules, Interaction(name, ("wall",), effect))
    return draft.with_rules(interactions=rules)


def mortal(draft: Draft) -> Draft:
    """Make the avatar's death end the game, if no ending speaks of the avatar."""
    cast, endings = draft.cast, draft.rules.terminations
    if not cast.avatars or any(cast.has_avatar(name) for one in endings for name in named_in(one.settings)):
        return draft
    death = Termination(
        "SpriteCounter", (Setting("stype", cast.group_of(cast.avatars)), Setting("win", "False"))
    )
    return draft.with_rules(terminations=(death, *endings))


def _with_rule_about(name: str, draft: Draft, rng: Random, lexicon: Lexicon) -> Draft:
    first, second = name, draw_partner(name, draft.cast, rng, lexicon)
    if second not in (EDGE, "wall") and (first == "wall" or rng.random() < 0.4):
        first, second = second, first
    rule = draw_rule(draft.cast, rng, lexicon, first, [second])
    return draft.with_rules(interactions=with_rule(draft.rules.interactions, rule))


OPERATORS: dict[Operator, float] = {
    add_rule: 3,
    drop_rule: 1,
    change_rule: 2,
    change_score: 1.5,
    tune_sprite: 1.5,
    change_class: 2.5,
    change_avatar: 1.5,
    add_sprite: 4,
    drop_sprite: 1,
    change_ending: 1.5,
    change_numbers: 2,
    change_walls: 1.5,
}
"""Evolution's mutations, and the weight of each."""
