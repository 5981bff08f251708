"""What a real broker retains is the present state, and what it drops is a gap."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from agent.modes.signal_rules import ModeRule, ModeRules
from store.db.schema import decisions, incidents, seals
from streams.sources.mqtt.losses import Numbering
from streams.sources.mqtt.repeats import Message
from tests.support.live import ASSET, at, clear, send
from tests.support.mqtt import drained, publish
from tests.support.sources import rejected, still_open, stored, texts, unread

GAP = "Situate's source plant has a gap, so alarms may have been missed"
CONTACT, STATE = "plant1/unit2/contacts/LAH", "plant1/unit2/state"
TOPICS = [
    {
        "topic": "plant1/{unit}/contacts/{tag}",
        "asset": "plant1/{unit}",
        "columns": {"state": "payload"},
        "state_values": {"ON": "standing"},
        "defaults": {"key": "{tag}", "text": "{tag} tripped"},
    },
    {"topic": "plant1/{unit}/state", "signal": "plant1/{unit}/state"},
    "plant1/#",
]
each_protocol = pytest.mark.parametrize("protocol", ["3.1.1", "5"])


class Plant:
    def __init__(self, connect, broker, live):
        self._connect, self.broker, self.live, self.store = connect, broker, live, live.store
        modes = {"Stopped": "shutdown"}
        rule = ModeRule(signal="plant1/{u}/state", scope="plant1/{u}", modes=modes)
        live.mode_rules = ModeRules([rule])

    def restart(self, **given):
        self.reader = self._connect(topics=TOPICS, **given)
        return self.caught_up()

    def caught_up(self):
        for _ in range(2):
            self.reader.step()
        return drained(self.reader, self.broker, self.store)

    def say(self, contact, state, **options):
        publish(self.broker, CONTACT, contact, **options)
        publish(self.broker, STATE, state, **options)

    def state(self):
        """Return whether the contact is open, and whether the unit is in shutdown."""
        shutdown = self.live.timeline().in_force(ASSET, self.live.now())
        return "LAH tripped" in still_open(self.store), bool(shutdown)

    def clear_by_hand(self):
        ids = [id for id, text in stored(self.store, "id", "text") if text == "LAH tripped"]
        send(self.live, clear(ids[-1]) | {"by": "ana"})


@pytest.fixture
def plant(connect, broker, live):
    broker.start("max_queued_messages 5")
    return Plant(connect, broker, live)


@pytest.mark.parametrize("lost", ["at QoS 0", "from a full queue"])
@pytest.mark.parametrize("is_on", [True, False])
def test_a_retained_state_that_came_back_unseen_is_taken(plant, lost, is_on):
    states = [("ON", "Running"), ("OFF", "Stopped")][:: 1 if is_on else -1]
    plant.restart()
    for state in states:
        plant.say(*state, retain=True)
        plant.caught_up()
    assert plant.state() == (not is_on, is_on)
    plant.reader.close()
    publish(plant.broker, "plant1/noise", *["noise"] * (1 if "QoS" in lost else 9))
    plant.say(*states[0], retain=True, qos=0 if "QoS" in lost else 1)
    plant.restart()
    assert plant.state() == (is_on, not is_on)


@pytest.mark.parametrize("retained", [("ON", "Running"), ("OFF", "Stopped")])
def test_a_retained_state_that_may_be_out_of_date_counts_only_if_it_is_louder(plant, retained):
    plant.say(*retained, retain=True)
    plant.restart()
    plant.say(*(("OFF", "Stopped") if "ON" in retained else ("ON", "Running")))
    plant.caught_up()
    plant.restart()
    assert plant.state() == (True, False)


def test_a_contact_that_was_cleared_by_hand_reopens_while_it_is_on(plant):
    publish(plant.broker, CONTACT, "ON", retain=True)
    plant.restart()
    plant.clear_by_hand()
    assert plant.state() == (False, False)
    publish(plant.broker, CONTACT, "ON", "ON")
    assert (plant.caught_up(), plant.state()) == (["LAH tripped"] * 2, (True, False))
    plant.clear_by_hand()
    plant.restart()
    assert (plant.restart(), plant.state()) == (["LAH tripped"] * 3, (True, False))
    publish(plant.broker, CONTACT, "ON", "OFF")
    assert (len(plant.caught_up()), plant.state()) == (3, (False, False))


def test_an_old_retained_alarm_is_history_at_first_sight_only(plant):
    months = 22 * 30 * 86_400
    publish(plant.broker, "plant1/a", {"text": "old", "time": at(-months)}, retain=True)
    publish(plant.broker, "plant1/b", {"text": "recent", "time": at(-600)}, retain=True)
    plant.restart()
    plant.reader.close()
    late = {"text": "slow clock", "time": at(-months)}
    publish(plant.broker, "plant1/c", late, retain=True, qos=0)
    plant.restart()
    query = select(incidents.c.text, seals.c.live).select_from(decisions)
    query = query.join(seals, seals.c.number == decisions.c.seal)
    query = query.join(incidents, incidents.c.number == decisions.c.incident)
    with plant.store.read() as connection:
        live = dict(connection.execute(query).all())
    assert [live[text] for text in ("old", "recent", "slow clock")] == [False, True, True]


def test_an_empty_retained_payload_takes_back_what_the_topic_said(plant):
    topics = [CONTACT, STATE, "plant1/fan", "plant1/door", "plant1/one-off"]
    plant.say("ON", "Stopped", retain=True)
    publish(plant.broker, topics[2], {"text": "hot", "key": "T", "ongoing": True}, retain=True)
    publish(plant.broker, topics[3], {"text": "ajar", "ongoing": True}, retain=True)
    plant.restart()
    assert (still_open(plant.store), plant.state()[1]) == (["LAH tripped", "ajar", "hot"], True)
    plant.reader.close()
    for topic in topics:
        publish(plant.broker, topic, b"", retain=True)
    plant.restart()
    [left] = still_open(plant.store)
    assert left.startswith(f"The signal {STATE} is of bad quality")
    assert (plant.state(), rejected(plant.store)) == ((False, False), [])
    publish(plant.broker, CONTACT, b"", "ON", b"", "ON", retain=True)
    plant.caught_up()
    assert still_open(plant.store).count("LAH tripped") == 1


@each_protocol
@pytest.mark.parametrize("sent", [4, 40])
def test_messages_dropped_from_a_full_queue_are_a_gap_though_no_other_follows(
    plant, connect, protocol, sent
):
    plant.restart(protocol=protocol)
    plant.reader.step()
    plant.reader.close()
    publish(plant.broker, "plant1/p7", *["tripped"] * sent)
    reader = connect(topics=TOPICS, protocol=protocol)
    for _ in range(6):
        reader.step()
    found = texts(plant.store)
    assert (found.count("tripped"), found.count(GAP)) == ((4, 0) if sent == 4 else (5, 1))
    assert rejected(plant.store) == []


@each_protocol
def test_filters_that_overlap_make_no_gap(connect, broker, store, protocol):
    broker.start()
    reader = connect(topics=["plant1/#", "+/p7"], protocol=protocol)
    publish(broker, "plant1/p8", "a", "b")
    publish(broker, "plant1/p7", "c", "d")
    assert set(drained(reader, broker, store)) == set("abcd")


@pytest.mark.parametrize(
    ("last", "packets", "gaps"),
    [
        (65_534, [65_535, 1, 2], []),
        (100, [101, 102, 50_000, 50_001], [50_000]),
        (100, [140, 141], [140]),
        (100, [90, 91, 92], []),
        (40_000, [1, 2, 3], []),
        (0, [1, 2, 3, 1, 2, 4, 5, 9], []),
    ],
    ids=["wraps", "long outage", "at the end", "sent again", "counts afresh", "reuses numbers"],
)
def test_only_a_skipped_number_is_a_loss(last, packets, gaps):
    numbering = Numbering({"packet": [last, True]}, resumed=True, usable=True)
    assert [n for n in packets if numbering.skips(Message("a", b"x", 1, n, False, False))] == gaps


def test_a_devices_usual_payloads_are_alarms_and_others_raise_one_incident(connect, broker, store):
    broker.start()
    reader = connect(topics=["#"])
    today = datetime.now(UTC)
    usual = [{"message": "a", "level": 3}, {"text": "b", "type": "alarm"}]
    dated = [{"text": "c", "time": f"{today:{o}/%Y %H:%M}"} for o in ("%d/%m", "%m/%d")]
    publish(broker, "plant1/p7", *usual, *dated, "Öl low".encode("cp1252"), {"code": 7})
    publish(broker, "spBv1.0/site/DDATA/edge", b"\x08\x01\x12\x04oil")
    assert drained(reader, broker, store) == ["a", "b", "c"]
    assert [one for (one,) in stored(store, "fields")[:2]] == ['{"level":3}', '{"type":"alarm"}']
    assert unread(store) == ["plant: \ufffdl low"]
    first, _, last = (one.message for one in rejected(store))
    assert ("set the topic's encoding" in first, "Sparkplug B" in last) == (True, True)


@pytest.mark.parametrize(("count", "words"), [(349_000, "limit of 10,000"), (9_000, "9,000 of")])
def test_an_array_of_empty_objects_is_one_reject(connect, broker, store, count, words):
    broker.start()
    reader = connect()
    publish(broker, "plant1/p7", '[{"text":"good"}' + ",{}" * count + "]")
    assert drained(reader, broker, store) == ([] if count > 10_000 else ["good"])
    [reject] = rejected(store)
    assert words in reject.message
    assert len(unread(store)[0]) < 600
