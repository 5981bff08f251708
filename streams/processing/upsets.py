"""Record diagnoses, and make news of an upset that has grown large or has been recognised."""

from collections.abc import Sequence
from datetime import datetime

from agent.episodes.episode import News
from agent.events import Diagnosis, Retraction
from agent.redaction import REDACTED
from agent.upsets.finding import LARGE, LONGEST
from agent.upsets.recognising import Recogniser, RecordedDiagnosis
from store.db.database import Connection
from store.episodes import diagnoses
from store.episodes.reading import numbered_episodes
from store.episodes.upsets import StoredUpset, find_upset, mark_told, upsets_between
from streams.processing.batch import Batch
from streams.records import Record

_MOST_NAMES = 200


def take_diagnoses(
    batch: Batch, before: Recogniser, given: Sequence[tuple[Record, Diagnosis | Retraction]]
) -> None:
    """`before` is the fit without these, which says what each upset looked like."""
    recorded = list(diagnoses.recorded_diagnoses(batch.connection))
    known = {one.id: one for one, _ in recorded}
    standing = [one for one, stands in recorded if stands]
    for record, event in given:
        if isinstance(event, Retraction):
            if event.diagnosis not in known:
                batch.reject(
                    record, "invalid", f"diagnosis: there is none with the id {event.diagnosis!r}"
                )
            elif known[str(event.diagnosis)] in standing:
                standing.remove(known[str(event.diagnosis)])
                batch.append([diagnoses.retraction_entry(event)])
        elif first := known.get(event.id):
            if first.time != event.time or first.name.casefold() not in (
                event.name.casefold(),
                REDACTED,
            ):
                batch.reject(record, "conflict", f"id: {event.id!r} already has other content")
        elif new := _record(batch, before, standing, record, event):
            known[new.id] = new


def _record(
    batch: Batch,
    before: Recogniser,
    standing: list[RecordedDiagnosis],
    record: Record,
    event: Diagnosis,
) -> RecordedDiagnosis | None:
    # A name that differs only in its capitals is the same name.
    names = {one.name.casefold(): one.name for one in standing}
    if (upset := find_upset(batch.connection, event.upset)) is None:
        why = f"upset: there is none with the id {event.upset!r}; `situate upsets` lists them"
        batch.reject(record, "invalid", why)
    elif event.name.casefold() not in names and len(names) >= _MOST_NAMES:
        batch.reject(
            record, "limit", f"name: it is past the limit of {_MOST_NAMES} different names"
        )
    elif (
        (own := diagnoses.diagnoses_of(upset, standing))
        and own[-1].time > event.time
        and not event.seen
    ):
        batch.notice(record, f"a later diagnosis, {own[-1].name!r}, stands in place of this")
    else:
        name = names.get(event.name.casefold(), event.name)
        new = RecordedDiagnosis(
            *(batch.head.size, event.id, upset.id, name, event.time),
            since=upset.since,
            unit=upset.unit,
            mode=upset.mode,
            traces=tuple(upset.traces),
            by=event.by,
            note=event.note,
            said=own[-1].said if own else before.recognise(upset.traces, upset.mode).looks_like,
        )
        batch.append([diagnoses.diagnosis_entry(new, [one.id for one in own])])
        standing[:] = [*(one for one in standing if one not in own), new]
        return new
    return None


def newsworthy(connection: Connection, recogniser: Recogniser, now: datetime) -> list[StoredUpset]:
    """Return the growing upsets that are now news. It may have to fit, so it takes no lock."""
    return [
        one
        for one in upsets_between(connection, now - 2 * LONGEST)
        if not one.told
        and one.closes >= now - LONGEST
        and (
            one.kinds >= LARGE
            or recogniser.of(one.traces, one.mode, one.since, one.closes, now).looks_like
        )
    ]


def tell_upsets(batch: Batch, found: Sequence[StoredUpset]) -> None:
    """The news goes wherever that of its worst episode would. History alone makes none."""
    for upset in found:
        live = [one for one in numbered_episodes(batch.connection, upset.episodes) if one.told]
        if live and mark_told(batch.connection, upset):
            worst = max(live, key=lambda one: one.gravity)
            batch.news.append(
                News(batch.now, "upset", worst.number, worst.kind, upset.id, worst.told)
            )
