import pytest

from scripts.services import NotInstalledError
from streams.processing.processor import Processor
from tests.support.opcua import Plant, Reader


@pytest.fixture(scope="session")
def plants(tmp_path_factory):
    """A server takes seconds to start, so each kind is started once, when it is first wanted."""
    started = {}

    def running(kind):
        if kind not in started:
            started[kind] = Plant(tmp_path_factory.mktemp(kind), kind)
        if started[kind].process is None:
            try:
                started[kind].start()
            except NotInstalledError as missing:
                pytest.skip(str(missing))
        started[kind].calm()
        return started[kind]

    yield running
    for plant in started.values():
        plant.kill()


@pytest.fixture(params=["asyncua", "node-opcua"])
def plant(request, plants):
    return plants(request.param)


@pytest.fixture
def reading(plant, store):
    readers = []

    def reader(processor=None, **settings):
        processor = processor or Processor(store, clock="wall")
        readers.append(Reader(processor, url=plant.url, **settings))
        return readers[-1]

    yield reader
    for each in readers:
        each.disconnect()
