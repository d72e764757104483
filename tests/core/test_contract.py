"""The parts of the forward model that differ between kinds of game."""

import ctypes
from collections import Counter
from typing import Annotated

import numpy as np
import pytest

import ludolab
from ludolab.agents.lookahead import lead
from ludolab.core.game import Game, State
from ludolab.core.model import FINISHED, LOSS, NO_ACTION, SIMULTANEOUS, WIN, GameType, Header, Model
from ludolab.core.native import entry
from ludolab.core.pointers import array_at
from ludolab.core.records import I64, Record
from ludolab.core.streams import Stream, below
from ludolab.solvers.limits import NotEnumerable, require_enumerable


class Coins(Record):
    header: Header
    shown: Annotated[list[I64], 2]


COINS_BYTES = ctypes.sizeof(Coins)


@entry
def start(_: int, state: Coins) -> None:
    header = state.header
    header.size, header.also_moving = COINS_BYTES, 0b10
    header.tick = header.ending = header.fault = header.mover = header.results[0] = header.results[1] = 0


@entry
def legal(_: int, state: Coins, seat: int, out: int) -> int:
    array_at(out, 2, np.int32)[0], array_at(out, 2, np.int32)[1] = 0, 1
    return 2


@entry
def sample(_: int, state: Coins, seat: int, stream: Stream) -> int:
    return below(stream, 2)


@entry
def step(_: int, state: Coins, action: int) -> None:
    header = state.header
    state.shown[header.mover] = action
    header.tick, header.mover, header.also_moving = header.tick + 1, 1, 0
    if header.tick == 2:
        winner = 0 if state.shown[0] == state.shown[1] else 1
        header.ending, header.results[winner], header.results[1 - winner] = FINISHED, WIN, LOSS


@entry
def score(_: int, state: Coins, seat: int) -> float:
    return 0.0


@entry
def payoff(_: int, state: Coins, seat: int) -> float:
    return (1.0 + state.shown[0]) * (1 if state.header.results[seat] == WIN else -1)


@entry
def resample(_: int, state: Coins, seat: int, stream: Stream) -> None:
    if seat == 1 and state.header.tick == 1:
        state.shown[0] = below(stream, 2)


@entry
def information(_: int, state: Coins, seat: int) -> int:
    return 0 if state.header.tick == 0 or seat == 1 else 1 + state.shown[0]


class PenniesState(State):
    def action_name(self, action):
        return ("heads", "tails")[action]


class Pennies(Game):
    """Matching pennies, in which tails count double: a simultaneous move, hidden from the second seat."""

    name, kinds, rules = "pennies", (), ()

    def __init__(self):
        functions = (start, legal, sample, step, score, payoff, resample, information)
        addresses = {one.function.__name__: one.address for one in functions}
        kind = GameType(SIMULTANEOUS, hidden_information=True)
        self.model, self.levels = Model(0, 2, COINS_BYTES, 2, 2, NO_ACTION, type=kind, **addresses), (self,)

    def new_state(self):
        return PenniesState(self)


def test_a_simultaneous_move_takes_an_action_from_each_mover():
    state = Pennies().start()
    assert (state.movers, state.legal_actions(1)) == ((0, 1), [0, 1])
    state.step("tails", "heads")
    assert (state.movers, state.results, state.payoffs) == ((), ("loss", "win"), (-2, 2))


def test_resampling_changes_only_what_a_seat_cannot_see():
    game = Pennies()
    state = game.start()
    game.native.step(state.address, 1)
    seen = {seat: Counter() for seat in (0, 1)}
    for seat, counts in seen.items():
        for seed in range(100):
            twin = state.resample(seat, seed)
            assert twin.information_key(seat) == state.information_key(seat)
            counts[Coins.from_address(twin.address).shown[0]] += 1
    assert seen[0] == {1: 100}
    assert 35 < seen[1][1] < 65


@pytest.mark.parametrize("agent", ["mcts", "alpha-beta", "aggressive"])
def test_no_agent_sees_a_hidden_choice(agent):
    wins = ludolab.simulate(Pennies(), ["random", agent], episodes=400, budget=50)["result_1"] == "win"
    assert 0.4 < wins.mean() < 0.6


def test_the_solver_of_open_games_refuses_a_hidden_one():
    with pytest.raises(NotEnumerable):
        require_enumerable(Pennies())


def after(game, *moves, seed=0):
    state = ludolab.load(game).start(seed)
    for move in moves:
        state.step(state.legal_actions()[move] if isinstance(move, int) else move)
    return state


def test_an_information_key_remembers_the_way_to_a_position():
    one, other = after("tic-tac-toe", 0, 3, 0), after("tic-tac-toe", 1, 3, 0, seed=5)
    assert one.pieces() == other.pieces()
    assert one.information_key(0) != other.information_key(0)
    assert one.information_key(0) == after("tic-tac-toe", 0, 3, 0, seed=9).information_key(0)
    assert one.information_key(0) == one.resample(0, seed=3).information_key(0) != one.information_key(1)


@pytest.mark.parametrize(("game", "moves"), [("pig", ["roll"]), ("duel", [0]), ("frogger", ["LEFT"] * 9)])
def test_information_keys_differ_exactly_where_chance_showed_something_else(game, moves):
    states = [after(game, *moves, seed=seed) for seed in range(40)]
    keys = [state.information_key(0) for state in states]
    views = [(state.mover, *state.captions(), state.things().tobytes()) for state in states]
    assert 1 < len(set(views)) <= len(set(keys)) == len(set(zip(keys, views, strict=True)))
    assert all(state.copy(seed=1).information_key(0) == key for state, key in zip(states, keys, strict=True))


def test_payoffs_follow_the_results():
    assert after("tic-tac-toe").payoffs == (0, 0)
    assert after("tic-tac-toe", *[0] * 7).payoffs == (1, -1)


SOLO = """
players 1
limit 4 turns
total = 0
action add(n: 1..4)
    total += n
win when total == 12
lose when total > 12
"""


def test_one_player_may_win_lose_or_run_out_of_turns():
    outcomes = [after(SOLO, *moves).results for moves in ([3, 3, 3], [3, 3, 2, 3], [0] * 4)]
    assert outcomes == [("win",), ("loss",), ("draw",)]
    result = ludolab.evaluate(SOLO, effort="quick", episodes=30, budget=2000)
    assert result.agents["random"].win_rate.value < 0.4 < 0.9 < result.agents["mcts"].win_rate.value
    assert result.measures["win_rate"].value > 0.9
    assert result.flaws == ("it is trivial",)


def test_eight_players_take_turns_drop_out_and_are_drawn():
    game = ludolab.load("""
        players 8
        board square 8 by 1
        terrain Seat
        class Guest
            action oust(foe: enemy Guest)
                remove foe
        at game start
            for each player
                create Guest at cell(player.number, 1)
                cell(player.number, 1).owner = player
        lose when not any(own Guest)
    """)
    episodes = ludolab.simulate(game, ["mcts", *["random"] * 7], episodes=200, budget=50)
    results = episodes.select(r"^result_\d$").to_numpy()
    assert results.shape[1] == 8
    assert ((results == "win").sum(axis=1) == 1).all()
    assert results[:, 7].tolist().count("win") > 0
    assert ludolab.record(game, "random").gif()


def test_an_ally_is_no_rival():
    game = ludolab.load("players 3\nlimit 1 turns\naction go\nscore 10 * player.number\n")
    state, leads = game.start(), []
    for teams in ((0, 0, 0), (1, 0, 1), (1, 1, 1)):
        model = Model.from_buffer_copy(game.model)
        model.type.teams[:3] = teams
        leads.append(entry(lead)(model, state.header, 0))
    assert leads == [10 - 30, 10 - 20, 10]
