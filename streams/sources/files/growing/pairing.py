"""Follow each tag through changes of state that arrive live, a batch at a time.

It gives what an `AlarmLog` gives for a whole file, without waiting for the next row.
"""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from hashlib import sha256
from itertools import count
from typing import Any, TypedDict

from agent.events import Clear, Incident
from streams.records import Record, event_record
from streams.sources.files.drafts import StateRecord

_PREFIX = "alarm "


class _Tag(TypedDict):
    """An alarm's latest raise. A clear by key ends only earlier incidents, so ids are kept."""

    time: float
    raised: bool
    open: list[str]
    ended: list[str]


class LivePairing:
    def __init__(self, memory: Mapping[str, Any]) -> None:
        self._keys: dict[str, dict[str, _Tag]] = {
            name: deepcopy(assets) for name, assets in memory.items() if name.startswith(_PREFIX)
        }
        self._changed: set[str] = set()

    def changes(self) -> dict[str, Any]:
        """Return what a source must remember since this was last asked."""
        changed, self._changed = self._changed, set()
        return {name: deepcopy(self._keys.get(name)) for name in changed}

    def records(self, records: Iterable[Record]) -> list[Record]:
        """Drop each `standing` row of a raised alarm, and end each raise cleared in its instant."""
        kept: list[Record] = []
        ending: dict[str, tuple[_Tag, Record]] = {}
        for record in records:
            event = record.event
            if isinstance(record, StateRecord) and isinstance(event, Incident) and event.key:
                if not self._raise(record, event, ending):
                    continue
            elif isinstance(record, StateRecord) and isinstance(event, Clear) and event.key:
                self._clear(record, event, ending)
            kept.append(record)
        for id, (tag, row) in ending.items():
            tag["open"].remove(id)
            tag["ended"].append(id)
            assert isinstance(row.event, Clear)
            clear = Clear(time=row.event.time, incident=id)
            kept.append(event_record(clear, row.source, row.position))
        return kept

    def _raise(self, row: StateRecord, incident: Incident, ending: dict[str, Any]) -> bool:
        name, time = _name(incident.key), incident.time.timestamp()
        assets = self._keys.setdefault(name, {})
        tag = assets.get(incident.asset)
        if tag and tag["raised"] and row.state == "standing":
            return False
        if tag is None or tag["time"] != time:
            tag = assets[incident.asset] = _Tag(time=time, raised=True, open=[], ended=[])
        if (id := incident.id) in tag["ended"]:
            # It came, went and came again in one instant, and its first incident is closed.
            again = (f"{incident.derived_id()}-{n}" for n in count(2))
            id = next(other for other in again if other not in tag["ended"])
            row.event = incident.model_copy(update={"id": id})
        if id not in tag["open"]:
            tag["open"].append(id)
        tag["raised"] = True
        ending.pop(id, None)
        self._changed.add(name)
        return True

    def _clear(self, row: Record, clear: Clear, ending: dict[str, Any]) -> None:
        assets = self._keys.get(name := _name(clear.key), {})
        for asset in [one for one in assets if clear.asset in (None, one)]:
            tag = assets[asset]
            if (later := clear.time.timestamp() - tag["time"]) > 0:
                del assets[asset]
            elif later == 0:
                tag["raised"] = False
                ending |= dict.fromkeys(tag["open"], (tag, row))
            self._changed.add(name)
        if not assets:
            self._keys.pop(name, None)


def _name(key: str | None) -> str:
    return _PREFIX + sha256(str(key).encode()).hexdigest()[:32]
