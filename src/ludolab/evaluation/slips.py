"""A player that now and then makes a random move, so that its games differ where no chance varies them."""

from dataclasses import dataclass, replace

from ludolab.agents.catalogue import prepared
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, random_action
from ludolab.core.native import entry
from ludolab.core.player import Agent, Mind, Player, choose
from ludolab.core.pointers import view
from ludolab.core.progress import Progress
from ludolab.core.records import F64, Address, Record
from ludolab.core.streams import split, uniform


class _Memory(Record):
    mind: Address  # of the player who makes the other moves
    rate: F64


@dataclass(frozen=True)
class Slipping:
    agent: Agent
    rate: float  # the share of its moves that are random

    @property
    def name(self) -> str:
        return f"{self.agent.name} with slips"

    def prepared(self, game: Game, budget: int, progress: Progress) -> Agent:
        return replace(self, agent=prepared(self.agent, game, budget, progress))

    def player(self, game: Game, budget: int) -> Player:
        inner = self.agent.player(game, budget)
        memory = _Memory(inner.mind.address, self.rate)
        return Player(Mind(choose=_choose.address, memory=memory.address), (inner, memory))


@entry
def _choose(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, _Memory)
    if uniform(mind.stream) < memory.rate:
        return random_action(model, state, mind.seat, mind.stream)
    inner = view(memory.mind, Mind)
    inner.seat, inner.moves, inner.stop = mind.seat, mind.moves, mind.stop
    split(mind.stream, inner.stream)
    return choose(inner, model, state)
