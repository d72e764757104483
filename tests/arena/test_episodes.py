import pickle
import threading
import time

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import ludolab
from ludolab.agents import agent
from ludolab.arena.episodes import AgentError, Series, play
from ludolab.arena.tracing import recordings, trace
from ludolab.core.progress import Cancelled, Progress


@pytest.mark.parametrize("name", ["random", "mcts@50", "planner@50"])
def test_the_table_does_not_depend_on_the_workers(name):
    tables = [
        ludolab.simulate(
            "space-invaders", name, episodes=7, max_ticks=60, actions=True, seed=3, workers=workers
        )
        for workers in (1, 2, 5)
    ]
    assert_frame_equal(tables[0], tables[1])
    assert_frame_equal(tables[0], tables[2])
    assert tables[0]["actions"].n_unique() == 7


def test_a_series_can_be_extended():
    game, seated = ludolab.load("space-invaders"), (agent("random"),)
    whole = play([Series(game, seated, 9, seed=5)])
    assert_frame_equal(whole.tail(5), play([Series(game, seated, 5, seed=5, first=4)]))
    assert whole["level"].to_list() == [episode % len(game.levels) for episode in range(9)]


def test_an_episode_that_is_cut_short_is_not_a_loss(corridor):
    row = ludolab.simulate(corridor, "do-nothing", episodes=1, max_ticks=20).row(0, named=True)
    assert (row["ticks"], row["ending"], row["result_0"]) == (20, "cut short", "ongoing")


def test_the_games_own_time_out_is_waited_for(arcade):
    game = arcade("A ", sprites=["avatar > MovingAvatar"], endings=["Timeout limit=1000 win=True"])
    row = ludolab.simulate(game, "do-nothing", episodes=1).row(0, named=True)
    assert (row["ticks"], row["ending"], row["result_0"]) == (1001, "timed out", "win")


def test_an_agent_cannot_foresee_the_real_games_chance(arcade):
    game = arcade(
        "A    \n" + "     \n" * 3 + "    m",
        sprites=["moth > RandomNPC", "avatar > MovingAvatar"],
        mapping=["m > moth"],
        rules=["moth EOS > stepBack"],
        endings=["Timeout limit=400 win=True"],
    )
    seen, foreseen = [], []

    def seer(state):
        seen.append(sorted(state.sprites()))
        state.step("NIL")
        foreseen.append(sorted(state.sprites()))
        return "NIL"

    ludolab.simulate(game, seer, episodes=1)
    right = sum(guess == truth for guess, truth in zip(foreseen, seen[1:], strict=False))
    assert 0.15 < right / 400 < 0.45  # a moth has four ways to go


def test_an_agents_exception_reaches_the_caller(corridor):
    with pytest.raises(AgentError, match="ZeroDivisionError") as caught:
        ludolab.simulate(corridor, lambda state: 1 // 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_cancelling_stops_a_run_that_would_take_hours():
    progress = Progress()

    def cancel_once_under_way():
        while not progress.done:
            time.sleep(0.01)
        progress.cancel()

    threading.Thread(target=cancel_once_under_way, daemon=True).start()
    with pytest.raises(Cancelled):
        ludolab.simulate("space-invaders", "mcts", episodes=1_000_000, max_ticks=20, progress=progress)


def test_a_trace_retells_the_episode(corridor):
    table = ludolab.simulate(corridor, lambda state: "RIGHT", episodes=1, actions=True)
    traced = trace(recordings(corridor, table)[0])
    assert traced.places[:, 0].tolist() == [11, 12, 13, 14, 15, 16]
    assert traced.scores[:, 0].tolist() == [0, 0, 0, 0, 0, 1]
    fired = [rule.line for rule, counts in zip(corridor.rules, traced.fired, strict=True) if counts.any()]
    assert fired == [11, 14]


def test_games_and_states_pickle():
    state = ludolab.load("space-invaders").start(seed=4)
    for _ in range(30):
        state.step("USE")
    twin = pickle.loads(pickle.dumps(state))
    for _ in range(40):
        state.step("LEFT")
        twin.step("LEFT")
    assert (twin.sprites(), twin.scores) == (state.sprites(), state.scores)


@pytest.mark.parametrize("wrong", [{"episodes": 0}, {"max_ticks": -1}, {"workers": 0}, {"budget": 0}])
def test_wrong_sizes_are_refused(corridor, wrong):
    with pytest.raises(ludolab.UsageError):
        ludolab.simulate(corridor, "mcts", **wrong)


def test_a_header_outlives_its_state():
    game = ludolab.load("duel")
    headers = [game.start(materials=[index, 0]).header for index in range(10)]
    assert [header.materials[0] for header in headers] == list(range(10))


def test_numpy_integers_serve_as_seeds_and_materials():
    game = ludolab.load("duel")
    state = game.start(np.int64(3), [np.int64(2), np.int32(5)])
    assert state.header.materials[:2] == [2, 5]
    assert state.copy(np.int64(2)).header.chance.state == state.copy(2).header.chance.state
