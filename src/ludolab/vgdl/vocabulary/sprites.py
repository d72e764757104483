"""The sprite classes."""

from ludolab.vgdl.vocabulary.constants import NIL, NONE, RIGHT
from ludolab.vgdl.vocabulary.entry import (
    Entry,
    Field,
    Type,
    flag,
    integer,
    real,
    resource,
    sprite,
    table,
    unused,
)

FORCE = (-10_000, 10_000)  # keeps 2,001 ticks of movement inside 32 bits

SPRITE = Entry("", "").derive(
    "",
    "",
    real(
        "speed", 0.0, "cells a step on the grid, pixels in continuous physics", bounds=FORCE, usual=(0.1, 1)
    ),
    integer("cooldown", 1, "ticks between steps", usual=(1, 10)),
    Field("orientation", Type.DIRECTION, NONE, "where it faces; giving one makes the sprite oriented"),
    flag("singleton", False, "at most one of this type and its children exists at a time"),
    flag("is_oriented", False, "it has a facing, along which it drifts at its speed"),
    flag("is_static", False, "it does not drift"),
    flag("only_active", False, "it does not drift, yet does not count as static"),
    flag("stationary", False, "it cannot walk or be pushed"),
    flag("rotateInPlace", False, "a change of direction costs a tick"),
    Field("physicstype", Type.PHYSICS, "GRID", "steps on a grid, or continuous movement with inertia"),
    real("mass", 1.0, "divides every push in continuous physics", bounds=(0.001, 1e6)),
    real("gravity", 0.0, "downward acceleration in continuous physics", bounds=FORCE),
    real("friction", 0.0, "share of speed lost each tick in continuous physics", bounds=(0, 2)),
    real("max_speed", -1.0, "cap on speed in continuous physics; -1 is none", bounds=FORCE),
    real("jump_strength", 0.0, "upward push of a jump", bounds=FORCE),
    flag("solid", False, "walkers and platformers can stand on it"),
    real("strength", 1.0, "how far it carries others under `conveySprite`", bounds=FORCE, extension=True),
    real("wMult", 1.0, "width, in cells", bounds=(0, 100)),
    real("hMult", 1.0, "height, in cells", bounds=(0, 100)),
    integer("healthPoints", 0, "health at the start"),
    integer("maxHealthPoints", 0, "caps the starting health; 0 is the starting health itself"),
    integer("limitHealthPoints", 1000, "health can never grow past this"),
    integer("timeToLive", -1, "ticks until it dies; -1 is never"),
    flag("portal", False, "agents see it as a portal", cosmetic=True),
    flag("is_npc", False, "agents see it as a non-player character", cosmetic=True),
    flag("hidden", (False,), "agents do not observe it, for each player", many=True, cosmetic=True),
    flag("invisible", (False,), "it is not drawn, for each player", many=True, cosmetic=True),
    Field("color", Type.COLOUR, None, "its colour", cosmetic=True),
    Field("img", Type.TEXT, "", "its picture; a shape is chosen from the words in it", cosmetic=True),
    real("shrinkfactor", 1.0, "drawn size, as a share of its true size", cosmetic=True),
    unused("orientedImg", "ignored: a picture for each direction"),
    unused("autotiling", "ignored: joins up wall pictures"),
    unused("randomtiling", "ignored: varies floor pictures"),
    unused("frameRate", "ignored: speed of animation"),
    unused("draw_arrow", "ignored: marks the facing"),
)
SPRITE_FIELDS = SPRITE.fields

_immovable = SPRITE.derive(
    "Immovable", "Stays put, unless an effect moves it.", is_static=True, role="terrain"
)
_door = _immovable.derive("Door", "An Immovable that agents see as a way out.", portal=True, role="portal")
_resource = SPRITE.derive(
    "Resource",
    "Something to pick up with `collectResource`. Declaring one also declares the resource.",
    integer("value", 1, "how much of the resource it is worth", usual=(1, 5)),
    integer("limit", 2, "the most that a sprite can hold", usual=(1, 20)),
    resource("resource_name", "the resource that it gives; its own name unless stated", required=False),
    role="resource",
)
_missile = SPRITE.derive(
    "Missile",
    "Flies along its orientation, from its second tick.",
    speed=1.0,
    is_oriented=True,
    role="missile",
)
_flicker = SPRITE.derive(
    "Flicker",
    "Vanishes after a while.",
    integer("limit", 1, "it lasts this many ticks, plus 2", usual=(1, 20)),
)

_spawner = SPRITE.derive(
    "",
    "",
    real("prob", 1.0, "chance of a spawn at each attempt", usual=(0.01, 1)),
    integer("total", 0, "it dies after this many spawns; 0 is never", usual=(0, 30)),
    Field("spawnorientation", Type.DIRECTION, NONE, "orientation given to what it spawns"),
    integer("spawnCooldown", 0, "ticks between attempts; 0 is its `cooldown`", extension=True),
    is_static=True,
    role="portal",
)
_spawned = sprite("stype", "what it spawns", makes=True)
_roaming = _spawner.derive("", "", orientation=RIGHT, is_static=False, is_npc=True, role="npc")

_npc = SPRITE.derive(
    "RandomNPC",
    "Walks in a random direction.",
    integer(
        "cons", 0, "further ticks for which it keeps a direction; it idles as long at first", usual=(0, 12)
    ),
    speed=1.0,
    is_npc=True,
    role="npc",
)
_chaser = _npc.derive(
    "Chaser",
    "Steps toward the nearest target, heedless of walls, and wanders if there is none.",
    sprite("stype", "what it is after"),
    flag("fleeing", False, "it runs away instead"),
    integer("maxDistance", -1, "how far it sees, in pixels; -1 is everywhere"),
)
_alternate = _npc.derive(
    "AlternateChaser",
    "Chases the nearest sprite of `stype1`.",
    sprite("stype1", "what it is after", many=True),
    sprite("stype2", "what it flees, with `compareCounts`", many=True, required=False),
    flag("fleeing", False, "ignored", cosmetic=True),
    flag(
        "compareCounts",
        False,
        "chase if `stype1` outnumbers `stype2`, flee `stype2` if that outnumbers, else wander",
        extension=True,
    ),
)
_path_alternate = _alternate.derive(
    "PathAltChaser",
    "Picks a sprite of `stype1`, and follows a shortest path until it gets there.",
    flag("randomTarget", False, "it picks at random, not the nearest"),
)
_epsilon = real("epsilon", 0.0, "chance of a random step", usual=(0, 0.5))
_walker = SPRITE.derive(
    "Walker",
    "Keeps walking left or right.",
    flag("airsteering", False, "it also steers in mid-air"),
    speed=5.0,
    max_speed=5.0,
    is_oriented=True,
    role="npc",
)

SPRITES = table(
    _immovable,
    _door,
    _door.derive("Portal", "An entrance for `teleportToExit`.", sprite("stype", "its exit", required=False)),
    _immovable.derive("Conveyor", "An Immovable with a facing.", is_oriented=True),
    SPRITE.derive("Passive", "Does nothing, but can be pushed."),
    SPRITE.derive("SpriteProducer", "The same as Passive.", sprite("stype", "ignored", required=False)),
    _resource,
    _resource.derive("ResourcePack", "A static Resource.", is_static=True),
    _missile,
    _missile.derive(
        "ErraticMissile",
        "A Missile that may swerve. With orientation NIL it starts in a random direction.",
        real("swerve", 0.0, "chance of a new random direction after each update", extension=True),
    ),
    _missile.derive("RandomMissile", "A Missile that starts in a random direction.", orientation=NIL),
    _flicker,
    _flicker.derive("OrientedFlicker", "A Flicker with a facing, such as a sword.", is_oriented=True),
    _flicker.derive(
        "Spreader",
        "A Flicker that spreads to its four neighbours in its second tick.",
        sprite("stype", "what it spreads; its own type unless stated", required=False, makes=True),
        real("spreadprob", 1.0, "chance for each neighbour", usual=(0.05, 0.5)),
    ),
    _spawner.derive("SpawnPoint", "Spawns sprites where it stands.", _spawned),
    _roaming.derive("Bomber", "Spawns sprites, and flies like a Missile.", _spawned),
    _roaming.derive("RandomBomber", "Spawns sprites, and walks at random.", _spawned, speed=1.0),
    _roaming.derive(
        "BomberRandomMissile",
        "A Bomber that draws what to spawn from a list.",
        sprite("stypeMissile", "what it may spawn", many=True, makes=True),
        sprite("stype", "ignored", required=False),
    ),
    _spawner.derive(
        "SpawnPointMultiSprite",
        "A SpawnPoint that spawns several types at once.",
        sprite("stypes", "what it spawns", many=True, makes=True),
        sprite("stype", "ignored", required=False),
        orientation=RIGHT,
        is_npc=True,
    ),
    _npc,
    _npc.derive("RandomInertial", "A RandomNPC with inertia.", physicstype="CONT", is_oriented=True),
    _chaser,
    _chaser.derive("Fleeing", "Steps away from the nearest target.", fleeing=True),
    _chaser.derive("LOSChaser", "Chases only what lies straight ahead of it."),
    _chaser.derive("PathChaser", "Follows a shortest path to the nearest target, around the game's `obs`."),
    _alternate,
    _alternate.derive("RandomAltChaser", "An AlternateChaser that sometimes steps at random.", _epsilon),
    _path_alternate,
    _path_alternate.derive(
        "RandomPathAltChaser", "A PathAltChaser that sometimes steps at random.", _epsilon
    ),
    _walker,
    _walker.derive(
        "WalkerJumper",
        "A Walker that sometimes jumps.",
        real("probability", 0.1, "chance of a jump in each tick on the ground"),
        jump_strength=1.0,
    ),
)
