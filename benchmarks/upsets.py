"""How well upsets are recognised on the simulated plants in ../shared/floods, beside two peers.

The peers name an upset after its nearest neighbour: by the Jaccard index of its alarms, and by the
cosine of the very facts that Situate uses.
"""

import csv
import gzip
import random
import time
from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agent.upsets.facts import Raise, Trace, closeness, cut, facts_of, traces_of
from agent.upsets.recognising import Recogniser, RecordedDiagnosis
from benchmarks.commands import SHARED, cost, need
from benchmarks.measure import hardware
from situate.app.upsets import UpsetReader
from store.db.database import Store
from store.episodes.upsets import replace_upsets, upsets_between

FLOODS, DRAWS, EARLY = SHARED / "floods", 8, 600
EPOCH, HOUR = datetime(2000, 1, 1, tzinfo=UTC), timedelta(hours=1)


class Run(NamedTuple):
    cause: str
    traces: list[Trace]
    """Those of the upset with the most kinds that Situate found by itself, if it found any."""
    first_hour: list[Trace]


def runs_of(plant):
    log = need(FLOODS / f"{plant}-alarms.csv.gz")
    with TemporaryDirectory() as folder:
        cost(folder, "init", log)
        cost(folder, "run", log)
        cost(folder, "upsets")
        with Store.open(Path(folder, "situate.db")) as store, store.read() as connection:
            upsets = upsets_between(connection)
    raises, runs = raises_in(log), []
    with (FLOODS / f"{plant}-causes.csv").open() as file:
        for row in csv.DictReader(file):
            start, end = (datetime.fromisoformat(row[name]) for name in ("start", "end"))
            own = (one for one in upsets if start <= one.since <= end)
            largest = max(own, key=lambda one: one.kinds, default=None)
            hour = raises[bisect_left(raises, (start,)) : bisect_left(raises, (start + HOUR,))]
            told = traces_of(hour, "", start, start + HOUR)
            runs.append(Run(row["cause"], largest.traces if largest else [], told))
    return runs, upsets


def raises_in(log):
    raises, standing = [], {}
    with gzip.open(log, "rt") as file:
        for row in csv.DictReader(file):
            at = datetime.fromisoformat(row["time"])
            if row["state"] == "raised":
                standing[row["key"]] = len(raises)
                raises.append(Raise(at, row["asset"], row["key"], row["text"], None))
            elif (place := standing.pop(row["key"], None)) is not None:
                raises[place] = raises[place]._replace(end=at)
    return raises


def taught(cases):
    own = (
        (n, str(n), "", cause, EPOCH, EPOCH, "", "routine", t) for n, (cause, t) in enumerate(cases)
    )
    return Recogniser([RecordedDiagnosis(*one) for one in own])


def top_names(cases):
    """Return what gives the top candidate for an upset, for Situate and for each peer."""
    recogniser = taught(cases)

    def situate(traces):
        scores = recogniser.scores(traces, "routine")
        return max(scores, key=scores.get)

    def nearest(describe, alike):
        known = [(describe(traces), cause) for cause, traces in cases]

        def name(traces):
            own = describe(traces)
            return max(known, key=lambda one: alike(own, one[0]))[1]

        return name

    def names(traces):
        return {one.name for one in traces}

    return {
        "Situate": situate,
        "Jaccard": nearest(names, lambda a, b: len(a & b) / (len(a | b) or 1)),
        "cosine": nearest(facts_of, closeness),
    }


def accuracies(trials):
    """Each trial has the cases and the tests. A run with no upset counts as not right."""
    right = {}
    for cases, tests in trials:
        for peer, name in top_names(cases).items():
            right.setdefault(peer, []).extend(bool(t) and name(t) == cause for cause, t in tests)
    return ", ".join(f"{peer} {fmean(own):.3f}" for peer, own in right.items())


def published(runs):
    order = random.Random(0).sample([(one.cause, one.first_hour) for one in runs], len(runs))
    for fold in range(5):
        rest = [one for place, one in enumerate(order) if place % 5 != fold]
        yield rest[: len(rest) * 4 // 5], order[fold::5]


def drawn(runs, each, seed, without=None):
    causes, draw = sorted({one.cause for one in runs} - {without}), random.Random(seed)
    found = {cause: [r for r in runs if r.cause == cause and r.traces] for cause in causes}
    chosen = [one for own in found.values() for one in draw.sample(own, each)]
    ids = set(map(id, chosen))
    return [one[:2] for one in chosen], [one[:2] for one in runs if id(one) not in ids]


def naming(runs, age=None):
    """Return how often `looks_like` is right and wrong, and the top candidate right."""
    said = []
    for cases, tests in (drawn(runs, 10, seed) for seed in range(DRAWS)):
        recogniser = taught(cases)
        for cause, traces in tests:
            found = recogniser.recognise(cut(traces, age) if age else traces, "routine", age)
            top = [one.name for one in found.candidates[:1]]
            said.append(
                (found.looks_like == cause, found.looks_like not in (cause, None), top == [cause])
            )
    return "right {:.1%}, wrong {:.1%}; top candidate right {:.1%}".format(
        *map(fmean, zip(*said, strict=True))
    )


def misnamed(runs):
    named = []
    for seed, unknown in enumerate(sorted({one.cause for one in runs}) * 2):
        recogniser = taught(drawn(runs, 10, seed, unknown)[0])
        own = (one.traces for one in runs if one.cause == unknown and one.traces)
        named += (bool(recogniser.recognise(traces, "routine").looks_like) for traces in own)
    return fmean(named)


def seconds_to_recognise(runs, upsets, stored):
    """Fill a store with copies of the plant's upsets, and time the newest's names and matches."""
    times = (EPOCH + 3 * HOUR * n for n in range(stored))
    copies = [
        upsets[n % len(upsets)]._replace(since=at, until=at, closes=at + HOUR)
        for n, at in enumerate(times)
    ]
    recogniser, taken = taught(drawn(runs, 10, 0)[0]), []
    with TemporaryDirectory() as folder, Store.open(Path(folder, "upsets.db")) as store:
        with store.write() as connection:
            replace_upsets(connection, [], copies)
        with store.read() as connection:
            for one in copies[-51:]:
                began = time.perf_counter()
                UpsetReader(connection, recogniser, datetime.now(UTC)).upset(one)
                taken.append(time.perf_counter() - began)
    return median(taken)


def main():
    print(hardware())
    for plant in ("tep", "fcc"):
        runs, upsets = runs_of(plant)
        print(f"\n{plant}: {fmean(not one.traces for one in runs):.1%} of its runs make no upset")
        print("The published protocol:", accuracies(published(runs)))
        for each in (1, 3, 10):
            trials = (drawn(runs, each, seed) for seed in range(DRAWS))
            print(f"From the raw log, {each} of each cause:", accuracies(trials))
        print("With 10 of each, looks_like is", naming(runs))
        print("The same, ten minutes in:", naming(runs, EARLY))
        print(f"A cause with no diagnosis is given another's name: {misnamed(runs):.1%}")
    for stored in (10_000, 100_000):
        taken = seconds_to_recognise(runs, upsets, stored)
        print(f"Recognising one among {stored:,} stored upsets: {1000 * taken:.1f} ms")


if __name__ == "__main__":
    main()
