"""Proofs against the ledger, as RFC 6962 has them. Hashes are in hexadecimal."""

from typing import Annotated, Literal, NamedTuple

from agent.decisions import LedgerState
from agent.errors import SituateError
from agent.modes.history import Change, as_of
from agent.plain import Flat, Renamed
from store.audit.inspection import Inspection
from store.db.database import Connection
from store.db.head import Head
from store.ledger import entries, merkle
from store.ledger.erasures import Redactions
from store.queries.browsing import place_of_change

_Proved = Literal["mode", "fit", "ruling", "case"]


class Inclusion(NamedTuple):
    place: Annotated[int, Renamed("index")]
    size: int
    root: str
    leaf: str
    """The entry's canonical JSON."""
    fingerprint: str
    path: list[str]
    valid: bool


class Consistency(NamedTuple):
    old: LedgerState
    new: LedgerState
    path: list[str]


class ProvedExplanation(NamedTuple):
    inspection: Flat[Inspection]
    change: Change | None
    """As it stood when the decision was made."""
    proofs: dict[_Proved, Inclusion]


def ledger_at(connection: Connection, size: int | None = None) -> LedgerState:
    head = Head.load(connection)
    if size is None or size == head.size:
        return {"size": head.size, "root": head.root}
    if size > head.size:
        raise SituateError(f"the ledger has only {head.size:,} entries")
    return {"size": size, "root": entries.root_at(connection, size).hex()}


def inclusion(connection: Connection, index: int, ledger: LedgerState) -> Inclusion:
    """The entry is hashed afresh, so an edit fails the proof."""
    size, root = ledger["size"], ledger["root"]
    if index >= size:
        raise SituateError(f"index must be less than the size, {size:,}")
    if (entry := entries.read_entries(connection, [index]).get(index)) is None:
        raise SituateError(f"the ledger has lost entry {index}; run `situate verify`")
    leaf = Redactions(connection).leaf(entries.stored_row(index, entry))
    fingerprint, path = merkle.leaf_hash(leaf), entries.prove_inclusion(connection, index, size)
    valid = merkle.verify_inclusion(fingerprint, index, size, path, bytes.fromhex(root))
    steps = [step.hex() for step in path]
    return Inclusion(index, size, root, leaf.decode(), fingerprint.hex(), steps, valid)


def consistency(connection: Connection, old_size: int, new: LedgerState) -> Consistency:
    if not 0 < old_size <= new["size"]:
        raise SituateError(f"old_size must be from 1 to the size, {new['size']:,}")
    path = entries.prove_consistency(connection, old_size, new["size"])
    return Consistency(ledger_at(connection, old_size), new, [step.hex() for step in path])


def with_proofs(connection: Connection, seen: Inspection) -> ProvedExplanation:
    """Prove that what shaped a decision most was in the ledger when it was made."""
    explanation, decision = seen.explanation, seen.explanation.decision
    places: dict[_Proved, int | None] = {
        "mode": place_of_change(connection, decision.change) if decision.change else None,
        "fit": seen.fit,
        "ruling": explanation.findings[0].ruling.entry if explanation.findings else None,
        "case": explanation.cases[0].entry if explanation.cases else None,
    }
    proofs = {
        kind: inclusion(connection, place, decision.ledger())
        for kind, place in places.items()
        if place is not None
    }
    return ProvedExplanation(seen, as_of(seen.change, decision.time), proofs)
