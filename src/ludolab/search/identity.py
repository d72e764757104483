"""Hashes everything that a search depends on. The hash is the same in every process.

A user's function is hashed by its bytecode and by every value that it can reach. So an edit that could change
its results starts a new search, and a comment does not. A library's code is hashed by its file.

A hash of a pickle cannot do this: joblib pickles a function by its name, and cloudpickle includes line
numbers and refuses locks.
"""

import contextlib
import dataclasses
import dis
import functools
import hashlib
import importlib.util
import json
import os
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from ludolab.agents.catalogue import Imported
from ludolab.arena.provenance import is_library
from ludolab.core.game import Game
from ludolab.core.native import Entry

_PICKLE_PROTOCOL = 4


def digest(*texts: str) -> str:
    return hashlib.blake2b("\n".join(texts).encode(), digest_size=12).hexdigest()


def digest_of(identity: Any) -> str:
    """Hash JSON data that may also hold games, agents, functions and any other object."""
    return digest(json.dumps(identity, default=_as_data, separators=(",", ":")))


def place_of(folder: str | os.PathLike[str] | None, identity: Any) -> Path | None:
    """The subfolder in which a search is stored, or None if there is no folder."""
    return None if folder is None else Path(folder) / "searches" / digest_of(identity)[:8]


def _as_data(value: Any) -> Any:
    return _own_parts(value) or _reachable_from(value)


def _own_parts(value: Any) -> Any:
    """The data that identifies one of ludolab's own objects, without its caches. None for other objects."""
    if isinstance(value, Game):
        return value.source
    if isinstance(value, Imported):
        return value.load()
    if isinstance(value, Entry):
        return value.function
    if type(value).__module__.startswith("ludolab."):
        if hasattr(value, "to_json") and not isinstance(value, type):
            return [type(value).__qualname__, value.to_json()]
        if dataclasses.is_dataclass(value):
            return [type(value).__qualname__, fields_of(value)]
    return None


def fields_of(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}


def _reachable_from(root: object) -> str:
    """Hash an object and all that it refers to. Objects are numbered as they are met, so cycles end."""
    things, numbers, summary = [root], {id(root): 0}, hashlib.blake2b(digest_size=12)
    for thing in things:  # grows as it goes
        summary.update(f"\n{type(thing).__name__}".encode())
        for part in _parts(thing):
            if type(part) is bytes:
                summary.update(hashlib.blake2b(part).digest())
            elif part is None or type(part) in (bool, int, float, str):
                summary.update(f" {part!r}".encode())
            else:
                if numbers.setdefault(id(part), len(things)) == len(things):
                    things.append(part)
                summary.update(f" #{numbers[id(part)]}".encode())
    return summary.hexdigest()


def _parts(thing: Any) -> list[Any]:
    if own := _own_parts(thing):
        return [own]
    if type(thing) in (list, tuple):
        return list(thing)
    if type(thing) in (dict, MappingProxyType):
        return [*thing, *thing.values()]
    match thing:
        case set() | frozenset():
            return sorted(thing, key=repr)
        case os.PathLike():
            return [os.fspath(thing)]
        case CodeType():
            return [
                thing.co_code,
                thing.co_exceptiontable,
                *thing.co_varnames,
                *thing.co_names,
                *thing.co_consts,
            ]
        case FunctionType():
            return _function_parts(thing)
        case type():
            return [thing.__qualname__, _library_of(thing) or (thing.__bases__, _members(thing))]
        case ModuleType():
            return [thing.__name__, _library(vars(thing)) or _members(thing)]
        case property():
            return [thing.fget]
    return _instance_parts(thing)


def _function_parts(function: FunctionType) -> list[Any]:
    captured = [value for cell in function.__closure__ or () for value in _contents(cell)]
    given = [function.__qualname__, function.__defaults__, function.__kwdefaults__, *captured]
    if library := _library(function.__globals__):
        return [library, *given]
    return [function.__code__, vars(function), *given, *_used_by(function.__code__, function.__globals__)]


def _contents(cell: CellType) -> Iterator[Any]:
    with contextlib.suppress(ValueError):  # a variable that is yet to be assigned
        yield cell.cell_contents


def _used_by(code: CodeType, scope: Mapping[str, Any]) -> Iterator[Any]:
    """The globals that code reads, and the user's modules that it imports as it runs."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            yield scope[step.argval]
        elif step.opname == "IMPORT_NAME":
            with contextlib.suppress(Exception):  # the function will report that itself
                spec = importlib.util.find_spec(step.argval.partition(".")[0])
                if spec and not is_library(spec.name, spec.origin):
                    yield importlib.import_module(step.argval)
        elif isinstance(step.argval, CodeType):
            yield from _used_by(step.argval, scope)


def _members(home: type | ModuleType) -> dict[str, Any]:
    """The members of a class or module, without Python's own, such as `__file__`."""
    members = vars(home).items()
    return {name: one for name, one in members if not name.startswith("__") or isinstance(one, FunctionType)}


def _instance_parts(thing: Any) -> list[Any]:
    """The parts that pickle would store. For a lock or an open file, only the class counts."""
    kind = type(thing)
    if _library_of(kind) and hasattr(
        thing, "__wrapped__"
    ):  # a cache or a Numba dispatcher; both change in use
        return [kind, thing.__wrapped__]
    try:
        recipe = thing.__reduce_ex__(_PICKLE_PROTOCOL)
    except Exception:
        return [kind]
    return [kind, *(list(part) if isinstance(part, Iterator) else part for part in recipe)]


def _library_of(kind: type) -> str | None:
    return _library(vars(sys.modules[kind.__module__])) if kind.__module__ in sys.modules else None


def _library(scope: Mapping[str, Any]) -> str | None:
    """If these are the globals of a library's module, return its name and a hash of its file."""
    name, file = scope.get("__name__") or "", scope.get("__file__")
    if not is_library(name, file):
        return None
    return f"{name} {_file_digest(file)}" if file and file.endswith(".py") else name


@functools.cache
def _file_digest(file: str) -> str:
    return hashlib.blake2b(Path(file).read_bytes()).hexdigest() if Path(file).is_file() else ""
