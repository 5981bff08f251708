"""Suggested labels for kinds, each with the rulings or cases that a person can check it against."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from agent.explaining.suggestions import RuledKind, Suggested, limits_named, suggest
from agent.reports import Question
from agent.rulings.rulebook import EVERY_MODE
from agent.rulings.standing import answer_for
from store.db.database import Connection
from store.ledger.entries import read_entries
from store.queries.kinds import KindCount, kind_counts, kinds_by_id
from streams.processing.processor import Processor

_AT_ONCE = 20


class Basis(NamedTuple):
    """A ruling or a case that a suggestion comes from."""

    id: str
    kind: str | None  # A case has none.
    asset: str
    text: str
    mode: str
    similarity: float


class Suggestion(NamedTuple):
    label: str
    mode: str
    source: Literal["rulings", "cases"]
    basis: list[Basis]


def suggestions(processor: Processor, questions: Mapping[str, Question]) -> dict[str, Suggestion]:
    """Return a suggestion for those kinds that have one. Each question is in a single mode."""
    now, rulebook = processor.now(), processor.rulebook()
    with processor.store.read() as connection:
        known = kind_counts(connection, ids={ruling.kind for ruling in rulebook.standing()})
        asked = kinds_by_id(connection, questions)
    limits = {one.kind: limits_named(one.text, one.key) for one in (*known, *asked.values())}
    found: dict[str, Suggestion] = {}
    for mode in sorted({str(question.mode) for question in questions.values()}):
        answers = ((one, answer_for(rulebook, one.kind, mode, now)) for one in known)
        pairs = [(one, ruling) for one, ruling in answers if ruling]
        ruled = [RuledKind(ruling.entry, one.text, str(ruling.label)) for one, ruling in pairs]
        by_entry = {ruling.entry: one for one, ruling in pairs}
        kinds = [kind for kind, question in questions.items() if question.mode == mode]
        for start in range(0, len(kinds), _AT_ONCE):
            some = kinds[start : start + _AT_ONCE]
            # Batches wait during a view, so a long listing takes several short ones.
            with processor.view() as view:
                given = suggest([questions[k] for k in some], ruled, view.model, processor.policy)
                for kind, one in zip(some, given, strict=True):
                    # Whoever ended that very answer has no wish to be offered it again.
                    ended = {(r.label, r.mode) for r in rulebook.withdrawn(kind)}
                    if one and ended & {(one.label, mode), (one.label, EVERY_MODE)}:
                        continue
                    basis = _basis(view.connection, one, by_entry) if one else []
                    if one and one.label in processor.policy.quiet_labels:
                        basis = [b for b in basis if not b.kind or limits[b.kind] == limits[kind]]
                    if one and basis:
                        found[kind] = Suggestion(one.label, mode, one.source, basis)
    return found


def _basis(connection: Connection, one: Suggested, ruled: Mapping[int, KindCount]) -> list[Basis]:
    """A similar case with another label is no ground for this one, so it is left out."""
    entries = read_entries(connection, list(one.entries))
    found = []
    for place, cosine in one.entries.items():
        entry, mode = entries[place], str(entries[place].mode)
        if own := ruled.get(place):
            found.append(Basis(entry.id, own.kind, own.asset, own.text, mode, cosine))
        elif entry.label == one.label:
            found.append(Basis(entry.id, None, str(entry.asset), str(entry.text), mode, cosine))
    return found
