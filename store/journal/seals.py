"""Write incidents, decisions and clears under a seal, so that no later edit goes unnoticed."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import starmap
from typing import Any

import orjson
from sqlalchemy import Connection, Table, select

from agent.canonical import canonical
from agent.decisions import Decision
from agent.events import Clear, Incident
from agent.policy import Policy
from store.db import schema
from store.db.head import Head
from store.db.schema import stamp
from store.db.sql import insert_new_rows, insert_rows
from store.journal.decisions import decision_row, incident_row

SEALED = (schema.incidents, schema.decisions, schema.clears)


def row_fingerprint(table: Table, row: Sequence[Any]) -> bytes:
    """Hash a row as it is stored. `row` must leave out the fingerprint column."""
    if table is schema.decisions:
        # The priority is derived. Format 1 had no `ruling`, so a row without one is hashed as then.
        row = row[:-2] if row[-2] is None else row[:-1]
    elif table is schema.incidents:
        row = row[:-1]  # The kind is derived.
    return sha256(orjson.dumps(row)).digest()


def seal_digest(previous: bytes, row: Sequence[Any], fingerprints: Iterable[bytes]) -> bytes:
    """Hash the previous seal, this seal's own row, and its fingerprints in `SEALED` order."""
    return sha256(previous + row_fingerprint(schema.seals, row) + b"".join(fingerprints)).digest()


def stored_digest(connection: Connection, number: int) -> bytes | None:
    query = select(schema.seals.c.digest).where(schema.seals.c.number == number)
    found: bytes | None = connection.scalar(query)
    return found


def has_seal(connection: Connection, head: Head, number: int, digest: bytes) -> bool:
    """Return whether the journal still has the rows that once ended with this seal."""
    if number in (0, head.seals):
        return number == 0 or digest == head.seal
    return stored_digest(connection, number) == digest


def policy_row(policy: Policy) -> tuple[str, str]:
    body = canonical(policy.model_dump())
    return sha256(body).hexdigest(), body.decode()


class Seal:
    """Rows that are written together, from one state of the ledger."""

    def __init__(self, head: Head) -> None:
        self._head, self._number = head, head.seals + 1
        self._row: tuple[Any, ...] = ()
        self._rows: dict[Table, list[tuple[Any, ...]]] = {table: [] for table in SEALED}

    def add_incidents(self, incidents: Iterable[tuple[Incident, bool]]) -> int:
        """Add pairs of an incident and whether its id was in conflict. Return the first number."""
        return self._add(schema.incidents, starmap(incident_row, incidents))

    def add_decisions(self, decisions: Iterable[tuple[int, Decision]]) -> None:
        """Add pairs of an incident's number and a decision on it."""
        self._add(schema.decisions, starmap(decision_row, decisions))

    def add_clears(self, clears: Iterable[Clear]) -> None:
        self._add(schema.clears, ((stamp(c.time), c.incident, c.key, c.asset) for c in clears))

    def _add(self, table: Table, rows: Iterable[tuple[Any, ...]]) -> int:
        first = getattr(self._head, table.name) + 1
        numbered = [(number, self._number, *row) for number, row in enumerate(rows, first)]
        self._rows[table] += [(*row, row_fingerprint(table, row)) for row in numbered]
        setattr(self._head, table.name, first - 1 + len(numbered))
        return int(first)

    def write(
        self,
        connection: Connection,
        *,
        now: datetime,
        live: bool,
        fit: int | None,
        policy: tuple[str, str],
    ) -> None:
        """Write the rows. They count only once `chain` has written the seal itself."""
        head, self._policy = self._head, policy
        self._row = (self._number, stamp(now), live, head.size, head.root, fit, policy[0])
        head.seals = self._number
        for table, rows in self._rows.items():
            insert_rows(connection, table, rows)
        revised = (row[2:4] for row in self._rows[schema.decisions] if row[3])
        insert_new_rows(connection, schema.revisions, revised)

    def chain(self, connection: Connection) -> None:
        """Write the seal, which covers its rows and the seal before it."""
        head = self._head
        fingerprints = (sealed[-1] for rows in self._rows.values() for sealed in rows)
        head.seal = seal_digest(head.seal, self._row, fingerprints)
        insert_new_rows(connection, schema.policies, [self._policy])
        insert_rows(connection, schema.seals, [(*self._row, head.seal)])
