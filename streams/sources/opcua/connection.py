"""Open a session with a server, as securely as the settings ask, and say why if that fails."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from asyncua import Client, ua
from asyncua.crypto import security_policies as policies
from asyncua.crypto.uacrypto import CertProperties, der_from_x509
from cryptography import x509

from streams.sources.opcua import trust
from streams.sources.opcua.access import Access, OpcUaError

# It logs a traceback for each failure that it also raises, and Situate reports those itself.
logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)

_MODES = {
    "encrypt": ua.MessageSecurityMode.SignAndEncrypt,
    "sign": ua.MessageSecurityMode.Sign,
    "none": ua.MessageSecurityMode.None_,
}
# The strongest is first. The standard has withdrawn the two that rest on SHA-1.
_POLICIES: dict[str, type[policies.SecurityPolicy]] = {
    policy.URI: policy
    for policy in (
        policies.SecurityPolicyAes256Sha256RsaPss,
        policies.SecurityPolicyBasic256Sha256,
        policies.SecurityPolicyAes128Sha256RsaOaep,
        policies.SecurityPolicyNone,
    )
}
_TRUST_SITUATE = "it may not trust Situate, whose certificate `situate opcua certificate` shows"
_SIGN_IN = "check `username` and `password`"
_ADVICE = {
    "BadSecurityChecksFailed": _TRUST_SITUATE,
    "BadCertificateUntrusted": _TRUST_SITUATE,
    "BadUserAccessDenied": _SIGN_IN,
    "BadIdentityTokenInvalid": _SIGN_IN,
    "BadIdentityTokenRejected": _SIGN_IN,
}
# A controller allows few sessions, so that of a killed process must not last long.
_SESSION_SECONDS = 60
_GOODBYE_SECONDS = 2


class _Client(Client):  # type: ignore[misc]
    def __init__(self, access: Access) -> None:
        seconds = access.timeout_seconds
        super().__init__(access.url, timeout=seconds, watchdog_intervall=seconds)
        self.name = self.description = "Situate"
        self.application_uri = self.product_uri = "urn:situate"
        self.session_timeout = int(1000 * max(_SESSION_SECONDS, 2 * seconds))
        self.trusted: bytes | None = None

    def server_policy(self, token_type: ua.UserTokenType) -> ua.UserTokenPolicy:
        """The library asks this just before it sends a password, which it would send bare."""
        policy = super().server_policy(token_type)
        if (
            token_type == ua.UserTokenType.UserName
            and self.security_policy.Mode != _MODES["encrypt"]
        ):
            is_bare = policy.SecurityPolicyUri in (None, "", policies.SecurityPolicyNone.URI)
            if is_bare or self.security_policy.peer_certificate != self.trusted:
                raise OpcUaError('the password would not be protected; use security = "encrypt"')
        return policy


@contextmanager
def explained(access: Access) -> Iterator[None]:
    """Turn what the library and the network raise into one line that a person can act on."""
    try:
        yield
    except ua.UaStatusCodeError as error:
        status = ua.StatusCode(error.code)
        advice = _ADVICE.get(status.name, status.doc.rstrip("."))
        raise OpcUaError(f"{access.url} answered {status.name}: {advice}") from None
    except TimeoutError:
        seconds = access.timeout_seconds
        raise OpcUaError(f"{access.url} did not answer within {seconds:g} seconds") from None
    except ConnectionRefusedError:
        raise OpcUaError(f"{access.url} refused the connection") from None
    except OSError as error:
        raise OpcUaError(f"{error.filename or access.url}: {error.strerror or error}") from None
    except ua.UaError as error:
        raise OpcUaError(f"{access.url}: {error}") from None


async def endpoints(access: Access) -> list[ua.EndpointDescription]:
    with explained(access):
        found = await _Client(access).connect_and_get_server_endpoints()
    return [each for each in found if str(each.EndpointUrl).startswith("opc.tcp")]


async def _choose_endpoint(access: Access) -> ua.EndpointDescription:
    """Choose the strongest endpoint of the mode asked for. A weaker mode is never taken."""
    offered = {(one.SecurityMode, one.SecurityPolicyUri): one for one in await endpoints(access)}
    for uri in _POLICIES:
        is_sound = (uri == policies.SecurityPolicyNone.URI) == (access.security == "none")
        if is_sound and (endpoint := offered.get((_MODES[access.security], uri))):
            return endpoint
    names = {mode: name for name, mode in _MODES.items()}
    listed = sorted(f"{names.get(mode)} ({str(uri).rpartition('#')[2]})" for mode, uri in offered)
    raise OpcUaError(
        f'{access.url} offers nothing that Situate can use for security = "{access.security}". '
        f"It offers: {', '.join(listed) or 'nothing'}"
    )


def certificate_of(endpoint: ua.EndpointDescription) -> x509.Certificate:
    chain = endpoint.ServerCertificate or b""
    try:
        # The issuers may follow the server's own certificate, whose length is in its header.
        return x509.load_der_x509_certificate(chain[: 4 + int.from_bytes(chain[2:4])])
    except ValueError:
        raise OpcUaError("the server gave no certificate that can be read") from None


@asynccontextmanager
async def session(access: Access, called: str) -> AsyncIterator[Client]:
    """`called` is what names the server in a command, for the advice in an error."""
    client = await _prepare(access, called)
    with explained(access):
        try:
            await _connect(client, access)
            yield client
        finally:
            await _disconnect(client)


async def _connect(client: _Client, access: Access) -> None:
    try:
        await client.connect()
    except ConnectionError:
        if access.security == "none":
            raise
        # It has just listed its endpoints, and some servers give a stranger no reason.
        raise OpcUaError(f"{access.url} closed the connection: {_TRUST_SITUATE}") from None


async def _disconnect(client: _Client) -> None:
    """A server that has hung must not hold up the news that it has."""
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(_GOODBYE_SECONDS):
                await client.disconnect()
    finally:
        client.disconnect_socket()


async def _prepare(access: Access, called: str) -> _Client:
    client, endpoint = _Client(access), await _choose_endpoint(access)
    wanted = ua.UserTokenType.UserName if access.username else ua.UserTokenType.Anonymous
    if wanted not in {token.TokenType for token in endpoint.UserIdentityTokens or ()}:
        problem = "takes no user names" if access.username else "needs `username` and `password`"
        raise OpcUaError(f"{access.url} {problem}")
    if access.security != "none" or access.username:
        certificate = certificate_of(endpoint)
        trust.check_trusted(access, certificate, called, datetime.now(UTC))
        client.trusted = der_from_x509(certificate)
    if access.security != "none":
        await _secure(client, access, endpoint)
    if access.username:
        client.set_user(access.username)
        client.set_password(access.password.get_secret_value() if access.password else "")
    return client


async def _secure(client: _Client, access: Access, endpoint: ua.EndpointDescription) -> None:
    with explained(access):
        own = trust.own_identity(access)
        client.application_uri = own.uri
        try:
            await client.set_security(
                _POLICIES[str(endpoint.SecurityPolicyUri)],
                der_from_x509(own.certificate),
                _private_key(own.key_file),
                server_certificate=client.trusted,
                mode=endpoint.SecurityMode,
            )
        except (ValueError, TypeError):
            raise OpcUaError(f"{own.key_file} is not an unencrypted private key") from None


def _private_key(file: Path) -> CertProperties:
    """The library would go by the file's suffix, and a PEM key is often called `.key`."""
    content = file.read_bytes()
    return CertProperties(content, "pem" if b"-----BEGIN" in content else "der")
