"""Counts that would show a slowdown, with no timing. Raise a limit only for a reason."""

from datetime import timedelta
from functools import partial
from pathlib import Path

import pytest
from sqlalchemy import event

from store.db.database import Store
from store.journal.decisions import DecisionFilter, find_decisions
from streams.processing.processor import Processor
from tests.support.site import at, incident, records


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
    assert Path("costs.db").stat().st_size / 5000 < 850


def test_listing_one_kind_reads_no_more_as_other_kinds_fill_the_store():
    with Store.open("costs.db") as store:
        rare = Processor(store).process(records([incident("rare", 0)])).made[0]
        steps = []
        for first in (0, 1000):
            Processor(store).process(records(alarms(first, 1000)))
            with store.read() as connection:
                driver, taken = connection.connection.driver_connection, []
                driver.set_progress_handler(partial(taken.append, None), 1)
                assert find_decisions(connection, DecisionFilter(kind=rare.kind)) == [rare]
                driver.set_progress_handler(None, 1)
            steps.append(len(taken))
    assert 0 < steps[1] <= steps[0] < 1000
