"""Seeded property tests: nothing gives a traceback, and what is written is what is read."""

import csv
import io
import json
from contextlib import suppress
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from agent.errors import SituateError
from streams.sources.files.live import live_batches
from streams.sources.files.roles.columns import ROLES
from streams.sources.files.roles.mapping import FileMapping
from tests.support.files import events, records, workbook

CELLS = st.one_of(
    st.sampled_from(
        ["", "1", "1,5", "1.234", "2026-03-02", "13/2/26 1:00", "0/1/00", "1 May", "9999-12-31",
         "2026-10-25 02:30", "mode", "clear", "case", "RTN", "{", "{}", '"', "\u00b2", "1e99", "-"]
    ),
    st.text("0123456789-/.:, TZ+", max_size=24),
    st.text(max_size=6),
)  # fmt: skip
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | CELLS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(CELLS, inner, max_size=2),
    max_leaves=3,
)
NAMES = st.sampled_from([*ROLES, "Extra", "start", "end", "date", ""])
GOOD = {"time": "2026-03-02", "asset": "a", "text": "x", "label": "y"}
PURPOSES = st.sampled_from(["cases", "events", "feedback"])
MAPPINGS = st.fixed_dictionaries(
    {},
    optional={
        "columns": st.dictionaries(st.sampled_from(ROLES), st.lists(NAMES, max_size=2), max_size=1),
        "defaults": st.dictionaries(st.sampled_from(ROLES), CELLS, max_size=1),
        "timezone": st.just("Europe/Berlin"),
        "source": st.just("s"),
        "asset_separator": st.just("."),
        "label_values": st.just({"*": "y"}),
        "date_order": st.just("day-first"),
    },
)


def read_or_refuse(*arguments, **mapping):
    with suppress(SituateError):
        for record in records(*arguments, **mapping):
            assert (record.event is None) != (record.problem is None)
            assert record.content() is not None


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@settings(max_examples=200)
@given(
    st.sampled_from(
        [b"", b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"[", b"time,asset,text\n"]
    ),
    st.binary(max_size=60) | st.text(',;"\n\r{}[]a1\0 ', max_size=60).map(str.encode),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_no_bytes_give_a_traceback(start, rest, encoding):
    read_or_refuse(start + rest, "export", encoding=encoding)
    with suppress(SituateError):
        list(live_batches(io.BytesIO(start + rest), FileMapping(encoding=encoding)))


@settings(max_examples=200)
@given(st.lists(st.dictionaries(NAMES, CELLS, max_size=4), max_size=4), PURPOSES, MAPPINGS)
def test_no_table_gives_a_traceback(changes, purpose, mapping):
    rows = [GOOD | change for change in changes]
    header = list({name: 0 for row in [GOOD, *rows] for name in row})
    table = as_csv([header, *(map(row.get, header) for row in rows)])
    read_or_refuse(table, "t.csv", purpose, **mapping)


@settings(max_examples=200)
@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=3), max_size=3), PURPOSES, MAPPINGS)
def test_no_json_gives_a_traceback(changes, purpose, mapping):
    lines = "\n".join(json.dumps(GOOD | change) for change in changes)
    read_or_refuse(lines, "t.jsonl", purpose, **mapping)


@settings(max_examples=25)
@given(st.integers(0, 4000), st.binary(min_size=1, max_size=4))
def test_no_damaged_workbook_gives_a_traceback(place, damage):
    book = workbook(Log=[list(GOOD), list(GOOD.values())])
    read_or_refuse(book[:place] + damage + book[place + len(damage) :], "t.xlsx")


@given(
    st.lists(st.text('ab,;|\t"\n é', min_size=1, max_size=8).map(lambda t: f"<{t}>"), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_text_comes_back_as_it_was_written(texts, separator, quoting):
    rows = [["time", "text", "asset"], *(["2026-03-02", text, "a"] for text in texts)]
    found = events(as_csv(rows, delimiter=separator, quoting=quoting))
    assert [event.text for event in found] == texts


@given(
    st.datetimes(datetime.fromisoformat("1975-01-01"), datetime.fromisoformat("2060-01-01")),
    st.sampled_from(["%d/%m/%Y %H:%M", "%d.%m.%y %H:%M", "%d %b %Y %I:%M %p", "%Y%m%d%H%M"]),
)
def test_any_time_comes_back_as_it_was_written(moment, spelling):
    (event,) = events(f"time,asset,text\n{moment:{spelling}},a,x\n", date_order="day-first")
    assert event.time == moment.replace(second=0, microsecond=0, tzinfo=UTC)
