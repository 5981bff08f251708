"""Priorities and tags in Chromium: on every page, in its menus, and on a phone."""

import re

import pytest

from tests.situate.web.test_alarms import note
from tests.situate.web.test_alarms_page import PHONE, visit
from tests.situate.web.test_console import MARKUP, button, expect, region
from tests.situate.web.test_priorities import shelve_all
from tests.support.priorities import TAGS, WORDS, coded, trip

pytestmark = pytest.mark.usefixtures("no_model")

HIGH = f"High code 50 {WORDS}"
# Each page's address, and the rows of its list.
LISTS = {
    "alarms?q=filter": ".alarm",
    "handover": ".sheet tr",
    "live": ".decision",
    "review": ".queue li",
    "kinds": ".kind",
    "search?q=withheld&type=incident": ".hit",
}


def expect_codes(rows, *codes):
    expect(rows.locator(".tag")).to_have_text([f"code {code}" for code in codes])


def choose(within, menu, option):
    within.get_by_role("combobox", name=menu, exact=True).select_option(label=option)


def test_the_console_shows_the_tags_that_the_command_line_does(page, api):
    visit(page, api)
    alarms = [dict(zip(("asset", "key", "text"), row, strict=False)) for row in TAGS]
    script = "async (all) => all.map((await import('./static/js/parts/naming.js')).shownTag)"
    assert page.evaluate(script, alarms) == [tag for *_, tag in TAGS]


@pytest.mark.parametrize("address", LISTS)
def test_a_list_on_a_phone_is_named_sorted_and_filtered(page, api, address):
    api.submit(*trip())
    page.set_viewport_size(PHONE)
    visit(page, api, address)
    rows = page.locator(LISTS[address])
    expect(rows.filter(has_text=HIGH)).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    def apply(menu, option):
        choose(page, menu, option)
        if address.startswith("search"):
            button(page, "Search").click()

    apply("Order", "By priority")
    expect(page).to_have_url(re.compile("sort=priority"))
    expect(rows.locator(".priority")).to_have_text(["Urgent", "High", "Medium", "Low", "Low"])
    apply("Priority", "Urgent or high")
    expect_codes(rows, 20, 50)
    page.reload()
    expect_codes(rows, 20, 50)
    expect(page.get_by_role("combobox", name="Priority")).to_have_value("urgent,high")


def test_an_alarm_is_named_on_its_pages_and_in_its_dialogs(page, api):
    api.submit(*trip(), note("i20", "reset it"))
    rows, dialog = visit(page, api, "alarms?q=filter"), page.get_by_role("dialog")
    button(page, "Acknowledge all…").click()
    expect_codes(dialog, 50, 40, 30, 60, 10, 20)
    page.keyboard.press("Escape")
    rows.get_by_role("link", name=HIGH).click()
    expect(page.locator("h1")).to_have_text(HIGH)
    nearby = region(page, "On this asset")
    expect(nearby.get_by_role("listitem").filter(has_text="reset it")).to_contain_text("code 20")
    choose(nearby, "Priority", "Low")
    expect_codes(nearby, 60, 10)
    page.get_by_role("button", name="Add a note").click()
    expect(dialog).to_contain_text(HIGH)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Audit page").click()
    expect(region(page, "Decision").locator("h1")).to_have_text(HIGH)


def test_the_feed_follows_its_filter_and_stands_still_while_it_is_sorted(page, api):
    api.submit(*trip())
    visit(page, api, "live?priority=urgent,high")
    rows, state = page.locator(".decision"), page.locator(".pulse")
    expect(state).to_have_text("Live")
    api.submit(coded("70", "low"), coded("80", "high"))
    expect_codes(rows, 80, 50, 20)
    choose(page, "Order", "By priority")
    expect_codes(rows, 20, 80, 50)
    expect(state).to_have_text("Paused")
    button(page, "Resume").click()
    expect(state).to_have_text("Live")
    expect_codes(rows, 80, 50, 20)


@pytest.mark.parametrize("address", ["live", "alarms"])
def test_what_is_held_quiet_follows_its_pages_menus(page, api, address):
    api.submit(*trip())
    shelve_all(api)
    visit(page, api, f"{address}?sort=priority")
    choose(page, "Priority", "Urgent or high")
    expect_codes(region(page, "Held quiet"), 20, 50)


def test_rulings_are_named_and_filtered(page, api):
    api.submit(*trip())
    shelve_all(api)
    visit(page, api, "kinds?view=rulings")
    choose(page, "Priority", "High")
    expect_codes(page.locator(".rulings"), 50)
    button(page, "End").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_contain_text(HIGH)


def test_a_filter_hides_no_alarm_from_the_count_on_the_tab(page, api):
    api.submit(*trip(), coded(MARKUP, "urgent", id="odd"))
    rows = visit(page, api, "alarms?priority=urgent")
    expect(rows.locator(".tag")).to_have_text([MARKUP, "code 20"])
    expect(page.get_by_role("navigation").get_by_role("link", name="Alarms")).to_contain_text("7")
    page.goto(f"{api.url}/#/alarms?priority=2")
    expect(region(page, "Alarms")).to_contain_text("'2' is not one of urgent, high")
