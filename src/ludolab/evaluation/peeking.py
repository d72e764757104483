"""What it is worth to see all that is hidden.

No agent can reach the true state. So this is measured on a variant of the rules that shows player 1
everything.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ludolab.agents import agent
from ludolab.arena.episodes import Series
from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation import roles
from ludolab.evaluation.perfect_play import PerfectPlay
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer, search_step_cost
from ludolab.measures import outcomes
from ludolab.measures.estimates import Estimate, mean, proportion
from ludolab.measures.findings import Finding
from ludolab.sgdl import tree
from ludolab.sgdl.game import SgdlGame

PLAYER = "mcts@200"  # search uses what it sees at once, where a network would first have to learn how
_WORK, _MOST_EPISODES = 6e6, 4000  # for each of the two games, at the default effort
_FAR = 10_000  # cells: a range of sight that covers any board


@dataclass(frozen=True)
class Peeking:
    """Player 1's mean payoff if the game has payoffs, and else its side's share of wins."""

    usual: Estimate
    seeing: Estimate
    is_payoff: bool

    @classmethod
    def of(
        cls, game: Game, solved: PerfectPlay | None, sizer: SampleSizer, options: RunOptions
    ) -> "Peeking | None":
        """None if nothing is hidden that a rule could show."""
        if not (variant := seen_by_first(game)):
            return None
        is_payoff, player = bool(game.model.payoff), agent(PLAYER)
        if solved and (seen := PerfectPlay.of(variant, options)):
            usual, seeing = (one.payoff if is_payoff else one.first_seat for one in (solved, seen))
            return cls(Estimate.exactly(usual), Estimate.exactly(seeing), is_payoff)

        def measured(version: Game, stage: str) -> Estimate:
            own = replace(sizer, step_cost=max(search_step_cost(version), 1))  # showing a deck is costly
            most = options.effort.scaled(_MOST_EPISODES)
            episodes = sizer.episodes or own.fitting(_WORK * options.effort.scale, player, most)
            return _first_seat(version, player, episodes, options.for_variant(stage))

        try:
            return cls(measured(game, "seeing as usual"), measured(variant, "seeing all"), is_payoff)
        except FaultError:  # showing every card at every move may pass the limit on a step's work
            return None

    @property
    def gain(self) -> Estimate:
        return self.seeing - self.usual

    @property
    def finding(self) -> Finding:
        spec, what = (".3f", "mean payoff") if self.is_payoff else (".1%", "share of wins")
        worth = f"a payoff of {self.gain.brief(spec)}"
        worth = worth if self.is_payoff else f"{self.gain.scaled(100).brief('.1f')} points"
        how = "under perfect play"
        how = f"when {PLAYER} takes every seat. Others may gain more or less" if self.gain.samples else how
        change = f"goes from {self.usual.brief(spec)} to {self.seeing.brief(spec)} {how}"
        detail = f"If only player 1 sees it, its {what} {change}."
        doubt = " was not shown to help: it" * bool(self.gain.samples and self.gain.low <= 0)
        return Finding("note", f"Seeing all that is hidden{doubt} is worth {worth}.", detail)

    def to_json(self) -> dict[str, Any]:
        figures = {"worth": self.gain, "usual": self.usual, "seeing": self.seeing}
        unit = "payoff" if self.is_payoff else "share of wins"
        return {"unit": unit} | {name: one.to_json() for name, one in figures.items()}


def _first_seat(game: Game, player: Agent, episodes: int, options: RunOptions) -> Estimate:
    armies = outcomes.mixed_armies(game.materials, game.players)
    series = Series(game, (player,) * game.players, episodes, options.seed, armies)
    table = roles.play_with_teams("self-play", [series], options)
    if game.model.payoff:
        return mean(table["payoff_0"].drop_nulls())
    shares = outcomes.team_shares(table) if roles.deals_teams(game) else outcomes.side_shares(game, table)
    return proportion(shares[:, 0])


def seen_by_first(game: Game) -> Game | None:
    """The game in which player 1 sees every card and attribute, and through fog. None if it does already."""
    if not isinstance(game, SgdlGame):
        return None
    lines = game.source.rules.content.split("\n")
    first = game.analysis.rules.declarations[0].span
    margin = lines[first.line - 1][: first.column - 1]  # the whole file may be indented
    for fog in game.analysis.rules.all(tree.Fog):
        start, words, sight = lines[fog.span.line - 1].partition("#")[0].partition("beyond")
        lines[fog.span.line - 1] = f"{start}{words} {_FAR} if self.owner == player(1) else ({sight})"
    if shown := [f"    {line}" for line in _reveals(game)]:
        lines += [margin + line for line in ("at turn start", *shown, "after each action", *shown)]
    rules = replace(game.source.rules, content="\n".join(lines))
    return None if rules == game.source.rules else type(game)(replace(game.source, rules=rules))


def _reveals(game: SgdlGame) -> Iterator[str]:
    program = game.program
    secrets = [(one.name, one.holder, program.terrain) for one in program.zones if not one.is_open]
    secrets += [(one.name, one.holder, one.classes) for one in program.attributes if one.is_secret]
    for name, holder, classes in secrets:
        if holder == "game":
            yield f"reveal {name} to player(1)"
        elif holder == "player":
            yield from ("for each player", f"    reveal it.{name} to player(1)")
        else:
            for kind in game.analysis.ontology.concrete(classes):
                yield from (f'for each "{kind.name}"', f"    reveal it.{name} to player(1)")
