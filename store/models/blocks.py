"""Stored hypervectors, so that opening a large store encodes little. They can be dropped."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, exists, select

from agent.canonical import digest
from agent.encoding.encoder import Encoder, Spec
from agent.encoding.hypervectors import Bundles, Ints, Sparse, assemble
from agent.errors import SituateError
from agent.model.blocks import Block, Column
from agent.progress import Progress, no_progress
from store.db.database import Store
from store.db.packing import pack, unpack
from store.db.schema import blocks
from store.db.sql import insert_rows
from store.ledger.cases import examples, standing_between

SPAN = 8192  # Block N holds the cases among the SPAN ledger entries from N * SPAN on.
_QUICKER_TO_ENCODE = 100


def load_blocks(
    store: Store, encoder: Encoder, places: Ints, progress: Progress = no_progress
) -> Iterator[tuple[Block, bool]]:
    """Yield the cases at these ascending places in blocks, each with whether it was encoded."""
    done = 0

    def advance(_: str, part: int, whole: int) -> None:
        progress("Encoding cases", done + len(wanted) * part // max(whole, 1), len(places))

    for wanted in np.split(places, np.flatnonzero(np.diff(places // SPAN)) + 1):
        if len(wanted):
            with store.read() as connection:
                stored = _stored(connection, encoder, wanted)
            yield stored or encode_block(store, encoder, wanted, advance), stored is None
            advance("", 1, 1)
            done += len(wanted)


def encode_block(
    store: Store, encoder: Encoder, places: Ints, progress: Progress = no_progress
) -> Block:
    with store.read() as connection:
        cases = examples(connection, places)
    if len(cases) != len(places):
        raise SituateError("the ledger has lost cases that a fit names; run `situate verify`")
    encoder.prepare(cases, progress)
    return Block.encode(cases, encoder)


def is_complete(block: Block, size: int) -> bool:
    """Return whether the block's span is full. The last still grows, and is quick to encode."""
    return int(block.entries[0]) // SPAN < size // SPAN


def save_block(connection: Connection, encoder: Encoder, block: Block) -> None:
    key, number = digest(encoder.spec), int(block.entries[0]) // SPAN
    connection.execute(delete(blocks).where(blocks.c.encoder == key, blocks.c.number == number))
    insert_rows(connection, blocks, [(key, number, pack_block(block))])


def pack_block(block: Block) -> bytes:
    names = orjson.dumps([block.modes.names, block.labels.names, block.texts, block.vocabulary])
    codes = block.bundles.codes
    return pack(
        block.entries,
        np.frombuffer(names, dtype=np.uint8),
        block.modes.codes,
        block.labels.codes,
        *(block.text_keys, block.word_keys, block.origins, block.overturns),
        *_parts(block.words),
        *_parts(block.bundles.members),
        *([codes] if isinstance(codes, np.ndarray) else _parts(codes)),
    )


def unpack_block(data: bytes) -> Block:
    entries, names, modes, labels, text_keys, word_keys, origins, overturns, *rest = unpack(data)
    mode_names, label_names, texts, vocabulary = orjson.loads(names.tobytes())
    words, members, codes = rest[:4], rest[4:8], rest[8:]
    return Block(
        entries,
        Column(mode_names, modes),
        Column(label_names, labels),
        text_keys,
        word_keys,
        origins,
        overturns,
        texts,
        vocabulary,
        _matrix(*words),
        Bundles(_matrix(*members), codes[0] if len(codes) == 1 else _matrix(*codes)),
    )


def _stored(connection: Connection, encoder: Encoder, wanted: Ints) -> Block | None:
    if len(wanted) < _QUICKER_TO_ENCODE:
        return None
    key = (blocks.c.encoder == digest(encoder.spec)) & (blocks.c.number == int(wanted[0]) // SPAN)
    if (data := connection.scalar(select(blocks.c.data).where(key))) is None:
        return None
    block = unpack_block(data)
    rows = np.flatnonzero(np.isin(block.entries, wanted))
    return block.take(rows) if len(rows) == len(wanted) else None


def _parts(matrix: Sparse) -> tuple[NDArray[Any], ...]:
    return matrix.data, matrix.indices, matrix.indptr, np.array(matrix.shape, dtype=np.int64)


def _matrix(data: Ints, indices: Ints, starts: Ints, shape: Ints) -> Sparse:
    return assemble(data, indices, starts, shape[1])


def lacks_blocks(connection: Connection, spec: Spec, size: int) -> bool:
    """Tell whether none is stored although there are cases for one, as after a migration."""
    if connection.scalar(select(exists().where(blocks.c.encoder == digest(spec)))):
        return False
    standing = standing_between(connection, 0, size)
    return len(standing) > 0 and int(standing[0]) // SPAN < size // SPAN
