from typing import Annotated

from pydantic import Field, SecretStr

from agent.policy import CommaSeparated
from situate.settings.group import SettingGroup


class ServerSettings(SettingGroup):
    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="The address that the server binds. Any but loopback needs tokens.",
    )
    port: int = Field(
        default=8000, ge=0, le=65535, description="The server's port; 0 takes a free one."
    )
    tokens: Annotated[tuple[SecretStr, ...], CommaSeparated] = Field(
        default=(),
        description="Who may use the server, each as NAME:ROLE:SECRET. "
        "The roles are read, send and operate.",
    )
    allowed_hosts: Annotated[tuple[str, ...], CommaSeparated] = Field(
        default=(), description="The host names, besides localhost, that the server answers to."
    )
    max_body_bytes: int = Field(
        default=8 * 1024 * 1024, ge=1, description="The largest request body that the server takes."
    )
    max_request_events: int = Field(
        default=10_000, ge=1, description="The most events that the server takes in one request."
    )
    max_alert_group_bytes: int = Field(
        default=32 * 1024 * 1024,
        ge=1,
        description="The largest notification that the server takes from Alertmanager.",
    )

    def server_url(self, port: int) -> str:
        """Return the address at which this machine reaches the server, if it has that port."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
