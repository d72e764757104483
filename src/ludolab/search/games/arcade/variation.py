"""Operators that change any part of a game. Each takes a draft and a random generator, and returns a valid
draft: the same one, where it finds nothing to change."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from random import Random

import numpy as np

from ludolab.search.games.arcade.draft import EDGE, Cast, Draft, named_in, with_setting, with_sprite
from ludolab.search.games.arcade.lexicon import GRID, Lexicon, weighted
from ludolab.search.games.arcade.lines import (
    draw_number,
    draw_partner,
    draw_rule,
    draw_score,
    draw_sprite,
    redraw_rule,
    with_rule,
)
from ludolab.search.games.arcade.names import new_character, new_name, sort_of
from ludolab.search.games.arcade.surgery import renamed, without_sprites
from ludolab.search.levels.grid import Grid, cells, draw_walls, scatter, to_grid, to_rows
from ludolab.vgdl.description import Interaction, Setting, Sprite, Symbol, Termination, walk
from ludolab.vgdl.vocabulary import CLASSES, EFFECTS, Trait

Operator = Callable[[Draft, Random], Draft]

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
    """Give a sprite, or the avatar, another class. Its rules stay."""
    cast = draft.cast
    fixed = {"wall", *cast.resources, *_grounds(draft)}
    free = [one for one in draft.rules.sprites if not one.children and one.name not in fixed]
    if not free:
        return draft
    name = rng.choice(free).name
    entry = CLASSES[weighted(lexicon.avatars if name in cast.avatars else lexicon.sprites, rng)]
    sprites = with_sprite(draft.rules.sprites, name, draw_sprite(name, entry, cast, rng))
    return fenced(draft.with_rules(sprites=sprites), [name])


def add_sprite(draft: Draft, rng: Random, lexicon: Lexicon = GRID) -> Draft:
    """A new sprite, with a rule or two of its own and a place in every level."""
    entry = CLASSES[weighted(lexicon.sprites, rng)]
    name = new_name(sort_of(entry), draft.cast.names)
    sprite = draw_sprite(name, entry, draft.cast, rng)
    draft = _placed(draft.with_rules(sprites=(*draft.rules.sprites, sprite)), name, rng.randint(1, 6), rng)
    for _ in range(rng.randint(1, 2)):
        draft = _with_rule_about(name, draft, rng, lexicon)
    return fenced(draft, [name])


def drop_sprite(draft: Draft, rng: Random) -> Draft:
    """Remove a sprite that no other sprite and no ending needs, with its rules."""
    lines = (draft.rules, *walk(draft.rules.sprites), *draft.rules.terminations)
    needed = {"wall", *_grounds(draft)}.union(*(named_in(line.settings) for line in lines))
    spare = [name for name in draft.cast.things if name not in needed]
    return without_sprites(draft, {rng.choice(spare)}) if spare else draft


def change_ending(draft: Draft, rng: Random) -> Draft:
    """Another way to win, or to lose. The avatar's death always loses."""
    cast = draft.cast
    things = [name for name in cast.things if name in draft.placed - {"wall", *_grounds(draft)}]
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
    grounds = _grounds(draft)
    movable = [key for key, names in draft.symbols.items() if set(names) & draft.placed - {"wall", *grounds}]
    if not movable:
        return draft
    character, factor = rng.choice(movable), rng.choice((0.5, 1, 1.5, 2))
    is_avatar = any(map(draft.cast.has_avatar, draft.symbols[character]))

    def edit(grid: Grid, ground: str) -> None:
        count = int((grid == character).sum())
        grid[grid == character] = ground
        scatter(grid, character, count if is_avatar else int(np.ceil(count * factor)), ground, rng)

    return _with_levels(draft, edit)


def change_walls(draft: Draft, rng: Random) -> Draft:
    """New walls inside each level's border. What they would bury moves elsewhere."""
    density = rng.choice((0, 0.08, 0.15, 0.22, 0.35))

    def edit(grid: Grid, ground: str) -> None:
        inside = grid[1:-1, 1:-1]
        inside[inside == "w"] = ground
        walls = draw_walls(*inside.shape, density, rng)
        buried = [str(inside[cell]) for cell in cells(walls & (inside != ground))]
        inside[walls] = "w"
        for character in buried:
            scatter(inside, character, 1, ground, rng)

    return _with_levels(draft, edit) if "wall" in draft.placed else draft


def crossover(draft: Draft, donor: Draft, rng: Random) -> Draft:
    """Graft one of the donor's sprites: its line, those that it refers to, and the rules among them.

    The donor's rules about its avatar, its avatar's weapons and its walls come to be about the draft's.
    """
    theirs, ours = donor.cast, draft.cast
    counterparts = {EDGE: EDGE, "wall": "wall"} if "wall" in ours.names else {EDGE: EDGE}
    for their_names, our_names in ((theirs.avatars, ours.avatars), (theirs.weapons, ours.weapons)):
        counterparts |= {name: _group_of(our_names, ours) for name in their_names if our_names}
    offered = [
        name for name in theirs.things if name in donor.placed - {*counterparts, *_grounds(donor), "wall"}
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
        names[name] = new_name(sort_of(theirs.entries[name]), taken) if name in taken else name

    part = renamed(_excerpt(donor, grafted, names), names)
    draft = draft.with_rules(
        sprites=draft.rules.sprites + part.rules.sprites,
        interactions=draft.rules.interactions + part.rules.interactions,
    )
    characters = Counter("".join(donor.levels[0]))
    for name in grafted:
        if count := sum(characters[key] for key, placed in donor.symbols.items() if name in placed):
            draft = _placed(draft, names[name], count, rng)
    return draft


def _excerpt(donor: Draft, grafted: list[str], known: Mapping[str, str]) -> Draft:
    """These sprites, each with all that it inherits, and their rules that name none but the known."""
    cast = donor.cast
    sprites = [
        Sprite(name, cast.entries[name].name, tuple(Setting(*pair) for pair in cast.settings[name].items()))
        for name in grafted
    ]

    def members(name: str) -> list[str]:
        return [name] if name in known else [leaf for leaf in cast.leaves.get(name, ()) if leaf in known]

    rules = [
        rule._replace(first=first, seconds=(second,))
        for rule in donor.rules.interactions
        if named_in(rule.settings) & set(cast.names) <= set(grafted)
        for first in members(rule.first)
        for second in (member for name in rule.seconds for member in members(name))
        if first in grafted or second in grafted
    ]
    return Draft(donor.rules._replace(sprites=tuple(sprites), symbols=(), interactions=tuple(rules)))


def _group_of(names: list[str], cast: Cast) -> str:
    """The one name that stands for just these types, or else the first of them."""
    return next((name for name in cast.names if cast.leaves[name] == names), names[0])


def fenced(draft: Draft, names: Collection[str] | None = None) -> Draft:
    """Give sprites that move a rule for walls, if they have none, so that they stay on the board."""
    cast, rules = draft.cast, draft.rules.interactions
    held = {leaf for rule in rules if "wall" in rule.seconds for leaf in cast.leaves.get(rule.first, ())}
    for name in cast.things if "wall" in cast.names else ():
        if (
            name not in held
            and name in (names or cast.things)
            and cast.entries[name].role in ("npc", "missile")
        ):
            at_a_wall = "reverseDirection" if name in draft.placed else "killSprite"  # a shot is spent
            effect = at_a_wall if "speed" in cast.settings[name] else "stepBack"
            rules += (Interaction(name, ("wall",), effect),)
    return draft.with_rules(interactions=rules)


def mortal(draft: Draft) -> Draft:
    """Make the avatar's death end the game, if no ending speaks of the avatar."""
    cast, endings = draft.cast, draft.rules.terminations
    if not cast.avatars or any(cast.has_avatar(name) for one in endings for name in named_in(one.settings)):
        return draft
    death = Termination(
        "SpriteCounter", (Setting("stype", _group_of(cast.avatars, cast)), Setting("win", "False"))
    )
    return draft.with_rules(terminations=(death, *endings))


def _with_rule_about(name: str, draft: Draft, rng: Random, lexicon: Lexicon) -> Draft:
    first, second = name, draw_partner(name, draft.cast, rng, lexicon)
    if second not in (EDGE, "wall") and (first == "wall" or rng.random() < 0.4):
        first, second = second, first
    rule = draw_rule(draft.cast, rng, lexicon, first, [second])
    return draft.with_rules(interactions=with_rule(draft.rules.interactions, rule))


def _ground(draft: Draft, rows: tuple[str, ...]) -> str:
    """The character of a level's empty cells: the commonest that holds no wall."""
    ranked = Counter("".join(rows)).most_common()
    return next((key for key, _ in ranked if "wall" not in draft.symbols.get(key, ())), " ")


def _grounds(draft: Draft) -> tuple[str, ...]:
    """The sprites on an empty cell, such as a floor."""
    return draft.symbols.get(_ground(draft, draft.levels[0]), ()) if draft.levels else ()


def _with_levels(draft: Draft, edit: Callable[[Grid, str], None]) -> Draft:
    grids = [to_grid(rows) for rows in draft.levels]
    for grid, rows in zip(grids, draft.levels, strict=True):
        edit(grid, _ground(draft, rows))
    return replace(draft, levels=tuple(map(to_rows, grids)))


def _placed(draft: Draft, name: str, count: int, rng: Random) -> Draft:
    in_use = {*draft.symbols, *(character for rows in draft.levels for character in "".join(rows))}
    character = new_character(name, in_use)
    if character is None:
        return draft
    draft = draft.with_rules(symbols=(*draft.rules.symbols, Symbol(character, (*_grounds(draft), name))))
    return _with_levels(draft, lambda grid, ground: scatter(grid, character, count, ground, rng))


OPERATORS: dict[Operator, float] = {
    add_rule: 3,
    drop_rule: 1,
    change_rule: 2,
    change_score: 1.5,
    tune_sprite: 1.5,
    change_class: 2.5,
    add_sprite: 4,
    drop_sprite: 1,
    change_ending: 1.5,
    change_numbers: 2,
    change_walls: 1.5,
}
"""Evolution's mutations, and the weight of each."""
