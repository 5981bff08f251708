"""Real workers, in processes of their own, on topics and a database of their own."""

import contextlib
import functools
import itertools
import json
import multiprocessing
import threading
import uuid
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta

import httpx
from kafka import KafkaProducer, TopicPartition
from kafka.errors import CoordinatorNotAvailableError
from prometheus_client.parser import text_string_to_metric_families

from situate.demo.plant import Plant
from streams.records import read_record
from streams.sources.kafka.cluster import BrokerError, Cluster, Topics
from streams.sources.kafka.lag import Lag
from streams.sources.kafka.sender import Sender
from streams.sources.kafka.topics import create_missing, open_admin, open_reader
from tests.support.kafka import faults
from tests.support.services import wait_until
from tests.support.sources import UNREAD

# Forking from a process that has done the imports saves seconds for each of many workers.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload([faults.__name__, "tests.support.kafka.warm"])
START = datetime(2026, 3, 2, tzinfo=UTC)
PARTITIONS = 4


def at(second):
    return (START + timedelta(seconds=second)).isoformat()


def incident(name, second=0, asset="plant1/unit1/pump1", **more):
    return {"id": name, "time": at(second), "asset": asset, "text": "pump offline", **more}


def incidents(prefix, count):
    return [
        incident(f"{prefix}-{n}", n, f"plant1/unit{n % 4 + 1}/pump{n % 25}") for n in range(count)
    ]


def write_lines(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


class Process:
    def __init__(self, arguments, folder, settings, output, fault):
        self._output = output
        for suffix in (".out", ".log"):
            output.with_suffix(suffix).touch()
        given = {f"SITUATE_{k.upper()}": str(v) for k, v in settings.items() if v is not None}
        self.process = FORKS.Process(
            target=faults.run, args=([*map(str, arguments)], folder, given, output, fault)
        )
        self.process.start()

    @property
    def log(self):
        return self._output.with_suffix(".log").read_text()

    @property
    def out(self):
        return self._output.with_suffix(".out").read_text()

    def wait(self):
        self.process.join(180)
        assert self.process.exitcode is not None, f"still running:\n{self.log}"
        return self.process.exitcode

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0, self.log


class Rig:
    def __init__(self, broker, database, folder, engine, prefix=None):
        prefix = prefix or f"t{uuid.uuid4().hex[:12]}"
        self.folder = folder
        self.topics = Topics.under(prefix)
        self.cluster = Cluster(broker, self.topics, prefix)
        self.settings = {
            "broker": broker,
            "db": database,
            "engine": engine,
            "topic_prefix": prefix,
            "partitions": PARTITIONS,
            "kafka_session_seconds": 3,
        }
        self.sent = set()
        self.processes, self._workers = [], []
        self._closing = contextlib.ExitStack()

    def close(self):
        for each in self.processes:
            each.process.kill()
            each.process.join()
            print(each.log)  # shown if the test failed
        self._closing.close()
        vars(self).clear()  # lets the clients be collected while this test's filters hold

    def spawn(self, *arguments, fault=None, **settings):
        output = self.folder / f"process-{len(self.processes)}"
        self.processes.append(
            Process(arguments, self.folder, self.settings | settings, output, fault)
        )
        return self.processes[-1]

    def run(self, *arguments, **settings):
        """A command that must succeed, and the JSON that it prints."""
        command = self.spawn(*arguments, "--json", **settings)
        assert command.wait() == 0, command.log
        return [json.loads(line) for line in command.out.splitlines()]

    def learn(self):
        self.run("learn", write_lines(self.folder / "cases.jsonl", Plant().cases(150)))

    def worker(self, fault=None, **settings):
        """One that is expected to stay alive, unless it is given a fault."""
        worker = self.spawn("worker", fault=fault, **settings)
        if not fault:
            self._workers.append(worker)
        return worker

    @functools.cached_property
    def admin(self):
        create_missing(self.cluster, self.topics, PARTITIONS)
        return self._closing.enter_context(contextlib.closing(open_admin(self.cluster)))

    @functools.cached_property
    def _sender(self):
        assert self.admin
        return self._closing.enter_context(Sender(self.cluster))

    def send(self, events):
        records = [read_record(event, "test", 1) for event in events]
        assert not self._sender.send(records)
        self.sent |= {record.event.id for record in records if record.event.type == "incident"}

    @contextlib.contextmanager
    def traffic(self, prefix):
        """Incidents keep arriving for as long as the block lasts."""
        done = threading.Event()

        def flow():
            for number in itertools.count():
                self.send(incidents(f"{prefix}{number}", 20))
                if done.wait(0.1):
                    return

        thread = threading.Thread(target=flow)
        assert self._sender
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def producer(self, **options):
        assert self.admin
        producer = KafkaProducer(bootstrap_servers=self.cluster.brokers, **options)
        return self._closing.enter_context(contextlib.closing(producer))

    @functools.cached_property
    def _producer(self):
        return self.producer()

    def wait(self, condition, what):
        def check():
            for worker in self._workers:
                assert not worker.process.exitcode, f"a worker ended:\n{worker.log}"
            return condition()

        return wait_until(check, what)

    def members(self):
        """How many workers hold partitions, once the group has settled."""
        try:
            group = self.admin.describe_groups([self.cluster.group])[self.cluster.group]
        except CoordinatorNotAvailableError:  # a new broker makes one when it is first asked
            return None
        return len(group["members"]) if group["group_state"] == "Stable" else None

    @functools.cached_property
    def _lag(self):
        assert self.admin
        return self._closing.enter_context(contextlib.closing(Lag(self.cluster)))

    def backlog(self):
        try:
            found = self._lag.measure({})
        except BrokerError:  # just after a restart
            del self._lag
            return None
        return sum(each.records for each in found if each.partition[0] in self.topics.shared)

    def drain(self):
        """Offsets are committed last, so after this all is stored and published."""
        self.wait(lambda: self.backlog() == 0, "the offsets to be committed")

    def wait_for_modes(self):
        """The mode topic has no offsets to watch, so see a tombstone through to the rejects."""
        sent = self._producer.send(self.topics.modes, None, b"end").get()
        where = (f"{self.topics.modes}/0", sent.offset)
        self.wait(
            lambda: where in [(r["source"], r["position"]) for r in self.rejects()], "the modes"
        )

    def rejects(self):
        return self.published(self.topics.rejects)

    def messages(self, topic):
        assert self.admin
        with contextlib.closing(open_reader(self.cluster)) as reader:
            partitions = [TopicPartition(topic, n) for n in reader.partitions_for_topic(topic)]
            reader.assign(partitions)
            ends, found = reader.end_offsets(partitions), []
            while any(reader.position(partition) < end for partition, end in ends.items()):
                found += itertools.chain(*reader.poll(200, 10_000).values())
        return found

    def published(self, topic=None):
        return [json.loads(each.value) for each in self.messages(topic or self.topics.decisions)]

    def published_of_sent(self):
        """Leave out the incidents that rejects raise, such as those of `wait_for_modes`."""
        return [each for each in self.published() if not each["text"].startswith(UNREAD)]

    def decisions(self, **settings):
        return self.run("decisions", **settings)

    def assert_whole(self):
        """No incident is lost, none is decided twice, and the topic holds just what is stored."""
        self.drain()
        stored = self.decisions()
        sent = [each for each in stored if not each["text"].startswith(UNREAD)]
        arrivals = Counter(each["incident"] for each in sent if each["cause"] == "arrival")
        assert arrivals == Counter(self.sent)
        by_id = {each["id"]: each for each in stored}
        assert len(by_id) == len(stored)
        copies = defaultdict(list)
        for decision in self.published():
            copies[decision["id"]].append(decision)
        assert copies.keys() == by_id.keys()
        assert all(copy == by_id[name] for name in copies for copy in copies[name])
        assert self.run("verify")[0]["ok"]
        return sent


def metric(port, name):
    """The sum of a worker's series of that name, or None until it answers."""
    try:
        page = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False, timeout=60).text
    except httpx.ConnectError:
        return None
    families = text_string_to_metric_families(page)
    return sum(s.value for family in families for s in family.samples if s.name == name)


def latest(decisions):
    return {d["incident"]: d for d in sorted(decisions, key=lambda d: d["revision"])}
