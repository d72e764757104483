"""Steps a second through Gymnasium and PettingZoo, under random play with resets. CPU time, one core.

Give the paths of VGDL games to time those instead of the bundled ones: each is played on its level 0.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import numpy as np

from ludolab.envs import SgdlEnv, VgdlParallelEnv
from ludolab.report.text import text_table

ID = "ludolab.envs:ludolab/VGDL-v0"
ARCADE = ("labyrinth", "meteor-run", "space-invaders")
STRATEGY = ("connect-four", "duel", "tactics", "rock-wars")
WIDTHS = (16, 64, 256, 1024)
SECONDS = 0.5

rng = np.random.default_rng(0)


def rate(play: Callable[[], int]) -> str:
    """`play` takes some steps, and says how many."""
    play()
    steps, began = 0, time.process_time()
    while (spent := time.process_time() - began) < SECONDS:
        steps += play()
    return f"{steps / spent:,.0f}"


def single(game: str, observation: str) -> str:
    env = gymnasium.make(ID, game=game, level=0, observation=observation)
    env.reset(seed=0)

    def play() -> int:
        for action in rng.integers(env.action_space.n, size=1000):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return 1000

    return rate(play)


def vector(game: str, width: int, observation: str) -> str:
    envs = gymnasium.make_vec(ID, width, game=game, level=0, observation=observation)
    envs.reset(seed=0)

    def play() -> int:
        for actions in rng.integers(envs.single_action_space.n, size=(200, width)):
            envs.step(actions)
        return 200 * width

    return rate(play)


def parallel(game: str) -> str:
    env = VgdlParallelEnv(game)
    env.reset(seed=0)

    def play() -> int:
        for actions in rng.integers(env.action_space("player_0").n, size=(1000, 2)):
            env.step(dict(zip(env.agents, actions, strict=True)))
            if not env.agents:
                env.reset()
        return 1000

    return rate(play)


def in_turns(game: str) -> list[str]:
    env = SgdlEnv(game)
    env.reset(seed=0)

    def play() -> int:
        for draw in rng.random(200):
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.reset()
            else:
                legal = observation["action_mask"].nonzero()[0]
                env.step(legal[int(draw * len(legal))])
        return 200

    return [game, f"{env.action_space('player_0').n} ({env.actions})", rate(play)]


def main() -> None:
    rows = [
        [Path(game).stem, seen, single(game, seen), *(vector(game, width, seen) for width in WIDTHS)]
        for game in sys.argv[1:] or ARCADE
        for seen in ("symbolic", "pixels")
    ]
    print(text_table(["Gymnasium", "observation", "make", *(f"make_vec {width}" for width in WIDTHS)], rows))
    rows = [["tank-duel", "6 each", parallel("tank-duel")], *map(in_turns, STRATEGY)]
    print(f"\n{text_table(['PettingZoo', 'actions', 'steps/s'], rows)}")
    print("\nGriddly and VGDLx, the peers with RL interfaces, are not run here.")


if __name__ == "__main__":
    main()
