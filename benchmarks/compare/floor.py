"""The least that a durable `run` could do: parse, insert and print. Run with a JSON Lines file."""

import json
import sqlite3
import sys
from itertools import islice
from pathlib import Path

_BATCH = 2000


def main(path: str) -> None:
    database = sqlite3.connect("floor.db")
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = FULL")
    database.execute("CREATE TABLE events (id TEXT PRIMARY KEY, time, asset, text, fields)")
    with Path(path).open("rb") as file:
        while events := [json.loads(line) for line in islice(file, _BATCH)]:
            rows = [
                (*map(event.get, ("id", "time", "asset", "text")), json.dumps(event.get("fields")))
                for event in events
            ]
            with database:
                database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
            sys.stdout.writelines(json.dumps(event) + "\n" for event in events)
    database.close()


if __name__ == "__main__":
    main(sys.argv[1])
