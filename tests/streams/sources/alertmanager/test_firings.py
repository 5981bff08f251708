"""Which incident a notification is about, when its `startsAt` cannot be trusted."""

import json
import random
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from situate.service import Service
from situate.web.server import running
from tests.streams.sources.alertmanager.test_alertmanager import decided, open_incidents
from tests.streams.sources.alertmanager.test_incoming import LABELS, alert
from tests.support.commands import answer, situate
from tests.support.live import on_both, send

BEGAN = datetime.now(UTC) - timedelta(days=1)


def t(seconds):
    return (BEGAN + timedelta(seconds=seconds)).isoformat()


@pytest.fixture
def service(settings):
    service = Service(settings())
    yield service
    service.__exit__()


@pytest.fixture
def tell(service):
    """Gives Situate a notification at that second, and returns how many incidents it made."""

    def tell(second, *alerts):
        service.processor.now = lambda: BEGAN + timedelta(seconds=second)
        outcome = service.processor.process(service.read_alerts(json.dumps({"alerts": alerts})))
        assert not outcome.rejects
        assert len(outcome.decisions) == len(alerts)
        return len(outcome.made)

    return tell


@on_both
def test_an_old_start_five_seconds_after_the_resolution_is_a_new_incident(store, tell):
    assert [tell(1, alert(t(0))), tell(60, alert(t(0), end=t(60)))] == [1, 0]
    assert tell(61, alert(t(0))) == 0, "a retry of the first firing"
    assert tell(65, alert(t(0))) == 1
    assert tell(66, alert(t(0), end=t(60))) == 0, "a retry of the resolution"
    assert open_incidents(store) == [decided(store)[1].incident]


@pytest.mark.parametrize("start", [-30, 30, 60], ids=["earlier", "later", "as its end"])
def test_a_resolution_with_another_start_ends_the_open_incident_and_starts_none(store, tell, start):
    tell(1, alert(t(0)))
    for second in (60, 70):
        assert tell(second, alert(t(start), end=t(60), summary="now on fire")) == 0
        assert open_incidents(store) == []


def test_a_firing_whose_start_moved_back_is_the_same_incident(tell):
    assert [tell(1, alert(t(0))), tell(9, alert(t(-30)))] == [1, 0]


def test_a_firing_of_no_length_can_fire_again(store, tell):
    tell(1, alert(t(0)))
    tell(2, alert(t(0), end=t(0)))
    assert open_incidents(store) == []
    assert (tell(9, alert(t(0))), len(open_incidents(store))) == (1, 1)


def test_a_source_whose_clock_runs_ahead_can_fire_again_at_once(store, tell):
    tell(1, alert(t(0)))
    tell(60, alert(t(0), end=t(90)))
    assert tell(65, alert(t(0))) == 1
    assert open_incidents(store) == [decided(store)[1].incident]


@on_both
def test_an_incident_cleared_by_hand_comes_back_if_its_alert_still_fires(store, service, tell):
    tell(10, alert(t(0)))
    send(service.processor, {"type": "clear", "time": t(10), "incident": open_incidents(store)[0]})
    assert (tell(300, alert(t(0))), len(open_incidents(store))) == (1, 1)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_its_starts_an_alert_has_one_incident_for_each_firing(store, tell, seed):
    rng, starts, now, past = random.Random(seed), [0], 0, []
    for firings in range(1, 9):
        starts.append(start := rng.choice([now, rng.choice(starts)]))
        for _ in range(rng.randint(1, 3)):
            tell(now := now + 5, alert(t(start)))
            if past:
                tell(now, rng.choice(past))
            assert (len(decided(store)), len(open_incidents(store))) == (firings, 1)
        now += 5
        past.append(alert(t(rng.choice([start, now, starts[0]])), end=t(now)))
        tell(now, past[-1])
        tell(now + 1, rng.choice([alert(t(start)), past[-1]]))
        assert (len(decided(store)), open_incidents(store)) == (firings, [])
        now += 5


@on_both
def test_an_alert_that_is_no_longer_repeated_is_shown_and_stays_open(db, store, service, tell):
    other = alert(t(0), labels=LABELS | {"asset": "pump8"})
    tell(1, alert(t(0)), other)
    tell(4 * 3600, other)
    assert service.problems() == []
    tell(6 * 3600, other)
    [problem] = service.problems()
    assert "1 open incident is no longer repeated" in problem
    assert "pump7" in problem
    assert service.metrics.registry.get_sample_value("situate_stale_incidents") == 1
    assert len(open_incidents(store)) == 2
    assert "2 open incidents are" in answer("status", "--db", db)["problems"][0]
    assert all(id in situate("destinations", "--db", db).output for id in open_incidents(store))


def test_a_group_over_the_general_limit_is_judged_and_one_over_its_own_is_counted(store, settings):
    given = settings(port=0, max_body_bytes=100, max_alert_group_bytes=1000)
    with Service(given) as service, running(service) as url:

        def post(text):
            body = {"alerts": [alert(t(0), summary=text)]}
            return httpx.post(f"{url}/api/v1/alertmanager", json=body, timeout=30)

        assert [post("x" * size).status_code for size in (300, 2000, 2000)] == [200, 413, 413]
        count = service.metrics.registry.get_sample_value
        assert count("situate_rejects_total", {"cause": "truncated"}) == 2
        [problem] = service.problems()
        assert "over 1,000 bytes" in problem
