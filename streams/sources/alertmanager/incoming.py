"""Turn the body of Alertmanager's webhook into ongoing incidents and clears.

To Alertmanager an alert is its labels, so they make its key. The group, the receiver and the
annotations all vary between notifications of one firing, so none of them is part of an
incident's id. `agent.episodes.firings` says which incident a notification is about.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from agent import limits
from agent.canonical import digest, show_time
from agent.episodes.firings import AlertHistory, Listing, Placement, place_firing, place_resolution
from agent.errors import SituateError
from agent.events import describe
from agent.faults import Origin
from agent.values import Time
from store.delivery.alerts import KEY_PREFIX
from streams.records import Record, bad_record, coming_from, read_record
from streams.sources.alertmanager import OWN_LABEL

SOURCE = "alertmanager"
NO_ASSET = "unassigned"
_ORIGIN = Origin.named(SOURCE)
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TIME = TypeAdapter[datetime](Time)


class Known(NamedTuple):
    """What is known of a notification's alerts, by their keys."""

    histories: Mapping[str, AlertHistory]
    listings: Mapping[str, Listing]
    now: datetime


@dataclass(frozen=True)
class AlertMapping:
    asset_labels: Sequence[str]
    text: Sequence[str]


class _Group(BaseModel):
    alerts: list[Any]
    truncated: int = Field(default=0, ge=0, alias="truncatedAlerts")
    key: str = Field(default="", alias="groupKey")


class _Alert(BaseModel):
    status: Literal["firing", "resolved"]
    labels: dict[str, str] = Field(min_length=1)
    annotations: dict[str, str] | None = None
    start: Time = Field(alias="startsAt")
    # This is year 1 while the alert fires, so it is parsed only once the alert is resolved.
    end: Any = Field(default=None, alias="endsAt")

    @cached_property
    def key(self) -> str:
        return alert_key(self.labels)

    def place(self, known: Known) -> Placement:
        history = known.histories.get(self.key)
        if self.status == "firing":
            listing = known.listings.get(self.key, "unknown")
            return place_firing(self.start, history, listing, known.now)
        try:
            end = _TIME.validate_python(self.end, context=UTC)
        except ValidationError:
            end = self.start  # Its clear is rejected, with the reason.
        return place_resolution(self.start, end, history, known.now)


class Notification:
    """One group's alerts. A bad alert becomes a bad record and stops no other."""

    def __init__(self, alerts: Sequence[Any]) -> None:
        self._alerts: dict[int, _Alert] = {}
        self._bad: list[Record] = []
        for position, raw in enumerate(alerts, start=1):
            try:
                alert = _Alert.model_validate(raw)
            except ValidationError as error:
                problem = describe(error)
                self._bad.append(bad_record({"alert": raw}, SOURCE, position, "invalid", problem))
                continue
            if OWN_LABEL not in alert.labels:
                self._alerts[position] = alert

    @classmethod
    def parse(cls, body: bytes) -> Self:
        try:
            group = _Group.model_validate_json(body)
        except ValidationError as error:
            raise SituateError(f"not an Alertmanager webhook: {describe(error)}") from None
        notification = cls(group.alerts)
        if group.truncated:
            notification._bad.append(_truncation(group))
        return notification

    def keys(self) -> set[str]:
        return {alert.key for alert in self._alerts.values()}

    def firing(self) -> dict[str, datetime]:
        """Return the start of each firing alert, by its key."""
        return {one.key: one.start for one in self._alerts.values() if one.status == "firing"}

    def records(self, mapping: AlertMapping, known: Known | None = None) -> list[Record]:
        known = known or Known({}, {}, datetime.now(UTC))
        good = [
            replace(read_record(event, SOURCE, position), first_stands=True)
            for position, alert in self._alerts.items()
            for event in _events(alert, mapping, known)
        ]
        return sorted(coming_from(_ORIGIN, good + self._bad), key=lambda record: record.position)


def alert_key(labels: Mapping[str, str]) -> str:
    return f"{KEY_PREFIX}{digest(labels)[:16]}"


def oversize(limit: int, now: datetime) -> Record:
    """Return the record of a group that was too large to read. An hour's groups share one."""
    record = bad_record(
        {"limit": limit, "hour": f"{now:%Y-%m-%dT%H}Z"},
        SOURCE,
        1,
        "truncated",
        f"Alertmanager sent a group of over {limit:,} bytes, so none of its alerts was judged; "
        "add labels to the route's group_by, or raise max_alert_group_bytes",
    )
    return replace(record, origin=_ORIGIN)


def _events(alert: _Alert, mapping: AlertMapping, known: Known) -> Iterator[dict[str, Any]]:
    key, (start, ends_it) = alert.key, alert.place(known)
    if start is None:
        # Repeat the stored incident, so that the sender is answered with its decision.
        incident = known.histories[key].incident.model_dump(mode="json")
    else:
        # A new firing proves that earlier ones ended, even if their resolution never came.
        yield {"type": "clear", "time": show_time(start), "key": key}
        incident = {
            "id": _incident_id(key, start),
            "key": key,
            "time": show_time(start),
            "asset": _asset(alert.labels, mapping.asset_labels),
            "text": _text(alert, mapping.text),
            "fields": _other_annotations(alert, mapping.text) | alert.labels,
            "ongoing": True,
        }
    yield incident
    if alert.status == "resolved":
        named = {"incident": incident["id"]} if ends_it else {}
        yield {"type": "clear", "time": alert.end, **named, "key": key}


def _incident_id(key: str, start: datetime) -> str:
    return f"{key}-{start:%Y%m%dT%H%M%S.%f}Z"


def _first(values: Mapping[str, str], choices: str) -> str:
    present = (values.get(name.strip(), "").strip() for name in choices.split("|"))
    return next(filter(None, present), "")


def _asset(labels: Mapping[str, str], levels: Sequence[str]) -> str:
    parts = (_first(labels, level).strip("/ ") for level in levels)
    return "/".join(filter(None, parts)) or NO_ASSET


def _text(alert: _Alert, names: Sequence[str]) -> str:
    values = alert.labels | (alert.annotations or {})
    # As one word, "FireDetected" would slip past a rule about "fire".
    values["alertname"] = _WORD_START.sub(" ", values.get("alertname", ""))
    parts = dict.fromkeys(filter(None, (_first(values, name) for name in names)))
    text = "\n".join(parts) or " ".join(f"{name}={value}" for name, value in alert.labels.items())
    return text[: limits.TEXT_CHARACTERS]


def _other_annotations(alert: _Alert, in_text: Sequence[str]) -> dict[str, str]:
    """Return the annotations not in the text, so that `never_quiet` rules see them as fields."""
    text = _text(alert, in_text)
    most = limits.TEXT_CHARACTERS
    annotations = (alert.annotations or {}).items()
    return {name: value[:most] for name, value in annotations if value.strip() not in text}


def _truncation(group: _Group) -> Record:
    return bad_record(
        {"groupKey": group.key, "truncatedAlerts": group.truncated},
        SOURCE,
        len(group.alerts) + 1,
        "truncated",
        f"Alertmanager left {group.truncated:,} of this group's alerts out, so they were not "
        "judged; set max_alerts to 0 on its webhook",
    )
