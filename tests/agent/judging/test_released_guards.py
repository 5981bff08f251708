"""Each version of the guards says what it said when it was released. If this fails, mend the code.

The fit is written by hand, so that better learning changes nothing here.
"""

import hashlib
import random
from collections import Counter

import numpy as np
import pytest

from agent.errors import SituateError
from agent.judging import word_lists as wording
from agent.judging.judge import GUARD_VERSIONS, judge, objections
from agent.model.calibration import Calibration
from agent.model.fit import Fit, Recipe, Weights
from agent.model.model import Model
from agent.model.space import Space
from agent.policy import NEWEST_GUARDS, Policy
from tests.support.models import ENCODER, block
from tests.support.questions import RULES, case, question


def model_by_hand(chance, settings):
    rows = [case(entry, chance) for entry in range(600)]
    cases, policy = block(rows), Policy(**settings)
    weights = np.array([(label == "attention", label == "expected") for _, label, _ in rows], "i4")
    held_out = np.array([(0, chance.random() / 10) for _ in rows], "f4")
    fit = Fit(
        Recipe.of(ENCODER.spec, policy),
        ["attention", "expected"],
        Space(None, 0, cosine=True),
        6,
        [1, 1],
        Calibration([1, 1], [0, 0]),
        {"routine": 0.2, "shutdown": 0.9},
        Weights(cases.entries, weights, held_out),
    )
    model = Model(fit, ENCODER, policy)
    model.add([cases], fit.cases)
    return model


def findings(settings):
    chance = random.Random(1)
    model = model_by_hand(chance, settings)
    questions = [question(chance) for _ in range(1200)]
    verdicts = judge(model, questions)
    said = [
        (verdict.action, verdict.reason, verdict.novel, list(map(tuple, objections(model, one)[0])))
        for one, verdict in zip(questions, verdicts, strict=True)
    ]
    digest = hashlib.sha256(repr(said).encode()).hexdigest()[:16]
    return dict(Counter(verdict.reason for verdict in verdicts)), digest


@pytest.mark.parametrize(
    ("settings", "golden"),
    [
        (
            {"never_quiet_terms": "fire", "guards": 1},
            (
                {
                    "rule": 67,
                    "too_close": 444,
                    "label": 520,
                    "conflict": 78,
                    "novel": 51,
                    "warning_word": 15,
                    "no_cases": 25,
                },
                "bb3eff59528f96c7",
            ),
        ),
        (
            RULES | {"miss_budget": 0.2, "guards": 1},
            (
                {
                    "rule": 209,
                    "within_budget": 174,
                    "label": 520,
                    "too_close": 165,
                    "conflict": 78,
                    "novel": 18,
                    "warning_word": 11,
                    "no_cases": 25,
                },
                "390fd643119c974c",
            ),
        ),
        (
            RULES | {"miss_budget": 0.2, "guards": 2},
            (
                {
                    "rule": 209,
                    "within_budget": 140,
                    "label": 520,
                    "too_close": 111,
                    "novel": 117,
                    "conflict": 78,
                    "no_cases": 25,
                },
                "dd55732c6e8b6e96",
            ),
        ),
    ],
)
def test_every_verdict_and_objection_is_as_released(settings, golden):
    assert findings(settings) == golden


def test_the_word_lists_of_version_2_are_as_released():
    lists = [sorted(own) for own in (wording.FILLER, wording.ALARMING, wording._YES, wording._NO)]
    assert hashlib.sha256(repr(lists).encode()).hexdigest()[:16] == "6c392cfbe588f75e"


def test_a_stored_policy_that_names_no_guards_had_the_first():
    assert Policy.from_stored('{"miss_budget": 0.1}').guards == 1


def test_guards_from_a_later_release_ask_for_an_upgrade():
    with pytest.raises(SituateError, match="version 99 of the guards: upgrade"):
        Policy.from_stored('{"guards": 99}')


def test_every_version_that_a_policy_may_name_exists():
    assert sorted(GUARD_VERSIONS) == list(range(1, NEWEST_GUARDS + 1))
