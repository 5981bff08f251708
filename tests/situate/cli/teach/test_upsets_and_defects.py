import csv
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.commands import answer, answers, situate, write_lines, write_table
from tests.support.site import at
from tests.support.trips import OIL, ONE, TWO, tripped


@pytest.fixture
def trips(_in_a_scratch_folder):
    made = [tripped(at(48 * n), OIL, (ONE, TWO)[n > 5]) for n in range(7)]
    write_lines(Path("trips.jsonl"), [event for _, events in made for event in events])
    situate("run", "trips.jsonl")
    return [id for id, _ in made]


def test_an_upset_is_listed_named_recognised_explained_bundled_and_exported(trips):
    assert [one["upset"] for one in answers("upsets")] == trips[::-1]
    assert [one["first"][0]["key"] for one in answers("upsets", "--asset", TWO)] == ["PDT-711"]
    assert "there is none with the id" in situate("diagnose", "u-1", OIL, status=2).stderr
    id = answer("diagnose", trips[0], OIL, "--note", "New filter.")["named"]["id"]
    assert f'Looks like "{OIL}"' in situate("upsets", trips[-1]).stdout
    assert id in situate("explain", trips[-1]).stdout
    situate("bundle", "create", trips[-1], "upset.zip")
    assert answer("bundle", "verify", "upset.zip")["upset"]["looks_like"] == OIL
    assert [one["name"] for one in answers("export", "diagnoses")] == [OIL]
    situate("retract", "--diagnosis", id)
    assert answer("upsets", trips[-1])["looks_like"] is None


def test_the_report_has_what_recurs_and_what_always_comes_together(trips):
    found = answer("report")["upsets"]
    [family] = found["recurring"]
    assert (family["count"], family["share"], family["units"]) == (7, 1, {ONE: 6, TWO: 1})
    assert (family["first"][0]["key"], len(found["together"][0]["kinds"])) == ("PDT-711", 7)


def test_a_defect_is_opened_changed_and_closed(trips):
    kind = answers("kinds", "--by", "messages")[0]["kind"]
    opened = situate("defect", "open", kind, "--owner", "Kim", "--due", "+14d", "--reason", "worn")
    assert "always come with it" in opened.stderr
    [id] = [one["defect"] for one in answers("defect", "list")]
    assert kind not in [one["kind"] for one in answers("kinds", "--unanswered")]
    assert answer("defect", "change", id, "--order", "W7", "--reason", "ordered")["order"] == "W7"
    closed = answer("defect", "close", id, "--note", "replaced")
    assert (closed["state"], closed["verdict"], len(closed["history"])) == ("closed", None, 3)
    assert closed["before"]["episodes"] > 0, "an old log's own last days are the evidence"
    assert [one["type"] for one in answers("export", "defects")] == ["defect", "repair"]


def test_the_sheet_takes_defects_and_guidance_once(trips):
    situate("kinds", "--csv", "kinds.csv")
    with Path("kinds.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    rows[0] |= {"label": "broken", "owner": "Kim", "due": at_a_later_day(), "reason": "worn"}
    rows[1]["guidance"] = "Start the spare."
    write_table(Path("filled.csv"), rows, " ".join(rows[0]))
    assert "1 defect, and guidance for 1 kind" in situate("ruling", "import", "filled.csv").stderr
    situate("ruling", "import", "filled.csv")
    assert [one["owner"] for one in answers("defect", "list")] == ["Kim"]
    assert [one["text"] for one in answers("export", "notes")] == ["Start the spare."]


def test_an_owner_without_the_label_broken_is_refused(trips):
    row = {"kind": answers("kinds")[0]["kind"], "mode": "routine", "label": "", "owner": "Kim"}
    write_table(Path("filled.csv"), [row], " ".join(row))
    assert "write the label broken" in situate("ruling", "import", "filled.csv", status=2).stderr


def test_a_mistaken_defect_is_withdrawn(trips):
    plan = ("--owner", "Kim", "--due", "+7d", "--reason", "worn")
    id = answer("defect", "open", answers("kinds")[0]["kind"], *plan)["defect"]
    situate("defect", "withdraw", id)
    assert answers("defect", "list") == []


def at_a_later_day():
    return f"{datetime.now(UTC) + timedelta(9):%F}"


def test_a_preview_says_how_many_messages_an_answer_would_have_saved(trips):
    kinds = [one["kind"] for one in answers("kinds", "--asset", TWO)]
    saved = answer("ruling", "set", *kinds, "expected", "--mode", "routine", "--dry-run")
    assert saved["messages_saved"] == 2


def test_destinations_says_who_is_on_duty_and_warns_of_news_for_nobody(trips):
    table = '[[notify]]\nurl = "json://localhost"\npriorities = ["urgent", "high"]\n'
    Path("situate.toml").write_text(table)
    told = situate("destinations").stderr
    assert "on duty now, and takes urgent, high" in told
    assert "no destination takes medium, low alarms" in told
