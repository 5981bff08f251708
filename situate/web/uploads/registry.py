"""Holds each upload from its first byte until it is taken, removed or forgotten."""

import asyncio
import logging
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from fastapi import HTTPException

from agent.errors import SituateError
from situate.app.layouts import Layouts
from situate.service import Service
from situate.web.uploads import shapes
from situate.web.uploads.form_advice import for_the_form
from situate.web.uploads.opening import Order
from situate.wiring import make_processor
from streams.runtime.duties import why
from streams.sources.files.formats.spool import Spool
from streams.sources.files.history import overlap_of, take_history
from streams.sources.files.reader import EventFile

log = logging.getLogger(__name__)

MOST_LOGS, MOST_FILES = 12, 500
KEPT_SECONDS = 3600
# A lock is not fair, so the taking pauses after each batch to let live events have it.
_PAUSE = 0.01


@dataclass
class Upload:
    status: shapes.Upload
    spools: list[Spool]
    owner: str | None
    touched: float = field(default_factory=time.monotonic)
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)
    order: Order | None = None
    """How it was last asked to be taken."""

    @property
    def is_busy(self) -> bool:
        return self.status.state in ("queued", "taking")

    def close(self) -> None:
        while self.spools:
            self.spools.pop().close()


class UploadRegistry:
    """Any thread may call it. Logs are taken one at a time, in the order asked."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._uploads: dict[str, Upload] = {}
        self._lock = threading.RLock()
        self._taker = ThreadPoolExecutor(1, "uploads")
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._sweep, name="uploads-sweeper", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        """Stop after the batch in hand, and free every file."""
        self._closing.set()
        self._taker.shutdown(cancel_futures=True)
        with self._lock:
            while self._uploads:
                self._uploads.popitem()[1].close()

    def check_room(self, part_of: Upload | None = None) -> None:
        with self._lock:
            waiting = [len(one.spools) for one in self._uploads.values() if one.spools]
        if part_of and (part_of.status.state, part_of.status.purpose) != ("waiting", "log"):
            raise HTTPException(409, f"no file can be added to {part_of.status.name} now")
        if sum(waiting) >= MOST_FILES:
            raise HTTPException(429, f"{MOST_FILES} files are waiting already; take those first")
        if len(waiting) >= MOST_LOGS and not part_of:
            raise HTTPException(
                429, f"{MOST_LOGS} files are waiting already; take or remove one of them first"
            )

    def add(self, spool: Spool, purpose: Literal["log", "outages"], owner: str | None) -> Upload:
        id = secrets.token_hex(12)
        status = shapes.Upload(id=id, name=spool.name, size=spool.size, purpose=purpose)
        with self._lock:
            self.check_room()
            self._uploads[id] = Upload(status, [spool], owner)
            return self._uploads[id]

    def add_part(self, spool: Spool, upload: Upload) -> Upload:
        with self._lock:
            self.check_room(self.find(upload.status.id, upload.owner))
            upload.spools.append(spool)
            upload.status.name = f"{upload.spools[0].name} and {upload.status.files:,} more"
            upload.status.files += 1
            upload.status.size += spool.size
        return upload

    def of(self, owner: str | None) -> list[Upload]:
        return [one for one in self._all() if one.owner == owner]

    def find(self, id: str, owner: str | None) -> Upload:
        with self._lock:
            if not (upload := self._uploads.get(id)) or upload.owner != owner:
                raise HTTPException(404, "the server no longer has that file; send it again")
            upload.touched = time.monotonic()
            return upload

    def order(self, upload: Upload, corrections: shapes.Corrections) -> Order:
        if upload.status.state == "taken":
            raise HTTPException(409, f"{upload.status.name} has been taken already")
        outages = None
        if corrections.outages:
            outages = self.find(corrections.outages, upload.owner).spools[0]
        settings, layouts = self._service.settings, Layouts.of(self._service.store)
        return Order(tuple(upload.spools), outages, corrections, settings, layouts)

    def take(self, upload: Upload, corrections: shapes.Corrections, anyway: bool = False) -> None:
        """Start to take it. Asking again in the same words does nothing, unless it failed."""
        # A log that is still being taken is not all in the store, so the look must come after it.
        looks_later = not anyway and any(one.is_busy for one in self._all())
        if not (anyway or looks_later) and upload.status.state in ("waiting", "failed"):
            with suppress(SituateError):  # The taking says what is wrong with the file.
                if clash := self._clash(self.order(upload, corrections).open_log()):
                    raise HTTPException(409, clash)
        with self._lock:
            if upload.order and upload.status.state != "failed":
                if upload.order.corrections != corrections:
                    name = upload.status.name
                    raise HTTPException(409, f"{name} was already taken with other choices")
                return
            upload.order = self.order(upload, corrections)
            fresh = upload.status.model_dump(include={"id", "name", "size", "files", "purpose"})
            upload.status = shapes.Upload(**fresh, state="queued")
            self._taker.submit(self._take, upload, upload.order, looks_later)

    def remove(self, upload: Upload) -> None:
        with self._lock:
            if self._is_in_use(upload):
                raise HTTPException(409, f"{upload.status.name} is being taken")
            self._uploads.pop(upload.status.id, None)
            upload.close()

    def forget_old(self) -> None:
        with self._lock:
            for upload in list(self._uploads.values()):
                if time.monotonic() - upload.touched > KEPT_SECONDS and not self._is_in_use(upload):
                    self.remove(upload)

    def _all(self) -> list[Upload]:
        with self._lock:
            return list(self._uploads.values())

    def _clash(self, file: EventFile) -> str | None:
        found = overlap_of(self._service.store, file)
        return f"{found.warning()}; take that back, or take this anyway" if found.clashes else None

    def _sweep(self) -> None:
        while not self._closing.wait(60):
            self.forget_old()

    def _is_in_use(self, upload: Upload) -> bool:
        orders = (one.order for one in self._uploads.values() if one.is_busy and one.order)
        return any({*upload.spools} & {*order.files, order.outages} for order in orders)

    def _take(self, upload: Upload, order: Order, looks: bool) -> None:
        status = upload.status
        status.state = "taking"
        try:
            file = order.open_log()
            if looks and (clash := self._clash(file)):
                raise SituateError(clash)
            order.remember(self._service.store, file)
            self._take_batches(upload, order, file)
        except Exception as error:
            if not isinstance(error, SituateError):
                log.exception("taking %s failed", status.name)
            status.problem, status.state = for_the_form(why(error)), "failed"
        else:
            with self._lock:
                upload.close()
                upload.order = replace(order)  # Its tables are let go.
                status.done, status.state = 1, "taken"
                outages = self._uploads.get(order.corrections.outages or "")
                if outages and not self._is_in_use(outages):
                    self.remove(outages)
        upload.touched = time.monotonic()

    def _take_batches(self, upload: Upload, order: Order, file: EventFile) -> None:
        # The service's own processor is live: it would page, and count history in the metrics.
        processor = make_processor(
            order.settings, self._service.store, live=False, background_refits=True
        )
        status = upload.status
        for outcome, done in take_history(processor, file, order.open_outages(file), upload.owner):
            status.import_id = processor.importing.id if processor.importing else None
            new = sum(decision.revision == 0 for decision in outcome.made) + outcome.alarms_restored
            status.alarms += new
            status.repeats += len(outcome.answers) - new
            status.bad_rows += len(outcome.rejects)
            status.done = max(done, status.done)
            if self._closing.wait(_PAUSE):
                log.warning("%s was only partly taken; upload it again to finish", status.name)
                raise SituateError("the server is stopping")
