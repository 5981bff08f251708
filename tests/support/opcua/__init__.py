"""A simulated plant on either of two real OPC UA servers, and a reader that a test steps."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from asyncua.crypto import cert_gen
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID
from sqlalchemy import select

from scripts.node_opcua import fetch_node_opcua, program
from scripts.services import free_port
from situate.settings.files import FileSettings
from situate.settings.opcua import OpcUaServer
from store.db.schema import incidents, ongoing
from streams.runtime.reading import SourceReader
from streams.sources.opcua import trust
from streams.sources.opcua.access import Access

HERE = Path(__file__).parent
NAMESPACE = "urn:test:plant"
STATE = f"nsu={NAMESPACE};s=Unit2.State"
USER, PASSWORD = "reader", "a sécret"


def make_certificate(uri, days=30):
    key = cert_gen.generate_private_key()
    names = [x509.UniformResourceIdentifier(uri), x509.DNSName("127.0.0.1")]
    uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    return cert_gen.generate_self_signed_app_certificate(key, "test", {}, names, uses, days), key


class Plant:
    def __init__(self, folder, kind):
        self.folder, self.kind, self.port = folder, kind, free_port()
        self.url = f"opc.tcp://127.0.0.1:{self.port}"
        self.process, self._lock = None, threading.RLock()
        self.certificate, key = make_certificate("urn:test:server")
        (folder / "server.pem").write_bytes(self.certificate.public_bytes(Encoding.PEM))
        (folder / "key.pem").write_bytes(cert_gen.dump_private_key_as_pem(key))

    def start(self, active=(), namespaces=()):
        """The plant's own namespace comes after `namespaces`, which so change its index."""
        options = {"port": self.port, "folder": str(self.folder), "uri": "urn:test:server"}
        options |= {"active": list(active), "namespaces": [*namespaces, NAMESPACE]}
        options["users"] = {USER: PASSWORD}
        command, environment = [sys.executable, HERE / "asyncua_plant.py"], dict(os.environ)
        if self.kind == "node-opcua":
            command = [program("node"), HERE / "node_plant.js"]
            environment |= {"NODE_PATH": fetch_node_opcua(), "XDG_CONFIG_HOME": self.folder}
        with self._lock, (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*command, json.dumps(options)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                text=True,
            )
            self._answer()

    def kill(self):
        with self._lock:
            if self.process:
                self.process.kill()
                self.process.communicate()
                self.process = None

    def ask(self, command, **given):
        """While the plant is down, a command is dropped."""
        with self._lock:
            if self.process is None:
                return None
            print(json.dumps({"command": command, **given}), file=self.process.stdin, flush=True)
            return self._answer()

    def alarm(self, name, active=True, **more):
        self.ask("alarm", name=name, active=active, **more)

    def calm(self):
        for name in self.ask("retained"):
            self.alarm(name, False)
        self.ask("state", value="Running")
        if self.kind == "asyncua":
            self.ask("behave")

    def _answer(self):
        for line in self.process.stdout:
            if line.startswith("answer "):
                return json.loads(line.removeprefix("answer "))
        raise AssertionError(f"{self.kind} stopped:\n{(self.folder / 'log').read_text()[-3000:]}")


def exchange_certificates(plant):
    access = Access(url=plant.url)
    trust.trust(access, plant.certificate)
    plant.ask("trust", file=str(trust.own_identity(access).cert_file.absolute()))


def alarms_in(store):
    """Each of the plant's incidents, oldest first, with the time of its clear."""
    query = select(incidents, ongoing.c.cleared_at).where(incidents.c.key.startswith("opcua/"))
    query = query.join(ongoing, ongoing.c.incident == incidents.c.number)
    with store.read() as connection:
        return connection.execute(query.order_by(incidents.c.number)).all()


def open_in(store):
    """The name of each alarm with an open incident, once for each such incident."""
    return sorted(one.asset.rpartition(".")[2] for one in alarms_in(store) if not one.cleared_at)


class Reader:
    """Reads a source on the test's own thread, and keeps what it gave."""

    def __init__(self, processor, **settings):
        given = OpcUaServer(**{"name": "dcs", "security": "none"} | settings)
        self.store, self.readings = processor.store, []
        self._source = given.build(FileSettings(), self.store)
        self.kind, self.address = self._source.kind, self._source.address
        self._reader = SourceReader(processor, self, given.watched)

    def read(self, memory):
        readings = self._source.read(memory)
        try:
            for reading in readings:
                self.readings.append(reading)
                yield reading
        finally:
            readings.close()

    def until(self, condition):
        deadline = time.monotonic() + 60
        self._reader.step()
        while not condition():
            assert time.monotonic() < deadline, (open_in(self.store), self.readings[-1])
            self._reader.step()

    def until_open(self, *names):
        self.until(lambda: open_in(self.store) == sorted(names))

    @property
    def warning(self):
        return self.readings[-1].warning or ""

    @property
    def signals(self):
        events = (record.event for reading in self.readings for record in reading.records)
        return [event for event in events if event.type == "signal"]

    def disconnect(self):
        self._reader.close()
