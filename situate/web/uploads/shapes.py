"""What the upload routes take and answer with."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from streams.sources.files.roles.mapping import Role, State
from streams.sources.files.times import DateOrder


class Corrections(BaseModel):
    """What the user says about a log. Whatever is left out is guessed."""

    model_config = ConfigDict(extra="forbid")

    columns: dict[Role, list[str]] = Field({}, description="An empty list means no column.")
    defaults: dict[Literal["asset", "text"], str] = {}
    kept: dict[str, bool] = Field({}, description="Whether to keep each other column as a field.")
    state_values: dict[str, State] = {}
    last_state: bool | None = None
    where: list[str] | None = Field(None, description="The conditions that an alarm's row meets.")
    timezone: str | None = None
    date_order: DateOrder | None = None
    repeated_hour: Literal["first", "second"] | None = None
    decimal: Literal["comma", "point"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    outages: str | None = Field(None, description="The id of an uploaded list of outages.")
    outages_everywhere: bool = Field(False, description="An outage with no scope covers all.")


class Upload(BaseModel):
    id: str
    name: str
    size: int
    files: Annotated[int, Field(description="How many files the log is in.")] = 1
    purpose: Literal["log", "outages"]
    state: Literal["waiting", "queued", "taking", "taken", "failed"] = "waiting"
    done: Annotated[float, Field(description="The share of the work, from 0 to 1.")] = 0
    alarms: Annotated[int, Field(description="The alarms that were new to the store.")] = 0
    repeats: int = 0
    bad_rows: int = 0
    problem: str | None = None
    import_id: Annotated[str | None, Field(description="What a `retract` event would name.")] = None


class Uploads(BaseModel):
    items: list[Upload]
    most_bytes: int


class Column(BaseModel):
    names: list[str]
    reason: str | None


class OtherColumn(BaseModel):
    name: str
    kept: bool
    reason: str | None


class StateValue(BaseModel):
    code: str
    state: State | None
    reason: str | None


class Row(BaseModel):
    line: int
    event: dict[str, Any]


class BadRow(BaseModel):
    file: str
    line: int
    message: str


class Counts(BaseModel):
    whole: bool = Field(True, description="False if only the start of a long file was counted.")
    alarms: int = 0
    repeats: int = 0
    clears: int = 0
    unended: int = 0
    assets: int = 0
    outages: int = 0
    bad_rows: int = 0
    stored: int = Field(0, description="The alarms that the store has already.")
    first: datetime | None = None
    last: datetime | None = None


class Clash(BaseModel):
    """The store seems to have the log already, read in another way."""

    message: str
    imports: list[str] = Field(description="Those to take back. Alarms that came live have none.")


class Reading(BaseModel):
    """How a log would be read. A `problem` stops it being taken, and a `clash` needs `anyway`."""

    problem: str | None = None
    clash: Clash | None = None
    shape: str | None = None
    remembered: bool = Field(False, description="Whether a log with this header was taken before.")
    header: list[str] = []
    cells: list[list[str]] = Field([], description="The first rows, as they are written.")
    columns: dict[Role, Column] = {}
    others: list[OtherColumn] = []
    states: list[StateValue] = []
    where: dict[str, str | None] = Field({}, description="Each condition on offer, and its reason.")
    defaults: dict[Role, str] = {}
    last_state: bool = False
    timezone: str = "UTC"
    date_order: DateOrder | None = None
    date_reason: str | None = None
    rows: list[Row] = []
    bad_rows: list[BadRow] = []
    counts: Counts | None = None
    cautions: list[str] = []
