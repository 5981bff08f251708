"""A defect, from its opening to the verdict on its repair. All times are in minutes."""

import json
from contextlib import suppress

import pytest

from agent.kinds import kind_of
from situate.app.defects import described, show_defect
from situate.app.handover import handover
from store.audit.verify import verify
from store.ledger.rulings import read_rulebook
from streams.delivery.channels import Undelivered
from streams.delivery.defect_hook import DefectHook
from streams.runtime.destination import Delivery
from tests.streams.delivery.test_messenger import Plant, other
from tests.streams.processing.test_episodes import CLEAR, KIND, alarm
from tests.support.live import on_both
from tests.support.site import PUMP, at, mode

DAY = 1440


@pytest.fixture
def plant(store):
    yield Plant(store)
    assert verify(store, decisions=True).problems == []


def defect(due=DAY, **more):
    own = {"type": "defect", "id": "d", "kinds": [KIND], "owner": "Mechanics", "reason": "worn"}
    return own | {"due": at(due / 60)} | more


def repair(**more):
    return {"type": "repair", "defect": "d", "note": "New contactor."} | more


def said(plant, minute, *events):
    return [(one.action, one.reason) for one in plant.send(minute, *events).decisions]


def shown(plant):
    return show_defect(plant.site.processor, "d")


@on_both
def test_its_alarm_is_quiet_in_every_mode_until_it_falls_due_and_people_are_then_told(plant):
    plant.send(0, alarm("a"))
    assert said(plant, 1, defect()) == [("quiet", "defect")]
    assert said(plant, 2, alarm("b", mode="shutdown")) == [("quiet", "defect")]
    assert plant.site.latest("a").ruling == "d"
    assert "under a defect" in plant.site.explain("a").why()[0]
    phone = plant.phone()
    plant.at(DAY)
    assert (shown(plant).state, plant.site.latest("a").action) == ("overdue", "review")
    assert "OVERDUE defect on works/east/pump1: worn" in phone.letters[0].body
    assert [one.id for one in handover(plant.site.processor, at(0)).defects] == ["d"]


def test_it_covers_neither_a_hazard_nor_a_higher_priority_nor_an_urgent_alarm_for_long(plant):
    urgent = other("overspeed", fields={"priority": "urgent"})
    plant.send(0, alarm("a"), other("gas leak"), urgent)
    gas, overspeed = (kind_of(PUMP, text, text) for text in ("gas leak", "overspeed"))
    assert "of its own" in plant.send(1, defect(kinds=[KIND, overspeed])).rejects[0].message
    plant.send(2, defect(30 * DAY, kinds=[KIND, gas]), defect(30 * DAY, id="e", kinds=[overspeed]))
    assert said(plant, 3, alarm("b", fields={"priority": "high"})) == [("review", "novel")]
    assert [plant.site.latest(id).action for id in ("gas leak", "overspeed")] == ["review", "quiet"]
    plant.send(8 * DAY)
    assert plant.site.latest("overspeed").action == "review"


@pytest.mark.parametrize(
    ("event", "problem"),
    [
        (defect(id="e", owner=" "), "owner"),
        (defect(0, id="e"), "due must be later"),
        (defect(91 * DAY, id="e"), "at most 90 days"),
        (defect(id="e", kinds=["k-" + "0" * 16]), "has not been seen"),
        (defect(2 * DAY), "needs a new one"),
        (defect(2 * DAY, reason="no part", seen="entry-99"), "has since changed"),
        (defect(id="e"), "already has the defect d"),
        (repair(defect="e"), "no defect has 'e'"),
    ],
)
def test_a_bad_event_gets_a_clear_error_and_changes_nothing(plant, event, problem):
    plant.send(0, alarm("a"))
    plant.send(1, defect())
    before = plant.site.processor.rulebook().defects
    assert problem in plant.send(2, event).rejects[0].message
    assert plant.site.processor.rulebook().defects == before


def test_an_alarm_that_is_back_after_its_repair_interrupts_with_what_was_done(plant):
    phone = plant.phone()
    plant.at(0, alarm("a"))
    plant.at(10, defect(), CLEAR)
    plant.at(100, repair())
    plant.at(200, alarm("b"))
    assert phone.minutes[-1] == 200
    assert all(words in phone.letters[-1].body for words in ("back after repair", "New contactor."))


@pytest.mark.parametrize(
    ("after", "verdict"),
    [("nothing", "worked"), ("alarms", "failed"), ("stopped", None), ("gap", None)],
)
def test_only_time_in_which_the_fault_could_show_is_evidence_of_a_cure(plant, after, verdict):
    def day(number, *texts):
        for hour in (1, 9, 17):
            own = (alarm(f"{text}{number}.{hour}", text, ongoing=False) for text in texts)
            plant.send(number * DAY + 60 * hour, *own)

    for number in range(5):
        day(number, "pump offline")
    plant.send(5 * DAY - 9, defect(9 * DAY))
    plant.send(5 * DAY, repair(), *[mode("stop", 5 * 24)] * (after == "stopped"))
    assert shown(plant).verdict is None
    for number in range(5, 9):
        day(number, *{"alarms": ["pump offline"], "gap": []}.get(after, ["door open"]))
    assert shown(plant).verdict == verdict


def test_a_maintenance_system_is_told_despite_an_outage_and_its_order_closes_the_defect(
    plant, receiver
):
    processor = plant.site.processor
    hook = DefectHook(
        receiver.url, "", processor, lambda d: described(processor, d).model_dump(mode="json")
    )
    delivery = Delivery(plant.store, hook)
    delivery.prepare()

    def deliver():
        with suppress(Undelivered):
            while delivery.step():
                pass

    plant.send(0, alarm("a"))
    plant.send(60, defect())
    receiver.status = lambda body: 503
    deliver()
    receiver.status, receiver.reply = lambda body: 200, json.dumps({"order": 4711}).encode()
    deliver()
    assert shown(plant).order == "4711"
    plant.send(90, {"type": "repair", "order": "4711"})
    deliver()
    delivery.close()
    opened, closed = receiver.taken
    assert (opened["status"], closed["status"], shown(plant).state) == (
        "opened",
        "closed",
        "closed",
    )
    assert (opened["alarms"][0]["asset"], opened["before"]["hours_in_alarm"]) == (PUMP, 1)


@on_both
def test_a_mistaken_defect_is_withdrawn_and_leaves_no_repair(plant):
    plant.send(0, alarm("a"))
    plant.send(1, defect())
    plant.send(2, alarm("b"))
    retraction = {"type": "retract", "ruling": "d"}
    assert "has since changed" in plant.send(3, retraction | {"seen": "entry-9"}).rejects[0].message
    assert not plant.send(3, retraction).rejects
    assert [plant.site.latest(id).action for id in "ab"] == ["review", "review"]
    assert read_rulebook_of(plant).defects == plant.site.processor.rulebook().defects == {}
    assert "withdrawn" in plant.send(4, defect(reason="again")).rejects[0].message
    assert not plant.send(5, defect(id="e")).rejects


def read_rulebook_of(plant):
    with plant.store.read() as connection:
        return read_rulebook(connection)


def test_a_repair_ends_the_answers_that_would_hide_its_return(plant):
    plant.send(0, alarm("a"))
    ruling = {"type": "ruling", "kind": KIND, "label": "expected"}
    plant.send(1, ruling | {"mode": "routine"}, ruling | {"mode": "shutdown"})
    shelving = {"type": "shelve", "kind": KIND, "until": at(48), "reason": "noisy"}
    assert not plant.send(2, shelving, defect(), CLEAR).rejects
    plant.send(100, repair())
    assert said(plant, 200, alarm("b")) == [("review", "no_cases")]
    assert said(plant, 201, alarm("c", mode="shutdown")) == [("quiet", "ruling")]
    assert (shown(plant).back, shown(plant).after.episodes) == (at(200 / 60), 1)


def test_a_hazard_under_a_defect_is_not_said_to_be_quiet(plant):
    plant.send(0, other("gas leak"))
    plant.send(1, defect(kinds=[kind_of(PUMP, "gas leak", "gas leak")]))
    assert shown(plant).alarms[0].quiet_until is None


def test_a_message_says_what_is_worse_than_the_defect_covers(plant):
    plant.send(0, alarm("a", fields={"value": 4.6}))
    plant.send(1, defect(), CLEAR)
    phone = plant.phone()
    plant.at(100, alarm("b", fields={"value": 460}))
    assert "its value of 460 is well outside the 4.6" in phone.letters[-1].body


def test_an_old_log_is_still_the_evidence_after_going_live(plant):
    for day in range(3):
        plant.send(day * DAY, alarm(f"a{day}", ongoing=False))
    plant.send(400 * DAY, other("door open"), defect(401 * DAY))
    assert shown(plant).before.episodes == 3


def test_its_silence_stays_in_the_name_of_whoever_opened_it(plant):
    plant.send(0, alarm("a"))
    plant.send(1, defect(by="ana"))
    plant.send(2, defect(by="planner", reason="ordered", order="7"))
    assert [one.by for one in plant.site.processor.rulebook().standing(KIND)] == ["ana"]
