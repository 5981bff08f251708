"""What a message says of an upset, and of a defect that has fallen due."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from agent.episodes.episode import Episode
from agent.messages.message import Overdue, UpsetBrief, worst_of
from agent.naming import AlarmName
from agent.rulings.rulebook import Rulebook
from agent.upsets.finding import LONGEST
from agent.upsets.recognising import Recogniser
from store.episodes.diagnoses import Diagnoses, diagnoses_of
from store.episodes.reading import find_notes, numbered_episodes
from store.episodes.upsets import Likeness, StoredUpset, upsets_between
from store.ledger.notes import BY_HAND
from store.queries.kinds import kinds_by_id

_UNSEEN = "", None, "", None
_LOOKING_BACK, _NOTED_WITHIN = timedelta(days=2), timedelta(days=1)


def upsets_of(connection: Connection, episodes: Collection[Episode]) -> dict[int, StoredUpset]:
    """Return the upset of each of these episodes that is part of one."""
    wanted, times = {one.number for one in episodes}, sorted(one.since for one in episodes)
    found: dict[int, StoredUpset] = {}
    while times:
        end = times[-1] + timedelta.resolution
        start = max(times[0], end - _LOOKING_BACK)
        for upset in upsets_between(connection, start - LONGEST, end):
            found |= dict.fromkeys(wanted.intersection(upset.episodes), upset)
        times = [time for time in times if time < start]
    return found


def briefs_of(
    connection: Connection, diagnoses: Diagnoses, now: datetime, episodes: Collection[Episode]
) -> dict[int, UpsetBrief]:
    if not (found := upsets_of(connection, episodes)):
        return {}
    recogniser, likeness = diagnoses.recogniser(connection), Likeness(connection)
    distinct = {one.id: one for one in found.values()}
    briefs = {
        id: brief_of(connection, recogniser, likeness, one, now) for id, one in distinct.items()
    }
    return {number: briefs[upset.id] for number, upset in found.items()}


def brief_of(
    connection: Connection,
    recogniser: Recogniser,
    likeness: Likeness,
    upset: StoredUpset,
    now: datetime,
) -> UpsetBrief:
    own = diagnoses_of(upset, recogniser.diagnoses)
    name = own[-1].name if own else None
    name = (
        name or recogniser.of(upset.traces, upset.mode, upset.since, upset.closes, now).looks_like
    )
    cases = [one for one in recogniser.diagnoses if one.name == name and one not in own]
    cases.sort(key=lambda one: one.since, reverse=True)
    similar = [one for one, _ in likeness.similar(upset)[:2]]
    notes = [one.note for one in cases if one.note] or [
        text for one in similar for text in what_was_done(connection, recogniser, one)
    ]
    kinds = kinds_by_id(connection, upset.first).values()
    return UpsetBrief(
        *(upset.id, upset.unit, upset.since, upset.kinds, upset.alarms),
        first=[AlarmName(k.asset, k.key, k.text, k.priority) for k in sorted(kinds)],
        looks_like=name,
        as_on=[one.since for one in cases[:2]] if name else [one.since for one in similar],
        last_time=next(iter(notes), None),
        worst=worst_of(numbered_episodes(connection, upset.episodes)),
        is_named=bool(own),
    )


def what_was_done(
    connection: Connection, recogniser: Recogniser, upset: StoredUpset
) -> Iterator[str]:
    """Yield the note on its diagnosis, and then those on its alarms within a day."""
    yield from (one.note for one in diagnoses_of(upset, recogniser.diagnoses)[-1:] if one.note)
    kinds = {one.kind for one in upset.traces if one.raises}
    until = upset.closes + _NOTED_WITHIN
    notes = find_notes(connection, scope=upset.unit, limit=200, since=upset.since, until=until)
    telling = (one for one in notes if one.kind in kinds and not one.guidance)
    yield from dict.fromkeys(one.text for one in telling if one.text != BY_HAND)


def overdue_defects(connection: Connection, rulebook: Rulebook, now: datetime) -> Sequence[Overdue]:
    late = [one for one in rulebook.defects.values() if one.state(now) == "overdue"]
    kinds = kinds_by_id(connection, {kind for one in late for kind in one.kinds}) if late else {}
    found = []
    for one in sorted(late, key=lambda one: one.due):
        alarm = next((kinds[kind] for kind in one.kinds if kind in kinds), None)
        where = (alarm.asset, alarm.key, alarm.text, alarm.priority) if alarm else _UNSEEN
        found.append(Overdue(one.id, one.due, one.owner, one.fault, one.order, *where))
    return found
