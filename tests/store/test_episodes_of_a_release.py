import sqlite3
from contextlib import closing
from datetime import UTC, datetime

from store.db.database import Store
from store.episodes.reading import news_after, open_episodes
from store.journal.decisions import DecisionFilter, all_stored
from tests.support.releases import RELEASES, unpack


def test_what_was_open_and_loud_gets_an_episode_and_is_no_news(tmp_path):
    path = unpack(RELEASES[0], tmp_path)
    with closing(sqlite3.connect(path)) as old, old:  # All of that store's alarms have cleared.
        old.execute("INSERT OR REPLACE INTO ongoing SELECT number, key, NULL FROM incidents")
    with Store.open(path) as store, store.read() as connection:
        loud = {
            one.decision.kind
            for one in all_stored(connection, DecisionFilter(latest=True))
            if one.decision.action != "quiet"
        }
        shown = open_episodes(connection, datetime.now(UTC))
        assert loud
        assert {one.episode.kind for one in shown} == loud
        assert news_after(connection, 0) == []
