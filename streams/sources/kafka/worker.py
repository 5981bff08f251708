import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from datetime import UTC, datetime, tzinfo
from typing import Protocol, TypeVar

from aiokafka.errors import KafkaError

from agent.errors import SituateError
from agent.faults import Origin
from store.db.database import StoreUnavailable
from streams.processing.processor import Processor
from streams.records import Record, read_live_record
from streams.runtime.runtime import Runtime
from streams.sources.kafka.cluster import BrokerError, Cluster
from streams.sources.kafka.engine import Engine
from streams.sources.kafka.lag import Lag
from streams.sources.kafka.modes import ModeReader
from streams.sources.kafka.pipeline import Pipeline
from streams.sources.kafka.publisher import Publisher
from streams.sources.kafka.topics import TopicRecord
from streams.sources.kafka.watchdog import Watchdog

log = logging.getLogger(__name__)

LAG_SECONDS = 2.0
RETRY_SECONDS = 0.5
STOP_SECONDS = 30.0

T = TypeVar("T")


class WorkerMetrics(Protocol):
    def consumed(self, count: int) -> None: ...

    def set_lag(self, topic: str, records: int) -> None: ...


class Stalled(SituateError):
    """The worker has made no progress for too long."""


def open_engine(name: str, cluster: Cluster) -> Engine:
    if name == "faust":
        from streams.sources.kafka.faust_app import FaustEngine

        return FaustEngine(cluster)
    from streams.sources.kafka.direct import DirectEngine

    return DirectEngine(cluster)


def _in_background(name: str, work: Callable[[], None]) -> Future[None]:
    """Run `work` on a daemon thread, which unlike an executor's cannot keep the process alive."""
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            work()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=run, name=name, daemon=True).start()
    return outcome


class Worker:
    def __init__(
        self,
        cluster: Cluster,
        processor: Processor,
        runtime: Runtime,
        metrics: WorkerMetrics,
        *,
        zone: tzinfo,
        stall_seconds: float,
    ) -> None:
        self._cluster = cluster
        self._origins = {topic: Origin.named(f"kafka/{topic}") for topic in cluster.topics}
        self._processor = processor
        self._runtime = runtime
        self._metrics = metrics
        self._zone = zone
        self._watchdog = Watchdog(stall_seconds)
        self._modes = ModeReader(cluster, self._store, lambda: processor.rewinds)
        self._problems: dict[str, str] = {}
        self._read = (*cluster.topics.shared, cluster.topics.modes)
        for topic in self._read:
            metrics.set_lag(topic, 0)

    def run(self, engine: str, stopping: threading.Event) -> None:
        """Run until `stopping` is set. An error may leave threads behind, so then exit."""
        _in_background("lag", lambda: self._measure(stopping))
        parts = {
            _in_background("modes", lambda: self._modes.run(stopping)),
            _in_background("engine", lambda: self._consume(engine, stopping)),
        }
        last_wanted, announced = time.monotonic(), False
        while parts:
            problems = self._problems | self._runtime.problems()
            if verdict := self._watchdog.verdict(problems):
                raise Stalled(verdict)
            if not self._runtime.alive():
                raise Stalled("a background thread has died")
            if not stopping.is_set():
                last_wanted = time.monotonic()
            elif not announced:
                announced = True
                log.info("stopping once the batch is stored and published")
            elif time.monotonic() - last_wanted > STOP_SECONDS:
                late = f"could not finish in {STOP_SECONDS:g} s, so the rest will be read again"
                raise Stalled("; ".join([late, *dict.fromkeys(problems.values())]))
            ended, parts = wait(parts, 0.1, FIRST_COMPLETED)
            for part in ended:
                part.result()

    def _consume(self, name: str, stopping: threading.Event) -> None:
        while not self._modes.caught_up.wait(0.1):
            if stopping.is_set():
                return
        log.info("modes are up to date; reading %s", " and ".join(self._cluster.topics.shared))

        async def pump() -> None:
            engine = open_engine(name, self._cluster)
            await Pipeline(engine, self._store, self._published, stopping).run()

        # Close the runner only after a clean end: after an error it could hang on a batch.
        runner = asyncio.Runner()
        try:
            runner.run(pump())
        except KafkaError as error:
            raise BrokerError(f"cannot read Kafka at {self._cluster.brokers}: {error!r}") from None
        runner.close()

    def _store(self, messages: Sequence[TopicRecord]) -> None:
        records = list(map(self._record, messages))
        self._patiently(lambda: self._processor.process(records, share=True))
        self._metrics.consumed(len(records))

    def _record(self, message: TopicRecord) -> Record:
        # The topic's own timestamp is the same for each delivery, so a repeat gets the same time.
        sent = datetime.fromtimestamp(min(max(message.timestamp / 1000, 0), 2**33), UTC)
        source = f"{message.topic}/{message.partition}"
        record = read_live_record(message.value, source, message.offset, self._zone, sent)
        record.origin = self._origins[message.topic]
        return record

    def _published(self) -> bool:
        return self._patiently(lambda: self._runtime.flush(Publisher.name, 1))

    def _patiently(self, work: Callable[[], T]) -> T:
        """Retry while the database is unavailable. The watchdog limits how long."""
        while True:
            try:
                result = work()
            except StoreUnavailable as error:
                self._note("the database", error)
                time.sleep(RETRY_SECONDS)
            else:
                self._note("the database", None)
                return result

    def _measure(self, stopping: threading.Event) -> None:
        failing = False
        while not stopping.is_set():
            try:
                with contextlib.closing(Lag(self._cluster)) as lag:
                    while not stopping.is_set():
                        self._report(lag)
                        failing = False
                        stopping.wait(LAG_SECONDS)
            except Exception as error:  # If any error lasts, the watchdog ends the worker.
                if failing:  # Allow one failure: a new cluster has no coordinator yet.
                    self._note("Kafka", error)
                failing = True
                self._watchdog.lost_sight()
                stopping.wait(RETRY_SECONDS)

    def _report(self, lag: Lag) -> None:
        judging = self._modes.caught_up.is_set()
        backlogs = lag.measure(dict(self._modes.offsets))
        self._note("Kafka", None)
        modes = self._cluster.topics.modes
        self._watchdog.saw([each for each in backlogs if judging or each.partition[0] == modes])
        for topic in self._read:
            self._metrics.set_lag(
                topic, sum(b.records for b in backlogs if b.partition[0] == topic)
            )

    def _note(self, service: str, error: Exception | None) -> None:
        """Log when a service starts or stops failing, not at every attempt."""
        if error is None:
            if self._problems.pop(service, None):
                log.warning("%s answers again", service)
        elif self._problems.get(service) != str(error):
            self._problems[service] = str(error)
            log.warning("%s (trying again)", error)
