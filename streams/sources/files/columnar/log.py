"""An alarm log in order of time, as a table of changes. It gives records, or alarms to count."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import orjson
import polars as pl

from agent.events import Clear, Incident
from agent.report.alarms import reading_apart
from agent.report.periods import microseconds, moment
from streams.records import Record, event_record
from streams.sources.files.columnar.cells import Cells
from streams.sources.files.columnar.pairing import (
    Pairs,
    count_pairs,
    ending_rows,
    is_already_raised,
    oldest_first,
)
from streams.sources.files.columnar.times import NO_DATE, read_times
from streams.sources.files.drafts import Finisher, StateRecord
from streams.sources.files.formats.cells import Cell
from streams.sources.files.formats.table import PART
from streams.sources.files.roles.columns import Columns
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.files.rows import RowReader, role_cells
from streams.sources.files.state_words import meanings_of_new
from streams.sources.files.times import TimeReader

_TEXTS = ("state", "code", "id", "asset", "key", "text", "fields", "stated_mode")
_MEANING = dict.fromkeys(_TEXTS, pl.String) | {"value": pl.Float64}
_ROW = _MEANING | dict.fromkeys(("time", "end", "place", "record"), pl.Int64)
_RAISES = pl.col("state").is_in(["ongoing", "standing", "one-off"])
_SOME_TIME = moment(10**15)
_YEAR_1971 = 365 * 86_400 * 10**6


class AlarmLog:
    """`changes` has a row for each event. Its `state` is one of a mapping's, `one-off` or null.

    Rows that differ only in their time and their reading share one meaning, which the reader of
    rows works out once. Any row that does not fit that pattern goes through it by itself.
    """

    def __init__(
        self, names: Sequence[str], columns: Columns, mapping: FileMapping, *, has_ids: bool
    ) -> None:
        self._names, self._columns, self._has_ids = names, columns, has_ids
        self.mapping = mapping.model_copy(update={"where": []})
        self.bad: list[Record] = []
        self.others: list[Record] = []
        """The records that are neither alarms nor clears."""
        self.skipped: Counter[str] = Counter()
        self.guessed_states: dict[str, str] = {}
        self.changes = pl.DataFrame(schema=_ROW)
        self._records: list[Record] = []
        self._cells: Cells | None = None
        self._finisher = cache(lambda part: Finisher(names[part], self.mapping, "events"))
        self._draft = RowReader(columns, self.mapping).draft
        self.done = 0.0
        """The share of the records that the latest pass has given."""

    def add_cells(self, cells: Cells) -> None:
        self._cells = cells
        self.bad += cells.bad
        frame, times = self._without_skipped(cells), TimeReader(self.mapping)
        starts = cells.of("time")
        time = read_times(frame, starts, times) if starts else pl.lit(None, pl.Int64)
        end = read_times(frame, ends, times) if (ends := cells.of("until")) else pl.lit(NO_DATE)
        frame = self._with_meanings(frame.with_columns(time=time, end=end))
        time, end = pl.col("time"), pl.col("end")
        ends_well = (end == NO_DATE) | (end >= time.clip(_YEAR_1971))
        is_regular = pl.col("state").is_not_null() & (time > NO_DATE) & ends_well
        frame = frame.with_columns(regular=is_regular.fill_null(False))
        regular = frame.filter("regular").with_columns(end.replace(NO_DATE, None), record=None)
        self.changes = pl.concat([self.changes, regular.select(*_ROW)], how="vertical_relaxed")
        rows = cells.rows(frame.filter(~pl.col("regular")))
        self.add_records((at // PART, one) for at, row in rows for one in self._read(at, row))

    def add_records(self, records: Iterable[tuple[int, Record]], *, keep: bool = True) -> None:
        """Each record comes with the number of its file. Without `keep`, it cannot be iterated."""
        rows, time = [], 0
        for part, record in records:
            if record.problem:
                self.bad.append(record)
                continue
            if when := getattr(record.event, "time", None):  # A label follows its incident.
                time = microseconds(when)
            place = part * PART + record.position
            rows.append((*_meaning(record), time, None, place, len(self._records)))
            if keep:
                self._records.append(record)
            if not isinstance(record.event, Incident | Clear):
                self.others.append(record)
        new = pl.DataFrame(rows, schema=_ROW, orient="row").with_columns(reading_apart())
        changes = pl.concat([self.changes, new])
        changes = oldest_first(changes).with_columns(dropped=is_already_raised().fill_null(False))
        self.skipped.update(changes.filter("dropped")["code"])
        self.changes = changes.filter(~pl.col("dropped")).select(*_ROW)

    def pairs(self) -> Pairs:
        tag, clears = pl.struct("asset", "key").hash(), pl.col("state") == "clear"
        rows = self.changes.filter(pl.col("code").is_not_null())
        return count_pairs(rows.select("time", "code", tag=tag, clears=clears))

    def identified(self) -> pl.DataFrame:
        """Return the changes with `alarm`, which the rows that repeat one alarm share."""
        content = ["time", "asset", "key", "text"]
        content += [] if self.mapping.by_tag else ["fields", "value", "stated_mode"]
        content += ["id"] if self._has_ids else []
        return self.changes.with_columns(alarm=pl.struct(content).hash())

    def __iter__(self) -> Iterator[Record]:
        """A clear by key ends only earlier incidents, so one of its own instant is named too."""
        changes = self.identified()
        alarms = with_ends(changes).filter(pl.col("ending").is_not_null(), cleared=pl.col("time"))
        ending = dict(alarms.select("index", "ending").iter_rows())
        named: defaultdict[int, list[Clear]] = defaultdict(list)
        for index, records in enumerate(self._records_of(changes)):
            yield from records
            first = records[0]
            if index in ending and isinstance(alarm := first.event, Incident):
                named[ending[index]].append(Clear(time=alarm.time, incident=alarm.id))
            for clear in named.pop(index, ()) if isinstance(first, StateRecord) else ():
                yield event_record(clear, first.source, first.position)
            self.done = (index + 1) / changes.height
        yield from self.bad
        self.done = 1

    def _records_of(self, changes: pl.DataFrame) -> Iterator[list[Record]]:
        if not self._cells:
            yield from ([self._records[number]] for number in changes["record"])
            return
        own = changes.select("place", "time", "record")
        for some in own.join(self._cells.frame, "place", maintain_order="left").iter_slices():
            rows = zip(self._cells.rows(some), some["time"], some["record"], strict=True)
            for (place, row), time, number in rows:
                if number is None:
                    yield self._read(place, row, time=moment(time))
                else:
                    yield [self._records[number]]

    def _read(self, place: int, row: Sequence[Cell], **known: Any) -> list[Record]:
        part, line = divmod(place, PART)
        return self._finisher(part).records(self._draft(row) | known, line)

    def _without_skipped(self, cells: Cells) -> pl.DataFrame:
        if not (states := cells.of("state")):
            return cells.frame
        names = [one.meta.output_name() for one in states]
        counted = cells.frame.group_by(names, maintain_order=True).len("rows")
        codes = [role_cells("state", row) for row in counted.select(names).iter_rows()]
        unknown = [code for code in codes if not self._finisher(0).state_of(code)]
        if self.mapping.state_values and (guessed := meanings_of_new(unknown)):
            self.guessed_states = dict(guessed)
            self.mapping = self.mapping.overlaid(FileMapping(state_values=guessed))
            self._finisher.cache_clear()
        skips = [self._finisher(0).state_of(code) == "skip" for code in codes]
        for code, rows, is_skipped in zip(codes, counted["rows"], skips, strict=True):
            self.skipped += {code: rows * is_skipped}
        skipped = counted.filter(pl.Series(skips, dtype=pl.Boolean))
        return cells.frame.join(skipped, names, how="anti", maintain_order="left")

    def _with_meanings(self, frame: pl.DataFrame) -> pl.DataFrame:
        roles, fields = self._columns.roles, self._columns.fields
        untimed = (some for role, some in roles.items() if role not in ("time", "until"))
        used = Counter(index for some in (*untimed, fields.values()) for index in some)
        shared = {str(index): pl.col(str(index)) for index in used}
        reading = pl.lit(None, pl.Float64)
        if (at := fields.get("value")) is not None and used[at] == 1 + ("value" in roles):
            mark = "," if self.mapping.decimal == "comma" else "."
            written = shared[str(at)]
            is_plain = written.str.contains(rf"^-?(0|[1-9][0-9]{{0,14}})([{mark}][0-9]+)?$")
            reading = pl.when(is_plain).then(written).str.replace(",", ".").cast(pl.Float64)
            shared[str(at)] = pl.when(is_plain).then(pl.lit("")).otherwise(written)
        keys = frame.select(**shared, ended=pl.col("end") != NO_DATE)
        distinct = keys.unique()
        meanings = [self._meaning_of(row) for row in distinct.iter_rows(named=True)]
        found = distinct.hstack(
            pl.DataFrame(meanings, _MEANING, orient="row").with_columns(reading_apart())
        )
        found = keys.join(found, keys.columns, how="left", nulls_equal=True, maintain_order="left")
        frame = frame.hstack(found.select(*_MEANING))
        return frame.with_columns(id=pl.lit(None, pl.String), value=pl.coalesce(reading, "value"))

    def _meaning_of(self, cells: dict[str, Any]) -> tuple[Any, ...]:
        row = [cells.get(str(index), "") for index in range(len(self._columns.header))]
        until = _SOME_TIME if cells["ended"] else None
        first = self._read(0, row, time=_SOME_TIME, until=until)[0]
        if self._has_ids or first.problem:
            return (None,) * len(_MEANING)
        return _meaning(first)


def with_ends(changes: pl.DataFrame) -> pl.DataFrame:
    """Return each alarm once, with when it `cleared`, its row's `index` and its clear's `ending`.

    An alarm that comes, goes and comes again in one instant is still open, so its last row counts.
    """
    alarms = changes.with_row_index().filter(_RAISES)
    alarms = alarms.with_columns(
        pl.col("end").min().over("alarm"), pl.col("fields", "value").first().over("alarm")
    ).unique("alarm", keep="last", maintain_order=True)
    ongoing = pl.col("state") != "one-off"
    alarms = alarms.with_columns(
        ending=pl.when(ongoing).then(ending_rows(changes, alarms["index"]))
    )
    cleared = pl.min_horizontal("end", changes["time"].gather(alarms["ending"]))
    return alarms.with_columns(ongoing=ongoing, cleared=cleared)


def _meaning(record: Record) -> tuple[Any, ...]:
    """Return the columns of `_MEANING`."""
    event = record.event
    state, code = (record.state, record.code) if isinstance(record, StateRecord) else (None, None)
    if isinstance(event, Clear):
        return "clear", code, event.incident, event.asset, event.key, None, None, None, None
    if not isinstance(event, Incident):
        return (None,) * len(_MEANING)
    state = state or ("ongoing" if event.ongoing else "one-off")
    about = (event.id, event.asset, event.key, event.text, orjson.dumps(event.fields).decode())
    return state, code, *about, event.mode and orjson.dumps(event.mode).decode(), None
