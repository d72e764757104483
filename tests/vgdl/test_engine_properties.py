"""What holds of every game that the checker accepts, tried on random ones."""

import ctypes
import os
import pickle
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from vgdl.wild_games import maze_game, quarry_game, street_game, wild_game
from vgdl.writing import source

from ludolab.core.diagnostics import InputError
from ludolab.vgdl import vocabulary
from ludolab.vgdl.engine import build, catalogue, collision_plan, layout
from ludolab.vgdl.game import VgdlGame

TICKS = 40


def wild_games(seeds, write=wild_game):
    for seed in seeds:
        try:
            yield seed, VgdlGame(source(*write(seed), sprite_limit=300))
        except InputError:
            continue


def course(state, seed, ticks=TICKS):
    """Play at random, and list all that can be seen after each tick."""
    choose, seen = random.Random(seed).randrange, []
    while not state.is_over and len(seen) < ticks:
        state.step(*(choose(6) for _ in range(state.game.players)))
        seen.append((sorted(state.sprites()), state.scores, state.results, state.avatars, state.fault))
    return seen


def play_and_draw(seeds):
    for seed, game in (*wild_games(seeds), *wild_games(seeds[::5], quarry_game)):
        state = game.start(seed)
        course(state, seed)
        assert len(state.things()) == len(state.sprites())


def test_every_word_of_the_vocabulary_has_code():
    assert catalogue.CLASSES.keys() == vocabulary.CLASSES.keys()
    assert catalogue.EFFECTS.keys() == vocabulary.EFFECTS.keys()
    assert catalogue.TERMINATIONS.keys() == vocabulary.TERMINATIONS.keys()


def test_the_random_games_use_every_word():
    used = set()
    for _, game in wild_games(range(300)):
        rules = game.rule_set
        used |= {line.entry.name for line in (*rules.types, *rules.effects, *rules.endings)}
    assert used == {*vocabulary.CLASSES, *vocabulary.EFFECTS, *vocabulary.TERMINATIONS}


def test_a_copy_plays_on_identically_whatever_its_memory_held():
    for seed, game in wild_games(range(120)):
        state = game.start(seed)
        course(state, seed, ticks=5)
        twin = game.new_state()
        ctypes.memset(twin.address, 0xA5, game.model.capacity)
        twin.load_from(state.address)
        assert course(twin, seed) == course(state, seed), seed


def test_a_pickled_state_plays_on_identically():
    for seed, game in wild_games(range(20)):
        state = game.start(seed)
        course(state, seed)
        assert course(pickle.loads(pickle.dumps(state)), seed) == course(state, seed), seed


def test_play_never_writes_to_the_scenery_that_states_share():
    for seed, game in wild_games(range(300, 450)):
        before = game.build.scenery.tobytes(), bytes(game.build.tables)
        course(game.start(seed), seed)
        assert (game.build.scenery.tobytes(), bytes(game.build.tables)) == before, seed


@pytest.mark.parametrize("write", [wild_game, quarry_game, maze_game, street_game])
def test_the_engines_shortcuts_change_nothing(monkeypatch, write):
    seeds, quick, used = range(600, 750), [], Counter()
    for seed, game in wild_games(seeds, write):
        quick.append(course(state := game.start(seed), seed))
        facts = game.build._facts
        used["sleep"] += layout.State.from_address(state.address).sleepers != 0
        used["walls"] += bool(facts.walls)
        used["stop early"] += any((facts.stop_early & facts.pooled) >> number & 1 for number in facts.walls)
        used["cruising"] += bool(facts.cruising & ~facts.restful & facts.pooled)
        used["still spawners"] += bool(facts.still_spawners & facts.pooled)
    assert write is not quarry_game or used["sleep"] > 30
    assert write is not maze_game or used["walls"] > 60
    assert write is not street_game or min(used["stop early"], used["cruising"], used["still spawners"]) > 20
    analyse = build.analyse

    def plainly(*arguments):
        facts = analyse(*arguments)
        shortcuts = dict.fromkeys(("scenery", "restful", "cruising", "still_spawners", "stop_early"), 0)
        return facts._replace(**shortcuts, pooled=(1 << len(facts.families)) - 1, walls={})

    monkeypatch.setattr(build, "analyse", plainly)
    monkeypatch.setattr(
        build, "plan_collisions", lambda rules, facts, census: collision_plan.CollisionPlan({}, facts.pooled)
    )
    for (seed, game), expected in zip(wild_games(seeds, write), quick, strict=True):
        plain = course(game.start(seed), seed)
        if not (expected[-1][-1] or plain[-1][-1]):  # the two outgrow their limits at different times
            assert plain == expected, seed


@pytest.mark.skipif(bool(os.environ.get("NUMBA_BOUNDSCHECK")), reason="every test checks bounds in this run")
def test_no_game_indexes_out_of_bounds():
    code = "from vgdl.test_engine_properties import play_and_draw; play_and_draw(range(900, 1150))"
    paths = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "PYTHONPATH": paths}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "Error" not in done.stderr, done.stderr[:3000]
