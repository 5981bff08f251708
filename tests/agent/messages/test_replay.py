from datetime import UTC, datetime, timedelta

import pytest

from agent.episodes.episode import Judged, Rank
from agent.messages.replay import Replay
from agent.messages.routes import Route
from tests.support.naive_alarms import naive_news, random_history
from tests.support.naive_inbox import history_with_priorities, naive_interruptions

START, MINUTE = datetime(2025, 5, 6, tzinfo=UTC), timedelta(minutes=1)


def replayed(raises, priorities=None, **route):
    steps = []
    for number, (id, at, kind, rank, until) in enumerate(raises, 1):
        own = (id, kind, kind, "t", "routine", Rank(rank), until != at)
        judged = Judged(START + at * MINUTE, number, *own, priority=(priorities or {}).get(kind))
        steps.append((judged, None if until in (None, at) else START + until * MINUTE))
    return list(Replay(Route(**route)).of_decisions(steps))


def minute(time):
    return (time - START) / MINUTE


@pytest.mark.parametrize("seed", range(150))
def test_people_are_interrupted_when_a_naive_model_says_so(seed):
    raises, priorities = history_with_priorities(seed)
    sent = [minute(one.time) for one in replayed(raises, priorities) if one.sort == "news"]
    assert sent == naive_interruptions(raises, priorities)


@pytest.mark.parametrize("patience", [0, 30])
@pytest.mark.parametrize("seed", range(40))
def test_all_news_is_sent_once_and_an_alert_within_the_interval(seed, patience):
    raises = random_history(seed)
    sent = [(m, n) for m in replayed(raises, patience=patience * MINUTE) for n in m.news]
    assert sorted((minute(n.time), n.kind, n.sort, n.rank) for _, n in sent) == naive_news(raises)
    for message, news in sent:
        longest = {Rank.NEVER_QUIET: 0, Rank.ALERT: 5}.get(news.rank, 720 if patience else 5)
        assert message.time - news.time <= longest * MINUTE


def test_an_episode_whose_clear_was_lost_leaves_the_digests_when_the_next_begins():
    raises = [("a", 0, "k", 1, None), ("b", 1500, "k", 1, 1501), ("c", 6000, "other", 1, 6001)]
    late = [one for one in replayed(raises) if 3000 < minute(one.time) < 6000]
    assert late == []
