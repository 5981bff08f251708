"""No container is run here: the file is validated, and its commands are run natively."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import httpx
import pytest

from scripts.services import KAFKA_VERSION, Kafka, free_port
from situate.settings import SETTINGS_FILE
from streams.sources.opcua.access import Access
from tests.support.commands import ROOT, SITUATE, environment
from tests.support.kafka.rig import Rig, incident
from tests.support.services import running, wait_until

SECRET = "0123456789abcdef"
SECRETS = {
    "POSTGRES_PASSWORD": "p@ss/word",
    "GRAFANA_PASSWORD": "other",
    "SITUATE_TOKENS": f"admin:operate:{SECRET}",
}


def compose_config(secrets):
    for command in (["docker", "compose"], ["docker-compose"]):
        there = shutil.which(command[0])
        if there and not subprocess.run([*command, "version"], capture_output=True).returncode:
            return subprocess.run(
                [*command, "--env-file", os.devnull, "config", "--format", "json"],
                cwd=ROOT,
                env=environment() | dict.fromkeys(SECRETS, "") | secrets,
                capture_output=True,
                text=True,
            )
    return pytest.skip("Docker Compose is not installed")


@pytest.fixture(scope="module")
def services():
    done = compose_config(SECRETS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("name", SECRETS)
@pytest.mark.service
def test_no_secret_has_a_default(name):
    done = compose_config(SECRETS | {name: ""})
    assert done.returncode != 0
    assert name in done.stderr


@pytest.mark.service
def test_every_service_is_pinned_checked_and_on_loopback(services):
    for service in services.values():
        assert "build" in service or re.search(r":v?\d+\.\d+", service["image"])
        assert service["healthcheck"]["test"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
    assert services["kafka"]["image"].endswith(f":{KAFKA_VERSION}")


@pytest.mark.service
def test_what_has_state_has_a_volume_and_what_is_mounted_exists(services):
    for name in ("kafka", "postgres", "prometheus", "grafana"):
        mounts = services[name]["volumes"]
        assert any(mount["type"] == "volume" for mount in mounts)
        assert all(any(Path(m["source"]).iterdir()) for m in mounts if m["type"] == "bind")


@pytest.mark.service
def test_all_read_one_settings_file_and_the_server_keeps_its_certificates(services):
    image = (ROOT / "Dockerfile").read_text()
    home = Path(re.findall(r"^WORKDIR (.+)$", image, re.M)[-1])
    mounts = {
        name: {Path(mount["target"]): mount for mount in services[name]["volumes"]}
        for name in ("worker", "server")
    }
    for own in mounts.values():
        settings = own[home / SETTINGS_FILE]
        assert (Path(settings["source"]), settings["read_only"]) == (ROOT / SETTINGS_FILE, True)
    certificates = Access(url="opc.tcp://127.0.0.1").certificates
    assert mounts["server"][home / certificates]["type"] == "volume"
    assert f"RUN mkdir {certificates}\n" in image.rpartition("\nUSER ")[2]


def test_the_image_is_built_from_every_package_and_runs_as_no_root():
    built = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needed = [*built["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]]
    needed += ["pyproject.toml", built["project"]["readme"]]
    assert {f"!{name}" for name in needed} <= set((ROOT / ".dockerignore").read_text().split())
    assert int(re.findall(r"^USER (\d+)$", (ROOT / "Dockerfile").read_text(), re.M)[-1]) > 0


def native_broker(service):
    """The container's broker settings, on this machine's ports and folders."""
    ports = {port: str(free_port()) for port in ("19092", "9092", "9093")}
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): re.sub(
            r"[\w.]*:(\d+)", lambda found: f"127.0.0.1:{ports[found[1]]}", value
        )
        for name, value in service["environment"].items()
        if name != "KAFKA_LOG_DIRS"
    }
    return running(Kafka, port=int(ports["9092"]), extra=properties), f"127.0.0.1:{ports['19092']}"


@contextlib.contextmanager
def native(service, folder, port, **addresses):
    """A container's command, settings and health check, with only its addresses changed."""
    [(port_name, usual)] = [(k, v) for k, v in service["environment"].items() if k.endswith("PORT")]
    settings = {k: v.replace("0.0.0.0", "127.0.0.1") for k, v in service["environment"].items()}
    settings = settings | environment(**addresses) | {port_name: str(port)}
    check = [
        sys.executable,
        *(a.replace(usual, str(port)) for a in service["healthcheck"]["test"][2:]),
    ]

    def healthy():
        assert process.poll() is None
        return subprocess.run(check, capture_output=True).returncode == 0

    with subprocess.Popen([*SITUATE, *service["command"]], cwd=folder, env=settings) as process:
        try:
            yield lambda: wait_until(healthy, "the health check")
            process.terminate()
            assert process.wait(45) == 0
        finally:
            process.kill()


@pytest.mark.service
def test_the_commands_and_settings_work_together_natively(services, postgres_url, tmp_path):
    starting, inside = native_broker(services["kafka"])
    port = free_port()
    with starting as broker, contextlib.ExitStack() as stack:
        rig = Rig(broker.address, postgres_url, tmp_path, None, prefix="situate")
        stack.callback(rig.close)
        # All at once on an empty database and broker, as Compose starts them.
        ports = [("worker", free_port()) for _ in range(services["worker"]["deploy"]["replicas"])]
        waits = [
            stack.enter_context(
                native(services[name], tmp_path, at, db=postgres_url, broker=inside)
            )
            for name, at in [*ports, ("server", port)]
        ]
        for wait in waits:
            wait()
        rig.send([incident("by-kafka")])
        answer = httpx.post(
            f"http://127.0.0.1:{port}/api/v1/events",
            json=incident("by-http"),
            headers={"Authorization": f"Bearer {SECRET}", "Host": "server:8000"},
            timeout=60,
            trust_env=False,
        )
        assert answer.status_code == 200
        rig.wait(
            lambda: {d["incident"] for d in rig.published()} == {"by-kafka", "by-http"},
            "both decisions on the topic",
        )
