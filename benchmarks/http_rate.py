"""Request rate and p99 of POST /api/v1/events, beside /healthz on the same server.

The load comes from wrk (Debian: apt install wrk). Every incident is new, and is committed
before its answer.
"""

import argparse
import json
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import hardware
from benchmarks.served import make_store, serving
from situate.demo.plant import Plant

_SCRIPT = """
local size, run, sent, reports = 0, "", 0, {}

function init(args)
  size, run = tonumber(args[1]), args[2]
  for line in io.lines(args[3]) do reports[#reports + 1] = line end
end

function request()
  if size == 0 then return wrk.format("GET", "/healthz") end
  local events, now = {}, os.date("!%Y-%m-%dT%H:%M:%SZ")
  for place = 1, size do
    sent = sent + 1
    events[place] = string.format('{"id": "%s-%d", "time": "%s", %s',
      run, sent, now, reports[sent % #reports + 1])
  end
  local body = size == 1 and events[1] or "[" .. table.concat(events, ",") .. "]"
  return wrk.format("POST", "/api/v1/events", {["Content-Type"] = "application/json"}, body)
end

function done(summary, latency)
  local e = summary.errors
  print(summary.requests, summary.duration, latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Run(NamedTuple):
    rate: float
    p99_ms: float
    requests_a_commit: float


def _counts(store: Path) -> tuple[int, int]:
    """Incidents, and commits that had any: each of those adds one row to the outbox."""
    with closing(sqlite3.connect(store)) as connection:
        incidents, commits = connection.execute("SELECT incidents, outbox FROM head").fetchone()
    return incidents, commits


def _load(url: str, folder: Path, size: int, clients: int, seconds: int, name: str) -> Run:
    before = _counts(folder / "situate.db")
    options = ["-t1", f"-c{clients}", f"-d{seconds}s", "--timeout", "30s", "-s", "load.lua"]
    command = ["wrk", *options, url, "--", str(size), name, "reports"]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    requests, microseconds, p99, errors = map(float, output.splitlines()[-1].split())
    after = _counts(folder / "situate.db")
    stored, commits = after[0] - before[0], after[1] - before[1]
    if errors or stored < requests * size:
        raise SystemExit(f"{errors:.0f} errors; {stored} of {requests * size:.0f} incidents stored")
    shared = stored / size / commits if size else 0
    return Run(requests / microseconds * 1e6, p99 / 1000, shared)


def _write_reports(path: Path) -> None:
    """Each line is the rest of an incident, after its id and time."""
    incidents = (event for event in Plant(seed=8).events(2_000) if event["type"] == "incident")
    parts = ({key: event[key] for key in ("asset", "text", "fields")} for event in incidents)
    path.write_text("".join(f"{json.dumps(part)[1:]}\n" for part in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=5, help="of each run")
    parser.add_argument("--rounds", type=int, default=3, help="the median is reported")
    parser.add_argument("--clients", type=int, default=16)
    arguments = parser.parse_args()
    if not shutil.which("wrk"):
        raise SystemExit("this benchmark needs wrk: apt install wrk")

    loads = {"/healthz": 0, "1 event": 1, "100 events": 100}
    runs: dict[str, list[Run]] = {name: [] for name in loads}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "load.lua").write_text(_SCRIPT)
        _write_reports(folder / "reports")
        make_store(folder / "situate.db", incidents=1_000)
        with serving(folder / "situate.db") as url:
            _load(url, folder, 1, arguments.clients, 5, "warm-up")
            for turn in range(arguments.rounds):
                for name, size in loads.items():
                    shape = (size, arguments.clients, arguments.seconds)
                    runs[name].append(_load(url, folder, *shape, f"run-{turn}-{size}"))

    medians = {
        name: Run(*map(statistics.median, zip(*own, strict=True))) for name, own in runs.items()
    }
    print(f"{arguments.clients} clients, SQLite, simulated incidents")
    print(f"{'':12}requests/s  of /healthz  events/s   p99 ms  requests a commit")
    for name, (rate, p99, shared) in medians.items():
        share, events = rate / medians["/healthz"].rate, rate * loads[name]
        print(f"{name:12}{rate:10,.0f}{share:13.3f}{events:10,.0f}{p99:9.1f}{shared:19.1f}")
    print(hardware())


if __name__ == "__main__":
    main()
