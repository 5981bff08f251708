"""Situate's speed on real records, beside release 1.1.0 and a pandas script in the same run."""

import argparse
import asyncio
import csv
import gzip
import json
import time
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from urllib.request import urlopen

from benchmarks.commands import (
    JOURNAL,
    ROOT,
    SHARED,
    cost,
    cost_of_python,
    last_release,
    need,
    serving,
)
from benchmarks.measure import hardware, seconds
from benchmarks.tables import DATA, load_table
from situate.app.files import find_exports, open_exports
from situate.reports.alarms.reading import completed
from situate.settings import Settings

# Release 1.1.0 cannot read the journal unaided.
BY_HAND = [
    *("--column=time=Event Time", "--column=state=Action", "--column=key=Source+Condition"),
    *("--column=text=Condition+Description", "--column=asset=Location Tag+Source"),
    *("--default=state=T", "--state-value=T=ongoing", "--state-value=OK=clear"),
    *("--state-value=F=clear", "--state-value=*=skip", "--month-first"),
    *(f"--where=Priority={code}" for code in ("L 00", "H 00", "H 15", "U 00", "U 15")),
]


def exports():
    return sorted(need(JOURNAL).iterdir())


def best(repeats, run):
    return min(run() for _ in range(repeats))


def compared(work, new, old, unit="s", peer="1.1.0"):
    print(f"{work:52}{new:9,.2f} {unit:6}{peer:>10} {old:9,.2f}   ratio {new / old:6.2f}")


def write_tenfold(folder):
    """Give each copy of the journal units of its own."""
    for export in exports():
        lines = gzip.decompress(export.read_bytes()).split(b"\n")
        for copy in range(10):
            rows = (line.replace(b",", b",U%d" % copy, 1) for line in lines[9:])
            text = b"\n".join([*lines[:9], *rows])
            (folder / f"{copy}-{export.name}").write_bytes(gzip.compress(text, 1))
    return sorted(folder.glob("*.gz"))


def journal_events():
    [(export, _)] = completed(*find_exports(map(str, exports()), Settings(), {}))
    files, _ = open_exports([export], Settings(), "events")
    return [record.event.model_dump(mode="json", exclude_none=True) for record in files]


def write_lines(path, events):
    path.write_text("".join(f"{json.dumps(event)}\n" for event in events))
    return path


def report(folder, _):
    yardstick = best(3, lambda: cost_of_python(folder, SHARED / "yardstick.py", JOURNAL))
    unaided = best(3, lambda: cost(folder, "report", *exports(), "--json"))
    cost(folder, "init", exports()[0])
    once = best(3, lambda: cost(folder, "report", *exports(), "--json"))
    larger = cost(folder, "report", *write_tenfold(folder), "--json")
    compared("report on the journal, after init", once.seconds, yardstick.seconds, peer="pandas")
    compared("report on the journal, unaided", unaided.seconds, yardstick.seconds, peer="pandas")
    compared("report on ten times the journal", larger.seconds, once.seconds, peer="once")
    print(f"Its peak memory is {larger.mebibytes:,.0f} MiB.")


def run_journal(folder, old):
    sites = {ROOT: folder / "new", old: folder / "old"}
    for site in sites.values():
        site.mkdir()

    def timed(source, *command):
        return cost(sites[source], *command, source=source)

    timed(ROOT, "init", exports()[0])
    runs = timed(ROOT, "run", *exports()), timed(old, "run", *exports(), *BY_HAND)
    compared("run on the journal", *(one.seconds for one in runs))
    sizes = []
    for source, site in sites.items():
        timed(source, "status", "--json")
        alarms = json.loads((site / "printed").read_bytes())["incidents"]
        sizes.append((site / "situate.db").stat().st_size / alarms)
    compared("stored for an alarm and its clear", *sizes, unit="bytes")
    for command in (["alarms"], ["mode", "show"]):
        times = [min(timed(source, *command).elapsed for _ in range(3)) for source in sites]
        compared(" ".join(command), *times)


def run_headlines(folder, old):
    rows, start = load_table("reactor-events"), datetime(2024, 1, 1, tzinfo=UTC)
    with (folder / "new.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "time", "asset", "text", "mode"])
        for n, row in enumerate(islice(cycle(rows), 200_000)):
            writer.writerow(
                [n, start + timedelta(minutes=n), row["asset"], row["text"], row["mode"]]
            )
    costs = []
    for name, source in (("new.db", ROOT), ("old.db", old)):
        options = ["--db", name, "--quiet-labels", "can_wait"]
        cost(folder, "learn", DATA / "reactor-events.csv", *options, source=source)
        costs.append(cost(folder, "run", "new.csv", "--json", *options, source=source))
    compared("run on 200,000 reactor headlines", *(one.elapsed for one in costs))
    compared("its peak memory", *(one.mebibytes for one in costs), unit="MiB")


async def post_each(url, bodies, clients):
    address, waiting = urlsplit(url), iter(bodies)

    async def client():
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        for body in waiting:
            head = f"POST /api/v1/events HTTP/1.1\r\nHost: {address.netloc}\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            reply = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert reply.startswith(b"http/1.1 200"), reply
            await reader.readexactly(int(reply.partition(b"content-length:")[2].split()[0]))
        writer.close()

    began = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(clients)))
    return len(bodies) / (time.perf_counter() - began)


def http(folder, old):
    bodies, rates = list(map(json.dumps, journal_events()[:4200])), {1: [], 8: []}
    for source in (ROOT, old):
        with TemporaryDirectory() as own, serving(own, source) as url:
            asyncio.run(post_each(url, bodies[:200], 1))
            rates[1].append(asyncio.run(post_each(url, bodies[200:1200], 1)))
            rates[8].append(asyncio.run(post_each(url, bodies[1200:], 8)))
    for clients, pair in rates.items():
        compared(f"HTTP, an event a request, {clients} at once", *pair, unit="a s")


def stored_report(folder, old):
    events = journal_events()
    copies = (
        event | {name: f"{n}{event[name]}" for name in event.keys() & {"id", "incident", "asset"}}
        for event in events
        for n in range(6)
    )
    cost(folder, "run", write_lines(folder / "six.jsonl", copies), source=old)
    times = []
    for source in (old, ROOT):
        with serving(folder, source) as url:
            times.append(seconds(lambda: urlopen(f"{url}/api/v1/report/page").read()))
    compared("the console's Report on six times the journal", *reversed(times))
    with serving(folder) as url:
        first = seconds(lambda: urlopen(f"{url}/api/v1/report/page?first_look=true").read())
    compared("its first look", first, times[0])


PARTS = {one.__name__: one for one in (report, run_journal, run_headlines, http, stored_report)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    print(hardware())
    with last_release() as old:
        for name in parser.parse_args().parts or PARTS:
            with TemporaryDirectory() as folder:
                PARTS[name](Path(folder), old)


if __name__ == "__main__":
    main()
