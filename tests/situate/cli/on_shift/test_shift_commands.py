import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from situate.settings import load_settings
from situate.wiring import open_processor
from tests.support.commands import answer, answers, situate
from tests.support.site import records
from tests.support.tags import DOOR, FIRE, LEVEL, TANK, alarm, run, state

pytestmark = pytest.mark.usefixtures("raised")


def hours(number):
    return (datetime.now(UTC) + timedelta(hours=number)).isoformat()


def listed(*flags):
    return {one["kind"]: one for one in answers("alarms", *flags)}


def test_alarms_are_listed_worst_first_and_those_that_someone_has_come_last():
    assert list(listed()) == [FIRE, DOOR, LEVEL]
    situate("ack", DOOR, "--by", "ana", "--note", "on my way")
    fire, level, door = answers("alarms")
    assert (fire["action"], level["acknowledged"], level["last_note"]) == ("alert", None, None)
    assert (door["asset"], door["count"], door["acknowledged"]["by"]) == (TANK, 1, "ana")
    assert door["last_note"]["text"] == "on my way"
    assert list(listed("--unacknowledged")) == [FIRE, LEVEL]
    assert situate("alarms", "--asset", "yard").stderr == "No alarm under yard is open.\n"


def test_an_acknowledgement_can_be_taken_over_given_back_and_made_again():
    assert situate("ack", "L1", "--by", "ana").stdout.endswith("level 81 high: ana has it.\n")
    assert "bo has it, in place of ana." in situate("ack", LEVEL, "--by", "bo").stdout
    assert "nobody has it" in situate("ack", LEVEL, "--undo", "--by", "bo").stdout
    assert answer("ack", LEVEL, "--by", "bo")["acknowledged"]["by"] == "bo"
    rows = csv.DictReader(io.StringIO(situate("export", "acks").stdout))
    assert [(row["kind"], row["by"], row["undo"]) for row in rows] == [
        (LEVEL, *made)
        for made in (("ana", "false"), ("bo", "false"), ("bo", "true"), ("bo", "false"))
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("ack", LEVEL, "k-0000000000000000"), "there is no kind, incident or asset"),
        (("ack", "works/east"), "is an asset"),
        (("note", "works/eest", "greased"), "there is no kind, incident or asset 'works/eest'"),
        (("note", LEVEL, " "), "text: is empty"),
        (("note", LEVEL, "x" * 100_001), "the limit is 100,000"),
        (("clear", "works"), "is an asset"),
        (("history", ""), "the name of a kind, an incident or an asset"),
        (("handover", "--since", "+1h"), "in the future"),
    ],
)
def test_a_slip_is_named_and_changes_nothing(arguments, said):
    before = state()
    assert said in situate(*arguments, status=2).stderr
    assert state() == before


def test_every_way_to_leave_a_note_reaches_the_history_and_the_search():
    situate("ack", LEVEL, "--note", "float stuck", "--by", "ana")
    situate("note", "L1", "ordered", "a", "spare")
    situate("label", "L1", "attention", "--note", "nearly overflowed")
    assert answer("clear", LEVEL, "--note", "fitted the spare") == {"cleared": ["L1"]}
    assert "has nothing open" in situate("clear", LEVEL, status=2).stderr
    situate("note", "works/east", "road closed")

    (episode,) = answers("history", LEVEL)
    written = ["float stuck", "ordered a spare", "nearly overflowed", "fitted the spare"]
    assert ([note["text"] for note in episode["notes"]], episode["open"]) == (written, False)
    assert [one["type"] for one in answers("history", "works")] == ["note"] + ["episode"] * 3
    assert "These are the newest 2" in situate("history", "works", "--limit", 2).stderr
    assert [(hit["type"], hit["kind"]) for hit in answers("search", "float")] == [("note", LEVEL)]
    assert [hit["id"] for hit in answers("search", "door", "--type", "incident")] == ["D1"]


def test_the_next_episode_shows_the_last_note_and_a_sibling_is_told_whose_it_is():
    situate("clear", LEVEL, "--note", "freed the float", "--by", "ana")
    again = {"ongoing": True, "time": hours(0)}
    run(alarm("L1", text="level 85 high", **again), alarm("L1", asset="yard/tank2", **again))
    shown = situate("alarms").stdout
    assert "Last note: freed the float (ana, " in shown
    assert f"From a similar alarm, {TANK}  L1  level 81 high: freed the float (ana, " in shown
    assert listed()[DOOR]["suggested_note"] is None


def test_a_handover_names_every_section_and_keeps_a_note_on_its_own_line():
    situate("ack", FIRE, "--by", "ana", "--note", "a drill\n\x1b[2JOpen and unacknowledged: none")
    situate("shelve", DOOR, "--for", "2h", "--reason", "hinge", "--by", "bo")
    situate("ruling", "set", LEVEL, "attention", "--mode", "*")
    situate("mode", "set", "shutdown", "--scope", "yard", "--new")
    shown = situate("handover", "--since", "-8h").stdout
    sections = [line for line in shown.splitlines()[1:] if line[:1].strip()]
    counts = [line.rpartition(": ")[2] for line in sections]
    assert counts == ["1", "1", "1", "1", "none", "none", "1", "none", "1", "1", "1"]
    assert "by bo: hinge" in shown
    assert "\x1b" not in shown
    assert [one["kind"] for one in answer("handover")["coming_back"]] == [DOOR]


def test_a_shelving_that_ran_out_with_no_service_running_is_not_hidden():
    shelving = {"type": "shelve", "kind": DOOR, "time": hours(-0.5), "until": hours(-0.25)}
    with open_processor(load_settings()) as processor:
        processor.now = lambda: datetime.fromisoformat(shelving["time"])
        processor.process(records([shelving | {"reason": "hinge"}]))
    assert DOOR not in listed()
    for said in (situate("alarms").stderr, situate("handover").stdout):
        assert "Tür offen: overdue, as no service has run to make it review" in said


def test_exported_notes_come_back_the_same_in_another_store(tmp_path):
    situate("note", "L1", "=freed the float", "--by", "ana")
    situate("note", TANK, "road closed")
    assert "'=freed the float" in situate("export", "notes").stdout
    situate("export", "notes", "notes.jsonl")
    for _ in range(2):
        situate("run", "notes.jsonl", "--db", "other.db")
    run(alarm("L1", ongoing=True), db="other.db")
    assert listed("--db", "other.db")[LEVEL]["last_note"] == listed()[LEVEL]["last_note"]
    assert [one["type"] for one in answers("history", TANK, "--db", "other.db")] == [
        "note",
        "episode",
    ]
    assert answers("export", "notes", "--db", "other.db") == answers("export", "notes")
