import pytest

from situate.settings import load_settings
from tests.support.sources import reader_of


@pytest.fixture
def connect(live, broker):
    """Return a function that gives a reader that has subscribed, as after a restart."""
    readers = []

    def connected(**given):
        for reader in readers:
            reader.close()
        section = {"name": "plant", "url": broker.url, "topics": ["plant1/#"]} | given
        settings = load_settings(mqtt=[section])
        readers.append(reader := reader_of(live, settings.mqtt[0].build(settings, live.store)))
        for _ in range(3 if len(readers) == 1 else 2):
            reader.step()
        return reader

    yield connected
    for reader in readers:
        reader.close()
