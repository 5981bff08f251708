"""How many messages real logs would have sent, with digests, and with no answers or reminders.

Each log is replayed with the defaults, and with `patience_seconds = 0`, where all news interrupts.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import JOURNAL, LOGS, cost, need

ANSWERS = 20
OTHERS = ("accelerator-alarms.csv.gz", "building-alarms.csv", "turbine-trips.csv.gz")


def printed(folder, *arguments):
    cost(folder, *arguments, "--json")
    return list(map(json.loads, Path(folder, "printed").read_text().splitlines()))


def show(name, folder, files):
    sent = printed(folder, "report", *files)[0]["messages"]
    print(f"{name:58}{sent['total']:8,}{sent['median_day']:12g}{sent['worst_day']:11}")


def main():
    journal = sorted(need(JOURNAL).iterdir())
    print(f"{'':58}messages  median day  worst day")
    for name, files in {JOURNAL.name: journal, **{one: [LOGS / one] for one in OTHERS}}.items():
        with TemporaryDirectory() as folder:
            show(name, folder, files)
            Path(folder, "situate.toml").write_text("patience_seconds = 0\n")
            show("  if all news interrupted", folder, files)
    with TemporaryDirectory() as folder:
        cost(folder, "init", *journal)
        cost(folder, "run", *journal)
        first = printed(folder, "kinds", "--by", "messages", "--limit", ANSWERS)
        cost(
            folder,
            "ruling",
            "set",
            *(one["kind"] for one in first),
            "expected",
            "--mode",
            "routine",
        )
        show(f"The journal, with its first {ANSWERS} kinds ruled expected", folder, [])


if __name__ == "__main__":
    main()
