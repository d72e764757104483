"""What touching each kind of thing does, learned from the events of simulated steps."""

import numpy as np

from ludolab.agents.lookahead import clear
from ludolab.core.events import NO_KIND, EventLog
from ludolab.core.game import Game
from ludolab.core.native import kernel
from ludolab.core.pointers import view
from ludolab.core.records import F32, I32, I64, Address, Record, dtype_of

NEVER = 1e6  # the reluctance to head for something that is not worth a visit
MEMORY_SPAN = 20  # touches: what a kind does can change, as when a key opens a door
RETRY_TICKS = 150  # an obstacle is tried again after this long, or after any progress
WALL_COST = 200.0
TIRING_TOUCH = 6.0
MOST_TIRED, LEAST_TIRED = 200.0, -15.0

# How far the planner would go out of its way, in cells, to reach a resource rather than a thing of this role.
_RELUCTANCE = {"resource": 0, "portal": 4, "npc": 10, "movable": 10, "terrain": 12, "missile": 16, "wall": 30}


class Role(Record):
    """What the rule file says of a kind."""

    reluctance: F32
    solid: I32
    roams: I32
    treasure: I32


class Belief(Record):
    """What experience says of a kind. The rates are running means over touches."""

    touches: F32
    fatal: F32
    blocks: F32
    pays: F32  # from -1 if it always costs points to 1 if it always gives some
    wins: F32
    passable_until: I32  # a tick: the avatar has lately got into a cell that this kind seemed to bar
    prey: I32  # it has a part in a rule that gives points with no avatar touching
    tired: F32  # of heading for it to no avail, in cells
    retry_at: I32  # the tick from which an obstacle deserves another try
    last_step: I64  # in which it was touched


class RuleBelief(Record):
    firings: F32
    pays: F32


class Lore(Record):
    roles: Address
    beliefs: Address
    rule_beliefs: Address
    kinds: I64
    rules: I64
    steps: I64
    tick: I64
    log: EventLog


class Outcome(Record):
    """Of one step."""

    result: I64
    gain: F32
    moving: I32  # the action is a move
    stuck: I32  # the avatar stayed in its cell


ROLE_BYTES, BELIEF_BYTES, RULE_BYTES = (dtype_of(record).itemsize for record in (Role, Belief, RuleBelief))


def tables(game: Game) -> dict[str, np.ndarray]:
    """The arrays that a `Lore` points to."""
    roles = [
        (
            _RELUCTANCE.get(kind.role, NEVER),
            kind.role == "wall",
            kind.role in ("npc", "missile"),
            kind.role == "resource",
        )
        for kind in game.kinds
    ]
    return {
        "roles": np.array(roles, dtype_of(Role)),
        "beliefs": np.empty(len(game.kinds), dtype_of(Belief)),
        "rule_beliefs": np.empty(len(game.rules), dtype_of(RuleBelief)),
    }


@kernel
def role_of(lore: Lore, kind: int) -> Role:
    return view(lore.roles + kind * ROLE_BYTES, Role)


@kernel
def belief_of(lore: Lore, kind: int) -> Belief:
    return view(lore.beliefs + kind * BELIEF_BYTES, Belief)


@kernel
def forget(lore: Lore) -> None:
    clear(lore.beliefs, lore.kinds * BELIEF_BYTES)
    clear(lore.rule_beliefs, lore.rules * RULE_BYTES)
    lore.steps = 0
    for kind in range(lore.kinds):
        belief_of(lore, kind).blocks = role_of(lore, kind).solid


@kernel
def learn(lore: Lore, seat: int, outcome: Outcome) -> None:
    """Credit a step's outcome to whatever took part in its events."""
    lore.steps += 1
    for index in range(lore.log.count):
        event = lore.log.events[index]
        if event.other == NO_KIND or event.own == NO_KIND:
            continue
        if event.seat == seat:
            belief = belief_of(lore, event.other)
            if belief.last_step != lore.steps:
                belief.last_step, belief.retry_at = lore.steps, lore.tick + RETRY_TICKS
                belief.touches = min(belief.touches + 1, MEMORY_SPAN)
                rate = 1 / belief.touches
                belief.fatal += rate * ((outcome.result < 0) - belief.fatal)
                belief.wins += rate * ((outcome.result > 0) - belief.wins)
                belief.blocks += rate * outcome.moving * (outcome.stuck - belief.blocks)
                belief.pays += rate * (np.sign(outcome.gain) - belief.pays)
        elif event.seat < 0:
            belief, rule = (
                belief_of(lore, event.own),
                view(lore.rule_beliefs + event.rule * RULE_BYTES, RuleBelief),
            )
            rule.firings += 1
            rule.pays += outcome.gain > 0
            if rule.firings >= 3 and rule.pays > 0.9 * rule.firings:
                belief.prey = belief_of(lore, event.other).prey = 1


@kernel
def grow_older(lore: Lore, tick: int, progressed: bool) -> None:
    """Time, and above all progress, makes everything worth another try."""
    lore.tick = tick
    for kind in range(lore.kinds):
        belief = belief_of(lore, kind)
        belief.tired = min(max(belief.tired - 0.05, LEAST_TIRED), MOST_TIRED)
        if progressed:
            belief.tired = min(belief.tired, 0.7 * belief.tired)
            belief.retry_at = 0


@kernel
def reluctance(lore: Lore, kind: int, armed: bool) -> float:
    """What it costs to make a thing of this kind the goal, in cells of walking."""
    role, belief = role_of(lore, kind), belief_of(lore, kind)
    if role.reluctance >= NEVER:
        return NEVER
    if belief.wins > 0.2 and belief.fatal < 0.5:
        return belief.tired - 40
    if belief.pays > 0.2 and belief.fatal < 0.5:
        return max(belief.tired, 0.0) - 5
    if belief.prey:
        return max(belief.tired, 0.0)
    if belief.fatal > 0.5 or belief.pays < -0.2:
        return 30 + belief.tired if armed and role.roams else NEVER
    if belief.blocks > 0.8 and lore.tick < belief.retry_at:
        return NEVER
    return role.reluctance + belief.tired


@kernel
def toll(lore: Lore, kind: int) -> float:
    """What it costs to pass through a thing of this kind, in cells of walking."""
    role, belief = role_of(lore, kind), belief_of(lore, kind)
    harm = belief.fatal**2 + 0.1 * max(-belief.pays, 0.0)
    if role.roams:
        return 4 * harm
    full = 60 * harm + WALL_COST * belief.blocks**8
    return min(full, 3.0) if lore.tick < belief.passable_until else full
