"""The decisions that wait for a person's answer, and the spot checks."""

from typing import NamedTuple

from agent.canonical import digest
from agent.decisions import Decision
from agent.judging.never_quiet import Rules, rules_of
from agent.reports import PlainReport
from agent.values import Fields
from agent.words import split_words
from store.journal.decisions import StoredDecision
from store.queries import review, spot_checks
from store.queries.spot_checks import MissRate
from streams.processing.processor import Processor


class ToReview(NamedTuple):
    decision: Decision
    fields: Fields
    group: str | None
    """Equal for reports with one mode, priority, wording and rule."""
    rule: str | None
    """The `never_quiet` rule that it meets."""
    latest_mode: str
    """Differs if a spot check has been judged again."""
    seen: str
    """For a label of this incident."""


class Review(NamedTuple):
    items: list[ToReview]
    spot_checks: list[ToReview]
    miss_rate: MissRate


def to_review(processor: Processor, numbers: list[int]) -> Review:
    now, rules = processor.now(), rules_of(processor.policy)
    with processor.store.read() as connection:
        waiting = review.by_number(connection, numbers)
        checks = review.by_number(connection, spot_checks.unanswered(connection, now))
        rate = spot_checks.miss_rate(connection, now, processor.policy.quiet_labels)
        states = review.answered(connection, [one.incident.id for one in waiting + checks])

    def item(stored: StoredDecision, group: str | None) -> ToReview:
        state, rule = states[stored.incident.id], _rule(stored, rules)
        fields = stored.incident.fields
        return ToReview(stored.decision, fields, group, rule, state.decision.mode, state.seen)

    # Spot checks are not grouped, since the sample must be of single decisions.
    items = [item(stored, _group(stored, rules)) for stored in waiting]
    return Review(items, [item(stored, None) for stored in checks], rate)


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
