"""Fills the engine's records of sprite types, rules and terminations from a rule set."""

import ctypes
import functools
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ludolab.core.model import FINISHED, TIMED_OUT
from ludolab.core.native import Entry
from ludolab.core.records import Record
from ludolab.vgdl import ruleset, vocabulary
from ludolab.vgdl.engine import layout
from ludolab.vgdl.engine.analysis import Facts, listed, members, only_sends_back, set_of, size_of
from ludolab.vgdl.engine.behaviours import simple
from ludolab.vgdl.engine.catalogue import CLASSES, EFFECTS, TERMINATIONS, for_each_sprite
from ludolab.vgdl.engine.collision_plan import CollisionPlan
from ludolab.vgdl.engine.layout import NEVER, NONE, STIRRED, Rule, Run, Sprite, SpriteType, Termination
from ludolab.vgdl.engine.sleeping import resting_missile
from ludolab.vgdl.ruleset import RuleSet
from ludolab.vgdl.vocabulary import ABSENT, Trait

_EFFECT_NUMBERS = {name: number for number, name in enumerate(vocabulary.EFFECTS)}
_MEMORY_BITS = 32
_POOL_PILES, _SCENERY_PILES = 31, 15  # the bits of a bucket's mask and of a cell's, less that of pile 0


class Numbers:
    """The lists of integers that a game's records refer to."""

    def __init__(self) -> None:
        self.items = array("i")

    def run(self, numbers: Iterable[int]) -> Run:
        start = len(self.items)
        self.items.extend(numbers)
        return Run(start, len(self.items) - start)


def mask_of(types: int) -> int:
    """A set of types in one word, where those 64 apart share a bit."""
    return types & 2**64 - 1 | (mask_of(types >> 64) if types >> 64 else 0)


@functools.cache
def _fields(record: type[Record], keys: tuple[str, ...]) -> list[tuple[str, str, bool]]:
    """Each parameter that a record has a field for, with that field's name and whether it is a list."""
    c_types = {field[0]: field[1] for field in record._fields_}
    names = {key: re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key) for key in keys}
    return [(key, name, c_types[name] is Run) for key, name in names.items() if name in c_types]


def _copy_parameters(record: Record, values: Mapping[str, Any], numbers: Numbers) -> None:
    for key, name, is_list in _fields(type(record), tuple(values)):
        value = values[key]
        if is_list:
            setattr(record, name, numbers.run(value if isinstance(value, tuple) else (value,)))
        elif value:  # a record starts as zeros. A tuple here has an entry for each player.
            setattr(record, name, all(value) if isinstance(value, tuple) else value)


def memory_bytes(kind: ruleset.SpriteType) -> int:
    cls = CLASSES[kind.entry.name]
    size = ctypes.sizeof(cls.memory) if cls.memory else 0
    return size + (4 * len(listed(kind.values[cls.stypes])) if cls.memory is simple.Spawning else 0)


def fill_template(sprite: Sprite, number: int, kind: ruleset.SpriteType, block: int) -> None:
    values = kind.values
    sprite.type, sprite.booked, sprite.fresh, sprite.oriented = number, NEVER, True, values["is_oriented"]
    sprite.rect.width, sprite.rect.height = size_of(kind, block)
    sprite.last = sprite.rect
    sprite.facing_x, sprite.facing_y = values["orientation"]
    sprite.speed, sprite.health = values["speed"], values["healthPoints"]
    sprite.rotation, sprite.blocker = values.get("rotation", 0.0), STIRRED


def fill_class(record: SpriteType, number: int, rules: RuleSet, numbers: Numbers) -> None:
    """Fill in the values that the type's own line gives."""
    kind = rules.types[number]
    values, name, cls = kind.values, kind.entry.name, CLASSES[kind.entry.name]
    _copy_parameters(record, values, numbers)
    record.epsilon = values.get("epsilon", -1.0)
    stypes = listed(values.get(cls.stypes, ABSENT))
    stypes += [ruleset.WALL] * (name == "OngoingTurningAvatar")
    record.stypes, record.prob = numbers.run(stypes), values.get(cls.prob, 1.0)
    record.stype2 = numbers.run(listed(values.get("stype2", ABSENT)))
    record.spawn_x, record.spawn_y = values.get("spawnorientation", (0.0, 0.0))
    record.singletons = numbers.run(n for n in (*kind.ancestors, number) if rules.types[n].singleton)
    record.continuous = values["physicstype"] == "CONT"
    record.is_avatar, record.is_resource = kind.entry.role == "avatar", kind.entry.role == "resource"
    record.has_class = any(rules.types[n].written.cls for n in (*kind.ancestors, number))
    record.walks, record.steered = cls.walks, cls.steered
    record.ages = values["timeToLive"] >= 0 or cls.code in (simple.flicker, simple.spreader)
    record.retargetable = cls.memory is simple.Spawning and name != "SpawnPointMultiSprite"
    record.draws_type = cls.code is simple.bomber_random_missile
    # GVGAI takes for an exit whatever single type a class names: what it spawns or chases will do.
    names_one = cls.stypes == "stype" and isinstance(values.get("stype"), int) and name != "SpriteProducer"
    record.exit = values["stype"] if names_one else NONE
    if record.is_avatar:
        actions = [getattr(layout, action) for action in kind.entry.actions or ("NIL",)]
        record.actions, record.accepts = numbers.run(actions), set_of(actions)


class Piles(NamedTuple):
    """The pile of each type that has partners. Where there are more types than piles, they share."""

    pool: dict[int, int]
    scenery: dict[int, int]


def piles_of(facts: Facts) -> Piles:
    def deal(types: int, piles: int) -> dict[int, int]:
        colliding = (number for number in members(types) if facts.partners[number])
        return {number: 1 + index % piles for index, number in enumerate(colliding)}

    return Piles(deal(facts.pooled, _POOL_PILES), deal(facts.scenery, _SCENERY_PILES))


def fill_relations(
    record: SpriteType, number: int, rules: RuleSet, facts: Facts, plan: CollisionPlan, piles: Piles
) -> None:
    """Fill in how a type relates to the others: its collision partners, and what rules can do to it."""
    bit, partners = 1 << number, facts.partners[number]
    record.bit = mask_of(bit)
    record.scenery_pile = piles.scenery.get(number, 0)
    record.scenery_partners = set_of(piles.scenery[other] for other in members(partners & facts.scenery))
    record.always_probes = bool(plan.always_probes & bit)
    record.shared_limit = plan.shared_limit.get(number, 0)
    sought = partners if record.always_probes else partners & ~plan.always_probes
    record.partners = set_of(piles.pool[other] for other in members(partners & facts.pooled))
    record.sought = set_of(piles.pool[other] for other in members(sought & facts.pooled))
    record.last_collision = (facts.as_first[number] | facts.as_second[number]).bit_length() - 1
    record.is_scenery, record.mortal = bool(facts.scenery & bit), bool(facts.mortal & bit)
    record.inert, record.has_edge_rule = bool(facts.inert & bit), bool(facts.at_edge & bit)
    record.rests = bool(facts.restful & facts.pooled & ~plan.always_probes & bit)
    if bit & (facts.avatars | facts.acting) & facts.pooled:  # nothing is compiled for what cannot appear
        code = CLASSES[rules.types[number].entry.name].code
        if facts.cruising & bit:
            code = resting_missile if record.rests else simple.cruising_missile
        elif facts.still_spawners & bit:
            code = simple.still_spawners
        record.behaviour = (code if isinstance(code, Entry) else for_each_sprite(code)).address


def shield_of(effect: str, second: int) -> int:
    """The code of a shield, to which the type that it guards is still to be added."""
    return _EFFECT_NUMBERS.get(effect, -1) << 32 | second << 16


def _fill_rule(record: Rule, effect: ruleset.Effect, timed: bool, numbers: Numbers) -> None:
    entry, values = effect.entry, effect.values
    _copy_parameters(record, values, numbers)
    lacking = any(values[field.name] == ABSENT for field in entry.required)
    record.effect = EFFECTS["nothing" if lacking else entry.name].code.address
    record.needs_second = Trait.NEEDS_SECOND in entry.traits and not values.get("clamp")
    record.batch = Trait.BATCH in entry.traits
    record.counts = any(values["counter"]) or any(values["counterElse"])
    decides = Trait.CONDITIONAL in entry.traits or entry.name == "addHealthPointsToMax"
    if values["applyScore"] or (decides and not timed):
        record.scores[: len(values["scoreChange"])] = values["scoreChange"]
        for seat, points in enumerate(values.get("scoreChangeIfKilled", ())):
            record.scores_if_killed[seat] = points
        record.pays = any(values["scoreChange"]) or any(values.get("scoreChangeIfKilled", ()))
    record.stirs = not only_sends_back(effect)
    if entry.name == "shieldFrom":
        record.shield = shield_of(values["ftype"], values["stype"])


def rule_records(rules: RuleSet, numbers: Numbers) -> "ctypes.Array[Rule]":
    """A record for each effect, and after those one for each that an addTimer runs."""
    count = len(rules.effects)
    records = (Rule * (count + sum(effect.delayed is not None for effect in rules.effects)))()
    timed = {trigger.effect for trigger in rules.timers}
    uses: Counter[str] = Counter()
    for number, effect in enumerate(rules.effects):
        record = records[number]
        _fill_rule(record, effect, number in timed, numbers)
        shares_bits_with = effect.entry.name.removesuffix("IfHeld")
        record.number, record.memory = number, 1 << uses[shares_bits_with] % _MEMORY_BITS
        uses[shares_bits_with] += 1
        if effect.delayed:
            later, record.delayed = records[count], count
            _fill_rule(later, effect.delayed, True, numbers)
            later.number, later.timer, later.repeating = number, record.timer, record.repeating
            entry = effect.delayed.entry
            later.needs_second = (
                Trait.IGNORES_SPRITES not in entry.traits and entry.name != "subtractHealthPoints"
            )
            later.counts = False
            count += 1
    return records


def termination_records(rules: RuleSet, numbers: Numbers) -> "ctypes.Array[Termination]":
    records = (Termination * len(rules.endings))()
    for index, ending in enumerate(rules.endings):
        record = records[index]
        _copy_parameters(record, ending.values, numbers)
        record.judge, record.number = TERMINATIONS[ending.entry.name].address, len(rules.effects) + index
        record.ending = TIMED_OUT if ending.entry.name == "Timeout" else FINISHED
        record.counted = numbers.run(ending.types)
        record.winners = set_of(seat for seat, wins in enumerate(ending.values["win"]) if wins)
    return records
