import pytest

import ludolab
from ludolab.agents import agent
from ludolab.evaluation.effort import DEFAULT, Trainee
from ludolab.evaluation.judges import training_amounts
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer, affordable_budget

# Random play resigns at once, and a greedy player never does.
STALLING = """players 2
limit 4000 turns
player
    points = 0
action earn
    points += 1
action resign
    lose
score {score}
"""


def sizer_of(game):
    return SampleSizer.of(game, RunOptions()).adjusted_for_search(game, RunOptions())


def test_an_agent_whose_episodes_are_long_plays_fewer():
    sizer = sizer_of(ludolab.load(STALLING.format(score="points")))
    assert sizer.ticks(agent("aggressive")) == 4000
    assert sizer.sample(agent("aggressive")).episodes < sizer.sample(agent("random")).episodes / 2


def test_a_costly_score_lowers_the_budget():
    scores = "points", "sum((n * n + points) mod 7 for each n: 1..2000)"
    plain, costly = (
        affordable_budget(ludolab.load(STALLING.format(score=one)), RunOptions()) for one in scores
    )
    assert costly < plain


def test_an_experts_cost_is_counted_so_it_grows_with_its_search_and_never_varies():
    game = ludolab.load("connect-four")
    costs = [
        [sizer_of(game).tick_cost(Trainee("expert", budget, 0, 0.1e6)) for budget in (100, 400)]
        for _ in range(2)
    ]
    assert costs[0] == costs[1]
    assert 2 < costs[0][1] / costs[0][0] < 5


@pytest.mark.parametrize(("name", "amounts"), [("pig", DEFAULT.training), ("tactics", DEFAULT.training[1:])])
def test_a_costly_game_gets_the_long_training_at_once(name, amounts):
    options = RunOptions()
    assert training_amounts(SampleSizer.of(ludolab.load(name), options), options) == list(amounts)
