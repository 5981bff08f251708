"""Kinds and rulings in Chromium, with a colleague, a lost reply and a phone's width."""

import pytest

from tests.situate.web.test_console import button, expect, region
from tests.situate.web.test_console_writes import hold, lose_one_reply, status
from tests.situate.web.test_kinds import DAMPER, FIRE, ruling
from tests.support.web import SECRETS, TOKENS, bearer, incident

FLOW, FLOW_TOO, MARKUP = "AHU13 supply air fail", "AHU14 supply air fail", "<b>hatch</b> ajar"
COUNTS = {DAMPER: 5, FLOW: 4, FLOW_TOO: 3, FIRE: 2, MARKUP: 1}


@pytest.fixture
def db(tmp_path):
    """The store has no cases, as on a site's first day."""
    return tmp_path / "empty.db"


def raise_alarms(api):
    api.submit(*(incident(f"{t}{n}", t, ongoing=True) for t in COUNTS for n in range(COUNTS[t])))


@pytest.fixture
def kinds(page, api):
    raise_alarms(api)
    page.goto(f"{api.url}/#/kinds")
    expect(page.locator(".kind")).to_have_count(5)
    return page.locator(".kind")


def rulings(api):
    return sorted((one["text"], one["label"], one["mode"]) for one in api.read("/rulings")["items"])


def form(page, preview):
    expect(region(page, "Preview")).to_contain_text(preview)
    return page.get_by_role("dialog")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_many_kinds_are_answered_and_taken_back_by_keyboard(page, api, kinds):
    expect(kinds.nth(1)).to_contain_text("60% so far")
    expect(kinds.last).to_contain_text(MARKUP)
    press(page, "x", "j", "x", "Digit2")
    expect(form(page, "silenced 9 of 9")).to_contain_text("9 open incidents would change")
    press(page, "Enter")
    expect(kinds).to_have_count(3)
    expect(page.locator("main")).to_contain_text("Rulings answer for 60% of 15 alarms")
    assert rulings(api) == [(FLOW, "expected", "routine"), (DAMPER, "expected", "routine")]
    press(page, "u")
    expect(kinds).to_have_count(5)
    assert rulings(api) == []


def test_a_suggestion_is_shown_with_its_source_before_it_is_accepted(page, api, kinds):
    api.submit(ruling(FLOW))
    page.reload()
    expect(kinds).to_have_count(4)
    press(page, "a")
    dialog = form(page, "silenced 3 of 3")
    expect(dialog).to_contain_text(f"{FLOW_TOO} → “expected” in routine")
    expect(dialog).to_contain_text(f"from the ruling on “{FLOW}”")
    press(page, "Enter")
    expect(kinds).to_have_count(3)
    assert (FLOW_TOO, "expected", "routine") in rulings(api)


def test_a_colleagues_ruling_is_shown_before_it_can_be_overruled(page, api, kinds):
    press(page, "x", "j", "x", "Digit2")
    dialog = form(page, "silenced 9 of 9")
    api.submit(ruling(DAMPER, "attention", by="ana"))
    press(page, "Enter")
    expect(dialog).to_contain_text("Now: “attention” in routine · ana")
    assert rulings(api) == [(FLOW, "expected", "routine"), (DAMPER, "attention", "routine")]
    form(page, "silenced 5 of 5")
    press(page, "Enter", "Enter")
    assert (DAMPER, "attention", "routine") in rulings(api)
    dialog.get_by_label("ana answered otherwise").select_option("Overrule it")
    expect(region(page, "Preview")).to_have_attribute("aria-busy", "false")
    button(form(page, "silenced 5 of 5"), "Save").click()
    expect(status(page)).to_contain_text("Saved 2 rulings")


def test_a_lost_reply_makes_no_second_shelving_and_it_can_be_ended(page, api, kinds):
    press(page, "s")
    dialog = page.get_by_role("dialog")
    button(dialog, "7 days").click()
    form(page, "silenced 5 of 5").get_by_label("Reason", exact=True).fill("actuator on order")
    lose_one_reply(page)
    button(dialog, "Shelve").click()
    expect(dialog).to_contain_text("may or may not be saved")
    button(dialog, "Shelve").click()
    expect(status(page)).to_contain_text("Saved 1 shelving")
    assert rulings(api) == [(DAMPER, None, "*")]
    page.goto(f"{api.url}/#/live")
    expect(region(page, "Held quiet")).to_contain_text("shelved")
    page.goto(f"{api.url}/#/kinds?view=rulings")
    expect(page.locator(".rulings")).to_contain_text("actuator on order")
    button(page, "Proof").click()
    expect(dialog).to_contain_text("The shelving is in the ledger")
    button(dialog, "Close").click()
    button(page, "End").click()
    button(form(page, "5 open incidents would change"), "End it").click()
    expect(page.locator("main")).to_contain_text("No rulings")


def test_despite_needs_a_reason_and_an_end_at_a_phones_width(page, api, kinds):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    button(kinds.filter(has_text=FIRE), "Rule…").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Label", exact=True).select_option("expected")
    form(page, "2 kept loud by a never-quiet rule").get_by_label("Quiet despite").check()
    dialog.get_by_label("Only during a regular test").uncheck()
    button(dialog, "4 h").click()
    expect(dialog).to_contain_text("A real “fire” here would go unheard at all hours")
    button(form(page, "silenced 2 of 2"), "Save").click()
    expect(dialog.get_by_label("Reason", exact=True)).to_be_focused()
    page.keyboard.type("weekly test\n")
    expect(status(page)).to_contain_text("Saved 1 ruling")
    assert api.read("/rulings")["items"][0]["despite"] == ["fire"]


def test_nothing_is_saved_before_a_preview_that_silences_open_incidents(page, api, kinds):
    held = hold(page, "**/api/v1/rulings/trial")
    with page.expect_request("**/api/v1/rulings/trial"):
        press(page, "Digit2")
    with page.expect_request("**/api/v1/rulings/trial"):
        press(page, "Enter")
    page.unroute("**/api/v1/rulings/trial")
    expect(page.get_by_role("dialog")).to_contain_text("Read the preview, then confirm again")
    assert held
    assert rulings(api) == []


def test_review_offers_always_and_the_audit_page_shows_the_ruling(page, api):
    api.submit(*(incident(f"d{n}", DAMPER) for n in range(3)))
    page.goto(f"{api.url}/#/review")
    button(page, "Always expected").click()
    button(form(page, "silenced 3 of 3"), "Save").click()
    expect(page.locator("main")).to_contain_text("Nothing to review")
    api.submit(incident("next", DAMPER))
    page.goto(f"{api.url}/#/live")
    page.locator(".decision", has_text="ruled “expected”").get_by_role("link").click()
    expect(region(page, "Ruling")).to_contain_text("It decided.")
    expect(region(page, "Proof")).to_contain_text("Its ruling is in the ledger")
    page.get_by_role("link", name="This kind and its rulings now").click()
    expect(page.locator(".rulings")).to_contain_text("In force")


def test_a_reader_is_offered_nothing_that_writes(page, start):
    api = start(tokens=TOKENS)
    api.headers.update(bearer("operate"))
    api.submit(incident("d", DAMPER), ruling(DAMPER))
    page.add_init_script(f"localStorage.setItem('situate.token', '{SECRETS['read']}')")
    page.goto(f"{api.url}/#/kinds?kind={ruling(DAMPER)['kind']}")
    expect(page.locator(".rulings")).to_contain_text("ana")
    press(page, "Digit2", "s")
    expect(page.locator("main button, dialog")).to_have_text(["Proof"])


def test_the_form_shows_the_limits_and_the_audit_says_what_is_worse(page, api):
    api.submit(incident("usual", DAMPER, fields={"priority": "low", "value": 4.6}))
    page.goto(f"{api.url}/#/kinds")
    expect(page.locator(".kind")).to_have_count(1)
    press(page, "Digit2")
    limits = "Covers a priority up to low; a value of 4.14 to 5.06"
    expect(form(page, "silenced 1 of 1")).to_contain_text(limits)
    api.submit(incident("unseen", DAMPER, fields={"priority": "urgent", "value": 4.6}))
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_have_count(0)
    api.submit(incident("worse", DAMPER, fields={"priority": "urgent", "value": 4.6}))
    page.goto(f"{api.url}/#/audit?incident=worse")
    expect(page.locator("main")).to_contain_text("It did not apply, because its priority is urgent")
    expect(page.locator("main")).to_contain_text(limits)
