"""Rules that run without a collision: on a timer, or at the edge of the screen."""

import ctypes

from ludolab.core.native import entry, inlined, kernel
from ludolab.core.pointers import address_of, view
from ludolab.core.records import I32, Record
from ludolab.vgdl.engine.accessors import (
    gather,
    is_alive,
    item,
    member,
    pairing_at,
    roster_of,
    spend,
    type_at,
)
from ludolab.vgdl.engine.geometry import box_of
from ludolab.vgdl.engine.intrinsics import checked
from ludolab.vgdl.engine.layout import NONE, Rule, State, Tables
from ludolab.vgdl.engine.pool import free_slot, take_slot
from ludolab.vgdl.engine.rules import apply_alone
from ludolab.vgdl.engine.spatial_grid import is_at_edge

_RULE_BYTES = ctypes.sizeof(Rule)


class Timer(Record):
    """It takes a slot of the pool, so timers count toward the limit on sprites."""

    due: I32
    rule: I32  # index into `Tables.rules`
    subject: I32  # the type whose sprites it applies to, or NONE to run once with no sprite
    later: I32  # the ref of the next timer


@inlined
def timer_at(state: State, ref: int) -> Timer:
    return view(address_of(state) + checked(ref, state.header.size), Timer)


@kernel
def schedule(game: Tables, state: State, rule: int, subject: int, due: int) -> None:
    """Of timers that are due together, the latest scheduled fires first."""
    ref = take_slot(game, state)
    if not ref:
        return
    due = min(due, 2**31 - 1)
    before, after = 0, state.timers
    while after and timer_at(state, after).due < due:
        before, after = after, timer_at(state, after).later
        state.work += 1
    timer = timer_at(state, ref)
    timer.due, timer.rule, timer.subject, timer.later = due, rule, subject, after
    if before:
        timer_at(state, before).later = ref
    else:
        state.timers = ref


@kernel
def _apply_to_family(game: Tables, state: State, rule: Rule, subject: int, timed: bool) -> None:
    """Apply a rule to each live sprite of a family or, if it is not timed, to those at the edge."""
    family = type_at(game, subject).family
    for place in range(family.length):
        number = item(game, family, place)
        if not timed and not type_at(game, number).bit & state.at_edge:
            continue
        roster = roster_of(game, state, number)
        count, state.subjects.size = roster.count, 0
        gather(game, state, number, state.subjects)
        for index in range(state.subjects.size):
            sprite = member(state, state.subjects, index)
            if (timed or is_at_edge(game, box_of(sprite.rect))) and is_alive(state, sprite):
                apply_alone(game, state, rule, sprite, timed)
                # At the edge, GVGAI gives up on a type once the effect has created one more of it.
                if not spend(game, state, 1) or (not timed and roster.count != count):
                    break


@entry
def fire_timers(game: Tables, state: State) -> None:
    now = state.header.tick
    while state.timers and timer_at(state, state.timers).due <= now and spend(game, state, 1):
        ref = state.timers
        timer = timer_at(state, ref)
        number, subject, state.timers = timer.rule, timer.subject, timer.later
        free_slot(state, ref)
        rule = view(game.rules.items + _RULE_BYTES * checked(number, game.rules.length), Rule)
        if subject == NONE:
            apply_alone(game, state, rule, game.nobody, True)
        else:
            _apply_to_family(game, state, rule, subject, True)
        if rule.repeating:
            schedule(game, state, number, subject, now + max(rule.timer, 1))


@entry
def apply_edge_rules(game: Tables, state: State) -> None:
    for index in range(game.edge_rules.length):
        pairing = pairing_at(game.edge_rules, index)
        if pairing.firsts & state.at_edge:
            _apply_to_family(game, state, view(pairing.rule, Rule), pairing.first, False)
