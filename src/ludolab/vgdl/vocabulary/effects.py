"""The effects. In their descriptions, A is the rule's first sprite and B its second."""

from typing import Any

from ludolab.vgdl.vocabulary.entry import (
    Entry,
    Field,
    Trait,
    Type,
    flag,
    integer,
    real,
    resource,
    sprite,
    table,
)
from ludolab.vgdl.vocabulary.sprites import FORCE

_EFFECT = Entry("", "").derive(
    "",
    "",
    real("scoreChange", (0.0,), "points for each player; a single number pays all", many=True, usual=(-5, 5)),
    integer("repeat", 1, "times that the rule runs in a row", bounds=(0, 100)),
    flag("enabled", True, "whether the rule runs at all"),
    flag("applyScore", True, "whether `scoreChange` is paid; conditional effects decide for themselves"),
    integer("counter", (0,), "added to each of the game's counters", many=True),
    integer("counterElse", (0,), "likewise; conditional spawns and transforms add it on failure", many=True),
    real("prob", 1.0, "chance that it happens, for effects that draw", usual=(0.05, 1)),
)
EFFECT_FIELDS = _EFFECT.fields

TIMER = Entry("", "").derive(
    "TIME",
    "A rule whose second name is TIME runs on every sprite of its first type, at tick 0.",
    integer("timer", -1, "ticks between firings", usual=(5, 200)),
    flag("repeating", False, "it fires again and again"),
    integer("nextExecution", -1, "if given at all, the first firing waits for `timer` ticks"),
)

_TWO, _IF, _DRAWS = Trait.NEEDS_SECOND, Trait.CONDITIONAL, Trait.DRAWS
_KILLS, _MOVES, _GLOBAL = Trait.KILLS_FIRST, Trait.MOVES_FIRST, Trait.IGNORES_SPRITES

_held = (
    resource("resource", "the resource in question"),
    integer("limit", 0, "the threshold", usual=(0, 10)),
)
_of_avatar = flag("ofAvatar", False, "use the first player's avatar's resources instead", extension=True)
_made = sprite("stype", "what is created", makes=True)
_kill_second = flag("killSecond", False, "B is removed too")
_hand_over = (
    _kill_second,
    flag("forceOrientation", False, "the new sprite always takes the old one's facing"),
)
_otherwise = "what is created otherwise"
_counted = sprite("stypeCount", "what is counted")
_limspeed = real("limspeed", 1.0, "the threshold")
_drag = real("drag", 0.0, "share of speed that is lost", bounds=(0, 1), extension=True)
_health = integer("value", 1, "how much", usual=(1, 10))
_sped = sprite("stype", "whose speed changes")


def _effect(name: str, doc: str, traits: Trait = Trait.PLAIN, *fields: Field, **facts: Any) -> Entry:
    return _EFFECT.derive(name, doc, *fields, traits=traits, **facts)


def _spawn_beside(side: str, where: str) -> Entry:
    step_back = flag("stepBack", False, "measure from where B was, and only if it has left")
    return _effect(f"spawn{side}", f"Creates a sprite one cell {where} B.", _TWO | _DRAWS, _made, step_back)


_KILLING = table(
    _effect("killSprite", "Kills A.", _KILLS),
    _effect("killBoth", "Kills A and B.", _TWO | _KILLS | Trait.KILLS_SECOND),
    _effect("killAll", "Kills a whole type.", _GLOBAL, sprite("stype", "the exact type", removes=True)),
    _effect("killIfAlive", "Kills A, unless B has died in this tick.", _TWO | _KILLS),
    _effect("killIfHasMore", "Kills A if it holds `limit` or more.", _IF | _KILLS, *_held),
    _effect("killIfHasLess", "Kills A if it holds `limit` or less.", _IF | _KILLS, *_held, _of_avatar),
    _effect(
        "killIfOtherHasMore",
        "Kills A if B holds `limit` or more.",
        _TWO | _IF | _KILLS,
        *_held,
        flag("subtract", False, "B then pays `limit`"),
    ),
    _effect(
        "killIfOtherHasLess",
        "Kills A if B holds `limit` or less.",
        _TWO | _IF | _KILLS,
        *_held,
        extension=True,
    ),
    _effect("killIfFromAbove", "Kills A if B falls on it.", _TWO | _IF | _KILLS),
    _effect("killIfFrontal", "Kills A if they meet head on, or A stands still.", _TWO | _IF | _KILLS),
    _effect("killIfNotFrontal", "Kills A unless they meet head on.", _TWO | _IF | _KILLS),
    _effect("killIfSlow", "Kills A if they meet slowly.", _TWO | _KILLS, _limspeed),
    _effect("killIfFast", "Kills A if they meet fast.", _TWO | _KILLS, _limspeed),
    _effect("killIfNotUpright", "Kills A unless it heads upward, within about 0.3 radians.", _KILLS),
)

_MOVING = table(
    _effect(
        "stepBack",
        "Puts A back where it was.",
        _MOVES,
        flag("pixelPerfect", False, "put it flush against B instead"),
    ),
    _effect(
        "undoAll",
        "Puts every sprite back where it was.",
        _MOVES | _GLOBAL,
        sprite("notStype", "exact types to leave alone", many=True, required=False),
    ),
    _effect("bounceForward", "B pushes A.", _TWO | _MOVES),
    _effect(
        "pullWithIt",
        "B carries A, unless A has moved in this tick.",
        _TWO | _MOVES,
        flag("pixelPerfect", False, "A ends up exactly on B"),
    ),
    _effect("reverseDirection", "Turns A round."),
    _effect("flipDirection", "Turns A to a random direction."),
    _effect("turnAround", "Puts A back, moves it two steps down and turns it round.", _MOVES),
    _effect(
        "wrapAround",
        "Moves A to the opposite edge.",
        _MOVES,
        real("offset", 0.0, "cells in from that edge", bounds=FORCE),
    ),
    _effect(
        "teleportToExit", "Moves A to one of B's exits, or kills it if there is none.", _TWO | _MOVES | _KILLS
    ),
    _effect(
        "attractGaze",
        "A takes B's facing, if both are oriented.",
        _TWO | _DRAWS | _MOVES,
        flag("align", False, "A also lines up with B"),
    ),
    _effect("align", "A takes B's position.", _TWO | _MOVES, flag("orient", True, "and B's facing")),
    _effect("wallStop", "A stops against B, and slides along it.", _TWO | _MOVES, _drag),
    _effect("wallBounce", "A bounces off B.", _TWO | _MOVES | Trait.BATCH, _drag),
    _effect(
        "wallReverse",
        "A walks on if it lands on B, and turns if it hits B's side.",
        _TWO | _MOVES | Trait.BATCH,
    ),
    _effect(
        "bounceDirection",
        "A bounces off B as off a bat: the further from the middle, the wider.",
        _TWO,
        real("maxBounceAngleDeg", 60.0, "the widest angle, in degrees"),
        _drag,
    ),
    _effect("conveySprite", "Moves A along B's facing, by B's `strength`.", _TWO | _MOVES, extension=True),
    _effect("windGust", "As `conveySprite`, by one more or less at random.", _TWO | _MOVES, extension=True),
    _effect(
        "slipForward", "A may slip one cell along its facing.", _DRAWS | _MOVES, prob=0.5, extension=True
    ),
    _effect("halfSpeed", "Halves A's speed."),
    _effect("waterPhysics", "Sets A's gravity to 0.2."),
    *(
        _effect(name, doc, _GLOBAL, _sped, real("value", value, "how much", bounds=FORCE, usual=(0.1, 1)))
        for name, value, doc in (
            ("setSpeedForAll", 0.0, "Sets the speed of a type's present sprites."),
            ("increaseSpeedToAll", 0.1, "Speeds up a type's present sprites."),
            ("decreaseSpeedToAll", 0.1, "Slows down a type's present sprites."),
        )
    ),
)

_CREATING = table(
    _effect("cloneSprite", "Creates another A.", Trait.COPIES_FIRST),
    _effect("spawn", "Creates a sprite on A.", _DRAWS, _made),
    _effect(
        "spawnIfHasMore",
        "Creates a sprite on A if A holds `limit` or more.",
        _IF | _DRAWS,
        _made,
        *_held,
        integer("spend", 0, "what A pays"),
    ),
    _effect(
        "spawnIfHasLess", "Creates a sprite on A if A holds `limit` or less.", _IF | _DRAWS, _made, *_held
    ),
    _effect("spawnBehind", "Creates a sprite on the cell that B has just left.", _TWO | _DRAWS, _made),
    _spawn_beside("Above", "above"),
    _spawn_beside("Below", "below"),
    _spawn_beside("Left", "left of"),
    _spawn_beside("Right", "right of"),
    _effect(
        "spawnIfCounterSubTypes",
        "Creates one sprite or another, by how many sprites and kinds of a family there are.",
        _IF,
        _made,
        sprite("estype", _otherwise, makes=True),
        _counted,
        integer("limit", 0, "the number of sprites wanted"),
        integer("subTypesNum", -1, "half the number of kinds wanted"),
    ),
    _effect(
        "updateSpawnType",
        "Changes what a type of spawner spawns.",
        Trait.PLAIN,
        sprite("spawnPoint", "the spawners"),
        sprite("stype", "what they spawn from now on", makes=True),
    ),
    _effect(
        "transformTo", "Turns A into another type, with its resources and health.", _KILLS, _made, *_hand_over
    ),
    _effect(
        "transformToAll",
        "Turns every sprite of one type into another.",
        _GLOBAL,
        sprite("stype", "the exact type that changes", removes=True),
        sprite("stypeTo", "what it becomes", makes=True),
        *_hand_over,
    ),
    _effect(
        "transformToRandomChild",
        "Turns A into a random member of a family.",
        _KILLS,
        sprite("stype", "the family"),
        *_hand_over,
    ),
    _effect(
        "transformIfCount",
        "Turns A into one type or another, by how many sprites of a third there are.",
        _TWO | _IF | _KILLS,
        _made,
        sprite("estype", _otherwise, required=False, makes=True),
        _counted,
        integer("geq", 0, "the fewest"),
        integer("leq", 10_000, "the most"),
        *_hand_over,
    ),
    _effect(
        "transformToSingleton",
        "Makes A the only sprite of a type.",
        _TWO | _KILLS,
        sprite("stype", "what A becomes", makes=True, removes=True),
        sprite("stype_other", "what the other sprites of that type become", makes=True),
        flag("takeOrientation", False, "the new sprite faces against B"),
    ),
)

_COUNTING = table(
    _effect(
        "collectResource",
        "B collects A, which is a Resource, unless B is full.",
        _TWO | _IF | _KILLS,
        flag("killResource", True, "A is removed"),
        _of_avatar,
    ),
    _effect(
        "collectResourceIfHeld",
        "B collects A if B holds enough of another resource.",
        _TWO | _IF | _KILLS,
        resource("heldResource", "what B must hold"),
        integer("value", 1, "how much of it"),
        flag("killResource", True, "A is removed"),
    ),
    _effect(
        "changeResource",
        "Changes how much A holds, unless that would pass the resource's limit.",
        _TWO | _IF,
        _held[0],
        integer("value", 1, "what is added", usual=(-5, 5)),
        flag("killResource", False, "B is removed"),
        flag("clamp", False, "fill up to the limit instead, also under EOS and TIME", extension=True),
        _of_avatar,
    ),
    _effect("addHealthPoints", "Heals A, if it then stays under its limit.", _IF, _health, _kill_second),
    _effect("addHealthPointsToMax", "Heals A, up to its limit.", Trait.PLAIN, _health, _kill_second),
    _effect(
        "subtractHealthPoints",
        "Hurts A, and kills it when its health runs out.",
        _KILLS,
        _health,
        integer("limit", 0, "the health at which it dies"),
        real("scoreChangeIfKilled", (0.0,), "what the killing hit scores instead", many=True),
        sprite("stype", "hurt one sprite of this type instead", required=False, removes=True),
    ),
    _effect(
        "removeScore",
        "Sets the score of A's player to 0.",
        Trait.PLAIN,
        sprite("stype", "the avatars of this exact type instead", required=False),
        _kill_second,
    ),
    _effect(
        "shieldFrom",
        "For this tick, switches off the later rules that name A's exact type and `stype`.",
        Trait.PLAIN,
        sprite("stype", "the second name of those rules"),
        Field("ftype", Type.EFFECT, "", "their effect", required=True),
    ),
    _effect(
        "addTimer",
        "Runs another effect later, on no sprite, with this line's parameters.",
        Trait.PLAIN,
        Field("ftype", Type.EFFECT, "", "that effect", required=True),
        *TIMER.fields.values(),
    ),
    _effect("nothing", "Does nothing but score.", _GLOBAL, extension=True),
)

EFFECTS = _KILLING | _MOVING | _CREATING | _COUNTING
