import json
from pathlib import Path

from tests.situate.reports.test_command import LOW_FLOW, RULING, at, events, raised, shutdown
from tests.support.commands import answer, situate

LOG = [raised(at(minutes=n)) for n in range(3)] + [raised(at(minutes=3), "high level")]


def written(*arguments):
    figures = answer("report", *arguments, "--messages", "sent.jsonl")["messages"]
    return figures, [json.loads(line) for line in Path("sent.jsonl").read_text().splitlines()]


def test_the_report_counts_and_writes_what_would_have_been_sent():
    figures, sent = written(events("log.jsonl", *LOG), "--html", "report.html")
    assert figures == {
        "total": 2,
        "digests": 0,
        "median_day": 2,
        "worst_day": 2,
        "worst_at": "2026-03-02",
    } | {
        "episodes": 2,
        "longest_wait_seconds": 120,
    }
    assert [(one["time"], one["title"]) for one in sent] == [
        ("2026-03-02T00:00:00Z", "ALARM unit1/pump, FT1: low flow"),
        ("2026-03-02T00:05:00Z", "ALARM unit1/pump, FT1: high level"),
    ]
    assert (list(sent[0]), sent[0]["kinds"]) == (
        ["time", "title", "body", "kinds", "digest"],
        [LOW_FLOW],
    )
    assert "would have had 2 messages about 2 episodes" in Path("report.html").read_text()


def test_the_sites_interval_counts_and_earlier_messages_are_replaced(monkeypatch):
    written(log := events("log.jsonl", *LOG))
    monkeypatch.setenv("SITUATE_NOTIFY_INTERVAL_SECONDS", "60")
    assert written(log)[1][1]["time"] == "2026-03-02T00:03:00Z"


def test_no_other_file_is_replaced():
    log = events("log.jsonl", *LOG)
    Path("mine.jsonl").write_text('{"time":"now","title":"mine"}')
    for flags, refusal in (
        (["--messages", log], "one of the files to read"),
        (["--messages", "mine.jsonl"], "exists already"),
        (["--messages", "both", "--html", "both"], "a file each"),
    ):
        assert refusal in situate("report", log, *flags, status=2).stderr


def test_a_stores_history_is_told_with_its_revisions_and_the_notes_of_the_time(location):
    note = {"type": "note", "kind": LOW_FLOW}
    history = [
        RULING | {"time": at()},
        shutdown(at(), at(hours=2)),
        raised(at(hours=1), ongoing=True),
        note | {"time": at(hours=1.5), "text": "Cleaned the strainer."},
        note | {"time": at(hours=3), "text": "Written later."},
        raised(at(hours=4), "high level", "unit2/tank"),
    ]
    situate("run", events("log.jsonl", *history), "--db", location)
    _, [sent] = written("--db", location, "--asset", "unit1")
    assert sent["time"] == "2026-03-02T02:00:00Z"
    assert "Last time (2 Mar 2026): Cleaned the strainer." in sent["body"]
