import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import SituateError
from agent.events import Incident
from situate.settings.alerts import AlertSettings
from store.db.database import Store
from streams.sources.alertmanager.incoming import AlertMapping, Notification
from tests.support.site import Site

DEFAULTS = AlertSettings()
MAPPING = AlertMapping(DEFAULTS.alertmanager_asset_labels, DEFAULTS.alertmanager_text)
LABELS = {"alertname": "PumpOffline", "plant": "plant1", "unit": "unit2", "asset": "pump7"}


def alert(start="2026-03-02T10:15:00.123456789Z", end=None, labels=LABELS, **annotations):
    return {
        "status": "resolved" if end else "firing",
        "labels": labels,
        "annotations": annotations,
        "startsAt": start,
        "endsAt": end or "0001-01-01T00:00:00Z",
    }


def read(*alerts, mapping=MAPPING, **group):
    body = json.dumps({"version": "4", "alerts": alerts, **group}).encode()
    return Notification.parse(body).records(mapping)


def incident(one, **options):
    [found] = [r.event for r in read(one, **options) if isinstance(r.event, Incident)]
    return found


def test_a_firing_alert_is_an_ongoing_incident_on_the_path_its_labels_make():
    found = incident(alert(summary="no flow", runbook="http://localhost/runbook"))
    assert (found.asset, found.text) == ("plant1/unit2/pump7", "Pump Offline\nno flow")
    assert found.ongoing
    assert found.fields == LABELS | {"runbook": "http://localhost/runbook"}


def test_settings_choose_the_asset_and_the_text():
    mapping = AlertMapping(["area|unit", "missing", "asset"], ["message|alertname", "plant"])
    found = incident(alert(message="seal leak"), mapping=mapping)
    assert (found.asset, found.text) == ("unit2/pump7", "seal leak\nplant1")


def test_an_alert_with_none_of_the_chosen_labels_is_still_judged():
    found = incident(alert(labels={"job": "boiler"}))
    assert (found.asset, found.text) == ("unassigned", "job=boiler")


def test_an_enormous_annotation_is_cut_and_not_a_reason_to_drop_the_alert():
    assert incident(alert(description="x " * 90_000)).text.startswith("Pump Offline\nx x")


def test_one_instant_is_one_firing_in_any_zone():
    assert incident(alert("2026-03-02T10:15:00Z")) == incident(alert("2026-03-02T11:15:00+01:00"))


def test_situates_own_alerts_are_not_taken_back_in():
    assert read(alert(labels=LABELS | {"situate_incident": "i-1"})) == []


def test_a_truncated_group_is_reported_beside_the_alerts_that_came():
    *judged, report = read(alert(), truncatedAlerts=41, groupKey="{}:{}")
    assert any(isinstance(record.event, Incident) for record in judged)
    assert report.problem.cause == "truncated"
    assert "left 41" in report.problem.message


@pytest.mark.parametrize("bad", [7, {}, alert("yesterday"), alert(labels={}), alert(end="soon")])
def test_a_bad_alert_stops_no_other(bad):
    records = read(bad, alert(labels={"alertname": "Good"}))
    assert [record.position for record in records if record.problem] == [1]
    assert records[-1].event.text == "Good"


@pytest.mark.parametrize("body", [b"", b"[]", b"{}", b"\xff", b'{"alerts": 3}', b"[" * 100_000])
def test_a_body_that_is_no_webhook_is_refused_with_the_reason(body):
    with pytest.raises(SituateError, match="not an Alertmanager webhook: "):
        Notification.parse(body)


names = st.text(min_size=1, max_size=20)
label_sets = st.dictionaries(names, names, min_size=1, max_size=5)


@given(label_sets, label_sets)
def test_two_alerts_share_an_incident_only_if_their_labels_are_equal(first, second):
    assert incident(alert(labels=first)).id == incident(alert(labels=first, summary="new")).id
    same = incident(alert(labels=first)).id == incident(alert(labels=second)).id
    assert same == (first == second)


def test_a_rewording_is_judged_once_more_only_if_it_now_names_a_hazard(tmp_path):
    with Store.open(tmp_path / "situate.db") as store:
        site = Site(store).taught()
        notes = ["level 91", "level 93", "on fire, level 95", "on fire, level 97"]
        made = [site.processor.process(read(alert(message=note))).made for note in notes]
        assert list(map(len, made)) == [1, 0, 1, 0]
        assert made[2][0].action != "quiet"
        assert len(site.processor.process(read(alert(end="2026-03-02T11:00:00Z"))).cleared) == 2
