"""Each live source's state, as the console, the API and the command line show it."""

from datetime import datetime
from typing import NamedTuple

from agent.faults import UNREAD, Health, unread_key
from store.db.database import Store
from store.delivery import source_states as sources
from store.intake.standing import uncleared_keys

_REJECTS = "It has sent records that cannot be used; `situate rejects` lists them"


class SourceView(NamedTuple):
    name: str
    kind: str
    address: str
    state: Health
    detail: str | None
    """Why it is not up, or else any warning."""
    records: int
    heard_at: datetime
    holder: str | None


def source_views(store: Store, now: datetime) -> list[SourceView]:
    with store.read() as connection:
        views, unread = [], uncleared_keys(connection, UNREAD)
    for one in sources.states(store):
        state, trouble = one.health(now), one.trouble(now)
        detail = f"It {trouble}" if trouble else one.problem if state == "connecting" else None
        detail = detail or (_REJECTS if unread_key(one.name) in unread else None)
        facts = (one.records, one.heard_at, one.holder)
        views.append(
            SourceView(one.name, one.kind, one.address, state, detail or one.warning, *facts)
        )
    return views


def source_troubles(store: Store, now: datetime) -> dict[str, str]:
    """Return a sentence for each source that is down or silent, by the name of its duty."""
    found = ((one.name, one.trouble(now)) for one in sources.states(store))
    return {sources.lease_name(name): f"The source {name} {why}." for name, why in found if why}
