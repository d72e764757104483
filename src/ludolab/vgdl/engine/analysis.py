"""What can be known of each sprite type without playing. Sets of types are integers with a bit for each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ludolab.vgdl import ruleset
from ludolab.vgdl.engine.behaviours import simple
from ludolab.vgdl.engine.catalogue import CLASSES, EFFECTS, Update
from ludolab.vgdl.ruleset import WALL, RuleSet, made_by, named_by
from ludolab.vgdl.vocabulary import ABSENT, Trait


class Use(NamedTuple):
    """An effect, the types that it may get as its first and second sprite, and those that it creates."""

    effect: ruleset.Effect
    firsts: int
    seconds: int
    made: int


class Wall(NamedTuple):
    """Lasting scenery that sends a sprite back before any other rule can see where the sprite went."""

    type: int
    effect: int  # index into `RuleSet.effects`


class Facts(NamedTuple):
    families: list[int]  # by type
    partners: list[int]  # by type: those that it has a collision rule with, on either side
    as_first: list[int]  # by type: a bit for each collision in which it is the first sprite
    as_second: list[int]
    uses: list[Use]  # of each effect, and then of those that timers run
    avatars: int
    singletons: int
    walkers: int
    acting: int  # not avatars, and their update does something
    inert: int  # prepared in each tick, and no more
    scenery: int
    mortal: int
    created: int  # during play
    pooled: int  # some sprite of it is, or may come to be, in the pool
    at_edge: int  # those with an EOS rule
    steady: int  # missiles that take the same step in every tick, if they are left alone
    cruising: int  # those of them that only a collision or the edge can disturb
    restful: int  # those of these that rules send back, and so may sleep (see `sleeping`)
    still_spawners: int  # their update does nothing unless their draw succeeds
    walls: dict[int, Wall]  # by the type that it stops
    stop_early: int  # the types that nothing could see between their step into a wall and their return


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
    uses = _uses(rules, families)
    altered, named = _altered(uses, families)
    created = _created(rules, uses)

    updated = set_of(rules.z_order)
    avatars = set_of(n for n, kind in enumerate(types) if kind.entry.role == "avatar")
    still = set_of(n for n, kind in enumerate(types) if _stands_still(kind, altered >> n & 1, named >> n & 1))
    idle = still & _updated_by(rules, simple.base)
    acting = updated & ~avatars & ~idle
    singletons = _union(families, (n for n, kind in enumerate(types) if kind.singleton))
    walkers = set_of(n for n, kind in enumerate(types) if CLASSES[kind.entry.name].walks)

    present = set_of(number for tile in tiles for number in tile)
    unchanging = present & ~(avatars | acting | altered | singletons | walkers)
    scenery = set_of(n for n in members(unchanging) if size_of(types[n], block) == (block, block))
    for tile in tiles:  # two pieces of scenery never look for each other, so no rule may hold between them
        for place, number in enumerate(tile):
            if partners[number] & scenery & set_of(tile[:place]):
                scenery &= ~(1 << number)

    steady = set_of(n for n in members(acting) if _is_steady(types[n]) and not partners[n] & walkers)
    undisturbed, mortal = _undisturbed(rules, uses, families, created), _mortal(uses, families)
    restful = steady & undisturbed & _sent_back(uses)
    at_edge = _union(families, (trigger.type for trigger in rules.edges))
    on_grid = set_of(n for n, kind in enumerate(types) if kind.values["physicstype"] == "GRID")
    step_once = on_grid & set_of(n for n, kind in enumerate(types) if CLASSES[kind.entry.name].only_steps)
    return Facts(
        families=families,
        partners=partners,
        as_first=as_first,
        as_second=as_second,
        uses=uses,
        avatars=avatars,
        singletons=singletons,
        walkers=walkers,
        acting=acting,
        inert=updated & idle,
        scenery=scenery,
        mortal=mortal,
        created=created,
        pooled=created | present & ~scenery,
        at_edge=at_edge,
        steady=steady,
        cruising=steady & undisturbed,
        restful=restful,
        still_spawners=still & ~altered & _updated_by(rules, simple.spawn_point),
        walls=_walls(~(restful | walkers), scenery & ~mortal, present | created, rules, families),
        stop_early=step_once & undisturbed & ~at_edge,
    )


def only_sends_back(effect: ruleset.Effect) -> bool:
    values = effect.values
    if effect.entry.name != "stepBack":
        return False
    return not any((*values["scoreChange"], *values["counter"], *values["counterElse"]))


def _union(families: list[int], names: Iterable[int]) -> int:
    types = 0
    for name in names:
        types |= families[name]
    return types


def _updated_by(rules: RuleSet, code: Update) -> int:
    return set_of(n for n, kind in enumerate(rules.types) if CLASSES[kind.entry.name].code is code)


def _stands_still(kind: ruleset.SpriteType, altered: int, named: int) -> bool:
    """Whether a type never drifts or expires, given whether effects alter it, and do so by name."""
    values = kind.values
    if values["timeToLive"] >= 0:
        return False
    if values["is_static"] or values["only_active"] or not (values["speed"] or altered):
        return True
    return values["physicstype"] == "GRID" and not values["is_oriented"] and not named


def _is_steady(kind: ruleset.SpriteType) -> bool:
    values = kind.values
    on_grid = CLASSES[kind.entry.name].code is simple.base and values["physicstype"] == "GRID"
    return on_grid and values["cooldown"] == 1 and values["timeToLive"] < 0


def _collisions(rules: RuleSet, families: list[int]) -> tuple[list[int], list[int], list[int]]:
    """For each type: its partners, its collisions as first sprite, and those as second."""
    others, firsts, seconds = (defaultdict[int, int](int) for _ in range(3))  # by the name in the rule
    for index, (first, second, _) in enumerate(rules.collisions):
        others[first] |= families[second]
        others[second] |= families[first]
        firsts[first] |= 1 << index
        seconds[second] |= 1 << index
    partners, as_first, as_second = ([0] * len(families) for _ in range(3))
    for name in others:
        for number in rules.types[name].family:
            partners[number] |= others[name]
            as_first[number] |= firsts[name]
            as_second[number] |= seconds[name]
    return partners, as_first, as_second


def _uses(rules: RuleSet, families: list[int]) -> list[Use]:
    firsts, seconds = [0] * len(rules.effects), [0] * len(rules.effects)
    for first, second, index in rules.collisions:
        firsts[index] |= families[first]
        seconds[index] |= families[second]
    for first, index in (*rules.edges, *rules.timers):
        firsts[index] |= families[first]
    uses = []
    for effect, first, second in zip(rules.effects, firsts, seconds, strict=True):
        copies = Trait.COPIES_FIRST in effect.entry.traits
        uses.append(Use(effect, first, second, first if copies else set_of(made_by(effect, rules.types))))
    return uses + [Use(effect.delayed, 0, 0, 0) for effect in rules.effects if effect.delayed]


def _altered(uses: list[Use], families: list[int]) -> tuple[int, int]:
    """The types that effects write to, and those of them that a parameter names."""
    altered = named = 0
    for effect, firsts, seconds, _ in uses:
        for role in EFFECTS[effect.entry.name].alters:
            if role in effect.values:
                named |= _union(families, listed(effect.values[role]))
            else:
                altered |= firsts if role == "first" else seconds
    return altered | named, named


def _created(rules: RuleSet, uses: list[Use]) -> int:
    created = 0
    for use in uses:
        created |= use.made
    for kind in rules.types:
        created |= set_of(made_by(kind, rules.types)) | (kind.entry.name == "OngoingTurningAvatar") << WALL
    return created


def _mortal(uses: list[Use], families: list[int]) -> int:
    mortal = 0
    for (entry, values, *_), firsts, seconds, _ in uses:
        if Trait.KILLS_FIRST in entry.traits:
            mortal |= firsts
        takes_second = values.get("killSecond") or (entry.name == "changeResource" and values["killResource"])
        if takes_second or Trait.KILLS_SECOND in entry.traits:
            mortal |= seconds
        for field in entry.references:
            if field.removes:
                mortal |= _union(families, named_by(values, field))
    return mortal


def _walls(unseen: int, lasting: int, existing: int, rules: RuleSet, families: list[int]) -> dict[int, Wall]:
    """The walls of some types. A type is `unseen` until a collision may have read or altered it."""
    walls: dict[int, Wall] = {}
    if any(effect.values.get("ftype") == "stepBack" for effect in rules.effects):
        return walls
    for first, second, index in rules.collisions:
        effect, seconds = rules.effects[index], families[second] & existing
        if effect.entry.name in ("undoAll", "teleportToExit"):  # these reach types that they do not name
            break
        is_wall = seconds.bit_count() == 1 and seconds & lasting
        if is_wall and only_sends_back(effect) and not effect.values["pixelPerfect"]:
            wall = Wall(seconds.bit_length() - 1, index)
            walls |= dict.fromkeys(members(families[first] & unseen), wall)
        named = (number for field in effect.entry.references for number in named_by(effect.values, field))
        unseen &= ~_union(families, (first, second, *named))
    return walls


def _undisturbed(rules: RuleSet, uses: list[Use], families: list[int], created: int) -> int:
    """The types that nothing reads or alters without touching them."""
    disturbed = _union(families, (trigger.type for trigger in rules.timers))
    for effect, *_ in uses:
        if effect.entry.name == "undoAll" or effect.values.get("ftype") == "stepBack":
            return 0
        if effect.entry.name == "teleportToExit":  # what its second sprite spawns may be the exit
            disturbed |= created
    lines: list[ruleset.SpriteType | ruleset.Effect] = [*rules.types, *(use.effect for use in uses)]
    for line in lines:
        for field in line.entry.references:
            if field.removes or not field.makes:
                disturbed |= _union(families, named_by(line.values, field))
    return ~disturbed


def _sent_back(uses: list[Use]) -> int:
    types = 0
    for effect, firsts, seconds, _ in uses:
        if seconds and only_sends_back(effect):
            types |= firsts
    return types
