"""Upsets and defects in Chromium, with a colleague and a phone."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.situate.web.test_alarms_page import PHONE, visit
from tests.situate.web.test_console import MARKUP, button, expect, region
from tests.situate.web.test_console_writes import lose_one_reply, status
from tests.support.trips import OIL, ONE, TWO, named, tripped
from tests.support.web import TOKENS, at, bearer, incident

pytestmark = pytest.mark.usefixtures("no_model")


@pytest.fixture
def trips(api):
    """Six past trips, and one that is going on."""
    now = datetime.now(UTC) - timedelta(minutes=5)
    made = [
        tripped(now - timedelta(ago), OIL, ONE if ago else TWO, bool(ago))
        for ago in range(6, -1, -1)
    ]
    api.submit(*(event for _, events in made for event in events))
    assert len(api.read("/upsets")["items"]) == 7
    return [id for id, _ in made]


def test_an_upset_is_one_row_that_opens_and_is_taken_as_one_without_its_danger(page, api, trips):
    api.submit(
        named(trips[0], OIL, at(), note="New filter."),
        incident("gas", "gas leak", asset=f"{TWO}/fuel"),
    )
    api.read("/upsets")
    rows = visit(page, api)
    expect(rows).to_have_count(2)
    expect(rows.last).to_contain_text("First out: PDT-711 oil filter differential high")
    expect(rows.last).to_contain_text("Last time: New filter.")
    button(rows.last, "Its alarms").click()
    expect(rows).to_have_count(9)
    button(page, "Acknowledge 7…").click()
    button(page.get_by_role("dialog"), "Acknowledge").click()
    expect(status(page)).to_contain_text("Acknowledged 7 alarms")
    assert [one["text"] for one in api.read("/alarms", unacknowledged=True)["items"]] == [
        "gas leak"
    ]


def test_an_upset_is_named_with_those_like_it_and_a_colleagues_name_is_shown_first(
    phone, api, trips
):
    visit(phone, api, f"upset?id={trips[-1]}")
    expect(region(phone, "Sequence").locator("li.first")).to_contain_text("oil filter")
    expect(region(phone, "The most similar earlier upset")).to_contain_text("7 of these 7 alarms")
    assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    button(phone, "Name it…").tap()
    dialog = phone.get_by_role("dialog")
    dialog.get_by_label("What it was").fill(MARKUP)
    dialog.get_by_role("checkbox").first.check()
    api.submit(named(trips[-1], "flame out", at(), by="ana"))
    button(dialog, "Save").tap()
    expect(dialog).to_contain_text("ana has named it 'flame out'")
    button(dialog, "Save").tap()
    expect(region(phone, "Upset")).to_contain_text(f"Named “{MARKUP}”")
    assert [one["diagnosis"] for one in api.read("/upsets")["items"]].count(MARKUP) == 2
    button(region(phone, f"Why “{MARKUP}” leads"), "Proof").first.tap()
    expect(dialog).to_contain_text("This diagnosis is in the ledger")


def test_a_broken_alarm_goes_with_its_companions_from_kinds_to_a_repair(page, api, trips):
    visit(page, api, f"kinds?asset={ONE}")
    page.keyboard.press("b")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_text("always comes with it")).to_have_count(6)
    dialog.get_by_role("checkbox").nth(1).check()
    expect(region(page, "Preview")).to_contain_text("silenced 12 of 12")
    dialog.get_by_label("What is broken").fill(MARKUP)
    dialog.get_by_label("Owner").fill("Instruments")
    lose_one_reply(page)
    button(dialog, "Open a defect").click()
    expect(dialog).to_contain_text("trying again is safe")
    button(dialog, "Open a defect").click()
    status(page).get_by_role("link", name="a defect").click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    [defect] = api.read("/defects")["items"]
    assert (len(defect["kinds"]), defect["owner"]) == (2, "Instruments")
    button(page, "Record the repair…").click()
    dialog.get_by_label("Note", exact=True).fill("New switch.")
    button(dialog, "Close the defect").click()
    expect(region(page, "Defect")).to_contain_text("cannot be judged yet")


def test_guidance_is_written_on_an_alarms_page_and_shown_in_the_list(page, api):
    api.submit(incident("a"))
    visit(page, api).get_by_role("link").first.click()
    button(page, "Guidance…").click()
    page.keyboard.type("Start the spare.")
    button(page.get_by_role("dialog"), "Save").click()
    expect(status(page)).to_contain_text("Saved the guidance")
    expect(visit(page, api)).to_contain_text("Guidance: Start the spare.")


def test_only_an_operator_may_name_an_upset_or_open_a_defect(start):
    api = start(tokens=TOKENS)
    repair = {"type": "repair", "time": at(), "order": "7"}
    defect = {"type": "defect", "time": at(), "kinds": ["k-" + "0" * 16], "due": at(days=1)}
    for event in (named("u", OIL, at()), repair, defect | {"owner": "a", "reason": "b"}):
        assert api.post("/events", json=[event], headers=bearer("send")).status_code == 403


def test_undo_takes_back_the_defect_that_was_just_opened(page, api):
    api.submit(incident("a"))
    visit(page, api, "kinds")
    page.keyboard.press("b")
    dialog = page.get_by_role("dialog")
    expect(region(page, "Preview")).to_contain_text("silenced 1 of 1")
    dialog.get_by_label("What is broken").fill("worn")
    dialog.get_by_label("Owner").fill("Kim")
    button(dialog, "Open a defect").click()
    expect(status(page)).to_contain_text("Opened a defect")
    page.keyboard.press("u")
    expect(status(page)).to_contain_text("Took back 1 defect")
    assert api.read("/defects")["items"] == []
