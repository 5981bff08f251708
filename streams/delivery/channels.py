"""Channels, each of which sends pages to one receiver over HTTP."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import ClassVar, NamedTuple
from urllib.parse import quote

import httpx

from agent.canonical import digest, show_time
from agent.decisions import Decision
from agent.errors import SituateError
from agent.values import Fields, clean

_TIMEOUT_SECONDS = 10


class Undelivered(SituateError):
    def __init__(self, problem: str, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after
        """The seconds that the destination asked for, or 0."""


class Unreachable(Undelivered):
    """The destination seems to take nothing at present."""


class Refused(Undelivered):
    """The destination objects to this message, and may well take the next."""


class PageUpdate(NamedTuple):
    """A page that is to fire, or else to be resolved."""

    decision: Decision
    firing: bool
    fields: Fields


def describe_answer(response: httpx.Response) -> str:
    """Say what a failed request was answered. An address's path may be secret, so none is shown."""
    said = clean(f"it answered {response.status_code} {response.reason_phrase[:60]}".rstrip())
    if not response.next_request:
        return said
    asked, target = response.url, response.next_request.url
    place = f"{target.scheme}://{target.netloc.decode()}"
    if (target.scheme, target.netloc) == (asked.scheme, asked.netloc):
        place = "another path on the same host"
    return f"{said}: the address redirects to {place}; set the final address instead"


def _retry_after(response: httpx.Response) -> float:
    """Read the header, which is a number of seconds or else a date by the receiver's clock."""
    asked = response.headers.get("Retry-After", "").strip()
    if asked.isascii() and asked.isdigit():
        return float(asked)
    until, now = _http_date(asked), _http_date(response.headers.get("Date", ""))
    return max(0, until - (now or time.time())) if until else 0


def _http_date(text: str) -> float | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def parse_address(url: str) -> httpx.URL:
    try:
        return httpx.URL(url)
    except httpx.InvalidURL as error:
        raise SituateError(f"an address for alerts cannot be used: {error}") from None


class Endpoint:
    """An address that takes JSON."""

    kind: ClassVar[str]

    def __init__(self, url: str, console_url: str) -> None:
        self._url = parse_address(url)
        self.console_url = console_url
        self._client = httpx.Client(timeout=_TIMEOUT_SECONDS)
        # Hash the path and query: they may be secret, and the name is stored, logged and exported.
        self.name = f"{self.kind}@{self._url.netloc.decode()}"
        if path := self._url.raw_path.decode().strip("/"):
            self.name += f"/{digest(path)[:8]}"

    def close(self) -> None:
        self._client.close()

    def _post(
        self, url: httpx.URL, body: object, headers: dict[str, str] | None = None
    ) -> httpx.Response:
        try:
            response = self._client.post(url, json=body, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Unreachable(f"no answer: {error or type(error).__name__}") from None
        if not response.is_success:
            failure = Refused if response.status_code in (400, 409, 413, 422) else Unreachable
            raise failure(describe_answer(response), _retry_after(response))
        return response


class Channel(Endpoint, ABC):
    batch: ClassVar[int]
    """The most updates in one request."""
    holds_alerts: ClassVar[bool]
    """Whether the receiver holds alerts, notifies in its own time, and forgets on a restart."""

    @abstractmethod
    def send(self, updates: Sequence[PageUpdate]) -> None: ...

    def _link(self, decision: Decision) -> str:
        incident = quote(decision.incident, safe="")
        console = self.console_url.rstrip("/")
        return f"{console}/#/audit?incident={incident}&revision={decision.revision}"


class Webhook(Channel):
    kind, batch, holds_alerts = "webhook", 1, False

    def send(self, updates: Sequence[PageUpdate]) -> None:
        for update in updates:
            status = "firing" if update.firing else "resolved"
            body = {
                "status": status,
                "url": self._link(update.decision),
                "decision": update.decision.to_dict(),
            }
            key = digest([status, update.decision.id, show_time(update.decision.decided_at)])[:32]
            self._post(self._url, body, {"Idempotency-Key": key})
