"""The console in Chromium, against a real server."""

import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from store.db.database import Store
from tests.support.databases import Standby
from tests.support.services import wait_until
from tests.support.web import PUMP, SECRETS, TOKENS, UNIT, at, bearer, incident, label, shutdown

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = "<img src=x onerror=alert(1)><u>bold</u>"


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)


def tab_to(page, name):
    named = "() => document.activeElement.ariaLabel ?? document.activeElement.textContent"
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate(named) == name:
            return
    pytest.fail(f"Tab never reaches {name}")


def test_a_shift_from_alert_through_shutdown_to_audit(page, api):
    feed, dialog = page.locator(".decision"), page.get_by_role("dialog")
    page.goto(f"{api.url}/#/live")
    button(page, "Report an incident").click()
    dialog.get_by_label("Asset").fill(PUMP)
    dialog.get_by_label("What happened").fill("pump offline")
    button(dialog, "Report").click()
    expect(feed.first).to_contain_text(re.compile("Alert.*pump offline.*routine"))
    api.submit(incident("open", "flow at zero", ongoing=True))

    go(page, "Modes")
    button(page, f"Switch {UNIT}").click()
    dialog.get_by_label("Mode", exact=True).select_option("shutdown")
    expect(region(page, "Preview")).to_contain_text(re.compile("Alert.*Quiet.*flow at zero"))
    button(dialog, "Set mode").click()
    expect(page.locator(f'[data-path="{UNIT}"] .mode')).to_have_text("shutdown")

    go(page, "Live")
    api.submit(incident("same"))
    expect(feed.first).to_contain_text(re.compile("Quiet.*pump offline.*shutdown"))
    expect(region(page, "Held quiet")).to_contain_text(
        re.compile("flow at zero.*Alert when it ends")
    )

    go(page, "Modes")
    button(page, f"End: shutdown on {UNIT}").click()
    expect(region(page, "Preview")).to_contain_text(re.compile("Quiet.*Alert.*flow at zero"))
    button(dialog, "End now").click()
    expect(region(page, "Ended")).to_contain_text(UNIT)

    go(page, "Live")
    expect(feed.first).to_contain_text(re.compile("Alert.*flow at zero.*mode changed.*routine"))
    feed.first.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text("flow at zero")
    button(page, "Label attention").click()
    expect(page.get_by_role("group", name="Answer")).to_contain_text("Labelledattention")
    expect(region(page, "Revisions").locator(".action")).to_have_text(["Alert", "Quiet", "Alert"])
    expect(region(page, "In other modes")).to_contain_text(re.compile("shutdown.*Quiet"))
    expect(region(page, "Words and fields")).to_contain_text("zero")
    expect(region(page, "Precedents")).to_contain_text("100% alike")
    expect(region(page, "Proof")).to_contain_text("Recomputed, with the same result")
    assert api.read("/case", id="open#2")["label"] == "attention"

    region(page, "Cases").get_by_role("link").first.click()
    expect(region(page, "Decisions it shaped")).to_contain_text("flow at zero")
    button(page, "Retract…").click()
    button(dialog, "Retract").click()
    expect(page.get_by_text("This case is retracted")).to_be_visible()


def test_the_console_works_by_keyboard_alone(page, api):
    alike = [incident(f"a{n}", f"filter {n} changed, smoke") for n in range(3)]
    api.submit(*alike, incident("b", "motor running, fire"))
    report, press = page.locator(".current .report"), page.keyboard.press

    def waiting(count):
        wait_until(lambda: api.read("/session")["to_review"] == count, f"{count} to review")

    page.goto(api.url)
    expect(page.locator("h1")).to_have_text("Alarms")
    press("r")
    while "filter" not in report.inner_text():
        press("j")
    first = report.inner_text()
    press("Shift+Digit1")
    waiting(1)
    assert {api.read("/case", id=f"a{n}")["label"] for n in range(3)} == {"attention"}
    press("Digit2")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    press("u")
    press("u")
    waiting(4)
    expect(report).to_have_text(first)
    press("a")
    expect(page.locator("h1")).to_have_text(first)

    press("m")
    expect(page.locator("h1")).to_have_text("Modes")
    tab_to(page, f"Switch {UNIT}")
    press("Enter")
    press("s")
    tab_to(page, "Set mode")
    press("Enter")
    expect(region(page, "In force")).to_contain_text("shutdown")
    expect(button(page, f"Switch {UNIT}")).to_be_focused()

    press("l")
    expect(page.locator("h1")).to_have_text("Live")
    press("j")
    press("Enter")
    expect(page.locator("h1")).to_have_text("motor running, fire")


def test_a_double_click_or_a_held_key_labels_only_one_report(page, api):
    api.submit(*(incident(f"a{n}", "filter changed, smoke") for n in range(6)))
    page.goto(f"{api.url}/#/review")
    button(page, "Label expected").dblclick()
    button(page, "Label expected").focus()
    for key in ("Enter", "Digit2"):
        for _ in range(3):
            page.keyboard.down(key)
        page.keyboard.up(key)
    expect(page.locator(".queue li")).to_have_count(3)


def test_a_window_is_planned_in_local_time_then_extended_and_cancelled(page, api):
    dialog, day = page.get_by_role("dialog"), f"{datetime.now(UTC) + timedelta(days=3):%Y-%m-%d}"
    api.submit(incident("a", ongoing=True))
    page.goto(f"{api.url}/#/modes")
    button(page, "Your name").click()
    dialog.get_by_label("Name").fill("Bo")
    button(dialog, "Save").click()
    button(page, f"Switch {UNIT}").click()
    dialog.get_by_label("Mode", exact=True).select_option("shutdown")
    dialog.get_by_label("From").fill(f"{day}T10:00")
    dialog.get_by_label("Until").fill(f"{day}T09:00")
    button(dialog, "Set mode").click()
    expect(dialog.get_by_role("alert")).to_contain_text("end must be later than the start")
    button(dialog, "8 h").click()
    expect(region(page, "Preview")).to_contain_text("If it started now, 1 incident would change")
    button(dialog, "Set mode").click()

    button(page, f"Extend: shutdown on {UNIT}").click()
    button(dialog, "1 h").click()
    button(dialog, "Save").click()
    expect(region(page, "Planned")).to_contain_text("19:00")
    [change] = api.read("/modes")["items"]
    assert (change["time"], change["end"]) == (f"{day}T04:30:00Z", f"{day}T13:30:00Z")
    assert change["by"] == "Bo"

    button(page, f"Cancel: shutdown on {UNIT}").click()
    button(dialog, "Cancel the change").click()
    expect(region(page, "Planned")).to_contain_text("Nothing is planned")


def test_a_browser_with_a_wrong_clock_still_switches_now(page, api):
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(hours=3))
    page.goto(f"{api.url}/#/modes")
    button(page, f"Switch {UNIT}").click()
    page.get_by_label("Mode", exact=True).select_option("shutdown")
    button(page, "Set mode").click()
    expect(region(page, "In force")).to_contain_text(UNIT)


def test_markup_stays_text_and_nothing_overflows_a_phone(page, api):
    text = f"{MARKUP} smoke {'w' * 200}"
    asset = f"{MARKUP.replace('/', '')}/{'w' * 80}"
    report = {"asset": asset, "fields": {MARKUP: MARKUP}}
    api.submit(
        shutdown(scope=asset.partition("/")[0], mode=MARKUP, by=MARKUP, reason=MARKUP),
        incident("other", text, **report),
        incident(MARKUP, text, ongoing=True, **report),
        label(MARKUP, MARKUP, by=MARKUP),
        incident("judged", text, **report),
    )
    page.set_viewport_size({"width": 360, "height": 740})
    id, requested = quote(MARKUP, safe=""), []
    page.on("request", lambda request: requested.append(request.url))
    pages = [
        "live",
        "modes",
        "review",
        "search",
        "search?type=case&q=bold&by_words=true",
        f"case?id={id}",
    ]
    for address in [*pages, f"audit?incident={id}", "audit?incident=judged", f"case?id=no{id}"]:
        page.goto("about:blank")
        page.goto(f"{api.url}/#/{address}")
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main u").count() == 0, address
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
    assert all(url.startswith(api.url) for url in requested)


def test_each_action_has_its_own_word_and_shape_and_the_feed_filters_by_it(page, api):
    api.submit(
        incident("a"), incident("b", "filter changed"), incident("c", "filter changed, fire")
    )
    page.goto(f"{api.url}/#/live")
    badges = page.locator(".decision .action")
    expect(badges).to_have_text(["Review", "Quiet", "Alert"])
    assert len({path.get_attribute("d") for path in badges.locator("path").all()}) == 3
    button(page, "Alert").click()
    expect(badges).to_have_text(["Alert"])
    api.submit(incident("d", "filter changed"), incident("e"))
    expect(badges).to_have_text(["Alert", "Alert"])


def test_a_flood_leaves_the_feed_small_with_no_gap_before_the_older_ones(page, api):
    page.goto(f"{api.url}/#/live")
    expect(page.locator(".pulse")).to_have_text("Live")
    api.submit(*(incident(f"i{n}") for n in range(700)))
    rows = page.locator(".decision")
    expect(rows.first).to_have_attribute("data-number", "700")
    expect(rows).to_have_count(200)
    button(page, "Show older").click()
    expect(rows).to_have_count(250)
    numbers = rows.evaluate_all("rows => rows.map(row => Number(row.dataset.number))")
    assert numbers == list(range(700, 450, -1))


def test_after_a_failover_the_feed_shows_what_the_store_has(page, start, postgres, postgres_url):
    Store.open(postgres_url).close()
    standby, api = Standby(postgres, postgres_url), start(db=postgres_url)
    page.goto(f"{api.url}/#/live")
    api.submit(*(incident(f"lost{n}", "filter changed") for n in range(3)))
    expect(page.locator(".decision")).to_have_count(3)
    standby.take_over()
    api.submit(incident("new", "gas leak"))
    expect(page.locator(".decision")).to_have_text([re.compile("gas leak")])
    assert api.read("/review")["items"][0]["decision"]["incident"] == "new"


def test_a_lost_server_is_shown_and_a_label_that_failed_is_not_lost(page, api):
    api.submit(incident("a", "filter changed, smoke"))
    page.goto(f"{api.url}/#/review")
    expect(page.locator(".current")).to_be_visible()
    page.context.set_offline(True)
    page.keyboard.press("Digit1")
    expect(page.get_by_role("status")).to_contain_text("That did not work")
    expect(page.locator(".current")).to_contain_text("filter changed, smoke")
    expect(page.locator("#trouble")).to_contain_text("Not up to date since")
    page.context.set_offline(False)
    expect(page.locator("#trouble")).to_be_empty()


def test_spot_checks_are_mixed_in_and_give_a_miss_rate(page, api):
    quiet = [incident(f"q{n}", "filter changed") for n in range(5)]
    api.submit(*quiet, *(incident(f"r{n}", "motor running, fire") for n in range(4)))
    page.goto(f"{api.url}/#/review")
    seen = []
    for left in range(8, -1, -1):
        seen.append("Spot check" in page.locator(".current").inner_text())
        page.keyboard.press("Digit1" if len(seen) == 4 else "Digit2")
        expect(page.locator(".current")).to_have_count(min(left, 1))
    assert seen == [False, False, False, True, False, True, True, True, True]
    expect(region(page, "Live miss rate")).to_contain_text("20.0%")
    expect(region(page, "Live miss rate")).to_contain_text("95% interval: 0.5% to 71.6%")


def test_a_token_signs_in_and_a_reader_is_offered_no_change(page, start):
    api = start(tokens=TOKENS)
    page.goto(f"{api.url}/#/live")
    page.get_by_label("Token").fill("not-one-of-the-secrets")
    page.keyboard.press("Enter")
    expect(page.get_by_text("That token is not known here")).to_be_visible()
    page.get_by_label("Token").fill(SECRETS["read"])
    page.keyboard.press("Enter")
    go(page, "Live")
    expect(page.locator(".pulse")).to_have_text("Live")
    api.post("/events", json=[shutdown(), incident("a")], headers=bearer("operate"))
    expect(page.locator(".decision")).to_contain_text("pump offline")
    go(page, "Modes")
    expect(region(page, "In force")).to_contain_text("set by ana")
    expect(page.get_by_role("button", name=re.compile("Switch|End|Cancel"))).to_have_count(0)


def test_search_shows_what_each_fact_gave_and_says_when_nothing_fits(page, api):
    page.goto(f"{api.url}/#/search?type=case&by_words=true")
    page.get_by_role("searchbox").fill("oil leak")
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_contain_text(re.compile(r"oil leak under pump.*\+\d\."))
    page.get_by_role("searchbox").fill("cake recipe")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing relevant", exact=True)).to_be_visible()


def test_the_advisor_offers_to_end_a_forgotten_shutdown_and_leaves_no_hold(page, start):
    api = start(advisor_hours=1)
    running = [
        incident(f"i{n}", "backwash cycle complete", asset=f"{UNIT}/f{n}", time=at(minutes=-10 * n))
        for n in range(40)
    ]
    api.submit(shutdown(time=at(days=-9)), *running)
    page.goto(api.url)
    expect(region(page, "Mode advisor")).to_contain_text(UNIT)
    button(page, f"End shutdown on {UNIT}…").click()
    expect(region(page, "Preview")).to_contain_text("routine from now")
    assert [change["state"] for change in api.read("/modes")["items"]] == ["in_force"]
    button(page, "End now").click()
    expect(page.get_by_role("status")).to_contain_text("routine with no end")
    assert [change["state"] for change in api.read("/modes")["items"]] == ["ended"]
    api.submit(shutdown(id="site", scope=""))
    assert api.read("/assets", scope=UNIT)["scope"]["mode"] == "shutdown"
