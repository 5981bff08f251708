"""Read one live source: connect, commit what arrives, and only then let it acknowledge."""

import logging
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from agent.errors import SituateError
from agent.events import Clear, Incident, Signal
from agent.faults import Origin, Watched, gap
from agent.modes.signal_rules import shown
from agent.values import clean
from store.db.database import Connection, StoreUnavailable
from store.delivery import source_states as sources
from store.delivery.source_states import Turn
from store.intake.standing import latest_clears
from streams.processing.batch import Batch
from streams.processing.processor import Processor
from streams.records import Record, coming_from, event_record
from streams.runtime.duties import Duty, why
from streams.runtime.source import WAIT_SECONDS, Reading, Source

log = logging.getLogger(__name__)

_PROBLEM_CHARACTERS = 500
_RETRY_SECONDS = 2.0


def beat_seconds(down_seconds: float) -> float:
    """Return how often the reader of a source with this limit says that it is still working."""
    return min(2.0, down_seconds / 5)


class SourceReader(Duty):
    interval = WAIT_SECONDS

    def __init__(self, processor: Processor, source: Source, watched: Watched) -> None:
        self.name = sources.lease_name(watched.name)
        self._processor, self._store = processor, processor.store
        self._source, self._watched = source, watched
        self._readings: Generator[Reading, None, None] | None = None
        self._turn = Turn(watched.name, "")
        self._next_beat: float | None = None
        self._heard = False
        self._retry_at = 0.0

    def prepare(self) -> None:
        with self._store.transaction() as connection:
            self._register(connection)

    def step(self) -> bool:
        try:
            if self._readings is None:
                with self._store.transaction() as connection:
                    self._register(connection)
                    self._turn, memory = sources.take_turn(connection, self._watched.name)
                self._readings = self._source.read(memory)
            if (reading := next(self._readings, None)) is None:
                raise SituateError("the source has ended")
            self._take(reading)
        except Exception as error:
            self._disconnect(clean(why(error))[:_PROBLEM_CHARACTERS])
            self._retry_at = time.monotonic() + _RETRY_SECONDS
            raise
        return True

    def has_new_work(self) -> bool:
        """A broker's queue is filling meanwhile, so never wait long to connect again."""
        return time.monotonic() >= self._retry_at

    def stand_by(self) -> None:
        if self._readings is not None:
            self._disconnect(None)

    def close(self) -> None:
        self.stand_by()

    def _register(self, connection: Connection) -> None:
        kind, address = self._source.kind, self._source.address
        sources.register(connection, self._watched, kind, address, self._processor.now())

    def _take(self, reading: Reading) -> None:
        coming_from(Origin(self._watched.name, self._watched.asset), reading.records)
        # A reject is no sign of life.
        self._heard |= any(r.event for r in reading.records) if reading.records else reading.heard
        if reading.records or reading.standing or reading.doubted or reading.gap:
            while not self._process(reading):
                pass
        elif reading.remember or time.monotonic() >= (self._next_beat or 0):
            with self._store.transaction() as connection:
                self._note(connection, reading)

    def _process(self, reading: Reading) -> bool:
        """Commit a reading with the source's memory. Return False if it has to be tried again."""
        processor = self._processor
        processor.embed(reading.records)
        with processor.transaction() as batch:
            if reading.history:
                # What has fallen due, such as a shutdown's end, must not pass for history.
                processor.take(batch, [])
                if batch.outcome.made or batch.outcome.cleared:
                    return False
                # A revision that was put off would be made live, and so would page.
                batch.live = batch.may_put_off = False
            records = [*reading.records, *self._restored(batch, reading)]
            if reading.gap:
                missed = gap(batch.now, self._watched, reading.gap)
                records.append(event_record(missed, self._watched.name))
            self._note(batch.connection, reading)
            processor.take(batch, records)
            sources.note_signals(batch.connection, self._watched.name, _signals(records))
        return True

    def _restored(self, batch: Batch, reading: Reading) -> list[Record]:
        """Return what the source says of the present, where the store says otherwise."""
        if not (reading.standing or reading.doubted):
            return []
        given = _signals(reading.records)
        current = sources.signals_of(batch.connection, self._watched.name) | given
        signals = [record for record in reading.standing if _signals([record]) - current]
        signals += [r for r in reading.doubted if _signals([r]) - given and self._sets_no_mode(r)]
        return signals + _reopened(batch, [*reading.doubted, *reading.standing], reading.records)

    def _sets_no_mode(self, record: Record) -> bool:
        signal, rules = record.event, self._processor.mode_rules
        assert isinstance(signal, Signal)
        reading = rules.reading(signal.name).values() if rules else ()
        modes = {rule.mode_of(shown(signal.value)) for rule in reading}
        return modes <= {None, self._processor.policy.default_mode}

    def _note(self, connection: Connection, reading: Reading) -> None:
        now, name = self._processor.now(), self._watched.name
        state: dict[str, object] = {"connected": True, "warning": reading.warning}
        if self._heard:
            state["heard_at"], self._heard = now, False
        if time.monotonic() >= (self._next_beat or 0):
            # A connection counts only once it has lasted a beat, so one that flaps is down.
            if self._next_beat is not None:
                state |= {"working_at": now, "problem": None}
            self._next_beat = time.monotonic() + beat_seconds(self._watched.down_seconds)
        if not sources.note(connection, self._turn, len(reading.records), **state):
            raise SituateError("another process has taken the source over")
        sources.remember(connection, name, reading.remember)

    def _disconnect(self, problem: str | None) -> None:
        readings, self._readings, self._next_beat = self._readings, None, None
        try:
            if readings is not None:
                readings.close()
        except Exception as error:
            log.warning("%s did not disconnect cleanly: %s", self.name, why(error))
        # If this cannot be stored, the source is still found to be down when its beats stop.
        with suppress(StoreUnavailable), self._store.transaction() as connection:
            sources.note(connection, self._turn, connected=False, problem=problem, warning=None)


def _reopened(batch: Batch, active: Sequence[Record], news: Sequence[Record]) -> list[Record]:
    """Return a raise for each active alarm that is not open, as after a clear by hand."""
    alarms = {(e.key, e.asset): (r, e) for r in active if type(e := r.event) is Incident and e.key}
    if not alarms:
        return []
    changed = {(e.key, e.asset) for r in news if isinstance(e := r.event, Incident | Clear)}
    for one in sources.uncleared(batch.connection, keys=(key for key, _ in alarms)):
        if (one.key, one.asset) in alarms:
            batch.confirmed.add(one.id)
            changed.add((one.key, one.asset))
    ended = [alarms[tag] for tag in alarms if changed.isdisjoint([tag, (tag[0], None)])]
    clears = latest_clears(batch.connection, [str(one.key) for _, one in ended]) if ended else {}
    raises = []
    for record, incident in ended:
        # A repeat may bear the time of the first raise, whose incident is closed for good.
        is_stale = (cleared := clears.get(str(incident.key))) and incident.time <= cleared
        again = vars(incident) | {"time": batch.now if is_stale else incident.time}
        del again["id"]
        raises.append(replace(record, event=Incident(**again)))
    return raises


def _signals(records: Iterable[Record]) -> set[str]:
    return {record.event.name for record in records if type(record.event) is Signal}
