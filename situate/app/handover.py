"""What the next shift must know. It needs no running service."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

from agent.decisions import Decision
from agent.errors import SituateError
from agent.messages.message import Overdue
from agent.modes.timeline import Span, Timeline
from agent.naming import NAME
from agent.plain import Flat, Renamed, Spread, shown_as
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from agent.rulings.applying import Situation
from agent.rulings.rulebook import RecordedRuling, Rulebook
from agent.scopes import covers
from situate.app.held_quiet import CHECKED, Held, HeldQuiet, Prospect
from situate.app.upsets import Upset, list_upsets
from store.db.database import Connection, Store
from store.db.head import Head
from store.episodes.reading import ShownEpisode, find_notes, open_episodes
from store.ledger.notes import StoredNote
from store.queries.briefs import overdue_defects
from store.queries.browsing import open_incidents
from store.queries.kinds import KindCount, kinds_by_id
from store.queries.similar_notes import SimilarNotes, SuggestedNote
from streams.processing.processor import Processor

AHEAD = timedelta(hours=24)
_MOST_UPSETS = 20


class OpenAlarm(NamedTuple):
    """An open episode, with what was done last time."""

    shown: Flat[ShownEpisode]
    note: Annotated[SuggestedNote | None, Renamed("suggested_note")]


class Ruled(NamedTuple):
    """A ruling or a shelving. Its `alarm` is None if its kind has never been seen."""

    ruling: Flat[RecordedRuling]
    alarm: Annotated[KindCount | None, NAME]
    withdrawn: bool


class HeldInShort(NamedTuple):
    decision: Annotated[Decision, Spread("incident", "kind", "mode", "reason", *NAME.attributes)]
    until: datetime | None
    then: Prospect


class Handover(NamedTuple):
    since: datetime
    time: datetime
    ahead: datetime
    """How far `coming_back` and `planned_modes` look."""
    scope: str
    priorities: list[str]
    """The priorities that its alarms and rulings are limited to, if any."""
    unacknowledged: list[OpenAlarm]
    acknowledged: list[OpenAlarm]
    held_quiet: list[Held]
    """Those that are `overdue` come first."""
    held_quiet_complete: bool
    coming_back: list[Ruled]
    """The shelvings and quiet rulings that run out before `ahead`, the soonest first."""
    shelved: list[Ruled]
    """The other shelvings."""
    defects: list[Overdue]
    """Those that are overdue, or fall due before `ahead`."""
    upsets: list[Upset]
    """The latest of those that began in the shift."""
    default_mode: str
    modes: list[Span]
    planned_modes: list[Span]
    new_rulings: list[Ruled]
    notes: list[StoredNote]

    @shown_as("held_quiet")
    def held_in_short(self) -> list[HeldInShort]:
        return [HeldInShort(one.decision, one.until, one.prospect()) for one in self.held_quiet]


def open_alarms(
    store: Store,
    now: datetime,
    scope: str = "",
    similar: SimilarNotes | None = None,
    *,
    choice: PriorityChoice = ANY_PRIORITY,
    wait: bool = True,
) -> list[OpenAlarm]:
    """Return the open episodes, worst first. Without `similar`, a kind has only its own notes."""
    with store.read() as connection:
        found = open_episodes(connection, now, scope, choice)
    if similar:
        notes = similar.suggested_notes([one.episode for one in found], wait=wait)
    else:
        notes = {e.kind: SuggestedNote(note, similar=False) for e, _, note, _ in found if note}
    return [OpenAlarm(one, notes.get(one.episode.kind)) for one in found]


def overdue(processor: Processor, scope: str = "") -> list[Held]:
    """Return the open incidents that are still quiet only because no service is running.

    Their mode or ruling has ended since the store's clock stopped, so no other list has them.
    """
    now, rulebook, timeline = processor.now(), processor.rulebook(), processor.timeline()
    with processor.store.read() as connection:
        clock = Head.load(connection).clock or now
        newest = open_incidents(connection, CHECKED, scope)
    due, asked = [], []
    for stored in (one for one in newest if one.decision.action == "quiet"):
        asset, kind = stored.decision.asset, stored.decision.kind
        of_rulings = rulebook.edges(kind, clock, now, stored.incident.time)
        if edges := [*timeline.edges(asset, clock, now, kind), *of_rulings]:
            mode, span = timeline.mode(asset, now, kind), timeline.in_force(asset, now, kind)
            due.append((stored.decision, max(edges), mode))
            situation = Situation.of(stored.incident, now, span.stated_end if span else None)
            asked.append((stored.question._replace(mode=mode), situation))
    verdicts = processor.what_if(asked) if asked else []
    found = (Held(*one, verdict) for one, verdict in zip(due, verdicts, strict=True))
    return [one for one in found if one.verdict.action != "quiet"]


def handover(
    processor: Processor,
    since: datetime,
    scope: str = "",
    *,
    ahead: timedelta = AHEAD,
    choice: PriorityChoice = ANY_PRIORITY,
    held_quiet: HeldQuiet | None = None,
    similar: SimilarNotes | None = None,
    wait: bool = True,
) -> Handover:
    """`since` limits only the upsets, rulings and notes. All that is open is listed."""
    now, rulebook, timeline = processor.now(), processor.rulebook(), processor.timeline()
    if since > now:
        raise SituateError("since is in the future; give the time at which the shift began")
    alarms = open_alarms(processor.store, now, scope, similar, choice=choice, wait=wait)
    held, complete = (held_quiet or HeldQuiet(processor)).held(scope)
    late = {one.decision.incident: one for one in overdue(processor, scope)}
    held = [*late.values(), *(one for one in held if one.decision.incident not in late)]
    ending = _ending(rulebook, processor.policy.quiet_labels, now)
    soon = [one for one in ending if one.until and one.until <= now + ahead]
    later = [one for one in ending if one.noun == "shelving" and one not in soon]
    new = [one for one in rulebook.recorded() if one.label and one.time >= since]
    upsets = list_upsets(processor, scope, since, limit=_MOST_UPSETS)
    modes, planned_modes = _modes(timeline, scope, now, now + ahead)
    with processor.store.read() as connection:
        return Handover(
            since=since,
            time=now,
            ahead=now + ahead,
            scope=scope,
            upsets=upsets,
            priorities=choice.names(),
            unacknowledged=[one for one in alarms if not one.shown.acknowledged],
            acknowledged=[one for one in alarms if one.shown.acknowledged],
            held_quiet=choice.applied(held, lambda one: one.decision.priority),
            held_quiet_complete=complete,
            coming_back=_described(connection, soon, rulebook, scope, choice),
            shelved=_described(connection, later, rulebook, scope, choice),
            defects=[
                one
                for one in overdue_defects(connection, rulebook, now + ahead)
                if covers(scope, one.asset)
            ],
            default_mode=timeline.default_mode,
            modes=modes,
            planned_modes=planned_modes,
            new_rulings=_described(connection, new, rulebook, scope, choice),
            notes=find_notes(connection, since=since, scope=scope)[::-1],
        )


def _ending(
    rulebook: Rulebook, quiet_labels: Collection[str], now: datetime
) -> list[RecordedRuling]:
    """Return what keeps a kind quiet until a stated end, unless a later one has taken its place."""
    found = [
        one
        for one in rulebook.standing()
        if one.until and one.until > now and (one.label is None or one.label in quiet_labels)
        if one in rulebook.in_force(one.kind, one.mode, max(now, one.time))
    ]
    return sorted(found, key=lambda one: one.until or now)


def _described(
    connection: Connection,
    rulings: list[RecordedRuling],
    rulebook: Rulebook,
    scope: str,
    choice: PriorityChoice,
) -> list[Ruled]:
    """A kind that has never been seen could be anywhere, so it is listed for every scope."""
    kinds = kinds_by_id(connection, {one.kind for one in rulings})
    every = (Ruled(one, kinds.get(one.kind), rulebook.is_withdrawn(one.id)) for one in rulings)
    own = (one for one in every if one.alarm is None or covers(scope, one.alarm.asset))
    return choice.applied(own, lambda one: one.alarm.priority if one.alarm else None)


def _modes(
    timeline: Timeline, scope: str, now: datetime, upto: datetime
) -> tuple[list[Span], list[Span]]:
    """Return the changes that decide a mode somewhere in the scope now, and those that will."""
    current, planned = {}, {}
    for place in {scope, *(own for own in timeline.scopes() if covers(scope, own))}:
        for kind in (None, *timeline.named_kinds(place, now, upto)):
            span = timeline.in_force(place, now, kind)
            if span and not _is_plain_default(timeline, span):
                current[span.change.id] = span
            for edge in timeline.edges(place, now, upto, kind):
                if (span := timeline.in_force(place, edge, kind)) and span.change.time > now:
                    planned[span.change.id] = span
    return sorted(current.values(), key=_start), sorted(planned.values(), key=_start)


def _is_plain_default(timeline: Timeline, span: Span) -> bool:
    """A change that has put the whole plant in the default mode is not worth a line."""
    return not span.change.scope and span.change.mode == timeline.default_mode and not span.until


def _start(span: Span) -> tuple[datetime, str]:
    return span.change.time, span.change.scope
