"""A seeded, simulated plant. It makes events and knows nothing of stores or clocks.

>>> case = Plant(seed=1).cases(1)[0]
>>> case == Plant(seed=1).cases(1)[0]
True
"""

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from agent.priorities import Priority
from situate.demo.catalogue import CONDITIONS, EQUIPMENT, MODES, REMARKS, SURPRISES

RawEvent = dict[str, Any]

EPOCH = datetime(2026, 1, 1, tzinfo=UTC)
USUAL_GAP = timedelta(minutes=10)

# The usual length of each mode, counted in reports from the unit.
CYCLE = {"routine": 300, "shutdown": 120, "startup": 60}
REASONS = {"routine": "on specification", "shutdown": "planned overhaul", "startup": "work done"}


@dataclass(frozen=True)
class Report:
    """An incident, with what only the simulation knows: its true mode and label."""

    id: str
    time: datetime
    asset: str
    text: str
    source: str
    mode: str
    label: str
    ongoing: bool
    priority: Priority | None = None

    def incident(self) -> RawEvent:
        return {"type": "incident", **self._content(), "ongoing": self.ongoing}

    def case(self) -> RawEvent:
        return {"type": "case", **self._content(), "mode": self.mode, "label": self.label}

    def clear(self, time: datetime) -> RawEvent:
        return {"type": "clear", "time": time.isoformat(), "incident": self.id}

    def answer(self) -> RawEvent:
        """Return the label for the first decision, the one made in the report's own mode."""
        return {
            "type": "label",
            "incident": self.id,
            "revision": 0,
            "label": self.label,
            "by": "simulation",
        }

    def _content(self) -> RawEvent:
        return {
            "id": self.id,
            "time": self.time.isoformat(),
            "asset": self.asset,
            "text": self.text,
            "fields": {"source": self.source} | priority_field(self.priority),
        }


def priority_field(priority: Priority | None) -> dict[str, str]:
    return {"priority": priority} if priority else {}


def next_mode(mode: str) -> str:
    return MODES[(MODES.index(mode) + 1) % len(MODES)]


def mode_change(unit: str, mode: str, time: datetime, until: datetime | None = None) -> RawEvent:
    change = {
        "type": "mode",
        "time": time.isoformat(),
        "scope": unit,
        "mode": mode,
        "by": "simulation",
        "reason": REASONS[mode],
    }
    return change if until is None else {**change, "until": until.isoformat()}


class Plant:
    """Units that each go from routine to shutdown to start-up, and report as they go.

    A priority is a field, and so is evidence. It would make the benchmarks easier, so it is given
    only on request.
    """

    def __init__(self, seed: int = 7, units: int = 4, *, priorities: bool = False) -> None:
        self._priorities = priorities
        self.units = [f"plant1/unit{number}" for number in range(1, units + 1)]
        self._random = Random(seed)
        self._numbers = itertools.count(1)

    def report(self, unit: str, mode: str, time: datetime, surprise: float = 0.0) -> Report:
        """Make a report from a unit truly in `mode`. It is novel with probability `surprise`."""
        random, column = self._random, MODES.index(mode)
        [condition] = random.choices(CONDITIONS, [each.frequency[column] for each in CONDITIONS])
        wording = random.choice(condition.wordings).format(n=random.randint(20, 140))
        remark = random.choice(REMARKS)
        unheard_of = random.random() < surprise
        serious = unheard_of or random.random() < condition.needs_attention[column]
        number = random.randint(1, EQUIPMENT[condition.equipment])
        return Report(
            id=f"i-{next(self._numbers)}",
            time=time,
            asset=f"{unit}/{condition.equipment}{number}",
            text=random.choice(SURPRISES) if unheard_of else wording + remark,
            source="round" if remark or unheard_of else "alarm",
            mode=mode,
            label="attention" if serious else "expected",
            ongoing=condition.ongoing and not unheard_of,
            priority=condition.priority if self._priorities and not unheard_of else None,
        )

    def cases(self, count: int, end: datetime | None = None) -> list[RawEvent]:
        """Return a labelled history that ends before `end`, oldest first."""
        start = (end or EPOCH) - USUAL_GAP * (count + 1)
        reports = (each for each in self.run(start, USUAL_GAP) if isinstance(each, Report))
        return [
            {**report.case(), "id": report.id.replace("i-", "c-")}
            for report in itertools.islice(reports, count)
        ]

    def events(
        self,
        count: int,
        start: datetime | None = None,
        every: timedelta = USUAL_GAP,
        labelled: bool = False,
    ) -> Iterator[RawEvent]:
        """Yield `count` incidents in time order, with the mode changes and clears between them."""
        clears: list[tuple[datetime, str, Report]] = []
        happenings = self.run(start or EPOCH, every)
        while count > 0:
            happening = next(happenings)
            if not isinstance(happening, Report):
                yield happening
                continue
            while clears and clears[0][0] <= happening.time:
                yield heapq.heappop(clears)[2].clear(happening.time)
            count -= 1
            yield happening.incident()
            if labelled:
                yield happening.answer()
            if happening.ongoing:
                end = happening.time + every * self._random.uniform(2, 60)
                heapq.heappush(clears, (end, happening.id, happening))

    def run(self, start: datetime, every: timedelta) -> Iterator[Report | RawEvent]:
        """Yield reports and mode changes without end, one report in each interval of `every`."""
        random = self._random
        modes = dict.fromkeys(self.units, "routine")
        # Units begin at different points of routine, so that they do not all stop together.
        left = {unit: random.randint(1, CYCLE["routine"]) for unit in self.units}
        for step in itertools.count():
            time = start + every * (step + random.random())
            if every >= timedelta(minutes=1):
                time = time.replace(microsecond=0)
            unit = random.choice(self.units)
            if left[unit] == 0:
                modes[unit] = next_mode(modes[unit])
                left[unit] = round(CYCLE[modes[unit]] * random.uniform(0.5, 1.5))
                yield mode_change(unit, modes[unit], time)
            left[unit] -= 1
            yield self.report(unit, modes[unit], time)
