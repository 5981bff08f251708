"""Every setting that affects a decision. Each decision records the one it was made under."""

from difflib import get_close_matches
from typing import Annotated, ClassVar, Literal, Self

import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    computed_field,
    model_validator,
)

from agent.errors import SituateError
from agent.hazards import HAZARD_TERMS
from agent.priorities import PriorityValues
from agent.values import Name, Scope
from agent.words import split_words

Strategy = Literal["cached", "transient", "fixed"]
Weighting = Literal["learned", "uniform"]

NEWEST_GUARDS = 2
NEWEST_RULINGS = 2


def _comma_separated(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _has_a_word(term: str) -> str:
    if not split_words(term):
        raise ValueError(f"{term!r} has no word in it")
    return term


def _is_name_and_value(rule: str) -> str:
    if not all(part.strip() for part in rule.partition("=")):
        raise ValueError(f"{rule!r} must look like priority=high")
    return rule


CommaSeparated = BeforeValidator(_comma_separated)
_Terms = Annotated[tuple[Annotated[str, AfterValidator(_has_a_word)], ...], CommaSeparated]


class Policy(BaseModel):
    model_config = ConfigDict(frozen=True)
    guards_faults: ClassVar[bool] = True
    """Situate's own incidents never go quiet. No setting changes that."""
    rulings_version: ClassVar[int] = NEWEST_RULINGS

    default_mode: Name = Field("routine", description="The mode where no change is in force.")
    quiet_labels: Annotated[tuple[Name, ...], CommaSeparated] = Field(
        ("expected",), description="The labels that need no attention."
    )
    miss_budget: float = Field(
        0.02,
        ge=0,
        lt=1,
        description="The share of what needs attention that may go quiet, in each mode.",
    )
    never_quiet_terms: _Terms = Field(
        HAZARD_TERMS,
        description="Replaces the built-in words and phrases that never go quiet.",
    )
    extra_never_quiet_terms: _Terms = Field(
        (), description="Your own words or phrases that never go quiet, besides the built-in ones."
    )
    dropped_never_quiet_terms: _Terms = Field(
        (), description="Built-in terms that are everyday words at your site, and may go quiet."
    )
    never_quiet_scopes: Annotated[tuple[Scope, ...], CommaSeparated] = Field(
        (), description="Scopes whose incidents never go quiet."
    )
    never_quiet_fields: Annotated[
        tuple[Annotated[str, AfterValidator(_is_name_and_value)], ...], CommaSeparated
    ] = Field((), description="Field values that never go quiet, such as priority=high.")
    priority_values: PriorityValues = Field(
        (), description='Your own codes for priorities, such as { "1" = "urgent", "2" = "high" }.'
    )
    strategy: Strategy = Field(
        "cached",
        description="cached keeps prototypes, transient rebuilds at a switch, fixed pools modes.",
    )
    weighting: Weighting = Field(
        "learned", description="learned fits each case's weight; uniform takes plain centroids."
    )
    shelve_max_hours: float = Field(
        168,
        gt=0,
        le=24 * 366,
        description="The longest shelving, and how soon a ruling with `despite` must end.",
    )
    guards: int = Field(
        NEWEST_GUARDS,
        ge=1,
        le=NEWEST_GUARDS,
        description="The version of the guards. Only a stored decision has an older one.",
    )

    @computed_field
    def rulings(self) -> int:
        """The version of the rules for rulings. It is recorded, and is no setting."""
        return self.rulings_version

    @model_validator(mode="after")
    def _drops_only_listed_terms(self) -> Self:
        """A misspelt term would be dropped from nothing, with no sign of why."""
        for term in self.dropped_never_quiet_terms:
            if split_words(term) not in map(split_words, self.never_quiet_terms):
                near = get_close_matches(term.lower(), self.never_quiet_terms)
                hint = f"; the nearest are {', '.join(near)}" if near else ""
                raise ValueError(f"dropped_never_quiet_terms: {term!r} is not in the list{hint}")
        return self

    def terms_in_force(self) -> list[str]:
        dropped = list(map(split_words, self.dropped_never_quiet_terms))
        kept = (term for term in self.never_quiet_terms if split_words(term) not in dropped)
        return [*kept, *self.extra_never_quiet_terms]

    @classmethod
    def from_stored(cls, body: str) -> "Policy":
        """Read the policy that a decision recorded. One that names no guards had version 1."""
        recorded = orjson.loads(body)
        if "guards" not in recorded:
            return _FirstPolicy.model_validate(recorded | {"guards": 1})
        for rules, newest in (("guards", NEWEST_GUARDS), ("rulings", NEWEST_RULINGS)):
            if (version := recorded.get(rules, 1)) > newest:
                raise SituateError(
                    f"this store uses version {version} of the {rules}: upgrade Situate"
                )
        return (cls if version > 1 else _SecondPolicy).model_validate(recorded)


class _SecondPolicy(Policy):
    """In release 1.1.0, only the readings in an alarm's text limited a ruling."""

    rulings_version = 1


class _FirstPolicy(_SecondPolicy):
    """Release 1.0.0 had no incidents of its own, so their field was like any other."""

    guards_faults = False
