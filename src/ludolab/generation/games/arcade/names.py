"""Names and level characters for new sprites. Pictures take their shapes from these words."""

import itertools
import string
from collections.abc import Collection

from ludolab.vgdl.vocabulary import Entry

_NOUNS = {
    "npc": "ghost alien spider zombie dragon slime ogre",
    "missile": "meteor arrow bomb car shark",
    "resource": "gem coin key potion apple",
    "portal": "portal gate vortex",
    "spawner": "nest tower factory",
    "flicker": "spark flame blast",
    "movable": "crate ball barrel boulder",
    "terrain": "tree flag house crystal",
    "prey": "sheep butterfly fish frog",  # from here on: what a sprite is to the player, once that is known
    "hazard": "spikes lava pit mine",
    "weapon": "bolt laser bullet",
    "prize": "star crown flower heart",
}
WEAPON_SORTS = ("missile", "flicker")
_CHARACTERS = string.ascii_lowercase + string.digits + string.ascii_uppercase


def sort_of(entry: Entry) -> str:
    if entry.role == "portal" and "prob" in entry.fields:
        return "spawner"
    return "flicker" if entry.role == "movable" and "limit" in entry.fields else entry.role


def new_name(sort: str, taken: Collection[str]) -> str:
    nouns = _NOUNS[sort].split()
    numbered = (f"{noun}{number}" for number in itertools.count(2) for noun in nouns)
    return next(name for name in itertools.chain(nouns, numbered) if name not in taken)


def new_character(name: str, taken: Collection[str]) -> str | None:
    """The initial, if it is free. None if every character is taken."""
    return next((one for one in (name[0], name[0].upper(), *_CHARACTERS) if one not in taken), None)
