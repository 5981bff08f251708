"""Answers and mode changes in Chromium, with a colleague, a slow save or a lost reply."""

import re
from datetime import UTC, datetime

import pytest

from tests.situate.web.test_console import button, expect, region
from tests.support.services import wait_until
from tests.support.web import UNIT, at, incident, label, shutdown

EVENTS = "**/api/v1/events"
DOUBTFUL = ("filter changed, smoke", "motor running, fire", "backwash cycle complete, fumes")


def labels(api, id):
    return [(one["label"], one["by"]) for one in api.read("/answers", id=id)["answers"]]


def review(page, api, *texts):
    """Open the queue on these reports, and return their ids and texts in its order."""
    api.submit(*(incident(f"r{n}", text) for n, text in enumerate(texts)))
    page.goto(f"{api.url}/#/review")
    expect(page.locator(".current")).to_be_visible()
    decisions = [item["decision"] for item in api.read("/review")["items"]]
    return [(one["incident"], one["text"]) for one in decisions]


def hold(page, address=EVENTS):
    held = []
    page.route(address, lambda route: held.append(route))
    # A request made just as interception begins can slip past, so wait until one is caught.
    if page.url.startswith("http"):
        page.route("**/caught", lambda route: route.fulfill(status=204))
        wait_until(lambda: page.evaluate("fetch('caught').then((r) => r.status)") == 204, "a route")
        page.unroute("**/caught")
    return held


def first_of(page, held):
    wait_until(lambda: page.evaluate("true") and held, "the request")
    return held.pop(0)


def lose_one_reply(page):
    page.route(EVENTS, lambda route: (route.fetch(), route.abort()), times=1)


def status(page):
    return page.locator("#toasts")


def test_the_second_engineer_sees_the_first_answer_and_must_choose(page, api):
    [(id, _)] = review(page, api, DOUBTFUL[0])
    hold(page, "**/api/v1/review")
    api.submit(label(id, "attention", by="ana"))
    page.keyboard.press("Digit2")
    card = page.locator(".current")
    expect(card).to_contain_text("ana has already answered “attention”. Your answer, “expected”")
    page.keyboard.press("Digit2")
    page.keyboard.press("u")
    expect(button(card, "Keep “attention”")).to_be_visible()
    assert labels(api, id) == [("attention", "ana")]
    button(card, "Label expected").click()
    expect(status(page)).to_contain_text("Labelled 1 report")
    assert labels(api, id) == [("expected", None)]
    page.keyboard.press("u")
    expect(status(page)).to_contain_text("Took back")
    assert labels(api, id) == [("attention", "ana")]


def test_an_undo_leaves_a_colleagues_later_answer_alone(page, api):
    [(id, _)] = review(page, api, DOUBTFUL[0])
    page.keyboard.press("Digit2")
    expect(status(page)).to_contain_text("Labelled")
    api.submit(label(id, "attention", by="ana"))
    page.keyboard.press("u")
    expect(status(page)).to_contain_text("ana has since labelled")
    assert labels(api, id) == [("attention", "ana")]


def test_a_group_answer_passes_over_what_a_colleague_answered(page, api):
    ids = [id for id, _ in review(page, api, *[DOUBTFUL[0]] * 3)]
    hold(page, "**/api/v1/review")
    api.submit(label(ids[1], "attention", by="ana"))
    page.keyboard.press("Shift+Digit2")
    button(page, "Keep “attention”").click()
    assert [labels(api, id)[0][0] for id in ids] == ["expected", "attention", "expected"]
    page.keyboard.press("u")
    expect(status(page)).to_contain_text("Took back the label of 2 reports")
    assert [len(labels(api, id)) for id in ids] == [0, 1, 0]


def test_the_queue_follows_a_colleagues_answers_and_a_corrected_mode(page, api):
    first, second, third = review(page, api, *DOUBTFUL)
    api.submit(label(second[0], "attention"), shutdown(time=at(hours=-1)))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator(".current")).to_contain_text("Its mode is now shutdown, not routine")
    expect(page.locator(".current .mode")).to_have_text("shutdown")
    expect(page.locator(f'[data-key="{second[0]}@0"], [data-key="{third[0]}@0"]')).to_have_count(0)
    button(page, "Label attention").click()
    expect(status(page)).to_contain_text("Labelled")
    assert api.read("/case", id=f"{first[0]}#1")["mode"] == "shutdown"


def test_undo_retracts_the_answer_and_not_an_imported_case_with_the_incidents_id(page, api):
    api.submit(incident("c0", DOUBTFUL[0]))
    page.goto(f"{api.url}/#/audit?incident=c0")
    button(page, "Label attention").click()
    expect(status(page)).to_contain_text("Labelled")
    page.keyboard.press("u")
    expect(status(page)).to_contain_text("Took back")
    review(page, api)
    page.keyboard.press("Digit2")
    expect(status(page)).to_contain_text("Labelled 1")
    page.keyboard.press("u")
    expect(status(page)).to_contain_text("Took back the label of 1")
    assert (labels(api, "c0"), api.read("/case", id="c0")["standing"]) == ([], True)


def test_answers_given_while_a_save_hangs_show_as_unsaved_and_survive_a_reload(page, api):
    ids = [id for id, _ in review(page, api, *DOUBTFUL)]
    page.route(EVENTS, lambda _: None, times=1)
    page.keyboard.press("Digit1")
    page.keyboard.press("Digit2")
    expect(status(page)).to_have_text("Saving… 2 not saved yet.")
    page.reload()
    wait_until(lambda: page.evaluate("true") and all(labels(api, i) for i in ids[:2]), "both")
    assert [labels(api, id) for id in ids] == [[("attention", None)], [("expected", None)], []]


def test_a_digit_just_after_undo_labels_the_report_that_came_back(page, api):
    (first, _), (second, _) = review(page, api, *DOUBTFUL[:2])
    held = hold(page)
    for key in ("Digit2", "u", "Digit1"):
        page.keyboard.press(key)
    for _ in range(3):
        first_of(page, held).continue_()
    expect(status(page)).to_have_text("Labelled 1 report “attention”.")
    assert (labels(api, first), labels(api, second)) == ([("attention", None)], [])


def test_a_failure_outlasts_later_successes_and_the_same_answer_is_then_a_repeat(page, api):
    (first, text), (_, other) = review(page, api, *DOUBTFUL[:2])
    hold(page, "**/api/v1/review")
    lose_one_reply(page)
    page.keyboard.press("Digit1")
    expect(status(page)).to_contain_text("may or may not be saved")
    expect(page.locator(".current .report")).to_have_text(other)
    page.keyboard.press("Digit2")
    expect(status(page)).to_contain_text("Labelled 1 report “expected”")
    expect(page.locator(".current .report")).to_have_text(text)
    page.keyboard.press("Digit1")
    expect(status(page)).to_contain_text("Labelled 1 report “attention”")
    expect(page.locator(".toast.failed")).to_contain_text(text)
    assert labels(api, first) == [("attention", None)]


def test_the_servers_notices_are_shown(page, api):
    def add_notice(route):
        notice = {"source": "http", "position": 1, "message": "this needs a second case"}
        route.fulfill(json=route.fetch().json() | {"notices": [notice]})

    review(page, api, DOUBTFUL[0])
    page.route(EVENTS, add_notice)
    page.keyboard.press("Digit2")
    expect(status(page)).to_contain_text(re.compile("This needs a second case.*Labelled 1"))


def test_a_group_shows_its_fields_and_leaves_out_what_meets_another_rule(page, start):
    api = start(never_quiet_fields=["priority=critical"])
    given = {"a": "low", "b": "minor", "c": "critical"}
    api.submit(*(incident(id, DOUBTFUL[0], priority=value) for id, value in given.items()))
    groups = {item["decision"]["incident"]: item["group"] for item in api.read("/review")["items"]}
    assert groups["a"] == groups["b"] != groups["c"]
    review(page, api)
    page.locator('[data-key="a@0"]').click()
    expect(page.locator(".alike li")).to_have_count(2)
    expect(page.locator(".alike")).to_contain_text("priority: minor")


def test_spot_checks_keep_coming_after_a_skip_down_the_queue(page, api):
    api.submit(*(incident(f"q{n}", "filter changed") for n in range(2)))
    review(page, api, *[DOUBTFUL[1]] * 20)
    for _ in range(12):
        page.keyboard.press("j")
    page.keyboard.press("Digit1")
    expect(page.locator(".queue li:has([aria-current=true]) ~ li").nth(1)).to_be_visible()
    for _ in range(2):
        page.keyboard.press("Digit1")
    expect(page.locator(".queue li:has([aria-current=true]) ~ li").first).to_contain_text("spot")


def test_a_retracted_check_leaves_its_rounds_misses_counted_and_is_asked_again(api):
    api.submit(*(incident(f"q{n}", "filter changed") for n in range(10)))
    api.post("/spot-checks")
    miss, *rest = [item["decision"]["incident"] for item in api.read("/review")["spot_checks"]]
    api.submit(label(miss, "attention"), *(label(id, "expected") for id in rest))
    api.post("/spot-checks")
    api.submit({"type": "retract", "case": rest[0]})
    found = api.read("/review")
    assert (found["miss_rate"]["checked"], found["miss_rate"]["missed"]) == (4, 1)
    assert rest[0] in [item["decision"]["incident"] for item in found["spot_checks"]]


def test_new_labels_move_no_key_and_the_quiet_label_keeps_one(page, api):
    more = [f"a{n}" for n in range(9, 0, -1)]
    api.submit(*(event for name in more for event in (incident(name), label(name, name))))
    review(page, api, "wasps nesting in the cabinet, smoke")
    page.goto(f"{api.url}/#/audit?incident=r0")
    keys = ["1attention", "2expected", *(f"{key}{more[key - 3]}" for key in range(3, 10))]
    expect(page.locator(".answers button:has(kbd)")).to_have_text(keys)


def switch(page, api):
    page.goto(f"{api.url}/#/modes")
    button(page, f"Switch {UNIT}").click()
    page.get_by_label("Mode", exact=True).select_option("shutdown")
    expect(region(page, "Preview")).to_contain_text("would be in")
    return page.get_by_role("dialog")


@pytest.mark.parametrize(("opener", "verb"), [("End", "End now"), ("Extend", "Save")])
def test_a_dialog_confirmed_after_a_colleague_ended_the_shutdown_is_refused(
    page, api, opener, verb
):
    api.submit(shutdown(time=at(hours=-1), until=at(hours=2)), incident("a", ongoing=True))
    page.goto(f"{api.url}/#/modes")
    button(page, f"{opener}: shutdown on {UNIT}").click()
    expect(region(page, "Preview")).to_contain_text("would be in")
    ended = {"type": "amend", "change": "m1", "time": at(), "until": at()}
    api.submit(ended | {"by": "ana", "reason": "work done"})
    ledger = api.read("/ledger")
    button(page, verb).click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("has already ended")
    expect(region(page, "Preview")).to_contain_text(re.compile("stays in.*routine"))
    assert api.read("/ledger") == ledger
    expect(region(page, "Ended")).to_contain_text(re.compile("by ana.*work done"))


def test_set_mode_pressed_again_after_a_lost_reply_makes_one_shutdown(page, api):
    dialog = switch(page, api)
    lose_one_reply(page)
    button(dialog, "Set mode").click()
    expect(dialog.get_by_role("alert")).to_contain_text("trying again is safe")
    button(dialog, "Set mode").click()
    expect(status(page)).to_contain_text(f"already saved. {UNIT}: shutdown with no end")
    assert len(api.read("/modes")["items"]) == 1


def test_a_switch_is_previewed_again_if_a_colleague_changed_the_scope(page, api):
    dialog = switch(page, api)
    api.submit(shutdown(until=at(hours=2)))
    button(dialog, "Set mode").click()
    expect(dialog.get_by_role("alert")).to_contain_text("have changed")
    expect(region(page, "Preview")).to_contain_text("is already in force")
    button(dialog, "Set mode").click()
    expect(status(page)).to_contain_text("Saved.")


def test_ending_under_a_parents_shutdown_says_that_the_unit_stays_shut_down(page, api):
    api.submit(shutdown(id="site", scope="plant1"), shutdown())
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{api.url}/#/modes")
    button(page, f"End: shutdown on {UNIT}").click()
    expect(region(page, "Preview")).to_contain_text("“shutdown” on plant1, still covers it")
    button(page, "End now").click()
    expect(status(page)).to_contain_text(re.compile(f"{UNIT}: shutdown with no end.*still covers"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_failure_is_told_though_its_dialog_was_closed(page, api):
    dialog, held = switch(page, api), hold(page)
    button(dialog, "Set mode").click()
    route = first_of(page, held)
    button(dialog, "Close").click()
    route.abort()
    expect(status(page)).to_contain_text("That did not work. Switch or plan a mode")


def test_a_length_follows_the_start_and_is_exact_in_the_repeated_hour(browser, api):
    with browser.new_context(locale="en-GB", timezone_id="Europe/London") as context:
        page, errors = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(error))
        dialog = switch(page, api)
        start, until = dialog.get_by_label("From", exact=True), dialog.get_by_label("Until")
        button(dialog, "24 h").click()
        for bad in ("202020-01-01T10:00", "0002-01-01T10:00", "2036-03-30T01:30"):
            start.fill(bad)
            button(dialog, "1 h").click()
            assert not start.evaluate("input => input.checkValidity()"), bad
        start.fill("2036-10-25T10:00")
        expect(until).to_have_value("2036-10-25T11:00")
        start.fill("2036-10-26T01:30")
        expect(region(page, "Preview")).to_contain_text("If it started now")
        button(dialog, "Set mode").click()
        expect(status(page)).to_contain_text("Saved.")
    [change] = api.read("/modes")["items"]
    times = [datetime.fromisoformat(change[key]) for key in ("time", "end")]
    assert times == [datetime(2036, 10, 26, hour, 30, tzinfo=UTC) for hour in (0, 1)]
    assert errors == []
