import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from situate.cli.main import main
from situate.service import Service
from situate.settings import load_settings
from store.delivery import leases, outbox
from store.journal.decisions import revisions_of
from streams.processing.processor import Processor
from streams.records import read_record
from streams.runtime.destination import Delivery, Destination
from streams.runtime.runtime import Pace, Runtime
from tests.support.commands import environment
from tests.support.live import HISTORY, at, incident, mode, on_both, send
from tests.support.services import wait_until

QUICK = Pace(lease=30, renewal=0.05, first_retry=0.05, last_retry=0.5)
TOMORROW = datetime.now(UTC) + timedelta(days=1)


class Inbox(Destination):
    def __init__(self, name="inbox", before=lambda: None):
        self.name, self.before, self.entries = name, before, []

    def deliver(self, entries):
        self.before()
        self.entries += entries

    def incidents(self):
        return [one.incident for entry in self.entries for one in entry.decisions]


def runtime(store, *destinations):
    return Runtime(store, [Delivery(store, each) for each in destinations], QUICK)


def unreachable():
    raise OSError("no route")


@on_both
def test_of_many_that_race_for_a_lease_one_gets_it(store):
    with ThreadPoolExecutor(8) as pool:
        held = list(pool.map(lambda n: leases.claim(store, f"p{n}", ["b", "a"], 60), range(8)))
    assert sorted(name for names in held for name in names) == ["a", "b"]


@on_both
def test_a_lease_passes_on_when_it_runs_out_or_is_given_up(store):
    assert leases.claim(store, "first", ["a", "b"], 60) == {"a", "b"}
    assert leases.claim(store, "second", ["a", "b"], 60) == set()
    assert leases.claim(store, "first", ["a"], 0.05) == {"a"}
    wait_until(lambda: leases.claim(store, "second", ["a", "b"], 60) == {"a", "b"}, "the leases")
    assert leases.claim(store, "first", ["a"], 60) == set()


def test_a_clock_set_back_does_not_leave_a_lease_with_the_dead(store):
    leases.claim(store, "dead", ["a"], 3600)
    assert leases.claim(store, "alive", ["a"], 5) == {"a"}


@on_both
def test_processes_with_different_destinations_starve_neither(store, live):
    kafka, pager, spare = Inbox("kafka"), Inbox("pager"), Inbox("kafka")
    with runtime(store, kafka) as worker, runtime(store, pager, spare) as server:
        for n in range(5):
            send(live, incident(f"i{n}"))
        assert server.flush("kafka", 60)
        assert worker.flush("pager", 60)
        assert spare.entries == []
    assert kafka.incidents() == pager.incidents() == ["i0", "i1", "i2", "i3", "i4"]


def test_a_destination_that_is_down_holds_up_no_other_and_loses_nothing(store, live):
    down, up = Inbox("down", unreachable), Inbox("up")
    with runtime(store, down, up) as running:
        send(live, incident("i1"))
        assert running.flush("up", 60)
        wait_until(lambda: running.problems() == {"down": "OSError: no route"}, "the problem")
        assert not running.flush("down", 0.05)
        down.before = lambda: None
        assert running.flush("down", 60)
        wait_until(lambda: not running.problems(), "the problem to go")
    assert down.incidents() == ["i1"]


@pytest.mark.parametrize("fault", ["fails", "hangs"])
def test_a_holder_that_cannot_deliver_gives_way_to_one_that_can(store, live, fault):
    freed, able = threading.Event(), Inbox()
    unable = Delivery(store, Inbox(before=unreachable if fault == "fails" else freed.wait))
    unable.patience = 0.2
    with Runtime(store, [unable], QUICK), runtime(store, able):
        send(live, incident("i1"))
        wait_until(lambda: able.incidents() == ["i1"], "the other process to deliver")
        freed.set()


def test_what_is_decided_while_no_process_delivers_waits(store, live):
    send(live, incident("before-the-destination"))
    inbox = Inbox()
    with runtime(store, inbox):
        send(live, incident("just-before-stopping"))
    assert inbox.incidents() == ["just-before-stopping"]
    assert leases.holders(store) == {}
    send(live, incident("while-stopped"))
    with runtime(store, inbox):
        pass
    assert inbox.incidents() == ["just-before-stopping", "while-stopped"]


@on_both
def test_an_entry_has_the_decisions_repeats_and_rejects_of_its_batch(store, live):
    outbox.register(store, "inbox")
    records = [read_record(incident("i1"), "topic/0", 7), read_record(b"\xff{", "topic/0", 8)]
    [decision] = live.process(records).decisions
    live.process(records[:1])
    first, second = outbox.pending(store, "inbox")
    assert first.decisions == second.repeated == [decision]
    assert first.repeated == second.decisions == []
    [reject] = first.rejects
    assert (reject["position"], reject["cause"], reject["raw"]) == (8, "bad_encoding", "\ufffd{")


@on_both
def test_pruning_keeps_what_the_slowest_destination_needs(store, live):
    for name in ("fast", "slow"):
        outbox.register(store, name)
    for n in range(3):
        send(live, incident(f"i{n}"))
    outbox.advance(store, "fast", 3)
    outbox.advance(store, "slow", 1)
    outbox.advance(store, "slow", 0)
    assert outbox.prune(store, TOMORROW - timedelta(days=2)) == 0
    assert outbox.prune(store, TOMORROW) == 1
    assert [entry.number for entry in outbox.pending(store, "slow")] == [2, 3]


def latest(store, id):
    with store.read() as connection:
        return revisions_of(connection, [id])[id][-1].decision


@pytest.mark.parametrize("db", ["postgresql"], indirect=True)
def test_a_holder_killed_outright_is_replaced_for_timers_and_delivery(db, settings, live, receiver):
    code = (
        "from situate.service import Service; from situate.settings import Settings\n"
        "with Service(Settings()): print(flush=True); input()"
    )
    env, pipe = environment(db=db, webhook_urls=receiver.url), subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], env=env, stdin=pipe, stdout=pipe) as first:
        first.stdout.readline()
        with Service(settings(webhook_urls=receiver.url)) as second:
            assert second.runtime.held == set()
            first.kill()
            window = mode("shutdown", ago=60, until=at(2))
            send(live, window, incident("i1", ago=30, ongoing=True))
            wait_until(lambda: receiver.told() == [("firing", "i1@1")], "the raised incident")
            assert second.runtime.held == second.runtime.failures.keys(), "it has every duty"


def test_a_window_that_runs_out_raises_an_open_incident_with_no_traffic(settings, store):
    with Service(settings()) as service:
        window = mode("shutdown", ago=60, until=at(1))
        assert send(service.processor, window, incident("i1", ago=30, ongoing=True))[0] == "quiet"
        wait_until(lambda: latest(store, "i1").action == "alert", "the revision")
    assert latest(store, "i1").time == datetime.fromisoformat(window["until"])


def test_a_service_refits_in_the_background_once_cases_have_grown(settings, store):
    watcher = Processor(store, background_refits=True)
    send(watcher, *({**case, "asset": "plant1/unit3"} for case in HISTORY[::4]))
    assert watcher.refit_due()
    with Service(settings()):
        wait_until(lambda: not watcher.refit_due(), "the refit")


def test_the_runtime_outlives_a_database_restart(postgres, postgres_url, receiver):
    with Service(load_settings(db=postgres_url, webhook_urls=receiver.url)) as service:
        postgres.stop()
        try:
            wait_until(lambda: "timers" in service.runtime.problems(), "the outage to be noticed")
            assert b"situate_store_up 0.0" in service.metrics.render()
        finally:
            postgres.start()
        send(service.processor, incident("i1"))
        wait_until(lambda: receiver.told() == [("firing", "i1@0")], "the page")
        assert service.runtime.alive()


def test_a_destination_can_be_forgotten_only_when_no_process_delivers_to_it(db, store, live):
    def command(*arguments):
        return CliRunner().invoke(main, ["destinations", "--db", db, *arguments])

    with runtime(store, Inbox("old")):
        assert "is delivering to old" in command("--forget", "old").stderr
    send(live, incident("i1"))
    listed = json.loads(command("--json").stdout)
    assert (listed["name"], listed["backlog"], listed["holder"]) == ("old", 1, None)
    assert command("--forget", "new").exit_code == 2
    assert command("--forget", "old").exit_code == 0
    assert command("--json").stdout == ""


@on_both
def test_a_destination_whose_cursor_is_lost_gets_what_was_decided_meanwhile(store, live):
    delivery = Delivery(store, inbox := Inbox())
    delivery.prepare()
    send(live, incident("before"))
    delivery.step()
    outbox.forget(store, inbox.name)
    send(live, incident("meanwhile"))
    for _ in range(2):
        delivery.step()
    assert inbox.incidents() == ["before", "meanwhile"]
