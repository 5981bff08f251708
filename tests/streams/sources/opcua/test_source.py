"""The source against real servers. A server sends in order, so a later alarm marks a point."""

from datetime import UTC, datetime, timedelta

import pytest

from situate.wiring import make_processor
from store.journal.decisions import revisions_of
from streams.processing.processor import Processor
from streams.sources.opcua.access import OpcUaError
from tests.support.live import ASSET, clear, on_both, send
from tests.support.opcua import NAMESPACE, STATE, alarms_in

on_asyncua = pytest.mark.parametrize("plant", ["asyncua"], indirect=True)
on_node = pytest.mark.parametrize("plant", ["node-opcua"], indirect=True)


def ago(seconds):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=seconds)


def test_an_alarm_is_one_incident_at_the_sources_times_while_it_gets_no_worse(
    plant, reading, store
):
    plant.alarm("Marker")
    reader = reading(assets={"U{unit}.Pump{n}": "plant1/unit{unit}/pump{n}"})
    reader.until_open("Marker")
    began, ended = ago(50), ago(20)
    plant.alarm("Pump7", time=began.isoformat(), severity=900)
    plant.alarm("Pump7", time=ago(40).isoformat(), severity=300)
    plant.alarm("Pump7", time=ago(30).isoformat(), severity=900, acked=True, message="Acknowledged")
    plant.alarm("Pump7", False, time=ended.isoformat())
    plant.alarm("Marker", False)
    reader.until_open()
    marker, pump = alarms_in(store)
    assert (marker.asset, pump.asset) == ("dcs/U2.Marker", "plant1/unit2/pump7")
    assert (pump.text, pump.time, pump.cleared_at) == ("Pump7 tripped", began, ended)
    assert pump.key == f"opcua/dcs/nsu={NAMESPACE};s=Pump7.Trip"
    assert not any(each.warning for each in reader.readings)


@on_both
def test_a_refresh_brings_an_active_alarm_in_once_and_clears_one_that_ended_unseen(
    plant, reading, store
):
    plant.alarm("Stays")
    plant.alarm("Ends")
    reader = reading()
    reader.until_open("Stays", "Ends")
    reader.disconnect()
    plant.alarm("Ends", False)
    plant.alarm("Stays", severity=400, acked=True)
    plant.alarm("Begins")
    reader.until_open("Stays", "Begins")
    assert len(alarms_in(store)) == 3


@on_asyncua
def test_a_refresh_clears_nothing_of_another_source(plant, reading, store):
    plant.alarm("Pump")
    other = reading(name="dcs2")
    other.until_open("Pump")
    other.disconnect()
    reader = reading()
    reader.until_open("Pump", "Pump")
    reader.disconnect()
    plant.alarm("Pump", False)
    reader.until_open("Pump")
    assert [one.asset for one in alarms_in(store) if not one.cleared_at] == ["dcs2/U2.Pump"]


@on_asyncua
@pytest.mark.parametrize(
    ("refresh", "warning"),
    [
        ("refused", "refused ConditionRefresh with BadUserAccessDenied"),
        ("unfinished", "not finish"),
    ],
)
def test_a_failed_refresh_clears_nothing_warns_and_is_tried_again(
    plant, reading, caplog, refresh, warning
):
    plant.alarm("Pump")
    first = reading()
    first.until_open("Pump")
    first.disconnect()
    plant.alarm("Pump", False)
    plant.ask("behave", refresh=refresh)
    reader = reading(timeout_seconds=1)
    reader.until(lambda: warning in reader.warning)
    plant.alarm("Fan")
    reader.until_open("Pump", "Fan")
    assert warning in caplog.text
    plant.ask("behave")
    reader.until_open("Fan")
    assert not reader.warning


@on_asyncua
def test_alarms_that_a_full_queue_dropped_without_a_word_are_never_taken_for_ended(
    plant, reading, store
):
    names = [f"Pump{number}" for number in range(30)]
    plant.ask("burst", names=names)
    first = reading()
    first.until_open(*names)
    first.disconnect()
    plant.ask("behave", queue=10)
    reader = reading()
    reader.until(lambda: "queue of 10 events was full" in reader.warning)
    plant.alarm("Marker")
    reader.until_open("Marker", *names)


@on_asyncua
def test_a_server_that_is_not_running_is_down_and_its_empty_refresh_is_not_asked_for(
    plant, reading
):
    plant.ask("behave", state="CommunicationFault")
    with pytest.raises(OpcUaError, match="is not running: its state is CommunicationFault"):
        reading().until_open()


@on_asyncua
def test_a_lost_message_ends_the_connection_so_that_everything_is_read_again(plant, reading):
    plant.alarm("Pump")
    reader = reading()
    reader.until_open("Pump")
    plant.ask("lose_a_message")
    plant.alarm("Fan")
    with pytest.raises(OpcUaError, match="was lost or could not be read"):
        reader.until_open("Pump", "Fan")
    reader.until_open("Pump", "Fan")


def test_a_return_to_normal_of_bad_quality_clears_nothing(plant, reading, store):
    plant.alarm("Pump", quality="UncertainLastUsableValue")
    reader = reading()
    reader.until_open("Pump")
    plant.alarm("Pump", False, quality="BadSensorFailure")
    plant.alarm("Marker")
    reader.until_open("Pump", "Marker")
    assert "UncertainLastUsableValue" in str(alarms_in(store)[0].fields)
    plant.alarm("Pump", False)
    reader.until_open("Marker")


@on_asyncua
def test_an_incident_cleared_by_hand_comes_back_while_its_condition_is_active(
    plant, reading, store
):
    plant.alarm("Pump")
    reader = reading()
    reader.until_open("Pump")
    reader.disconnect()
    send(Processor(store, clock="wall"), clear(alarms_in(store)[0].id))
    reader.until_open("Pump")
    assert len(alarms_in(store)) == 2


@on_node
def test_a_level_that_passes_a_further_limit_is_a_new_alarm(plant, reading, store):
    plant.alarm("Marker")
    reader = reading()
    reader.until_open("Marker")
    for value in (85, 86, 99, 50):
        plant.ask("level", value=value)
    plant.alarm("Marker", False)
    reader.until_open()
    assert [one.text.rpartition(" ")[2] for one in alarms_in(store)[1:]] == ["(High)", "(HighHigh)"]


def test_a_variable_is_a_signal_with_the_sources_time_and_quality(plant, reading):
    reader = reading(alarms=False, signals={"unit2/state": STATE})
    reader.until(lambda: reader.signals)
    assert {(one.name, one.value, one.good) for one in reader.signals} == {
        ("unit2/state", "Running", True)
    }
    changed = reader.signals[-1].time + timedelta(milliseconds=2)
    changed -= timedelta(microseconds=changed.microsecond % 1000)
    plant.ask("state", value="Stopped", time=changed.isoformat())
    reader.until(lambda: reader.signals[-1].value == "Stopped")
    assert next(one.time for one in reader.signals if one.value == "Stopped") == changed
    plant.ask("state", value="Stopped", quality="UncertainLastUsableValue")
    reader.until(lambda: not reader.signals[-1].good)


@on_asyncua
def test_a_variable_sets_the_mode_so_an_alarm_is_quiet_only_while_the_unit_is_known_to_be_stopped(
    plant, reading, settings, store
):
    rule = {"signal": "state", "scope": "plant1/unit2", "modes": {"Stopped": "shutdown"}}
    processor = make_processor(settings(mode_rules=[rule]), store, clock="wall")
    reader = reading(processor, signals={"state": STATE}, assets={"U2.Pump": ASSET})

    def actions():
        with store.read() as connection:
            stored = revisions_of(connection, [one.id for one in alarms_in(store)])
        return [each.decision.action for revisions in stored.values() for each in revisions]

    plant.ask("state", value="Stopped")
    reader.until(lambda: reader.signals)
    plant.alarm("Pump", message="pump offline")
    reader.until(lambda: actions() == ["quiet"])
    plant.ask("state", value="Stopped", quality="BadSensorFailure")
    reader.until(lambda: actions() == ["quiet", "alert"])
    plant.ask("state", value="Stopped")
    reader.until(lambda: actions() == ["quiet", "alert", "quiet"])
    reader.disconnect()
    plant.ask("state", value="Running")
    reader.until(lambda: actions() == ["quiet", "alert", "quiet", "alert"])


def test_a_missing_variable_warns_and_has_bad_quality_while_the_alarms_are_read(plant, reading):
    plant.alarm("Pump")
    reader = reading(signals={"a": f"nsu={NAMESPACE};s=Nothing", "b": "nsu=urn:other;i=1"})
    reader.until_open("Pump")
    assert "cannot be read" in reader.warning
    assert {(one.name, one.good) for one in reader.signals} == {("a", False), ("b", False)}


def test_a_notifier_that_gives_no_events_is_refused(plant, reading):
    with pytest.raises(OpcUaError, match="gives no events for i=999999"):
        reading(notifier="i=999999").until_open()


@on_asyncua
def test_with_a_limit_on_silence_a_server_that_only_answers_is_not_heard(plant, reading):
    reader = reading(silent_seconds=60, signals={"state": STATE})
    reader.until(lambda: reader.signals)
    reader.readings.clear()
    reader.until(lambda: len(reader.readings) > 7)
    assert not any(each.heard or each.records for each in reader.readings[1:])
    plant.ask("state", value="Stopped")
    reader.until(lambda: reader.readings[-1].heard)


@on_asyncua
def test_nothing_is_written_and_only_the_refresh_is_called(plant, reading):
    plant.alarm("Pump")
    reader = reading(signals={"state": STATE})
    reader.until_open("Pump")
    reader.disconnect()
    asked = set(plant.ask("asked"))
    assert "ConditionType_ConditionRefresh" in asked
    sessions = {"ActivateSession", "CloseSession", "CreateSession", "CloseSecureChannel"}
    reads = {"GetEndpoints", "Read", "Browse", "Publish", "ConditionType_ConditionRefresh"}
    assert asked <= sessions | reads | {"CreateSubscription", "CreateMonitoredItems"}
