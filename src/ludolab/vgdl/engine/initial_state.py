"""Builds a level's initial state. Scenery goes in the game's tables, and all other sprites in the state."""

import ctypes

from ludolab.core.native import entry, kernel
from ludolab.core.pointers import address_of, copy_bytes, view
from ludolab.core.records import Record
from ludolab.vgdl.engine.accessors import SPRITE_BYTES, exists, item, pooled, roster_of, scenery_at, type_at
from ludolab.vgdl.engine.layout import NEVER, Run, Sprite, State, Table, Tables
from ludolab.vgdl.engine.pool import create, doom, ground_at, remove_doomed
from ludolab.vgdl.engine.spatial_grid import first_scenery_in, mask_at
from ludolab.vgdl.engine.timers import schedule

_RUN_BYTES = ctypes.sizeof(Run)


class Plan(Record):
    tiles: Table  # of Run: the types of each cell's sprites
    seating: Run  # the types of avatar, in the order in which players are found
    timers: Run  # rule, type and due tick of each


@kernel
def _add_scenery(game: Tables, state: State, number: int, index: int, home: int) -> Sprite:
    sprite, kind = scenery_at(game, index), type_at(game, number)
    copy_bytes(address_of(sprite), kind.template, SPRITE_BYTES)
    sprite.pile = kind.scenery_pile
    sprite.home, sprite.bucket, sprite.serial = home, -1 - index, state.serial
    state.serial += 1
    roster = roster_of(game, state, number)
    roster.count += 1
    roster.founder = roster.founder or sprite.serial
    return sprite


@kernel
def _place_sprites(game: Tables, state: State, plan: Plan) -> None:
    scenery = avatars = 0
    home = game.statuses
    for index in range(plan.tiles.length):
        tile = view(plan.tiles.items + _RUN_BYTES * index, Run)
        x, y = index % game.columns * game.block, index // game.columns * game.block
        for place in range(tile.length):
            number = item(game, tile, place)
            kind = type_at(game, number)
            if kind.is_scenery:
                home += kind.mortal
                sprite = _add_scenery(game, state, number, scenery, home if kind.mortal else game.statuses)
                sprite.rect.x = sprite.last.x = x
                sprite.rect.y = sprite.last.y = y
                mask_at(game, index).value |= 1 << sprite.pile
                scenery += 1
            else:
                sprite = create(game, state, number, x, y)
                if kind.is_avatar and exists(sprite):
                    avatars += 1
                    if avatars > game.players:
                        doom(state, sprite)
        first_scenery_in(game, index + 1).value = scenery


@entry
def lay_out(game: Tables, state: State, plan: Plan) -> None:
    state.phase, state.serial = NEVER, 1
    _place_sprites(game, state, plan)
    remove_doomed(game, state)
    for number in range(game.types.length):  # only now is all the scenery in place
        ref = roster_of(game, state, number).first
        while ref:
            sprite = pooled(state, ref)
            sprite.ground = ground_at(game, sprite, type_at(game, number), sprite.rect.x, sprite.rect.y)
            ref = sprite.next
    for index in range(game.scenery.length - 1, -1, -1):
        sprite = scenery_at(game, index)
        kind = type_at(game, sprite.type)
        sprite.next, kind.first_scenery = kind.first_scenery, sprite.bucket
    seat = 0
    for index in range(plan.seating.length):
        ref = roster_of(game, state, item(game, plan.seating, index)).last
        while ref:
            state.avatars[seat], pooled(state, ref).seat = ref, seat
            seat, ref = seat + 1, pooled(state, ref).previous
    for index in range(0, plan.timers.length, 3):
        rule, subject = item(game, plan.timers, index), item(game, plan.timers, index + 1)
        schedule(game, state, rule, subject, item(game, plan.timers, index + 2))
