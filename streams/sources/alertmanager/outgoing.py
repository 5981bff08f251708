from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from agent.canonical import show_time
from agent.values import Fields
from streams.delivery.channels import Channel, PageUpdate
from streams.sources.alertmanager import OWN_LABEL
from streams.sources.alertmanager.api import base_address, endpoint

# If Situate dies, Alertmanager keeps its alerts firing for this long.
_VALID_FOR = timedelta(hours=1)
# A resolution is backdated, as Alertmanager prefers the old end to one that is still ahead.
_CLOCK_SKEW = timedelta(seconds=5)
_SUMMARY_CHARACTERS = 2_000
_LABEL_CHARACTERS = 1_000


class Alertmanager(Channel):
    kind, batch, holds_alerts = "alertmanager", 64, True

    def __init__(self, url: str, console_url: str, passed_labels: Sequence[str] = ()) -> None:
        base = base_address(url)
        super().__init__(str(base), console_url)
        self._api = endpoint(base, "alerts")
        self._passed_labels = passed_labels

    def send(self, updates: Sequence[PageUpdate]) -> None:
        now = datetime.now(UTC)
        self._post(self._api, [self._alert(update, now) for update in updates])

    def _passed_on(self, fields: Fields) -> dict[str, str]:
        found = {name: fields[name] for name in self._passed_labels if name in fields}
        return {
            name: ",".join(map(str, value if isinstance(value, list) else [value]))[
                :_LABEL_CHARACTERS
            ]
            for name, value in found.items()
        }

    def _alert(self, update: PageUpdate, now: datetime) -> dict[str, Any]:
        decision = update.decision
        end = now + _VALID_FOR if update.firing else now - _CLOCK_SKEW
        start = min(decision.decided_at, now, end)
        return {
            # Labels are an alert's identity, so only a new action makes it a new alert.
            "labels": {
                **self._passed_on(update.fields),
                "alertname": "SituateIncident",
                OWN_LABEL: decision.incident,
                "asset": decision.asset,
                "action": decision.action,
                "severity": "critical" if decision.action == "alert" else "warning",
            },
            "annotations": {
                "summary": decision.text[:_SUMMARY_CHARACTERS],
                "mode": decision.mode,
                "label": decision.label or "",
                "reason": decision.reason,
                "time": show_time(decision.time),
            },
            "startsAt": show_time(start),
            "endsAt": show_time(end),
            "generatorURL": self._link(decision),
        }
