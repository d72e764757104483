"""Levels for a VGDL game, each proven by an episode that wins it."""

from random import Random

import polars as pl

from ludolab.agents import agent
from ludolab.arena.episodes import Series, play
from ludolab.core.game import Game, Result
from ludolab.core.progress import Progress
from ludolab.core.source import Source
from ludolab.measures.estimates import Estimate
from ludolab.search.candidates import Rejected, Verdict
from ludolab.search.levels import layouts
from ludolab.search.levels.grid import Codes, Grid, Shape, to_codes, to_grid, to_text
from ludolab.search.levels.legend import Legend
from ludolab.search.levels.style import Style
from ludolab.search.screening import checked
from ludolab.search.scripts import Script, hurried
from ludolab.vgdl.checker import analyse

PROVER = "planner"
_QUICK_SHARE = 5  # the first attempt at a level has one part in so many of the budget
_SPARE_SPRITES = 1000
_INVENTED = 12  # examples, for a game that has none
_CROWDING = {"": (0.7, 1.2), "sparse": (0.15, 0.5)}
_SOMEONE_WON = pl.any_horizontal(pl.col(r"^result_\d$") == Result.WIN.value)


class ArcadeLevels:
    judges = (agent("one-step-score"),)
    episodes = 400

    def __init__(
        self, source: Source, shape: Shape | None, budget: int, max_ticks: int | None, rng: Random
    ) -> None:
        found = analyse(source)
        legend = Legend(found.rules)
        own = [to_grid(level.rows) for level in found.levels]
        self.source, self.players = source, found.rules.players
        self.examples = tuple(map(to_text, own))
        self._shape, self._budget, self._max_ticks = shape, budget, max_ticks
        self._excused = {warning.message for warning in found.warnings}
        self._style = Style(
            own or [legend.invent(shape, rng) for _ in range(_INVENTED)], legend.solid, legend.avatars
        )
        # Lanes and ledges mean something only as their designer arranged them.
        ordered = bool(own) and (self._style.laned or legend.has_gravity)
        likings = {"compose": 0.01 if ordered else 1, "remix": 1 if ordered else 0.3 * bool(own)}
        self.methods = likings | {f"{name} sparse": liking / 10 for name, liking in likings.items()}

    def make(self, method: str, rng: Random) -> str:
        name, _, crowding = method.partition(" ")
        layout = layouts.compose if name == "compose" else layouts.remix
        return to_text(layout(self._style, self._shape, rng, rng.uniform(*_CROWDING[crowding])))

    def alter(self, level: str, rng: Random) -> str:
        return to_text(layouts.alter(self._style, _grid(level), rng))

    def codes(self, level: str) -> Codes:
        style = self._style
        return to_codes(
            style.field(_grid(level)), self._shape or style.field(style.examples[0]).shape, style.ground
        )

    def build(self, source: Source) -> Game:
        """With ample room for sprites, but not for an explosion that would stall the planner."""
        return checked(source, self._excused, _SPARE_SPRITES + len(source.levels[0].content))

    def prove(self, game: Game, seed: int, progress: Progress, patient: bool) -> Verdict:
        budget = self._budget if patient else max(self._budget // _QUICK_SHARE, 1)

        def wins(name: str, episodes: int) -> pl.DataFrame:
            series = Series(game, (agent(name),) * game.players, episodes, seed + patient)
            played = play([series], budget=budget, max_ticks=self._max_ticks, actions=True, progress=progress)
            return played.filter(_SOMEONE_WON)

        won = wins(PROVER, 1)
        if won.is_empty():
            raise Rejected("not won")
        script = hurried(game, Script.of(won.row(0, named=True)))
        is_short = len(script.actions) < (game.model.columns + game.model.rows) / 3
        is_challenge = not is_short and (
            game.players > 1 or len(wins("do-nothing", 1)) + len(wins("random", 3)) < 2
        )
        figures = {
            "ticks": Estimate.exactly(len(script.actions)),
            "moves": Estimate.exactly(script.moves),
        }
        return Verdict(None, float(is_challenge), figures, script=script, agents=(PROVER,) * game.players)


def _grid(level: str) -> Grid:
    return to_grid(level.split("\n")[:-1])
