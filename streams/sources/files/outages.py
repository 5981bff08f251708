"""Checks an outage list against the files that it goes with, and against the timeline."""

from collections.abc import Iterator, Sequence

from agent.events import Case, Incident, ModeChange
from agent.modes.timeline import Timeline
from streams.sources.files.reader import EventFile


def uncovered_scopes(files: Sequence[EventFile]) -> Iterator[str]:
    """Warn of outage scopes that cover no asset, since two systems seldom spell one alike."""
    scopes = {window.scope for window in _windows(files) if window.scope}
    assets: set[str] = set()
    for file in (file for file in files if not file.columns.outages):
        for record in file if scopes else ():
            if isinstance(record.event, Case | Incident) and record.event.asset not in assets:
                assets.add(record.event.asset)
                parts = record.event.asset.split("/")
                scopes -= {"/".join(parts[: depth + 1]) for depth in range(len(parts))}
                if not scopes:
                    break
    for file in files:
        file.rewind()
    if scopes and assets:
        unused, examples = ", ".join(sorted(scopes)[:5]), ", ".join(sorted(assets)[:3])
        yield f"outages on {unused} cover no asset in these files, which have paths like {examples}"


def earlier_versions(files: Sequence[EventFile], timeline: Timeline) -> Iterator[str]:
    """Warn of a stored window that outlasts its corrected row, and so would go on silencing."""
    listed = {window.id: window for window in _windows(files)}
    ends = {(one.scope, one.time, one.mode): one.until for one in listed.values()}
    for scope in sorted({window.scope for window in listed.values()}):
        for change, end in timeline.spans(scope):
            until = ends.get((scope, change.time, change.mode))
            if until and until < end and change.id not in listed:
                yield (
                    f"an earlier {change.mode} of {scope or 'everything'} from "
                    f"{change.time:%Y-%m-%d %H:%M}Z ends later than the listed one, and still "
                    f"stands: situate mode cancel {change.id}"
                )


def _windows(files: Sequence[EventFile]) -> Iterator[ModeChange]:
    events = (record.event for file in files if file.columns.outages for record in file)
    return (event for event in events if isinstance(event, ModeChange))
