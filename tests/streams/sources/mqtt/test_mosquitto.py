"""Against a real broker, no accepted message is lost or doubled."""

import gc
import json
import subprocess
import threading
import time
from collections import Counter
from itertools import takewhile
from pathlib import Path

import pytest

from agent.errors import SituateError
from scripts.mosquitto import DURABLE
from tests.support.commands import SITUATE, environment
from tests.support.live import ASSET, at, incident, mode, on_both, send
from tests.support.mqtt import drained, publish
from tests.support.programs import program
from tests.support.services import wait_until
from tests.support.sources import (
    rejected,
    step_until,
    texts,
)

PROTOCOLS = ("3.1.1", "5")
each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


@each_protocol
def test_what_is_published_while_situate_is_away_arrives_once(connect, broker, store, protocol):
    broker.start()
    connect(protocol=protocol).close()
    publish(broker, "plant1/p7", "tripped", b"{bad", "tripped", incident("a"))
    assert drained(connect(protocol=protocol), broker, store) == ["tripped"] * 2 + ["pump offline"]
    assert [one.cause for one in rejected(store)] == ["bad_json"]


@on_both
@each_protocol
def test_a_message_committed_but_not_acknowledged_is_no_second_incident(
    connect, broker, store, protocol
):
    broker.start()
    reader = connect(protocol=protocol)
    publish(broker, "plant1/p7", "tripped")
    step_until(reader, lambda: texts(store))  # It would acknowledge in its next step.
    connect(protocol=protocol).step()
    reader = connect(protocol=protocol)
    publish(broker, "plant1/p7", "tripped")
    assert drained(reader, broker, store) == ["tripped", "tripped"]


def test_a_message_whose_commit_fails_comes_again(connect, broker, live, monkeypatch):
    broker.start()
    reader = connect()
    publish(broker, "plant1/p7", "tripped")
    with monkeypatch.context() as patched:
        patched.setattr(live, "take", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            step_until(reader, lambda: False)
    assert drained(reader, broker, live.store) == ["tripped"]


@each_protocol
def test_a_retained_message_is_taken_once(connect, broker, store, protocol):
    broker.start()
    publish(broker, "plant1/p7", "standing", retain=True)
    reader = connect(protocol=protocol)
    publish(broker, "plant1/p8", "kept", retain=True)
    publish(broker, "plant1/p8", "not kept")
    publish(broker, "plant1/p9", b"{bad", retain=True)
    assert drained(reader, broker, store) == ["standing", "kept", "not kept"]
    reader.close()
    publish(broker, "plant1/p7", "missed at QoS 0", retain=True, qos=0)
    for _ in range(2):
        expected = ["standing", "kept", "not kept", "missed at QoS 0"]
        assert drained(connect(protocol=protocol), broker, store) == expected
    assert len(rejected(store)) == 1


def test_a_retained_mode_does_not_undo_what_a_person_did_since(connect, broker, live):
    broker.start()
    change = {"type": "mode", "mode": "shutdown", "scope": "plant1/unit2"}
    publish(broker, "plant1/mode", change, retain=True)
    topics = [{"topic": "plant1/mode", "types": "mode", "scope": "plant1"}, "plant1/#"]
    drained(connect(topics=topics), broker, live.store)
    assert live.timeline().in_force(ASSET, live.now()).change.mode == "shutdown"
    send(live, mode("startup"))
    drained(connect(topics=topics), broker, live.store)
    assert live.timeline().in_force(ASSET, live.now()).change.mode == "startup"


def test_a_broker_that_has_lost_the_session_is_a_gap(connect, broker, store):
    broker.start()
    reader = connect()
    broker.kill()
    with pytest.raises(SituateError, match="connection was lost"):
        step_until(reader, lambda: False)
    with pytest.raises(SituateError, match="cannot connect"):
        reader.step()
    broker.start()
    assert drained(connect(), broker, store) == [
        "Situate's source plant has a gap, so alarms may have been missed"
    ]


def test_what_a_broker_sent_just_before_it_crashed_is_still_read(connect, broker, store):
    broker.start()
    reader = connect()
    publish(broker, "plant1/p7", "first")
    step_until(reader, lambda: texts(store))
    publish(broker, "plant1/p7", "second", "third")
    publish(broker, "elsewhere", "by now it has sent those")
    broker.kill()
    with pytest.raises(SituateError, match="connection was lost"):
        step_until(reader, lambda: False)
    assert texts(store) == ["first", "second", "third"]


def test_a_topic_taken_out_of_the_settings_is_no_longer_sent(connect, broker, store):
    broker.start()
    connect(topics=["plant1/#", "old/#"])
    reader = connect()
    publish(broker, "old/p7", "unwanted")
    assert (drained(reader, broker, store), rejected(store)) == ([], [])


@pytest.fixture
def secure(broker, tmp_path):
    for name in ("server", "stranger"):
        request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
        files = f"-keyout {name}.key -out {name}.pem -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [program("openssl"), *request.split(), *files.split()], capture_output=True, check=True
        )
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", "users", "ana", "s3cret"], check=True)
    return broker.start(
        f"password_file {tmp_path}/users",
        f"cafile {tmp_path}/server.pem",
        f"certfile {tmp_path}/server.pem",
        f"keyfile {tmp_path}/server.key",
        "require_certificate true",
    )


@pytest.mark.filterwarnings("ignore:unclosed <ssl")  # paho does not close a refused socket.
@each_protocol
def test_tls_a_client_certificate_and_a_password_are_used(connect, secure, store, protocol):
    good = {"url": secure.url.replace("mqtt", "mqtts"), "protocol": protocol, "username": "ana"}
    good |= {"password": "s3cret", "ca_file": "server.pem"}
    good |= {"cert_file": "server.pem", "key_file": "server.key"}
    no_certificate = {"cert_file": None, "key_file": None}
    for change, message in (
        ({"password": "wrong"}, "refused the connection: Not authorized"),
        ({"ca_file": "stranger.pem"}, "certificate is refused"),
        (no_certificate, "a client certificate|cannot connect"),
        (no_certificate | {"url": secure.url, "ca_file": None}, "whether it wants TLS"),
    ):
        with pytest.raises(SituateError, match=message):
            connect(**good | change)
    gc.collect()
    reader = connect(**good)
    options = {"auth": {"username": "ana", "password": "s3cret"}}
    options["tls"] = {"ca_certs": "server.pem", "certfile": "server.pem", "keyfile": "server.key"}
    publish(secure, "plant1/p7", *["long " * 9_000] * 3, **options)
    assert len(drained(reader, secure, store, **options)) == 3


class Load(threading.Thread):
    """Publishes one message after another, and notes which of them the broker has accepted.

    One that was not answered is never sent again, since only its sender could tell the two apart.
    """

    def __init__(self, broker):
        super().__init__(daemon=True)
        self.broker, self.accepted, self.done = broker, [], False
        self.failed_after = None

    def run(self):
        from paho.mqtt.client import CallbackAPIVersion, Client

        number, client = 0, None
        while not self.done:
            try:
                if client is None:
                    client = Client(CallbackAPIVersion.VERSION2)
                    client.connect("127.0.0.1", self.broker.port)
                text = f"alarm {(number := number + 1)}."
                payload = text if number % 2 else json.dumps({"text": text, "time": at()})
                topic = f"{PROTOCOLS[number // 2 % 2]}/p{number % 7}"
                sent = client.publish(topic, payload, 1, retain=number % 5 == 0)
                while not sent.is_published():
                    if client.loop(1):
                        raise ConnectionError
                self.accepted.append(text)
                time.sleep(0.004)
            except (OSError, RuntimeError):
                client, self.failed_after = None, len(self.accepted)
                time.sleep(0.05)
        if client:
            client.disconnect()


def test_killing_the_broker_and_situate_under_load_loses_and_doubles_nothing(broker, files, db):
    store, load, servers, unsaved = files.store, Load(broker.start(*DURABLE)), [], set()
    section = '[[mqtt]]\nname = "v{0}"\nurl = "{1}"\nprotocol = "{0}"\ntopics = ["{0}/#"]\n'
    Path("situate.toml").write_text("".join(section.format(v, broker.url) for v in PROTOCOLS))

    def serve():
        servers.append(subprocess.Popen([*SITUATE, "serve"], env=environment(db=db, port=0)))

    def more_arrive():
        before = len(texts(store))
        wait_until(lambda: len(texts(store)) > before + 60, "more alarms")

    def crash_broker():
        """Mosquitto accepts messages before it saves them, so its own crash can lose a few."""
        broker.kill()
        wait_until(lambda: load.failed_after == len(load.accepted), "the publisher to notice")
        saved = (broker.folder / "mosquitto.db").read_bytes()
        unsaved.update(takewhile(lambda text: text.encode() not in saved, load.accepted[::-1]))
        broker.start()

    try:
        serve()
        for protocol in PROTOCOLS:
            publish(broker, f"{protocol}/ready", f"ready {protocol}", retain=True)
        wait_until(lambda: len(texts(store)) == 2, "the subscriptions")
        load.start()
        serve()
        more_arrive()
        crash_broker()
        more_arrive()
        broker.stop()
        broker.start()
        more_arrive()
        servers[0].kill()
        crash_broker()
        more_arrive()
        load.done = True
        load.join()
        wait_until(lambda: set(load.accepted[-4:]) <= set(texts(store)), "the last alarms")
    finally:
        load.done = True
        for server in servers:
            server.kill()
            server.wait()
    taken = Counter(texts(store))
    assert set(load.accepted) - set(taken) <= unsaved
    assert [text for text, count in taken.items() if count > 1 and "alarm " in text] == []
