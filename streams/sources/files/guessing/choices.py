"""The parts of a proposal. Each carries its reason, in words for the user."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from streams.sources.files.roles.mapping import Role, State
from streams.sources.files.times import DateOrder

Shape = Literal["changes", "alarms", "statuses", "records", "outages", "events"]
SHAPES: dict[Shape, str] = {
    "changes": "an alarm log with a row for each change",
    "alarms": "an alarm log with a row for each alarm",
    "statuses": "a log with no ends, so each row is a one-off alarm",
    "records": "a table of reports",
    "outages": "a list of outages",
    "events": "Situate's own events",
}


@dataclass(frozen=True)
class ColumnChoice:
    names: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class DefaultChoice:
    value: str
    reason: str


@dataclass(frozen=True)
class StateChoice:
    state: State
    rows: int
    reason: str

    def as_an_alarm(self) -> "StateChoice":
        """Return the choice for a log with a row for each alarm, where no row may be skipped."""
        return self if self.state == "clear" else replace(self, state="ongoing")


@dataclass(frozen=True)
class OrderChoice:
    order: DateOrder
    reason: str


@dataclass
class Guesses:
    """What is proposed beyond the mapping that the user gave."""

    shape: Shape
    columns: dict[Role, ColumnChoice] = field(default_factory=dict)
    defaults: dict[Role, DefaultChoice] = field(default_factory=dict)
    states: dict[str, StateChoice] = field(default_factory=dict)
    ignored: dict[str, str] = field(default_factory=dict)
    """The columns to leave out, each with its reason."""
    where: dict[str, str] = field(default_factory=dict)
    """The conditions that an alarm's row meets, each with its reason."""
    date_order: OrderChoice | None = None
    by_tag: bool = False
    last_state: bool = False

    @property
    def is_log(self) -> bool:
        return self.shape in ("changes", "alarms", "statuses")

    def settings(self) -> dict[str, Any]:
        """Return the guesses as a section of `situate.toml` holds them."""
        settings = {
            "columns": {role: list(one.names) for role, one in self.columns.items()},
            "defaults": {role: one.value for role, one in self.defaults.items()},
            "state_values": {code: one.state for code, one in self.states.items()},
            "last_state": self.last_state,
            "by_tag": self.by_tag,
            "where": list(self.where),
            "ignore": list(self.ignored),
            "date_order": self.date_order and self.date_order.order,
        }
        return {name: value for name, value in settings.items() if value}
