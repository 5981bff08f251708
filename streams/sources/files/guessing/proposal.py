"""Proposes how to read a file, and tries the proposal on the whole of it."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from agent.errors import SituateError
from agent.priorities import PRIORITY_FIELDS
from agent.upsets.units import better_depth
from streams.sources.files.cautions import summary_of_problems
from streams.sources.files.columnar.log import with_ends
from streams.sources.files.columnar.pairing import parts_agree
from streams.sources.files.detection import Part, load
from streams.sources.files.drafts import Codes
from streams.sources.files.formats.cells import as_written
from streams.sources.files.formats.spool import Spool
from streams.sources.files.formats.table import Row
from streams.sources.files.guessing.alarm_log import FROM_THE_NAME, guess_alarm_log
from streams.sources.files.guessing.by_heading import guess_columns
from streams.sources.files.guessing.choices import ColumnChoice, Guesses
from streams.sources.files.reader import EventFile, columns_of
from streams.sources.files.roles.columns import Columns
from streams.sources.files.roles.mapping import FileMapping, Role
from streams.sources.files.rows import join_cells

_OF_RECORDS: tuple[Role, ...] = ("id", "time", "asset", "text", "label")


@dataclass(frozen=True)
class Trial:
    """What the whole file gives under the proposed mapping."""

    alarms: int = 0
    repeats: int = 0
    """The rows that repeat an alarm, which counts once."""
    clears: int = 0
    bad_rows: int = 0
    problems: tuple[str, ...] = ()
    """The first bad rows, or why the file cannot be read until the user has settled something."""
    remarks: tuple[str, ...] = ()
    unit_depth: tuple[int, str] | None = None
    """A better one than the default, and why."""


@dataclass(frozen=True)
class Proposal:
    header: list[str]
    guesses: Guesses
    mapping: FileMapping
    """The given mapping with the guesses added, ready for `open_file`."""
    columns: dict[Role, str]
    """Every role that has a column, whether mapped, named for it or guessed."""
    fields: list[str]
    missing: list[Role]
    without_text: int
    """How many of the first rows have no text, and no default for it."""
    labels: dict[str, int]
    """The commonest labels among the first rows, with their counts."""
    priorities: set[str]
    """The codes for priorities among the first rows."""
    trial: Trial | None
    """Set for an alarm log that has every role it needs."""


def propose(
    file: str | Spool | Sequence[Part],
    mapping: FileMapping,
    *,
    with_trial: bool = True,
    guesses: Guesses | None = None,
) -> Proposal:
    """Guess what `mapping` leaves open, for a file or for the parts of one log."""
    parts = [load(file, mapping)] if isinstance(file, str | Spool) else file
    first = next((part for part in parts if part.sample), parts[0])
    table, sample = first.table, first.sample
    guesses = guesses or _guesses(parts, sample, columns_of(first, mapping), mapping)
    mapping = mapping.overlaid(FileMapping.model_validate(guesses.settings()))
    columns = columns_of(first, mapping)

    def values(role: Role) -> list[str]:
        indexes = columns.roles.get(role, ())
        return [join_cells(role, [cells[i] for i in indexes]) for _, cells in sample if indexes]

    # A clear needs no text.
    texts = [] if columns.roles.keys() & {"state", "type"} else values("text")
    codes = Codes(mapping.label_values)
    labels = Counter((codes.get(code) or code).lower() for code in values("label") if code)
    missing = columns.missing(mapping, "events")
    ranks = [columns.fields[name] for name in PRIORITY_FIELDS if name in columns.fields][:1]
    kept = (cells for _, cells in sample if not columns.where or columns.where.keeps(cells))
    tried = with_trial and guesses.is_log and not missing
    return Proposal(
        header=[name for name in table.header if name],
        guesses=guesses,
        mapping=mapping,
        columns=columns.named(),
        fields=[table.header[index] for index in columns.fields.values()],
        missing=missing,
        without_text=texts.count("") if "text" not in mapping.defaults else 0,
        labels=dict(labels.most_common(12)),
        priorities={code for at in ranks for cells in kept if (code := as_written(cells[at]))},
        trial=_trial(parts, mapping) if tried else None,
    )


def propose_for_each_log(
    parts: list[Part], mapping: FileMapping, *, with_trial: bool = True
) -> list[tuple[list[Part], Proposal]]:
    """Files with one header are parts of one log, unless only their names tell machines apart."""
    whole = propose(parts, mapping, with_trial=with_trial)
    asset = whole.guesses.defaults.get("asset")
    if len(parts) > 1 and asset and asset.reason == FROM_THE_NAME:
        with suppress(SituateError):
            if not parts_agree(EventFile(parts, whole.mapping, whole=True).log.changes):
                return [([one], propose([one], mapping, with_trial=with_trial)) for one in parts]
    return [(parts, whole)]


def _guesses(
    parts: Sequence[Part], sample: Sequence[Row], columns: Columns, mapping: FileMapping
) -> Guesses:
    if columns.outages or "type" in columns.roles:
        return Guesses("outages" if columns.outages else "events")
    if sample and (guesses := guess_alarm_log(parts, columns, mapping)):
        return guesses
    unfilled = [role for role in _OF_RECORDS if role not in {*columns.roles, *mapping.defaults}]
    found = guess_columns(columns.header, sample, unfilled)
    reason = "a guess from its name"
    return Guesses("records", {role: ColumnChoice((one,), reason) for role, one in found.items()})


def _trial(parts: Sequence[Part], mapping: FileMapping) -> Trial:
    try:
        file = EventFile(parts, mapping, whole=True)
    except SituateError as error:
        return Trial(problems=(str(error),))
    changes, bad = file.log.identified(), file.log.bad
    alarms, states = with_ends(changes), Counter(changes["state"])
    sightings = alarms.head(50_000).select(
        pl.col("time") / 1e6, "asset", pl.coalesce("key", "text")
    )
    return Trial(
        alarms=alarms.height,
        repeats=states.total() - states["clear"] - states[None] - alarms.height,
        clears=states["clear"] + changes["end"].count(),
        bad_rows=len(bad),
        problems=tuple(summary_of_problems(bad)),
        remarks=tuple(file.remarks()),
        unit_depth=better_depth(sightings.rows()),
    )
