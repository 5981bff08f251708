"""The report's counts against naive ones, which use nothing of Situate's."""

import csv
import gzip
from collections import Counter, defaultdict
from datetime import datetime, timedelta

import pytest

from tests.support.commands import answer, shared


def naive(raises):
    """Count a set of (kind, time)."""
    times = defaultdict(list)
    for kind, time in sorted(raises):
        times[kind].append(time)
    minute = timedelta(seconds=60)
    return {
        "alarms": len(raises),
        "kinds": len(times),
        "day": max(Counter(time.date() for _, time in raises).values()),
        "ten minutes": max(Counter(f"{time:%F %H:%M}"[:-1] for _, time in raises).values()),
        "chattering": sum(
            any(third - first <= minute for first, third in zip(own, own[2:], strict=False))
            for own in times.values()
        ),
        "top": sorted(map(len, times.values()), reverse=True)[:10],
    }


def reported(figures):
    return {
        "alarms": figures["alarms"],
        "kinds": figures["kinds"],
        "day": figures["per_day"]["worst"],
        "ten minutes": figures["per_ten_minutes"]["worst"],
        "chattering": len(figures["chattering"]),
        "top": [one["count"] for one in figures["top"]],
    }


def rows_of(path, opener=open):
    with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, skipinitialspace=True))


def test_the_accelerator_with_no_set_up():
    log, outages = shared("logs/accelerator-alarms.csv.gz"), "logs/accelerator-shutdowns.csv"
    names = ("FAULT_FAMILY", "FAULT_MEMBER", "FAULT_CODE")
    raises = {
        (tuple(map(row.get, names)), datetime.fromisoformat(row["SYSTEM_TS"]))
        for row in rows_of(log, gzip.open)
        if row["ACTIVE"] == "Y"
    }
    windows = [(row["start"], row["end"]) for row in rows_of(shared(outages))]
    stopped = {one for one in raises if any(a <= f"{one[1]:%F}" < b for a, b in windows)}

    found = answer("report", log, "--outages", shared(outages))
    assert reported(found) == naive(raises)
    assert found["messages"]["worst_day"] <= 38
    assert list(naive(raises).values())[:5] == [21_339, 120, 6576, 169, 28]
    assert reported(found["by_mode"]["shutdown"]) == naive(stopped)
    assert reported(found["by_mode"]["routine"]) == naive(raises - stopped)
    assert found["per_day"]["mean"] == pytest.approx(15.4, abs=0.05)


def test_the_building_with_no_set_up():
    log = shared("logs/building-alarms.csv")
    raises = {
        (
            (row["Outstation"], row["ModulesRef"], row["ModuleLabel"]),
            datetime.fromisoformat(row["Time"].replace("/", "-")),
        )
        for row in rows_of(log)
        if row["Transition"] == "Occurred"
    }
    found = answer("report", log)
    assert reported(found) == naive(raises)
    assert (found["messages"]["worst_day"] <= 28, found["messages"]["episodes"]) == (True, 1015)
    woke = [one["messages"] for one in found["next_step"]["kinds"]]
    assert (len(woke), woke) == (10, sorted(woke, reverse=True))
