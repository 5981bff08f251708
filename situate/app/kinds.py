"""Ranks kinds by their messages, alarms or hours, with what a person needs to give one."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from itertools import accumulate
from typing import Annotated, Literal, NamedTuple

from agent.modes.rates import Contrast, contrast, daily_rates, days_in_modes
from agent.naming import NAME
from agent.plain import Renamed, Spread
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from agent.reports import Question
from agent.rulings.applying import as_entry
from agent.rulings.broken import why_broken
from agent.rulings.rulebook import RecordedRuling
from agent.rulings.standing import entries_met, still_applying
from agent.upsets.recurring import companions_of
from situate.app.interruptions import interruptions
from situate.app.lists import paged
from situate.app.suggestions import Suggestion, suggestions
from store.episodes.reading import guidance_for
from store.queries.kinds import KindCount, daily_counts, kind_counts, latest_reports, whole_period
from streams.processing.processor import Processor

Ranking = Literal["messages", "alarms", "hours"]


_STEPS = 40
_COUNTS = Spread("kind", *NAME.attributes, "modes", "first", "last", count="total")


class Days(NamedTuple):
    """The days of the store's first and last incidents."""

    first: date
    last: date
    step_days: int

    @classmethod
    def between(cls, first: datetime, last: datetime) -> "Days":
        return cls(first.date(), last.date(), (last.date() - first.date()).days // _STEPS + 1)

    def in_steps(self, days: Mapping[date, int]) -> list[int]:
        counts = [0] * ((self.last - self.first).days // self.step_days + 1)
        for day, count in days.items():
            if self.first <= day <= self.last:  # One may have arrived since the period was read.
                counts[(day - self.first).days // self.step_days] += count
        return counts


class ListedKind(NamedTuple):
    counts: Annotated[KindCount, _COUNTS]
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
    history: list[int]
    """Its alarms in each step of the listing's `period`."""
    suggestion: Suggestion | None
    messages: int
    """How often it has interrupted, in the same modes as `covers`."""
    hours: float
    broken: str | None
    """Why it looks broken, if it does."""
    companions: list[str]
    """The kinds that always come with it."""
    guidance: str | None


class KindListing(NamedTuple):
    kinds: Annotated[list[ListedKind], Renamed("items")]
    total: int
    """How many kinds pass the filters, on all pages."""
    alarms: int
    """All alarms in the scope and the mode, answered or not. `running` is a share of this."""
    answered: int
    """How many of those alarms are of a kind that now has a ruling for their mode."""
    modes: dict[str, int]
    """The scope's alarms in each mode."""
    period: Days | None
    next: int | None
    shelve_max_hours: float


def list_kinds(
    processor: Processor,
    *,
    scope: str = "",
    mode: str | None = None,
    unanswered: bool = False,
    containing: str = "",
    ids: Iterable[str] | None = None,
    choice: PriorityChoice = ANY_PRIORITY,
    by: Ranking = "alarms",
    offset: int = 0,
    limit: int | None = None,
) -> KindListing:
    """With `unanswered`, only alarms in modes with no ruling count towards a kind's place."""
    with processor.store.read() as connection:
        every, period = kind_counts(connection, scope, ids), whole_period(connection)
    modes: dict[str, int] = {}
    ranked: list[tuple[KindCount, int, int]] = []
    open_modes, past = unanswered_modes(processor, every), interruptions(processor)
    alarms = answered = 0
    for one in every:
        for name, count in one.modes.items():
            modes[name] = modes.get(name, 0) + count
        raised = sum(count for name, count in one.modes.items() if mode in (None, name))
        left = sum(one.modes[name] for name in open_modes[one.kind] if mode in (None, name))
        alarms, answered = alarms + raised, answered + raised - left
        if (covers := left if unanswered else raised) and _contains(one, containing):
            counted = open_modes[one.kind] if unanswered else one.modes
            messages = past.messages(one.kind, (name for name in counted if mode in (None, name)))
            ranked.append((one, covers, messages))
    ranked.sort(key=lambda row: -row[1])
    if by != "alarms":
        ranked.sort(key=lambda row: -(row[2] if by == "messages" else past.hours(row[0].kind)))
    ranked = choice.applied(ranked, lambda row: row[0].priority)
    totals = accumulate(covers for _, covers, _ in ranked)
    placed = [(*row, running) for row, running in zip(ranked, totals, strict=True)]
    page, onward = paged(placed, offset, limit)
    kinds = _described(processor, open_modes, page, mode, period) if period and page else []
    days, longest = Days.between(*period) if period else None, processor.policy.shelve_max_hours
    return KindListing(kinds, len(ranked), alarms, answered, modes, days, onward, longest)


def unanswered_modes(processor: Processor, kinds: Sequence[KindCount]) -> dict[str, list[str]]:
    """Return each kind's modes that have no answer, the commonest first.

    A shelving only puts the question off, and a quiet ruling that a hazard outranks is no use.
    """
    now, rulebook, policy = processor.now(), processor.rulebook(), processor.policy
    ruled = [one for one in kinds if one.kind in rulebook]
    with processor.store.read() as connection:
        reports = latest_reports(connection, ruled)

    def is_answered(one: KindCount, mode: str) -> bool:
        met = entries_met(policy, Question(*reports[one.kind], one.asset, mode))
        return any(
            {*map(as_entry, met)} <= {*map(as_entry, ruling.despite)}
            if ruling.label in policy.quiet_labels
            else ruling.noun != "shelving"
            for ruling in rulebook.in_force(one.kind, mode, now)
        )

    return {
        one.kind: [
            mode
            for mode in sorted(one.modes, key=lambda name: (-one.modes[name], name))
            if not (one.kind in reports and is_answered(one, mode))
        ]
        for one in kinds
    }


def _contains(one: KindCount, words: str) -> bool:
    searched = f"{one.kind} {one.asset} {one.key or ''} {one.text}".casefold()
    return all(word in searched for word in words.casefold().split())


def _described(
    processor: Processor,
    left: Mapping[str, list[str]],
    page: Sequence[tuple[KindCount, int, int, int]],
    mode: str | None,
    period: tuple[datetime, datetime],
) -> list[ListedKind]:
    """Work out the costly parts, for one page only."""
    now, timeline, kinds = processor.now(), processor.timeline(), [one for one, *_ in page]
    rulebook, past = processor.rulebook(), interruptions(processor)
    with processor.store.read() as connection:
        reports = latest_reports(connection, kinds)
        days, guidance = daily_counts(connection, list(reports)), guidance_for(connection, reports)
    spent = {asset: days_in_modes(timeline, asset, *period) for asset in {k.asset for k in kinds}}
    broken = {k.kind: why_broken(k.text, k.key, past.share_in_alarm(k.kind)) for k in kinds}
    modes = {
        one.kind: mode or next(iter(left[one.kind]), max(one.modes, key=one.modes.__getitem__))
        for one in kinds
    }
    questions = {k.kind: Question(*reports[k.kind], k.asset, modes[k.kind]) for k in kinds}
    suggested = suggestions(
        processor, {kind: asked for kind, asked in questions.items() if asked.mode in left[kind]}
    )
    quiet, steps = processor.policy.quiet_labels, Days.between(*period)
    suggested = {k: one for k, one in suggested.items() if not (broken[k] and one.label in quiet)}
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
            history=steps.in_steps(days.get(one.kind, {})),
            suggestion=suggested.get(one.kind),
            messages=messages,
            hours=round(past.hours(one.kind), 2),
            broken=broken[one.kind],
            companions=companions_of([one.kind], past.companions),
            guidance=guidance.get(one.kind),
        )
        for one, covers, messages, running in page
    ]
