"""Split a delimited text into columns, a block of lines at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from streams.files.formats.delimited import DelimitedText, split_rows
from streams.files.formats.table import Row
from streams.records import Record

_SCHEMA = pl.Schema({"line": pl.Int64(), "cells": pl.List(pl.String)})
_ROWS_IN_A_BLOCK = 100_000
_LONG = 100_000


def blocks_of(text: DelimitedText, bad: list[Record]) -> Iterator[pl.DataFrame]:
    """Yield the rows that `text.rows` gives, as `line` and `cells`. Bad ones are added to `bad`.

    Polars splits the plain lines, and the reader of rows takes all the others.
    """
    separator, width, first = text.separator, len(text.header), 1
    line, mark = pl.col("text"), re.escape(separator)
    simply_quoted = rf'^(?:(?:"[^"{mark}]*"|[^"{mark}]*)(?:{mark}|$))+$'
    for chunk in text.source.chunks():
        lines = pl.Series([chunk]).str.split("\n").explode().to_frame("text")
        lines = lines.select(line, line=pl.int_range(first, first + pl.len()))
        first += lines.height - 1
        lines = lines.filter(pl.col("line") > text.header_ends, line != "")
        if '"' in chunk:
            quoted = lines.filter(line.str.contains('"', literal=True))
            if _may_span_lines(quoted["text"], mark):
                yield from _by_rows(text, lines["line"][0], bad)
                return
            bare = quoted.filter(line.str.contains(simply_quoted))
            bare = bare.with_columns(line.str.replace_all('"', "", literal=True))
            lines = lines.update(bare, on="line")
        split = lines.with_columns(cells=line.str.split(separator))
        is_plain = (
            (pl.col("cells").list.len() == width)
            & (line.str.len_bytes() < _LONG)
            & ~line.str.contains_any(['"', "\ufeff"])
            & line.str.contains("[0-9A-Za-z]")
            & (pl.col("cells").list.first().str.strip_chars() != text.header[0].strip())
        )
        split = split.with_columns(plain=is_plain)
        others = split.filter(~pl.col("plain")).select("line", "text").iter_rows()
        rows = (
            row
            for number, one in others
            for row in split_rows([one.removeprefix("\ufeff") + "\n"], separator, number, width)
        )
        plain = split.filter("plain").select(*_SCHEMA)
        yield pl.concat([plain, block_of(_good(text.shape.checked(rows), bad))])


def cell(index: int) -> pl.Expr:
    return pl.col("cells").list.get(index).str.strip_chars()


def _may_span_lines(quoted: pl.Series, mark: str) -> bool:
    opens = quoted.str.contains(f'(?:^|{mark}) *"')
    return (opens & (quoted.str.count_matches('"', literal=True) % 2 == 1)).any()


def _by_rows(text: DelimitedText, first: int, bad: list[Record]) -> Iterator[pl.DataFrame]:
    text.source.check_encoding()
    held: list[Row] = []
    for row in _good(text.rows(first), bad):
        held.append(row)
        if len(held) == _ROWS_IN_A_BLOCK:
            yield block_of(held)
            held = []
    yield block_of(held)


def _good(rows: Iterator[Row | Record], bad: list[Record]) -> Iterator[Row]:
    for row in rows:
        if isinstance(row, Record):
            bad.append(row)
        else:
            yield row


def block_of(rows: Iterable[Row]) -> pl.DataFrame:
    """Polars builds a column of lists slowly, and one of text quickly."""
    lines: list[int] = []
    cells: list[Sequence[str]] = []
    for line, own in rows:
        lines.append(line)
        cells.append(own)
    if not lines:
        return pl.DataFrame(schema=_SCHEMA)
    columns = [pl.lit(pl.Series(column, dtype=pl.String)) for column in zip(*cells, strict=True)]
    return pl.select(line=pl.Series(lines), cells=pl.concat_list(columns))
