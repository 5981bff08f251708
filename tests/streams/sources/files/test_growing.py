"""However a text is cut as it arrives, it gives the records of the whole file."""

import csv
import io
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from streams.processing.processor import Processor
from streams.sources.files.growing.lines import Lines, codec_of
from streams.sources.files.growing.pairing import LivePairing
from streams.sources.files.growing.reader import LineReader
from streams.sources.files.live import live_batches
from streams.sources.files.reader import open_file
from streams.sources.files.roles.mapping import FileMapping
from tests.support.commands import answers, situate
from tests.support.sources import still_open

TEXTS = st.text('ab ,;"\nÖ\u0a0a\u0a00', max_size=8).map("x{}x".format)


def in_pieces(data, cuts, mapping):
    lines, reader = Lines(codec_of(mapping.encoding, data)), LineReader("log", mapping, "events")
    ends = sorted(cut % (len(data) + 1) for cut in cuts)
    for start, end in zip([0, *ends], [*ends, len(data)], strict=True):
        yield reader.read(lines.feed(data[start:end]))
    yield reader.read(lines.finish(), final=True)


@given(
    st.lists(TEXTS, min_size=1, max_size=6),
    st.lists(st.integers(0, 999), max_size=12),
    st.sampled_from(["utf-8", "utf-16"]),
    st.sampled_from(",;\t"),
)
def test_pieces_of_a_table_give_the_events_of_the_whole(texts, cuts, encoding, separator):
    table = io.StringIO()
    rows = [(f"2026-03-02 10:15:0{n}", "a", text, "1.5") for n, text in enumerate(texts)]
    csv.writer(table, delimiter=separator).writerows([("time", "asset", "text", "bar"), *rows])
    Path("log").write_bytes(data := table.getvalue().encode(encoding))
    mapping = FileMapping(encoding=encoding)
    whole = [(one.position, one.event) for one in open_file("log", mapping)]
    pieces = in_pieces(data, cuts, mapping)
    assert [(one.position, one.event) for batch in pieces for one in batch] == whole


def test_an_alarm_is_open_just_when_its_last_row_raised_it_however_rows_are_batched(store):
    processor, mapping, keys = (
        Processor(store),
        FileMapping(columns={"state": "state"}),
        iter(range(999)),
    )
    changes = st.tuples(st.sampled_from(["on", "off"]), st.booleans())

    @given(st.lists(changes, min_size=1, max_size=6), st.lists(st.integers(0, 999), max_size=6))
    def check(changes, cuts):
        key, second, text, memory = f"k{next(keys)}", 0, "time,asset,text,key,state\n", {}
        for state, later in changes:
            second += later
            text += f"2026-03-02 10:15:0{second},a,{key},{key},{state}\n"
        for batch in in_pieces(text.encode(), cuts, mapping):
            pairing = LivePairing(memory)
            processor.process(pairing.records(batch))
            memory = {k: v for k, v in (memory | pairing.changes()).items() if v is not None}
        assert (key in still_open(store)) == (changes[-1][0] == "on")

    check()


def test_a_table_of_several_types_of_event_is_read_from_a_pipe():
    table = b"type,time,asset,text,mode,scope\nmode,2026-03-02,,,shutdown,a\n,2026-03-02,a,leak,,\n"
    [batch] = live_batches(io.BytesIO(table), FileMapping())
    assert [record.event.type for record in batch] == ["mode", "incident"]


def test_csv_on_standard_input_is_judged_and_wrong_columns_are_named():
    table = "When;Tag;Message\n2026-03-02 10:15;pump7;pump offline"
    assert "has no column for: time" in situate("run", "-", stdin=table, status=2).stderr
    flags = ("--column", "time=When", "--column", "asset=Tag", "--column", "text=Message")
    assert [one["text"] for one in answers("run", "-", *flags, stdin=table)] == ["pump offline"]
