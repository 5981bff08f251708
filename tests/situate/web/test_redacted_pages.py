"""A server that is running when words are erased shows them nowhere, and reports no damage."""

import pytest

from store.db.database import Store
from tests.support.retention import redact
from tests.support.web import incident, label

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def erased(api, db):
    """Returns a function that asks for all that could show the name."""
    api.submit(incident("hurt", "oil leak under pump near Quillfeather", ongoing=True))
    api.submit(label("hurt", "attention"))
    api.submit(incident("later", "oil leak under pump"))
    asked = {
        "/explanation": {"incident": "later", "top": 0},
        "/explanation/cases": {"incident": "later", "limit": 100},
        "/incident": {"id": "hurt"},
        "/case": {"id": "hurt"},
        "/search": {"q": "oil leak near", "by_words": True},
        "/decisions": {},
        "/kinds": {},
    }

    def naming():
        return {p for p, values in asked.items() if "Quillfeather" in str(api.read(p, **values))}

    assert naming() == asked.keys()
    with Store.open(db) as store:
        redact(store, "hurt")
    return naming


def test_no_answer_has_the_words_and_every_proof_holds(api, erased):
    assert erased() == set()
    case = api.read("/case", id="hurt")
    assert (case["proof"]["valid"], case["problems"]) == (True, [])
    for id in ("hurt", "later"):
        audit = api.read("/explanation", incident=id)
        assert (audit["problems"], len(audit["redacted"])) == ([], 1)


def test_the_audit_page_says_redacted_and_not_broken(page, api, erased):
    page.set_viewport_size({"width": 390, "height": 800})
    for id, said in (("hurt", "Its words were erased"), ("later", "a case in its model")):
        page.goto(f"{api.url}/#/audit?incident={id}&revision=0")
        expect(page.get_by_role("region", name="Redacted")).to_contain_text(said)
        expect(page.locator("main .findings")).to_be_hidden()
        expect(page.locator("main .check.failed")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
