"""Query parameters that several routes take, in the forms that they have in events."""

from datetime import UTC, datetime, tzinfo
from typing import Annotated, Literal

from fastapi import Depends, Query
from pydantic import AwareDatetime, PlainValidator

from agent.errors import SituateError
from agent.priority_choice import Levels, PriorityChoice, read_levels
from agent.values import as_id, as_name, as_scope, as_time


def as_moment(value: object, zone: tzinfo = UTC) -> datetime:
    # An offset's plus sign, left unescaped in an address, arrives as a space.
    text = str(value)
    return as_time(f"{text[:-6]}+{text[-5:]}" if "T" in text and text[-6:-5] == " " else text, zone)


_LARGEST = 2**62

Id = Annotated[str, PlainValidator(as_id, json_schema_input_type=str)]
Name = Annotated[str, PlainValidator(as_name, json_schema_input_type=str)]
Scope = Annotated[
    str,
    PlainValidator(as_scope, json_schema_input_type=str),
    Query(description="A path. It covers everything below it."),
]
Moment = Annotated[
    datetime, PlainValidator(lambda value: as_moment(value), json_schema_input_type=AwareDatetime)
]
Number = Annotated[int, Query(ge=0, le=_LARGEST)]
OptionalNumber = Annotated[int | None, Query(ge=0, le=_LARGEST)]
Cursor = Annotated[int | None, Query(ge=0, le=_LARGEST, description="The last page's `next`.")]
Limit = Annotated[int, Query(ge=1, le=1_000)]


async def _levels(
    priority: Annotated[
        tuple[str, ...],
        Query(description="`urgent`, `high`, `medium`, `low` or `none`. Repeat it, or use commas."),
    ] = (),
) -> Levels:
    try:
        return read_levels(priority)
    except ValueError as error:
        raise SituateError(f"priority: {error}") from None


Priorities = Annotated[Levels, Depends(_levels)]


async def _choice(
    levels: Priorities,
    sort: Annotated[
        Literal["priority"] | None, Query(description="Puts the most urgent first.")
    ] = None,
) -> PriorityChoice:
    return PriorityChoice(levels, urgent_first=bool(sort))


ByPriority = Annotated[PriorityChoice, Depends(_choice)]
