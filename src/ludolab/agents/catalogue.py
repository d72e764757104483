"""Agents by name."""

import importlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ludolab.agents.importing import import_named
from ludolab.agents.user_agents import PythonAgent, own_agent
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.game import Game
from ludolab.core.player import DEFAULT_BUDGET, Agent, Player
from ludolab.core.progress import Progress

AgentSpec = Agent | str | Path | Callable[..., Any]

PAPER_AGENTS = ("do-nothing", "random", "one-step-score", "one-step-heuristic", "ga", "mcts", "explorer")
NAMES = (*PAPER_AGENTS, "aggressive", "alpha-beta", "planner")
LEARNED = ("novice", "intermediate", "advanced", "expert-fast", "expert")  # for strategy games only
MAX_BUDGET = 10**9
EXPERT_BUDGET = 10 * DEFAULT_BUDGET  # from which `planner` can afford to train


@dataclass(frozen=True, slots=True)
class BuiltIn:
    """One of `NAMES`. The module of that name makes its players, and is compiled only if it is used."""

    family: str
    budget: int | None = None

    @property
    def name(self) -> str:
        return self.family if self.budget is None else f"{self.family}@{self.budget}"

    def player(self, game: Game, budget: int) -> Player:
        module = importlib.import_module(f"ludolab.agents.{self.family.replace('-', '_')}")
        player: Player = module.player(game, _checked(self.budget or budget))
        return player

    def prepared(self, game: Game, budget: int, progress: Progress) -> Agent:
        if (
            self.family == "planner"
            and not game.type.is_real_time
            and (self.budget or budget) >= EXPERT_BUDGET
        ):
            return Learned("expert", self.budget).prepared(game, budget, progress)
        return self


@dataclass(frozen=True, slots=True)
class Learned(BuiltIn):
    """One of `LEARNED`. It trains when it first meets a game."""

    def prepared(self, game: Game, budget: int, progress: Progress) -> Agent:
        from ludolab.agents.expert.cache import trained

        return trained(game, progress=progress).at(self.family, self.budget)

    def player(self, game: Game, budget: int) -> Player:
        return self.prepared(game, budget, Progress()).player(game, budget)


@dataclass(frozen=True, slots=True)
class Imported:
    """A user's agent, given as `module:name`. It remembers its folder, for workers that start elsewhere."""

    name: str
    folder: Path

    def load(self) -> Agent:
        found = import_named(
            self.name, self.folder, lambda one: callable(one) or isinstance(one, PythonAgent)
        )
        return (
            replace(found, name=self.name) if isinstance(found, PythonAgent) else own_agent(found, self.name)
        )

    def player(self, game: Game, budget: int) -> Player:
        return self.load().player(game, budget)


def agent(spec: AgentSpec) -> Agent:
    """The agent meant by a name, `name@budget`, `module:name`, an expert's file or a callable."""
    if isinstance(spec, str | Path):
        return _named(str(spec).strip())
    if isinstance(spec, Agent) and not isinstance(spec, type):
        return spec
    if callable(spec):
        return own_agent(spec)
    raise UsageError(f"an agent is a name or a callable, not {spec!r}. Names: {', '.join(NAMES)}.")


def prepared(player: Agent, game: Game, budget: int, progress: Progress) -> Agent:
    """An agent with any training done, so that it is done once, and its result can be sent to workers."""
    prepare: Callable[..., Agent] | None = getattr(player, "prepared", None)
    stage = progress.label, progress.done, progress.total
    ready = prepare(game, budget, progress) if prepare else player
    progress.label, progress.done, progress.total = stage
    return ready


def _named(text: str) -> Agent:
    if saved := re.fullmatch(r"(.+\.npz)(?:@(\d+))?", text, re.IGNORECASE):
        from ludolab.agents.expert.agent import Expert

        return Expert.read(saved[1]).at("expert", _checked(int(saved[2])) if saved[2] else None)
    if ":" in text:
        imported = Imported(text, Path.cwd())
        imported.load()  # so that a mistake shows now, and not in a worker
        return imported
    family, has_budget, budget = text.lower().partition("@")
    if family not in (*NAMES, *LEARNED):
        hint = suggest(family, (*NAMES, *LEARNED))
        raise UsageError(f"there is no agent '{family}'. {hint} Give one of your own as module:name.")
    if has_budget and not budget.isdecimal():
        raise UsageError(f"'{text}' needs a whole number of steps after the @, as in {family}@500")
    return (Learned if family in LEARNED else BuiltIn)(family, _checked(int(budget)) if has_budget else None)


def _checked(budget: int) -> int:
    if not 1 <= budget <= MAX_BUDGET:
        raise UsageError(f"a budget is from 1 to {MAX_BUDGET:,} steps a move, not {budget}")
    return budget
