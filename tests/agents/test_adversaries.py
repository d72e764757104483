"""The searchers against games whose best moves are known."""

import functools

import pytest
from agents.toys import Nim, Seat

import ludolab
from ludolab.agents import NAMES, agent

SEARCHERS = ("mcts", "alpha-beta", "planner")


def opening(name, game, budget=20_000, seed=0):
    return Seat(agent(name).player(game, budget), 0, seed).choose(game.start())


@pytest.mark.parametrize("name", SEARCHERS)
@pytest.mark.parametrize("pile", [5, 6, 7, 9, 10])
def test_nim_is_won_by_leaving_a_multiple_of_four(name, pile):
    assert opening(name, Nim(pile)) + 1 == pile % 4


def test_do_nothing_passes_wherever_it_may():
    games = [Nim(pile) for pile in (9, 2)]
    for game in games:
        game.pass_action = 2
    assert [opening("do-nothing", game) for game in games] == [2, 0]


def exact_chances(pile, slip):
    """The mover's chance of winning after each action, by value iteration."""

    def options(stones, value):
        taken = [1 - solved(stones - take) for take in range(1, min(3, stones) + 1)]
        return [taken[0], *((1 - slip) * chance + slip * (1 - value) for chance in taken[1:])]

    @functools.cache
    def solved(stones):
        value = 0.0
        for _ in range(200 if stones else 0):
            value = max(options(stones, value))
        return value

    return options(pile, solved(pile))


@pytest.mark.parametrize("name", SEARCHERS)
@pytest.mark.parametrize(("pile", "slip"), [(3, 0.1), (3, 0.9), (5, 0.9), (6, 0.1), (7, 0.1)])
def test_chance_is_weighed_by_its_odds(name, pile, slip):
    chances = exact_chances(pile, slip)
    assert chances[opening(name, Nim(pile, slip=slip))] == max(chances)


@pytest.mark.parametrize("seed", range(5))
def test_mcts_expects_each_of_three_players_to_seek_their_own_win(seed):
    # Leaving 3 stones hands the game to the third player. Leaving 4 lets the second, who cannot win, decide
    # between the other two: an even chance, unless one takes the others for allies.
    assert opening("mcts", Nim(5, most=2, players=3), seed=seed) == 0


@pytest.mark.parametrize("name", [*SEARCHERS, "one-step-score", "ga", "explorer", "aggressive"])
def test_points_are_not_worth_going_out_while_others_play_on(name, write):
    rules = """
        players 3
        limit 900 turns
        player
            gold = 0
            action work
                gold += 1
            action steal
                when turn == 1
                gold += 1000
        lose when gold >= 1000
        score gold
        """
    game = ludolab.load(write("thieves.sgdl", rules))
    assert game.start().action_name(opening(name, game, budget=200)) == "work"


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"do-nothing", "random"}))
def test_nobody_who_looks_ahead_misses_a_win_among_hundreds_of_actions(name):
    assert opening(name, Nim(200, most=200), budget=100_000) == 199
