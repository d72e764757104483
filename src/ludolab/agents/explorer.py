"""`explorer`: Nielsen et al.'s own controller. It grows bored of where it has been, and fears death.

From each action it plays out many lines, of growing length and each with fresh chance, that steer towards
the least boring neighbouring cell. It takes the action whose lines gain most; if none stands out, the one
whose lines are least tedious. Danger overrules both, but the more bored it is, the more it will risk.
"""

from typing import Annotated

import numpy as np

from ludolab.agents.lookahead import (
    Scratch,
    advance,
    copy_of,
    known_score,
    legal_list,
    new_player,
    shuffle,
    to_move,
)
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, outcome, place, random_action
from ludolab.core.native import entry, kernel
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import array_at, peek, view
from ludolab.core.records import F64, I32, I64, Address, Record
from ludolab.core.streams import uniform

MAX_OPTIONS = 256  # first actions considered in a move: a random sample, where there are more
HEADINGS = 16  # actions with higher ids are not taken to move the avatar
FRESH = 0.0001  # the boredom of a cell never visited; each tick there raises it to the power TIRING
TIRING = 0.9
PERSISTENCE = 0.125  # a line would rather repeat its last action
WHIM = 0.1
LONGEST_LINE = 40
WIN_POINTS = 1000.0
GAIN_DECAY = 0.5**0.5  # with each step of a line
DANGER_DECAY = 0.25
FRESH_RISK, BORED_RISK = 0.004, 0.04  # the danger that it accepts, beyond that of the safest action


class Option(Record):
    """A first action, and sums over its lines."""

    action: I32
    blocked: I32  # it is known to be a move, and went nowhere
    lines: F64
    steps: F64
    gain: F64
    tedium: F64
    danger: F64


class Memory(Record):
    scratch: Scratch
    boredom: Address  # by cell
    cells: I64
    steps_left: I64
    headings: Annotated[list[I32], HEADINGS]  # what each action was last seen to add to the avatar's cell
    options: Annotated[list[Option], MAX_OPTIONS]


@kernel
def _boredom(memory: Memory, cell: int) -> float:
    if not 0 <= cell < memory.cells:
        return 1.0 if memory.cells else FRESH
    return float(array_at(memory.boredom, memory.cells, np.float64)[cell])


@kernel
def _heading(memory: Memory, action: int) -> int:
    return memory.headings[action] if action < HEADINGS else 0


@kernel
def _least_boring(mind: Mind, model: Model, state: Header, cell: int, last: int) -> int:
    memory = view(mind.memory, Memory)
    best, least = 0, np.inf
    for action in legal_list(memory.scratch, model, state, mind.seat):
        boredom = _boredom(memory, cell + _heading(memory, action))
        if action == last:
            boredom = max(boredom - PERSISTENCE, 0.0)
        boredom += WHIM * uniform(mind.stream)
        if boredom < least:
            best, least = action, boredom
    return best


@kernel
def _play_line(mind: Mind, model: Model, root: Header, option: Option, length: int) -> None:
    memory = view(mind.memory, Memory)
    state = copy_of(memory.scratch, root, mind.stream)
    cell, points = place(model, state, mind.seat), known_score(model, state, mind.seat)
    action, gain_weight, danger_weight = option.action, 1.0, 1.0
    option.lines += 1
    for depth in range(length):
        if depth and to_move(state, mind.seat):
            action = _least_boring(mind, model, state, cell, action)
        elif depth:
            action = random_action(model, state, state.mover, mind.stream)
        advance(model, state, mind.seat, action, mind.stream)
        memory.steps_left -= 1
        result, moved = outcome(state, mind.seat), place(model, state, mind.seat) - cell
        if result < 0:
            option.danger += danger_weight
            return
        if depth == 0:
            option.blocked = moved == 0 and _heading(memory, action) != 0
        if action < HEADINGS and (abs(moved) == 1 or abs(moved) == model.columns):
            memory.headings[action] = moved
        cell += moved
        option.steps += 1
        option.tedium += _boredom(memory, cell)
        option.gain += gain_weight * max(
            known_score(model, state, mind.seat) - points + WIN_POINTS * result, 0.0
        )
        gain_weight *= GAIN_DECAY
        danger_weight *= DANGER_DECAY
        if state.ending:
            return


@kernel
def _decide(memory: Memory, count: int, boredom: float) -> int:
    """The best of the options whose danger is bearable."""
    safest, least_gain, most_gain = np.inf, np.inf, 0.0
    for index in range(count):
        option = memory.options[index]
        option.danger /= option.lines
        option.gain /= option.lines
        safest = min(safest, option.danger)
    bearable = safest + FRESH_RISK + BORED_RISK * boredom**2
    for index in range(count):
        option = memory.options[index]
        if option.danger <= bearable:
            least_gain, most_gain = min(least_gain, option.gain), max(most_gain, option.gain)
    greedy = most_gain - least_gain > most_gain * 0.001 * 100**boredom  # as in the paper's code
    best, best_merit = 0, -np.inf
    for index in range(count):
        option = memory.options[index]
        merit = option.gain
        if not greedy:
            merit = -option.tedium / max(option.steps, 1.0) - (option.blocked and boredom < 0.5)
        if option.danger <= bearable and merit > best_merit:
            best, best_merit = option.action, merit
    return best


@entry
def choose(mind: Mind, model: Model, state: Header) -> int:
    memory = view(mind.memory, Memory)
    boredom = array_at(memory.boredom, memory.cells, np.float64)
    if mind.moves == 0:
        for cell in range(memory.cells):
            boredom[cell] = FRESH
        for action in range(HEADINGS):
            memory.headings[action] = 0
    here = place(model, state, mind.seat)
    if here >= 0:
        boredom[here] **= TIRING
    actions = legal_list(memory.scratch, model, state, mind.seat)
    shuffle(actions, mind.stream)
    count = min(len(actions), mind.budget, MAX_OPTIONS)
    for index in range(count):
        option = memory.options[index]
        option.action, option.blocked = actions[index], 0
        option.lines = option.steps = option.gain = option.tedium = option.danger = 0.0
    memory.steps_left, length = mind.budget, 1
    while length * count <= memory.steps_left and (length == 1 or not peek(mind.stop)):
        for index in range(count):
            _play_line(mind, model, state, memory.options[index], length)
        length = length % LONGEST_LINE + 1
    return _decide(memory, count, _boredom(memory, here))


def player(game: Game, budget: int) -> Player:
    cells = game.model.columns * game.model.rows if game.model.place else 0
    return new_player(choose, game, budget, Memory(cells=cells), boredom=np.empty(cells))
