"""Names that say what things are to the player, for games that had no designer."""

from dataclasses import replace

from ludolab.generation.games.arcade.draft import PRESET_SYMBOLS, Draft
from ludolab.generation.games.arcade.names import new_character, new_name, sort_of
from ludolab.generation.games.arcade.sense import is_deadly, targets
from ludolab.generation.games.arcade.surgery import renamed
from ludolab.vgdl.description import Symbol


def christened(draft: Draft) -> Draft:
    """The same game, with each sprite named for its part in it, and mapped to its initial."""
    names: dict[str, str] = {}
    for name in draft.cast.things:
        if name != "wall":
            names[name] = new_name(_part(name, draft), names.values())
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
    """What must be dealt with, and the first other sprite that is deadly, or just the first other."""
    things = [name for name in draft.cast.things if name != "wall"]
    ranked = sorted(things, key=lambda name: (name not in targets(draft), not is_deadly(name, draft)))
    return "-".join(dict.fromkeys(name.rstrip("0123456789") for name in ranked[:2])) or "game"


def _part(name: str, draft: Draft) -> str:
    sort, deadly = sort_of(draft.cast.entries[name]), is_deadly(name, draft)
    if sort == "missile" and name in draft.cast.weapons:
        return "weapon"
    if sort == "npc" and not deadly:
        return "prey"
    if sort in ("terrain", "movable", "resource") and deadly:
        return "hazard"
    return "prize" if sort == "terrain" and name in targets(draft) else sort
