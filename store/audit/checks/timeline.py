"""Check decisions against the timeline. A seal shows only that a row is as it was written."""

from collections.abc import Iterator

from sqlalchemy import Connection, exists, select

from agent.canonical import show_time
from agent.decisions import likeliest
from agent.events import Incident
from agent.modes.revisions import trigger_at
from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.progress import Progress
from agent.rulings.missed import missed_revision
from store.db.head import Head
from store.db.packing import from_json
from store.db.schema import decisions, incidents, policies, seals
from store.journal.settled import settled_and_open
from store.ledger.changes import timeline_events
from store.ledger.rulings import read_rulebook

_d, _i, _s = decisions.c, incidents.c, seals.c
_PAGE = 5000
_JUDGED = (
    select(_d.number, _s.ledger_size, _s.policy, _i.id, _d.revision, _d.time, _d.mode, _d.modes)
    .add_columns(_d.change, _i.time, _i.asset, _i.key, _i.text, _i.stated_mode)
    .join_from(decisions, incidents, _i.number == _d.incident)
    .join(seals, _s.number == _d.seal)
    .order_by(_d.number)
    .limit(_PAGE)
)


def timeline_problems(connection: Connection, head: Head, progress: Progress) -> Iterator[str]:
    rows = connection.execute(select(policies)).all()
    defaults = {digest: Policy.from_stored(body).default_mode for digest, body in rows}
    timelines = _Timelines(connection)
    yield from _mode_problems(connection, timelines, defaults, head, progress)
    latest = [timelines.at(head.size, default) for default in set(defaults.values())]
    yield from _missed_problems(connection, latest, head)
    judged = exists().where(_d.incident == _i.number)
    for id in connection.scalars(select(_i.id).where(~judged)).all():
        yield f"incident {id!r} has no decision"


class _Timelines:
    """The timeline at rising sizes of the ledger, for each `default_mode` that the site has had."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._known: dict[str, tuple[int, Timeline]] = {}

    def at(self, size: int, default_mode: str) -> Timeline:
        known = self._known.get(default_mode)
        seen, timeline = known if known and known[0] <= size else (0, Timeline(default_mode))
        if seen < size and (events := timeline_events(self._connection, seen, size)):
            timeline = timeline.after(events)
        self._known[default_mode] = size, timeline
        return timeline


def _mode_problems(
    connection: Connection,
    timelines: _Timelines,
    defaults: dict[str, str],
    head: Head,
    progress: Progress,
) -> Iterator[str]:
    """A process that outlives a failover may judge by a change that the store has lost."""
    number = 0
    while page := connection.execute(_JUDGED.where(_d.number > number)).all():
        for _, size, policy, id, revision, time, mode, modes, change, *own in page:
            given = dict(zip(("time", "asset", "key", "text", "mode"), own, strict=True))
            given |= {"id": id, "mode": from_json(given["mode"]) or None, "fields": {}}
            incident = Incident.model_construct(**given)
            right = trigger_at(timelines.at(size, defaults[policy]), incident, "arrival", time)
            if (right.mode, right.change) != (from_json(modes) or mode, change):
                yield (
                    f"decision '{id}@{revision}' was made in {_named(mode, change)}, "
                    f"but the timeline then gave {_named(likeliest(right.mode), right.change)}"
                )
        number = page[-1][0]
        progress("Checking modes", number, head.decisions)


def _missed_problems(
    connection: Connection, timelines: list[Timeline], head: Head
) -> Iterator[str]:
    """Open incidents are judged again only as the clock moves, so one that jumps skips them."""
    if (clock := head.clock) is None:
        return
    rulebook = read_rulebook(connection)
    for latest, _, incident, *_ in settled_and_open(connection):
        missed = [missed_revision(one, rulebook, incident, latest, clock) for one in timelines]
        if all(missed) and (due := missed[0]):
            changed = (
                f"{latest.ruling} had ceased to cover it"
                if due.cause == "ruling"
                else f"its mode had gone from {latest.mode} to {likeliest(due.mode)}"
            )
            yield (
                f"incident {incident.id!r} is open and was not judged again, although by the "
                f"store's clock ({show_time(clock)}) {changed}"
            )


def _named(mode: str, change: str | None) -> str:
    return f"{mode} (change {change!r})" if change else mode
