"""Replay a history through the real processor, in a store that is then thrown away."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from agent.canonical import show_time
from agent.decisions import Decision
from agent.encoding.encoder import Spec
from agent.errors import SituateError
from agent.events import Case, Event, Incident, Label
from agent.model.blocks import Block
from agent.modes.signal_rules import ModeRule
from agent.plain import Spread, plain
from agent.policy import Policy
from agent.progress import Progress, no_progress
from agent.reports import Question
from situate.reports.evaluation import metrics
from situate.reports.evaluation.history import History
from situate.reports.evaluation.metrics import Figures, TrialResult
from situate.reports.evaluation.what_if import WhatIf
from store.audit.auditor import Auditor
from store.db.database import Store
from store.db.scratch import scratch_folder
from store.models.embeddings import Loader
from streams.outcome import Reject
from streams.processing.learning import learn
from streams.processing.processor import Processor
from streams.records import Record, in_batches

_EXPLAINED = 10
_BATCH = 500


@dataclass(frozen=True)
class Trial:
    policy: Policy
    holdout: float = 0.3
    delay: timedelta | None = None
    """How long after its incident each label is learned. None learns nothing after the split."""
    encoder: Spec | None = None
    loader: Loader | None = None
    mode_rules: tuple[ModeRule, ...] = ()

    def run(self, history: History, progress: Progress = no_progress) -> Figures:
        older, newer = history.split(self.holdout)
        with (
            scratch_folder() as folder,
            Store.open(Path(folder, "trial.db")) as store,
        ):
            processor = Processor(
                store,
                self.policy,
                encoder=self.encoder,
                loader=self.loader,
                mode_rules=self.mode_rules,
            )
            _refuse(processor.process(history.timeline).rejects)
            _refuse(learn(processor, _records(older), progress=progress).rejects)
            with processor.view() as view:
                assert view.model is not None
                fit, encoder = view.model.fit, view.model.encoder
                cases = Block.join([stored.block for stored in view.model.casebook.blocks])
            decisions = self._judge(processor, newer, progress)
            pairs = list(zip(newer, decisions, strict=True))
            asked = [(Question(c.text, c.fields, c.asset, d.mode), c.label) for c, d in pairs]
            return {
                **self._figures([TrialResult.of(case.label, d.mode, d) for case, d in pairs]),
                **WhatIf(cases, fit, encoder, self.policy, asked).figures(progress),
                **_wrong_labels(Auditor(store), pairs, self.policy.quiet_labels),
                "learned": len(older),
                "from": show_time(newer[0].time),
                "to": show_time(newer[-1].time),
                "rejected": len(history.rejects),
                "ignored": history.ignored,
                "progressive": self.delay is not None,
                "delay_seconds": None if self.delay is None else self.delay.total_seconds(),
                "encoder": encoder.spec["name"],
                **self.policy.model_dump(mode="json"),
            }

    def _judge(self, processor: Processor, cases: list[Case], progress: Progress) -> list[Decision]:
        """Return the first decision on each case, ignoring any revisions."""
        arrivals: dict[str, Decision] = {}
        for batch in in_batches(_records(list(events(cases, self.delay))), _BATCH):
            progress("Judging", len(arrivals), len(cases))
            outcome = processor.process(batch)
            _refuse(outcome.rejects)
            arrivals.update((made.incident, made) for made in outcome.made if not made.revision)
        progress("Judging", len(cases), len(cases))
        return [arrivals[case.id] for case in cases]

    def _figures(self, judged: list[TrialResult]) -> Figures:
        truths, labels = [one.truth for one in judged], [one.label for one in judged]
        return {
            **metrics.scores(judged, self.policy.quiet_labels),
            **metrics.calibration(judged),
            "reasons": dict(Counter(one.reason for one in judged).most_common()),
            "labels": metrics.by_label(truths, labels),
            "modes": metrics.by_mode(judged, self.policy.quiet_labels),
        }


def events(cases: Sequence[Case], delay: timedelta | None) -> Iterator[Incident | Label]:
    """Yield each case as an incident, and its label once the delay has passed."""
    unanswered: deque[Case] = deque()
    for case in cases:
        while delay is not None and unanswered and case.time - unanswered[0].time >= delay:
            answered = unanswered.popleft()
            yield Label(incident=answered.id, label=answered.label, revision=0)
        reported: dict[str, Any] = vars(case).copy()
        del reported["type"], reported["label"], reported["by"]
        yield Incident.model_construct(**reported)
        unanswered.append(case)


def _records(given: Sequence[Event]) -> Iterator[Record]:
    return (Record("the trial", place, None, event) for place, event in enumerate(given, 1))


def _refuse(rejects: list[Reject]) -> None:
    """Raise if any record was rejected, since a trial without it would not be fair."""
    if rejects:
        first = rejects[0]
        raise SituateError(f"{first.source}, record {first.position}: {first.message}")


def _wrong_labels(
    auditor: Auditor, pairs: list[tuple[Case, Decision]], quiet: Sequence[str]
) -> Figures:
    """List every miss, and explain the worst wrong labels: misses first, then the most sure."""
    shown = Spread("incident", "time", "asset", "text", "mode", "label", "action", "confidence")
    wrong: list[Figures] = [
        plain(shown.of(made))
        | {"truth": case.label, "missed": made.action == "quiet" and case.label not in quiet}
        for case, made in pairs
        if made.label not in (case.label, None)
    ]
    ranked = sorted(wrong, key=lambda one: (not one["missed"], -one["confidence"]))
    reasons = {}
    # Explain them in the order they were made, so that the auditor's model only moves forwards.
    for one in sorted(ranked[:_EXPLAINED], key=wrong.index):
        found = auditor.explain(one["incident"], 0, top=3).to_dict()
        reasons[one["incident"]] = {name: found[name] for name in ("why", "cases", "precedents")}
        reasons[one["incident"]]["facts"] = found["facts"][:8]
    return {
        "wrong_count": len(wrong),
        "misses": [one for one in ranked if one["missed"]],
        "worst_misses": [one | reasons[one["incident"]] for one in ranked[:_EXPLAINED]],
    }
