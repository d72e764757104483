"""For each finding, an episode of the evaluation that shows it."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ludolab.api.simulation import simulate
from ludolab.arena.building import build
from ludolab.arena.episodes import CUT_SHORT, lineup
from ludolab.arena.replay import Replay, make_replay
from ludolab.arena.tracing import Recording, recordings, trace
from ludolab.core.game import Ending, Game, Result
from ludolab.core.lazy import lazy
from ludolab.core.source import Source
from ludolab.evaluation.depth import TRIVIAL
from ludolab.evaluation.game_evaluation import GameEvaluation
from ludolab.evaluation.profile_findings import level_name
from ludolab.measures.findings import Finding
from ludolab.studio.finding_links import named_in, subject_words

_MOST_SEARCHED = 200  # episodes of each table
_FAULT_EPISODES = 200


class Example(NamedTuple):
    """An episode as plain data. It becomes a replay only if someone watches it."""

    label: str
    source: Source
    seed: int
    materials: tuple[int, ...]
    actions: NDArray[np.int32]
    agents: tuple[str, ...]

    def replay(self) -> Replay:
        return make_replay(
            Recording(build(self.source), self.seed, self.materials, self.actions), self.agents
        )


class _Episode:
    def __init__(self, recording: Recording, row: dict[str, Any], agents: tuple[str, ...]) -> None:
        self.recording, self.row, self.agents = recording, row, agents

    def seats_with(self, result: Result) -> list[int]:
        return [seat for seat in range(len(self.agents)) if self.row[f"result_{seat}"] == result]

    @lazy
    def _fired(self) -> NDArray[np.int32]:
        return trace(self.recording).fired

    def use(self, name: str, seat: int) -> int:
        """How often a seat fielded or made a class, or took an action."""
        game, materials = self.recording.game, self.recording.materials
        rules = [at for at, one in enumerate(game.rules) if name in (one.kind, one.text.rpartition(".")[2])]
        is_fielded = bool(game.materials) and name in game.materials[materials[seat]]
        return int(self._fired[rules, 1 + seat].sum()) + is_fielded

    def lead_in_use(self, name: str, result: Result) -> int:
        uses, seats = [self.use(name, seat) for seat in range(len(self.agents))], self.seats_with(result)
        others = max((use for seat, use in enumerate(uses) if seat not in seats), default=0)
        return max((uses[seat] for seat in seats), default=0) - others


Test = Callable[[_Episode], float]  # above 0 if the episode shows the finding; the higher the clearer


class FindingExamples:
    def __init__(self, evaluation: GameEvaluation) -> None:
        self._evaluation, self._game = evaluation, evaluation.game

    def of(self, finding: Finding) -> Example | None:
        for label, episodes, test in self._ways(finding):
            if (best := max(episodes, key=test, default=None)) and test(best) > 0:
                game, seed, materials, actions = best.recording
                return Example(label, game.source, seed, materials, actions, best.agents)
        return None

    @lazy
    def _played(self) -> list[_Episode]:
        """Self-play comes first, since it shows the game as it is meant to be played."""
        evaluation = self._evaluation
        tables = [one.episodes for one in evaluation.multiplayer.self_plays] if evaluation.multiplayer else []
        tables += [evaluation.profile.trials] if evaluation.was_measured else []
        return [episode for table in tables for episode in _episodes(self._game, table)]

    def _ways(self, finding: Finding) -> Iterator[tuple[str, list[_Episode], Test]]:
        game, words, played = self._game, subject_words(finding), self._played
        result = Result.LOSS if re.search("weak|never worth|disadvantage", words) else Result.WIN
        verb = "wins" if result is Result.WIN else "loses"
        if re.search("could not be carried out|multiply", words):
            tried = simulate(game, "random", episodes=_FAULT_EPISODES, actions=True, workers=1)
            yield (
                "the fault",
                _episodes(game, tried.drop_nulls("fault")),
                lambda one: 1 / (1 + one.row["ticks"]),
            )
        if TRIVIAL in words.lower() and (depth := self._evaluation.playtest.depth):
            yield "the habit", _episodes(game, depth.example), lambda _: 1
        actions = [one.text.rpartition(".")[2] for one in game.rules if one.sort == "action"]
        for name in named_in(words, [*(kind.name for kind in game.kinds), *actions]):
            yield (
                f"a game that {name} {verb}",
                played,
                partial(_Episode.lead_in_use, name=name, result=result),
            )
        if seat := re.search(r"Player (\d)", words):
            label = f"a game that player {seat[1]} {verb}"
            yield label, played, lambda one: int(seat[1]) - 1 in one.seats_with(result)
        levels = [level_name(game, index) for index in range(len(game.source.levels))]
        if named := named_in(words, levels):
            yield f"a try at {named[0]}", played, lambda one: one.row["level"] == levels.index(named[0])
        for topic, label, test in _TOPICS:
            if re.search(topic, words):
                yield label, played, test
        if finding.tone in ("bad", "warning") and self._evaluation.was_measured:
            yield "the best episode", _episodes(game, self._evaluation.profile.best), lambda _: 1


def _won_by(agent: str) -> Test:
    return lambda one: one.row.get("agent") == agent and one.row.get("result") == Result.WIN


_TOPICS: tuple[tuple[str, str, Test], ...] = (
    ("Idling", "a win by doing nothing", _won_by("do-nothing")),
    ("Random play", "a win by random play", _won_by("random")),
    ("drawn", "a draw", lambda one: not one.seats_with(Result.WIN)),
    ("out of time", "a game that runs out of time", lambda one: one.row["ending"] == Ending.TIMED_OUT),
    ("cut short", "a game that was cut short", lambda one: one.row["ending"] == CUT_SHORT),
    ("known early|ends at once", "the shortest game", lambda one: 1 / (1 + one.row["ticks"])),
)


def _episodes(game: Game, table: pl.DataFrame) -> list[_Episode]:
    table = table.drop_nulls("actions").head(_MOST_SEARCHED)
    rows = enumerate(table.drop("actions").iter_rows(named=True))
    found = recordings(game, table) if len(table) else []
    return [_Episode(found[index], row, tuple(lineup(table, index))) for index, row in rows]
