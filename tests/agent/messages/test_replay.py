from datetime import UTC, datetime, timedelta

import pytest

from agent.episodes.episode import Judged, Rank
from agent.messages.replay import replay
from tests.support.naive_alarms import naive_messages, naive_news, random_history

START, MINUTE = datetime(2025, 5, 6, tzinfo=UTC), timedelta(minutes=1)


@pytest.mark.parametrize("seed", range(60))
def test_the_replay_sends_what_a_naive_model_does(seed):
    raises = random_history(seed)
    decisions = [
        Judged(START + at * MINUTE, n, id, kind, "a", "t", "routine", Rank(rank), until != at)
        for n, (id, at, kind, rank, until) in enumerate(raises, 1)
    ]
    clears = {r.id: START + r.until * MINUTE for r in raises if r.until not in (None, r.minute)}
    sent = [
        (
            (time - START) / MINUTE,
            sorted(((n.time - START) / MINUTE, n.kind, n.sort, n.rank) for n, _ in items),
        )
        for time, items in replay((one, clears.get(one.incident)) for one in decisions)
    ]
    assert sent == naive_messages(naive_news(raises))
