"""Nielsen et al.'s Figures 4 to 8: do good games set good players further apart from bad ones?"""

import functools
from dataclasses import dataclass
from typing import Any

import polars as pl

import ludolab
from ludolab.agents import PAPER_AGENTS
from ludolab.api.loading import PathLike
from ludolab.core.game import Result
from ludolab.core.progress import Progress
from ludolab.evaluation.skill import Profile
from ludolab.generation.screening import build_limited
from ludolab.measures.profile import BASELINES
from ludolab.studies.corpus import MONOTONOUS, CorpusGame, build_corpus, designed_games
from ludolab.studies.profile_tables import compare_with_paper
from ludolab.studies.results import Study
from ludolab.studies.trials import TrialRunner

PAPER = (
    "Nielsen, Barros, Togelius and Nelson (2015), General Video Game Evaluation Using Relative Algorithm "
    "Performance Profiles."
)
MOST_FIRINGS = 200  # of rules in an average tick
_FIGURES = ("mean_score", "normalised_score", "win_rate", "action_entropy")
_COLUMNS = {
    **dict.fromkeys(("group", "family", "game", "excluded", "agent"), pl.String),
    **dict.fromkeys((*_FIGURES, "mean_squared_score", "skill"), pl.Float64),
}


@dataclass(frozen=True)
class Effort:
    mutants: int
    randoms: int
    designed_plays: int  # by each agent of each designed game, taking its levels in turn
    generated_plays: int  # the same for each mutated or random game
    budget: int  # forward-model steps a tick
    max_ticks: int


EFFORTS = {
    "quick": Effort(mutants=24, randoms=48, designed_plays=1, generated_plays=1, budget=100, max_ticks=300),
    "default": Effort(
        mutants=200, randoms=400, designed_plays=5, generated_plays=1, budget=200, max_ticks=800
    ),
    "full": Effort(
        mutants=200, randoms=400, designed_plays=25, generated_plays=25, budget=2500, max_ticks=800
    ),
}


def profile(effort: Effort, seed: int, entry: CorpusGame, progress: Progress) -> list[dict[str, Any]]:
    """A row for each agent or, if the game is excluded, one row that says why."""
    if entry.group == "designed" and entry.source.name in MONOTONOUS:
        return [{"excluded": "by name"}]
    game = build_limited(entry.source)
    plays = effort.designed_plays if entry.group == "designed" else effort.generated_plays
    evaluate = functools.partial(
        ludolab.evaluate,
        game,
        episodes=plays,
        budget=effort.budget,
        max_ticks=effort.max_ticks,
        seed=seed,
        workers=1,
        progress=progress,
    )
    for agents in (BASELINES, PAPER_AGENTS):  # quick agents first, to exclude a game before slow ones play it
        result = evaluate(agents)
        [verdict] = result.games
        if verdict.details["faults"]["message"] or (agents is BASELINES and _is_crowded(verdict.profile)):
            return [{"excluded": "too many sprites"}]
    episodes = result.episodes
    if reason := exclusion(episodes):
        return [{"excluded": reason}]
    return [
        {
            "agent": agent,
            **{name: getattr(figures, name).value for name in _FIGURES},
            "mean_squared_score": (episodes.filter(agent=agent)["score"] ** 2).mean(),
            "skill": result.measures["skill"].value,
        }
        for agent, figures in result.agents.items()
    ]


def _is_crowded(played: Profile) -> bool:
    """The paper drops a game whose frames are slow. We count work instead of time, so that results repeat."""
    busiest = max(traced.fired.sum() / max(len(traced.movers), 1) for traced in played.traces)
    return bool(busiest > MOST_FIRINGS)


def exclusion(episodes: pl.DataFrame) -> str | None:
    """The paper's rule on scores, then the two that its published code adds."""
    won, scores = episodes["result"] == Result.WIN.value, episodes["score"]
    rules = {
        "no score and no win": not (won | (scores > 0)).any(),
        "all score alike": scores.n_unique() == won.n_unique() == 1,
        "over in 10 ticks": (episodes["ticks"] <= 10).all(),
    }
    return next((reason for reason, applies in rules.items() if applies), None)


def run(effort: Effort, runner: TrialRunner, folder: PathLike | None = None) -> Study:
    designed, about = designed_games(folder)
    games = build_corpus(designed, effort.mutants, effort.randoms, runner.seed)
    played = runner.map("Playing games", functools.partial(profile, effort, runner.seed), games)
    rows = [
        {"group": game.group, "family": game.family, "game": game.source.name, **row}
        for game, of_game in zip(games, played, strict=True)
        for row in of_game
    ]
    trials = pl.DataFrame(rows, _COLUMNS)
    method = (
        f"There are {len(designed)} designed games ({about}), {effort.mutants} mutants and {effort.randoms} "
        f"random games. Each of seven agents plays a designed game {_times(effort.designed_plays)} and any "
        f"other {_times(effort.generated_plays)}, for up to {effort.max_ticks} ticks at {effort.budget:,} "
        "steps a tick. The paper has 25 times, 800 ticks, and 50 ms a tick, which is some 2,500 steps."
    )
    return Study("profiles", PAPER, method, effort, runner.seed, *compare_with_paper(trials), trials)


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"
