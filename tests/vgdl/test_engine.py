"""What no recorded episode of GVGAI shows: rare words, defined behaviours, limits, and the model's parts."""

import math

import numpy as np
import pytest
from vgdl import writing

from ludolab.core.diagnostics import InputError, UsageError
from ludolab.core.events import EventLog
from ludolab.core.game import Ending
from ludolab.core.model import EVERYONE, Header, Model, Surroundings, place, position_key, survey
from ludolab.core.native import entry
from ludolab.vgdl.game import Action, VgdlGame

BLOCK = 10


def load(sprites="", rules="", level="A   g", endings="", avatar="MovingAvatar", header="", **options):
    """A game in which the first letter of a sprite's name places it."""
    names = [line.split()[0] for line in sprites.split("; ") if line]
    text = writing.game(
        sprites,
        rules,
        endings,
        "; ".join(f"{name[0]} > {name}" for name in names),
        f"BasicGame square_size={BLOCK} {header}",
        f"goal > Door; avatar > {avatar}",
    )
    return VgdlGame(writing.source(text, level.replace("|", "\n"), **options))


def play(game, actions, seed=0):
    state = game.start(seed)
    for action in ["NIL"] * actions if isinstance(actions, int) else actions.split():
        state.step(action)
    return state


def cells(state, name):
    return sorted((x / BLOCK, y / BLOCK) for kind, x, y in state.sprites() if kind == name)


def test_any_spelling_of_an_action_is_taken_and_one_that_the_avatar_lacks_does_nothing():
    state = load(avatar="HorizontalAvatar").start()
    assert state.legal_actions() == [Action.LEFT, Action.RIGHT, Action.NIL]
    for action in ("RIGHT", Action.RIGHT, 4, "DOWN", "USE"):
        state.step(action)
    assert cells(state, "avatar") == [(3, 0)]
    with pytest.raises(UsageError, match="Did you mean 'RIGHT'"):
        state.step("RIGTH")
    with pytest.raises(UsageError, match="takes 1 action"):
        state.step("UP", "UP")


def test_kill_if_alive_spares_a_sprite_whose_partner_has_just_died():
    assert not play(load("rat > Passive", "avatar rat > killIfAlive", "Ar"), "RIGHT").avatars[0].alive
    rules = "rat avatar > killSprite; avatar rat > killIfAlive"
    assert play(load("rat > Passive", rules, "Ar"), "RIGHT").avatars[0].alive


@pytest.mark.parametrize(("rotation", "lands"), [(4.7, True), (-1.57, True), (4.3, False), (-7.85, False)])
def test_kill_if_not_upright(rotation, lands):
    game = load(rules="avatar TIME > killIfNotUpright", avatar=f"LanderAvatar rotation={rotation}")
    assert play(game, 1).avatars[0].alive == lands


def test_half_speed_and_water_physics():
    slowed = load("shot > Missile orientation=RIGHT", "shot TIME > halfSpeed", "sA   ")
    assert cells(play(slowed, 3), "shot") == [(1, 0)]
    stone = "stone > Missile physicstype=CONT orientation=DOWN gravity=2"
    assert cells(play(load(stone, level="sA"), 4), "stone") == [(0, 0.9)]  # 1 + 3 + 5 pixels
    assert cells(play(load(stone, "stone TIME > waterPhysics", "sA"), 4), "stone") == [(0, 0.3)]


def test_a_walker_jumper_leaves_the_ground_only_by_jumping():
    def highest(probability):
        walker = f"hare > WalkerJumper physicstype=CONT orientation=DOWN gravity=1 probability={probability}"
        game = load(walker, "hare wall > wallStop", "A   |    |h   |wwww")
        return min(cells(play(game, ticks), "hare")[0][1] for ticks in range(8))

    assert highest(0) == 2
    assert highest(1) < 2


def test_an_alternate_chaser_flees_only_when_it_compares_counts():
    fox = "fox > AlternateChaser stype1=avatar stype2=dog"
    assert cells(play(load(f"{fox}; dog > Immovable", level="Addf  "), 1), "fox") == [(2, 0)]
    wary = load(f"{fox} compareCounts=True; dog > Immovable", level="Addf  ")
    assert {cells(play(wary, 1, seed), "fox")[0] for seed in range(0, 10**6, 10**4)} == {
        (4, 0),
        (3, 1),
        (3, -1),
    }


def test_conveyors_wind_and_ice_carry_a_sprite_that_has_just_moved():
    belt = "belt > Conveyor orientation=RIGHT strength=2"
    assert cells(play(load(belt, "avatar belt > conveySprite", "Ab    "), "RIGHT"), "avatar") == [(3, 0)]
    gusty = load(belt, "avatar belt > windGust", "Ab    ")
    assert {cells(play(gusty, "RIGHT", seed), "avatar")[0][0] for seed in range(30)} == {2, 3, 4}
    icy = load(belt, "avatar belt > slipForward prob=1", "Ab    ", avatar="OrientedAvatar")
    assert cells(play(icy, "RIGHT"), "avatar") == [(2, 0)]


@pytest.mark.parametrize(
    ("avatar", "actions", "name", "expected"),
    [
        ("RotatingAvatar", "UP RIGHT UP UP DOWN", "avatar", [(1, 1)]),
        ("RotatingFlippingAvatar", "LEFT DOWN UP", "avatar", [(0, 1)]),
        ("ShootEverywhereAvatar stype=shot", "USE", "shot", [(-1, 0), (0, -1), (0, 1), (1, 0)]),
        ("AimedFlakAvatar stype=shot angle_diff=0.5", "RIGHT DOWN USE", "shot", [(1.8, 0.4)]),
    ],
)
def test_the_avatars_of_other_dialects(avatar, actions, name, expected):
    assert cells(play(load("shot > Missile", avatar=avatar), actions), name) == expected


def test_a_lander_burns_fuel_by_its_throttle_and_leans_only_so_far():
    lander = "LanderAvatar physicstype=CONT speed=0 throttle=2 fuel=fuel max_tilt=0.5 rotation=4.712"
    refuel = "avatar TIME > changeResource resource=fuel value=99 clamp=True"
    game = load("fuel > Resource limit=8", refuel, avatar=lander)
    assert play(game, "NIL UP UP UP").captions() == ["fuel 3, throttle 2"]
    assert play(game, "NIL UP UP UP NIL NIL").captions() == ["fuel 1, throttle 0"]
    (thing,) = (thing for thing in play(game, "RIGHT RIGHT RIGHT").things() if thing["owner"] == 0)
    assert thing["facing_x"] == pytest.approx(math.sin(0.5))


def test_bonuses_and_a_resource_counter():
    endings = "ResourceCounter stype=coin limit=2 win=True bonus=10; Timeout limit=50 tickBonus=-0.5"
    state = play(
        load("coin > Resource", "coin avatar > collectResource", "Ac c", endings), "RIGHT RIGHT RIGHT"
    )
    assert (state.results, state.scores, state.ending) == (("win",), (9,), Ending.FINISHED)


def test_a_sprite_that_spawns_its_own_type_doubles_in_each_tick_until_the_game_overflows():
    game = load("mould > SpawnPoint stype=mould", level="Am")
    assert len(cells(play(game, 5), "mould")) == 32
    state = play(game, 15)
    assert (state.ending, state.results) == (Ending.OVERFLOW, ("ongoing",))


@pytest.mark.parametrize(("limit", "ticks"), [(10_000, 11), (500, 7)])
def test_a_heap_of_sprites_that_all_touch_ends_the_game_instead_of_stalling_it(limit, ticks):
    game = load("mould > SpawnPoint stype=mould", "mould mould > stepBack", "Am", sprite_limit=limit)
    state = play(game, ticks)
    assert (state.ending, len(cells(state, "mould"))) == (Ending.OVERFLOW, 2**ticks)


def test_removing_a_player_s_avatar_leaves_it_dead():
    game = load("rat > Passive", "rat avatar > transformTo stype=goal killSecond=True", "Ar")
    state = play(game, "RIGHT RIGHT")
    assert (state.avatars[0].alive, state.is_over, state.legal_actions()) == (False, False, [Action.NIL])


def test_a_removed_avatar_goes_on_colliding_as_a_killed_one_does():
    rules = "rat avatar > transformTo stype=pit killSecond=True; avatar rat pit > halfSpeed scoreChange=1"
    assert play(load("rat > Passive; pit > Passive", rules, "Ar"), "RIGHT NIL NIL").scores == (2,)


def test_boulders_that_have_long_been_at_rest_fall_when_their_ground_is_dug_away():
    rules = "dirt avatar > killSprite; boulder dirt boulder EOS > stepBack"
    game = load("dirt > Immovable; boulder > Missile orientation=DOWN", rules, " b | b |Ad |   ")
    waited = " ".join(["NIL"] * 9)
    assert cells(play(game, waited), "boulder") == [(1, 0), (1, 1)]
    assert cells(play(game, f"{waited} RIGHT RIGHT"), "boulder") == [(1, 1), (1, 2)]


def test_time_outs_are_named():
    timed = load(endings="Timeout limit=3 win=True")
    assert (timed.tick_limit, play(timed, 4).ending, play(timed, 4).results) == (
        4,
        Ending.TIMED_OUT,
        ("win",),
    )
    endless = play(load(), 2001)
    assert (endless.game.tick_limit, endless.ending, endless.results) == (None, Ending.TIMED_OUT, ("loss",))


def test_a_path_chaser_takes_a_shortest_way_across_a_large_level():
    rows = [[" "] * 200 for _ in range(200)]
    rows[0][0], rows[0][199] = "A", "h"
    for row in rows[:150]:
        row[100] = "w"
    level = "|".join(map("".join, rows))
    game = load("hound > PathChaser stype=avatar", "avatar hound > killSprite", level)
    assert [play(game, ticks).avatars[0].alive for ticks in (498, 499)] == [True, False]


def test_more_types_and_rules_than_a_word_has_bits():
    sprites = "; ".join(f"{chr(0x100 + n)}x > {'Passive' if n % 2 else 'Immovable'}" for n in range(150))
    rules = [
        f"{chr(0x100 + n)}x avatar > {'halfSpeed' if n % 2 else 'killSprite'} scoreChange={n}"
        for n in range(150)
    ]
    level = "A" + "".join(chr(0x100 + n) for n in range(150))
    state = play(load(sprites, "; ".join(rules), level), " ".join(["RIGHT"] * 150))
    assert (state.scores, len(state.sprites())) == ((sum(range(150)),), 76)


def test_a_level_too_large_for_a_state_is_refused():
    text = writing.game(symbols="x > goal goal goal goal goal")
    with pytest.raises(InputError, match=r"level\.txt: error: this level is too large"):
        VgdlGame(writing.source(text, "A" + "x" * 999 + "\n" + ("x" * 1000 + "\n") * 999))


def test_the_log_has_the_rules_that_took_effect():
    rules = "avatar rat > killIfHasMore resource=coin limit=1"
    game = load("rat > Passive; coin > Resource", rules, "Arg", "SpriteCounter stype=goal win=True")
    state, log = game.start(), EventLog()
    state.header.log = log.address
    state.step("RIGHT")
    state.step("RIGHT")
    names = [kind.name for kind in game.kinds] + [None]
    assert [
        (game.rules[e.rule].text, e.seat, names[e.own], names[e.other]) for e in log.events[: log.count]
    ] == [
        ("goal avatar > killSprite scoreChange=1", 0, "avatar", "goal"),
        ("SpriteCounter stype=goal win=True", -1, None, None),
    ]


@entry
def look_around(model: Model, state: Header, out: Surroundings) -> int:
    survey(model, state, 0, out)
    return place(model, state, 0)


def test_place_and_survey():
    game, around = load("rat > RandomNPC cons=9", level="A  r|   r|    |g   "), Surroundings()
    assert look_around(game.model, (state := play(game, "DOWN")).header, around) == 4
    assert (state.tick, around.foes, around.foe_distance, around.portal_distance) == (1, 2, 3, 2)


@entry
def write_key(model: Model, state: Header, out: int) -> int:
    return position_key(model, state, EVERYONE, out)


def test_keys_tell_positions_apart_and_read_the_clock_only_if_a_rule_does():
    def key(game, actions):
        state, out = play(game, actions), np.empty(game.model.key_words, np.int64)
        return out[: write_key(game.model, state.header, out.ctypes.data)].tolist()

    plain, timed = load(level="A g"), load(level="A g", endings="Timeout limit=99")
    assert key(plain, "NIL") == key(plain, "RIGHT LEFT")
    assert key(plain, "NIL") != key(plain, "RIGHT")
    assert key(plain, "RIGHT") != key(plain, "RIGHT RIGHT LEFT")  # the goal is gone
    assert key(timed, "NIL") != key(timed, "RIGHT LEFT")
