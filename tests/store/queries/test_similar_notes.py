"""What was done last time."""

import threading
from types import SimpleNamespace

import pytest

from agent.encoding.embeddings import ModelUnavailableError
from agent.kinds import kind_of
from store.queries import similar_notes
from store.queries.search import Searcher
from store.queries.similar_notes import SimilarNotes
from tests.support.embeddings import WordModel
from tests.support.site import PUMP, Site, at, clear, incident


def alarm(text, asset=PUMP):
    return SimpleNamespace(kind=kind_of(asset, None, text), asset=asset, text=text)


def order(about, text, hour=0, asset=PUMP):
    return {"type": "note", "asset": asset, "about": about, "text": text, "time": at(hour)}


def no_model():
    raise ModelUnavailableError("there is none")


def suggested(similar, *given, **options):
    found = similar.suggested_note(alarm(*given), **options)
    return found and (found.note.text, found.similar)


@pytest.mark.parametrize("load", [WordModel, no_model])
def test_a_kind_gets_its_own_last_note_or_a_similar_one_or_none(store, load):
    site, similar = Site(store), SimilarNotes(Searcher(store, load, 0.33))
    assert suggested(similar, "seal oil leak") is None
    site.run(order("seal oil leak", "new seal"), order("fan belt slipping", "new belt"))
    site.run(order("seal oil leak", "new gland", 1))
    assert suggested(similar, "seal oil leak") == ("new gland", False)
    assert suggested(similar, "oil leak at seal") == ("new gland", True)
    assert suggested(similar, "oil painting classes for beginners") is None
    site.run(order("oil painting classes for beginners", "enrolled", asset="school"))
    assert suggested(similar, "oil painting classes for beginners") == ("enrolled", True)


def test_of_equal_alarms_the_nearest_asset_gives_the_note(store):
    near, far = order("leak", "near", 0, "a/b/c"), order("leak", "far", 1, "a/d/c")
    Site(store).run(near, far)
    similar = SimilarNotes(Searcher(store, WordModel, 0.33))
    assert [suggested(similar, "leak", asset)[0] for asset in ("a/b/x", "z")] == ["near", "far"]


def test_a_bare_clear_by_hand_does_not_hide_what_was_done(store):
    raised = incident("a", 1, text="leak", ongoing=True)
    Site(store).run(order("leak", "new seal"), raised, clear(2, incident="a", by="bo"))
    similar = SimilarNotes(Searcher(store, WordModel, 0.33))
    assert suggested(similar, "leak") == ("new seal", False)
    assert suggested(similar, "leak", "elsewhere") == ("new seal", True)


def test_a_slow_model_holds_up_nobody_who_will_not_wait(store, monkeypatch):
    monkeypatch.setattr(similar_notes, "PATIENCE_SECONDS", 0.01)
    downloaded = threading.Event()
    Site(store).run(order("gas leak", "new seal"))
    similar = SimilarNotes(Searcher(store, lambda: downloaded.wait(60) and WordModel(), 0.33))
    assert suggested(similar, "methane escaping", wait=False) is None
    assert suggested(similar, "gas leak", wait=False) == ("new seal", False)
    downloaded.set()
    assert suggested(similar, "methane escaping") == ("new seal", True)


def test_by_words_the_same_fault_counts_for_more_than_the_same_tag(store):
    same_fault = [order(f"AHU{unit} flow fail", "new belt") for unit in range(5)]
    Site(store).run(order("AHU13 filter dirty", "new filter"), *same_fault)
    similar = SimilarNotes(Searcher(store, no_model, 0.33))
    assert suggested(similar, "AHU13 flow fail") == ("new belt", True)
    assert suggested(similar, "AHU13 frost") is None
