"""What the store shows to be wrong with paging, in words for the console and the command line."""

from collections.abc import Container
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.amounts import counted
from situate.settings import Settings
from store.db.database import Connection
from store.delivery import alerts, pages, recipients
from store.delivery.alerts import OpenAlert
from store.delivery.pages import StuckPages
from store.delivery.recipients import Health

_LATE = timedelta(minutes=2)


class Troubles(NamedTuple):
    stuck: dict[str, StuckPages]
    stale: list[OpenAlert]
    """The open incidents whose source has stopped repeating them."""
    left_out: str | None
    unreached: list[Health]
    """The destinations of messages that are failing, or whose news is overdue."""

    def without(self, destinations: Container[str]) -> "Troubles":
        return self._replace(
            stuck={name: one for name, one in self.stuck.items() if name not in destinations},
            unreached=[one for one in self.unreached if one.name not in destinations],
        )

    def sentences(self) -> list[str]:
        found = [
            f"{_many(stuck.total, 'page')} stuck for {name}, such as {stuck.oldest[0].decision}: "
            f"{stuck.oldest[0].problem}. See `situate destinations`."
            for name, stuck in self.stuck.items()
        ]
        found += [
            f"Messages are not reaching {one.name}: {one.place.problem or 'nothing sends them'}. "
            "See `situate destinations`."
            for one in self.unreached
        ]
        if self.stale:
            first = self.stale[0]
            found.append(
                f"{_many(len(self.stale), 'open incident')} no longer repeated by Alertmanager, "
                f"such as {first.incident} on {first.asset}. Clear any that has ended. "
                "See `situate destinations`."
            )
        if self.left_out:
            found.append(f"{self.left_out}. See `situate rejects`.")
        return found


def find_troubles(connection: Connection, settings: Settings, now: datetime) -> Troubles:
    return Troubles(
        pages.stuck(connection),
        alerts.open_alerts(connection, now - timedelta(hours=settings.alertmanager_stale_hours)),
        alerts.last_left_out(connection),
        [
            one
            for one in recipients.health(connection)
            if one.place.problem or one.overdue(now) > _LATE
        ],
    )


def _many(count: int, noun: str) -> str:
    return f"{counted(count, noun)} {'is' if count == 1 else 'are'}"
