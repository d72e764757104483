"""States that a seat cannot tell apart must look alike to it in every way."""

import ctypes
import random
from collections import Counter

from ludolab.core.features import FEATURE_BYTES, Feature, Party
from ludolab.core.records import Buffer

CALL = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)


def features(state, seat):
    game = state.game
    out = Buffer(game.features.most * FEATURE_BYTES)
    count = CALL(game.features.list_state)(game.model.game, state.address, seat, out.address)
    assert count <= game.features.most
    listed = (Feature * count).from_address(out.address)
    return sorted((game.features.names[f.number], f.place, f.value, f.kind, f.side) for f in listed)


def action_features(state, action):
    game, parties = state.game, (Party * 7)()
    verb = CALL(game.features.list_action)(game.model.game, state.address, action, ctypes.addressof(parties))
    return verb, bytes(parties)


def all_that_is_seen(state, seat):
    legal = state.legal_actions(seat)
    return {
        "key": state.information_key(seat),
        "view": state.view(seat),
        "features": features(state, seat),
        "movers": (state.movers, state.results),
        "actions": [(action, state.action_name(action, seat)) for action in legal[:20]] + legal,
        "their features": [action_features(state, action) for action in legal[:20] if seat == state.mover],
    }


def everything(state):
    seats = range(state.game.players)
    return state.view(), [state.information_key(seat) for seat in seats]


def step_one(state, rng):
    """One seat's action, even in a simultaneous move."""
    action = rng.choice(state.legal_actions())
    state.game.native.step(state.address, action)
    return action


def assert_alike(state, other, seat, seed):
    seen, seen_there = all_that_is_seen(state, seat), all_that_is_seen(other, seat)
    for part in seen:
        assert seen[part] == seen_there[part], part
    worlds = state.resample(seat, seed), other.resample(seat, seed)
    assert worlds[0].header.history == worlds[1].header.history
    for _ in range(4):  # they must play on alike too
        assert everything(worlds[0]) == everything(worlds[1])
        if worlds[0].is_over:
            break
        assert worlds[0].legal_actions() == worlds[1].legal_actions()
        for world in worlds:
            step_one(world, random.Random(seed))


def census(state):
    return Counter(card.kind for zone in state.zones() for card in zone.cards)


def check_secrets(game, seed, steps, every):
    """Play a game. Now and then, draw a world that one seat cannot tell from it, and play on in both."""
    rng, state = random.Random(seed), game.start(seed)
    while not state.is_over and state.tick < steps:
        if rng.randrange(every) == 0:
            seat = rng.randrange(game.players)
            real, drawn = state.copy(rng.getrandbits(30)), state.resample(seat, rng.getrandbits(30))
            drawn.header.chance.state = real.header.chance.state
            assert census(real) == census(drawn)
            assert real.information_key(seat) == drawn.information_key(seat)
            for _ in range(5):
                if real.information_key(seat) != drawn.information_key(seat):
                    break
                assert_alike(real, drawn, seat, rng.getrandbits(30))
                if real.is_over:
                    break
                action, legal = step_one(real, rng), drawn.legal_actions()
                game.native.step(drawn.address, action if action in legal else rng.choice(legal))
        step_one(state, rng)
