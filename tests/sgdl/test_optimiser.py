"""Optimised code plays just as the same rules do when they are compiled as written."""

import copy
import ctypes
import random
from pathlib import Path

import pytest
from sgdl.test_properties import EFFORT, Author, native

import ludolab
from ludolab.core.diagnostics import has_errors
from ludolab.core.records import Buffer
from ludolab.core.streams import Stream
from ludolab.sgdl.checker import check
from ludolab.sgdl.compiler.engine import Engine
from ludolab.sgdl.compiler.module import Module
from ludolab.sgdl.compiler.move_sets import move_set
from ludolab.sgdl.game import SgdlGame

PLAIN = sorted((Path(__file__).parents[2] / "benchmarks" / "plain").glob("*.sgdl"))


def listed(model, name, state, seat):
    out = Buffer(4 * model.most_actions)
    count = native(model, name, state.address, seat, out.address)
    return out.bytes.view("i4")[:count].tolist()


def assert_same_play(game, seeds, steps):
    engine = Engine(game.program, optimise=False)
    written = copy.copy(engine.model)
    written.game, twin = game.model.game, Buffer(written.capacity)
    for seed in seeds:
        rng, stream, state = random.Random(seed), Stream(seed), game.start(seed)
        while not state.is_over and state.tick < steps:
            ctypes.memmove(twin.address, state.address, engine.layout.size)
            for name in ("naive", "legal") if written.naive else ["legal"]:
                legal = listed(written, name, twin, state.mover)
                assert listed(game.model, name, state, state.mover) == legal
            if legal != [game.engine.numbering.give_up]:
                draws = 30 * len(legal) if state.tick % 16 == 3 and len(legal) < 60 else 1
                arguments = state.address, state.mover, stream.address
                drawn = {native(game.model, "sample", *arguments) for _ in range(draws)}
                assert drawn == set(legal) if draws > 1 else drawn <= set(legal)
            action = rng.choice(legal)
            native(game.model, "step", state.address, action, 0)
            native(written, "step", twin.address, action, 0)
            assert ctypes.string_at(state.address, state.header.size) == ctypes.string_at(
                twin.address, state.header.size
            )


BOARD_PHRASES = {
    "number": "0|1|2|3|-1|pot|reach|rows|player.number|{cell}.row|{cell}.column|{cell}.row|{piece}.worth"
    "|({number} + {number})|({number} - {number})|({number} * {number})|abs({number})|({number} mod 2)"
    "|floor({number} / 2)|round({number} / 3)|min({number}, {number})|count({pieces})|count({cells})"
    "|distance({cell}, {cell})|line({cell})|liberties({cell})|({number} if {flag} else {number})|forward"
    "|first(n: 1..3 where {step})|last(n: 0..{number} where {step})|count(n: -2..2 where {step})"
    "|max(it.row for each {cells})|sum(n for each n: 1..3 where {step})|{piece}.owner.number|{cell}.ore",
    "step": "empty(away({here}, {way}, {way}, n))|away({here}, {way}, {way}, n).piece is {side}"
    "|all(away({here}, 1, {way}, k).piece is not {side} for each k: 1..n - 1)|n != {number}",
    "way": "0|1|-1|forward",
    "side": "own|enemy|neutral|own Ant|Bee",
    "flag": "empty({here})|{here}.piece is {side}|empty({cell})|{piece} is {side}|{piece} is not {side}"
    "|{piece}.asleep|{piece}.flies|({number} < {number})|({number} == {number})|({number} >= {number})"
    "|({number} in 1..{number})|({flag} and {flag})|({flag} or {flag})|(not {flag})"
    "|any({pieces})|any({cells})"
    "|({flag} if {flag} else {flag})|({cell} == {cell})|({piece} != {piece})|({piece}.owner == {player})"
    "|({piece}.class == {piece}.class)|any(n: 1..4 where {step})|(line({cell}) >= {number})"
    "|(line({here}) == 2)|(line({here}) > reach)|all(cell(n, 4 - n).piece is not {side} for each n: 0..3)"
    "|is_open({number}, {here}.row)|any({pieces})|(({flag}) == ({flag}))"
    "|{cell}.deep|({here}.toll == {number})|({here}.ore != pot)|({player} == {here}.owner)"
    "|({cell} is Mud)|({cell} is own)|{cell}.wet|({cell}.ore > {number})|({piece}.age == {number})",
    "here": "HERE",
    "piece": "{here}.piece|{here}.piece|mark|{cell}.piece|first({pieces})|last({pieces})",
    "cell": "{here}|{here}|{here}|mark.cell|cell(2, 2)|away({cell}, {way}, {way}, 1)|cell({number}, {number})"
    "|{piece}.cell|first({cells})|last({cells})|({cell} if {flag} else {cell})",
    "player": "player|opponent|player(1)|none|{piece}.owner|{cell}.owner",
    "pieces": "own Ant|enemy piece|{kind} {place}|{kind} {place} where [{flag}]|{kind} where [{flag}]",
    "kind": "own piece|enemy Bug|Ant|neutral piece|piece",
    "cells": "cell next to {here}|cell {place}|cell {place} where [{flag}]|cell where [{flag}]|Mud {place}",
    "place": "next to {here}|along sides from {here}|at {offsets} from {cell}|along {offsets} from {cell}"
    "|along sides from {cell} while [{flag}]|in row {number}|in column {number}|within 2 of {cell}"
    "|between {cell} and {cell}|connected to {cell}|connected to {cell} while [{flag}]",
    "do": "pot = count({cells}) mod 3|mark = {piece}|{piece}.asleep = {flag}|move {piece} to {cell}"
    "|create Ant at {cell}|change {piece} to Bee|{piece}.owner = {player}|remove random({pieces})"
    "|if {flag}>{do}<else>{do}<|for each {pieces}>age += 1;asleep = not asleep<|if stuck>pot = 2<"
    "|as {player}>pot = count({pieces})<|change {cell} to Mud|{cell}.owner = player|{cell}.wet = {flag}"
    "|{cell}.ore = {number} mod 5|pot = {number} mod 4"
    "|for each d: -1..1 where d != pot>if is_open(2 + d, {here}.row) or {flag}>pot = d<<",
    "aim": "cell|cell next to self|cell at {offsets} from self|cell along {offsets} from self"
    "|cell within 2 of self|cell in column self.column|cell between self and away(self, 1, 0, 3)",
    "first": "cell|cell in row 2|cell in column pot|Mud",
}
BOARDS = [
    *("square 4 by 3", "square 8 by 8", "square 5 by 6", "square 10 by 9", "square 1 by 5"),
    *("hex 5 by 4", "rhombus 9 by 9", "hexagon 3", "graph>a1 - b1 - c2 - a3;b1 - b2 - a3;c2 - b2<"),
]


class BoardAuthor(Author):
    """Writes rules about geometry. HERE is the nearest named cell, and `it` within square brackets."""

    def game(self):
        choose = self.rng.choice
        self.board = choose(BOARDS)
        offsets = "diagonals|(0, 1) (1, 2)|(-1, 0) (1, 0)|sides" if "square" in self.board else "sides"
        self.phrases = BOARD_PHRASES | {"offsets": offsets}

        def at(here, template):
            parts, depth = [], 0
            for part in self.say(template).replace("[", "\0[\0").replace("]", "\0]\0").split("\0"):
                depth += (part == "[") - (part == "]")
                inside = "cell(it.column, it.row)" if self.rng.random() < 0.2 else "at_cell(it)"
                parts.append({"[": "(", "]": ")"}.get(part, part.replace("HERE", inside if depth else here)))
            return "".join(parts)

        # Conditions of actions are often false, so each step also works out some phrases for every cell.
        numbers, flags = (self.rng.sample(self.phrases[sort].split("|"), 5) for sort in ("number", "flag"))
        places = self.rng.sample(self.phrases["place"].split("|"), 4)
        numbers += [f"count(cell {place})" for place in places] + [
            f"{choose(['first', 'last'])}(cell {places[0]}).row"
        ]
        numbers += [f"(1 if {flag} else 0)" for flag in flags] + ["count(piece where asleep)"]
        probes = "".join(
            at("spot", f"do note(count(spot: cell where {number} mod 2 == 1));")
            + at("spot", f"for each spot: cell>do note({number})<")
            for number in numbers
        )
        return self.lines(
            f"probe = 0;define note(n)>probe = (3 * probe + n) mod 1000003<after each action>{probes}<"
            f"players {choose('2223')};limit 40 turns;pot = 1;reach = 2;mark = no piece;"
            f"board {self.board}{';' * ('<' not in self.board)}"
            "terrain Land>ore = 1;wet = false;deep = false;toll = 1<terrain Dry is Land;"
            "terrain Mud is Land>ore = 3;deep = true;toll = 2<"
            "define forward = 1 if player.number == 1 else -1;define at_cell(x) = cell(x.column, x.row);"
            "define away(x, dx, dy, n) = cell(x.column + dx * n, x.row + dy * n);"
            "define is_open(x, y) = count(n: -2..2 where empty(cell(x + n, y - n))) > 1;"
            "class Bug>worth = 1;age = 0;flies = false;asleep = false;"
            + at("spot", "action go(spot: {aim})>when {flag};naive when {flag};move self to spot;{do}<")
            + at("self.cell", "action turn_to(n: -1..2)>when {step} and {flag};{do}<<")
            + "class Ant is Bug;class Bee is Bug>worth = 2;flies = true;"
            + at(
                "foe.cell",
                "action sting(foe: enemy Bug along sides from self)>when {flag};"
                "remove foe;foe.asleep = not foe.asleep<<",
            )
            + at(
                "spot", "action put(spot: {first}, kind: class of Bug)>when {flag};create kind at spot;{do}<"
            )
            + at("cell(n, 2)", "action pick(n: 1..3)>when {flag};{do};{do}<")
            + "at game start>for each cell>if chance(30%)>change it to Mud<if chance(40%)>"
            "create random(class of Bug) at it for player(random(1..3));it.piece.asleep = chance(50%)<<<"
        )


@pytest.mark.parametrize("seed", range(10 * EFFORT))
def test_random_rules_mean_the_same_when_optimised(source_of, seed):
    source = source_of((BoardAuthor if seed % 5 else Author)(seed).game())
    assert not has_errors(check(source)), "\n".join(map(str, check(source)))
    assert_same_play(SgdlGame(source), range(5), 40)


@pytest.mark.parametrize("file", PLAIN, ids=lambda path: path.stem)
def test_plain_rules_become_bitboards_and_mean_the_same(file):
    game = ludolab.load(file)
    module = Module(game.program)
    assert all(not move_set(module, verb).tests for verb in game.program.verbs)
    assert_same_play(game, range(3), 200)


@pytest.mark.parametrize(("first", "use"), [("2", "1 + {}"), ("opponent", "count(piece where owner == {})")])
def test_a_long_chain_of_names_compiles(build, first, use):
    lets = "".join(f"    let v{number + 1} = v{number}\n" for number in range(1500))
    rules = f"board square 3 by 3\nclass S\nn = 0\naction go\n    let v0 = {first}\n{lets}"
    state = build(f"{rules}    create S at cell(1, 1) for opponent\n    n = {use.format('v1500')}").start()
    state.step("go")
    assert state.attributes()["n"] == (3 if first == "2" else 1)
