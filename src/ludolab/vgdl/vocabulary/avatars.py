"""The avatar classes: sprites that a player steers."""

from ludolab.vgdl.vocabulary.constants import NONE, RIGHT
from ludolab.vgdl.vocabulary.entry import Field, flag, integer, real, resource, sprite, table, unused
from ludolab.vgdl.vocabulary.sprites import FORCE, SPRITE

_WALK = ("LEFT", "RIGHT", "DOWN", "UP")
_WEAPONS = (
    sprite(
        "stype",
        "the sprite that it fires",
        many=True,
        makes=True,
    ),
    resource(
        "ammo",
        "the resource that each weapon spends; it fires the first that has any",
        many=True,
        required=False,
    ),
)


def _turn(radians: float) -> Field:
    return real("angle_diff", radians, "radians turned in a tick")


_moving = SPRITE.derive(
    "MovingAvatar",
    "Walks in four directions.",
    unused("alternate_keys", "ignored: a second set of keys"),
    speed=1.0,
    role="avatar",
    actions=_WALK,
)
_oriented = _moving.derive(
    "OrientedAvatar", "Walks, and faces where it last went.", orientation=RIGHT, rotateInPlace=True
)
_shooting = _oriented.derive(
    "ShootAvatar", "An OrientedAvatar that fires into the cell ahead.", *_WEAPONS, actions=("USE", *_WALK)
)
_ongoing = _oriented.derive("OngoingAvatar", "Never stops; the player sets its direction.")
_aimed = _shooting.derive(
    "AimedAvatar",
    "Stands still. UP and DOWN aim, and USE fires twice.",
    _turn(0.15),
    speed=0.0,
    stationary=True,
    actions=("USE", "DOWN", "UP"),
)
_platformer = _moving.derive(
    "PlatformerAvatar",
    "Runs left and right, and jumps from solid ground with USE.",
    real("ground_speedup_factor", 1.0, "multiplies its push on the ground", bounds=FORCE),
    real("air_slowdown_factor", 2.0, "divides its push in the air", bounds=(0.001, 1e6)),
    flag("airsteering", False, "ignored", cosmetic=True),
    jump_strength=10.0,
    max_speed=30.0,
    actions=("LEFT", "RIGHT", "USE"),
)
_steered = _oriented.derive(
    "",
    "",
    _turn(0.3),
    real("rotation", 0.0, "its heading at the start, in radians clockwise from RIGHT"),
    speed=5.0,
    orientation=NONE,
    is_oriented=True,
)
_rotating = _oriented.derive(
    "RotatingAvatar",
    "LEFT and RIGHT turn it by a quarter; UP steps forward and DOWN backward.",
    real("noiseLevel", 0.0, "a quarter of the chance that an action is replaced by a random one"),
    rotateInPlace=False,
    extension=True,
)

AVATARS = table(
    _moving,
    _moving.derive("HorizontalAvatar", "Walks left and right.", actions=("LEFT", "RIGHT")),
    _moving.derive("VerticalAvatar", "Walks up and down.", actions=("UP", "DOWN")),
    _moving.derive("NullAvatar", "Does nothing.", actions=()),
    _moving.derive(
        "FlakAvatar",
        "Walks left and right, and fires from where it stands.",
        sprite("stype", "the sprite that it fires", makes=True),
        resource("ammo", "the resource that a shot spends", required=False),
        integer("minAmmo", -1, "it fires only while it holds more than this; -1 is 0"),
        integer("ammoCost", 1, "what a shot spends"),
        actions=("USE", "LEFT", "RIGHT"),
    ),
    _oriented,
    _shooting,
    _shooting.derive(
        "ShootOnlyAvatar",
        "Never moves. Each action fires one of its weapons.",
        actions=("LEFT", "UP", "RIGHT", "DOWN", "USE"),
    ),
    _oriented.derive("MissileAvatar", "Flies like a Missile, whatever the player does."),
    _ongoing,
    _ongoing.derive("OngoingShootAvatar", "An OngoingAvatar that fires.", *_WEAPONS, actions=("USE", *_WALK)),
    _ongoing.derive(
        "OngoingTurningAvatar",
        "An OngoingAvatar that cannot turn back, and leaves a trail.",
        sprite("spawnBehind", "its trail; `wall` unless stated", required=False, makes=True),
    ),
    _aimed,
    _oriented.derive("BirdAvatar", "Flies right, and flaps with USE.", jump_strength=10.0, actions=("USE",)),
    _platformer,
    _platformer.derive(
        "WizardAvatar",
        "A PlatformerAvatar that conjures sprites beside itself with UP.",
        sprite("stype", "what it conjures", many=True, makes=True),
        speed=0.0,
        actions=("LEFT", "RIGHT", "USE", "UP"),
    ),
    _steered.derive(
        "LanderAvatar",
        "LEFT and RIGHT turn it, and UP thrusts along its heading.",
        integer(
            "throttle",
            0,
            "if above 0, UP and DOWN set a level up to this, which thrusts in every tick",
            bounds=(0, 1000),
            extension=True,
        ),
        resource("fuel", "the resource that thrust spends, a unit a level", required=False, extension=True),
        real("max_tilt", -1.0, "radians that it can lean from upright; -1 is any", extension=True),
    ),
    _steered.derive(
        "SpaceshipAvatar",
        "LEFT and RIGHT turn it, UP and DOWN thrust, and USE fires twice.",
        *_WEAPONS,
        actions=("USE", *_WALK),
    ),
    _steered.derive(
        "CarAvatar",
        "Always drives. LEFT and RIGHT steer; UP and DOWN choose forward or reverse.",
        integer("facing", 0, "its gear at the start: 0 forward, 1 reverse", bounds=(0, 1)),
        speed=0.0,
        orientation=RIGHT,
        angle_diff=0.15,
    ),
    _rotating,
    _rotating.derive("RotatingFlippingAvatar", "A RotatingAvatar that turns round with DOWN."),
    _aimed.derive(
        "AimedFlakAvatar",
        "An AimedAvatar that also walks left and right, and fires once.",
        speed=1.0,
        angle_diff=0.05,
        stationary=False,
        rotateInPlace=False,
        actions=("USE", *_WALK),
        extension=True,
    ),
    _shooting.derive(
        "ShootEverywhereAvatar", "A ShootAvatar that fires in all four directions.", extension=True
    ),
)
