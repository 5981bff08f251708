"""A few bytes of an .ods file can repeat a cell more often than memory can hold."""

import resource
import subprocess
from pathlib import Path

import pytest

from tests.streams.sources.files.test_formats import zipped
from tests.support.commands import SITUATE, environment
from tests.support.files import events

NUMBER = 'office:value-type="float" office:value="1"'


def cell(text=None, repeats=1):
    given = "" if text is None else NUMBER if text == 1 else 'office:value-type="string"'
    inside = f"<text:p>{text}</text:p>" if isinstance(text, str) else ""
    start = f'table:table-cell {given} table:number-columns-repeated="{repeats}"'
    return f"<{start}>{inside}</table:table-cell>"


def row(*cells, repeats=1):
    start = f'table:table-row table:number-rows-repeated="{repeats}"'
    return f"<{start}>{''.join(cells)}</table:table-row>"


def book(*sheets, cut=0):
    tables = (f'<table:table table:name="S{n}">{s}</table:table>' for n, s in enumerate(sheets))
    content = f"<office:document-content>{''.join(tables)}</office:document-content>"
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": content[: len(content) - cut],
        }
    )


def test_a_sheet_that_is_padded_to_its_edges_is_read():
    table = [("time", "asset", "text"), ("2026-03-02T10:15:00Z", "u1/p7", "valve stuck")]
    rows = "".join(row(*map(cell, line), cell(repeats=16_381)) for line in table)
    [event] = events(book(rows + row(cell(repeats=16_384), repeats=1_048_574)), "t.ods")
    assert (event.asset, event.text) == ("u1/p7", "valve stuck")


CELLS, BYTES = "past the limit of 30,000,000 cells", "unpacks past the limit"
TOO_LARGE = {
    "repeated cells": (book(row(cell(1, 2000), repeats=50_000)), CELLS),
    "a stray cell": (
        book(row(cell(1)) + row(cell(), repeats=10**6) + row(cell(repeats=999), cell(1))),
        CELLS,
    ),
    "many sheets": (book(*[row(cell(1, 1000), repeats=20_000)] * 9), CELLS),
    "blanks before blanks": (book(row(cell(repeats=16_000), cell()) * 9000), CELLS),
    "a repeated text": (book(row(cell("pump " * 9999), repeats=10**6)), BYTES),
    "repeated spaces": (book(row(cell(f'<text:s text:c="{2**31 - 1}"/>'))), BYTES),
    "no end": (book(row(cell(1)), cut=40), "cannot be read as a workbook"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TOO_LARGE)
def test_what_memory_could_not_hold_is_refused(name):
    content, cause = TOO_LARGE[name]
    Path("t.ods").write_bytes(content)
    done = subprocess.run(
        [*SITUATE, "run", "t.ods"],
        env=environment() | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30,) * 2),
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert cause in done.stderr
