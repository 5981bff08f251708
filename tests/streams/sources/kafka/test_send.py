import contextlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka.partitioner import murmur2
from pydantic import ValidationError

from agent.events import parse_event
from scripts.services import free_port
from situate.settings.kafka import KafkaSettings
from streams.records import read_record
from streams.sources.kafka.cluster import Topics
from streams.sources.kafka.publisher import key_hash
from streams.sources.kafka.sender import route, serialise
from streams.sources.kafka.topics import open_admin
from tests.support.commands import run_situate
from tests.support.kafka import faults
from tests.support.kafka.rig import PARTITIONS, at, incident, incidents, write_lines

pytestmark = pytest.mark.slow

EVERY_KIND = [
    ("incidents", incident("i", fields={"n": 1.0, "tags": ["a", 2, True]}, ongoing=True, key="k")),
    ("incidents", incident(None, mode={"routine": 0.3, "shutdown": 0.7})),
    ("incidents", {"type": "clear", "time": at(1), "key": "k"}),
    ("modes", {"type": "mode", "time": at(0), "mode": "Shutdown", "until": at(9)}),
    ("modes", {"type": "amend", "time": at(1), "change": "m", "until": at(5)}),
    ("modes", {"type": "retract", "change": "m"}),
    ("labels", {"type": "retract", "import": "x"}),
    ("labels", {"type": "label", "incident": "i", "label": "expected", "revision": 0}),
    ("labels", incident(None, type="case", label="attention")),
]


@pytest.fixture
def engine():
    return "direct"


@pytest.mark.parametrize(("topic", "data"), EVERY_KIND)
def test_an_event_goes_to_its_topic_and_arrives_unchanged(topic, data):
    event = parse_event(data)
    assert route(event, Topics.under("situate"))[0] == f"situate.{topic}"
    assert read_record(serialise(event), "topic", 0).event == event


@given(
    st.text(min_size=1),
    st.dictionaries(st.text(), st.text() | st.booleans() | st.integers() | st.floats(), max_size=3),
    st.lists(st.floats(0.01, 1), min_size=1, max_size=4),
)
def test_sending_changes_nothing_that_an_id_is_derived_from(text, fields, weights):
    mode = {f"m{n}": weight / sum(weights) for n, weight in enumerate(weights)}
    if event := read_record(incident(None, text=text, fields=fields, mode=mode), "", 0).event:
        assert read_record(serialise(event), "", 0).event.digest() == event.digest()


@given(st.binary(max_size=40))
def test_decisions_are_partitioned_as_incidents_are(key):
    assert key_hash(key) == murmur2(key) & 0x7FFFFFFF


def test_incidents_are_keyed_by_asset_and_spread_over_the_partitions(rig):
    report = rig.run("send", write_lines(rig.folder / "many.jsonl", incidents("a", 300)))
    assert report == [{"sent": 300, "rejected": 0, "topics": {rig.topics.incidents: 300}}]
    messages = rig.messages(rig.topics.incidents)
    assert all(each.key.decode() == json.loads(each.value)["asset"] for each in messages)
    assert len({each.partition for each in messages}) == PARTITIONS


def test_a_table_is_sent_as_it_was_read_and_a_bad_row_stops_nothing(rig):
    rows = [
        "time;asset;text",
        "01/02/2026 10:00;p1;leak",
        "never;p1;hum",
        "02/02/2026 10:00;p1;hot",
    ]
    (rig.folder / "log.csv").write_text("\n".join(rows))
    command = rig.spawn("send", "log.csv", "--day-first", "--timezone", "Europe/Oslo")
    assert command.wait() == 1
    assert re.search(r"log\.csv\D+3\b.*never", command.log)
    times = [each["time"] for each in rig.published(rig.topics.incidents)]
    assert times == ["2026-02-01T09:00:00Z", "2026-02-02T09:00:00Z"]


def test_standard_input_is_sent_and_no_store_is_made(rig):
    done = run_situate(
        "send",
        "-",
        cwd=rig.folder,
        stdin=json.dumps(incident("a")),
        **rig.settings | {"db": "x.db"},
    )
    assert done.returncode == 0, done.stderr
    assert [each["id"] for each in rig.published(rig.topics.incidents)] == ["a"]
    assert not (rig.folder / "x.db").exists()


def test_a_delivery_that_the_broker_refuses_is_not_called_sent(rig):
    with contextlib.closing(open_admin(rig.cluster)) as admin:
        admin.create_topics({rig.topics.incidents: {"configs": {"max.message.bytes": "1000"}}})
    command = rig.spawn(
        "send", write_lines(rig.folder / "a.jsonl", [incident("a", text="x" * 5000)])
    )
    assert command.wait() == 2
    assert "MessageSizeTooLarge" in command.log
    assert not command.out


def test_an_unreachable_broker_is_named(rig):
    address = f"127.0.0.1:{free_port()}"
    path = write_lines(rig.folder / "a.jsonl", [incident("a")])
    command = rig.spawn("send", path, "--broker", address, fault=faults.be_impatient)
    assert command.wait() == 2
    assert f"{address}: connection refused" in command.log


@pytest.mark.parametrize("given", ["", "a:0", "a:99999", "a:b", "kafka://a:9092", "a:1,,b:2"])
def test_what_is_no_broker_address_is_refused(given):
    with pytest.raises(ValidationError, match="HOST:PORT"):
        KafkaSettings(broker=given)


def test_brokers_may_be_a_list_and_may_leave_out_the_port():
    assert KafkaSettings(broker=["a", " [::1]:9093"]).broker == "a:9092,[::1]:9093"
