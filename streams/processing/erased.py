"""What a batch does about events that were pruned or redacted."""

from collections.abc import Sequence

from agent.decisions import Verdict
from agent.events import Case, Incident, WorkNote
from agent.redaction import redacted_kind, without_words
from store.intake import forgotten
from store.journal.decisions import revisions_of
from streams.processing.batch import Batch
from streams.records import Record


def pass_over_incidents(batch: Batch, given: Sequence[tuple[int, Incident]]) -> set[int]:
    """Answer the repeats of erased incidents, and return their places in the batch."""
    _, repeats = forgotten.split(batch.connection, given, lambda g: forgotten.incident_mark(g[1]))
    if not repeats:
        return set()
    ids = {place: (incident.derived_id(), incident.id) for place, incident in repeats}
    stored = revisions_of(batch.connection, [id for own in ids.values() for id in own])
    for place, own in ids.items():
        # A redacted incident still has its decision. A pruned one has none to give.
        latest = [stored[id][-1].decision for id in own if id in stored]
        batch.outcome.answers[place] = [one for one in latest if redacted_kind(one.text)][:1]
        batch.outcome.decisions += batch.outcome.answers[place]
    return set(ids)


def unredacted_cases(
    batch: Batch, given: Sequence[tuple[Record, Case]]
) -> Sequence[tuple[Record, Case]]:
    def mark(item: tuple[Record, Case]) -> str:
        case = item[1]
        return forgotten.case_mark(case.id, case.text, case.fields, case.by)

    others, repeats = forgotten.split(batch.connection, given, mark)
    batch.outcome.cases_repeated += len(repeats)
    return others


def unredacted_notes(
    batch: Batch, given: Sequence[tuple[Record, WorkNote]]
) -> Sequence[tuple[Record, WorkNote]]:
    def mark(item: tuple[Record, WorkNote]) -> str:
        note = item[1]
        return forgotten.note_mark(note.id, note.text, note.by)

    return forgotten.split(batch.connection, given, mark)[0]


def keep_redacted_loud(
    batch: Batch, incidents: Sequence[Incident], verdicts: list[Verdict]
) -> list[Verdict]:
    """Replace the verdicts on redacted incidents, since no model or ruling has seen their words."""
    ids = {row: one.id for row, one in enumerate(incidents) if redacted_kind(one.text)}
    stored = revisions_of(batch.connection, ids.values()) if ids else {}
    for row, id in ids.items():
        verdicts[row] = without_words(stored[id][-1].decision if id in stored else None)
    return verdicts
