import json
import re
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest

from situate.app.advice import advise
from situate.demo.feed import feed
from situate.demo.live import FORGOTTEN_UNIT, SECOND, VISITORS_UNIT, Simulation
from situate.demo.plant import EPOCH, mode_change
from situate.demo.signals import MODE_RULES, SIGNALLED_UNIT
from store.audit.verify import verify
from store.db.database import Store
from store.journal.decisions import DecisionFilter, find_decisions
from streams.processing.processor import Processor
from tests.support.commands import SITUATE, environment, run_situate
from tests.support.services import wait_until

pytestmark = pytest.mark.slow


def test_the_story_goes_alert_quiet_alert_and_explains(tmp_path):
    told = run_situate("demo", "--story", cwd=tmp_path)
    assert told.returncode == 0, told.stderr
    actions = re.findall(r"^([A-Z]+) .* (i-\d) ", told.stdout, re.MULTILINE)
    assert [incident for action, incident in actions if action == "QUIET"] == ["i-2"]
    assert actions[0] == ("ALERT", "i-1")
    assert actions[-2:] == [("ALERT", "i-2"), ("ALERT", "i-6")]
    assert "Closest precedents" in told.stdout
    assert list(tmp_path.iterdir()) == []


def test_the_plant_keeps_the_promises_of_the_tour(tmp_path):
    now, simulation = EPOCH, Simulation(7, EPOCH)
    with Store.open(tmp_path / "demo.db") as store:
        processor = Processor(store, clock="wall", now=lambda: now, mode_rules=MODE_RULES)

        def decided(**wanted):
            with store.read() as connection:
                return find_decisions(connection, DecisionFilter(**wanted))

        simulation.catch_up(processor)
        assert [advice.scope for advice in advise(processor, hours=0)] == [FORGOTTEN_UNIT]
        assert decided(action="review")
        feed(processor, mode_change(VISITORS_UNIT, "shutdown", now))
        with processor.view() as view:
            learned = view.model.casebook.size
        for _ in range(150):
            now += 4 * SECOND
            simulation.step(processor, now)

        assert [each.action for each in decided(incident="i-2")][:2] == ["quiet", "alert"]
        for unit in ("plant1/unit2", "plant1/unit3"):
            modes = {decision.mode for decision in decided(asset=unit, since=EPOCH)}
            assert modes == {"routine", "shutdown", "startup"}
        signalled = processor.timeline().spans(SIGNALLED_UNIT)
        assert [change.mode for change, _ in signalled if change.signal] == ["shutdown", "startup"]
        assert [advice.scope for advice in advise(processor, hours=0)] == [FORGOTTEN_UNIT]
        with processor.view() as view:
            assert view.model.casebook.size > learned + 30, "labels flow back"
        assert verify(store).ok


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_demo_is_live_and_leaves_the_users_store_and_settings_alone(tmp_path, stop):
    (tmp_path / "situate.toml").write_text("this would stop any other command")
    with subprocess.Popen(
        [*SITUATE, "demo", "--port", "0"],
        cwd=tmp_path,
        env=environment(db="mine.db", quiet_labels="nothing"),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            tour = ""
            while "Ctrl-C" not in tour:
                line = demo.stdout.readline()
                assert line, demo.stderr.read()
                tour += line
            address, db = re.search(r"(http://\S+).*?--db (\S+)", tour, re.DOTALL).groups()

            def newest():
                url = f"{address.rstrip('/')}/api/v1/decisions?action=quiet"
                with urllib.request.urlopen(url, timeout=60) as answer:
                    return json.load(answer)

            first = newest()
            wait_until(lambda: newest() != first, "a new quiet decision")
        finally:
            demo.send_signal(stop)
            _, complaints = demo.communicate(timeout=60)
    assert demo.returncode == 0
    assert "Traceback" not in complaints
    assert not Path(db).parent.exists()
    assert [path.name for path in tmp_path.iterdir()] == ["situate.toml"]
