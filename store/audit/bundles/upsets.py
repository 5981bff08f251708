"""An audit bundle for an upset: its traces, and the ledger with every diagnosis."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import BaseModel
from sqlalchemy import Connection

from agent.upsets.facts import Trace
from agent.upsets.recognising import Recognition
from store.audit.bundles.rows import write_rows
from store.audit.copying import rows_of
from store.db.head import Head
from store.db.schema import ledger
from store.episodes.diagnoses import recogniser_as_of
from store.episodes.upsets import StoredUpset

MANIFEST = "upset.json"


class UpsetManifest(BaseModel):
    upset: str
    mode: str
    since: datetime
    closes: datetime
    traces: list[Trace]
    time: datetime
    root: str
    looks_like: str | None = None

    def recognised(self, connection: Connection) -> Recognition:
        own = self.traces, self.mode, self.since, self.closes, self.time
        return recogniser_as_of(connection, None).of(*own)

    def problems(self, connection: Connection, root: str) -> Iterator[str]:
        if root != self.root:
            yield "the ledger's entries do not match its root"
        elif self.recognised(connection).looks_like != self.looks_like:
            yield "what the upset looks like does not recompute"


def write_upset_bundle(
    connection: Connection, upset: StoredUpset, now: datetime, path: Path
) -> UpsetManifest:
    own = {name: getattr(upset, name) for name in ("mode", "since", "closes", "traces")}
    manifest = UpsetManifest(upset=upset.id, time=now, root=Head.load(connection).root, **own)
    manifest.looks_like = manifest.recognised(connection).looks_like
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json())
        write_rows(archive, ledger, rows_of(connection, ledger))
    return manifest
