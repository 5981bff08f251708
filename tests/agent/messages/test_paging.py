from datetime import timedelta

import pytest

from agent.decisions import Decision
from agent.messages.pages import IncidentState, page_changes
from tests.support.site import PUMP, at

NOW = at(100)


def decision(action, revision=0, cause="arrival", time=NOW):
    about = ("i", revision, cause, time, NOW, PUMP, "pump offline", True, "routine", None, None)
    return Decision(*about, "attention", action, "label", 0.9, False, {}, 1, "", revision + 1)


def changes(*decisions, before=(), live=True, arrived_live=True, is_open=True, age_hours=0):
    actions = [*before, *(one.action for one in decisions)]
    state = IncidentState(arrived_live, NOW - timedelta(hours=age_hours), is_open, actions)
    started, ended = page_changes(decisions, {"i": state}, live=live, now=NOW)
    return [page.decision.id for page in started], ended


@pytest.mark.parametrize(
    ("action", "pages"), [("alert", ["i@0"]), ("review", ["i@0"]), ("quiet", [])]
)
def test_whatever_is_not_quiet_pages(action, pages):
    assert changes(decision(action)) == (pages, [])


def test_only_the_last_decision_of_a_batch_counts():
    assert changes(decision("alert"), decision("quiet", 1, "mode_change")) == ([], ["i"])


def test_an_import_pages_only_for_what_happens_to_it_afterwards():
    imported = {"arrived_live": False, "age_hours": 5, "before": ["quiet"]}
    assert changes(decision("alert", 1, "mode_change", at(90)), **imported) == ([], [])
    assert changes(decision("alert", 1, "mode_change", at(99)), **imported) == (["i@1"], [])


def test_a_corrected_mode_does_not_page_again_for_an_alert_that_is_over():
    revised = decision("alert", 1, "late_mode")
    assert changes(revised, before=["alert"], is_open=False) == ([], [])
    assert changes(revised, before=["quiet"], is_open=False) == (["i@1"], [])
