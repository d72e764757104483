"""Tells puzzles from games of action, and shortens their solutions."""

from dataclasses import replace
from random import Random

from ludolab.core.game import Game, Result
from ludolab.core.progress import Progress
from ludolab.evaluation.depth import habit_win_rate
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import TrialResult
from ludolab.generation.levels.shortest_solution import shortest_solution
from ludolab.generation.playback import ActionScript, play_back
from ludolab.measures.estimates import Estimate

_WATCHED, _WANDERED, _WANDERINGS = 40, 200, 3  # ticks, ticks, and episodes
_WATCHED_LEVELS = 5
_LONGEST_CUT = 16  # ticks


def is_puzzle(game: Game) -> bool:
    """Whether each level waits for the player, and no habit wins most of them. A plain maze is no puzzle."""
    return all(map(_waits, game.levels[:_WATCHED_LEVELS])) and not is_won_by_habit(game, RunOptions())


def is_won_by_habit(game: Game, options: RunOptions) -> bool:
    return habit_win_rate(game, options, work=0).value >= 0.5


def _waits(game: Game) -> bool:
    """Whether one player plays without luck, in a world that stands still until the player acts."""
    state, rng = game.start(), Random(0)
    if game.players > 1:
        return False
    keys, before = state.legal_actions(), state.things().tobytes()
    while not state.is_over and state.tick < _WATCHED:
        state.step(game.model.idle)
        if state.things().tobytes() != before:
            return False
    scripts = (ActionScript(0, 0, (), tuple(rng.choices(keys, k=_WANDERED))) for _ in range(_WANDERINGS))
    return all(play_back(game, one) == play_back(game, one._replace(seed=1)) for one in scripts)


def solution_figures(win: ActionScript, fewest: int | None = None) -> dict[str, Estimate]:
    """`fewest` is a number of moves that no solution is below."""
    low = win.moves if fewest is None else min(fewest, win.moves)
    moves = Estimate(win.moves, low, win.moves, int(low < win.moves))
    return {"ticks": Estimate.exactly(len(win.actions)), "moves": moves}


def with_shortest_solution(game: Game, proof: TrialResult, progress: Progress) -> TrialResult:
    win = proof.script
    assert win
    found, fewest = shortest_solution(game, win.seed, progress)
    if found and found.moves < win.moves and Result.WIN in play_back(game, found).results:
        return TrialResult(figures=solution_figures(found), script=found, agents=("breadth-first search",))
    return replace(proof, figures=solution_figures(win, fewest))


def shortened(game: Game, win: ActionScript) -> ActionScript:
    """Cut out every stretch of a solution that it does not need, such as a detour or a wasted push."""
    before = None
    while win != before:
        before = win
        for length in range(_LONGEST_CUT, 0, -1):
            for start in range(len(win.actions) - length, -1, -1):
                cut = win._replace(actions=win.actions[:start] + win.actions[start + length :])
                if cut != win and Result.WIN in (ending := play_back(game, cut)).results:
                    win = cut._replace(actions=cut.actions[: ending.ticks])
    return win
