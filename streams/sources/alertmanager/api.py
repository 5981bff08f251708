"""Ask Alertmanagers which alerts are firing. An answer is whole, or else it is an error."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import httpx
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from agent.canonical import digest
from agent.errors import SituateError
from streams.delivery.channels import describe_answer, parse_address
from streams.sources.alertmanager import OWN_LABEL
from streams.sources.alertmanager.incoming import alert_key

_EVERY_ALERT = dict.fromkeys(("active", "silenced", "inhibited", "unprocessed"), "true")
_NOT_OUR_OWN = {"filter": f'{OWN_LABEL}=""'}


class NoListing(SituateError):
    """An Alertmanager gave no answer that can be relied on."""


class _Cluster(BaseModel):
    status: str


class _Status(BaseModel):
    started: str = Field(alias="uptime", min_length=1)
    cluster: _Cluster


class _State(BaseModel):
    state: str


class ListedAlert(BaseModel):
    labels: dict[str, str]
    annotations: dict[str, str] | None = None
    start: str = Field(alias="startsAt")
    status: _State

    @property
    def is_muted(self) -> bool:
        return self.status.state != "active"

    def as_notified(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True) | {"status": "firing"}


_ALERTS = TypeAdapter(list[ListedAlert])


class AlertList(NamedTuple):
    run: str
    """This changes whenever one of the Alertmanagers restarts, and so forgets its alerts."""
    firing: dict[str, ListedAlert]


def base_address(url: str) -> httpx.URL:
    address = parse_address(url)
    return address.copy_with(path=address.path.rstrip("/").removesuffix("/api/v2/alerts"))


def endpoint(base: httpx.URL, name: str) -> httpx.URL:
    return base.copy_with(path=f"{base.path.rstrip('/')}/api/v2/{name}")


class Peers:
    """All the Alertmanagers that are configured. An alert is firing if any of them lists it."""

    def __init__(self, urls: Sequence[str]) -> None:
        self._bases = [base_address(url) for url in urls]
        self._client = httpx.Client()

    def list_alerts(self, timeout: float = 10) -> AlertList:
        starts: set[str] = set()
        firing: dict[str, ListedAlert] = {}
        for base in self._bases:
            try:
                started, alerts = self._ask(base, timeout)
            except NoListing as error:
                raise NoListing(f"cannot list {base.netloc.decode()}'s alerts: {error}") from None
            starts.add(f"{base.netloc.decode()} {started}")
            firing |= {alert_key(alert.labels): alert for alert in alerts}
        return AlertList(digest(sorted(starts))[:16], firing)

    def _ask(self, base: httpx.URL, timeout: float) -> tuple[str, list[ListedAlert]]:
        status = endpoint(base, "status")
        query = endpoint(base, "alerts").copy_merge_params(_EVERY_ALERT | _NOT_OUR_OWN)
        try:
            before = _Status.model_validate_json(self._get(status, timeout))
            alerts = _ALERTS.validate_json(self._get(query, timeout))
            after = _Status.model_validate_json(self._get(status, timeout))
        except ValidationError:
            raise NoListing("its answer is cut short, or is not Alertmanager's") from None
        if before.started != after.started or before.cluster.status == "settling":
            raise NoListing("it has only just started")
        return before.started, alerts

    def _get(self, url: httpx.URL, timeout: float) -> bytes:
        try:
            response = self._client.get(url, timeout=timeout)
        except httpx.HTTPError as error:
            raise NoListing(f"no answer: {error or type(error).__name__}") from None
        if response.status_code != httpx.codes.OK:
            raise NoListing(describe_answer(response))
        return response.content

    def close(self) -> None:
        self._client.close()
