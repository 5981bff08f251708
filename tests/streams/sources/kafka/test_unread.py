"""A record that a worker cannot use is told, and its timestamp settles the repeated hour."""

import json
from datetime import UTC, datetime

from tests.support.sources import UNREAD


def test_bad_records_are_one_published_incident_for_their_topic(rig):
    topic, producer = rig.topics.incidents, rig.producer()
    for raw in (b"pump tripped", b"{", b'{"message": "fire detected"}'):
        producer.send(topic, raw, partition=0).get()
    for hour in (0, 1):
        event = {"id": f"h{hour}", "time": "2025-10-26T02:30", "asset": "a", "text": "tripped"}
        sent = datetime(2025, 10, 26, hour, 31, tzinfo=UTC).timestamp()
        producer.send(topic, json.dumps(event).encode(), timestamp_ms=int(sent * 1000)).get()
        rig.sent.add(event["id"])
    rig.worker(timezone="Europe/Berlin")
    times = sorted(each["time"] for each in rig.assert_whole())
    assert times == ["2025-10-26T00:30:00Z", "2025-10-26T01:30:00Z"]
    last = [each for each in rig.published() if each["text"].startswith(UNREAD)][-1]
    assert (last["asset"], last["action"]) == (f"situate/sources/kafka/{topic}", "review")
    assert "fire detected" in last["text"]
