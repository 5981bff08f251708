"""Start and stop a real Apache Kafka and a real PostgreSQL on loopback, without Docker.

    python scripts/services.py start      # prints the settings that point at them
    python scripts/services.py stop

Kafka needs Java 17 or later and Maven; PostgreSQL needs its server package. Both accept any
local user without a password, so they are for trials and tests only.
"""

import argparse
import base64
import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

KAFKA_VERSION = "4.1.1"
KAFKA_PACKAGES = [
    ("org.apache.kafka", "kafka_2.13", KAFKA_VERSION),
    ("org.slf4j", "slf4j-simple", "1.7.36"),
]
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
PATIENCE = 180.0


class ServiceError(Exception):
    """A service did not start or stop."""


class NotInstalledError(ServiceError):
    """A program that a service needs is missing."""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _wait(done: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not done():
        if time.monotonic() > deadline:
            raise ServiceError(f"gave up waiting for {what}")
        time.sleep(0.1)


def _program(name: str, package: str) -> str:
    if found := shutil.which(name):
        return found
    raise NotInstalledError(f"{name} is not installed (Debian package {package})")


def _run(*command: str | Path, folder: Path, user: str | None = None) -> None:
    done = subprocess.run(command, cwd=folder, user=user, capture_output=True, text=True)
    if done.returncode:
        raise ServiceError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-3000:]}")


def fetch_kafka() -> Path:
    """The folder of Kafka's jars, resolved with Maven the first time."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "situate"
    jars = cache / f"kafka-{KAFKA_VERSION}"
    if jars.is_dir():
        return jars
    maven = _program("mvn", "maven")
    cache.mkdir(parents=True, exist_ok=True)
    import fcntl  # POSIX only, and this module is imported wherever the tests run

    # Maven's local repository is not safe for two processes at once.
    with (cache / "kafka.lock").open("w") as lock, tempfile.TemporaryDirectory(dir=cache) as work:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.is_dir():
            name = "<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>".format
            wanted = "".join(f"<dependency>{name(*each)}</dependency>" for each in KAFKA_PACKAGES)
            Path(work, "pom.xml").write_text(
                f"<project><modelVersion>4.0.0</modelVersion>{name('situate', 'broker', '1')}"
                f"<dependencies>{wanted}</dependencies></project>"
            )
            _run(maven, "-B", "-q", COPY_DEPENDENCIES, "-DoutputDirectory=jars", folder=Path(work))
            Path(work, "jars").rename(jars)
    return jars


class Kafka:
    """One KRaft node that is both broker and controller. Its data outlives a restart."""

    def __init__(self, folder: Path, port: int = 0, extra: Mapping[str, str] | None = None) -> None:
        """`extra` adds to the broker's properties, or replaces them."""
        self.folder = folder.absolute()
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._extra = dict(extra or {})
        self._process: subprocess.Popen[bytes] | None = None

    def _properties(self) -> dict[str, str]:
        controller = f"127.0.0.1:{free_port()}"
        return {
            "node.id": "1",
            "process.roles": "broker,controller",
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "log.dirs": str(self.folder / "data"),
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": "0",
            "group.min.session.timeout.ms": "1000",
            "offsets.topic.num.partitions": "1",
            "offsets.topic.replication.factor": "1",
            "share.coordinator.state.topic.replication.factor": "1",
            "transaction.state.log.min.isr": "1",
            "transaction.state.log.num.partitions": "1",
            "transaction.state.log.replication.factor": "1",
            "log.cleaner.dedupe.buffer.size": str(8 << 20),
        } | self._extra

    def start(self) -> None:
        java = [_program("java", "default-jre-headless"), "-cp", f"{fetch_kafka()}/*"]
        java += ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]  # quick to start
        if _listening(self.port):
            raise ServiceError(f"port {self.port} is in use, so Kafka cannot start")
        self.folder.mkdir(parents=True, exist_ok=True)
        config, log = self.folder / "server.properties", self.folder / "kafka.log"
        config.write_text("".join(f"{k}={v}\n" for k, v in self._properties().items()))
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}"]
            _run(*java, *tool, "--config", config, folder=self.folder)
        with log.open("wb") as output:
            process = self._process = subprocess.Popen(
                [*java, "kafka.Kafka", config],
                stdout=output,
                stderr=output,
                stdin=subprocess.DEVNULL,
            )
        (self.folder / "pid").write_text(str(process.pid))

        def ready() -> bool:
            if process.poll() is not None:
                raise ServiceError(f"Kafka stopped:\n{log.read_text()[-3000:]}")
            return b"Kafka Server started" in log.read_bytes()

        _wait(ready, f"Kafka to start; see {log}")

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def _end(self, how: signal.Signals) -> None:
        record = self.folder / "pid"
        if self._process:
            self._process.send_signal(how)
            self._process.wait(PATIENCE)
        elif record.exists():
            pid = record.read_text()

            def gone() -> bool:  # after a reboot the number may belong to another program
                seen = subprocess.run(["ps", "-ww", "-o", "args=", "-p", pid], capture_output=True)
                return bytes(self.folder) not in seen.stdout

            if not gone():
                os.kill(int(pid), how)
                _wait(gone, "Kafka to stop")
        record.unlink(missing_ok=True)


class Postgres:
    """One PostgreSQL cluster. `durable=False` survives the server's crash, not the machine's."""

    def __init__(self, folder: Path, port: int = 0, *, durable: bool = True) -> None:
        self.folder = folder.absolute()
        self.port = port or free_port()
        self._durable = durable
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root

    def url(self, database: str = "postgres") -> str:
        return f"postgresql+psycopg://situate@127.0.0.1:{self.port}/{database}"

    def _tool(self, name: str, *arguments: str) -> None:
        # Debian keeps the server's programs off PATH.
        found = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
        newest = max(found, key=lambda path: float(path.parts[-3]), default=None)
        program = newest or _program(name, "postgresql")
        _run(program, "-D", self.folder / "data", *arguments, folder=self.folder, user=self._user)

    def start(self) -> None:
        if _listening(self.port):
            raise ServiceError(f"port {self.port} is in use, so PostgreSQL cannot start")
        self.folder.mkdir(parents=True, exist_ok=True)
        if self._user:
            shutil.chown(self.folder, self._user)
        if not (self.folder / "data" / "PG_VERSION").exists():
            self._tool("initdb", "-U", "situate", "-A", "trust", "-E", "UTF8", "--locale=C", "-N")
        options = (
            f"-p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync={self._durable}"
        )
        self._tool("pg_ctl", "start", "-w", "-t", "180", "-l", "postgres.log", "-o", options)

    def stop(self) -> None:
        self._end("fast")

    def kill(self) -> None:
        """Stop as a crash would: no checkpoint, and recovery at the next start."""
        self._end("immediate")

    def _end(self, how: str) -> None:
        if (self.folder / "data" / "postmaster.pid").exists():
            self._tool("pg_ctl", "stop", "-w", "-m", how)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["start", "stop", "fetch"], help="fetch downloads Kafka")
    parser.add_argument("only", nargs="?", choices=["kafka", "postgres"], help="default: both")
    scratch = Path(tempfile.gettempdir(), f"situate-services-{os.geteuid()}")
    parser.add_argument("--folder", type=Path, default=scratch, help="default: %(default)s")
    parser.add_argument("--kafka-port", type=int, default=9092, help="default: %(default)s")
    parser.add_argument("--postgres-port", type=int, default=54329, help="default: %(default)s")
    asked = parser.parse_args()
    kafka = Kafka(asked.folder / "kafka", asked.kafka_port)
    postgres = Postgres(asked.folder / "postgres", asked.postgres_port)
    services: dict[str, tuple[Kafka | Postgres, str]] = {
        "postgres": (postgres, f"SITUATE_DB={postgres.url()}"),
        "kafka": (kafka, f"SITUATE_BROKER={kafka.address}"),
    }
    chosen = [services[asked.only]] if asked.only else list(services.values())
    try:
        if asked.action == "fetch":
            print(fetch_kafka())
        elif asked.action == "stop":
            for service, _ in chosen:
                service.stop()
        else:
            with contextlib.ExitStack() as undo:  # all or none
                for service, _ in chosen:
                    service.start()
                    undo.callback(service.stop)
                undo.pop_all()
            print("export", *(setting for _, setting in chosen))
    except (ServiceError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
