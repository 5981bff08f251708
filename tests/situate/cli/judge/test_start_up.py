import json
import subprocess
import sys

import pytest

from tests.support.commands import situate
from tests.support.site import incident

pytestmark = pytest.mark.slow


def loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "situate", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    return loaded


def test_the_help_of_run_loads_neither_the_model_nor_the_store():
    assert loaded_by("run", "--help").isdisjoint({"numpy", "scipy", "sqlalchemy"})


@pytest.mark.parametrize("command", ["alarms", "ack a", "mode show"])
def test_a_short_command_loads_no_large_library_that_it_does_not_use(command):
    situate("run", "-", stdin=json.dumps(incident("a", 1), default=str))
    assert loaded_by(*command.split()).isdisjoint({"numba", "scipy", "polars", "fastapi"})
