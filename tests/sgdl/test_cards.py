"""Zones, choices, events, phases and teams, each by a small game whose outcome is known."""

import random
import re
from collections import Counter
from pathlib import Path

import pytest
from scipy.stats import chisquare

import ludolab
from ludolab.core.diagnostics import UsageError
from ludolab.core.model import SIMULTANEOUS
from ludolab.sgdl.checker import check

GAMES = Path(__file__).with_name("games")
CARDS = """
    limit 20 turns
    note = 0
    class Card
        rank = each of 1..5
    pile deck
    pile spare
    player
        zone hand
    define log(n)
        note = note * 10 + n
    at game start
        fill deck with Card
        do log(0)
    """


def ranks(state, title):
    return [card.attributes["rank"] for zone in state.zones() if zone.title == title for card in zone.cards]


def names(state):
    return [state.action_name(action) for action in state.legal_actions()]


@pytest.fixture
def after(build):
    """The state after an action `go` with these lines, and then some further actions."""

    def play(lines, *actions, rules="", base=CARDS):
        state = build(
            base, rules, "action go\n" + "".join(f"    {line}\n" for line in lines.split(";"))
        ).start()
        for action in ("go", *actions):
            state.step(action)
        return state

    return play


@pytest.mark.parametrize(
    ("lines", "deck", "spare", "hand"),
    [
        ("deal 2 from deck to spare", [1, 2, 3], [5, 4], []),
        ("deal 9 from deck to hand", [], [], [1, 2, 3, 4, 5]),
        ("move top(deck) under deck", [5, 1, 2, 3, 4], [], []),
        ("move bottom(deck) to deck", [2, 3, 4, 5, 1], [], []),
        ("move deck to spare", [], [1, 2, 3, 4, 5], []),
        ("for each deck where rank mod 2 == 0;    move it to hand", [1, 3, 5], [], [2, 4]),
        ("remove top(deck);move top(spare) to hand", [1, 2, 3, 4], [], []),
        ('create "Card 2" in hand;create "Card 1" in hand', [1, 2, 3, 4, 5], [], [1, 2]),
        ('deal 2 from deck to hand;change top(hand) to "Card 1"', [1, 2, 3], [], [1, 4]),
        ("deal 2 from deck to spare;swap spare with deck", [5, 4], [1, 2, 3], []),
        ("deal 2 from deck to hand;swap deck with hand", [4, 5], [], [1, 2, 3]),
        ("swap deck with deck;swap deck with player(7).hand", [1, 2, 3, 4, 5], [], []),
        ("move top(deck) to player(7).hand", [1, 2, 3, 4, 5], [], []),
        ("let card = top(deck);move card into play;move card to spare", [1, 2, 3, 4], [5], []),
    ],
)
def test_moving_cards(after, lines, deck, spare, hand):
    state = after(lines)
    assert [ranks(state, title) for title in ("deck", "spare", "player 1's hand")] == [deck, spare, hand]


def test_words_name_numbers_in_choices_and_in_other_classes(after):
    rules = """
        sizes = each of Small, Large
        class Tile
            rank = Large
        stats of Tile
                    rank
            Chip   Small
            Slab       -
        """
    state = after("choose size: Small..Large;do log(size);do log(Chip.rank);do log(Slab.rank)", rules=rules)
    assert names(state) == ["choose size Small", "choose size Large"]
    state.step("choose size Large")
    assert (state.attributes()["note"], ranks(state, "deck")) == (212, [1, 2, 3, 4, 5])


def test_a_full_zone_takes_no_more(after):
    state = after("deal 4 from deck to tray", rules="zone tray, holds 2")
    assert (ranks(state, "tray"), ranks(state, "deck")) == ([4, 5], [1, 2, 3])


def test_a_zone_that_grows_without_end_is_a_fault(after):
    state = after('repeat 999 times;    create "Card 1" in deck')
    assert state.ending == "rule fault"
    assert "no room" in state.fault.message


def test_an_empty_pile_is_refilled_when_a_card_is_dealt(after):
    lines = "deal 1 from deck to stock;move deck to spare;deal 3 from stock to hand"
    state = after(lines, rules="pile stock, hidden, refilled from spare")
    assert [len(ranks(state, title)) for title in ("stock", "spare", "player 1's hand")] == [2, 0, 3]
    assert 5 in ranks(state, "player 1's hand")


@pytest.mark.parametrize("audience", ["", ", hidden"])
@pytest.mark.parametrize(
    "taking",
    [
        "deal 4 from stock to spare",
        "move stock to spare",
        "move bottom(stock) to spare;move top(stock) to spare;deal 2 from stock to spare",
        "let found = random(stock where rank == 2);deal 4 from stock to spare",
    ],
)
def test_a_shuffle_gives_every_order_alike(build, audience, taking):
    lines = f"deal 4 from deck to stock;shuffle stock;{taking}".replace(";", "\n    ")
    game = build(CARDS, f"pile stock{audience}\naction go\n    {lines}")
    orders = Counter()
    for seed in range(480):
        (state := game.start(seed)).step("go")
        orders[tuple(ranks(state, "spare"))] += 1
    assert len(orders) == 24
    assert chisquare(list(orders.values())).pvalue > 1e-3


def test_cards_that_are_alike_are_one_choice(build):
    filling = "at game start\n    fill hand with 2 of Card where rank < 3"
    state = build(CARDS, filling, "action pair(a: hand, b: hand where b != a)").start()
    assert names(state) == [
        "pair Card 1, Card 1 #2",
        "pair Card 1, Card 2",
        "pair Card 2, Card 1",
        "pair Card 2, Card 2 #2",
    ]


def test_an_effect_goes_on_after_its_choices(after):
    lines = "do log(1);for each player;    choose n: 2..3;    do log(n);do log(4);again"
    state = after(lines)
    assert (state.mover, names(state), state.attributes()["note"]) == (0, ["choose n 2", "choose n 3"], 1)
    state.step("choose n 3")
    assert state.mover == 1
    state.copy().step("choose n 3")
    state.step("choose n 2")
    assert (state.mover, state.turn, state.attributes()["note"]) == (0, 1, 1324)


def test_with_nothing_to_choose_the_name_is_none(after):
    assert after("choose card: hand;do log(7 if card == none else 8)").attributes()["note"] == 7


def test_a_player_may_decline(after):
    state = after("as opponent;    may choose card: deck where card.rank > 4;    move card to hand")
    assert (state.mover, names(state)) == (1, ["choose card Card 5", "choose none"])
    state.step("choose none")
    assert (ranks(state, "player 2's hand"), state.turn) == ([], 2)


def test_a_response_from_a_hidden_hand_is_asked_for_even_if_there_is_none(after):
    state = after(
        "as opponent;    may choose card: secrets where card.rank > 1",
        rules="player\n    zone secrets, seen by owner",
    )
    assert (state.mover, names(state)) == (1, ["choose none"])


@pytest.mark.parametrize("moment", ["at game start", "at turn start", "after each action", "at turn end"])
def test_a_choice_at_any_moment_of_a_turn(build, moment):
    game = build(
        "limit 3 turns\nn = 0\naction wait",
        f"{moment}\n    as opponent\n        choose k: 1..1\n        n += k",
    )
    state, waits = game.start(), []
    while not state.is_over:
        waits += [state.mover] * (names(state) == ["wait"])
        state.step(state.legal_actions()[0])
    assert (waits, state.attributes()["n"]) == ([0, 1, 0], 1 if moment == "at game start" else 3)


EVENTS = """
    limit 9 turns
    note = 0
    define log(n)
        note = note * 10 + n
    class Beast
        health = 1
        remove when health <= 0
        on poked(n)
            do log(n)
    class Cat is Beast
        on poked
            do log(2)
        on dies
            do log(6)
            create Owl
    class Owl
        on any poked(beast)
            do log(3 if player.number == 1 else 4)
        on enters
            do log(7)
    on poked
        do log(5)
    at game start
        create Cat
        create Owl
        create Owl for 2
    at turn start
        note = 0 if turn == 1 else note
    """


def test_an_event_waits_and_then_goes_to_the_piece_the_listeners_and_the_game(after):
    assert after("trigger poked(first(Cat), 1);do log(9)", base=EVENTS).attributes()["note"] == 912345


def test_a_death_follows_the_effect_and_comes_before_the_end_rules(after):
    rules = "lose when count(own piece) < 2 and turn > 0 and player.number == 1"
    rules += "\nat turn end\n    trigger poked(none, 0)"
    state = after("first(Cat).health = 0;do log(1)", base=EVENTS, rules=rules)
    assert (state.attributes()["note"], state.is_over) == (1673345, False)


@pytest.mark.parametrize("times", [1, 2])
def test_an_endless_chain_of_events_is_a_fault(after, times):
    rules = f"on poked(beast)\n    repeat {times} times\n        trigger poked(beast, 0)\n    note = 0"
    state = after("trigger poked(first(Cat), 1)", base=EVENTS, rules=rules)
    assert state.ending == "rule fault"
    assert "set each other off" in state.fault.message
    assert state.fault.span.line > 0


def test_a_lasting_change_ends_with_its_source(build):
    state = build(
        """
        limit 9 turns
        player
            reach = 1
        class Unit
            power = 2
            flying = false
        class Imp is Unit
        class Lord is Unit
            always
                reach *= 3
                for each own Imp
                    power += self.power
                    flying = true
        at game start
            for each player
                create Imp
            create Lord
        action train
            first(own Imp).power += 1
            again
        action leave
            remove first(Lord)
        """
    ).start()
    state.step("train")

    def imps():
        return [tuple(piece.attributes.values()) for piece in state.pieces() if piece.kind == "Imp"]

    assert (imps(), state.attributes(0), state.attributes(1)) == (
        [(5, True), (2, False)],
        {"reach": 3},
        {"reach": 1},
    )
    state.step("leave")
    assert (imps(), state.attributes(0)) == ([(3, False), (2, False)], {"reach": 1})


def test_attributes_that_refer_to_something(after):
    rules = "best = no piece\nleader = no player\nsort = no class\nplayer\n    owed = 1 for each player"
    lines = "best = top(deck);leader = opponent;sort = best.class;do log(best.rank)"
    lines += ";opponent.owed[player] += owed[leader]"
    state = after(lines, rules=rules)
    assert state.attributes() == {"note": 5, "best": "Card 5", "leader": 1, "sort": "Card 5"}
    assert state.attributes(1) == {"owed[1]": 2, "owed[2]": 1}
    assert after(f"{lines};remove best", rules=rules).attributes()["best"] is None


def test_simultaneous_choices_are_made_in_one_position_and_then_carried_out_in_order(build):
    game = build(
        CARDS, "turn all at once\naction take(card: deck)\n    do log(card.rank)\n    move card to hand"
    )
    state = game.start()
    assert (game.type.dynamics, state.movers) == (SIMULTANEOUS, (0, 1))
    state.step("take Card 1", "take Card 3")
    assert (state.attributes()["note"], ranks(state, "player 2's hand"), state.movers) == (13, [3], (0, 1))


def test_phases(build):
    state = build(
        """
        limit 9 turns
        rounds = 0
        phase planning, all at once
            at phase start
                rounds += 1
            action plan
            after each action
                begin acting
        phase acting
            action act
                if player.number == 1
                    begin planning
            after each action
                next player is player(1)
        """
    ).start()
    played = []
    for _ in range(3):
        played.append((state.movers, names(state), state.attributes()["rounds"]))
        state.step(*names(state) * len(state.movers))
    assert played == [((0, 1), ["plan"], 1), ((1,), ["act"], 1), ((0,), ["act"], 1)]
    assert (state.movers, state.attributes()["rounds"]) == ((0, 1), 2)


@pytest.mark.parametrize(
    ("heading", "lines", "results"),
    [
        ("players 4\nteams 1, 3 against 2, 4", "win", "win loss win loss"),
        ("players 4\nteams 1, 3 against 2, 4", "lose", "loss ongoing ongoing ongoing"),
        ("players 4\nteams 1, 3 against 2, 4", "for each enemy player;    lose", "win loss win loss"),
        ("players 4\nteams 1, 3 against 2, 4", "lose;as last(allied player);    lose", "loss win loss win"),
        ("players 4\nteams 1, 2 against 3, 4\nscore player.number", "end game", "loss loss win win"),
        ("players 3\nteams by player.number mod 2", "lose;as player(3);    win", "win loss win"),
        ("players 3, together", "win", "win win win"),
        ("players 3, together", "lose", "loss loss loss"),
        ("players 3\nscore min(player.number, 2)", "end game", "loss draw draw"),
    ],
)
def test_results_in_teams(after, heading, lines, results):
    assert " ".join(after(lines, base=heading, rules="limit 9 turns").results) == results


def test_the_type_of_a_game():
    kind = ludolab.load(GAMES / "fireworks.sgdl").type
    assert (list(kind.teams[:3]), kind.general_sum, kind.hidden_information) == ([1, 1, 0], True, True)
    assert not any(ludolab.load(GAMES / "wolves.sgdl").type.teams)
    assert [ludolab.load(name).type.general_sum for name in ("kuhn-poker", "hearts")] == [False, True]


def test_zero_sum_payoffs_add_up_to_nothing(after):
    assert after("win", base="players 3\npayoff 6 if won else 3, zero sum").payoffs == (2, -1, -1)


def test_a_payoff_that_cannot_be_worked_out_is_a_fault(after):
    state = after("win", base="pot = 0\npayoff 1 / pot")
    assert (state.fault.span.line, set(state.results)) == (2, {"ongoing"})


def test_a_range_of_players():
    game = ludolab.load(GAMES / "wolves.sgdl")
    assert (game.players, game.player_counts) == (5, (5, 6, 7, 8))
    seven = game.with_values({"players": "7"})
    assert (seven.players, seven.with_values({"players": 8}).players) == (7, 8)
    assert "players 7 in 5..8\n" in seven.text()
    for wrong, count in ((game, 4), (ludolab.load("pig"), 2)):
        with pytest.raises(UsageError, match="players"):
            wrong.with_values({"players": count})


@pytest.mark.parametrize("file", ["battler", "deck-builder", "fireworks", "patience", "scouts", "wolves"])
def test_games_of_other_kinds_are_clean_and_end_by_their_rules(file):
    game = ludolab.load(GAMES / f"{file}.sgdl")
    assert not game.warnings
    endings = ludolab.simulate(game, "random", episodes=200, workers=1)["ending"]
    assert set(endings) <= {"finished", "timed out"}


def test_wolves_know_each_other_and_win_together():
    state, rng = ludolab.load(GAMES / "wolves.sgdl").start(4), random.Random(0)
    roles = [zone.cards[0].kind for zone in state.zones() if zone.name == "role"]
    for seat, role in enumerate(roles):
        seen = [card.kind for zone in state.view(seat).zones for card in zone.cards if hasattr(card, "kind")]
        assert seen == (["Wolf", "Wolf"] if role == "Wolf" else [role])
    while not state.is_over:
        state.step(*(rng.choice(state.legal_actions(seat)) for seat in state.movers))
    assert len({(role == "Wolf", result) for role, result in zip(roles, state.results, strict=True)}) == 2


SECRETS = """
    limit 9 turns
    class Card
        rank = each of 1..5
    pile deck, hidden
    zone table
    player
        zone hand, seen by owner
        pile rack, seen by others
        die = 1..6, seen by owner
    action wait
    """


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("action a;    when top(deck).rank > 2", "a card in 'deck', which the player cannot see"),
        ("action a;    when any(opponent.hand where rank == 1)", "a card in 'hand'"),
        ("action a(c: rack where c.rank > 1)", "a card in 'rack'"),
        ('action a(c: "Card 1" in rack)', "a card in 'rack'"),
        ("action a(c: opponent.hand)", "cannot see the zone 'hand'"),
        ("action a(p: player);    when p.die > 1", "the attribute 'die'"),
        (
            "define best(z) = max(rank for each z);action a;    when best(opponent.hand) > 1",
            "a card in 'hand'",
        ),
        (
            "action a(c: hand);    as opponent;        choose d: hand where d.rank > c.rank",
            "a card in 'hand'",
        ),
        ("action a;    let n = die;    choose k: 1..2;    die = n", "tells the attribute 'die'"),
        ("secret action a(n: 1..2);    choose k: 1..2;    die = n", "target of a secret action"),
        (
            "on seen(c, n);    die = n;action a;    trigger seen(top(hand), die)",
            "give away the attribute 'die'",
        ),
        ("teams by top(hand).rank;action a(p: allied player)", "a card in 'hand'"),
        ("action a;    reveal rank > die for each hand", "give away the attribute 'die'"),
        ("x = 0;always;    x += count(deck where rank > 1)", "give away a card in 'deck'"),
        ("action a;    shuffle table", "keeps no order"),
        ("x = 3, hidden", "x = 1..6, hidden"),
        ("zone z, seen by owner", "has no owner"),
        ("zone z, refilled from nowhere", "no other zone called"),
        ("action a;    when stuck", "depends on the legal actions"),
        ("action a;    trigger boom(top(table))", "no 'on' rule called 'boom'"),
        ("action a;    begin night", "no phase called"),
        ("action a;    end game", "no score"),
        ("action a(p: allied player)", "there are no teams"),
        ("always;    deal 1 from deck to table", "cannot be a lasting change"),
        ("on e;    win;action a;    trigger e(none, oops);    trigger e(none, 1)", "called 'oops'"),
        ("deck cards", "Declare a 'pile'"),
        ("action a;    deal 1 from deck", "deal 2 from ZONE to ZONE"),
    ],
)
def test_a_leak_or_another_mistake_is_refused(source_of, lines, words):
    errors = [one for one in check(source_of(SECRETS, lines.replace(";", "\n"))) if one.severity == "error"]
    assert words in " ".join(f"{one.message} {one.hint}" for one in errors)


@pytest.mark.parametrize(
    "lines",
    [
        "action a(c: hand where c.rank > die);"
        "    when count(deck) > count(opponent.hand) and top(deck) != none",
        "action a(p: other player, c: p.rack where c.rank > 1)",
        "action a(c: rack)",
        "action a(c: hand);    move c to table;    let n = c.rank;    as opponent;"
        "        choose d: hand where d.rank > n",
    ],
)
def test_what_a_player_sees_may_be_a_condition(source_of, lines):
    assert not check(source_of(SECRETS, lines.replace(";", "\n")))


def test_no_new_word_is_reserved(build):
    """Release 0.1.0 allowed all of these as names."""
    words = re.findall(
        r"\w+",
        "zone pile on always secret phase teams payoff fog deal shuffle fill reveal choose may as begin "
        "trigger won stuck team allied top bottom together under play holds no beyond against repetitions",
    )
    attributes = [f"{word} = 1" for word in words]
    changes = [f"    {word} += liberties({word}) * other" for word in words]
    rules = ["limit 3 turns", "define liberties(x) = x", "class A", "    after = 1", "    zone in 0..2"]
    state = build("\n".join([*rules, *attributes, "action go(other: 1..1)", *changes])).start()
    state.step("go 1")
    assert state.attributes() == dict.fromkeys(words, 2)


@pytest.mark.parametrize(
    "rules",
    [
        "on poked(beast)\n    repeat 4000000 times\n        note = 1 - note\n    trigger poked(beast, 0)",
        "always\n    for each n: 1..90000\n        note += 0\non poked\n    repeat 90000 times\n"
        "        note = min(note, 1)",
        "action slow\n    when any(n: 1..90000 where n < 0)\n"
        "at turn end\n    repeat 90000 times\n        if stuck\n            lose",
    ],
)
def test_loops_that_are_spread_over_many_rules_are_still_limited(after, rules):
    assert "loops ran" in after("trigger poked(first(Cat), 0)", base=EVENTS, rules=rules).fault.message


def test_cards_in_open_zones_are_seen_in_fog(build):
    state = build(CARDS, "board square 3 by 3\nfog beyond 1\naction wait").start()
    assert state.view(0).zones == state.view().zones
