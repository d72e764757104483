"""Plans which sprite types search for collisions, from an estimate of how many sprites each will have.

A wrong estimate costs time, and never changes a result.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from ludolab.vgdl.engine.analysis import Facts, members, set_of
from ludolab.vgdl.ruleset import RuleSet, made_by

_FLIGHT = 10  # cells that a spawned sprite is taken to cover before it goes,
_LIFETIME = 20  # or ticks that it lasts, if it stands still
_FEWEST_MADE = 2  # of a type that is made during play
_HANDFUL = 6  # sprites of one type that the shared bucket holds,
_HANDFULS = 2  # and about how many times that in all
_ANY_NUMBER = 2**31 - 1
_MOST_SCANS = 2  # single sprites that can each scan all moving ones faster than a grid can be kept
_MOVERS_A_WATCHER = 5  # the moving sprites needed for each still one that always probes, to save time
_LEAST_CROWD = 4  # of moving sprites, for others to do their searching
_STRAYS = 20  # shots of an avatar that no rule removes at the edge of the screen


class CollisionPlan(NamedTuple):
    shared_limit: dict[int, int]  # by type (see `spatial_grid`)
    always_probes: (
        int  # the types that search for their partners in every tick, so that the partners need not
    )


def plan_collisions(rules: RuleSet, facts: Facts, sprite_counts: Counter[int]) -> CollisionPlan:
    expected, unforeseen = _forecast(rules, facts, sprite_counts)
    lone = (facts.avatars | facts.singletons) & facts.pooled
    others = [number for number in members(facts.pooled & ~lone) if facts.partners[number]]

    rooms, total = dict.fromkeys(members(lone), _HANDFUL), 0.0
    for number in sorted(others, key=expected.__getitem__):
        total += expected[number]
        partners = facts.partners[number] & facts.pooled
        if facts.steady >> number & 1 and not partners & ~lone and partners.bit_count() <= _MOST_SCANS:
            rooms[number] = _ANY_NUMBER
        elif expected[number] <= _HANDFUL and total <= _HANDFULS * _HANDFUL:
            rooms[number] = _HANDFUL

    always_probes = facts.walkers | set_of(
        n for n in members(lone) if facts.partners[n] & facts.acting & ~lone
    )
    movers = set_of(others) & facts.acting
    return CollisionPlan(rooms, always_probes | _watchers(movers, ~lone, facts, expected, unforeseen))


def _watchers(movers: int, plural: int, facts: Facts, expected: list[float], unforeseen: int) -> int:
    """The types that search for the larger crowds of moving sprites. One that moves would search anyway."""
    crowds: dict[int, int] = defaultdict(int)  # the types that have each set of partners
    for number in members(movers):
        crowds[facts.partners[number] & facts.pooled & plural] |= 1 << number
    watchers = 0

    def burden(partners: int) -> float:
        return _sum(expected, partners) / (1 + _sum(expected, crowds[partners]))

    for partners in sorted(crowds, key=burden):
        crowd = crowds[partners]
        size, still = _sum(expected, crowd & ~watchers), partners & ~watchers & ~movers
        is_cheap = not still & unforeseen and _MOVERS_A_WATCHER * _sum(expected, still) <= size
        if is_cheap and not partners & crowd and size >= _LEAST_CROWD:
            watchers |= partners
    return watchers


def _sum(expected: list[float], types: int) -> float:
    return sum(expected[number] for number in members(types))


def _forecast(rules: RuleSet, facts: Facts, sprite_counts: Counter[int]) -> tuple[list[float], int]:
    """The expected number of sprites of each type, and the types that may well exceed it."""
    expected = [float(sprite_counts[number]) for number in range(len(rules.types))]
    unforeseen = 0
    for maker, kind in enumerate(rules.types):
        made = made_by(kind, rules.types)
        if "spawnCooldown" in kind.values and sprite_counts[maker]:
            rate = sprite_counts[maker] * min(max(kind.values["prob"], 0), 1) / kind.values["spawnCooldown"]
            for number in made:
                speed = rules.types[number].values["speed"]
                expected[number] += rate * (_FLIGHT / speed if speed > 0 else _LIFETIME)
        elif facts.pooled >> maker & 1:
            unforeseen |= set_of(made)
            for number in members(set_of(made) & facts.steady & ~facts.at_edge & ~facts.singletons):
                expected[number] += _STRAYS * (facts.avatars >> maker & 1)
    for use in facts.uses:
        if use.effect.entry.name == "transformTo" and not use.firsts & unforeseen:
            for number in members(use.made):
                expected[number] = max(expected[number], _sum(expected, use.firsts))
        else:
            unforeseen |= use.made
    for number in members(facts.created):
        expected[number] = max(expected[number], _FEWEST_MADE)
    return expected, unforeseen
