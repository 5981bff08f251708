import asyncio
import shlex
from collections.abc import Callable
from contextlib import aclosing
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

import click
from pydantic import ValidationError

from agent.amounts import counted
from agent.canonical import show_time
from agent.errors import SituateError
from agent.events import describe
from situate.cli.options import json_option
from situate.cli.output import clipped, print_json, printable, short_time, tell
from situate.settings import load_settings
from situate.settings.opcua import OpcUaServer

if TYPE_CHECKING:
    from streams.sources.opcua.browsing import Found

_FIND_DEPTH = 12


class _Server(NamedTuple):
    settings: OpcUaServer
    called: str
    """What names it in a command."""


@click.group()
def opcua() -> None:
    """Look at an OPC UA server, and exchange certificates with it. Nothing is written to it.

    SERVER is the name of an [[opcua]] source in situate.toml, or an address such as
    opc.tcp://dcs.example:4840.
    """


def _signing_in(command: Callable[..., Any]) -> Callable[..., Any]:
    modes = click.Choice(["encrypt", "sign", "none"])
    security = click.option("--security", type=modes, help="By default the source's, or encrypt.")
    username = click.option("--username", metavar="NAME", help="Sign in; asks for the password.")
    return security(username(command))


@opcua.command()
@click.argument("server")
@click.argument("node", required=False)
@click.option("--depth", type=click.IntRange(1, 100), help="Levels to go down; by default 2.")
@click.option("--find", metavar="TEXT", help="Go deep, and list nodes with this in path or id.")
@click.option(
    "--limit", type=click.IntRange(1), default=10_000, show_default=True, help="Nodes to visit."
)
@_signing_in
@json_option
def browse(
    server: str,
    node: str | None,
    depth: int | None,
    find: str | None,
    limit: int,
    as_json: bool,
    **given: str | None,
) -> None:
    """List the objects and variables below NODE, with the ids that the settings take."""
    chosen, called = _server(server, **given)
    from streams.sources.opcua.browsing import walk

    async def show() -> None:
        levels, visited, shown = depth or (_FIND_DEPTH if find else 2), 0, 0
        async with aclosing(walk(chosen.access(), called, node, levels)) as found:
            async for one in found:
                if (visited := visited + 1) > limit:
                    tell(f"Stopped after {counted(limit, 'node')}. Name a NODE, or raise --limit.")
                    break
                if (find or "").casefold() in f"{'/'.join(one.path)}\n{one.node}".casefold():
                    _show_node(one, as_json, whole_path=bool(find))
                    shown += 1
        if not shown:
            tell("No nodes were found.")

    asyncio.run(show())


def _show_node(found: "Found", as_json: bool, whole_path: bool) -> None:
    if as_json:
        print_json(found._asdict() | {"time": found.time and show_time(found.time)})
        return
    name = "/".join(found.path) if whole_path else "  " * (len(found.path) - 1) + found.path[-1]
    notes = [
        "(gives events)" if found.gives_events else "",
        "" if found.value is None else f"= {clipped(repr(found.value), 60)}",
        "" if found.quality in (None, "Good") else f"({found.quality})",
    ]
    click.echo(printable("  ".join([f"{name:30}", found.node, *filter(None, notes)])))


@opcua.command()
@click.argument("server")
@_signing_in
@json_option
def alarms(server: str, as_json: bool, **given: str | None) -> None:
    """List the active alarms, each with the asset that the settings give it. Nothing is stored."""
    chosen, called = _server(server, **given)
    from streams.sources.opcua.browsing import active_alarms

    active = asyncio.run(active_alarms(chosen.name, chosen.access(), chosen, called))
    for alarm in sorted(active, key=lambda alarm: (alarm.asset, alarm.key)):
        since = alarm.active_since or alarm.time
        if as_json:
            names = ("source_name", "asset", "key", "text", "fields", "suppressed")
            print_json({name: getattr(alarm, name) for name in names} | {"time": show_time(since)})
        else:
            what = f"{alarm.source_name} → {alarm.asset}  {clipped(alarm.text, 70)}"
            note = "  (suppressed on the server)" if alarm.suppressed else ""
            click.echo(printable(f"{short_time(since)}  {what}{note}"))
    tell(f"{counted(len(active), 'active alarm')}.")


@opcua.command()
@click.argument("server")
@click.argument("fingerprint")
def trust(server: str, fingerprint: str) -> None:
    """Trust the server's certificate, if it has this SHA-256 fingerprint."""
    chosen = _server(server).settings
    from streams.sources.opcua.browsing import trust_server

    file = asyncio.run(trust_server(chosen, fingerprint))
    tell(f"Trusted {chosen.url}. To withdraw that, delete {file}")


@opcua.command()
@click.argument("server", required=False)
def certificate(server: str | None) -> None:
    """Show the certificate of Situate's that a server must trust. It is made if need be."""
    if server is None and len(sources := load_settings().opcua) > 1:
        raise SituateError(f"name one source: {', '.join(source.name for source in sources)}")
    # With no source there is the default folder, whatever the address. Nothing is contacted.
    chosen = _server(server or (sources[0].name if sources else "opc.tcp://localhost")).settings
    from streams.sources.opcua.trust import fingerprint, own_identity, thumbprint

    own = own_identity(chosen)
    facts = {
        "File": own.cert_file.absolute(),
        "URI": own.uri,
        "SHA-256": fingerprint(own.certificate),
        "SHA-1": thumbprint(own.certificate),
        "Expires": short_time(own.certificate.not_valid_after_utc),
    }
    for name, value in facts.items():
        click.echo(printable(f"{name:9}{value}"))


def _server(server: str, security: str | None = None, username: str | None = None) -> _Server:
    if find_spec("asyncua") is None:
        raise SituateError(
            'OPC UA needs the opcua extra: run pip install ".[opcua]" in Situate\'s folder'
        )
    sources = load_settings().opcua
    known = next((source for source in sources if server in (source.name, source.url)), None)
    if known is None and ":" not in server:
        names = ", ".join(source.name for source in sources) or "none"
        raise SituateError(
            f"{server!r} is neither an address such as opc.tcp://dcs.example:4840 nor an "
            f"[[opcua]] source in situate.toml, which has: {names}"
        )
    given = dict(known) if known else {"name": "opcua", "url": server}
    if security:
        given["security"] = security
    if username:
        password = click.prompt("Password", hide_input=True, err=True)
        given |= {"username": username, "password": password, "password_env": None}
    try:
        return _Server(OpcUaServer.model_validate(given), shlex.quote(server))
    except ValidationError as error:
        raise SituateError(describe(error)) from None
