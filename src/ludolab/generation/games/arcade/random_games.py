"""The two generators of Nielsen et al. (2015), "General Video Game Evaluation Using Relative Algorithm
Performance Profiles", sections 3.3 and 3.4."""

import functools
from random import Random

import numpy as np

from ludolab.generation.games.arcade import random_lines
from ludolab.generation.games.arcade.draft import PRESET_SYMBOLS, Draft, SpriteIndex
from ludolab.generation.games.arcade.editing import new_character
from ludolab.generation.games.arcade.naming import category_of, new_name
from ludolab.generation.games.arcade.weights import PAPER, Lexicon, weighted
from ludolab.generation.levels.grid import scatter, to_rows
from ludolab.vgdl.description import Description, Interaction, Sprite, Symbol, Termination
from ludolab.vgdl.vocabulary import CLASSES

MUTATION_CHANCE = 0.25
MOST_LINES = 25  # sprites, and rules
SIDE = 15  # cells, with the wall around them
_FEWEST_LINES = 3


def mutate(draft: Draft, rng: Random, lexicon: Lexicon = PAPER) -> Draft:
    """Change each interaction with chance 0.25, and at least one. Sprites, endings and levels stay."""
    rules = draft.rules.interactions
    if not rules:
        return draft.with_rules(interactions=(random_lines.draw_rule(draft.index, rng, lexicon),))
    chosen = [n for n in range(len(rules)) if rng.random() < MUTATION_CHANCE] or [rng.randrange(len(rules))]
    return draft.with_rules(
        interactions=tuple(
            random_lines.redraw_rule(rule, draft.index, rng, lexicon) if n in chosen else rule
            for n, rule in enumerate(rules)
        )
    )


def random_game(rng: Random, lexicon: Lexicon = PAPER, most: int = MOST_LINES) -> Draft:
    """A game of up to `most` sprites and as many rules, with one or two endings and a level.

    Unlike the paper's, the level has a wall around it, and the first rule keeps the avatar inside.
    """
    classes = {"avatar": weighted(lexicon.avatars, rng)}
    for _ in range(rng.randint(_FEWEST_LINES, most) - 1):
        chosen = weighted(lexicon.sprites, rng)
        classes[new_name(category_of(CLASSES[chosen]), classes)] = chosen
    bare = SpriteIndex(Description(sprites=tuple(Sprite(*line) for line in classes.items())))
    sprites = tuple(
        random_lines.draw_sprite(name, CLASSES[chosen], bare, rng) for name, chosen in classes.items()
    )

    index = SpriteIndex(Description(sprites=sprites))
    rules = [random_lines.draw_rule(index, rng, lexicon) for _ in range(rng.randint(_FEWEST_LINES, most) - 1)]
    wall_rule: tuple[Interaction, ...] = (Interaction("avatar", ("wall",), "stepBack"),)
    symbols = _symbols(index)
    description = Description(
        sprites=sprites,
        symbols=symbols,
        interactions=functools.reduce(random_lines.with_rule, rules, wall_rule),
        terminations=tuple(_ending(index, rng, won) for won in (True, False)[: rng.randint(1, 2)]),
    )
    return Draft(description, (_level(symbols, rng),))


def _ending(index: SpriteIndex, rng: Random, won: bool) -> Termination:
    if not won and rng.random() < 0.9:
        return random_lines.counter_ending(["avatar"], won)
    two = rng.sample(index.things, 2)
    return random_lines.counter_ending(two[:1] if rng.random() < 0.5 else two, won)


def _symbols(index: SpriteIndex) -> tuple[Symbol, ...]:
    mapped = dict(PRESET_SYMBOLS)
    for name in index.things:
        if name not in index.weapons and (character := new_character(name, mapped)):
            mapped[character] = (name,)
    return tuple(Symbol(*pair) for pair in mapped.items() if pair[0] not in PRESET_SYMBOLS)


def _level(symbols: tuple[Symbol, ...], rng: Random) -> tuple[str, ...]:
    grid = np.pad(np.full((SIDE - 2, SIDE - 2), " "), 1, constant_values="w")
    for character in ("A", *(symbol.character for symbol in symbols)):
        scatter(grid, character, 1, " ", rng)
    for symbol in symbols:
        scatter(grid, symbol.character, rng.randint(1, 28) ** 2 // 100, " ", rng)
    return to_rows(grid)
