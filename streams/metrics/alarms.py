"""Alarms, episodes and messages, read from the store so that every process reports the same."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import median

from prometheus_client.core import Metric

from agent.episodes.episode import DAY
from agent.report.floods import floods_in
from agent.report.periods import SLOT, microseconds, moment
from agent.upsets.recognising import RecordedDiagnosis
from store.db.database import Connection
from store.delivery.recipients import Health
from store.episodes import load as alarm_load
from store.episodes.reading import open_episodes
from store.episodes.upsets import count_upsets
from streams.metrics.families import family
from streams.processing.processor import Processor

_ACTIONS = ("alert", "review")


def alarms(processor: Processor) -> list[Metric]:
    now = processor.now()
    with processor.store.read() as connection:
        named = processor.diagnoses.recogniser(connection).diagnoses
        upsets = _upsets(count_upsets(connection, now - DAY), named)
        return [*_floods(connection, now), *_episodes(connection, now), *upsets]


def _upsets(recent: int, named: Sequence[RecordedDiagnosis]) -> Iterator[Metric]:
    said = {("same",): 0, ("another",): 0, ("none",): 0}
    for one in named:
        said["same" if one.said == one.name else "another" if one.said else "none",] += 1
    yield family("recent_upsets", "Upsets that began in the last day", "", {(): recent})
    yield family("diagnoses", "Diagnoses, by the name that Situate had given", "said", said)


def _floods(connection: Connection, now: datetime) -> Iterator[Metric]:
    current, slots = microseconds(now) // SLOT, 24 * 6
    counts = alarm_load.alarms_by_slot(connection, moment((current + 1 - slots) * SLOT), now)
    floods = floods_in(counts.items())
    # The present ten minutes are not over, so they cannot yet show that a flood has ended.
    is_on = any(flood.first_slot + len(flood.counts) >= current for flood in floods)
    share = sum(len(flood.counts) for flood in floods) / slots
    yield family("flood", "1 during an alarm flood", "", {(): is_on})
    yield family("recent_flood_ratio", "The share of the last day in flood", "", {(): share})
    yield family("recent_alarms", "Incidents of the last day", "", {(): sum(counts.values())})


def _episodes(connection: Connection, now: datetime) -> Iterator[Metric]:
    counts = {(action, taken): 0 for action in _ACTIONS for taken in ("yes", "no")}
    ages = {(action,): 0.0 for action in _ACTIONS}
    for episode, held, *_ in open_episodes(connection, now):
        counts[episode.action, "yes" if held else "no"] += 1
        if not held:
            age = (now - (episode.risen or episode.since)).total_seconds()
            ages[episode.action,] = max(ages[episode.action,], age)
    started = alarm_load.episodes_since(connection, now - DAY)
    waits = [w.total_seconds() for w in alarm_load.waits_for_acknowledgement(connection, now - DAY)]
    taken = {("median",): median(waits), ("longest",): max(waits)} if waits else {}
    yield family("open_episodes", "Open episodes", "action acknowledged", counts)
    yield family("unacknowledged_age_seconds", "The longest wait for someone", "action", ages)
    yield family("recent_episodes", "Episodes that began in the last day", "", {(): started})
    yield family("recent_acknowledge_seconds", "The last day's time to acknowledge", "of", taken)


def messages(people: Sequence[Health]) -> Iterator[Metric]:
    sent = {(one.name,): one.sent for one in people}
    failing = {(): sum(one.place.problem is not None for one in people)}
    yield family("messages_total", "Messages that a service took", "destination", sent)
    yield family("failing_message_destinations", "Those whose last attempt failed", "", failing)
