"""Mode rules: which of a signal's values mean which mode, and on what scope."""

import re
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from agent.canonical import digest
from agent.limits import NAME_CHARACTERS, PATH_CHARACTERS
from agent.values import Id, Name, Scalar, Scope, as_scope

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}", re.ASCII)
_NEEDLESS_DECIMALS = re.compile(r"(?<=\d)\.0+$")
RAISED, CLEARED = "raised", "cleared"
_YEAR_SECONDS = 366 * 24 * 3600


def shown(value: Scalar) -> str:
    """Return a value as text, the same whether it came as JSON or as a cell of a table.

    >>> shown(True), shown(3.0), shown(" 3.00"), shown("Stopped")
    ('true', '3', '3', 'Stopped')
    """
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    return _NEEDLESS_DECIMALS.sub("", text)[:NAME_CHARACTERS]


def is_same(one: str | None, other: str | None) -> bool:
    return one is not None and other is not None and one.casefold() == other.casefold()


class ModeRule(BaseModel):
    """A `{name}` in `signal` stands for one part of a path, which `scope` may use."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    signal: Id
    scope: Scope
    modes: dict[str, Name] = Field(min_length=1)
    settle_seconds: float = Field(default=0, ge=0, le=_YEAR_SECONDS)
    stale_seconds: float | None = Field(default=None, gt=0, le=_YEAR_SECONDS)

    alarm: Id | None = None
    key: Id | None = None

    @model_validator(mode="before")
    @classmethod
    def _reads_an_alarm(cls, given: Any) -> Any:
        """An alarm is read as the signal `asset/key`. It goes stale, in case its clear is lost."""
        if not isinstance(given, dict) or not (given.get("alarm") or given.get("key")):
            return given
        name = f"{given.get('alarm')}/{given.get('key')}"
        if not (given.get("alarm") and given.get("key")) or given.get("signal", name) != name:
            raise ValueError("a rule needs either signal, or else both alarm and key")
        if isinstance(given.get("modes"), dict) and set(given["modes"]) != {RAISED}:
            raise ValueError(f'modes: for an alarm, write {{ {RAISED} = "MODE" }}')
        return {"stale_seconds": 86_400, **given, "signal": name}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for key, text in (("signal", self.signal), ("scope", self.scope)):
            if {"{", "}"} & set(_PLACEHOLDER.sub("", text)):
                raise ValueError(f"{key}: braces must hold one plain name, as in {{unit}}")
        if "*" in self.signal:
            raise ValueError("signal: write a name such as {unit} in place of *")
        names = _PLACEHOLDER.findall(self.signal)
        if len(set(names)) < len(names):
            raise ValueError("signal: each name in braces may stand only once")
        if unknown := [name for name in _PLACEHOLDER.findall(self.scope) if name not in names]:
            raise ValueError(f"scope: {{{unknown[0]}}} is not in the signal {self.signal!r}")
        for value, mode in self.modes.items():
            if value.strip() == "*":
                raise ValueError("modes: name each value, since an unknown one must set no mode")
            if self.mode_of(shown(value)) != mode:
                raise ValueError(f"modes: {value!r} is given two modes; letter case is ignored")
        return self

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.model_dump(exclude={"alarm", "key"}))[:20]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts = enumerate(_PLACEHOLDER.split(self.signal))
        return re.compile("".join(f"(?P<{p}>[^/]+)" if n % 2 else re.escape(p) for n, p in parts))

    @cached_property
    def _by_value(self) -> dict[str, str]:
        return {shown(value).casefold(): mode for value, mode in self.modes.items()}

    @property
    def settle(self) -> timedelta:
        return timedelta(seconds=self.settle_seconds)

    @property
    def stale(self) -> timedelta | None:
        return timedelta(seconds=self.stale_seconds) if self.stale_seconds else None

    def mode_of(self, value: str) -> str | None:
        return self._by_value.get(value.casefold())

    def scope_for(self, name: str) -> str | None:
        """Return the scope that this rule sets from the named signal, if it reads that signal.

        >>> rule = ModeRule(signal="p1/{unit}/state", scope="p1/{unit}", modes={"0": "shutdown"})
        >>> rule.scope_for("p1/u2/state"), rule.scope_for("p1/u2/pump/state")
        ('p1/u2', None)
        """
        found = self._pattern.fullmatch(name)
        # A blank part would drop out of the path, and so widen the scope.
        if found is None or any(part.isspace() for part in found.groups()):
            return None
        scope = _PLACEHOLDER.sub(lambda placeholder: found[placeholder[1]], self.scope)
        return as_scope(scope) if len(scope) <= PATH_CHARACTERS else None

    def __str__(self) -> str:
        modes = ", ".join(f"{value} = {mode}" for value, mode in self.modes.items())
        settle = f"; settles in {self.settle_seconds:g} s" if self.settle_seconds else ""
        stale = f"; stale after {self.stale_seconds:g} s" if self.stale_seconds else ""
        return f"{self.signal} sets {self.scope or 'all assets'}: {modes}{settle}{stale}"


class ModeRules:
    def __init__(self, rules: Sequence[ModeRule] = ()) -> None:
        self.rules = tuple(rules)
        self.fingerprints = [rule.fingerprint for rule in rules]
        self.keys = {rule.key for rule in rules if rule.key}
        """The tags of the alarms that drive a rule."""
        self.reading = lru_cache(maxsize=16384)(self._reading)

    def _reading(self, name: str) -> dict[str, ModeRule]:
        """Return the rules that read a signal, by scope. Of two for one scope, the first stands."""
        found: dict[str, ModeRule] = {}
        for rule in self.rules:
            if (scope := rule.scope_for(name)) is not None:
                found.setdefault(scope, rule)
        return found
