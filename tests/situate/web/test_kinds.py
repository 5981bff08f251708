"""The routes for kinds and rulings, and what a ruling does to the review queue."""

import random
from datetime import UTC, datetime

import pytest

from agent.kinds import kind_of
from agent.policy import Policy
from situate.app.kinds import KindListing, ListedKind
from situate.app.ruling_trial import Trials
from situate.web.answers import shape
from situate.web.routes.kinds import RulingPage
from store.queries import review_queue
from store.queries.review_queue import ReviewQueue, worth_labelling
from tests.support import site as simulated
from tests.support.web import PUMP, TOKENS, at, bearer, incident, label, shutdown

DAMPER, FIRE = "damper stuck", "fire panel test"


@pytest.fixture
def db(tmp_path):
    """The store has no cases, as on a site's first day."""
    return tmp_path / "empty.db"


@pytest.fixture
def either_api(location, start):
    return start(db=location)


def ruling(text, label="expected", mode="routine", **more):
    given = {"type": "ruling", "time": at(), "kind": kind_of(PUMP, None, text)}
    return given | {"label": label, "mode": mode} | more


def tried(api, event):
    response = api.post("/rulings/trial", json=[event])
    return shape(Trials).model_validate(response.json()).items[0]


def queued(api):
    return sorted(item["decision"]["incident"] for item in api.read("/review")["items"])


def test_a_page_of_kinds_has_a_history_that_adds_up(either_api):
    api = either_api
    api.submit(*(incident(f"d{n}", DAMPER, time=at(days=-n * 9)) for n in range(12)))
    api.submit(incident("f", FIRE, fields={"note": "smoke"}), ruling(DAMPER, mode="shutdown"))
    first = api.read("/kinds", limit=1)
    assert set(first["items"][0]) == set(shape(ListedKind).model_fields)
    page = shape(KindListing).model_validate(first)
    assert (sum(page.items[0].history), page.period.step_days, page.next) == (12, 3, 1)
    [fire] = api.read("/kinds", cursor=1)["items"]
    assert (fire["running"], fire["never_quiet"]) == (13, ["fire", "smoke"])


def test_a_trial_counts_what_the_rules_would_silence_and_keeps_nothing(either_api):
    api = either_api
    api.submit(*(incident(f"d{n}", DAMPER, time=at(hours=-n)) for n in range(1, 6)))
    api.submit(shutdown(time=at(hours=-2.5), until=at(minutes=-1)), label("d5", "attention"))
    api.submit(incident("f", FIRE))
    size = api.read("/ledger")["size"]
    trial = tried(api, ruling(DAMPER))
    assert (trial.effects, trial.labelled_loud) == ({"silenced": 3, "other_mode": 2}, 1)
    assert tried(api, ruling(DAMPER, "attention", "*")).effects == {"raised": 5}
    despite = {"despite": ["fire"], "reason": "weekly test"}
    assert tried(api, ruling(FIRE, **despite)).effects == {"rule": 1}
    assert tried(api, ruling(FIRE, **despite, until=at(hours=1))).effects == {"silenced": 1}
    assert api.read("/ledger")["size"] == size
    api.submit(ruling(DAMPER, "attention", "shutdown"))
    assert tried(api, ruling(DAMPER, mode="*")).effects == {"silenced": 3, "other_ruling": 2}


def test_a_trial_needs_the_operate_role_and_a_ruling(start):
    api = start(tokens=TOKENS)

    def send(role, event):
        return api.post("/rulings/trial", json=[event], headers=bearer(role))

    assert send("send", ruling(DAMPER)).status_code == 403
    assert "not a ruling" in send("operate", incident("a")).json()["detail"]
    assert "despite needs a reason" in send("operate", ruling(FIRE, despite=["fire"])).text


def test_rulings_are_listed_with_their_state_and_who_ended_them(either_api):
    api = either_api
    api.submit(incident("d", DAMPER), ruling(DAMPER, id="old"), ruling(DAMPER, id="new"))
    api.submit(ruling(FIRE, id="later", time=at(days=1)), ruling(FIRE, id="gone"))
    api.submit({"type": "retract", "ruling": "gone", "by": "ana", "reason": "a slip"})
    listed = shape(RulingPage).model_validate(api.read("/rulings", past=True)).items
    assert [one.state for one in listed] == ["ended", "planned", "in_force", "replaced"]
    assert (listed[0].ended.reason, listed[0].text, listed[2].text) == ("a slip", None, DAMPER)
    assert api.read("/rulings")["total"] == 3


def test_reviews_leave_the_queue_only_while_a_ruling_answers_them(either_api):
    api = either_api
    api.submit(incident("a", DAMPER), incident("b", DAMPER, mode="shutdown"), incident("f", FIRE))
    despite = {"despite": ["fire"], "reason": "weekly test", "until": at(hours=1)}
    api.submit(ruling(DAMPER, id="r"), ruling(FIRE, **despite))
    assert (queued(api), api.read("/session")["to_review"]) == (["b", "f"], 2)
    with api.service.store.read() as connection:
        advised = worth_labelling(connection, Policy(), datetime.now(UTC), 5)
    assert [one.incident for one in advised] == ["b", "f"]
    api.submit({"type": "retract", "ruling": "r"})
    assert queued(api) == ["a", "b", "f"]


def test_a_queue_that_remembers_agrees_with_a_plain_count(store, monkeypatch):
    monkeypatch.setattr(review_queue, "_AT_ONCE", 3)
    monkeypatch.setattr(review_queue, "_KEPT", 8)
    chance, site, queue = random.Random(5), simulated.Site(store), ReviewQueue(Policy())
    texts, ruled = [f"alarm {letter}" for letter in "abcd"], {}
    for step in range(40):
        text = chance.choice(texts)
        if chance.random() < 0.6:
            some = chance.choices(texts, k=chance.choice([1, 3, 10]))
            site.run(*(simulated.incident(f"{step}-{n}", 1, t) for n, t in enumerate(some)))
        elif text in ruled:
            site.run(simulated.retract(ruling=ruled.pop(text)))
        else:
            ruled[text] = f"r{step}"
            kind = kind_of(simulated.PUMP, None, text)
            site.run(ruling(text, id=ruled[text], kind=kind, time=simulated.at(0)))
        waiting = [
            d.number for d in site.decisions() if d.action == "review" and d.text not in ruled
        ]
        limit = chance.choice([2, 7, 500])
        found = queue.first(store, site.processor.rulebook(), site.processor.now(), limit)
        assert found.numbers == waiting[:limit]
