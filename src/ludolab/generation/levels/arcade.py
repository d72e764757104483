"""Generates levels for a VGDL game. A level is kept only if an agent wins it."""

from dataclasses import replace
from random import Random

from ludolab.agents import agent
from ludolab.arena.building import build
from ludolab.arena.episodes import MAX_TICKS, Series
from ludolab.core.diagnostics import InputError
from ludolab.core.game import Game, Result
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.evaluation.run_options import RunOptions
from ludolab.generation.candidates import Rejected, TrialResult
from ludolab.generation.levels import arcade_layouts as layouts
from ludolab.generation.levels.arcade_style import Style
from ludolab.generation.levels.arcade_symbols import LevelSymbols
from ludolab.generation.levels.generator import NOT_WON, QUICK_SHARE, LevelGenerator
from ludolab.generation.levels.grid import Codes, Grid, Shape, to_codes, to_grid, to_text
from ludolab.generation.levels.puzzles import (
    is_puzzle,
    is_won_by_habit,
    shortened,
    solution_figures,
    with_shortest_solution,
)
from ludolab.generation.playback import ActionScript, without_initial_wait
from ludolab.generation.screening import build_checked
from ludolab.vgdl.checker import analyse

PROVER = "planner"
_SPARE_SPRITES = 1000
_INVENTED = 12  # the number of examples to invent for a game that has no level
_UNWINNABLE = ("this game cannot be won", "this game has no termination")  # the checker's words
# The range of a level's density relative to its example, and a weight. A modest level has few goals.
_DENSITIES = {
    "": (0.7, 1.2, 1),
    "sparse": (0.15, 0.5, 0.1),
    "crowded": (1.3, 2.2, 0.1),
    "modest": (0.7, 1.6, 0.05),
}


class ArcadeLevelGenerator(LevelGenerator):
    default_agent = agent("one-step-score")
    guarantee = ", each with a replay that wins it"
    sought = "level that can be won"
    advice = "Try a smaller --size, or more --evaluations, --seconds, --budget or --max-ticks."

    def __init__(self, source: Source, shape: Shape | None, rng: Random) -> None:
        found = analyse(source)
        for warning in found.warnings:
            if warning.message.partition(",")[0] in _UNWINNABLE:
                raise InputError([replace(warning, severity="error")])
        symbols = LevelSymbols(found.rules)
        own = [to_grid(level.rows) for level in found.levels]
        self.source, self.players = source, found.rules.players
        self.examples = tuple(map(to_text, own))
        self._shape, self._goals = shape, symbols.goals
        self._allowed_warnings = {warning.message for warning in found.warnings}
        grids = own or [symbols.invent(shape, rng) for _ in range(_INVENTED)]
        self._style = Style(grids, symbols.solid, symbols.avatars, symbols.limits)
        self.is_puzzle = bool(own) and is_puzzle(build(source))
        # Lanes and platforms work only as their designer arranged them, so such levels are mostly remixed.
        ordered = bool(own) and (self._style.has_lanes or symbols.has_gravity)
        weights = {"compose": 0.01 if ordered else 1, "remix": 1 if ordered else 0.3 * bool(own)}
        self.methods = {
            f"{layout} {density}".strip(): weight * share
            for density, (_, _, share) in _DENSITIES.items()
            for layout, weight in weights.items()
        }

    def make(self, method: str, rng: Random) -> str:
        name, _, density = method.partition(" ")
        layout = layouts.compose if name == "compose" else layouts.remix
        grid = layout(self._style, self._shape, rng, rng.uniform(*_DENSITIES[density][:2]))
        if density == "modest":
            layouts.thin_out(self._style, grid, self._goals, rng.randint(1, 3), rng)
        return to_text(grid)

    def alter(self, level: str, rng: Random) -> str:
        return to_text(layouts.alter(self._style, _grid(level), rng))

    def codes(self, level: str) -> Codes:
        style = self._style
        shape = self._shape or style.field(style.examples[0]).shape
        return to_codes(style.field(_grid(level)), shape, style.ground)

    def build(self, source: Source) -> Game:
        """Limit the number of sprites, because an explosion of them would stall the planner."""
        return build_checked(source, self._allowed_warnings, _SPARE_SPRITES + len(source.levels[0].content))

    def prove(self, game: Game, options: RunOptions, full_budget: bool) -> tuple[TrialResult, bool]:
        budget = options.budget if full_budget else max(options.budget // QUICK_SHARE, 1)
        options = replace(options, seed=options.seed + full_budget, budget=budget)
        wins = _wins(game, {PROVER: 1}, options)
        if not wins:
            raise Rejected(NOT_WON)
        script = without_initial_wait(game, wins[0])
        script = shortened(game, script) if self.is_puzzle else script
        crossing = min(game.model.columns + game.model.rows, game.tick_limit or MAX_TICKS)
        is_short = len(script.actions) < crossing / 3
        is_challenge = not is_short and (
            game.players > 1 or len(_wins(game, {"do-nothing": 1, "random": 3}, options)) < 2
        )
        is_challenge = is_challenge and not (self.is_puzzle and is_won_by_habit(game, options))
        figures = solution_figures(script)
        return TrialResult(figures=figures, script=script, agents=(PROVER,) * game.players), is_challenge

    def improve(self, game: Game, proof: TrialResult, progress: Progress) -> TrialResult:
        return with_shortest_solution(game, proof, progress) if self.is_puzzle else proof


def _wins(game: Game, episodes: dict[str, int], options: RunOptions) -> list[ActionScript]:
    """Play a number of episodes with each agent, and return those that are won."""
    series = [
        Series(game, (agent(name),) * game.players, count, options.seed) for name, count in episodes.items()
    ]
    rows = options.play("proof", series, actions=True).iter_rows(named=True)
    seats = range(game.players)
    return [
        ActionScript.of(row) for row in rows if any(row[f"result_{seat}"] == Result.WIN for seat in seats)
    ]


def _grid(level: str) -> Grid:
    return to_grid(level.split("\n")[:-1])
