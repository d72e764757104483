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

from ludolab.core.diagnostics import LudolabError
from ludolab.core.progress import Cancelled, Progress
from ludolab.studio.sheets import SheetCopy

MOST_AT_ONCE = 3
_POLL_SECONDS = 0.05
_REUSE_SECONDS = 0.5  # how long to wait for a process that is about to be free, before starting another
_PREPARING_SECONDS = 3  # likewise for one that is being prepared, since another would have as much to load
_NICENESS = 5


@dataclass(frozen=True)
class Outcome:
    """What a task has found so far."""

    facts: dict[str, Any] = field(default_factory=dict)
    page: str = ""
    sheets: list[SheetCopy] = field(default_factory=list)  # to write if the user takes up a fix


@dataclass(frozen=True)
class Status:
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    label: str = "Starting"
    done: float = 0
    total: float | None = None
    error: str = ""


Task = Callable[[Progress], Iterator[Outcome]]  # it must pickle


class Job:
    def __init__(self) -> None:
        self.status = Status()
        self.outcome = Outcome()
        self.pages = 0  # how many there have been
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

    def to_json(self) -> dict[str, Any]:
        status = self.status
        if self.cancelled and status.state == "running":
            status = replace(status, state="cancelled")
        return {**vars(status), "facts": self.outcome.facts, "pages": self.pages}

    def hear(self, news: Status | Outcome) -> None:
        if isinstance(news, Status):
            self.status = news
        elif not self.cancelled:
            self.outcome, self.pages = news, self.pages + bool(news.page)


class Crew:
    """Processes that stay alive between jobs, since loading the compiled engines takes seconds."""

    def __init__(self) -> None:
        self._idle: queue.LifoQueue[Connection] = queue.LifoQueue()
        self._places = threading.Semaphore(MOST_AT_ONCE)
        self._preparation: Job | None = None

    def prepare(self, task: Task) -> None:
        """Start the first process on a task that warms it up, and that gives way to the first job."""
        self._preparation = self.start(task)

    def start(self, task: Task) -> Job:
        patience = _REUSE_SECONDS if self._preparation else 0
        if self._preparation and self._preparation.status.state == "running":
            self._preparation.cancel()
            patience = _PREPARING_SECONDS
        job = Job()
        threading.Thread(target=self._run, args=(task, job, patience), daemon=True).start()
        return job

    def dismiss(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    def _run(self, task: Task, job: Job, patience: float) -> None:
        if not (line := self._free_process(job, patience)):
            return
        try:
            line.send(task)
            told_to_stop = False
            while job.status.state == "running":
                if job.cancelled and not told_to_stop:
                    line.send(None)
                    told_to_stop = True
                job.hear(line.recv())
        except (EOFError, OSError):
            job.hear(Status("failed", error="The job's process ended. It may have run out of memory."))
            self._places.release()
        else:
            self._idle.put(line)

    def _free_process(self, job: Job, patience: float) -> Connection | None:
        while not job.cancelled:
            with contextlib.suppress(queue.Empty):
                return self._idle.get(timeout=patience)
            if not job.cancelled and (line := self._new_process()):
                return line
            job.hear(Status(label="Waiting for another job to finish"))
        return None

    def _new_process(self) -> Connection | None:
        if not self._places.acquire(blocking=False):
            return None
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("spawn").Process(target=_work, args=(theirs,), daemon=True)
        process.start()
        theirs.close()
        return ours


def _work(line: Connection) -> None:
    """A process's life: take a task, report on it until it ends, and wait for the next. None cancels."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, whose end closes the line
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        while True:
            if task := line.recv():
                _report_on(task, line)
    except (EOFError, OSError):
        os._exit(0)  # without waiting for a task's threads


def _report_on(task: Task, line: Connection) -> None:
    progress = Progress()
    news: queue.SimpleQueue[Status | Outcome] = queue.SimpleQueue()
    threading.Thread(target=_perform, args=(task, progress, news.put), daemon=True).start()
    while True:
        try:
            latest = news.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            latest = Status(label=progress.label or "Starting", done=progress.done, total=progress.total)
        line.send(latest)
        if isinstance(latest, Status) and latest.state != "running":
            return
        if line.poll():
            line.recv()
            progress.cancel()


def _perform(task: Task, progress: Progress, tell: Callable[[Status | Outcome], None]) -> None:
    try:
        for outcome in task(progress):
            tell(outcome)
            progress.check()
        tell(Status("done"))
    except Cancelled:
        tell(Status("cancelled"))
    except LudolabError as error:
        tell(Status("failed", error=str(error)))
    except Exception as error:  # the page must hear that the job is over, whatever the cause
        traceback.print_exc()
        tell(Status("failed", error=f"ludolab has a fault: {error!r}. The terminal has the details."))
