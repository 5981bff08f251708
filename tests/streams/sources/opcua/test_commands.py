"""`situate opcua` and the settings. These are here to share the servers that are running."""

import socket
import sys
from pathlib import Path

import pytest

from agent.errors import SituateError
from scripts.services import free_port
from situate.settings import load_settings
from tests.support.commands import answers, situate
from tests.support.opcua import NAMESPACE, STATE


def configure(url, more=""):
    Path("situate.toml").write_text(f'[[opcua]]\nname = "dcs"\nurl = "{url}"\n{more}')


def test_browse_finds_a_variable_under_an_id_that_outlives_a_restart(plant):
    plain = (plant.url, "--security", "none")
    lines = situate("opcua", "browse", *plain).stdout.splitlines()
    assert ["State", STATE, "=", "'Running'"] in [line.split() for line in lines]
    assert ["Server", "i=2253", "(gives", "events)"] in [line.split() for line in lines]
    plant.alarm("Pump")
    unit = f"nsu={NAMESPACE};s=Unit2"
    [found] = answers("opcua", "browse", *plain, unit, "--find", "state")
    assert (found["path"], found["node"], found["value"]) == (["State"], STATE, "Running")
    assert "Stopped after 1 node" in situate("opcua", "browse", *plain, "--limit", 1).stderr
    assert "has no node" in situate("opcua", "browse", *plain, "i=999999", status=2).stderr
    assert "not a node's id" in situate("opcua", "browse", *plain, "Unit2", status=2).stderr


def test_alarms_shows_what_the_settings_make_of_each_active_alarm_and_stores_nothing(plant):
    configure(plant.url, 'security = "none"\nassets = { "U{n}.{tag}" = "unit{n}/{tag}" }')
    plant.alarm("Pump", message="trip \x1b[2J")
    [alarm] = answers("opcua", "alarms", "dcs")
    assert (alarm["source_name"], alarm["asset"]) == ("U2.Pump", "unit2/Pump")
    assert "\x1b" not in situate("opcua", "alarms", "dcs").stdout
    assert not Path("situate.db").exists()
    if plant.kind == "asyncua":
        plant.ask("behave", refresh="refused")
        assert "refused ConditionRefresh" in situate("opcua", "alarms", "dcs", status=2).stderr


def test_a_server_that_is_off_or_never_answers_is_named():
    off = f"opc.tcp://127.0.0.1:{free_port()}"
    assert f"{off} refused the connection" in situate("opcua", "browse", off, status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as mute:
        configure(f"opc.tcp://127.0.0.1:{mute.getsockname()[1]}", "timeout_seconds = 1")
        assert "did not answer" in situate("opcua", "browse", "dcs", status=2).stderr
    assert "which has: dcs" in situate("opcua", "browse", "dsc", status=2).stderr


@pytest.mark.parametrize(
    ("url", "more", "problem"),
    [
        ("http://127.0.0.1", "", "must be an address such as"),
        ("opc.tcp://me:hunter2@127.0.0.1", "", "must hold no user or password"),
        ("opc.tcp://127.0.0.1", 'password = "hunter2"', "a password needs a username"),
        ("opc.tcp://127.0.0.1", 'signals = { a = "Unit2.State" }', "is not a node's id"),
        ("opc.tcp://127.0.0.1", "alarms = false", "name some `signals`"),
        ("opc.tcp://127.0.0.1", 'cert_file = "a.pem"', "go together"),
        ("opc.tcp://127.0.0.1", "signal = {}", "signal: is not a known key"),
    ],
)
def test_a_bad_setting_is_named_and_no_password_is_shown(url, more, problem):
    configure(url, more)
    with pytest.raises(SituateError, match=problem) as error:
        load_settings()
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("command", [["opcua", "browse", "dcs"], ["serve", "--port", "0"]])
def test_without_the_extra_the_message_says_what_to_install(monkeypatch, command):
    configure(f"opc.tcp://127.0.0.1:{free_port()}")
    for name in ("source", "subscription"):
        monkeypatch.delitem(sys.modules, f"streams.sources.opcua.{name}", raising=False)
    monkeypatch.setitem(sys.modules, "asyncua", None)
    assert 'pip install ".[opcua]"' in situate(*command, status=2).stderr
