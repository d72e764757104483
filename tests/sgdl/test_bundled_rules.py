"""The bundled games against values from outside."""

import ctypes
import json

import numpy as np
import pytest

import ludolab
from ludolab.core.chance import Tape, rewind, wind_on
from ludolab.core.model import EVERYONE, WIN, Header, Model, copy_state, legal_actions, step
from ludolab.core.native import entry
from ludolab.core.pointers import array_at, call, view
from ludolab.core.records import Buffer


@entry
def count_paths(model: Model, itself: int, at: int, depth: int) -> int:
    """Each ply keeps its state, and then its list of actions, just after those of the ply before."""
    state, out = view(at, Header), at + model.capacity
    if state.ending:
        return 0
    count, paths = legal_actions(model, state, state.mover, out), 0
    if depth == 1:
        return count
    child = out + 8 * model.most_actions
    for action in array_at(out, count, np.int32):
        copy_state(state, view(child, Header))
        step(model, view(child, Header), action)
        paths += call(itself, (model, itself, child, depth - 1))
    return paths


@pytest.mark.parametrize(
    ("name", "expected"),
    [  # from OpenSpiel 2.0.2
        ("connect-four", [7, 49, 343, 2401, 16807, 117649, 823536, 5673234]),
        ("breakthrough", [22, 484, 11132, 256036, 6182818]),
    ],
)
def test_move_paths(name, expected):
    game = ludolab.load(name)
    room, opening = Buffer(10 * (game.model.capacity + 8 * game.model.most_actions)), game.start()
    ctypes.memmove(room.address, opening.address, opening.header.size)
    depths = range(1, len(expected) + 1)
    assert [count_paths(game.model, count_paths.address, room.address, depth) for depth in depths] == expected


def native_list(state, function, seat, item, size):
    out = (item * size)()
    bound = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(function)
    return tuple(out[: bound(state.game.model.game, state.address, seat, ctypes.addressof(out))])


def key(state, seat=EVERYONE):
    return native_list(state, state.game.model.key, seat, ctypes.c_int64, state.game.model.key_words)


def outcomes(state, action):
    """Each successor, with its probability."""
    tape = Tape()
    rewind(tape)
    while True:
        child = state.copy()
        child.header.tape = tape.address
        state.game.native.step(child.address, action)
        child.header.tape = 0
        yield child, tape.probability
        if not wind_on(tape):
            return


def positions(*openings):
    found = {key(state): state for state in openings}
    waiting = list(found.values())
    for state in waiting:
        for action in state.legal_actions():
            for child, _ in outcomes(state, action):
                if found.setdefault(key(child), child) is child:
                    waiting.append(child)
    return waiting


def test_tic_tac_toe_has_its_known_positions_and_games():
    states = positions(ludolab.load("tic-tac-toe").start())
    games, values = {}, {}
    for state in reversed(states):
        children = [key(next(outcomes(state, action))[0]) for action in state.legal_actions()]
        first, second = (result == WIN for result in state.header.results[:2])
        best = min if state.mover else max
        games[key(state)] = sum(games[child] for child in children) or 1
        values[key(state)] = best((values[child] for child in children), default=first - second)
    assert (len(states), games[key(states[0])], values[key(states[0])]) == (5478, 255_168, 0)


def duel_opening(first, second, mover=0, **values):
    names = {name[0]: name for name in ("Knight", "Archer", "Wizard", "Rogue", "Healer")}
    game, materials = ludolab.load("duel", set=values), [[names[c] for c in pair] for pair in (first, second)]
    return next(state for seed in range(64) if (state := game.start(seed, materials)).mover == mover)


@pytest.mark.parametrize(("first", "second"), [("KA", "KW"), ("AH", "WR"), ("KW", "RH")])
def test_the_duel_reaches_the_positions_of_the_reference(shared, first, second):
    reference = json.loads((shared / "duel" / "expected.json").read_text())
    states = positions(duel_opening(first, second, 0), duel_opening(first, second, 1))
    assert ["".join(name[0] for name in pair) for pair in states[0].game.materials] == reference["pairs"]
    row, column = map(reference["pairs"].index, (first, second))
    assert sum(not state.is_over for state in states) == reference["cases"]["former"]["states"][row][column]


def test_the_duel_looks_the_same_from_either_seat():
    state, mirrored = duel_opening("AH", "KR", 0), duel_opening("KR", "AH", 1)
    assert [state.action_name(action) for action in state.legal_actions()] == [
        "Archer attack enemy Knight",
        "Archer attack enemy Knight, enemy Rogue",
        "Archer attack enemy Rogue",
        "Healer attack enemy Knight, own Archer",
        "Healer attack enemy Knight, own Healer",
        "Healer attack enemy Rogue, own Archer",
        "Healer attack enemy Rogue, own Healer",
    ]
    assert state.legal_actions() == mirrored.legal_actions()
    assert key(state, 0) == key(mirrored, 1)
    assert key(state) != key(mirrored)
    assert state.game.seats_alike


@pytest.mark.parametrize(("pair", "moves"), [("KA", 3), ("KH", 6)])
def test_the_naive_archer_has_one_move(pair, moves):
    state = duel_opening(pair, "WR")
    model = state.game.model
    assert len(native_list(state, model.naive, 0, ctypes.c_int32, model.most_actions)) == moves


def test_an_ending_is_shared_whoever_has_died():
    keys = set()
    for enemies, victim in (("AR", "Archer"), ("RH", "Healer")):
        sure = {"Knight.accuracy": 1, "Knight.damage": 9, "Rogue.accuracy": 0}
        state = duel_opening("KW", enemies, **sure)
        state.step(f"Knight attack enemy {victim}")
        state.step("Rogue attack enemy Knight")
        keys.add(key(state, 0))
    assert len(keys) == 1


def test_the_archer_rolls_twice():
    state = duel_opening("KA", "WR")
    both = state.action_id("Archer attack enemy Wizard, enemy Rogue")
    odds = sorted(probability for _, probability in outcomes(state, both))
    assert odds == pytest.approx([0.15**2, 0.15 * 0.85, 0.15 * 0.85, 0.85**2])


@pytest.mark.parametrize("name", ["crps", "rock-wars"])
def test_the_three_unit_sets_of_the_paper_load(name):
    def row(game, unit):
        return [p.value for p in game.parameters if p.name.startswith(f"{unit}.") and "cost" not in p.name]

    assert row(ludolab.load(name), "C") == [64, 79, 94, 1, 90, 0, 2]
    assert row(ludolab.load(name, set={"stats": "table2"}), "A") == [46, 69, 61, 71, 71, 2, 5]
    assert row(ludolab.load(name, set={"stats": "table1"}), "B") == [82, 78, 85, 60, 62, 0, 23]


def test_rocks_never_wall_a_player_in():
    game = ludolab.load("rock-wars", set={"rock_share": 0.38})  # near the threshold of percolation
    for seed in range(10):
        pieces = game.start(seed).pieces()
        rocks = {(piece.cell.x, piece.cell.y) for piece in pieces if piece.kind == "Rock"}
        home, away = ((piece.cell.x, piece.cell.y) for piece in pieces if piece.kind == "Factory")
        free, reached = {(x, y) for x in range(20) for y in range(30)} - rocks, [home]
        for x, y in reached:
            onward = free & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
            free -= onward
            reached += onward
        assert len(rocks) == 228
        assert away in reached


def test_a_tactics_fight_by_hand(write):
    level = write("clash.txt", "c . f C\n. e E .")
    game = ludolab.load("tactics", level=level)
    state = next(s for seed in range(64) if (s := game.start(seed, [["Union"], ["Clans"]])).mover == 0)
    state.step("Rifleman a1 attack c1, Spearman d1")
    health = {piece.name: piece.attributes["health"] for piece in state.pieces()}
    assert health["Spearman d1"] == 100 - 35  # 50, less the capital's 30%
    assert health["Rifleman c1"] == 100 - 20  # 50 at 65% health and 75% strength, less the forest's 20%
