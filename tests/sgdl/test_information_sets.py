"""Small games with hidden information, listed in full through the contract, against OpenSpiel's figures."""

import ctypes
from collections import defaultdict

import pytest

import ludolab
from ludolab.core.chance import Tape, rewind, wind_on


def game_tree(game):
    """A chance node is a list of (probability, node). Any other is a payoff, or (seat, key, children)."""
    state, tape, model = game.start(), Tape(), game.model
    information = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)(model.information)
    payoff = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_int64] * 3)(model.payoff) if model.payoff else None

    def outcomes(saved, act):
        found = []
        rewind(tape)
        while True:
            ctypes.memmove(state.address, saved, len(saved))
            state.header.tape = tape.address
            act()
            found.append((tape.probability, ctypes.string_at(state.address, state.header.size)))
            if not wind_on(tape):
                return [(probability, node(after)) for probability, after in found]

    def node(saved):
        ctypes.memmove(state.address, saved, len(saved))
        if state.is_over:
            return payoff(model.game, state.address, 0) if payoff else 3.0 - 2 * state.header.results[0]
        seat = state.mover
        key, legal = information(model.game, state.address, seat), state.legal_actions()
        return (
            seat,
            key,
            [outcomes(saved, lambda a=action: game.native.step(state.address, a)) for action in legal],
        )

    return outcomes(
        ctypes.string_at(state.address, state.header.size), lambda: game.native.start(state.address)
    )


def best_response(tree, seat):
    """What a seat gets against uniform play, and its number of information sets."""
    members, best, sign = defaultdict(list), {}, 1 - 2 * seat

    def gather(outcomes, reach):
        for probability, node in outcomes:
            if isinstance(node, tuple):
                mover, key, children = node
                if mover == seat:
                    members[key].append((reach * probability, children))
                for child in children:
                    gather(child, reach * probability / (1 if mover == seat else len(children)))

    def value(node):
        if not isinstance(node, tuple):
            return sign * node
        mover, key, children = node
        if mover != seat:
            return sum(map(expected, children)) / len(children)
        if key not in best:
            worth = [
                sum(reach * expected(of[at]) for reach, of in members[key]) for at in range(len(children))
            ]
            best[key] = worth.index(max(worth))
        return expected(children[best[key]])

    def expected(outcomes):
        return sum(probability * value(node) for probability, node in outcomes)

    gather(tree, 1.0)
    return expected(tree), len(members)


@pytest.mark.parametrize(
    ("name", "information_sets", "nash_conv"),
    [("kuhn-poker", 12, 0.916667), ("leduc-poker", 936, 4.747222), ("liars-dice", 24_576, 1.561489)],
)
def test_the_information_sets_and_how_far_uniform_play_is_from_equilibrium(name, information_sets, nash_conv):
    tree = game_tree(ludolab.load(name))
    (first, first_sets), (second, second_sets) = (best_response(tree, seat) for seat in (0, 1))
    assert first_sets + second_sets == information_sets
    assert first + second == pytest.approx(nash_conv, abs=1e-6)
