"""The sheet in which people answer for many kinds, with a row for each kind and mode."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from agent.errors import SituateError
from agent.events import Defect, Ruling, WorkNote, parse_event
from agent.naming import name_parts
from agent.rulings.rulebook import Rulebook
from agent.rulings.standing import answer_for
from situate.app.kinds import Ranking, list_kinds
from situate.app.spreadsheet import without_apostrophe
from situate.cli.teach.new_rulings import Checker, same_in_force
from store.db.head import Head
from store.episodes.reading import guidance_for
from streams.processing.processor import Processor
from streams.records import Record
from streams.sources.files.detection import load
from streams.sources.files.formats.cells import as_written, readings
from streams.sources.files.formats.raw_file import RawFile
from streams.sources.files.formats.table import Table, name_key
from streams.sources.files.roles.columns import list_columns
from streams.sources.files.roles.mapping import FileMapping
from streams.sources.files.times import TimeReader

COLUMNS = (
    *("kind", "asset", "key", "text", "mode", "count", "ruled", "suggestion", "never_quiet"),
    *("label", "until", "despite", "reason", "as_of", "priority"),
    *("messages", "hours", "owner", "due", "order", "guidance"),
)
_NEEDED = ("kind", "mode", "label")
_READ = (*_NEEDED, "until", "despite", "reason", "as_of", "owner", "due", "order", "guidance")
_BROKEN = "broken"


class Answers(NamedTuple):
    new: list[Ruling]
    given: int  # With those that stand already.
    problems: list[str]
    others: list[Defect | WorkNote]


def sheet_rows(
    processor: Processor, *, scope: str, mode: str | None, unanswered: bool, by: Ranking
) -> list[dict[str, Any]]:
    """Return the rows, the worst first. `as_of` is the ledger's size, to tell what came since."""
    with processor.store.read() as connection:
        size = Head.load(connection).size
    rulebook, now, rows = processor.rulebook(), processor.now(), []
    for name in [mode] if mode else sorted(list_kinds(processor, scope=scope, limit=0).modes):
        for one in list_kinds(processor, scope=scope, mode=name, unanswered=unanswered).kinds:
            ruling = answer_for(rulebook, one.counts.kind, name, now)
            rows.append(
                {"kind": one.counts.kind, **name_parts(one.counts)}
                | {"mode": name, "count": one.covers, "ruled": ruling and ruling.label}
                | {"suggestion": one.suggestion and one.suggestion.label}
                | {"never_quiet": ", ".join(one.never_quiet), "as_of": size}
                | {name: getattr(one, name) for name in ("messages", "hours", "guidance")}
            )
    return sorted(rows, key=lambda row: (-row.get(by, 0), -row["count"]))


class SheetReader:
    def __init__(self, path: str, mapping: FileMapping) -> None:
        source = RawFile(path, mapping.encoding)
        # Naming the columns lets the header be found below a title, or on another sheet.
        named = mapping.overlaid(FileMapping(columns={"fields": [*COLUMNS]}))
        self._table = load(source, named).table
        self._places = _find_columns(source, self._table)
        self._times = TimeReader(mapping)

    def answers(self, processor: Processor, signed: dict[str, Any], *, new: bool) -> Answers:
        """`signed` has the `by`, and the `reason` for rows that give none."""
        rulebook, now = processor.rulebook(), processor.now()
        with processor.store.read() as connection:
            checker = Checker(connection, processor.policy, new=new)
            rows = list(self._answered())
            known = guidance_for(
                connection, {row.get("kind", "") for _, row in rows if isinstance(row, dict)}
            )
        others: dict[object, Defect | WorkNote] = {}
        first: dict[tuple[str, str], tuple[int, Ruling]] = {}
        fresh, problems = [], []
        for line, row in rows:
            try:
                if isinstance(row, str):
                    raise SituateError(row)
                for other in self._others(row, {"time": now} | signed, known, rulebook):
                    others.setdefault((other.type, row.get("kind")), other)
                if row.get("label", _BROKEN).lower() == _BROKEN:
                    continue
                event = checker.checked({"time": now} | signed | self._event(row))
                assert isinstance(event, Ruling)
                earlier, same = first.setdefault((event.kind, event.mode), (line, event))
                if same != event:
                    raise SituateError(f"line {earlier} has another answer for this kind and mode")
                if earlier == line and not same_in_force(rulebook, event, now):
                    if event.label in processor.policy.quiet_labels:
                        _check_current(event, row.get("as_of", ""), rulebook, processor)
                    fresh.append(event)
            except SituateError as error:
                problems.append(f"line {line}: {error}")
        return Answers(fresh, len(first), problems, list(others.values()))

    def _others(
        self,
        row: dict[str, str],
        signed: dict[str, Any],
        known: Mapping[str, str],
        rulebook: Rulebook,
    ) -> Iterator[Defect | WorkNote]:
        """Yield a row's guidance if that is new, and its defect unless the kind has one."""
        kind, given = row.get("kind", ""), []
        if row.get("guidance", known.get(kind)) != known.get(kind):
            note = {"type": "note", "kind": kind, "text": row["guidance"], "guidance": True}
            given.append(note | {"time": signed["time"], "by": signed["by"]})
        is_broken = row.get("label", "").lower() == _BROKEN
        if not is_broken and row.keys() & {"owner", "due", "order"}:
            raise SituateError(f"owner, due and order are for a defect; write the label {_BROKEN}")
        if is_broken and not any(one.defect for one in rulebook.standing(kind)):
            own = {name: row[name] for name in ("owner", "order", "reason") if name in row}
            due = {"due": self._time("due", row["due"])} if "due" in row else {}
            given.append({"type": "defect", "kinds": [kind]} | signed | own | due)
        return (one for one in map(parse_event, given) if isinstance(one, Defect | WorkNote))

    def _answered(self) -> Iterator[tuple[int, dict[str, str] | str]]:
        """Yield the filled cells of each row that has an answer, or why a row is unreadable."""
        for row in self._table.rows():
            if isinstance(row, Record):
                yield row.position, row.problem.message if row.problem else ""
                continue
            line, cells = row
            texts = {name: as_written(cells[place]) for name, place in self._places.items()}
            if any(map(texts.get, ("label", "guidance", "owner", "due", "order"))):
                yield line, {name: without_apostrophe(text) for name, text in texts.items() if text}

    def _event(self, row: dict[str, str]) -> dict[str, Any]:
        event: dict[str, Any] = {name: row[name] for name in (*_NEEDED, "reason") if name in row}
        entries = map(str.strip, row.get("despite", "").split(","))
        until = self._time("until", row["until"]) if "until" in row else None
        return event | {"type": "ruling", "until": until, "despite": list(filter(None, entries))}

    def _time(self, name: str, text: str) -> datetime:
        try:
            if time := self._times.read(text):
                return time
        except ValueError:
            pass
        raise SituateError(f"{name}: write {text[:40]!r} like 2026-03-02 10:15, or leave it empty")


def _find_columns(source: RawFile, table: Table) -> dict[str, int]:
    keys = list(map(name_key, table.header))
    if {"type", "time"} <= set(keys):
        raise source.error("holds events and not a sheet; `situate run` takes them as JSON Lines")
    if missing := [name for name in _NEEDED if name not in keys]:
        raise source.error(
            f"has no column for: {', '.join(missing)}. {list_columns(table.header)}. "
            "`situate kinds --csv` writes a sheet to fill in"
        )
    for name in _READ:
        if (count := keys.count(name_key(name))) > 1:
            raise source.error(f"has {count} columns called {name!r}: rename all but one")
    return {name: keys.index(name_key(name)) for name in _READ if name_key(name) in keys}


def _check_current(event: Ruling, as_of: str, rulebook: Rulebook, processor: Processor) -> None:
    """Refuse a quiet answer that would undo what someone did after the sheet was written."""
    # A spreadsheet may give a whole number decimals or group its digits.
    readable = [int(number) for number in readings(as_of).values()]
    if not readable:
        return
    size, advice = (
        min(readable),
        "since this sheet was written; blank its label, or write a new one",
    )
    current = answer_for(rulebook, event.kind, event.mode, event.time)
    if current and current.entry >= size and current.label not in processor.policy.quiet_labels:
        raise SituateError(f"{current.by or 'someone'} has ruled it {current.label!r} {advice}")
    for one in rulebook.withdrawn(event.kind):
        if one.entry >= size and (one.mode, one.label) == (event.mode, event.label):
            raise SituateError(f"this answer was given as {one.id}, and ended, {advice}")
