"""What can be known of each sprite type without playing. Sets of types are integers with a bit for each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ludolab.vgdl import ruleset
from ludolab.vgdl.engine.behaviours import simple
from ludolab.vgdl.engine.catalogue import CLASSES, EFFECTS
from ludolab.vgdl.ruleset import WALL, RuleSet
from ludolab.vgdl.vocabulary import ABSENT, Trait


class Facts(NamedTuple):
    families: list[int]  # by type
    partners: list[int]  # by type: those that it has a collision rule with, on either side
    as_first: list[int]  # by type: a bit for each collision in which it is the first sprite
    as_second: list[int]
    avatars: int
    acting: int  # not avatars, and their update does something
    inert: int  # prepared in each tick, and no more
    scenery: int
    mortal: int
    created: int  # during play
    pooled: int  # some sprite of it is, or may come to be, in the pool
    watchful: int
    at_edge: int  # those with an EOS rule


def set_of(numbers: Iterable[int]) -> int:
    bits = 0
    for number in numbers:
        bits |= 1 << number
    return bits


def members(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1


def listed(value: int | tuple[int, ...]) -> list[int]:
    """The types that a parameter names."""
    return [number for number in (value if isinstance(value, tuple) else (value,)) if number != ABSENT]


def size_of(kind: ruleset.SpriteType, block: int) -> tuple[int, int]:
    return max(1, int(block * kind.values["wMult"])), max(1, int(block * kind.values["hMult"]))


def analyse(rules: RuleSet, block: int, tiles: Collection[tuple[int, ...]]) -> Facts:
    """The facts of a game on a level, given the level's distinct cells."""
    types = rules.types
    families = [set_of(kind.family) for kind in types]
    partners, as_first, as_second = _collisions(rules, families)
    altered, named, created = _uses(rules, families)

    updated = set_of(rules.z_order)
    avatars = set_of(number for number, kind in enumerate(types) if kind.entry.role == "avatar")
    idle = set_of(n for n, kind in enumerate(types) if _is_idle(kind, altered >> n & 1, named >> n & 1))
    acting = updated & ~avatars & ~idle

    singletons = 0
    for number, kind in enumerate(types):
        singletons |= families[number] * kind.singleton
    cell_sized = set_of(n for n, kind in enumerate(types) if size_of(kind, block) == (block, block))
    walkers = set_of(n for n, kind in enumerate(types) if CLASSES[kind.entry.name].walks)
    present = set_of(number for tile in tiles for number in tile)
    scenery = present & cell_sized & ~(avatars | acting | altered | singletons | walkers)
    for tile in tiles:  # two pieces of scenery never look for each other, so no rule may hold between them
        for place, number in enumerate(tile):
            if partners[number] & scenery & set_of(tile[:place]):
                scenery &= ~(1 << number)

    # One of few can look for many movers more cheaply than they can each look for it.
    few = avatars | singletons
    watchful = walkers | set_of(number for number in members(few) if partners[number] & acting & ~few)
    mortal = set_of(number for number, others in enumerate(partners) if others)
    for trigger in rules.timers:
        mortal |= families[trigger.type]
    for effect in _effects(rules):
        for field in effect.entry.references:
            for number in listed(effect.values[field.name]):
                mortal |= families[number]
    at_edge = 0
    for trigger in rules.edges:
        at_edge |= families[trigger.type]
    inert = updated & idle
    return Facts(
        families,
        partners,
        as_first,
        as_second,
        avatars,
        acting,
        inert,
        scenery,
        mortal,
        created,
        created | present & ~scenery,
        watchful,
        at_edge,
    )


def _effects(rules: RuleSet) -> list[ruleset.Effect]:
    return [*rules.effects, *(effect.delayed for effect in rules.effects if effect.delayed)]


def _is_idle(kind: ruleset.SpriteType, altered: int, named: int) -> bool:
    """Whether a type's update can never do anything, given whether effects alter it, and do so by name."""
    values = kind.values
    if CLASSES[kind.entry.name].code is not simple.base or values["timeToLive"] >= 0:
        return False
    if values["is_static"] or values["only_active"] or not (values["speed"] or altered):
        return True
    return values["physicstype"] == "GRID" and not values["is_oriented"] and not named


def _collisions(rules: RuleSet, families: list[int]) -> tuple[list[int], list[int], list[int]]:
    by_name: dict[int, list[int]] = defaultdict(lambda: [0, 0, 0])
    for index, (first, second, _) in enumerate(rules.collisions):
        by_name[first][0] |= families[second]
        by_name[second][0] |= families[first]
        by_name[first][1] |= 1 << index
        by_name[second][2] |= 1 << index
    partners, as_first, as_second = ([0] * len(families) for _ in range(3))
    for name, (others, firsts, seconds) in by_name.items():
        for number in rules.types[name].family:
            partners[number] |= others
            as_first[number] |= firsts
            as_second[number] |= seconds
    return partners, as_first, as_second


def _uses(rules: RuleSet, families: list[int]) -> tuple[int, int, int]:
    """The types that effects alter, those of them that a parameter names, and those that get created."""
    altered = named = created = 0
    uses = [(families[first], families[second], index) for first, second, index in set(rules.collisions)]
    uses += [(families[first], 0, index) for first, index in {*rules.edges, *rules.timers}]
    for firsts, seconds, index in uses:
        entry = rules.effects[index].entry
        alters = EFFECTS[entry.name].alters
        altered |= firsts * ("first" in alters) | seconds * ("second" in alters)
        created |= firsts * (Trait.COPIES_FIRST in entry.traits)
    for effect in _effects(rules):
        for field in effect.entry.references:
            for number in listed(effect.values[field.name]):
                named |= families[number] * (field.name in EFFECTS[effect.entry.name].alters)
                created |= (
                    families[number]
                    if effect.entry.name == "transformToRandomChild"
                    else field.makes << number
                )
    for kind in rules.types:
        for field in kind.entry.references:
            created |= set_of(listed(kind.values[field.name])) * field.makes
        created |= (kind.entry.name == "OngoingTurningAvatar") << WALL
    return altered | named, named, created
