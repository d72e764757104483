"""What every built-in agent promises, in every sort of game."""

import pytest
from agents.toys import Nim, Seat, play

import ludolab
from ludolab.agents import NAMES, agent


def bare(name):
    """A game whose engine offers none of the optional parts."""
    game = ludolab.load(name, level=0)
    game.model.place = game.model.survey = game.model.things = game.model.key = 0
    return game


GAMES = {
    "arcade": lambda: ludolab.load("space-invaders", level=0),
    "puzzle": lambda: ludolab.load("bridges", level=0),
    "two avatars": lambda: ludolab.load("tank-duel", level=0),
    "no optional parts": lambda: bare("space-invaders"),
    "strategy": lambda: ludolab.load("duel"),
    "alone": lambda: Nim(20, players=1, together=True, slip=0.3),
    "at once": lambda: Nim(30, together=True),
    "turns with chance": lambda: Nim(20, slip=0.3),
    "four players, 400 actions": lambda: Nim(3000, most=400, players=4),
}


@pytest.fixture(params=GAMES, scope="module")
def game(request):
    return GAMES[request.param]()


def players(name, game, budget):
    return [agent(name).player(game, budget) for _ in range(game.players)]


@pytest.mark.parametrize("budget", [1, 7, 500])
@pytest.mark.parametrize("name", NAMES)
def test_plays_legally_within_its_budget(name, game, budget):
    _, moves, seats = play(game, players(name, game, budget), ticks=25)
    assert moves
    assert max(seat.most_steps for seat in seats) <= budget


@pytest.mark.parametrize("name", NAMES)
def test_an_episode_owes_nothing_to_earlier_ones(name, game):
    used = players(name, game, 300)
    play(game, used, seed=1, ticks=25)
    assert play(game, used, seed=2, ticks=25)[1] == play(game, players(name, game, 300), seed=2, ticks=25)[1]


@pytest.mark.parametrize("name", NAMES)
def test_a_raised_flag_ends_a_long_search_with_a_legal_action(name, game):
    state = game.start()
    seat = Seat(agent(name).player(game, 10**8), state.mover or 0, seed=0)
    seat.stop.raised = 1
    assert seat.choose(state) in state.legal_actions()
    assert seat.most_steps < 2500
