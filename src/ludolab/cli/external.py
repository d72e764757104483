"""Opens a GAME that is a user's own simulator, or a log of matches."""

import contextlib
import sys
from typing import TYPE_CHECKING

from ludolab.cli.options import parse_settings

if TYPE_CHECKING:
    from ludolab.api.external import External
    from ludolab.external.simulator import Simulator


def open_simulator(name: str, levels: list[str] | None, settings: list[str] | None) -> "Simulator | None":
    from ludolab.api.external import as_simulator, refuse_unused

    with contextlib.redirect_stdout(sys.stderr):  # what the user's module prints must not spoil `--json`
        simulator = as_simulator(name)
    if simulator:
        refuse_unused(simulator, level=bool(levels))
    return simulator and simulator.with_values(parse_settings(settings))


def open_external(name: str, levels: list[str] | None, settings: list[str] | None) -> "External | None":
    from ludolab.api.external import as_external, refuse_unused

    found = open_simulator(name, levels, settings)
    if found is None and (log := as_external(name)) is not None:
        refuse_unused(log, level=bool(levels), set=bool(settings))
        return log
    return found
