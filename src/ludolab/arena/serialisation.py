"""Pickles for a cluster's workers, which have ludolab and its libraries but none of the user's files.

The user's own code is pickled by value, as it is in memory. Each game and agent is pickled separately, so
that a worker can unpickle it once and cache it: unpickling builds a game, and compiles a Numba agent.
"""

import functools
import io
import pickle
import sys
import threading
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from ludolab.agents.catalogue import Imported
from ludolab.agents.expert.weights import Weights
from ludolab.agents.user_agents import NumbaAgent, PythonAgent
from ludolab.arena.provenance import is_library
from ludolab.core.diagnostics import UsageError
from ludolab.core.game import Game
from ludolab.core.native import kernel

_CACHE_SIZE = 256
_CACHED_TYPES = (Game, PythonAgent, NumbaAgent, Imported, Weights)
_CACHED_FUNCTION = type(functools.cache(len))

_serialising = threading.RLock()  # cloudpickle has one list, for the whole process, of what goes by value
_deserialising = threading.RLock()


class Serialiser:
    """Pickles the objects of one job. A game or an agent that they share is pickled once."""

    def __init__(self) -> None:
        self._pickles: dict[int, tuple[object, bytes | None]] = {}  # by id; None while it is being pickled

    def serialise(self, thing: object) -> bytes:
        stream = io.BytesIO()
        pickler = _Pickler(stream, self)
        with _serialising:
            try:
                pickler.dump(thing)
                pickler.dump(pickler.functions.copy() if isinstance(thing, NumbaAgent) else [])
            except (pickle.PicklingError, TypeError, ValueError) as error:
                if isinstance(error, UsageError):
                    raise
                what = f"agent '{thing.name}'" if isinstance(thing, PythonAgent | NumbaAgent) else "this job"
                raise UsageError(
                    f"cannot send {what} to the cluster: {error}. Your function and the globals that it uses "
                    "must pickle: open files, locks and connections inside the function instead."
                ) from error
            finally:
                for module in pickler.modules:
                    cloudpickle.unregister_pickle_by_value(module)
        return stream.getvalue()

    def serialise_once(self, thing: object) -> bytes | None:
        if id(thing) not in self._pickles:
            self._pickles[id(thing)] = thing, None
            self._pickles[id(thing)] = thing, self.serialise(thing)
        return self._pickles[id(thing)][1]


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, serialiser: Serialiser) -> None:
        super().__init__(stream)
        self._serialiser = serialiser
        self.modules: list[ModuleType] = []  # those that this pickler has listed as going by value
        self.functions: list[FunctionType] = []  # the user's

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, _CACHED_TYPES) and (pickled := self._serialiser.serialise_once(thing)):
            return deserialise_cached, (pickled,)
        if isinstance(thing, Imported):
            return _identity, (thing.load(),)
        if isinstance(thing, FunctionType | type | ModuleType | _CACHED_FUNCTION):
            name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
            if name == "__main__" or self._goes_by_value(name):
                if isinstance(thing, _CACHED_FUNCTION):  # which pickles only by name
                    return _cached, (thing.__wrapped__, thing.cache_parameters())
                if isinstance(thing, FunctionType):
                    self.functions.append(thing)
        return super().reducer_override(thing)

    def _goes_by_value(self, name: str) -> bool:
        module = sys.modules.get(name)
        file = getattr(module, "__file__", None)
        if module is None or not file or is_library(name, file):
            return False
        if name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.modules.append(module)
        return True


def _identity(thing: object) -> object:
    return thing


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> object:
    return functools.lru_cache(**parameters)(function)


def deserialise(pickled: bytes) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(pickled))
    thing = unpickler.load()
    for function in unpickler.load():  # a Numba agent's helpers are new functions here, unknown to Numba
        kernel(function)
    return thing


_deserialise_and_keep = functools.lru_cache(_CACHE_SIZE)(deserialise)


def deserialise_cached(pickled: bytes) -> Any:
    with _deserialising:
        return _deserialise_and_keep(pickled)
