"""Collisions, in GVGAI's order and without its loops over all pairs.

GVGAI runs each collision rule in turn; within a rule, each first sprite; and for that sprite, each second
one that overlaps it at that moment. Here a sprite that has moved *probes* for its neighbours, and each
contact books a *turn* for the first sprite, in the next rule that concerns the two. The agenda hands out
turns by (rule, type, age), which is the order of those loops. Whatever an effect moves or creates probes
again before the next turn, so a turn that is not booked would have found nothing.
"""

from ludolab.core.native import inlined, kernel
from ludolab.core.pointers import address_of, call, view
from ludolab.vgdl.engine.accessors import (
    any_wall,
    handle_of,
    in_pool,
    is_doomed,
    member,
    order_in,
    pairing_at,
    push,
    rank_in,
    spend,
    sprite_at,
    stacked,
    type_of,
)
from ludolab.vgdl.engine.geometry import overlap
from ludolab.vgdl.engine.intrinsics import Word, checked, lowest_bit
from ludolab.vgdl.engine.layout import (
    ASLEEP,
    BEFORE_COLLISIONS,
    NEVER,
    NONE,
    STIRRED,
    Pairing,
    Rule,
    Sprite,
    SpriteType,
    State,
    Tables,
)
from ludolab.vgdl.engine.pool import make_restless, piles_sought
from ludolab.vgdl.engine.queues import dequeue, enqueue
from ludolab.vgdl.engine.rules import apply
from ludolab.vgdl.engine.spatial_grid import find_near, surely_has

SEVERAL = 1  # as `Sprite.contact`: no handle is 1
_COLLISION_SHIFT = 48  # in a turn's key, past the bits of `order_in`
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
def turn_key(game: Tables, sprite: Sprite, collision: int) -> int:
    """Where a sprite's turn in a collision comes on the agenda."""
    family = pairing_at(game.collisions, collision).first
    return collision << _COLLISION_SHIFT | order_in(game, family, sprite)


@inlined
def _add_contact(sprite: Sprite, contact: int) -> None:
    sprite.contact = contact if (sprite.contact == 0) | (sprite.contact == contact) else SEVERAL


@kernel
def _book(game: Tables, state: State, sprite: Sprite, second: int, contact: int, collision: int) -> None:
    """Give a sprite a turn in a collision with a type, or in their next if its moment has passed."""
    key = turn_key(game, sprite, collision)
    if collision == state.phase and (key <= state.turn or sprite.serial >= state.horizon):
        collision = _next_collision(game, sprite.type, second, collision + 1)
        if collision == NEVER:
            return
        key = turn_key(game, sprite, collision)
    if in_pool(game, sprite):
        _add_contact(sprite, contact)
        if sprite.booked <= collision:
            return
        sprite.booked = collision
    enqueue(state, state.agenda, key, address_of(sprite))


@inlined
def _meet(game: Tables, state: State, first: Sprite, second: Sprite, start: int) -> None:
    collision = _next_collision(game, first.type, second.type, start)
    if collision < first.booked:
        _book(game, state, first, second.type, handle_of(game, second), collision)
    elif collision != NEVER:  # the turn that it has will book this one
        _add_contact(first, handle_of(game, second))


@kernel
def _book_ground(game: Tables, state: State, walker: Sprite, start: int) -> None:
    """A walker has a turn in every collision with anything solid, which the row after the types lists."""
    collision = _next_collision(game, walker.type, game.types.length, start)
    if collision != NEVER:
        _book(game, state, walker, game.types.length, SEVERAL, collision)


@inlined
def _hits_wall(game: Tables, state: State, sprite: Sprite, kind: SpriteType) -> bool:
    inside = kind.wall_pile != 0 and surely_has(sprite.ground, kind.wall_pile)
    return inside and state.phase == BEFORE_COLLISIONS and not is_doomed(state, sprite)


@inlined
def _probe(game: Tables, state: State, sprite: Sprite) -> None:
    kind, start = type_of(game, sprite), max(state.phase, 0)
    piles = piles_sought(state, kind)
    if _hits_wall(game, state, sprite, kind):  # the commonest collision by far needs no turn
        apply(game, state, view(kind.wall_rule, Rule), sprite, any_wall(game, state, kind))
        piles = kind.partners  # those that always probe may have done so already
    sprite.pending = False
    if kind.partners & state.sleepers:
        call(game.wake_near, (game, state, sprite, kind))
    find_near(game, state, sprite, kind, sprite.rect.height, piles)
    if state.near.size:
        make_restless(state, sprite)  # the contact may last into the next tick
        for index in range(state.near.size):
            other = member(state, state.near, index)
            _meet(game, state, sprite, other, start)
            _meet(game, state, other, sprite, start)
    if kind.walks:
        _book_ground(game, state, sprite, start)


@inlined
def _probe_pending(game: Tables, state: State) -> None:
    index = 0
    while index < state.pending.size and state.work <= game.work_limit:  # those that wake are added
        _probe(game, state, member(state, state.pending, index))
        index += 1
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
def _is_second(game: Tables, state: State, pairing: Pairing, sprite: Sprite) -> bool:
    """Whether the present collision's rule holds against a sprite."""
    named = sprite.serial < state.horizon and rank_in(game, pairing.second, sprite.type) != NONE
    return named and not (state.shields.size and is_shielded(state, pairing.shield))


@inlined
def _touches(game: Tables, state: State, rule: Rule, first: Sprite, other: Sprite) -> bool:
    """Whether a sprite that has its turn overlaps another. If so, this books their next collision."""
    if not overlap(first.rect, other.rect) or other.sleep == ASLEEP:  # all that matter have been woken
        return False
    _meet(game, state, first, other, state.phase + 1)
    if rule.stirs and in_pool(game, other):
        other.blocker = STIRRED
    return True


@kernel
def _take_turn_among_several(game: Tables, state: State, pairing: Pairing, first: Sprite) -> None:
    kind, rule = type_of(game, first), view(pairing.rule, Rule)
    find_near(game, state, first, kind, first.rect.height + _FOOT * kind.walks, kind.partners)
    for index in range(state.near.size - 1, -1, -1):  # a pile has its oldest last, and so they sort fastest
        other = member(state, state.near, index)
        named = _is_second(game, state, pairing, other)
        if named and kind.walks:
            _feel_ground(game, first, other)
        if _touches(game, state, rule, first, other) and named:
            enqueue(state, state.sorter, order_in(game, pairing.second, other), address_of(other))
    if kind.walks:
        _book_ground(game, state, first, state.phase + 1)

    state.subjects.size = 0
    while state.sorter.size and (rule.batch or not is_doomed(state, first)) and spend(game, state, 1):
        second = view(dequeue(state, state.sorter)[1], Sprite)
        if rule.batch:  # applied once, to all of `State.subjects`, and even to a doomed sprite
            push(state, state.subjects, second)
            applies = state.sorter.size == 0
        else:
            if kind.walks:
                _feel_ground(game, first, second)
            applies = overlap(first.rect, second.rect)
        if applies:
            apply(game, state, rule, first, second)
    state.sorter.size = 0


@inlined
def _take_turn(game: Tables, state: State, first: Sprite) -> None:
    pairing = pairing_at(game.collisions, state.phase)
    rule, contact = view(pairing.rule, Rule), SEVERAL
    if in_pool(game, first):
        contact, first.contact, first.booked = first.contact, 0, NEVER
        if rule.stirs:
            first.blocker = STIRRED
    if contact == SEVERAL or rule.batch or type_of(game, first).walks:
        _take_turn_among_several(game, state, pairing, first)
    elif contact:
        second = sprite_at(game, state, contact)
        applies = _touches(game, state, rule, first, second) and _is_second(game, state, pairing, second)
        if applies and not is_doomed(state, first):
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
            if key >> _COLLISION_SHIFT != state.phase:
                state.phase, state.horizon = key >> _COLLISION_SHIFT, state.serial
            state.turn = key
            first = view(address, Sprite)
            if game.has_batch_rule or not is_doomed(state, first):
                _take_turn(game, state, first)
