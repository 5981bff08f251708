from datetime import UTC, datetime, timedelta

import polars as pl

from agent.report.changes import changes
from agent.report.periods import Period, microseconds

START = datetime(2026, 3, 2, tzinfo=UTC)


def test_changes_count_occasions_so_one_burst_is_no_change():
    def daily(kind, before, now):
        return [(kind, 24 * day + n) for day in range(14) for n in range((before, now)[day >= 7])]

    burst = [("burst", 24 * 9 + 12 + second / 3600) for second in range(500)]
    rows = (
        burst + daily("burst", 1, 1) + daily("up", 3, 9) + daily("down", 8, 1) + daily("new", 0, 1)
    )
    times = [microseconds(START + timedelta(hours=hour)) for _, hour in rows]
    names = {
        "kind": [kind for kind, _ in rows],
        **dict.fromkeys(("asset", "key", "text", "priority")),
    }
    alarms = pl.DataFrame(names | {"time": times}).sort("time")
    period = Period(START + timedelta(7), START + timedelta(14))
    is_earlier = pl.col("time") < microseconds(period.start)
    found = changes(alarms.filter(is_earlier), alarms.filter(~is_earlier), period)
    assert {name: [one["kind"] for one in own] for name, own in found.items()} == {
        "new": ["new"],
        "worse": ["up"],
        "better": ["down"],
    }
    assert (
        changes(alarms.filter(is_earlier), alarms.filter(~is_earlier), period, {"new"})["new"] == []
    )
