"""What the routes for episodes and notes answer with, for the OpenAPI document."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from agent.decisions import Action
from agent.priorities import Priority
from situate.app.alarms import UpsetRow
from situate.web import shapes


class Taken(BaseModel):
    by: str | None
    time: datetime


class LastNote(Taken):
    text: str


class Note(LastNote):
    id: str
    asset: str | None
    kind: str | None
    key: str | None = Field(description="That of its kind.")
    incident: str | None
    guidance: bool
    about: str | None = Field(description="The words of the alarm or the fault.")


class Episode(BaseModel):
    episode: int
    kind: str
    asset: str
    key: str | None
    priority: Priority | None
    text: str = Field(description="Like `incident` and `mode`, from its latest loud decision.")
    incident: str
    mode: str
    action: Action = Field(description="The worst that it has been.")
    never_quiet: bool
    since: datetime
    last_raised: datetime
    ended: datetime | None
    count: int
    ongoing: bool = Field(description="False for a one-off report, which no clear will follow.")
    open: bool = Field(description="Whether an incident of it is still open and loud.")
    expected: bool = Field(description="Whether it turned quiet, and did not just clear.")
    acknowledged: Taken | None = Field(description="Who has it now.")
    taken: Taken | None = Field(description="The same, but kept once it has lapsed.")
    last_note: LastNote | None
    guidance: str | None
    worse: str | None = Field(description="Why an answer does not cover it.")
    seen: str = Field(description="For an `ack`.")
    listed: bool = Field(description="Whether `GET alarms` has it.")
    latest: bool = Field(description="If not, an `ack` must name its `incident`, not its `kind`.")


class Listed(Episode):
    similar_note: Note | None = Field(description="A like alarm's note, if its kind has none.")


class Counts(BaseModel):
    """These heed the filters `asset`, `q` and `priority` only."""

    all: int
    alerts: int
    reviews: int
    unacknowledged: int


class Row(Listed):
    upset: UpsetRow | None = Field(description="With `fold`, the upset whose worst episode it is.")


class AlarmPage(shapes.Page[Row]):
    total: int
    counts: Counts


class Alarm(Listed):
    part_of: str | None = Field(description="Its upset.")
    open_incidents: list[str] = Field(description="Up to 500 of those that keep it open.")
    later: int | None = Field(description="Its kind's latest episode, if that is another.")


class History(BaseModel):
    episodes: list[Episode]
    notes: list[Note]


_Rows = list[dict[str, Any]]


class Handover(BaseModel):
    """The same as `situate handover --json` prints."""

    since: datetime
    time: datetime
    ahead: datetime = Field(description="How far `coming_back` and `planned_modes` look.")
    scope: str
    priorities: list[str] = Field(description="Those that it was limited to, if any.")
    unacknowledged: _Rows
    acknowledged: _Rows
    held_quiet: _Rows
    held_quiet_complete: bool
    coming_back: _Rows
    shelved: _Rows
    defects: _Rows = Field(description="Those that are overdue, or fall due by `ahead`.")
    upsets: _Rows = Field(description="The latest 20 of those that began in the shift.")
    default_mode: str
    modes: _Rows
    planned_modes: _Rows
    new_rulings: _Rows
    notes: list[Note]
