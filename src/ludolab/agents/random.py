"""`random`: a uniform draw from the legal actions."""

from ludolab.core.game import Game
from ludolab.core.model import Header, Model, random_action
from ludolab.core.native import entry
from ludolab.core.player import Mind, Player


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    return random_action(model, state, mind.seat, mind.stream)


def player(game: Game, budget: int) -> Player:
    return Player(Mind(choose=choose.address, budget=budget, blind=1))
