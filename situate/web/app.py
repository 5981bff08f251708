"""Puts the routes, the console and the guard together."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema
from starlette.requests import ClientDisconnect

from agent.errors import SituateError
from agent.events import EVENT_TYPES
from agent.values import clean
from situate.service import Service
from situate.web import probes
from situate.web.answers import Json
from situate.web.backend import Backend, identify
from situate.web.console import add_console
from situate.web.guard import Guard, host_names
from situate.web.routes import (
    alarms,
    audit,
    cases,
    decisions,
    defects,
    events,
    kinds,
    modes,
    report,
    review,
    session,
    uploads,
    upsets,
)
from store.audit.auditor import NotFound
from store.audit.damage import Damaged
from store.db.database import StoreUnavailable
from streams.processing.batcher import Busy


class Error(BaseModel):
    detail: str


class Damage(Error):
    problems: list[str] = Field(description="What is broken among the rows behind this.")


_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Error, "description": "The request is refused."},
    "424": {"model": Damage, "description": "Stored rows are too damaged to show."},
    "503": {"model": Error, "description": "The store is down or busy. A retry is safe."},
}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Add the event schemas. Routes parse events by hand, so one bad event stops no other."""
        document = super().openapi()
        schemas = document["components"]["schemas"]
        if "Event" not in schemas:
            kinds, found = models_json_schema(
                [(kind, "validation") for kind in EVENT_TYPES.values()],
                ref_template="#/components/schemas/{model}Event",
            )
            schemas |= {f"{name}Event": schema for name, schema in found["$defs"].items()}
            schemas["Event"] = {"anyOf": list(kinds.values())}
        return document


def create_app(service: Service, banner: str | None = None) -> FastAPI:
    backend, settings = Backend(service, banner), service.settings

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with backend.uploads:
            yield
        await backend.batcher.close()

    # FastAPI's documentation pages are off, because they load from a CDN.
    app = _App(title="Situate", version="1", docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.backend = backend
    app.include_router(probes.router)
    parts = (events, decisions, modes, review, audit, cases, session)
    for part in (*parts, alarms, kinds, uploads, report, upsets, defects):
        app.include_router(
            part.router, prefix="/api/v1", dependencies=[identify], responses=_ERRORS
        )
    add_console(app)
    for error in (SituateError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(error, _refuse)
    names = host_names([*settings.allowed_hosts, settings.public_url])
    app.add_middleware(Guard, names=names, any_address=bool(backend.tokens))
    return app


def _name_at(location: Sequence[str | int]) -> str:
    """The location of a repeated parameter ends in its position, which names nothing."""
    return [part for part in location if isinstance(part, str)][-1]


async def _refuse(_: Request, error: Exception) -> Response:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        problems = ((_name_at(found["loc"]), found["msg"]) for found in error.errors())
        detail = "; ".join(f"{name}: {why.removeprefix('Value error, ')}" for name, why in problems)
    if isinstance(error, Damaged):
        return Json({"detail": clean(detail), "problems": list(map(clean, error.problems))}, 424)
    if isinstance(error, StoreUnavailable | Busy):
        response = Json({"detail": detail}, 503)
        response.headers["Retry-After"] = "1"
        return response
    return Json({"detail": clean(detail)}, 404 if isinstance(error, NotFound) else 400)
