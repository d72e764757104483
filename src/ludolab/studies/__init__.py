"""The experiments of the papers that ludolab implements.

Each study is a module with its `EFFORTS` and a `run`. It starts with one trial, which shows the library in
use. `run` maps that over the paper's design, and the rest sets the results beside the paper's.
"""

import importlib
from typing import Any

from ludolab.api.arguments import run_options
from ludolab.api.loading import PathLike
from ludolab.core.diagnostics import UsageError, suggest
from ludolab.core.progress import Progress
from ludolab.studies.results import Study
from ludolab.studies.trials import TrialRunner

NAMES = ("profiles", "sgdl", "csg", "siphon")


def study(
    name: str,
    effort: Any = "default",
    *,
    games: PathLike | None = None,
    seed: int = 0,
    folder: PathLike | None = None,
    workers: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
) -> Study:
    """Rerun a paper's experiment, and set our figures beside the published ones.

    Args:
        name: "profiles", "sgdl", "csg" or "siphon".
        effort: "quick", "default", "full" (the paper's own), or an `Effort` of the study's module.
        games: for "profiles", a GVGAI checkout or a folder of VGDL games. By default, the bundled ones.
        folder: where to store the work as it goes, so that the same call resumes it.
    """
    if name not in NAMES:
        raise UsageError(f"there is no study {name!r}. {suggest(name, NAMES)}")
    if games is not None and name != "profiles":
        raise UsageError(f"only the profiles study takes a folder of games: {name} plays bundled ones")
    module = importlib.import_module(f"ludolab.studies.{name}")
    if not isinstance(effort, module.Effort):
        if effort not in [*module.EFFORTS]:
            raise UsageError(f"there is no effort {effort!r}. {suggest(str(effort), module.EFFORTS)}")
        effort = module.EFFORTS[effort]
    options = run_options(seed, workers, cluster, progress)
    runner = TrialRunner(options.seed, folder, options.workers, options.progress)
    result: Study = module.run(effort, runner) if games is None else module.run(effort, runner, games)
    return result
