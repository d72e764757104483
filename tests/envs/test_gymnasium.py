import copy
import ctypes
import pickle
import random
import re
import runpy
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import ludolab
from ludolab.envs import VgdlEnv, VgdlVectorEnv
from ludolab.report.picture import Painter
from ludolab.report.scene import Scene
from ludolab.vgdl.game import Action

ID = "ludolab.envs:ludolab/VGDL-v0"


def cells(env, observation, feature):
    plane = observation[env.features.index(feature)]
    return {(row, column): plane[row, column] for row, column in np.argwhere(plane).tolist()}


def play(env, actions):
    """Everything that an environment returns, through as many episodes as it takes."""
    seen = []
    for action in actions:
        seen.append(env.step(action))
        if seen[-1][2] or seen[-1][3]:
            seen.append(env.reset())
    return seen


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["symbolic", "pixels"])
def test_gymnasiums_own_check_passes(observation):
    check_env(gymnasium.make(ID, game="meteor-run", observation=observation).unwrapped)


@pytest.mark.parametrize("name", ["meteor-run", "space-invaders", "labyrinth"])
def test_an_episode_is_the_games_own(name):
    env, rng = VgdlEnv(name), np.random.default_rng(0)
    levels = ludolab.load(name).levels
    for seed in (5, None):
        observation, info = env.reset(seed=seed)
        assert seed in (None, info["seed"])
        state, earned = levels[info["level"]].start(info["seed"]), 0
        while not state.is_over and state.tick < 150:
            action = rng.integers(6)
            state.step(action)
            observation, reward, terminated, _, info = env.step(action)
            earned += reward
            assert (earned, terminated) == (state.scores[0], state.is_over)
            things, expected = state.things(), np.zeros_like(observation[: len(state.game.kinds)])
            x, y = things["x"] + things["width"] / 2, things["y"] + things["height"] / 2
            on = (x >= 0) & (x < state.game.model.columns) & (y >= 0) & (y < state.game.model.rows)
            expected[things["kind"][on], y[on].astype(int), x[on].astype(int)] = 1
            assert np.array_equal(observation[: len(expected)], expected)


def test_the_avatars_planes_and_the_rewards(meadow):
    env = VgdlEnv(meadow(), level=0, score_reward=0.5, win_reward=10)
    first, _ = env.reset()
    observation, reward, *ends, info = env.step(Action.RIGHT)
    assert (reward, ends, info) == (1, [False, False], {})
    assert (
        cells(env, observation, "own position") == cells(env, observation, "own facing right") == {(1, 2): 1}
    )
    assert cells(env, observation, "own facing left") == {}
    assert cells(env, observation, "own health") == {(1, 2): 7}
    assert cells(env, observation, "own coin held") == {(1, 2): 1}
    assert env.step(Action.RIGHT)[1:] == (
        11,
        True,
        False,
        {"result": "win", "ending": "finished", "score": 4},
    )
    assert cells(env, first, "coin") == {(1, 2): 1, (1, 3): 1}
    assert cells(env, observation, "coin") == {(1, 3): 1}
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(
    ("ending", "options", "steps", "result", "reward"),
    [
        ("Timeout limit=9 win=False", {}, 10, "loss", -1),
        ("Timeout limit=9 win=True", {}, 10, "win", 1),
        ("", {}, 2001, "loss", -1),
        ("", {"max_ticks": 7}, 7, "ongoing", 0),
    ],
)
def test_every_time_out_truncates(meadow, ending, options, steps, result, reward):
    env = VgdlEnv(meadow(ending), win_reward=1, **options)
    env.reset()
    *before, last = (env.step(Action.NIL)[1:] for _ in range(steps))
    assert all(step == (0, False, False, {}) for step in before)
    assert (*last[:3], last[3]["result"]) == (reward, False, True, result)


def test_an_ending_on_the_last_tick_terminates(meadow):
    env = VgdlEnv(meadow(), level=1, max_ticks=1)
    env.reset()
    assert env.step(Action.RIGHT)[2:4] == (True, False)


@pytest.mark.parametrize("observation", ["symbolic", "pixels"])
def test_levels_look_alike_whichever_are_chosen(meadow, write, observation):
    path = meadow()
    write("meadow_lvl2.txt", "a level with mistakes ?")
    both, *singles = (VgdlEnv(path, level=level, observation=observation) for level in ([0, 1], 0, 1))
    for level, single in enumerate(singles):
        assert single.observation_space == both.observation_space
        assert np.array_equal(single.reset()[0], both.reset(options={"level": level})[0])
    assert both.observation_space.shape[-2:] == ((4, 5) if observation == "symbolic" else (40, 3))


def test_pixels_are_the_picture_of_each_copy_padded_with_black():
    envs = VgdlVectorEnv("space-invaders", 3, level=0, observation="pixels", cell=5, shape=(20, 40))
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(6, size=(50, 3)):
        observations = envs.step(actions)[0]
    for index, observation in enumerate(observations):
        state = envs.game_state(index)
        picture = Painter(Scene(state.game), 5).paint(state)
        assert np.array_equal(observation, picture.crop((0, 0, 200, 100)))


def test_levels_are_drawn_evenly(meadow):
    env = VgdlEnv(ludolab.load(meadow()), level=np.arange(2), shape=np.array([6, 6]))
    assert env.reset(seed=0)[0].shape[1:] == (6, 6)
    assert 160 < sum(env.reset()[1]["level"] for _ in range(400)) < 240


def test_a_snapshot_or_a_pickle_plays_on_alike():
    env, actions = gymnasium.make(ID, game="meteor-run", max_ticks=40), np.arange(150) * 7 % 6
    pickle.loads(pickle.dumps(env)).reset()
    env.reset(seed=1)
    observation = play(env, actions[:25])[-1][0]
    snapshot, twin = pickle.loads(pickle.dumps((env.unwrapped.save(), env)))
    expected = play(env, actions)
    assert data_equivalence(play(twin, actions), expected, exact=True)
    assert np.array_equal(env.unwrapped.restore(snapshot), observation)
    assert data_equivalence(play(env, actions), expected, exact=True)
    with pytest.raises(ludolab.UsageError, match="same game"):
        VgdlEnv("meteor-run", set={"SHIELDS": 1}).restore(snapshot)
    with pytest.raises(ludolab.UsageError, match="another version"):
        env.unwrapped.restore(replace(snapshot, release="older"))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_environment_equals_gymnasiums(meadow, mode, seed):
    """Under random options, actions and resets. The limits are small, so that endings often coincide."""
    rng = random.Random(seed)
    count = rng.randint(1, 4)
    options = {
        "game": meadow(rng.choice(["", "Timeout limit=2 win=True", "Timeout limit=5 win=False"])),
        "observation": rng.choice(["symbolic", "pixels"]),
        "max_episode_steps": [None, -1, 1, 2, 3, 6][seed % 6],
        "max_ticks": rng.choice([None, 2, 3, 9]),
        "win_reward": rng.choice([0, 1]),
    }
    ours = gymnasium.make_vec(ID, count, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, count, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(ours, VgdlVectorEnv)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)

    def both(method, *arguments, **keywords):
        one, other = (getattr(env, method)(*arguments, **copy.deepcopy(keywords)) for env in (ours, theirs))
        assert data_equivalence(one, other, exact=True)
        return one

    both("reset", seed=seed)
    for _ in range(60):
        _, _, terminated, truncated, _ = both("step", np.array(rng.choices(range(6), k=count)))
        mask = (terminated | truncated) & (mode is AutoresetMode.DISABLED)
        mask[rng.randrange(count)] |= rng.random() < 0.1
        if mask.any():
            level = rng.choice([{}, {"level": 1}])
            both("reset", seed=rng.choice([None, 7]), options={"reset_mask": mask, **level})
        ours = pickle.loads(pickle.dumps(ours)) if rng.random() < 0.02 else ours


def test_too_many_objects_truncate_and_decide_nothing(arcade):
    game = arcade(
        "wAgw",
        sprites=["germ > SpawnPoint stype=germ2", "germ2 > Immovable"],
        mapping=["g > germ"],
        rules=["germ germ2 > cloneSprite"],
    )
    env = VgdlEnv(game, win_reward=1)
    env.reset(seed=0)
    while not any((last := env.step(Action.NIL))[2:4]):
        pass
    assert last[1:] == (0, False, True, {"result": "ongoing", "ending": "too many objects", "score": 0})


def test_states_that_grow_play_alike_in_a_vector(arcade):
    sprites = ["drop > Missile speed=0.01 orientation=RIGHT", "tap > SpawnPoint stype=drop prob=0.8"]
    game = arcade(
        "tA    ", sprites=sprites, mapping=["t > tap"], rules=["drop avatar > nothing scoreChange=1"]
    )
    envs = [gymnasium.make_vec(ID, 3, mode, game=game, max_ticks=120) for mode in (None, "sync")]
    for env in envs:
        env.reset(seed=0)
    for _ in range(200):
        assert data_equivalence(*(env.step([Action.LEFT] * 3) for env in envs), exact=True)
    assert len(envs[0].game_state(2).sprites()) > 50


def test_a_vector_environment_saves_pickles_and_renders(meadow):
    env = VgdlVectorEnv(meadow(), 3, render_mode="rgb_array")
    actions = np.random.default_rng(0).integers(6, size=(30, 3))
    env.reset(seed=0)
    snapshot, twin = env.save(), pickle.loads(pickle.dumps(env))
    expected = list(map(env.step, actions))
    env.restore(snapshot)
    for other in (env, twin):
        assert data_equivalence(list(map(other.step, actions)), expected, exact=True)
    assert [frame.shape for frame in env.render()] == [(192, 240, 3)] * 3


@pytest.mark.parametrize(
    ("game", "options", "message"),
    [
        ("tank-duel", {}, "use ludolab.envs.VgdlParallelEnv"),
        ("pig", {}, "use ludolab.envs.SgdlEnv"),
        ("meteor-run", {"levels": [0]}, "Did you mean 'level'"),
        ("meteor-run", {"observation": "rgb"}, "'symbolic' or 'pixels'"),
        ("meteor-run", {"shape": (2, 2)}, r"at least \(\d+, \d+\) to hold every level"),
        ("meteor-run", {"shape": "20x20"}, "rows, columns"),
        ("meteor-run", {"max_ticks": 0}, "max_ticks"),
        ("meteor-run", {"render_mode": "ansi"}, "rgb_array"),
    ],
)
def test_wrong_options_are_explained(game, options, message):
    with pytest.raises(ludolab.UsageError, match=message):
        VgdlEnv(game, **options)


def test_wrong_steps_are_refused_and_change_nothing(meadow):
    single, vector = VgdlEnv(meadow()), VgdlVectorEnv(meadow(), 2)
    for env, idle, wrong in (
        (single, np.array(0), [6, -1, 1.0, "UP", None]),
        (vector, [0, 0], [[0, 6], [-1, 0], [0.0, 1.0], [0], 0]),
    ):
        with pytest.raises(ResetNeeded):
            env.step(idle)
        env.reset(seed=0)
        before = env.save()
        for action in wrong:
            with pytest.raises(ludolab.UsageError):
                env.step(action)
        with pytest.raises(ludolab.UsageError, match="level"):
            env.reset(options={"level": 2})
        assert env.save() == before
        env.step(idle)


def test_the_example_learns(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "q_learning.py"))
    at_random, learned = example["main"]()
    assert learned.low > at_random.high + 0.3
    assert "learned" in capsys.readouterr().out


def test_the_manuals_first_example_prints_what_it_shows(capsys):
    page = (Path(__file__).parents[2] / "docs" / "reinforcement-learning.md").read_text(encoding="utf-8")
    program, output = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:2]
    exec(program, {})
    assert capsys.readouterr().out == output


def test_a_score_that_is_not_a_number_is_a_fault(meadow):
    scores, game = iter([0.0, 2.0, float("nan")]), ludolab.load(meadow(), level=0)
    score = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_int64] * 3)(lambda game, state, seat: next(scores))
    game.levels[0].model.score = ctypes.cast(score, ctypes.c_void_p).value
    env = VgdlEnv(game, win_reward=10)
    env.reset(seed=0)
    assert env.step(Action.RIGHT)[1] == 2
    would_win = env.step(Action.RIGHT)
    assert would_win[1:] == (0, False, True, {"result": "ongoing", "ending": "rule fault", "score": 2})
