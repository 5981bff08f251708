"""Check and record the rulings and shelvings of one command: all of them, or none."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import click

from agent.errors import SituateError
from agent.events import Defect, Ruling, Shelving, WorkNote, parse_event
from agent.kinds import KIND_ID
from agent.policy import Policy
from agent.rulings.applying import as_entry
from agent.rulings.rulebook import EVERY_MODE, RecordedRuling, Rulebook
from agent.rulings.standing import ruling_state
from situate.cli.teach.ruling_report import report_made
from store.db.database import Connection
from store.db.head import Head
from store.intake import names
from store.journal.decisions import revisions_of
from store.queries.kinds import alarms_by_mode
from streams.outcome import Outcome
from streams.processing.batch import DAWN
from streams.processing.processor import Processor
from streams.processing.rulings import as_recorded, bounded, problem_with
from streams.records import Record, event_record

_USUAL_LOUD_LABEL = "attention"

despite_option = click.option(
    "--despite",
    metavar="ENTRY",
    multiple=True,
    help="A never_quiet entry to override. It needs --reason, and a stated end.",
)
new_option = click.option("--new", is_flag=True, help="Allow a mode or a label that is not known.")
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what it would cover and change, and keep nothing."
)


class Checker:
    """Finds what is wrong with an event before any is recorded."""

    def __init__(self, connection: Connection, policy: Policy, *, new: bool) -> None:
        self._policy = policy
        modes = names.known(connection, "mode") | {policy.default_mode, EVERY_MODE}
        modes.update(alarms_by_mode(connection))  # An incident may state a mode of its own.
        labels = names.known(connection, "label") | {*policy.quiet_labels, _USUAL_LOUD_LABEL}
        self._known = {} if new else {"label": labels, "mode": modes}

    def checked(self, given: dict[str, Any]) -> Ruling | Shelving:
        event = parse_event(given)
        assert isinstance(event, Ruling | Shelving)
        for role, known in self._known.items() if isinstance(event, Ruling) else ():
            if (name := getattr(event, role)) not in known:
                listed = ", ".join(sorted(known)[:20])
                raise SituateError(f"{name!r} is not among the {role}s ({listed}); --new adds it")
        if problem := problem_with(self._policy, event):
            raise SituateError(problem)
        return event


def answer_for_kinds(
    processor: Processor,
    named: Iterable[str],
    given: dict[str, Any],
    *,
    new: bool,
    as_json: bool,
    dry_run: bool,
) -> None:
    """Record the same ruling or shelving for each of these kinds, and say what came of it."""
    rulebook, policy, now = processor.rulebook(), processor.policy, processor.now()
    with processor.store.read() as connection:
        kinds = dict.fromkeys(kind_named(connection, name) for name in named)
        checker = Checker(connection, policy, new=new)
        events = [checker.checked(given | {"kind": kind}) for kind in kinds]
        clock = Head.load(connection).clock or DAWN
        rulings = bounded(connection, policy, rulebook, clock, list(map(as_recorded, events)))
    fresh = [
        event.model_copy(update={"covers": ruling.covers})
        for event, ruling in zip(events, rulings, strict=True)
        # To rule again is also how a person accepts what a kind has shown since.
        if not (same := same_in_force(rulebook, event, now))
        or (same.covers, same.ranges) != (ruling.covers, ruling.ranges)
    ]
    record_rulings(processor, fresh, len(events), as_json=as_json, dry_run=dry_run)


def record_rulings(
    processor: Processor,
    events: Sequence[Ruling | Shelving],
    asked: int,
    others: Sequence[Defect | WorkNote] = (),
    *,
    as_json: bool,
    dry_run: bool,
) -> None:
    """`asked` also counts the answers that were left out because they stand already."""
    records = [event_record(event, "command line") for event in (*events, *others)]
    rulebook, outcome = _take(processor, records, dry_run=dry_run)
    made = list(filter(None, (rulebook.get(event.id) for event in events)))
    unchanged = asked - len(events)
    if asked or as_json or not others:
        report_made(processor, rulebook, made, unchanged, outcome, as_json=as_json, dry_run=dry_run)


def take_all(processor: Processor, records: Sequence[Record]) -> Outcome:
    """Commit every record, or on a reject nothing at all."""
    return _take(processor, records, dry_run=False)[1]


def _take(
    processor: Processor, records: Sequence[Record], *, dry_run: bool
) -> tuple[Rulebook, Outcome]:
    if not records:
        return processor.rulebook(), Outcome()
    with processor.rehearsal() if dry_run else processor.transaction() as batch:
        processor.take(batch, records)
        batch.keep_rejects()
        for reject in batch.outcome.rejects:
            raise SituateError(reject.message)
    return batch.rulebook, batch.outcome


def same_in_force(
    rulebook: Rulebook, event: Ruling | Shelving, now: datetime
) -> RecordedRuling | None:
    """Return the ruling that already says what this event would, if there is one."""
    if not isinstance(event, Ruling) or event.time > now:
        return None
    own = rulebook.standing(event.kind)
    rivals = [one for one in own if one.label and one.mode == event.mode]
    for last in [one for one in rivals if ruling_state(rulebook, one, now) == "in_force"][-1:]:
        same_despite = {*map(as_entry, last.despite)} == {*map(as_entry, event.despite)}
        if same_despite and (last.label, last.until) == (event.label, event.until):
            return last
    return None


def kind_named(connection: Connection, name: str) -> str:
    if KIND_ID.fullmatch(kind := name.lower()):
        return kind
    if revisions := revisions_of(connection, [name]).get(name):
        return revisions[0].decision.kind
    raise SituateError(
        f"{name[:40]!r} is not the id of a kind or an incident; `situate kinds` lists them"
    )
