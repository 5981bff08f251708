"""Write an audit bundle: one decision and all that it was made from, in one zip file.

bundle.json   the format, the incident and revision, and the other hashes under their seals
TABLE.jsonl   that table's rows as they are stored, with bytes in hexadecimal
redactions.jsonl  the later ledger entries that vouch for redacted rows
later.txt     only the fingerprints of later ledger entries, to meet a later checkpoint
"""

from collections.abc import Generator
from hashlib import sha256
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from pydantic import BaseModel
from sqlalchemy import Connection, select

from agent.decisions import Decision
from agent.encoding.embeddings import UNRELATED, ModelSpec, wordings
from store.audit.auditor import Auditor
from store.audit.bundles.rows import write_rows
from store.audit.checks.sealed_rows import sealed_rows, under_seals
from store.audit.copying import rows_of
from store.db.database import Store
from store.db.head import Head
from store.db.schema import decisions, embeddings, incidents, ledger, policies, seals
from store.db.sql import among
from store.journal.decisions import StoredDecision
from store.journal.seals import SEALED, stored_digest
from store.ledger import cases
from store.ledger.fits import fits_between

FORMAT = 1
TABLES = (ledger, embeddings, policies, seals, incidents, decisions)
MANIFEST, LATER, REDACTIONS = "bundle.json", "later.txt", "redactions.jsonl"


class SealProof(BaseModel):
    previous: str  # The digest of the previous seal.
    fingerprints: list[str]  # One for each row under the seal. They reveal no other incident.


class Manifest(BaseModel):
    format: int
    incident: str
    revision: int
    seals: dict[int, SealProof]


def write_bundle(store: Store, incident: str, revision: int | None, path: Path) -> Decision:
    with store.read() as connection, ZipFile(path, "w", ZIP_DEFLATED) as archive:
        stored = Auditor(store).find(incident, revision)
        size, revision = stored.decision.ledger_size, stored.decision.revision
        own = (decisions.c.incident == stored.number) & (decisions.c.revision <= revision)
        arrival = select(incidents.c.seal).where(incidents.c.number == stored.number)
        sealed = sorted(connection.scalars(arrival.union(select(decisions.c.seal).where(own))))
        used = select(seals.c.policy).where(among(seals.c.number, sealed))
        proofs = {number: _seal_proof(connection, number) for number in sealed}
        manifest = Manifest(format=FORMAT, incident=incident, revision=revision, seals=proofs)
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for table, condition in (
            (ledger, ledger.c.entry < size),
            (policies, policies.c.digest.in_(used)),
            (seals, among(seals.c.number, sealed)),
            (incidents, incidents.c.number == stored.number),
            (decisions, own),
        ):
            write_rows(archive, table, rows_of(connection, table, condition))
        write_rows(archive, embeddings, _embeddings(connection, stored))
        since = rows_of(connection, ledger, ledger.c.kind == "redaction", ledger.c.entry >= size)
        write_rows(archive, ledger, since, REDACTIONS)
        later = select(ledger.c.fingerprint).where(ledger.c.entry >= size).order_by(ledger.c.entry)
        archive.writestr(LATER, "".join(f"{leaf.hex()}\n" for leaf in connection.scalars(later)))
    return stored.decision


def _seal_proof(connection: Connection, number: int) -> SealProof:
    previous = stored_digest(connection, number - 1)
    part = under_seals(connection, Head.load(connection), range(number, number + 1))
    fingerprints = [
        row[-1].hex() for table in SEALED for row in sealed_rows(connection, table, part[table])
    ]
    return SealProof(previous=(previous or b"").hex(), fingerprints=fingerprints)


def _embeddings(
    connection: Connection, stored: StoredDecision
) -> Generator[tuple[Any, ...], None, None]:
    """Yield the embeddings of the incident and the cases, but not those of other incidents."""
    if stored.fit is None:
        return
    [fit] = fits_between(connection, stored.fit, stored.fit + 1)
    if (model := fit.recipe.encoder.get("model")) is None:
        return
    places = np.arange(stored.decision.ledger_size)
    examples = [each for each in cases.examples(connection, places) if each.text is not None]
    texts = [*UNRELATED, *wordings([stored.incident, *examples])]
    wanted = {sha256(text.encode()).digest() for text in texts}
    own = embeddings.c.model == ModelSpec(**model).identity
    yield from (row for row in rows_of(connection, embeddings, own) if row[1] in wanted)
