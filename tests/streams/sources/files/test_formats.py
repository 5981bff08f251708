"""However a table was saved, it gives the same events."""

import gzip
import io
import json
import os
import threading
import zipfile
from datetime import date, datetime

import pytest

from agent.events import parse_event
from agent.limits import RECORD_BYTES
from streams.sources.files.formats import limits
from streams.sources.files.reader import open_file
from tests.support.files import events, opened, outcomes, records, refusal, workbook, write

HEADER = ["id", "time", "asset", "text", "Oil Temp", "count", "manned", "due"]
LINES = [
    "17,2026-03-02T10:15:00Z,u1/p7,Ölpumpe aus,71.5,1200,true,2026-04-13",
    "18,2026-03-14T16:30:00Z,u1/p8,valve stuck,,3,false,2026-04-02",
]
CSV = "\n".join([",".join(HEADER), *LINES, ""])
ROWS = [
    [17, "2026-03-02 10:15", "u1/p7", "Ölpumpe aus", 71.5, 1200.0, True, "2026-04-13"],
    [18, "2026-03-14 16:30", "u1/p8", "valve stuck", None, 3, False, "2026-04-02"],
]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
JSONL = "".join(json.dumps(one) + "\n" for one in OBJECTS)
CELLS = [[r[0], datetime.fromisoformat(r[1]), *r[2:-1], date.fromisoformat(r[-1])] for r in ROWS]
EXPECTED = [
    parse_event(
        {"id": "17", "time": "2026-03-02T10:15:00Z", "asset": "u1/p7", "text": "Ölpumpe aus"}
        | {"fields": {"oil_temp": 71.5, "count": 1200, "manned": True, "due": "2026-04-13"}}
    ),
    parse_event(
        {"id": "18", "time": "2026-03-14T16:30:00Z", "asset": "u1/p8", "text": "valve stuck"}
        | {"fields": {"count": 3, "manned": False, "due": "2026-04-02"}}
    ),
]
SAVED = {
    "clean.csv": CSV,
    "CAPITALS.CSV": CSV,
    "tabs.tsv": CSV.replace(",", "\t"),
    "bars.txt": CSV.replace(",", "|"),
    "text-called.xls": CSV.replace(",", "\t"),
    "german.csv": CSV.replace(",", ";").replace("71.5", "71,5").replace("1200", "1.200"),
    "thousands.csv": CSV.replace("1200", '"1,200"'),
    "data-frame.csv": CSV.replace("17,", "17.0,").replace("1200", "1200.0").replace(",,", ",NaN,"),
    "bom.csv": "\ufeff" + CSV,
    "windows.csv": CSV.replace("\n", "\r\n"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "spaces.csv": CSV.replace(",", " , "),
    "headers.csv": CSV.replace("id,time,asset,text,Oil Temp", "ID, Time ,ASSET,Text,OIL  TEMP"),
    "titles.csv": "Alarms, March\nAsset,all\n\n" + CSV,
    "sep-line.csv": "sep=;\n" + CSV.replace(",", ";"),
    "empty-rows.csv": CSV.replace("\n", "\n\n  \n,,,,,,,\n"),
    "trailing-separator.csv": CSV.replace("\n", ",\n"),
    "trailing-on-rows.csv": CSV.replace("13\n", "13,\n").replace("02\n", "02,\n"),
    "joined-exports.csv": "".join(f"\ufeff{','.join(HEADER)}\n{line}\n" for line in LINES),
    "fenced.csv": f"```csv\n{CSV}```\n",
    "day-first.csv": CSV.replace("2026-03-02T", "2/3/2026 ")
    .replace("2026-03-14T", "14/3/2026 ")
    .replace("2026-04-02", "02/04/2026"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": JSONL,
    "lines-called.json": JSONL,
    "lines-windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.jsonl.gz": gzip.compress(JSONL.encode()),
    "array.json": json.dumps(OBJECTS, indent=2),
    "array-called.jsonl": json.dumps(OBJECTS),
    "wrapped.json": json.dumps({"d": {"count": 2, "results": OBJECTS}}),
}


def digests(found):
    """Unlike equality, these tell 1200 from 1200.0."""
    return [event.digest() for event in found]


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_events(name):
    found = events(SAVED[name], name)
    assert found == EXPECTED
    assert digests(found) == digests(EXPECTED)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_workbook_gives_the_same_events_with_its_own_row_numbers(pack):
    rows = [["March"], [], *([None, *row] for row in [HEADER, CELLS[0], [], CELLS[1]])]
    found = records(pack(workbook(Notes=[["read me"]], Alarms=rows, Empty=[])), "t.xlsx")
    assert digests(record.event for record in found) == digests(EXPECTED)
    assert [record.position for record in found] == [4, 6]


def test_two_sheets_of_events_need_choosing_between():
    book = workbook(March=[HEADER, CELLS[0]], April=[HEADER, CELLS[1]])
    assert "March, April: choose one with --sheet" in refusal(book, "t.xlsx")
    assert "Its sheets are: March, April" in refusal(book, "t.xlsx", sheet="May")
    assert events(book, "t.xlsx", sheet="april") == EXPECTED[1:]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["clean.csv", "array.json"])
def test_another_encoding_is_read_only_when_named(name, encoding):
    content = SAVED[name].replace("\\u00d6", "Ö").encode(encoding)
    assert "--encoding" in refusal(content, name)
    assert events(content, name, encoding=encoding) == EXPECTED


def test_a_bad_byte_far_down_is_found_before_any_row_is_taken():
    content = (CSV + f"{LINES[1]}\n" * 3000).encode() + LINES[0].encode("cp1252")
    assert "line 3004" in refusal(content)


def test_a_bad_line_of_json_costs_only_itself():
    good = b'{"time": "2026-03-02T10:15:00Z", "asset": "a", "text": "ok"}'
    lines = [b"oops", good, b"", good.replace(b"ok", b"\xd6l"), b"[" * 9999, b"7", good]
    found = records(b"\n".join([*lines, b"x" * 3 * RECORD_BYTES, good]), "t.jsonl")
    assert [(r.position, r.problem and r.problem.cause) for r in found] == [
        (1, "bad_json"), (2, None), (4, "bad_encoding"), (5, "bad_json"), (6, "invalid"),
        (7, None), (8, "too_large"), (9, None),
    ]  # fmt: skip
    assert found[2].content() == lines[3]


def test_an_event_in_a_file_is_the_same_as_over_the_network():
    sent = {"time": "2026-03-02T10:15:00Z", "asset": "a", "text": " x\ud800 "}
    sent |= {"fields": {"Size": "12", "tags": ["a"]}, "mode": {"routine": 0.3, "shutdown": 0.7}}
    assert events(json.dumps(sent), "t.jsonl") == [parse_event(sent)]
    assert events(json.dumps(sent | {"label": "x"}), "t.jsonl") == [parse_event(sent)]


@pytest.mark.parametrize(
    ("misspelt", "message"),
    [
        ({"type": "mode", "mode": "shutdown", "untill": "2026-03-03"}, "untill: is not a known"),
        ({"type": "moed", "asset": "a", "text": "x"}, "'moed' is not one of"),
    ],
)
def test_a_misspelt_key_or_type_in_json_is_refused(misspelt, message):
    assert message in outcomes(json.dumps({"time": "2026-03-02"} | misspelt), "t.jsonl")[1]


def rows(*texts):
    return "time,asset,text,shift\n" + "".join(f"2026-03-02,a,{text},day\n" for text in texts)


def test_line_numbers_count_the_breaks_inside_a_text():
    assert outcomes("Title\n\n" + rows('"one\nand more"', "two")) == {4: "one\nand more", 6: "two"}


@pytest.mark.parametrize(
    "texts",
    [
        ['"pump off', "two", "three"],
        ['"pump off', "two", 'pipe 3"'],
        ['"pump off', *map(str, range(30)), 'pipe 3"'],
        ['"A" pump off', "two", '3" pipe'],
    ],
)
def test_a_stray_quote_swallows_no_rows(texts):
    assert list(outcomes(rows(*texts)).values()) == texts


def test_a_row_of_the_wrong_width_is_mended_or_refused_but_never_shifted():
    found = outcomes(rows("one", "pump off, smoke", "three") + "2026-03-02,a,cut sho")
    assert found[3] == "pump off, smoke"
    two_texts = outcomes("time,asset,text,comment\n2026-03-02,a,pump off, smoke,seen\n")
    assert two_texts[2].startswith("the header has 4 cells and this row has 5: put quotes")
    assert found[5] == "the header has 4 cells and this row has 3"
    assert (found[2], found[4]) == ("one", "three")


def test_rows_may_leave_off_their_empty_cells_if_many_do():
    assert len(events(rows("one") + "2026-03-02,a,two\n2026-03-02,a,three\n")) == 3


@pytest.mark.parametrize("length", [200_000, 3 * RECORD_BYTES])
def test_an_overlong_row_costs_only_itself(length):
    found = outcomes(rows("one", "x" * length, "three"))
    assert "past the limit" in found[3]
    assert found[4] == "three"


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


UNREADABLE = {
    "is empty": b" \n",
    "unfinished gzip": gzip.compress(CSV.encode())[:-9],
    "is a PDF": b"%PDF-1.7",
    "is HTML or XML": b"<html><table>",
    "not a workbook": zipped({"t.csv": CSV}),
    "cannot be read as a workbook": zipped({"[Content_Types].xml": "<"}),
    "line 2, column 1": b'[{"a": 1},\n]',
    "holds no JSON objects": b'[["time", "asset"], ["2026-03-02", "a"]]',
    "more columns than the limit": "a," * 20_000,
    "nests too deeply": b"[" * 100_000,
    "the limit is 500": ",".join(["time", "asset", "text", *(f"c{n}" for n in range(501))]),
    "starts with a line past the limit": b"x" * 2 * RECORD_BYTES,
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_an_unreadable_file_is_refused_with_its_cause(cause):
    assert cause in refusal(UNREADABLE[cause], "export")


def test_a_workbook_from_an_unknown_zip_version_is_refused():
    book = bytearray(workbook(Log=[HEADER]))
    book[book.rindex(b"PK\x01\x02") + 6] = 200
    assert "cannot be read as a workbook" in refusal(bytes(book), "t.xlsx")


def test_sizes_past_a_limit_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_FREELY", 10_000)
    monkeypatch.setattr(limits, "JSON_DOCUMENT_BYTES", 100)
    padding = "\n" * 2_000_000
    assert "unpacks past the limit" in refusal(gzip.compress(padding.encode()))
    assert "unpacks past the limit" in refusal(zipped({"[Content_Types].xml": padding}))
    assert "save it as JSON Lines" in refusal(SAVED["array.json"], "t.json")


def test_progress_runs_from_nothing_to_the_size_as_records_are_taken():
    file = opened(rows(*range(5000)))
    assert file.done == 0
    seen = [file.done for _ in file]
    assert 0 < seen[0] < file.size / 4
    assert seen == sorted(seen)
    assert file.done == file.size


def test_a_named_pipe_is_read_like_a_file():
    os.mkfifo("pipe")
    writer = threading.Thread(target=write, args=(CSV, "pipe"))
    writer.start()
    assert [record.event for record in open_file("pipe")] == EXPECTED
    writer.join()
