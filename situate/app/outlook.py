"""What today's model would really do in each mode, and which cases stand in the way of silence."""

from collections import Counter
from typing import Annotated, NamedTuple

import numpy as np

from agent.decisions import Reason
from agent.explaining.doubtful_cases import doubtful_cases
from agent.judging.judge import judge, threshold_of
from agent.model.model import Model
from agent.model.thresholds import quiet_margins
from agent.plain import Spread
from agent.reports import Question
from store.db.database import Connection
from store.db.packing import from_json
from store.ledger.entries import Entry, read_entries
from streams.processing.processor import Processor

_TRIED = 200
_LISTED = 10


class Mislabelled(NamedTuple):
    case: Annotated[Entry, Spread("id", "mode", "text", "label")]
    looks_like: str
    silence_cost: int
    """How many more quiet cases would go quiet without it and those listed before it."""
    of: int
    """How many of the mode's newest quiet cases were tried."""


class Outlook(NamedTuple):
    """A mode's newest quiet cases, judged as if they were reported again."""

    reasons: Counter[Reason]
    doubtful: list[Mislabelled]

    @property
    def tried(self) -> int:
        return self.reasons.total()

    @property
    def quiet(self) -> int:
        return self.reasons["within_budget"]


def outlooks(processor: Processor) -> dict[str, Outlook]:
    with processor.view() as view:
        modes = view.model.modes() if view.model else []
    found = {}
    for mode in modes:
        # Batches wait during a view, so each mode takes one of its own.
        with processor.view() as view:
            if view.model:
                found[mode] = _outlook(view.connection, view.model, mode)
    return found


def mislabelled(outlooks: dict[str, Outlook]) -> list[Mislabelled]:
    """Return every mode's doubtful cases, beginning with the mode that they cost the most."""

    def cost(outlook: Outlook) -> int:
        return sum(case.silence_cost for case in outlook.doubtful)

    ordered = sorted(outlooks.values(), key=cost, reverse=True)
    return [case for outlook in ordered for case in outlook.doubtful]


def _outlook(connection: Connection, model: Model, mode: str) -> Outlook:
    quiet = [
        stored.block.entries[stored.in_mode(mode) & stored.block.labels.among(model.quiet_labels)]
        for stored in model.casebook.blocks
    ]
    cases = read_entries(connection, np.concatenate(quiet)[-_TRIED:].tolist()).values()
    questions = [
        Question(str(case.text), from_json(case.details).get("fields", {}), str(case.asset), mode)
        for case in cases
    ]
    verdicts = judge(model, questions)
    close = [list(verdict.scores.values()) for verdict in verdicts if verdict.reason == "too_close"]
    held_back = quiet_margins(np.array(close), model.quiet_columns).tolist() if close else []
    needed = threshold_of(model, mode).value or 0.0
    doubtful = doubtful_cases(model, mode, [lead for lead in held_back if lead <= needed], _LISTED)
    entries = read_entries(connection, [case.entry for case in doubtful])
    shown = [
        Mislabelled(entries[case.entry], case.looks_like, case.silence_cost, len(verdicts))
        for case in doubtful
    ]
    return Outlook(Counter(verdict.reason for verdict in verdicts), shown)
