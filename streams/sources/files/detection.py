"""Tells the formats apart, by content first: an export called .xls is often plain text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath

from streams.records import decode
from streams.sources.files.formats.delimited import DelimitedText
from streams.sources.files.formats.raw_file import ENCODING_ADVICE, RawFile
from streams.sources.files.formats.spool import Spool
from streams.sources.files.formats.table import Row, Table
from streams.sources.files.objects import Item, as_table, json_document, json_lines, wrapped_array
from streams.sources.files.roles.columns import known_names
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.files.survey import sample_of

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_READ = {
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"SQLite format": "a database",
    b"BZh9": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard",
}
_JSON_LINES = (".jsonl", ".ndjson")
_FORMATS = "Situate reads CSV, TSV, Excel, JSON and JSON Lines, also gzipped"


@dataclass(frozen=True)
class Part:
    """One file, as a table."""

    source: RawFile
    table: Table
    items: Iterable[Item] | None = None
    """Its objects, if it is JSON."""
    text: DelimitedText | None = None

    @cached_property
    def sample(self) -> list[Row]:
        return sample_of(self.table)


class _Lines:
    def __init__(self, source: RawFile) -> None:
        self._source = source

    def __iter__(self) -> Iterator[Item]:
        return json_lines(self._source)


def other_format(start: bytes) -> str | None:
    """Say what a file is, if its first bytes show a format that is not read."""
    found = (what for magic, what in _NOT_READ.items() if start.startswith(magic))
    return next((f"is {what}. {_FORMATS}" for what in found), None)


def load(path: str | Path | Spool | RawFile, mapping: FileMapping) -> Part:
    """Find a file's format and its header."""
    source = path if isinstance(path, RawFile) else RawFile(path, mapping.encoding)
    with source.open() as file:
        start = file.read(512)
    if start.startswith(_WORKBOOKS):
        from streams.sources.files.formats.workbook import workbook_table

        return Part(source, workbook_table(source, known_names(mapping), mapping.sheet))
    if what := other_format(start):
        raise source.error(what)
    if not source.is_utf8:
        source.check_encoding()
    elif start.count(0) > len(start) // 4 or start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise source.error(f"is not utf-8 text: {ENCODING_ADVICE}")

    top = [line.strip() for line in islice(filter(str.strip, source.lines()), 3)]
    suffix = PurePath(source.name.lower().removesuffix(".gz")).suffix
    # An empty JSON Lines file is valid, as on a day with no events. A table needs a header.
    if not top and suffix not in _JSON_LINES:
        raise source.error("is empty")
    if top and top[0].lower().startswith(("<?xml", "<html", "<!doctype", "<table")):
        raise source.error(f"is HTML or XML. {_FORMATS}")
    items: Iterable[Item]
    if not top or _is_json_lines(top, suffix):
        _ = source.unpacked_size  # Lines are taken as they are read, so check them all first.
        items = _Lines(source)
        return Part(source, as_table(items, "JSON Lines"), items)
    if suffix == ".json" or (top[0][0] in "[{" and suffix not in (".csv", ".tsv")):
        items = json_document(source)
        return Part(source, as_table(items, "JSON"), items)
    text = DelimitedText(source, known_names(mapping))
    return Part(source, text.table(), text=text)


def _is_json_lines(top: list[str], suffix: str) -> bool:
    values = [decode(line.encode(errors="surrogateescape")) for line in top]
    if len(top) == 1 and wrapped_array(values[0]):
        return False
    if top[0] in ("[", "{") or top[0].startswith(("[{", "[ {")):
        return False
    # The first line may be as bad as any other, so the name and the next lines count too.
    return suffix in _JSON_LINES or any(isinstance(value, dict) for value in values)
