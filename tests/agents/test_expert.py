"""The expert, trained for a moment on small games whose best play is known."""

import io
import json
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sgdl.test_properties import Author

import ludolab
from ludolab.agents.expert import cache, training
from ludolab.agents.expert.agent import Expert
from ludolab.agents.expert.weights import DenseWeights, Weights
from ludolab.core.faults import FaultError
from ludolab.core.progress import Cancelled, Progress

# Whoever leaves a multiple of `most + 1` wins, so the first player does by taking 21 mod (most + 1).
NIM = """
stones = 21
most = 3
action take(n: 1..4 where n <= min(most, stones))
    stones -= n
    if stones == 0
        win
"""


@pytest.fixture(autouse=True)
def little_effort(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "EFFORTS", {"quick": 5e4, "default": 5e5, "thorough": 2e6})
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(cache, "_recent", {})


def share(game, player, rival, episodes=100):
    tables = (
        ludolab.simulate(game, seated, episodes=episodes) for seated in ([player, rival], [rival, player])
    )
    results = np.concatenate([table[f"result_{seat}"] for seat, table in enumerate(tables)])
    return (results == "win").mean() + (results == "draw").mean() / 2


def wins_as_first(game, player):
    return (ludolab.simulate(game, [player, "solved"], episodes=40)["result_0"] == "win").mean()


def test_it_learns_perfect_play_and_a_warm_start_follows_an_edit():
    game = ludolab.load(NIM)
    expert, edited = ludolab.train(game), game.with_values({"most": 4})
    assert wins_as_first(game, expert.fast) > 0.9 > 0.1 > wins_as_first(edited, expert.fast)
    assert wins_as_first(edited, ludolab.train(edited, start=expert, effort="thorough").fast) > 0.9


def test_levels_rise_from_novice_to_expert():
    expert = ludolab.train("tic-tac-toe", effort="thorough")
    novice, best = (share("tic-tac-toe", expert.at(level), "solved") for level in ("novice", "expert"))
    assert novice < 0.4 < 0.48 < best
    assert expert.record.variety.value > 0.5


def test_it_weighs_chance():
    game = ludolab.load("pig", set={"goal": 30})
    assert (
        share(game, ludolab.train(game).fast, "solved", 2000)
        > 0.46
        > share(game, "aggressive", "solved", 2000)
    )


def test_it_waits_for_a_late_reward_that_costs_score():
    game = ludolab.load("""
        limit 24 turns, highest score wins
        player
            points = 0
            mills = 0
            action cash
                points += 1 + 2 * mills
            action invest
                points -= 1
                mills += 1
        score points
    """)
    assert share(game, "expert-fast", "aggressive", 20) == 1


@pytest.mark.parametrize(("players", "seat"), [(1, 0), (3, 0), (3, 2)])  # self-play never wins from the last
def test_it_plays_alone_and_among_several(players, seat):
    game = ludolab.load(f"""
        players {players}
        limit {4 * players} turns
        player
            total = 0
            action add(n: 1..4)
                total += n
        win when total == 15
    """)

    def wins(agent):
        seated = [agent if one == seat else "random" for one in range(players)]
        return (ludolab.simulate(game, seated, episodes=400)[f"result_{seat}"] == "win").mean()

    assert wins("expert") > (0.9 if seat == 0 else wins("mcts"))


def test_results_depend_on_the_seed_alone():
    def content(seed, workers):
        return training.train(
            ludolab.load("duel"), seed, "quick", None, workers, Progress(), id
        ).file_content()

    assert content(1, 1) == content(1, 2) != content(2, 1)


def test_it_trains_once_and_a_damaged_cache_is_made_again(monkeypatch, tmp_path):
    first = ludolab.simulate(NIM, "expert", episodes=20)
    [file] = (tmp_path / "cache/experts").iterdir()
    with monkeypatch.context() as patched:
        patched.delattr(training, "train")
        cache._recent.clear()
        assert ludolab.simulate(NIM, "expert", episodes=20, workers=1).equals(first)
        assert ludolab.simulate(NIM, "planner@20000", episodes=2)["agent_0"][0] == "planner@20000"
    file.write_bytes(file.read_bytes()[:100])
    cache._recent.clear()
    assert ludolab.simulate(NIM, "expert", episodes=20).equals(first)


def test_a_saved_or_pickled_expert_plays_the_same(run, write, tmp_path):
    rules = write("nim.sgdl", NIM)
    status, output, _ = run("train", rules, "--out", tmp_path / "out", "--json", "--probe")
    report = json.loads(output)
    assert (status, len(report["curve"])) == (0, 7)
    assert report["exploitability"]["low"] <= 0.05
    expected = ludolab.simulate(rules, ["expert", "random"], actions=True)
    for agent in (tmp_path / "out/expert.npz", pickle.loads(pickle.dumps(ludolab.train(rules).at("expert")))):
        assert ludolab.simulate(rules, [agent, "random"], actions=True).equals(expected)
    status, _, error = run("train", rules, "--from", tmp_path / "out/expert.npz", "--out", tmp_path / "out")
    assert (status, "it is an input" in error) == (1, True)


def test_the_probe_finds_the_weakness_of_a_poor_player():
    game, scales = ludolab.load(NIM), ludolab.train(NIM, effort="quick").at("expert").levels["expert"].scales
    poor = Expert("nim", "expert iteration", {"expert": replace(Weights.untrained(), scales=scales)})
    gained, usual = training.probe(game, poor, 0, "thorough", 1, Progress())
    assert gained.mean > 0.8 > 0.6 > usual.mean


def repacked(content, **changes):
    arrays = dict(np.load(io.BytesIO(content))) | changes
    np.savez(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


def test_a_damaged_file_is_a_clear_error(tmp_path):
    content, rng = ludolab.train(NIM, effort="quick").files()["expert.npz"], np.random.default_rng(0)
    newer = np.frombuffer(b'{"format": "ludolab expert", "version": 2}', np.uint8)
    indices = np.load(io.BytesIO(content))["expert.row_indices"]
    middle = zipfile.ZipFile(io.BytesIO(content)).getinfo("expert.rows.npy").header_offset + 200
    cases = [
        (b"", "damaged"),
        (content[:-30], "damaged"),
        (content[:middle] + rng.bytes(8) + content[middle + 8 :], "damaged"),
        (pickle.dumps({}), "damaged"),
        (repacked(content, **{"expert.row_indices": indices + 2**20}), "damaged"),
        (repacked(content, **{"expert.scales": np.array([{}], object)}), "damaged"),
        (repacked(content, about=newer), "version 2"),
    ]
    for damaged, words in cases:
        (tmp_path / "expert.npz").write_bytes(damaged)
        with pytest.raises(ludolab.InputError, match=words):
            ludolab.simulate(NIM, tmp_path / "expert.npz")


def test_a_stopped_training_keeps_its_last_checkpoint():
    class Impatient(Progress):
        def advance(self, amount=1):
            super().advance(amount)
            self.stop.raised = self.done > 0.7 * self.total

    game = ludolab.load(NIM)
    with pytest.raises(Cancelled):
        ludolab.train(game, progress=Impatient())
    assert wins_as_first(game, cache.checkpoint_path(game, 0, "default", None)) > 0.9


def test_what_it_cannot_learn_is_refused():
    with pytest.raises(ludolab.UsageError, match="arcade game"):
        ludolab.simulate("frogger", "expert")
    with pytest.raises(FaultError, match="divided by 0"):
        ludolab.train("n = 0\naction go\n    n = 1 mod n\n    win\n")


@pytest.mark.parametrize("seed", range(8))
def test_it_plays_legally_in_a_random_game(seed):
    game = ludolab.load(Author(seed).game())
    try:
        expert = ludolab.train(game, effort="quick")
    except FaultError:
        return
    for row in ludolab.simulate(game, expert, episodes=2, budget=100, max_ticks=40, actions=True).to_dicts():
        materials = [row[f"material_{seat}"] for seat in range(game.players)]
        state = game.start(row["seed"], materials)
        for action in row["actions"]:
            state.step(action)


def test_it_sees_pieces_that_nobody_owns_once_they_change():
    # The last to lay a tile wins, and a tile blocks the cells beside it. Only the tiles tell what is left.
    game = ludolab.load("""
        board square 9 by 1
        class Tile
        action lay(spot: cell where empty(spot) and not any(cell at sides from spot where not empty(it)))
            create Tile at spot for none
        at turn start
            if not any(spot: cell where empty(spot) and not any(cell at sides from spot where not empty(it)))
                lose
    """)
    assert wins_as_first(game, ludolab.train(game).fast) > 0.9


def test_search_proves_what_the_network_does_not_know():
    game = ludolab.load(NIM)
    untrained = Expert("nim", "expert iteration", {"expert": Weights.untrained()})
    assert wins_as_first(game, untrained.at("expert", 2000)) == 1
    assert wins_as_first(game, untrained.at("expert-fast")) < 0.1


def test_it_learns_how_often_to_bluff():
    expert = ludolab.train("kuhn-poker", effort="thorough")
    assert ludolab.exploitability("kuhn-poker", expert, samples=4000).value < 0.05


def test_it_mixes_its_simultaneous_moves():
    # A win with rock pays double, so the only safe mix is a quarter rock, half paper and a quarter scissors.
    game = ludolab.load("""
        turn all at once
        player
            sign = 0
        action show(n: 0..2)
            sign = n
        after each action
            for each player where (sign - opponent.sign + 3) mod 3 == 1
                win
            draw
        define stake = 0 if sign == opponent.sign else 2 if sign + opponent.sign == 2 else 1
        payoff stake if won else -stake, zero sum
    """)
    assert ludolab.exploitability(game, "random", samples=4000).value > 0.25
    assert ludolab.exploitability(game, ludolab.train(game, effort="thorough"), samples=4000).value < 0.1


@pytest.mark.parametrize("name", ["expert-fast", "alpha-beta@300"])
def test_neither_seat_of_a_simultaneous_mirror_image_game_plays_better(name):
    def first_share(agents):
        results = ludolab.simulate("goofspiel", agents, episodes=2000, effort="quick")["result_0"]
        return (results == "win").mean() + (results == "draw").mean() / 2

    assert first_share(name) == pytest.approx(0.5, abs=0.06)
    assert first_share([name, "random"]) == pytest.approx(1 - first_share(["random", name]), abs=0.06)


def test_it_looks_ahead_in_a_cooperative_game_with_hidden_hands():
    expert = ludolab.train("rope-team", effort="thorough")
    assert (ludolab.simulate("rope-team", expert, episodes=100)["result_0"] == "win").mean() > 0.6


def test_a_judge_is_the_expert_of_the_same_work_without_its_curve():
    game = ludolab.load("tic-tac-toe")
    named, judge = (cache.trained(game, effort=effort) for effort in ("quick", training.EFFORTS["quick"]))
    assert named.curve and not judge.curve
    assert np.array_equal(named.levels["expert"].rows, judge.levels["expert"].rows)
    with pytest.raises(ludolab.LudolabError, match="there is no effort"):
        ludolab.train(game, effort=5e4)


def test_blending_moves_a_share_of_the_way_except_where_a_slot_has_a_new_owner():
    mean, latest = DenseWeights(Weights.untrained()), DenseWeights(Weights.untrained())
    latest.rows[7], latest.row_sums[7] = 2, 1
    latest.scalars[-2:], latest.signatures[-1] = 4, 9
    mean.blend(latest, 0.25)
    assert (mean.rows[7] == 0.5).all()
    assert (mean.scalars[-2:].tolist(), mean.signatures[-2:].tolist()) == ([1, 4], [0, 9])
