import re

import httpx
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from agent.errors import SituateError
from scripts.services import free_port
from situate.service import Service
from situate.settings import load_settings
from streams.metrics.families import MOST_LABELS, MOST_MODES
from streams.records import read_record
from tests.support.commands import ROOT
from tests.support.live import ASSET, at, incident, label, mode, on_both, send
from tests.support.programs import DASHBOARDS
from tests.support.services import wait_until


class Scrape:
    def __init__(self, service):
        self.text = service.metrics.render().decode()
        self.families = list(text_string_to_metric_families(self.text))
        self.samples = [sample for family in self.families for sample in family.samples]

    def __call__(self, name, **labels):
        named = (sample for sample in self.samples if sample.name == f"situate_{name}")
        values = [sample.value for sample in named if labels.items() <= sample.labels.items()]
        assert values, f"no series {name} {labels}"
        return sum(values)


def test_every_series_that_a_rule_needs_exists_on_an_empty_store(db, receiver):
    with Service(load_settings(db=db, webhook_urls=receiver.url)) as service:
        service.metrics.set_lag("situate.incidents", 0)
        scrape = Scrape(service)
    [group] = yaml.safe_load((DASHBOARDS / "prometheus/rules.yml").read_text())["groups"]
    queries = " ".join(rule["expr"] for rule in group["rules"])
    needed = re.findall(r'(?<!:)situate_(\w+)(?:\{(\w+)="(\w+)"\})?', queries)
    assert len(needed) > 10
    for name, key, value in needed:
        assert scrape(name, **({key: value} if key else {})) >= 0


def test_every_metric_is_in_the_manual(settings):
    with Service(settings()) as service:
        exported = set(re.findall(r"# TYPE (situate_\w+)", Scrape(service).text))
    assert exported == set(
        re.findall(r"`(situate_\w+)`", (ROOT / "docs/guides/monitoring.md").read_text())
    )


def test_decisions_revisions_and_rejects_count_once_however_often_they_are_replayed(settings):
    events = [incident("i", ago=30, ongoing=True), mode("shutdown"), b"{"]
    with Service(settings()) as service:
        assert Scrape(service)("decisions_total", mode="shutdown", action="alert") == 0
        for event in events * 2:
            service.processor.process([read_record(event, "topic/0", 1)])
        scrape = Scrape(service)
    assert scrape("decisions_total") == 2
    assert scrape("decisions_total", mode="routine", label="attention", action="alert") == 1
    assert scrape("decisions_total", mode="shutdown", label="expected", action="quiet") == 1
    assert scrape("revisions_total", cause="mode_change") == 1
    assert scrape("rejects_total", cause="bad_json") == scrape("rejects_total") == 1
    assert scrape("decision_delay_seconds_count") == 1
    assert scrape("decision_delay_seconds_sum") >= 30
    assert scrape("last_incident_age_seconds") < scrape("decision_delay_seconds_sum")


@pytest.mark.parametrize(("strategy", "rebuilds"), [("cached", 2), ("transient", 3)])
def test_rebuilds_and_the_cache_are_counted(settings, strategy, rebuilds):
    with Service(settings(strategy=strategy)) as service:
        for n, name in enumerate(["routine", "shutdown", "routine"]):
            send(service.processor, incident(f"i{n}", f"pump offline {'abc'[n]}", mode=name))
        scrape = Scrape(service)
    assert scrape("rebuild_seconds_count", strategy=strategy) == rebuilds
    assert scrape("rebuild_cases_total") == rebuilds * scrape("cases")
    assert scrape("cache_misses_total") == rebuilds
    assert scrape("cache_evictions_total") == (2 if strategy == "transient" else 0)
    assert scrape("cache_bytes") > 0


@on_both
def test_accuracy_counts_labels_from_any_process_before_or_after_a_restart(settings, live):
    send(live, mode("shutdown", ago=60), *(incident(id) for id in "abc"))
    send(live, label("a", "attention"), label("b", "expected"))
    with Service(settings()) as service:
        assert Scrape(service)("feedback_total") == 2
        send(live, label("c", "attention"))
        wait_until(lambda: Scrape(service)("feedback_total") == 3, "the third answer")
        scrape = Scrape(service)
    assert scrape("feedback_total", mode="shutdown", predicted="expected", actual="attention") == 2
    assert scrape("wrongly_quiet_total", mode="shutdown") == 2
    assert scrape("recent_attention", mode="shutdown", action="quiet") == 2
    assert scrape("cases", mode="shutdown", label="attention") == 14


def test_a_corrected_answer_stops_being_a_miss_and_no_counter_falls(settings, live):
    send(live, mode("shutdown", ago=60), incident("a"), incident("b"))
    send(live, label("a", "attention"), label("b", "attention"))
    send(live, label("a", "expected"), {"type": "retract", "case": "b"})
    scrape = Scrape(service := Service(settings()))
    service.store.close()
    assert (scrape("feedback_total"), scrape("wrongly_quiet_total")) == (3, 2)
    assert (scrape("recent_answers"), scrape("recent_attention")) == (1, 0)


def test_a_case_that_a_late_mode_change_moves_is_still_one_answer(settings, live):
    send(live, incident("a"))
    send(live, label("a", "attention"))
    send(live, mode("shutdown", ago=60))
    with Service(settings()) as service:
        scrape = Scrape(service)
    assert scrape("cases", mode="shutdown", label="attention") == 13
    assert scrape("feedback_total") == scrape("recent_answers", mode="routine") == 1


def test_scopes_and_the_age_of_modes_follow_the_timeline(settings, live):
    send(
        live,
        mode("shutdown", ago=7200),
        mode("shutdown", ago=600, scope="plant1/unit3", until=at(3600)),
        mode("startup", ago=600, scope="plant1/unit4", until=at(-300)),
        mode("routine", ago=9000, scope=ASSET),
    )
    with Service(settings()) as service:
        scrape = Scrape(service)
    assert scrape("scopes", mode="shutdown") == scrape("scopes", mode="routine") == 2
    assert scrape("mode_age_seconds", mode="shutdown", until="none") >= 7200
    assert 600 <= scrape("mode_age_seconds", mode="shutdown", until="set") < 7200
    assert scrape("mode_age_seconds", mode="routine") == 0


def test_label_sets_stay_bounded_and_hold_no_asset_or_text(settings):
    with Service(settings(weighting="uniform")) as service:
        send(service.processor, *(incident(f"i{n}", mode=f"m{n}") for n in range(60)))
        send(service.processor, *(label(f"i{n}", f"l{n % 30}") for n in range(60)))
        scrape = Scrape(service)
    assert scrape("decisions_total") == scrape("feedback_total") == 60
    assert "pump" not in scrape.text
    for family in scrape.families:
        for name, most in (("mode", MOST_MODES), ("label", MOST_LABELS), ("actual", MOST_LABELS)):
            assert len({sample.labels.get(name) for sample in family.samples}) <= most + 1


def test_a_port_that_is_taken_is_named(settings):
    port = free_port()
    with Service(settings()) as service, service.metrics.serve("127.0.0.1", port):
        assert "situate_store_up 1.0" in httpx.get(f"http://127.0.0.1:{port}/metrics").text
        again = service.metrics.serve("127.0.0.1", port)
        with pytest.raises(SituateError, match=f"metrics on 127.0.0.1:{port}"), again:
            pass
