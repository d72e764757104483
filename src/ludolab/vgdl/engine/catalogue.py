"""The native code behind each word of the vocabulary."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from ludolab.core.native import Entry, entry
from ludolab.core.records import Record
from ludolab.vgdl.engine import terminations
from ludolab.vgdl.engine.accessors import pooled
from ludolab.vgdl.engine.behaviours import avatars, chasers, simple
from ludolab.vgdl.engine.effects import bouncing, counters, creating, killing, moving
from ludolab.vgdl.engine.layout import Roster, Sprite, SpriteType, State, Tables
from ludolab.vgdl.engine.pool import prepare

Update = Callable[[Tables, State, Sprite, SpriteType], None]


class Class(NamedTuple):
    code: Update | Entry[..., None]  # a kernel that updates one sprite, or an avatar's entry
    memory: type[Record] | None = None
    stypes: str = "stype"  # the parameter that lists what it spawns, shoots or chases
    prob: str = "prob"
    only_steps: bool = False  # unless it is oriented, its update is one step and no more
    walks: bool = False
    finds_paths: bool = False
    steered: bool = False


class Effect(NamedTuple):
    code: Entry[..., int]
    alters: tuple[str, ...] = ()  # "first", "second", or a parameter that names a family


def _each(names: str, value: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), value)


CLASSES: dict[str, Class] = {
    **_each(
        "Immovable Door Portal Conveyor Passive SpriteProducer Resource ResourcePack Missile",
        Class(simple.base),
    ),
    "ErraticMissile": Class(simple.erratic_missile),
    "RandomMissile": Class(simple.random_missile),
    **_each("Flicker OrientedFlicker", Class(simple.flicker)),
    "Spreader": Class(simple.spreader, prob="spreadprob"),
    **_each("SpawnPoint Bomber", Class(simple.spawn_point, simple.Spawning)),
    "SpawnPointMultiSprite": Class(simple.spawn_point, simple.Spawning, "stypes"),
    "RandomBomber": Class(simple.random_bomber, simple.Spawning),
    "BomberRandomMissile": Class(simple.bomber_random_missile, simple.Spawning, "stypeMissile"),
    **_each("RandomNPC RandomInertial", Class(simple.random_npc, simple.Wandering, only_steps=True)),
    **_each("Chaser Fleeing", Class(chasers.chaser, simple.Wandering, only_steps=True)),
    "LOSChaser": Class(chasers.line_of_sight_chaser, simple.Wandering, only_steps=True),
    "PathChaser": Class(chasers.path_chaser, simple.Wandering, finds_paths=True),
    **_each(
        "AlternateChaser RandomAltChaser", Class(chasers.alternate_chaser, stypes="stype1", only_steps=True)
    ),
    **_each(
        "PathAltChaser RandomPathAltChaser",
        Class(chasers.path_alternate_chaser, chasers.Pursuit, "stype1", finds_paths=True),
    ),
    "Walker": Class(simple.walker, walks=True),
    "WalkerJumper": Class(simple.walker_jumper, prob="probability", walks=True),
    **_each("MovingAvatar HorizontalAvatar VerticalAvatar NullAvatar", Class(avatars.moving)),
    "FlakAvatar": Class(avatars.flak),
    **_each("OrientedAvatar ShootAvatar", Class(avatars.shooting)),
    "ShootOnlyAvatar": Class(avatars.shoot_only),
    "ShootEverywhereAvatar": Class(avatars.shoot_everywhere),
    "RotatingAvatar": Class(avatars.rotating),
    "RotatingFlippingAvatar": Class(avatars.rotating_flipping),
    "MissileAvatar": Class(avatars.missile),
    **_each("OngoingAvatar OngoingShootAvatar", Class(avatars.ongoing)),
    "OngoingTurningAvatar": Class(avatars.ongoing_turning, stypes="spawnBehind"),
    "AimedAvatar": Class(avatars.aimed),
    "AimedFlakAvatar": Class(avatars.aimed_flak),
    "BirdAvatar": Class(avatars.bird),
    "PlatformerAvatar": Class(avatars.platformer, walks=True),
    "WizardAvatar": Class(avatars.wizard, avatars.Steering, walks=True),
    "LanderAvatar": Class(avatars.lander, avatars.Steering, steered=True),
    "SpaceshipAvatar": Class(avatars.spaceship, steered=True),
    "CarAvatar": Class(avatars.car, avatars.Steering, steered=True),
}

_FIRST, _SECOND, _STYPE = ("first",), ("second",), ("stype",)

EFFECTS: dict[str, Effect] = {
    "killSprite": Effect(killing.kill_sprite),
    "killBoth": Effect(killing.kill_both),
    "killAll": Effect(killing.kill_all),
    "killIfAlive": Effect(killing.kill_if_alive),
    "killIfHasMore": Effect(killing.kill_if_has_more),
    "killIfHasLess": Effect(killing.kill_if_has_less),
    "killIfOtherHasMore": Effect(killing.kill_if_other_has_more),
    "killIfOtherHasLess": Effect(killing.kill_if_other_has_less),
    "killIfFromAbove": Effect(killing.kill_if_from_above),
    "killIfFrontal": Effect(killing.kill_if_frontal),
    "killIfNotFrontal": Effect(killing.kill_if_not_frontal),
    "killIfSlow": Effect(killing.kill_if_slow),
    "killIfFast": Effect(killing.kill_if_fast),
    "killIfNotUpright": Effect(killing.kill_if_not_upright),
    "stepBack": Effect(moving.step_back),  # it leaves alone what has not moved
    "undoAll": Effect(moving.undo_all),
    "bounceForward": Effect(moving.bounce_forward, _FIRST),
    "pullWithIt": Effect(moving.pull_with_it, _FIRST),
    "conveySprite": Effect(moving.convey_sprite, _FIRST),
    "windGust": Effect(moving.wind_gust, _FIRST),
    "slipForward": Effect(moving.slip_forward, _FIRST),
    "reverseDirection": Effect(moving.reverse_direction, _FIRST),
    "flipDirection": Effect(moving.flip_direction, _FIRST),
    "turnAround": Effect(moving.turn_around, _FIRST),
    "wrapAround": Effect(moving.wrap_around, _FIRST),
    "teleportToExit": Effect(moving.teleport_to_exit, _FIRST),
    "attractGaze": Effect(moving.attract_gaze, _FIRST),
    "align": Effect(moving.align, _FIRST),
    "halfSpeed": Effect(moving.half_speed, _FIRST),
    "waterPhysics": Effect(moving.water_physics, _FIRST),
    "setSpeedForAll": Effect(moving.set_speed_for_all, _STYPE),
    "increaseSpeedToAll": Effect(moving.increase_speed_to_all, _STYPE),
    "decreaseSpeedToAll": Effect(moving.decrease_speed_to_all, _STYPE),
    "wallStop": Effect(bouncing.wall_stop, _FIRST),
    "wallBounce": Effect(bouncing.wall_bounce, _FIRST),
    "wallReverse": Effect(bouncing.wall_reverse, _FIRST),
    "bounceDirection": Effect(bouncing.bounce_direction, _FIRST),
    "cloneSprite": Effect(creating.clone_sprite),
    "spawn": Effect(creating.spawn),
    "spawnIfHasMore": Effect(creating.spawn_if_has_more, _FIRST),
    "spawnIfHasLess": Effect(creating.spawn_if_has_less),
    "spawnBehind": Effect(creating.spawn_behind),
    "spawnAbove": Effect(creating.spawn_above),
    "spawnBelow": Effect(creating.spawn_below),
    "spawnLeft": Effect(creating.spawn_left),
    "spawnRight": Effect(creating.spawn_right),
    "spawnIfCounterSubTypes": Effect(creating.spawn_if_counter_sub_types),
    "updateSpawnType": Effect(creating.update_spawn_type, ("spawnPoint",)),
    "transformTo": Effect(creating.transform_to),
    "transformToAll": Effect(creating.transform_to_all),
    "transformToRandomChild": Effect(creating.transform_to_random_child),
    "transformIfCount": Effect(creating.transform_if_count),
    "transformToSingleton": Effect(creating.transform_to_singleton, _STYPE),
    "collectResource": Effect(counters.collect_resource, _SECOND),
    "collectResourceIfHeld": Effect(counters.collect_resource_if_held, _SECOND),
    "changeResource": Effect(counters.change_resource, _FIRST),
    "addHealthPoints": Effect(counters.add_health_points, _FIRST),
    "addHealthPointsToMax": Effect(counters.add_health_points_to_max, _FIRST),
    "subtractHealthPoints": Effect(counters.subtract_health_points, _FIRST + _STYPE),
    "removeScore": Effect(counters.remove_score),
    "shieldFrom": Effect(counters.shield_from),
    "addTimer": Effect(counters.add_timer),
    "nothing": Effect(counters.nothing),
}

TERMINATIONS: dict[str, Entry[..., int]] = {
    "SpriteCounter": terminations.sprite_counter,
    "SpriteCounterMore": terminations.sprite_counter_more,
    "MultiSpriteCounter": terminations.multi_sprite_counter,
    "MultiSpriteCounterSubTypes": terminations.multi_sprite_counter_sub_types,
    "ResourceCounter": terminations.resource_counter,
    "StopCounter": terminations.stop_counter,
    "Timeout": terminations.timeout,
}


@functools.cache
def for_each_sprite(update: Update) -> Entry[..., None]:
    """An entry that prepares and updates the sprites of a type. Any born meanwhile wait a tick."""

    def update_all(game: Tables, state: State, kind: SpriteType, roster: Roster) -> None:
        ref, last = roster.first, roster.last
        while state.work <= game.work_limit:
            sprite = pooled(state, ref)
            prepare(sprite)
            update(game, state, sprite, kind)
            if ref == last:
                break
            ref = sprite.next

    # The cache and the linker both tell functions apart by name.
    update_all.__name__ = update_all.__qualname__ = f"every_{update.__name__}"
    return entry(update_all)
