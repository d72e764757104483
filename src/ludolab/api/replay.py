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
from ludolab.core.forking import require_polars_threads
from ludolab.core.path_privacy import shareable_source
from ludolab.core.player import DEFAULT_BUDGET
from ludolab.core.progress import Progress
from ludolab.report.gif import gif
from ludolab.report.page import folded, listing, page, section, table
from ludolab.report.replay_player import replay_player
from ludolab.report.scene import View
from ludolab.report.text import text_table

_COLUMNS = ("Player", "Agent", "Result", "Score")


@dataclass(frozen=True)
class Playback(Report):
    """An episode that is known to play out as recorded."""

    replay: Replay
    view: View = field(default_factory=View)
    file: PathLike | None = field(default=None, compare=False)  # that it was read from

    def __post_init__(self) -> None:
        self.view.check(self.replay.recording.game)

    def to_json(self) -> dict[str, Any]:
        replay = self.replay
        facts = {"game": replay.recording.game.name, "seed": replay.recording.seed, "agents": replay.agents}
        return {**super().to_json(), **facts, **replay.outcome, "checksum": replay.checksum, "verified": True}

    def summary(self) -> str:
        rows = [(*words, f"{score:g}") for *words, score in self._players()]
        return f"{self.replay.recording.game.name}: {self._headline()}\n\n{text_table(_COLUMNS, rows)}"

    def html(self) -> str:
        recording = self.replay.recording
        rules = shareable_source(recording.game.source).rules.content
        sections = [
            section("", replay_player(recording, view=self.view), table(_COLUMNS, self._players())),
            section("", folded("The rules", listing(rules))),
        ]
        return page(recording.game.name, sections, subtitle=self._headline())

    def gif(self, progress: Progress | None = None) -> bytes:
        return gif(self.replay.recording, self.view, progress)

    def files(self) -> dict[str, str | bytes]:
        return {**super().files(), "replay.json": self.replay.text(), "replay.gif": self.gif()}

    def files_for(self, folder: OutputFolder) -> Files:
        """A replay that was read from this very folder stays as it is."""
        files = self.files()
        if self.file and same_file(folder.path / "replay.json", self.file):
            del files["replay.json"]
        return files

    def _headline(self) -> str:
        outcome, seed = self.replay.outcome, self.replay.recording.seed
        ending = "cut short" if outcome["ending"] == "ongoing" else outcome["ending"]
        return f"{outcome['ticks']:,} ticks from seed {seed}, {ending}. It plays out as recorded."

    def _players(self) -> list[tuple[str, str, str, float]]:
        agents, outcome = dict(enumerate(self.replay.agents)), self.replay.outcome
        seats = enumerate(zip(outcome["results"], outcome["scores"], strict=True))
        return [
            (str(seat + 1), agents.get(seat, "unknown"), result, score) for seat, (result, score) in seats
        ]


def replay(file: PathLike, *, zoom: float | None = None, follow: int = 0) -> Playback:
    """Read a replay file, and check that it plays out exactly as recorded.

    Args:
        zoom: 1 shows the whole board. By default the view closes in only on a very large level.
        follow: the seat whose avatar a closer view follows.

    Raises:
        InputError: if the file is damaged, is of a newer version, or plays out differently.
    """
    return Playback(read_replay(file), View(zoom, follow), file)


def record(
    game: GameLike,
    agents: AgentSpec | Sequence[AgentSpec] = "mcts",
    *,
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
    max_ticks: int | None = None,
    progress: Progress | None = None,
) -> Playback:
    """Play one episode on a game's first level: the first that `simulate` would play."""
    require_polars_threads()
    game = as_game(game)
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
    return Playback(next(replays(game, played)))
