"""Whether the report's "worse" can be trusted, on the real journal in ../shared/logs.

With the days shuffled nothing has changed, so whatever is listed is a false finding. Then one
kind at a time gets two more of each episode of its second week, at random times in that week.
"""

import random
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import polars as pl

from agent.modes.timeline import Timeline
from agent.policy import Policy
from agent.progress import no_progress
from agent.report.alarms import described
from agent.report.changes import changes, occasions
from agent.report.periods import Period, moment
from benchmarks.commands import JOURNAL, cost, need
from store.db.database import Store
from store.queries.alarm_log import alarms_in, logged_period

DAY, WEEK, SHUFFLES, SEVERAL = 86_400 * 10**6, 7, 40, 3
TIME = pl.col("time")


def journal():
    files = sorted(need(JOURNAL).iterdir())
    with TemporaryDirectory() as folder:
        cost(folder, "init", *files)
        cost(folder, "run", *files)
        with Store.open(Path(folder, "situate.db")) as store, store.read() as connection:
            alarms, _ = alarms_in(connection, logged_period(connection).period, "", no_progress)
    return described(alarms, Policy(), Timeline("routine"))


def moved(alarms, to):
    return alarms.with_columns(time=to, cleared=pl.col("cleared") - TIME + to).sort("time")


def shuffled(alarms, draw):
    days = sorted(set(alarms["time"] // DAY))[:-1]  # The last day is not whole.
    places = dict(zip(draw.sample(days, len(days)), range(len(days)), strict=True))
    whole = alarms.filter((TIME // DAY).is_in(days))
    return moved(whole, (TIME // DAY).replace_strict(places) * DAY + TIME % DAY)


def between(alarms, first, days):
    return alarms.filter(TIME.is_between(first * DAY, (first + days) * DAY, "left"))


def worse(alarms, days):
    period = Period(moment(days * DAY), moment(2 * days * DAY))
    known = set(alarms.filter(2 * days * DAY <= TIME)["kind"])  # The other days stand for the past.
    found = changes(between(alarms, 0, days), between(alarms, days, days), period, known)
    return {one["kind"] for one in found["worse"]}


def tripled(own, draw):
    week = occasions(between(own, WEEK, WEEK))
    times = (
        pl.Series(draw.randrange(WEEK * DAY, 2 * WEEK * DAY) for _ in range(week.height))
        for _ in range(2)
    )
    return pl.concat([own, *(moved(week, at) for at in times)]).sort("time")


def main():
    alarms, draw, false, found = journal(), random.Random(0), {WEEK: [], 30: []}, []
    for _ in range(SHUFFLES):
        mixed = shuffled(alarms, draw)
        for days, shares in false.items():
            shares.append(len(worse(mixed, days)) / between(mixed, 0, 2 * days)["kind"].n_unique())
        counts = occasions(between(mixed, 0, 2 * WEEK))["kind"].value_counts().sort("kind")
        for kind in counts.filter(pl.col("count") >= SEVERAL * 2 * WEEK)["kind"]:
            found.append(kind in worse(tripled(mixed.filter(kind=kind), draw), WEEK))
    for days, shares in false.items():
        print(
            f"Shuffled, in periods of {days} days: {fmean(shares):.2%} of kinds are listed as worse"
        )
    print(f"Tripled, with {SEVERAL} or more a day: {fmean(found):.0%} of {len(found):,} are listed")


if __name__ == "__main__":
    main()
