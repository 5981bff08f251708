"""Apprise, against a real mail server and an HTTP receiver on loopback."""

import socket
from contextlib import suppress

import pytest
from apprise import Apprise
from apprise.plugins.slack import NotifySlack

from agent.errors import SituateError
from agent.messages.writing import Writer
from streams.delivery.channels import Refused, Unreachable
from streams.delivery.services import AppriseService
from tests.agent.messages.test_wording import CONSOLE, item, letter
from tests.support.logs import whole_log
from tests.support.mail import mail_server

HOSTILE = (
    "Überdruck <b>high</b> @all\r\nBcc: thief@other.example\r\n\r\n[fix](https://other.example)"
)


def address(receiver, scheme="json", path="/hook"):
    return receiver.url.replace("http", scheme) + path


def send(url, *items):
    service = AppriseService("test", url)
    service.send(written := letter(*items, writer=Writer(CONSOLE, fits=service.fits)))
    return written


def test_a_mail_is_plain_text_and_incident_text_adds_no_header_or_recipient():
    with mail_server() as mailbox:
        written = send(mailbox.url, item(1, text=HOSTILE))
    [mail] = mailbox.taken
    assert (mailbox.recipients, mail["Bcc"]) == (["shift@plant.example"], None)
    assert (mail["Subject"], mail.get_content_type()) == (written.title, "text/plain")
    assert mail.get_content().splitlines() == written.body.splitlines()
    assert written.title.startswith("ALERT east/pump1: Überdruck")


def test_a_mail_servers_refusal_is_named():
    with mail_server() as mailbox:
        mailbox.answer = "451 try later"
        with pytest.raises(Unreachable, match="the mail server answered 451"):
            send(mailbox.url, item(1))


@pytest.mark.parametrize(
    ("scheme", "path", "key"),
    [
        ("json", "/hook", "message"),
        ("ntfy", "/plant?mode=private", "message"),
        ("gotify", "/token", "message"),
        ("mmost", "/3ccdd113474722377935511fc85d3dd4", "text"),
    ],
)
def test_a_flood_arrives_whole_in_one_request(receiver, scheme, path, key):
    flood = (item(n, f"scope{n}/{'泵' * 70}", HOSTILE + "泵" * 200) for n in range(1, 200))
    written = send(address(receiver, scheme, path), *flood)
    [taken] = receiver.taken
    assert taken[key].endswith(written.body)
    assert written.body.endswith(f" more\n\n{CONSOLE}#/alarms")
    assert not set("<@[") & set(taken[key])


def test_slack_gets_the_title_as_the_text_that_a_phone_shows(receiver, monkeypatch):
    monkeypatch.setattr(NotifySlack, "webhook_url", receiver.url)
    with suppress(Unreachable):  # Apprise wants Slack's own answer, "ok".
        send(f"slack://T{'A' * 8}/B{'A' * 8}/{'a' * 24}", item(1))
    assert receiver.taken[0]["text"] == "ALERT east/pump1: offline"


def test_teams_gets_a_link_and_line_breaks_in_its_own_markdown():
    teams = AppriseService("test", "workflow://localhost:443/abcd/efgh")
    card = teams._plugin.gen_payload(teams._body(letter(item(1))))["attachments"][0]["content"]
    assert card["body"][-1]["text"].endswith(f"open.\n\n[Open in Situate]({CONSOLE}#/alarms/1)")


def test_a_text_message_has_the_worst_alarm_the_count_and_the_link_in_160_bytes():
    sms = AppriseService("sms", f"twilio://AC{'a' * 32}:{'b' * 32}@15555550100/15555550101")
    flood = (item(n, text="seal spraying oil " * 9) for n in range(1, 41))
    title, body, *_ = letter(*flood, writer=Writer(CONSOLE, fits=sms.fits))
    assert len(f"{title}\r\n{body}".encode()) <= 160
    assert title.startswith("ALERT east/pump1: seal spraying oil")
    assert title.endswith("(and 39 more)")
    assert body.endswith("#/alarms/1")


@pytest.mark.parametrize(("status", "failure"), [(400, Refused), (503, Unreachable)])
def test_a_failure_is_named_without_the_address(receiver, status, failure):
    receiver.status = lambda body: status
    url = address(receiver, path="/s3cret?optional=yes").replace("//", "//ana:s3cret@")
    with whole_log() as log, pytest.raises(failure, match=f"^it answered {status}$"):
        send(url, item(1, text="timed out error=418"))
    assert "s3cret" not in log.getvalue()


def test_a_refused_connection_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        service = AppriseService("test", f"json://127.0.0.1:{deaf.getsockname()[1]}/hook")
        with pytest.raises(Unreachable, match="the connection was refused"):
            service.send(Writer(CONSOLE).trial())


def test_an_address_that_apprise_cannot_use_is_refused_without_being_shown(capsys):
    with whole_log() as log, pytest.raises(SituateError, match="Apprise cannot use") as refusal:
        AppriseService("test", "pigeon://s3cret")
    assert "s3cret" not in f"{refusal.value}{log.getvalue()}{capsys.readouterr()}"


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
@pytest.mark.parametrize(("scheme", "path"), [("json", "/hook"), ("ntfy", "/plant")])
def test_a_message_that_meets_a_redirect_has_not_been_sent(receiver, status, scheme, path):
    receiver.status, receiver.get = lambda body: status, lambda path: (200, b"{}")
    receiver.headers = {"Location": f"{receiver.url}/sign-in"}
    with pytest.raises(Unreachable, match=f"it answered {status}: the address redirects"):
        send(address(receiver, scheme, path), item(1))
    assert len(receiver.requests) == 1


@pytest.mark.parametrize(
    "rest", ["s3cret:8443", "s3cret:8443/", "s3cret", "s3cret:8443?to=plant", "s3cret.example"]
)
def test_an_ntfy_address_that_would_lead_to_the_public_service_is_refused(rest):
    # These addresses are only parsed. Nothing may ever be sent to them.
    assert Apprise.instantiate(f"ntfys://{rest}").mode == "cloud"
    with pytest.raises(SituateError, match="needs a server and a topic") as refusal:
        AppriseService("test", f"ntfys://{rest}")
    assert "s3cret" not in str(refusal.value)


def test_an_ntfy_address_needs_a_topic_and_may_name_the_public_service():
    with pytest.raises(SituateError, match="needs a server and a topic"):
        AppriseService("test", "ntfys://ana:pw@host:8443")
    for rest, host in {"host:8443/a": "host", "ntfy.sh/a": "ntfy.sh", "a?mode=cloud": None}.items():
        parsed = AppriseService("test", f"ntfys://{rest}")._plugin
        assert (parsed.host or None, parsed.topics) == (host, ["a"])
