"""The options of an environment: the game and its levels, the observations, and the rewards."""

import contextlib
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypedDict, Unpack

from ludolab.api.loading import GameLike, Level, PathLike, load, read_source
from ludolab.arena.building import build
from ludolab.arena.episodes import MAX_TICKS, TURN_BASED_TICKS, require_between
from ludolab.core.diagnostics import InputError, UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.source import Value
from ludolab.sgdl.game import SgdlGame
from ludolab.sgdl.onlooker import score_is_public
from ludolab.vgdl.game import Action

ACTIONS = len(Action)  # of a VGDL game
MAX_SIDE = 1000  # cells
MAX_CELL = 128  # pixels

Games = tuple[Game, ...]


class Options(TypedDict, total=False):
    """What every environment takes after the game."""

    level: Level  # one or several, of which each reset draws one; by default, all of the game's own
    set: Mapping[str, Value] | None
    lenient: bool
    dialect: str | None
    observation: Literal["symbolic", "pixels"]
    shape: tuple[int, int] | None  # rows and columns; by default, large enough for any level of the game
    cell: int  # pixels to a cell, in pixel observations
    score_reward: float  # for each point gained
    win_reward: float  # times the payoff, which is 1 for a win and -1 for a loss unless the rules say
    max_ticks: int | None


@dataclass(frozen=True)
class Task:
    levels: Games  # those that are played
    all_levels: Games  # those that the spaces must fit, with the game's own levels first
    shape: tuple[int, int]
    pixels: bool
    cell: int
    score_reward: float
    win_reward: float
    max_ticks: int

    @property
    def game(self) -> Game:
        return self.levels[0]

    @property
    def time_out_terminates(self) -> bool:
        """An SGDL position includes its turn, so a `limit` is terminal. VGDL observations have no clock."""
        return not self.game.type.is_real_time

    @property
    def hides(self) -> bool:
        return bool(self.game.type.hidden_information)

    @property
    def scores_wait(self) -> bool:
        return isinstance(self.game, SgdlGame) and not score_is_public(self.game.program)

    @property
    def results_wait(self) -> bool:
        return isinstance(self.game, SgdlGame) and bool(self.game.program.team or self.game.program.payoff)


def task_for(environment: str, game: GameLike, **options: Unpack[Options]) -> Task:
    """Load a game for the environment of that name, and check the options."""
    for name in options.keys() - Options.__optional_keys__:
        raise UsageError(f"there is no option '{name}'. {suggest(name, Options.__annotations__)}")
    levels, own = (
        _levels_of_loaded_game(game, options) if isinstance(game, Game) else _load_levels(game, options)
    )
    _require_environment(levels[0], environment)
    turn_based = not levels[0].type.is_real_time

    observation = options.get("observation", "symbolic")
    if observation not in ("symbolic", "pixels"):
        raise UsageError(f"observation is 'symbolic' or 'pixels', not {observation!r}")
    if observation == "pixels" and not levels[0].tiling:
        raise UsageError(f"{levels[0].name} has no board to draw: use observation='symbolic'")
    cell, max_ticks = options.get("cell", 8), options.get("max_ticks")
    require_between("cell", cell, 1, MAX_CELL)
    if max_ticks is None:
        max_ticks = max(TURN_BASED_TICKS, levels[0].tick_limit or 0) if turn_based else MAX_TICKS
    require_between("max_ticks", max_ticks, 1, MAX_TICKS)
    rewards = float(options.get("score_reward", not turn_based)), float(options.get("win_reward", turn_based))
    if not all(map(math.isfinite, rewards)):
        raise UsageError(f"score_reward and win_reward must be finite numbers, not {rewards}")

    all_levels = tuple(dict.fromkeys((*own, *levels)))
    shape = _shape(options.get("shape"), levels, all_levels)
    return Task(levels, all_levels, shape, observation == "pixels", cell, *rewards, max_ticks)


def checked_action(action: Any, count: int = ACTIONS) -> int:
    try:
        if 0 <= (number := operator.index(action)) < count:
            return number
    except TypeError:
        pass
    raise UsageError(f"an action is a whole number from 0 to {count - 1}, not {action!r}")


def _levels_of_loaded_game(game: Game, options: Options) -> tuple[Games, Games]:
    """For a game that is already loaded: the levels to play, and all of its levels."""
    if "lenient" in options or "dialect" in options:
        raise UsageError("this game is already loaded: give lenient and dialect to ludolab.load")
    own = (game.with_values(values) if (values := options.get("set")) else game).levels
    level: Any = options.get("level")
    if level is None:
        return own, own
    numbers = list(level) if isinstance(level, Iterable) and not isinstance(level, str) else [level]
    if not numbers:
        raise UsageError("level is empty: give at least one number")
    return tuple(own[require_between("a loaded game's level", n, 0, len(own) - 1)] for n in numbers), own


def _load_levels(path: PathLike, options: Options) -> tuple[Games, Games]:
    """The levels to play, and all of the game's own, which must share one observation space."""
    levels = load(
        path,
        level=options.get("level"),
        set=options.get("set"),
        lenient=options.get("lenient", False),
        dialect=options.get("dialect"),
    ).levels
    built, own = {game.source.levels: game for game in levels}, []
    with contextlib.suppress(InputError):  # ignore mistakes in levels that are not played
        files = read_source(path).levels
        for texts in (files[index : index + 1] for index in range(len(files) or 1)):  # SGDL may have none
            with contextlib.suppress(InputError):
                own.append(built.get(texts) or build(replace(levels[0].source, levels=texts)))
    return levels, tuple(own)


def _require_environment(game: Game, environment: str) -> None:
    if not game.type.is_real_time:
        sort, fitting = "an SGDL game", "SgdlEnv"
    elif game.players == 1:
        sort, fitting = "a one-player VGDL game", "VgdlEnv"
    else:
        sort, fitting = "a two-player VGDL game", "VgdlParallelEnv"
    if environment != fitting:
        raise UsageError(f"{game.name} is {sort}: use ludolab.envs.{fitting}")


def _shape(
    given: Sequence[int] | None, levels: Sequence[Game], all_levels: Sequence[Game]
) -> tuple[int, int]:
    def largest(games: Sequence[Game]) -> tuple[int, int]:
        return max(game.model.rows for game in games), max(game.model.columns for game in games)

    if given is None:
        return largest(all_levels)
    try:
        rows, columns = map(operator.index, given)
    except (TypeError, ValueError):
        raise UsageError(f"shape is (rows, columns), not {given!r}") from None
    least = largest(levels)
    if not (least[0] <= rows <= MAX_SIDE and least[1] <= columns <= MAX_SIDE):
        raise UsageError(
            f"shape is (rows, columns): at least {least} to hold every level, and at most {MAX_SIDE:,} "
            f"each way, not {(rows, columns)}"
        )
    return rows, columns
