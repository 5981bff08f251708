"""A kind's or an asset's past episodes and notes."""

import random

import pytest

from agent.kinds import kind_of
from situate.app.history import LoneNote, Subject, history_of, subject_named
from tests.support.site import PUMP, Site, at, incident

KIND = kind_of(PUMP, None, "pump offline")


def note(text, hour, **subject):
    return {"type": "note", "text": text, "time": at(hour)} | (subject or {"kind": KIND})


def story(store, name, limit=99):
    with store.read() as connection:
        items, has_more = history_of(connection, subject_named(connection, name), limit)
    return has_more, [
        one.note.text
        if isinstance(one, LoneNote)
        else (one.episode.incident, *(note.text for note in one.notes))
        for one in items
    ]


def test_a_note_goes_with_the_episode_that_it_was_written_about(store):
    site = Site(store)
    site.run(note("before any", -1))
    site.run(incident("a", 0), note("after a", 5), incident("b", 10), note("after b", 11))
    site.run(note("late, about a", 12, incident="a"), note("road closed", 13, asset="works"))
    of_kind = [("b", "after b"), ("a", "after a", "late, about a"), "before any"]
    assert story(store, KIND) == story(store, "a") == story(store, PUMP) == (False, of_kind)
    assert story(store, "works") == (False, ["road closed", *of_kind])


def test_an_incidents_id_wins_over_an_asset_of_that_name(store):
    Site(store).run(incident("works", 0))
    with store.read() as connection:
        assert subject_named(connection, "works") == Subject(KIND, "works")


@pytest.mark.parametrize("seed", range(2))
def test_a_short_history_is_the_start_of_the_whole_one(store, seed):
    draw, events, ids = random.Random(seed), [], []
    for hour in range(24):
        if ids and draw.random() < 0.5:
            subject = draw.choice([{"incident": draw.choice(ids)}, {"asset": PUMP}, {"kind": KIND}])
            events.append(note(f"n{hour}", hour, **subject))
        else:
            ids.append(f"i{hour}")
            events.append(incident(ids[-1], hour, draw.choice(["pump offline", "leak"])))
    Site(store).run(*events)
    for name in (PUMP, KIND):
        _, whole = story(store, name)
        for limit in range(1, len(whole) + 1):
            assert story(store, name, limit) == (limit < len(whole), whole[:limit])
