"""Evaluates many games in parallel. Each result is stored as it comes, and a failure stops only its game."""

import contextlib
import functools
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ludolab.arena.provenance import release_digest
from ludolab.arena.workers import ONE_THREAD, Workers
from ludolab.core.diagnostics import InputError, LudolabError, UsageError, file_error
from ludolab.core.progress import Cancelled, Progress
from ludolab.core.source import Source
from ludolab.evaluation.effort import Effort
from ludolab.evaluation.game_evaluation import GameEvaluation, evaluate_game, from_record
from ludolab.evaluation.playtest import EvaluationSettings
from ludolab.evaluation.run_options import RunOptions
from ludolab.search.identity import digest_of, place_of
from ludolab.search.journal import Journal

_GAMES_PER_GROUP = 4  # at least; with fewer, one slow game leaves the other groups idle
_MOST_CLUSTER_GROUPS = 32  # each takes a local thread

Failure = InputError | UsageError


def evaluate_all(
    sources: Sequence[Source],
    settings: EvaluationSettings,
    options: RunOptions,
    folder: str | os.PathLike[str] | None,
) -> list[GameEvaluation | Failure]:
    """Each game's evaluation, or the error that stopped it. Those stored in `folder` are reused."""
    keys, progress = list(map(digest_of, sources)), options.progress
    alone = replace(options, workers=ONE_THREAD, progress=Progress())
    # The release is in the identity, since only the same code can rebuild a playtest from its episodes.
    identity = ["evaluate", release_digest(), settings, options.seed, options.max_ticks, options.effort.name]
    with contextlib.closing(Journal(place_of(folder, identity))) as journal:
        found: dict[int, GameEvaluation | Failure] = {
            index: from_record(json.loads(record), sources[index], settings, alone)
            for index, key in enumerate(keys)
            for *_, record, _ in journal.entries(key)
        }
        waiting = [index for index in range(len(sources)) if index not in found]
        progress.begin("Evaluating games", len(sources))
        progress.advance(len(found))

        def store(position: int, outcome: dict[str, Any] | Failure) -> None:
            index = waiting[position]
            if isinstance(outcome, dict):
                name = json.dumps(sources[index].name)
                journal.add(keys[index], (0, "evaluation", name, json.dumps(outcome), None))
                found[index] = from_record(outcome, sources[index], settings, alone)
            else:
                found[index] = outcome
            progress.advance()

        groups, group = _divided(options.workers, len(waiting))
        work = functools.partial(_attempt, settings, options.seed, options.max_ticks, options.effort, group)
        one_by_one = len(waiting) < 2 * _GAMES_PER_GROUP  # then each game shows its own stages
        groups.map(
            work, [sources[index] for index in waiting], progress if one_by_one else progress.muted(), store
        )
    return [found[index] for index in range(len(sources))]


def _divided(workers: Workers, games: int) -> tuple[Workers, Workers]:
    """Split the workers into groups. Returns the workers that share out the games, and one group."""
    width = workers.width
    size = width // max(games // _GAMES_PER_GROUP, 1)
    if size <= 1:
        return workers, ONE_THREAD
    if workers.cluster is None:
        return Workers(width // size), Workers(size)
    return Workers(min(width // size, _MOST_CLUSTER_GROUPS)), workers


def _attempt(
    settings: EvaluationSettings,
    seed: int,
    max_ticks: int | None,
    effort: Effort,
    workers: Workers,
    source: Source,
    progress: Progress,
) -> dict[str, Any] | Failure:
    """An evaluation's record. Errors are copied, since a traceback would keep the game in memory."""
    options = RunOptions(
        seed, max_ticks=max_ticks, workers=workers, progress=progress, played={}, effort=effort
    )
    try:
        return evaluate_game(source, settings, options).record()
    except Cancelled:
        raise
    except InputError as error:
        return InputError(error.diagnostics)
    except UsageError as error:
        return UsageError(str(error))
    except Exception as error:
        why = error if isinstance(error, LudolabError) else f"{type(error).__name__}: {error}"
        return file_error(source.rules.file, f"this game could not be judged: {why}")
