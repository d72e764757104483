"""The studio's HTTP interface. Only its own page uses it, so it may change in any release."""

import secrets
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import rocher
from fastapi import APIRouter, Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from ludolab.api.bundled import list_games
from ludolab.api.loading import bundled_games, read_source
from ludolab.api.replay import replay
from ludolab.core.diagnostics import LudolabError
from ludolab.sgdl.semantics.board import Drawing
from ludolab.studio import editing, painting
from ludolab.studio.drafts import Draft, File, diff
from ludolab.studio.folder import REPLAY_SUFFIX, ChangedOnDisk, Folder, Forbidden
from ludolab.studio.guard import Guard
from ludolab.studio.jobs import Crew, Job
from ludolab.studio.sitting import Seating, Sitting
from ludolab.studio.tasks import Order, task_for, warm_up

T = TypeVar("T")
Json = dict[str, Any]

MOST_KEPT = 16  # jobs, and games in play: a closed tab never says that it has gone
_STATIC = Path(__file__).with_name("static")
_ASSETS = {"/static": _STATIC, "/report": _STATIC.parents[1] / "report/static", "/vs": rocher.path()}
# A report's scripts run in an origin of their own, so that nothing in one can reach this interface.
_REPORT_POLICY = {"Content-Security-Policy": "sandbox allow-scripts; frame-ancestors 'self'"}


class _Shelf(Generic[T]):
    """Things that the page refers to by number. The least recently used are stopped and dropped."""

    def __init__(self, stop: Callable[[T], None]) -> None:
        self._stop, self._lock = stop, threading.Lock()
        self._kept: dict[str, T] = {}

    def add(self, item: T) -> str:
        with self._lock:
            if len(self._kept) == MOST_KEPT:
                self._stop(self._kept.pop(next(iter(self._kept))))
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
    crew, jobs = Crew(), _Shelf(Job.cancel)
    sittings = _Shelf[Sitting](lambda sitting: sitting.progress.cancel())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        crew.prepare(warm_up)
        yield
        jobs.clear()
        sittings.clear()
        crew.dismiss()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.add_middleware(Guard)
    for error in (LudolabError, HTTPException, RequestValidationError):
        app.add_exception_handler(error, _refuse)
    for router in (
        _files(folder, given),
        _editing(folder),
        _playing(folder, sittings),
        _working(folder, crew, jobs),
    ):
        app.include_router(router, prefix="/api")
    for path, directory in _ASSETS.items():
        app.mount(path, StaticFiles(directory=directory))

    @app.get("/")
    def index() -> Response:
        return FileResponse(_STATIC / "index.html")

    return app


def _refuse(_: Request, error: Exception) -> Response:
    match error:
        case ChangedOnDisk():
            files = [{**vars(file), "diff": diff(file.saved or "", file.text)} for file in error.files]
            return JSONResponse({"error": str(error), "files": files}, 409)
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code)
        case RequestValidationError():
            first = error.errors()[0]
            return JSONResponse({"error": f"{first['loc'][-1]}: {first['msg']}"}, 422)
    return JSONResponse({"error": str(error)}, 403 if isinstance(error, Forbidden) else 400)


def _files(folder: Folder, given: Draft | None) -> APIRouter:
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
    def sheet(name: str) -> Draft:
        return folder.start_from_sheet(name)

    @router.get("/games/given")
    def from_command_line(name: str) -> Draft:
        if not given or given.files[0].name != name:
            raise HTTPException(404, f"This studio was not started on {name}.")
        return given

    @router.post("/save")
    def save(files: list[File]) -> None:
        folder.save(files)

    @router.get("/replay")
    def watch(name: str) -> Response:
        return HTMLResponse(replay(folder.path(name, (REPLAY_SUFFIX,))).html(), headers=_REPORT_POLICY)

    return router


def _editing(folder: Folder) -> APIRouter:
    router = APIRouter()
    router.get("/words")(editing.words)

    @router.post("/check")
    def check(draft: Draft) -> Json:
        return editing.diagnose(folder, draft)

    @router.post("/parameters")
    def parameters(draft: Draft) -> list[Json]:
        return editing.parameters(folder.source(draft))

    @router.post("/parameters/set")
    def set_parameter(draft: Draft, name: Annotated[str, Body()], value: Annotated[str, Body()]) -> str:
        return editing.with_value(folder.source(draft), name, value)

    @router.post("/canvas")
    def canvas(draft: Draft) -> Json:
        return painting.canvas(folder.source(draft))

    @router.post("/canvas/text")
    def painted(draft: Draft, drawing: Drawing, own_map: Annotated[bool, Body()]) -> str:
        return painting.painted(folder.source(draft), drawing, own_map)

    return router


def _playing(folder: Folder, sittings: _Shelf[Sitting]) -> APIRouter:
    router = APIRouter(prefix="/sittings")

    @router.post("")
    def sit(draft: Draft, seating: Seating) -> Response:
        sitting = Sitting(folder.source(draft), seating)
        return JSONResponse({**sitting.opening(), "id": sittings.add(sitting)})

    @router.post("/{key}/step")
    def step(key: str, actions: list[int | str | None]) -> Response:
        return JSONResponse(sittings[key].step(actions))

    @router.get("/{key}/doing")
    def doing(key: str) -> str:
        return sittings[key].progress.label

    @router.get("/{key}/replay")
    def download(key: str) -> Response:
        return Response(sittings[key].replay(), media_type="application/json")

    router.delete("/{key}")(sittings.drop)
    return router


def _working(folder: Folder, crew: Crew, jobs: _Shelf[Job]) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.post("")
    def start(order: Order) -> str:
        return jobs.add(crew.start(task_for(order, folder.source(order.draft))))

    @router.get("/{key}")
    def status(key: str) -> Json:
        return jobs[key].to_json()

    @router.get("/{key}/page")
    def page(key: str) -> Response:
        framed = jobs[key].outcome.page.replace("</style>", ".masthead { display: none; }</style>", 1)
        return HTMLResponse(framed, headers=_REPORT_POLICY)

    @router.post("/{key}/adopt")
    def adopt(key: str) -> Json:
        outcome = jobs[key].outcome
        if "text" not in outcome.facts:
            raise HTTPException(404, "This job has no fix to apply.")
        text, sheets = folder.adopt(outcome.facts["text"], outcome.sheets)
        return {"text": text, "sheets": sheets}

    @router.post("/{key}/cancel")
    def cancel(key: str) -> None:
        jobs[key].cancel()

    router.delete("/{key}")(jobs.drop)
    return router
