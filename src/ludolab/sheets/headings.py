"""What a heading means to the fight, however it is written."""

import functools
import re
from typing import NamedTuple

RESOURCES = (
    "gold wood food stone iron metal minerals mineral gas vespene lumber timber coins money credits ore oil "
    "crystal crystals gems elixir"
)
# Each role, what it is in a few words, and its headings in order of preference, without spaces.
ROLES = {
    "health": ("health", "health hp hitpoints hitpoint healthpoints life lifepoints lives wounds"),
    "damage": (
        "damage of a hit",
        "damage dmg attackdamage attackdmg atkdmg atkdamage physicaldamage physicaldmg physdmg physdamage "
        "damageperhit damageperattack damagepershot attack atk att at physicalattack patk attackpower power "
        "strength str",
    ),
    "min_damage": ("least damage of a hit", ""),
    "max_damage": ("greatest damage of a hit", ""),
    "magic": (
        "magic damage of a hit",
        "magicdamage magicdmg magicaldamage magicattack magicatk magicalattack matk mdmg spelldamage "
        "spatk spattack specialattack",
    ),
    "dps": ("damage a second", "dps damagepersecond damagepersec damagepers dmgpersec dmgpers"),
    "attacks": ("strikes at a time", "attacks attacksperturn attacksperround strikes shots numattacks"),
    "rate": (
        "strikes a second",
        "attackrate attackspeed atkspeed atkspd attspeed aspd rateoffire firerate rof attackspersecond "
        "attackspersec attackspers shotspersecond shotspersec shotspers hitspersecond aps rpm",
    ),
    "cooldown": (
        "seconds between strikes",
        "attackcooldown attackinterval attackperiod attacktime weaponcooldown cooldown cooldowntime cd "
        "reload reloadtime hitspeed fireinterval atkcooldown atkinterval attackcd",
    ),
    "accuracy": ("chance to hit", "accuracy acc hitchance chancetohit tohit hitrate hit aim"),
    "evasion": ("chance to dodge", "evasion dodge dodgechance dodgerate evade evadechance evasionchance eva"),
    "crit": (
        "chance of a critical hit",
        "crit critchance critrate critical criticalchance criticalrate criticalhitchance",
    ),
    "crit_multiplier": (
        "multiplier of a critical hit",
        "critmultiplier critmult critdamage critdmg criticalmultiplier criticaldamage",
    ),
    "armour": (
        "armour",
        "armour armor defence defense def df physicalarmour physicalarmor physicaldefence physicaldefense "
        "pdef damagereduction",
    ),
    "resistance": (
        "armour against magic",
        "magicresistance magicresist magicres mr magicarmour magicarmor magicdefence magicdefense magicdef "
        "mdef spellblock spdef spdefense specialdefense specialdefence resistance resist res",
    ),
    "shield": ("shield", "shield shields shieldhp shieldpoints energyshield barrier"),
    "regeneration": (
        "health regained a second",
        "regeneration regen hpregen healthregen healthregeneration liferegen",
    ),
    "heal": ("healing", "heal healing heals healamount healpower"),
    "splash": (
        "further members that a hit strikes",
        "splash splashtargets splashradius aoe aoeradius areaofeffect blastradius",
    ),
    "range": ("range", "range attackrange atkrange weaponrange rng reach"),
    "min_range": ("least range", ""),
    "speed": (
        "speed of movement",
        "movespeed movementspeed movespd movementrate walkspeed movement move mov mv speed spd pace",
    ),
    "initiative": ("initiative", "initiative init"),
    "cost": ("cost", f"cost price pointcost pointscost totalcost points pts {RESOURCES}"),
    "size": ("members for the price", "squadsize unitsize groupsize models members"),
}
_RANKS = {word: (role, rank) for role, (_, words) in ROLES.items() for rank, word in enumerate(words.split())}
VAGUE = ("at", "power", "strength", "str")  # these give the damage in some games only
_FILLERS = "(?:maximum|starting|initial|average|value|stats|stat|base|unit|max|avg)+"  # longer words first
_UNITS = {
    **dict.fromkeys(("%", "percent", "pct", "percentage"), "%"),
    **dict.fromkeys(("ms", "msec", "milliseconds"), "ms"),
    **dict.fromkeys(("s", "sec", "secs", "seconds", "turns", "rounds"), "s"),
    **dict.fromkeys(("frames", "ticks"), "ticks"),
    **dict.fromkeys(("m", "meters", "metres", "tiles", "cells", "hexes", "px", "pixels"), "length"),
}
_IDS = ("id", "no", "nr", "num", "number", "index", "idx", "key", "uid", "guid")


class Meaning(NamedTuple):
    role: str
    rank: int  # of two columns for one role, the lower is preferred


def identifier(text: str) -> str:
    """`Hit Points (base)` becomes `hit_points`."""
    return "_".join(re.findall(r"[^\W_]+", _outside_brackets(text).lower()))


def words_of(text: str) -> list[str]:
    """`CritChance (%)` becomes crit, chance and %."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text[:200]).replace("/", " per ")
    return re.findall(r"[^\W_]+|%", apart.lower())


def unit_of(text: str) -> str:
    words = words_of(text)
    if "rpm" in words or words[-2:] in (["per", "min"], ["per", "minute"]):
        return "per minute"
    return next((_UNITS[word] for word in reversed(words) if word in _UNITS), "")


def is_id(heading: str) -> bool:
    words = words_of(heading)
    return heading == "#" or words[-1:] == ["id"] or "".join(words) in (*_IDS, "unnamed0")


def is_resource(heading: str) -> bool:
    return any(word in RESOURCES.split() for word in words_of(heading))


def total_price(text: str) -> float | None:
    """Of a cell that lists several resources, as in `60 gold, 20 wood` or `50F 20G`."""
    amounts, words = re.findall(r"\d+(?:\.\d+)?", text), re.findall(r"[^\W\d_]+", text.lower())
    is_list = len(amounts) == len(words) > 0 and all(one in (*RESOURCES.split(), *"fwgs") for one in words)
    return sum(map(float, amounts)) if is_list else None


def is_price(name: str) -> bool:
    found = meaning_of(name)
    return bool(found and found.role == "cost")


@functools.lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning | None:
    words = words_of(heading)
    if {"cost", "price"} & {*words} and len(words) == 2 and is_resource(heading):
        return Meaning("cost", len(_RANKS))
    inside = words[len(outside := words_of(_outside_brackets(heading))) :]
    for extra, attempt in enumerate((words, inside + outside, outside)):  # as in "Damage (magic)"
        if found := _matched(attempt):
            return found._replace(rank=found.rank + 100 * (extra == 2))
    return None


def likely_roles(heading: str) -> list[str]:
    """The roles that some word of a heading suggests."""
    return list(dict.fromkeys(_RANKS[word][0] for word in words_of(heading) if word in _RANKS))


def _matched(words: list[str]) -> Meaning | None:
    joined = "".join(words)
    if joined in _RANKS:
        return Meaning(*_RANKS[joined])
    if len(words) > 2 and words[-2] == "per" and words[-1] in ("s", "sec", "second", "min", "minute", "turn"):
        rate = _matched(words[:-2])  # "Speed (m/s)" is a speed, but "Heal/s" is no amount for each strike
        role = rate and {"attacks": "rate"}.get(rate.role, rate.role)
        return Meaning(role, 0) if role in ("rate", "speed", "regeneration") else None
    joined = "".join(word for word in words if word not in _UNITS)
    if end := re.fullmatch(r"(min|max)(?:imum)?(.+)|(.+?)(min|max)(?:imum)?", joined):
        role = f"{end[1] or end[4]}_{_RANKS.get(end[2] or end[3], ('',))[0]}"
        if role in ROLES:
            return Meaning(role, 0)
    bare = re.sub(f"^{_FILLERS}|{_FILLERS}$", "", joined)
    role, rank = _RANKS.get(joined) or _RANKS.get(bare) or ("", 0)
    return Meaning(role, rank + 1) if role else None


def _outside_brackets(text: str) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]", "", text[:200])
