"""Many rows at once are stored as each would be alone."""

from sqlalchemy import select

from store.db.schema import embeddings, names
from store.db.sql import insert_new_rows
from tests.support.live import on_both


@on_both
def test_any_text_and_any_bytes_come_back_as_they_were(store):
    texts = ["null", "", '"', "\\x00", "%s", "a\nb", "Überdruck 🔥", *map(str, range(250))]
    blobs = [(f"m{n}", bytes([n]) * 32, bytes(range(n))) for n in range(8)]
    with store.write() as connection:
        insert_new_rows(connection, names, [("tried", text) for text in texts * 2])
        insert_new_rows(connection, embeddings, blobs)
        kept = connection.scalars(select(names.c.name).where(names.c.kind == "tried"))
        assert sorted(kept) == sorted(texts)
        own = connection.execute(select(embeddings).where(embeddings.c.model.like("m_")))
        assert sorted(map(tuple, own)) == blobs
