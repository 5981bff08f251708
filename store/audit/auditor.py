"""Recompute decisions from the ledger as it stood when each was made."""

import math
import threading
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from sqlalchemy import select

from agent.decisions import Decision, Verdict
from agent.errors import SituateError
from agent.explaining.attribution import Groups, attribute, gathered, precedents
from agent.explaining.explanation import CaseShare, Explanation
from agent.judging.judge import judge, objections, threshold_of
from agent.model.fit import SAME_MODE
from agent.model.model import Model
from agent.policy import Policy
from agent.redaction import redacted_kind
from agent.reports import Question
from agent.rulings.applying import RulingJudge, Situation
from agent.rulings.rulebook import Rulebook
from store.audit.history import say_redaction
from store.audit.rulings import recompute_rulings
from store.db.database import Connection, Store
from store.db.schema import policies
from store.journal.decisions import (
    DecisionFilter,
    StoredDecision,
    all_stored,
    find_stored,
    revisions_of,
)
from store.journal.imports import taken_back
from store.ledger import cases
from store.ledger.entries import read_entries, root_at
from store.ledger.erasures import latest_erasure, prunings, redacted_cases, redactions_from
from store.ledger.rulings import advanced
from store.models.replica import ModelMaker, Replica

_PRECEDENTS = 3
SHAPING_CASES = 10  # A case shaped a decision if it is among this many largest contributors.


class NotFound(SituateError):
    """The store has nothing by that name."""


class Auditor:
    """Explains and checks decisions from the store alone, without settings or embedding model."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._lock = threading.RLock()
        self._maker = ModelMaker(store, Policy())
        self._held: tuple[str, Replica] | None = None
        self._erasure = -1

    def find(self, incident: str, revision: int | None = None) -> StoredDecision:
        with self.store.read() as connection:
            revisions = revisions_of(connection, [incident]).get(incident)
            if not revisions:
                hint = "; if it was pruned, it is in an archive" if prunings(connection) else ""
                raise NotFound(f"there is no incident {incident!r}{hint}")
        for stored in reversed(revisions):
            if revision in (None, stored.decision.revision):
                return stored
        last = revisions[-1].decision.revision
        raise NotFound(f"incident {incident!r} has no revision {revision}; its last is {last}")

    def explain(
        self, incident: str, revision: int | None = None, top: int = 10, *, each_way: bool = False
    ) -> Explanation:
        """Explain a decision by its `top` cases (0 for all). `each_way` gives each side half."""
        stored = self.find(incident, revision)
        explanation = self._explain(stored, top, each_way)
        with self.store.read() as connection:
            if retraction := taken_back(connection, stored.number).get(stored.number):
                explanation.taken_back = retraction.import_id
        return explanation

    def _explain(self, stored: StoredDecision, top: int, each_way: bool) -> Explanation:
        decision, question = stored.decision, stored.question
        with self._lock, self.store.read() as connection:
            policy = self._policy(stored)
            if redacted_kind(decision.text):
                redacted = [_why_wordless(connection, stored)]
                return Explanation(decision, False, policy, None, redacted=redacted)
            model = self._model(stored)
            [verdict] = judge(model, [question])
            root = root_at(connection, decision.ledger_size).hex()
            rulebook = advanced(connection, Rulebook(), 0, decision.ledger_size)
            ruled = recompute_rulings(connection, rulebook, policy, model, stored, verdict)
            reproduced = _agree(decision, ruled.verdict) and root == decision.ledger_root
            lost = set() if reproduced else self._lost_cases(connection, stored)
            if not (reproduced or lost):
                self._held = None  # It may be built on damaged rows, which can yet be restored.
            redacted = _why_inexact(connection, lost)
            if lost and not _agree_in_words(decision, ruled.verdict):
                # The remaining cases would explain an outcome that never was.
                return Explanation(decision, False, policy, None, redacted=redacted)
            explanation = Explanation(
                decision, reproduced, policy, verdict.label, redacted=redacted
            )
            explanation.findings, explanation.loud_answer = ruled.findings, ruled.loud_answer
            if model is None or verdict.label is None:
                return explanation

            split = attribute(model, question, verdict.scores)
            rows = split.strongest_each_way(top) if each_way else split.strongest(top)
            strongest = split.entries[rows].tolist()
            cosines = precedents(model, question, _PRECEDENTS)
            entries = read_entries(connection, [*strongest, *cosines])

            def share(place: int) -> CaseShare:
                case = entries[place]
                named = (case.id, str(case.text), str(case.mode), str(case.label))
                return CaseShare(*named, split.of(place), cosines.get(place), place)

            explanation.scores, explanation.facts = verdict.scores, split.facts
            explanation.cases = list(map(share, strongest))
            explanation.precedents = list(map(share, cosines))
            listed = (-case.contribution for case in explanation.cases)
            explanation.rest = math.fsum([*split.contributions.tolist(), *listed])
            explanation.case_count = len(split.entries)
            explanation.rho = model.fit.rho / SAME_MODE
            explanation.objections, explanation.quiet_margins = objections(model, question)
            explanation.thresholds = {m: threshold_of(model, m) for m in explanation.quiet_margins}
            others = [mode for mode in model.modes() if mode != question.mode]
            verdicts = judge(model, [question._replace(mode=mode) for mode in others])
            ruler = RulingJudge(rulebook, policy, model)
            then = Situation.of(stored.incident, decision.time)
            explanation.other_modes = {
                mode: ruler.verdict(question._replace(mode=mode), then, own)
                for mode, own in zip(others, verdicts, strict=True)
            }
            return explanation

    def groups(self, stored: StoredDecision) -> Groups | None:
        """Gather all the cases that had a say in a decision. Return None if there was no model."""
        if redacted_kind(stored.decision.text):
            return None
        with self._lock:
            model = self._model(stored)
            [verdict] = judge(model, [stored.question])
            if model is None or verdict.label is None:
                return None
            split = attribute(model, stored.question, verdict.scores)
            return gathered(model, split, lead=SHAPING_CASES // 2)

    def unreproduced(self) -> Iterator[tuple[int, int, list[Decision]]]:
        """Recompute every decision, a group at a time.

        Yield each group's size, how many of it cannot be recomputed because of a redaction, and
        the other decisions that differ.
        """
        with self.store.read() as connection:
            rulebook, seen = Rulebook(), 0
            for group in _alike(all_stored(connection, DecisionFilter())):
                size, policy = group[0].decision.ledger_size, self._policy(group[0])
                rulebook, seen = advanced(connection, rulebook, seen, size), size
                worded = [one for one in group if not redacted_kind(one.decision.text)]
                with self._lock:
                    model = self._model(group[0])
                    verdicts = judge(model, [one.question for one in worded]) if worded else []
                    ruled = [
                        recompute_rulings(connection, rulebook, policy, model, *pair).verdict
                        for pair in zip(worded, verdicts, strict=True)
                    ]
                    pairs = zip((stored.decision for stored in worded), ruled, strict=True)
                    differing = [each for each, verdict in pairs if not _agree(each, verdict)]
                    excused = differing and self._lost_cases(connection, group[0])
                redacted = len(group) - len(worded) + (len(differing) if excused else 0)
                yield len(group), redacted, [] if excused else differing

    def shaped_by(
        self,
        case: str,
        wanted: DecisionFilter | None = None,
        after: int = 0,
        entry: int | None = None,
    ) -> Iterator[tuple[Decision, float | None]]:
        """Yield each decision the case could have shaped, oldest first, with its contribution.

        The contribution is None if the case was not among the strongest. Such decisions are
        still yielded, so that a caller can stop in time and resume from the last one's number.
        Only versions with the label of `entry`, by default the latest, count.
        """
        with self.store.read() as connection:
            places = cases.places_of(connection, case)
            labels = {at: one.label for at, one in read_entries(connection, places).items()}
        if not places:
            raise NotFound(f"there is no case {case!r}")
        label = labels.get(places[-1] if entry is None else entry)
        if not (places := [at for at in places if labels[at] == label]):
            raise NotFound(f"ledger entry {entry} is no version of case {case!r}")
        wanted = replace(wanted or DecisionFilter(), past_entry=places[0])
        while page := self._page(wanted, after):
            after = page[-1].decision.number
            for group in _alike(iter(page)):
                memo: dict[str, float | None] = {}
                for stored in group:
                    key = repr((stored.incident.text, stored.incident.fields, stored.mode))
                    if key not in memo:
                        memo[key] = self._contribution(stored, stored.question, places)
                    yield stored.decision, memo[key]

    def _page(self, wanted: DecisionFilter, after: int) -> list[StoredDecision]:
        with self.store.read() as connection:
            return find_stored(connection, wanted, after, limit=1000)

    def _contribution(
        self, stored: StoredDecision, question: Question, places: list[int]
    ) -> float | None:
        with self._lock:
            model = self._model(stored)
            if model is None or not stored.decision.scores or redacted_kind(question.text):
                return None
            split = attribute(model, question, stored.decision.scores)
        rows = [row for row in split.strongest(SHAPING_CASES) if split.entries[row] in places]
        return float(split.contributions[rows[0]]) if rows else None

    def _lost_cases(self, connection: Connection, stored: StoredDecision) -> set[int]:
        """Return the cases of a decision's model that were redacted since. Call `_model` first."""
        left_out = self._held[1].left_out if self._held and stored.fit is not None else None
        size = stored.decision.ledger_size
        return left_out & redacted_cases(connection, size) if left_out else set()

    def _policy(self, stored: StoredDecision) -> Policy:
        with self.store.read() as connection:
            body = connection.scalar(
                select(policies.c.body).where(policies.c.digest == stored.policy)
            )
        if body is None:
            raise SituateError("the store has lost this decision's policy; run `situate verify`")
        return Policy.from_stored(body)

    def _model(self, stored: StoredDecision) -> Model | None:
        with self.store.read() as connection:
            if (erasure := latest_erasure(connection)) != self._erasure:
                self._held, self._erasure = None, erasure
        if stored.fit is None:
            return None
        size = stored.decision.ledger_size
        policy, replica = self._held or ("", None)
        self._held = None
        usable = replica and (policy, replica.fit_entry) == (stored.policy, stored.fit)
        if replica is None or not usable or not replica.roll_back_to(size):
            replica = None  # Free the old model before loading the new one.
            replica = Replica.load(replace(self._maker, policy=self._policy(stored)), stored.fit)
        replica.advance(size)
        self._held = (stored.policy, replica)
        return replica.model


def _alike(stored: Iterator[StoredDecision]) -> Iterator[list[StoredDecision]]:
    """Group consecutive decisions that were made with the same model, at most 2,000 at a time."""

    def made(one: StoredDecision) -> object:
        return one.fit, one.policy, one.decision.ledger_size, one.decision.number // 2000

    return (list(group) for _, group in groupby(stored, made))


def _why_wordless(connection: Connection, stored: StoredDecision) -> str:
    records = [one for one in redactions_from(connection) if stored.number in one.incidents]
    erased = say_redaction(records[0]) if records else "before it was sent"
    return f"Its words were erased {erased}, so it cannot be recomputed."


def _why_inexact(connection: Connection, lost: set[int]) -> list[str]:
    return [
        f"The words of {'a case' if len(own) == 1 else f'{len(own):,} cases'} in its model were "
        f"erased {say_redaction(record)}, so it cannot be recomputed exactly."
        for record in (redactions_from(connection) if lost else ())
        if (own := lost.intersection(record.cases))
    ]


def _agree_in_words(decision: Decision, verdict: Verdict) -> bool:
    if decision.cause == "label":
        verdict = verdict.raised(str(decision.label))
    words = ("label", "action", "reason", "novel", "ruling")
    return all(getattr(decision, name) == getattr(verdict, name) for name in words)


def _agree(decision: Decision, verdict: Verdict) -> bool:
    if not _agree_in_words(decision, verdict):
        return False
    if decision.cause == "label":
        verdict = verdict.raised(str(decision.label))
    # Roots and exponentials may differ in their last bit from one machine to another.
    numbers = [(decision.confidence, verdict.confidence)]
    numbers += [(score, verdict.scores.get(k, math.nan)) for k, score in decision.scores.items()]
    return decision.scores.keys() == verdict.scores.keys() and all(
        math.isclose(kept, recomputed, rel_tol=1e-12, abs_tol=1e-12) for kept, recomputed in numbers
    )
