from datetime import timedelta

from store.ledger.cases import histories
from tests.support.site import (
    PUMP,
    Site,
    amend,
    at,
    case,
    clear,
    incident,
    mode,
    records,
    retract,
    tick,
)

QUIET_ON_ARRIVAL = ("arrival", "shutdown", "quiet")
ALERT_ON_ARRIVAL = ("arrival", "routine", "alert")
RAISED = ("mode_change", "routine", "alert")


def modes_of(site, *ids):
    return [site.latest(id).mode for id in ids]


def test_a_window_includes_its_start_and_not_its_end(site):
    site.run(mode("m", 1, until=3), *(incident(f"i{h}", h) for h in (0.99, 1, 2.99, 3)))
    assert [d.action for d in site.decisions()] == ["alert", "quiet", "quiet", "alert"]
    assert site.latest("i1").change == "m"


def test_a_scope_covers_what_is_below_it_and_no_longer_name(site):
    assets = ["works/east", "works/east/a/b", "works/eastern", "works/east-2", "works"]
    site.run(*(incident(asset, 2, asset=asset) for asset in assets))
    site.run(mode("m", 1))
    assert modes_of(site, *assets) == ["shutdown"] * 2 + ["routine"] * 3


def test_a_hold_outranks_its_unit_and_survives_a_test(site):
    site.run(mode("hold", 0, "routine", scope=PUMP), mode("test", 1, until=2, scope=PUMP))
    site.run(mode("unit", 3), incident("held", 4), incident("other", 4, asset="works/east/pump2"))
    assert modes_of(site, "held", "other") == ["routine", "shutdown"]


def test_a_shutdown_never_comes_back_after_its_start_up_even_if_amended(site):
    site.run(mode("down", 1), mode("up", 2, "startup", until=3), amend("down", 4, until=9))
    site.run(incident("i", 5))
    assert site.story("i") == [ALERT_ON_ARRIVAL]


def test_ending_a_change_revives_none_that_it_had_ended(site):
    site.run(mode("window", 1, until=9), mode("back", 2, "routine"), amend("back", 3, until=3))
    site.run(incident("i", 4))
    assert site.story("i") == [ALERT_ON_ARRIVAL]


def test_windows_that_touch_or_overlap_leave_no_gap(site):
    site.run(mode("a", 1, until=3), mode("b", 3, until=6), mode("c", 4, until=5))
    site.run(incident("i", 2, ongoing=True), tick(5.5))
    assert site.story("i") == [QUIET_ON_ARRIVAL]


def test_a_window_that_runs_out_raises_what_is_open_once(site):
    site.run(mode("m", 1, until=3), incident("open", 2, ongoing=True), incident("once", 2))
    site.run(tick(4))
    site.run(tick(5))
    assert site.story("open") == [QUIET_ON_ARRIVAL, RAISED]
    assert site.latest("open").time == at(3)
    assert site.story("once") == [QUIET_ON_ARRIVAL]


def test_an_ongoing_incident_that_arrives_late_lives_through_each_change(site):
    site.run(mode("a", 1, until=3), mode("b", 4, until=5), tick(6))
    site.run(incident("i", 2, ongoing=True))
    assert [d.time for d in site.decisions("i")] == [at(2), at(3), at(4), at(5)]


def test_an_extension_keeps_it_quiet_until_the_new_end(site):
    site.run(mode("m", 1, until=3), incident("i", 2, ongoing=True))
    site.run(amend("m", 2.6, until=6), amend("m", 2.5, until=4), tick(5))
    assert site.story("i") == [QUIET_ON_ARRIVAL]
    site.run(tick(7))
    assert site.latest("i").time == at(6)


def test_a_stated_mode_lasts_until_a_covering_change_starts_or_ends(site):
    site.run(incident("i", 1, ongoing=True, mode="Shutdown"), mode("far", 2, scope="yard"), tick(3))
    assert site.story("i") == [QUIET_ON_ARRIVAL]
    site.run(mode("near", 4, "routine"))
    assert site.story("i") == [QUIET_ON_ARRIVAL, RAISED]


def test_a_clear_at_the_very_end_of_a_window_raises_nothing(site):
    site.run(mode("m", 1, until=3), incident("i", 2, ongoing=True), clear(3, incident="i"), tick(4))
    assert site.story("i") == [QUIET_ON_ARRIVAL]


def test_a_key_clears_only_what_began_strictly_earlier_on_its_asset(site):
    site.run(clear(2, key="PAL-7", asset=PUMP), mode("m", 0, until=3))
    alarm = {"ongoing": True, "key": "PAL-7"}
    site.run(
        incident("earlier", 1, **alarm),
        incident("same instant", 2, **alarm),
        incident("elsewhere", 1, asset="works/east/pump2", **alarm),
        tick(4),
    )
    assert modes_of(site, "earlier", "same instant", "elsewhere") == ["shutdown"] + ["routine"] * 2


def test_a_late_clear_withdraws_no_revision_nor_does_a_later_edit(site):
    site.run(mode("m", 1, until=3), incident("i", 2, ongoing=True), tick(4))
    assert site.run(clear(2.5, incident="i")).cleared == ["i"]
    site.run(mode("earlier", 0, until=0.5))
    assert site.story("i") == [QUIET_ON_ARRIVAL, RAISED]


def test_a_withdrawn_change_revises_each_kind_of_incident_at_its_own_instant(site):
    site.run(mode("m", 1), incident("once", 2), incident("before", 0))
    site.run(incident("open", 2, ongoing=True), incident("ended", 2, ongoing=True))
    site.run(clear(3, incident="ended"), tick(5))
    revised = site.run(retract(change="m")).made
    assert {d.incident: d.time for d in revised} == {
        "once": at(2),
        "open": at(5),
        "ended": at(3) - timedelta(microseconds=1),
    }
    assert {(d.cause, d.action) for d in revised} == {("late_mode", "alert")}


def test_an_amendment_or_withdrawal_may_come_before_its_change(site):
    early = site.run(amend("a", 1.5, until=2), retract(change="b"))
    assert len(early.notices) == 2
    site.run(mode("a", 1), mode("b", 3), incident("in", 1.5), incident("out", 4))
    assert modes_of(site, "in", "out") == ["shutdown", "routine"]


def test_a_late_change_supersedes_the_cases_that_took_their_mode_from_the_timeline(site):
    site.learn(
        case("taken", "fan off", None, "expected", 2), case("said", "fan", "routine", "x", 2)
    )
    site.run(mode("m", 1, until=3))
    with site.store.read() as connection:
        found = histories(connection, ["taken", "said"])
    assert [version.mode for version in found["taken"].versions] == ["routine", "shutdown"]
    assert len(found["said"].versions) == 1
    assert site.learn(case("taken", "fan off", None, "expected", 2)).duplicates == 1


def test_a_time_in_the_future_never_moves_the_clock(site):
    site.run(mode("m", 1, until=3), incident("i", 2, ongoing=True), tick(24 * 365 * 50))
    assert site.story("i") == [QUIET_ON_ARRIVAL]


def test_the_wall_clock_raises_with_no_traffic_and_ignores_a_small_step_back(site):
    now = at(2)
    live = Site(site.store, clock="wall", now=lambda: now)
    live.run(mode("m", 1, until=3), incident("i", 2, ongoing=True))
    now = at(3)
    assert [d.action for d in live.processor.process([]).made] == ["alert"]
    now = at(2.99)
    live.processor.process([])
    now = at(4)
    assert live.processor.process([]).made == []


def test_a_preview_shows_the_revisions_and_keeps_nothing(site):
    live = Site(site.store, clock="wall", now=lambda: at(5))
    live.run(incident("i", 2, ongoing=True), case("c", "fan off", None, "expected", 2))
    assert [d.action for d in live.processor.preview(records([mode("m", 1)])).made] == ["quiet"]
    assert live.story("i") == [ALERT_ON_ARRIVAL]
    live.run(incident("next", 3), incident("again", 3))
    assert live.latest("next").mode == "routine"
    assert live.explain("next").reproduced


def test_a_backdated_end_raises_what_was_cleared_while_no_timer_ran(site):
    now = at(3)
    live = Site(site.store, clock="wall", now=lambda: now)
    live.run(mode("m", 0, until=5), incident("i", 1, ongoing=True))
    now = at(10)
    live.run(amend("m", 9, until=2), clear(8, incident="i"))
    assert live.story("i") == [QUIET_ON_ARRIVAL, RAISED]


def test_a_file_that_ends_with_an_amendment_ends_the_shutdown(site):
    site.run(mode("m", 0), incident("i", 1, ongoing=True), amend("m", 2, until=2))
    assert site.story("i") == [QUIET_ON_ARRIVAL, RAISED]
