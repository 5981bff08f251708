"""Situate's own incidents, which say that it has lost sight of part of the plant."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from agent.canonical import show_time
from agent.events import Clear, Incident
from agent.limits import PATH_CHARACTERS

FAULT_FIELD = "situate_fault"
"""An incident with this field can never go quiet, whatever the cases and rulings say."""
FAULT_RULE = "Situate's own warning that it has lost sight of the plant"
HAZARD_FIELD = "situate_hazard"
"""The `never_quiet` rule that an unreadable record meets."""
UNREAD = "situate-unread"
_QUOTED_CHARACTERS = 500

Health = Literal["up", "connecting", "silent", "down", "stopped"]


def fault(time: datetime, asset: str, key: str, text: str, **details: str) -> Incident:
    """Return an incident that stays open until `mended` with the same asset and key."""
    fields = {FAULT_FIELD: True, **details}
    return Incident(time=time, asset=asset, text=text, key=key, ongoing=True, fields=fields)


def mended(time: datetime, asset: str, key: str) -> Clear:
    return Clear(time=time, asset=asset, key=key)


class Origin(NamedTuple):
    """A live way in, and the asset of the incident that says that it cannot be read."""

    name: str
    asset: str

    @classmethod
    def named(cls, name: str) -> "Origin":
        return cls(name, f"situate/sources/{name}"[:PATH_CHARACTERS])


class Watched(NamedTuple):
    """A source's name, and when and where its own incident is raised."""

    name: str
    asset: str
    down_seconds: float
    silent_seconds: float | None


class SourceState(NamedTuple):
    """What is known of a live source. A new one counts as working and heard when it is added."""

    name: str
    kind: str
    address: str
    asset: str  # Where its own incident is raised.
    down_seconds: float
    silent_seconds: float | None
    connected: bool
    stopped: bool  # Whether a person ended it on purpose.
    working_at: datetime
    heard_at: datetime
    records: int
    problem: str | None
    warning: str | None
    holder: str | None  # The process that has its lease.

    def health(self, now: datetime) -> Health:
        if self.stopped:
            return "stopped"
        if self.is_lost(now):
            return "down"
        if self.silent_seconds and now - self.heard_at > timedelta(seconds=self.silent_seconds):
            return "silent"
        return "up" if self.connected and self.holder else "connecting"

    def is_lost(self, now: datetime) -> bool:
        return now - self.working_at > timedelta(seconds=self.down_seconds)

    def trouble(self, now: datetime) -> str | None:
        """Say why the source is down or silent, or return None if it is neither."""
        match self.health(now):
            case "down":
                return f"has been down since {_to_the_second(self.working_at)}: {self._cause()}"
            case "silent":
                return f"has sent nothing since {_to_the_second(self.heard_at)}"
        return None

    def _cause(self) -> str:
        if self.problem:
            return self.problem
        if self.holder:
            return "its reader is making no progress"
        forget = f"situate sources --forget {self.name}"
        return f"no server reads it. If it is gone for good, run `{forget}`"

    def fault(self, now: datetime) -> Incident:
        """The cause is a field and not part of the text, so that every outage is of one kind."""
        text = f"Situate's source {self.name} is {self.health(now)}, so alarms may be missed"
        return fault(now, self.asset, source_key(self.name), text, cause=f"It {self.trouble(now)}")


def gap(time: datetime, source: Watched, cause: str) -> Incident:
    """Return a one-off incident for input that a source has missed for good, or may have."""
    text = f"Situate's source {source.name} has a gap, so alarms may have been missed"
    fields = {FAULT_FIELD: True, "cause": cause}
    return Incident(time=time, asset=source.asset, text=text, fields=fields)


def unread(time: datetime, origin: Origin, words: str, cause: str, hazard: str | None) -> Incident:
    """Return the incident that quotes a live record which Situate could not use."""
    quote = " ".join(words[: 10 * _QUOTED_CHARACTERS].split()) or "(nothing)"
    quote = quote if len(quote) <= _QUOTED_CHARACTERS else f"{quote[:_QUOTED_CHARACTERS]}..."
    which = f", which has {hazard}" if hazard else ""
    text = f"Situate cannot use this from {origin.name}{which}: {quote}"
    details = {"cause": cause[: 4 * _QUOTED_CHARACTERS]} | (
        {HAZARD_FIELD: hazard} if hazard else {}
    )
    return fault(time, origin.asset, unread_key(origin.name), text, **details)


def unread_key(name: str) -> str:
    return f"{UNREAD}/{name}"


def source_key(name: str) -> str:
    return f"situate-source:{name}"


def _to_the_second(time: datetime) -> str:
    return show_time(time.replace(microsecond=0))
