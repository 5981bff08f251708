"""Split a delimited text into columns, a block of lines at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from streams.records import Record
from streams.sources.files.formats.delimited import DelimitedText, split_rows
from streams.sources.files.formats.table import Row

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
    is_plain = (
        (line.str.count_matches(separator, literal=True) == width - 1)
        & (line.str.len_bytes() < _LONG)
        & ~line.str.contains_any(['"', "\ufeff", max(text.header, key=len).strip()])
        & line.str.contains("[0-9A-Za-z]")
    )
    for chunk in text.source.chunks():
        texts = pl.Series("text", [chunk]).str.split("\n").explode()
        lines = texts.to_frame().lazy().with_row_index("line", first)
        lines = lines.filter(pl.col("line") > text.header_ends, line != "")
        first += len(texts) - 1
        if chunk.count('"', -_LONG) > chunk.count("\n", -_LONG):  # Some programs quote every cell.
            bare = line.str.replace_all('"', "", literal=True)
            lines = lines.with_columns(
                pl.when(line.str.contains(simply_quoted)).then(bare).otherwise(line)
            )
        marked = lines.with_columns(pl.col("line").cast(pl.Int64), plain=is_plain).collect()
        others = marked.filter(~pl.col("plain")).select("line", "text").rows()
        if any(_may_span_lines(one, mark) for _, one in others):
            yield from _by_rows(text, marked["line"][0], bad)
            return
        yield (
            marked.lazy().filter("plain").select("line", cells=line.str.split(separator)).collect()
        )
        if others:
            rows = (
                row
                for number, one in others
                for row in split_rows([one.removeprefix("\ufeff") + "\n"], separator, number, width)
            )
            yield block_of(_good(text.shape.checked(rows), bad))


def cell(index: int) -> pl.Expr:
    return pl.col("cells").list.get(index).str.strip_chars()


def _may_span_lines(line: str, mark: str) -> bool:
    return line.count('"') % 2 == 1 and bool(re.search(f'(?:^|{mark}) *"', line))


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
