"""What is known of each alarm in an upset, and how that becomes a hypervector.

Recorded diagnoses hold traces, and no facts, so the facts may improve without a migration.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from agent.encoding.encoder import Spec
from agent.encoding.hashing import DIMENSIONS, feature_code, unpack
from agent.encoding.hypervectors import Bundles, Fact, incidence, numbered
from agent.kinds import kind_of
from agent.progress import Progress, no_progress
from agent.reports import Report

STANDS_FROM = timedelta(days=1)
"""An alarm that was raised longer before an upset says nothing about it."""
_MOST_SPANS, _MOST_ALARMS = 40, 500
_ONSETS = (5, 30, 90, 150, 270, 450, 750, 1200, 1800, 2700, 3900, 5400)
_OPEN = (10, 90, 270, 600, 1200, 2400, 4200)
_RAISES = (2, 3, 5, 9, 17)
_BIN = 300
_PRESENCE = 4  # That an alarm took part at all counts as this many facts.


class Raise(NamedTuple):
    time: datetime
    asset: str
    key: str | None
    text: str
    end: datetime | None
    """A one-off ends as it comes, and one that is still open has no end."""


class Trace(NamedTuple):
    """One alarm's part in an upset. It holds no words, so there is nothing in it to redact."""

    name: str
    """Its kind, were its path only the part below the unit."""
    kind: str
    raises: int
    spans: tuple[tuple[int, int], ...]
    """When it was in alarm, in seconds from the first out. A negative start means it stood."""

    @property
    def onset(self) -> int:
        return self.spans[0][0]


@lru_cache(maxsize=2**14)
def name_below(unit: str, asset: str, key: str | None, text: str) -> str:
    return kind_of(asset[len(unit) :].lstrip("/"), key, text)[2:]


def traces_of(raises: Iterable[Raise], unit: str, since: datetime, upto: datetime) -> list[Trace]:
    """Return the traces of a unit's alarms, earliest first. The raises are in order of time."""
    spans: dict[tuple[str, str], list[tuple[int, int]]] = {}
    for time, asset, key, text, end in raises:
        stood = since - STANDS_FROM <= time < since and (end is None or end > since)
        if stood or since <= time <= upto:
            start, stop = ((one - since).total_seconds() for one in (time, min(end or upto, upto)))
            alarm = name_below(unit, asset, key, text), kind_of(asset, key, text)
            spans.setdefault(alarm, []).append((math.floor(max(start, -1)), int(max(stop, start))))
    found = (
        Trace(*alarm, sum(start >= 0 for start, _ in own), _joined(own))
        for alarm, own in spans.items()
    )
    return sorted(found, key=lambda one: (one.onset < 0, one.onset, one.name))[:_MOST_ALARMS]


def _joined(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """Join the spans that touch and, for an alarm that chatters, ever wider gaps."""
    gap = 0
    while True:
        found = spans[:1]
        for start, stop in spans[1:]:
            if start <= found[-1][1] + gap:
                found[-1] = found[-1][0], max(found[-1][1], stop)
            else:
                found.append((start, stop))
        if len(found) <= _MOST_SPANS:
            return tuple(found)
        gap = 2 * gap + 5


def cut(traces: Iterable[Trace], seconds: float) -> list[Trace]:
    """Return the traces as they were that long after the first out."""
    found = []
    for one in traces:
        if spans := tuple((a, min(b, int(seconds))) for a, b in one.spans if a <= seconds):
            found.append(
                one._replace(raises=one.raises * len(spans) // len(one.spans), spans=spans)
            )
    return found


def facts_of(traces: Iterable[Trace]) -> frozenset[str]:
    """Thermometer codes make near onsets, lengths and counts share most of their facts."""
    return frozenset(f"{one.name}:{fact}" for one in traces for fact in _about(one))


def _about(trace: Trace) -> Iterator[str]:
    yield from (f"in{copy}" for copy in range(_PRESENCE))
    stood = sum(stop - start for start, stop in trace.spans)
    if trace.onset < 0:
        yield "stood"
    else:
        yield from (f"by{limit}" for limit in _ONSETS if trace.onset <= limit)
    yield from (f"open{limit}" for limit in _OPEN if stood >= limit)
    yield from (f"raised{limit}" for limit in _RAISES if trace.raises >= limit)
    for start, stop in trace.spans:
        yield from (f"at{n}" for n in range(max(start, 0) // _BIN, stop // _BIN + 1))


def closeness(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the cosine of two bundles of facts."""
    return len(one & other) / math.sqrt(len(one) * len(other) or 1)


_code = lru_cache(maxsize=2**15)(feature_code)


class FactEncoder:
    """Encodes a report whose text is its facts, each an alarm bound to what it did."""

    spec: Spec = {"name": "upset", "version": 1}  # noqa: RUF012
    dimensions = DIMENSIONS

    def prepare(self, reports: Sequence[Report], progress: Progress = no_progress) -> None:
        """Do nothing, because hashing needs no preparation."""

    def encode(self, reports: Sequence[Report]) -> Bundles:
        rows = [report.text.split() for report in reports]
        facts, numbers = numbered(fact for row in rows for fact in row)
        components = np.fromiter(map(_code, facts), np.int32, len(facts))
        return Bundles(
            incidence(numbers, list(map(len, rows)), len(facts)),
            unpack(components, np.arange(len(facts) + 1, dtype=np.int32)),
            lambda number: (Fact("alarm", facts[number].partition(":")[0]),),
        )
