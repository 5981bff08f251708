"""What the limits on a quiet ruling cost: how much of a real plant's ruled alarms turns loud.

It rules the twenty commonest kinds in the first two thirds of ../shared/logs/chemical-journal, and
then runs the last third. A copy of the store with no rulings says what the episodes were.
"""

import csv
import gzip
import json
import shutil
from collections import Counter
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.modes.timeline import FOREVER
from benchmarks.commands import JOURNAL, cost
from benchmarks.measure import hardware
from store.audit.auditor import Auditor
from store.db.database import Store
from store.db.head import Head
from store.episodes.reading import history
from store.journal.decisions import DecisionFilter, all_stored

KINDS = 20
CAUSES = {"priority": "priority", "far longer": "how long", "more often": "how often"}


def day_of(export):
    """An export's name is not always its day, so read its first row."""
    with gzip.open(export, "rt", encoding="utf-8-sig", errors="replace") as file:
        [row] = islice(csv.reader(file), 9, 10)
    return datetime.strptime(row[0].split()[0], "%m/%d/%Y").replace(tzinfo=UTC)


def measure(folder, early, late):
    cost(folder, "run", *early)
    shutil.copy(folder / "situate.db", folder / "unruled.db")
    cost(folder, "kinds", "--limit", KINDS, "--json")
    kinds = [json.loads(line)["kind"] for line in (folder / "printed").read_text().splitlines()]
    cost(folder, "ruling", "set", *kinds, "expected", "--mode", "routine")
    ruled, unruled = (cost(folder, "run", *late, "--db", db) for db in ("situate.db", "unruled.db"))
    print(f"The last third took {ruled.seconds:.1f} s of CPU, and {unruled.seconds:.1f} s unruled.")

    with Store.open(folder / "situate.db") as store, store.read() as connection:
        size = Head.load(connection).size
        since = DecisionFilter(past_entry=0)
        later = [one for one in all_stored(connection, since) if one.decision.kind in kinds]
        arrivals = [one.decision for one in later if not one.decision.revision]
        loud = [one.decision for one in later if one.decision.action != "quiet"]
        auditor, first = Auditor(store), min(one.time for one in arrivals)
        with Store.open(folder / "unruled.db") as other, other.read() as reading:
            found = [history(reading, kind=kind, limit=10**6) for kind in kinds]
        episodes = [one for own in found for one in own.episodes if one.since >= first]
        causes = Counter()
        for episode in episodes:
            end = episode.ended or FOREVER
            own = (one for one in loud if one.kind == episode.kind)
            if decision := next((one for one in own if episode.since <= one.time < end), None):
                why = auditor.explain(decision.incident, decision.revision).why()[0]
                cause = next((CAUSES[words] for words in CAUSES if words in why), "reading")
                causes[cause if decision.reason == "novel" else decision.reason] += 1
    turned, alarms = causes.total(), len({one.incident for one in loud})
    print(f"{turned:,} of {len(episodes):,} later episodes turn loud: {turned / len(episodes):.1%}")
    print(f"{alarms:,} of {len(arrivals):,} later alarms turn loud: {alarms / len(arrivals):.1%}")
    print(f"Episodes by cause: {dict(causes.most_common())}. Surges: {size - len(kinds)}.")


def main():
    if not JOURNAL.exists():
        raise SystemExit(f"Skipped: this benchmark needs {JOURNAL}, which is absent.")
    days = {export: day_of(export) for export in sorted(JOURNAL.iterdir())}
    split = min(days.values()) + (max(days.values()) - min(days.values())) * 2 / 3
    early = [export for export, day in days.items() if day < split]
    print(hardware())
    with TemporaryDirectory() as folder:
        cost(folder, "init", *days)
        measure(Path(folder), early, [export for export in days if export not in early])


if __name__ == "__main__":
    main()
