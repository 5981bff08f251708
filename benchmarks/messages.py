"""How many messages real alarm logs make with no labels, and how long news waits.

It reads the logs in ../shared/logs. Each is replayed by `situate report`. The accelerator's worst
day then goes through the live code, with a simulated clock, to a receiver on loopback. Last, a
hazard is raised behind a simulated flood, in a real service.
"""

import csv
import gzip
import json
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from agent.messages.routes import Route
from agent.messages.timing import INTERVAL
from agent.messages.writing import Writer
from benchmarks.alarm_report import COLUMNS, LOG, LOGS, OUTAGES, cost
from benchmarks.measure import hardware
from situate.service import Service
from situate.settings import load_settings
from store.db.database import Store
from store.delivery import recipients
from store.episodes.load import episodes_since
from store.episodes.reading import news_after
from streams.delivery.messenger import Messenger
from streams.delivery.services import AppriseService
from streams.processing.processor import Processor
from streams.records import read_record

# The targets are a separate, naive replay's messages: in all, and on the worst day.
LOGS_AND_TARGETS = {
    "accelerator": ([LOG, *OUTAGES, *COLUMNS], 1668, 82),
    "building": ([LOGS / "building-alarms.csv"], 897, 37),
}
TICK, FLOOD = timedelta(seconds=20), 5000


@contextmanager
def receiving():
    """Yield an address with no scheme, and a list of each body that arrives with its time."""
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            taken.append((time.monotonic(), body))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/hook", taken
        server.shutdown()


def replayed(arguments):
    with TemporaryDirectory() as folder:
        cost(folder, "report", *arguments, "--json", "--messages", "sent")
        lines = Path(folder, "sent").read_bytes().splitlines()
        days = Counter(json.loads(line)["time"][:10] for line in lines)
        return json.loads(Path(folder, "printed").read_bytes()) | {"messages_by_day": days}


def events_by_tick(day):
    ticks = defaultdict(list)
    with gzip.open(LOG, "rt", newline="") as file:
        for row in csv.DictReader(file):
            when = datetime.fromisoformat(row["SYSTEM_TS"]).replace(tzinfo=UTC)
            if when.date() == day.date():
                member, key = row["FAULT_MEMBER"], row["FAULT_CODE"]
                event = {"time": when, "asset": f"{row['FAULT_FAMILY']}/{member}", "key": key}
                raised = {"text": f"{member} {key}", "ongoing": True}
                event |= raised if row["ACTIVE"] == "Y" else {"type": "clear"}
                ticks[(when - day) // TICK + 1].append(read_record(event, "log", 1))
    return ticks


def live(day):
    """Return a day's messages, its episodes, how many were told, and the longest wait."""
    ticks, now, waits, told = events_by_tick(day), day, [], set()
    with (
        TemporaryDirectory() as folder,
        Store.open(Path(folder, "live.db")) as store,
        receiving() as (address, taken),
    ):
        processor = Processor(store, clock="wall", now=lambda: now)
        service = AppriseService("phone", f"json://{address}")
        route = Route(remind_after=timedelta(0))
        messenger = Messenger(store, service, route, Writer(""), lambda *_: {}, lambda: now)
        messenger.prepare()
        position = 0
        for tick in range((timedelta(days=1) + INTERVAL) // TICK + 1):
            now, before = day + tick * TICK, len(taken)
            processor.process(ticks[tick])
            while messenger.step():
                pass
            if len(taken) > before:
                with store.read() as connection:
                    moved = recipients.place_of(connection, service.name).position
                    sent = news_after(connection, position, moved - position)
                waits += [now - item.news.time for item in sent]
                told |= {item.news.episode for item in sent}
                position = moved
        with store.read() as connection:
            return len(taken), episodes_since(connection, day), len(told), max(waits)


def behind_a_flood():
    """Return the seconds to a hazard's page and to its message, and the pages that it passed."""

    def raised(*texts):
        now = datetime.now(UTC)
        events = ({"time": now, "asset": f"u/{n}", "text": text} for n, text in enumerate(texts))
        return [read_record(event, "flood", 1) for event in events]

    def arrival(taken):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            for place, (when, body) in enumerate(taken):
                if b"gas leak" in body:
                    return when - began, place
            time.sleep(0.02)
        raise SystemExit("the hazard did not arrive")

    with TemporaryDirectory() as folder, receiving() as (hook, pages), receiving() as (phone, sent):
        places = {"webhook_urls": f"http://{hook}", "notify_urls": f"json://{phone}"}
        only_ours = {"db": f"{folder}/flood.db", "alertmanager_urls": (), "notify": ()}
        with Service(load_settings(**places, **only_ours)) as service:
            service.processor.process(raised(*["level high"] * FLOOD))
            while not (pages and sent):
                time.sleep(0.02)
            began = time.monotonic()
            service.processor.process(raised("gas leak detected"))
            (page, place), (message, _) = arrival(pages), arrival(sent)
    return page, message, FLOOD - place


def against(count, target):
    return f"{count:,} ({count / target - 1:+.1%} of the naive {target:,}; target: within 10%)"


def main():
    if not LOG.exists():
        raise SystemExit(f"{LOG} is missing")
    print(hardware())
    found = {name: replayed(arguments) for name, (arguments, *_) in LOGS_AND_TARGETS.items()}
    for name, (_, total, worst) in LOGS_AND_TARGETS.items():
        report, sent = found[name], found[name]["messages"]
        print(f"{name}: {report['alarms']:,} alarms, {sent['episodes']:,} episodes")
        print(f"  messages: {against(sent['total'], total)}")
        day, most = report["per_day"]["worst_at"], report["per_day"]["worst"]
        print(f"  most alarms in a day: {most:,}, in {report['messages_by_day'][day]} messages")
        print(f"  most messages in a day: {against(sent['worst_day'], worst)}")
        print(f"  longest wait: {sent['longest_wait_seconds']:.0f} s (target: at most {INTERVAL})")
    day = found["accelerator"]["per_day"]["worst_at"]
    messages, episodes, told, wait = live(datetime.fromisoformat(day).replace(tzinfo=UTC))
    print(f"live on {day}: {messages} messages, {told} of {episodes} episodes told within {wait}")
    page, message, passed = behind_a_flood()
    print(f"a hazard passed {passed:,} pages: page in {page:.2f} s, message in {message:.2f} s")


if __name__ == "__main__":
    main()
