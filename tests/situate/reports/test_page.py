from pathlib import Path

import pytest

from tests.situate.reports.test_command import at, events, raised, shutdown
from tests.situate.web.conftest import browser  # noqa: F401
from tests.support.commands import situate

MARKUP = '</title></svg><img src=x onerror="alert(1)"> {{ 7*7 }} [bold]&amp;'


def write_page(hours):
    flood = [raised(at(seconds=n), MARKUP, "unit1/<b>x") for n in range(12)]
    others = [raised(at(hours=hours * n), letter * 150) for n, letter in enumerate("abcdefghijkl")]
    log = events("<i>log.jsonl", shutdown(at(), at(hours=hours)), *flood, *others)
    return situate("report", log, "--html", "report.html").stdout


def test_alarm_text_stays_text_in_the_terminal():
    assert "{{ 7*7 }} [bold]&amp;" in write_page(1)


@pytest.mark.parametrize("hours", [1, 900])
def test_the_page_shows_text_as_text_fetches_nothing_and_fits_a_phone(browser, hours):  # noqa: F811
    write_page(hours)
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        page, fetched = context.new_page(), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(address := Path("report.html").resolve().as_uri(), timeout=120_000)
        assert fetched == [address]
        assert page.title() == "Situate alarm report: <i>log.jsonl"
        assert MARKUP in page.locator("article h3").first.inner_text()
        assert page.locator("img, script, bdi *").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        over_time = page.get_by_role("img", name="Alarms over time")
        assert [over_time.locator(mark).count() for mark in (".flood", ".mode0")] == [1, 1]
        assert page.locator("svg.week").count() == 10
        assert "10 answers would cover 88%" in page.locator(".next").inner_text()
