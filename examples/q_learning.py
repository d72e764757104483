"""Learn to dodge meteors and catch crystals in a few seconds: linear Q-learning, with NumPy alone.

It trains on two levels of the bundled game `meteor-run`, and is tested on a third.
"""

import gymnasium
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ludolab.measures.estimates import Estimate, mean

REACH = 3  # the ship sees so many cells each way
SEEN = ("meteor", "crystal", "wall")
SIZE = len(SEEN) * (2 * REACH + 1) ** 2 + 1
DISCOUNT, LEARNING_RATE, EXPLORATION = 0.9, 0.5, 0.2


def make(count: int, levels: list[int]) -> gymnasium.vector.VectorEnv:
    return gymnasium.make_vec("ludolab.envs:ludolab/VGDL-v0", count, game="meteor-run", level=levels)


def surroundings(envs: gymnasium.vector.VectorEnv, observations: np.ndarray) -> np.ndarray:
    """For each environment: the cells around the ship, and a constant."""
    count, _, _, columns = observations.shape
    ship = observations[:, envs.features.index("own position")].reshape(count, -1).argmax(axis=1)
    planes = observations[:, [envs.features.index(name) for name in SEEN]]
    padded = np.pad(planes, ((0, 0), (0, 0), (REACH, REACH), (REACH, REACH)))
    windows = sliding_window_view(padded, (2 * REACH + 1,) * 2, axis=(2, 3))
    near = windows[np.arange(count), :, ship // columns, ship % columns]
    return np.column_stack((near.reshape(count, -1), np.ones(count)))


def train(count: int = 128, steps: int = 2000) -> np.ndarray:
    envs, rng = make(count, levels=[0, 1]), np.random.default_rng(0)
    actions = envs.single_action_space.n
    weights = np.zeros((SIZE, actions))
    seen, restarting = surroundings(envs, envs.reset(seed=0)[0]), np.zeros(count, bool)
    for _ in range(steps):
        values = seen @ weights
        explores = rng.random(count) < EXPLORATION
        chosen = np.where(explores, rng.integers(actions, size=count), values.argmax(axis=1))
        observations, rewards, terminated, truncated, _ = envs.step(chosen)
        after = surroundings(envs, observations)
        # A truncated episode could have gone on, so only termination cuts off the future.
        targets = rewards + DISCOUNT * (after @ weights).max(axis=1) * ~terminated
        errors = (targets - values[np.arange(count), chosen]) * ~restarting  # a restart is no move
        weights += LEARNING_RATE / count * seen.T @ (errors[:, None] * np.eye(actions)[chosen])
        seen, restarting = after, terminated | truncated
    return weights


def score(weights: np.ndarray | None, count: int = 100) -> Estimate:
    """The mean score of each environment's first episode. With no weights, it plays at random."""
    envs = make(count, levels=[2])
    envs.action_space.seed(1)
    observations, _ = envs.reset(seed=1000)
    scores, playing = np.zeros(count), np.ones(count, bool)
    while playing.any():
        if weights is None:
            chosen = envs.action_space.sample()
        else:
            chosen = (surroundings(envs, observations) @ weights).argmax(axis=1)
        observations, rewards, terminated, truncated, _ = envs.step(chosen)
        scores += rewards * playing
        playing &= ~(terminated | truncated)
    return mean(scores)


def main() -> tuple[Estimate, Estimate]:
    at_random, learned = score(None), score(train())
    print(f"Score on the unseen level: random {at_random:.1f}, learned {learned:.1f}")
    return at_random, learned


if __name__ == "__main__":
    main()
