"""Accessors for the records in a game's tables and in a state."""

import ctypes

from ludolab.core.model import OVERFLOW
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, view
from ludolab.vgdl.engine.intrinsics import Byte, Int, Word, checked
from ludolab.vgdl.engine.layout import (
    DISABLED,
    DOOMED,
    GONE,
    NONE,
    Pairing,
    Roster,
    Run,
    Sprite,
    SpriteType,
    Stack,
    State,
    Table,
    Tables,
)

SPRITE_BYTES = ctypes.sizeof(Sprite)
STATE_BYTES = ctypes.sizeof(State)
ROSTER_BYTES = ctypes.sizeof(Roster)
_TYPE_BYTES = ctypes.sizeof(SpriteType)
_PAIRING_BYTES = ctypes.sizeof(Pairing)


@inlined
def item(game: Tables, run: Run, index: int) -> int:
    place = checked(run.start + checked(index, run.length), game.numbers.length)
    return view(game.numbers.items + 4 * place, Int).value


@inlined
def type_at(game: Tables, number: int) -> SpriteType:
    return view(game.types.items + _TYPE_BYTES * checked(number, game.types.length), SpriteType)


@inlined
def type_of(game: Tables, sprite: Sprite) -> SpriteType:
    return type_at(game, sprite.type)


@inlined
def pairing_at(pairings: Table, index: int) -> Pairing:
    return view(pairings.items + _PAIRING_BYTES * checked(index, pairings.length), Pairing)


@inlined
def rank_in(game: Tables, family: int, member: int) -> int:
    """A type's place in the family of another, or NONE."""
    place = checked(family * game.types.length + member, game.ranks.length)
    return view(game.ranks.items + 4 * place, Int).value


@inlined
def order_in(game: Tables, family: int, sprite: Sprite) -> int:
    """A key that sorts the sprites of a family as its rules meet them."""
    return rank_in(game, family, sprite.type) << 32 | sprite.serial


@inlined
def roster_of(game: Tables, state: State, number: int) -> Roster:
    return view(address_of(state) + STATE_BYTES + ROSTER_BYTES * checked(number, game.types.length), Roster)


@inlined
def pooled(state: State, ref: int) -> Sprite:
    return view(address_of(state) + checked(ref, state.header.size), Sprite)


@inlined
def scenery_at(game: Tables, index: int) -> Sprite:
    return view(game.scenery.items + SPRITE_BYTES * checked(index, game.scenery.length), Sprite)


@inlined
def in_pool(game: Tables, sprite: Sprite) -> bool:
    return sprite.home >= game.pool


@inlined
def handle_of(game: Tables, sprite: Sprite) -> int:
    """A name for a sprite that holds in every copy of a state: its ref or, for scenery, -1 - its index."""
    return sprite.home if in_pool(game, sprite) else sprite.bucket


@inlined
def sprite_at(game: Tables, state: State, handle: int) -> Sprite:
    return pooled(state, handle) if handle > 0 else scenery_at(game, -1 - handle)


@inlined
def any_wall(game: Tables, state: State, kind: SpriteType) -> Sprite:
    """A piece of the scenery that sends a type back. Which piece it is makes no difference."""
    return sprite_at(game, state, type_at(game, kind.wall_type).first_scenery)


@inlined
def exists(sprite: Sprite) -> bool:
    return sprite.type != NONE


@inlined
def status_of(state: State, sprite: Sprite) -> Byte:
    return view(address_of(state) + checked(sprite.home, state.header.size), Byte)


@inlined
def is_doomed(state: State, sprite: Sprite) -> bool:
    return status_of(state, sprite).value & DOOMED != 0


@inlined
def is_alive(state: State, sprite: Sprite) -> bool:
    return status_of(state, sprite).value & (DOOMED | DISABLED) == 0


@inlined
def memory_of(sprite: Sprite) -> int:
    """The address of what a sprite's class remembers. It starts as zeros."""
    return address_of(sprite) + SPRITE_BYTES


@inlined
def holding(game: Tables, sprite: Sprite, resource: int) -> Int:
    """Where a sprite of the pool keeps its amount of a resource."""
    offset = game.holdings + 4 * checked(resource, game.resource_limits.length)
    return view(address_of(sprite) + offset, Int)


@inlined
def amount(game: Tables, sprite: Sprite, resource: int) -> int:
    return holding(game, sprite, resource).value if in_pool(game, sprite) else 0


@inlined
def stacked(state: State, stack: Stack, index: int) -> Word:
    return view(address_of(state) + stack.start + 8 * checked(index, stack.room), Word)


@inlined
def push(state: State, stack: Stack, sprite: Sprite) -> None:
    """Stacks of sprites have room for all that can exist."""
    size = stack.size
    stacked(state, stack, size).value = address_of(sprite)
    stack.size = size + 1


@inlined
def member(state: State, stack: Stack, index: int) -> Sprite:
    return view(stacked(state, stack, index).value, Sprite)


@inlined
def spend(game: Tables, state: State, work: int) -> bool:
    """Count work against the tick's limit. Returns False once the game has passed any limit."""
    state.work += work
    if state.work > game.work_limit:
        state.header.ending = OVERFLOW
    return state.header.ending == 0


@kernel
def gather(game: Tables, state: State, number: int, stack: Stack) -> None:
    """Add the sprites of an exact type to a stack, in creation order, the doomed and disabled included."""
    roster = roster_of(game, state, number)
    if not roster.count:
        return
    state.work += roster.count
    handle = type_at(game, number).first_scenery
    while handle:
        sprite = scenery_at(game, -1 - handle)
        if not status_of(state, sprite).value & GONE:
            push(state, stack, sprite)
        handle = sprite.next
    ref = roster.first
    while ref:
        sprite = pooled(state, ref)
        push(state, stack, sprite)
        ref = sprite.next


@kernel
def gather_family(game: Tables, state: State, number: int, stack: Stack) -> None:
    family = type_at(game, number).family
    for index in range(family.length):
        gather(game, state, item(game, family, index), stack)


@inlined
def choose_exact(game: Tables, state: State, number: int) -> int:
    """Put the sprites of an exact type in `State.chosen`. Returns how many."""
    state.chosen.size = 0
    gather(game, state, number, state.chosen)
    return state.chosen.size


@inlined
def choose_family(game: Tables, state: State, number: int) -> int:
    """Put the sprites of a type's family in `State.chosen`. Returns how many."""
    state.chosen.size = 0
    gather_family(game, state, number, state.chosen)
    return state.chosen.size


@inlined
def chosen(state: State, index: int) -> Sprite:
    return member(state, state.chosen, index)


@kernel
def count_all(game: Tables, state: State, number: int) -> int:
    """The sprites of a type's family, the disabled included."""
    family, total = type_at(game, number).family, 0
    for index in range(family.length):
        total += roster_of(game, state, item(game, family, index)).count
    return total


@kernel
def count_live(game: Tables, state: State, number: int) -> int:
    family, total = type_at(game, number).family, 0
    for index in range(family.length):
        roster = roster_of(game, state, item(game, family, index))
        total += roster.count - roster.disabled
    return total


@kernel
def count_kinds(game: Tables, state: State, number: int) -> int:
    """The members of a family that have sprites of their own, and live ones in their own families."""
    family, kinds = type_at(game, number).family, 0
    for index in range(family.length):
        relative = item(game, family, index)
        kinds += roster_of(game, state, relative).count > 0 and count_live(game, state, relative) > 0
    return kinds
