import json
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from agent.modes.signal_rules import ModeRule
from situate.settings.group import SettingGroup


def _as_list(given: object) -> object:
    if isinstance(given, dict):
        raise ValueError("write each rule under [[mode_rules]], with two pairs of brackets")
    try:
        return json.loads(given) if isinstance(given, str) else given
    except json.JSONDecodeError:
        raise ValueError("in a variable, the rules must be a JSON list of objects") from None


def _each_once(rules: tuple[ModeRule, ...]) -> tuple[ModeRule, ...]:
    seen = set()
    for rule in rules:
        if (rule.signal, rule.scope) in seen:
            raise ValueError(f"two rules set {rule.scope!r} from {rule.signal!r}; join their modes")
        seen.add((rule.signal, rule.scope))
    return rules


class ModeRuleSettings(SettingGroup):
    mode_rules: Annotated[
        tuple[ModeRule, ...], BeforeValidator(_as_list), AfterValidator(_each_once)
    ] = Field(
        default=(), description="Which values of which signals set modes: docs/guides/signals.md."
    )
