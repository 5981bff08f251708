"""List upsets, show one with its sequence, and say why it looks like what it does."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from pydantic import BaseModel, Field

from agent.canonical import show_time
from agent.errors import SituateError
from agent.naming import name_parts
from agent.priorities import Priority
from agent.upsets.facts import Trace
from agent.upsets.recognising import Recogniser, RecordedDiagnosis
from store.audit.auditor import NotFound
from store.audit.checks.part import diagnosis_problems
from store.db.database import Connection
from store.db.head import Head
from store.episodes.diagnoses import diagnoses_of, diagnosis_state, recogniser_as_of
from store.episodes.upsets import Likeness, StoredUpset, find_upset, upsets_between
from store.ledger.entries import prove_inclusion
from store.queries.briefs import brief_of, what_was_done
from store.queries.kinds import KindCount, kinds_by_id
from streams.processing.processor import Processor

_SIMILAR, _STRONGEST = 5, 10


class Alarm(BaseModel):
    kind: str
    asset: str | None
    key: str | None
    text: str | None
    priority: Priority | None


class Checkpoint(BaseModel):
    size: int
    root: str


class Candidate(BaseModel):
    name: str
    score: float


class Similar(BaseModel):
    upset: str
    score: float
    unit: str
    since: datetime
    diagnosis: str | None
    seen: str


class Upset(BaseModel):
    upset: str
    unit: str
    since: datetime
    until: datetime = Field(description="When its last episode began.")
    mode: str
    kinds: int
    alarms: int
    first: list[Alarm]
    diagnosis: str | None
    looks_like: str | None
    candidates: list[Candidate]
    similar: list[Similar] = Field(description="Earlier upsets, the closest first.")
    seen: str = Field(description="What a diagnosis of it sends as `seen`.")


class Lane(Alarm):
    name: str = Field(description="It is the same for the same alarm on another unit.")
    first: bool
    raises: int
    spans: list[tuple[int, int]] = Field(
        description="In seconds. A start of -1 means that it stood."
    )


class Named(BaseModel):
    id: str
    name: str
    time: datetime
    by: str | None
    note: str | None


class Sequenced(Upset):
    lanes: list[Lane]
    done: list[str]
    named: Named | None


class UpsetInFull(Sequenced):
    nearest: Sequenced | None = Field(description="The most similar earlier upset.")
    unnamed: list[Similar] = Field(description="Similar upsets of any time that have no name.")
    names: list[str] = Field(description="Every name in use.")
    episodes: list[int]
    last_time: str | None = Field(description="What was done, as its message says.")


class DiagnosisShare(Named):
    upset: str
    mode: str
    contribution: float
    entry: int
    proof: list[str] = Field(description="Of its inclusion in the ledger, as RFC 6962 has it.")


class AlarmShare(Alarm):
    contribution: float


class Reasons(BaseModel):
    upset: str
    looks_like: str | None
    candidates: list[Candidate]
    closeness: float = Field(description="To the best name's nearest cases.")
    needed: float
    margin: float = Field(
        description="The best name's lead. Each list adds up to it with its rest."
    )
    cases: list[DiagnosisShare]
    rest_of_cases: float
    alarms: list[AlarmShare]
    rest_of_alarms: float
    ledger: Checkpoint
    problems: list[str]


def list_upsets(
    processor: Processor,
    scope: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
    limit: int | None = None,
) -> list[Upset]:
    with reading_upsets(processor) as reader:
        return list(
            map(reader.upset, upsets_between(reader.connection, since, until, scope, limit))
        )


def show_upset(processor: Processor, id: str) -> UpsetInFull:
    with reading_upsets(processor) as reader:
        return reader.in_full(reader.find(id))


def explain_upset(processor: Processor, id: str, as_of: datetime | None = None) -> Reasons:
    """With `as_of`, it uses the diagnoses that stood then, and the upset as far as it had come."""
    with reading_upsets(processor, as_of) as reader:
        upset = reader.find(id)
        if as_of and as_of < upset.since:
            raise SituateError(f"as-of: this upset began later, at {show_time(upset.since)}")
        return reader.reasons(upset)


@contextmanager
def reading_upsets(processor: Processor, as_of: datetime | None = None) -> Iterator["UpsetReader"]:
    processor.find_upsets()
    with processor.store.read() as connection:
        then = recogniser_as_of(connection, as_of) if as_of else None
        recogniser = then or processor.diagnoses.recogniser(connection)
        yield UpsetReader(connection, recogniser, as_of or processor.now())


class UpsetReader:
    def __init__(self, connection: Connection, recogniser: Recogniser, now: datetime) -> None:
        self.connection, self._recogniser, self._now = connection, recogniser, now
        self._likeness, self._kinds = Likeness(connection), dict[str, KindCount | None]()

    def find(self, id: str) -> StoredUpset:
        if (found := find_upset(self.connection, id)) is None:
            raise NotFound(f"there is no upset {id!r}; `situate upsets` lists them")
        return found

    def upset(self, one: StoredUpset) -> Upset:
        own = diagnoses_of(one, self._recogniser.diagnoses)
        said = self._recogniser.of(one.traces, one.mode, one.since, one.closes, self._now)
        return Upset(
            upset=one.id,
            **{
                name: getattr(one, name)
                for name in ("unit", "since", "until", "mode", "kinds", "alarms")
            },
            first=self._alarms(one.first),
            diagnosis=own[-1].name if own else None,
            looks_like=said.looks_like,
            candidates=[Candidate(**candidate._asdict()) for candidate in said.candidates],
            similar=[self._similar(*pair) for pair in self._likeness.similar(one)[:_SIMILAR]],
            seen=diagnosis_state(own),
        )

    def in_full(self, one: StoredUpset) -> UpsetInFull:
        earlier, any_time = (self._likeness.similar(one, before) for before in (None, self._now))
        alike = {other.id: self._similar(other, score) for other, score in (*any_time, *earlier)}
        brief = brief_of(self.connection, self._recogniser, self._likeness, one, self._now)
        return UpsetInFull(
            **dict(self._sequenced(one)),
            nearest=self._sequenced(earlier[0][0]) if earlier else None,
            unnamed=sorted((s for s in alike.values() if not s.diagnosis), key=lambda s: -s.score),
            names=sorted({case.name for case in self._recogniser.diagnoses}),
            episodes=one.episodes,
            last_time=brief.last_time,
        )

    def reasons(self, one: StoredUpset) -> Reasons:
        recogniser, head = self._recogniser, Head.load(self.connection)
        said = recogniser.of(one.traces, one.mode, one.since, one.closes, self._now)
        cases, alarms, margin = list[DiagnosisShare](), list[AlarmShare](), 0.0
        if said.candidates:
            split = recogniser.contributions(said.traces, one.mode)
            margin, by_entry = (
                math.fsum(split.contributions),
                {c.entry: c for c in recogniser.diagnoses},
            )
            entries = split.entries[split.strongest(_STRONGEST)].tolist()
            cases = [self._share(by_entry[entry], split.of(entry), head.size) for entry in entries]
            shares = {fact.value: share for fact, share in split.facts.items()}
            traces = sorted(said.traces, key=lambda trace: -abs(shares.get(trace.name, 0)))[
                :_STRONGEST
            ]
            named = zip(self._alarms([trace.kind for trace in traces]), traces, strict=True)
            alarms = [
                AlarmShare(**dict(alarm), contribution=shares.get(t.name, 0)) for alarm, t in named
            ]
        return Reasons(
            upset=one.id,
            looks_like=said.looks_like,
            candidates=[Candidate(**candidate._asdict()) for candidate in said.candidates],
            closeness=said.closeness,
            needed=said.needed,
            margin=margin,
            cases=cases,
            rest_of_cases=margin - math.fsum(case.contribution for case in cases),
            alarms=alarms,
            rest_of_alarms=margin - math.fsum(alarm.contribution for alarm in alarms),
            ledger=Checkpoint(size=head.size, root=head.root),
            problems=list(diagnosis_problems(self.connection)),
        )

    def _share(self, case: RecordedDiagnosis, contribution: float, size: int) -> DiagnosisShare:
        proof = [part.hex() for part in prove_inclusion(self.connection, case.entry, size)]
        return DiagnosisShare.model_validate(
            case._asdict() | {"contribution": contribution, "proof": proof}
        )

    def _sequenced(self, one: StoredUpset) -> Sequenced:
        own = diagnoses_of(one, self._recogniser.diagnoses)
        named = zip(self._alarms([trace.kind for trace in one.traces]), one.traces, strict=True)
        return Sequenced(
            **dict(self.upset(one)),
            lanes=sorted(
                (_lane(*pair, one.first) for pair in named), key=lambda lane: not lane.first
            ),
            done=list(what_was_done(self.connection, self._recogniser, one)),
            named=Named.model_validate(own[-1]._asdict()) if own else None,
        )

    def _similar(self, one: StoredUpset, score: float) -> Similar:
        own = diagnoses_of(one, self._recogniser.diagnoses)
        name, seen = own[-1].name if own else None, diagnosis_state(own)
        return Similar(
            upset=one.id, score=score, unit=one.unit, since=one.since, diagnosis=name, seen=seen
        )

    def _alarms(self, kinds: Sequence[str]) -> list[Alarm]:
        if wanted := set(kinds) - self._kinds.keys():
            self._kinds |= {**dict.fromkeys(wanted), **kinds_by_id(self.connection, wanted)}
        return [Alarm(kind=kind, **name_parts(self._kinds[kind])) for kind in kinds]


def _lane(alarm: Alarm, trace: Trace, first: Sequence[str]) -> Lane:
    shown = {"name": trace.name, "raises": trace.raises, "spans": trace.spans}
    return Lane.model_validate(dict(alarm) | shown | {"first": trace.kind in first})
