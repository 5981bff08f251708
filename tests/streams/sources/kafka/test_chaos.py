"""Random kills, pauses, rebalances and database restarts lose nothing and double nothing.

For a long run, set CHAOS_FAULTS=300 and CHAOS_SEED=2, and give this file to `pytest -s`.
"""

import os
import random
import signal
import time
from collections import Counter

from sqlalchemy import func, select

from store.db import locks, schema
from store.db.database import Store
from tests.streams.sources.kafka.conftest import only
from tests.support.kafka import faults
from tests.support.kafka.rig import at, incident, latest

FAULTS = int(os.environ.get("CHAOS_FAULTS", "8"))
SEED = int(os.environ.get("CHAOS_SEED", "1"))
ROUND = 100
"""Each round's incidents take this many seconds, and a shutdown covers the first half."""


class Chaos:
    def __init__(self, rig, postgres, draw):
        self.rig, self.postgres, self.draw = rig, postgres, draw
        self.workers = [self.start() for _ in range(3)]
        self.paused, self.modes, self.cleared = {}, {}, 0

    def start(self):
        engine = self.draw.choice(["faust", "direct"])
        fault = faults.take_time_in_each_transaction
        return self.rig.worker(fault, engine=engine).process

    def send_round(self, number):
        start, events = number * ROUND, []
        for second in range(start, start + ROUND):
            id, asset = f"i{second}", f"plant1/unit1/pump{self.draw.randrange(40)}"
            events.append(incident(id, second, asset, ongoing=second % 4 == 0, key=id))
            self.modes[id] = "shutdown" if second - start < ROUND / 2 else "routine"
            if second % 4 == 0:
                events.append({"type": "clear", "time": at(second + 1), "key": id, "asset": asset})
                self.cleared += 1
        window = {"type": "mode", "mode": "shutdown", "time": at(start)}
        events.insert(self.draw.randrange(ROUND), window | {"until": at(start + ROUND / 2)})
        for first in range(0, len(events), 25):
            self.rig.send(events[first : first + 25])
            self.supervise()
            time.sleep(self.draw.uniform(0, 0.3))

    def supervise(self, now=None):
        for worker, until in list(self.paused.items()):
            if until <= (now or time.monotonic()):
                del self.paused[worker]
                if worker.is_alive():
                    os.kill(worker.pid, signal.SIGCONT)
        # One that starts while the database is down exits, as it would under a real supervisor.
        self.workers = [one if one.is_alive() else self.start() for one in self.workers]

    def kill(self):
        self.draw.choice(self.workers).kill()

    def rebalance(self):
        self.draw.choice(self.workers).terminate()

    def pause(self):
        worker = self.draw.choice(self.workers)
        if worker.is_alive():
            os.kill(worker.pid, signal.SIGSTOP)
        seconds = self.draw.choices([0.5, 4, locks.FROZEN_SECONDS + 5], [6, 3, 1])[0]
        self.paused[worker] = time.monotonic() + seconds

    def restart_database(self):
        self.postgres.kill()
        self.postgres.start()

    def is_drained(self):
        self.supervise(float("inf"))
        return self.rig.backlog() == 0


@only("direct")
def test_random_faults_lose_nothing_and_double_nothing(rig, postgres, postgres_url):
    rig.learn()
    chaos = Chaos(rig, postgres, draw := random.Random(SEED))
    sorts = [chaos.kill, chaos.pause, chaos.rebalance, chaos.restart_database]
    plan = draw.sample(sorts * -(-FAULTS // len(sorts)), FAULTS)
    for number, fault in enumerate(plan):
        if number % 4 == 0:  # Let the workers get going, so that faults meet batches.
            rig.wait(chaos.is_drained, "the workers to catch up")
        chaos.send_round(number)
        fault()
    chaos.send_round(FAULTS)
    rig.wait(chaos.is_drained, "the workers to catch up")
    rig.wait_for_modes()
    stored = rig.assert_whole()
    assert {id: one["mode"] for id, one in latest(stored).items()} == chaos.modes
    assert rig.run("verify", "--decisions")[0]["ok"]
    with Store.open(postgres_url) as store, store.read() as connection:
        counts = (func.count(), func.count(schema.ongoing.c.cleared_at))
        # The one that stays open is that of the reject by which `wait_for_modes` goes.
        assert connection.execute(select(*counts)).one() == (chaos.cleared + 1, chaos.cleared)
    ends = [line for one in rig.processes for line in one.log.splitlines() if "giving up" in line]
    # A worker that is told to stop during another fault may run out of time, but none may stall.
    assert [line for line in ends if "could not finish" not in line] == []
    print(len(chaos.modes), "incidents and", dict(Counter(fault.__name__ for fault in plan)))
