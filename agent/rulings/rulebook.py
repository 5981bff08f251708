"""People's standing answers for kinds, and which of them apply in a mode at an instant."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agent.canonical import digest
from agent.coverage import PERIODS, VALUE, Coverage, Period, Range
from agent.modes.timeline import FOREVER
from agent.plain import Hidden, shown_as
from agent.rulings.defects import WATCHED, RecordedDefect

EVERY_MODE = "*"
Ranges = tuple[Range, ...]
_INSTANT = timedelta(microseconds=1)


class RecordedRuling(NamedTuple):
    """A ruling as the ledger has it. A shelving is one with no label, for every mode."""

    id: str
    kind: str
    mode: str
    label: str | None
    time: datetime
    until: datetime | None = None
    waits: Hidden[bool] = False  # It was dated in the future, and so starts only at its `time`.
    despite: tuple[str, ...] = ()
    ranges: Ranges = ()  # As stated. With no `covers`, they may be those that the kind had shown.
    by: str | None = None
    reason: str | None = None
    entry: int = -1  # Its place in the ledger.
    covers: Coverage | None = None  # A ruling with a loud label has no limits.
    bounded_at: Hidden[datetime | None] = None  # The store's clock, if it got its `covers` later.
    defect: bool = False  # Whether it is one kind's part of an open defect, whose id it has.

    @property
    def noun(self) -> str:
        return "ruling" if self.label else "defect" if self.defect else "shelving"

    @property
    def effect(self) -> str:
        return "ruled" if self.label else "under a defect" if self.defect else "shelved"

    def applies_at(self, time: datetime) -> bool:
        return not (self.waits and time < self.time) and (self.until is None or time < self.until)

    def outstayed_at(self, raised: datetime) -> datetime | None:
        """Return when an alarm that stays open will have stood for as long as this covers."""
        if not self.covers or not self.covers.stands_seconds:
            return None
        time = raised + min(timedelta(seconds=self.covers.stands_seconds), FOREVER - raised)
        return max(time, self.bounded_at + _INSTANT) if self.bounded_at else time

    def edges(self, raised: datetime | None = None) -> list[datetime]:
        times = (
            self.time if self.waits else None,
            self.until,
            raised and self.outstayed_at(raised),
        )
        return [time for time in times if time]

    @shown_as("limits")
    def limits(self) -> list[str]:
        """Say what it covers, for a person."""
        where = "the default mode" if self.mode == EVERY_MODE else self.mode
        return self.covers.describe(self.ranges, where) if self.covers else []

    @shown_as("ranges")
    def usual_ranges(self) -> Sequence[tuple[float, float]]:
        """The stated ranges, or else those of the readings in its kind's text."""
        readings = (self.covers.readings if self.covers else None) or {}
        usual = [(own[0][0], own[-1][1]) for name, own in readings.items() if name != VALUE]
        return self.ranges or usual


def parts_of(defect: RecordedDefect) -> list[RecordedRuling]:
    shelving = RecordedRuling(defect.id, "", EVERY_MODE, None, defect.opened, defect=True)
    shelving = shelving._replace(by=defect.opened_by, reason=defect.fault, entry=defect.entry)
    return [
        shelving._replace(kind=kind, until=until, covers=covers)
        for kind, (covers, until) in defect.kinds.items()
    ]


class Surge(NamedTuple):
    """A kind has come more often than a ruling covers. That lifts the ruling for one period."""

    ruling: str
    period: Period
    time: datetime  # That of the first raise too many.
    raises: int

    def holds(self, raised: datetime) -> bool:
        return timedelta() <= raised - self.time < PERIODS[self.period]


class Rulebook:
    """It is immutable, so any thread may read it. `after` gives the next one."""

    def __init__(self) -> None:
        self._recorded: dict[str, RecordedRuling] = {}
        self._withdrawn: frozenset[str] = frozenset()
        self._by_kind: dict[str, list[RecordedRuling]] = {}
        self._surges: dict[tuple[str, Period], list[Surge]] = {}
        self.defects: dict[str, RecordedDefect] = {}
        self._repairs: dict[str, datetime] = {}
        self.timed_kinds: set[str] = set()  # Those that may stand only for so long.
        self.counted_kinds: set[str] = set()  # Those that may come only so often.
        self.unbounded_labels: set[str | None] = set()  # Those of the rulings with no `covers`.

    def after(
        self,
        rulings: Iterable[RecordedRuling],
        withdrawn: Iterable[str] = (),
        surges: Iterable[Surge] = (),
        defects: Iterable[RecordedDefect] = (),
    ) -> "Rulebook":
        """A withdrawal may come before the ruling that it names."""
        new = Rulebook()
        new._recorded = self._recorded | {ruling.id: ruling for ruling in rulings}
        new._withdrawn = self._withdrawn.union(withdrawn)
        every = self.defects | {defect.id: defect for defect in defects}
        new.defects = {id: one for id, one in every.items() if id not in new._withdrawn}
        closed = sorted(
            (one.repaired, kind)
            for one in new.defects.values()
            if one.repaired
            for kind in one.kinds
        )
        new._repairs = {kind: time for time, kind in closed}
        parts = [part for one in new.defects.values() if not one.repaired for part in parts_of(one)]
        for ruling in sorted([*new._recorded.values(), *parts], key=lambda r: (r.time, r.entry)):
            if ruling.id not in new._withdrawn:
                new._by_kind.setdefault(ruling.kind, []).append(ruling)
                if ruling.covers is None:
                    new.unbounded_labels.add(ruling.label)
                if ruling.covers and ruling.covers.stands_seconds:
                    new.timed_kinds.add(ruling.kind)
                if ruling.covers and ruling.covers.raises:
                    new.counted_kinds.add(ruling.kind)
        added: dict[tuple[str, Period], list[Surge]] = {}
        for surge in surges:
            added.setdefault((surge.ruling, surge.period), []).append(surge)
        new._surges = self._surges | {
            key: sorted([*self._surges.get(key, ()), *own]) for key, own in added.items()
        }
        return new

    def __contains__(self, kind: str) -> bool:
        return kind in self._by_kind

    def get(self, id: str, kind: str | None = None) -> RecordedRuling | None:
        """Return a ruling, even if it has been withdrawn. With its `kind`, a defect's part too."""
        parts = parts_of(self.defects[id]) if kind and id in self.defects else ()
        return self._recorded.get(id) or next((one for one in parts if one.kind == kind), None)

    def repaired_before(self, kind: str, time: datetime) -> datetime | None:
        """Return when the kind was repaired, if it is still being watched at that time."""
        repaired = self._repairs.get(kind)
        return repaired if repaired and timedelta() <= time - repaired <= WATCHED else None

    def is_withdrawn(self, id: str) -> bool:
        return bool(self.defects[id].repaired) if id in self.defects else id in self._withdrawn

    def recorded(self) -> list[RecordedRuling]:
        """Return all of them, withdrawn or not, in the ledger's order."""
        return sorted(self._recorded.values(), key=lambda ruling: ruling.entry)

    def withdrawn(self, kind: str) -> list[RecordedRuling]:
        return [one for id in self._withdrawn if (one := self.get(id)) and one.kind == kind]

    def standing(self, kind: str | None = None) -> list[RecordedRuling]:
        """Return those not withdrawn, oldest first for each kind. Some may have run out."""
        if kind is not None:
            return list(self._by_kind.get(kind, ()))
        return [ruling for own in self._by_kind.values() for ruling in own]

    def in_force(self, kind: str, mode: str, time: datetime) -> list[RecordedRuling]:
        """Return the latest shelving, ruling for this mode and ruling for `*`, in that order."""
        latest = {
            0 if ruling.label is None else 1 if ruling.mode == mode else 2: ruling
            for ruling in self._by_kind.get(kind, ())
            if ruling.mode in (mode, EVERY_MODE) and ruling.applies_at(time)
        }
        return [latest[rank] for rank in sorted(latest)]

    def surge(self, ruling: RecordedRuling, period: Period, raised: datetime) -> Surge | None:
        """Return the surge that an alarm raised at that time is part of, if there is one."""
        own = self._surges.get((ruling.id, period), ())
        at = bisect_right(own, raised, key=lambda surge: surge.time)
        return own[at - 1] if at and own[at - 1].holds(raised) else None

    def edges(
        self, kind: str, since: datetime, upto: datetime, raised: datetime | None = None
    ) -> list[datetime]:
        """Return when a kind's rulings start or run out, after `since` and up to `upto`.

        For an open alarm that was `raised` at a time, also return when it outstays one of them.
        """
        times = {time for ruling in self._by_kind.get(kind, ()) for time in ruling.edges(raised)}
        return sorted(time for time in times if since < time <= upto)

    def kinds_changing(self, since: datetime, upto: datetime) -> Iterator[str]:
        return (kind for kind in self._by_kind if self.edges(kind, since, upto))

    def state(self, kind: str) -> str:
        """Return what a person who has seen this kind's rulings sends as `seen`."""
        return digest([ruling.id for ruling in self.standing(kind)])[:16]
