import pickle
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import ludolab
from ludolab.envs import SgdlEnv, SgdlParallelEnv, VgdlParallelEnv
from ludolab.vgdl.game import Action

OWN_GAMES = Path(__file__).parents[1] / "sgdl" / "games"

pytestmark = pytest.mark.filterwarnings(
    "ignore:Action mask numpy array is all zeros"
)  # once the game is over


def play(env, rng, steps=10**6):
    """What each agent sees in turn, under random play."""
    for agent in env.agent_iter(steps):
        observation, _, terminated, truncated, _ = last = env.last()
        yield agent, *last
        env.step(None if terminated or truncated else rng.choice(observation["action_mask"].nonzero()[0]))


def named(env, agent):
    return dict(zip(env.features, env.observe(agent)["observation"], strict=True))


@pytest.mark.parametrize("observation", ["symbolic", "pixels"])
def test_the_parallel_checks_pass(observation):
    parallel_api_test(VgdlParallelEnv("tank-duel", observation=observation, max_ticks=30), 40)
    parallel_seed_test(lambda: VgdlParallelEnv("tank-duel", observation=observation), 20)


def test_each_player_sees_its_own_side(meadow):
    env = VgdlParallelEnv(meadow(players=2), level=0, win_reward=10)
    observations, _ = env.reset()
    own, other = (env.features.index(f"{whose} position") for whose in ("own", "other"))
    first, second = observations.values()
    assert np.array_equal(first[own], second[other]) and np.array_equal(first[other], second[own])
    actions = {
        agent: Action.RIGHT if seen[own, 1, 1] else Action.LEFT for agent, seen in observations.items()
    }
    snapshot, twin = env.save(), pickle.loads(pickle.dumps(env))
    _, rewards, terminations, truncations, infos = outcome = env.step(actions)
    assert (rewards, env.agents) == ({"player_0": 14, "player_1": -10}, [])
    assert all(terminations.values()) and not any(truncations.values())
    assert [info["result"] for info in infos.values()] == ["win", "loss"]
    assert data_equivalence(env.restore(snapshot), observations)
    assert data_equivalence(env.step(actions), outcome) and data_equivalence(twin.step(actions), outcome)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("tic-tac-toe", {}),
        ("pig", {}),
        ("duel", {}),
        ("duel", {"actions": "parts"}),
        ("guilds", {}),
        ("tactics", {"max_ticks": 30}),
        ("rune-wars", {"observation": "pixels", "max_ticks": 10}),
        ("leduc-poker", {}),
        ("goofspiel", {}),
        (OWN_GAMES / "battler.sgdl", {"actions": "parts", "max_ticks": 30}),
        (OWN_GAMES / "wolves.sgdl", {"set": {"players": 8}}),
        (OWN_GAMES / "patience.sgdl", {}),
        (OWN_GAMES / "scouts.sgdl", {"observation": "pixels", "max_ticks": 10}),
    ],
)
def test_the_turn_based_checks_pass(game, options):
    api_test(SgdlEnv(game, **options), 60)
    seed_test(lambda: SgdlEnv(game, **options), 20)


def test_whole_actions_are_the_games_own():
    env, state = SgdlEnv("duel"), ludolab.load("duel").start(seed=4)
    env.reset(seed=4)
    while not state.is_over:
        assert env.agent_selection == f"player_{state.mover}"
        assert env.last()[0]["action_mask"].nonzero()[0].tolist() == state.legal_actions()
        assert not env.observe(f"player_{1 - state.mover}")["action_mask"].any()
        env.step(action := state.legal_actions()[-1])
        state.step(action)
    assert list(env.rewards.values()) == [1 if result == "win" else -1 for result in state.results]
    assert all(env.terminations.values())


@pytest.mark.parametrize("game", ["tactics", "duel", "rune-wars", "hearts", OWN_GAMES / "battler.sgdl"])
def test_parts_reach_each_legal_action_once(game):
    env, rng = SgdlEnv(game, actions="parts"), np.random.default_rng(1)
    assert env.action_space("player_0").n < 300

    def position(state):
        return repr((state.mover, state.view()))

    def outcomes(tick):
        if env.game_state().tick > tick:
            yield position(env.game_state())
            return
        snapshot = env.save()
        for choice in env.last()[0]["action_mask"].nonzero()[0]:
            env.restore(snapshot)
            env.step(choice)
            yield from outcomes(tick)
        env.restore(snapshot)

    env.reset(seed=2)
    for tick in (0, 3, 6):
        for _ in play(env, rng):
            if env.game_state().tick == tick:
                break
        state, expected = env.game_state(), []
        for action in state.legal_actions():
            (after := state.copy()).step(action)
            expected.append(position(after))
        assert sorted(outcomes(tick)) == sorted(expected)


def test_the_parts_chosen_so_far_are_observed():
    env = SgdlEnv("tactics")
    env.reset(seed=0)
    agent = env.agent_selection
    env.step(env.verbs.index("advance"))
    actor = env.last()[0]["action_mask"].nonzero()[0][0]
    env.step(actor)
    seen = named(env, agent)
    assert seen["chosen verb advance"].all() and not seen["chosen verb attack"].any()
    assert np.flatnonzero(seen["chosen part 1 cell"] * seen["own piece"]).tolist() == [actor - len(env.verbs)]
    with pytest.raises(ludolab.UsageError, match="action_mask"):
        env.step(0)


def test_a_board_shows_pieces_cells_and_attributes():
    env = SgdlEnv("tactics", materials=[["Union"], ["Clans"]])
    env.reset(seed=0)
    list(play(env, np.random.default_rng(0), 300))
    state = env.game_state()
    for seat, agent in enumerate(env.possible_agents):
        seen, sides = named(env, agent), {seat: "own", 1 - seat: "enemy", None: "neutral"}
        assert (seen["own piece"] + seen["enemy piece"]).sum() == len(state.pieces())
        things = [("piece", piece, piece.cell) for piece in state.pieces()]
        for holder, thing, cell in things + [("cell", cell, cell) for cell in state.cells()]:
            expected = {f"{holder} {name}": np.float32(value) for name, value in thing.attributes.items()}
            expected |= {thing.kind: 1, f"{sides[thing.owner]} {holder}": 1}
            assert {name: seen[name][cell.y, cell.x] for name in expected} == expected
        assert (seen["enemy gold"] == state.attributes(1 - seat)["gold"]).all()
        assert (seen["own picked Union"] == (seat == 0)).all()


def test_a_game_with_no_board_shows_attributes():
    env = SgdlEnv("duel", materials=[["Knight", "Archer"], ["Knight", "Rogue"]], set={"Archer.health": 13})
    env.reset()
    first, second = named(env, "player_0"), named(env, "player_1")
    assert first["own piece 2 Archer"] == second["enemy piece 2 Archer"] == 1
    assert first["own piece 2 health"] == second["enemy piece 2 health"] == 13
    assert [second[f"own piece 2 {name}"] for name in ("Rogue", "execute", "Archer")] == [1, 6, 0]
    assert (first["own piece 1 execute"], first["own picked Archer"], first["own picked Rogue"]) == (0, 1, 0)


def test_maps_of_different_sizes_share_spaces_and_cell_choices(write):
    write("claim_lvl0.txt", "..\n..")
    write("claim_lvl1.txt", "...\n...\n...")
    rules = """
        board square
        players 3
        limit 3 turns
        class Flag
        player
            action plant(spot: cell where empty(spot))
                create Flag at spot
        lose when count(own Flag) == 1 and count(Flag) == 1
        """
    for level in (0, 1):
        env = SgdlEnv(write("claim.sgdl", rules), level=level)
        assert (env.state_space.shape[1:], env.action_space("player_0").n) == ((3, 3), len(env.verbs) + 9)
        env.reset()
        env.step(env.verbs.index("plant"))
        env.step(len(env.verbs) + 4)
        assert np.argwhere(named(env, "player_0")["Flag"]).tolist() == [[1, 1]]
        ends = [step for step in play(env, np.random.default_rng(0)) if step[3] or step[4]]
        assert [(agent, *rest) for agent, _, *rest, _ in ends] == [
            ("player_0", -1, True, False),  # out at once, while the others play on
            ("player_1", 0, True, False),
            ("player_2", 0, True, False),
        ]


def last_steps(env):
    """Each agent's reward, flags, result and ending, in the order in which the agents leave."""
    env.reset(seed=0)
    steps = play(env, np.random.default_rng(0))
    return [
        (agent, reward, terminated, truncated, info["result"], info["ending"])
        for agent, _, reward, terminated, truncated, info in steps
        if terminated or truncated
    ]


COUNTER = """
    players {players}
    limit 3 turns, highest score wins
    score total
    player
        total = 0
        action add
            total += 1
    {rest}
    """


def counter(write, players=2, rest="", **options):
    return SgdlEnv(write("counter.sgdl", COUNTER.format(players=players, rest=rest)), **options)


@pytest.mark.parametrize("max_ticks", [None, 3])
def test_the_games_own_limit_terminates(write, max_ticks):
    assert last_steps(counter(write, max_ticks=max_ticks)) == [
        ("player_0", 1, True, False, "win", "timed out"),
        ("player_1", -1, True, False, "loss", "timed out"),
    ]


def test_max_ticks_truncates_all_but_a_player_who_is_out(write):
    assert last_steps(counter(write, players=3, rest="lose when total == 1", max_ticks=1)) == [
        ("player_0", -1, True, False, "loss", "finished"),
        ("player_1", 0, False, True, "ongoing", "cut short"),
        ("player_2", 0, False, True, "ongoing", "cut short"),
    ]


@pytest.mark.parametrize(
    "rules",
    [
        "action go\n    n += 1\n    repeat 1000000000 times\n        n = 3 - n",  # in an effect
        "action go(a: 1..999, b: 1..999)",  # while listing the actions
        "action go\nat game start\n    require n > 0",  # in the set-up
    ],
)
def test_a_rule_fault_truncates_and_decides_nothing(write, rules):
    env = SgdlEnv(write("faulty.sgdl", f"n = 0\nscore n\nlimit 9 turns\n{rules}"), score_reward=1)
    assert last_steps(env) == [
        (agent, 0, False, True, "ongoing", "rule fault") for agent in env.possible_agents
    ]


def test_as_many_numbers_as_cells_are_not_taken_for_cells(write):
    write("count_lvl0.txt", "..\n..")
    write("count_lvl1.txt", "...\n...")
    rules = """
        board square
        limit 3 turns
        player
            total = 0
            action add(amount: 1..4)
                total += amount
        """
    env = SgdlEnv(write("count.sgdl", rules), level=0)
    env.reset()
    env.step(env.verbs.index("add"))
    assert (env.last()[0]["action_mask"].nonzero()[0] - len(env.verbs)).tolist() == [0, 1, 2, 3]


def test_a_pickle_plays_on_alike_from_the_middle_of_an_action():
    env = SgdlEnv("tactics", render_mode="ansi")
    env.reset(seed=1)
    env.step(env.verbs.index("advance"))
    twin = pickle.loads(pickle.dumps(env))
    assert data_equivalence(*(list(play(one, np.random.default_rng(0), 40)) for one in (env, twin)))
    assert "gold" in env.render() and env.render() == twin.render()


@pytest.mark.parametrize(
    "game", ["leduc-poker", "hearts", OWN_GAMES / "wolves.sgdl", OWN_GAMES / "fireworks.sgdl"]
)
def test_each_agents_rewards_add_up_to_its_payoff(game):
    env, rng = SgdlEnv(game), np.random.default_rng(0)
    for seed in range(6):
        env.reset(seed=seed)
        totals = dict.fromkeys(env.possible_agents, 0)
        for agent, _, reward, *_ in play(env, rng):
            totals[agent] += reward
        assert tuple(totals.values()) == env.game_state().payoffs


def test_a_player_who_is_out_still_wins_with_the_team(write):
    rest = "teams 1, 3 against 2\n    lose when total == 1 and player.number < 3"
    assert [(agent, reward) for agent, reward, *_ in sorted(last_steps(counter(write, 3, rest)))] == [
        ("player_0", 1),
        ("player_1", -1),
        ("player_2", 1),
    ]


def test_a_secret_score_is_paid_at_the_end(write):
    rules = """
        limit 4 turns
        player
            total = 0..9, seen by owner
        action add
            total += 1
        score total - 2 * opponent.total
        """
    env = SgdlEnv(write("secret.sgdl", rules), score_reward=1, win_reward=0)
    env.reset()
    assert [reward for _, _, reward, *_ in play(env, np.random.default_rng(0))] == [0, 0, 0, 0, -2, -2]


@pytest.mark.parametrize("game", ["goofspiel", "tic-tac-toe", "mutiny"])
def test_the_parallel_checks_pass_on_sgdl(game):
    parallel_api_test(SgdlParallelEnv(game), 60)


def test_a_parallel_episode_is_the_game_itself():
    env, rng = SgdlParallelEnv("goofspiel"), np.random.default_rng(0)
    seen, _ = env.reset(seed=4)
    state, snapshot = env.game_state(), env.save()
    with pytest.raises(ludolab.UsageError, match="player_1"):
        env.step({"player_0": state.legal_actions(0)[0]})
    while env.agents:
        legal = {agent: seen[agent]["action_mask"].nonzero()[0].tolist() for agent in env.agents}
        assert list(legal.values()) == [state.legal_actions(seat) for seat in state.movers]
        actions = {agent: int(rng.choice(choices)) for agent, choices in legal.items()}
        seen, rewards, terminated, *_ = env.step(actions)
        state.step(*actions.values())
    assert all(terminated.values())
    assert list(rewards.values()) == list(state.payoffs)
    assert env.restore(snapshot)["player_1"]["action_mask"].sum() == 13
