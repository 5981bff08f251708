import contextlib
import gc
import warnings

import pytest

from tests.support.kafka.rig import Rig


@pytest.fixture(autouse=True)
def _sockets_that_kafka_python_drops():
    """It leaves a socket to the collector when a connection is refused or still being made."""
    warnings.filterwarnings("ignore", "unclosed <(socket|ssl)", ResourceWarning)
    yield
    gc.collect()


@pytest.fixture(params=["faust", "direct"])
def engine(request):
    return request.param


@pytest.fixture
def rig(kafka, postgres_url, tmp_path, engine):
    with contextlib.closing(Rig(kafka.address, postgres_url, tmp_path, engine)) as made:
        yield made


def only(engine):
    """For a test that one engine serves."""
    return pytest.mark.parametrize("engine", [engine])
