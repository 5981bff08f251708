"""The alarm report of the store, as figures and as a page."""

from typing import Annotated

from anyio import from_thread
from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from agent.errors import SituateError
from agent.progress import Progress
from agent.report import Figures
from situate.app.layouts import Layouts
from situate.reports.alarms.messages import Listener
from situate.reports.alarms.page import render_page
from situate.web.answers import Json, Router
from situate.web.backend import Backend, Reading
from situate.web.console import REPORT_POLICY
from situate.web.parameters import Scope, as_moment

router = Router(prefix="/report", tags=["report"])

_FIRST_LOOK = "Of many alarms, leave out messages and upsets, and say `unfinished`."
_When = Annotated[str | None, Query(description="With no offset, it is in the report's own zone.")]


async def _figures(
    request: Request,
    backend: Reading,
    since: _When = None,
    until: _When = None,
    asset: Scope = "",
    first_look: Annotated[bool, Query(description=_FIRST_LOOK)] = False,
) -> Figures:
    """Work in a thread, which stops at its next step once the caller has gone."""

    def go_on(*_: object) -> None:
        if from_thread.run(request.is_disconnected):
            raise ClientDisconnect

    return await run_in_threadpool(_report, backend, since, until, asset, go_on, first_look)


def _report(
    backend: Backend,
    since: str | None,
    until: str | None,
    asset: str,
    progress: Progress,
    first_look: bool,
) -> Figures:
    # Polars is large, and many a server is never asked for a report.
    from situate.reports.alarms import history, of_store

    settings = backend.settings
    zone = Layouts.of(backend.store).zone(settings)
    try:
        start, end = (as_moment(one, zone) if one else None for one in (since, until))
    except ValueError as error:
        raise SituateError(f"since or until: {error}") from None
    selection = history.Selection(start, end, asset)
    asked = history.Request(
        settings.policy, zone, selection, Listener.of(settings), progress, first_look
    )
    return of_store.report_of_store(backend.store, asked)


Report = Annotated[Figures, Depends(_figures)]


@router.get("")
def read_report(figures: Report) -> Json[Figures]:
    """What `situate report --json` prints."""
    return Json(figures)


@router.get("/page", response_class=HTMLResponse)
def read_report_page(figures: Report) -> Response:
    """The same report as one HTML file, with no script and nothing to fetch."""
    headers = {
        "Content-Security-Policy": f"sandbox; {REPORT_POLICY}; frame-ancestors 'none'",
        "Content-Disposition": 'attachment; filename="alarm-report.html"',
        "X-Content-Type-Options": "nosniff",
        "Situate-Unfinished": str("unfinished" in figures).lower(),
    }
    return HTMLResponse(render_page(figures), headers=headers)
