"""Reporting, clearing, filtering and searching in Chromium, against a real server."""

import re
from datetime import UTC, datetime

import pytest

from situate.demo.live import VISITORS_UNIT, Simulation
from situate.settings import load_settings
from situate.wiring import open_processor
from tests.situate.web.test_console import button, expect, go, region
from tests.support.web import PUMP, SECRETS, TOKENS, UNIT, at, bearer, incident, label, shutdown

PHONE = {"width": 360, "height": 740}


def fill_in_report(page, asset=PUMP):
    button(page, "Report an incident").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Asset").fill(asset)
    dialog.get_by_label("What happened").fill("pump offline")
    dialog.get_by_label("Ongoing").check()
    return dialog


def filter_by(page, path):
    page.get_by_label("Asset or scope").fill(path)
    page.keyboard.press("Enter")


def lose_the_next_answer(page):
    """Let the server take the next events, and return a list of all that the page sends."""
    sent = []

    def lose(route):
        sent.append(route.request.post_data_json)
        response = route.fetch()
        if len(sent) == 1:
            route.abort()
        else:
            route.fulfill(response=response)

    page.route("**/api/v1/events", lose)
    return sent


def test_the_demos_pump_is_alerted_held_raised_and_cleared(page, start, tmp_path):
    db, pump = str(tmp_path / "demo.db"), f"{VISITORS_UNIT}/pump7"
    with open_processor(load_settings(db=db)) as processor:
        Simulation(7, datetime.now(UTC)).catch_up(processor)
    page.goto(f"{start(db=db).url}/#/live")
    dialog = fill_in_report(page, pump)
    with page.expect_response("**/api/v1/events") as reply:
        button(dialog, "Report").click()
    expect(page.get_by_role("status")).to_contain_text("Alert.")
    # The simulation reports on this pump too.
    mine = f'a[href*="{reply.value.json()["decisions"][0]["incident"]}"]'

    go(page, "Modes")
    button(page, f"Switch {VISITORS_UNIT}").click()
    dialog.get_by_label("Mode", exact=True).select_option("shutdown")
    button(dialog, "Set mode").click()
    expect(dialog).to_have_count(0)
    go(page, "Live")
    expect(region(page, "Held quiet").locator(mine)).to_be_visible()
    go(page, "Modes")
    button(page, f"End: shutdown on {VISITORS_UNIT}").click()
    button(dialog, "End now").click()
    expect(dialog).to_have_count(0)

    go(page, "Live")
    filter_by(page, pump)
    rows = page.locator(".decision", has=page.locator(mine))
    expect(rows.locator(".action")).to_have_text(["Alert", "Quiet", "Alert"])
    rows.first.get_by_role("button", name="Clear").click()
    button(dialog, "Clear").click()
    expect(rows).to_have_text([re.compile(r"cleared \d\d:\d\d")] * 3)
    expect(rows.get_by_role("button")).to_have_count(0)


def test_a_report_or_a_clear_sent_again_after_a_lost_answer_is_a_repeat(page, api):
    def confirm_twice(verb):
        sent = lose_the_next_answer(page)
        button(dialog, verb).click()
        expect(dialog.get_by_role("alert")).to_contain_text("does not answer")
        button(dialog, verb).click()
        expect(dialog).to_have_count(0)
        assert sent == [sent[0]] * 2

    page.goto(f"{api.url}/#/live")
    dialog = fill_in_report(page)
    confirm_twice("Report")
    [decision] = api.read("/decisions")["items"]
    button(page, f"Clear: pump offline on {PUMP}").click()
    confirm_twice("Clear")
    expect(page.get_by_role("status")).to_have_text("Cleared.")
    assert not api.read("/ongoing", id=decision["incident"])["items"][0]["open"]


def test_a_colleagues_clear_shows_and_is_not_claimed(page, api):
    # These ids are too long to be asked about in one address.
    ids = [f"{n} {'é' * 400}" for n in range(30)]
    api.submit(*(incident(id, ongoing=True) for id in ids))
    page.goto(f"{api.url}/#/live")
    rows = page.locator(".decision")
    expect(rows.get_by_role("button")).to_have_count(30)
    rows.first.get_by_role("button").click()
    api.submit({"type": "clear", "incident": ids[-1], "time": at(minutes=-1)})
    expect(rows.first).to_contain_text("cleared")
    expect(rows.first).not_to_contain_text("ongoing")
    button(page.get_by_role("dialog"), "Clear").click()
    expect(page.get_by_role("status")).to_contain_text("It was already cleared")
    expect(rows.get_by_role("button")).to_have_count(29)


def test_a_filter_chosen_during_an_outage_shows_no_old_rows_and_then_goes_live(page, api):
    api.submit(incident("a"), incident("b", "filter changed"))
    page.goto(f"{api.url}/#/live")
    badges = page.locator(".decision .action")
    expect(badges).to_have_count(2)
    page.context.set_offline(True)
    button(page, "Alert").click()
    expect(region(page, "Feed")).to_contain_text("Trying again")
    expect(badges).to_have_count(0)
    page.context.set_offline(False)
    expect(page.locator(".pulse")).to_have_text("Live")
    api.submit(incident("c"))
    expect(badges).to_have_text(["Alert", "Alert"])


def test_everything_held_can_be_reached_on_a_phone_and_follows_the_filter(page, api):
    others = [incident(f"o{n}", asset=f"plant1/unit2/pump{n}", ongoing=True) for n in range(24)]
    api.submit(shutdown(scope="plant1"), *others, incident("a", ongoing=True))
    page.set_viewport_size(PHONE)
    page.goto(f"{api.url}/#/live")
    held = region(page, "Held quiet")
    rows = held.locator("li")
    expect(rows).to_have_count(20)
    button(held, "Show more (5 left)").click()
    expect(rows).to_have_count(25)
    held.locator("ul").hover()
    page.mouse.wheel(0, 10_000)
    expect(rows.last).to_be_in_viewport()
    api.submit({"type": "clear", "incident": "o0", "time": at()})
    expect(rows).to_have_count(24)
    expect(rows.last).to_be_in_viewport()

    filter_by(page, UNIT)
    expect(rows).to_contain_text([PUMP])
    expect(held).to_contain_text(f"Open now under {UNIT}")
    button(held, f"Clear: pump offline on {PUMP}").click()
    button(page.get_by_role("dialog"), "Clear").click()
    expect(held).to_contain_text("Nothing held matches the filter")


def test_an_unknown_path_is_warned_of_and_a_known_one_offered(page, api):
    api.submit(incident("a"))
    page.goto(f"{api.url}/#/live?asset=plant1/uint1&mode=shutdwn")
    feed = region(page, "Feed")
    expect(feed).to_contain_text("No known asset is at or under “plant1/uint1”")
    expect(feed.get_by_label("Mode").locator(":checked")).to_have_text("shutdwn (unknown)")
    feed.get_by_label("Mode").select_option("")
    button(feed, UNIT).click()
    expect(page.locator(".decision")).to_have_count(1)
    expect(feed).not_to_contain_text("No known asset")

    filter_by(page, "yard")
    expect(feed).to_contain_text("No known asset")
    api.submit(incident("b", asset="yard/gate"))
    expect(feed).not_to_contain_text("No known asset")

    dialog = fill_in_report(page, "pump3")
    expect(dialog).to_contain_text("No known asset is at or under “pump3”")
    expect(dialog.locator("datalist option").first).to_have_attribute("value", PUMP)
    button(dialog, PUMP).click()
    expect(dialog.get_by_label("Asset")).to_have_value(PUMP)
    expect(dialog).not_to_contain_text("No known asset")


def test_a_change_planned_for_tomorrow_shows_in_a_tree_that_is_already_open(page, api):
    api.submit(shutdown(scope="plant1/unit10", until=at(minutes=10)))
    page.goto(f"{api.url}/#/modes")
    unit, other = (page.locator(f'[data-path="{path}"]') for path in (UNIT, "plant1/unit2"))
    expect(unit).to_be_visible()
    api.submit(
        shutdown(id="m2", time=at(days=1)),
        shutdown(id="m3", time=at(days=1), scope="plant1/unit2/pump3"),
    )
    expect(unit.locator(".strip")).to_contain_text("shutdown")
    page.get_by_label("Time shown").select_option("1")
    expect(unit.locator(".strip")).not_to_contain_text("shutdown")
    expect(unit).to_contain_text("shutdown planned from")
    expect(other).to_contain_text("shutdown planned on pump3 from")
    expect(page.locator('[data-path="plant1"]')).not_to_contain_text("planned")


def test_a_search_says_how_many_it_left_out_and_shows_them(page, api):
    page.goto(f"{api.url}/#/search?type=case&q=pump&by_words=true")
    expect(region(page, "Cases")).to_contain_text("The best 20 of 24 cases")
    button(page, "Show more").click()
    expect(page.locator(".hit")).to_have_count(24)
    expect(button(page, "Show more")).to_have_count(0)


@pytest.mark.parametrize(
    ("address", "rows", "size"),
    [("live", ".decision", 50), ("search?type=case", "ol.list > li", 25)],
)
def test_show_older_pressed_twice_on_a_slow_line_adds_each_row_once(page, api, address, rows, size):
    api.submit(*(incident(f"i{n}") for n in range(120)))
    page.goto(f"{api.url}/#/{address}")
    page.route(re.compile("cursor="), lambda _: None)
    with page.expect_request(re.compile("cursor=")):
        button(page, "Show older").dblclick()
    page.unroute_all()  # This lets the waiting requests go on.
    expect(page.locator(rows)).to_have_count(2 * size)
    button(page, "Show older").click()
    expect(button(page, "Show older")).to_be_hidden()
    links = page.locator(f"{rows} a").evaluate_all("links => links.map(link => link.href)")
    assert len(links) == len(set(links)) > 2 * size


def test_bad_input_is_refused_in_the_consoles_words(page, api):
    said = {
        "search?type=case&since=yesterday": "“yesterday” is not a date and time",
        "search?type=case&until=2026-02-31T10:00": "“2026-02-31T10:00” is not a date and time",
        "search?since=2026-03-02&until=2026-03-01&q=a": "The end must be later than the start.",
        "search?type=case&role=oil": "'oil' is not a field and a phrase",
        "search?type=case&role=colour%3Dred&by_words=true": "No case has the field 'colour'",
        "search?role=size%3Dbig&by_words=true": "No case has the field 'size'",
        "search?type=case&not=oil": "Say what to search for",
        "audit?incident=a&revision=x": "This address has no valid revision.",
        "case": "This address has no valid id.",
        f"live?asset={'a' * 600}": "The asset has 600 characters; the limit is 512.",
    }
    for address, words in said.items():
        page.goto(f"{api.url}/#/{address}")
        expect(page.locator("main")).to_contain_text(words)
    dialog = fill_in_report(page, " / ")
    button(dialog, "Report").click()
    expect(dialog.get_by_role("alert")).to_have_text("The asset is empty.")


def test_a_form_shows_the_addresss_time_and_refuses_a_mistyped_year(page, api):
    page.goto(f"{api.url}/#/search?type=case&since=2026-01-01T00:00:00Z")
    expect(page.get_by_label("From")).to_have_value("2026-01-01T05:30")
    go(page, "Modes")
    button(page, f"Switch {UNIT}").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Mode", exact=True).select_option("shutdown")
    for year in ("0026", "20266"):
        dialog.get_by_label("From").fill(f"{year}-03-02T10:00")
        button(dialog, "8 h").click()
        button(dialog, "Set mode").click()
        expect(dialog.get_by_label("From")).to_be_focused()
    assert api.read("/modes")["items"] == []


def test_a_long_field_name_leaves_room_for_its_value(page, api):
    fields = {"n" * 200: "left bearing"}
    api.submit(incident("a", "wasps nesting", fields=fields))
    api.submit(incident("b", fields=fields), label("b", "attention"))
    page.set_viewport_size(PHONE)
    for address in ("review", "audit?incident=a", "case?id=b"):
        page.goto("about:blank")
        page.goto(f"{api.url}/#/{address}")
        assert page.locator("dd", has_text="left bearing").bounding_box()["width"] > 120, address
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address


def test_a_pasted_token_is_cleaned_or_its_stray_character_named(page, start):
    api = start(tokens=TOKENS)
    api.post("/events", json=[incident("a", ongoing=True)], headers=bearer("send"))
    page.goto(f"{api.url}/#/live")
    page.get_by_label("Token").fill(f"“{SECRETS['read']}”")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No token has the character “")).to_be_visible()
    page.get_by_label("Token").fill(f"\u200bBearer {SECRETS['read']}\u200e\u00a0")
    page.keyboard.press("Enter")
    expect(page.locator("ongoing-state")).to_have_text("ongoing")
    expect(page.get_by_role("button", name="Clear")).to_have_count(0)
