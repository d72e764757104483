"""How well and how fast the agents play. All but the last need GVGAI's games in ../shared.

python benchmarks/agents.py paper      the profile of Nielsen et al. on their 18 games
python benchmarks/agents.py planner    planner against mcts on the games that it was not tuned on
python benchmarks/agents.py speed      the share of the engine's step rate that mcts keeps
python benchmarks/agents.py turns      matches in the bundled turn-based games
"""

import argparse
import hashlib
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

import ludolab
from ludolab.agents import PAPER_AGENTS, mcts
from ludolab.agents.lookahead import Memory, copy_of, equip
from ludolab.core.game import State
from ludolab.core.model import Header, Model, random_move, step
from ludolab.core.native import Entry, entry
from ludolab.core.player import Mind, Player
from ludolab.core.pointers import view
from ludolab.core.progress import Flag
from ludolab.measures.estimates import mean, proportion
from ludolab.measures.profile import with_normalised_scores

VGDL = Path(__file__).parents[2] / "shared" / "vgdl"
GRID_GAMES = VGDL / "games" / "gridphysics"
TOO_SLOW = ("rivers",)  # mcts takes minutes over an episode


def classic_games() -> list[str]:
    return pl.read_csv(VGDL / "reference" / "speed.csv")["game"].to_list()[:-1]


def paper_games() -> list[str]:
    return [name for name in classic_games() if name not in ("camelRace", "sokoban")]


def halves() -> tuple[list[str], list[str]]:
    """The games for tuning (the 20 classic ones, and others in the order of a hash), and the rest."""
    names = [path.name.removesuffix("_lvl0.txt") for path in GRID_GAMES.glob("*_lvl0.txt")]
    classic = classic_games()
    names.sort(key=lambda name: (name not in classic, hashlib.sha256(name.encode()).digest()))
    return sorted(names[: len(names) // 2]), sorted(names[len(names) // 2 :])


def state_bytes(name: str) -> int:
    """After some play, as a measure of what a step costs that owes nothing to a clock."""
    state = ludolab.load(GRID_GAMES / f"{name}.txt", level=0, lenient=True).start()
    while not state.is_over and state.tick < 200:
        state.step(state.game.model.idle)
    return state.header.size


def trials(
    names: Sequence[str], agent: str, levels: Sequence[int], seed: int, **options: int
) -> pl.DataFrame:
    """One episode on each level of each game, with the CPU time of its share of ticks."""
    tables = []
    for name in names:
        game = ludolab.load(GRID_GAMES / f"{name}.txt", level=levels, lenient=True)
        ludolab.simulate(game, agent, episodes=1, max_ticks=1, workers=1)  # compiles
        began = time.process_time()
        table = ludolab.simulate(game, agent, episodes=len(levels), seed=seed, workers=1, **options)
        seconds = (time.process_time() - began) * pl.col("ticks") / pl.col("ticks").sum()
        tables.append(table.with_columns(game=pl.lit(name), seconds=seconds))
    table = pl.concat(tables).rename(lambda column: column.removesuffix("_0"))
    return table.with_columns(won=(pl.col("result") == "win").cast(pl.Float64))


def over_games(table: pl.DataFrame, column: str, spec: str) -> str:
    return format(mean(table.group_by("game").agg(pl.mean(column))[column]).clipped(0, 1), spec)


def time_a_move(table: pl.DataFrame) -> str:
    """In the median game."""
    each = table.group_by("game").agg(move=pl.sum("seconds") / pl.sum("ticks"))
    return f"{1000 * each['move'].median():.2f} ms"


def paper(arguments: argparse.Namespace) -> None:
    agents, options = (*PAPER_AGENTS, "planner"), {"max_ticks": 800, "budget": arguments.budgets[0]}
    table = pl.concat(
        trials(paper_games(), name, arguments.levels, arguments.seed, **options) for name in agents
    )
    table = with_normalised_scores(table.with_columns(seat="game"), PAPER_AGENTS)  # a scale for each game
    print(f"{'agent':20}{'normalised score':22}{'win rate':18}a move")
    for name in agents:
        rows = table.filter(agent=name)
        score, wins = over_games(rows, "normalised", ".2f"), over_games(rows, "won", ".0%")
        print(f"{name:20}{score:22}{wins:18}{time_a_move(rows)}")


def planner(arguments: argparse.Namespace) -> None:
    affordable = [name for name in halves()[1] if name not in TOO_SLOW]
    names = sorted(sorted(affordable, key=state_bytes)[: arguments.smallest])
    print(f"{len(names)} games, levels {arguments.levels}\n{'budget':>8}  {'agent':10}{'win rate':24}a move")
    for budget in arguments.budgets:
        rates = {}
        for name in arguments.agents:
            table = trials(names, name, arguments.levels, arguments.seed, budget=budget)
            rates[name] = table.group_by("game", maintain_order=True).agg(pl.mean("won"))["won"].to_numpy()
            print(
                f"{budget:8}  {name:10}{over_games(table, 'won', '.1%'):24}{time_a_move(table)}", flush=True
            )
        if {"mcts", "planner"} <= rates.keys():
            resamples = np.random.default_rng(0).integers(len(names), size=(10_000, len(names)))
            ours, theirs = rates["planner"], rates["mcts"]
            ratios = ours[resamples].sum(axis=1) / theirs[resamples].sum(axis=1).clip(1e-9)
            low, high = np.quantile(ratios, [0.025, 0.975])
            print(f"{budget:8}  {'ratio':10}{ours.sum() / theirs.sum():.2f} [{low:.2f}, {high:.2f}]")


@entry
def roll_out(mind: Mind, model: Model, root: Header) -> int:
    """A move's worth of steps in bare roll-outs: what the engine allows a search with no overhead."""
    steps = 0
    while steps < mind.budget:
        state = copy_of(view(mind.memory, Memory).room, root, mind.stream)
        until = min(steps + mcts.ARCADE_HORIZON, mind.budget)
        while steps < until and not state.ending:
            step(model, state, random_move(model, state, mind.stream))
            steps += 1
    return steps


def steps_a_second(choose: Entry[..., int], player: Player, state: State) -> float:
    stop = Flag()
    player.mind.stop = stop.address
    began, moves = time.process_time(), 0
    while (spent := time.process_time() - began) < 0.15:
        choose(player.mind, state.game.model, state.header)
        moves += 1
    return moves * player.mind.budget / spent


def speed(arguments: argparse.Namespace) -> None:
    print(f"{'steps/s':16}{'roll-outs':>12}{'mcts':>12}{'share':>7}")
    shares, budget = [], arguments.budgets[0]
    for name in classic_games():
        game = ludolab.load(GRID_GAMES / f"{name}.txt", level=0)
        state = game.start()
        for _ in range(20):  # until spawners have begun
            state.step(game.model.idle)
        raw = steps_a_second(roll_out, equip(roll_out, game, budget, Memory()), state)
        searched = steps_a_second(mcts.choose, mcts.player(game, budget), state)
        shares.append(searched / raw)
        print(f"{name:16}{raw:12,.0f}{searched:12,.0f}{shares[-1]:7.0%}")
    print(f"{'geometric mean':40}{statistics.geometric_mean(shares):7.0%}")


MATCHES = (
    ("tic-tac-toe", "mcts@20000", "alpha-beta@20000", 200),
    ("crps", "mcts@20000", "random", 40),
    *((game, "planner", "mcts", 60) for game in ("breakthrough", "pig", "duel", "crps")),
)


def turns(arguments: argparse.Namespace) -> None:
    print(f"{'game':14}{'agent':13}{'opponent':18}{'won':>4}{'drew':>5}{'lost':>5}  share of decided games")
    for game, agent, opponent, episodes in MATCHES:
        results = []
        for seat, seated in enumerate(([agent, opponent], [opponent, agent])):
            table = ludolab.simulate(game, seated, episodes=episodes // 2, seed=arguments.seed, workers=1)
            results += table[f"result_{seat}"].to_list()
        won, lost = results.count("win"), results.count("loss")
        share = format(proportion([1] * won + [0] * lost), ".0%") if won + lost else ""
        print(f"{game:14}{agent:13}{opponent:18}{won:4}{len(results) - won - lost:5}{lost:5}  {share}")


def main() -> None:
    studies = {"paper": paper, "planner": planner, "speed": speed, "turns": turns}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("study", nargs="?", default="paper", choices=studies)
    parser.add_argument("--levels", type=int, nargs="+", default=[0])
    parser.add_argument("--budgets", type=int, nargs="+", default=[2000])
    parser.add_argument("--agents", nargs="+", default=["mcts", "planner"], help="for the planner study")
    parser.add_argument(
        "--smallest", type=int, help="take only so many games, those with the smallest states"
    )
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.study != "turns" and not GRID_GAMES.is_dir():
        print(f"skipped: GVGAI's games are not in {GRID_GAMES}")
        return
    studies[arguments.study](arguments)


if __name__ == "__main__":
    main()
