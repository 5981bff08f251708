"""Where messages to people go."""

import re
from datetime import timedelta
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
from agent.messages.routes import Route
from agent.messages.timing import INTERVAL, REMIND_AFTER
from agent.policy import CommaSeparated
from agent.values import Scope
from situate.settings.alerts import split_addresses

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
    name: str | None = Field(default=None, pattern=r"^[\w.-]{1,60}$")
    scopes: Annotated[tuple[Scope, ...], CommaSeparated] = Field(default=("",), min_length=1)
    actions: Annotated[tuple[Literal["alert", "review"], ...], CommaSeparated] = Field(
        default=("alert", "review"), min_length=1
    )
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


class NotifySettings(BaseModel):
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

    @model_validator(mode="after")
    def _has_distinct_names(self) -> Self:
        names = [one.name for one in self.recipients]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"notify: two destinations are both {twice}; give each its own `name`")
        return self

    @property
    def recipients(self) -> list[Recipient]:
        tables = dict.fromkeys([*(Notify(url=url) for url in self.notify_urls), *self.notify])
        return [Recipient(one.destination, one.url, self._route(one)) for one in tables]

    def _route(self, one: Notify) -> Route:
        interval = self.notify_interval_seconds if one.interval is None else one.interval
        remind = self.remind_after_seconds if one.remind_after is None else one.remind_after
        spans = (timedelta(seconds=seconds) for seconds in (one.after, interval, remind))
        return Route(one.scopes, one.actions, *spans)
