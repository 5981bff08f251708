"""How the store and the runtime stand at the moment of a scrape."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from agent.modes.advisor import Advice
from agent.modes.timeline import Timeline
from agent.rulings.rulebook import Rulebook
from agent.rulings.standing import ruling_state
from store.db.head import Head
from store.delivery import alerts, outbox, pages, recipients
from store.delivery import source_states as sources
from store.queries import tallies
from streams.metrics.accuracy import learning
from streams.metrics.alarms import alarms, messages
from streams.metrics.families import MOST_MODES, BoundedNames, CachedFamilies, family
from streams.metrics.sources import source_families
from streams.processing.processor import Processor
from streams.runtime.duties import why
from streams.runtime.runtime import Runtime

log = logging.getLogger(__name__)


class StateCollector(Collector):
    def __init__(
        self,
        processor: Processor,
        runtime: Runtime,
        advise: Callable[[], Sequence[Advice]],
        stale_after: timedelta,
    ) -> None:
        self._stale_after = stale_after
        self._processor, self._runtime = processor, runtime
        self._started = processor.now()
        self._learning = CachedFamilies(lambda: learning(processor))
        self._alarms = CachedFamilies(lambda: alarms(processor))
        self._advice = CachedFamilies(
            lambda: [_disagreements(advise(), processor.policy.default_mode)]
        )

    def collect(self) -> Iterator[Metric]:
        runtime, budget = self._runtime, self._processor.policy.miss_budget
        held = {(duty,): duty in runtime.held for duty in runtime.failures}
        failures = {(duty,): count for duty, count in runtime.failures.items()}
        yield family("duty_held", "1 if this process holds the lease", "duty", held)
        yield family("duty_failures_total", "Failed attempts at a duty", "duty", failures)
        yield family("miss_budget_ratio", "The miss budget", "", {(): budget})
        try:
            stored = list(self._stored())
        except Exception as error:
            # The rest of the scrape matters most just when the store is down.
            log.warning("metrics: %s", why(error))
            stored = []
        yield family("store_up", "1 if the store could be read", "", {(): bool(stored)})
        yield from stored

    def _stored(self) -> Iterator[Metric]:
        now = self._processor.now()
        with self._processor.store.read() as connection:
            head = Head.load(connection)
            backlogs = outbox.backlogs(connection)
            people = recipients.health(connection)
            arrived = tallies.last_arrival(connection) or self._started
            failed = {name: stuck.total for name, stuck in pages.stuck(connection, 1).items()}
            stale = {(): len(alerts.open_alerts(connection, now - self._stale_after))}
        clock = now.timestamp()
        silence = {(): max(0, (now - arrived).total_seconds())}
        waiting = {(each.destination,): each.waiting for each in backlogs}
        ages = {(each.destination,): max(0, clock - (each.since or clock)) for each in backlogs}
        waiting |= {(one.name,): one.waiting for one in people}
        ages |= {(one.name,): one.overdue(now).total_seconds() for one in people}
        yield family("last_incident_age_seconds", "Since an incident was stored", "", silence)
        yield family("outbox_backlog", "Batches, pages and news that wait", "destination", waiting)
        yield family("outbox_age_seconds", "The longest wait", "destination", ages)
        stuck = {(each.destination,): failed.get(each.destination, 0) for each in backlogs}
        yield family("stuck_pages", "Pages whose last attempt failed", "destination", stuck)
        yield family("stale_incidents", "Open alerts that are no longer repeated", "", stale)
        yield family("alarms_total", "Incidents stored", "", {(): head.incidents})
        yield from self._alarms.families(clock)
        yield from messages(people)
        yield from source_families(sources.states(self._processor.store), now)
        yield from _modes(self._processor.timeline(), now)
        yield from _rulings(self._processor.rulebook(), now)
        # These need the model, which a batch holds for as long as it waits for another writer.
        is_free = self._processor.is_free(2)
        yield from self._learning.families((head.size, clock // 3600), refresh=is_free)
        yield from self._advice.families(clock // 30, refresh=is_free)


def _modes(timeline: Timeline, now: datetime) -> Iterator[Metric]:
    name, default = BoundedNames(MOST_MODES), timeline.default_mode
    scopes: Counter[tuple[str, ...]] = Counter({(name(default),): 0})
    ages: dict[tuple[str, ...], float] = {(default, "none"): 0, (default, "set"): 0}
    for scope in sorted({"", *timeline.scopes()}):
        span = timeline.in_force(scope, now)
        if span and span.change.scope == scope:
            mode = name(span.change.mode)
            scopes[mode,] += 1
            if mode != default:
                key = (mode, "set" if span.until else "none")
                ages[key] = max(ages.get(key, 0), (now - span.change.time).total_seconds())
        elif not scope:
            scopes[default,] += 1
    yield family("scopes", "Scopes in each mode", "mode", scopes)
    yield family("mode_age_seconds", "The oldest change in force", "mode until", ages)


def _rulings(rulebook: Rulebook, now: datetime) -> Iterator[Metric]:
    in_force = [r for r in rulebook.standing() if ruling_state(rulebook, r, now) == "in_force"]
    nouns = Counter(ruling.noun for ruling in in_force)
    yield family("rulings", "Rulings in force", "", {(): nouns["ruling"]})
    yield family("shelvings", "Shelvings in force", "", {(): nouns["shelving"]})
    states = Counter(one.state(now) for one in rulebook.defects.values())
    defects = {(state,): states[state] for state in ("open", "overdue")}
    yield family("defects", "Defects that await a repair", "state", defects)


def _disagreements(advice: Sequence[Advice], default: str) -> Metric:
    name = BoundedNames(MOST_MODES)
    counts: Counter[tuple[str, ...]] = Counter({(default, default): 0})
    counts.update((name(each.declared), name(each.likely)) for each in advice)
    about = "Scopes whose incidents look like another mode's"
    return family("mode_disagreements", about, "declared likely", counts)
