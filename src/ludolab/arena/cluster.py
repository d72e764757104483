"""Runs work on a Dask cluster. Importing this module imports Dask."""

import atexit
import contextlib
import functools
import os
import queue
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ludolab.arena.cancelling import POLL_SECONDS, stopped_when
from ludolab.arena.provenance import release_digest
from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.progress import Progress

try:
    import distributed
except ModuleNotFoundError:
    raise UsageError("a cluster needs Dask: pip install 'ludolab[cluster]'") from None

from ludolab.arena.serialisation import Serialiser, deserialise, deserialise_cached

CONNECT_SECONDS = 4
_QUIET_SECONDS = 5  # with no result for this long, see whether there is any worker
_REMIND_SECONDS = 600
_ASSUMED_WIDTH = 16  # of a cluster that has no workers yet
_TASKS_A_THREAD = 8
_MOST_ITEMS_A_TASK = 32  # this limits the work that an interruption loses
_TLS_HINT = (
    "Check that the scheduler runs at a tls:// address. Then give Dask your certificates: set "
    "DASK_DISTRIBUTED__COMM__TLS__CA_FILE, DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and "
    "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY to their paths."
)

_clients: dict[tuple[int, str], Any] = {}  # by process and address: a forked child cannot use its parent's
_connecting = threading.Lock()


class ClusterError(LudolabError):
    """The cluster cannot be reached, or could not do the work."""


def connect(cluster: Any) -> Any:
    """The client for a client, a cluster object or an address. Clients made here are kept until exit."""
    if isinstance(cluster, distributed.Client):
        if cluster.status != "running" or cluster.asynchronous:
            raise UsageError(f"the Dask client must be running and synchronous, and it is {cluster.status}")
        return cluster
    address = getattr(cluster, "scheduler_address", cluster)
    if not isinstance(address, str) or not address.strip():
        raise UsageError(
            f"a cluster is a Dask client, or an address such as tcp://HOST:8786, not {cluster!r}"
        )
    with _connecting:
        key = os.getpid(), address
        if key not in _clients or _clients[key].status != "running":
            _clients[key] = _new_client(address.strip(), getattr(cluster, "security", None))
        return _clients[key]


def _new_client(address: str, security: Any) -> Any:
    """`security` holds a cluster object's TLS settings. If it is None, Dask reads its own configuration."""
    try:
        return distributed.Client(  # type: ignore[no-untyped-call]
            address, timeout=CONNECT_SECONDS, security=security, set_as_default=False, name="ludolab"
        )
    except ValueError as error:
        raise UsageError(f"'{address}' is not an address such as tcp://HOST:8786: {error}") from None
    except (OSError, TypeError, RuntimeError) as error:
        # Dask raises TypeError if it has no certificates, and RuntimeError if it must use TLS but cannot.
        if address.startswith("tls://") or not isinstance(error, OSError):
            raise ClusterError(f"cannot connect to {address} with TLS: {error}\n{_TLS_HINT}") from error
        raise ClusterError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address "
            "that it prints."
        ) from error


@atexit.register
def _disconnect() -> None:
    for (process, _), client in _clients.items():
        # Closing a client that is trying to reconnect prints a traceback.
        if process == os.getpid() and client.status == "running":
            client.close()


@contextlib.contextmanager
def _translated_errors() -> Iterator[None]:
    """Turn Dask's exceptions into a `ClusterError`. A `LudolabError` from the work passes through."""
    try:
        yield
    except LudolabError:
        raise
    except distributed.KilledWorker as error:
        raise ClusterError(
            "one task killed each worker that tried it. See the workers' logs: they may lack memory, or your "
            "own code may crash."
        ) from error
    except (distributed.CancelledError, distributed.comm.core.CommClosedError) as error:
        raise ClusterError("the Dask scheduler was lost, or it cancelled the work") from error
    except Exception as error:
        raise ClusterError(
            f"the cluster failed with {type(error).__name__}: {error}\nThe scheduler and every worker need "
            "the same Python, the same ludolab, and the libraries that your own code imports."
        ) from error


def width(client: Any) -> int:
    """The threads of all the workers."""
    with _translated_errors():
        return sum(client.nthreads().values()) or _ASSUMED_WIDTH


def map_on(
    client: Any,
    work: Callable[[Any, Progress], Any],
    items: Sequence[Any],
    progress: Progress,
    on_result: Callable[[int, Any], None] | None,
) -> list[Any]:
    """`Workers.map` on a cluster. However it ends, none of its tasks is left running."""
    progress.check()
    chunks, serialiser, job = _chunks(len(items), width(client)), Serialiser(), uuid.uuid4().hex
    run = functools.partial(_run_task, release_digest(), serialiser.serialise(work))
    pickles = [serialiser.serialise([items[index] for index in chunk]) for chunk in chunks]
    by_key = {f"ludolab-{job}-{number}": chunk for number, chunk in enumerate(chunks)}
    results: list[Any] = [None] * len(items)
    with _translated_errors():
        futures = client.map(run, pickles, key=list(by_key)) if pickles else []
    try:
        for key, (values, done) in _as_finished(client, futures, progress):
            progress.advance(done)
            for index, value in zip(by_key[key], values, strict=True):
                results[index] = value
                if on_result:
                    on_result(index, value)
    except KeyboardInterrupt:
        progress.cancel()
        raise
    finally:
        for future in futures:
            future.release()
    return results


def _chunks(count: int, threads: int) -> list[range]:
    """The items of each task. Neighbouring items take similar time, so they go to different tasks."""
    tasks = min(count, max(threads * _TASKS_A_THREAD, -(-count // _MOST_ITEMS_A_TASK)))
    return [range(first, count, tasks) for first in range(tasks)]


def _as_finished(client: Any, futures: Sequence[Any], progress: Progress) -> Iterator[tuple[str, Any]]:
    """Each task's key and result. Dask's own `as_completed` cannot be stopped while it waits."""
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left, check_at = len(futures), time.monotonic() + _QUIET_SECONDS
    while left:
        progress.check()
        with _translated_errors():
            try:
                ready = [finished.get(timeout=POLL_SECONDS)]
            except queue.Empty:
                if time.monotonic() > check_at:
                    check_at = time.monotonic() + (
                        _QUIET_SECONDS if _has_workers(client) else _REMIND_SECONDS
                    )
                continue
            ready += [finished.get() for _ in range(finished.qsize())]
            results = client.gather(ready)
        left, check_at = left - len(ready), time.monotonic() + _QUIET_SECONDS
        for future, result in zip(ready, results, strict=True):
            future.release()
            yield future.key, result


def _has_workers(client: Any) -> bool:
    if not (workers := client.nthreads()):
        hint = f"Start one with `dask worker {client.scheduler.address}`."
        print(f"ludolab: waiting, since the cluster has no workers. {hint}", file=sys.stderr)
    return bool(workers)


def _run_task(digest: str, work: bytes, items: bytes) -> tuple[list[Any], float]:
    """On a worker: the results, and how far they advanced the progress."""
    worker = distributed.get_worker()
    if digest != release_digest():
        raise ClusterError(
            f"the worker at {worker.address} has another version of ludolab. Install this one there, and "
            "restart the worker."
        )
    # Dask cannot stop a running task, but marks it once its client has released it, or has died.
    task, results = worker.state.tasks[worker.get_current_task()], []
    with stopped_when(lambda: task.state == "cancelled") as progress:
        function = deserialise_cached(work)
        for item in deserialise(items):
            results.append(function(item, progress))
            progress.check()
    return results, progress.done
