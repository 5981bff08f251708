"""What goes wrong when people are in a hurry, in Chromium."""

import re
import sqlite3
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.situate.web.test_alarms import LEAK, STOPPED, clear, note, shelve
from tests.situate.web.test_alarms_page import PHONE, notes, visit, write_note
from tests.situate.web.test_console import button, expect, region
from tests.situate.web.test_console_writes import (
    DOUBTFUL,
    EVENTS,
    first_of,
    hold,
    labels,
    review,
    status,
)
from tests.situate.web.test_kinds import ruling
from tests.support.commands import situate
from tests.support.web import SECRETS, TOKENS, UNIT, at, bearer, incident, label, shutdown

pytestmark = pytest.mark.usefixtures("no_model")
FIRE = "fire panel test"


def test_a_new_danger_shows_at_once_and_moves_no_row_under_a_finger(phone, api):
    api.submit(*(incident(f"i{n}", STOPPED, asset=f"unit{n}") for n in range(4)))
    rows = visit(phone, api)
    before = rows.first.bounding_box()
    phone.locator(".alarms").evaluate(
        "list => setInterval(() => list.dispatchEvent(new Event('pointerdown')), 300)"
    )
    phone.wait_for_timeout(400)
    api.submit(incident("gas", "gas leak"))
    expect(phone.locator(".new-dangers")).to_contain_text("New: gas leak")
    assert (rows.first.bounding_box(), STOPPED in rows.first.inner_text()) == (before, True)


def test_a_weekly_fire_test_is_quiet_only_in_the_window_that_the_form_makes(page, api):
    api.submit(incident("old", FIRE))
    visit(page, api, "kinds")
    page.keyboard.press("Digit2")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Quiet despite").check()
    dialog.get_by_label("First test").fill(f"{datetime.now(UTC) + timedelta(3):%F}T10:00")
    dialog.get_by_label("Reason", exact=True).fill("weekly test")
    expect(dialog).to_contain_text(
        re.compile("would go unheard for 15 minutes from .*10:00, every week")
    )
    expect(region(page, "Preview")).to_have_attribute("aria-busy", "false")
    button(dialog, "Save").click()
    expect(status(page)).to_contain_text("Saved 1 ruling")
    assert api.submit(incident("real", FIRE))[0]["action"] != "quiet"
    [window] = api.read("/modes")["items"]
    assert (window["mode"], len(window["kinds"]), window["recurs"]["timezone"][:5]) == (
        "alarm test",
        1,
        "Asia/",
    )
    assert [one["mode"] for one in api.read("/rulings")["items"]] == ["alarm test"]


def test_advice_about_one_unit_does_not_end_the_whole_plants_shutdown(page, start):
    api = start(advisor_hours=1)
    own = [("backwash cycle complete", UNIT), ("scaffold permit issued", "plant1/unit2")]
    reports = [
        incident(f"{unit}{n}", text, asset=f"{unit}/f{n}", time=at(minutes=-10 * n))
        for text, unit in own
        for n in range(40)
    ]
    api.submit(shutdown(time=at(days=-9), scope="", until=at(days=2)), *reports)
    visit(page, api)
    button(page, f"End shutdown on {UNIT}…").click()
    expect(region(page, "Preview")).to_contain_text("routine from now")
    button(page.get_by_role("dialog"), "Set mode").click()
    expect(status(page)).to_contain_text("Saved")
    modes = {one["path"]: one["mode"] for one in api.read("/assets", scope="plant1")["items"]}
    assert (modes[UNIT], modes["plant1/unit2"]) == ("routine", "shutdown")


@pytest.mark.parametrize("theirs", ["shelving", "ruling"])
def test_an_overruling_wins_and_the_colleague_is_told(page, phone, api, theirs):
    api.submit(incident("a", STOPPED, ongoing=True))
    api.submit(
        (shelve(STOPPED, hours=4) if theirs == "shelving" else ruling(STOPPED)) | {"by": "Cy"}
    )
    visit(phone, api, name="Cy")
    visit(page, api, "kinds?all=1")
    page.keyboard.press("Digit1")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Mode", exact=True).select_option("Every mode")
    dialog.get_by_label("Cy answered otherwise").select_option("Overrule it")
    expect(region(page, "Preview")).to_have_attribute("aria-busy", "false")
    button(dialog, "Save").click()
    expect(status(phone)).to_contain_text("Bo has overruled your answer for pump offline")
    assert api.read("/incident", id="a")["decisions"][-1]["action"] == "alert"


def test_shelving_a_hazard_is_refused_and_not_called_saved(page, api):
    api.submit(incident("a", FIRE))
    visit(page, api, "kinds")
    page.keyboard.press("s")
    dialog = page.get_by_role("dialog")
    button(dialog, "4 h").click()
    dialog.get_by_label("Reason", exact=True).fill("noisy")
    button(dialog, "Shelve").click()
    expect(dialog).to_contain_text("Not saved, because a never-quiet rule")
    assert api.read("/rulings")["items"] == []


def test_a_spot_check_teaches_nothing_to_a_mode_that_never_applied(api):
    api.submit(
        shutdown(time=at(hours=-2)),
        incident("a", "filter changed", time=at(hours=-1), ongoing=True),
    )
    api.post("/spot-checks")
    api.submit({"type": "retract", "change": "m1", "time": at()})
    assert api.read("/review")["spot_checks"] == []
    api.post("/spot-checks")
    assert len(api.read("/review")["spot_checks"]) <= 1
    api.submit(label("a", "attention", revision=0))
    assert api.read("/cases", limit=1)["items"][0]["mode"] == "routine"


def test_an_edit_to_a_case_that_is_not_listed_fails_the_explanation(api, db):
    api.submit(incident("a", "filter changed"))
    shown = api.read("/explanation", incident="a")
    listed = {one["id"] for one in (*shown["cases"], *shown["precedents"])}
    unlisted = next(id for n in range(30) if (id := f"c{n}") not in listed)
    with sqlite3.connect(db) as raw:
        for (name,) in raw.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            raw.execute(f"DROP TRIGGER {name}")
        raw.execute("UPDATE ledger SET label = 'expected' WHERE id = ?", [unlisted])
    assert api.read("/explanation", incident="a")["problems"]
    assert "Broken" in situate("explain", "a", "--db", db, status=1).stdout


def test_a_corrected_case_does_not_claim_what_its_old_label_shaped(api):
    text = "wasps nesting inside the cabinet"
    api.submit(incident("a", text), label("a", "attention"))
    api.submit(incident("b", text))
    entry = api.read("/case", id="a")["proof"]["index"]
    api.submit(label("a", "expected"))
    assert api.read("/case/decisions", id="a")["items"] == []
    assert [
        one["incident"] for one in api.read("/case/decisions", id="a", entry=entry)["items"]
    ] == ["b"]


def test_a_tab_writes_as_the_user_it_shows_after_a_sign_in_in_another(page, start):
    api = start(tokens=f"{TOKENS},bo:operate:bo-0123456789abcdef")
    api.headers.update(bearer("operate"))
    api.submit(incident("a", LEAK))
    page.goto(api.url)
    page.locator("input").fill(SECRETS["operate"])
    page.keyboard.press("Enter")
    expect(page.locator(".who")).to_have_text("ana")
    page.evaluate("localStorage.setItem('situate.token', 'bo-0123456789abcdef')")
    button(page, "Acknowledge").click()
    expect(page.locator(".alarm")).to_contain_text("ana has it")


def test_an_undo_while_a_save_hangs_takes_back_the_answer_and_its_note(page, api):
    api.submit(incident("a", DOUBTFUL[0]))
    visit(page, api, "audit?incident=a")
    page.get_by_label("Note").fill("wrong alarm")
    page.keyboard.press("Enter")
    held = hold(page)
    page.keyboard.press("Digit1")
    page.keyboard.press("u")
    first_of(page, held).continue_()
    first_of(page, held).continue_()
    page.unroute(EVENTS)
    expect(status(page)).to_contain_text("Took back the label")
    assert (labels(api, "a"), notes(api)) == ([], [])


def test_filters_know_every_alphabet_and_a_mode_hides_no_note(page, api):
    api.submit(
        incident("a", "Überdruck im Kessel"), incident("b", LEAK), note("b", "new gasket fitted")
    )
    rows = visit(page, api, "alarms?q=überdruck")
    expect(rows).to_have_count(1)
    page.get_by_label("Words").focus()
    page.keyboard.press("Escape")
    expect(rows).to_have_count(2)
    visit(page, api, "search?q=gasket&mode=routine&by_words=true")
    expect(region(page, "Notes")).to_contain_text("new gasket fitted")


def test_a_colleagues_answer_leaves_the_caret_where_it_was(page, api):
    [(id, _)] = review(page, api, DOUBTFUL[0])
    page.get_by_label("Note").click()
    page.keyboard.type("pump ")
    api.submit(label(id, "attention", by="ana"))
    expect(page.locator(".current")).to_contain_text("ana has already answered")
    page.keyboard.type("unwell")
    expect(page.get_by_label("Note")).to_have_value("pump unwell")


def test_a_clash_does_not_turn_a_note_into_shortcuts(page, api):
    held = hold(page)
    (first, _), *_ = review(page, api, *DOUBTFUL)
    page.keyboard.press("Digit1")
    api.submit(label(first, "expected", by="ana"))
    page.get_by_label("Note").click()
    page.keyboard.type("the ")
    with page.expect_response(EVENTS):
        first_of(page, held).continue_()
    page.keyboard.type("pump hums", delay=50)
    expect(page.get_by_label("Note")).to_have_value("the pump hums")


def test_a_note_in_the_clear_form_is_kept_if_the_source_clears_first(page, api):
    api.submit(incident("a", LEAK, ongoing=True))
    visit(page, api).get_by_role("link").first.click()
    button(page, "Clear…").click()
    dialog = write_note(page, "tightened the plug")
    api.submit(clear("a"))
    button(dialog, "Clear").click()
    expect(status(page)).to_contain_text("Your note is saved")
    assert notes(api) == [("tightened the plug", "Bo")]


def test_the_mark_on_kinds_moves_on_returns_after_undo_and_never_slides(page, api):
    texts = "door ajar", "lamp dim", "fan hums"
    api.submit(*(incident(f"{t}{n}", t) for at, t in enumerate(texts) for n in range(5 - at)))
    visit(page, api, "kinds?by=alarms")
    marked = page.locator(".kind[aria-current]")
    page.keyboard.press("Digit2")
    expect(region(page, "Preview")).to_contain_text("silenced 5 of 5")
    page.keyboard.press("Enter")
    expect(marked).to_contain_text("lamp dim")
    expect(page.locator(".kind")).to_have_count(2)
    page.keyboard.press("u")
    expect(marked).to_contain_text("door ajar")
    api.submit(ruling("door ajar"))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(status(page)).to_contain_text("no kind is marked")
    page.keyboard.press("Digit2")
    expect(page.locator(".kind[aria-current], dialog")).to_have_count(0)


def test_the_printed_handover_is_of_the_typed_scope_and_has_every_row_once(page, api, tmp_path):
    api.submit(*(incident(f"i{n}", LEAK, asset=f"yard/p{n}", ongoing=True) for n in range(130)))
    api.submit(*(note(f"i{n}", f"seen y{n}y") for n in range(110)), incident("other", STOPPED))
    visit(page, api, "handover")
    page.evaluate(
        "() => { print = () => (window.printed = document.querySelector('.sheet h2').textContent) }"
    )
    page.get_by_label("Asset or scope").fill("yard")
    button(page, "Print").click()
    assert page.wait_for_function("() => window.printed").json_value() == "Shift handover: yard"
    page.pdf(path=tmp_path / "sheet.pdf")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "sheet.pdf", "-"], text=True)
    alarms, rest = text.split("Open and acknowledged")
    assert sorted(map(int, re.findall(r"yard/p(\d+) · routine", alarms))) == list(range(130))
    assert sorted(map(int, re.findall(r"y(\d+)y", rest.split("The shift's notes")[1]))) == list(
        range(110)
    )


def weekly(**more):
    start = datetime.now(UTC) + timedelta(2)
    times = {"time": f"{start:%F}T22:00", "until": f"{start:%F}T23:00", "every": "weekly"}
    return shutdown(timezone="America/New_York", **times, **more), start


def test_a_window_is_extended_in_its_own_zone_and_any_occurrence_can_be_skipped(page, api):
    window, start = weekly()
    api.submit(window)
    visit(page, api, "modes")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Extend:").click()
    expect(dialog.get_by_label("Until")).to_have_value(f"{start:%F}T23:00")
    dialog.get_by_label("Until").fill(f"{start:%F}T23:30")
    button(dialog, "Save").click()
    expect(status(page)).to_contain_text("Saved")
    assert api.read("/modes")["items"][0]["end"][13:16] == ":30"
    page.get_by_role("button", name="Skip:").click()
    dialog.get_by_label("Or the one on").fill(day := f"{start + timedelta(weeks=30):%F}")
    button(dialog, "Skip it").click()
    expect(region(page, "Planned")).to_contain_text(f"{day} 22:00: skipped")
    page.get_by_role("button", name="Stop:").click()
    button(dialog, "Stop it").click()
    expect(page.locator("main")).to_contain_text("Stopped before its start")


def test_a_repeat_lasts_by_the_clock_even_if_its_first_night_is_short(browser, api):
    with browser.new_context(timezone_id="Europe/Berlin", locale="en-GB") as context:
        visit(page := context.new_page(), api, "modes")
        button(page, "Switch or plan a mode").click()
        page.get_by_label("From", exact=True).fill("2030-03-30T22:00")
        button(page, "8 h").click()
        expect(page.get_by_label("Until", exact=True)).to_have_value("2030-03-31T07:00")
        page.get_by_label("Repeats").select_option("daily")
        expect(page.get_by_label("Until", exact=True)).to_have_value("2030-03-31T06:00")


def test_a_running_window_for_some_alarms_shows_in_the_tree_and_a_long_name_fits(phone, api):
    [decision] = api.submit(incident("a"))
    api.submit(shutdown(mode="long wash " * 12, until=at(hours=1), kinds=[decision["kind"]]))
    visit(phone, api, "modes")
    expect(region(phone, "Assets")).to_contain_text("for some alarms until")
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_reload_keeps_the_history_tick_and_back_keeps_the_place(page, api):
    api.submit(*(incident(f"i{n}", STOPPED, asset=f"unit{n}") for n in range(80)))
    visit(page, api, "live")
    page.get_by_label("History").check()
    page.reload()
    expect(page.get_by_label("History")).to_be_checked()
    rows = visit(page, api)
    button(page, "Show more (30 left)").click()
    rows.nth(70).get_by_role("link").click()
    expect(region(page, "Episode")).to_be_visible()
    page.go_back()
    expect(rows.nth(70)).to_be_in_viewport()


def test_the_review_queue_shows_although_spot_checks_fail(page, api):
    page.route("**/api/v1/spot-checks", lambda route: route.abort())
    review(page, api, DOUBTFUL[0])
    expect(page.locator(".current")).to_contain_text(DOUBTFUL[0])
