"""A defect says that a known fault causes some kinds. While it is open, it ranks as a shelving."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from agent.coverage import Coverage

WATCHED = timedelta(days=30)
"""How long after a repair its kinds are watched for."""
DefectState = Literal["open", "overdue", "closed"]


class Covered(NamedTuple):
    covers: Coverage
    until: datetime
    """The due date, or sooner for an urgent kind."""


class RecordedDefect(NamedTuple):
    id: str
    opened: datetime
    time: datetime
    """When it was last changed."""
    kinds: Mapping[str, Covered]
    owner: str
    due: datetime
    reason: str
    order: str | None = None
    by: str | None = None
    fault: str = ""
    """The reason that it was opened with."""
    entry: int = -1
    opened_by: str | None = None
    repaired: datetime | None = None
    repaired_by: str | None = None
    done: str | None = None

    @property
    def seen(self) -> str:
        """The state that a change or a repair may name."""
        return "closed" if self.repaired else f"entry-{self.entry}"

    def state(self, now: datetime) -> DefectState:
        return "closed" if self.repaired else "overdue" if self.due <= now else "open"
