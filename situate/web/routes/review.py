"""The review queue and the spot checks."""

from itertools import chain, islice
from typing import Any

from fastapi import APIRouter, Response

from agent.canonical import digest
from agent.judging.never_quiet import Rules, rules_of
from agent.reports import PlainReport
from agent.words import split_words
from situate.web import shapes
from situate.web.backend import Operating, Reading, answer
from situate.web.parameters import ByPriority, Id, Limit
from store.audit.auditor import NotFound
from store.journal.decisions import StoredDecision
from store.queries import review, spot_checks

router = APIRouter(tags=["review"])


def _group(stored: StoredDecision, rules: Rules) -> str | None:
    """Return a key for mode, priority, words and rule. The console shows the numbers."""
    incident = stored.incident
    words = [word for word in split_words(incident.text) if not word.isdecimal()]
    # The text may meet a rule too, so ask apart for one that only the asset or a field meets.
    met = [_rule(stored, rules), rules.broken_by(PlainReport("", incident.fields), incident.asset)]
    return digest([stored.mode, stored.decision.priority, words, met])[:16] if words else None


def _rule(stored: StoredDecision, rules: Rules) -> str | None:
    incident = stored.incident
    return rules.broken_by(incident, incident.asset)


@router.get("/review", response_model=shapes.Review)
def read_review(backend: Reading, choice: ByPriority, limit: Limit = 200) -> Response:
    """Unanswered `review` decisions, least certain first and history last, and the spot checks.

    The spot checks are a random sample, so `priority` and `sort` leave them as they are.
    """
    now, rules = backend.processor.now(), rules_of(backend.processor.policy)
    queues = (backend.to_review(limit, levels).numbers for levels in choice.passes())
    numbers = list(islice(chain.from_iterable(queues), limit))
    with backend.store.read() as connection:
        waiting = review.by_number(connection, numbers)
        checks = review.by_number(connection, spot_checks.unanswered(connection, now))
        rate = spot_checks.miss_rate(connection, now, backend.settings.quiet_labels)
        states = review.answered(connection, [one.incident.id for one in waiting + checks])

    def item(stored: StoredDecision, group: str | None) -> dict[str, Any]:
        state = states[stored.incident.id]
        return {
            "decision": stored.decision.to_dict(),
            "fields": stored.incident.fields,
            "group": group,
            "rule": _rule(stored, rules),
            "latest_mode": state.decision.mode,
            "seen": state.seen,
        }

    intervals = {"of_quiet": rate.of_quiet, "of_attention": rate.of_attention}
    return answer(
        {
            "items": [item(stored, _group(stored, rules)) for stored in waiting],
            # Spot checks are not grouped, since the sample must be of single decisions.
            "spot_checks": [item(stored, None) for stored in checks],
            "miss_rate": {"checked": rate.checked, "missed": rate.missed}
            | {name: found and found._asdict() for name, found in intervals.items()},
        }
    )


@router.get("/answers", response_model=shapes.Answered)
def read_answers(backend: Reading, id: Id) -> Response:
    """An incident's standing answers, and the state that a label of it may name as `seen`."""
    with backend.store.read() as connection:
        if (found := review.answered(connection, [id]).get(id)) is None:
            raise NotFound(f"there is no incident {id!r}")
    return answer({"seen": found.seen} | found.to_dict())


@router.post("/spot-checks", response_model=shapes.Drawn)
def draw_spot_checks(backend: Operating) -> Response:
    """Draw a round of quiet decisions at random, unless one is still open."""
    with backend.store.write() as connection:
        drawn = spot_checks.draw(connection, backend.processor.now())
    return answer({"drawn": drawn})
