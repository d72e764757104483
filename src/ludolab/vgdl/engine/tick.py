"""One tick: avatars, other sprites, timers, the screen's edge, collisions, removals and terminations."""

import ctypes

from ludolab.core.events import NO_KIND, log_event
from ludolab.core.model import HISTORY_FACTOR, LOSS, NOBODY, TIMED_OUT, WIN, Header
from ludolab.core.native import entry, inlined, kernel
from ludolab.core.pointers import address_of, call, copy_bytes, view
from ludolab.vgdl.engine.accessors import item, pooled, roster_of, type_at, type_of
from ludolab.vgdl.engine.collisions import collide
from ludolab.vgdl.engine.intrinsics import checked, seed_generator
from ludolab.vgdl.engine.layout import (
    ASLEEP,
    BEFORE_COLLISIONS,
    DISABLED,
    GONE,
    NIL,
    UPDATING,
    State,
    Tables,
    Termination,
)
from ludolab.vgdl.engine.pool import free_slot, make_restless, notice, prepare, remove_doomed
from ludolab.vgdl.engine.rules import pay_everyone

MAX_TICKS = 2001
_HEADER_BYTES = ctypes.sizeof(Header)
_TERMINATION_BYTES = ctypes.sizeof(Termination)


@entry
def start(game: Tables, state: State) -> None:
    opening = view(game.opening, Header)
    copy_bytes(address_of(state) + _HEADER_BYTES, game.opening + _HEADER_BYTES, opening.size - _HEADER_BYTES)
    header = state.header
    header.size, header.tick, header.mover, header.ending = opening.size, 0, opening.mover, 0
    header.fault = header.also_moving = header.history = 0
    for seat in range(len(header.results)):
        header.results[seat] = 0
    seed_generator(state)


@inlined
def _update(game: Tables, state: State, actions: int) -> None:
    state.phase, state.turn = UPDATING, -1
    for seat in range(game.players):
        ref = state.avatars[seat]
        if ref and not pooled(state, ref).status & DISABLED:
            avatar, action = pooled(state, ref), actions >> 8 * seat & 31
            kind = type_of(game, avatar)
            prepare(avatar)
            call(kind.behaviour, (game, state, avatar, kind, action if kind.accepts >> action & 1 else NIL))
    for turn in range(game.acting.length):
        number = item(game, game.acting, turn)
        roster = roster_of(game, state, number)
        if roster.first:
            kind = type_at(game, number)
            state.turn = kind.turn
            state.work += roster.count
            call(kind.behaviour, (game, state, kind, roster))


@inlined
def _rouse(game: Tables, state: State) -> None:
    """Check the sprites that the last tick marked. Most lose the mark, unless they touch something."""
    state.phase = BEFORE_COLLISIONS
    ref, state.restless = state.restless, 0
    while ref:
        sprite = pooled(state, ref)
        following = sprite.next_restless
        if sprite.status == GONE:
            free_slot(state, ref)
        else:
            kind = type_of(game, sprite)
            sprite.restless, sprite.pulled = False, 0
            if kind.inert:
                prepare(sprite)
            if kind.always_probes or (kind.inert and sprite.lastmove < kind.cooldown):
                make_restless(state, sprite)
            if sprite.sleep != ASLEEP:
                notice(game, state, sprite, kind)
        ref = following


@kernel
def _end(game: Tables, state: State, ending: int, winners: int) -> None:
    """End the game, given a bit for each seat that wins."""
    state.header.ending = ending
    for seat in range(game.players):
        state.header.results[seat] = WIN if winners >> seat & 1 else LOSS


@inlined
def _judge(game: Tables, state: State) -> None:
    state.recount = False
    for index in range(game.terminations.length):
        offset = _TERMINATION_BYTES * checked(index, game.terminations.length)
        termination = view(game.terminations.items + offset, Termination)
        winners = call(termination.judge, (game, state, termination))
        if winners >= 0:
            _end(game, state, termination.ending, winners)
            pay_everyone(state, termination.bonus)
            if state.header.log:
                log_event(state.header, termination.number, NOBODY, NO_KIND, NO_KIND)
            break


@entry
def step(game: Tables, state: State, actions: int) -> None:
    if state.header.ending:
        return
    state.work = state.at_edge = state.sleepers = state.shields.size = 0
    state.header.history = (state.header.history ^ state.header.history >> 32 ^ actions + 1) * HISTORY_FACTOR
    _update(game, state, actions)
    _rouse(game, state)
    if state.timers:
        call(game.fire_timers, (game, state))
    if state.at_edge:
        call(game.apply_edge_rules, (game, state))
    collide(game, state)
    if state.doomed.size:
        remove_doomed(game, state)
    # A game that has ended by now has too many sprites, and gets no results.
    if not state.header.ending and (state.recount or state.header.tick >= game.judge_always_from):
        _judge(game, state)
    state.header.tick += 1
    if state.header.tick >= MAX_TICKS and not state.header.ending:
        _end(game, state, TIMED_OUT, 0)
