import inspect
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

import situate
from situate import Situate, SituateError
from situate.demo.plant import Plant
from tests.support.commands import write_table
from tests.support.installed import run

PUMP = "plant1/unit2/pump7"
CASES = Plant().cases(3000)


@pytest.fixture
def site():
    with Situate("plant.db") as site:
        site.learn(CASES)
        yield site


def test_the_public_surface_is_pinned():
    assert dir(situate) == [
        *("Decision", "Explanation", "Imported", "Results", "Situate", "SituateError")
    ]
    assert all(inspect.isclass(getattr(situate, name)) for name in situate.__all__)
    assert not hasattr(situate, "Store")

    def shown(method):
        parameters = inspect.signature(method).parameters.values()
        bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
        return str(inspect.Signature(bare[1:]))

    methods = inspect.getmembers(Situate, inspect.isfunction)
    assert {name: shown(method) for name, method in methods if not name.startswith("_")} == {
        "close": "()",
        "learn": "(cases, *, skip_bad=False)",
        "judge": "(text, *, asset, time=None, id=None, fields=None, mode=None, ongoing=False)",
        "set_mode": "(mode, *, scope='', at=None, until=None, by=None, reason=None, new=False, "
        "every=None, timezone=None, kinds=None)",
        "submit": "(event)",
        "explain": "(incident, *, revision=None, top=10)",
        "search": "(phrase, *, mode=None, label=None, asset=None, limit=10, by_words=False, "
        "types=('case',))",
        "alarms": "(*, asset='')",
        "ack": "(name, *, by=None, note=None, undo=False)",
        "note": "(name, text, *, by=None)",
        "history": "(name, *, limit=20)",
        "handover": "(*, since=None, asset='')",
        "upsets": "(*, asset='', limit=None)",
        "defects": "(*, asset='')",
    }
    assert shown(Situate.__init__) == "(db=None, *, clock='wall', **settings)"


def test_the_documented_attributes_are_pinned(site):
    decision = site.judge("pump offline", asset=PUMP)
    documented = {
        "id incident revision cause time decided_at asset text mode modes change label action "
        "reason confidence novel scores to_dict": decision,
        "decision reproduced margin cases rest precedents why to_dict": site.explain(
            decision.incident
        ),
        "id added duplicates rejects to_dict": site.learn(CASES[:1]),
        "method note hits to_dict": site.search("pump", by_words=True),
    }
    for names, result in documented.items():
        assert [name for name in names.split() if not hasattr(result, name)] == []


def test_help_imports_nothing_heavy(tmp_path):
    imports = run(sys.executable, "-X", "importtime", "-m", "situate", "--help", folder=tmp_path)
    assert "click" in imports.stderr
    assert [name for name in ("numpy", "sqlalchemy", "pydantic") if name in imports.stderr] == []


def test_the_pump_story(site):
    assert site.judge("pump offline", asset=PUMP).action == "alert"
    change = site.set_mode("Shutdown", scope="plant1/unit2", by="ana")
    quiet = site.judge("pump offline", asset=PUMP, id="i-2", ongoing=True)
    assert (quiet.action, quiet.change) == ("quiet", change)
    now = datetime.now(UTC)
    [raised] = site.submit({"type": "amend", "change": change, "time": now, "until": now})
    assert (raised.id, raised.action) == ("i-2@1", "alert")
    explanation = site.explain("i-2", revision=0)
    assert explanation.reproduced
    assert explanation.decision == quiet
    hits = site.search("seal leaking", mode="routine", by_words=True).hits
    assert "seal leaking" in hits[0].case.text


def test_a_file_and_its_mappings_are_the_same_cases(tmp_path):
    cases = [case | {"fields": {}} for case in CASES[:50]]
    write_table(tmp_path / "cases.csv", cases, "id time asset mode text label")
    with Situate() as site:
        assert site.learn(tmp_path / "cases.csv").added == 50
        assert site.learn(cases).duplicates == 50


def test_one_bad_case_stops_all_unless_skipped():
    cases = [*CASES[:5], {"text": "no label"}]
    with Situate() as site:
        with pytest.raises(SituateError, match=r"record 6: .*label"):
            site.learn(cases)
        imported = site.learn(cases, skip_bad=True)
    assert (imported.added, len(imported.rejects)) == (5, 1)


def test_an_incident_whose_id_is_taken_still_gets_a_decision_that_is_not_quiet(site):
    first = site.judge("bearing greased", asset=PUMP, id="i-1", time="2026-03-01")
    assert site.judge("bearing greased", asset=PUMP, id="i-1", time="2026-03-01") == first
    second = site.judge("strainer cleaned", asset=PUMP, id="i-1", time="2026-03-01")
    assert (first.action, second.action, second.reason) == ("quiet", "review", "conflict")


def test_bad_input_raises_one_kind_of_error_that_names_the_cause(site):
    for cause, call in {
        "time": lambda: site.judge("pump offline", asset=PUMP, time="soon"),
        "text": lambda: site.judge(None, asset=PUMP),
        "new=True": lambda: site.set_mode("shutdwon"),
        "until": lambda: site.set_mode("shutdown", until="2020-01-01"),
        "no incident": lambda: site.explain("nobody"),
        "phrase": lambda: site.search(" "),
        "mapping": lambda: site.learn(CASES[0]),
        "missing.csv": lambda: site.learn("missing.csv"),
        "mis_budget": lambda: Situate(mis_budget=0.1),
        "clock": lambda: Situate(clock="sundial"),
    }.items():
        with pytest.raises(SituateError, match=cause):
            call()


def test_threads_share_one_store(site):
    with ThreadPoolExecutor(4) as pool:
        decided = pool.map(lambda n: site.judge("valve stuck", asset=PUMP, id=f"i-{n}"), range(20))
        assert sorted(decision.number for decision in decided) == list(range(1, 21))
