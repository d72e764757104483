"""Habits: ways to play that a person could be told in one sentence, and that need no planning."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ludolab.agents.catalogue import BuiltIn
from ludolab.agents.lookahead import Scratch, is_legal, legal_list, new_player
from ludolab.agents.planner import distance_map
from ludolab.agents.planner.distance_map import THING_BYTES, DistanceMap, cell_at, propagate
from ludolab.core.events import NO_KIND
from ludolab.core.features import MOST_PARTIES, Party
from ludolab.core.game import Game
from ludolab.core.model import NO_ACTION, Header, Model, Thing, list_things, place
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, call, view
from ludolab.core.records import I64, Address, Record, dtype_of

ANY_VERB = -1
_ARROWS = ("LEFT", "RIGHT", "UP", "DOWN")
_MOST_RUNS_TOLD = 12
_WALL_COST, _THING_COST, _FAR = 500.0, 8.0, 1e6  # in steps, when a walk chooses its path


@dataclass(frozen=True, slots=True)
class Line:
    """Plays the same actions over and over. In place of an illegal one it takes the first that is legal."""

    actions: tuple[int, ...]
    names: tuple[str, ...]
    is_keys: bool

    @property
    def name(self) -> str:
        if len(self.actions) == 1:
            return (
                f"hold down {self.names[0]}" if self.is_keys else f"play `{self.names[0]}` whenever you can"
            )
        runs = [(name if self.is_keys else f"`{name}`", len(list(run))) for name, run in groupby(self.names)]
        told = [name if count == 1 else f"{name} {count} times" for name, count in runs]
        if len(told) > _MOST_RUNS_TOLD:
            return f"repeat one line of {len(self.actions)} moves, which begins {', '.join(told[:6])}"
        return f"repeat {', '.join(told)}"

    def player(self, game: Game, budget: int) -> Player:
        actions = np.array(self.actions, np.int32)
        return _blind(new_player(_follow, game, budget, _LineMemory(length=len(actions)), actions=actions))


@dataclass(frozen=True, slots=True)
class Preference:
    """Takes the first or the last of the legal actions, among those of one verb if there are any."""

    last: bool
    verb: int = ANY_VERB
    verb_name: str = ""

    @property
    def name(self) -> str:
        which = f"the {'last' if self.last else 'first'} choice on the list"
        return (
            f"play `{self.verb_name}` whenever you can, with {which}" if self.verb_name else f"take {which}"
        )

    def player(self, game: Game, budget: int) -> Player:
        describe = 0 if self.verb == ANY_VERB else game.brief_features.list_action
        memory = _PreferenceMemory(last=self.last, verb=self.verb, describe=describe)
        parties = np.empty(MOST_PARTIES, dtype_of(Party))
        return _blind(new_player(_prefer, game, budget, memory, parties=parties))


@dataclass(frozen=True, slots=True)
class Greedy:
    """One of the agents that look only one step ahead."""

    family: str
    name: str

    def player(self, game: Game, budget: int) -> Player:
        return BuiltIn(self.family).player(game, budget)


@dataclass(frozen=True, slots=True)
class Walk:
    """Walks to the nearest thing of the first of its kinds that is left, around what is now in the way."""

    goals: tuple[int, ...]
    names: tuple[str, ...]
    fires: bool  # at every third tick

    @property
    def name(self) -> str:
        later = "".join(f", then to each {name}" for name in self.names[1:])
        return f"walk to the nearest {self.names[0]}{later}{', and keep pressing USE' * self.fires}"

    def player(self, game: Game, budget: int) -> Player:
        keys = action_ids(game)
        memory = _WalkMemory(fire=keys["USE"] if self.fires else NO_ACTION, goal_count=len(self.goals))
        memory.distances.count = distance_map.cell_count(game)
        arrays = {f"distances.{name}": array for name, array in distance_map.tables(game).items()}
        arrays["arrows"] = np.array([keys.get(name, NO_ACTION) for name in _ARROWS], np.int32)
        arrays["goals"] = np.array(self.goals, np.int32)
        arrays["costs"] = np.array([_WALL_COST if one.role == "wall" else _THING_COST for one in game.kinds])
        return _blind(new_player(_walk, game, budget, memory, **arrays))


Habit = Line | Preference | Greedy | Walk


def action_ids(game: Game) -> dict[str, int]:
    """The actions that any player has at the start, by name."""
    state = game.start()
    return {state.action_name(one): int(one) for seat in state.movers for one in state.legal_actions(seat)}


def _blind(player: Player) -> Player:
    player.mind.blind = 1
    return player


class _LineMemory(Record):
    scratch: Scratch
    actions: Address
    length: I64


@entry
def _follow(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, _LineMemory)
    action = int(array_at(memory.actions, memory.length, np.int32)[mind.moves % memory.length])
    if is_legal(memory.scratch, model, state, mind.seat, action):
        return action
    return model.idle if model.idle != NO_ACTION else int(array_at(memory.scratch.actions, 1, np.int32)[0])


class _PreferenceMemory(Record):
    scratch: Scratch
    last: I64
    verb: I64
    describe: Address  # `Features.list_action`
    parties: Address


@entry
def _prefer(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, _PreferenceMemory)
    actions = legal_list(memory.scratch, model, state, mind.seat)
    for index in range(len(actions) if memory.describe else 0):
        action = int(actions[len(actions) - 1 - index if memory.last else index])
        if call(memory.describe, (model.game, state, action, memory.parties)) == memory.verb:
            return action
    return int(actions[len(actions) - 1 if memory.last else 0])


class _WalkMemory(Record):
    scratch: Scratch
    distances: DistanceMap
    arrows: Address
    goals: Address
    goal_count: I64
    costs: Address  # of passing a thing of each kind
    fire: I64


@kernel
def _mark(memory: _WalkMemory, model: Model, things: int, goal: int, here: int) -> bool:
    """Fill in the map for one kind of goal. Returns whether there is any such thing to walk to."""
    distances, found = memory.distances, False
    for index in range(distances.count):
        cell = cell_at(distances, index)
        cell.distance, cell.pass_cost, cell.kind = _FAR, 1.0, NO_KIND
    for index in range(things):
        thing = view(distances.things + index * THING_BYTES, Thing)
        x, y = thing.x + thing.width / 2, thing.y + thing.height / 2
        spot = int(y) * model.columns + int(x)
        if 0 <= x < model.columns and 0 <= y < model.rows and spot != here:
            cell = cell_at(distances, spot)
            if thing.kind == goal:
                cell.distance, cell.kind, found = 0.0, goal, True
            else:
                cell.pass_cost += array_at(memory.costs, thing.kind + 1, np.float64)[thing.kind]
    return found


@entry
def _walk(mind: Mind, model: Model, state: Header) -> int:
    memory, here = view(mind.memory, _WalkMemory), place(model, state, mind.seat)
    if memory.fire != NO_ACTION and mind.moves % 3 == 2:  # two steps between, since the first may only turn
        return memory.fire
    things = list_things(model, state, memory.distances.things) if here >= 0 else 0
    for goal in array_at(memory.goals, memory.goal_count, np.int32):
        if _mark(memory, model, things, goal, here):
            propagate(memory.distances, model.columns)
            return _downhill(memory, model, here)
    return model.idle


@kernel
def _downhill(memory: _WalkMemory, model: Model, here: int) -> int:
    """The arrow key that leads to the neighbour that is nearest to a goal."""
    best, least = model.idle, cell_at(memory.distances, here).distance
    arrows, column = array_at(memory.arrows, len(_ARROWS), np.int32), here % model.columns
    left, right = here - 1 if column else -1, here + 1 if column + 1 < model.columns else -1
    for way, near in enumerate((left, right, here - model.columns, here + model.columns)):
        if arrows[way] != NO_ACTION and 0 <= near < memory.distances.count:
            distance = cell_at(memory.distances, near).distance
            if distance < least:
                best, least = arrows[way], distance
    return best
