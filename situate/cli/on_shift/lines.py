"""Episodes and notes as lines for a terminal."""

from collections.abc import Iterator
from datetime import datetime

import click

from agent.amounts import counted, duration
from agent.episodes.episode import Episode
from agent.naming import shown_tag
from situate.app.handover import OpenAlarm
from situate.app.held_quiet import Held
from situate.cli.output import ACTION_COLOURS, alarm_name, clipped, printable, short_time
from store.ledger.notes import StoredNote

INDENT = " " * 8
TEXT_WIDTH = 140


def signed(by: str | None, reason: str | None = None) -> str:
    return clipped((f", by {by}" if by else "") + (f": {reason}" if reason else ""), 200)


def headline(episode: Episode) -> str:
    action = click.style(f"{episode.action.upper():6}", ACTION_COLOURS[episode.action], bold=True)
    return f"{action}  {episode.kind}  {alarm_name(episode, TEXT_WIDTH)}"


def raises(episode: Episode) -> str:
    times = "once, at" if episode.raises == 1 else f"{counted(episode.raises, 'time')} since"
    return f"Raised {times} {short_time(episode.since)}"


def note_text(note: StoredNote) -> str:
    return printable(f"{note.text} ({note.by + ', ' if note.by else ''}{short_time(note.time)})")


def note_line(note: StoredNote) -> str:
    """Show a note together with what it is about."""
    about = clipped(note.about, 100) if note.about and note.about != note.text else None
    tag = shown_tag(note.asset or "", note.key, about or "")
    subject = "  ".join(filter(None, (note.asset or note.kind, tag, about)))
    return f"{printable(subject)}: {note_text(note)}"


def alarm_lines(alarm: OpenAlarm, now: datetime) -> Iterator[str]:
    (episode, held, _, guidance), suggested = alarm
    yield headline(episode)
    state = "active" if episode.open else "not active now"
    who = (
        f"{held.by or 'Someone'} has had it for {duration(now - held.time, short=True)}"
        if held
        else "Nobody has it"
    )
    age = duration(now - episode.since, short=True)
    yield INDENT + printable(f"{raises(episode)} ({age} ago), in {episode.mode}; {state}. {who}.")
    if episode.worse:
        yield INDENT + printable(f"It is {episode.worse}.")
    if guidance:
        yield f"{INDENT}Guidance: {clipped(guidance, 400)}"
    if suggested and suggested.similar:
        yield f"{INDENT}From a similar alarm, {clipped(note_line(suggested.note), 400)}"
    elif suggested:
        yield f"{INDENT}Last note: {clipped(note_text(suggested.note), 400)}"


def held_line(held: Held, now: datetime) -> str:
    decision, until, _, verdict = held
    if until is None:
        fate = f"becomes {verdict.action} when {decision.mode} ends"
    elif until > now:
        fate = f"becomes {verdict.action} at {short_time(until)}"
    else:
        fate = f"overdue, as no service has run to make it {verdict.action} at {short_time(until)}"
    return printable(f"{decision.kind}  {alarm_name(decision, TEXT_WIDTH)}: {fate}")
