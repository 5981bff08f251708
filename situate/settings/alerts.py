"""Where alerts go, and how Alertmanager's alerts become incidents."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from agent.policy import CommaSeparated
from situate.settings.group import SettingGroup


def split_addresses(value: object) -> object:
    if isinstance(value, str):
        # Split only before a scheme or at the end, since an address may contain a comma.
        return [url.strip() for url in re.split(r",\s*(?=\w+://|$)", value) if url.strip()]
    return value


def _address(url: str) -> str:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        usable = parts.scheme in ("http", "https") and host and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        # The address is not shown, since it may hold a password.
        raise ValueError("must be an address such as http://localhost:9093")
    return url


def _secret_address(url: SecretStr) -> SecretStr:
    return SecretStr(_address(url.get_secret_value()))


def _label_name(name: str) -> str:
    if not re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]*", name):
        raise ValueError(f"{name!r} is not a label's name, which has only letters, digits and _")
    return name


Names = Annotated[tuple[str, ...], CommaSeparated]
Addresses = Annotated[
    tuple[Annotated[SecretStr, AfterValidator(_secret_address)], ...],
    BeforeValidator(split_addresses),
]


class AlertSettings(SettingGroup):
    alertmanager_urls: Addresses = Field(
        default=(),
        description="Alertmanagers that get `alert` and `review` decisions. List each peer.",
    )
    webhook_urls: Addresses = Field(
        default=(), description="Webhooks that get `alert` and `review` decisions."
    )
    defect_urls: Addresses = Field(
        default=(), description="Webhooks that are told as each defect opens, changes and closes."
    )
    public_url: Annotated[str, AfterValidator(_address)] = Field(
        default="http://127.0.0.1:8000",
        description="The console's address, for the link in each alert. If unset, the server's.",
    )
    alert_hold_seconds: float = Field(
        default=900,
        gt=0,
        le=7 * 86_400,
        description="How long a one-off incident's alert fires. Keep it over `group_interval`.",
    )
    alertmanager_asset_labels: Names = Field(
        default=("site", "plant", "unit", "asset|instance"),
        min_length=1,
        description="Labels that make an alert's asset path. `a|b` takes the first that is there.",
    )
    alertmanager_text: Names = Field(
        default=("alertname", "summary", "description"),
        min_length=1,
        description="Annotations or labels that make an alert's text.",
    )
    alertmanager_pass_labels: Annotated[
        tuple[Annotated[str, AfterValidator(_label_name)], ...], CommaSeparated
    ] = Field(default=(), description="An incident's labels or fields that its page passes on.")
    alertmanager_stale_hours: float = Field(
        default=5,
        gt=0,
        le=24 * 365,
        description="Hours until an unrepeated alert is stale. Keep it over `repeat_interval`.",
    )
