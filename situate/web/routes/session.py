"""What a console needs to know before it shows anything."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NamedTuple

from fastapi import Request

from agent.naming import NAME
from agent.plain import Spread
from agent.rulings.overruling import overruled
from agent.rulings.rulebook import RecordedRuling
from situate.web.access import Role
from situate.web.answers import Json, Router
from situate.web.backend import Reading, caller_of
from store.db.head import Head
from store.intake import names
from store.queries.alarm_list import tally
from store.queries.kinds import KindCount, kinds_by_id, ruling_endings

router = Router(tags=["session"])


class Overruled(NamedTuple):
    """An answer that someone else has overruled."""

    ruling: Annotated[RecordedRuling, Spread("kind", ruling="id", author="by")]
    by: str
    alarm: Annotated[KindCount | None, NAME]


class Session(NamedTuple):
    name: str | None
    role: Role
    time: datetime
    banner: str | None
    modes: list[str]
    default_mode: str
    labels: list[str]
    label_order: list[str]
    """The labels, in the order of their first use."""
    quiet_labels: Sequence[str]
    miss_budget: float
    to_review: int
    """Counted up to 1,000."""
    current_to_review: int
    """The same, without imported history."""
    unacknowledged: int
    """Open episodes that nobody has."""
    overruled: list[Overruled]
    overdue: int
    """How many defects are overdue."""
    empty: bool
    """Whether the store has no incidents and no ledger entries."""
    problems: list[str]
    """Background work that is failing, and why."""


@router.get("/session")
def read_session(request: Request, backend: Reading) -> Json[Session]:
    """Who is calling, the names in use, what is waiting or failing, and the server's time."""
    caller, settings = caller_of(request), backend.settings
    with backend.store.read() as connection:
        modes, labels = names.known(connection, "mode"), names.known(connection, "label")
        # Every console asks every few seconds, so the order is kept until the labels change.
        order = getattr(request.app.state, "label_order", [])
        if set(order) != labels:
            order = request.app.state.label_order = names.in_order_of_use(connection, labels)
        head = Head.load(connection)
        alarms = tally(connection, backend.processor.now())
        rulebook, now = backend.processor.rulebook(), backend.processor.now()
        endings = {id: (one.by, one.time) for id, one in ruling_endings(connection).items() if one}
        lost = list(overruled(rulebook, endings, now))
        kinds = kinds_by_id(connection, {one.ruling.kind for one in lost})
    waiting = backend.to_review(1_000)
    session = Session(
        name=caller.name,
        role=caller.role,
        banner=backend.banner,
        modes=sorted(modes | {settings.default_mode}),
        default_mode=settings.default_mode,
        labels=sorted(labels),
        label_order=order,
        quiet_labels=settings.quiet_labels,
        miss_budget=settings.miss_budget,
        to_review=len(waiting.numbers),
        current_to_review=waiting.current,
        unacknowledged=alarms.unacknowledged,
        overruled=[Overruled(one, by, kinds.get(one.kind)) for one, by, _ in lost],
        overdue=sum(one.state(now) == "overdue" for one in rulebook.defects.values()),
        empty=not (head.incidents or head.size),
        problems=backend.service.problems(),
        time=backend.processor.now(),
    )
    return Json(session)
