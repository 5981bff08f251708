"""List defects, and show one with its evidence and whether its repair worked."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time
from typing import Literal

from pydantic import BaseModel, Field

from agent.episodes import repairs
from agent.episodes.episode import Episode, Rank
from agent.judging.never_quiet import rules_of
from agent.naming import name_parts
from agent.rulings.defects import WATCHED, DefectState, RecordedDefect
from agent.scopes import covers
from situate.app.interruptions import interruptions
from situate.app.upsets import Alarm, Checkpoint
from store.audit.auditor import NotFound
from store.audit.checks.part import ruling_problems
from store.audit.history import ruling_history
from store.db.head import Head
from store.episodes.past import alarm_spans, days_with_alarms
from store.episodes.reading import guidance_for
from store.ledger.entries import prove_inclusion
from store.queries.kinds import KindCount, kinds_by_id, latest_reports, whole_period
from streams.processing.processor import Processor


class Evidence(BaseModel):
    episodes: int
    hours_in_alarm: float
    hours_observed: float = Field(description="In the default mode, on days with any alarm.")


class DefectAlarm(Alarm):
    limits: list[str]
    quiet_until: datetime | None = Field(description="Null if it meets a `never_quiet` rule.")
    guidance: str | None


class Defect(BaseModel):
    defect: str
    kinds: list[str]
    owner: str
    due: datetime
    order: str | None
    state: DefectState
    verdict: Literal["worked", "failed"] | None
    fault: str = Field(description="The reason that it was opened with.")
    reason: str
    opened: datetime
    repaired: datetime | None
    done: str | None
    back: datetime | None = Field(description="When it was first in alarm after its repair.")
    alarms: list[DefectAlarm]
    hours: float = Field(description="Its hours in alarm while it has been open.")
    messages_saved: int | None
    before: Evidence = Field(description="The 30 logged days up to its repair, or up to now.")
    after: Evidence | None
    seen: str = Field(description="What a change or a repair sends as `seen`.")


class DefectChange(BaseModel):
    entry: int
    kind: str
    time: datetime | None
    by: str | None
    reason: str | None
    proof: list[str] = Field(description="Of its inclusion in the ledger, as RFC 6962 has it.")


class DefectInFull(Defect):
    history: list[DefectChange]
    ledger: Checkpoint
    problems: list[str]


def list_defects(processor: Processor, scope: str = "", *, closed: bool = True) -> list[Defect]:
    """Overdue ones come first, then the open ones by their dates, then the latest repairs."""
    every = [one for one in processor.rulebook().defects.values() if closed or not one.repaired]
    every.sort(
        key=lambda one: (
            bool(one.repaired),
            -one.repaired.timestamp() if one.repaired else one.due.timestamp(),
        )
    )
    shown = (described(processor, one) for one in every)
    return [one for one in shown if any(covers(scope, alarm.asset or "") for alarm in one.alarms)]


def find_defect(processor: Processor, id: str) -> RecordedDefect:
    if (found := processor.rulebook().defects.get(id)) is None:
        if processor.rulebook().is_withdrawn(id):
            raise NotFound(f"the defect {id} was withdrawn, and keeps nothing quiet any more")
        raise NotFound(f"there is no defect {id!r}; `situate defect list` lists them")
    return found


def show_defect(processor: Processor, id: str) -> DefectInFull:
    shown = described(processor, find_defect(processor, id))
    with processor.store.read() as connection:
        head = Head.load(connection)
        history = [
            DefectChange(
                **{name: getattr(act, name) for name in ("entry", "kind", "time", "by", "reason")},
                proof=[part.hex() for part in prove_inclusion(connection, act.entry, head.size)],
            )
            for act in ruling_history(connection, [id])
        ]
        ledger, problems = {"size": head.size, "root": head.root}, list(ruling_problems(connection))
    return DefectInFull.model_validate(
        dict(shown) | {"history": history, "ledger": ledger, "problems": problems}
    )


def described(processor: Processor, one: RecordedDefect, *, with_savings: bool = True) -> Defect:
    now, timeline = processor.now(), processor.timeline()
    end = min(one.repaired or now, now)
    with processor.store.read() as connection:
        first, _ = whole_period(connection) or (end, end)
        logged = days_with_alarms(connection, first)
        # After a gap, as between an old log and going live, the evidence reaches further back.
        days = sorted(day for day in logged if day <= end.date())[-WATCHED.days :]
        midnights = [datetime.combine(day, time(), UTC) for day in days]
        since = max(first, min([end - WATCHED, *midnights]))
        kinds, guidance = kinds_by_id(connection, one.kinds), guidance_for(connection, one.kinds)
        spans = alarm_spans(connection, one.kinds, min(since, one.opened), now)
        reports = latest_reports(connection, kinds.values())
        # Nothing is known of the time after the store's clock, as when a log has not been added to.
        known_until = min(now, Head.load(connection).clock or now)
    raises = [span for own in spans.values() for span in own]
    asset = next((kind.asset for kind in kinds.values()), "")
    before, after = (
        repairs.evidence(
            raises, repairs.observed(timeline, asset, logged, (a, min(b, known_until)))
        )
        for a, b in ((since, end), (end, end + WATCHED))
    )
    quiet = _episodes(kinds, spans, one.opened, min(end, one.due), timeline.default_mode)
    rules = rules_of(processor.policy)
    loud = {kind for kind, own in reports.items() if rules.broken_by(own, kinds[kind].asset)}
    since_repair = (max(a, end) for a, b in raises if one.repaired and b > end)
    return Defect(
        defect=one.id,
        kinds=list(one.kinds),
        **{name: getattr(one, name) for name in _AS_RECORDED},
        state=one.state(now),
        back=min((at for at in since_repair if at < end + WATCHED), default=None),
        verdict=repairs.verdict(before, after) if one.repaired else None,
        alarms=[
            DefectAlarm(
                kind=kind,
                **name_parts(kinds.get(kind)),
                limits=covered.covers.describe(),
                quiet_until=None if kind in loud else covered.until,
                guidance=guidance.get(kind),
            )
            for kind, covered in one.kinds.items()
        ],
        hours=repairs.hours_within(
            raises, [(one.opened, min(end, known_until))] if known_until > one.opened else []
        ),
        messages_saved=interruptions(processor).added_by(quiet) if with_savings else None,
        before=Evidence(**before._asdict()),
        after=Evidence(**after._asdict()) if one.repaired else None,
    )


_AS_RECORDED = ("owner", "due", "order", "fault", "reason", "opened", "repaired", "done", "seen")


def _episodes(
    kinds: dict[str, KindCount],
    spans: dict[str, list[repairs.Span]],
    start: datetime,
    end: datetime,
    mode: str,
) -> Iterator[Episode]:
    """Yield the episodes that the defect kept from being made. Their numbers are below zero."""
    own: Sequence[tuple[KindCount, repairs.Span]] = [
        (kinds[kind], spell)
        for kind in kinds.keys() & spans.keys()
        for spell in repairs.spells(spans[kind])
        if start <= spell[0] < end
    ]
    for number, (alarm, (since, until)) in enumerate(own, 1):
        episode = Episode(
            -number, alarm.kind, alarm.asset, alarm.text, "", mode, since, since, until
        )
        yield episode._replace(
            rank=Rank.REVIEW, raises=1, priority=alarm.priority, one_off=since == until
        )
