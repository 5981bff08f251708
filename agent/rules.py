"""The `never_quiet` guard: a site's own rules, which outrank the cases."""

from functools import lru_cache

from agent.encoders import Report
from agent.policy import Policy
from agent.scopes import covers
from agent.values import Scalar, as_role
from agent.words import split_words


class Rules:
    def __init__(self, policy: Policy) -> None:
        self._scopes = policy.never_quiet_scopes
        self._fields: dict[tuple[str, str], str] = {}
        for rule in policy.never_quiet_fields:
            name, _, value = rule.partition("=")
            self._fields[as_role(name), _plain(value)] = rule
        self._terms: dict[str, str] = {}
        for term in policy.never_quiet_terms:
            ending = "" if term.rstrip().endswith("*") else " "
            self._terms[f" {' '.join(split_words(term))}{ending}"] = term
        self._first_words = {pattern.split()[0] for pattern in self._terms}
        self._stems = any(not pattern.endswith(" ") for pattern in self._terms)
        # Field values recur far more than texts do.
        self._term_in_value = lru_cache(2**10)(lambda value: self._term_in(split_words(value)))

    def broken_by(self, report: Report, asset: str, words: list[str]) -> str | None:
        """The rule that keeps this report from going quiet, in words."""
        if term := self._term_in(words):
            return f'the term "{term}"'
        for scope in self._scopes:
            if covers(scope, asset):
                return f'the scope "{scope}"'
        for name, values in report.fields.items():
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
        return next((term for pattern, term in self._terms.items() if pattern in text), None)


def _plain(value: Scalar) -> str:
    """One form for 1, 1.0 and "1", and for "High" and "high"."""
    text = str(value).strip().casefold()
    try:
        return repr(float(text))
    except ValueError:
        return text
