"""The strength of `expert` at the default effort, and what its training costs.

python benchmarks/expert.py known      against `solved`, a script and `aggressive`
python benchmarks/expert.py bluffing   what a best response gains against it in poker
python benchmarks/expert.py peer       against OpenSpiel's C++ MCTS, which gets ten times our time a move
python benchmarks/expert.py hearts     against its information-set MCTS, at equal time a move
python benchmarks/expert.py unseen     against `mcts@20000`, in games of unlike kinds
python benchmarks/expert.py bundled    against `aggressive` and `mcts`, in every bundled game
python benchmarks/expert.py effort     against itself at a tenth of the effort
python benchmarks/expert.py ablation   against itself with one part left out

Shares count a draw as half, and take every seat in turn. Training is cached: for its cost, empty the cache.
"""

import argparse
import functools
import importlib.util
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import ludolab
from ludolab.agents.expert import evaluation, patterns, sessions, training
from ludolab.api.loading import bundled_games
from ludolab.arena.seated_agent import SeatedAgent
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET, Agent, Player
from ludolab.core.progress import Progress
from ludolab.measures.estimates import Estimate, mean, proportion
from ludolab.measures.outcomes import side_shares, teams

SHARED = Path(__file__).parents[2] / "shared/faults/verdicts"
UNSEEN = sorted(Path(__file__).with_name("unseen").glob("*.sgdl"))
TUNED = ("connect-four", "duel", "tactics")
PEER_TIME = 10  # times ours
HEARTS_UCT = 10.0  # its exploration, on a scale of 26 points
BUNDLED_MOVES = 4000  # against each rival


def trained(game: Game, effort: str = "default") -> Any:
    began = time.process_time()
    expert = ludolab.train(game, effort=effort, workers=1)
    seconds, megabytes = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    cost = f"{seconds:.0f} CPU seconds, {megabytes} MB at most" if seconds > 1 else "cached"
    print(f"{game.name}, {effort}: {expert.record.expert.method}, {cost}", flush=True)
    return expert


def share(game: Game, player: Any, rival: Any, episodes: int) -> Estimate:
    """The share of wins from each side in turn, or the mean payoff in a game that has payoffs."""
    results, sides = [], teams(game)
    for side in sides:
        agents = [player if seat in side else rival for seat in range(game.players)]
        table = ludolab.simulate(game, agents, episodes=episodes // len(sides), seed=side[0], workers=1)
        results.append(
            table[f"payoff_{side[0]}"] if game.model.payoff else side_shares(game, table)[:, side[0]]
        )
    return (mean if game.model.payoff else proportion)(np.concatenate(results))


def show(game: Game, expert: Any, rival: Any, episodes: int) -> None:
    searching, fast = (share(game, one, rival, episodes) for one in (expert, expert.fast))
    name = getattr(rival, "__name__", rival)
    print(f"  against {name}: {searching:.1%} of {episodes:,}; with no search {fast:.1%}", flush=True)


def known(names: list[str]) -> None:
    cases: list[tuple[Any, Any, int]] = [("duel", "solved", 20_000), ("pig", "solved", 4000)]
    cases.append(("tactics", "aggressive", 200))
    if spec := SHARED.is_dir() and importlib.util.spec_from_file_location("money", SHARED / "money.py"):
        spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
        cases.append((SHARED / "deck-builder.sgdl", script.money, 200))
    for name, rival, episodes in cases:
        if (game := ludolab.load(name)).name in (names or [game.name]):
            show(game, trained(game), rival, episodes)


def bluffing(names: list[str]) -> None:
    for game in map(ludolab.load, names or ("kuhn-poker", "leduc-poker")):
        found = ludolab.exploitability(game, trained(game), samples=10_000)
        print(f"  exploitable by {found.value:.3f} [{found.low:.3f}, {found.high:.3f}]", flush=True)


def peer_moves(name: str, theirs: Any, ours: Any) -> dict[int, int]:
    """Our id of each of OpenSpiel's legal actions."""
    ids = {ours.action_name(action): action for action in ours.legal_actions()}
    found = {}
    for action in theirs.legal_actions():
        if name == "connect_four":
            found[action] = ids[f"drop {'abcdefg'[action]}1"]
        elif name == "mancala":
            found[action] = ids[f"sow {action % 7}"]
        else:
            words = theirs.action_to_string(action)
            found[action] = ids[f"Pawn {words[:2]} step {words[2:4]}"]
    return found


def peer_episode(name: str, game: Game, expert: Any, seed: int, simulations: int) -> tuple[float, list[Any]]:
    """Our share of the win, and the seconds of each move: ours and then the peer's."""
    import pyspiel

    rules, seat, seconds = pyspiel.load_game(name), seed % 2, [[], []]
    ours = SeatedAgent(expert, game, seat, budget=DEFAULT_BUDGET, seed=seed, progress=Progress())
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    bot = pyspiel.MCTSBot(rules, evaluator, 2**0.5, simulations, 1000, True, seed, False)  # its solver is on
    theirs, state = rules.new_initial_state(), game.start()
    while not theirs.is_terminal():
        ids, is_ours, began = peer_moves(name, theirs, state), state.mover == seat, time.process_time()
        chosen = ours.action(state) if is_ours else ids[bot.step(theirs)]
        seconds[not is_ours].append(time.process_time() - began)
        theirs.apply_action(next(action for action, own in ids.items() if own == chosen))
        state.step(chosen)
    return (1 + theirs.returns()[seat]) / 2, seconds


def timed_match(episode: Callable[[int, int], Any], episodes: int, factor: float) -> tuple[Any, str]:
    """Two short rounds first find the simulations at which the peer takes a multiple of our time."""
    simulations = 500
    for seeds in (range(1000, 1006), range(1006, 1016), range(episodes)):
        used = simulations
        results, seconds = zip(*(episode(seed, used) for seed in seeds), strict=True)
        ours, theirs = (1e3 * np.mean(np.concatenate(side)) for side in zip(*seconds, strict=True))
        simulations = round(used * factor * ours / theirs)
    return results, f"{ours:.1f} ms a move against {theirs:.1f} ms, for {used:,} simulations"


def peer(names: list[str], episodes: int = 200) -> None:
    if not importlib.util.find_spec("pyspiel"):
        return print("OpenSpiel is absent: pip install open-spiel")
    paths = {"connect_four": "connect-four", "breakthrough": "breakthrough", "mancala": SHARED / "kalah.sgdl"}
    for name in names or list(paths)[: 2 + SHARED.is_dir()]:
        expert = trained(game := ludolab.load(paths[name]))
        shares, times = timed_match(functools.partial(peer_episode, name, game, expert), episodes, PEER_TIME)
        print(f"  against OpenSpiel: {proportion(shares):.1%} of {episodes}; {times}", flush=True)
    return None


def hearts_episode(game: Game, expert: Any, seed: int, simulations: int) -> tuple[list[float], list[Any]]:
    """Two seats are ours. Returns the mean points, and the seconds of each move: ours and then the peer's."""
    import pyspiel

    def number(card: Any) -> int:
        return (card.attributes["rank"] - 2) * 4 + card.attributes["suit"] - 1

    state, theirs = game.start(seed), pyspiel.load_game("hearts(pass_cards=false)").new_initial_state()
    hands = [zone.cards for zone in state.zones() if zone.title.endswith("hand")]
    for outcome in (0, *(number(card) for row in zip(*hands, strict=True) for card in row)):
        theirs.apply_action(outcome)
    policy, seconds = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT, [[], []]
    bot = pyspiel.ISMCTSBot(
        seed, pyspiel.RandomRolloutEvaluator(1, seed), HEARTS_UCT, simulations, -1, policy
    )
    ours = {
        seat: SeatedAgent(expert, game, seat, budget=DEFAULT_BUDGET, seed=seed, progress=Progress())
        for seat in (seed % 2, seed % 2 + 2)
    }
    while not state.is_over:
        ids = {number(state.move(action).targets[0]): action for action in state.legal_actions()}
        is_ours, began = state.mover in ours, time.process_time()
        chosen = ours[state.mover].action(state) if is_ours else ids[bot.step(theirs)]
        seconds[not is_ours].append(time.process_time() - began)
        theirs.apply_action(next(action for action, own in ids.items() if own == chosen))
        state.step(chosen)
    points = 26 - np.array(state.payoffs)
    return [points[(seed + side) % 2 :: 2].mean() for side in (0, 1)], seconds


def hearts(_: list[str], episodes: int = 400) -> None:
    if not importlib.util.find_spec("pyspiel"):
        return print("OpenSpiel is absent: pip install open-spiel")
    expert = trained(game := ludolab.load("hearts"))
    points, times = timed_match(functools.partial(hearts_episode, game, expert), episodes, 1)
    ours, theirs = np.transpose(points)
    return print(f"  points: {mean(ours):.2f} against OpenSpiel's {mean(theirs):.2f}, in {episodes}; {times}")


def unseen(names: list[str]) -> None:
    for path in UNSEEN:
        if path.stem in (names or [path.stem]):
            show(game := ludolab.load(path), trained(game), "mcts@20000", 60)


def bundled(names: list[str]) -> None:
    for name in names or [name for name, path in bundled_games().items() if path.suffix == ".sgdl"]:
        expert = trained(game := ludolab.load(name))
        ticks = ludolab.simulate(game, expert.fast, episodes=10, workers=1)["ticks"].to_numpy().mean()
        moves = BUNDLED_MOVES * (5 if game.type.hidden_information else 1)  # its search is cheaper there
        episodes = int(np.clip(moves / ticks // 20 * 20, 20, 1000))
        spec = ".2f" if game.model.payoff else ".0%"
        for rival in ("aggressive", "mcts"):
            told = f"  against {rival}: {share(game, expert, rival, episodes):{spec}} of {episodes}"
            if len(teams(game)) != 2:
                told += f", where {rival} itself has {share(game, rival, rival, episodes):{spec}}"
            print(told, flush=True)


def effort(names: list[str]) -> None:
    for game in map(ludolab.load, names or TUNED):
        quick, default = trained(game, "quick").fast, trained(game).fast
        print(f"  default against quick, with no search: {share(game, default, quick, 400):.1%}", flush=True)


def ablation(names: list[str]) -> None:
    """At the quick effort, and with no search unless that is the part."""
    methods = sessions.ITERATION, sessions.GRADIENT
    removals = {
        "patterns": mock.patch.object(patterns, "cell_groups", lambda features: []),
        "the score": mock.patch.object(evaluation, "keeps_score", lambda game: False),
        **{
            name: mock.patch.object(training, "methods_for", lambda game, other=other: (other,))
            for name, other in (methods, methods[::-1])
        },
    }
    for game in map(ludolab.load, names or TUNED):
        whole = trained(game, "quick")
        print(f"  without search: {share(game, whole.fast, whole, 100):.0%}", flush=True)
        for part, removal in removals.items():
            with removal:
                less = training.train(game, 1, "quick", None, 1, Progress(), lambda _: None).at("expert-fast")
            print(f"  without {part}: {share(game, Without(less, removal), whole.fast, 400):.0%}", flush=True)


@dataclass(frozen=True)
class Without:
    """An agent whose players are made with a part left out, as they were trained."""

    agent: Agent
    removal: Any
    name = "without"

    def player(self, game: Game, budget: int) -> Player:
        with self.removal:
            return self.agent.player(game, budget)


def main() -> None:
    parts = {
        part.__name__: part for part in (known, bluffing, peer, hearts, unseen, bundled, effort, ablation)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=parts, default="known")
    parser.add_argument("games", nargs="*", help="only these")
    arguments = parser.parse_args()
    parts[arguments.part](arguments.games)


if __name__ == "__main__":
    main()
