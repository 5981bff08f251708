"""What a search asks, and what it answers."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from agent.errors import SituateError
from agent.naming import shown_tag
from agent.plain import Flat, Public
from agent.priorities import Priority
from agent.priority_choice import ANY_PRIORITY, PriorityChoice
from agent.reports import PlainReport
from agent.values import Fields, as_role, clean

MAX_HITS = 1_000
MAX_TERMS = 16
MAX_PHRASE_CHARACTERS = 2_000

Method = Literal["meaning", "words"]
HitType = Literal["case", "incident", "note"]
HIT_TYPES: tuple[HitType, ...] = get_args(HitType)


def parse_role(text: str) -> tuple[str, str]:
    """
    >>> parse_role("Symptom = oil mist")
    ('symptom', 'oil mist')
    """
    role, _, phrase = text.partition("=")
    if not role.strip() or not phrase.strip():
        raise SituateError(f'{text[:60]!r} is not a role and a phrase, as in symptom="oil mist"')
    return as_role(role), phrase.strip()


class Term(NamedTuple):
    """One phrase of a query. With no role, it may match any fact."""

    role: str | None
    phrase: str
    sign: int

    def __str__(self) -> str:
        bound = f"{self.role}={self.phrase}" if self.role else self.phrase
        return bound if self.sign > 0 else f"not {bound}"


@dataclass(frozen=True)
class Query:
    phrase: str = ""
    roles: tuple[tuple[str, str], ...] = ()
    without: tuple[str, ...] = ()
    mode: str | None = None
    label: str | None = None
    asset: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    limit: int = 10
    by_words: bool = False
    types: tuple[HitType, ...] = HIT_TYPES
    choice: PriorityChoice = ANY_PRIORITY

    def __post_init__(self) -> None:
        terms = self.terms()
        if not any(term.sign > 0 for term in terms):
            raise SituateError("give a phrase to search for, or a role and a phrase")
        if len(terms) > MAX_TERMS:
            raise SituateError(f"a search has at most {MAX_TERMS} phrases; this has {len(terms)}")
        if any(len(term.phrase) > MAX_PHRASE_CHARACTERS for term in terms):
            raise SituateError(f"a phrase has at most {MAX_PHRASE_CHARACTERS:,} characters")
        if not 1 <= self.limit <= MAX_HITS:
            raise SituateError(f"the limit must be from 1 to {MAX_HITS:,}")
        if not self.types or not set(self.types) <= set(HIT_TYPES):
            raise SituateError(f"the types to search are one or more of {', '.join(HIT_TYPES)}")
        if self.since and self.until and self.until <= self.since:
            raise SituateError("until must be later than since")

    def terms(self) -> list[Term]:
        """Return a term for each phrase that is not blank, the wanted ones first."""
        terms = [Term(None, self.phrase, 1)]
        terms += [Term(as_role(role), phrase, 1) for role, phrase in self.roles]
        terms += [
            Term(*parse_role(text), -1) if "=" in text else Term(None, text, -1)
            for text in self.without
        ]
        return [
            Term(role and clean(role), clean(phrase.strip()), sign)
            for role, phrase, sign in terms
            if phrase.strip()
        ]


class Searchable(NamedTuple):
    """A case, an incident or a note. `mode` and `label` are empty where it has none."""

    id: str
    time: datetime
    asset: str
    mode: str
    label: str
    text: str
    fields: Fields
    type: HitType = "case"
    kind: str | None = None
    by: str | None = None
    key: str | None = None
    priority: Priority | None = None  # Only an incident has one.

    @property
    def report(self) -> PlainReport:
        """What is searched. In a log that has codes and no texts, the tag is all there is."""
        tag = shown_tag(self.asset, self.key, self.text)
        return PlainReport(self.text, {"tag": tag, **self.fields} if tag else self.fields)

    @property
    def sameness(self) -> Hashable:
        """What its repeats share, so that they make one hit. Every case is a hit of its own."""
        if self.type == "note":
            return self.text, str(self.fields.get("about"))
        return self.kind


class Match(NamedTuple):
    """The fact of a case that came closest to one term, and what it added to the score."""

    role: str
    value: str
    query: str
    contribution: float


@dataclass(frozen=True)
class Hit(Public):
    """Something relevant. The contributions of its facts add up to its score."""

    case: Flat[Searchable]
    score: float
    method: Method
    facts: tuple[Match, ...]
    count: int = 1
    """How many it stands for: the incidents of its kind, or the notes with the same words."""


@dataclass(frozen=True)
class Results(Public):
    """Hits, best first. `note` says why there are none, or why the method is `words`."""

    method: Method
    hits: tuple[Hit, ...]
    note: str | None = None
    total: int = 0
    """How many hits there are. The query's limit may have left some out of `hits`."""
