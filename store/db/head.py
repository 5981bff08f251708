"""The head row: how far the ledger, the journal and the clock have come."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select, update

from agent.errors import SituateError
from store.db.schema import head

_SELECT = select(*head.columns.values()[1:])
_UPDATE = update(head)


@dataclass
class Head:
    size: int
    root: str
    frontier: bytes
    clock: datetime | None
    seal: bytes
    seals: int
    incidents: int
    decisions: int
    clears: int
    rejects: int
    outbox: int
    news: int
    recounts: int = 0

    @classmethod
    def load(cls, connection: Connection) -> "Head":
        if (row := connection.execute(_SELECT).first()) is None:
            raise SituateError("the store is damaged: its head row is gone")
        return cls(*row)

    def save(self, connection: Connection) -> None:
        connection.execute(_UPDATE, vars(self))
