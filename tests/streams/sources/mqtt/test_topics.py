"""Topics map to assets, and payloads to events. None of this needs a broker."""

import sys
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import SituateError
from situate.service import Service
from situate.settings import load_settings
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.mqtt.payloads import Payloads
from streams.sources.mqtt.repeats import CONFIRMED_SECONDS, Message, Repeats
from streams.sources.mqtt.topics import Subscription, covers, filters_of

NOW = datetime(2026, 3, 2, 10, 15, tzinfo=UTC)
FILTERS = st.tuples(st.lists(st.sampled_from("ab+"), min_size=1, max_size=2), st.booleans()).map(
    lambda drawn: "/".join(drawn[0] + ["#"] * drawn[1])
)
TOPICS = st.lists(st.sampled_from("ab"), min_size=1, max_size=3)


def read(payload, topic="site/u2/p7", **section):
    subscription = Subscription(**{"topic": "site/{unit}/{tag}"} | section)
    payloads = Payloads("plant", [subscription], FileMapping(timezone="Europe/Berlin"))
    return payloads.read(topic, payload, 1, NOW)[1]


@pytest.mark.parametrize(
    ("payload", "text"),
    [(b"pump tripped\n", "pump tripped"), (b'"quoted"', "quoted"), (b"[HI] level", "[HI] level")],
)
def test_a_plain_payload_is_an_incident_on_its_topic_dated_on_arrival(payload, text):
    [event] = (record.event for record in read(payload))
    assert (event.asset, event.text, event.time) == ("site/u2/p7", text, NOW)


def test_a_json_payload_is_mapped_as_a_file_is():
    payload = b'{"meta": {"at": "2026-03-02 09:00"}, "msg": "level high", "prio": 2}'
    [record] = read(payload, asset="plant1/{unit}", columns={"time": "meta.at", "text": "msg"})
    assert (record.event.asset, record.event.fields) == ("plant1/u2", {"prio": 2})
    assert record.event.time == datetime(2026, 3, 2, 8, tzinfo=UTC)


def test_each_object_of_an_array_is_an_event_and_may_name_its_own_asset():
    records = read(b'[{"text": "a", "asset": "b"}, {"type": "mode", "mode": "shutdown"}]')
    assert (records[0].event.asset, records[1].event.type) == ("b", "mode")


def test_a_plain_payload_can_be_the_state_of_an_alarm():
    section = {"columns": {"state": "payload"}, "defaults": {"key": "{tag}", "text": "{tag} high"}}
    on, off = (read(payload, **section)[0].event for payload in (b"ON", b"0"))
    assert (on.text, on.ongoing, off.type, off.key, off.asset) == (
        "p7 high", True, "clear", "p7", on.asset,
    )  # fmt: skip


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b'{"text": "cut', "bad_json"),
        (b'[{"text": "cut', "bad_json"),
        (b"\xff\xfe", "bad_encoding"),
        (b" ", "empty"),
        (b"x" * 2_000_000, "too_large"),
        (b'{"text": "a", "time": "soon"}', "invalid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_payload_is_a_reject_that_names_its_topic(payload, cause):
    [record] = read(payload)
    assert (record.problem.cause, record.source) == (cause, "plant site/u2/p7")


@given(st.binary(max_size=30) | st.text('[]{}":,a1 \\', max_size=30).map(str.encode))
def test_every_payload_gives_a_record(payload):
    assert all(record.event or record.problem for record in read(payload))
    assert read(payload)


@given(st.lists(FILTERS, min_size=1, max_size=3), TOPICS)
def test_a_wanted_topic_is_subscribed_to_and_a_covered_filter_is_not(wanted, topic):
    filters = filters_of([Subscription(topic=one) for one in wanted])
    assert filters_of([Subscription(topic=one) for one in [*wanted, "#"]]) == ["#"]
    matches = pytest.importorskip("paho.mqtt.client").topic_matches_sub
    is_wanted = any(matches(one, "/".join(topic)) for one in wanted)
    assert any(covers(one.split("/"), topic) for one in filters) == is_wanted


def delivery(packet, duplicate):
    return Message("a", b"tripped", 1, packet, duplicate, False)


def test_only_a_delivery_that_may_be_unacknowledged_is_taken_for_a_repeat():
    first = Repeats({}, 0, resumed=False)
    assert [first.is_redelivered(delivery(n, False)) for n in (1, 2)] == [False, False]
    memory = first.changes(2, 0)

    def repeats(*deliveries, resumed=True):
        again = Repeats(memory, 0, resumed=resumed)
        return [again.is_redelivered(delivery(*one)) for one in deliveries]

    assert repeats((1, True), (2, False), (3, True), (1, True)) == [True, True, False, False]
    assert repeats((1, False), (2, False)) == [False, False]
    assert repeats((1, True), resumed=False) == [False]
    assert first.changes(2, CONFIRMED_SECONDS + 1) == dict.fromkeys(memory)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"url": "mqtt://ana:secret@127.0.0.1"}, "no user or password"),
        ({"url": "http://127.0.0.1"}, "must be like mqtt://"),
        ({"topics": []}, "at least one topic"),
        ({"topics": ["a/#/b"]}, "# the last"),
        ({"topics": [{"topic": "a/+", "asset": "{unit}"}]}, "{unit} is not a level"),
        ({"topics": ["spBv1.0/#"]}, "Sparkplug B is binary"),
        ({"topics": [{"topic": "a", "types": ["modes"]}]}, "'modes' is not one of"),
        ({"topics": [{"topic": "a", "scope": "{unit}"}]}, "{unit} is not a level"),
        ({"ca_file": "ca.pem"}, "mqtts://"),
        ({"url": "mqtts://127.0.0.1", "ca_file": "ca.pem"}, "ca.pem cannot be read"),
        ({"password": "secret"}, "needs a username"),
        ({"username": "ana", "password_env": "secret"}, "is not set"),
        ({"name": "log"}, "2 sources are called 'log'"),
    ],
)
def test_settings_that_cannot_work_are_refused_without_showing_a_password(change, message):
    section = {"name": "plant", "url": "mqtt://127.0.0.1", "topics": ["a"]} | change
    with pytest.raises(SituateError, match=message) as refused:
        Service(load_settings(mqtt=[section], follow=[{"name": "log", "path": "a.csv"}]))
    assert "secret" not in str(refused.value)


def test_a_missing_extra_is_named_with_the_command_that_installs_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "streams.sources.mqtt.connection", raising=False)
    monkeypatch.setitem(sys.modules, "paho.mqtt.client", None)
    settings = load_settings(mqtt=[{"name": "plant", "url": "mqtt://127.0.0.1", "topics": ["a"]}])
    with pytest.raises(SituateError, match=r'needs the mqtt extra.*pip install "\.\[mqtt\]"'):
        Service(settings)
