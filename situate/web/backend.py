"""What the routes work with, and the dependencies that hand it to a caller with the right role."""

import threading
from functools import cache, partial
from typing import Annotated

from fastapi import Depends, Request
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from agent.priority_choice import EVERY_LEVEL, Levels
from situate.app.asset_tree import AssetTree
from situate.app.held_quiet import HeldQuiet
from situate.embedding import open_search
from situate.service import Service
from situate.web.access import Caller, Tokens
from situate.web.uploads.registry import UploadRegistry
from store.audit.auditor import Auditor
from store.queries.review_queue import Waiting, queue_at
from store.queries.similar_notes import SimilarNotes
from streams.processing.batcher import Batcher


class Backend:
    def __init__(self, service: Service, banner: str | None) -> None:
        self.service, self.banner = service, banner
        self.settings, self.store, self.processor = (
            service.settings,
            service.store,
            service.processor,
        )
        self.tokens = Tokens(self.settings.tokens)
        self.batcher = Batcher(self.processor.commit, self.processor.complete)
        self.uploads = UploadRegistry(service)
        self.stopping = threading.Event()
        """Set to end the live streams, which would otherwise keep the server from stopping."""
        self._start_afresh()

    def keep_up(self) -> None:
        """Forget what was read from the store, if a failover has since taken some of it away."""
        if self._rewinds != self.processor.rewinds:
            self._start_afresh()

    def _start_afresh(self) -> None:
        self._rewinds: int = self.processor.rewinds
        self.auditor = Auditor(self.store)
        self.searcher = open_search(self.store, self.settings)
        self.similar_notes = SimilarNotes(self.searcher)
        self.held_quiet = HeldQuiet(self.processor)
        self._reviews = cache(partial(queue_at, self.processor.policy))
        self.assets = AssetTree(self.store)

    def to_review(self, limit: int, levels: Levels = EVERY_LEVEL) -> Waiting:
        processor = self.processor
        return self._reviews(levels).first(self.store, processor.rulebook(), processor.now(), limit)


def backend_of(request: HTTPConnection) -> Backend:
    backend: Backend = request.app.state.backend
    backend.keep_up()
    return backend


class _Identify(HTTPBearer):
    """Identifies the caller. It extends HTTPBearer so that OpenAPI lists the scheme."""

    async def __call__(self, request: HTTPConnection) -> HTTPAuthorizationCredentials | None:
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        given = secret.strip() if scheme.lower() == "bearer" else None
        request.state.caller = backend_of(request).tokens.identify(given)
        return None


identify = Depends(_Identify(scheme_name="token"))
"""Every route of the API depends on this. Any token may read."""


def caller_of(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _reading(request: Request) -> Backend:
    return backend_of(request)


async def _operating(request: Request) -> Backend:
    caller_of(request).require("operate")
    return backend_of(request)


Reading = Annotated[Backend, Depends(_reading)]
Operating = Annotated[Backend, Depends(_operating)]
