"""The requests of the Play tab."""

from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from ludolab.studio.drafts import Draft
from ludolab.studio.folder import Folder
from ludolab.studio.jobs import Job
from ludolab.studio.play_session import PlaySession, PlaySetup
from ludolab.studio.registry import Registry


def play_routes(folder: Folder, sessions: Registry[PlaySession], jobs: Registry[Job]) -> APIRouter:
    """Frames are large, so they skip FastAPI's own encoder."""
    router = APIRouter(prefix="/sessions")

    @router.post("")
    def start(draft: Draft, setup: PlaySetup) -> Response:
        session = PlaySession(folder.source(draft), setup)
        sessions.add(session, session.key)
        return JSONResponse(session.describe())

    @router.post("/{key}/step")
    def step(key: str, actions: list[int | str | None]) -> Response:
        return JSONResponse(sessions[key].step(actions))

    @router.post("/{key}/undo")
    def undo(key: str) -> Response:
        return JSONResponse(sessions[key].undo())

    @router.post("/{key}/screen")
    def take_screen(key: str) -> Response:
        return JSONResponse(sessions[key].take_screen())

    @router.get("/{key}/previews/{action}")
    def preview(key: str, action: int) -> Response:
        return JSONResponse(sessions[key].preview(action))

    @router.post("/{key}/expert")
    def use_expert(key: str, job: Annotated[str, Body(embed=True)]) -> None:
        if not (expert := jobs[job].result.expert):
            raise HTTPException(404, "This job has trained no expert.")
        sessions[key].use_expert(expert)

    @router.get("/{key}/hint")
    def hint(key: str) -> Response:
        return JSONResponse(sessions[key].hint())

    @router.get("/{key}/chances")
    def chances(key: str) -> Response:
        return JSONResponse(sessions[key].chances())

    @router.get("/{key}/progress")
    def progress(key: str) -> str:
        return sessions[key].progress.label

    @router.get("/{key}/replay")
    def download(key: str) -> Response:
        return Response(sessions[key].replay(), media_type="application/json")

    router.delete("/{key}")(sessions.drop)
    return router
