"""Integer sums make the strategies equal, and make an explanation add up."""

import math
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.judging.judge import judge
from agent.policy import Policy
from agent.reports import Question
from store.db.database import Store
from streams.processing.processor import Processor
from tests.support.site import PUMP, Site, case, incident, retract

WORDS = st.sampled_from(["pump", "offline", "valve", "shut", "oil", "test", "7", "überdruck", "泵"])
TEXTS = st.lists(WORDS, min_size=1, max_size=6).map(" ".join)
MODES = st.sampled_from(["routine", "shutdown", "startup"])
FIELDS = st.dictionaries(st.sampled_from(["bar", "tag"]), WORDS | st.integers(0, 9), max_size=2)
STEPS = st.one_of(
    st.tuples(TEXTS, MODES, st.sampled_from(["expected", "attention", "repair"]), FIELDS),
    st.integers(0, 79),
    st.just("refit"),
)
MIXTURES = st.dictionaries(MODES, st.floats(0.01, 1), min_size=1)


def take(site, number, step):
    if step == "refit":
        site.processor.refit()
    elif isinstance(step, int):
        site.run(retract(case=f"k{step}"))
    else:
        site.run(case(f"new{number}", *step[:3], fields=step[3]))


@pytest.mark.slow
@pytest.mark.parametrize("weighting", ["learned", "uniform"])
@settings(max_examples=8)
@given(steps=st.lists(st.tuples(STEPS, TEXTS, MODES), min_size=4, max_size=9))
def test_cached_equals_transient_bit_for_bit(weighting, steps):
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "s.db")) as store:
        site = Site(store, weighting=weighting).taught()
        cached, transient = site.processor.policy, Policy(weighting=weighting, strategy="transient")
        evicting = Processor(store, cached, cache_bytes=5 * 2**20)
        followers = [site.processor, evicting, Processor(store, transient)]
        for number, (step, text, mode) in enumerate(steps):
            take(site, number, step)
            results = []
            for processor in [*followers, Processor(store, cached)]:
                with processor.view() as view:
                    verdicts = judge(view.model, [Question(text, {}, PUMP, mode)])
                    results.append((verdicts, view.model.prototypes.get(mode).sums.copy()))
            for verdicts, sums in results[1:]:
                assert verdicts == results[0][0]
                assert np.array_equal(sums, results[0][1])


def test_a_retraction_subtracts_exactly(site):
    site.run(incident("before", 1), case("extra", "pump offline now", "routine", "expected"))
    site.run(incident("during", 1), retract(case="extra"), incident("after", 1))
    before, during, after = (site.latest(id).scores for id in ("before", "during", "after"))
    assert before == after != during


@pytest.mark.slow
@pytest.mark.parametrize("weighting", ["learned", "uniform"])
@settings(max_examples=8)
@given(
    steps=st.lists(STEPS, max_size=4),
    reports=st.lists(st.tuples(TEXTS, MIXTURES, FIELDS), min_size=2, max_size=4),
)
def test_cases_and_facts_each_add_up_to_the_margin(weighting, steps, reports):
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "s.db")) as store:
        site = Site(store, weighting=weighting).taught()
        site.run(case("only", "valve test", "startup", "expected"))
        for number, step in enumerate(steps):
            take(site, number, step)
        site.run(*(incident(str(n), 1, t, mode=m, fields=f) for n, (t, m, f) in enumerate(reports)))
        for number in range(len(reports)):
            for top in (0, 3):
                shown = site.explain(str(number), top=top).to_dict()
                best, second, *_ = sorted(shown["decision"]["scores"].values(), reverse=True)
                by_case = math.fsum(item["contribution"] for item in shown["cases"]) + shown["rest"]
                by_fact = math.fsum(item["contribution"] for item in shown["facts"])
                assert shown["reproduced"]
                assert [shown["margin"], by_case, by_fact] == pytest.approx(
                    [best - second] * 3, abs=1e-10
                )
                assert top or shown["rest"] == 0


def test_the_same_cases_give_the_same_fit_and_root(tmp_path):
    roots = set()
    for name in ("one.db", "other.db"):
        with Store.open(tmp_path / name) as store:
            roots.add(Site(store).taught().run(incident("i", 1)).made[0].ledger_root)
    assert len(roots) == 1
