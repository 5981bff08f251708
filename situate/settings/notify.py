"""Where messages to people go."""

import re
from datetime import time, timedelta, tzinfo
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    model_validator,
)

from agent.canonical import digest
from agent.messages.hours import read_hours
from agent.messages.routes import DIGEST_AT, INTERVAL, PATIENCE, REMIND_AFTER, Route
from agent.policy import CommaSeparated
from agent.priorities import PRIORITIES, Priority
from agent.values import Scope
from situate.settings.alerts import split_addresses
from situate.settings.group import SettingGroup

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9]{0,31})://.")
_SPAN = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhd]?)")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_DAY, _WEEK = 86_400, 7 * 86_400


def _address(url: SecretStr) -> SecretStr:
    text = url.get_secret_value().strip()
    if not (_SCHEME.match(text) and text.isprintable()):
        # The address is not shown, since it may hold a password.
        raise ValueError("must be an Apprise address, such as ntfys://ntfy.example.org/plant")
    if re.search(r" \w+://", text):
        raise ValueError("must be one address; put commas between several")
    return SecretStr(text)


def _seconds(span: object) -> float:
    """
    >>> _seconds("15m"), _seconds("1.5h"), _seconds(90)
    (900.0, 5400.0, 90.0)
    """
    if not (found := _SPAN.fullmatch(str(span).strip())):
        raise ValueError('must be a time such as "90s", "15m" or "4h"')
    return float(found[1]) * _SECONDS[found[2]]


def _at_most(seconds: int, words: str) -> AfterValidator:
    def check(given: float) -> float:
        if given > seconds:
            raise ValueError(f"must be at most {words}")
        return given

    return AfterValidator(check)


_Address = Annotated[SecretStr, AfterValidator(_address)]
_UpToADay = Annotated[float, BeforeValidator(_seconds), _at_most(_DAY, "a day")]
_UpToAWeek = Annotated[float, BeforeValidator(_seconds), _at_most(_WEEK, "a week")]


class Notify(BaseModel):
    """One `[[notify]]` table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    url: _Address
    name: str | None = Field(default=None, pattern=r"^[\w.-]+$", max_length=60)
    scopes: Annotated[tuple[Scope, ...], CommaSeparated] = Field(default=("",), min_length=1)
    actions: Annotated[tuple[Literal["alert", "review"], ...], CommaSeparated] = Field(
        default=("alert", "review"), min_length=1
    )
    priorities: Annotated[tuple[Priority, ...], CommaSeparated] = Field(PRIORITIES, min_length=1)
    hours: Annotated[str, AfterValidator(lambda text: read_hours(text) and text)] | None = None
    after: _UpToADay = 0
    interval: _UpToADay | None = None
    remind_after: _UpToAWeek | None = None

    @property
    def destination(self) -> str:
        """The name that is stored, logged and exported. Any part of an address may be secret."""
        url = self.url.get_secret_value()
        return f"message@{self.name or url.partition(':')[0].lower() + '/' + digest(url)[:8]}"


class Recipient(NamedTuple):
    name: str
    url: SecretStr
    route: Route
    hours: str | None = None


class NotifySettings(SettingGroup):
    notify_urls: Annotated[tuple[_Address, ...], BeforeValidator(split_addresses)] = Field(
        default=(), description="Apprise addresses that get messages about all episodes."
    )
    notify: tuple[Notify, ...] = Field(
        default=(), description="Destinations with choices of their own: docs/guides/messages.md."
    )
    notify_interval_seconds: float = Field(
        default=INTERVAL.total_seconds(),
        ge=0,
        le=_DAY,
        description="The least time between two messages to one destination, unless it is urgent.",
    )
    remind_after_seconds: float = Field(
        default=REMIND_AFTER.total_seconds(),
        ge=0,
        le=_WEEK,
        description="The time between reminders of what nobody has acknowledged. 0 means none.",
    )
    patience_seconds: float = Field(
        default=PATIENCE.total_seconds(),
        ge=0,
        le=_DAY,
        description="How long a familiar alarm may go on untold. With 0, all news interrupts.",
    )
    digest_at: Annotated[tuple[time, ...], CommaSeparated] = Field(
        default=DIGEST_AT, description="The local times at which what has waited is sent."
    )

    @model_validator(mode="after")
    def _has_distinct_names(self) -> Self:
        if self.patience_seconds and not self.digest_at:
            raise ValueError("digest_at: it may be empty only if patience_seconds is 0")
        names = [one.destination for one in self._tables]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"notify: two destinations are both {twice}; give each its own `name`")
        return self

    @property
    def _tables(self) -> list[Notify]:
        return list(dict.fromkeys([*(Notify(url=url) for url in self.notify_urls), *self.notify]))

    def recipients_in(self, zone: tzinfo) -> list[Recipient]:
        routes = {one: self._route(one, zone) for one in self._tables}
        others = {one: tuple(r for table, r in routes.items() if table != one) for one in routes}
        return [
            Recipient(one.destination, one.url, route._replace(others=others[one]), one.hours)
            for one, route in routes.items()
        ]

    def usual_route(self, zone: tzinfo) -> Route:
        """Return the choices of a destination that makes none of its own."""
        return Route(
            interval=timedelta(seconds=self.notify_interval_seconds),
            remind_after=timedelta(seconds=self.remind_after_seconds),
            patience=timedelta(seconds=self.patience_seconds),
            digest_at=self.digest_at,
            zone=zone,
        )

    def _route(self, one: Notify, zone: tzinfo) -> Route:
        own = one.model_dump(include={"scopes", "actions", "priorities"})
        spans = one.model_dump(include={"after", "interval", "remind_after"}, exclude_none=True)
        own |= {name: timedelta(seconds=seconds) for name, seconds in spans.items()}
        return self.usual_route(zone)._replace(
            hours=read_hours(one.hours) if one.hours else (), **own
        )
