"""Work out again what the rulings made of a stored decision."""

from typing import NamedTuple

from agent.decisions import Verdict
from agent.model.model import Model
from agent.policy import Policy
from agent.rulings.applying import Finding, RulingJudge, Situation
from agent.rulings.rulebook import Rulebook
from store.audit.history import change_then
from store.db.database import Connection
from store.journal.decisions import StoredDecision, loud_answers


class Ruled(NamedTuple):
    verdict: Verdict
    findings: list[Finding]
    loud_answer: str | None  # The engineer's answer that outranked them, if one did.


def recompute_rulings(
    connection: Connection,
    rulebook: Rulebook,
    policy: Policy,
    model: Model | None,
    stored: StoredDecision,
    by_model: Verdict,
) -> Ruled:
    """`rulebook` must be as it stood when the decision was made."""
    decision, by_ruling = stored.decision, stored.decision.cause == "ruling"
    if decision.kind not in rulebook and not by_ruling:
        return Ruled(by_model, [], None)
    overrides = any(ruling.despite for ruling in rulebook.standing(decision.kind))
    span = change_then(connection, decision, policy.default_mode) if overrides else None
    revised = [stored.number] if decision.revision else []
    answers = loud_answers(connection, revised, decision.ledger_size, policy.quiet_labels)
    answer = answers.get(stored.number)
    situation = Situation.of(stored.incident, decision.time, span.stated_end if span else None)
    situation = situation.deciding(decision.cause, decision.decided_at, answer)
    ruler = RulingJudge(rulebook, policy, model)
    findings = list(
        dict.fromkeys(filter(None, ruler.findings(stored.question, situation).values()))
    )
    verdict = ruler.verdict(stored.question, situation, by_model, by_ruling=by_ruling)
    return Ruled(verdict, findings, answer if findings or by_ruling else None)
