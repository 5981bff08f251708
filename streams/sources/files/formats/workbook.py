import fnmatch
import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO
from xml.parsers import expat

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from streams.sources.files.formats import limits
from streams.sources.files.formats.cells import as_written
from streams.sources.files.formats.raw_file import RawFile
from streams.sources.files.formats.table import Header, Row, Table, find_header, is_blank

# `zipfile` raises a RuntimeError for a password, and for a way of packing that it does not know.
_DAMAGE = (
    CalamineError,
    expat.ExpatError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
)
_TOO_MANY_CELLS = (
    f"past the limit of {limits.SHEET_CELLS:,} cells: "
    "delete any stray cell, or save the table as CSV"
)
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]{0,150}>')


def workbook_table(source: RawFile, known: Collection[str], sheet_name: str | None) -> Table:
    """Read the named sheet, or else the one whose header best matches the known columns."""
    try:
        with source.open() as file:
            _check_size(source, file)
            with _open(file) as workbook:
                found, sheet = _choose_sheet(source, workbook, known, sheet_name)
    except _DAMAGE as error:
        advice = "Open it in a spreadsheet program and save it again, with no password"
        raise source.error(f"cannot be read as a workbook: {error}. {advice}") from None
    header = next(islice(sheet.iter_rows(), found.index_from_top, None))

    def rows() -> Iterator[Row]:
        below = islice(enumerate(sheet.iter_rows(), 1), found.index_from_top + 1, None)
        # One stray cell at the foot of a sheet makes a million empty rows.
        passed_over = ([""] * len(header), header)
        return (row for row in below if row[1] not in passed_over and not is_blank(row[1]))

    about = f"sheet {sheet.name!r}, header in row {found.index_from_top + 1}"
    return Table([as_written(name) for name in header], rows, about)


def _open(file: IO[bytes]) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        if not zipfile.is_zipfile(file):
            raise
    # Calamine refuses a zip whose two headers for a member disagree, as in their times. Excel
    # opens those, and so does `zipfile`, which still checks each member's checksum.
    repacked = io.BytesIO()
    with (
        zipfile.ZipFile(file) as old,
        zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in dict.fromkeys(old.namelist()):
            with old.open(name) as member, new.open(name, "w") as copy:
                shutil.copyfileobj(member, copy)
    repacked.seek(0)
    return CalamineWorkbook.from_filelike(repacked)


def _check_size(source: RawFile, file: IO[bytes]) -> None:
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                raise source.error("is a zip archive and not a workbook: unpack it first")
            _check_bytes(source, sum(member.file_size for member in archive.infolist()))
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
                with archive.open(name) as sheet:
                    _check_extent(source, sheet)
            if "content.xml" in archive.namelist():
                with archive.open("content.xml") as content:
                    _OpenDocumentSize(source).check(content)
    else:
        _check_bytes(source, source.unpacked_size)
    file.seek(0)


def _check_extent(source: RawFile, sheet: IO[bytes]) -> None:
    """Refuse too large a sheet: it is held as one grid, so a far-off cell can cost gigabytes."""
    column, row, tail = b"A", 1, b""
    while chunk := sheet.read(2**20):
        text = tail + chunk
        if cells := _FILLED_CELL.findall(text):
            column = max(column, *{letters for letters, _ in cells}, key=lambda c: (len(c), c))
            row = max(row, int(cells[-1][1]))
        tail = text[-200:]
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
    if width * row > limits.SHEET_CELLS:
        raise source.error(
            f"has a sheet that reaches column {column.decode()} and row {row:,}, {_TOO_MANY_CELLS}"
        )


class _OpenDocumentSize:
    """Refuse what would be too large once its repeats are written out, as they are in memory.

    All the sheets are held at once, so they count together.
    """

    def __init__(self, source: RawFile) -> None:
        self._source = source
        self._earlier = self._bytes = 0
        self._width = self._height = self._held = 0  # These are of the present sheet.
        self._row = self._row_repeats = self._column = self._blanks = self._copies = 0

    def check(self, content: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler = lambda text: self._add_text(len(text))
        while chunk := content.read(2**20):
            parser.Parse(chunk)
        parser.Parse(b"", True)

    def _start(self, name: str, given: dict[str, str]) -> None:
        if name in ("table:table-cell", "table:covered-table-cell"):
            self._add_cell(given, abs(int(given.get("table:number-columns-repeated", 1))))
        elif name == "table:table-row":
            self._row_repeats = abs(int(given.get("table:number-rows-repeated", 1)))
            self._row, self._column, self._blanks = self._row + self._row_repeats, 0, 0
        elif name == "text:s":
            self._add_text(abs(int(given.get("text:c", 1))))
        elif name == "table:table":
            self._earlier += max(self._width * self._height, self._held)
            self._width = self._height = self._held = self._row = 0

    def _add_cell(self, given: dict[str, str], repeats: int) -> None:
        values = [v for name, v in given.items() if name.startswith(("office:", "table:formula"))]
        # Programs pad a sheet to its edges with blanks, which cost nothing if no cell follows.
        self._held += self._blanks + (repeats if values else 0)
        self._column, self._blanks = self._column + repeats, 0 if values else repeats
        self._copies = max(repeats * self._row_repeats, 1) if values else 0
        if values:
            self._width, self._height = max(self._width, self._column), self._row
        if self._earlier + max(self._width * self._height, self._held) > limits.SHEET_CELLS:
            raise self._source.error(
                f"reaches column {self._column:,} and row {self._row:,}, {_TOO_MANY_CELLS}"
            )
        self._add_text(sum(map(len, values)))

    def _add_text(self, characters: int) -> None:
        self._bytes += characters * self._copies
        if self._bytes > limits.WORKBOOK_BYTES:
            _check_bytes(self._source, self._bytes)


def _check_bytes(source: RawFile, size: int) -> None:
    if size > (most := limits.most_unpacked(source.size, limits.WORKBOOK_BYTES)):
        raise source.error(f"unpacks past the limit of {most:,} bytes: save it as CSV")


def _choose_sheet(
    source: RawFile, workbook: CalamineWorkbook, known: Collection[str], wanted: str | None
) -> tuple[Header, CalamineSheet]:
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if (sheet.name.casefold() == wanted.casefold() if wanted else _is_shown(sheet.visible))
    ]
    if wanted and not names:
        sheets = ", ".join(workbook.sheet_names)
        raise source.error(f"has no sheet {wanted!r}. Its sheets are: {sheets}")
    choices = []
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        top = list(islice(sheet.iter_rows(), limits.TITLE_ROWS + 1)) if sheet.height else []
        if found := find_header(top, known):
            choices.append((found, sheet))
    if not choices:
        raise source.error("is empty")
    best = max(choices, key=lambda choice: choice[0][:-1])
    rivals = [sheet.name for found, sheet in choices if found.known_names == best[0].known_names]
    if best[0].known_names and len(rivals) > 1:
        raise source.error(f"has tables on sheets {', '.join(rivals)}: choose one with --sheet")
    return best


def _is_shown(visibility: SheetVisibleEnum) -> bool:
    return visibility == SheetVisibleEnum.Visible
