"""Hold each topic to what the settings let it send, since any device may publish anything."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agent.events import Clear, Event, Incident, ModeChange, Signal
from agent.scopes import covers
from store.db.database import Store
from store.delivery.source_states import Raised, uncleared
from streams.records import Record, bad_record
from streams.sources.mqtt.repeats import short_hash
from streams.sources.mqtt.topics import Grant

_OWNS = "owns "


class Trust:
    def __init__(self, store: Store, memory: Mapping[str, Any]) -> None:
        self._store = store
        self._owned = {key for key in memory if key.startswith(_OWNS)}
        self._changes: dict[str, Any] = {}
        self._uncommitted: dict[tuple[str, str | None], list[Raised]] = defaultdict(list)

    def changes(self) -> dict[str, Any]:
        """Return what to remember with this batch, which the store then holds."""
        changes, self._changes = self._changes, {}
        self._uncommitted.clear()
        return changes

    def checked(self, grant: Grant, records: Sequence[Record]) -> Iterator[Record]:
        for record in records:
            event = record.event
            if event is None:
                yield record
            elif event.type not in grant.types:
                advice = f'add "{event.type}" to its types'
                yield _refused(record, f"type: this topic may not send that; {advice}")
            elif isinstance(event, Clear):
                yield from self._own_clears(grant, record, event)
            elif (path := _path_of(event)) is None or self._may_name(grant, event, path):
                yield record
            else:
                yield _not_its_own(record, path)

    def _may_name(self, grant: Grant, event: Event, path: str) -> bool:
        if isinstance(event, Signal):
            return covers(grant.signals, path) or covers(grant.scope, path)
        is_own = covers(grant.scope, path)
        if not isinstance(event, Incident) or not (is_own or grant.adopts):
            return is_own
        if event.ongoing:
            raised = Raised(event.id, event.key, path)
            self._uncommitted["id", event.id].append(raised)
            self._uncommitted["key", event.key].append(raised)
            if not self._owns(grant, path):
                self._owned.add(key := _owning(grant, path))
                self._changes[key] = True
        return True

    def _owns(self, grant: Grant, asset: str) -> bool:
        return covers(grant.scope, asset) or (grant.adopts and _owning(grant, asset) in self._owned)

    def _own_clears(self, grant: Grant, record: Record, clear: Clear) -> Iterator[Record]:
        """Narrow a clear to the topic's own assets. An id or a key alone could be anyone's."""
        if "note" not in grant.types and (clear.by or clear.note):
            record.event = clear = clear.model_copy(update={"by": None, "note": None})
        is_own = clear.asset is not None and self._owns(grant, clear.asset)
        if not grant.scope or (is_own and clear.incident is None):
            yield record
            return
        named = self._named_by(clear)
        own = [one for one in named if self._owns(grant, one.asset)]
        parts = [
            {"key": None} if one.id == clear.incident else {"incident": None, "asset": one.asset}
            for one in own
        ]
        if named and not own:
            yield _not_its_own(record, named[0].asset)
        elif clear.asset and not (is_own or grant.adopts):
            yield _not_its_own(record, clear.asset)
        else:
            if not parts and clear.key and (is_own or not clear.asset):  # Its raise may yet come.
                parts = [{"incident": None, "asset": clear.asset or grant.scope}]
            for event in dict.fromkeys(clear.model_copy(update=part) for part in parts):
                yield replace(record, event=event)

    def _named_by(self, clear: Clear) -> list[Raised]:
        with self._store.read() as connection:
            found = uncleared(connection, ids=[clear.incident], keys=[clear.key])
        found += self._uncommitted.get(("id", clear.incident), ())
        found += self._uncommitted.get(("key", clear.key), ()) if clear.key else ()
        return [
            one for one in found if one.id == clear.incident or clear.asset in (None, one.asset)
        ]


def _path_of(event: Event) -> str | None:
    if isinstance(event, Signal):
        return event.name
    return event.scope if isinstance(event, ModeChange) else getattr(event, "asset", None)


def _owning(grant: Grant, asset: str) -> str:
    return _OWNS + short_hash(grant.topic.encode(), asset.encode())


def _not_its_own(record: Record, path: str) -> Record:
    what = repr(path) if path else "the whole site"
    return _refused(record, f"this topic may not speak for {what}; widen its scope")


def _refused(record: Record, message: str) -> Record:
    return bad_record(record.raw, record.source, record.position, "invalid", message)
