"""Counts that would show a slowdown, with no timing. Raise a limit only for a reason."""

from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import event

from store.db.database import Store
from streams.processing.processor import Processor
from tests.support.site import at, records


def alarms(first, count):
    for n in range(first, first + count):
        tag = {"asset": f"unit{n % 7}/tag{n % 70}", "key": f"T{n % 70}"}
        time = at(0) + timedelta(seconds=10 * n)
        yield tag | {"time": time, "text": "flow low", "ongoing": True, "priority": "low"}
        yield tag | {"type": "clear", "time": time + timedelta(seconds=5)}


@pytest.mark.parametrize("count", [1, 1000])
def test_the_statements_of_a_batch_do_not_grow_with_it(count):
    with Store.open("costs.db") as store:
        processor, statements = Processor(store, live=True), []
        processor.process(records(alarms(0, 100)))
        event.listen(store.engine, "before_cursor_execute", lambda *one: statements.append(one[2]))
        processor.process(records(alarms(100, count)))
    assert 10 < len(statements) <= 40


def test_the_bytes_of_an_alarm_and_its_clear():
    with Store.open("costs.db") as store:
        for first in range(0, 5000, 1000):
            Processor(store).process(records(alarms(first, 1000)))
    assert Path("costs.db").stat().st_size / 5000 < 1000
