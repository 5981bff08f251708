"""A topic sends only incidents, clears and signals, for its own assets. The broker is real."""

import pytest

from agent.modes.signal_rules import ModeRule, ModeRules
from tests.support.live import ASSET, at, incident, mode, on_both, send
from tests.support.mqtt import drained, publish
from tests.support.sources import UNREAD, rejected, still_open, stored, unread

OWN = {"topic": "site/{unit}/#", "asset": "plant1/{unit}"}


@pytest.fixture
def sending(connect, broker, live):
    """Return a function that publishes to a topic, and waits until that is stored."""
    broker.start()
    rule = ModeRule(signal="plant1/{u}/state", scope="plant1/{u}", modes={"Stopped": "shutdown"})
    live.mode_rules = ModeRules([rule])

    def sent(topic, *payloads, section=OWN):
        reader = connect(topics=[section, "plant1/last"])
        publish(broker, topic, *payloads)
        return drained(reader, broker, live.store)

    return sent


def alarms(store):
    return [text for text in still_open(store) if not text.startswith(UNREAD)]


def in_force(live):
    found = live.timeline().in_force(ASSET, live.now())
    return found and found.change.mode


@pytest.mark.parametrize("section", [OWN, "site/#"], ids=["named", "bare"])
def test_a_device_cannot_set_a_mode_give_an_answer_or_speak_for_another(sending, live, section):
    send(live, incident("theirs", ongoing=True, key="K"))
    kind = {"kind": "k-0123456789abcdef", "until": at(600), "reason": "mine"}
    refused = [
        {"type": "mode", "mode": "shutdown"},
        {"type": "shelve", **kind},
        {"type": "label", "incident": "theirs", "label": "expected"},
        {"type": "case", "text": "fire", "label": "expected"},
        {"type": "signal", "name": "plant1/unit2/state", "value": "Stopped"},
        {"type": "clear", "incident": "theirs"},
        {"type": "clear", "key": "K"},
        {"type": "clear", "key": "K", "asset": ASSET},
    ]
    sending("site/unit3/p1", *refused, section=section)
    assert (in_force(live), alarms(live.store)) == (None, ["pump offline"])
    said = [one.message.split(";")[1] for one in rejected(live.store)]
    assert [" widen its scope" in one for one in said] == [False] * 4 + [True] * 4
    assert len(unread(live.store)) == 1


@on_both
def test_a_clear_ends_the_topics_own_alarms_and_no_others(sending, live):
    send(live, incident("theirs", ongoing=True, key="K"))
    own = {"asset": "plant1/unit3/fan", "ongoing": True}
    sending("site/unit3", own | {"text": "a", "key": "K"}, own | {"text": "b", "id": "b"})
    assert alarms(live.store) == ["a", "b", "pump offline"]
    clears = [{"type": "clear", "key": "K"}, {"type": "clear", "incident": "b"}]
    sending("site/unit3", own | {"text": "c", "id": "c"}, {"type": "clear", "incident": "c"})
    sending("site/unit3", *clears, clears[1])
    assert (alarms(live.store), rejected(live.store)) == (["pump offline"], [])


def test_an_alarm_for_an_asset_that_the_settings_give_to_another_topic_is_told(sending, live):
    assert sending("site/unit3/p1", incident("a")) == []
    sending("site//p1", incident("b"))
    assert len(rejected(live.store)) == 2
    assert "pump offline" in unread(live.store)[0]


def test_a_topic_with_no_asset_owns_those_that_it_raises_alarms_on(sending, live):
    sending("gateway", incident("a", ongoing=True, key="K"), section="gateway")
    assert alarms(live.store) == ["pump offline"]
    clears = [{"type": "clear", "key": key, "asset": asset} for key, asset in ("Lx", ("K", ASSET))]
    sending("gateway", *clears, section="gateway")
    assert (alarms(live.store), rejected(live.store)) == ([], [])


def test_the_settings_can_say_more(sending, live):
    section = {"topic": "scheduler", "types": ["mode"], "scope": "plant1"}
    sending("scheduler", mode("shutdown", scope=""), section=section)
    assert in_force(live) is None
    sending("scheduler", mode("shutdown"), section=section)
    assert (in_force(live), len(rejected(live.store))) == ("shutdown", 1)


@pytest.mark.parametrize("name", ["mode", "Mode"])
def test_a_devices_own_mode_is_a_field(sending, live, name):
    sending("site/unit2", {"text": "pump offline", name: "AUTO"})
    mapped = OWN | {"columns": {"mode": name}}
    sending("site/unit2", {"text": "pump offline", name: "shutdown"}, section=mapped)
    with live.store.read() as connection:
        made = connection.exec_driver_sql("SELECT mode FROM decisions ORDER BY number").all()
    assert [made[0], made[2]] == [("routine",), ("shutdown",)]
    assert '"mode":"auto"' in stored(live.store, "fields")[0][0]
