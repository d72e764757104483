"""The studio's HTTP interface. Only its own page uses it, so it may change in any release."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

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
from ludolab.core.diagnostics import InputError, LudolabError
from ludolab.measures.findings import Finding
from ludolab.report.page import page as report_page
from ludolab.sheets.questions import SheetQuestions
from ludolab.studio import diagnostics, painting, saving
from ludolab.studio.drafts import Draft, diff
from ludolab.studio.folder import REPLAY_SUFFIXES, Folder, Forbidden, Missing
from ludolab.studio.job_routes import REPORT_POLICY, Pools, job_routes
from ludolab.studio.jobs import Job, WorkerPool
from ludolab.studio.parameters import list_parameters, with_value
from ludolab.studio.play_routes import play_routes
from ludolab.studio.play_session import PlaySession
from ludolab.studio.registry import Registry
from ludolab.studio.request_guard import RequestGuard
from ludolab.studio.saving import Conflict
from ludolab.studio.tasks import warm_up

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


class _StaticFiles(StaticFiles):
    """Starlette asks `mimetypes`, which on Windows reads the registry. There .js is often text/plain."""

    def file_response(self, full_path: Any, *others: Any, **named: Any) -> Response:
        response = super().file_response(full_path, *others, **named)
        response.headers["Content-Type"] = _MEDIA_TYPES.get(
            Path(full_path).suffix, "application/octet-stream"
        )
        return response


def create_app(folder: Folder, given: Draft | None = None) -> FastAPI:
    """The studio on a folder. `given` is a game from the command line, which need not lie in the folder."""
    # Verdicts have processes of their own, and more of the processor, so that no long job holds them up.
    pools = Pools(verdicts=WorkerPool(2, niceness=1), others=WorkerPool(3, niceness=6))
    jobs = Registry[Job](MOST_JOBS, Job.cancel, lambda job: job.is_running)
    sessions = Registry[PlaySession](
        MOST_SESSIONS, lambda session: session.progress.cancel(), lambda _: False
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        pools.verdicts.warm_up(warm_up)
        yield
        jobs.clear()
        sessions.clear()
        for pool in pools:
            pool.close()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.add_middleware(RequestGuard)
    for error in (LudolabError, HTTPException, RequestValidationError):
        app.add_exception_handler(error, _error_response)
    for router in (
        _file_routes(folder, given),
        _editor_routes(folder),
        play_routes(folder, sessions, jobs),
        job_routes(folder, pools, jobs),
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
    def save(request: saving.SaveRequest) -> str:
        return saving.save(folder, request)

    @router.get("/replay")
    def watch(name: str) -> Response:
        """It opens in a tab of its own, so a refusal is a page too."""
        path = folder.path(name, REPLAY_SUFFIXES)
        try:
            return HTMLResponse(replay(path).html(), headers=REPORT_POLICY)
        except InputError as error:
            refusal = Finding("bad", "This replay cannot be played.", str(error))
            return HTMLResponse(report_page(name, [], verdict=refusal), 400, REPORT_POLICY)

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
