"""`situate run --follow`, and what `status` and `sources` say of it."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support.commands import SITUATE, answer, answers, environment, situate
from tests.support.live import ASSET, at
from tests.support.services import wait_until
from tests.support.sources import texts

pytestmark = pytest.mark.slow


def add(text):
    with Path("alarms.csv").open("a") as log:
        log.write(text)


def test_history_pages_nobody_and_each_later_row_pages_once_across_a_kill(files, db, receiver):
    add(f"time,asset,text\n{at(-5)},{ASSET},pump offline before\n")
    command = [*SITUATE, "run", "--follow", "alarms.csv", "--json"]
    settings = environment(db=db, webhook_urls=receiver.url)

    def paged():
        return [body["decision"]["text"] for body in receiver.taken]

    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) as first:
        try:
            assert json.loads(first.stdout.readline())["text"] == "pump offline before"
            add(f"{at()},{ASSET},pump offline now\n{at()},{ASSET},pump off")
            wait_until(paged, "the first page")
            assert [one["state"] for one in answer("status", "--db", db)["sources"]] == ["up"]
        finally:
            first.kill()
    add("line again\n")
    with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE) as second:
        try:
            wait_until(lambda: "pump offline again" in paged(), "the second page")
        finally:
            second.terminate()
        assert second.wait() == 0
    assert set(paged()) == {"pump offline now", "pump offline again"}
    assert texts(files.store) == ["pump offline before", "pump offline now", "pump offline again"]

    [source] = answers("sources", "--db", db)
    assert (source["state"], source["records"]) == ("stopped", 3)
    assert "stopped, 3 records" in situate("status", "--db", db).stdout
    assert answers("sources", "--db", db, "--forget", source["name"]) == []


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (None, (), "alarms.csv cannot be read: No such file"),
        (b"When,Tag,Message\n2026-03-02,a,b\n", (), "has no column for: time"),
        (b"time,asset,text\n01/02/2026,a,b\n", (), "--day-first"),
        ("time,asset,text\n".encode("utf-16"), (), "--encoding utf-16"),
        (b"\x1f\x8b", (), "cannot be followed"),
        (b"", ("other.csv",), "takes one file"),
    ],
)
def test_a_log_that_cannot_be_followed_is_refused_at_once(content, flags, message):
    if content is not None:
        Path("alarms.csv").write_bytes(content)
    assert message in situate("run", "--follow", "alarms.csv", *flags, status=2).stderr
    assert not Path("situate.db").exists()
