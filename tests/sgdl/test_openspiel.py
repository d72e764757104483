"""Seeded random games of the classics, played here and in OpenSpiel: every legal set, move and payoff."""

import os
import random

import pytest

import ludolab

pyspiel = pytest.importorskip("pyspiel")
EFFORT = int(os.environ.get("LUDOLAB_FUZZ", "1"))
SUITS = ["Clubs", "Diamonds", "Hearts", "Spades"]


def cards(state, title):
    return next(zone.cards for zone in state.zones() if zone.title == title)


def hands(state):
    return [cards(state, f"player {seat + 1}'s hand") for seat in range(state.game.players)]


def hearts_number(card):
    return (card.attributes["rank"] - 2) * 4 + card.attributes["suit"] - 1


def leduc_number(card):
    return (card.attributes["rank"] - 1) * 2 + card.attributes["suit"] - 1


def kuhn_chance(state):
    return [hand[0].attributes["rank"] - 1 for hand in hands(state)]


def leduc_chance(state):
    return map(leduc_number, cards(state, "board") or [hand[0] for hand in hands(state)])


def hearts_chance(state):
    return [
        0,
        *(hearts_number(card) for row in zip(*hands(state), strict=True) for card in row),
    ]  # no passing


def dice_chance(state):
    return [state.attributes(seat)["die"] - 1 for seat in range(2)]


def dice_action(move):
    return (move.targets[0] - 1) * 6 + move.targets[1] - 1 if move.targets else 12


def agree(name, theirs, translate, *, chance=None, games=20):
    """`translate` gives OpenSpiel's number for a move, and `chance` its numbers for what was just dealt."""
    game, peer = ludolab.load(name), pyspiel.load_game(theirs)
    for seed in range(games * EFFORT):
        state, other, rng = game.start(seed), peer.new_initial_state(), random.Random(seed)
        while not other.is_terminal():
            for outcome in chance(state) if other.is_chance_node() else ():
                other.apply_action(outcome)
            legal = {translate(state.move(action)): action for action in state.legal_actions()}
            assert len(legal) == len(state.legal_actions())
            assert (state.mover, sorted(legal)) == (other.current_player(), other.legal_actions()), other
            chosen = rng.choice(sorted(legal))
            state.step(legal[chosen])
            other.apply_action(chosen)
        assert state.is_over, other
        assert list(state.payoffs) == other.returns(), other


def test_kuhn_poker():
    agree(
        "kuhn-poker",
        "kuhn_poker",
        lambda move: ["pass", "bet"].index(move.verb),
        chance=kuhn_chance,
        games=60,
    )


def test_leduc_poker():
    verbs = ["fold", "call", "raise"]
    agree("leduc-poker", "leduc_poker", lambda move: verbs.index(move.verb), chance=leduc_chance, games=200)


def test_liars_dice():
    agree("liars-dice", "liars_dice", dice_action, chance=dice_chance, games=200)


def test_hearts():
    agree(
        "hearts",
        "hearts(pass_cards=false)",
        lambda move: hearts_number(move.targets[0]),
        chance=hearts_chance,
        games=100,
    )


def test_goofspiel():
    """OpenSpiel plays the last round, in which nobody has a choice, by itself."""
    game, peer = ludolab.load("goofspiel"), pyspiel.load_game("goofspiel")
    for seed in range(30 * EFFORT):
        state, other, rng = game.start(seed), peer.new_initial_state(), random.Random(seed)
        while not other.is_terminal():
            other.apply_action(cards(state, "prize")[0].attributes["value"] - 1)
            assert state.movers == (0, 1)
            bids = []
            for seat in state.movers:
                legal = [state.move(action, seat).targets[0] for action in state.legal_actions(seat)]
                assert [card.attributes["value"] - 1 for card in legal] == other.legal_actions(seat)
                bids.append(rng.choice(legal))
            state.step(*(f"bid {card.name}" for card in bids))
            other.apply_actions([card.attributes["value"] - 1 for card in bids])
        state.step(*(state.legal_actions(seat)[0] for seat in (0, 1)))
        assert list(state.payoffs) == other.returns()
