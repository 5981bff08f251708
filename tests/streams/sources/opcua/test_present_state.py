"""Situate takes all that a real server knows of an alarm, and nothing of it twice."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from store.db.schema import news, source_memory
from store.journal.decisions import revisions_of
from store.retention import redacting
from streams.processing.processor import Processor
from streams.sources.opcua.conditions import Condition, Standing
from streams.sources.opcua.refreshes import RefreshEnd, RefreshStart, read_notices
from tests.streams.sources.opcua.test_source import ago, on_asyncua, on_node
from tests.support.live import clear, on_both, send
from tests.support.opcua import alarms_in, open_in
from tests.support.sources import stored


@pytest.fixture
def reader(plant, reading, store):
    """A reader that is in step with the server."""
    made = reading()

    def catch_up():
        """The server sends in order, so all that came before a marker has been read."""
        plant.alarm("Marker")
        made.until(lambda: "Marker" in open_in(store))
        plant.alarm("Marker", False)
        made.until(lambda: "Marker" not in open_in(store))

    def reconnect():
        made.disconnect()
        catch_up()

    made.catch_up, made.reconnect = catch_up, reconnect
    catch_up()
    return made


def alarms(store):
    return [one for one in alarms_in(store) if "Marker" not in one.asset]


def decided(store):
    ids = [id for id, asset in stored(store, "id", "asset") if "Marker" not in asset]
    with store.read() as connection:
        found = revisions_of(connection, ids)
    return [found[id][-1].decision for id in ids]


def told_of(store):
    query = select(news.c.incident).order_by(news.c.number)
    with store.read() as connection:
        return list(connection.scalars(query))


def rule_quiet(store, decision):
    ruling = {"type": "ruling", "kind": decision.kind, "label": "expected", "mode": "*"}
    send(Processor(store, clock="wall"), ruling | {"time": datetime.now(UTC).isoformat()})


@on_both
def test_an_alarm_that_came_and_went_in_an_outage_is_told_once(plant, reader, store):
    for turn, ended in enumerate((ago(40), ago(20)), 1):
        reader.disconnect()
        plant.alarm("Pump", time=(ended - timedelta(seconds=5)).isoformat())
        plant.alarm("Pump", False, retain=True, time=ended.isoformat())
        reader.catch_up()
        assert (len(alarms(store)), alarms(store)[-1].time) == (turn, ended)
        assert not open_in(store)
    assert alarms(store)[0].id in told_of(store)
    plant.alarm("Pump", False, retain=True, message="A comment was added")
    reader.catch_up()
    reader.reconnect()
    assert len(alarms(store)) == 2


@pytest.mark.parametrize("clock", [-3600, 0, 3600])
def test_an_alarm_that_was_seen_to_end_is_not_taken_again_from_a_refresh(
    plant, reader, store, clock
):
    plant.alarm("Pump", time=ago(clock + 2).isoformat())
    plant.alarm("Pump", False, retain=True, time=ago(clock).isoformat())
    reader.catch_up()
    reader.reconnect()
    assert len(alarms(store)) == 1
    plant.alarm("Pump", False, acked=True)
    reader.catch_up()
    with store.read() as connection:
        assert not connection.execute(select(source_memory)).all()


@on_asyncua
def test_an_alarm_of_which_only_a_branch_is_left_is_taken_once(plant, reader, store):
    reader.disconnect()
    plant.alarm("Pump", branch="earlier", time=ago(-3600).isoformat())
    reader.catch_up()
    reader.reconnect()
    assert ([one.text for one in alarms(store)], open_in(store)) == (["Pump tripped"], [])


def test_a_failed_sensors_alarm_outlasts_a_refresh_until_a_good_return_or_a_persons_clear(
    plant, reader, store
):
    for name in ("Fan", "Pump"):
        plant.alarm(name)
        plant.alarm(name, False, quality="BadSensorFailure")
    reader.catch_up()
    reader.reconnect()
    assert open_in(store) == ["Fan", "Pump"]
    send(Processor(store, clock="wall"), clear(alarms(store)[0].id))
    plant.alarm("Pump", False)
    reader.catch_up()
    reader.reconnect()
    assert (open_in(store), len(alarms(store))) == ([], 2)


def test_an_event_that_is_no_condition_is_an_incident_if_it_is_severe_or_a_hazard(
    plant, reader, store
):
    plant.ask("event", name="Plc", message="operator logged in", severity=600)
    plant.ask("event", name="Plc", message="controller stopped", severity=900)
    plant.ask("event", name="Plc", message="controller stopped", severity=601)
    plant.ask("event", name="Panel", message="fire detected", severity=100)
    reader.catch_up()
    assert [(one.asset, one.text, one.priority, one.ongoing) for one in decided(store)] == [
        ("dcs/U2.Plc", "controller stopped", "urgent", False),
        ("dcs/U2.Plc", "controller stopped", "high", False),
        ("dcs/U2.Panel", "fire detected", "low", False),
    ]
    assert decided(store)[0].incident in told_of(store)


@on_asyncua
def test_the_least_severity_of_an_event_is_a_setting(plant, reading, store):
    plant.alarm("Marker")
    reader = reading(event_severity=300)
    reader.until_open("Marker")
    for severity in (299, 300):
        plant.ask("event", name="Plc", message=f"at {severity}", severity=severity)
    reader.until(lambda: decided(store))
    assert [one.text for one in decided(store)] == ["at 300"]


@pytest.mark.parametrize(
    ("plant", "state"),
    [
        ("node-opcua", "SuppressedState"),
        ("asyncua", "SuppressedState"),
        ("asyncua", "OutOfServiceState"),
        ("asyncua", "SuppressedOrShelved"),
    ],
    indirect=["plant"],
)
def test_a_suppressed_alarm_is_raised_only_once_it_is_back_in_service_or_if_it_is_a_hazard(
    plant, reader, store, state
):
    plant.alarm("Pump", hidden=state)
    plant.alarm("Brief", hidden=state)
    plant.alarm("Brief", False, retain=True, hidden=state)
    plant.alarm("Panel", hidden=state, message="fire detected")
    reader.catch_up()
    reader.reconnect()
    assert [one.asset for one in alarms(store)] == ["dcs/U2.Panel"]
    plant.alarm("Pump")
    reader.until_open("Panel", "Pump")
    plant.alarm("Panel", hidden=state, message="The alarm is suppressed")
    plant.alarm("Pump", hidden=state)
    reader.until_open("Panel")


@pytest.mark.parametrize("in_an_outage", [False, True])
@pytest.mark.parametrize(
    ("update", "priority"),
    [
        ({"message": "shaft broken", "severity": 100}, "low"),
        ({"message": "vibration 4.6", "severity": 700}, "high"),
        ({"message": "vibration 460", "severity": 100}, "low"),
        ({"message": "shaft broken", "severity": 900, "acked": True}, "urgent"),
    ],
)
def test_a_ruling_does_not_cover_an_active_alarm_that_has_worsened(
    plant, reader, store, update, priority, in_an_outage
):
    plant.alarm("Pump", message="vibration 4.6", severity=100)
    reader.catch_up()
    rule_quiet(store, decided(store)[0])
    assert [one.action for one in decided(store)] == ["quiet"]
    if in_an_outage:
        reader.disconnect()
    plant.alarm("Pump", **update)
    reader.catch_up()
    reader.reconnect()
    _, worse = decided(store)
    assert (worse.priority, open_in(store)) == (priority, ["Pump"])
    assert worse.action == "review"
    assert worse.incident in told_of(store)


def test_the_words_of_an_acknowledgement_are_no_update_even_after_a_restart(plant, reader, store):
    plant.alarm("Pump")
    plant.alarm("Pump", acked=True, message="The alarm was acknowledged")
    reader.catch_up()
    reader.reconnect()
    assert len(alarms(store)) == 1
    plant.alarm("Pump", acked=True, message="shaft broken")
    reader.catch_up()
    assert alarms(store)[1].text.endswith("shaft broken")


@on_asyncua
def test_a_refresh_does_not_bring_back_the_words_of_a_redacted_alarm(plant, reader, store):
    plant.alarm("Pump", message="stopped by Jo Bloggs")
    reader.catch_up()
    redacting.redact(store, redacting.Request(containing="Jo Bloggs"))
    reader.reconnect()
    assert [one.text[:9] for one in alarms(store)] == ["[redacted"]


@on_node
def test_severity_gives_the_priority(plant, reader, store):
    severities = (1, 200, 201, 600, 601, 800, 801, 1000)
    for severity in severities:
        plant.alarm(f"Pump{severity}", severity=severity)
    reader.catch_up()
    assert [one.priority for one in decided(store)] == [
        priority for priority in ("low", "medium", "high", "urgent") for _ in range(2)
    ]


@given(st.lists(st.sampled_from(["flip", "flip", "comment", "ack", "outage", "refresh"])))
def test_an_alarm_that_awaits_acknowledgement_is_never_lost_and_never_counted_twice(steps):
    start, seconds = datetime(2025, 3, 2, tzinfo=UTC), count()
    active, acked, since, connected = False, True, start, True
    known, starts, taken, is_untold = {"k": Standing()}, 0, 0, False
    for step in [*steps, "refresh"]:
        now = start + timedelta(seconds=next(seconds))
        if step == "flip":
            active, since = not active, now
            if active:
                # A second start looks like the first, if that one's end was missed too.
                acked, starts, is_untold = False, starts + 1, not known["k"].open
        acked |= step == "ack"
        connected = step == "refresh" or (connected and step != "outage")
        retained = active or not acked
        state = Condition("k", "a", "trip", now, active, since, stamp=str(since))
        state = replace(state, retained=retained, unacknowledged=not acked, answers=int(acked))
        sent = [state] if connected else []
        if step == "refresh":
            sent = [RefreshStart(), *(sent if retained else ()), RefreshEnd(now)]
        events, _, known = read_notices(sent, known, None, now)
        raised = sum(event.type == "incident" for event in events)
        if connected:
            assert raised == (is_untold and retained)
            assert bool(known["k"].open) == active
            taken, is_untold = taken + raised, False
    assert taken <= starts
