"""Alarms, an episode's page and the handover in Chromium: two users, a bad line, and a phone."""

import re

import pytest

from tests.situate.web.test_alarms import (
    DOUBTFUL,
    FIRE,
    LEAK,
    STOPPED,
    ack,
    mended_last_week,
    note,
    shelve,
)
from tests.situate.web.test_console import MARKUP, button, expect, region
from tests.situate.web.test_console_writes import first_of, hold, lose_one_reply, status
from tests.support.web import PHONE, PUMP, SECRETS, TOKENS, at, bearer, incident, label, shutdown

READS = re.compile(r"/api/v1/alarms?\?")

pytestmark = pytest.mark.usefixtures("no_model")


def visit(page, api, address="", name="Bo"):
    page.add_init_script(f"localStorage.setItem('situate.name', '{name}')")
    page.goto(f"{api.url}/#/{address}")
    expect(page.locator("h1")).to_be_visible()
    return page.locator(".alarm")


def holders(api):
    return [(one["acknowledged"] or {}).get("by") for one in api.read("/alarms")["items"]]


def notes(api):
    return [(one["text"], one["by"]) for one in api.read("/history")["notes"]]


def write_note(page, text):
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Note", exact=True).fill(text)
    return dialog


def test_two_people_see_each_others_deeds(page, phone, api):
    api.submit(*(incident(f"i{n}", LEAK, ongoing=True) for n in range(3)))
    theirs = visit(phone, api, name="Cy")
    page.goto(api.url)
    mine = page.locator(".alarm")
    expect(mine).to_contain_text(re.compile(f"Alert.*{LEAK}.*routine.*3 times.*active"))
    button(mine, "Acknowledge").click()
    page.get_by_label("Name").fill("Bo")
    page.keyboard.press("Enter")
    expect(theirs).to_contain_text("Bo has it")
    expect(button(theirs, "Undo")).to_have_count(0)

    button(theirs, "More").tap()
    button(theirs, "Take over").tap()
    expect(mine).to_contain_text("Cy has it")
    button(status(page), "Undo").click()
    expect(status(page)).to_contain_text("Cy has acknowledged this alarm")
    button(theirs, "Undo").tap()
    expect(button(mine, "Acknowledge")).to_be_visible()

    button(theirs, "Clear…").tap()
    expect(write_note(phone, "new gasket")).to_contain_text("This clears 3 open incidents")
    button(phone.get_by_role("dialog"), "Clear").tap()
    expect(mine).to_contain_text(re.compile("cleared for now.*Note: new gasket.*Cy"))
    assert (holders(api), notes(api)) == ([None], [("new gasket", "Cy")])


def test_the_slower_of_two_is_told_who_has_it_and_keeps_their_note(page, api):
    api.submit(incident("a", LEAK))
    visit(page, api)
    page.keyboard.press("j")
    page.keyboard.press("n")
    dialog = write_note(page, "on my way")
    dialog.get_by_label("Acknowledge it too").check()
    api.submit(ack("a"))
    button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("ana has acknowledged this alarm")
    assert notes(api) == []
    button(dialog, "Save").click()
    expect(status(page)).to_contain_text("Saved your note")
    assert (holders(api), notes(api)) == (["ana"], [("on my way", "Bo")])


def test_a_slow_save_claims_nothing_and_a_double_click_undoes_nothing(page, api):
    api.submit(incident("a", LEAK))
    row, held = visit(page, api), hold(page)
    button(row, "Acknowledge").dblclick()
    button(row, "Saving…").click(force=True)
    expect(row).not_to_contain_text("has it")
    first_of(page, held).continue_()
    expect(row).to_contain_text("Bo has it")
    assert (held, holders(api)) == ([], ["Bo"])


def test_each_deed_sent_again_after_a_lost_answer_counts_once(page, api):
    def confirm_twice(dialog, verb):
        lose_one_reply(page)
        button(dialog, verb).click()
        expect(dialog).to_contain_text("may or may not be saved")
        button(dialog, verb).click()
        expect(dialog).to_have_count(0)

    api.submit(incident("a", LEAK, ongoing=True))
    visit(page, api, "alarms/1")
    size = api.read("/ledger")["size"]
    button(page, "Add a note…").click()
    page.get_by_label("Acknowledge it too").check()
    confirm_twice(write_note(page, "on my way"), "Save")
    button(page, "Add a note…").click()
    confirm_twice(write_note(page, "it is the plug"), "Save")
    button(page, "Clear…").click()
    confirm_twice(write_note(page, "tightened"), "Clear")
    expect(status(page)).to_contain_text("Cleared.")
    written = region(page, "Notes").locator(".written")
    expect(written).to_have_text(["tightened", "it is the plug", "on my way"])
    assert api.read("/ledger")["size"] == size + 4


def test_a_note_reworded_after_a_lost_answer_is_not_dropped(page, api):
    api.submit(incident("a", LEAK))
    visit(page, api, "alarms/1")
    button(page, "Add a note…").click()
    lose_one_reply(page)
    button(dialog := write_note(page, "plug loose"), "Save").click()
    expect(dialog).to_contain_text("may or may not be saved")
    button(write_note(page, "plug cracked"), "Save").click()
    expect(dialog).to_have_count(0)
    assert notes(api)[0] == ("plug cracked", "Bo")


def test_a_clear_leaves_alone_what_was_raised_after_its_form_opened(page, api):
    api.submit(incident("a", LEAK, ongoing=True))
    visit(page, api, "alarms/1")
    button(page, "Clear…").click()
    expect(dialog := page.get_by_role("dialog")).to_be_visible()
    api.submit(incident("b", LEAK, ongoing=True))
    button(dialog, "Clear").click()
    expect(status(page)).to_contain_text("still active, with 1 incident")
    assert api.read("/alarm", episode=1)["open_incidents"] == ["b"]
    assert notes(api) == [("Cleared by hand.", "Bo")]


def test_an_earlier_one_off_alert_is_taken_and_given_back_apart_from_the_latest(page, api):
    api.submit(incident("old", LEAK, time=at(hours=-3)))
    api.submit(incident("new", LEAK))
    button(visit(page, api).filter(has_text="3 h"), "Acknowledge").click()
    expect(status(page)).to_contain_text("Acknowledged")
    assert holders(api) == [None]
    button(status(page), "Undo").click()
    expect(status(page)).to_contain_text("Gave back")
    assert holders(api) == [None, None]


def test_no_row_moves_under_the_pointer(page, api):
    api.submit(incident("a", LEAK))
    rows = visit(page, api)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1"))
    rows.hover()
    api.submit(incident("b", FIRE))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(rows.locator(".what a")).to_have_text([LEAK, FIRE])
    page.clock.run_for(3000)
    expect(rows.locator(".what a")).to_have_text([FIRE, LEAK])


def test_a_tap_on_a_row_that_has_only_just_arrived_does_nothing(phone, api):
    api.submit(incident("a", LEAK))
    rows = visit(phone, api)
    phone.evaluate("() => { window.instant = 1e6; performance.now = () => instant }")
    api.submit(incident("b", FIRE))
    expect(rows.first).to_contain_text(FIRE)
    button(rows.first, "Acknowledge").tap()
    expect(status(phone)).to_contain_text("nothing was done")
    assert holders(api) == [None, None]
    phone.evaluate("instant += 1000")
    button(rows.last, "Acknowledge").tap()
    expect(rows.filter(has_text=LEAK)).to_contain_text("Bo has it")


def test_one_press_takes_a_flood_but_no_danger_and_nothing_that_came_later(phone, api):
    api.submit(*(incident(f"i{n}", STOPPED, asset=f"unit{n}") for n in range(500)))
    api.submit(incident("gas", "gas leak"), incident("trip", LEAK, priority="urgent"))
    rows = visit(phone, api)
    expect(rows).to_have_count(50)
    assert button(phone, "Acknowledge all…").bounding_box()["y"] < PHONE["height"]
    button(phone, "Acknowledge all…").tap()
    dialog = phone.get_by_role("dialog")
    dialog.get_by_label(LEAK).check()
    api.submit(incident("late", FIRE))
    button(dialog, "Acknowledge").tap()
    expect(status(phone)).to_contain_text("Acknowledged 501 alarms")
    button(phone, "Unacknowledged 2").tap()
    expect(rows.locator(".what a")).to_have_text([FIRE, "gas leak"])


def test_a_list_that_cannot_be_refreshed_says_so_and_keeps_its_alarms(page, api):
    api.submit(incident("a", LEAK))
    rows = visit(page, api)
    page.route(READS, lambda route: route.abort())
    api.submit(ack("a"))
    expect(region(page, "Alarms")).to_contain_text(re.compile("stood at .* does not answer"))
    expect(rows).to_have_count(1)
    page.unroute(READS)
    expect(rows).to_contain_text("ana has it")
    expect(region(page, "Alarms")).not_to_contain_text("stood at")


def test_a_link_lands_on_its_episode_through_the_sign_in_on_a_phone(phone, start):
    api, dialog = start(tokens=TOKENS), phone.get_by_role("dialog")
    api.headers.update(bearer("operate"))
    mended_last_week(api, LEAK, "tightened the drain plug")
    api.submit(incident("new", LEAK, ongoing=True), incident("other"))
    phone.goto(f"{api.url}/#/alarms/1")
    phone.get_by_label("Token").fill(SECRETS["operate"])
    phone.keyboard.press("Enter")
    expect(phone.locator(".note")).to_contain_text("has been raised again since")
    expect(button(phone, "Acknowledge")).to_have_count(0)
    phone.get_by_role("link", name="Open the latest").tap()
    expect(region(phone, "Episode")).to_contain_text("Last time: tightened the drain plug")
    expect(region(phone, "Other episodes").get_by_role("link")).to_have_count(1)
    expect(region(phone, "On this asset")).to_contain_text(STOPPED)
    expect(button(phone, "Acknowledge")).to_be_in_viewport()

    button(phone, "Shelve…").tap()
    button(dialog, "4 h").tap()
    dialog.get_by_label("Reason", exact=True).fill("gasket on order")
    expect(region(phone, "Preview")).to_contain_text("1 open incident would change")
    button(dialog, "Shelve").tap()
    expect(phone.locator(".note")).to_contain_text("has turned this episode quiet")
    expect(phone.locator(".rulings")).to_contain_text("gasket on order")
    phone.get_by_role("link", name="Audit page").tap()
    expect(region(phone, "Revisions").locator(".action")).to_have_text(["Alert", "Quiet"])


def test_a_ruling_takes_an_alarm_off_the_list_and_holds_it_quiet(page, api):
    api.submit(incident("a", LEAK, ongoing=True))
    rows, dialog = visit(page, api), page.get_by_role("dialog")
    button(rows, "More").click()
    button(rows, "Rule…").click()
    dialog.get_by_label("Label", exact=True).select_option("expected")
    expect(region(page, "Preview")).to_contain_text("1 open incident would change")
    button(dialog, "Save").click()
    expect(region(page, "Alarms")).to_contain_text("No open alarms")
    assert [one["by"] for one in api.read("/rulings")["items"]] == ["Bo"]


def test_a_reader_is_offered_no_deed_and_a_bad_link_is_explained(page, start):
    api = start(tokens=TOKENS)
    api.post("/events", json=[incident("a", ongoing=True)], headers=bearer("send"))
    page.add_init_script(f"localStorage.setItem('situate.token', '{SECRETS['read']}')")
    visit(page, api, "alarms/1")
    for key in "answ":
        page.keyboard.press(key)
    expect(page.locator("main button, dialog")).to_have_count(0)
    for id, words in (("9", "here is no episode 9"), ("x", "This address has no valid episode.")):
        page.goto(f"{api.url}/#/alarms/{id}")
        expect(page.locator("main")).to_contain_text(words)


def test_an_answer_and_a_clear_in_the_feed_can_carry_a_note(page, api):
    api.submit(incident("a", DOUBTFUL), incident("b", LEAK, ongoing=True))
    for address, text in (("review", "2 nests gone"), ("audit?incident=b", "1 seal worn")):
        visit(page, api, address)
        page.get_by_label("Note", exact=True).press_sequentially(f"{text}\n")
        with page.expect_response("**/api/v1/events"):
            page.keyboard.press("Digit1")
    visit(page, api, "live")
    button(page, f"Clear: {LEAK} on {PUMP}").click()
    button(write_note(page, "new seal"), "Clear").click()
    expect(status(page)).to_contain_text("Cleared.")
    assert notes(api) == [("new seal", "Bo"), ("1 seal worn", "Bo"), ("2 nests gone", "Bo")]


def test_search_finds_incidents_and_notes_and_leads_to_their_episode(page, api):
    api.submit(incident("a", "gearbox whining"), note("a", "topped up the gearbox"))
    visit(page, api, "search")
    expect(region(page, "Newest notes")).to_contain_text("topped up the gearbox")
    page.get_by_role("searchbox").fill("gearbox")
    page.keyboard.press("Enter")
    expect(region(page, "Incidents")).to_contain_text("gearbox whining")
    region(page, "Notes").get_by_role("link", name="topped up the gearbox").click()
    expect(page.locator("h1")).to_have_text("gearbox whining")


def test_the_handover_prints_as_one_sheet_that_names_its_empty_parts(page, api):
    api.submit(shutdown(), incident("held", ongoing=True), incident("leak", LEAK))
    api.submit(incident("fire", FIRE), ack("fire", note="brigade called"))
    api.submit(incident("wasps", DOUBTFUL), shelve(DOUBTFUL, hours=3))
    kinds = [shelve(LEAK)["kind"]]
    api.submit(shutdown(id="m2", scope="plant3", mode="test", kinds=kinds, until=at(hours=1)))
    visit(page, api)
    expect(region(page, "Modes in force")).to_contain_text("for 1 kind only")
    page.get_by_role("link", name="Handover").click()
    expect(page.locator("h1")).to_have_text("Handover")
    page.emulate_media(media="print")
    for part, words in {
        "Open, and nobody has it": LEAK,
        "Open and acknowledged": "ana has it",
        "Held quiet": STOPPED,
        "About to come back": "part on order",
        "Modes in force": "plant3 · for 1 kind only",
        "Planned modes": "none",
        "The shift's notes": "brigade called",
    }.items():
        expect(region(page, part)).to_contain_text(words)
    expect(page.locator("nav:visible, button:visible, input:visible")).to_have_count(0)
    expect(page.get_by_text("Taken over by")).to_be_visible()
    page.emulate_media(media="screen")
    page.get_by_label("Asset or scope").fill("plant2")
    page.keyboard.press("Enter")
    expect(region(page, "Open, and nobody has it")).to_contain_text("none")


def test_markup_stays_text_and_no_alarm_page_overflows_a_phone(page, api):
    text, asset = f"{MARKUP} {'w' * 200}", f"{MARKUP.replace('/', '')}/{'w' * 80}"
    api.submit(
        incident(MARKUP, f"smoke {text}", asset=asset, ongoing=True),
        incident("other", f"fire {text}", asset=asset),
        shutdown(scope=asset, mode=MARKUP, by=MARKUP, reason=text),
    )
    api.submit(ack(MARKUP, by=text, note=text), note("other", text, by=text))
    api.submit(label("other", MARKUP))
    page.set_viewport_size(PHONE)
    for address in ("alarms", "alarms/1", "handover", "search", "search?q=bold"):
        page.goto("about:blank")
        page.goto(f"{api.url}/#/{address}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main u").count() == 0, address
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address
