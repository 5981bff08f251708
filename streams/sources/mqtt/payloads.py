"""Read a payload, JSON or plain text, with the mapping that files use."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

from agent.events import Incident, event_types_for
from agent.limits import RECORD_BYTES
from agent.values import flatten
from streams.arrival import arrived_at
from streams.records import Problem, Record, bad_record, decode
from streams.sources.files.formats.table import name_key
from streams.sources.files.objects import ObjectReader
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.mqtt.topics import NO_SPARKPLUG, Grant, Subscription, covers, is_sparkplug

PAYLOAD = "payload"
"""The column that a plain payload makes, for a mapping to name."""
_TOPICS_KEPT = 20_000
_MOST_OBJECTS = 10_000
_MOST_REJECTS = 100
_USUAL_TEXTS = ("message", "msg", "description")
_ARRAY_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")


class Payloads:
    def __init__(self, source: str, subscriptions: Sequence[Subscription], site: FileMapping):
        self._source, self._subscriptions, self._site = source, subscriptions, site
        self._reader = lru_cache(_TOPICS_KEPT)(self._reader_for)

    def wants(self, topic: str) -> bool:
        return self._reader(topic) is not None

    def name_of(self, topic: str) -> str:
        return f"{self._source} {topic}"

    def read(
        self, topic: str, payload: bytes, number: int, now: datetime
    ) -> tuple[Grant | None, list[Record]]:
        """Return what a topic may send, and the records. What has no time is dated `now`."""
        if reader := self._reader(topic):
            with arrived_at(now):
                return reader.grant, reader.records(payload, number, now)
        unwanted = "no topic in the settings matches it any more"
        problem = NO_SPARKPLUG if is_sparkplug(topic.split("/")) else unwanted
        return None, [bad_record(payload, self.name_of(topic), number, "invalid", problem)]

    def _reader_for(self, topic: str) -> "_TopicReader | None":
        levels = topic.split("/")
        for one in () if is_sparkplug(levels) else self._subscriptions:
            if covers(one.levels, levels):
                mapping = self._site.overlaid(one.mapping_for(topic))
                return _TopicReader(self.name_of(topic), mapping, one.grant_for(topic))
        return None


class _TopicReader:
    def __init__(self, name: str, mapping: FileMapping, grant: Grant) -> None:
        self._name, self._encoding, self.grant = name, mapping.encoding, grant
        self._objects = ObjectReader(name, mapping, "events")
        # A default makes every object take the slow way, so one that needs none goes without.
        needed = {role: value for role, value in mapping.defaults.items() if role != "asset"}
        self._with_asset = ObjectReader(
            name, mapping.model_copy(update={"defaults": needed}), "events"
        )
        columns = {role: _parts(names) for role, names in mapping.columns.items()}
        self._reads_asset = "asset" not in columns
        self._times = columns.get("time") or ["time"]
        self._time_keys = set(map(name_key, self._times))
        self._mapped = {name_key(name) for names in columns.values() for name in names}
        self._states_modes = bool("mode" in grant.types or mapping.mode_values or "mode" in columns)
        self._mode = mapping.defaults.get("mode", "").strip().lower() or None
        self._finds_text = not ({"text", "type"} & {*columns, *mapping.defaults} or mapping.signals)
        self._plain = PAYLOAD
        if PAYLOAD not in self._mapped:
            is_signal = mapping.defaults.get("type") == "signal"
            role = "value" if is_signal else "text"
            self._plain = next((names[0] for r, names in columns.items() if r == role), role)

    def records(self, payload: bytes, number: int, now: datetime) -> list[Record]:
        objects = self._objects_in(payload)
        if isinstance(objects, Problem):
            return [bad_record(payload, self._name, number, *objects)]
        records: list[Record] = []
        for data in objects:
            self._take_as_a_device_means_it(data)
            if not self._has_time(data):
                data[self._times[0]] = now.isoformat()
            has_asset = self._reads_asset and isinstance(data.get("asset"), str) and data["asset"]
            reader = self._with_asset if has_asset else self._objects
            records += map(self._without_its_mode, reader.records(number, data))
        if len(bad := [one.problem for one in records if one.problem]) > _MOST_REJECTS:
            problem = f"{len(bad):,} of its objects are bad, and the first says {bad[0].message}"
            whole = bad_record(payload, self._name, number, bad[0].cause, problem)
            return [*(one for one in records if not one.problem), whole]
        return records

    def _take_as_a_device_means_it(self, data: dict[str, Any]) -> None:
        """A device has a `type` of its own, and its own name for the text."""
        if "text" in data and "type" not in data:
            return
        keys = {plain: key for key in data if (plain := name_key(key)) not in self._mapped}
        kind = str(data.get(keys.get("type", ""), "incident")).strip().lower()
        if kind != "incident" and kind in event_types_for(data):
            return
        if self._finds_text and "text" not in keys:
            usual = (keys[name] for name in _USUAL_TEXTS if name in keys)
            if found := next((key for key in usual if isinstance(data[key], str)), None):
                data[keys.setdefault("text", "text")] = data.pop(found)
        fields = data.get("fields", {})
        if kind != "incident" and "text" in keys and isinstance(fields, dict):
            data["fields"] = flatten({"type": data.pop(keys["type"])}) | fields

    def _without_its_mode(self, record: Record) -> Record:
        """A device's `mode`, such as AUTO, says nothing of the mode that the plant is in."""
        event = record.event
        if isinstance(event, Incident) and event.mode != self._mode and not self._states_modes:
            fields = {"mode": str(event.mode)} | event.fields
            record.event = event.model_copy(update={"mode": self._mode, "fields": fields})
        return record

    def _objects_in(self, payload: bytes) -> list[dict[str, Any]] | Problem:
        if len(payload) <= RECORD_BYTES and self._encoding != "utf-8":
            try:
                payload = payload.decode(self._encoding).encode()
            except UnicodeError:
                return Problem("bad_encoding", f"not {self._encoding} text")
        payload = payload.removeprefix(b"\xef\xbb\xbf")
        if len(payload) <= RECORD_BYTES and _ARRAY_OF_OBJECTS.match(payload):
            with suppress(ValueError, RecursionError):
                items = json.loads(payload)
                if len(items) > _MOST_OBJECTS:
                    limit = f"the limit of {_MOST_OBJECTS:,} in one payload"
                    return Problem("limit", f"{len(items):,} objects are over {limit}")
                if all(isinstance(item, dict) for item in items):
                    return list(items)
        data = decode(payload)
        if isinstance(data, dict):
            return [data]
        if data.cause == "bad_encoding":
            return data._replace(message=f"{data.message}; set the topic's encoding")
        # A damaged object must be seen as one, and not pass for an alarm's words.
        if data.cause not in ("bad_json", "invalid") or re.match(rb"\s*(\[\s*)?\{", payload):
            return data
        text = payload.decode().strip()
        is_quoted = data.cause == "invalid" and text.startswith('"')
        return [{self._plain: json.loads(text) if is_quoted else text}]

    def _has_time(self, data: dict[str, Any]) -> bool:
        if data.get(self._times[0]):
            return True
        given = (name for name, value in flatten(data).items() if value not in (None, ""))
        return not self._time_keys.isdisjoint(map(name_key, given))


def _parts(names: Sequence[str]) -> list[str]:
    return [part for name in names for part in re.split(r"[+,]", name)]
