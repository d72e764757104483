"""The studio's HTTP interface. Only its own page uses it, so it may change in any release."""

import secrets
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

import rocher
from fastapi import APIRouter, Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import TypeAdapter, ValidationError
from starlette.exceptions import HTTPException

from ludolab.api.bundled import list_games
from ludolab.api.loading import bundled_games, read_source
from ludolab.api.replay import replay
from ludolab.core.diagnostics import LudolabError
from ludolab.sheets.questions import SheetQuestions
from ludolab.studio import diagnostics, painting, saving
from ludolab.studio.digests import game_digest
from ludolab.studio.drafts import Draft, File, diff
from ludolab.studio.folder import REPLAY_SUFFIX, Folder, Forbidden, Missing
from ludolab.studio.jobs import Job, WorkerPool
from ludolab.studio.parameters import list_parameters, with_value
from ludolab.studio.play_session import PlaySession, PlaySetup
from ludolab.studio.request_guard import RequestGuard
from ludolab.studio.saving import Conflict
from ludolab.studio.tasks import JobRequest, digest_for, task_for, warm_up

T = TypeVar("T")
Json = dict[str, Any]

# A closed tab does not tell the server, so only this many are kept.
MOST_SESSIONS, MOST_JOBS = 16, 64
# The options that a sheet's questions offer. None of them names a file.
_ANSWERS = TypeAdapter(
    list[tuple[Literal["ignore", "column", "row", "where", "tab", "take", "decimal", "skip"], str]]
)
_STATIC = Path(__file__).with_name("static")
_ASSETS = {"/static": _STATIC, "/report": _STATIC.parents[1] / "report/static", "/vs": rocher.path()}
_MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
# A report's scripts run in an origin of their own, so that nothing in one can reach this interface.
_REPORT_POLICY = {"Content-Security-Policy": "sandbox allow-scripts; frame-ancestors 'self'"}


class _StaticFiles(StaticFiles):
    """Starlette asks `mimetypes`, which on Windows reads the registry. There .js is often text/plain."""

    def file_response(self, full_path: Any, *others: Any, **named: Any) -> Response:
        response = super().file_response(full_path, *others, **named)
        response.headers["Content-Type"] = _MEDIA_TYPES.get(
            Path(full_path).suffix, "application/octet-stream"
        )
        return response


class _Registry(Generic[T]):
    """Jobs or play sessions, by id. Past the limit, the idle one that was used longest ago is dropped."""

    def __init__(self, limit: int, stop: Callable[[T], None], is_busy: Callable[[T], bool]) -> None:
        self._limit, self._stop, self._is_busy, self._lock = limit, stop, is_busy, threading.Lock()
        self._kept: dict[str, T] = {}

    def add(self, item: T) -> str:
        with self._lock:
            idle = [key for key, kept in self._kept.items() if not self._is_busy(kept)]
            if len(idle) >= self._limit:
                self._stop(self._kept.pop(idle[0]))
            self._kept[key := secrets.token_hex(8)] = item
        return key

    def __getitem__(self, key: str) -> T:
        with self._lock:
            if key not in self._kept:
                raise HTTPException(404, "The studio no longer has this. Start it again.")
            self._kept[key] = item = self._kept.pop(key)
        return item

    def drop(self, key: str) -> None:
        with self._lock:
            if item := self._kept.pop(key, None):
                self._stop(item)

    def clear(self) -> None:
        for key in list(self._kept):
            self.drop(key)


def create_app(folder: Folder, given: Draft | None = None) -> FastAPI:
    """The studio on a folder. `given` is a game from the command line, which need not lie in the folder."""
    pool = WorkerPool()
    jobs = _Registry[Job](MOST_JOBS, Job.cancel, lambda job: job.is_running)
    sessions = _Registry[PlaySession](
        MOST_SESSIONS, lambda session: session.progress.cancel(), lambda _: False
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        pool.warm_up(warm_up)
        yield
        jobs.clear()
        sessions.clear()
        pool.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.add_middleware(RequestGuard)
    for error in (LudolabError, HTTPException, RequestValidationError):
        app.add_exception_handler(error, _error_response)
    for router in (
        _file_routes(folder, given),
        _editor_routes(folder),
        _play_routes(folder, sessions),
        _job_routes(folder, pool, jobs),
    ):
        app.include_router(router, prefix="/api")
    for path, directory in _ASSETS.items():
        app.mount(path, _StaticFiles(directory=directory))

    @app.get("/")
    def index() -> Response:
        return FileResponse(_STATIC / "index.html", media_type=_MEDIA_TYPES[".html"])

    return app


def _error_response(_: Request, error: Exception) -> Response:
    match error:
        case Conflict():
            changes = [{**one._asdict(), "diff": diff(one.old or "", one.new or "")} for one in error.changes]
            return JSONResponse({"error": str(error), "changes": changes}, 409)
        case SheetQuestions():
            questions = [question.to_json() for question in error.questions]
            return JSONResponse({"error": str(error), "questions": questions}, 400)
        case Missing():
            return JSONResponse({"error": str(error)}, 404)
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code)
        case RequestValidationError():
            first = error.errors()[0]
            return JSONResponse({"error": f"{first['loc'][-1]}: {first['msg']}"}, 422)
    return JSONResponse({"error": str(error)}, 403 if isinstance(error, Forbidden) else 400)


def _file_routes(folder: Folder, given: Draft | None) -> APIRouter:
    router = APIRouter()

    @router.get("/folder")
    def contents() -> Json:
        bundled = [game._asdict() for game in list_games()]
        return {"root": str(folder.root), "bundled": bundled, **folder.contents()}

    @router.get("/games/file")
    def file(name: str) -> Draft:
        return folder.read(name)

    @router.get("/games/bundled")
    def bundled(name: str) -> Draft:
        if name not in bundled_games():
            raise HTTPException(404, f"There is no bundled game {name}.")
        return Draft.copy_of(read_source(bundled_games()[name]))

    @router.get("/games/sheet")
    def sheet(name: str, answers: str = "[]") -> Draft:
        try:
            options = _ANSWERS.validate_json(answers)
        except ValidationError:
            raise HTTPException(422, "These are no answers to a sheet's questions.") from None
        return folder.start_from_sheet(name, options)

    @router.get("/games/given")
    def from_command_line(name: str) -> Draft:
        if not given or given.files[0].name != name:
            raise HTTPException(404, f"This studio was not started on {name}.")
        return given

    @router.post("/save")
    def save(files: list[File], accepted: Annotated[dict[str, str], Body(default_factory=dict)]) -> None:
        saving.save(folder, files, accepted)

    @router.get("/replay")
    def watch(name: str) -> Response:
        return HTMLResponse(replay(folder.path(name, (REPLAY_SUFFIX,))).html(), headers=_REPORT_POLICY)

    return router


def _editor_routes(folder: Folder) -> APIRouter:
    router = APIRouter()
    router.get("/words")(diagnostics.words)

    @router.post("/check")
    def check(draft: Draft) -> Json:
        return diagnostics.diagnose(folder, draft)

    @router.post("/parameters")
    def parameters(draft: Draft) -> list[Json]:
        return list_parameters(folder.source(draft))

    @router.post("/parameters/set")
    def set_parameter(draft: Draft, name: Annotated[str, Body()], value: Annotated[str, Body()]) -> str:
        return with_value(folder.source(draft), name, value)

    @router.post("/canvas")
    def canvas(draft: Draft) -> Json:
        return painting.canvas(folder.source(draft))

    return router


def _play_routes(folder: Folder, sessions: _Registry[PlaySession]) -> APIRouter:
    router = APIRouter(prefix="/sessions")

    @router.post("")
    def start(draft: Draft, setup: PlaySetup) -> Response:
        session = PlaySession(folder.source(draft), setup)
        return JSONResponse({**session.describe(), "id": sessions.add(session)})

    @router.post("/{key}/step")
    def step(key: str, actions: list[int | str | None]) -> Response:
        return JSONResponse(sessions[key].step(actions))

    @router.get("/{key}/progress")
    def progress(key: str) -> str:
        return sessions[key].progress.label

    @router.get("/{key}/replay")
    def download(key: str) -> Response:
        return Response(sessions[key].replay(), media_type="application/json")

    router.delete("/{key}")(sessions.drop)
    return router


def _job_routes(folder: Folder, pool: WorkerPool, jobs: _Registry[Job]) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.post("")
    def start(request: JobRequest) -> str:
        source = folder.source(request.draft)
        return jobs.add(pool.start(task_for(request, source), digest_for(request, source)))

    @router.get("/{key}")
    def status(key: str) -> Json:
        return jobs[key].to_json()

    @router.get("/{key}/page")
    def page(key: str) -> Response:
        framed = jobs[key].result.page.replace("</style>", ".masthead { display: none; }</style>", 1)
        return HTMLResponse(framed, headers=_REPORT_POLICY)

    @router.post("/{key}/apply")
    def apply(key: str, draft: Draft) -> str:
        """Write the fix's sheets, and return its rules. A sheet may have changed unknown to the page."""
        job = jobs[key]
        if "text" not in job.result.facts:
            raise HTTPException(404, "This job has no fix to apply.")
        if game_digest(folder.source(draft)) != job.digest:
            raise HTTPException(
                409, "This fix is out of date: the game or its sheet has changed. Find a fix again."
            )
        text = folder.write_sheet_copies(job.result.facts["text"], job.result.sheets)
        fixed = replace(draft, files=[replace(draft.files[0], text=text), *draft.files[1:]])
        job.fixed_digest = game_digest(folder.source(fixed))
        return text

    @router.post("/{key}/cancel")
    def cancel(key: str) -> None:
        jobs[key].cancel()

    router.delete("/{key}")(jobs.drop)
    return router
