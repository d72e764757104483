"""The speed of SGDL games on one core, beside OpenSpiel's hand-written C++ where it has the same game.

python benchmarks/sgdl.py playouts    random moves a second
python benchmarks/sgdl.py cards       random actions a second in card games, through `simulate` on one worker
python benchmarks/sgdl.py mcts        simulations a second, 1,000 to a search, rolled out to the end
python benchmarks/sgdl.py compile     the time to check and compile a new rule set, and to change a constant
python benchmarks/sgdl.py hidden      games with hidden information, the cost of resampling, and 300 cards
python benchmarks/sgdl.py memory      the size of the process over 1,000 rule sets (not run by default)
"""

import argparse
import math
import operator
import random
import resource
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import ludolab
from ludolab.agents import mcts
from ludolab.api.loading import read_source
from ludolab.core.files import Text
from ludolab.core.game import Game
from ludolab.core.model import Header, Model, copy_state, observe, random_move, start, step
from ludolab.core.native import entry
from ludolab.core.streams import Stream, split
from ludolab.sgdl.checker import check
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.loading import GAMES

try:
    import pyspiel
except ImportError:
    pyspiel = None

NAMES = sorted(path.stem for path in GAMES.glob("*.sgdl"))
PEERS = {"breakthrough": "breakthrough", "connect-four": "connect_four", "tic-tac-toe": "tic_tac_toe"}
CLASSICS = {name: name for name in ("checkers", "chess", "hex", "othello")}
CLASSICS |= {"go": "go(board_size=9)", "kalah": "mancala", "nine-mens-morris": "nine_mens_morris"}
CARD_PEERS = {"hearts": "hearts(pass_cards=false)", "leduc-poker": "leduc_poker", "liars-dice": "liars_dice"}
HEADLINE = ("breakthrough", "connect-four")
CARD_GAMES = ("four-banners", "river-trade", "rope-team", "mutiny", "long-winter")
SIMULATIONS = 1000


def rate(work: Callable[[], float], seconds: float = 0.5) -> float:
    """Units of work a CPU second, after one round to warm up."""
    work()
    done, began = 0.0, time.process_time()
    while (spent := time.process_time() - began) < seconds:
        done += work()
    return done / spent


@entry
def play_out(model: Model, opening: Header, state: Header, stream: Stream, games: int) -> int:
    moves = 0
    for _ in range(games):
        copy_state(opening, state)
        split(stream, state.chance)
        while not state.ending:
            step(model, state, random_move(model, state, stream))
        moves += state.tick
    return moves


def our_playouts(game: Game) -> tuple[float, float]:
    """Moves a second, and moves a game."""
    opening, state, stream = game.start(0), game.start(0), Stream(1)
    length = play_out(game.model, opening.header, state.header, stream, 100) / 100
    games = math.ceil(100_000 / length)
    length = play_out(game.model, opening.header, state.header, stream, games) / games
    return rate(lambda: play_out(game.model, opening.header, state.header, stream, games)), length


def peer_playouts(name: str, length: float) -> float:
    """A search of one simulation runs its C++ evaluator. Uniform play of one game lasts as long as ours."""
    rollouts = math.ceil(20_000 / max(length, 20))
    game, evaluator = pyspiel.load_game(name), pyspiel.RandomRolloutEvaluator(rollouts, 1)
    bot = pyspiel.MCTSBot(game, evaluator, 2**0.5, 1, 1000, False, 1, False)

    def play() -> float:
        state = game.new_initial_state()
        while state.is_chance_node():  # its search cannot start before the deal, which so costs it nothing
            state.apply_action(random.choice(state.legal_actions()))
        return bot.mcts_search(state).explore_count * rollouts * length

    return rate(play)


def our_searches(game: Game, length: float) -> float:
    player = mcts.player(game, round(SIMULATIONS * length))  # its budget counts steps
    stop, opening = Stream(0), game.start(0)
    player.mind.stop = stop.address

    def search() -> int:
        mcts.choose(player.mind, game.model, opening.header)
        return mcts.simulations(player)

    return rate(search)


def peer_searches(name: str) -> float:
    game = pyspiel.load_game(name)
    bot = pyspiel.MCTSBot(
        game, pyspiel.RandomRolloutEvaluator(1, 1), 2**0.5, SIMULATIONS, 1000, False, 1, False
    )
    return rate(lambda: bot.mcts_search(game.new_initial_state()).explore_count)


def beside_peer(title: str, rates: dict[str, tuple[float, float | None]]) -> None:
    print(f"\n{title:<16}{'ludolab':>12}{'OpenSpiel':>12}{'ratio':>8}")
    for name, (ours, theirs) in rates.items():
        print(f"{name:<16}{ours:>12,.0f}" + (f"{theirs:>12,.0f}{ours / theirs:>8.1f}" if theirs else ""))
    ratios = [ours / theirs for name, (ours, theirs) in rates.items() if theirs and name in HEADLINE]
    if ratios:
        print(f"geometric mean of {' and '.join(HEADLINE)}: {statistics.geometric_mean(ratios):.1f}")
    else:
        print("OpenSpiel is absent: pip install open-spiel")


def playouts() -> None:
    rates = {}
    for name in NAMES:
        ours, length = our_playouts(ludolab.load(name))
        peer = (PEERS | CLASSICS).get(name)
        rates[name] = ours, peer_playouts(peer, length) if pyspiel and peer else None
    beside_peer("moves/s", rates)


def simulated_actions(game: Game) -> float:
    """Actions a second as a user gets them, with each episode's set-up and its row in the table."""
    return rate(lambda: int(ludolab.simulate(game, "random", episodes=5000, workers=1)["ticks"].sum()))


def cards() -> None:
    print(f"\n{'actions/s':<16}{'simulate':>12}")
    for name in CARD_GAMES:
        print(f"{name:<16}{simulated_actions(ludolab.load(name)):>12,.0f}")


def searches() -> None:
    rates = {}
    for name, peer in PEERS.items():
        game = ludolab.load(name)
        rates[name] = our_searches(game, our_playouts(game)[1]), peer_searches(peer) if pyspiel else None
    beside_peer("simulations/s", rates)


def timed(work: Callable[..., Any], *arguments: Any) -> float:
    began = time.process_time()
    work(*arguments)
    return (time.process_time() - began) * 1000


def variant(name: str, number: int) -> Any:
    """A rule set that has not been compiled before."""
    source = read_source(GAMES / f"{name}.sgdl")
    return replace(source, rules=Text(name, f"{source.rules.content}\ndraw when {number} < 0\n"))


def compiling() -> None:
    SgdlGame(variant("duel", 0))  # loads the grammar and the kernels of `core`
    print(f"\n{'ms':<16}{'check':>8}{'compile':>10}{'with_values':>14}")
    for name in NAMES:
        source = variant(name, 1)
        checking, building = timed(check, source), timed(SgdlGame, source)
        game = SgdlGame(source)
        values = {parameter.name: parameter.value for parameter in game.parameters[:20]}
        changing = statistics.median(timed(game.with_values, values) for _ in range(50))
        print(f"{name:<16}{checking:>8.0f}{building:>10.0f}{changing:>14.2f}")


@entry
def deal_and_play(model: Model, state: Header, stream: Stream, games: int) -> int:
    moves = 0
    for _ in range(games):
        split(stream, state.chance)
        start(model, state)
        while not state.ending:
            step(model, state, random_move(model, state, stream))
        moves += state.tick
    return moves


@entry
def play_and_resample(model: Model, state: Header, seen: Header, stream: Stream, games: int) -> int:
    """As `deal_and_play`, but the mover's view is resampled before every move."""
    moves = 0
    for _ in range(games):
        split(stream, state.chance)
        start(model, state)
        while not state.ending:
            observe(model, state, state.mover, stream, seen)
            step(model, state, random_move(model, state, stream))
        moves += state.tick
    return moves


def card_rates(game: Game) -> tuple[float, float, float]:
    """Games a second with their deals, moves a second, and the cost of resampling in moves."""
    model, state, seen, stream = game.model, game.start(0), game.start(0), Stream(1)
    length = deal_and_play(model, state.header, stream, 500) / 500
    games = math.ceil(20_000 / length)
    moves = rate(lambda: deal_and_play(model, state.header, stream, games))
    with_resampling = rate(lambda: play_and_resample(model, state.header, seen.header, stream, games))
    return moves / length, moves, moves / with_resampling - 1


def many_cards(count: int) -> Any:
    """The rules of a card battler in which every card has stats and an effect of its own."""
    effects = (
        "on played\n        choose target: enemy Minion where target.attack < {n}\n"
        "        target.health -= {m}",
        "on dies\n        deal {m} from deck to hand\n        life += {n}",
        "on any played(card)\n        if card is own and card.cost > {m}\n            attack += {n}",
        "on played\n        for each Minion where health < {n}\n            health -= {m}",
        "always\n        for each own Minion where cost == {n}\n            attack += {m}",
        "at turn end\n        opponent.life -= min({n}, count(hand) + {m})",
    )
    cards = "".join(
        f"class Card{number} is Minion\n    cost = {number % 9}\n    attack = {number % 7}\n"
        f"    health = {1 + number % 5}\n    {effects[number % 6].format(n=number % 11, m=1 + number % 4)}\n"
        for number in range(count)
    )
    rules = """turn while true
limit 60 turns
class Minion
    remove when health <= 0
    action strike(target: enemy Minion)
        target.health -= attack
        end turn
player
    pile deck, hidden
    zone hand, seen by owner
    life = 30
    mana = 0
at game start
    for each player
        fill deck with Minion
        shuffle deck
at turn start
    mana = 10
    deal 1 from deck to hand
action play(card: hand where card.cost <= mana)
    move card into play
    mana -= card.cost
    trigger played(card)
lose when life <= 0
"""
    return read_source(Text("many-cards.sgdl", rules + cards))


def hidden() -> None:
    """A playout begins after the deal. A whole game has its deal too, and so do the moves a second."""
    heading = f"{'playouts/s':>12}{'OpenSpiel':>12}{'ratio':>8}{'games/s':>12}{'moves/s':>12}"
    print(f"\n{'':<16}{heading}{'resampling, in moves':>22}")
    for name in NAMES:
        if (game := ludolab.load(name)).type.hidden_information:
            games, moves, cost = card_rates(game)
            peer = peer_playouts(CARD_PEERS[name], 1) if pyspiel and name in CARD_PEERS else None
            rollouts = operator.truediv(*our_playouts(game))
            beside = f"{peer:>12,.0f}{rollouts / peer:>8.1f}" if peer else " " * 20
            print(f"{name:<16}{rollouts:>12,.0f}{beside}{games:>12,.0f}{moves:>12,.0f}{cost:>22.1f}")
    print(f"300 different cards are checked and compiled in {timed(SgdlGame, many_cards(300)):,.0f} ms")


def memory() -> None:
    print(f"\n{'rule sets':<16}{'peak MB':>8}")
    for number in range(1, 1001):
        SgdlGame(variant("connect-four", number)).start()
        if number in (50, 100, 250, 500, 1000):
            print(f"{number:<16}{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:>8.1f}")


def main() -> None:
    parts = {
        "playouts": playouts,
        "cards": cards,
        "mcts": searches,
        "compile": compiling,
        "hidden": hidden,
        "memory": memory,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    for part in [chosen] if chosen else ["playouts", "cards", "mcts", "compile", "hidden"]:
        parts[part]()


if __name__ == "__main__":
    main()
