import contextlib
import re

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from tests.streams.sources.kafka.conftest import only
from tests.support.kafka import faults
from tests.support.kafka.rig import Rig, incident, write_lines
from tests.support.kafka.secure import PASSWORD, USER, secure_broker


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    with secure_broker(tmp_path_factory.mktemp("certificates")) as started:
        yield started


@pytest.fixture
def rig(secure, tmp_path, engine):
    with contextlib.closing(Rig(secure.broker.address, "situate.db", tmp_path, engine)) as made:
        yield made


def sasl(secure, mechanism="SCRAM-SHA-512"):
    return {
        "broker": secure.sasl,
        "kafka_ca_file": secure.authority,
        "kafka_sasl_mechanism": mechanism,
        "kafka_username": USER,
        "kafka_password": PASSWORD,
    }


def mutual(secure):
    files = {"kafka_ca_file": secure.authority, "kafka_cert_file": secure.client_key}
    return {"broker": secure.mutual, **files}


@pytest.mark.parametrize("way", ["plain", "SCRAM-SHA-512", "certificate"])
def test_a_worker_signs_in_over_tls_and_logs_no_secret(rig, secure, way):
    settings = mutual(secure) if way == "certificate" else sasl(secure, way)
    worker = rig.worker(faults.log_everything, **settings)
    rig.run("send", write_lines(rig.folder / "one.jsonl", [incident("one")]), **settings)
    rig.drain()
    assert [decision["incident"] for decision in rig.published()] == ["one"]
    worker.stop()
    assert not any(PASSWORD in process.log + process.out for process in rig.processes)


@only("faust")
@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"kafka_password": "not-" + PASSWORD}, "password|credentials"),
        ({"kafka_ca_file": None, "kafka_tls": True}, "certificate verify failed"),
        ({"kafka_ca_file": None}, "wants TLS"),
        ({"kafka_ca_file": "absent.pem"}, "absent.pem"),
        ({"kafka_username": None}, "kafka_username"),
        ({"kafka_sasl_mechanism": None}, "kafka_sasl_mechanism"),
    ],
)
def test_a_wrong_security_setting_is_explained_in_one_line(rig, secure, wrong, reason):
    worker = rig.worker(faults.be_impatient, **sasl(secure) | wrong)
    assert worker.wait() == 2
    [line] = worker.log.splitlines()
    assert re.search(reason, line)
    assert PASSWORD not in line


def test_the_documented_acls_are_enough(rig, secure):
    topics = rig.topics
    grants = [
        *(("TOPIC", name, "READ") for name in (*topics.shared, topics.modes)),
        *(("TOPIC", name, "WRITE") for name in (topics.decisions, topics.rejects)),
        ("GROUP", rig.cluster.group, "READ"),
    ]
    allow = ACLPermissionType.ALLOW
    acls = [
        ACL(f"User:{USER}", "*", ACLOperation[may], allow, ResourcePattern(ResourceType[of], name))
        for of, name, may in grants
    ]
    assert not rig.admin.create_acls(acls)["failed"]
    rig.send([incident("one")])
    worker = rig.worker(**sasl(secure))
    rig.drain()
    assert [decision["incident"] for decision in rig.published()] == ["one"]
    assert f"cannot check the settings of {topics.modes}" in worker.log
