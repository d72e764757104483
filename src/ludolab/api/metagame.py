"""`metagame`: what will expert players converge on?"""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, cast, overload

import numpy as np

from ludolab.agents import AgentSpec
from ludolab.api.arguments import checked_episodes, run_options
from ludolab.api.equilibrium import MixedMetagame, mixed_metagame
from ludolab.api.external import External, SideMetagame, as_external, external_metagame, refuse_unused
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.results import Report
from ludolab.api.simulation import as_agents
from ludolab.arena.episodes import require_between
from ludolab.core.diagnostics import UsageError
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.evaluation.cooperation import as_judged
from ludolab.evaluation.metagame import (
    Analysis,
    Sampling,
    Share,
    Solving,
    central,
    estimate_metagame,
    play_out_metagame,
    solve_metagame,
)
from ludolab.evaluation.metagame_findings import findings, method, verdict
from ludolab.evaluation.playouts import MOST_SOLVED_MATERIALS, MOST_SOLVED_POSITIONS, NotForced, Playouts
from ludolab.measures.estimates import Estimate
from ludolab.measures.findings import Finding
from ludolab.measures.outcomes import Material, has_rivals
from ludolab.report.metagame import metagame_page, metagame_text
from ludolab.sheets import MOST_JUDGED, notes
from ludolab.solvers.arrays import Reals
from ludolab.solvers.limits import MAX_STATES, MOST_LINKS, NotEnumerable, TooLarge
from ludolab.solvers.meta_chain import Chain
from ludolab.solvers.strategy import Strategy
from ludolab.solvers.tree import needs_mixed_strategies

MAX_MATERIALS = MOST_JUDGED
DEFAULT_AGENT = "expert"
_UNSOLVED = {"exploitability": None, "information_sets": None}  # only a solution tells these


@dataclass(frozen=True)
class Metagame(Report):
    """Arrays follow `materials`. Where `exact` is False they are estimates, with intervals in `analysis`."""

    analysis: Analysis

    @property
    def exact(self) -> bool:
        return isinstance(self.analysis.method, Solving)

    @property
    def verdict(self) -> Finding:
        return verdict(self.analysis)

    @property
    def materials(self) -> tuple[Material, ...]:
        return self.analysis.materials

    @property
    def value(self) -> float:
        """Player 1's share of wins, over all matchups. A draw counts half."""
        return central(self.analysis.seats[0])

    @property
    def payoffs(self) -> tuple[float, ...]:
        """What each seat got on average, where agents played an estimate. Otherwise it is empty."""
        return tuple(one.value for one in self.analysis.payoffs)

    @property
    def minimax(self) -> Reals:
        """The row's share of wins against the column."""
        return self.analysis.choice.central_matrix

    @property
    def nash(self) -> Reals:
        return np.array([central(weight) for weight in self.analysis.choice.nash])

    @property
    def dominant(self) -> Material | None:
        best = self.analysis.choice.dominant
        return None if best is None else self.materials[best]

    @property
    def chain(self) -> Chain | None:
        return self.analysis.chain

    @property
    def vs_naive(self) -> Reals | None:
        return self.chain.values[0] if self.chain else None

    @property
    def class_rates(self) -> dict[str, float]:
        """When the chain's final strategies meet or, in an estimate, when the agent plays itself."""
        how = self.analysis.method
        rates = how.chain_class_rates if isinstance(how, Solving) else self.analysis.choice.class_rates
        return {name: central(rate) for name, rate in rates.items()}

    @property
    def minimax_class_rates(self) -> dict[str, float]:
        """For each class, the mean of the `minimax` rows whose materials hold it."""
        return {name: central(rate) for name, rate in self.analysis.choice.class_rates.items()}

    @property
    def strategy(self) -> Strategy | None:
        """Optimal play, as an agent."""
        how = self.analysis.method
        return how.optimum.strategy if isinstance(how, Solving) else None

    def to_json(self) -> dict[str, Any]:
        analysis, choice = self.analysis, self.analysis.choice
        shares = {
            "value": analysis.seats[0],
            "seats": analysis.seats,
            "drawn": analysis.drawn,
            "endless": analysis.endless,
            "minimax": choice.matrix,
            "nash": choice.nash,
            "loss_against_nash": choice.losses,
            "minimax_class_rates": choice.class_rates,
            **({"payoffs": analysis.payoffs} if analysis.payoffs else {}),
        }
        materials = [list(material) for material in self.materials]
        how = analysis.method
        return {
            **super().to_json(),
            "game": analysis.game.name,
            "exact": self.exact,
            "method": method(analysis),
            "verdict": asdict(self.verdict),
            "findings": [asdict(finding) for finding in findings(analysis)],
            "notes": notes(analysis.game.source),
            "materials": materials,
            **_plain(shares, intervals=False),
            "dominant": None if choice.dominant is None else materials[choice.dominant],
            "dominated": [
                {"material": materials[one], "by": materials[by]} for one, by in choice.dominated.items()
            ],
            "class_rates": self.class_rates,
            "vs_naive": self.chain and self.chain.values[0].tolist(),
            "chain": self.chain and _chain_json(self.chain, materials),
            "by_skill": {name: sides.to_json() for name, sides in analysis.by_skill.items()},
            "estimate": {**asdict(how), **_plain(shares, intervals=True)}
            if isinstance(how, Sampling)
            else None,
            **(_UNSOLVED if needs_mixed_strategies(analysis.game) else {}),
            **(_solving_json(how) if isinstance(how, Solving) else {}),
        }

    def summary(self) -> str:
        return metagame_text(self.analysis)

    def html(self) -> str:
        return metagame_page(self.analysis)


def _plain(shares: Share | Sequence[Any] | Mapping[str, Any], *, intervals: bool) -> Any:
    """Nested shares as JSON."""
    if isinstance(shares, Mapping):
        return {name: _plain(inner, intervals=intervals) for name, inner in shares.items()}
    if isinstance(shares, Sequence):
        return [_plain(inner, intervals=intervals) for inner in shares]
    return shares.to_json() if intervals and isinstance(shares, Estimate) else central(shares)


def _chain_json(chain: Chain, materials: list[list[str]]) -> dict[str, Any]:
    return {
        "metas": [materials[meta] for meta in chain.metas],
        "outcome": chain.outcome,
        "cycle": [materials[meta] for meta in chain.cycle],
        "length": len(chain.metas) - 1,
        "share_ever_meta": len(set(chain.metas)) / len(materials),
        "values": chain.values.tolist(),
        "vs_naive_by_opponent": chain.naive_matrix.tolist(),
    }


def _solving_json(solving: Solving) -> dict[str, Any]:
    best = solving.optimum
    by_seat = {name: getattr(best, name).tolist() for name in ("values", "drawn", "endless", "stalling")}
    return {"positions": solving.positions, "error": solving.error, "by_seat": by_seat}


@overload
def metagame(game: External, **options: Any) -> SideMetagame: ...
@overload
def metagame(game: GameLike, **options: Any) -> Metagame: ...
def metagame(  # type: ignore[misc]
    game: GameLike | External,
    *,
    exact: bool | None = None,
    max_states: int = MAX_STATES,
    tolerance: float | None = None,
    agent: AgentSpec = DEFAULT_AGENT,
    effort: str = "default",
    episodes: int | None = None,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Metagame | MixedMetagame | SideMetagame:
    """Find optimal play in every matchup, the Nash mixture of materials, and the chain of metas.

    Args:
        game: a game, a `Simulator`, or a log from `read_matches`.
        folder: where a simulator's matches are stored as they are played. The same call resumes.
        exact: by default, solve the game if that can be done, and else estimate it by simulation. True
            raises `NotEnumerable` instead of estimating, and False does not try to solve.
        max_states: the most positions to list, over all matchups. Each takes up to 150 bytes.
        tolerance: with hidden information or simultaneous moves, the exploitability at which to stop.
        agent: plays itself in an estimate, `episodes` times for each pair of materials. By default two
            experts play, or `mcts` in an arcade game.

    The other arguments are those of `simulate`, and matter only to an estimate.
    """
    options, episodes = (
        run_options(seed, workers, cluster, progress, budget, max_ticks, effort),
        checked_episodes(episodes),
    )
    if external := as_external(game):
        refuse_unused(
            external, exact=bool(exact), agent=agent != DEFAULT_AGENT, tolerance=tolerance is not None
        )
        return external_metagame(external, episodes, options, folder)
    game, [player] = as_game(cast(GameLike, game)), as_agents([agent])
    require_between("max_states", max_states, 1, MOST_LINKS)
    if not has_rivals(as_judged(game)):
        sides = "one player" if game.players == 1 else "one team"
        raise UsageError(f"{game.name} has {sides}, so it has no metagame. `ludolab evaluate` measures it.")
    if len(game.materials) > MAX_MATERIALS:
        raise UsageError(
            f"{game.name} has {len(game.materials):,} materials, and the limit is {MAX_MATERIALS}"
            + ". Pick some with --where or --only." * ("sheets" in game.source.options)
        )
    # Where the players have nothing to choose, playing is quick, and only small games are worth solving.
    playouts = (
        None if exact or agent != DEFAULT_AGENT else Playouts.of(game, options.max_ticks, options.progress)
    )
    reason, prefers_playing = "one was asked for", bool(playouts) and max_states == MAX_STATES
    if exact is None and prefers_playing and len(game.materials) > MOST_SOLVED_MATERIALS:
        reason = f"there are over {MOST_SOLVED_MATERIALS} to pick from"
    elif exact is not False:
        try:
            most = MOST_SOLVED_POSITIONS if prefers_playing else max_states
            if needs_mixed_strategies(game):
                return mixed_metagame(game, tolerance, most, options)
            return Metagame(solve_metagame(game, most, workers, options.progress))
        except NotEnumerable as refusal:
            reason = str(refusal)
            if exact:
                more = (
                    ", or raise --max-states if you have the memory" if isinstance(refusal, TooLarge) else ""
                )
                raise type(refusal)(f"{reason}. Leave out --exact for an estimate{more}.") from None
    if playouts:
        with contextlib.suppress(NotForced):
            return Metagame(play_out_metagame(playouts, episodes, options, reason))
    judge = player if agent != DEFAULT_AGENT else as_agents("mcts")[0] if game.type.is_real_time else None
    return Metagame(estimate_metagame(game, judge, episodes, options, reason))
