"""The open alarms as rows for a screen, where an upset is one row."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from agent.episodes.episode import Episode, acknowledgement
from agent.naming import name_parts
from agent.upsets.finding import FEWEST_KINDS
from store.db.database import Connection
from store.episodes.diagnoses import Diagnoses
from store.episodes.upsets import Likeness, StoredUpset
from store.queries.briefs import brief_of, upsets_of


class UpsetRow(BaseModel):
    upset: str
    unit: str
    since: datetime
    kinds: int
    alarms: int
    first: list[dict[str, str | None]]
    looks_like: str | None
    is_named: bool = Field(description="Whether a person gave it the name in `looks_like`.")
    as_on: list[datetime]
    last_time: str | None
    listed: int = Field(description="How many episodes the row stands for.")
    unacknowledged: int
    active: int = Field(description="How many of them are in alarm now.")


class Row(NamedTuple):
    episodes: list[Episode]
    upset: StoredUpset | None = None


def in_rows(connection: Connection, listed: Sequence[Episode]) -> list[Row]:
    """An upset takes the place of its worst episode. A danger keeps a row of its own."""
    upsets = upsets_of(connection, [one for one in listed if not one.is_danger])
    members = defaultdict[str, list[Episode]](list)
    for one in (one for one in listed if one.number in upsets):
        members[upsets[one.number].id].append(one)
    rows = []
    for one in listed:
        own = members[upset.id] if (upset := upsets.get(one.number)) else []
        if len(own) < FEWEST_KINDS:
            rows.append(Row([one]))
        elif own[0] is one:
            rows.append(Row(own, upset))
    return rows


def upset_row(
    connection: Connection, diagnoses: Diagnoses, row: Row, now: datetime
) -> UpsetRow | None:
    if row.upset is None:
        return None
    brief = brief_of(
        connection, diagnoses.recogniser(connection), Likeness(connection), row.upset, now
    )
    untaken = sum(not acknowledgement(one, now) for one in row.episodes)
    more = {"listed": len(row.episodes), "unacknowledged": untaken}
    more["active"] = sum(one.open > 0 for one in row.episodes)
    named = {"upset": brief.id, "first": list(map(name_parts, brief.first))}
    return UpsetRow.model_validate(brief._asdict() | named | more)
