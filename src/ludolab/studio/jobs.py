"""Long tasks, run in processes of their own so that they never hold up play or the editor."""

import contextlib
import multiprocessing
import os
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from typing import Any, Literal

from ludolab.agents.expert.agent import Expert
from ludolab.core.diagnostics import LudolabError
from ludolab.core.progress import Cancelled, Progress
from ludolab.studio.finding_examples import Example
from ludolab.studio.sheets import SheetCopy

_POLL_SECONDS = 0.05
_REUSE_SECONDS = 1  # how long to wait for a process that is about to be free, before starting another
_WARM_UP_SECONDS = 3  # the same for one that is warming up, since a new one would have as much to load


@dataclass(frozen=True)
class JobResult:
    """What a task has found so far."""

    facts: dict[str, Any] = field(default_factory=dict)
    page: str = ""
    sheets: list[SheetCopy] = field(default_factory=list)  # to write if the user applies the fix
    examples: list[Example] = field(default_factory=list)  # to which the findings link
    expert: Expert | None = None


@dataclass(frozen=True)
class Status:
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    label: str = "Starting"
    done: float = 0
    total: float | None = None
    error: str = ""


Task = Callable[[Progress], Iterator[JobResult]]  # it must pickle


class Job:
    """A task that was started, and what the server knows of it."""

    def __init__(self, digest: str | None, title: str = "") -> None:
        self.title = title
        self.digest = digest  # of what it was made from; None if its result depends on no game
        self.fixed_digest: str | None = None  # of the game with this job's fix, once that has been applied
        self.status = Status()
        self.result = JobResult()
        self.pages = 0  # how many reports it has made, so that the page knows when to load a new one
        self.cancelled = False

    @property
    def is_running(self) -> bool:
        return self.status.state == "running" and not self.cancelled

    def cancel(self) -> None:
        self.cancelled = True

    def to_json(self) -> dict[str, Any]:
        status = self.status
        if self.cancelled and status.state == "running":
            status = replace(status, state="cancelled")
        digests = {"digest": self.digest, "fixedDigest": self.fixed_digest}
        return {**vars(status), **digests, "facts": self.result.facts, "pages": self.pages}

    def receive(self, message: Status | JobResult) -> None:
        if isinstance(message, Status):
            self.status = message
        elif not self.cancelled:
            is_new_page = message.page not in ("", self.result.page)
            self.result, self.pages = message, self.pages + is_new_page


class WorkerPool:
    """Processes that stay alive between jobs, since loading the compiled engines takes seconds."""

    def __init__(self, most_at_once: int, niceness: int) -> None:
        self._niceness = niceness
        self._idle: queue.LifoQueue[Connection] = queue.LifoQueue()
        self._free_slots = threading.Semaphore(most_at_once)
        self._warm_up: Job | None = None
        self._has_started = False

    def warm_up(self, task: Task) -> None:
        """Start the first process on a task that warms it up, and that the first real job cancels."""
        self._warm_up = self.start(task)

    def start(self, task: Task, digest: str | None = None, title: str = "") -> Job:
        wait_seconds, self._has_started = _REUSE_SECONDS * self._has_started, True
        if self._warm_up and self._warm_up.status.state == "running":
            self._warm_up.cancel()
            wait_seconds = _WARM_UP_SECONDS
        job = Job(digest, title)
        threading.Thread(target=self._run, args=(task, job, wait_seconds), daemon=True).start()
        return job

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _run(self, task: Task, job: Job, wait_seconds: float) -> None:
        if not (connection := self._free_process(job, wait_seconds)):
            return
        try:
            connection.send(task)
            cancel_sent = False
            while job.status.state == "running":
                if job.cancelled and not cancel_sent:
                    connection.send(None)
                    cancel_sent = True
                job.receive(connection.recv())
        except (EOFError, OSError):
            job.receive(Status("failed", error="The job's process ended. It may have run out of memory."))
            self._free_slots.release()
        else:
            self._idle.put(connection)

    def _free_process(self, job: Job, wait_seconds: float) -> Connection | None:
        while not job.cancelled:
            with contextlib.suppress(queue.Empty):
                return self._idle.get(timeout=wait_seconds)
            if not job.cancelled and (connection := self._new_process()):
                return connection
            job.receive(Status(label="Waiting for another job to finish"))
        return None

    def _new_process(self) -> Connection | None:
        if not self._free_slots.acquire(blocking=False):
            return None
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(
            target=_worker_main, args=(theirs, self._niceness), daemon=True
        )
        process.start()
        theirs.close()
        return ours


def _worker_main(connection: Connection, niceness: int) -> None:
    """Receive tasks one after another, and report on each until it ends. Receiving None cancels a task."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server handles Ctrl-C, and closes the connection
    if hasattr(os, "nice"):
        os.nice(niceness)
    try:
        while True:
            if task := connection.recv():
                _run_task(task, connection)
    except (EOFError, OSError):
        os._exit(0)  # without waiting for a task's threads


def _run_task(task: Task, connection: Connection) -> None:
    progress = Progress()
    messages: queue.SimpleQueue[Status | JobResult] = queue.SimpleQueue()
    threading.Thread(target=_perform, args=(task, progress, messages.put), daemon=True).start()
    while True:
        try:
            latest = messages.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            latest = Status(label=progress.label or "Starting", done=progress.done, total=progress.total)
        connection.send(latest)
        if isinstance(latest, Status) and latest.state != "running":
            return
        if connection.poll():
            connection.recv()
            progress.cancel()


def _perform(task: Task, progress: Progress, send: Callable[[Status | JobResult], None]) -> None:
    try:
        for result in task(progress):
            send(result)
            progress.check()
        send(Status("done"))
    except Cancelled:
        send(Status("cancelled"))
    except LudolabError as error:
        send(Status("failed", error=str(error)))
    except Exception as error:  # the page must learn that the job is over, whatever the cause
        traceback.print_exc()
        send(Status("failed", error=f"ludolab has a fault: {error!r}. The terminal has the details."))
