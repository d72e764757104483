"""Operators that change any part of a game. Each takes a draft and a random generator, and returns a valid
draft: the same one, where it finds nothing to change."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from random import Random

import numpy as np

from ludolab.generation.games.arcade.draft import EDGE, Draft, named_in, with_setting, with_sprite
from ludolab.generation.games.arcade.editing import (
    ground_sprites,
    placed,
    renamed,
    with_levels,
    without_sprites,
)
from ludolab.generation.games.arcade.naming import WEAPON_CATEGORIES, category_of, new_name
from ludolab.generation.games.arcade.random_lines import (
    draw_number,
    draw_partner,
    draw_rule,
    draw_score,
    draw_sprite,
    redraw_rule,
    with_rule,
)
from ludolab.generation.games.arcade.weights import GRID, Lexicon, weighted
from ludolab.generation.levels.grid import Grid, cells, draw_walls, scatter
from ludolab.vgdl.description import Interaction, Setting, Sprite, Termination, walk
from ludolab.vgdl.vocabulary import CLASSES, EFFECTS, Trait

Operator = Callable[[Draft, Random], Draft]

_HOLDING = ("stepBack", "undoAll", "killSprite", "killBoth", "reverseDirection", "transformTo")
_TIME_LIMITS = range(150, 401, 50)


def add_rule(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    return _with_rule_about(rng.choice(draft.index.names), draft, rng, lexicon)


def drop_rule(draft: Draft, rng: Random) -> Draft:
    rules = draft.rules.interactions
    gone = rng.randrange(len(rules) or 1)
    return draft.with_rules(interactions=rules[:gone] + rules[gone + 1 :])


def change_rule(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    rules = list(draft.rules.interactions)
    if rules:
        chosen = rng.randrange(len(rules))
        rules[chosen] = redraw_rule(rules[chosen], draft.index, rng, lexicon)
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
        priced = with_setting(rules[n].settings, "scoreChange", draw_score(draft.index, rng))
        rules[n] = rules[n]._replace(settings=priced)
    return draft.with_rules(interactions=tuple(rules))


def tune_sprite(draft: Draft, rng: Random) -> Draft:
    """Draw one number of a sprite's line anew."""
    numbers = [
        (sprite, field)
        for sprite in walk(draft.rules.sprites)
        for key, _ in sprite.settings
        if (field := draft.index.entries[sprite.name].fields.get(key)) and field.usual
    ]
    if not numbers:
        return draft
    sprite, field = rng.choice(numbers)
    tuned = sprite._replace(settings=with_setting(sprite.settings, field.name, draw_number(field, rng)))
    return draft.with_rules(sprites=with_sprite(draft.rules.sprites, sprite.name, tuned))


def change_class(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """Give a sprite another class. Its rules stay."""
    index = draft.index
    fixed = {"wall", *index.resources, *index.avatars, *index.weapons, *ground_sprites(draft)}
    free = [one.name for one in draft.rules.sprites if not one.children and one.name not in fixed]
    if not free:
        return draft
    new = draw_sprite(rng.choice(free), CLASSES[weighted(lexicon.sprites, rng)], index, rng)
    return with_wall_rules(
        draft.with_rules(sprites=with_sprite(draft.rules.sprites, new.name, new)), [new.name]
    )


def change_avatar(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """Give the avatar another class. If it can fire, it gets a new weapon, with a rule for what that hits."""
    index = draft.index
    lines = [one for one in draft.rules.sprites if one.name in index.avatars]
    if len(lines) != 1 or not index.things:
        return draft
    entry, sprites = CLASSES[weighted(lexicon.avatars, rng)], draft.rules.sprites
    fired = [field.name for field in entry.references if field.makes]
    sorts = {
        name: weight
        for name, weight in lexicon.sprites.items()
        if category_of(CLASSES[name]) in WEAPON_CATEGORIES
    }
    shot = CLASSES[weighted(sorts, rng)]
    weapon = draw_sprite(new_name(category_of(shot), index.names), shot, index, rng)
    avatar = Sprite(lines[0].name, entry.name, tuple(Setting(key, weapon.name) for key in fired))
    draft = draft.with_rules(sprites=with_sprite(sprites, avatar.name, avatar) + (weapon,) * bool(fired))
    if not fired:
        return draft
    rule = draw_rule(draft.index, rng, lexicon, rng.choice(index.things), [weapon.name])
    return with_wall_rules(draft.with_rules(interactions=(*draft.rules.interactions, rule)), [weapon.name])


def add_sprite(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """A new sprite, with a rule or two of its own and a place in every level."""
    entry = CLASSES[weighted(lexicon.sprites, rng)]
    name = new_name(category_of(entry), draft.index.names)
    sprite = draw_sprite(name, entry, draft.index, rng)
    draft = placed(draft.with_rules(sprites=(*draft.rules.sprites, sprite)), name, rng.randint(1, 6), rng)
    for _ in range(rng.randint(1, 2)):
        draft = _with_rule_about(name, draft, rng, lexicon)
    return with_wall_rules(draft, [name])


def drop_sprite(draft: Draft, rng: Random) -> Draft:
    """Remove a sprite that no other sprite and no ending needs, with its rules."""
    by_sprites = (named_in(sprite.settings) for sprite in walk(draft.rules.sprites))
    needed = {"wall", *ground_sprites(draft)}.union(draft.counted, *by_sprites)
    spare = [name for name in draft.index.things if name not in needed]
    return without_sprites(draft, {rng.choice(spare)}) if spare else draft


def change_ending(draft: Draft, rng: Random) -> Draft:
    """Another way to win, or to lose. The avatar's death always loses."""
    index = draft.index
    things = [name for name in index.things if name in draft.placed - {"wall", *ground_sprites(draft)}]
    if index.players > 1 or not things:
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
        or any(map(index.has_avatar, named_in(ending.settings)))
    ]
    new = Termination(name, (*settings, Setting("win", str(won))))
    return with_death_ending(draft.with_rules(terminations=(*kept, new)))


def change_numbers(draft: Draft, rng: Random) -> Draft:
    """More or fewer of one sprite in the levels, in new places."""
    things = draft.placed - {"wall", *ground_sprites(draft)}
    movable = [key for key, names in draft.symbols.items() if not things.isdisjoint(names)]
    if not movable:
        return draft
    character, factor = rng.choice(movable), rng.choice((0.5, 1, 1.5, 2))
    is_avatar = any(map(draft.index.has_avatar, draft.symbols[character]))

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


def with_wall_rules(draft: Draft, names: Collection[str] | None = None) -> Draft:
    """Give sprites that move a rule for walls, if none holds them, so that they stay on the board."""
    index, rules = draft.index, draft.rules.interactions
    holding = (rule for rule in rules if "wall" in rule.seconds and rule.effect in _HOLDING)
    held = {leaf for rule in holding for leaf in index.leaves.get(rule.first, ())}
    for name in (names or index.avatars + index.things) if "wall" in index.names else ():
        if name not in held and index.moves(name):
            at_a_wall = "reverseDirection" if name in draft.placed else "killSprite"  # a shot is spent
            effect = at_a_wall if "speed" in index.settings[name] else "stepBack"
            rules = with_rule(rules, Interaction(name, ("wall",), effect))
    return draft.with_rules(interactions=rules)


def with_death_ending(draft: Draft) -> Draft:
    """Make the avatar's death end the game, if no ending speaks of the avatar."""
    index, endings = draft.index, draft.rules.terminations
    if not index.avatars or any(index.has_avatar(name) for one in endings for name in named_in(one.settings)):
        return draft
    death = Termination(
        "SpriteCounter", (Setting("stype", index.group_of(index.avatars)), Setting("win", "False"))
    )
    return draft.with_rules(terminations=(death, *endings))


def _with_rule_about(name: str, draft: Draft, rng: Random, lexicon: Lexicon) -> Draft:
    first, second = name, draw_partner(name, draft.index, rng, lexicon)
    if second not in (EDGE, "wall") and (first == "wall" or rng.random() < 0.4):
        first, second = second, first
    rule = draw_rule(draft.index, rng, lexicon, first, [second])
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


def crossover(draft: Draft, donor: Draft, rng: Random) -> Draft:
    """Graft one of the donor's sprites: its line, those that it refers to, and the rules among them.

    The donor's rules about its avatar, its avatar's weapons and its walls come to be about the draft's.
    """
    theirs, ours = donor.index, draft.index
    counterparts = {EDGE: EDGE, "wall": "wall"} if "wall" in ours.names else {EDGE: EDGE}
    for their_names, our_names in ((theirs.avatars, ours.avatars), (theirs.weapons, ours.weapons)):
        counterparts |= {name: ours.group_of(our_names) for name in their_names if our_names}
    offered = [
        name
        for name in theirs.things
        if name in donor.placed - {*counterparts, *ground_sprites(donor), "wall"}
    ]
    if not offered or donor.rules.variables != draft.rules.variables or theirs.players != ours.players:
        return draft
    grafted = [rng.choice(offered)]
    for name in grafted:  # grows as it goes
        wanted = named_in(tuple(Setting(*pair) for pair in theirs.settings[name].items()))
        grafted += [other for other in theirs.names if other in wanted - {*grafted, *counterparts}]
    if not set(grafted) <= set(theirs.things):
        return draft
    names = dict(counterparts)
    for name in grafted:
        taken = [*ours.names, *names.values()]
        names[name] = new_name(category_of(theirs.entries[name]), taken) if name in taken else name

    part = renamed(_excerpt(donor, grafted, names), names)
    draft = draft.with_rules(
        sprites=draft.rules.sprites + part.rules.sprites,
        interactions=draft.rules.interactions + part.rules.interactions,
    )
    characters = Counter("".join(donor.levels[0]))
    for name in grafted:
        if count := sum(characters[key] for key, made in donor.symbols.items() if name in made):
            draft = placed(draft, names[name], count, rng)
    return draft


def _excerpt(donor: Draft, grafted: list[str], known: Mapping[str, str]) -> Draft:
    """These sprites, each with all that it inherits, and their rules that name none but the known."""
    index = donor.index
    sprites = [
        Sprite(name, index.entries[name].name, tuple(Setting(*pair) for pair in index.settings[name].items()))
        for name in grafted
    ]

    def members(name: str) -> list[str]:
        return [name] if name in known else [leaf for leaf in index.leaves.get(name, ()) if leaf in known]

    rules = [
        rule._replace(first=first, seconds=(second,))
        for rule in donor.rules.interactions
        if named_in(rule.settings) & set(index.names) <= set(grafted)
        for first in members(rule.first)
        for second in (member for name in rule.seconds for member in members(name))
        if first in grafted or second in grafted
    ]
    return Draft(donor.rules._replace(sprites=tuple(sprites), symbols=(), interactions=tuple(rules)))
