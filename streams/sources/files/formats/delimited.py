import csv
import re
from bisect import bisect
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice

from agent.errors import SituateError
from agent.limits import RECORD_BYTES
from streams.records import Record, RejectCause, bad_record
from streams.sources.files.formats import limits
from streams.sources.files.formats.headings import hints_of
from streams.sources.files.formats.raw_file import RawFile
from streams.sources.files.formats.table import Row, Table, find_header, is_blank

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SAMPLE_ROWS = 200
_LINES_TO_TELL_BY = 10
_TIME_LIKE = re.compile(r"\d[-/.:]\d|\d{4}")
_WORD = re.compile(r"[^\W\d_]{2}")
_DIGIT = re.compile(r"\d")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_FREE_TEXTS = {"message", "description", "comment"}

SplitRow = tuple[int, str, list[str]]
"""A row's first line number, its text and its cells."""


class DelimitedText:
    def __init__(self, source: RawFile, known: Collection[str]) -> None:
        self.source = source
        top = list(islice(source.lines(), limits.TITLE_ROWS + 1))
        if not "".join(top).isascii():  # A heading in another encoding would only be "missing".
            next(source.chunks(sum(map(len, top))))
        self.separator, (self._line, text, self.header) = find_header_row(source.name, top, known)
        self.header_ends = self._line + text.rstrip("\n").count("\n")
        self._titles = "".join(top[: self._line - 1])

    @cached_property
    def shape(self) -> "RowShape":
        sample = list(islice(self._split(self.header_ends + 1), _SAMPLE_ROWS))
        shape = RowShape(self.source.name, self.separator, self.header, widths_of(sample))
        shape.learn_from(sample)
        return shape

    def table(self) -> Table:
        return Table(
            [name.strip() for name in self.header],
            lambda: self.rows(self.header_ends + 1),
            about=f"separated by {_SEPARATORS[self.separator]}, header on line {self._line}",
            semicolons=self.separator == ";",
            titles=self._titles,
        )

    def rows(self, first: int) -> Iterator[Row | Record]:
        return self.shape.checked(self._split(first))

    def _split(self, first: int) -> Iterator[SplitRow]:
        lines = islice(self.source.lines(), first - 1, None)
        return split_rows(lines, self.separator, first, len(self.header))


def find_header_row(name: str, top: list[str], known: Collection[str]) -> tuple[str, SplitRow]:
    """Return the separator and the likeliest header among a file's first lines."""
    if len(top[0]) > RECORD_BYTES:
        raise SituateError(f"{name} starts with a line past the limit of {RECORD_BYTES:,} bytes")
    choices = []
    text = "".join(top)
    for separator in [one for one in _SEPARATORS if one in text] or [","]:
        rows = list(split_rows(top, separator))
        if len(rows[0][2]) > limits.COLUMNS:
            raise SituateError(f"{name} has more columns than the limit of {limits.COLUMNS:,}")
        if found := find_header([cells for _, _, cells in rows], known):
            choices.append((found, separator, rows[found.index_from_top]))
    if not choices:
        raise SituateError(f"{name} has no header row")
    return max(choices, key=lambda choice: choice[0][:-1])[1:]


def widths_of(rows: Iterable[SplitRow]) -> Counter[int]:
    return Counter(len(cells) for _, _, cells in rows if not is_blank(cells))


class RowShape:
    """Checks the rows below a header for width, since a stray separator shifts every cell."""

    def __init__(self, name: str, separator: str, header: list[str], widths: Counter[int]) -> None:
        self._name, self._separator, self._header = name, separator, header
        self._named = max(index for index, name in enumerate(header, 1) if name.strip())
        self._usual = max(widths, key=widths.__getitem__, default=len(header))
        short = sum(count for width, count in widths.items() if 1 < width < self._named)
        # Some programs leave off the empty cells at a row's end. Then many rows are short.
        self._ragged = short > max(1, widths.total() // 10)
        self._texts = [at for at, name in enumerate(header) if hints_of(name) & _FREE_TEXTS]
        self._wordless: list[int] = []
        self.joined: str | None = None
        """The column into which surplus cells have been joined."""

    def learn_from(self, rows: Iterable[SplitRow]) -> None:
        """Note the columns of numbers and times, in which a word shows that a row is shifted."""
        whole = (cells for _, _, cells in rows if len(cells) == len(self._header))
        columns = enumerate(map("".join, zip(*whole, strict=True)))
        self._wordless = [
            at for at, text in columns if _DIGIT.search(text) and not _WORD.search(text)
        ]

    def checked(self, rows: Iterable[SplitRow]) -> Iterator[Row | Record]:
        header, width = self._header, len(self._header)
        for line, text, cells in rows:
            if not cells and len(text) > csv.field_size_limit():
                most = f"{RECORD_BYTES:,} characters, or a cell past {csv.field_size_limit():,}"
                yield self._bad(line, text, "too_large", f"the line is past the limit of {most}")
            elif cells == header or (not text[0].isalnum() and is_blank(cells)):
                continue
            elif len(cells) == width:
                yield line, cells
            elif self._lines_up(cells):
                yield line, (cells + [""] * width)[:width]
            elif mended := self._with_text_joined(cells, text):
                yield line, mended
            else:
                advice = f": put quotes around a text with {_SEPARATORS[self._separator]} in it"
                counts = f"the header has {width} cells and this row has {len(cells)}"
                yield self._bad(line, text, "invalid", counts + advice * (len(cells) > width))

    def _lines_up(self, cells: list[str]) -> bool:
        if len(cells) < self._named:
            return self._ragged
        usual = len(cells) == self._usual or len(cells) < len(self._header)
        return usual and is_blank(cells[self._named :])

    def _with_text_joined(self, cells: list[str], text: str) -> list[str] | None:
        """Control systems put no quotes around texts. Mend a row if only one text can be why."""
        surplus, found = len(cells) - len(self._header), []
        written = cells if '"' in text else text.rstrip("\r\n").split(self._separator)
        for at in self._texts if surplus > 0 else ():
            end = at + surplus + 1
            row = [*cells[:at], self._separator.join(written[at:end]).strip(), *cells[end:]]
            # The surplus could as well be the decimal comma of a number beside the text.
            beside = (cells[max(0, at - 1) : at + 1], cells[end - 1 : end + 1])
            splits_a_number = any(
                _DECIMAL_COMMA.fullmatch(self._separator.join(two)) for two in beside
            )
            # A surplus from anywhere else would have shifted the nearest such column on its side.
            split = bisect(self._wordless, at)
            nearest = self._wordless[max(0, split - 1) : split + 1]
            if not splits_a_number and not any(_WORD.search(row[i]) for i in nearest):
                found.append((self._header[at].strip(), row))
        if len(found) != 1:
            return None
        self.joined, row = found[0]
        return row

    def _bad(self, line: int, text: str, cause: RejectCause, message: str) -> Record:
        return bad_record(text.rstrip("\n").encode(), self._name, line, cause, message)


def split_rows(
    lines: Iterable[str], separator: str, number: int = 1, width: int = 0
) -> Iterator[SplitRow]:
    """Yield each row's first line number, text and cells.

    A stray quote would swallow the rows after it into one cell. So the lines of each row are
    kept, and where they prove not to be one row, all but the first are read again.
    """
    fresh = iter(lines)
    taken: list[str] = []
    again: deque[str] = deque()

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(fresh, None)) is not None:
            taken.append(line)
            if len(taken) > 1 and _is_runaway(taken, separator, width):
                raise csv.Error
            yield line

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                text = taken[0] if len(taken) == 1 else "".join(taken)
                if len(text) > RECORD_BYTES:
                    break
                if len(taken) > 1 and are_rows_themselves(taken, separator, width):
                    break
                yield number, text, cells
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:
            pass
        yield number, taken[0], _split_alone(taken[0], separator, width)
        number += 1
        again.extendleft(reversed(taken[1:]))
        taken.clear()


def _is_runaway(lines: list[str], separator: str, width: int) -> bool:
    """Return whether to give up on an open quote, early so that stray quotes stay cheap."""
    if len(lines) == _LINES_TO_TELL_BY:
        return are_rows_themselves(lines, separator, width)
    return len(lines) > limits.LINES_IN_A_ROW


def are_rows_themselves(lines: list[str], separator: str, width: int) -> bool:
    """Return whether each line has a row's separators and a time, as a long text seldom does."""
    filled = [line for line in lines if line.strip()]
    return width > 0 and len(filled) > 1 and all(is_row(one, separator, width) for one in filled)


def is_row(line: str, separator: str, width: int) -> bool:
    return line.count(separator) >= width - 1 and bool(_TIME_LIKE.search(line))


def _split_alone(line: str, separator: str, width: int) -> list[str]:
    """Split a line with non-CSV quotes, as in `"A" pump tripped`. Return [] if it is too long."""
    if len(line) > RECORD_BYTES:
        return []
    try:
        literal = next(csv.reader([line], delimiter=separator, quoting=csv.QUOTE_NONE))
        lenient = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    quoted = any(cell.strip().startswith('"') and cell.strip().endswith('"') for cell in literal)
    return literal if len(literal) == width and not quoted else lenient
