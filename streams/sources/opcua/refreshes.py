"""What a stream of events means, and when a refresh proves that a condition has ended."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from agent.canonical import digest
from agent.events import Clear, Incident
from streams.sources.opcua.conditions import (
    Condition,
    Standing,
    Step,
    follow,
    follow_branch,
    omit,
    seen_of,
)


@dataclass(frozen=True)
class RefreshStart:
    """The server is about to name every condition that it retains."""


@dataclass(frozen=True)
class RefreshEnd:
    time: datetime


@dataclass(frozen=True)
class Gap:
    """Events may have been lost."""

    why: str


Notice = Condition | Incident | RefreshStart | RefreshEnd | Gap
"""An incident stands for an event that is no condition, and so has no end."""

Named = Mapping[str, datetime]
"""The latest time of each condition that has been named since a refresh began."""


class Followed(NamedTuple):
    events: list[Incident | Clear]
    named: Named | None
    """This is None unless a refresh is under way and none of it has been lost."""
    standings: Mapping[str, Standing]


def kept_as(condition: Condition) -> str:
    """Return the key under which an event is remembered. Each branch has one of its own."""
    if not condition.is_branch:
        return condition.key
    return f"opcua/branch {digest([condition.key, condition.stamp])[:20]}"


def read_notices(
    notices: Iterable[Notice], known: Mapping[str, Standing], so_far: Named | None, now: datetime
) -> Followed:
    """Follow the notices in order. `known` must hold those they name, and all that may end."""
    standings, events = dict(known), []
    named = None if so_far is None else dict(so_far)

    def take(key: str, step: Step) -> None:
        standings[key] = step.standing
        events.extend(step.events)

    for notice in notices:
        match notice:
            case RefreshStart():
                named = {}
            case Gap():
                named = None
            case RefreshEnd(time) if named is not None:
                for key in sorted(standings.keys() - named.keys()):
                    take(key, omit(standings[key], time, now))
                named = None
            case Incident():
                events.append(notice)
            case Condition(key=key):
                own, standing = kept_as(notice), standings.get(key, Standing())
                if named is not None:
                    # A live event can overtake the refresh's copy of the state before it.
                    if notice.time < named.get(own, notice.time):
                        continue
                    named[own], notice = notice.time, replace(notice, refreshed=True)
                if not notice.is_branch:
                    take(key, follow(standing, notice, now))
                elif not standings.get(own, Standing()).seen:
                    standings[own] = Standing(seen=seen_of(notice))
                    take(key, follow_branch(standing, notice, now))
    return Followed(events, named, standings)
