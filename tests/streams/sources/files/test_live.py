"""Standard input is handed over as it arrives."""

import io
import os

import pytest

from agent.limits import RECORD_BYTES
from streams.sources.files.live import live_batches
from streams.sources.files.roles.mapping import FileMapping

LINE = '{"time": "2026-03-02T10:15:00Z", "asset": "a", "text": "Öl"}\n'.encode()


@pytest.fixture
def pipe():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb", buffering=0) as sink:
        yield source, sink


def positions(batch):
    return [record.position for record in batch if record.event]


def test_a_batch_waits_neither_to_be_full_nor_for_half_a_line(pipe):
    source, sink = pipe
    batches = live_batches(source, FileMapping())
    inside_a_letter = LINE.index(b"\xc3") + 1
    sink.write(LINE + b"\n" + LINE + LINE[:inside_a_letter])
    assert positions(next(batches)) == [1, 3]
    sink.write(LINE[inside_a_letter:] + LINE.rstrip())
    assert positions(next(batches)) == [4]
    sink.close()
    assert [positions(batch) for batch in batches] == [[5]]


def test_silence_gives_empty_batches_for_the_timers(pipe):
    source, sink = pipe
    batches = live_batches(source, FileMapping(), idle=0.01)
    assert next(batches) == []
    sink.write(LINE)
    assert positions(next(batches)) == [1]


def test_an_overlong_line_is_not_held_and_costs_only_itself():
    stream = io.BytesIO(LINE + b"x" * 5 * RECORD_BYTES + b"\n" + LINE)
    first, overlong, last = (r for batch in live_batches(stream, FileMapping()) for r in batch)
    assert positions([first, last]) == [1, 3]
    assert overlong.problem.cause == "too_large"
    assert len(overlong.raw) == RECORD_BYTES + 1
