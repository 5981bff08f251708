"""What this process has done since it started."""

import collections
import itertools
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, get_args

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from agent.decisions import Action, Cause, Reason
from agent.errors import SituateError
from agent.model.prototypes import CacheEvent, CacheObserver
from agent.policy import Policy
from streams.metrics.families import MOST_LABELS, MOST_MODES, NONE, BoundedNames
from streams.outcome import Observer, Outcome
from streams.records import RejectCause

_DELAYS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600, 3600)
_REBUILDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10)
_REFITS = (0.1, 0.5, 2.5, 10, 60, 300, 1800)

# The `_created` series would double the number of series, and nothing here reads them.
prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]


class _UpsetRebuilds(CacheObserver):
    def __init__(self, seconds: Histogram) -> None:
        self._seconds = seconds

    def rebuilding(self, mode: str, cases: int) -> AbstractContextManager[object]:
        return self._seconds.time()


class Metrics(Observer):
    def __init__(self, policy: Policy) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._policy = policy
        self._mode, self._label = BoundedNames(MOST_MODES), BoundedNames(MOST_LABELS)
        own: dict[str, Any] = {"namespace": "situate", "registry": self.registry}
        built = ["strategy", "mode"]

        self._decisions = Counter("decisions", "Decisions made", ["mode", "label", "action"], **own)
        self._reasons = Counter("decision_reasons", "Decisions made, by reason", ["reason"], **own)
        self._revisions = Counter("revisions", "Incidents judged again", ["cause"], **own)
        self._rejects = Counter("rejects", "Records that could not be used", ["cause"], **own)
        self._delay = Histogram(
            "decision_delay_seconds", "From an incident to its decision", buckets=_DELAYS, **own
        )
        self._rebuilds = Histogram(
            "rebuild_seconds", "Building a mode's prototypes", built, buckets=_REBUILDS, **own
        )
        self._cases_read = Counter("rebuild_cases", "Cases read for rebuilds", built, **own)
        self._upsets = _UpsetRebuilds(
            Histogram(
                "upset_rebuild_seconds", "Building upsets' prototypes", buckets=_REBUILDS, **own
            )
        )
        self._refits = Histogram("refit_seconds", "Fitting all cases", buckets=_REFITS, **own)
        self._cache = {
            "hit": Counter("cache_hits", "Prototypes found in the cache", **own),
            "miss": Counter("cache_misses", "Prototypes that had to be built", **own),
            "eviction": Counter("cache_evictions", "Prototypes dropped to make room", **own),
        }
        self._cache_bytes = Gauge("cache_bytes", "Memory that cached prototypes take", **own)
        self._writing = Counter("batch_seconds", "Time in batches' transactions", **own)
        self._exclusive = Counter("exclusive_seconds", "Time with the store to itself", **own)
        self._consumed = Counter("consumed_records", "Kafka records stored", **own)
        self._lag = Gauge("consumer_lag_records", "Kafka records that wait", ["topic"], **own)

        for cause in get_args(RejectCause):
            self._rejects.labels(cause)
        for cause in get_args(Cause)[1:]:
            self._revisions.labels(cause)
        for reason in get_args(Reason):
            self._reasons.labels(reason)
        self.expect([], [])

    def expect(self, modes: Iterable[str], labels: Iterable[str]) -> None:
        """Start these series at 0. Prometheus cannot see a counter rise to its first value."""
        policy = self._policy
        shown_modes = set(map(self._mode, [policy.default_mode, *modes]))
        shown_labels = set(map(self._label, [*policy.quiet_labels, *labels]))
        for mode in shown_modes:
            self._rebuilds.labels(policy.strategy, mode)
            self._cases_read.labels(policy.strategy, mode)
            self._decisions.labels(mode, NONE, "review")
            self._decisions.labels(mode, NONE, "quiet")  # A shelved incident has no label.
            for label, action in itertools.product(shown_labels, get_args(Action)):
                if action == "review" or (action == "quiet") == (label in policy.quiet_labels):
                    self._decisions.labels(mode, label, action)

    def committed(self, outcome: Outcome) -> None:
        alike = collections.Counter((d.mode, d.label, d.action) for d in outcome.made)
        for (mode, label, action), count in alike.items():
            self._decisions.labels(self._mode(mode), self._label(label), action).inc(count)
        for reason, count in collections.Counter(d.reason for d in outcome.made).items():
            self._reasons.labels(reason).inc(count)
        for decision in outcome.made:
            if decision.revision:
                self._revisions.labels(decision.cause).inc()
            else:
                self._delay.observe(max(0, (decision.decided_at - decision.time).total_seconds()))
        for reject in outcome.rejects:
            # A group that is still truncated comes as the same record, and counts each time.
            if reject.new or reject.cause == "truncated":
                self._rejects.labels(reject.cause).inc()

    def rebuilding(self, mode: str, cases: int) -> AbstractContextManager[object]:
        labels = (self._policy.strategy, self._mode(mode))
        self._cases_read.labels(*labels).inc(cases)
        return self._rebuilds.labels(*labels).time()

    def cache_event(self, event: CacheEvent, held_bytes: int) -> None:
        self._cache[event].inc()
        self._cache_bytes.set(held_bytes)

    def timed(self, seconds: float, exclusive_seconds: float) -> None:
        self._writing.inc(seconds)
        self._exclusive.inc(exclusive_seconds)

    def of_upsets(self) -> CacheObserver:
        return self._upsets

    def refitted(self, seconds: float) -> None:
        self._refits.observe(seconds)

    def consumed(self, count: int) -> None:
        self._consumed.inc(count)

    def set_lag(self, topic: str, records: int) -> None:
        self._lag.labels(topic).set(records)

    def render(self) -> bytes:
        return prometheus_client.generate_latest(self.registry)

    @contextmanager
    def serve(self, host: str, port: int) -> Iterator[None]:
        """Serve the metrics over HTTP, for a process with no web server of its own."""
        try:
            server, thread = prometheus_client.start_http_server(port, host, self.registry)
        except OSError as error:
            raise SituateError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
        try:
            yield
        finally:
            server.shutdown()
            server.server_close()
            thread.join()
