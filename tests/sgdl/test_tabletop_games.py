"""The bundled card games and `tactics-fog`, by scripted situations and by what play conserves."""

import csv
import functools
import random
import textwrap
from collections import Counter
from dataclasses import replace

import pytest

import ludolab
from ludolab.api.bundled import new_game
from ludolab.api.loading import read_source
from ludolab.core.files import Text
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.loading import GAMES

load = functools.cache(ludolab.load)

# Further actions with which a test sets up a situation. None of them uses up a turn.
SET_UP = {
    "four-banners": """
        action give(kind: class of Card)
            move hand to discard
            create kind in hand
            energy = 10
        action place(kind: class of Creature)
            create kind
        """,
    "river-trade": """
        action give(kind: class of Card)
            create kind in hand
            do lay_out_goods
        action offer(kind: class of Card)
            create kind in market
        """,
    "rope-team": """
        action give(kind: class of Card)
            move hand to discard
            create kind in hand
            again
        action face(kind: class of Card)
            change pitch to kind
            again
        """,
    "long-winter": """
        action find(kind: class of Find)
            create kind in clearing
        action forecast(kind: class of Weather)
            create kind in sky
        """,
}


@functools.cache
def with_set_up(name):
    source = read_source(name)
    return SgdlGame(replace(source, rules=Text(name, source.rules.content + textwrap.dedent(SET_UP[name]))))


def play(state, script):
    for action in filter(None, script.split(";")):
        state.step(action.strip())
    return state


def situation(name, script, values=None):
    return play(with_set_up(name).with_values(values or {}).start(seed=1), script)


def names(state, seat=None):
    return [state.action_name(action, seat) for action in state.legal_actions(seat)]


def cards(state, zone, seat=None, viewer=None):
    """The classes of the cards in a zone, with None for each one that the viewer does not see."""
    [found] = [one for one in state.view(viewer).zones if (one.name, one.seat) == (zone, seat)]
    return [getattr(card, "kind", None) for card in found.cards]


def all_cards(state, seats=None):
    zones = [zone for zone in state.zones() if seats is None or zone.seat in seats]
    return Counter(card.kind for zone in zones for card in zone.cards)


def random_play(game, seed):
    state, rng = game.start(seed), random.Random(seed)
    yield state
    while not state.is_over:
        state.step(*(rng.choice(state.legal_actions(seat)) for seat in state.movers))
        yield state
    assert state.ending == "finished"


# All the games

CARD_GAMES = ["four-banners", "river-trade", "rope-team", "mutiny", "long-winter"]


@pytest.mark.parametrize("name", CARD_GAMES)
def test_play_ends_properly_with_any_players_and_any_values_in_range(name):
    rng, counts = random.Random(0), load(name).player_counts or [load(name).players]
    for players in {counts[0], counts[-1]}:
        game = load(name) if players == load(name).players else ludolab.load(name, set={"players": players})
        tunable = [one for one in game.parameters if one.choices and one.name != "players"]
        assert len(tunable) >= 5
        for pick in (min, max, rng.choice, rng.choice):
            changed = game.with_values({one.name: pick(one.choices) for one in tunable})
            episodes = ludolab.simulate(changed, "random", episodes=50, workers=1)
            assert set(episodes["ending"]) == {"finished"}, (players, pick)


@pytest.mark.parametrize(
    ("name", "episodes", "gain"),
    [
        ("four-banners", 20, 0.25),
        ("river-trade", 30, 0.25),
        ("rope-team", 30, 0.2),
        ("mutiny", 300, 0.04),  # one seat of five has little say
        ("long-winter", 30, 0.15),
    ],
)
def test_search_wins_more_often_than_random_play(name, episodes, gain):
    game = load(name)
    others = "mcts" if name == "rope-team" else "random"
    skilled = ludolab.simulate(game, ["mcts"] + [others] * (game.players - 1), episodes=episodes, workers=1)
    unskilled = ludolab.simulate(game, "random", episodes=1000, workers=1)
    assert set(skilled["ending"]) == {"finished"}
    assert (skilled["result_0"] == "win").mean() > (unskilled["result_0"] == "win").mean() + gain


@pytest.mark.parametrize("name", ["river-trade", "rope-team", "mutiny", "long-winter"])
def test_no_card_is_made_or_lost(name):
    for seed in range(2):
        states = random_play(load(name), seed)
        opening = all_cards(next(states))
        assert all(all_cards(state) == opening for state in states)


# four-banners


def battle(script):
    """The first mover's side, the other side, and the state. A side is its leader's health and creatures."""
    state = with_set_up("four-banners").start(seed=1, materials=[["Ember"], ["Ember"]])
    first = state.mover
    play(state, script)

    def side(seat):
        pieces = [piece for piece in state.pieces() if piece.owner == seat]
        [leader] = [piece.attributes["health"] for piece in pieces if piece.kind == "Ember"]
        creatures = [piece for piece in pieces if piece.kind != "Ember"]
        return [
            leader,
            *sorted("{} {attack}/{health}".format(one.kind, **one.attributes) for one in creatures),
        ]

    return side(first), side(1 - first), state


def against(mine, theirs):
    """A script that puts these creatures in play, and then gives the first mover a new turn."""
    return "".join("".join(f"place {kind};" for kind in side) + "end turn;" for side in (mine, theirs))


def cast(card):
    return f"give {card}; play {card};"


FIGHTS = {
    "both creatures strike": (
        against(["Hill Giant"], ["Sellsword"]) + "Hill Giant attack enemy Sellsword",
        [20, "Hill Giant 6/4"],
        [20],
    ),
    "armour": (
        against(["Hill Giant"], ["Old Tortoise"]) + "Hill Giant attack enemy Old Tortoise",
        [20, "Hill Giant 6/3"],
        [20, "Old Tortoise 4/2"],
    ),
    "venom": (against(["Marsh Adder"], ["Hill Giant"]) + "Marsh Adder attack enemy Hill Giant", [20], [20]),
    "venom spares a leader": (
        against(["Marsh Adder"], []) + "Marsh Adder attack enemy Ember",
        [20, "Marsh Adder 1/2"],
        [19],
    ),
    "armour stops venom": (
        against(["Marsh Adder"], ["Reef Crab"]) + "Marsh Adder attack enemy Reef Crab",
        [20],
        [20, "Reef Crab 2/2"],
    ),
    "rage comes after the blows": (
        against(["Pit Fighter"], ["Pikeman"]) + "Pit Fighter attack enemy Pikeman",
        [20, "Pit Fighter 4/4"],
        [20, "Pikeman 1/2"],
    ),
    "drain": (
        against(["Cave Bat"], ["Hill Giant"])
        + "end turn; Hill Giant attack enemy Ember; end turn; Cave Bat attack enemy Ember",
        [16, "Cave Bat 2/2"],
        [18, "Hill Giant 6/7"],
    ),
    "burst and brood": (
        against(["Spark Imp"], ["Grave Rat"]) + "Spark Imp attack enemy Grave Rat",
        [20],
        [19, "Sprite 1/1"],
    ),
    "grow": (against(["Seedling"], ["Young Oak"]), [20, "Seedling 1/3"], [20, "Young Oak 3/4"]),
    "burn and scorch": (
        against([], ["Hill Giant"]) + cast("Meteor") + "choose target enemy Hill Giant",
        [20],
        [16, "Hill Giant 6/1"],
    ),
    "sweep spares friends": (
        against(["Sellsword"], ["Sellsword", "Pikeman"]) + cast("Firestorm"),
        [20, "Sellsword 3/2"],
        [18, "Pikeman 1/2"],
    ),
    "bless": (
        "place Sprite;" + cast("Stag King") + "choose friend own Sprite",
        [20, "Sprite 3/3", "Stag King 4/4"],
        [20],
    ),
    "mend stops at full health": (cast("Field Surgeon"), [20, "Field Surgeon 2/4"], [20]),
    "summon stops at five creatures": (cast("Swarm") * 2, [20, *["Sprite 1/1"] * 5], [20]),
    "Standard Bearer": (
        "place Sprite; place Standard Bearer",
        [20, "Sprite 2/1", "Standard Bearer 2/3"],
        [20],
    ),
    "Forge Keeper answers only its owner's spells": (
        against(["Forge Keeper"], ["Forge Keeper"]) + cast("Kindle") + cast("Sprite"),
        [20, "Forge Keeper 3/4", "Sprite 1/1"],
        [16, "Forge Keeper 3/4"],
    ),
    "Pack Mother": (
        against(["Pack Mother", "Sprite"], ["Sprite"]),
        [20, "Pack Mother 3/3", "Sprite 2/1"],
        [20, "Sprite 1/1"],
    ),
    "Dark Bargain feeds Bone Picker once": (
        against(["Bone Picker", "Sprite"], ["Kraken"])
        + cast("Dark Bargain")
        + "choose victim own Sprite; choose target enemy Kraken",
        [20, "Bone Picker 3/5"],
        [20],
    ),
}


@pytest.mark.parametrize("case", FIGHTS)
def test_keywords_and_cards_of_four_banners(case):
    script, mine, theirs = FIGHTS[case]
    assert battle(script)[:2] == (mine, theirs)


@pytest.mark.parametrize(
    ("script", "attacks"),
    [
        (cast("Sellsword"), []),
        (cast("Ash Rider"), ["Ember"]),
        (cast("Ash Rider") + "Ash Rider attack enemy Ember", []),
        (against(["Sellsword"], ["Pikeman", "Sprite"]), ["Pikeman"]),
        (against(["Sky Whale"], ["Pikeman", "Sprite"]), ["Ember", "Pikeman", "Sprite"]),
        (against([], ["Sprite"]) + cast("Mist Weaver") + "choose target enemy Sprite; end turn", []),
        (
            against([], ["Sprite"]) + cast("Mist Weaver") + "choose target enemy Sprite" + "; end turn" * 3,
            ["Ember", "Mist Weaver"],
        ),
    ],
    ids=["asleep", "swift", "once", "guard", "flying", "frozen", "thawed"],
)
def test_whom_a_creature_may_attack(script, attacks):
    listed = names(battle(script)[2])
    assert sorted(name.partition(" attack enemy ")[2] for name in listed if " attack " in name) == attacks


def test_cards_that_change_hands_and_wells():
    *_, state = battle(against([], ["Kraken"]) + cast("Ebb") + "choose target enemy Kraken")
    me, you = state.mover, 1 - state.mover
    assert "Kraken" in cards(state, "hand", you, viewer=me)
    play(state, cast("Whisperer"))
    assert state.mover == you
    assert cards(play(state, "choose card Kraken"), "discard", you) == ["Kraken"]
    assert len(cards(play(state, cast("Deep Thought")), "hand", me)) == 2
    assert len(cards(play(state, cast("Pearl Scholar") + "end turn"), "hand", me)) == 1
    assert play(state, cast("Spring Rain") + "end turn; end turn").attributes(you)["energy"] == 4


def test_a_battle_of_idle_players_ends_by_hunger():
    *_, state = battle("end turn")
    second = state.mover
    assert (state.attributes(second)["energy"], len(cards(state, "hand", second))) == (2, 5)
    while not state.is_over:
        state.step("end turn")
    # The second player's deck runs out first, and 1 + 2 + ... + 6 is more than 20.
    assert (state.results[second], state.attributes(second)["hunger"]) == ("loss", 6)
    assert (len(cards(state, "hand", second)), len(cards(state, "discard", second))) == (8, 27 - 8)


def test_the_decks_are_those_of_the_sheet_and_never_grow():
    with (GAMES / "four-banners.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) >= 60
    for seed in range(3):
        for state in random_play(load("four-banners"), seed):
            if state.tick % 10:
                continue
            for seat in range(2):
                in_play = Counter(piece.kind for piece in state.pieces() if piece.owner == seat)
                [leader] = in_play.keys() & {"Ember", "Tide", "Grove", "Dusk"}
                deck = Counter({row["Name"]: int(row[leader] or 0) for row in rows})
                held = all_cards(state, [seat]) + in_play
                del held[leader], held["Sprite"]
                assert held <= deck if state.tick else held == deck
                assert (deck.total(), in_play.total() <= 6) == (27, True)
                assert state.attributes(seat)["energy"] >= 0


def test_a_copy_of_the_game_has_a_sheet_of_its_own(tmp_path):
    rules, sheet = new_game(tmp_path / "mine", "four-banners")
    sheet.write_text(sheet.read_text().replace("Kraken,Creature,8", "Kraken,Creature,9"))
    assert {one.name: one.value for one in ludolab.load(rules).parameters}["Kraken.cost"] == 9


# river-trade


def trade(script):
    """What a script adds to the mover's attributes, and the state after it."""
    state = situation("river-trade", "")
    seat, before = state.mover, state.attributes(state.mover)
    after = play(state, script).attributes(seat)
    return {name: after[name] - before[name] for name in after if after[name] != before[name]}, state


def test_goods_pay_for_cards_and_boats_carry_contracts():
    gain, state = trade(
        "give Silk; give Galley; give Punt; offer Wine; buy Wine; deliver Town; give Wine; order Salt"
    )
    assert gain == {"hold": 2, "fame": 4}
    assert cards(state, "discard", state.mover) == ["Salt", "Wine", "Town"]
    assert "deliver City" not in names(state)
    seat = state.mover
    state.step("end turn")
    assert (len(cards(state, "hand", seat)), cards(state, "table", seat)) == (5, [])
    assert (state.attributes(seat)["purse"], state.attributes(seat)["hold"]) == (0, 0)


def test_crew_need_orders():
    assert "play Clerk" not in names(trade("give Pilot; give Clerk; play Pilot")[1])
    _, state = trade("give Foreman; give Pilot; give Clerk; play Foreman; play Pilot")
    assert "play Clerk" in names(state)
    assert cards(state, "deck", state.mover) == []
    assert (state.attributes(state.mover)["purse"], state.attributes(state.mover)["hold"]) == (6 + 1, 3)


def test_what_the_crew_do():
    assert cards(trade("give Clerk; play Clerk; choose card Penny")[1], "scrap") == ["Penny"]
    assert trade("give Wine; give Broker; play Broker; choose cargo_bought 3")[0] == {
        "purse": 1,
        "hold": 3,
        "orders": -1,
    }
    gain, state = trade("give Punt; give Docker; play Docker")
    assert gain["hold"] == 2 + 2 + cards(state, "table", state.mover).count("Raft")
    gain, state = trade("give Bailiff; play Bailiff")
    victim = state.mover
    assert gain == {"purse": 2, "orders": -1}
    assert len(cards(play(state, "choose card Penny"), "hand", victim)) == 4


def test_the_round_is_finished_after_the_last_city():
    _, state = trade("give Galley;" * 10 + "deliver City;" * 6)
    winner = state.mover
    assert not play(state, "end turn").is_over
    assert play(state, "end turn").results[winner] == "win"
    assert trade("end turn;" * 28)[1].results == ("draw", "draw")


# rope-team


@pytest.mark.parametrize(
    ("moves", "ropes", "hand"),
    [
        (["Ice 3", "Rock 3", "Snow 1"], 2, 0),
        (["Ice 3", "Rock 3", "Snow 2"], 3, 1),
        (["Ice 3", "Ice 3", "Snow 1"], 3, 0),
    ],
    ids=["a slip", "a clean pitch", "more than enough"],
)
def test_a_pitch_of_difficulty_eleven(moves, ropes, hand):
    state = situation("rope-team", "face Ice 3;" + "".join(f"give {card}; climb {card};" for card in moves))
    assert (state.attributes()["ropes"], len(cards(state, "climbed")), state.mover) == (ropes, 1, 1)
    assert [len(cards(state, "hand", seat)) for seat in range(3)] == [hand] * 3


def test_a_call_shows_one_hand_and_keeps_the_turn():
    state = load("rope-team").start(seed=1)
    assert cards(state, "hand", 1, viewer=0) == [None] * 3
    play(state, "call player 2")
    assert cards(state, "hand", 1, viewer=2) == cards(state, "hand", 1)
    assert (state.mover, cards(state, "hand", 2, viewer=0)) == (0, [None] * 3)
    assert not any(name.startswith("call") for name in names(play(state, "call player 3; call player 3")))


def test_the_team_wins_or_loses_together():
    state = situation("rope-team", "rest;" * 9)
    assert (state.results, len(cards(state, "hand", 0))) == (("loss",) * 3, 5)
    assert situation("rope-team", "rest;" * 6, {"pitches": 2}).results == ("win",) * 3
    assert situation("rope-team", "rest;" * 9, {"pitches": 3}).results == ("loss",) * 3


# mutiny


def mutineers(state):
    return [seat for seat in range(state.game.players) if cards(state, "role", seat) == ["Mutineer"]]


def voyage(only):
    """A game in which every card of work is of one class."""
    copies = {f"{kind}.copies": 20 * (kind == only) for kind in ("Haul", "Mend", "Slack", "Leak")}
    return load("mutiny").with_values(copies).start(seed=1)


def everyone(state, action):
    """All who may take this action do, and the others pass."""
    state.step(*(action if action in names(state, seat) else "pass" for seat in state.movers))


def name_watch(state, seats):
    play(state, ";".join(f"name player {seat + 1}" for seat in seats))


@pytest.mark.parametrize(("players", "count"), [(5, 2), (7, 3)])
def test_only_mutineers_know_the_roles(players, count):
    state = ludolab.load("mutiny", set={"players": players}).start(seed=2)
    assert len(mutineers(state)) == count
    for viewer in range(players):
        known = [seat for seat in range(players) if cards(state, "role", seat, viewer) != [None]]
        assert known == (list(range(players)) if viewer in mutineers(state) else [viewer])


def test_sailors_win_in_port_and_the_second_watch_needs_no_vote():
    state = voyage("Haul")
    for _ in range(3):
        captain = state.mover
        name_watch(state, [0, 1, 2])
        everyone(state, "refuse")
        assert state.mover == (captain + 1) % 5
        name_watch(state, [2, 3, 4])
        everyone(state, "work Haul")
    assert [seat for seat in range(5) if state.results[seat] == "loss"] == mutineers(state)


@pytest.mark.parametrize("guilty", [True, False])
def test_two_trials_decide_the_game(guilty):
    state = voyage("Leak")
    traitors = mutineers(state)
    sailors = [seat for seat in range(5) if seat not in traitors]
    free = traitors + sailors if guilty else sailors + traitors
    while not state.is_over:
        name_watch(state, free[:3])
        everyone(state, "agree")
        everyone(state, "work Leak")
        if not state.is_over:
            captain, suspect = state.mover, next(seat for seat in free if seat != state.mover)
            state.step(f"choose suspect player {suspect + 1}")
            assert cards(state, "role", suspect, captain) != [None]
            assert all(
                cards(state, "role", suspect, seat) == [None] for seat in {*sailors} - {captain, suspect}
            )
            everyone(state, f"accuse player {free[0] + 1}")
            assert state.attributes(free.pop(0))["in_irons"]
    assert state.attributes()["wrecks"] == (2 if guilty else 3)
    assert [seat for seat in range(5) if state.results[seat] == "win"] == (sailors if guilty else traitors)


# long-winter


@pytest.mark.parametrize(
    ("script", "health", "food", "wood"),
    [
        ("forecast Frost; end turn", 6, 0, 1),
        ("forecast Blizzard; end turn", 4, 0, 0),
        ("forecast Thaw; end turn; forecast Thaw; end turn", 3, 0, 1),
        ("forecast Blizzard; end turn; rest", 5, 0, 0),
        ("forecast Frost; build Axe; find Cache; gather Cache", 6, 2, 1 + 3 - 2),
        ("forecast Snow; find Trunk; gather Trunk; build Stove", 6, 0, 8 - 4 - 3),
        ("forecast Thaw; build Snare; end turn", 5, 1, 0),
        ("find Bear; hunt Bear", 3, 3, 3),
        ("find Deer; hunt Deer", 6, 9, 3),
    ],
)
def test_a_week_of_winter(script, health, food, wood):
    state = situation("long-winter", script, {"Bear.odds": 0.0, "Deer.odds": 1.0})
    assert state.attributes(0) == {"health": health, "food": food, "wood": wood}


def test_a_lookout_shows_the_weather_that_then_comes():
    state = load("long-winter").start(seed=1)
    assert set(cards(state, "sky", viewer=0)) == {None}
    *_, coming = cards(play(state, "build Lookout; end turn"), "sky", viewer=0)
    past = Counter(cards(state, "weather"))
    assert Counter(cards(play(state, "end turn"), "weather")) - past == {coming: 1}


def test_spring_comes_only_to_the_living():
    script = "forecast Blizzard; end turn"
    assert situation("long-winter", script, {"weeks": 1}).results == ("win",)
    assert situation("long-winter", script, {"weeks": 1, "player.health": 2}).results == ("loss",)


# tactics-fog


def test_with_full_sight_it_is_the_game_of_tactics():
    clear, foggy = load("tactics"), load("tactics-fog")
    values = {one.name: one.value for one in foggy.parameters}
    assert {one.name: one.value for one in clear.parameters}.items() <= values.items()
    foggy = foggy.with_values({name: 20 for name in values if name.endswith(".sight")})
    states, rng = [game.start(0, [["Union"], ["Clans"]]) for game in (clear, foggy)], random.Random(0)
    while not states[0].is_over and states[0].tick < 200:
        assert states[0].legal_actions() == states[1].legal_actions()
        action = rng.choice(states[0].legal_actions())
        for state in states:
            state.step(action)
        assert states[0].scores == states[1].scores


def test_a_player_sees_just_the_enemies_in_sight():
    state, rng, met = load("tactics-fog").start(seed=3), random.Random(3), Counter()
    while not state.is_over and state.tick < 300:
        state.step(rng.choice(state.legal_actions()))
        if state.tick % 15:
            continue
        seen = {piece.cell.name for piece in state.view(0).pieces if piece.cell}
        pieces = state.pieces()
        for enemy in (piece for piece in pieces if piece.owner == 1):
            in_sight = enemy.cell.owner == 0 or any(
                abs(own.cell.x - enemy.cell.x) + abs(own.cell.y - enemy.cell.y)
                <= own.attributes["sight"] + 2 * (own.cell.kind == "Hill")
                for own in pieces
                if own.owner == 0
            )
            assert (enemy.cell.name in seen) == in_sight
            met[in_sight] += 1
    assert met[True] and met[False]


def test_an_unseen_enemy_stops_a_capture():
    source = read_source("tactics-fog")
    level = Text("level.txt", "c e . B C\n")
    ambush = source.rules.content.replace('"B" = Barracks for 2', '"B" = Barracks for 2, Tank for 2')
    game = SgdlGame(replace(source, rules=Text("ambush", ambush), levels=(level,)))
    state = game.with_values({"Engineer.sight": 1, "Rifleman.sight": 1}).start(1, [["Union"], ["Union"]])
    play(state, "end turn;" * state.mover + "Engineer b1 capture d1")
    [barracks] = [cell for cell in state.cells() if cell.name == "d1"]
    assert barracks.attributes["walls"] == 2
    assert [piece.cell.name for piece in state.pieces() if piece.kind == "Engineer"] == ["b1"]
