"""Names for generated sprites and games. The renderer chooses a sprite's shape from its name."""

import itertools
from collections.abc import Collection
from dataclasses import replace

from ludolab.generation.games.arcade.draft import PRESET_SYMBOLS, Draft
from ludolab.generation.games.arcade.editing import new_character, renamed
from ludolab.generation.games.arcade.static_analysis import is_deadly, win_targets
from ludolab.vgdl.description import Symbol
from ludolab.vgdl.vocabulary import Entry

_NOUNS = {
    "npc": "ghost alien spider zombie dragon slime ogre",
    "missile": "meteor arrow bomb car shark",
    "resource": "gem coin key potion apple",
    "portal": "portal gate vortex",
    "spawner": "nest tower factory",
    "flicker": "spark flame blast",
    "movable": "crate ball barrel boulder",
    "exit": "door hatch stairs",
    "terrain": "tree flag house crystal",
    "prey": "sheep butterfly fish frog",  # this and the following are roles, which depend on the rules
    "hazard": "spikes lava pit mine",
    "weapon": "bolt laser bullet",
    "prize": "star crown flower heart",
}


def category_of(entry: Entry) -> str:
    if entry.role == "portal" and "prob" in entry.fields:
        return "spawner"
    if entry.name == "Door":
        return "exit"
    return "flicker" if entry.role == "movable" and "limit" in entry.fields else entry.role


def can_be_fired(entry: Entry) -> bool:
    return category_of(entry) in ("missile", "flicker")


def new_name(category: str, taken: Collection[str]) -> str:
    nouns = _NOUNS[category].split()
    numbered = (f"{noun}{number}" for number in itertools.count(2) for noun in nouns)
    return next(name for name in itertools.chain(nouns, numbered) if name not in taken)


def with_descriptive_names(draft: Draft) -> Draft:
    """Name each sprite after its role in the game, and map it to its initial in the levels."""
    names: dict[str, str] = {}
    for name in draft.index.things:
        if name != "wall":
            names[name] = new_name(_role(name, draft), names.values())
    draft = renamed(draft, names)
    characters = {key: key for key in PRESET_SYMBOLS}
    symbols = [symbol for symbol in draft.rules.symbols if symbol.sprites[-1] in draft.placed]
    for key, placed in symbols:
        characters[key] = new_character(placed[-1], characters.values()) or key
    table = str.maketrans(characters)
    return replace(
        draft.with_rules(symbols=tuple(Symbol(characters[key], placed) for key, placed in symbols)),
        levels=tuple(tuple(row.translate(table) for row in rows) for rows in draft.levels),
    )


def title(draft: Draft) -> str:
    """Name a game after two of its sprites. Those needed to win come first, and then the deadly ones."""
    things = [name for name in draft.index.things if name != "wall"]
    ranked = sorted(things, key=lambda name: (name not in win_targets(draft), not is_deadly(name, draft)))
    return "-".join(dict.fromkeys(name.rstrip("0123456789") for name in ranked[:2])) or "game"


def _role(name: str, draft: Draft) -> str:
    category, deadly = category_of(draft.index.entries[name]), is_deadly(name, draft)
    if category == "missile" and name in draft.index.weapons:
        return "weapon"
    if category == "npc" and not deadly:
        return "prey"
    if category in ("terrain", "movable", "resource") and deadly:
        return "hazard"
    return "prize" if category == "terrain" and name in win_targets(draft) else category
