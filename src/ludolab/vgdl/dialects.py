"""The dialects of VGDL: how to tell them apart, and what their words mean in our vocabulary."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ludolab.core.diagnostics import UsageError, suggest
from ludolab.vgdl.description import Description, Setting, Settings, in_place_of, walk
from ludolab.vgdl.reporter import WordReporter
from ludolab.vgdl.vocabulary import AVATARS, CLASSES, EFFECTS, Entry
from ludolab.vgdl.vocabulary.constants import NIL, RIGHT

Defaults = dict[str, dict[str, Any]]  # by entry, then by parameter


@dataclass(frozen=True)
class Dialect:
    name: str
    title: str
    markers: frozenset[str] = frozenset()  # words, `key=` and `=value` that no likelier dialect has
    defaults: Defaults = field(default_factory=dict)
    keys: Mapping[tuple[str, str], str] = field(default_factory=dict)  # (entry, its key) -> our key
    ignored: tuple[str, ...] = ()  # terminations that say nothing about the game
    tab_widths: tuple[int, ...] = (1, 4, 8)
    keeps_facing: bool = False  # `transformTo` passes the orientation between oriented sprites
    # The Python engines: a child's class wins, rules run in file order, any name is a resource with limit 2,
    # values are loosely typed, `shrinkfactor` is the part removed, and empty level lines are dropped.
    python: bool = False


class Alias(NamedTuple):
    """Another dialect's word, as an entry of ours with some settings and renamed keys."""

    name: str
    settings: str = ""
    keys: Mapping[str, str] = {}


_SPEND = {"target": "resource", "amount": "-value"}
ALIASES = {
    "AStarChaser": Alias("PathChaser"),
    "Immutable": Alias("Immovable"),
    "InertialAvatar": Alias("OrientedAvatar", "physicstype=ContinuousPhysics"),
    "MarioAvatar": Alias(
        "PlatformerAvatar",
        "physicstype=GravityPhysics ground_speedup_factor=3 air_slowdown_factor=0.5 orientation=RIGHT",
    ),
    "NoisyRotatingFlippingAvatar": Alias("RotatingFlippingAvatar", "noiseLevel=0.1"),
    "OrientedSprite": Alias("Missile", "orientation=RIGHT"),
    "VGDLSprite": Alias("Passive"),
    "WalkJumper": Alias("WalkerJumper", "jump_strength=10", {"prob": "probability"}),
    "AvatarCollectResource": Alias("collectResource", "ofAvatar=True"),
    "KillIfAvatarWithoutResource": Alias("killIfHasLess", "ofAvatar=True limit=0", {"target": "resource"}),
    "KillOthers": Alias("killAll", "", {"target": "stype"}),
    "NullEffect": Alias("nothing"),
    "SpendAvatarResource": Alias("changeResource", "value=-1 ofAvatar=True", _SPEND),
    "SpendResource": Alias("changeResource", "value=-1", _SPEND),
    "TransformOthersTo": Alias("transformToAll", "", {"target": "stype", "stype": "stypeTo"}),
    "changeScore": Alias("nothing", "", {"value": "scoreChange"}),
    "scoreChange": Alias("nothing", "", {"value": "scoreChange"}),
}

# Older spellings. Each applies, in any dialect, to the entries that have the new key.
OLD_KEYS = {
    "block_size": "square_size",
    "delay": "spawnCooldown",
    "direction": "orientation",
    "limitspeed": "limspeed",
    "res_type": "resource_name",
    "shoot": "stype",
    "speedup": "speed",
}

PHYSICS = {
    "GridPhysics": "physicstype=GRID",
    "NoFrictionPhysics": "physicstype=CONT",
    "ContinuousPhysics": "physicstype=CONT friction=0.02",
    "GravityPhysics": "physicstype=CONT friction=0.02 gravity=0.5",
}
_TRANSLATED_KEYS = frozenset({*OLD_KEYS, "physicstype"})  # in every dialect


def _merged(*layers: Defaults) -> Defaults:
    names = {name for layer in layers for name in layer}
    return {
        name: {key: value for layer in layers for key, value in layer.get(name, {}).items()} for name in names
    }


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _each(names: str, **defaults: Any) -> Defaults:
    return dict.fromkeys(names.split(), defaults)


_EARLY = _merged(_each(" ".join(AVATARS), rotateInPlace=False), _each("collectResource", killResource=False))
_PYTHON = _merged(
    _EARLY,
    _each("SpriteCounter MultiSpriteCounter ResourceCounter", win=(True,)),
    _each("Missile OrientedFlicker Conveyor Walker WalkerJumper RandomInertial", orientation=RIGHT),
    _each("Immovable Missile Passive Conveyor", solid=True),  # there, a jumper can stand on anything
    _each("Bomber", speed=1.0),
    _each("RandomMissile", speed=0.2),  # the middle of the three speeds that py-vgdl draws from
    _each("ErraticMissile", orientation=NIL, swerve=0.1),
    _each("RandomInertial", friction=0.02),
    _each("AimedAvatar", angle_diff=0.05),
    _each("killIfHasMore killIfHasLess killIfOtherHasMore killIfOtherHasLess spawnIfHasMore", limit=1),
    _each("attractGaze", prob=0.5),
    _each("changeResource", clamp=True),
)

GVGAI = Dialect("gvgai", "today's GVGAI")
GVGAI_2014 = Dialect(
    "gvgai-2014",
    "GVGAI of 2014",
    frozenset({"=null"}),
    _merged(_EARLY, _each("AlternateChaser RandomAltChaser", compareCounts=True)),
    keeps_facing=True,
)
PY_VGDL = Dialect(
    "py-vgdl",
    "Schaul's py-vgdl",
    _words(
        "AStarChaser AimedFlakAvatar InertialAvatar MarioAvatar NoisyRotatingFlippingAvatar "
        "OrientedSprite RotatingAvatar RotatingFlippingAvatar VGDLSprite WalkJumper conveySprite "
        "killIfOtherHasLess slipForward windGust delay= frame_rate= limitspeed= res_type= shoot= speedup="
    )
    | {f"={name}" for name in PHYSICS},
    _PYTHON,
    {
        ("ErraticMissile", "prob"): "swerve",
        **{(name, "friction"): "drag" for name in ("wallStop", "wallBounce", "bounceDirection")},
        **{(name, "strength"): "jump_strength" for name in ("PlatformerAvatar", "WalkerJumper")},
    },
    tab_widths=(8, 4, 1),
    keeps_facing=True,
    python=True,
)
PY_VGDL_2 = replace(
    PY_VGDL,
    name="py-vgdl-2",
    title="py-vgdl 2.0",
    markers=_words(
        "ANY AvatarCollectResource Immutable KillIfAvatarWithoutResource KillOthers NullEffect "
        "ResourceCounter ShootEverywhereAvatar SpendAvatarResource SpendResource TransformOthersTo "
        "block_size="
    ),
    keys={
        **PY_VGDL.keys,
        **{
            (name, "scoreChange"): "bonus"
            for name in ("SpriteCounter", "MultiSpriteCounter", "ResourceCounter", "Timeout")
        },
    },
)
TSIVIDIS = replace(
    PY_VGDL,
    name="tsividis",
    title="the py-vgdl of Tsividis et al.",
    markers=frozenset({"changeScore", "nothing", "bonus=", "spawnCooldown="}),
    defaults=_merged(
        _PYTHON,
        _each("Flicker OrientedFlicker", limit=20),
        _each("SpawnPoint Bomber", spawnCooldown=1),
        _each("collectResource", killResource=True),
    ),
    keys={**PY_VGDL.keys, ("Timeout", "bonus"): "tickBonus"},
    ignored=("NoveltyTermination",),
)
DIALECTS = {dialect.name: dialect for dialect in (GVGAI, GVGAI_2014, PY_VGDL, PY_VGDL_2, TSIVIDIS)}

_SHARED_EFFECTS = _words(
    "attractGaze bounceDirection bounceForward changeResource cloneSprite collectResource "
    "flipDirection killBoth killIfAlive killIfFromAbove killIfHasLess killIfHasMore "
    "killIfOtherHasMore killIfSlow killSprite pullWithIt reverseDirection spawnIfHasMore stepBack "
    "teleportToExit transformTo turnAround undoAll wallBounce wallStop wrapAround"
)
# A file with one of these was written for today's GVGAI, whatever else it borrows.
_ONLY_TODAY = {name for name, effect in EFFECTS.items() if not effect.extension} - _SHARED_EFFECTS
_ONLY_TODAY |= {"GameSpace", "TIME", "no_players=", "SpriteCounterMore", "StopCounter"}


def named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise UsageError(f"there is no VGDL dialect '{name}'. Choose from: {', '.join(DIALECTS)}.")
    return DIALECTS[name]


def choose(game: Description, asked: str | None, in_python: bool, reporter: WordReporter) -> Dialect:
    """The dialect that the caller asks for, else the one that the game line states, else the likeliest."""
    if asked is not None:
        return named(asked)
    for key, value in game.settings:
        if key == "dialect":
            if value in DIALECTS:
                return DIALECTS[value]
            reporter.mistake(value, f"there is no dialect '{value}'", suggest(value, DIALECTS))
    return detect(game, in_python)


def detect(game: Description, in_python: bool = False) -> Dialect:
    sprites = list(walk(game.sprites))
    words = {game.header, *(sprite.cls for sprite in sprites), *(ending.name for ending in game.terminations)}
    words.update(rule.effect for rule in game.interactions)
    words |= {name for rule in game.interactions for name in rule.seconds} - {
        sprite.name for sprite in sprites
    }
    settings = [game.settings, *(sprite.settings for sprite in sprites)]
    settings += [rule.settings for rule in game.interactions]
    settings += [ending.settings for ending in game.terminations]
    for of_line in settings:
        for key, value in of_line:
            words.update((key + "=", "=" + value))
    if in_python or words.isdisjoint(_ONLY_TODAY):
        for dialect in (TSIVIDIS, PY_VGDL_2, PY_VGDL, GVGAI_2014):
            if not dialect.markers.isdisjoint(words) or (in_python and dialect is PY_VGDL):
                return dialect
    return GVGAI


def entry_for(name: str, entries: Mapping[str, Entry]) -> Entry | None:
    """What a class or effect of any dialect is in our vocabulary."""
    return entries.get(ALIASES[name].name if name in ALIASES else name)


def translate(name: str, entry: Entry, settings: Settings, dialect: Dialect) -> list[Setting]:
    """A line's settings under our keys, after those that its words imply, so that the written ones win."""
    alias = ALIASES.get(name)
    if not (alias or dialect.keys) and _TRANSLATED_KEYS.isdisjoint(dict(settings)):
        return list(settings)
    implied: list[Setting] = []
    written = []
    for setting in (*_settings(alias.settings), *settings) if alias else settings:
        key, value = setting
        ours = alias.keys.get(key) if alias else None
        ours = ours or dialect.keys.get((entry.name, key))
        if ours is None and key in OLD_KEYS and OLD_KEYS[key] in entry.fields:
            ours = OLD_KEYS[key]
        if ours is None and key == "physicstype" and value in PHYSICS and entry.name in CLASSES:
            implied = _settings(PHYSICS[value])
        elif ours is None:
            written.append(setting)
        elif ours.startswith("-"):
            negated = value[1:] if value.startswith("-") else f"-{value}"
            written.append(Setting(in_place_of(key, ours[1:]), in_place_of(value, negated)))
        else:
            written.append(Setting(in_place_of(key, ours), value))
    return implied + written


def _settings(text: str) -> list[Setting]:
    return [Setting(*setting.split("=")) for setting in text.split()]
