"""Each termination returns a bit for each seat that wins, or GOES_ON."""

from ludolab.core.native import entry, inlined, kernel
from ludolab.vgdl.engine.accessors import amount, count_kinds, count_live, item, pooled
from ludolab.vgdl.engine.layout import NONE, State, Tables, Termination
from ludolab.vgdl.engine.rules import pay_everyone

GOES_ON = -1


@inlined
def _total(game: Tables, state: State, termination: Termination) -> int:
    total = 0
    for index in range(termination.counted.length):
        total += count_live(game, state, item(game, termination.counted, index))
    return total


@kernel
def _winners(game: Tables, state: State, termination: Termination) -> int:
    if not termination.count_score:
        return termination.winners
    best, anyone_scored = state.scores[0], state.scores[0] != 0
    for seat in range(1, game.players):
        if state.scores[seat]:  # as in GVGAI, where -1 beats a later player's 0
            best, anyone_scored = max(best, state.scores[seat]), True
    winners = 0
    for seat in range(game.players):
        winners |= (anyone_scored and state.scores[seat] == best) << seat
    return winners


@inlined
def _end_if(game: Tables, state: State, termination: Termination, holds: bool) -> int:
    return _winners(game, state, termination) if holds and not state.stopped else GOES_ON


@entry
def sprite_counter(game: Tables, state: State, termination: Termination) -> int:
    return _end_if(game, state, termination, _total(game, state, termination) <= termination.limit)


@entry
def sprite_counter_more(game: Tables, state: State, termination: Termination) -> int:
    return _end_if(game, state, termination, _total(game, state, termination) >= termination.limit)


@entry
def multi_sprite_counter(game: Tables, state: State, termination: Termination) -> int:
    excess = _total(game, state, termination) - termination.limit
    return _end_if(game, state, termination, excess >= 0 if termination.min else excess == 0)


@entry
def multi_sprite_counter_sub_types(game: Tables, state: State, termination: Termination) -> int:
    if not termination.counted.length or _total(game, state, termination) != termination.limit:
        return GOES_ON
    kinds = count_kinds(game, state, item(game, termination.counted, 0))
    return _end_if(game, state, termination, kinds == termination.sub_types_num)


@entry
def resource_counter(game: Tables, state: State, termination: Termination) -> int:
    state.recount = True  # nothing sets this flag when a resource changes
    avatar, resource = state.avatars[0], termination.stype
    held = amount(game, pooled(state, avatar), resource) if avatar and resource != NONE else 0
    return _end_if(game, state, termination, held >= termination.limit)


@entry
def stop_counter(game: Tables, state: State, termination: Termination) -> int:
    excess = _total(game, state, termination) - termination.limit
    stopped = excess > 0 if termination.min else excess == 0
    state.recount |= stopped != state.stopped  # for the counters listed before this one
    state.stopped = stopped
    return GOES_ON


@entry
def timeout(game: Tables, state: State, termination: Termination) -> int:
    if state.header.tick < termination.limit:
        pay_everyone(state, termination.tick_bonus)
        return GOES_ON
    if not termination.use_counter:
        return _winners(game, state, termination)
    if termination.compare:
        for index in range(1, game.counters):
            if state.counters[index] != state.counters[0]:
                return 1
        return (1 << game.players) - 2
    last = game.counters - 1
    if game.counters != game.players or last >= termination.limits.length:
        return 0
    return int(state.counters[last] == item(game, termination.limits, last))
