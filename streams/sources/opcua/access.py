"""Where a server is, and how Situate proves itself to it."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr, model_validator

from agent.errors import SituateError

_STANDARD_PORT = 4840


class OpcUaError(SituateError):
    """A server cannot be used, for the reason in the message."""


def _address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme == "opc.tcp" and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # The address is not shown, since it may hold a password.
    if not usable or not url.isprintable():
        raise ValueError("must be an address such as opc.tcp://dcs.example:4840")
    if "@" in parts.netloc:
        raise ValueError("must hold no user or password; set `username` and `password`")
    if parts.port:
        return url
    return parts._replace(netloc=f"{parts.netloc.rstrip(':')}:{_STANDARD_PORT}").geturl()


class Access(BaseModel):
    url: Annotated[str, AfterValidator(_address)] = Field(description="The server's address.")
    security: Literal["encrypt", "sign", "none"] = Field(
        default="encrypt", description="Sign and encrypt messages, only sign them, or neither."
    )
    username: str | None = Field(default=None, min_length=1, description="If unset, anonymous.")
    password: SecretStr | None = Field(default=None, description="The user's password.")
    certificates: Path = Field(
        default=Path("opcua"),
        description="The folder for Situate's own certificate, and those that it trusts.",
    )
    cert_file: Path | None = Field(
        default=None, description="A certificate that your site issued, in place of Situate's own."
    )
    key_file: Path | None = Field(default=None, description="Its unencrypted private key.")
    accept_expired: bool = Field(
        default=False, description="Go on using a trusted server certificate outside its dates."
    )
    timeout_seconds: float = Field(
        default=15, ge=1, le=600, description="How long the server may take to answer."
    )

    @model_validator(mode="after")
    def _has_both_files(self) -> Self:
        if (self.cert_file is None) != (self.key_file is None):
            raise ValueError("cert_file and key_file go together")
        return self
