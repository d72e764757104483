"""The requests that start jobs, and that fetch their results."""

import secrets
from dataclasses import replace
from typing import Any, NamedTuple

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from starlette.exceptions import HTTPException

from ludolab.api.replay import Playback
from ludolab.studio.digests import game_digest
from ludolab.studio.drafts import Draft
from ludolab.studio.folder import Folder
from ludolab.studio.jobs import Job, WorkerPool
from ludolab.studio.registry import Registry
from ludolab.studio.tasks import JobRequest, digest_for, task_for

Json = dict[str, Any]

# A report's scripts run in an origin of their own, so that nothing in one can reach this interface.
REPORT_POLICY = {"Content-Security-Policy": "sandbox allow-scripts; frame-ancestors 'self'"}


class Pools(NamedTuple):
    verdicts: WorkerPool
    others: WorkerPool


def job_routes(folder: Folder, pools: Pools, jobs: Registry[Job]) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.post("")
    def start(request: JobRequest) -> str:
        source = folder.source(request.draft)
        task = task_for(request, source, folder.source(request.earlier) if request.earlier else None)
        if request.task == "verdict":
            job = pools.verdicts.start(task, digest_for(request, source))
        else:
            job = pools.others.start(task, digest_for(request, source), f"{request.task} {source.name}")
        return jobs.add(job, secrets.token_hex(8))

    @router.get("")
    def running() -> list[Json]:
        titled = ((key, job) for key, job in jobs.busy().items() if job.title)
        return sorted(({"id": key, "title": job.title} for key, job in titled), key=lambda one: one["id"])

    @router.get("/{key}")
    def status(key: str) -> Json:
        return jobs[key].to_json()

    @router.get("/{key}/page")
    def page(key: str) -> Response:
        framed = jobs[key].result.page.replace("</style>", ".masthead { display: none; }</style>", 1)
        return HTMLResponse(framed, headers=REPORT_POLICY)

    @router.get("/{key}/examples/{number}")
    def example(key: str, number: int) -> Response:
        if number not in range(len(examples := jobs[key].result.examples)):
            raise HTTPException(404, "This job has no such replay.")
        return HTMLResponse(Playback(examples[number].replay()).html(), headers=REPORT_POLICY)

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
