"""A lab for automated game design: play, measure, solve, balance and generate games written as text."""

import importlib
from typing import Any

# Imported on first use, so that `ludolab --help` and `ludolab check` need not wait for Numba and Polars.
_HOMES = {
    "InputError": "core.diagnostics",
    "LudolabError": "core.diagnostics",
    "UsageError": "core.diagnostics",
    "balance": "api.balance",
    "check": "api.checking",
    "compare": "api.compare",
    "evaluate": "api.evaluation",
    "evolve_units": "api.unit_sets",
    "generate": "api.generate",
    "generate_board": "api.boards",
    "generate_games": "api.games",
    "generate_levels": "api.levels",
    "load": "api.loading",
    "metagame": "api.metagame",
    "record": "api.replay",
    "replay": "api.replay",
    "simulate": "api.simulation",
    "study": "studies",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ludolab' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ludolab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
