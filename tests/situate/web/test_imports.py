"""An upload that clashes with an earlier one, and taking the earlier one back over HTTP."""

from tests.situate.web.test_uploads import alarm_log, contents, reading, send, take
from tests.support.services import wait_until

BERLIN = {"timezone": "Europe/Berlin"}


def test_a_corrected_log_is_refused_until_the_mistake_is_taken_back(api):
    log = alarm_log(text="wasps nesting in the cabinet")
    first = take(api, send(api, log))["import_id"]
    [listed] = api.read("/imports")["items"]
    assert (listed["import"], listed["files"], listed["alarms"]) == (first, ["alarms.csv"], 31)
    assert len(api.read("/review")["items"]) > 0

    id, before = send(api, log), contents(api)
    assert reading(api, id)["clash"] is None
    assert reading(api, id, **BERLIN)["clash"]["imports"] == [first]
    refusal = api.post(f"/uploads/{id}/take", json=BERLIN)
    assert (refusal.status_code, first in refusal.text, contents(api)) == (409, True, before)

    assert api.post("/events", json={"type": "retract", "import": first}).status_code == 200
    assert api.read("/imports")["items"][0]["taken_back"]["import"] == first
    for route in ("/review", "/kinds", "/decisions"):
        assert api.read(route)["items"] == [], route
    assert reading(api, id, **BERLIN)["clash"] is None
    assert take(api, id, **BERLIN)["alarms"] == 31


def test_a_request_that_confirms_takes_it(api):
    take(api, send(api, alarm_log()))
    id = send(api, alarm_log())
    assert api.post(f"/uploads/{id}/take?anyway=true", json=BERLIN).status_code == 202
    wait_until(lambda: api.read(f"/uploads/{id}")["state"] == "taken", "the taking")
    assert [one["alarms"] for one in api.read("/imports")["items"]] == [31, 31]


def test_a_log_that_is_queued_behind_its_twin_is_not_taken(api):
    ids = [send(api, alarm_log()) for _ in range(2)]
    with api.service.store.write():  # The first cannot finish until both are queued.
        for id, corrections in zip(ids, ({}, BERLIN), strict=True):
            assert api.post(f"/uploads/{id}/take", json=corrections).status_code == 202
    wait_until(lambda: api.read(f"/uploads/{ids[1]}")["state"] == "failed", "the refusal")
    assert "would count twice" in api.read(f"/uploads/{ids[1]}")["problem"]
    assert len(api.read("/imports")["items"]) == 1
