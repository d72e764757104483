"""No text crashes the checker, and every game that it accepts keeps the contract of the forward model."""

import ctypes
import os
import random
import re
from collections import Counter

import pytest
from scipy.stats import chisquare
from sgdl.secrets_kept import CALL, check_secrets

from ludolab.core.diagnostics import has_errors
from ludolab.core.features import FEATURE_BYTES, MOST_PARTIES, Party
from ludolab.core.files import Text
from ludolab.core.model import EVERYONE, Surroundings
from ludolab.core.records import Buffer
from ludolab.core.streams import Stream
from ludolab.sgdl.checker import check
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.loading import GAMES
from ludolab.sgdl.parser import parse
from ludolab.sgdl.printer import to_text

EFFORT = int(os.environ.get("LUDOLAB_FUZZ", "1"))  # raise it for a longer hunt
GUARD = b"\xa5" * 256


class Guarded:
    """Memory that notices a write past its end."""

    def __init__(self, size):
        self.buffer, self.size = Buffer(size + len(GUARD)), size
        self.address = self.buffer.address
        ctypes.memmove(self.address + size, GUARD, len(GUARD))

    def is_intact(self):
        return self.buffer.bytes[self.size :].tobytes() == GUARD


def native(model, name, *arguments):
    return ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(getattr(model, name))(model.game, *arguments)


def play_checking(game, seed, steps):
    model, rng, stream, around = game.model, random.Random(seed), Stream(seed), Surroundings()
    room, words, state = Guarded(model.capacity), Guarded(8 * model.key_words), game.start(seed)
    ctypes.memmove(room.address, state.address, state.header.size)
    game.native.start(room.address)
    moves_by_key, seen = {}, Guarded(game.features.most * FEATURE_BYTES)
    parties, spare = Guarded(MOST_PARTIES * ctypes.sizeof(Party)), Guarded(model.capacity)
    for _ in range(steps):
        state.load_from(room.address)
        state.captions(), state.cells(), state.scores
        assert len(state.things()) <= model.most_things
        ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(game.features.list_state)(
            model.game, room.address, 0, seen.address
        )
        native(model, "survey", room.address, 0, around.address)
        key = words.buffer.bytes[: 8 * native(model, "key", room.address, EVERYONE, words.address)].tobytes()
        if state.is_over:
            assert ("ongoing" in state.results) == bool(state.fault)
            break
        legal = state.legal_actions()
        assert len(legal) == len(set(legal))
        assert legal == moves_by_key.setdefault(key, legal)
        assert min(legal) >= 0
        assert max(legal) < model.action_count
        assert state.results[state.mover] == "ongoing"
        some = rng.sample(legal, min(len(legal), 12))
        assert len({state.action_name(action) for action in some}) == len(some)
        action = native(model, "sample", room.address, state.mover, stream.address)
        if legal != [game.engine.numbering.give_up]:
            draws = 30 * len(legal) if state.tick % 10 == 0 and len(legal) < 100 else 0
            drawn = {native(model, "sample", room.address, state.mover, stream.address) for _ in range(draws)}
            assert action in legal
            assert not draws or drawn == set(legal)
        CALL(game.features.list_action)(model.game, room.address, action, parties.address)
        if model.resample:
            ctypes.memmove(spare.address, room.address, state.header.size)
            native(model, "resample", spare.address, state.mover, stream.address)
        game.native.step(state.address, rng.randrange(-9, model.action_count + 9))  # a careless agent
        game.native.step(room.address, action)
    assert all(memory.is_intact() for memory in (room, words, seen, parties, spare))


def test_a_bundled_game_keeps_the_contract(bundled):
    play_checking(bundled, 1, 120)


def test_random_actions_are_uniform(bundled):
    state, stream = bundled.start(3), Stream(3)
    sample = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(bundled.model.sample)
    widest = state.copy()
    while not state.is_over and state.tick < 150:
        widest = max(widest, state.copy(), key=lambda position: len(position.legal_actions()))
        action = sample(bundled.model.game, state.address, state.mover, stream.address)
        bundled.native.step(state.address, action)
    legal = widest.legal_actions()
    arguments = bundled.model.game, widest.address, widest.mover, stream.address
    counts = Counter(sample(*arguments) for _ in range(200 * len(legal)))
    assert set(counts) == set(legal)
    assert chisquare(list(counts.values())).pvalue > 1e-4


def test_no_text_crashes_the_checker(source_of):
    rng = random.Random(0)
    texts = [path.read_text() for path in sorted(GAMES.glob("*.sgdl"))] + [
        author(n).game() for n in range(3) for author in (Author, CardAuthor)
    ]
    tokens = [re.findall(r"\w+|\n *|\S| +", text) for text in texts if len(text) < 3000]
    strays = [*sorted({token for text in tokens for token in text}), *'\t\0\r\x0c"é\u2028٣²', "9" * 5000]
    for _ in range(300 * EFFORT):
        text = list(rng.choice(tokens))
        for _ in range(rng.choice([1, 1, 2, 8])):
            at = rng.randrange(len(text))
            text[at : at + rng.choice([0, 1, 1, 9])] = [rng.choice(rng.choice([strays, text]))]
        source = source_of("".join(text))
        for found in check(source):
            assert 0 <= found.span.line <= source.rules.content.count("\n") + 1, str(found)


PHRASES = {  # well-typed ones, by sort; a leading '@' marks one that needs a board
    "number": "0|1|2|-3|1000000000|pot|gold|turn|{piece}.health|({number} + {number})|({number} * {number})"
    "|({number} mod {number})|round({real})|count({pieces})|sum(health for each {pieces})|abs({number})"
    "|max(it for each {number}..{number})|min({number}, {number})|harm[{class}, {piece}]|{player}.number"
    "|{class}.health|double({number})|({number} if {flag} else {number})|@{cell}.ore|@{cell}.row"
    "|@distance({cell}, {cell})|@line({cell})|@count({cells})|@count({cells})",
    "real": "0.5|odds|{number}|({real} / {real})|({real} * {real})|{piece}.speed"
    "|min(speed for each {pieces})",
    "flag": "true|({number} < {real})|({flag} and {flag})|({flag} or not {flag})|any({pieces})"
    "|picked({class})|({piece} is enemy Ant)|({piece} <= {piece})|({player} is own)|{piece}.asleep"
    "|({number} in 0..{number})|all(asleep for each {pieces})|@empty({cell})|@({cell} is not Mud)"
    "|@({cell} == {cell})",
    "piece": "first(own Bug)|last(piece)|first({pieces})|last({pieces})|@{cell}.piece"
    "|@nearest({pieces}, {cell})",
    "cell": "cell(1, 1)|cell(2, 1)|cell({number}, {number})|{piece}.cell|first({cells})|last({cells})",
    "player": "player|opponent|player({number})|{piece}.owner|last(enemy player)|@{cell}.owner",
    "class": "Ant|Bee|material({number})|{piece}.class|last(class of Bug)",
    "pieces": "own Bug|enemy piece|Ant|neutral piece|Bug where {flag}|@enemy piece {place}|@Bug {place}",
    "cells": "cell|own Mud|cell {place}|Mud {place}|cell where {flag}|cell reached by {cell} in {number}"
    "|cell reached by {piece} in {number} paying ore + {number}",
    "place": "next to {cell}|along sides from {cell}|within {number} of {piece}|in row {number}"
    "|in column {number}|at sides from {piece}",
    "do": "pot += {number}|gold = random({number}..{number})|odds *= {real}|{piece}.health -= {number}"
    "|{piece}.asleep = chance(min(abs({real}), 1))|remove random({pieces})|create {class}{at} for {player}"
    "|create Ant{at}|change {piece} to Bee|{piece}.owner = {player}|pot = random(1..5 where {flag})"
    "|if {flag}>{do}<else>{do}<|for each {pieces}>{do};health += 1<|for each player>{do}<"
    "|for each Bee where health > {number}>{do};health -= 1<|repeat {number} mod 99 times>{do}<"
    "|at once>pot = gold;gold = pot<|if {flag} and turn > 9>lose<|@move {piece} to random({cells})"
    "|@for each {cells}>{do};ore += 1<|@change {cell} to Mud|@{cell}.owner = {player}",
    "target": "{pieces}|{pieces}|class of Bug|enemy player|-1..2|@{cells}|@{cells}",
}


class Author:
    """Writes random games. In a template, ';' ends a line, '>' opens a block and '<' closes one."""

    phrases = PHRASES

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.board = self.rng.choice(["", "square 3 by 2", "hex 5 by 4", "square 13 by 11"])

    def say(self, template, depth=0):
        def phrase(match):
            if match[1] == "at":
                return self.say(" at {cell}", depth) if self.board else ""
            options = [o.lstrip("@") for o in self.phrases[match[1]].split("|") if self.board or o[0] != "@"]
            plain = [option for option in options if "{" not in option]
            return self.say(self.rng.choice(plain if depth > 2 and plain else options), depth + 1)

        return re.sub(r"\{(\w+)\}", phrase, template)

    def game(self):
        choose = self.rng.choice
        turn = choose(["one action", "each piece once", "while {flag}"])
        players = choose("122348")
        by_score = ", highest score wins" * (players != "1")
        text = (
            f"players {players}, first by chance;turn {turn};limit 30 turns{by_score};"
            "material 2 of Ant, Bee;pot = 1;odds = 0.5;player>gold = 2<define double(x) = x + x;"
            "class Bug>health = 3;speed = 1.5;asleep = false;remove when health < -5;"
            "action act(a: {target}, b: {target})>when {flag} or health mod 2 == 1;{do};{do}<<"
            "class Ant is Bug;class Bee is Bug>action act(a: {target})>naive when {flag};{do};again<<"
            "table harm>Ant Bee;Bug 1 2<action wish(a: {target})>{do}<"
            f"{choose(['at turn start', 'at turn end', 'after each action'])}>{{do}}<"
            "win when turn > 12 and {flag};score {real} + double(1);"
        )
        if self.board:
            text += (
                f"board {self.board};terrain Land>ore = 1;action dig>{{do}}<<"
                "terrain Dry is Land;terrain Mud is Land;"
                "at game start>for each player>repeat 3 times>create material(1) at random(cell)<<<"
            )
        return self.lines(text)

    def lines(self, text):
        lines, depth = [], 0
        for line, marks in re.findall(r"(.+?)((?:;|(?<! )[<>])+)", self.say(text)):
            lines.append("    " * depth + line)
            depth += marks.count(">") - marks.count("<")
        return "\n".join(lines)


@pytest.mark.parametrize("seed", range(20 * EFFORT))
def test_a_random_game_prints_compiles_and_keeps_the_contract(source_of, seed):
    source = source_of(Author(seed).game())
    assert not has_errors(check(source)), "\n".join(map(str, check(source)))
    rules = parse(source.rules)
    assert parse(Text("printed", to_text(rules))) == rules
    play_checking(SgdlGame(source), seed, 40)


CARD_PHRASES = {
    "number": "0|1|2|pot|die|count({zone})|{card}.cost|{card}.rank|trust[{player}]|count({zone} "
    "where cost > 1)",
    "flag": "true|({number} < {number})|empty({zone})|({card} in {zone})|({card} is Red)|chance(50%)|night"
    "|({player} is enemy)|{card}.tapped|any({zone} where rank == 2)",
    "player": "player|opponent|player(1)|player(9)|{card}.owner|leader|random(other player)",
    "zone": "deck|table|heap|hand|rack|{player}.hand|{player}.rack|{player}.vault|@cell(1, 1).stack",
    "pile": "deck|heap|rack|{player}.rack",
    "card": "top(deck)|bottom(heap)|best|first(piece)|random(hand)|top({zone})|random({zone})"
    "|first({zone} where cost > 1)|random({zone} where rank == 1)",
    "target": "hand|hand where a.cost > 1|table|heap|deck|rack|opponent.rack|own piece|other "
    "player|1..2|@cell",
    "do": "deal 1 from deck to hand|shuffle deck|pot = die|deal {number} from {zone} to {zone}"
    "|move {card} to {zone}|move {card} to {zone}|move {card} under {pile}|move {zone} to "
    "{zone}|shuffle {pile}"
    "|swap {zone} with {zone}|reveal {card}|reveal {card} to {player}|reveal {zone}|reveal {zone} to {player}"
    "|reveal rank == 1 for each {zone}|reveal it is Red for each {zone} to {player}|reveal {player}.die"
    "|reveal die to {player}|die = random(1..3)|{card}.cost += 1|{card}.tapped = {flag}|{card}.mined = {flag}"
    "|best = {card}|leader = {player}|trust[{player}] += 1|remove {card}|change {card} to Red"
    "|{card}.owner = {player}|create Red in {zone}|move {card}{into}|move {card}{into}|trigger hit({card}, 1)"
    "|choose c: hand;move c to {zone};{do}|may choose c: table;{do};c.cost += 1|choose c: deck;{do};reveal c"
    "|choose k: 1..2;{do};pot += k|as {player}>{do}<|if {flag}>{do}<|for each {zone}>cost += 1;{do}<"
    "|for each other player>{do}<|next player is {player}|begin day|begin night|if turn > 9 and stuck>lose<",
    "into": "",
}


class CardAuthor(Author):
    phrases = CARD_PHRASES

    def game(self):
        choose = self.rng.choice
        self.board = choose(["", "", "square 3 by 2", "hexagon 2", "graph>a1 - b1 - c2;a1 - c2<"])
        self.phrases = CARD_PHRASES | {"into": " to random(cell)" if self.board else " into play"}
        teams = choose(["", "", "teams 1, 3 against 2;", "teams by die;"])
        text = (
            f"players {choose('12234')}{choose([', first by chance', ''])};{teams}limit 30 turns;payoff pot;"
            "pot = 0;best = no piece;leader = no player;"
            "class Card>cost = 1;tapped = false;mined = false, seen by owner;remove when cost > 4<"
            "class Red is Card>rank = 1;cost = 2;always>pot += 1<on hit(n)>if chance(50%)>{do}<<<"
            "class Blue is Card>rank = each of 1..3;on any dies(victim)>{do}<at turn end>{do}<<"
            "pile deck, hidden, refilled from heap;zone table;pile heap;"
            "player>zone hand, seen by owner, holds 5;pile rack, seen by others;zone vault, hidden;"
            "die = 1..3, seen by owner;trust = 0 for each player<"
            "at game start>fill deck with 3 of Card;shuffle deck;for each player>deal 2 from deck to hand;"
            "deal 1 from deck to rack<{do}<"
            f"phase day{choose([', all at once', '', ''])}>action one(a: {{target}})>{{do}};{{do}}<<"
            "phase night>at phase start>{do}<secret action two(a: {target})>{do};begin day<<"
            "action three(a: hand)>move a to {zone};{do}<action four>trigger hit({card}, 2);{do}<"
            f"{choose(['at turn start', 'at turn end', 'after each action'])}>{{do}}<"
        )
        if self.board:
            text += f"board {self.board}{';' * ('<' not in self.board)}terrain Land>pile stack<"
            text += choose(["fog beyond 1;", ""])
        return self.lines(text)


@pytest.mark.parametrize("seed", range(12 * EFFORT))
def test_a_random_card_game_prints_compiles_and_keeps_its_secrets(source_of, seed):
    source = source_of(CardAuthor(seed).game())
    assert not has_errors(check(source)), "\n".join(map(str, check(source)))
    rules = parse(source.rules)
    assert parse(Text("printed", to_text(rules))) == rules
    game = SgdlGame(source)
    play_checking(game, seed, 25)
    check_secrets(game, seed, steps=25, every=4)


@pytest.mark.parametrize(
    "rules",
    [
        "phase p\n    at phase start\n        begin p",
        "on e\n    win\nat turn start\n    trigger e(none)\n    n = 1 mod n",
        "on e\n    win\nat game start\n    trigger e(none)\n    require n > 0",
    ],
)
def test_a_game_that_stops_while_events_wait_can_still_be_read(build, rules):
    game = build("n = 0\nlimit 9 turns\nzone z, hidden\naction go\n    choose k: 1..2", rules)
    state = game.start()
    assert state.fault
    assert not state.reader().read(game.engine.layout.waiting)
    play_checking(game, 0, 2)
