"""Send a message to one of the services that Apprise knows, and keep its address secret."""

import json
import logging
import re
from typing import Any
from urllib.parse import parse_qs

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType
from apprise.conversion import convert_between
from apprise.plugins.ntfy import NotifyNtfy, NtfyMode
from apprise.plugins.slack import NotifySlack
from apprise.plugins.workflows import NotifyWorkflows

from agent.episodes.episode import Rank
from agent.errors import SituateError
from agent.messages.writing import OutgoingMessage
from streams.delivery.channels import Refused, Unreachable

_TIMEOUT_SECONDS = 10
_LINK = re.compile(r"^https?://\S+$", re.MULTILINE)
_TITLE_JOINT = 16  # The most that Apprise adds when it puts the title into the body.
# A phone needs no more than this, and ntfy turns anything longer into an attachment.
_MOST_BYTES, _MOST_AS_JSON = 4000, 7500
_TYPES = {Rank.QUIET: NotifyType.INFO, Rank.REVIEW: NotifyType.WARNING}

# Apprise says why it failed only in its log, which also holds addresses. So the log goes nowhere,
# and nothing is taken from it but a status code or one of these causes.
_CAUSES = {
    r"error=(30[12378])\b": "it answered {}: the address redirects; set the final address instead",
    r"error=([1-5]\d\d)(?:\d\d)?\b": "it answered {}",  # ntfy adds two digits of its own.
    r"\(([45]\d\d), b['\"]": "the mail server answered {}",
    r"CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted",
    r"\[SSL|STARTTLS": "no secure connection could be made",
    r"Connection refused": "no answer: the connection was refused",
    r"Name or service not known|name resolution": "no answer: its host name is not known",
    r"timed out": "no answer in time",
    r"(?i)connection error": "no answer",
}
_ABOUT_CONTENT = ("400", "413", "422", "552", "554")


def _keep_addresses_out_of_logs() -> None:
    own = logging.getLogger("apprise")
    own.propagate = False
    own.setLevel(logging.DEBUG)
    for name in ("urllib3", "requests_oauthlib", "oauthlib"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


class AppriseService:
    def __init__(self, name: str, url: str) -> None:
        self.name, self._title = name, ""
        _keep_addresses_out_of_logs()
        # With no overall timeout Apprise sends on the caller's thread, and not in a shared pool
        # that a few hanging services could fill. Each socket still has a timeout.
        asset = AppriseAsset(async_mode=False, service_timeout=0, interpret_emojis=False)
        asset.app_id = asset.app_desc = "Situate"
        asset.app_url = asset.image_url_mask = asset.image_url_logo = ""
        # A redirected POST becomes a GET with no message, whose answer would pass for a success.
        asset.http_redirects = False
        if (plugin := Apprise.instantiate(url, asset)) is None:
            raise SituateError(
                f"{name}: Apprise cannot use this address. Check its form in Apprise's manual, "
                "and whether that service needs another package"
            )
        if isinstance(plugin, NotifyNtfy) and not _is_meant(plugin, url):
            raise SituateError(
                f"{name}: an ntfy address needs a server and a topic, as in "
                "ntfys://ntfy.example.org/plant. For the public service, the server is ntfy.sh"
            )
        if isinstance(plugin, NotifySlack):
            self._give_slack_a_preview(plugin)
        plugin.optional = False  # Otherwise a failure would pass for a success.
        plugin.socket_read_timeout = max(plugin.socket_read_timeout, _TIMEOUT_SECONDS)
        self._plugin, self._apprise = plugin, Apprise(asset=asset)
        self._apprise.add(plugin)
        # A message holds no markup, so it is Markdown as it stands. Escaping would break its links.
        self._target = plugin.resolve_format(NotifyFormat.TEXT)
        is_markdown = self._target == NotifyFormat.MARKDOWN
        self._format = NotifyFormat.MARKDOWN if is_markdown else NotifyFormat.TEXT

    def fits(self, message: OutgoingMessage) -> bool:
        """Lengths are taken in bytes, which is safe whether a service counts those or letters."""
        plugin, body = self._plugin, self._body(message)
        whole = message.title + body
        if len(whole.encode()) > _MOST_BYTES or len(json.dumps(whole)) > _MOST_AS_JSON:
            return False
        if plugin.title_maxlen <= 0:
            body = f"{message.title}\r\n{body}"
        elif len(message.title) > plugin.title_maxlen:
            return False
        if 0 < plugin.body_max_line_count <= body.count("\n"):
            return False
        converted = convert_between(self._format, self._target, body)  # type: ignore[no-untyped-call]
        size = len(plugin.dialect_convert(converted, self._target).encode())
        if plugin.title_maxlen <= 0 and self._target != NotifyFormat.TEXT:
            size += _TITLE_JOINT
        elif plugin.overflow_amalgamate_title:
            size += len(message.title.encode()) + _TITLE_JOINT
        return size <= plugin.body_maxlen

    def send(self, message: OutgoingMessage) -> None:
        said: list[str] = []
        self._title = message.title
        if not self._apprise.notify(
            self._body(message),
            message.title,
            _TYPES.get(message.rank, NotifyType.FAILURE),
            self._format,
            log_callback=lambda entry, _: said.append(entry.message),
            log_level=logging.DEBUG,
        ):
            cause = _cause(said, message)
            raise Refused(cause) if cause.endswith(_ABOUT_CONTENT) else Unreachable(cause)

    def _body(self, message: OutgoingMessage) -> str:
        """Markdown runs lines together, unless they end in two spaces."""
        if isinstance(self._plugin, NotifyWorkflows):
            # A card in Teams breaks a line only at a blank one, and links only what is marked up.
            return re.sub(r"\n+", "\n\n", _LINK.sub(r"[Open in Situate](\g<0>)", message.body))
        is_markdown = self._format == NotifyFormat.MARKDOWN
        return message.body.replace("\n", "  \n") if is_markdown else message.body

    def _give_slack_a_preview(self, slack: Any) -> None:
        """A phone shows a message's own `text`, and Apprise puts all the words in an attachment."""
        post = slack._send

        def with_text(url: str, payload: dict[str, Any], *more: Any, **named: Any) -> Any:
            preview = {"text": self._title} if "attachments" in payload else {}
            return post(url, preview | payload, *more, **named)

        slack._send = with_text


def _is_meant(ntfy: NotifyNtfy, url: str) -> bool:
    """Apprise takes a server's name with no topic after it for a topic on the public service."""
    is_asked_for = "mode" in parse_qs(url.partition("?")[2])
    return bool(ntfy.topics) and (ntfy.mode == NtfyMode.PRIVATE or is_asked_for)


def _cause(said: list[str], message: OutgoingMessage) -> str:
    # The log also repeats the message, whose words may well be "timed out".
    log = "\n".join(line for line in said if "Payload" not in line and message.title not in line)
    for pattern, words in _CAUSES.items():
        if found := re.search(pattern, log):
            return words.format(*found.groups())
    return "it did not take the message"
