"""A file of events in any format, or the parts of one log: surveyed when opened, then read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agent.events import event_types_for
from agent.limits import FIELDS
from streams.records import Record
from streams.sources.files.cautions import cautions_for
from streams.sources.files.detection import Part, load
from streams.sources.files.drafts import OUTAGE_MODE, Finisher
from streams.sources.files.formats.cells import as_written
from streams.sources.files.formats.spool import Spool
from streams.sources.files.formats.table import PART, Row, name_key
from streams.sources.files.guessing.by_heading import as_flags, guess_columns
from streams.sources.files.objects import ObjectReader
from streams.sources.files.roles.columns import ColumnError, Columns, find_columns, list_columns
from streams.sources.files.roles.mapping import FileMapping, Purpose
from streams.sources.files.roles.signal_columns import in_order_of_time
from streams.sources.files.rows import RowReader
from streams.sources.files.survey import Survey, sample_of

if TYPE_CHECKING:
    from streams.sources.files.columnar.cells import Cells
    from streams.sources.files.columnar.log import AlarmLog

# With fewer objects than this, a missing role makes bad records. With more, the file is refused.
_OBJECTS_OF_AN_EXPORT = 10


class EventFile:
    """Files with one header, which yield records. Their progress is `done` out of `size` bytes.

    A log with a row for each change is held whole, and comes oldest first. Any other is streamed.
    """

    def __init__(
        self,
        parts: Sequence[Part],
        mapping: FileMapping,
        purpose: Purpose = "events",
        *,
        outages: bool = False,
        whole: bool = False,
    ) -> None:
        """`outages` says that it is an outage list, and `whole` that `log` will be asked for."""
        self.parts, self._purpose, self.table = parts, purpose, parts[0].table
        self.is_background = outages
        """Whether it came by `--outages`, as context for other files and not as a history."""
        self.names = [part.source.name for part in parts]
        self.name = self.names[0] + f" and {len(parts) - 1:,} more" * (len(parts) > 1)
        self.size = sum(part.source.size for part in parts)
        self.columns = self._find_columns(mapping, outages)
        if self.columns.outages:
            mapping = FileMapping(defaults={"mode": OUTAGE_MODE}).overlaid(mapping)
        has_states = "state" in self.columns.roles and not mapping.last_state
        self.has_changes = has_states and purpose != "cases"
        self._cells = self._by_columns(mapping) if whole or self.has_changes else None
        table = replace(self.table, rows=self._rows_of_all_parts)
        if self._cells:
            table = self._cells.in_brief(table)
        else:
            for part in (part for part in parts if part.text):
                part.source.check_encoding()
        survey = Survey(self.names, table, self.columns, sample_of(table))
        self.mapping = survey.settle(mapping)
        has_signals = mapping.signals or mapping.defaults.get("type", "").lower() == "signal"
        self._sorts = bool(has_signals) and not survey.is_oldest_first(self.mapping)
        self._newest_first = self._sorts and survey.is_newest_first(self.mapping)
        self._readers: list[Finisher | ObjectReader] = []
        sample = next((part.sample for part in parts if part.sample), [])
        self.cautions = [
            f"{self.name}: {caution}"
            for caution in cautions_for(self.columns, sample, self.mapping, purpose)
        ]
        self.rewind()

    @property
    def done(self) -> int:
        if self.has_changes:
            return int(self.size * self.log.done)
        return sum(part.source.done for part in self.parts)

    @property
    def is_alarm_log(self) -> bool:
        return not self.columns.outages and bool(
            {"state", "until", "key"} & {*self.mapping.columns}
        )

    def rewind(self) -> None:
        for part in self.parts:
            part.source.rewind()

    @cached_property
    def log(self) -> "AlarmLog":
        from streams.sources.files.columnar.log import AlarmLog

        has_ids = self.table.is_json or "id" in self.columns.roles
        log = AlarmLog(self.names, self.columns, self.mapping, has_ids=has_ids)
        if self._cells:
            log.add_cells(self._cells)
        else:
            log.add_records(self._numbered_records(), keep=self.has_changes)
        return log

    def remarks(self) -> list[str]:
        """Return what the latest pass found about rows that raised no alarm and ended none."""
        log = self.log if self._cells or self.has_changes else None
        rows = sum(
            (one.rows for one in self._readers), self._cells.kept if self._cells else Counter()
        )
        skipped = sum((one.skipped for one in self._readers), log.skipped if log else Counter())
        remarks = []
        if self.mapping.where:
            kept = f"--where kept {rows[True]:,} of {rows.total():,} rows"
            remarks.append(kept + ", and the others gave only signals" * bool(self.mapping.signals))
        if log and self.has_changes and (pairs := log.pairs()).unmatched:
            remarks.append(
                f"{pairs.unmatched:,} clear{'s' * (pairs.unmatched > 1)} matched no raise, and "
                f"{pairs.matched:,} did"
                + ". If each row is one alarm, shown in its last state, pass --last-state"
                * (10 * pairs.unmatched > pairs.matched)
            )
        if log and log.guessed_states:
            taken = ", ".join(f"{code}={state}" for code, state in log.guessed_states.items())
            remarks.append(f"these new states were taken at their word (--state-value): {taken}")
        if skipped := +skipped:
            counts = ", ".join(f"{code} {n:,}" for code, n in skipped.most_common(12))
            remarks.append(f"rows in these states were skipped: {counts}")
        if joined := {part.text.shape.joined for part in self.parts if part.text} - {None}:
            remarks.append(f"rows with too many cells were read as having more in {joined.pop()!r}")
        return [f"{self.name}: {remark}" for remark in remarks]

    def __iter__(self) -> Iterator[Record]:
        if self.has_changes:
            return iter(self.log)
        if self._sorts:
            return in_order_of_time(self._records, newest_first=self._newest_first)
        return self._records()

    def _by_columns(self, mapping: FileMapping) -> "Cells | None":
        """Situate's own events, signals and labels are read row by row, as are other formats."""
        texts = [part.text for part in self.parts if part.text]
        is_typed = "type" in {*self.columns.roles, *mapping.defaults} or self.columns.outages
        if not texts or is_typed or mapping.signals or self._purpose != "events":
            return None
        from streams.sources.files.columnar.cells import Cells

        return Cells(texts, self.columns)

    def _rows_of_all_parts(self) -> Iterator[Row]:
        for number, part in enumerate(self.parts):
            yield from ((number * PART + line, cells) for line, cells in part.table.good_rows())

    def _records(self) -> Iterator[Record]:
        return (record for _, record in self._numbered_records())

    def _numbered_records(self) -> Iterator[tuple[int, Record]]:
        self._readers, mapping, purpose = [], self.mapping, self._purpose
        draft = RowReader(self.columns, mapping).draft
        for number, (name, part) in enumerate(zip(self.names, self.parts, strict=True)):
            if part.items is not None:
                objects = ObjectReader(name, mapping, purpose, outages=self.columns.outages)
                self._readers.append(objects)
                yield from ((number, one) for item in part.items for one in objects.records(*item))
                continue
            self._readers.append(finisher := Finisher(name, mapping, purpose))
            for row in part.table.rows():
                if isinstance(row, Record):
                    yield number, row
                else:
                    yield from ((number, one) for one in finisher.records(draft(row[1]), row[0]))

    def _find_columns(self, mapping: FileMapping, outages: bool) -> Columns:
        first = self.parts[0]
        header, sample, error = self.table.header, first.sample, first.source.error
        columns = columns_of(first, mapping, outages=outages)
        if len(columns.fields) > FIELDS and not self.table.is_json:
            raise error(
                f"has {len(columns.fields):,} other columns, and the limit is {FIELDS}: "
                "choose some with --column fields=A+B"
            )
        missing = columns.missing(mapping, self._purpose)
        few_objects = self.table.is_json and len(sample) < _OBJECTS_OF_AN_EXPORT
        if not missing or few_objects or not header:
            return columns
        guesses = guess_columns(header, sample, missing)
        advice = [f"Perhaps: {as_flags(guesses)}"] if guesses else []
        for role in (role for role in missing if role not in guesses):
            constant = "--asset PATH" if role == "asset" else f"--default {role}=VALUE"
            either = f", or {constant} for every row" if role in ("asset", "label") else ""
            advice.append(f"For {role}, pass --column {role}=NAME{either}")
        if "text" in missing and "text" not in guesses:
            advice.append("If it lists outages, pass it with --outages")
        if "scope" in missing:
            advice.append("If each row covers every asset, pass --default scope=/")
        if self.is_background:
            advice.append(f"Give those flags to `situate init {self.name}`, which saves them")
        elif self._purpose == "events":
            advice.append(f"`situate init {self.names[0]}` works out an alarm log by itself")
        roles = ", ".join(missing)
        raise error(f"has no column for: {roles}. {list_columns(header)}. {'. '.join(advice)}")


def open_file(
    path: str | Path | Spool,
    mapping: FileMapping | None = None,
    purpose: Purpose = "events",
    *,
    outages: bool = False,
) -> EventFile:
    """Open a file, or raise if it is unreadable or ambiguous. Bad rows become bad records."""
    mapping = mapping or FileMapping()
    return EventFile([load(path, mapping)], mapping, purpose, outages=outages)


def columns_of(part: Part, mapping: FileMapping, *, outages: bool = False) -> Columns:
    typed, table = _has_event_types(part, mapping), part.table
    try:
        return find_columns(
            table.header, mapping, typed=typed, outages=outages and not typed, is_json=table.is_json
        )
    except ColumnError as error:
        raise part.source.error(str(error)) from None


def _has_event_types(part: Part, mapping: FileMapping) -> bool:
    """Return whether a `type` column holds Situate's event types, not an export's own codes."""
    header = part.table.header
    types = event_types_for([*map(name_key, header), *mapping.columns.keys() - {"incident"}])
    for index, name in enumerate(header):
        if name_key(name) == "type":
            kinds = [kind for _, cells in part.sample if (kind := as_written(cells[index]).lower())]
            # Half the rows of an alarm log may say "clear", and the rest "alarm".
            if {*kinds} & types == {"clear"} != {*kinds}:
                return False
            return 2 * sum(kind in types for kind in kinds) >= len(kinds)
    return False


@dataclass(frozen=True)
class Files:
    files: Sequence[EventFile]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def done(self) -> int:
        return sum(file.done for file in self.files)

    def remarks(self) -> list[str]:
        return [remark for file in self.files for remark in file.remarks()]

    def __iter__(self) -> Iterator[Record]:
        for file in self.files:
            yield from file
