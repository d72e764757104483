"""The inputs of `interfaces.py`, at two sizes. Nothing was tuned on them."""

import random
from pathlib import Path

import ludolab

ORCHARD = """BasicGame
  SpriteSet
    apple > Immovable
    wasp > RandomNPC cooldown=3
    avatar > MovingAvatar
  LevelMapping
    a > apple
    v > wasp
  InteractionSet
    avatar wall > stepBack
    wasp wall > stepBack
    apple avatar > killSprite scoreChange=1
    avatar wasp > killSprite
  TerminationSet
    SpriteCounter stype=avatar win=False
    SpriteCounter stype=apple limit={left} win=True
    Timeout limit=60 win=False
"""
BRAWL = """players 2, first by chance
material 2 different of {names}
class Brawler
    health in 2..9
    aim in 0.3..0.95 step 0.05
    power in 1..5
    remove when health <= 0
    action hit(target: enemy Brawler)
        if chance(aim)
            target.health -= power
stats of Brawler
        health aim power
{rows}
lose when count(own Brawler) == 0
score sum(health for each own Brawler) - sum(health for each enemy Brawler)
"""
GARDEN = """board square
{rows}
layer plants
    kinds fern, rose, reed
    per-tile 0..3
require shares
    targets fern 3, rose 2, reed 1
    tolerance 2%
prefer even
    weight 1
"""
JOUST = """players 2, first by chance
limit 30 turns, highest score wins
player
    pile deck, hidden, refilled from discard
    zone hand, seen by owner
    zone discard
    life = 20
    armour = 0
class Card
    damage in 0..6
    block in 0..6
    draws in 0..2
stats of Card from "joust-{size}.csv"
at game start
    for each player
        fill deck with 2 of Card
        shuffle deck
        deal 4 from deck to hand
action play(card: hand)
    opponent.life -= max(card.damage - opponent.armour, 0)
    armour = card.block
    deal 1 + card.draws from deck to hand
    move card to discard
lose when life <= 0
score life - opponent.life
"""
WAGER = """class Card
    rank = each of 1..{ranks}
pile deck, hidden
player
    zone hand, seen by owner
    stake = 1
    has_checked = false
at game start
    fill deck with Card
    shuffle deck
    for each player
        deal 1 from deck to hand
define show_down
    if first(hand).rank > first(opponent.hand).rank
        win
    else
        lose
action raise(by: 1..2)
    when opponent.stake < 6
    stake = opponent.stake + by
action call
    stake = opponent.stake
    has_checked = true
    if stake > 1 or opponent.has_checked
        do show_down
action fold
    when stake < opponent.stake
    lose
payoff opponent.stake if won else -stake
"""
ARENA = """import random
import ludolab

def play(values, side_a, side_b, seed):
    dice = random.Random(seed)
    blows = [sum(dice.randint(0, values[f"{{side}}_power"]) for _ in range(3)) for side in (side_a, side_b)]
    return (blows[0] > blows[1]) + 0.5 * (blows[0] == blows[1])

sides = [f"clan{{letter}}" for letter in "abcdefghij"[:{sides}]]
powers = {{f"{{side}}_power": (30 if side == "clana" else 20, 10, 40, 1) for side in sides}}
game = ludolab.Simulator(play, sides, powers)
"""
BRAWLERS = ("Ox 7 0.6 3", "Cat 4 0.9 2", "Boar 5 0.5 4", "Fox 5 0.8 2", "Elk 6 0.7 3")


def write_inputs(folder: Path, size: str, scale: int) -> None:
    """Ten times the cells and sprites, matchups, tiles, cards, deals or rows."""
    rng, columns, rows = random.Random(0), round(20 * scale**0.5), round(14 * scale**0.5)
    cells = [rng.choices(" wav", (80, 10, 8, 2), k=columns) for _ in range(rows)]
    cells[rows // 2][columns // 2] = "A"
    level = "\n".join(["w" * (columns + 2), *(f"w{''.join(row)}w" for row in cells), "w" * (columns + 2)])
    (folder / f"orchard-{size}_lvl0.txt").write_text(level)
    (folder / f"orchard-{size}.txt").write_text(ORCHARD.format(left=level.count("a") - 6))
    walk = ludolab.record(folder / f"orchard-{size}.txt", "random")
    (folder / f"orchard-{size}.json").write_text(walk.replay.text())
    brawlers = BRAWLERS[: 3 if scale == 1 else 5]
    names, stats = ", ".join(row.split()[0] for row in brawlers), "\n".join(f"    {row}" for row in brawlers)
    (folder / f"brawl-{size}.sgdl").write_text(BRAWL.format(names=names, rows=stats))
    units = [
        f"Unit{number},{rng.randint(8, 14)},{rng.randint(2, 4)},{rng.randrange(60, 100, 5)}%"
        for number in range(round(3 * scale**0.5))
    ]
    (folder / f"units-{size}.csv").write_text("\n".join(["name,health,damage,accuracy", *units]))
    side = round(6 * scale**0.5)
    (folder / f"garden-{size}.board").write_text(GARDEN.format(rows="\n".join(["    " + ". " * side] * side)))
    cards = [
        f"Card{n},{rng.randint(1, 6)},{rng.randint(0, 4)},{rng.randint(0, 4) // 4}" for n in range(8 * scale)
    ]
    (folder / f"joust-{size}.csv").write_text("\n".join(["name,damage,block,draws", *cards]))
    (folder / f"joust-{size}.sgdl").write_text(JOUST.format(size=size))
    (folder / f"wager-{size}.sgdl").write_text(WAGER.format(ranks=round(13 * scale**0.5)))
    (folder / f"arena_{size}.py").write_text(ARENA.format(sides=round(3 * scale**0.5)))
    matches = [
        f"deck {rng.randrange(12)},deck {rng.randrange(12)},{rng.choice('ab')},{rng.choice('ab')},"
        f"{rng.randint(1000, 2000)},{rng.randint(1000, 2000)}"
        for _ in range(100_000 * scale)
    ]
    (folder / f"season-{size}.csv").write_text(
        "\n".join(["side_a,side_b,winner,first,rating_a,rating_b", *matches])
    )
