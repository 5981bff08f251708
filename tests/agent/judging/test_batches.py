"""A batch must come to what its reports do alone."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.encoding.lexical import word_uses
from agent.judging.guards import PRECEDENCE
from agent.judging.judge import judge
from agent.judging.never_quiet import rules_of
from agent.words import END, split_words
from tests.support.models import learned
from tests.support.questions import RULES, case, question


@pytest.mark.parametrize(("seed", "guards"), [(0, 1), (1, 2)])
@pytest.mark.parametrize("settings", [{}, RULES, RULES | {"strategy": "fixed"}])
def test_a_batch_gets_the_verdicts_of_its_reports_alone(settings, seed, guards):
    chance = random.Random(seed)
    cases = [case(entry, chance) for entry in range(1000)]
    model = learned([*cases, ("shutdown", "attention", "seized")], guards=guards, **settings)
    questions = [question(chance) for _ in range(1200)]
    alone = [judge(model, [one])[0] for one in questions]
    assert judge(model, questions) == alone
    assert {verdict.reason for verdict in alone} == set(PRECEDENCE)
    certain = [row for row, one in enumerate(questions) if isinstance(one.mode, str)][:300]
    assert judge(model, [questions[row] for row in certain]) == [alone[row] for row in certain]


@given(st.lists(st.text() | st.text(f"ab 1\0{END}") | st.text("ab-1\n\x1c"), max_size=70))
def test_texts_split_together_as_they_do_alone(texts):
    words, numbers, rows = word_uses(texts)
    found = [[words[number] for number in numbers[rows == row]] for row in range(len(texts))]
    assert found == list(map(split_words, texts))


@pytest.mark.parametrize("guards", [1, 2])
def test_a_verdict_says_whether_a_rule_applies_whatever_its_reason(guards):
    chance = random.Random(2)
    model = learned([case(entry, chance) for entry in range(500)], guards=guards, **RULES)
    questions = [question(chance) for _ in range(500)]
    verdicts, rules = judge(model, questions), rules_of(model.policy)
    for one, verdict in zip(questions, verdicts, strict=True):
        assert verdict.meets_a_rule == bool(rules.broken_by(one, one.asset))
    assert {"label", "rule"} <= {verdict.reason for verdict in verdicts if verdict.meets_a_rule}


def test_what_the_guards_remember_of_words_ends_when_the_cases_change():
    chance = random.Random(3)
    cases = [case(entry, chance) for entry in range(300)]
    questions = [question(chance) for _ in range(500)]
    used, fresh = learned(cases), learned(cases)
    before = judge(used, questions)
    for model in (used, fresh):
        model.remove(np.arange(20, 300))
    assert judge(used, questions) == judge(fresh, questions) != before
