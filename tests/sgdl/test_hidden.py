"""No game shows a seat more than it may see, and resampling keeps to what the seat knows."""

import functools
import itertools
import os
import random
from collections import Counter
from pathlib import Path

import pytest
from scipy.stats import chisquare
from sgdl.secrets_kept import assert_alike, check_secrets, features, step_one

import ludolab
from ludolab.agents.catalogue import agent as named_agent
from ludolab.api.loading import read_source
from ludolab.arena.seated_agent import SeatedAgent
from ludolab.core.progress import Progress
from ludolab.sgdl.checker import analyses
from ludolab.sgdl.loading import GAMES
from ludolab.sgdl.objects import FaceDown

EFFORT = int(os.environ.get("LUDOLAB_FUZZ", "1"))
FILES = [*sorted(GAMES.glob("*.sgdl")), *sorted(Path(__file__).with_name("games").glob("*.sgdl"))]
HIDDEN = [file for file in FILES if next(analyses(read_source(file))).program.hides]
load = functools.cache(ludolab.load)


@pytest.fixture(params=HIDDEN, ids=lambda path: path.stem)
def hidden(request):
    return load(request.param)


def test_a_resampled_state_looks_the_same_to_its_seat(hidden):
    for seed in range(3 * EFFORT):
        check_secrets(hidden, seed, steps=100, every=20 if hidden.program.classes > 6 else 3)


def test_real_games_with_one_key_look_the_same(hidden):
    first_met, rng = {}, random.Random(0)
    for seed in range(12 * EFFORT):
        state = hidden.start(seed, [0] * hidden.players if hidden.materials else None)
        while not state.is_over and state.tick < 4:
            seat = rng.randrange(hidden.players)
            if (other := first_met.setdefault(state.information_key(seat), copy := state.copy())) is not copy:
                assert_alike(state, other, seat, seed)
            step_one(state, rng)


@pytest.mark.parametrize("name", ["random", "one-step-score", "mcts"])
def test_an_agent_moves_alike_in_states_that_it_cannot_tell_apart(hidden, name):
    state, rng = hidden.start(1), random.Random(1)
    while not state.is_over and state.tick < 6:
        seat, moves = state.mover, set()
        for world in (state, state.resample(seat, 1), state.resample(seat, 2)):
            agent = SeatedAgent(named_agent(name), hidden, seat, budget=200, seed=5, progress=Progress())
            moves.add(agent.action(world))
        assert len(moves) == 1
        step_one(state, rng)


def deals(state, seat, times):
    worlds = (state.resample(seat, seed) for seed in range(times))
    return Counter(
        tuple(tuple(card.kind for card in zone.cards) for zone in world.zones()) for world in worlds
    )


def assert_even(counts, ways):
    assert len(counts) == ways
    assert chisquare(list(counts.values())).pvalue > 1e-3


TABLE = """
    players 3
    limit 9 turns
    class Card
        rank = each of 1..6
    pile deck, hidden
    player
        zone hand, seen by owner
    at game start
        fill deck with Card
        shuffle deck
        for each player
            deal 2 from deck to hand
    """


def test_unseen_cards_are_dealt_uniformly(build):
    assert_even(deals(build(TABLE, "action wait").start(), 0, 600), 6)


def test_a_hidden_number_is_drawn_uniformly():
    state = load("liars-dice").start()
    worlds = [state.resample(0, seed) for seed in range(600)]
    assert {world.attributes(0)["die"] for world in worlds} == {state.attributes(0)["die"]}
    assert_even(Counter(world.attributes(1)["die"] for world in worlds), 6)


def test_a_simultaneous_choice_is_drawn_uniformly():
    game = load("goofspiel")
    state = game.start()
    game.native.step(state.address, state.legal_actions()[0])
    left = Counter()
    for seed in range(650):
        world = state.resample(1, seed)
        game.native.step(world.address, world.legal_actions()[0])
        left[tuple(card.kind for card in world.zones()[2].cards)] += 1
    assert_even(left, 13)


def told(build, size, fact):
    """A line of face-down cards, of each of which everyone is told a fact."""
    return build(
        f"""
        limit 9 turns
        class Card
            rank = each of 1..{size}
        pile deck, hidden
        pile line, hidden
        action wait
        at game start
            fill deck with Card
            shuffle deck
            repeat {size} times
                let card = top(deck)
                let at = count(line)
                move card to line
                reveal {fact} for each line where it == card
        """
    )


@pytest.mark.parametrize("fact", ["rank in at - 1..at + 2", "rank <= 2 or at > 3", "rank mod 3 == at mod 2"])
def test_deals_that_fit_the_facts_are_equally_likely(build, fact):
    state = told(build, 6, fact).start(1)
    unseen = state.view(0).zones[1].cards
    fitting = {
        order
        for order in itertools.permutations(f"Card {rank}" for rank in range(1, 7))
        if all(name not in card.excluded for name, card in zip(order, unseen, strict=True))
    }
    counts = deals(state, 0, 20 * len(fitting))
    assert {line for _, line in counts} == fitting
    assert_even(counts, len(fitting))


def test_too_many_facts_to_count_are_still_kept(build):
    state = told(build, 24, "rank in at - 5..at + 6").start(1)
    unseen, counts = state.view(0).zones[1].cards, deals(state, 0, 100)
    assert len(counts) == 100
    for _, line in counts:
        assert len(set(line)) == 24
        assert all(name not in card.excluded for name, card in zip(line, unseen, strict=True))


def test_a_player_who_has_shown_a_void_is_dealt_none_of_that_suit():
    game, rng = load("hearts"), random.Random(3)
    state, voids = game.start(3), set()
    while state.tick < 40:
        seat, led = state.mover, state.attributes()["led"] if state.tick % 4 else None
        action = rng.choice(state.legal_actions())
        if led and state.move(action).targets[0].attributes["suit"] != led:
            voids.add((seat, led))
        state.step(action)
        hands = [zone for zone in state.resample(0, state.tick).zones() if zone.name == "hand"]
        assert not voids & {(zone.seat, card.attributes["suit"]) for zone in hands for card in zone.cards}
    assert len(voids) > 2
    lacking = [name for name, *_ in features(state, 0) if " lacks " in name]
    assert len(lacking) == 13 * sum(seat != 0 for seat, _ in voids)


def test_each_player_keeps_their_own_deck():
    state = load(Path(__file__).with_name("games") / "deck-builder.sgdl").start(2)
    rng = random.Random(2)

    def owned(world):
        return Counter((zone.seat, card.kind) for zone in world.zones() for card in zone.cards)

    while state.tick < 200 and not state.is_over:
        step_one(state, rng)
        assert state.tick % 10 or owned(state.resample(0, state.tick)) == owned(state)


def test_a_card_that_was_peeked_at_stays_where_it_is_until_a_shuffle(build):
    game = build(
        TABLE.replace("deal 2", "deal 1"),
        """
        action peek
            reveal top(deck) to player
        action stir
            shuffle deck
        """,
    )
    state = game.start()
    state.step("peek")
    top = state.view(0).zones[0].cards[-1]
    assert isinstance(state.view(1).zones[0].cards[-1], FaceDown)
    assert {deal[0][-1] for deal in deals(state, 0, 40)} == {top.kind}
    assert len({deal[0][-1] for deal in deals(state, 1, 60)}) == 5
    state.step("stir")
    assert isinstance(state.view(0).zones[0].cards[-1], FaceDown)


def test_the_order_of_a_deal_is_not_part_of_the_key(build):
    game = build(TABLE, "action wait")
    assert len({game.start(seed).information_key(0) for seed in range(300)}) == 15


def test_a_seat_remembers_what_it_saw_and_did(build):
    """Both lines of play end in the same position."""
    game = build(
        "limit 9 turns\ncoin = 0\naction set_to(n: 0..1)\n    coin = n\nplayer\n    x = false, hidden"
    )
    keys = set()
    for first in (0, 1):
        state = game.start()
        state.step(f"set_to {first}")
        state.step("set_to 0")
        keys.add(state.information_key(0))
    assert len(keys) == 2


def test_others_see_only_that_a_secret_action_was_taken(build):
    game = build("limit 9 turns\nplayer\n    x = 0..3, seen by owner\nsecret action pick(n: 0..3)\n    x = n")
    states = [game.start() for _ in range(4)]
    for number, state in enumerate(states):
        state.step(f"pick {number}")
    assert [len({state.information_key(seat) for state in states}) for seat in (0, 1)] == [4, 1]
    assert [state.view(1).players[0] for state in states] == [{"x": None}] * 4


def test_fog_hides_pieces_from_views_and_from_legal_actions():
    game = load(Path(__file__).with_name("games") / "scouts.sgdl")
    state = game.start()
    view = state.view(0)
    assert {piece.owner for piece in view.pieces} == {0}
    assert "b7" in view.fog
    assert "b3" not in view.fog
    assert not any("shoot" in state.action_name(action) for action in state.legal_actions())
    state.step("Scout b1 walk b3")
    state.step("Scout b7 walk b5")
    assert "Scout b3 shoot Scout b5" in map(state.action_name, state.legal_actions())
    camps = {
        piece.name for seed in range(20) for piece in state.resample(0, seed).pieces() if piece.kind == "Camp"
    }
    assert camps == {"Camp d1", "Camp d7"}  # no rule moves them


def test_revealing_a_pile_tells_the_same_as_revealing_each_of_its_cards():
    rules = """players 2
limit 4 turns
class Card
    rank = each of 1..9
pile deck, hidden
at game start
    fill deck with Card
action mix
    shuffle deck
action look
    {}
"""

    def keys(statement, seed):
        state = ludolab.load(rules.format(statement)).start(seed)
        for action in ("mix", "look"):
            state.step(action)
        return state.information_key(0), state.information_key(1)

    whole = [keys("reveal deck to player", seed) for seed in range(20)]
    assert whole == [keys("for each deck\n        reveal it to player", seed) for seed in range(20)]
    assert [len(set(own)) for own in zip(*whole, strict=True)] == [1, 20]
