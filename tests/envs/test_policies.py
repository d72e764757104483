import pickle
import zlib

import numpy as np
import pytest

import ludolab
from ludolab.envs import SgdlEnv, VgdlEnv, VgdlParallelEnv, VgdlVectorEnv


def fussy(observation):
    """A policy that any difference in what it sees would throw off."""
    if not isinstance(observation, dict):
        return zlib.crc32(observation.tobytes()) % 6
    allowed = observation["action_mask"].nonzero()[0]
    return allowed[zlib.crc32(observation["observation"].tobytes()) % len(allowed)]


@pytest.mark.parametrize("observation", ["symbolic", "pixels"])
def test_a_policy_plays_unseen_levels_as_it_would_in_the_environment(observation):
    agent = VgdlVectorEnv("meteor-run", 2, level=1, observation=observation).agent(fussy)
    agent = pickle.loads(pickle.dumps(agent))
    episodes = ludolab.simulate("meteor-run", agent, episodes=3, max_ticks=60, actions=True, workers=2)
    env = VgdlEnv("meteor-run", observation=observation)
    for level, seed, name, actions in episodes["level", "seed", "agent_0", "actions"].rows():
        assert name == "fussy"
        seen, _ = env.reset(seed=seed, options={"level": level})
        for action in actions:
            assert action == fussy(seen)
            seen = env.step(action)[0]


def test_a_policy_sees_its_own_side(meadow):
    env = VgdlParallelEnv(path := meadow(players=2), level=0)
    seen = {}

    def watch(observation, seat):
        seen[f"player_{seat}"] = observation
        return 0

    ludolab.simulate(path, env.agent(watch), episodes=1, max_ticks=1)
    assert all(np.array_equal(seen[agent], first) for agent, first in env.reset()[0].items())


@pytest.mark.parametrize(("game", "materials"), [("tactics", [0, 1]), ("connect-four", None)])
def test_a_policy_makes_whole_moves_in_a_game_of_turns(game, materials):
    env = SgdlEnv(game, materials=materials)
    episodes = ludolab.simulate(
        game, env.agent(fussy), episodes=1, max_ticks=7, actions=True, materials=materials
    )
    env.reset(seed=episodes["seed"][0], options={"level": 0})
    expected = env.game_state()
    for action in episodes["actions"][0]:
        expected.step(action)
    while env.game_state().tick < expected.tick:
        env.step(fussy(env.last()[0]))
    assert env.game_state().pieces() == expected.pieces()


def test_a_policy_is_named_on_the_command_line(write, monkeypatch):
    bot = write(
        "trained.py", "from ludolab.envs import VgdlEnv\nbot = VgdlEnv('meteor-run').agent(lambda seen: 2)"
    )
    monkeypatch.chdir(bot.parent)
    episodes = ludolab.simulate("meteor-run", "trained:bot", episodes=1, max_ticks=2, actions=True)
    assert episodes["agent_0", "actions"].row(0) == ("trained:bot", [2, 2])


def test_a_policy_is_refused_what_it_cannot_see(meadow, write):
    agent = VgdlEnv(path := meadow()).agent(fussy)
    with pytest.raises(ludolab.UsageError, match="other rules"):
        ludolab.simulate("meteor-run", agent)
    with pytest.raises(ludolab.UsageError, match=r"shape=\(4, 7\)"):
        ludolab.simulate(ludolab.load(path, level=write("wide.txt", "A.....c")), agent)
