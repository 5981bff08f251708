"""Writes the simulated exports beside this file: `python examples/simulate.py`."""

import csv
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path

from situate.demo.plant import Plant, Report
from situate.demo.tags import (
    FIRE_TEST_LENGTH,
    FIRE_TEST_START,
    UTILITIES,
    AlarmSystem,
    has_fire_test,
)

ORDERS, ALARMS, CASES = 1200, 12, 600
CODES = {"attention": "PM01", "expected": "PM02"}
DAY_FIRST, YEAR_FIRST = "%d.%m.%Y %H:%M", "%Y-%m-%d %H:%M:%S"
LOG_START, LOG_DAYS = datetime(2025, 9, 1, tzinfo=UTC), 28


def write(name: str, header: str, rows: Iterable[Sequence[object]], separator: str = ",") -> None:
    with Path(__file__).with_name(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, lineterminator="\n").writerows(
            [header.split(","), *rows]
        )


def location(path: str) -> str:
    return path.replace("/", "-")


def order_row(number: int, report: Report) -> Sequence[object]:
    cost = 900 + number * 37 % 4000 if report.label == "attention" else number * 7 % 300
    created = f"{report.time:{DAY_FIRST}}"
    return 40001 + number, created, location(report.asset), report.text, CODES[report.label], cost


def write_alarm_log() -> None:
    """Write four weeks of unlabelled alarms, and the shutdown and fire tests among them."""
    system = AlarmSystem(seed=7)
    days = [LOG_START + timedelta(days=day) for day in range(LOG_DAYS)]
    stop, restart = days[15] + timedelta(hours=6), days[18] + timedelta(hours=6)
    alarms = [*system.flood(days[9] + timedelta(hours=14, minutes=21))]
    alarms += system.shutdown(stop, restart)
    for day in days:
        alarms += [*system.nuisances(day), *system.faults(day)]
    open_until: dict[str, datetime] = {}
    rows = []
    for time, cleared, asset, key, text, _ in sorted(alarms):
        if open_until.get(key, time) <= time:  # A tag cannot be raised while it is open.
            open_until[key] = cleared
            rows.append((f"{time:{YEAR_FIRST}}", f"{cleared:{YEAR_FIRST}}", asset, key, text))
    write("alarm_log.csv", "Raised,Cleared,Equipment,Tag,Message", rows)

    tests = (day + FIRE_TEST_START for day in days if has_fire_test(day))
    windows = [(start, start + FIRE_TEST_LENGTH, f"{UTILITIES}/panel1", "test") for start in tests]
    outages = (
        (unit, f"{start:{YEAR_FIRST}}", f"{end:{YEAR_FIRST}}", mode)
        for start, end, unit, mode in sorted(
            [*windows, (stop, restart, "plant1/unit2", "shutdown")]
        )
    )
    write("alarm_log_outages.csv", "Unit,Start,End,Mode", outages)


def main() -> None:
    write_alarm_log()
    plant = Plant(seed=7, units=2)
    start = datetime(2025, 1, 6, tzinfo=UTC)
    happenings = list(islice(plant.run(start, timedelta(hours=4)), 2 * ORDERS))
    reports = [one for one in happenings if isinstance(one, Report)]
    orders = map(order_row, range(ORDERS), reports)
    write("work_orders.csv", "Order,Created,Func Loc,Short Text,Order Type,Cost", orders, ";")

    alarms = [report for report in reports[ORDERS:] if report.ongoing][:ALARMS]
    states = sorted(
        (alarm.time + timedelta(minutes=later), alarm.asset, alarm.text, state)
        for alarm in alarms
        for later, state in ((0, "ALM"), (2, "ACK"), (95, "RTN"))
    )
    rows = ((f"{time:{YEAR_FIRST}}", location(tag), *rest) for time, tag, *rest in states)
    write("alarms.csv", "Timestamp,Tag,Message,State", rows)

    outages = []
    for unit in plant.units:
        changes = [one for one in happenings if isinstance(one, dict) and one["scope"] == unit]
        for change, following in pairwise(changes):
            begin, end = (datetime.fromisoformat(one["time"]) for one in (change, following))
            if change["mode"] != "routine" and begin < alarms[-1].time:
                times = f"{begin:{DAY_FIRST}}", f"{end:{DAY_FIRST}}"
                outages.append((location(unit), *times, change["mode"]))
    write("outages.csv", "Unit,Start,End,Mode", outages)

    header = "id,time,asset,mode,text,label"
    cases = plant.cases(CASES, end=start)
    write("cases.csv", header, ([case[name] for name in header.split(",")] for case in cases))


if __name__ == "__main__":
    main()
