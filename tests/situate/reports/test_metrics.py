import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from situate.reports.evaluation.metrics import TrialResult, calibration, interval, macro_f1, scores


def judged(truth, label, action="alert", confidence=1.0):
    return TrialResult(truth, "routine", label, action, "label", confidence)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    truths, labels = zip(*pairs, strict=True)
    expected = f1_score(truths, labels, average="macro", zero_division=0)
    assert macro_f1(truths, labels) == pytest.approx(expected)


@given(st.integers(0, 500), st.integers(1, 500))
def test_intervals_agree_with_scipy(count, more):
    expected = binomtest(count, count + more).proportion_ci(method="wilson")
    assert interval(count, count + more) == pytest.approx(tuple(expected), abs=1e-6)


def test_only_silence_is_a_miss_and_review_is_not_silence():
    figures = scores(
        [
            judged("attention", "expected", "quiet"),
            *[judged("attention", "expected", "review")] * 3,
            judged("expected", "expected", "quiet"),
            judged("expected", "expected", "review"),
        ],
        ["expected"],
    )
    assert (figures["missed"], figures["silenced"], figures["accuracy"]) == (1 / 4, 1 / 2, 2 / 6)


def test_a_share_of_nothing_is_not_zero():
    assert scores([judged("a", "a")], ["expected"])["silenced"] is None


def test_too_much_confidence_does_not_cancel_too_little():
    timid, bold = judged("a", "a", confidence=0.6), judged("a", "b", confidence=1.0)
    assert calibration([timid] * 3 + [bold])["calibration_error"] == pytest.approx(2.2 / 4)
