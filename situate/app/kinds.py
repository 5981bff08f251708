"""Lists kinds by how many alarms an answer would cover, with what a person needs to give one."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from itertools import accumulate
from typing import Any, NamedTuple

from agent.canonical import show_time
from agent.modes.rates import Contrast, contrast, daily_rates, days_in_modes
from agent.naming import name_parts
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from agent.reports import Question
from agent.rulings.rulebook import RecordedRuling, Rulebook
from agent.rulings.standing import answer_for, entries_met, still_applying
from situate.app.suggestions import Suggestion, suggestions
from store.queries.kinds import KindCount, daily_counts, kind_counts, latest_reports, whole_period
from streams.processing.processor import Processor


class ListedKind(NamedTuple):
    counts: KindCount
    covers: int
    """How many alarms an answer would cover, in the modes that the listing is about."""
    running: int
    """The sum of `covers` over this kind and all that come before it, on any page."""
    mode: str
    """The mode to answer for first: the one asked for, or else its commonest with no ruling."""
    unanswered: list[str]
    """The modes in which it has been raised and has no ruling, the commonest first."""
    rulings: list[RecordedRuling]
    seen: str
    """What a ruling, a shelving or a retraction for this kind sends as `seen`."""
    never_quiet: list[str]
    """The entries that its latest incident meets, and that a `despite` would have to name."""
    per_day: dict[str, float]
    contrast: Contrast | None
    days: dict[date, int]
    suggestion: Suggestion | None

    def to_dict(self) -> dict[str, Any]:
        counts = self.counts
        plain = ("covers", "running", "mode", "unanswered", "seen", "never_quiet", "per_day")
        return {
            "kind": counts.kind,
            **name_parts(counts),
            "count": counts.total,
            "modes": counts.modes,
            "rulings": [ruling.to_dict() for ruling in self.rulings],
            "suggestion": self.suggestion.to_dict() if self.suggestion else None,
            "first": show_time(counts.first),
            "last": show_time(counts.last),
            "contrast": self.contrast._asdict() if self.contrast else None,
            **{name: getattr(self, name) for name in plain},
        }


class KindListing(NamedTuple):
    kinds: list[ListedKind]
    total: int
    """How many kinds pass the filters, on all pages."""
    alarms: int
    """All alarms in the scope and the mode, answered or not. `running` is a share of this."""
    answered: int
    """How many of those alarms are of a kind that now has a ruling for their mode."""
    modes: dict[str, int]
    """The scope's alarms in each mode."""
    period: tuple[datetime, datetime] | None
    """The times of the store's first and last incidents."""


def list_kinds(
    processor: Processor,
    *,
    scope: str = "",
    mode: str | None = None,
    unanswered: bool = False,
    containing: str = "",
    ids: Iterable[str] | None = None,
    choice: PriorityChoice = ANY_PRIORITY,
    offset: int = 0,
    limit: int | None = None,
) -> KindListing:
    """With `unanswered`, only alarms in modes with no ruling count towards a kind's place."""
    now, rulebook = processor.now(), processor.rulebook()
    with processor.store.read() as connection:
        every, period = kind_counts(connection, scope, ids), whole_period(connection)
    modes: dict[str, int] = {}
    ranked: list[tuple[KindCount, int]] = []
    alarms = answered = 0
    for one in every:
        for name, count in one.modes.items():
            modes[name] = modes.get(name, 0) + count
        raised = sum(count for name, count in one.modes.items() if mode in (None, name))
        open_modes = _unanswered(rulebook, one, now)
        left = sum(one.modes[name] for name in open_modes if mode in (None, name))
        alarms, answered = alarms + raised, answered + raised - left
        if (covers := left if unanswered else raised) and _contains(one, containing):
            ranked.append((one, covers))
    ranked.sort(key=lambda pair: -pair[1])
    ranked = choice.applied(ranked, lambda pair: pair[0].priority)
    totals = accumulate(covers for _, covers in ranked)
    placed = [(*pair, running) for pair, running in zip(ranked, totals, strict=True)]
    page = placed[offset:][:limit]
    kinds = _described(processor, rulebook, page, mode, period) if period and page else []
    return KindListing(kinds, len(ranked), alarms, answered, modes, period)


def _unanswered(rulebook: Rulebook, one: KindCount, now: datetime) -> list[str]:
    modes = sorted(one.modes, key=lambda name: (-one.modes[name], name))
    if one.kind not in rulebook:
        return modes
    return [name for name in modes if not answer_for(rulebook, one.kind, name, now)]


def _contains(one: KindCount, words: str) -> bool:
    searched = f"{one.kind} {one.asset} {one.key or ''} {one.text}".casefold()
    return all(word in searched for word in words.casefold().split())


def _described(
    processor: Processor,
    rulebook: Rulebook,
    page: Sequence[tuple[KindCount, int, int]],
    mode: str | None,
    period: tuple[datetime, datetime],
) -> list[ListedKind]:
    """Work out the costly parts, for one page only."""
    now, timeline, kinds = processor.now(), processor.timeline(), [one for one, _, _ in page]
    with processor.store.read() as connection:
        reports = latest_reports(connection, kinds)
        days = daily_counts(connection, list(reports))
    spent = {asset: days_in_modes(timeline, asset, *period) for asset in {k.asset for k in kinds}}
    left = {one.kind: _unanswered(rulebook, one, now) for one in kinds}
    modes = {
        one.kind: mode or next(iter(left[one.kind]), max(one.modes, key=one.modes.__getitem__))
        for one in kinds
    }
    questions = {k.kind: Question(*reports[k.kind], k.asset, modes[k.kind]) for k in kinds}
    suggested = suggestions(
        processor, {kind: asked for kind, asked in questions.items() if asked.mode in left[kind]}
    )
    return [
        ListedKind(
            counts=one,
            covers=covers,
            running=running,
            mode=modes[one.kind],
            unanswered=left[one.kind],
            rulings=still_applying(rulebook, one.kind, now),
            seen=rulebook.state(one.kind),
            never_quiet=entries_met(processor.policy, questions[one.kind]),
            per_day=daily_rates(one.modes, spent[one.asset]),
            contrast=contrast(one.modes, spent[one.asset]),
            days=days.get(one.kind, {}),
            suggestion=suggested.get(one.kind),
        )
        for one, covers, running in page
    ]
