import re
import stat
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from asyncua.crypto import cert_gen
from cryptography.hazmat.primitives.serialization import Encoding

from streams.sources.opcua import connection, trust
from streams.sources.opcua.access import Access, OpcUaError
from tests.support.commands import situate
from tests.support.opcua import PASSWORD, USER, exchange_certificates, make_certificate


def test_an_unknown_server_is_refused_with_the_command_that_trusts_it(plant, reading):
    Path("situate.toml").write_text(f'[[opcua]]\nname = "dcs"\nurl = "{plant.url}"\n')
    plant.alarm("Pump")
    reader = reading(security="encrypt")
    with pytest.raises(OpcUaError, match="is not trusted") as refusal:
        reader.until_open("Pump")
    assert not reader.readings
    command = str(refusal.value).partition("run: situate ")[2].split()
    assert command == ["opcua", "trust", "dcs", trust.fingerprint(plant.certificate)]
    assert "none was trusted" in situate(*command[:-1], "00" * 32, status=2).stderr
    situate(*command)
    if plant.kind == "node-opcua":
        with pytest.raises(OpcUaError, match="situate opcua certificate"):
            reader.until_open("Pump")
    shown = situate("opcua", "certificate").stdout
    plant.ask("trust", file=re.search("File +(.+)", shown)[1])
    reader.until_open("Pump")
    assert stat.S_IMODE(Path("opcua/own/key.pem").stat().st_mode) == 0o600


@pytest.mark.parametrize("security", ["encrypt", "sign", "none"])
def test_a_user_signs_in_under_each_kind_of_security(plant, reading, monkeypatch, security):
    exchange_certificates(plant)
    plant.alarm("Pump")
    monkeypatch.setenv("DCS_PASSWORD", PASSWORD)
    reading(security=security, username=USER, password_env="DCS_PASSWORD").until_open("Pump")


def test_a_wrong_password_is_named_as_the_cause_and_not_shown(plant, reading):
    exchange_certificates(plant)
    with pytest.raises(OpcUaError, match="check `username` and `password`") as refusal:
        reading(security="encrypt", username=USER, password="mistyped").until_open()
    assert "mistyped" not in str(refusal.value)


def test_no_password_goes_to_an_unknown_server_even_without_security(plant, reading):
    with pytest.raises(OpcUaError, match="is not trusted"):
        reading(security="none", username=USER, password=PASSWORD).until_open()


@pytest.mark.parametrize("plant", ["asyncua"], indirect=True)
def test_weaker_security_than_was_asked_for_is_never_taken(plant, reading, monkeypatch):
    exchange_certificates(plant)
    offered = connection.endpoints

    async def without_encryption(access):
        return [one for one in await offered(access) if one.SecurityMode.name != "SignAndEncrypt"]

    monkeypatch.setattr(connection, "endpoints", without_encryption)
    with pytest.raises(OpcUaError, match=r"It offers: none \(None\), sign \(Basic256Sha256\)"):
        reading(security="encrypt").until_open()


def test_a_certificate_that_the_site_issued_is_used(plant, reading):
    certificate, key = make_certificate("urn:site:situate")
    Path("site.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    Path("site.der").write_bytes(certificate.public_bytes(Encoding.DER))
    Path("site.key").write_bytes(cert_gen.dump_private_key_as_pem(key))
    trust.trust(Access(url=plant.url), plant.certificate)
    plant.ask("trust", file=str(Path("site.der").absolute()))
    plant.alarm("Pump")
    reading(security="encrypt", cert_file="site.pem", key_file="site.key").until_open("Pump")
    assert not Path("opcua/own").exists()
    with pytest.raises(OpcUaError, match="not an unencrypted private key"):
        reading(security="encrypt", cert_file="site.pem", key_file="site.der").until_open()


def test_trust_is_for_one_certificate_at_one_address_within_its_dates():
    access, now = Access(url="opc.tcp://127.0.0.1"), datetime.now(UTC) + timedelta(minutes=1)
    (trusted, _), (other, _) = make_certificate("urn:a"), make_certificate("urn:a")
    trust.trust(access, trusted)
    trust.check_trusted(access, trusted, "dcs", now)
    with pytest.raises(OpcUaError, match="has changed"):
        trust.check_trusted(access, other, "dcs", now)
    with pytest.raises(OpcUaError, match="is not trusted"):
        trust.check_trusted(Access(url="opc.tcp://127.0.0.1:4841"), trusted, "dcs", now)
    later = now + timedelta(days=40)
    with pytest.raises(OpcUaError, match="is valid only"):
        trust.check_trusted(access, trusted, "dcs", later)
    trust.check_trusted(access.model_copy(update={"accept_expired": True}), trusted, "dcs", later)
