"""The `never_quiet` guard: a site's own rules, which outrank the cases."""

from functools import lru_cache

from agent.faults import FAULT_FIELD, FAULT_RULE
from agent.judging.terms import TermFinder
from agent.judging.word_lists import says_yes
from agent.policy import Policy
from agent.reports import Report
from agent.scopes import covers
from agent.values import Fields, Scalar, as_role
from agent.words import split_words


class Rules:
    """The rules as version 1 of the guards reads them: whole words, in the text and in values."""

    def __init__(self, policy: Policy) -> None:
        self._scopes, self._guards_faults = policy.never_quiet_scopes, policy.guards_faults
        self._fields: dict[tuple[str, str], str] = {}
        for rule in policy.never_quiet_fields:
            name, _, value = rule.partition("=")
            self._fields[as_role(name), _plain(value)] = rule
        self._stems: dict[str, str] = {}
        self._by_first_word: dict[str, dict[str, str]] = {}
        for term in policy.terms_in_force():
            words, is_stem = split_words(term), term.rstrip().endswith("*")
            lone_stem = is_stem and len(words) == 1
            patterns = self._stems if lone_stem else self._by_first_word.setdefault(words[0], {})
            patterns[f" {' '.join(words)}{'' if is_stem else ' '}"] = term
        self._first_words = frozenset(self._by_first_word)
        # Cache the result, since texts and values recur.
        self._term_in_value = lru_cache(2**10)(lambda value: self._term_in(split_words(value)))

    def broken_by(self, report: Report, asset: str) -> str | None:
        """Describe the rule that keeps this report from going quiet, or return None."""
        if term := self._term_in_value(report.text):
            return f'the term "{term}"'
        return self._broken_by_asset(asset) or self._broken_by_fields(report.fields)

    def term_in(self, name: str) -> str | None:
        return self._term_in_value(name)

    def _broken_by_asset(self, asset: str) -> str | None:
        for scope in self._scopes:
            if covers(scope, asset):
                return f'the scope "{scope}"'
        return None

    def _broken_by_fields(self, fields: Fields) -> str | None:
        if FAULT_FIELD in fields and self._guards_faults:
            return FAULT_RULE
        for name, values in fields.items():
            for value in values if isinstance(values, list) else (values,):
                if self._fields and (rule := self._fields.get((as_role(name), _plain(value)))):
                    return f'the field value "{rule}"'
                if isinstance(value, str) and (term := self._term_in_value(value)):
                    return f'the term "{term}"'
        return None

    def _term_in(self, words: list[str]) -> str | None:
        if not self._stems and self._first_words.isdisjoint(words):
            return None
        text = f" {' '.join(words)} "
        for patterns in (*filter(None, map(self._by_first_word.get, words)), self._stems):
            for pattern, term in patterns.items():
                if pattern in text:
                    return term
        return None


class RulesV2(Rules):
    """Version 2 also finds a term that is run together with others, or names a raised flag."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._terms = TermFinder(policy.terms_in_force())
        self._term_in_value = lru_cache(2**12)(self._terms.find)

    def broken_by(self, report: Report, asset: str) -> str | None:
        if term := self._term_in_value(report.text):
            return f'the term "{term}"'
        for name, values in report.fields.items():
            listed = values if isinstance(values, list) else (values,)
            if any(map(says_yes, listed)) and (term := self.term_in(name)):
                return f'the term "{term}" in the field "{name}"'
        return self._broken_by_asset(asset) or self._broken_by_fields(report.fields)


@lru_cache(maxsize=64)
def rules_of(policy: Policy) -> Rules:
    return Rules(policy) if policy.guards == 1 else RulesV2(policy)


def _plain(value: Scalar) -> str:
    """Normalise a value, so that 1, 1.0 and "1" match, as do "High" and "high"."""
    text = str(value).strip().casefold()
    try:
        return repr(float(text))
    except ValueError:
        return text
