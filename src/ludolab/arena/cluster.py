"""Work on a Dask cluster. Importing this module imports Dask."""

import atexit
import contextlib
import functools
import queue
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ludolab.arena.release import release_digest
from ludolab.arena.workers import POLL_SECONDS, stopped_when
from ludolab.core.diagnostics import LudolabError, UsageError
from ludolab.core.progress import Progress

try:
    import distributed
except ModuleNotFoundError:
    raise UsageError("a cluster needs Dask: pip install 'ludolab[cluster]'") from None

from ludolab.arena.parcels import Packer, unpack, unpack_once

CONNECT_SECONDS = 4
_QUIET_SECONDS = 5  # with no result for this long, see whether there is any worker
_REMIND_SECONDS = 600
_PRESUMED_WIDTH = 16  # of a cluster whose workers are yet to come
_TASKS_A_THREAD = 8
_MOST_ITEMS_A_TASK = 32  # which bounds what an interruption loses

_clients: dict[str, Any] = {}
_connecting = threading.Lock()


class ClusterError(LudolabError):
    """The cluster cannot be reached, or could not do the work."""


def connect(cluster: Any) -> Any:
    """The client for a client, a cluster object or an address. Those made here are kept until exit."""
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
        if address not in _clients or _clients[address].status != "running":
            _clients[address] = _new_client(address.strip())
        return _clients[address]


def _new_client(address: str) -> Any:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False, name="ludolab")  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise UsageError(f"'{address}' is not an address such as tcp://HOST:8786: {error}") from None
    except OSError as error:
        raise ClusterError(
            f"no Dask scheduler answers at {address}. Start one with `dask scheduler`, and give the address "
            "that it prints."
        ) from error


@atexit.register
def _disconnect() -> None:
    for client in _clients.values():
        if client.status == "running":  # closing one that is trying to reconnect prints a traceback
            client.close()


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    """Turn Dask's failures into ours. What the work itself says to the user passes through."""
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
    with _explained():
        return sum(client.nthreads().values()) or _PRESUMED_WIDTH


def map_on(
    client: Any,
    work: Callable[[Any, Progress], Any],
    items: Sequence[Any],
    progress: Progress,
    on_result: Callable[[int, Any], None] | None,
) -> list[Any]:
    """`Workers.map`. However it ends, no task of its own is left running."""
    progress.check()
    shares, packer, job = _shares(len(items), width(client)), Packer(), uuid.uuid4().hex
    run = functools.partial(_run_task, release_digest(), packer.pack(work))
    parcels = [packer.pack([items[index] for index in share]) for share in shares]
    by_key = {f"ludolab-{job}-{number}": share for number, share in enumerate(shares)}
    results: list[Any] = [None] * len(items)
    with _explained():
        futures = client.map(run, parcels, key=list(by_key)) if parcels else []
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


def _shares(count: int, threads: int) -> list[range]:
    """The items of each task. Neighbours cost alike, so they are dealt out like cards."""
    tasks = min(count, max(threads * _TASKS_A_THREAD, -(-count // _MOST_ITEMS_A_TASK)))
    return [range(first, count, tasks) for first in range(tasks)]


def _as_finished(client: Any, futures: Sequence[Any], progress: Progress) -> Iterator[tuple[str, Any]]:
    """Each task's key and result. Dask's own `as_completed` cannot be stopped while it waits."""
    finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left, look_at = len(futures), time.monotonic() + _QUIET_SECONDS
    while left:
        progress.check()
        with _explained():
            try:
                ready = [finished.get(timeout=POLL_SECONDS)]
            except queue.Empty:
                if time.monotonic() > look_at:
                    look_at = time.monotonic() + (_QUIET_SECONDS if _has_workers(client) else _REMIND_SECONDS)
                continue
            ready += [finished.get() for _ in range(finished.qsize())]
            results = client.gather(ready)
        left, look_at = left - len(ready), time.monotonic() + _QUIET_SECONDS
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
    # Dask cannot stop a running task, but marks it once its client has let go of it, or has died.
    task, results = worker.state.tasks[worker.get_current_task()], []
    with stopped_when(lambda: task.state == "cancelled") as progress:
        function = unpack_once(work)
        for item in unpack(items):
            results.append(function(item, progress))
            progress.check()
    return results, progress.done
