"""Run Situate's commands as a user does, from this checkout or from a release, and cost them."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
LOGS, JOURNAL = SHARED / "logs", SHARED / "logs" / "chemical-journal"
LAST_RELEASE = "784f5a4a6248cb0d3dfc1957834e1bd2de973228"


class Cost(NamedTuple):
    seconds: float
    """Processor time, on all cores."""
    elapsed: float
    mebibytes: float


def need(path):
    if not path.exists():
        raise SystemExit(f"Skipped: this benchmark needs {path}, which is absent.")
    return path


@contextmanager
def last_release():
    """Yield a folder that has the source of release 1.1.0."""
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", LAST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
        yield Path(folder)


def _start(folder, arguments, source, **streams):
    own = {name: value for name, value in os.environ.items() if "SITUATE_" not in name}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=own | {"PYTHONPATH": str(source)}, **streams)


def cost_of_python(folder, *arguments, source=ROOT):
    """Run Python in a folder, and leave its output there in `printed`."""
    with Path(folder, "printed").open("wb") as printed, Path(folder, "told").open("wb") as told:
        began = time.perf_counter()
        process = _start(folder, arguments, source, stdout=printed, stderr=told)
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):  # Status 1 says that some rows were rejected.
        raise SystemExit(Path(folder, "told").read_text()[-2000:])
    elapsed = time.perf_counter() - began
    return Cost(usage.ru_utime + usage.ru_stime, elapsed, usage.ru_maxrss / 1024)


def cost(folder, *arguments, source=ROOT):
    return cost_of_python(folder, "-m", "situate", *arguments, source=source)


@contextmanager
def serving(folder, source=ROOT):
    """Yield the address of `situate serve` on a folder's store."""
    arguments = ["-m", "situate", "serve", "--port", "0"]
    with _start(folder, arguments, source, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            if not (address := re.search(r"http://\S+", line)):
                raise SystemExit(f"the server did not start: {line}")
            yield address[0]
        finally:
            server.terminate()
            print(server.communicate()[1], end="", file=sys.stderr)
