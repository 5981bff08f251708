"""Explanations, and proofs against the ledger."""

from agent.decisions import LedgerState
from situate.app import proofs
from situate.web.answers import Json, Router
from situate.web.backend import Reading
from situate.web.parameters import Cursor, Id, Limit, Number, OptionalNumber
from store.audit.damage import Findings
from store.audit.inspection import CaseGroups, inspect_decision, weigh_cases

router = Router(tags=["audit"])


@router.get("/explanation")
def explain(
    backend: Reading,
    incident: Id,
    revision: OptionalNumber = None,
    top: Number = 10,
    each_way: bool = False,
) -> Json[proofs.ProvedExplanation]:
    """Recompute a decision from the ledger as it stood then. A `top` of 0 lists every case.

    With `each_way`, the cases are the strongest for the outcome and the strongest against it.
    `problems` names any row behind the answer that `situate verify` would find broken.
    """
    with Findings() as found, backend.store.read() as connection:
        seen = inspect_decision(backend.auditor, found, incident, revision, top, each_way=each_way)
        return Json(proofs.with_proofs(connection, seen))


@router.get("/explanation/cases")
def list_weighed(
    backend: Reading,
    incident: Id,
    revision: OptionalNumber = None,
    group: OptionalNumber = None,
    cursor: Cursor = None,
    limit: Limit = 10,
) -> Json[CaseGroups]:
    """Every case that had a say in a decision, gathered by their words, mode and label.

    The five strongest groups for each side come first. `group` lists the cases of one group.
    """
    with Findings() as found:
        page = weigh_cases(
            backend.auditor, found, incident, revision, group=group, start=cursor or 0, limit=limit
        )
        return Json(page)


@router.get("/ledger")
def read_ledger(backend: Reading) -> Json[LedgerState]:
    """The ledger's size and root. Keep them elsewhere to prove later that it only grew."""
    with backend.store.read() as connection:
        return Json(proofs.ledger_at(connection))


@router.get("/proofs/inclusion")
def prove_inclusion(
    backend: Reading, index: Number, size: OptionalNumber = None
) -> Json[proofs.Inclusion]:
    """Prove that an entry is in the ledger of that size, which is by default the current one."""
    with Findings(), backend.store.read() as connection:
        return Json(proofs.inclusion(connection, index, proofs.ledger_at(connection, size)))


@router.get("/proofs/consistency")
def prove_consistency(
    backend: Reading, old_size: Number, size: OptionalNumber = None
) -> Json[proofs.Consistency]:
    """Prove that the ledger of `size` is the one of `old_size` with entries added."""
    with Findings(), backend.store.read() as connection:
        return Json(proofs.consistency(connection, old_size, proofs.ledger_at(connection, size)))
