"""`replay` and `record`: an episode to check, watch and keep."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ludolab.agents import AgentSpec
from ludolab.api.loading import GameLike, PathLike, as_game
from ludolab.api.results import Report
from ludolab.api.saving import Files, OutputFolder, same_file
from ludolab.api.simulation import simulate
from ludolab.arena.replay import Replay, read_replay, replays
from ludolab.core.diagnostics import UsageError
from ludolab.core.forking import require_polars_threads
from ludolab.core.path_privacy import shareable_source
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.report.gif import gif
from ludolab.report.page import folded, listing, page, section, table
from ludolab.report.replay_player import replay_player
from ludolab.report.scene import View, hides_score
from ludolab.report.text import text_table


@dataclass(frozen=True)
class Playback(Report):
    """An episode that is known to play out as recorded.

    Watched from a seat, nothing that it shows or saves holds the seed, since that would tell the whole deal.
    """

    replay: Replay
    view: View = field(default_factory=View)
    file: PathLike | None = field(default=None, compare=False)  # that it was read from

    def __post_init__(self) -> None:
        self.view.check(self.replay.recording.game)

    @property
    def _viewer(self) -> int | None:
        return self.view.viewer(self.replay.recording.game)

    def to_json(self) -> dict[str, Any]:
        replay = self.replay
        facts = {"game": replay.recording.game.name, "seed": replay.recording.seed, "agents": replay.agents}
        facts |= {**self._outcome(), "checksum": replay.checksum, "verified": True}
        if self._viewer is not None:
            facts |= {"seed": None, "checksum": None, "seat": self._viewer}
        return {**super().to_json(), **facts}

    def summary(self) -> str:
        return f"{self.replay.recording.game.name}: {self._headline()}\n\n{text_table(*self._players())}"

    def html(self) -> str:
        recording = self.replay.recording
        rules = shareable_source(recording.game.source).rules.content
        sections = [
            section("", replay_player(recording, view=self.view), table(*self._players())),
            section("", folded("The rules", listing(rules))),
        ]
        return page(recording.game.name, sections, subtitle=self._headline())

    def gif(self, progress: Progress | None = None) -> bytes:
        return gif(self.replay.recording, self.view, progress)

    def files(self) -> dict[str, str | bytes]:
        whole = {"replay.json": self.replay.text()} if self._viewer is None else {}
        return {**super().files(), **whole, "replay.gif": self.gif()}

    def files_for(self, folder: OutputFolder) -> Files:
        """A replay that was read from this very folder stays as it is."""
        if self._viewer is not None and (folder.path / "replay.json").exists():
            raise UsageError(
                f"{folder.path} holds replay.json, which tells every secret. Choose another folder."
            )
        files = self.files()
        if self.file and same_file(folder.path / "replay.json", self.file):
            del files["replay.json"]
        return files

    def _outcome(self) -> dict[str, Any]:
        game, outcome = self.replay.recording.game, self.replay.outcome
        if outcome["ending"] == "ongoing" and hides_score(game, self._viewer):
            return outcome | {"scores": [None] * game.players}
        return outcome

    def _headline(self) -> str:
        outcome, seed, viewer = self.replay.outcome, self.replay.recording.seed, self._viewer
        ending = "cut short" if outcome["ending"] == "ongoing" else outcome["ending"]
        how = f"from seed {seed}" if viewer is None else f"as player {viewer + 1} sees them"
        return f"{outcome['ticks']:,} ticks {how}, {ending}. It plays out as recorded."

    def _players(self) -> tuple[list[str], list[list[str]]]:
        """The headings and the rows of a table."""
        agents, outcome = dict(enumerate(self.replay.agents)), self._outcome()
        numbers = {"Score": outcome["scores"]} | (
            {"Payoff": outcome["payoffs"]} if "payoffs" in outcome else {}
        )
        rows = [
            [str(seat + 1), agents.get(seat, "unknown"), result]
            + ["-" if column[seat] is None else f"{column[seat] + 0:g}" for column in numbers.values()]
            for seat, result in enumerate(outcome["results"])
        ]
        return ["Player", "Agent", "Result", *numbers], rows


def replay(
    file: PathLike, *, zoom: float | None = None, follow: int = 0, seat: int | None = None
) -> Playback:
    """Read a replay file, and check that it plays out exactly as recorded.

    Args:
        zoom: 1 shows the whole board. By default the view closes in only on a very large level.
        follow: the seat whose avatar a closer view follows.
        seat: show only what this seat may see. By default everything is revealed.

    Raises:
        InputError: if the file is damaged, is of a newer version, or plays out differently.
    """
    return Playback(read_replay(file), View(zoom, follow, seat), file)


def record(
    game: GameLike,
    agents: AgentSpec | Sequence[AgentSpec] = "mcts",
    *,
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    seat: int | None = None,
    progress: Progress | None = None,
) -> Playback:
    """Play one episode on a game's first level: the first that `simulate` would play.

    Args:
        seat: show only what this seat may see. By default everything is revealed.
    """
    require_polars_threads()
    game, view = as_game(game), View(seat=seat)
    view.check(game)
    played = simulate(
        game,
        agents,
        episodes=1,
        max_ticks=max_ticks,
        budget=budget,
        actions=True,
        seed=seed,
        progress=progress,
    )
    return Playback(next(replays(game, played)), view)
