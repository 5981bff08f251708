"""Situate's own certificate, and the server certificates that a person has chosen to trust."""

import contextlib
import socket
import tempfile
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from asyncua.crypto import cert_gen
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA1, SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from streams.sources.opcua.access import Access, OpcUaError

_VALID_DAYS = 5 * 365


class Identity(NamedTuple):
    certificate: x509.Certificate
    cert_file: Path
    key_file: Path
    uri: str
    """A server refuses a client that does not call itself by the URI in its certificate."""


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(SHA256()).hex()


def thumbprint(certificate: x509.Certificate) -> str:
    """Return the hash by which most servers list the certificates that they have refused."""
    return certificate.fingerprint(SHA1()).hex()


def own_identity(access: Access) -> Identity:
    """Return the site's certificate or else Situate's own, which is made the first time."""
    own = access.certificates / "own"
    if access.cert_file is None and not own.exists():
        _make_identity(own)
    cert_file, key_file = (
        access.cert_file or own / "situate.der",
        access.key_file or own / "key.pem",
    )
    content = cert_file.read_bytes()
    is_pem = b"-----BEGIN" in content
    load = x509.load_pem_x509_certificate if is_pem else x509.load_der_x509_certificate
    try:
        certificate = load(content)
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        uri = names.get_values_for_type(x509.UniformResourceIdentifier)[0]
    except ValueError:
        raise OpcUaError(f"{cert_file} is not a certificate, as PEM or as DER") from None
    except (x509.ExtensionNotFound, IndexError):
        raise OpcUaError(f"{cert_file} has no URI among its alternative names") from None
    return Identity(certificate, cert_file, key_file, uri)


def _make_identity(folder: Path) -> None:
    host, key = socket.gethostname(), cert_gen.generate_private_key()
    certificate = cert_gen.generate_self_signed_app_certificate(
        key,
        f"Situate@{host}"[:64],
        {"organizationName": "Situate"},
        [x509.UniformResourceIdentifier(f"urn:{host}:situate"), x509.DNSName(host)],
        [ExtendedKeyUsageOID.CLIENT_AUTH, ExtendedKeyUsageOID.SERVER_AUTH],
        _VALID_DAYS,
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The pair appears at once, so that two sources starting together cannot mix their halves.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "own")
        made.mkdir()
        (made / "situate.der").write_bytes(certificate.public_bytes(Encoding.DER))
        (made / "key.pem").touch(0o600)
        (made / "key.pem").write_bytes(cert_gen.dump_private_key_as_pem(key))
        with contextlib.suppress(OSError):
            made.rename(folder)


def trusted_file(access: Access, certificate: x509.Certificate) -> Path:
    """Trust is for one host and port, so that no trusted server can pose as another."""
    address = urlsplit(access.url)
    server = f"{quote(str(address.hostname), safe='')}_{address.port}"
    return access.certificates / "trusted" / server / f"{fingerprint(certificate)}.der"


def trust(access: Access, certificate: x509.Certificate) -> Path:
    file = trusted_file(access, certificate)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(certificate.public_bytes(Encoding.DER))
    return file


def check_trusted(
    access: Access, certificate: x509.Certificate, called: str, now: datetime
) -> None:
    """`called` is what names the server in a command."""
    file = trusted_file(access, certificate)
    if not file.exists():
        what = "has changed" if any(file.parent.glob("*.der")) else "is not trusted"
        raise OpcUaError(
            f"the server's certificate {what}. Check this SHA-256 fingerprint on the server "
            f"itself, then run: situate opcua trust {called} {fingerprint(certificate)}"
        )
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if not (access.accept_expired or start <= now <= end):
        raise OpcUaError(
            f"the server's certificate is valid only from {start:%Y-%m-%d %H:%M}Z to "
            f"{end:%Y-%m-%d %H:%M}Z. Renew it, or set accept_expired = true"
        )
