"""Write a file into the current folder and read it back."""

from pathlib import Path

import openpyxl
import pytest

from agent.errors import SituateError
from streams.sources.files.reader import open_file
from streams.sources.files.roles.mapping import FileMapping


def write(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save("made.xlsx")
    return Path("made.xlsx").read_bytes()


def opened(content, name="t.csv", purpose="events", **mapping):
    return open_file(write(content, name), FileMapping(**mapping), purpose)


def records(*arguments, **options):
    return list(opened(*arguments, **options))


def events(*arguments, **options):
    found = records(*arguments, **options)
    assert [record.problem for record in found if record.problem] == []
    return [record.event for record in found]


def outcomes(*arguments, **options):
    """By line, the text that was read or the problem's message."""
    return {
        record.position: record.problem.message if record.problem else record.event.text
        for record in records(*arguments, **options)
    }


def refusal(*arguments, **options):
    """The message with which opening fails, and so before any record is taken."""
    with pytest.raises(SituateError) as caught:
        opened(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def notices(*arguments, **options):
    return "\n".join(opened(*arguments, **options).cautions)
