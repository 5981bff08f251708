"""From the draft of an event to records: defaults, a site's codes, times, paths and ids."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from agent.canonical import digest
from agent.events import EVENT_TYPES, Case, Incident
from agent.values import find_zone
from streams.records import Record, bad_record, read_record
from streams.sources.files.formats.cells import as_written
from streams.sources.files.roles.mapping import FileMapping, Purpose
from streams.sources.files.roles.selection import wildcard
from streams.sources.files.roles.signal_columns import is_good
from streams.sources.files.rows import Draft, SelectedDraft
from streams.sources.files.state_words import USUAL_STATES
from streams.sources.files.times import TimeReader, is_no_date, is_plain_utc

OUTAGE_MODE = "shutdown"
# These answer a screen, so a table's column with such a name means something else.
_OF_SCREENS = {"seen", "submission", "restore"}
_KEYS_OF = {
    kind: frozenset(field.alias or name for name, field in event.model_fields.items()) - _OF_SCREENS
    for kind, event in EVENT_TYPES.items()
}
# A log's own remarks on a row that clears or labels an alarm do not make it one done by hand.
_KEYS_OF["clear"] -= {"by", "note"}
_KEYS_OF["label"] -= {"note"}
_ADVICE = {
    "text: is missing": "; to keep such rows, pass --default text=WORDS",
    "asset: is missing": "; to keep such rows, pass --asset PATH",
    "label: is missing": "; to keep such rows, pass --default label=LABEL",
}


@dataclass(slots=True)
class StateRecord(Record):
    """A row of a log that has one for each change of state."""

    state: str = ""
    code: str = ""
    """The state as the file spells it."""


class Codes:
    """What a site's values mean, whatever their letter case. A `*` stands for any text."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self._meanings = {code.strip().casefold(): name for code, name in meanings.items()}
        patterns = sorted((code for code in self._meanings if "*" in code), key=len, reverse=True)
        self._patterns = [(wildcard(code), self._meanings[code]) for code in patterns]

    def get(self, code: object) -> str | None:
        return self.split(as_written(code))[0]

    def split(self, code: str) -> tuple[str | None, str]:
        """Return a code's meaning, and the part of it that does not say that.

        >>> Codes({"*-RTN": "clear", "*": "ongoing"}).split("HI-RTN")
        ('clear', 'HI')
        """
        if meaning := self._meanings.get(code.casefold()):
            return meaning, code
        found = ((name, pattern.fullmatch(code)) for pattern, name in self._patterns)
        return next(
            ((name, "".join(match.groups())) for name, match in found if match), (None, code)
        )


class Finisher:
    def __init__(self, source: str, mapping: FileMapping, purpose: Purpose) -> None:
        self._source, self._mapping, self._purpose = source, mapping, purpose
        self._usual_type = "case" if purpose == "cases" else "incident"
        self._times = TimeReader(mapping)
        usual = USUAL_STATES
        if mapping.last_state:  # An alarm that was last acknowledged has not ended.
            usual = usual | {code: "ongoing" for code, state in usual.items() if state == "skip"}
        self.skipped: Counter[str] = Counter()
        """How many rows of each state were passed over."""
        self.rows: Counter[bool] = Counter()
        """How many rows were wanted, and how many were not, where the mapping chooses some."""
        self._keys_of_cases: dict[str, str] = {}
        self._states = Codes(usual | mapping.state_values)
        values = {"label": mapping.label_values, "mode": mapping.mode_values}
        self._codes = {role: Codes(meanings) for role, meanings in values.items() if meanings}
        self.rewrites = bool(
            self._codes or mapping.defaults or mapping.asset_separator or mapping.source
        )
        """Whether the mapping may change an event that is already valid."""
        as_it_stands = not (self.rewrites or {"state", "until"} & mapping.columns.keys())
        self._ready_keys = _KEYS_OF[self._usual_type] - {"type"} if as_it_stands else frozenset()

    def records(self, draft: Draft, position: int, *, strict: bool = False) -> list[Record]:
        """Return a draft's records: usually one, none if skipped, more with an end or a label.

        A table has cells that mean nothing for some rows' types, and those are dropped. With
        `strict` they are left to be refused, as a misspelt key in JSON should be.
        """
        if type(draft) is SelectedDraft:
            return self._of_selected(draft, position)
        if self._ready_keys.issuperset(draft) and is_plain_utc(draft.get("time")):
            draft["type"] = self._usual_type
            if (record := read_record(draft, self._source, position)).event:
                return [record]
        if self.rewrites:
            self._rewrite(draft)
        kind = as_written(draft["type"]).lower() if "type" in draft else self._usual_type
        if "state" in draft or "state" in self._mapping.columns:
            return self._by_state(draft, kind, position, strict)
        if kind == "incident" and "until" in self._mapping.columns:
            draft["ongoing"] = True
        return self._as_type(draft, kind, position, strict)

    def state_of(self, code: str) -> str | None:
        return self._states.get(code)

    def _of_selected(self, row: SelectedDraft, position: int) -> list[Record]:
        self.rows[row.wanted] += 1
        records = self.records(dict(row), position) if row.wanted else []
        where = {key: row[key] for key in ("time", "asset") if key in row}
        self._rewrite(where)
        asset = filter(None, map(str.strip, as_written(where.get("asset")).split("/")))
        path, signals = "".join(f"{part}/" for part in asset), []
        for name, value in row.signals.items():
            draft = {"type": "signal", "time": where.get("time"), "name": path + name}
            signals.append(self._read(draft | {"value": value}, position))
        return signals + records

    def _by_state(self, draft: Draft, kind: str, position: int, strict: bool) -> list[Record]:
        state, stem = self._states.split(code := as_written(draft.get("state")))
        if state is None:
            advice = "pass --state-value VALUE=ongoing, VALUE=clear or VALUE=skip"
            return [self._bad(draft, position, f"state: {code!r:.40} is unknown; {advice}")]
        if state == "skip":
            self.skipped[code] += 1
            return []
        if self._mapping.last_state:
            # An alarm that ended at an unknown time is a one-off, so nothing waits for its clear.
            draft["ongoing"] = state != "clear" or not is_no_date(as_written(draft.get("until")))
            return self._as_type(draft, kind, position, strict)
        if state == "clear" and kind == "case":
            return []
        draft["ongoing"] = True
        if stem != code and "key" in draft:  # HI-RTN must have the key of the HI that it clears.
            draft["key"] = as_written(draft["key"]).replace(code, stem)
        row, *more = self._as_type(draft, "clear" if state == "clear" else kind, position, strict)
        own = (row.source, position, row.raw, row.event, row.problem, row.first_stands)
        return [StateRecord(*own, state=state, code=code), *more]

    def _as_type(self, draft: Draft, kind: str, position: int, strict: bool) -> list[Record]:
        draft["type"] = kind
        if kind == "signal" and not strict:  # A row with no reading must not leave a mode on.
            draft["good"] = "value" in draft and is_good(draft.get("good", True))
        label = draft.pop("label", None) if kind == "incident" else None
        has_end = kind == "incident" and "until" in self._mapping.columns
        end = as_written(draft.get("until")) if has_end else ""
        key = draft.get("key")
        if not strict and kind in _KEYS_OF and not _KEYS_OF[kind].issuperset(draft):
            if kind == "mode" and "asset" in draft:
                draft.setdefault("scope", draft["asset"])
            if kind == "mode" and isinstance(cells := draft.get("fields"), dict):
                wanted = ("every", "timezone", "kinds") if "every" in cells else ("kinds",)
                draft |= {key: cells[key] for key in wanted if key in cells}
            draft = {key: value for key, value in draft.items() if key in _KEYS_OF[kind]}
        records = [self._read(draft, position)]
        if key and "id" not in draft:
            self._identify(records[0], as_written(key))
        if (label or end) and isinstance(incident := records[0].event, Incident):
            records += self._ending(incident, end, position)
            if label and self._purpose == "feedback":
                answer = {"type": "label", "incident": incident.id, "revision": 0, "label": label}
                records.append(self._read(answer, position))
        return records

    def _identify(self, record: Record, key: str) -> None:
        """Give a row with a tag the id that tells it from other alarms, and from nothing else."""
        event = record.event
        if isinstance(event, Incident) and self._mapping.by_tag:
            id = f"i-{digest([event.time, event.asset, key, event.text])[:20]}"
            record.event, record.first_stands = event.model_copy(update={"id": id}), True
        # A case has no key, so two codes of one second would be one case.
        elif isinstance(event, Case) and self._keys_of_cases.setdefault(event.id, key) != key:
            record.event = event.model_copy(update={"id": f"c-{digest([event.id, key])[:20]}"})

    def _ending(self, incident: Incident, written: str, position: int) -> list[Record]:
        clear: Draft = {"type": "clear", "incident": incident.id, "time": written}
        try:
            end = self._times.read_end(written, incident.time)
        except ValueError as error:
            return [self._bad(clear, position, f"time: {error}")]
        # Some systems give an alarm that has not ended the time at which Unix clocks start.
        if end is None or end.year <= 1970 < incident.time.year:
            return []
        if end < incident.time:
            problem = f"time: the end {written!r} is before the alarm's start, so it stays open"
            return [self._bad(clear, position, problem)]
        return [read_record(clear | {"time": end}, self._source, position)]

    def _rewrite(self, draft: Draft) -> None:
        mapping = self._mapping
        for role, codes in self._codes.items():
            if isinstance(draft.get(role), str | int | float):
                draft[role] = codes.get(draft[role]) or draft[role]
        kind = as_written(draft.get("type", mapping.defaults.get("type", "case"))).lower()
        for role, value in mapping.defaults.items():
            # A default asset on a clear would narrow it, and on a mode change would mean nothing.
            if kind in ("incident", "case") or (role != "asset" and role in _KEYS_OF.get(kind, ())):
                draft.setdefault(role, value)
        for key in ("asset", "scope") if mapping.asset_separator else ():
            if isinstance(path := draft.get(key), str):
                draft[key] = path.replace(mapping.asset_separator or "/", "/")
        for key in ("id", "incident", "change", "case") if mapping.source else ():
            if isinstance(draft.get(key), str | int) and (name := as_written(draft[key])):
                draft[key] = f"{mapping.source}:{name}"

    def _read(self, draft: Draft, position: int) -> Record:
        times = self._times
        if draft.get("type") == "mode" and draft.get("every"):
            # A recurring window's local times are in its own zone, by default the file's.
            draft["timezone"] = zone = str(draft.get("timezone") or self._mapping.timezone)
            try:
                find_zone(zone)
            except ValueError as error:
                return self._bad(draft, position, f"timezone: {error}")
            times = TimeReader(self._mapping.model_copy(update={"timezone": zone}))
        for key in ("time", "until"):
            if (written := draft.get(key)) is None:
                continue
            try:
                draft[key] = self._read_time(times, key, written)
            except ValueError as error:
                return self._bad(draft, position, f"{key}: {error}")
        record = read_record(draft, self._source, position)
        if record.problem and draft.keys() <= {"type", "id", "fields"}:
            return self._bad(draft, position, "no time, asset or text: a row of totals or units?")
        if record.problem and (advice := _ADVICE.get(record.problem.message)):
            return self._bad(draft, position, record.problem.message + advice)
        return record

    def _read_time(self, times: TimeReader, key: str, written: Any) -> Any:
        if isinstance(written, datetime | list | dict):
            return written
        moment = times.read(as_written(written))
        if moment is None and key == "time":
            raise ValueError(f"{written!r} stands for no date; --column time=A+B falls back on B")
        return moment

    def _bad(self, draft: Draft, position: int, message: str) -> Record:
        # A time that has not been read yet is still local, and its correction will be too.
        unread = any(isinstance(draft.get(key), str) for key in ("time", "until"))
        if unread and self._mapping.timezone != "UTC" and not {"every", "timezone"} <= {*draft}:
            draft = draft | {"timezone": self._mapping.timezone}
        return bad_record(draft, self._source, position, "invalid", message)
