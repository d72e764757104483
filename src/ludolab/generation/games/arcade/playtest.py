"""Plays an arcade game to measure it. The cheap agents play first, and the search agents last."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ludolab.agents import PAPER_AGENTS, agent
from ludolab.arena.episodes import lineup
from ludolab.arena.tracing import recordings, trace
from ludolab.core.faults import FaultError
from ludolab.core.game import Ending, Game, Result
from ludolab.core.player import Agent
from ludolab.evaluation.depth import WORK, Depth, arcade_ladder, measure_depth
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.skill import Profile, challenge
from ludolab.generation.candidates import EXPLODES, Rejected, TrialResult
from ludolab.generation.games.arcade.ablation import decisive_rules, unfired_lines
from ludolab.generation.games.arcade.draft import Draft
from ludolab.generation.games.arcade.static_analysis import (
    GOALS,
    goal,
    indirection,
    is_boundary_rule,
    mechanic,
)
from ludolab.generation.playback import ActionScript, play_back, without_initial_wait
from ludolab.measures.estimates import Estimate, mean, proportion
from ludolab.measures.profile import BASELINES, skill_edges, with_normalised_scores

FIGURES = {  # each figure, and the value that counts as a descriptor of 1
    "skill": 1,
    "depth": 4,
    "danger": 1,
    "moves": 300,
    "mechanics": 8,
    "economy": 1,
    "indirection": 1,
    "motion": 1,
    "walls": 0.4,
    "goal": 1,
}
GREEDY = "one-step-score"

_SHORTEST = 10  # ticks, as in the paper
_MOST_FIRINGS = 200  # rule firings in a tick; a pile of colliding sprites would stall a search agent
_FEWEST_MOVES, _AMPLE_MOVES, _AMPLE_MECHANICS = 15, 60, 5
_MOST_LINES = 16  # of sprites and rules; without a limit, evolution keeps adding collectables
_MOST_SCORING_TICKS = 0.4  # as a share of a won episode
# How often each winning line is played with other luck, and the win rate that its interval must stay below.
# The last test leaves a margin, because other episodes would give other lines, some of them better.
_ROUGH_REPLAYS, _THOROUGH_REPLAYS = (30, 0.5), (100, 0.3)
_ROUGH_WORK = 10_000  # for depth
_AMPLE_DEPTH = 2
_ABLATED = 3  # episodes of each agent, which are played again without each rule
_WON = pl.col("result") == Result.WIN.value
_DIED = (pl.col("result") == Result.LOSS.value) & (pl.col("ending") == Ending.FINISHED.value)


def trials(
    game: Game, agents: Sequence[Agent], episodes: int, options: RunOptions, first: int = 0
) -> pl.DataFrame:
    """Play episodes. The rows are like those of `Profile.trials`, without the normalised scores."""
    random = agent("random")
    series = [one for player in agents for one in challenge(game, player, random, episodes, options.seed)]
    table = options.play("trial", [replace(one, first=first) for one in series], actions=True)
    seats = [number % game.players for number in table["series"]]
    own = {
        column: [table.item(row, f"{column}_{seat}") for row, seat in enumerate(seats)]
        for column in ("agent", "result", "score")
    }
    return table.hstack(pl.DataFrame({"seat": seats, **own}))


def find_fault(game: Game, options: RunOptions) -> str | None:
    """Why do-nothing and random find the game unplayable, or None. The limit of ticks is the paper's."""
    longest = 0
    for name, episodes in zip(BASELINES, (len(game.levels), max(len(game.levels), 2)), strict=True):
        try:
            played = trials(game, [agent(name)], episodes, options)
        except FaultError:
            return EXPLODES
        [first] = recordings(game, played.head(1))
        if trace(first).fired.sum() > _MOST_FIRINGS * len(first.actions):
            return "crowded: too many collisions"
        longest = max(longest, played["ticks"].to_numpy().max())
    return "over at once" if longest <= _SHORTEST else None


@dataclass(frozen=True)
class Playtest:
    game: Game
    searchers: Sequence[Agent]
    options: RunOptions
    searcher_ticks: int | None  # an earlier tick limit for the searchers' episodes
    episodes: int  # for each searcher; the cheap agents play twice as many
    reject_trivial: bool
    is_new: bool = False  # it has no origin, so all its lines are ours to judge
    thorough: bool = False

    def result(self) -> TrialResult:
        game, cheap = self.game, self._cheap_trials()
        played = pl.concat([cheap, self._searcher_trials()])
        profile = Profile(game, with_normalised_scores(played, PAPER_AGENTS))
        edges = skill_edges(profile.agents)
        leader = max((one.name for one in self.searchers), key=lambda name: edges[name].value)
        own = profile.trials.filter(agent=leader).sort(~_WON, -pl.col("score"), "ticks", maintain_order=True)
        scripts = [without_initial_wait(game, script) for script in ActionScript.all_of(own)]
        wins = scripts[: own.filter(_WON).height]
        if self.reject_trivial and wins:
            self._refuse_exploits(wins)
        elif self.reject_trivial and self.is_new:
            raise Rejected("no contest: no searcher wins")

        depth = self._depth(leader, played)
        others = ActionScript.all_of(
            cheap.filter(pl.col("agent") != "do-nothing", pl.col("episode") < _ABLATED)
        )
        if (
            self.reject_trivial
            and self.is_new
            and self.thorough
            and unfired_lines(game, ActionScript.all_of(played))
        ):
            raise Rejected("dead rule: a line never fired")
        structure = _structure_figures(game, [*scripts[:_ABLATED], *others])
        figures = {
            "skill": profile.skill or edges[leader],
            "depth": depth.steps,
            "danger": proportion(cheap.filter(agent=GREEDY).select(_DIED).to_series()),
            "moves": mean([script.moves for script in wins or scripts]).clipped(0, np.inf),
            **{name: Estimate.exactly(value) for name, value in structure.items()},
        }
        return TrialResult(None, fitness(figures), figures, script=scripts[0], agents=lineup(own))

    def _cheap_trials(self) -> pl.DataFrame:
        game, played = self.game, []
        for name in (*BASELINES, GREEDY):
            played.append(trials(game, [agent(name)], 2 * self.episodes, self.options))
            if (
                self.reject_trivial
                and name != GREEDY
                and played[-1].filter(_WON).height * 2 >= played[-1].height
            ):
                raise Rejected(f"no contest: {name} wins")
        if self.reject_trivial and np.median(played[0]["ticks"]) <= _SHORTEST:
            raise Rejected("exploit: deadly before anyone could react")
        return pl.concat(played)

    def _depth(self, leader: str, played: pl.DataFrame) -> Depth:
        best = next(one for one in self.searchers if one.name == leader)
        ladder = [*(arcade_ladder(self.options.budget)[:-1] if self.thorough else ()), best]
        known = {name: played.filter(agent=name) for name in (leader, "random")}
        work = WORK if self.thorough else _ROUGH_WORK
        depth = measure_depth(self.game, ladder, self._searcher_options, work, known)
        may_win_half = self.game.players == 1 and depth.habit_share.high >= 0.5
        if self.reject_trivial and (depth.is_trivial or may_win_half):
            raise Rejected("no contest: a habit wins")
        return depth

    @property
    def _searcher_options(self) -> RunOptions:
        return replace(self.options, max_ticks=self.searcher_ticks or self.options.max_ticks)

    def _searcher_trials(self) -> pl.DataFrame:
        """Most games are rejected here, so the other episodes are played only if the first is promising."""
        options = self._searcher_options
        first = trials(self.game, self.searchers, 1, options)
        if self.reject_trivial and self.searcher_ticks and not first.filter(_WON).height:
            raise Rejected("no contest: no searcher wins")
        return pl.concat([first, trials(self.game, self.searchers, self.episodes - 1, options, first=1)])

    def _refuse_exploits(self, wins: list[ActionScript]) -> None:
        if np.median([script.moves for script in wins]) < _FEWEST_MOVES:
            raise Rejected("exploit: won in a few moves")
        rising = [np.diff(trace(script.on(self.game)).scores, axis=0).max(axis=1) > 0 for script in wins]
        if np.concatenate(rising).mean() > _MOST_SCORING_TICKS:
            raise Rejected("exploit: a score pump")
        if self.is_new:  # a new game is no puzzle: it must ask the player to look
            count, most = _THOROUGH_REPLAYS if self.thorough else _ROUGH_REPLAYS
            replays = [[win._replace(seed=win.seed + n) for n in range(1, count + 1)] for win in wins]
            won = [[Result.WIN in play_back(self.game, one).results for one in line] for line in replays]
            if max(proportion(line).high for line in won) >= most:
                raise Rejected("no contest: one fixed line wins")


def fitness(figures: dict[str, Estimate]) -> float:
    """The mean of skill and depth, reduced by up to 30% for each of four shortcomings."""
    value = {name: figure.value for name, figure in figures.items()}
    merits = (
        value["danger"],
        value["moves"] / _AMPLE_MOVES,
        value["mechanics"] / _AMPLE_MECHANICS,
        value["economy"],
    )
    return (
        (value["skill"] + min(value["depth"] / _AMPLE_DEPTH, 1))
        / 2
        * math.prod(0.7 + 0.3 * min(merit, 1) for merit in merits)
    )


def _structure_figures(game: Game, scripts: list[ActionScript]) -> dict[str, float]:
    """The figures that depend on the rules, and on which rules matter in these episodes."""
    draft = Draft.of(game.source)
    index, decisive = draft.index, decisive_rules(game, draft, scripts)
    mechanics = {mechanic(rule, draft) for rule in decisive}
    things = [name for name in index.things if name != "wall"]
    # Each mechanic justifies one sprite. Other lines, and all beyond the limit, count as clutter.
    lines = len(things) + sum(not is_boundary_rule(rule) for rule in draft.rules.interactions)
    inside = "".join(row[1:-1] for rows in draft.levels for row in rows[1:-1])
    return {
        "mechanics": len(mechanics),
        "economy": min(len(mechanics) + len(decisive), _MOST_LINES, lines) / max(lines, 1),
        "indirection": indirection(draft, decisive),
        "motion": sum(map(index.moves, things)) / max(len(things), 1),
        "walls": sum("wall" in draft.symbols.get(key, ()) for key in inside) / max(len(inside), 1),
        "goal": GOALS.index(goal(draft)) / (len(GOALS) - 1),
    }
