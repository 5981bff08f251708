import asyncio
import contextlib
import json

from aiokafka import AIOKafkaProducer

from agent.limits import RECORD_BYTES, TEXT_CHARACTERS
from scripts.services import free_port
from streams.sources.kafka.topics import open_admin
from tests.streams.sources.kafka.conftest import only
from tests.support.kafka.rig import at, incident, metric

BAD = {
    "bad_json": b'{"time": ',
    "empty": b"",
    "tombstone": None,
    "bad_encoding": b'{"text": "\xff\xfe"}',
    "too_large": json.dumps(incident("big", text="x" * 2 * RECORD_BYTES)).encode(),
    "invalid": b'{"text": "no time, no asset"}',
}


def value(event):
    return json.dumps(event).encode()


def test_bad_records_are_rejected_with_cause_and_offset_and_the_partition_moves_on(rig):
    topic, room = rig.topics.incidents, 4 * RECORD_BYTES
    with contextlib.closing(open_admin(rig.cluster)) as admin:
        admin.create_topics({topic: {"configs": {"max.message.bytes": str(room)}}})
    producer, expected = rig.producer(max_request_size=room), []
    for cause, raw in BAD.items():
        sent = producer.send(topic, raw, b"\xff not text", partition=0).get()
        expected.append((cause, f"{topic}/0", sent.offset))
        producer.send(topic, value(incident(f"after-{cause}")), partition=0).get()
        rig.sent.add(f"after-{cause}")
    rig.worker()
    rig.assert_whole()
    rejects = {(r["cause"], r["source"], r["position"]): r["message"] for r in rig.rejects()}
    assert list(rejects) == expected
    assert all(rejects.values())


@only("direct")
def test_the_largest_incident_and_the_most_awkward_reject_fit_on_their_topics(rig):
    producer = rig.producer()
    longest = incident("longest", text="\x01" * TEXT_CHARACTERS)  # six bytes each in JSON
    for raw in (value(longest), b"\x01" * 1_000_000, value(incident("nul", text="a\0b \ud800"))):
        producer.send(rig.topics.incidents, raw).get()
    rig.sent |= {"longest", "nul"}
    rig.worker()
    rig.assert_whole()
    assert {reject["cause"] for reject in rig.rejects()} == {"bad_json"}


def test_compressed_records_are_read(rig):
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        asyncio.run(send_compressed(rig, codec))
        rig.sent.add(codec)
    rig.worker()
    assert {each["mode"] for each in rig.assert_whole()} == {"gzip", "snappy", "lz4", "zstd"}


async def send_compressed(rig, codec):
    assert rig.admin
    async with AIOKafkaProducer(**rig.cluster.options(), compression_type=codec) as producer:
        change = {"type": "mode", "time": at(0), "scope": codec, "mode": codec}
        await producer.send_and_wait(rig.topics.modes, value(change))
        await producer.send_and_wait(rig.topics.incidents, value(incident(codec, asset=codec)))


def test_transactions_leave_no_lag_and_an_aborted_one_counts_for_nothing(rig):
    producer, port = rig.producer(transactional_id=rig.cluster.group), free_port()
    producer.init_transactions()
    for name in ("first", "aborted", "last"):
        producer.begin_transaction()
        producer.send(rig.topics.incidents, value(incident(name)), partition=0).get()
        if name == "aborted":
            shutdown = {"type": "mode", "time": at(-60), "mode": "shutdown"}
            producer.send(rig.topics.modes, value(shutdown)).get()
        (producer.abort_transaction if name == "aborted" else producer.commit_transaction)()
    rig.sent |= {"first", "last"}
    rig.worker(metrics_port=port)
    rig.wait_for_modes()
    assert {each["mode"] for each in rig.assert_whole()} == {"routine"}
    rig.wait(lambda: metric(port, "situate_consumer_lag_records") == 0, "the lag to show as 0")
