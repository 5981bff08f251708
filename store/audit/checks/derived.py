"""Check the derived rows that decisions depend on against what they were derived from."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import get_args

from sqlalchemy import ColumnElement, Connection, Text, exists, select, type_coerce

from agent.canonical import digest
from agent.encoding.encoder import Encoder
from agent.errors import SituateError
from agent.kinds import kind_of
from agent.policy import Policy
from agent.priorities import priority_of
from agent.progress import Progress
from store.audit.checks.notes import acknowledgement_problems, note_problems
from store.db.database import Store
from store.db.head import Head
from store.db.packing import from_json
from store.db.schema import (
    blocks,
    decisions,
    incidents,
    ongoing,
    policies,
    revisions,
    seals,
    withdrawn,
)
from store.journal import imports
from store.journal.ongoing import EARLIEST_CLEARS
from store.journal.withdrawn import COUNTS, Name
from store.ledger.erasures import redactions_from
from store.ledger.fits import fits_between
from store.models.blocks import encode_block, pack_block, unpack_block
from store.models.replica import open_encoder


def derived_problems(store: Store, progress: Progress) -> Iterator[str]:
    with store.read() as connection:
        yield from ongoing_problems(connection)
        yield from withdrawal_problems(connection)
        yield from revision_problems(connection)
        yield from priority_problems(connection)
        yield from kind_problems(connection)
        yield from note_problems(connection)
        yield from acknowledgement_problems(connection)
        fits = fits_between(connection, 0, Head.load(connection).size)
        specs = {digest(fit.recipe.encoder): fit.recipe.encoder for fit in fits}
        encoders = {key: open_encoder(spec, store) for key, spec in specs.items()}
        keys = connection.execute(select(blocks.c.encoder, blocks.c.number)).all()
        for done, (key, number) in enumerate(keys, 1):
            row = (blocks.c.encoder == key) & (blocks.c.number == number)
            data = connection.execute(select(blocks.c.data).where(row)).scalar_one()
            if key in encoders and not _is_true_copy(store, encoders[key], data):
                yield f"stored hypervectors {number} do not match their cases; empty `blocks`"
            progress("Checking stored hypervectors", done, len(keys))


def _is_true_copy(store: Store, encoder: Encoder, data: bytes) -> bool:
    try:
        return pack_block(encode_block(store, encoder, unpack_block(data).entries)) == data
    except (ValueError, TypeError, EOFError, SituateError):
        return False


def ongoing_problems(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[str]:
    """Check `ongoing` against the clears: an open incident missing from it is never raised."""
    # Times are compared as they are stored, because an edited one may not parse.
    stamps = (type_coerce(time, Text) for time in (ongoing.c.cleared_at, *EARLIEST_CLEARS))
    query = (
        select(incidents.c.id, ongoing.c.incident, ongoing.c.assumed, seals.c.live, *stamps)
        .outerjoin_from(incidents, ongoing, ongoing.c.incident == incidents.c.number)
        .outerjoin(seals, seals.c.number == incidents.c.seal)
        .where(incidents.c.ongoing, COUNTS, *conditions)
    )
    rows = connection.execute(query.execution_options(yield_per=500))
    for id, tracked, assumed, live, cleared, *times in rows:
        earliest = min(filter(None, times), default=None)
        # Only history with no clear may have an assumed end.
        if tracked is None or (live or earliest or not cleared if assumed else cleared != earliest):
            yield f"incident {id!r} is not open or cleared as its clears say"


def withdrawal_problems(connection: Connection) -> Iterator[str]:
    """A row is withdrawn if a retraction in the ledger lists it and nothing has given it since."""
    listed = [rows for _, rows in imports.retractions(connection)]
    for name in get_args(Name):
        due = imports.numbers_in(run for rows in listed for run in rows[name])
        due = due.difference(*imports.givers(connection, name, due).values())
        held = set(connection.scalars(select(withdrawn.c.number).where(withdrawn.c.name == name)))
        for number in sorted(due ^ held):
            state = "counts, although its import was" if number in due else "was never"
            left_out = "" if number in due else ", but is left out of every count"
            yield f"row {number} of the {name} {state} taken back{left_out}"


def priority_problems(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[str]:
    """Check each decision's priority against its incident's fields and its policy."""
    query = (
        select(incidents.c.number, incidents.c.id, incidents.c.fields, incidents.c.key)
        .add_columns(seals.c.policy, decisions.c.priority)
        .join_from(decisions, incidents, incidents.c.number == decisions.c.incident)
        .join(seals, seals.c.number == decisions.c.seal)
        .where(incidents.c.fields.is_not(None) | decisions.c.priority.is_not(None), *conditions)
    )
    bodies = {row.digest: row.body for row in connection.execute(select(policies))}
    values = cache(lambda name: Policy.from_stored(bodies[name]).priority_values)
    erased = {n for one in redactions_from(connection) for n in one.incidents}
    rows = connection.execute(query.execution_options(yield_per=500))
    for number, id, fields, key, policy, stored in rows:
        # A damaged row is named by the check of its fingerprint.
        with suppress(ValueError, TypeError, AttributeError, LookupError, SituateError):
            if (
                stored != priority_of(from_json(fields), values(policy), key)
                and number not in erased
            ):
                yield f"a decision on incident {id!r} has another priority than its fields give"


def kind_problems(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[str]:
    """An open incident under another kind would stay quiet when its ruling ends."""
    query = select(*incidents.c["id", "kind", "asset", "key", "text"]).where(*conditions)
    for id, stored, *parts in connection.execute(query.execution_options(yield_per=500)):
        with suppress(TypeError):  # A damaged row is named by the check of its fingerprint.
            if stored != kind_of(*parts):
                yield f"incident {id!r} is filed under another kind than its words give"


def revision_problems(connection: Connection, *conditions: ColumnElement[bool]) -> Iterator[str]:
    """Check that each revision that was listed when it was made is still there."""
    kept = exists().where(
        decisions.c.incident == revisions.c.incident, decisions.c.revision == revisions.c.revision
    )
    query = (
        select(incidents.c.id, revisions.c.revision)
        .join_from(incidents, revisions, revisions.c.incident == incidents.c.number)
        .where(~kept, *conditions)
    )
    for id, revision in connection.execute(query).all():
        yield f"revision {revision} of incident {id!r} is missing"
