"""What it is worth to see all that is hidden.

No agent can reach the true state. So this is measured on a variant of the rules that shows player 1
everything. The other players know that it does, and adapt.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ludolab.arena.episodes import Series
from ludolab.core.faults import FaultError
from ludolab.core.game import Game
from ludolab.core.player import Agent
from ludolab.evaluation import roles
from ludolab.evaluation.judgement import Judgement
from ludolab.evaluation.perfect_play import PerfectPlay
from ludolab.evaluation.run_options import RunOptions
from ludolab.evaluation.sample_sizes import SampleSizer
from ludolab.measures import outcomes
from ludolab.measures.estimates import Estimate, mean, proportion
from ludolab.measures.findings import Finding
from ludolab.sgdl import tree
from ludolab.sgdl.game import SgdlGame

_TRAINING, _WORK, _MOST_EPISODES = 8e6, 1e6, 10_000  # for each of the two games, at the default effort
_FAR = 10_000  # cells: a range of sight that covers any board


@dataclass(frozen=True)
class Peeking:
    """Player 1's mean payoff if the game has payoffs, and else its side's share of wins."""

    usual: Estimate
    seeing: Estimate
    is_payoff: bool

    @classmethod
    def of(cls, judgement: Judgement, sizer: SampleSizer, options: RunOptions) -> "Peeking | None":
        """None if nothing is hidden that a rule could show."""
        game, is_payoff = judgement.game, bool(judgement.game.model.payoff)
        if not (variant := seen_by_first(game)):
            return None
        if judgement.solved and (solved := PerfectPlay.of(variant, options)):
            usual, seeing = (
                one.payoff if is_payoff else one.first_seat for one in (judgement.solved, solved)
            )
            return cls(Estimate.exactly(usual), Estimate.exactly(seeing), is_payoff)
        # It trains on in both games, so that more training is not taken for the worth of seeing.
        player = judgement.panel.adapted(game, _TRAINING * options.effort.scale)
        episodes = sizer.episodes or sizer.fitting(_WORK * options.effort.scale, player, _MOST_EPISODES)
        try:
            return cls(
                _first_seat(game, player, episodes, options.for_variant("seeing as usual")),
                _first_seat(variant, player, episodes, options.for_variant("seeing all")),
                is_payoff,
            )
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
        how = "among experts. Better players may gain more" if self.gain.samples else "under perfect play"
        change = f"goes from {self.usual.brief(spec)} to {self.seeing.brief(spec)} {how}"
        detail = f"If only player 1 sees it, its {what} {change}."
        return Finding("note", f"Seeing all that is hidden is worth {worth}.", detail)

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
