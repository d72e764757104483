"""What touching each kind of thing does, learned from the events of simulated steps.

Reluctance, tiredness and tolls are all in one unit: cells of walking.
"""

import numpy as np

from ludolab.agents.lookahead import clear
from ludolab.core.events import NO_KIND, EventLog
from ludolab.core.game import Game
from ludolab.core.model import NOBODY
from ludolab.core.native import kernel
from ludolab.core.pointers import view
from ludolab.core.records import F32, I32, I64, Address, Bool, Record, dtype_of

NEVER = 1e6  # the reluctance to head for something that is not worth a visit
MEMORY_SPAN = 32  # touches: what a kind does can change, as when a key opens a door
RETRY_TICKS = 150  # an obstacle is tried again after this long, or after any progress
WALL_TOLL, HAZARD_TOLL, LIGHT_TOLL = 200.0, 60.0, 3.0
MOST_TIRED, LEAST_TIRED = 200.0, -15.0
RECOVERY, RELIEF = 0.05, 0.7  # the tiredness that each tick takes away, and the share left by progress
WINNING, PAYING, PREY = -40.0, -5.0, 30.0  # the reluctance for a kind that has proved to be so

# For a kind of which nothing is known. What roams will come by of itself.
_RELUCTANCE = {
    "portal": -10,
    "resource": 0,
    "movable": 10,
    "terrain": 12,
    "npc": 30,
    "wall": 30,
    "missile": 40,
}


class Role(Record):
    """What the rule file says of a kind."""

    reluctance: F32
    solid: Bool
    roams: Bool


class Belief(Record):
    """What experience says of a kind. The counts are halved now and then."""

    touches: I32
    deaths: I32
    wins: I32
    gains: I32  # touches that gave points, less those that cost some
    pushes: I32  # touches during a move
    blocks: I32  # those of them that went nowhere
    bounty: I32  # 1 + a rule that seems to give points when this kind meets something other than the avatar
    passable_until: I32  # a tick: the avatar has lately got into a cell that this kind seemed to bar
    retry_at: I32  # the tick from which an obstacle deserves another try
    tired: F32  # of heading for it to no avail
    last_step: I64  # in which it was touched


class RuleBelief(Record):
    firings: I64
    gains: I64
    witnessed: Bool  # it has fired for a move really made
    last_step: I64  # in which it fired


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
    gain: I64  # the sign of the change in score
    moving: I64  # the action is a move
    stuck: I64  # the avatar stayed in its cell


ROLE_BYTES, BELIEF_BYTES, RULE_BYTES = (dtype_of(record).itemsize for record in (Role, Belief, RuleBelief))


def tables(game: Game) -> dict[str, np.ndarray]:
    """The arrays that a `Lore` points to."""
    roles = [
        (_RELUCTANCE.get(kind.role, NEVER), kind.role == "wall", kind.role in ("npc", "missile"))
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
def _rule_belief(lore: Lore, rule: int) -> RuleBelief:
    return view(lore.rule_beliefs + rule * RULE_BYTES, RuleBelief)


@kernel
def _pays(rule: RuleBelief) -> bool:
    return rule.firings >= 3 and 10 * rule.gains > 9 * rule.firings


@kernel
def forget(lore: Lore) -> None:
    clear(lore.beliefs, lore.kinds * BELIEF_BYTES)
    clear(lore.rule_beliefs, lore.rules * RULE_BYTES)
    lore.steps = 0
    for kind in range(lore.kinds):
        belief = belief_of(lore, kind)
        belief.pushes = belief.blocks = role_of(lore, kind).solid


@kernel
def _touch(belief: Belief, outcome: Outcome) -> None:
    belief.touches += 1
    belief.deaths += outcome.result < 0
    belief.wins += outcome.result > 0
    belief.gains += outcome.gain
    belief.pushes += outcome.moving
    belief.blocks += outcome.moving & outcome.stuck
    if belief.touches == MEMORY_SPAN:
        belief.touches, belief.deaths, belief.wins = MEMORY_SPAN // 2, belief.deaths // 2, belief.wins // 2
        belief.pushes, belief.blocks = belief.pushes // 2, belief.blocks // 2
        belief.gains = int(belief.gains / 2)  # towards zero, as it may be negative


@kernel
def learn(lore: Lore, seat: int, outcome: Outcome) -> None:
    """Credit a step's outcome to whatever took part in its events."""
    lore.steps += 1
    for index in range(lore.log.count):
        event = lore.log.events[index]
        if event.other == NO_KIND or event.own == NO_KIND:
            continue
        belief = belief_of(lore, event.other)
        if event.seat == seat and belief.last_step != lore.steps:
            belief.last_step, belief.retry_at = lore.steps, lore.tick + RETRY_TICKS
            _touch(belief, outcome)
        elif event.seat == NOBODY:
            rule = _rule_belief(lore, event.rule)
            rule.firings += 1
            rule.gains += outcome.gain > 0
            if outcome.gain > 0 and _pays(rule):
                belief.bounty = belief_of(lore, event.own).bounty = 1 + event.rule


@kernel
def surprising(lore: Lore, since: int) -> bool:
    """Whether a rule fired in this step that never has in earnest, nor since the given step."""
    novel = False
    for index in range(lore.log.count):
        rule = _rule_belief(lore, lore.log.events[index].rule)
        novel |= not rule.witnessed and rule.last_step < since
        rule.last_step = lore.steps
    return novel


@kernel
def witness(lore: Lore) -> None:
    """Note the events in the log as having really happened."""
    for index in range(lore.log.count):
        _rule_belief(lore, lore.log.events[index].rule).witnessed = True


@kernel
def grow_older(lore: Lore, tick: int, progressed: bool) -> None:
    """Time, and above all progress, makes everything worth another try."""
    lore.tick = tick
    for kind in range(lore.kinds):
        belief = belief_of(lore, kind)
        belief.tired = min(max(belief.tired - RECOVERY, LEAST_TIRED), MOST_TIRED)
        if progressed:
            belief.tired = min(belief.tired, RELIEF * belief.tired)
            belief.retry_at = 0


@kernel
def reluctance(lore: Lore, kind: int, armed: bool) -> float:
    """What it costs to make a thing of this kind the goal."""
    role, belief = role_of(lore, kind), belief_of(lore, kind)
    fatal, often = 2 * belief.deaths > belief.touches, belief.touches / 5
    if role.reluctance >= NEVER:
        return NEVER
    if belief.wins > often and not fatal:
        return WINNING + belief.tired
    if belief.gains > often and not fatal:
        return PAYING + max(belief.tired, 0.0)
    if belief.bounty and _pays(_rule_belief(lore, belief.bounty - 1)):
        return max(belief.tired, 0.0)
    if fatal or belief.gains < -often:  # a weapon may turn it into prey
        return PREY + belief.tired if armed and role.roams else NEVER
    if belief.blocks > 0.8 * belief.pushes and lore.tick < belief.retry_at:
        return NEVER
    return role.reluctance + belief.tired


@kernel
def toll(lore: Lore, kind: int) -> float:
    """What it costs to pass through a thing of this kind."""
    belief = belief_of(lore, kind)
    touches = max(belief.touches, 1)
    harm = (belief.deaths / touches) ** 2 + 0.1 * max(-belief.gains, 0) / touches
    if role_of(lore, kind).roams:  # it will have moved on by the time that the avatar gets there
        return LIGHT_TOLL * harm
    full = HAZARD_TOLL * harm + WALL_TOLL * (belief.blocks / max(belief.pushes, 1)) ** 8
    return min(full, LIGHT_TOLL) if lore.tick < belief.passable_until else full
