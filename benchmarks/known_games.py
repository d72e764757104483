"""Games whose truth is known: by theory or by the exact solver, by symmetry, or since we planted the flaw."""

from dataclasses import dataclass, field

import ludolab
from ludolab.api.loading import bundled_games
from ludolab.core.game import Game


@dataclass(frozen=True)
class Case:
    name: str
    rules: str
    balance: str
    seat: int | None = None  # the favoured one, from 0, where that is known
    planted: dict[str, str] = field(default_factory=dict)  # a name, and the conclusion that should list it
    settings: dict[str, float] = field(default_factory=dict)

    def game(self) -> Game:
        return ludolab.load(ludolab.Text(f"{self.name}.sgdl", self.rules), set=self.settings)


def bundled(name: str) -> str:
    return bundled_games()[name].read_text(encoding="utf-8")


def by_chance(rules: str) -> str:
    kept = (line for line in rules.split("\n") if not line.startswith("players"))
    return "\n".join(["players 2, first by chance", *kept])


def take_away(stones: int, allowed: str = "n <= 3", last: str = "win") -> str:
    return f"""
stones = {stones}
action take(n: 1..4)
    when n <= stones and {allowed}
    stones -= n
    if stones == 0
        {last}
"""


def nim(*heaps: int) -> str:
    actions = (
        f"h{i} = {size}\naction take{i}(n: 1..{size})\n    when n <= h{i}\n    h{i} -= n\n"
        f"    if {' + '.join(f'h{j}' for j in range(len(heaps)))} == 0\n        win\n"
        for i, size in enumerate(heaps)
    )
    return "".join(actions)


def wythoff(left: int, right: int) -> str:
    return f"""
left = {left}
right = {right}
action take(a: 0..{left} where a <= left, b: 0..{right} where b <= right)
    when a + b > 0 and (a == 0 or b == 0 or a == b)
    left -= a
    right -= b
    if left + right == 0
        win
"""


def race(players: str, extra: str = "") -> str:
    return f"""
players {players}
player
    place = 0
action walk
    place += random(1..3)
action sprint
    if chance(40%)
        place += 5
win when place >= 20
score place
{extra}
"""


def head_start(seat: int, steps: int) -> str:
    return f"at game start\n    for each player where it.number == {seat}\n        place = {steps}"


def fighters(picks: int) -> str:
    rows = "\n".join(f"    {name:6} 10  3" for name in ("Ash", "Birch", "Cedar", "Elm", "Oak"))
    return f"""
players 2, first by chance
material {picks} different of Ash, Birch, Cedar, Elm, Oak
class Fighter
    remove when health <= 0
    action jab(foe: enemy Fighter)
        if chance(80%)
            foe.health -= damage
    action swing(foe: enemy Fighter)
        if chance(40%)
            foe.health -= 2 * damage
stats of Fighter
    health damage
{rows}
lose when not any(own Fighter)
score sum(health for each own Fighter) - sum(health for each enemy Fighter)
"""


CARDS = """
players 2, first by chance
limit 14 turns, highest score wins
class Card
    action play
        points += value + random(0..6)
        remove self
stats of Card
        value
    Wolf    3
    Bear    3
    Lynx    3
    Boar    3
    Stag    3
    Hawk    3
    Toad    3
player
    points = 0
action rest
    points += random(0..6)
at game start
    for each player
        for each k: class of Card
            create k
score points
"""
SHOP = """
players 2, first by chance
limit 16 turns, highest score wins
class Shop
stats of Shop
        profit
    Mill     3
    Inn      3
    Forge    3
player
    gold = 0
action build(kind: class of Shop where count(s: own Shop where s.class == kind) < 3)
    gold += kind.profit + random(0..6)
    create kind
action beg
    gold += random(0..6)
score gold
"""
ONCE = "player\n    spent = false\naction teleport\n    when not spent\n    spent = true\n    place += 12"
STRONG, WEAK, IDLE = "too_strong", "too_weak", "never_worth_choosing"
TWO = "2, first by chance"

SOLVED = [
    Case("take-20", take_away(20), "unbalanced", 1),  # the mover loses on a multiple of 4
    Case("take-21", take_away(21), "unbalanced", 0),
    Case("take-34", take_away(34), "unbalanced", 0),
    Case("misere-21", take_away(21, last="lose"), "unbalanced", 1),
    Case("misere-23", take_away(23, last="lose"), "unbalanced", 0),
    Case("subtract-14", take_away(14, "n != 2"), "unbalanced", 1),  # it loses on 0 or 2, modulo 7
    Case("subtract-17", take_away(17, "n != 2"), "unbalanced", 0),
    Case("nim-345", nim(3, 4, 5), "unbalanced", 0),  # it loses if the heaps' exclusive or is 0
    Case("nim-145", nim(1, 4, 5), "unbalanced", 1),
    Case("wythoff-4-7", wythoff(4, 7), "unbalanced", 1),
    Case("wythoff-5-7", wythoff(5, 7), "unbalanced", 0),
    Case("tic-tac-toe", bundled("tic-tac-toe"), "balanced"),
    Case("pig", bundled("pig"), "balanced"),  # 53.1%
    Case("pig-10", bundled("pig"), "unbalanced", 0, settings={"goal": 10}),  # 70.9%
    Case("pig-20", bundled("pig"), "unbalanced", 0, settings={"goal": 20}),  # 61.6%
    Case("duel", bundled("duel"), "unbalanced", planted={"Rogue": STRONG, "Archer": WEAK}),
]
MIRRORED = [
    Case("fair-take", by_chance(take_away(21)), "balanced"),
    Case("fair-tic-tac-toe", by_chance(bundled("tic-tac-toe")), "balanced"),
    Case("fair-race", race(TWO, head_start(1, 0)), "balanced"),
    Case("race-of-3", race("3, first by chance"), "balanced"),
    Case("race-of-6", race("6, first by chance"), "balanced"),
    Case("relay", race("4, first by chance", "teams 1, 3 against 2, 4"), "balanced"),
    Case("twins", fighters(1), "balanced"),
    Case("twin-pairs", fighters(2), "balanced"),
    Case("twin-cards", CARDS, "balanced", planted={"rest": IDLE}),
    Case("twin-shops", SHOP, "balanced", planted={"beg": IDLE}),
]
PLANTED = [
    Case("head-start", race(TWO, head_start(2, 3)), "unbalanced", 1),
    Case("head-start-of-4", race("4, first by chance", head_start(3, 4)), "unbalanced", 2),
    Case("strong-twin", fighters(1), "unbalanced", None, {"Elm": STRONG}, {"Elm.health": 16}),
    Case("weak-twin", fighters(1), "unbalanced", None, {"Ash": WEAK}, {"Ash.damage": 2}),
    Case("strong-in-pairs", fighters(2), "unbalanced", None, {"Oak": STRONG}, {"Oak.damage": 5}),
    Case("weak-in-pairs", fighters(2), "unbalanced", None, {"Birch": WEAK}, {"Birch.health": 4}),
    Case("strong-card", CARDS, "unbalanced", None, {"Bear": STRONG}, {"Bear.value": 12}),
    Case("weak-card", CARDS, "balanced", None, {"Toad": WEAK}, {"Toad.value": -2}),
    Case(
        "both-cards",
        CARDS,
        "unbalanced",
        None,
        {"Hawk": STRONG, "Lynx": WEAK},
        {"Hawk.value": 12, "Lynx.value": -2},
    ),
    Case("strong-shop", SHOP, "unbalanced", None, {"Inn": STRONG}, {"Inn.profit": 9}),
    Case("weak-shop", SHOP, "balanced", None, {"Mill": WEAK}, {"Mill.profit": -1}),
    Case("idle-action", race(TWO, "action dawdle\n    place -= 1"), "balanced", None, {"dawdle": IDLE}),
    Case("strong-action", race(TWO, ONCE), "unbalanced", None, {"teleport": STRONG}),
]
CASES = [*SOLVED, *MIRRORED, *PLANTED]
