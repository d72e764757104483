"""Seeded random games of the classics, played here and in OpenSpiel: every legal set, move and payoff."""

import ctypes
import os
import random
import re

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


def agree_by_name(name, theirs, ours, peers=lambda state, action: state.action_to_string(action), games=10):
    """Both sides put an action into the same words."""
    game, peer = ludolab.load(name), pyspiel.load_game(theirs)
    for seed in range(games * EFFORT):
        state, other, rng = game.start(seed), peer.new_initial_state(), random.Random(seed)
        first = other.current_player()  # OpenSpiel's White is its player 1
        while not other.is_terminal():
            legal = {ours(state.move(action)): action for action in state.legal_actions()}
            named = {peers(other, action): action for action in other.legal_actions()}
            assert len(legal) == len(state.legal_actions())
            assert (state.mover ^ first, legal.keys()) == (other.current_player(), named.keys()), other
            chosen = rng.choice(sorted(legal))
            state.step(legal[chosen])
            other.apply_action(named[chosen])
        assert state.is_over, other
        assert list(state.payoffs)[:: 1 - 2 * first] == other.returns(), other


def from_below(cell, rows=8):
    """OpenSpiel counts some boards' rows from the bottom."""
    return f"{cell.name[0]}{rows - cell.y}"


def test_othello():
    agree_by_name("othello", "othello", lambda move: move.targets[0].name if move.targets else "pass")


def test_hex():
    agree_by_name("hex", "hex", lambda move: move.targets[0].name, games=5)


def test_checkers():
    agree_by_name(
        "checkers",
        "checkers",
        lambda move: from_below(move.actor.cell) + from_below(move.targets[0]),
        games=40,
    )


def test_go():
    agree_by_name(
        "go",
        "go(board_size=9)",
        lambda move: move.targets[0].y * 9 + move.targets[0].x if move.targets else 81,
        lambda state, action: action,
    )


def test_kalah():
    def pit(move):
        return str(move.actor.x + 1 if move.actor.y else 13 - move.actor.x)

    agree_by_name("kalah", "mancala", pit, games=50)


def test_nine_mens_morris():
    points = [cell.name for cell in ludolab.load("nine-mens-morris").start().cells()]

    def words(move):
        target = points.index(getattr(move.targets[0], "cell", move.targets[0]).name)
        return f"Move {points.index(move.actor.cell.name)} -> {target}" if move.actor else f"Point {target}"

    agree_by_name("nine-mens-morris", "nine_mens_morris", words, games=20)


def chess_move(move):
    origin, target = move.actor.cell, move.targets[0]
    if move.verb == "castle":
        return from_below(origin) + ("c" if target.cell.x < origin.x else "g") + from_below(origin)[1]
    if move.verb == "take_passing":
        return from_below(origin) + target.cell.name[0] + ("6" if move.actor.owner == 0 else "3")
    promotion = (
        {"Knight": "n"}.get(kind := move.targets[-1], kind[0].lower()) if move.verb == "promote" else ""
    )
    return from_below(origin) + from_below(target) + promotion


def test_chess():
    def words(state, action):
        return pyspiel.chess.action_to_move(action, state.board()).to_lan()

    agree_by_name("chess", "chess", chess_move, words, games=4)


def backgammon_position(state):
    """For each player, the checkers on each of their points from 1 to 24, and on the bar."""
    stacks = {(zone.cell.x, zone.cell.y): zone.cards for zone in state.zones() if zone.cell}
    track = [*(stacks[x, 1] for x in range(11, -1, -1)), *(stacks[x, 0] for x in range(12))]
    return tuple(
        (
            *(sum(one.owner == seat for one in stack) for stack in track[:: 1 - 2 * seat]),
            len(cards(state, f"player {seat + 1}'s bar")),
        )
        for seat in (0, 1)
    )


def peer_position(state):
    bar = re.search(r"Bar:(.*)", str(state))[1]
    return tuple(
        (*(state.board(seat, point) for point in range(24)[:: 2 * seat - 1]), bar.count("xo"[seat]))
        for seat in (0, 1)
    )


def position_key(state):
    model, out = state.game.model, (ctypes.c_int64 * state.game.model.key_words)()
    words = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(model.key)(
        model.game, state.address, -1, ctypes.addressof(out)
    )
    return tuple(out[:words])


def our_turns(state):
    """The states that a roll can lead to, by position."""
    found, waiting, met = {}, [state], set()
    for parent in waiting:
        for action in parent.legal_actions():
            (child := parent.copy()).game.native.step(child.address, action)
            if (key := position_key(child)) not in met:
                met.add(key)
                if child.turn == state.turn and not child.is_over:
                    waiting.append(child)
                else:
                    found[backgammon_position(child)] = child
    return found


def peer_turns(state):
    found, waiting = {}, [state]
    while waiting:
        children = {str(child): child for one in waiting for child in map(one.child, one.legal_actions())}
        waiting = [child for child in children.values() if child.current_player() >= 0]
        found |= {peer_position(child): child for child in children.values() if child.current_player() < 0}
    return found


def test_backgammon():
    """OpenSpiel plays two dice as one action, so this compares the positions that each roll can reach."""
    game, peer = ludolab.load("backgammon"), pyspiel.load_game("backgammon")

    for seed in range(EFFORT):
        state, other, rng = game.start(seed), peer.new_initial_state(), random.Random(seed)
        while not other.is_terminal():
            dice, turn = state.attributes(), state.turn
            low, high = dice["low"], dice["high"]
            roll = f"roll: {high}{low}" if turn == 1 and state.mover else f"roll: {low}{high}"
            outcomes = {other.action_to_string(action): action for action in other.legal_actions()}
            matching = [name for name in outcomes if roll in name] or [
                name for name in outcomes if f"roll: {high}{low}" in name
            ]
            other.apply_action(outcomes[matching[0]])
            assert other.current_player() == state.mover
            ours, theirs = our_turns(state), peer_turns(other)
            assert ours.keys() == theirs.keys(), other
            chosen = rng.choice(sorted(ours))
            state, other = ours[chosen], theirs[chosen]
        assert list(state.payoffs) == other.returns()
