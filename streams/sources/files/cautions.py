"""Cautions about what is readable but probably a mistake, based on a file's first rows."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from shlex import quote

from agent.limits import FIELDS
from streams.records import Record
from streams.sources.files.drafts import Codes
from streams.sources.files.formats.table import Row, name_key
from streams.sources.files.guessing.by_heading import guess_columns
from streams.sources.files.roles.columns import Columns, is_ignored
from streams.sources.files.roles.mapping import FileMapping, Purpose
from streams.sources.files.rows import Draft, RowReader
from streams.sources.files.times import is_no_date

_ROWS_TO_JUDGE_BY = 10
_GIVES_AWAY = 0.95
_PARTICULARS = re.compile(r"'.*'|\".*\"|\d+")


def cautions_for(
    columns: Columns, sample: Sequence[Row], mapping: FileMapping, purpose: Purpose
) -> Iterator[str]:
    if not sample:
        yield "has no rows"
        return
    reader = RowReader(columns, mapping)
    drafts = [
        reader.draft(row) for _, row in sample if not columns.where or columns.where.keeps(row)
    ]
    yield from _unused_ignores(columns, mapping)
    yield from _shifted_rows(sample)
    if columns.outages:
        yield from _about_outages(columns, drafts, mapping)
        return
    if columns.signals and not {"text", "type"} & {*columns.roles, *mapping.defaults}:
        yield "has no text column, so it gives only signals (--column text=NAME)"
        return
    if purpose != "events" and "label" in columns.roles:
        yield from _about_labels(columns, drafts, mapping)
    elif purpose == "feedback":
        yield "has no label column, so there is nothing to learn (--column label=NAME)"
    if "state" not in columns.roles and "type" not in columns.roles:
        guesses = guess_columns(columns.header, sample, ["state", "key"])
        if "state" in guesses and ("key" in guesses or "key" in columns.roles):
            flags = f"--column {quote('state=' + guesses['state'])} --column key=TAG"
            yield f"every row is read as a report. To pair alarms with their clears, pass {flags}"


def summary_of_problems(bad: Iterable[Record]) -> Iterator[str]:
    """Name the first row of each sort of problem, and count the others."""
    sorts: dict[str, list[Record]] = defaultdict(list)
    for record in bad:
        sorts[_PARTICULARS.sub("", record.problem.message if record.problem else "")].append(record)
    for first, *others in sorts.values():
        assert first.problem
        more = f" (and {len(others):,} more like it)" if others else ""
        yield f"{first.source}, line {first.position}: {first.problem.message}{more}"


def _unused_ignores(columns: Columns, mapping: FileMapping) -> Iterator[str]:
    # The names inside a `fields` object are not in the header.
    for name in [] if "fields" in columns.roles else mapping.ignore:
        if not any(is_ignored(column, [name]) for column in columns.header):
            yield f"has no column {name!r} to ignore"


def _shifted_rows(sample: Sequence[Row]) -> Iterator[str]:
    """Warn of a row of the right width in which several values belong one column to the left."""
    rows = [[cell if isinstance(cell, str) else "" for cell in cells] for _, cells in sample]
    counts = [Counter(column) for column in zip(*rows, strict=True)]
    for (line, _), cells in zip(sample, rows, strict=True):
        strays = sum(
            here[cell] == 1 and left[cell] >= _ROWS_TO_JUDGE_BY and not cell.isdigit()
            for cell, here, left in zip(cells[1:], counts[1:], counts, strict=False)
        )
        if strays >= 4:
            yield f"line {line} seems shifted by one column: look for a separator inside its text"
            return


def _about_outages(columns: Columns, drafts: list[Draft], mapping: FileMapping) -> Iterator[str]:
    if "mode" not in columns.roles:
        yield f"each row is taken as a window of the mode {mapping.defaults['mode']!r}"
    if "scope" not in columns.roles and "scope" not in mapping.defaults:
        yield "has no scope column, so each row covers every asset (--column scope=NAME)"
    elif "scope" not in mapping.defaults and (wide := sum("scope" not in one for one in drafts)):
        yield f"{wide} of its rows have no scope, so they cover every asset"
    ends = [str(draft.get("until", "")) for draft in drafts]
    if "until" in columns.roles and (endless := sum(map(is_no_date, ends))):
        yield f"{endless} of its rows have no end, so their mode lasts until the next change"
    if any(not is_no_date(end) and ":" not in end and len(end) > 5 for end in ends):
        yield "an end with no time of day is the start of that day, so that day is not included"


def _about_labels(columns: Columns, drafts: list[Draft], mapping: FileMapping) -> Iterator[str]:
    codes = Codes(mapping.label_values)
    drafts = [draft for draft in drafts if isinstance(draft.get("label"), str)]
    labels = [(codes.get(draft["label"]) or draft["label"]).lower() for draft in drafts]
    meant = {name.lower() for name in mapping.label_values.values()}
    if meant and (others := sorted(set(labels) - meant)):
        yield f"no --label-value covers {', '.join(others[:10])}: each stays a label of its own"
    for role, names in (("label", labels), ("mode", [draft.get("mode") for draft in drafts])):
        spellings = defaultdict(set)
        for name in {name.lower() for name in names if isinstance(name, str)}:
            spellings[name_key(name)].add(name)
        for one, other, *_ in (sorted(some) for some in spellings.values() if len(some) > 1):
            yield f"{one!r} and {other!r} count as two {role}s: --{role}-value can join them"
    if len(labels) < _ROWS_TO_JUDGE_BY:
        return
    if len(set(labels)) == 1:
        yield f"its first {len(labels):,} rows all have the label {labels[0]!r}"
        return
    fields: list[Draft] = [
        draft["fields"] if isinstance(draft.get("fields"), dict) else {} for draft in drafts
    ]
    for name, _ in Counter(name for some in fields for name in some).most_common(FIELDS):
        values = [some.get(name) for some in fields]
        if any(_predicts(grouped, labels) for grouped in _groupings(values)):
            column = columns.header[columns.fields[name]] if name in columns.fields else name
            yield (
                f"column {column!r} gives the label away. If it is filled in after the event, "
                f"results will look better than they are: pass --ignore {quote(column)}"
            )


def _groupings(values: list[object]) -> Iterator[Sequence[Hashable]]:
    """Yield the ways a column might tell labels apart: by value, by being filled, or by size."""
    yield list(map(str, values))
    yield [value is None for value in values]
    numbers = sorted(value for value in values if isinstance(value, int | float))
    cuts = numbers[:: max(3, len(numbers) // 100)]
    if cuts:
        yield [bisect_right(cuts, v) if isinstance(v, int | float) else None for v in values]


def _predicts(groups: Sequence[Hashable], labels: list[str]) -> bool:
    """Return whether nearly every label is the commonest among the other rows of its group."""
    tallies: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for group, label in zip(groups, labels, strict=True):
        tallies[group][label] += 1
    right: Counter[str] = Counter()
    for tally in tallies.values():
        (label, most), (_, next_most) = [*tally.most_common(2), ("", 0)][:2]
        if most - 1 > next_most:
            right[label] += most
    totals = {label: count for label, count in Counter(labels).items() if count > 2}
    recalls = [right[label] / count for label, count in totals.items()]
    return len(recalls) > 1 and sum(recalls) / len(recalls) >= _GIVES_AWAY
