"""The review queue, the spot checks, and the cases that look mislabelled."""

from itertools import chain, islice
from typing import NamedTuple

from situate.app.lists import Items
from situate.app.outlook import Mislabelled, mislabelled, outlooks
from situate.app.review import Review, to_review
from situate.web.answers import Json, Router
from situate.web.backend import Operating, Reading
from situate.web.parameters import ByPriority, Id, Limit
from store.audit.auditor import NotFound
from store.queries import review, spot_checks

router = Router(tags=["review"])


class Drawn(NamedTuple):
    drawn: int


@router.get("/review")
def read_review(backend: Reading, choice: ByPriority, limit: Limit = 200) -> Json[Review]:
    """Unanswered `review` decisions, least certain first and history last, and the spot checks.

    The spot checks are a random sample, so `priority` and `sort` leave them as they are.
    """
    queues = (backend.to_review(limit, levels).numbers for levels in choice.passes())
    return Json(to_review(backend.processor, list(islice(chain.from_iterable(queues), limit))))


@router.get("/answers")
def read_answers(backend: Reading, id: Id) -> Json[review.Answered]:
    """An incident's standing answers, and the state that a label of it may name as `seen`."""
    with backend.store.read() as connection:
        if (found := review.answered(connection, [id]).get(id)) is None:
            raise NotFound(f"there is no incident {id!r}")
    return Json(found)


@router.post("/spot-checks")
def draw_spot_checks(backend: Operating) -> Json[Drawn]:
    """Draw a round of quiet decisions at random, unless one is still open."""
    with backend.store.write() as connection:
        drawn = spot_checks.draw(connection, backend.processor.now())
    return Json(Drawn(drawn))


@router.get("/mislabelled")
def list_mislabelled(backend: Reading) -> Json[Items[Mislabelled]]:
    """Cases whose label the other cases contradict, and what each costs in silence."""
    return Json(Items(mislabelled(outlooks(backend.processor))))
