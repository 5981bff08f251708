"""Search over a store, as its cases come and go."""

from datetime import UTC, datetime

import pytest

from agent.encoding.embeddings import ModelUnavailableError
from agent.policy import Policy
from agent.search.query import Query
from store.db.database import Store
from store.queries import search
from store.queries.search import Searcher
from streams.processing.processor import Processor
from streams.records import read_record
from tests.support.embeddings import WordModel
from tests.support.services import wait_until

WHERE = {"time": "2026-01-02T00:00:00Z", "asset": "unit1/pump1"}


class Site:
    def __init__(self, store):
        self.model = WordModel()
        self.store, self.processor = store, Processor(store, Policy())
        self.searcher = Searcher(store, lambda: self.model, floor=0.33)

    def send(self, **event):
        assert not self.processor.process([read_record(event, "test", 1)]).rejects

    def learn(self, id, text, **more):
        self.send(type="case", id=id, text=text, label="attention", **WHERE, **more)

    def find(self, phrase, **query):
        return [hit.case.id for hit in self.searcher.search(Query(phrase, **query)).hits]


@pytest.fixture
def site(location):
    with Store.open(location) as store:
        yield Site(store)


@pytest.mark.parametrize("by_words", [False, True])
def test_search_follows_the_ledger(site, by_words):
    assert (
        "no cases or incidents or notes"
        in site.searcher.search(Query("leak", by_words=by_words)).note
    )
    site.learn("a", "gas leak")
    assert site.find("leak", by_words=by_words) == ["a"]
    site.learn("b", "round", fields={"Work Centre": "leak"})
    assert site.find("leak", by_words=by_words) == ["b", "a"]
    assert site.find("", roles=(("work centre", "leak"),), by_words=by_words) == ["b"]

    site.send(type="retract", case="b")
    site.send(type="mode", mode="shutdown", time="2026-01-01T00:00:00Z")
    assert site.find("leak", mode="shutdown", by_words=by_words) == ["a"]
    assert site.find("leak", by_words=by_words) == ["a"]
    assert "filters" in site.searcher.search(Query("leak", mode="routine")).note


def test_a_new_process_embeds_no_case_again(site):
    site.learn("a", "gas leak")
    site.find("leak")
    model = WordModel()
    assert Searcher(site.store, lambda: model, 0.33).search(Query("methane escaping")).hits
    assert "gas leak" not in model.embedded


def test_a_word_lost_in_a_long_text_is_still_found(site):
    site.learn("a", "osprey " + " ".join(f"word{n}" for n in range(99)))
    results = site.searcher.search(Query("osprey"))
    assert (results.method, len(results.hits)) == ("words", 1)
    assert "have the words" in results.note
    assert site.find("osprey recipe") == []


def test_without_a_model_search_goes_by_words_says_so_and_tries_again_later(site, monkeypatch):
    attempts = []

    def load():
        attempts.append(None)
        if len(attempts) == 1:
            raise ModelUnavailableError("the network is down")
        return site.model

    site.learn("a", "gas leak")
    searcher = Searcher(site.store, load, 0.33)
    for _ in range(2):
        results = searcher.search(Query("leak"))
        assert results.hits[0].method == "words"
        assert results.note == "Searched by words, not by meaning: the network is down."
    monkeypatch.setattr(search, "monotonic", lambda: float("inf"))
    assert searcher.search(Query("methane escaping")).hits[0].method == "meaning"


@pytest.mark.parametrize("by_words", [False, True])
def test_incidents_and_notes_are_found_and_a_kind_is_one_hit(site, by_words):
    for day in (3, 5, 4):
        raised = WHERE | {"time": f"2026-01-0{day}T00:00:00Z"}
        site.send(id=f"i{day}", text="gas leak", **raised)
    site.send(type="note", id="n", incident="i3", text="tightened flange", time=WHERE["time"])
    site.learn("i5", "gas leak")

    def found(phrase, **query):
        hits = site.searcher.search(Query(phrase, by_words=by_words, **query)).hits
        return [(hit.case.type, hit.case.id, hit.count) for hit in hits]

    assert found("leak") == [("incident", "i5", 3), ("case", "i5", 1), ("note", "n", 1)]
    assert found("flange") == found("", roles=(("about", "leak"),)) == [("note", "n", 1)]
    early = {"types": ("incident",), "until": datetime(2026, 1, 5, tzinfo=UTC)}
    assert found("leak", **early) == [("incident", "i4", 2)]
    site.send(type="mode", mode="shutdown", time="2026-01-04T12:00:00Z")
    assert found("leak", mode="shutdown") == [("incident", "i5", 1), ("note", "n", 1)]


def test_a_search_says_when_it_left_old_incidents_out(site, monkeypatch):
    monkeypatch.setattr(search, "NEWEST_DECISIONS", 2)
    site.learn("case", "leak")
    for number in range(5):
        assert len(site.find("leak", by_words=True)) == number + 1
        site.send(id=f"i{number}", text=f"leak {number}", **WHERE)
    results = site.searcher.search(Query("leak", by_words=True))
    assert {hit.case.id for hit in results.hits} == {"case", "i3", "i4"}
    assert results.note == "Only the incidents of the newest 2 decisions were searched."


def test_a_large_store_is_searched_by_words_while_it_is_indexed(site, monkeypatch):
    monkeypatch.setattr(search, "EMBEDDED_AT_ONCE", 0)
    site.learn("a", "gas leak")
    first = site.searcher.search(Query("leak"), wait=False)
    assert (first.method, len(first.hits), "being indexed" in first.note) == ("words", 1, True)
    wait_until(
        lambda: site.searcher.search(Query("leak"), wait=False).method == "meaning", "the index"
    )
