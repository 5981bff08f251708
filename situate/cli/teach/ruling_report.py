"""Say what new rulings and shelvings do, and what they will not do."""

import shlex
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import click

from agent.amounts import counted, percent
from agent.coverage import sighting
from agent.modes.timeline import FOREVER
from agent.policy import Policy
from agent.reports import Question
from agent.rulings.applying import as_entry
from agent.rulings.rulebook import EVERY_MODE, RecordedRuling, Rulebook
from agent.rulings.standing import entries_met, still_applying
from situate.app.ruling_trial import try_saving
from situate.cli.output import alarm_name, print_decisions, print_json, printable, short_time, tell
from store.queries.kinds import KindCount, alarms_by_mode, kind_counts, latest_reports
from streams.outcome import Outcome
from streams.processing.processor import Processor


def describe_ruling(ruling: RecordedRuling) -> str:
    where = "every mode" if ruling.mode == EVERY_MODE else ruling.mode
    what = f"{ruling.label} in {where}" if ruling.label else ruling.effect
    start = f" from {short_time(ruling.time)}" if ruling.waits else ""
    end = f" until {short_time(ruling.until)}" if ruling.until else ""
    despite = f", despite {', '.join(ruling.despite)}" if ruling.despite else ""
    return printable(what + start + end + despite)


def describe_limits(ruling: RecordedRuling) -> list[str]:
    return [printable(f"  covers {limit}") for limit in ruling.limits()]


def report_made(
    processor: Processor,
    rulebook: Rulebook,
    made: Sequence[RecordedRuling],
    unchanged: int,
    outcome: Outcome,
    *,
    as_json: bool,
    dry_run: bool,
) -> None:
    policy, now = processor.policy, processor.now()
    with processor.store.read() as connection:
        kinds = {one.kind: one for one in kind_counts(connection, ids={r.kind for r in made})}
        reports = latest_reports(connection, kinds.values())
        alarms = sum(alarms_by_mode(connection).values())
    ruled = {(ruling.kind, ruling.mode) for ruling in made}
    covers = sum(
        count
        for kind in kinds.values()
        for mode, count in kind.modes.items()
        if (kind.kind, mode) in ruled or (kind.kind, EVERY_MODE) in ruled
    )
    notes: list[str] = []
    for ruling in made:
        if kind := kinds.get(ruling.kind):
            question = Question(*reports[kind.kind], kind.asset, ruling.mode)
            notes += _obstacles(ruling, question, policy)
            notes += _already_worse(ruling, question, kind, policy)
            if ruling.mode not in (EVERY_MODE, *kind.modes):
                notes.append(f"{kind.kind} has so far come only in {', '.join(kind.modes)}")
        else:
            notes.append(_unseen(ruling, policy))
        notes += _rivals(ruling, rulebook, now)
    saved = try_saving(processor, made) if dry_run else None
    if as_json:
        counts = {"unchanged": unchanged, "covers": covers, "alarms": alarms, "notes": notes}
        counts |= {"messages_saved": saved} if dry_run else {}
        print_json({"rulings": made, **counts, "revisions": outcome.made})
    else:
        for ruling in made:
            name = alarm_name(kinds[ruling.kind]) if ruling.kind in kinds else ruling.kind
            effect = "" if _is_quiet(ruling, policy) else ", so it alerts"
            click.echo(f"{ruling.id}  {name}  → {describe_ruling(ruling)}{effect}")
            for line in describe_limits(ruling):
                click.echo(line)
        print_decisions(outcome.made, as_json=False)
        click.echo(" ".join(_summary(made, unchanged, covers, alarms, outcome, dry_run)))
        if made and saved is not None:
            click.echo(f"In the stored history it would have saved {counted(saved, 'message')}.")
    for note in notes:
        tell(f"Note: {note}.")


def revised(outcome: Outcome, dry_run: bool = False) -> str:
    count = len({decision.incident for decision in outcome.made})
    verb = "would be" if dry_run else "was" if count == 1 else "were"
    return f"{counted(count, 'open incident')} {verb} revised."


def _summary(
    made: Sequence[RecordedRuling],
    unchanged: int,
    covers: int,
    alarms: int,
    outcome: Outcome,
    dry_run: bool,
) -> Iterator[str]:
    if unchanged:
        yield f"{counted(unchanged, 'ruling')} stood already."
    if not made:
        yield "Nothing was changed."
        return
    noun = "ruling" if made[0].label else "shelving"
    share = (
        f", for {covers:,} of the {alarms:,} alarms so far ({percent(covers / alarms)})"
        if alarms
        else ""
    )
    yield f"{'Would make' if dry_run else 'Made'} {counted(len(made), noun)}{share}."
    yield revised(outcome, dry_run)


def _is_quiet(ruling: RecordedRuling, policy: Policy) -> bool:
    return ruling.label is None or ruling.label in policy.quiet_labels


def _unseen(ruling: RecordedRuling, policy: Policy) -> str:
    is_unbounded = ruling.label in policy.quiet_labels and not ruling.ranges
    unbounded = ", and will take any reading" if is_unbounded else ""
    return f"kind {ruling.kind} has not been seen yet; {ruling.id} waits for it{unbounded}"


def _already_worse(
    ruling: RecordedRuling, latest: Question, kind: KindCount, policy: Policy
) -> Iterator[str]:
    alarm = sighting(latest.text, latest.fields, kind.key, policy.priority_values)
    # With several modes, the latest alarm may be from one that this ruling is not for.
    is_its_own = ruling.label and (ruling.mode == EVERY_MODE or len(kind.modes) == 1)
    if is_its_own and ruling.covers and (worse := ruling.covers.worse(alarm, ruling.ranges)):
        how = "" if ruling.ranges else ". To accept that too, make the ruling once more"
        yield f"the latest alarm of {ruling.kind} is not covered, because {worse}{how}"


def _obstacles(ruling: RecordedRuling, question: Question, policy: Policy) -> Iterator[str]:
    if not _is_quiet(ruling, policy):
        return
    met, named = entries_met(policy, question), set(map(as_entry, ruling.despite))
    hours = policy.shelve_max_hours
    near_an_end = (
        f"if the ruling lasts at most {hours:g} hours, "
        f"or while the mode change in force ends within {hours:g} hours"
    )
    if left := [entry for entry in met if as_entry(entry) not in named]:
        flags = " ".join(f"--despite {shlex.quote(entry)}" for entry in met)
        how = f"rule again with `{flags} --reason WHY`, which holds only {near_an_end}"
        yield (
            f"{ruling.kind} will still not go quiet, because a never_quiet rule covers "
            f"{', '.join(map(repr, left))}. To lift that, "
            f"{how if ruling.label else f'shelve it again with `{flags}`'}"
        )
    elif met and (ruling.until or FOREVER) - ruling.time > timedelta(hours=hours):
        yield f"{ruling.kind} goes quiet despite {', '.join(map(repr, met))} only {near_an_end}"


def _rivals(ruling: RecordedRuling, rulebook: Rulebook, now: datetime) -> Iterator[str]:
    """Name the kind's other rulings that will decide where this one might be expected to."""
    for other in still_applying(rulebook, ruling.kind, now):
        named = f"{other.id} ({describe_ruling(other)})"
        if other is ruling:
            continue
        is_equal = (other.mode, other.label is None) == (ruling.mode, ruling.label is None)
        if is_equal and other.time > ruling.time:
            yield f"{named} is later, and takes the place of {ruling.id} while it applies"
        elif is_equal:
            yield f"{named} also stands, and decides whenever {ruling.id} does not"
        elif ruling.label and other.label != ruling.label and _outranks(other, ruling):
            end = "defect close" if other.defect else "ruling end"
            yield f"{named} outranks {ruling.id}; `situate {end} {other.id}` ends it"


def _outranks(other: RecordedRuling, ruling: RecordedRuling) -> bool:
    return other.label is None or ruling.mode == EVERY_MODE
