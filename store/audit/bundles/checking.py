"""Check an audit bundle and recompute its decision, with no store."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import orjson
from sqlalchemy import Connection

from agent.errors import SituateError
from agent.explaining.explanation import Explanation
from agent.plain import IfAny, shown_as
from store.audit.auditor import Auditor
from store.audit.bundles import upsets
from store.audit.bundles.rows import MOST_LINE_BYTES, UNREADABLE, lines, load_rows
from store.audit.bundles.writing import FORMAT, LATER, MANIFEST, REDACTIONS, TABLES, Manifest
from store.audit.checkpoints import Checkpoint
from store.audit.checks.journal import is_as_sealed
from store.audit.checks.ledger import entry_problems
from store.audit.checks.untrusted_rows import as_hash, matches, stored_rows
from store.db import schema
from store.db.database import Store
from store.db.scratch import scratch_folder
from store.journal.seals import seal_digest
from store.ledger import merkle
from store.ledger.erasures import Redactions

MOST_UNPACKED_BYTES = 8 * 2**30
_MOST_PROBLEMS = 200


@dataclass(frozen=True)
class BundleCheck:
    problems: list[str]
    explanation: Explanation | None = None  # Set only if all of the bundle's hashes hold.
    upset: upsets.UpsetManifest | None = None

    @shown_as("ok")
    def ok(self) -> bool:
        return not self.problems

    @shown_as("upset")
    def upset_in_short(self) -> IfAny[dict[str, Any] | None]:
        return self.upset.model_dump(exclude={"traces"}) if self.upset else None


def verify_bundle(
    path: Path, checkpoint: Checkpoint | None = None, *, each_way: bool = False
) -> BundleCheck:
    try:
        with (
            ZipFile(path) as archive,
            scratch_folder() as folder,
            Store.open(Path(folder, "bundle.db")) as store,
        ):
            return _verify(archive, store, checkpoint, each_way)
    except UNREADABLE as error:
        cause = str(error).partition("\n")[0][:200]
        raise SituateError(f"{path} is not a readable audit bundle: {cause}") from None


def _verify(
    archive: ZipFile, store: Store, checkpoint: Checkpoint | None, each_way: bool
) -> BundleCheck:
    if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to over {MOST_UNPACKED_BYTES // 2**30} GiB")
    if upsets.MANIFEST in archive.namelist():
        return _verify_upset(archive, store, checkpoint)
    with archive.open(MANIFEST) as member:
        stated = orjson.loads(member.read(MOST_LINE_BYTES))
    if stated["format"] != FORMAT:
        raise ValueError(f"its format is {stated['format']}, not {FORMAT}; upgrade Situate")
    manifest = Manifest.model_validate(stated)
    with store.write() as connection:
        size = {table: load_rows(archive, connection, table) for table in TABLES}[schema.ledger]
        if REDACTIONS in archive.namelist():  # Release 1.0.0 wrote none.
            load_rows(archive, connection, schema.ledger, REDACTIONS)
        found = _problems(archive, connection, manifest, size, checkpoint)
        problems = list(islice(found, _MOST_PROBLEMS))
    if problems:
        return BundleCheck(problems)
    try:
        explanation = Auditor(store).explain(
            manifest.incident, manifest.revision, each_way=each_way
        )
    except SituateError as error:
        return BundleCheck([f"the decision cannot be recomputed: {error}"])
    holds = explanation.reproduced or explanation.redacted
    differs = [] if holds else ["the decision does not recompute"]
    return BundleCheck(differs, explanation)


def _verify_upset(archive: ZipFile, store: Store, checkpoint: Checkpoint | None) -> BundleCheck:
    manifest = upsets.UpsetManifest.model_validate_json(next(lines(archive, upsets.MANIFEST), b""))
    with store.write() as connection:
        load_rows(archive, connection, schema.ledger)
        redactions, rows = Redactions(connection), list(stored_rows(connection, schema.ledger))
        found = [one for *row, own in rows for one in entry_problems(redactions, row, own)]
        leaves = [as_hash(row[-1]) for row in rows]
        found += _checkpoint_problems(leaves, checkpoint) if checkpoint else ()
        found += () if found else manifest.problems(connection, merkle.root_of(leaves).hex())
    return BundleCheck(found[:_MOST_PROBLEMS], upset=manifest)


def _problems(
    archive: ZipFile,
    connection: Connection,
    manifest: Manifest,
    size: int,
    checkpoint: Checkpoint | None,
) -> Iterator[str]:
    redactions, held = Redactions(connection), []
    for *row, fingerprint in stored_rows(connection, schema.ledger):
        yield from entry_problems(redactions, row, fingerprint)
        held.append((row[0], as_hash(fingerprint)))
    leaves = [fingerprint for _, fingerprint in held[:size]]
    yield from _seal_problems(connection, redactions, manifest, leaves)
    leaves += (bytes.fromhex(line.decode()) for line in lines(archive, LATER))
    for place, fingerprint in held[size:]:
        if leaves[place : place + 1] != [fingerprint]:
            yield f"ledger entry {place} is not among the later entries"
    if checkpoint:
        yield from _checkpoint_problems(leaves, checkpoint)


def _seal_problems(
    connection: Connection, redactions: Redactions, manifest: Manifest, leaves: list[bytes]
) -> Iterator[str]:
    policies = {
        sha256(str(body).encode()).hexdigest(): name
        for name, body in stored_rows(connection, schema.policies)
    }
    covered: dict[int, list[bytes]] = {}
    for *seal, digest in stored_rows(connection, schema.seals):
        number, _, _, size, root, _, policy = seal
        proof = manifest.seals[number]
        covered[number] = [bytes.fromhex(fingerprint) for fingerprint in proof.fingerprints]
        if not matches(digest, seal_digest, bytes.fromhex(proof.previous), seal, covered[number]):
            yield f"seal {number} does not match what it covers"
        if policies.get(policy) != policy:
            yield f"policy {policy} is missing or was changed"
        if merkle.root_of(leaves[:size]).hex() != root:
            yield f"the first {size:,} ledger entries do not match seal {number}"
    for table, noun in ((schema.incidents, "incident"), (schema.decisions, "decision")):
        for *row, fingerprint in stored_rows(connection, table):
            if not is_as_sealed(redactions, table, [*row, fingerprint]):
                yield f"{noun} number {row[0]} does not match its fingerprint"
            elif fingerprint not in covered.get(row[1], ()):
                yield f"{noun} number {row[0]} is not under its seal"


def _checkpoint_problems(leaves: list[bytes], checkpoint: Checkpoint) -> Iterator[str]:
    if checkpoint.size > len(leaves):
        yield f"the bundle was made at ledger size {len(leaves):,}, before the checkpoint"
    elif merkle.root_of(leaves[: checkpoint.size]).hex() != checkpoint.root:
        yield f"the first {checkpoint.size:,} ledger entries do not match the checkpoint"
