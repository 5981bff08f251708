"""The routes for episodes, their history, the handover, and the search of incidents and notes."""

import random

import pytest

from agent.kinds import kind_of
from situate.app.alarms import AlarmHistory, AlarmInFull, AlarmPage
from situate.app.handover import Handover
from situate.web.answers import shape
from tests.support.web import PUMP, TOKENS, UNIT, at, bearer, incident, shutdown

LEAK, STOPPED, FIRE = "oil leak under pump", "pump offline", "fire in the cabinet"
DOUBTFUL = "filter changed, wasps nesting inside cabinet"

pytestmark = pytest.mark.usefixtures("no_model")


def ack(id, by="ana", **more):
    return {"type": "ack", "time": at(), "incident": id, "by": by} | more


def note(id, text, **more):
    return {"type": "note", "time": at(), "incident": id, "text": text, "by": "ana"} | more


def clear(id, **more):
    return {"type": "clear", "time": at(), "incident": id} | more


def shelve(text, **ahead):
    given = {"type": "shelve", "time": at(), "kind": kind_of(PUMP, None, text)}
    return given | {"until": at(**ahead), "reason": "part on order"}


def mended_last_week(api, text, cure):
    api.submit(incident("old", text, ongoing=True, time=at(days=-7)))
    api.submit(clear("old", time=at(days=-7, hours=1), by="bo", note=cure))


def listed(api, **filters):
    return [one["text"] for one in api.read("/alarms", **filters)["items"]]


def read_as(record, answer):
    """Nothing that is answered may be missing from the OpenAPI document, or the reverse."""
    assert shape(record).model_validate(answer).model_dump(mode="json") == answer
    return answer


def test_the_worst_come_first_and_then_those_that_nobody_has(either_api):
    api = either_api
    api.submit(incident("fire", FIRE, time=at(minutes=-9)), incident("quiet", "filter changed"))
    api.submit(*(incident(f"l{n}", LEAK, ongoing=True, time=at(minutes=-5)) for n in range(3)))
    api.submit(incident("stopped"), ack("stopped"), incident("doubtful", DOUBTFUL))
    page = read_as(AlarmPage, api.read("/alarms"))
    assert [one["text"] for one in page["items"]] == [FIRE, LEAK, STOPPED, DOUBTFUL]
    assert [one["count"] for one in page["items"]] == [1, 3, 1, 1]
    assert page["counts"] == {"all": 4, "alerts": 3, "reviews": 1, "unacknowledged": 3}
    assert api.read("/session")["unacknowledged"] == 3
    assert listed(api, action="review") == [DOUBTFUL]
    assert listed(api, action="alert", unacknowledged=True) == [FIRE, LEAK]
    assert listed(api, q="LEAK unit1") == [LEAK]
    assert listed(api, q="%") == listed(api, q="_") == listed(api, asset="plant1/unit") == []


def test_the_pages_of_any_filter_hold_each_of_its_alarms_once(api):
    chance = random.Random(14)
    texts = [chance.choice((LEAK, FIRE, DOUBTFUL)) for _ in range(40)]
    assets = [f"plant1/unit{chance.choice((1, 10))}/pump{n}" for n in range(40)]
    api.submit(*(incident(f"i{n}", texts[n], asset=assets[n]) for n in range(40)))
    taken = chance.sample(range(40), 15)
    api.submit(*(ack(f"i{n}") for n in taken))
    for _ in range(8):
        scope, word = chance.choice(("plant1", UNIT)), chance.choice(("", "leak", "cabinet"))
        untaken = chance.random() < 0.5
        filters = {"asset": scope, "q": word, "unacknowledged": untaken}
        found, cursor = [], 0
        while cursor is not None:
            page = api.read("/alarms", **filters, cursor=cursor, limit=chance.randint(1, 9))
            found, cursor = found + [one["asset"] for one in page["items"]], page["next"]
        wanted = [
            asset
            for n, asset in enumerate(assets)
            if asset.startswith(f"{scope}/") and word in texts[n] and not (untaken and n in taken)
        ]
        assert (sorted(found), page["total"]) == (sorted(wanted), len(wanted))


def test_an_ended_episode_still_opens_and_points_to_its_kinds_latest(api):
    mended_last_week(api, LEAK, "tightened the drain plug")
    api.submit(incident("new", LEAK, ongoing=True), incident("other"), note("other", "restarted"))
    [new] = api.read("/alarms", q="leak")["items"]
    assert new["last_note"]["text"] == "tightened the drain plug"
    past = read_as(AlarmHistory, api.read("/history", kind=new["kind"]))
    latest, old = (api.read("/alarm", episode=one["episode"]) for one in past["episodes"])
    assert (latest["open_incidents"], latest["later"]) == (["new"], None)
    read_as(AlarmInFull, old)
    assert (old["listed"], old["open_incidents"], old["later"]) == (False, [], new["episode"])
    rest = api.read("/history", asset=PUMP, not_kind=new["kind"])
    assert [one["text"] for one in rest["episodes"] + rest["notes"]] == [STOPPED, "restarted"]


def test_a_like_alarms_note_is_kept_apart_from_a_kinds_own(api):
    mended_last_week(api, LEAK, "tightened the drain plug")
    api.submit(incident("like", LEAK, asset=f"{UNIT}/pump9"), incident("unlike", FIRE))
    unlike, like = api.read("/alarms")["items"]
    assert (unlike["last_note"], unlike["similar_note"], like["last_note"]) == (None, None, None)
    assert (like["similar_note"]["asset"], like["similar_note"]["about"]) == (PUMP, LEAK)


def test_the_handover_has_what_is_open_held_and_shelved_and_the_shifts_notes(api):
    mended_last_week(api, LEAK, "tightened the drain plug")
    api.submit(shutdown(), incident("held", ongoing=True), incident("leak", LEAK))
    api.submit(incident("fire", FIRE), ack("fire", note="brigade called"), shelve(DOUBTFUL, days=3))
    sheet = read_as(Handover, api.read("/handover"))
    parts = ("unacknowledged", "acknowledged", "held_quiet", "notes")
    texts = [[one["text"] for one in sheet[part]] for part in parts]
    assert texts == [[LEAK], [FIRE], [STOPPED], ["brigade called"]]
    assert (len(sheet["shelved"]), sheet["modes"][0]["mode"]) == (1, "shutdown")
    assert len(api.read("/handover", since=at(days=-8))["notes"]) == 2
    assert api.read("/handover", asset="plant2")["unacknowledged"] == []


def test_search_gives_only_cases_unless_other_types_are_asked_for(api):
    api.submit(incident("a", LEAK), note("a", "the leak was at the drain plug"))
    [alarm] = api.read("/alarms")["items"]

    def found(**more):
        hits = api.read("/search", q="leak", by_words=True, **more)["hits"]
        return {(hit["type"], hit["episode"]) for hit in hits}

    assert found() == {("case", None)}
    episode = alarm["episode"]
    assert found(type=["note", "incident"]) == {("note", episode), ("incident", episode)}


def test_a_bad_question_is_refused_with_its_cause(api):
    for address, status, cause in (
        ("/alarm?episode=7", 404, "there is no episode 7"),
        ("/alarm?episode=x", 400, "episode:"),
        (f"/alarm?episode={2**70}", 400, "episode:"),
        ("/alarms?action=quiet", 400, "action:"),
        (f"/alarms?q={'a' * 201}", 400, "200 characters"),
        ("/history?before=soon", 400, "before:"),
        ("/handover?since=2999-01-01T00:00:00Z", 400, "in the future"),
        ("/search?q=oil&type=ruling", 400, "type:"),
    ):
        response = api.get(address)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), address


def test_only_an_operator_acknowledges_and_in_the_tokens_name(start):
    api = start(tokens=TOKENS)
    api.post("/events", json=[incident("a", ongoing=True)], headers=bearer("send"))
    for event in (ack("a"), note("a", "looked"), clear("a", note="mended")):
        assert api.post("/events", json=[event], headers=bearer("send")).status_code == 403
    api.post("/events", json=[ack("a", by="someone else")], headers=bearer("operate"))
    api.headers.update(bearer("read"))
    assert api.read("/alarms")["items"][0]["acknowledged"]["by"] == "ana"
