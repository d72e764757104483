"""The life of a sprite: being created, placed, killed and removed."""

from ludolab.core.model import OVERFLOW
from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, copy_bytes
from ludolab.vgdl.engine.accessors import (
    count_all,
    in_pool,
    item,
    member,
    pooled,
    push,
    roster_of,
    status_of,
    type_at,
    type_of,
)
from ludolab.vgdl.engine.geometry import box, box_of, copy_rect, same_rect
from ludolab.vgdl.engine.layout import (
    BEFORE_COLLISIONS,
    DISABLED,
    DOOMED,
    GONE,
    NEVER,
    NONE,
    STIRRED,
    UPDATING,
    Rect,
    Sprite,
    SpriteType,
    State,
    Tables,
)
from ludolab.vgdl.engine.spatial_grid import (
    enter,
    follow,
    ground_under,
    is_at_edge,
    is_shared,
    leave,
    leave_shared,
)


@inlined
def make_restless(state: State, sprite: Sprite) -> None:
    if not sprite.restless:
        sprite.restless = True
        sprite.next_restless = state.restless
        state.restless = sprite.home


@inlined
def make_pending(state: State, sprite: Sprite) -> None:
    if not sprite.pending:
        sprite.pending = True
        push(state, state.pending, sprite)


@inlined
def piles_sought(state: State, kind: SpriteType) -> int:
    """Before the collisions begin, the types that always probe do their own searching."""
    return kind.sought if state.phase <= BEFORE_COLLISIONS else kind.partners


@inlined
def notice(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> None:
    """Make sure that the collision rules see where a sprite now is."""
    state.undone_by = NONE
    if kind.has_edge_rule and is_at_edge(game, box_of(sprite.rect)):
        state.at_edge |= kind.bit
        sprite.blocker = STIRRED
        make_restless(state, sprite)
    if state.phase > kind.last_collision:
        make_restless(state, sprite)
    elif (
        kind.always_probes
        or piles_sought(state, kind) & (state.gridded | state.shared.piles)
        or sprite.ground & kind.scenery_partners
    ):
        make_pending(state, sprite)


@inlined
def ground_at(game: Tables, sprite: Sprite, kind: SpriteType, x: int, y: int) -> int:
    """The `Sprite.ground` that a sprite would have at a place."""
    return (
        ground_under(game, box(x, y, sprite.rect.width, sprite.rect.height)) if kind.scenery_partners else 0
    )


@inlined
def move_to(game: Tables, state: State, sprite: Sprite, kind: SpriteType, x: int, y: int) -> None:
    move_onto(game, state, sprite, kind, x, y, ground_at(game, sprite, kind, x, y))


@inlined
def move_onto(
    game: Tables, state: State, sprite: Sprite, kind: SpriteType, x: int, y: int, ground: int
) -> None:
    """Every change of position comes through here."""
    sprite.rect.x, sprite.rect.y, sprite.ground = x, y, ground
    follow(game, state, sprite)
    if kind.inert:
        make_restless(state, sprite)  # or it would never be prepared
    notice(game, state, sprite, kind)


@kernel
def put(game: Tables, state: State, sprite: Sprite, x: int, y: int) -> None:
    """`move_to`, for callers that are not hot enough to want a copy of it."""
    move_to(game, state, sprite, type_of(game, sprite), x, y)


@inlined
def take_rect(game: Tables, state: State, sprite: Sprite, rect: Rect) -> bool:
    """Give a sprite a place and a size. False if it had them: then nothing is written, as scenery needs."""
    if same_rect(sprite.rect, rect):
        return False
    sprite.rect.width, sprite.rect.height = rect.width, rect.height
    move_to(game, state, sprite, type_of(game, sprite), rect.x, rect.y)
    return True


@inlined
def prepare(sprite: Sprite) -> None:
    copy_rect(sprite.rect, sprite.last)
    sprite.lastmove += 1


@inlined
def take_slot(game: Tables, state: State) -> int:
    """The ref of a vacant slot of the pool. With none left it is 0, and the game ends."""
    ref = state.free
    if ref:
        state.free = pooled(state, ref).next
    elif state.header.size < game.pool_limit:
        ref = state.header.size
        state.header.size += game.sprite_bytes
    else:
        state.header.ending = OVERFLOW
    return ref


@inlined
def free_slot(state: State, ref: int) -> None:
    pooled(state, ref).next = state.free
    state.free = ref


@kernel
def create_anyway(game: Tables, state: State, number: int, x: int, y: int) -> Sprite:
    """A new sprite, whatever singletons exist. It is `nobody` only if the game has overflowed."""
    ref = take_slot(game, state)
    if not ref:
        return game.nobody
    kind, roster, sprite = type_at(game, number), roster_of(game, state, number), pooled(state, ref)
    copy_bytes(address_of(sprite), kind.template, game.sprite_bytes)
    sprite.home, sprite.serial, sprite.previous = ref, state.serial, roster.last
    sprite.rect.x = sprite.last.x = x
    sprite.rect.y = sprite.last.y = y
    sprite.ground = ground_at(game, sprite, kind, x, y)
    state.serial += 1
    state.recount = True
    if roster.last:
        pooled(state, roster.last).next = ref
    else:
        roster.first = ref
    roster.last = ref
    roster.count += 1
    if not roster.founder:
        roster.founder = sprite.serial
        sprite.last.width = sprite.last.height = game.block
    if kind.inert and state.phase == UPDATING and kind.turn < state.turn:
        sprite.lastmove = -1  # inert sprites are prepared after all updates, but this one has missed its turn
    enter(game, state, sprite, kind.shared_limit > 0)
    if roster.count > kind.shared_limit and is_shared(sprite):
        leave_shared(game, state, roster)
    if kind.inert or kind.always_probes:
        make_restless(state, sprite)
    notice(game, state, sprite, kind)
    return sprite


@inlined
def create(game: Tables, state: State, number: int, x: int, y: int) -> Sprite:
    """A new sprite, or `nobody` if a singleton is in the way."""
    singletons = type_at(game, number).singletons
    for index in range(singletons.length):
        if count_all(game, state, item(game, singletons, index)):
            return game.nobody
    return create_anyway(game, state, number, x, y)


@inlined
def doom(state: State, sprite: Sprite) -> None:
    status = status_of(state, sprite)
    if not status.value & DOOMED:
        status.value |= DOOMED
        push(state, state.doomed, sprite)


@inlined
def _disable(game: Tables, state: State, avatar: Sprite) -> None:
    if not avatar.status & DISABLED:
        avatar.status |= DISABLED
        roster_of(game, state, avatar.type).disabled += 1
        state.recount = True


@kernel
def kill(game: Tables, state: State, sprite: Sprite) -> None:
    if type_of(game, sprite).is_avatar:
        _disable(game, state, sprite)
    else:
        doom(state, sprite)


@inlined
def is_played(state: State, sprite: Sprite) -> bool:
    """Whether a sprite is some player's avatar now."""
    return state.avatars[sprite.seat] == sprite.home


@kernel
def remove_doomed(game: Tables, state: State) -> None:
    """A removed sprite keeps its slot until the next tick's updates are over, for those that chased it."""
    for index in range(state.doomed.size):
        sprite = member(state, state.doomed, index)
        roster = roster_of(game, state, sprite.type)
        if in_pool(game, sprite):
            if is_played(state, sprite):  # a player always keeps an avatar, if only a dead one
                sprite.status &= DISABLED
                sprite.booked, sprite.contact = NEVER, 0  # the turns of the doomed are dropped
                _disable(game, state, sprite)
                continue
            roster.disabled -= sprite.status & DISABLED != 0
            if sprite.previous:
                pooled(state, sprite.previous).next = sprite.next
            else:
                roster.first = sprite.next
            if sprite.next:
                pooled(state, sprite.next).previous = sprite.previous
            else:
                roster.last = sprite.previous
            leave(state, sprite)
            make_restless(state, sprite)
        status_of(state, sprite).value = GONE
        roster.count -= 1
    state.doomed.size = 0
    state.recount = True
