import os
import shutil
from contextlib import ExitStack

import httpx
import pytest

from agent.encoding.embeddings import ModelUnavailableError
from situate.service import Service
from situate.settings import load_settings
from situate.web.server import running
from store.db.database import Store
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import read_record
from tests.support.web import PHONE, cases

PATIENCE = int(os.environ.get("BROWSER_TIMEOUT_MS", 60_000))


class Api(httpx.Client):
    """A client of a real server, with the service behind it."""

    def __init__(self, url, service):
        super().__init__(base_url=f"{url}/api/v1", timeout=120, trust_env=False, verify=False)
        self.url, self.service = url, service

    def read(self, path, **params):
        response = self.get(path, params=params)
        assert response.status_code == 200, response.text
        return response.json()

    def submit(self, *events):
        response = self.post("/events", json=events)
        assert response.status_code == 200, response.text
        assert response.json()["rejected"] == []
        return response.json()["decisions"]


def teach(location):
    with Store.open(location) as store:
        learn(Processor(store), [read_record(case, "cases", 1) for case in cases()])


@pytest.fixture(scope="session")
def taught_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("web") / "situate.db"
    teach(path)
    return path


@pytest.fixture
def db(taught_store, tmp_path):
    return shutil.copy(taught_store, tmp_path / "situate.db")


@pytest.fixture
def start(db, tmp_path, monkeypatch):
    """Starts a server with these settings, by default on a store that knows the site's cases."""
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start(**settings):
            service = Service(load_settings(**({"db": str(db), "port": 0} | settings)))
            url = stack.enter_context(running(stack.enter_context(service)))
            return stack.enter_context(Api(url, service))

        yield start


@pytest.fixture
def no_model(monkeypatch):
    """As without the semantic extra, so that words are matched and nothing is downloaded."""

    def refuse(*_):
        raise ModelUnavailableError("there is no model")

    monkeypatch.setattr("situate.embedding._model", refuse)


@pytest.fixture
def api(start):
    return start()


@pytest.fixture(params=["sqlite", "postgresql"])
def either_api(request):
    if request.param == "sqlite":
        return request.getfixturevalue("api")
    teach(url := request.getfixturevalue("postgres_url"))
    return request.getfixturevalue("start")(db=url)


@pytest.fixture(scope="module")
def browser():
    # Not for the session: while Playwright is open, its thread cannot run another event loop.
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=PATIENCE)
    flags = ["--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser, start):
    """Any script error, or anything that the content security policy blocks, fails the test."""
    errors = []
    with browser.new_context(locale="en-GB", timezone_id="Asia/Kolkata") as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
        yield page
    assert errors == []


@pytest.fixture
def phone(browser, api):
    """A second person's browser, with a touch screen."""
    errors = []
    with browser.new_context(viewport=PHONE, has_touch=True, locale="en-GB") as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page
    assert errors == []
