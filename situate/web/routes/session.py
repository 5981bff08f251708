"""What a console needs to know before it shows anything."""

from fastapi import APIRouter, Request, Response

from agent.naming import name_parts
from agent.rulings.overruling import overruled
from situate.web import shapes
from situate.web.backend import Reading, answer, caller_of
from store.db.head import Head
from store.intake import names
from store.queries.alarm_list import tally
from store.queries.kinds import kinds_by_id, ruling_endings

router = APIRouter(tags=["session"])


@router.get("/session", response_model=shapes.Session)
def read_session(request: Request, backend: Reading) -> Response:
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
    return answer(
        {
            "name": caller.name,
            "role": caller.role,
            "banner": backend.banner,
            "modes": sorted(modes | {settings.default_mode}),
            "default_mode": settings.default_mode,
            "labels": sorted(labels),
            "label_order": order,
            "quiet_labels": settings.quiet_labels,
            "miss_budget": settings.miss_budget,
            "to_review": len(waiting.numbers),
            "current_to_review": waiting.current,
            "unacknowledged": alarms.unacknowledged,
            "overruled": [
                {"ruling": ruling.id, "author": ruling.by, "kind": ruling.kind, "by": by}
                | name_parts(kinds.get(ruling.kind))
                for ruling, by, _ in lost
            ],
            "overdue": sum(one.state(now) == "overdue" for one in rulebook.defects.values()),
            "empty": not (head.incidents or head.size),
            "problems": backend.service.problems(),
            "time": backend.processor.now(),
        }
    )
