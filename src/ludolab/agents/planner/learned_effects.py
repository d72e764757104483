"""Learns what touching each kind of thing does, from the events of simulated steps.

All costs and penalties have one unit: the cost of walking one cell.
"""

import numpy as np

from ludolab.agents.lookahead import clear
from ludolab.core.events import NO_KIND, EventLog
from ludolab.core.game import Game
from ludolab.core.model import NOBODY
from ludolab.core.native import kernel
from ludolab.core.pointers import view
from ludolab.core.records import F32, I32, I64, Address, Bool, Record, dtype_of

NEVER = 1e6  # the goal cost of something that is not worth a visit
MEMORY_SPAN = 32  # touches: what a kind does can change, as when a key opens a door
RETRY_TICKS = 150  # an obstacle is tried again after this long, or after any progress
WALL_COST, HAZARD_COST, LIGHT_COST = 200.0, 60.0, 3.0
MAX_PENALTY, MIN_PENALTY = 200.0, -15.0
PENALTY_DECAY, PENALTY_KEPT = 0.05, 0.7  # subtracted in each tick; the share kept after progress
WINNING, PAYING, PREY = -40.0, -5.0, 30.0  # goal costs of kinds that win, score or can be hunted

# Goal costs before anything is learned. Things that move cost more, since they may come to the avatar.
_PRIOR_GOAL_COST = {
    "portal": -10,
    "resource": 0,
    "movable": 10,
    "terrain": 12,
    "npc": 30,
    "wall": 30,
    "missile": 40,
}


class Prior(Record):
    """What the rule file says of a kind."""

    goal_cost: F32
    solid: Bool
    mobile: Bool


class Belief(Record):
    """What experience says of a kind. The counts are halved now and then."""

    touches: I32
    deaths: I32
    wins: I32
    gains: I32  # touches that gave points, less those that cost some
    pushes: I32  # touches during a move
    blocks: I32  # those of them that went nowhere
    scoring_rule: (
        I32  # 1 + a rule that seems to give points when this kind meets something other than the avatar
    )
    passable_until: I32  # a tick: the avatar has lately got into a cell that this kind seemed to bar
    retry_at: I32  # the tick from which an obstacle deserves another try
    penalty: F32  # grows when heading for this kind achieves nothing
    last_step: I64  # the last step in which it was touched


class RuleBelief(Record):
    firings: I64
    gains: I64
    fired_in_play: Bool  # it has fired for a move really made
    last_step: I64  # the last step in which it fired


class LearnedEffects(Record):
    priors: Address
    beliefs: Address
    rule_beliefs: Address
    kinds: I64
    rules: I64
    steps: I64
    tick: I64
    log: EventLog


class Outcome(Record):
    """The outcome of one simulated step."""

    result: I64
    gain: I64  # the sign of the change in score
    moving: I64  # the action is a move
    stuck: I64  # the avatar stayed in its cell


PRIOR_BYTES, BELIEF_BYTES, RULE_BYTES = (dtype_of(record).itemsize for record in (Prior, Belief, RuleBelief))


def tables(game: Game) -> dict[str, np.ndarray]:
    """The arrays that a `LearnedEffects` points to."""
    priors = [
        (_PRIOR_GOAL_COST.get(kind.role, NEVER), kind.role == "wall", kind.role in ("npc", "missile"))
        for kind in game.kinds
    ]
    return {
        "priors": np.array(priors, dtype_of(Prior)),
        "beliefs": np.empty(len(game.kinds), dtype_of(Belief)),
        "rule_beliefs": np.empty(len(game.rules), dtype_of(RuleBelief)),
    }


@kernel
def prior_of(effects: LearnedEffects, kind: int) -> Prior:
    return view(effects.priors + kind * PRIOR_BYTES, Prior)


@kernel
def belief_of(effects: LearnedEffects, kind: int) -> Belief:
    return view(effects.beliefs + kind * BELIEF_BYTES, Belief)


@kernel
def _rule_belief(effects: LearnedEffects, rule: int) -> RuleBelief:
    return view(effects.rule_beliefs + rule * RULE_BYTES, RuleBelief)


@kernel
def _gives_points(rule: RuleBelief) -> bool:
    return rule.firings >= 3 and 10 * rule.gains > 9 * rule.firings


@kernel
def forget(effects: LearnedEffects) -> None:
    clear(effects.beliefs, effects.kinds * BELIEF_BYTES)
    clear(effects.rule_beliefs, effects.rules * RULE_BYTES)
    effects.steps = 0
    for kind in range(effects.kinds):
        belief = belief_of(effects, kind)
        belief.pushes = belief.blocks = prior_of(effects, kind).solid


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
def learn(effects: LearnedEffects, seat: int, outcome: Outcome) -> None:
    """Credit a step's outcome to whatever took part in its events."""
    effects.steps += 1
    for index in range(effects.log.count):
        event = effects.log.events[index]
        if event.other == NO_KIND or event.own == NO_KIND:
            continue
        belief = belief_of(effects, event.other)
        if event.seat == seat and belief.last_step != effects.steps:
            belief.last_step, belief.retry_at = effects.steps, effects.tick + RETRY_TICKS
            _touch(belief, outcome)
        elif event.seat == NOBODY:
            rule = _rule_belief(effects, event.rule)
            rule.firings += 1
            rule.gains += outcome.gain > 0
            if outcome.gain > 0 and _gives_points(rule):
                belief.scoring_rule = belief_of(effects, event.own).scoring_rule = 1 + event.rule


@kernel
def fired_new_rule(effects: LearnedEffects, since: int) -> bool:
    """Whether a rule fired in this step that has fired neither in real play nor since the given step."""
    novel = False
    for index in range(effects.log.count):
        rule = _rule_belief(effects, effects.log.events[index].rule)
        novel |= not rule.fired_in_play and rule.last_step < since
        rule.last_step = effects.steps
    return novel


@kernel
def note_real_events(effects: LearnedEffects) -> None:
    """Note the events in the log as having really happened."""
    for index in range(effects.log.count):
        _rule_belief(effects, effects.log.events[index].rule).fired_in_play = True


@kernel
def decay_penalties(effects: LearnedEffects, tick: int, progressed: bool) -> None:
    """Lower the penalties a little in each tick, and much more after progress."""
    effects.tick = tick
    for kind in range(effects.kinds):
        belief = belief_of(effects, kind)
        belief.penalty = min(max(belief.penalty - PENALTY_DECAY, MIN_PENALTY), MAX_PENALTY)
        if progressed:
            belief.penalty = min(belief.penalty, PENALTY_KEPT * belief.penalty)
            belief.retry_at = 0


@kernel
def goal_cost(effects: LearnedEffects, kind: int, armed: bool) -> float:
    """What it costs to make a thing of this kind the goal."""
    prior, belief = prior_of(effects, kind), belief_of(effects, kind)
    fatal, often = 2 * belief.deaths > belief.touches, belief.touches / 5
    if prior.goal_cost >= NEVER:
        return NEVER
    if belief.wins > often and not fatal:
        return WINNING + belief.penalty
    if belief.gains > often and not fatal:
        return PAYING + max(belief.penalty, 0.0)
    if belief.scoring_rule and _gives_points(_rule_belief(effects, belief.scoring_rule - 1)):
        return max(belief.penalty, 0.0)
    if fatal or belief.gains < -often:  # a weapon may turn it into prey
        return PREY + belief.penalty if armed and prior.mobile else NEVER
    if belief.blocks > 0.8 * belief.pushes and effects.tick < belief.retry_at:
        return NEVER
    return prior.goal_cost + belief.penalty


@kernel
def pass_cost(effects: LearnedEffects, kind: int) -> float:
    """What it costs to pass through a thing of this kind."""
    belief = belief_of(effects, kind)
    touches = max(belief.touches, 1)
    harm = (belief.deaths / touches) ** 2 + 0.1 * max(-belief.gains, 0) / touches
    if prior_of(effects, kind).mobile:  # it will have moved on by the time that the avatar gets there
        return LIGHT_COST * harm
    full = HAZARD_COST * harm + WALL_COST * (belief.blocks / max(belief.pushes, 1)) ** 8
    return min(full, LIGHT_COST) if effects.tick < belief.passable_until else full
