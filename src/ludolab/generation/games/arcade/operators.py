"""Mutation and crossover of VGDL games.

Each operator returns a valid draft. If it finds nothing to change, it returns the same draft.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from random import Random

from ludolab.generation.games.arcade import editing, random_lines
from ludolab.generation.games.arcade.draft import (
    EDGE,
    Draft,
    as_settings,
    named_in,
    with_setting,
    with_sprite,
)
from ludolab.generation.games.arcade.naming import can_be_fired, category_of, new_name
from ludolab.generation.games.arcade.static_analysis import GOALS, is_a_win
from ludolab.generation.games.arcade.weights import GRID, Lexicon, weighted
from ludolab.generation.levels.grid import Grid, cells, draw_walls, scatter
from ludolab.vgdl.description import Interaction, Setting, Sprite, Termination, walk
from ludolab.vgdl.vocabulary import CLASSES, EFFECTS, Trait

Operator = Callable[[Draft, Random], Draft]

_HOLDING = ("stepBack", "undoAll", "killSprite", "killBoth", "reverseDirection", "transformTo")
_ENEMIES = ("RandomNPC", "Chaser")
_TIME_LIMITS, _AMOUNTS = range(150, 401, 50), range(3, 9)


def add_rule(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    return _with_rule_about(rng.choice(draft.index.names), draft, rng, lexicon)


def drop_rule(draft: Draft, rng: Random) -> Draft:
    return draft.without_rule(rng.randrange(len(draft.rules.interactions) or 1))


def change_rule(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    rules = list(draft.rules.interactions)
    if rules:
        chosen = rng.randrange(len(rules))
        rules[chosen] = random_lines.redraw_rule(rules[chosen], draft.index, rng, lexicon)
    return draft.with_rules(interactions=tuple(rules))


def change_score(draft: Draft, rng: Random) -> Draft:
    """Change the points for a rule that removes a sprite."""
    rules = list(draft.rules.interactions)
    kills = [
        n
        for n, rule in enumerate(rules)
        if rule.effect in EFFECTS and EFFECTS[rule.effect].traits & Trait.KILLS_FIRST
    ]
    if kills:
        n = rng.choice(kills)
        priced = with_setting(rules[n].settings, "scoreChange", random_lines.draw_score(draft.index, rng))
        rules[n] = rules[n]._replace(settings=priced)
    return draft.with_rules(interactions=tuple(rules))


def tune_sprite(draft: Draft, rng: Random) -> Draft:
    """Draw a new value for one numeric parameter of a sprite."""
    numbers = [
        (sprite, field)
        for sprite in walk(draft.rules.sprites)
        for key, _ in sprite.settings
        if (field := draft.index.entries[sprite.name].fields.get(key)) and field.usual
    ]
    if not numbers:
        return draft
    sprite, field = rng.choice(numbers)
    tuned = sprite._replace(
        settings=with_setting(sprite.settings, field.name, random_lines.draw_number(field, rng))
    )
    return draft.with_rules(sprites=with_sprite(draft.rules.sprites, sprite.name, tuned))


def change_class(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """Give a sprite another class. Its rules stay."""
    index = draft.index
    fixed = {"wall", *index.resources, *index.avatars, *index.weapons, *editing.ground_sprites(draft)}
    free = [one.name for one in draft.rules.sprites if not one.children and one.name not in fixed]
    if not free:
        return draft
    new = random_lines.draw_sprite(rng.choice(free), CLASSES[weighted(lexicon.sprites, rng)], index, rng)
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
    shots = {name: weight for name, weight in lexicon.sprites.items() if can_be_fired(CLASSES[name])}
    shot = CLASSES[weighted(shots, rng)]
    weapon = random_lines.draw_sprite(new_name(category_of(shot), index.names), shot, index, rng)
    avatar = Sprite(lines[0].name, entry.name, tuple(Setting(key, weapon.name) for key in fired))
    draft = draft.with_rules(sprites=with_sprite(sprites, avatar.name, avatar) + (weapon,) * bool(fired))
    if not fired:
        return draft
    rule = random_lines.draw_rule(draft.index, rng, lexicon, rng.choice(index.things), [weapon.name])
    return with_wall_rules(draft.with_rules(interactions=(*draft.rules.interactions, rule)), [weapon.name])


def add_sprite(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """Add a sprite, with one or two rules, and place it in every level."""
    entry = CLASSES[weighted(lexicon.sprites, rng)]
    name = new_name(category_of(entry), draft.index.names)
    sprite = random_lines.draw_sprite(name, entry, draft.index, rng)
    draft = editing.placed(
        draft.with_rules(sprites=(*draft.rules.sprites, sprite)), name, rng.randint(1, 6), rng
    )
    for _ in range(rng.randint(1, 2)):
        draft = _with_rule_about(name, draft, rng, lexicon)
    return with_wall_rules(draft, [name])


def add_enemy(draft: Draft, rng: Random) -> Draft:
    """Add a character whose touch is fatal. Its luck keeps one fixed line of keys from always winning."""
    index = draft.index
    if not index.avatars:
        return draft
    name, avatar = new_name("npc", index.names), index.group_of(index.avatars)
    sprite = random_lines.draw_sprite(name, CLASSES[rng.choice(_ENEMIES)], index, rng)
    rules = (*draft.rules.interactions, Interaction(avatar, (name,), "killSprite"))
    draft = draft.with_rules(sprites=(*draft.rules.sprites, sprite), interactions=rules)
    return with_death_ending(with_wall_rules(editing.placed(draft, name, rng.randint(3, 8), rng), [name]))


def drop_sprite(draft: Draft, rng: Random) -> Draft:
    """Remove a sprite that no other sprite and no ending needs, with its rules."""
    by_sprites = (named_in(sprite.settings) for sprite in walk(draft.rules.sprites))
    needed = {"wall", *editing.ground_sprites(draft)}.union(draft.counted, *by_sprites)
    spare = [name for name in draft.index.things if name not in needed]
    return editing.without_sprites(draft, {rng.choice(spare)}) if spare else draft


def change_ending(draft: Draft, rng: Random) -> Draft:
    """Draw another way to win or to lose. The avatar's death always loses."""
    return with_ending(draft, rng, won=rng.random() < 0.7)


def with_ending(draft: Draft, rng: Random, won: bool) -> Draft:
    """Replace the ways to win, or those to lose, by one that is of any of the kinds of goal."""
    index, kind = draft.index, rng.choice(GOALS)
    things = [
        name for name in index.things if name in draft.placed - {"wall", *editing.ground_sprites(draft)}
    ]
    if index.players > 1 or not things:
        return draft
    counted = rng.sample(things, min(rng.choice((1, 1, 2)), len(things)))
    new = random_lines.counter_ending(counted, won)
    if kind == "survive":
        new = Termination("Timeout", as_settings({"limit": str(rng.choice(_TIME_LIMITS)), "win": str(won)}))
    elif kind != "clear" and won and index.avatars:
        draft, new = (
            _with_locked_exit(draft, rng) if kind == "reach" else _with_product(draft, counted[0], rng)
        )
    kept = [
        ending
        for ending in draft.rules.terminations
        if is_a_win(ending) != won or any(map(index.has_avatar, named_in(ending.settings)))
    ]
    return with_death_ending(draft.with_rules(terminations=(*kept, new)))


def _with_locked_exit(draft: Draft, rng: Random) -> tuple[Draft, Termination]:
    """Add an exit that opens to an avatar who has gathered enough of a new resource, and its ending."""
    index, amount = draft.index, rng.choice(_AMOUNTS)
    avatar, key, door = (
        index.group_of(index.avatars),
        *(new_name(one, index.names) for one in ("resource", "exit")),
    )
    sprites = Sprite(key, "Resource", as_settings({"limit": str(amount)})), Sprite(door, "Door")
    lock = as_settings({"resource": key, "limit": str(amount)})
    rules = (
        Interaction(key, (avatar,), "collectResource"),
        Interaction(door, (avatar,), "killIfOtherHasMore", lock),
    )
    draft = draft.with_rules(
        sprites=draft.rules.sprites + sprites, interactions=draft.rules.interactions + rules
    )
    draft = editing.placed(editing.placed(draft, key, amount + rng.randint(0, 2), rng), door, 1, rng)
    return draft, random_lines.counter_ending([door], won=True)


def _with_product(draft: Draft, material: str, rng: Random) -> tuple[Draft, Termination]:
    """Let the player turn a sprite into a new one, and add the ending of having made enough of those."""
    index, amount = draft.index, rng.choice(_AMOUNTS)
    product, tool = (
        new_name("terrain", index.names),
        rng.choice([index.group_of(index.avatars), *index.weapons]),
    )
    rules = tuple(
        rule for rule in draft.rules.interactions if {rule.first, *rule.seconds} != {material, tool}
    )
    making = Interaction(material, (tool,), "transformTo", as_settings({"stype": product}))
    draft = draft.with_rules(
        sprites=(*draft.rules.sprites, Sprite(product, "Immovable")), interactions=(*rules, making)
    )
    settings = as_settings({"stype": product, "limit": str(amount), "win": "True"})
    return editing.placed(draft, material, amount, rng), Termination("SpriteCounterMore", settings)


def change_numbers(draft: Draft, rng: Random) -> Draft:
    """Change how many of one sprite the levels hold, and move them to new cells."""
    things = draft.placed - {"wall", *editing.ground_sprites(draft)}
    movable = [key for key, names in draft.symbols.items() if not things.isdisjoint(names)]
    if not movable:
        return draft
    character, factor = rng.choice(movable), rng.choice((0.5, 1, 1.5, 2))
    is_avatar = any(map(draft.index.has_avatar, draft.symbols[character]))

    def edit(grid: Grid, ground: str) -> None:
        count = int((grid == character).sum())
        grid[grid == character] = ground
        scatter(grid, character, count if is_avatar else math.ceil(count * factor), ground, rng)

    return editing.with_levels(draft, edit)


def change_walls(draft: Draft, rng: Random) -> Draft:
    """Draw new walls inside each level's border, and move any sprite that they would cover."""
    density = rng.choice((0, 0.08, 0.15, 0.22, 0.35))

    def edit(grid: Grid, ground: str) -> None:
        inside = grid[1:-1, 1:-1]
        inside[inside == "w"] = ground
        walls = draw_walls(inside.shape, density, rng)
        buried = [str(inside[cell]) for cell in cells(walls & (inside != ground))]
        inside[walls] = "w"
        for character in buried:
            scatter(inside, character, 1, ground, rng)

    return editing.with_levels(draft, edit) if "wall" in draft.placed else draft


def with_wall_rules(draft: Draft, names: Collection[str] | None = None) -> Draft:
    """Add a rule for walls to each moving sprite that has none, so that it stays on the board."""
    index, rules = draft.index, draft.rules.interactions
    holding = (rule for rule in rules if "wall" in rule.seconds and rule.effect in _HOLDING)
    held = {leaf for rule in holding for leaf in index.leaves.get(rule.first, ())}
    for name in (names or index.avatars + index.things) if "wall" in index.names else ():
        if name not in held and index.moves(name):
            at_a_wall = "reverseDirection" if name in draft.placed else "killSprite"  # a shot disappears
            effect = at_a_wall if "speed" in index.settings[name] else "stepBack"
            rules = random_lines.with_rule(rules, Interaction(name, ("wall",), effect))
    return draft.with_rules(interactions=rules)


def with_death_ending(draft: Draft) -> Draft:
    """Make the avatar's death end the game, if no ending mentions the avatar."""
    index, endings = draft.index, draft.rules.terminations
    if not index.avatars or any(index.has_avatar(name) for one in endings for name in named_in(one.settings)):
        return draft
    death = random_lines.counter_ending([index.group_of(index.avatars)], won=False)
    return draft.with_rules(terminations=(death, *endings))


def _with_rule_about(name: str, draft: Draft, rng: Random, lexicon: Lexicon) -> Draft:
    first, second = name, random_lines.draw_partner(name, draft.index, rng, lexicon)
    if second not in (EDGE, "wall") and (first == "wall" or rng.random() < 0.4):
        first, second = second, first
    rule = random_lines.draw_rule(draft.index, rng, lexicon, first, [second])
    return draft.with_rules(interactions=random_lines.with_rule(draft.rules.interactions, rule))


OPERATORS: dict[Operator, float] = {
    add_rule: 3,
    drop_rule: 1,
    change_rule: 2,
    change_score: 1.5,
    tune_sprite: 1.5,
    change_class: 2.5,
    change_avatar: 1.5,
    add_sprite: 4,
    add_enemy: 1,
    drop_sprite: 1,
    change_ending: 1.5,
    change_numbers: 2,
    change_walls: 1.5,
}
"""Evolution's mutations, and the weight of each."""


def crossover(draft: Draft, donor: Draft, rng: Random) -> Draft:
    """Copy one sprite from the donor, with the sprites that it refers to and their rules.

    Rules about the donor's avatar, weapons and walls are applied to those of the draft.
    """
    theirs, ours = donor.index, draft.index
    counterparts = {EDGE: EDGE, "wall": "wall"} if "wall" in ours.names else {EDGE: EDGE}
    for their_names, our_names in ((theirs.avatars, ours.avatars), (theirs.weapons, ours.weapons)):
        counterparts |= {name: ours.group_of(our_names) for name in their_names if our_names}
    offered = [
        name
        for name in theirs.things
        if name in donor.placed - {*counterparts, *editing.ground_sprites(donor), "wall"}
    ]
    if not offered or donor.rules.variables != draft.rules.variables or theirs.players != ours.players:
        return draft
    grafted = [rng.choice(offered)]
    for name in grafted:  # grows as it goes
        wanted = named_in(as_settings(theirs.settings[name]))
        grafted += [other for other in theirs.names if other in wanted - {*grafted, *counterparts}]
    if not set(grafted) <= set(theirs.things):
        return draft
    names = dict(counterparts)
    for name in grafted:
        taken = [*ours.names, *names.values()]
        names[name] = new_name(category_of(theirs.entries[name]), taken) if name in taken else name

    part = editing.renamed(_excerpt(donor, grafted, names), names)
    draft = draft.with_rules(
        sprites=draft.rules.sprites + part.rules.sprites,
        interactions=draft.rules.interactions + part.rules.interactions,
    )
    characters = Counter("".join(donor.levels[0]))
    for name in grafted:
        if count := sum(characters[key] for key, made in donor.symbols.items() if name in made):
            draft = editing.placed(draft, names[name], count, rng)
    return draft


def _excerpt(donor: Draft, grafted: list[str], known: Mapping[str, str]) -> Draft:
    """The grafted sprites with their inherited settings, and their rules that name only known sprites."""
    index = donor.index
    sprites = [Sprite(name, index.entries[name].name, as_settings(index.settings[name])) for name in grafted]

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
