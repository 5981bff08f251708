"""The Python API: a store, and what a program does with it."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Literal, Self, TypeVar

from agent.decisions import Decision
from agent.errors import SituateError
from agent.events import ModeChange, parse_event
from agent.explaining.explanation import Explanation
from agent.plain import plain
from agent.search.query import HitType, Query, Results
from agent.values import as_scope, as_time
from situate.app import handover, history
from situate.app.defects import list_defects
from situate.app.files import find_exports, open_exports
from situate.app.upsets import list_upsets
from situate.embedding import open_search
from situate.settings import load_settings
from situate.wiring import make_processor
from store.audit.auditor import Auditor
from store.db.database import Store
from store.intake import names
from store.queries.similar_notes import SimilarNotes
from streams.outcome import Outcome
from streams.processing.learning import Imported, learn
from streams.records import Record, read_record

_SOURCE = "python"
_T = TypeVar("_T")
_SHIFT = timedelta(hours=12)


class Situate:
    """An open store. Any thread may use it, and other processes may share the store.

    Settings come from the keywords, then SITUATE_* variables, then situate.toml. With
    `clock="events"` a history is replayed: time moves with the events, and nobody is paged.
    """

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        clock: Literal["wall", "events"] = "wall",
        **settings: Any,
    ) -> None:
        if clock not in ("wall", "events"):
            raise SituateError(f"the clock is 'wall' or 'events', not {clock!r}")
        self._settings = load_settings(db=db and os.fspath(db), **settings)
        self._store = Store.open(self._settings.db)
        try:
            self._processor = make_processor(self._settings, self._store, clock=clock)
        except BaseException:
            self._store.close()
            raise
        self._auditor = Auditor(self._store)
        self._searcher = open_search(self._store, self._settings)
        self._similar = SimilarNotes(self._searcher)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def learn(
        self, cases: str | os.PathLike[str] | Iterable[Mapping[str, Any]], *, skip_bad: bool = False
    ) -> Imported:
        """Add cases from a file or mappings. One bad case stops them all, unless `skip_bad`."""
        records: Iterable[Record]
        if isinstance(cases, str | os.PathLike):
            exports = find_exports([os.fspath(cases)], self._settings, {})
            records, cautions = open_exports(exports, self._settings, "cases")
            for caution in cautions:
                logging.getLogger("situate").warning("%s", caution)
        else:
            records = (self._record(case, "case", place) for place, case in enumerate(cases, 1))
        imported = learn(self._processor, records, skip_bad=skip_bad)
        if imported.id is None:
            first = imported.rejects[0]
            raise SituateError(f"nothing was learned: record {first.position}: {first.message}")
        return imported

    def judge(
        self,
        text: str,
        *,
        asset: str,
        time: datetime | str | None = None,
        id: str | None = None,
        fields: Mapping[str, Any] | None = None,
        mode: str | Mapping[str, float] | None = None,
        ongoing: bool = False,
    ) -> Decision:
        """Judge an incident, and return its latest committed decision. `time` defaults to now."""
        incident = {"text": text, "asset": asset, "id": id, "fields": fields, "mode": mode}
        outcome = self._process(incident | {"time": self._time(time), "ongoing": ongoing})
        if not outcome.answers[0]:
            raise SituateError("this incident was judged before, and has since been pruned")
        return outcome.answers[0][-1]

    def set_mode(
        self,
        mode: str,
        *,
        scope: str = "",
        at: datetime | str | None = None,
        until: datetime | str | None = None,
        by: str | None = None,
        reason: str | None = None,
        new: bool = False,
        every: str | None = None,
        timezone: str | None = None,
        kinds: Sequence[str] | None = None,
    ) -> str:
        """Set a mode and return the change's id. An unknown mode is refused, unless `new`."""
        given = {"type": "mode", "mode": mode, "scope": scope, "time": self._time(at)}
        event: dict[str, Any] = given | {"until": until, "by": by, "reason": reason}
        event |= {"every": every, "timezone": timezone, "kinds": kinds}
        change = parse_event(event, self._settings.zone)
        assert isinstance(change, ModeChange)
        if not new:
            with self._store.read() as connection:
                names.require_mode(connection, change.mode, self._settings.default_mode, "new=True")
        self._process(event)
        return change.id

    def submit(self, event: Mapping[str, Any]) -> list[Decision]:
        """Process an event of any type, such as a clear or a label, and return its decisions."""
        return self._process(event).decisions

    def explain(self, incident: str, *, revision: int | None = None, top: int = 10) -> Explanation:
        """Recompute a decision, by default the latest. `top` cases are listed; 0 is all."""
        if top < 0:
            raise SituateError("top must be 0 or more")
        return self._auditor.explain(incident, revision, top)

    def search(
        self,
        phrase: str,
        *,
        mode: str | None = None,
        label: str | None = None,
        asset: str | None = None,
        limit: int = 10,
        by_words: bool = False,
        types: Iterable[HitType] = ("case",),
    ) -> Results:
        """Find cases, or other `types`, by meaning, or by words without the `semantic` extra."""
        query = Query(
            phrase,
            mode=mode,
            label=label,
            asset=asset,
            limit=limit,
            by_words=by_words,
            types=tuple(types),
        )
        return self._searcher.search(query)

    def alarms(self, *, asset: str = "") -> list[dict[str, Any]]:
        """Return the open episodes, worst first, as `situate alarms --json` prints them."""
        scope = _checked("asset", as_scope, asset)
        self._processor.process([])  # A shutdown or a shelving may have ended since the last call.
        found = handover.open_alarms(self._store, self._processor.now(), scope, self._similar)
        return list(map(plain, found))

    def ack(
        self, name: str, *, by: str | None = None, note: str | None = None, undo: bool = False
    ) -> None:
        """Take on the episode of a kind or an incident or, with `undo`, give it back."""
        with self._store.read() as connection:
            named = history.alarm_named(connection, name).event_key()
        given = {"type": "ack", "time": self._time(None), "by": by, "note": note, "undo": undo}
        self._process(given | named)

    def note(self, name: str, text: str, *, by: str | None = None) -> None:
        """Record what was found or done about a kind, an incident or an asset."""
        with self._store.read() as connection:
            named = history.subject_named(connection, name).event_key()
        self._process({"type": "note", "time": self._time(None), "text": text, "by": by} | named)

    def history(self, name: str, *, limit: int = 20) -> list[dict[str, Any]]:
        """Return a kind's or an asset's episodes and notes, as `situate history --json` does."""
        if not 1 <= limit <= history.MOST_ITEMS:
            raise SituateError(f"the limit must be from 1 to {history.MOST_ITEMS:,}")
        with self._store.read() as connection:
            items, _ = history.history_of(
                connection, history.subject_named(connection, name), limit
            )
        return list(map(plain, items))

    def handover(self, *, since: datetime | str | None = None, asset: str = "") -> dict[str, Any]:
        """Return what the next shift must know. By default the shift began 12 hours ago."""
        given = since or self._processor.now() - _SHIFT
        start = _checked("since", partial(as_time, zone=self._settings.zone), given)
        scope = _checked("asset", as_scope, asset)
        self._processor.process([])
        return dict(plain(handover.handover(self._processor, start, scope, similar=self._similar)))

    def upsets(self, *, asset: str = "", limit: int | None = None) -> list[dict[str, Any]]:
        """Return the upsets, newest first, as `situate upsets --json` prints them."""
        found = list_upsets(self._processor, _checked("asset", as_scope, asset), limit=limit)
        return list(map(plain, found))

    def defects(self, *, asset: str = "") -> list[dict[str, Any]]:
        """Return the defects, as `situate defect list --json` prints them."""
        found = list_defects(self._processor, _checked("asset", as_scope, asset))
        return list(map(plain, found))

    def _time(self, time: datetime | str | None) -> datetime | str:
        return self._processor.now() if time is None else time

    def _record(self, event: object, kind: str, position: int = 1) -> Record:
        if not isinstance(event, Mapping):
            raise SituateError(f"an event is a mapping, not {type(event).__name__}")
        return read_record({"type": kind, **event}, _SOURCE, position, self._settings.zone)

    def _process(self, event: Mapping[str, Any]) -> Outcome:
        outcome = self._processor.process([self._record(event, "incident")])
        # An incident whose id is taken is rejected, yet judged. Its decision must not be lost.
        if outcome.rejects and not outcome.answers.get(0):
            raise SituateError(outcome.rejects[0].message)
        return outcome


def _checked(name: str, read: Callable[[object], _T], value: object) -> _T:
    try:
        return read(value)
    except ValueError as error:
        raise SituateError(f"{name}: {error}") from None
