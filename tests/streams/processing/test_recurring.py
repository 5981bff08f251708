import pytest

from agent.events import parse_event
from agent.kinds import kind_of
from situate.app.handover import handover
from situate.app.held_quiet import HeldQuiet
from store.audit.verify import verify
from store.db.packing import as_json, from_json
from store.ledger.changes import change_entry
from streams.sources.files.history import as_history
from tests.support.files import events
from tests.support.site import PUMP, Site, amend, at, incident, mode, records, retract, tick

NIGHTS = mode("w", 22, until=30) | {"every": "daily"}
SECOND = "w@2025-05-07T22:00"
FIRE = kind_of(PUMP, None, "fire alarm")
TEST = mode("w", 13, "fire test", 14) | {"every": "weekly", "kinds": [FIRE]}
RULING = {"type": "ruling", "time": at(0), "kind": FIRE, "label": "expected", "mode": "fire test"}
DESPITE = RULING | {"despite": ["fire"], "reason": "weekly test"}


def hours(site, id):
    return [((d.time - at(0)).total_seconds() / 3600, d.action) for d in site.decisions(id)]


def test_an_open_incident_is_judged_at_each_edge_of_one_ledger_entry(site):
    size = site.run(tick(0)).decisions[0].ledger_size
    site.run(NIGHTS, incident("i", 20, ongoing=True))
    for hour in (21, 22, 29, 31, 60):
        site.run(tick(hour))
    told = [(20, "alert"), (22, "quiet"), (30, "alert"), (46, "quiet"), (54, "alert")]
    assert hours(site, "i") == told
    assert site.decisions("i")[3].change == SECOND
    assert site.latest("i").ledger_size == size + 1
    assert site.run(NIGHTS).made == []


@pytest.mark.parametrize(
    ("edit", "second"),
    [
        (retract(change=SECOND), []),
        (amend(SECOND, 40, 48), [46, 48]),
        (amend(SECOND, 40, 60), [46, 60]),
    ],
)
def test_one_occurrence_is_skipped_ended_or_extended_alone(site, edit, second):
    site.run(edit)
    site.run(NIGHTS, incident("i", 20, ongoing=True))
    site.run(tick(80))
    assert [hour for hour, _ in hours(site, "i")] == [20, 22, 30, *second, 70, 78]


def test_a_weekly_test_only_interrupts_a_shutdown_that_has_no_end(site):
    site.run(mode("down", 0), TEST | {"kinds": None}, incident("i", 1, ongoing=True), tick(200))
    assert [d.mode for d in site.decisions("i")] == ["shutdown", "fire test"] * 2 + ["shutdown"]
    site.run(mode("up", 201, "startup", until=202), tick(400))
    assert site.latest("i").mode == "routine"
    assert verify(site.store, decisions=True).problems == []


def test_changes_that_were_recorded_under_the_first_rules_keep_their_meaning(site):
    yearly = mode("y", 0, "wash", 1, "yard") | {"every": "FREQ=YEARLY;BYWEEKNO=19"}
    old = [mode("down", 0), TEST | {"kinds": None}, yearly]
    with site.processor.transaction() as batch:
        for entry in map(change_entry, map(parse_event, old)):
            body = {name: value for name, value in from_json(entry.body).items() if name != "rules"}
            batch.append([entry._replace(body=as_json(body))])
    later = Site(site.store)
    assert not later.run(*old, incident("i", 15), incident("next day", 24.5, asset="yard")).rejects
    assert [later.latest(id).mode for id in ("i", "next day")] == ["routine", "wash"]
    assert verify(site.store, decisions=True).problems == []


def test_an_amendment_of_the_whole_window_stops_it_and_leaves_its_past(site):
    site.run(NIGHTS, incident("i", 20, ongoing=True), incident("once", 23))
    site.run(tick(47))
    site.run(amend("w", 48, 48))
    site.run(tick(200))
    assert hours(site, "i")[-2:] == [(46, "quiet"), (48, "alert")]
    assert hours(site, "once") == [(23, "quiet")]
    site.run(retract(change="w"))
    assert site.latest("once").action == "alert"


def test_a_hold_resumes_after_an_occurrence(site):
    site.run(mode("hold", 0, "routine"), NIGHTS, mode("all", 1, scope=""))
    assert [site.processor.timeline().mode(PUMP, at(h)) for h in (23, 31)] == [
        "shutdown",
        "routine",
    ]


def test_despite_holds_for_as_long_as_the_occurrence_ends_soon(site):
    site.run(TEST, DESPITE)
    site.run(incident("outside", 168 + 12, "fire alarm"))
    site.run(incident("inside", 168 + 13.5, "fire alarm", ongoing=True))
    assert site.latest("outside").action != "quiet"
    assert site.latest("inside").reason == "ruling"
    watching = Site(site.store, now=lambda: at(168 + 13.6))
    [held], _ = HeldQuiet(watching.processor).held()
    assert (held.until, held.mode) == (at(168 + 14), "routine")
    site.run(amend("w@2025-05-13T13:00", 168 + 13.5, 1000))
    assert site.latest("inside").action != "quiet"
    assert all(site.explain("inside", revision).reproduced for revision in (0, 1))
    assert verify(site.store).problems == []


def test_a_window_for_some_kinds_leaves_the_others_and_their_shutdown_alone(site):
    site.run(mode("m", 0), TEST, DESPITE, incident("pump", 12, ongoing=True))
    site.run(incident("fire", 13.5, "fire alarm", ongoing=True), incident("during", 13.5))
    site.run(tick(15))
    assert site.story("pump") == site.story("during") == [("arrival", "shutdown", "quiet")]
    assert [one.mode for one in site.decisions("fire")] == ["fire test", "shutdown"]


def test_a_bad_rule_is_a_reject_that_stops_nothing(site):
    outcome = site.run(NIGHTS | {"every": "hourly"}, incident("i", 23))
    assert "every: an occurrence must be shorter" in outcome.rejects[0].message
    assert site.latest("i").mode == "routine"


def test_a_recurring_window_is_never_history():
    [record] = as_history(records([NIGHTS]), at(1000))
    assert "would quieten live alarms" in record.problem.message


def test_a_change_that_does_not_recur_has_the_id_and_the_entry_that_it_always_had():
    change = parse_event(mode(None, 0, until=1))
    assert change.id == "m-9095dbfed95199e59068"
    assert change_entry(change).body == '{"until":"2025-05-06T01:00:00.000000Z"}'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "type,time,until,mode,every,timezone\nmode,{},{},wash,daily,Asia/Tokyo\n"),
        (
            "t.jsonl",
            '{{"type": "mode", "time": "{}", "until": "{}", "mode": "wash", "every": "daily", '
            '"timezone": "Asia/Tokyo"}}\n',
        ),
    ],
)
def test_a_file_gives_a_window_its_times_in_the_windows_own_zone(name, content):
    [window] = events(content.format("2025-05-06 22:00", "2025-05-06 23:00"), name)
    assert (window.time, window.every, window.timezone) == (at(13), "daily", "Asia/Tokyo")


def test_a_handover_lists_a_coming_occurrence_that_covers_only_some_kinds(site):
    site.run(TEST)
    processor = Site(site.store, now=lambda: at(168 + 10)).processor
    [planned] = handover(processor, since=at(168)).planned_modes
    assert planned.change.id == "w@2025-05-13T13:00"


def test_despite_lapses_with_the_occurrence_even_if_the_same_mode_goes_on_without_an_end(site):
    site.run(mode("endless", 0, "fire test"), TEST, DESPITE)
    site.run(incident("i", 13.5, "fire alarm", ongoing=True))
    site.run(tick(15))
    assert [action == "quiet" for _, action in hours(site, "i")] == [True, False]
