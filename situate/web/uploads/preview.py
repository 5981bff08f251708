"""Shows how an uploaded log would be read, and stores nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

from agent.episodes.ends import Ends
from agent.errors import SituateError
from agent.events import Clear, Incident, ModeChange
from agent.priorities import PRIORITY_FIELDS
from agent.values import clean
from situate.web.uploads import shapes
from situate.web.uploads.form_advice import for_the_form
from situate.web.uploads.opening import Order
from store.db.database import Store
from store.queries.overlap import overlap
from streams.records import Record
from streams.sources.files.drafts import Codes
from streams.sources.files.formats.cells import as_written
from streams.sources.files.formats.table import Row
from streams.sources.files.guessing.choices import SHAPES
from streams.sources.files.history import as_history, is_read_by_choice
from streams.sources.files.outages import uncovered_scopes
from streams.sources.files.reader import columns_of
from streams.sources.files.roles.columns import Columns
from streams.sources.files.roles.mapping import FileMapping, Role
from streams.sources.files.rows import join_cells
from streams.sources.files.state_words import USUAL_STATES

COUNTED_RECORDS = 200_000
"""Someone waits for each preview, so a longer log is counted only this far."""
_SHOWN = 8
_STATES_SHOWN = 30
_NAMES: dict[Role, str] = {"key": "tag", "until": "end"}


def preview(order: Order, store: Store, now: datetime) -> shapes.Reading:
    """Go as far as the file allows, so that a problem comes with the choices that may cure it."""
    reading = shapes.Reading(
        timezone=FileMapping(timezone=order.settings.timezone).overlaid(order.said).timezone
    )
    try:
        columns = _describe(order, reading)
        if missing := columns.missing(order.mapping, "events"):
            needed = " and the ".join(_NAMES.get(role, role) for role in missing)
            raise SituateError(f"choose a column for the {needed}")
        _try(order, reading, store, now)
    except SituateError as error:
        reading.problem = for_the_form(str(error))
    return reading


def _describe(order: Order, reading: shapes.Reading) -> Columns:
    part, reading.timezone = order.export.parts[0], order.export.mapping.timezone
    reading.remembered = bool(order.export.remembered)
    header, sample = part.table.header, part.sample
    named = [index for index, name in enumerate(header) if name]
    reading.header = [clean(header[index]) for index in named]
    reading.cells = [[clean(as_written(row[i]))[:200] for i in named] for _, row in sample[:3]]

    mapping, guesses = order.mapping, order.proposal.guesses
    columns = columns_of(part, mapping)
    is_as_proposed = all(order.corrections.columns.values()) and not reading.remembered
    reading.shape = SHAPES[guesses.shape] if is_as_proposed else None
    roles = dict(columns.roles)
    if ranks := [index for name, index in columns.fields.items() if name in PRIORITY_FIELDS]:
        roles.setdefault("priority", (ranks[0],))
    for role, indexes in roles.items():
        reason = "its heading says so"
        if role in order.corrections.columns:
            reason = "you chose it"
        elif role in guesses.columns:
            reason = guesses.columns[role].reason
        elif role in mapping.columns:
            reason = "as last time" if reading.remembered else "the server's settings say so"
        names = [clean(header[index]) for index in indexes]
        reading.columns[role] = shapes.Column(names=names, reason=reason)
    used = {index for some in columns.roles.values() for index in some}
    reading.others = [
        shapes.OtherColumn(
            name=clean(header[index]),
            kept=index in columns.fields.values(),
            reason=guesses.ignored.get(header[index]),
        )
        for index in named
        if index not in used
    ]
    reading.states = list(_states(order, sample, columns))
    reading.where = {one: guesses.where.get(one) for one in order.proposal.mapping.where}
    reading.defaults, reading.last_state = mapping.defaults, mapping.last_state
    reading.date_order = mapping.date_order
    reading.date_reason = guesses.date_order.reason if guesses.date_order else None
    return columns


def _states(order: Order, sample: list[Row], columns: Columns) -> Iterator[shapes.StateValue]:
    if not (indexes := columns.roles.get("state")):
        return
    guessed, said = order.proposal.guesses.states, order.corrections.state_values
    kept = (cells for _, cells in sample if not columns.where or columns.where.keeps(cells))
    found = Counter(join_cells("state", [cells[i] for i in indexes]) for cells in kept)
    meanings = USUAL_STATES | order.mapping.state_values
    codes = Codes(meanings)
    # The order stays the same as choices are made, so that no control moves under the pointer.
    others = sorted({*order.proposal.mapping.state_values} - {*found})
    for code in [*(code for code, _ in found.most_common(_STATES_SHOWN)), *others]:
        reason = guessed[code].reason if code in guessed else None
        reason = "you chose it" if code in said else reason
        yield shapes.StateValue.model_validate(
            {"code": clean(code), "state": codes.get(code), "reason": reason}
        )


def _try(order: Order, reading: shapes.Reading, store: Store, now: datetime) -> None:
    log = order.open_log()
    reading.date_order = log.mapping.date_order
    outages = order.open_outages(log)
    tally = _Tally(reading)
    tally.add(as_history(outages or (), now), shown=False)
    records = as_history(log, now)
    tally.add(islice(records, COUNTED_RECORDS), shown=True)
    counts = reading.counts = tally.finish(whole=next(records, None) is None)
    cautions = [*log.cautions, *log.remarks()]
    if outages:
        cautions += [*outages.cautions, *uncovered_scopes([outages, log])]
    with store.read() as connection:
        found = overlap(connection, tally.alarms.values())
    counts.stored = found.stored
    if found.clashes and is_read_by_choice(log):
        reading.clash = shapes.Clash(message=found.warning(), imports=found.imports)
        cautions.append(found.warning())
    elif found.others and found.stored < counts.alarms:
        cautions.append(
            f"the store has other alarms from this period ({found.others:,}). If they are this "
            "log, read with other choices, then taking it again will count them twice"
        )
    reading.cautions = [for_the_form(caution) for caution in cautions]
    if not counts.alarms and not (counts.outages and log.columns.outages):
        raise SituateError(f"read this way, {log.name} has no alarms")


class _Tally:
    def __init__(self, reading: shapes.Reading) -> None:
        self._reading, self._counts = reading, shapes.Counts()
        self.alarms: dict[str, Incident] = {}
        self._assets: set[str] = set()
        self._ends = Ends[datetime]()

    def add(self, records: Iterable[Record], *, shown: bool) -> None:
        counts, rows = self._counts, self._reading.rows
        for record in records:
            event = record.event
            if record.problem:
                self._add_bad(record, record.problem.message)
            elif isinstance(event, Incident):
                counts.repeats += event.id in self.alarms
                self.alarms.setdefault(event.id, event)
                self._assets.add(event.asset)
                counts.first = min(event.time, counts.first or event.time)
                counts.last = max(event.time, counts.last or event.time)
            elif isinstance(event, Clear):
                self._ends.add(event.time, event.incident, event.key, event.asset)
                # A row gives a second clear, by name, when its raise is in the same second.
                counts.clears += bool(event.key) or not self._has_changes
            elif isinstance(event, ModeChange):
                counts.outages += 1
            if shown and event and len(rows) < _SHOWN:
                content = event.model_dump(mode="json", by_alias=True, exclude_none=True)
                rows.append(shapes.Row(line=record.position, event=content))

    @property
    def _has_changes(self) -> bool:
        return "state" in self._reading.columns and not self._reading.last_state

    def _add_bad(self, record: Record, message: str) -> None:
        self._counts.bad_rows += 1
        if len(self._reading.bad_rows) < _SHOWN:
            self._reading.bad_rows.append(
                shapes.BadRow(
                    file=record.source, line=record.position, message=for_the_form(message)
                )
            )

    def finish(self, *, whole: bool) -> shapes.Counts:
        self._reading.bad_rows.sort(key=lambda row: (row.file, row.line))
        counts = self._counts
        counts.whole, counts.alarms, counts.assets = whole, len(self.alarms), len(self._assets)
        ongoing = (one for one in self.alarms.values() if one.ongoing and whole)
        counts.unended = sum(not self._ends.of(a.time, a.id, a.key, a.asset) for a in ongoing)
        return counts
