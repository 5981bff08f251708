"""Settings of the HTTP server."""

from typing import Annotated

from pydantic import BaseModel, Field, SecretStr, field_validator
from pydantic_settings import NoDecode


class ServerSettings(BaseModel):
    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="The address that the server binds. Any but loopback needs tokens.",
    )
    port: int = Field(
        default=8000, ge=0, le=65535, description="The server's port; 0 takes a free one."
    )
    tokens: Annotated[tuple[SecretStr, ...], NoDecode] = Field(
        default=(),
        description="Who may use the server, each as NAME:ROLE:SECRET. "
        "The roles are read, send and operate.",
    )
    allowed_hosts: Annotated[tuple[str, ...], NoDecode] = Field(
        default=(), description="The host names, besides localhost, that the server answers to."
    )
    max_body_bytes: int = Field(
        default=8 * 1024 * 1024, ge=1, description="The largest request body that the server takes."
    )
    max_request_events: int = Field(
        default=10_000, ge=1, description="The most events that the server takes in one request."
    )

    @field_validator("tokens", "allowed_hosts", mode="before")
    @classmethod
    def _split_server_list(cls, value: object) -> object:
        if isinstance(value, str):
            return [part.strip() for part in value.split(",") if part.strip()]
        return value
