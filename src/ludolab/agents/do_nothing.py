"""`do-nothing`: idles. In a game that makes it move, it takes the first legal action."""

from ludolab.agents.lookahead import Memory, choices, equip
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION, Header, Model
from ludolab.core.native import entry
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    if model.idle != NO_ACTION:
        return model.idle
    return int(choices(view(mind.memory, Memory).room, model, state, mind.seat)[0])


def player(game: Game, budget: int) -> Player:
    idler = equip(choose, game, budget, Memory())
    idler.mind.blind = 1
    return idler
