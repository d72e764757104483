"""`do-nothing`: idles, or passes. In a game that makes it move, it takes the first legal action."""

from ludolab.agents.lookahead import Scratch, legal_list, new_player
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION, Header, Model
from ludolab.core.native import entry
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view
from ludolab.core.records import I64, Record


class Memory(Record):
    scratch: Scratch
    pass_action: I64  # or NO_ACTION


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    if model.idle != NO_ACTION:
        return model.idle
    memory = view(mind.memory, Memory)
    actions = legal_list(memory.scratch, model, state, mind.seat)
    for action in actions:
        if action == memory.pass_action:
            return memory.pass_action
    return int(actions[0])


def player(game: Game, budget: int) -> Player:
    memory = Memory(pass_action=NO_ACTION if game.pass_action is None else game.pass_action)
    idler = new_player(choose, game, budget, memory)
    idler.mind.blind = 1
    return idler
