"""Checks an outage list against the files that it goes with."""

from collections.abc import Iterator, Sequence

from agent.events import Case, Incident, ModeChange
from streams.files.reader import EventFile


def uncovered_scopes(files: Sequence[EventFile]) -> Iterator[str]:
    """Two systems seldom spell an asset alike, and a window on the wrong name does nothing."""
    scopes = {
        record.event.scope
        for file in files
        if file.columns.outages
        for record in file
        if isinstance(record.event, ModeChange) and record.event.scope
    }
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
