"""Kill the server and `situate serve` while alarms come and go, and compare the two at the end."""

import random
import subprocess
import threading
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from tests.support.commands import SITUATE, environment
from tests.support.opcua import alarms_in, exchange_certificates, open_in
from tests.support.services import wait_until

NAMES = [f"Pump{number}" for number in range(30)]


def serve(db):
    with Path("serve.log").open("a") as log:
        command = [*SITUATE, "serve", "--port", "0"]
        return subprocess.Popen(command, env=environment(db=db), stdout=log, stderr=log)


def test_open_incidents_end_up_equal_to_the_active_conditions(plant, db, store):
    exchange_certificates(plant)
    Path("situate.toml").write_text(f'[[opcua]]\nname = "dcs"\nurl = "{plant.url}"\n')
    chance, calm = random.Random(15), threading.Event()

    def storm():
        while not calm.wait(0.01):
            plant.alarm(
                chance.choice(NAMES), chance.random() < 0.5, severity=chance.randint(1, 999)
            )

    def until(condition, what):
        wait_until(lambda: situate.poll() is not None or condition(), what)
        assert situate.poll() is None, Path("serve.log").read_text()

    def flows():
        target = len(alarms_in(store)) + 20
        until(lambda: len(alarms_in(store)) > target, "more alarms to be stored")

    for name in ("Stays", "EndsWithServer", "EndsWithoutSituate"):
        plant.alarm(name)
    load, situate = threading.Thread(target=storm), serve(db)
    load.start()
    try:
        flows()
        plant.kill()
        # It comes back with other alarms, and with another index for the plant's namespace.
        plant.start(["Stays", "EndsWithoutSituate", "BeginsWithServer"], namespaces=["urn:new"])
        until(lambda: "BeginsWithServer" in open_in(store), "Situate to reconnect")
        flows()
        situate.kill()
        situate.wait()
        plant.alarm("EndsWithoutSituate", False)
        plant.alarm("BeginsWithoutSituate")
        situate = serve(db)
        until(lambda: "BeginsWithoutSituate" in open_in(store), "Situate to start again")
        flows()
        calm.set()
        load.join()
        # The server sends in order, so once this is stored, all before it has been.
        plant.alarm("Last")
        until(lambda: "Last" in open_in(store), "the last alarm")
    finally:
        calm.set()
        load.join()
        situate.kill()
        situate.wait()

    assert open_in(store) == sorted(plant.ask("active"))
    by_asset = defaultdict(list)
    for incident in alarms_in(store):
        by_asset[incident.asset].append(incident)
    assert len(by_asset["dcs/U2.Stays"]) == 1
    assert all(
        one.cleared_at <= next.time for own in by_asset.values() for one, next in pairwise(own)
    )
