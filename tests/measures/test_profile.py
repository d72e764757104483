import math

import numpy as np
import polars as pl
import pytest

from ludolab.measures.estimates import Estimate
from ludolab.measures.profile import action_entropy, agent_profiles, skill_edges, with_normalised_scores


def trials(**agents):
    """Each agent's (result, score) in each playthrough."""
    rows = [
        (name.replace("_", "-"), 0, episode, result, float(score), "finished", 9)
        for name, played in agents.items()
        for episode, (result, score) in enumerate(played)
    ]
    columns = ["agent", "seat", "episode", "result", "score", "ending", "ticks"]
    return with_normalised_scores(pl.DataFrame(rows, columns, orient="row"), ["do-nothing", "random", "mcts"])


def test_scores_are_scaled_within_each_playthrough_by_the_reference_agents():
    table = trials(
        random=[("loss", 2), ("loss", 5), ("loss", 0)],
        mcts=[("loss", 10), ("loss", 5), ("win", 0)],
        other=[("loss", 4), ("loss", 99), ("loss", -3)],
    )
    assert table["normalised"].to_list() == [0, 0.5, 0, 1, 0.5, 1, 0.25, 1, 0]


def profiles(table):
    return agent_profiles(table, dict.fromkeys(table["agent"], Estimate.exactly(0)))


def test_entropy_of_three_uniform_actions_in_base_five():
    assert action_entropy(np.full((4, 3), 7), 5).value == pytest.approx(math.log(3, 5))
    assert action_entropy(np.zeros((4, 0), int), 5).value == 0


def test_skill_is_chiefly_the_gap_in_wins_over_the_better_baseline():
    table = trials(
        do_nothing=[("win", 0), ("loss", 0)], random=[("loss", 10)] * 2, mcts=[("win", 30), ("win", 30)]
    )
    assert skill_edges(profiles(table))["mcts"].value == pytest.approx(0.8 * 0.5 + 0.2 * 20 / 50)


def test_a_one_point_edge_is_little_skill():
    table = trials(random=[("loss", 0)] * 10, mcts=[("loss", 1)] * 10)
    assert skill_edges(profiles(table))["mcts"].value < 0.02
