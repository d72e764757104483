"""Collisions, in GVGAI's order and without its loops over all pairs.

GVGAI runs each collision rule in turn; within a rule, each first sprite; and for that sprite, each second
one that overlaps it at that moment. Here a sprite that has moved *probes* for its neighbours, and each
contact books a *turn* for the first sprite, in the next rule that concerns the two. The agenda hands out
turns by (rule, type, age), which is the order of those loops. Whatever an effect moves or creates probes
again before the next turn, so a turn that is not booked would have found nothing.
"""

from ludolab.core.native import kernel
from ludolab.core.pointers import address_of, view
from ludolab.vgdl.engine.grid import find_near
from ludolab.vgdl.engine.layout import (
    BEFORE_COLLISIONS,
    NEVER,
    NONE,
    Pairing,
    Rule,
    Sprite,
    SpriteType,
    State,
    Tables,
)
from ludolab.vgdl.engine.machine import Word, checked, inlined, lowest_bit
from ludolab.vgdl.engine.pool import make_restless
from ludolab.vgdl.engine.queues import dequeue, enqueue
from ludolab.vgdl.engine.rules import apply
from ludolab.vgdl.engine.store import (
    handle_of,
    in_pool,
    is_doomed,
    member,
    overlap,
    pairing_at,
    push,
    rank_in,
    spend,
    sprite_at,
    stacked,
    type_of,
)

SEVERAL = 1  # as `Sprite.contact`: no handle is 1
_FOOT = 3  # how far below itself a walker feels for the ground, in pixels


@inlined
def _next_collision(game: Tables, first: int, second: int, start: int) -> int:
    """The first collision from `start` on between two exact types, or NEVER."""
    words = game.collision_words
    word, later = start >> 6, -1 << (start & 63)
    while word < words:
        as_first = checked(2 * first * words + word, game.roles.length)
        as_second = checked((2 * second + 1) * words + word, game.roles.length)
        both = view(game.roles.items + 8 * as_first, Word).value & later
        both &= view(game.roles.items + 8 * as_second, Word).value
        if both:
            return 64 * word + lowest_bit(both)
        word, later = word + 1, -1
    return NEVER


@inlined
def _order(game: Tables, family: int, sprite: Sprite) -> int:
    """A key that sorts the sprites of a family as its rules meet them."""
    return rank_in(game, family, sprite.type) << 32 | sprite.serial


@kernel
def _book(game: Tables, state: State, sprite: Sprite, second: int, contact: int, collision: int) -> None:
    """Give a sprite a turn in a collision with a type, or in their next if its moment has passed."""
    key = collision << 48 | _order(game, pairing_at(game.collisions, collision).first, sprite)
    if collision == state.phase and (key <= state.turn or sprite.serial >= state.horizon):
        collision = _next_collision(game, sprite.type, second, collision + 1)
        if collision == NEVER:
            return
        key = collision << 48 | _order(game, pairing_at(game.collisions, collision).first, sprite)
    if in_pool(game, sprite):
        sprite.contact = contact if sprite.contact == 0 or sprite.contact == contact else SEVERAL
        if sprite.booked <= collision:
            return
        sprite.booked = collision
    enqueue(state, state.agenda, key, address_of(sprite))


@inlined
def _meet(game: Tables, state: State, first: Sprite, second: Sprite, start: int) -> None:
    collision = _next_collision(game, first.type, second.type, start)
    if collision != NEVER:
        _book(game, state, first, int(second.type), handle_of(game, second), collision)


@kernel
def _book_ground(game: Tables, state: State, walker: Sprite, start: int) -> None:
    """A walker has a turn in every collision with anything solid, which the row after the types lists."""
    collision = _next_collision(game, walker.type, game.types.length, start)
    if collision != NEVER:
        _book(game, state, walker, game.types.length, SEVERAL, collision)


@inlined
def _probe_pending(game: Tables, state: State) -> None:
    start = max(state.phase, 0)
    for index in range(state.pending.size):
        sprite = member(state, state.pending, index)
        sprite.pending = False
        kind = type_of(game, sprite)
        wanted = kind.sought if state.phase == BEFORE_COLLISIONS else kind.partners
        find_near(game, state, sprite, kind, sprite.rect.height, wanted)
        if state.near.size:
            make_restless(state, sprite)  # the contact may last into the next tick
            for place in range(state.near.size):
                other = member(state, state.near, place)
                _meet(game, state, sprite, other, start)
                _meet(game, state, other, sprite, start)
        if kind.walks:
            _book_ground(game, state, sprite, start)
        if state.work > game.work_limit:
            break
    state.pending.size = 0


@kernel
def _feel_ground(game: Tables, walker: Sprite, other: Sprite) -> None:
    rect, below = walker.rect, other.rect
    falls_onto = rect.y > walker.last.y and other.last.y > walker.last.y + rect.height // 2
    across = rect.x < below.x + below.width and below.x < rect.x + rect.width
    touches = across and rect.y + _FOOT < below.y + below.height and below.y < rect.y + _FOOT + rect.height
    if falls_onto and touches and type_of(game, other).solid:
        walker.on_ground = True


@kernel
def is_shielded(state: State, shield: int) -> bool:
    for index in range(state.shields.size):  # noqa: SIM110
        if stacked(state, state.shields, index).value == shield:
            return True
    return False


@inlined
def _list_seconds(game: Tables, state: State, pairing: Pairing, first: Sprite, kind: SpriteType) -> None:
    """Queue the sprites that a turn applies its rule to, and book the first sprite's later turns."""
    contact = SEVERAL
    if in_pool(game, first):
        contact = SEVERAL if kind.walks else first.contact
        first.contact, first.booked = 0, NEVER
    if contact == SEVERAL:
        find_near(game, state, first, kind, first.rect.height + _FOOT * kind.walks, kind.partners)
    else:
        state.near.size = 0
        if contact:
            push(state, state.near, sprite_at(game, state, contact))
    enabled = not (state.shields.size and is_shielded(state, pairing.shield))
    for index in range(state.near.size):
        other = member(state, state.near, index)
        named = enabled and other.serial < state.horizon and rank_in(game, pairing.second, other.type) != NONE
        if named and kind.walks:
            _feel_ground(game, first, other)
        if overlap(first.rect, other.rect):
            _meet(game, state, first, other, state.phase + 1)
            if named:
                enqueue(state, state.sorter, _order(game, pairing.second, other), address_of(other))
    if kind.walks:
        _book_ground(game, state, first, state.phase + 1)


@inlined
def _take_turn(game: Tables, state: State, first: Sprite) -> None:
    pairing, kind = pairing_at(game.collisions, state.phase), type_of(game, first)
    rule = view(pairing.rule, Rule)
    _list_seconds(game, state, pairing, first, kind)
    state.subjects.size = 0
    while state.sorter.size:
        second = view(dequeue(state, state.sorter)[1], Sprite)
        if rule.batch:  # applied once, to all of `State.subjects`, and even to a doomed sprite
            push(state, state.subjects, second)
            applies = state.sorter.size == 0
        else:
            applies = not is_doomed(state, first)
            if applies and kind.walks:
                _feel_ground(game, first, second)
            applies = applies and overlap(first.rect, second.rect)
        if spend(game, state, 1) and applies:
            apply(game, state, rule, first, second)


@inlined
def collide(game: Tables, state: State) -> None:
    state.turn = -1
    while True:
        _probe_pending(game, state)
        if not spend(game, state, 1) or not state.agenda.size:
            break
        key, address = dequeue(state, state.agenda)
        if key != state.turn:  # a turn may have been booked twice
            if key >> 48 != state.phase:
                state.phase, state.horizon = key >> 48, state.serial
            state.turn = key
            first = view(address, Sprite)
            if game.has_batch_rule or not is_doomed(state, first):
                _take_turn(game, state, first)
