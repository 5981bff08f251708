"""The events that Situate takes, the same from a file, Kafka or HTTP."""

import math
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from agent.canonical import digest
from agent.coverage import CheckedRange, Coverage
from agent.errors import SituateError
from agent.kinds import KIND_ID, kind_of
from agent.values import (
    Asset,
    CheckedFields,
    Id,
    Name,
    Note,
    Scalar,
    Scope,
    StatedMode,
    Text,
    Time,
    as_id,
    as_text,
    find_zone,
    flatten,
)


class InvalidEvent(SituateError):
    """The data is not an event, for the reason in the message."""


class _Event(BaseModel):
    # A misspelt `until` must not make a shutdown endless, so unknown keys are refused.
    model_config = ConfigDict(frozen=True, extra="forbid", validate_by_name=True)

    def digest(self) -> str:
        """Return a hash of the content. Unset keys are left out, so new keys keep old hashes."""
        return digest({name: value for name, value in self.__dict__.items() if value})


class _Identified(_Event):
    _prefix: ClassVar[str]
    id: Id = ""

    def derived_id(self) -> str:
        return f"{self._prefix}-{self.digest()[:20]}"

    def model_post_init(self, _: object) -> None:
        if not self.id:
            self.__dict__["id"] = self.derived_id()


class Submitted(_Event):
    """An event that a person may send from a page that is out of date, or send twice."""

    seen: Id | None = Field(default=None, description="Refuse the event unless this state holds.")
    submission: Id | None = Field(default=None, description="The same for each try of one event.")

    @property
    def is_checked(self) -> bool:
        return self.seen is not None or self.submission is not None

    def receipt(self) -> str:
        """Return a hash that a retry shares. With a `submission`, a retry may have new times."""
        if self.submission is None:
            return digest([self.digest(), self.seen])
        given = {name: value for name, value in vars(self).items() if name not in ("id", "seen")}
        return digest({name: v for name, v in given.items() if v and not isinstance(v, datetime)})


class _IdentifiedSubmission(_Identified, Submitted):
    def digest(self) -> str:
        # How an event was sent is no part of it, so it must not alter the derived id.
        sent = Submitted.model_fields
        return digest({name: v for name, v in vars(self).items() if v and name not in sent})


class Incident(_Identified):
    """Something to judge."""

    _prefix = "i"
    type: Literal["incident"] = "incident"
    time: Time
    asset: Asset
    text: Text
    fields: CheckedFields = Field(default_factory=dict)
    mode: StatedMode | None = None
    ongoing: bool = False
    key: Id | None = None

    @property
    def kind(self) -> str:
        return kind_of(self.asset, self.key, self.text)


class Clear(_Event):
    """An ongoing incident has ended."""

    type: Literal["clear"] = "clear"
    time: Time
    incident: Id | None = None
    key: Id | None = None
    asset: Asset | None = None
    by: Note | None = None
    note: Note | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.incident is None and self.key is None:
            raise ValueError("needs an incident or a key")
        return self


def _as_kind(value: str) -> str:
    if not KIND_ID.fullmatch(kind := value.lower()):
        raise ValueError(f"{value[:40]!r} is not the id of a kind; `situate kinds` lists them")
    return kind


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


class ModeChange(_IdentifiedSubmission):
    """The operating mode of a scope changes."""

    _prefix = "m"
    type: Literal["mode"] = "mode"
    time: Time
    mode: Name
    scope: Scope = ""
    until: Time | None = None
    by: Note | None = None
    reason: Note | None = None
    signal: Id | None = Field(default=None, description="Set by a mode rule: what it read.")
    rule: Note | None = Field(default=None, description="Set by a mode rule: what it said.")
    every: Id | None = Field(default=None, description="An RFC 5545 rule, or a word like weekly.")
    timezone: Id | None = Field(default=None, description="Whose local times `every` keeps.")
    kinds: Annotated[
        tuple[Annotated[Id, AfterValidator(_as_kind)], ...] | None, BeforeValidator(_as_list)
    ] = Field(default=None, min_length=1, max_length=500, description="Cover only these kinds.")
    spares: tuple[Id, ...] | None = Field(
        default=None, max_length=500, description="Set by a mode rule: the kinds that drive it."
    )

    @property
    def is_window(self) -> bool:
        """Whether what it interrupts may resume. A rule's change will end, at a time not known."""
        return self.until is not None or self.signal is not None

    def covers(self, kind: str | None) -> bool:
        return kind in self.kinds if self.kinds else kind not in (self.spares or ())

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.until is not None and self.until <= self.time:
            raise ValueError("until must be later than time")
        if self.until is None and (self.every or self.kinds):
            raise ValueError(f"{'every' if self.every else 'kinds'} needs until")
        if self.spares and not self.signal:
            raise ValueError("spares needs signal")
        if self.timezone and not self.every:
            raise ValueError("timezone needs every")
        return self


class Amendment(Submitted):
    """Moves the end of a mode change."""

    type: Literal["amend"] = "amend"
    time: Time
    change: Id
    until: Time
    by: Note | None = None
    reason: Note | None = None


class Case(_Identified):
    """A labelled example."""

    _prefix = "c"
    type: Literal["case"] = "case"
    time: Time
    asset: Asset
    text: Text
    label: Name
    fields: CheckedFields = Field(default_factory=dict)
    mode: Name | None = None
    by: Note | None = None


class Label(Submitted):
    """An engineer's answer to a decision."""

    type: Literal["label"] = "label"
    incident: Id
    label: Name
    revision: int | None = Field(default=None, ge=0, lt=2**31)
    time: Time | None = None
    by: Note | None = None
    note: Note | None = None

    def digest(self) -> str:
        # The base digest leaves out a revision of 0, which is not the same as no revision.
        return digest([super().digest(), self.revision])


class _ForKind(_IdentifiedSubmission):
    _prefix = "r"
    time: Time
    kind: Annotated[Id, AfterValidator(_as_kind)]
    until: Time | None = None
    despite: Annotated[tuple[Id, ...], BeforeValidator(_as_list), Field(max_length=50)] = ()
    covers: Coverage | None = Field(
        default=None, description="As a trial or an export gave it. By default, from the history."
    )
    by: Note | None = None
    reason: Note | None = None

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.until is not None and self.until <= self.time:
            raise ValueError("until must be later than time")
        if self.despite and not (self.reason or "").strip():
            raise ValueError("despite needs a reason")
        return self


class Ruling(_ForKind):
    """A standing answer: this kind, in this mode or in every mode (`*`), has this label."""

    type: Literal["ruling"] = "ruling"
    label: Name
    mode: Name
    ranges: tuple[CheckedRange, ...] = Field(
        default=(),
        max_length=1000,
        description="Exact limits for each reading in turn, in place of its usual range.",
    )


class Shelving(_ForKind):
    """Keeps a kind quiet in every mode for a stated time."""

    type: Literal["shelve"] = "shelve"
    until: Time
    reason: Text


def _as_words(value: str) -> str:
    if not (words := " ".join(value.split())):
        raise ValueError("is empty")
    return words


_Words = Annotated[Id, AfterValidator(_as_words)]
DEFECT_DAYS = 90


class Defect(_IdentifiedSubmission):
    """A known fault causes these kinds. A later event with its id and a new reason changes it."""

    _prefix = "d"
    type: Literal["defect"] = "defect"
    time: Time
    kinds: Annotated[
        tuple[Annotated[Id, AfterValidator(_as_kind)], ...], BeforeValidator(_as_list)
    ] = Field(min_length=1, max_length=100)
    owner: _Words
    due: Time
    reason: Text
    order: _Words | None = None
    by: Note | None = None

    @model_validator(mode="after")
    def _is_due_soon(self) -> Self:
        if self.due <= self.time:
            raise ValueError("due must be later than time")
        if self.due - self.time > timedelta(DEFECT_DAYS):
            raise ValueError(f"due must be at most {DEFECT_DAYS} days ahead")
        return self


class Repair(Submitted):
    """Closes a defect, or each open one that has a work order's number."""

    type: Literal["repair"] = "repair"
    time: Time
    defect: Id | None = None
    order: _Words | None = None
    note: Note | None = None
    by: Note | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if self.defect is None and self.order is None:
            raise ValueError("needs a defect or an order")
        return self


class Diagnosis(_IdentifiedSubmission):
    """A person's name for an upset. A later one replaces it."""

    _prefix = "g"
    type: Literal["diagnosis"] = "diagnosis"
    time: Time
    upset: Id
    name: _Words = Field(max_length=200)
    note: Note | None = None
    by: Note | None = None


class Retraction(Submitted):
    """Withdraws a case, a mode change, a whole import, a ruling, a shelving or a diagnosis."""

    type: Literal["retract"] = "retract"
    case: Id | None = None
    change: Id | None = None
    import_id: Id | None = Field(default=None, alias="import")
    ruling: Id | None = None
    diagnosis: Id | None = None
    restore: bool | None = Field(default=None, description="Bring back what the answer replaced.")
    time: Time | None = None
    by: Note | None = None
    reason: Note | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        named = (self.case, self.change, self.import_id, self.ruling, self.diagnosis)
        if sum(name is not None for name in named) != 1:
            raise ValueError("needs exactly one of case, change, import, ruling and diagnosis")
        if self.restore and self.case is None:
            raise ValueError("restore needs a case")
        return self


class Acknowledgement(Submitted):
    """Someone has taken an episode on or, with `undo`, has given it back."""

    type: Literal["ack"] = "ack"
    time: Time
    kind: Annotated[Id, AfterValidator(_as_kind)] | None = None
    incident: Id | None = None
    note: Note | None = None
    undo: bool = False
    by: Note | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if (self.kind is None) == (self.incident is None):
            raise ValueError("needs exactly one of kind and incident")
        return self


class WorkNote(_IdentifiedSubmission):
    """What was found or done. A past work order names its asset, and its fault as `about`."""

    _prefix = "n"
    type: Literal["note"] = "note"
    time: Time
    text: Text
    kind: Annotated[Id, AfterValidator(_as_kind)] | None = None
    incident: Id | None = None
    asset: Asset | None = None
    about: Note | None = None
    guidance: bool = Field(default=False, description="It is its kind's standing note.")
    by: Note | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if sum(name is not None for name in (self.kind, self.incident, self.asset)) != 1:
            raise ValueError("needs exactly one of kind, incident and asset")
        if self.guidance and self.asset:
            raise ValueError("guidance needs a kind or an incident")
        return self


def _as_signal_value(value: object) -> Scalar:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("is not a finite number")
    if isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**63 - 1):
        return value
    if not isinstance(value, str | int):
        raise ValueError(f"must be text, a number or a boolean, not {type(value).__name__}")
    return as_text(value)


class Signal(_Event):
    """A named value from the plant, which the mode rules read.

    A value older than the latest, good or bad, sets no mode. So after a source has sent a bad
    value, it must date the value that it reads on reconnecting later than that.
    """

    type: Literal["signal"] = "signal"
    time: Time
    name: Id
    value: Annotated[Scalar, PlainValidator(_as_signal_value, json_schema_input_type=Scalar)] = ""
    good: bool = True

    @model_validator(mode="after")
    def _has_a_value_if_good(self) -> Self:
        if self.good and "value" not in self.model_fields_set:
            raise ValueError("value: is missing")
        return self


Event = (
    Incident
    | Clear
    | ModeChange
    | Amendment
    | Case
    | Label
    | Retraction
    | Ruling
    | Shelving
    | Acknowledgement
    | WorkNote
    | Signal
    | Diagnosis
    | Defect
    | Repair
)

EVENT_TYPES: dict[str, type[Event]] = {
    "incident": Incident,
    "clear": Clear,
    "mode": ModeChange,
    "amend": Amendment,
    "case": Case,
    "label": Label,
    "retract": Retraction,
    "ruling": Ruling,
    "shelve": Shelving,
    "ack": Acknowledgement,
    "note": WorkNote,
    "signal": Signal,
    "diagnosis": Diagnosis,
    "defect": Defect,
    "repair": Repair,
}
_REPORT_KEYS = {kind: frozenset(EVENT_TYPES[kind].model_fields) for kind in ("incident", "case")}


def event_types_for(keys: Iterable[str]) -> set[str]:
    """Return the types that a row with these keys may have. Logs have an "ack" of their own."""
    given, types = set(keys), set(EVENT_TYPES)
    if given.isdisjoint({"kind", "incident", "about"}):
        types -= {"ack", "note"}
    if "name" not in given or given.isdisjoint({"value", "good"}):
        types -= {"signal"}
    own = {"diagnosis": {"upset"}, "defect": {"kinds"}, "repair": {"defect", "order"}}
    return types - {name for name, needed in own.items() if given.isdisjoint(needed)}


def parse_event(data: Mapping[str, Any], zone: tzinfo = UTC) -> Event:
    """Check one event. A null is an absent value, and a time without an offset is in `zone`."""
    given = dict(data)
    if None in given.values():
        given = {name: value for name, value in given.items() if value is not None}
    kind = given["type"] = str(given.get("type", "incident")).strip().lower()
    if kind not in EVENT_TYPES:
        raise InvalidEvent(f"type: {kind[:40]!r} is not one of {', '.join(EVENT_TYPES)}")
    if kind == "mode" and "every" in given:
        try:  # A recurring window records its zone, and its own local times are in that zone.
            zone = find_zone(as_id(given.setdefault("timezone", str(zone))))
        except ValueError as error:
            raise InvalidEvent(f"timezone: {error}") from None
    try:
        if kind in _REPORT_KEYS and not _REPORT_KEYS[kind].issuperset(given):
            _move_other_keys_to_fields(given, _REPORT_KEYS[kind])
        return EVENT_TYPES[kind].model_validate(given, context=zone)
    except ValidationError as error:
        raise InvalidEvent(describe(error)) from None
    except RecursionError:
        raise InvalidEvent("a value is nested too deeply") from None


def _move_other_keys_to_fields(given: dict[str, Any], known: frozenset[str]) -> None:
    """Move a report's unknown keys into its fields, so that an extra key never rejects it."""
    others = {}
    for name in [name for name in given if name not in known]:
        value, plain = given.pop(name), str(name).strip().lower()
        if plain in known and plain not in given:
            given[plain] = value
        elif plain not in ("label", "key"):
            others[name] = value
    if isinstance(fields := given.get("fields", {}), dict):
        given["fields"] = flatten(others) | fields


def describe(error: ValidationError) -> str:
    """Summarise Pydantic's first few problems on one line."""
    plain = {"missing": "is missing", "extra_forbidden": "is not a known key"}
    problems = []
    for problem in error.errors()[:5]:
        what = plain.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
        where = ".".join(str(part)[:60] for part in problem["loc"])
        problems.append(f"{where}: {what}" if where else what)
    return "; ".join(problems)
