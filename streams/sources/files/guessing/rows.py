"""Which rows of an event journal are alarms. The others are operators' changes and mere records."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from agent.priorities import priority_named
from streams.sources.files.guessing.profile import Column
from streams.sources.files.guessing.states import MOST_STATES

# Control systems have a priority for what is written down and never shown to an operator.
_JOURNAL_ONLY = re.compile(r"(j) \d\d|journal|journal only|log only|no ?action", re.IGNORECASE)


class Selection(NamedTuple):
    """Some conditions for `--where`, each with its reason, and the rows that meet them all."""

    reasons: dict[str, str]
    kept: pl.Series
    doubted: pl.Series | None = None
    """Rows that are left out on a guess, which is wrong if any clear is among them."""


def selections(columns: Sequence[Column]) -> Iterator[Selection]:
    """Yield the selections to try. The last needs no trial, and may keep every row."""
    few = [one for one in columns if one.hinted("rank", "type", "state") and one.is_class]
    sure = Selection({}, pl.repeat(True, len(columns[0].cells), eager=True))
    for column in (one for one in few if one.hinted("rank")):
        for match in filter(None, map(_JOURNAL_ONLY.fullmatch, column.counts)):
            code = f"{match[1]} *" if match[1] else match[0]
            reason = {f"{column.name}!={code}": "such rows go only to the journal"}
            sure = Selection(sure.reasons | reason, sure.kept & (column.cells != match[0]))
    for column in few:
        alarms = [code for code in column.counts if "alarm" in code.casefold()]
        is_ranked = sure.reasons or any(map(priority_named, column.counts))
        if column.hinted("rank") and is_ranked and column.filled < 1:
            kept = column.cells != ""
            reason = {f"{column.name}!=": "rows with no priority are never cleared"}
        elif column.hinted("type", "rank") and 0 < len(alarms) < len(column.counts) <= MOST_STATES:
            kept = column.cells.is_in(alarms)
            reason = {f"{column.name}=*alarm*": "rows of the other types are never cleared"}
        else:
            continue
        narrower = Selection(sure.reasons | reason, sure.kept & kept, sure.kept & ~kept)
        if sure.reasons and column.hinted("rank"):  # It is a journal, however quiet the day was.
            sure = narrower._replace(doubted=None)
        else:
            yield narrower
    yield sure
