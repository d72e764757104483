"""The planner in a game of turns: whichever search suits the game.

A running score in a game for two is read furthest ahead by `alpha-beta`. Left alone, that search wanders
until the armies are within its horizon, so here it plays as `aggressive` would unless it finds better.
Every other game is left to the roll-outs of `mcts`.
"""

from ludolab.agents import aggressive, alpha_beta, mcts
from ludolab.agents.lookahead import keeps_score
from ludolab.core.game import Game
from ludolab.core.model import Header, Model
from ludolab.core.native import entry
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import call, view
from ludolab.core.records import Address, Record
from ludolab.core.streams import split

ADVICE_SHARE = 0.2  # of the budget, at most


class AdvisedSearch(Record):
    adviser: Address  # minds
    searcher: Address


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    advised = view(mind.memory, AdvisedSearch)
    adviser, searcher = view(advised.adviser, Mind), view(advised.searcher, Mind)
    for helper in (adviser, searcher):
        helper.seat, helper.stop = mind.seat, mind.stop
        split(mind.stream, helper.stream)
    view(searcher.memory, alpha_beta.Search).advice = call(adviser.choose, (adviser, model, state))
    return call(searcher.choose, (searcher, model, state))


def player(game: Game, budget: int) -> Player:
    advice = int(ADVICE_SHARE * budget)
    if game.players != 2 or game.type.is_real_time or not advice or not keeps_score(game):
        return mcts.player(game, budget)
    adviser, searcher = aggressive.player(game, advice), alpha_beta.player(game, budget - advice)
    advised = AdvisedSearch(adviser.mind.address, searcher.mind.address)
    return Player(
        Mind(choose=choose.address, budget=budget, memory=advised.address), (advised, adviser, searcher)
    )
