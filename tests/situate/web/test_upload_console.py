"""Day one in Chromium, against a real server with an empty store."""

import pytest

from streams.sources.files.formats import limits
from tests.situate.web.test_console import MARKUP, button, expect, go, region
from tests.situate.web.test_live_console import PHONE
from tests.situate.web.test_uploads import OUTAGES, alarm_log, send, take
from tests.support.web import SECRETS, TOKENS, incident


@pytest.fixture
def db(tmp_path):
    return tmp_path / "empty.db"


def choose(page, content, name="alarms.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def sign_in(page, url, role):
    page.goto(url)
    page.locator("input").fill(SECRETS[role])
    page.keyboard.press("Enter")


def test_day_one_on_a_phone_with_a_token_from_the_file_to_the_downloaded_report(page, start):
    api = start(tokens=TOKENS)
    page.set_viewport_size(PHONE)
    sign_in(page, api.url, "operate")
    expect(page.locator("h1")).to_have_text("Start with an alarm log")
    choose(page, alarm_log(text=MARKUP), f"{MARKUP}.csv")
    first = region(page, "First rows, as read").get_by_role("listitem").first
    expect(first).to_contain_text(f"{MARKUP}Line 2 · 13 Mar 2024, 13:30:00")
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    expect(first).to_contain_text("12:30:00")
    page.get_by_label("“Cleared”").select_option("ongoing")
    expect(button(page, "Take 61 alarms")).to_be_enabled()
    page.get_by_label("“Cleared”").select_option("clear")
    page.get_by_label("Time", exact=True).select_option("")
    expect(page.get_by_text("Choose a column for the time.")).to_be_visible()
    expect(button(page, "Take the log")).to_be_disabled()
    page.get_by_label("Time", exact=True).select_option("When")
    choose(page, OUTAGES, "outages.csv")
    expect(page.locator(".figures")).to_contain_text("Outages1")

    page.reload()
    expect(first).to_contain_text("12:30:00")
    expect(region(page, "Outages")).to_contain_text("outages.csv")
    assert fits(page)
    button(page, "Take 31 alarms").click()
    link(page, "See the report").click()
    report = page.frame_locator("iframe")
    expect(report.locator("body")).to_contain_text("31 alarms")
    expect(report.locator("body")).to_contain_text(MARKUP)
    expect(report.locator("body")).to_contain_text("shutdown")
    expect(report.locator("h1")).to_have_css("margin-top", "0px")
    whole = "() => Math.abs(document.documentElement.offsetHeight - innerHeight) < 2"
    assert page.locator("iframe").bounding_box()["height"] > PHONE["height"]
    assert page.frames[1].evaluate(whole)
    assert page.frames[1].evaluate("origin") == "null"
    assert fits(page)
    with page.expect_download() as download:
        link(page, "Download").click()
    assert "31 alarms" in download.value.path().read_text()
    expect(link(page, "Answer the commonest kinds")).to_have_attribute("href", "#/kinds")
    link(page, "Add a log").click()
    expect(page.locator("h1")).to_have_text("Add a log")


def test_a_lost_answer_is_safe_to_try_again(page, api):
    def lose(route):
        route.fetch()
        route.abort()

    page.goto(api.url)
    choose(page, alarm_log())
    page.route("**/take", lose, times=1)
    button(page, "Take 31 alarms").click()
    button(page, "Try again").click()
    expect(link(page, "See the report")).to_be_visible()
    page.reload()
    expect(page.locator(".figures")).to_have_text("New alarms31")
    assert api.delete(f"/uploads/{api.read('/uploads')['items'][0]['id']}").is_success
    page.reload()
    expect(page.locator(".note")).to_contain_text("no longer has that file")


def test_a_file_that_cannot_be_taken_is_refused_in_words(page, api, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1024)
    page.goto(api.url)
    choose(page, alarm_log())
    expect(page.locator(".failure")).to_contain_text("alarms.csv is over the limit of 1 KB")
    choose(page, b"%PDF-1.7", "log.pdf")
    expect(page.locator(".failure")).to_contain_text("log.pdf is a PDF")
    choose(page, b"just words")
    expect(button(page, "Take the log")).to_be_disabled()
    button(page, "Discard").click()
    expect(page.get_by_text("Choose a log")).to_be_visible()
    assert api.read("/uploads")["items"] == []


def test_a_reader_is_not_offered_an_upload(page, start):
    api = start(tokens=TOKENS)
    sign_in(page, api.url, "read")
    expect(page.locator("h1")).to_have_text("Alarms")
    go(page, "Report")
    expect(link(page, "Add a log")).to_have_count(0)
    page.goto(f"{api.url}/#/upload")
    expect(page.locator(".empty")).to_contain_text("needs the operate role")


def test_the_feed_shows_history_only_when_asked(page, api):
    page.goto(f"{api.url}/#/live")
    expect(page.locator(".pulse")).to_have_text("Live")
    take(api, send(api, alarm_log()))
    api.submit(incident("now", "wasps nesting"))
    expect(page.locator(".decision").first).to_contain_text("wasps nesting")
    expect(page.locator(".decision")).to_have_count(1)
    expect(page.locator("#bar [href$=review] .count")).to_have_text("1")
    page.get_by_label("History").check()
    expect(page.locator(".decision")).to_have_count(32)


def test_a_long_report_shows_its_measures_while_the_rest_is_worked_out(page, api, monkeypatch):
    monkeypatch.setattr("situate.reports.alarms.history.LONG_REPLAY", 0)
    api.submit(incident("a"))
    held = []
    page.route("**/report/page", lambda route: held.append(route))
    page.goto(f"{api.url}/#/report")
    report = page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text("still being worked out")
    expect(page.get_by_role("link", name="Download")).to_be_hidden()
    held.pop().continue_()
    expect(report).to_contain_text("would have had 1 message")
    expect(report).not_to_contain_text("still being worked out")
