"""Signals set modes by the rules, and a signal that cannot be trusted sets none."""

import pytest

from agent.events import parse_event
from agent.policy import Policy
from store.audit.verify import verify
from streams.processing.signals import has_work
from tests.support.signals import STATE, Plant, rule, signal
from tests.support.site import PUMP, UNIT, amend, at, incident, mode, retract, tick

HOUR = 3600


@pytest.fixture
def plant(store):
    return Plant(store, rule())


def window_id(plant):
    return plant.processor.timeline().spans(UNIT)[0].change.id


def test_a_signal_sets_the_mode_and_the_change_records_why(plant):
    plant.taught().run(
        signal(1, "stopped"), incident("in", 2), signal(3, "Running"), incident("after", 4)
    )
    assert plant.story("in") == [("arrival", "shutdown", "quiet")]
    assert plant.story("after") == [("arrival", "routine", "alert")]
    change = Plant(plant.store).processor.timeline().change(plant.latest("in").change)
    assert (change.signal, change.reason) == (STATE, f"{STATE} is stopped")
    assert change.rule.startswith("works/{unit}/state sets works/{unit}: Stopped = shutdown")
    assert plant.explain("in").reproduced
    assert verify(plant.store).ok


def test_only_a_change_of_the_mapped_mode_enters_the_ledger(plant):
    plant.run(signal(0, "Running"), signal(0.5, "Unheard of"))
    assert plant.ledger_size() == 0
    events = [signal(1, "Stopped"), signal(2, "Stopped"), signal(3, "Idle")]
    for _ in range(2):
        plant.run(*events)
        assert (plant.ledger_size(), plant.windows()) == (1, [("shutdown", 1, None)])


def test_an_old_or_future_value_starts_and_prolongs_nothing(store):
    plant = Plant(store, rule(stale_seconds=HOUR), now=lambda: at(10))
    outcome = plant.run(signal(5, "Running"), signal(4, "Stopped"), signal(11, "Stopped"))
    assert plant.windows() == []
    assert [notice.position for notice in outcome.notices] == [2, 3]
    plant.run(signal(6, "Stopped"), signal(12, "Stopped"), signal(5.5, "Stopped"), tick(9))
    assert plant.windows() == [("shutdown", 6, 7)]


def test_the_default_mode_makes_no_hold_that_a_wider_shutdown_would_skip(plant):
    plant.run(signal(1, "Stopped"), signal(2, "Running"), mode("all", 3, scope="works"))
    assert plant.mode_at(4) == "shutdown"


def test_a_window_does_not_end_a_hold_for_good(plant):
    plant.run(mode("all", 0, scope="works"), mode("hold", 1, "routine"))
    plant.run(signal(2, "Starting"), signal(3, "Running"))
    assert [plant.mode_at(hour) for hour in (2.5, 4)] == ["startup", "routine"]


def test_entering_waits_to_settle_and_leaving_does_not(store):
    plant = Plant(store, rule(settle_seconds=HOUR))
    plant.run(signal(1, "Stopped"), signal(1.5, "Running"), signal(2, "Stopped"))
    assert plant.ledger_size() == 0
    plant.run(incident("later", 3.5))
    assert plant.latest("later").mode == "shutdown"
    plant.run(signal(4, "Starting"))
    assert plant.windows() == [("shutdown", 3, 4)]


@pytest.mark.parametrize("loss", [signal(3, "Stopped", good=False), tick(3.5)])
def test_a_dead_sensor_ends_the_window_and_tells_someone_until_it_is_back(store, loss):
    plant = Plant(store, rule(stale_seconds=2 * HOUR)).taught()
    plant.run(signal(1, "Stopped"), incident("open", 2, ongoing=True))
    plant.run(loss)
    assert [action for *_, action in plant.story("open")] == ["quiet", "alert"]
    (fault,) = plant.faults()
    assert (fault.asset, fault.time, fault.ongoing) == (UNIT, at(3), True)
    assert fault.action != "quiet"
    assert plant.run(signal(4, "Stopped")).cleared == [fault.incident]
    assert plant.windows() == [("shutdown", 1, 3), ("shutdown", 4, None)]


def test_a_loss_counts_although_the_last_value_came_from_a_clock_that_is_a_little_fast(store):
    plant = Plant(store, rule(), clock="wall", now=lambda: at(2))
    plant.run(signal(1, "Stopped"), signal(2 + 3 / HOUR, "Stopped"))
    plant.run(signal(2, "", good=False))
    assert (plant.windows(), len(plant.faults())) == ([("shutdown", 1, 2)], 1)


def test_each_silence_of_a_signal_is_the_same_kind_of_alarm(store):
    plant = Plant(store, rule(stale_seconds=HOUR))
    plant.run(signal(1, "Stopped"), signal(5, "Stopped"), tick(9))
    first, second = plant.faults()
    assert first.kind == second.kind


def test_the_wall_clock_ends_a_stale_window_after_a_restart(store):
    now = [at(1)]
    timing = {"clock": "wall", "now": lambda: now[0]}
    Plant(store, rule(stale_seconds=HOUR), **timing).run(signal(1, "Stopped"))
    plant = Plant(store, rule(stale_seconds=HOUR), **timing)
    with store.read() as connection:
        due = [has_work(connection, plant.processor.mode_rules, at(hour)) for hour in (2, 2.1)]
    assert due == [False, True]
    now[0] = at(5)
    plant.processor.process([])
    assert (plant.windows(), len(plant.faults())) == ([("shutdown", 1, 2)], 1)
    with store.read() as connection:
        assert not has_work(connection, plant.processor.mode_rules, at(9))


@pytest.mark.parametrize("deed", ["ends", "replaces", "cancels"])
def test_a_person_is_obeyed_until_the_signal_changes(plant, deed):
    plant.run(signal(0, "Idle"), signal(1, "Stopped"))
    id = window_id(plant)
    deeds = {
        "ends": amend(id, 2, 2),
        "replaces": mode("mine", 2, "routine"),
        "cancels": retract(change=id),
    }
    plant.run(deeds[deed])
    plant.run(signal(3, "Stopped"), signal(4, "", good=False))
    plant.run(signal(5, "Stopped"))
    assert [plant.mode_at(hour) for hour in (2.5, 3.5, 4.5, 5.5)] == ["routine"] * 4
    plant.run(signal(6, "Idle"))
    assert [plant.mode_at(hour) for hour in (5.5, 6.5)] == ["routine", "shutdown"]


def test_a_signal_ends_its_window_before_the_end_that_a_person_set(plant):
    plant.run(signal(1, "Stopped"))
    plant.run(amend(window_id(plant), 5, 20))
    plant.run(signal(3, "Running"))
    assert plant.windows() == [("shutdown", 1, 3)]


def test_an_edited_rule_never_changes_the_past(plant):
    log = [signal(1, "Stopped"), signal(2, "Running"), signal(3, "Stopped"), tick(4)]
    plant.run(*log)
    edited = Plant(plant.store, rule(modes={"Stopped": "standby", "Running": "startup"}))
    edited.run(*log)
    assert edited.windows() == [("shutdown", 1, 2), ("shutdown", 3, 4)]
    edited.run(signal(5, "Stopped"))
    assert edited.windows()[2:] == [("standby", 5, None)]


def test_a_rule_moved_to_another_scope_sets_nothing_there_from_old_values(plant):
    log = [signal(1, "Stopped"), tick(2)]
    plant.run(*log)
    moved = Plant(plant.store, rule(scope="works"))
    moved.run(*log)
    assert (moved.windows(), moved.windows("works")) == ([("shutdown", 1, 2)], [])


def test_a_removed_rule_leaves_no_window_that_nothing_would_end(plant):
    plant.run(signal(1, "Stopped"), tick(2))
    without = Plant(plant.store)
    without.run(mode("elsewhere", 2, scope="office"))
    assert without.windows() == [("shutdown", 1, None)]
    without.run(incident("next", 3))
    assert (without.windows(), without.latest("next").mode) == ([("shutdown", 1, 2)], "routine")


def test_a_signal_that_no_rule_reads_is_said_to_be_so_and_can_be_sent_again(plant):
    (notice,) = Plant(plant.store).run(signal(1, "Stopped")).notices
    assert notice.message == f"no mode rule reads the signal {STATE!r}"
    plant.run(signal(1, "Stopped"))
    assert plant.windows() == [("shutdown", 1, None)]


def test_a_window_of_a_signal_has_no_stated_end_for_overriding_never_quiet(store):
    plant = Plant(store, rule(), policy=Policy(never_quiet=["fire"]))
    alarm = incident("fire", 2, "fire alarm", PUMP)
    ruling = {"type": "ruling", "time": at(0), "kind": parse_event(alarm).kind}
    ruling |= {"label": "expected", "mode": "shutdown", "despite": ["fire"], "reason": "test"}
    assert not plant.run(ruling, signal(1, "Stopped"), alarm, signal(3, "Running")).rejects
    assert plant.story("fire") == [("arrival", "shutdown", "review")]
    assert plant.explain("fire").reproduced
