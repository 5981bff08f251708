"""Look at a server: its nodes, its active alarms and its certificate."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from asyncua import Client, ua

from streams.sources.opcua import nodes, trust
from streams.sources.opcua.access import Access, OpcUaError
from streams.sources.opcua.conditions import Condition
from streams.sources.opcua.connection import certificate_of, endpoints, session
from streams.sources.opcua.refreshes import RefreshEnd
from streams.sources.opcua.selection import Selection
from streams.sources.opcua.subscription import arrivals
from streams.sources.opcua.variables import is_usable

_OBJECTS = ua.NodeId(ua.ObjectIds.ObjectsFolder)
_SHOWN = ua.NodeClass.Object | ua.NodeClass.Variable
_READ_AT_ONCE = 100


class Found(NamedTuple):
    path: tuple[str, ...]
    """The names that lead to the node from where the walk began, and its own."""
    node: str
    is_variable: bool
    gives_events: bool
    value: object
    """This is None unless the value could be a signal's."""
    quality: str | None
    time: datetime | None


async def walk(
    access: Access, called: str, start: str | None, depth: int
) -> AsyncGenerator[Found, None]:
    """Yield the objects and variables below a node, each once, and each before its own."""
    async with session(access, called) as client:
        namespaces = await client.get_namespace_array()
        root = nodes.find_node(start, namespaces) if start else _OBJECTS
        [name] = await client.uaclient.read_attributes([root], ua.AttributeIds.BrowseName)
        if name.StatusCode and not name.StatusCode.is_good():
            raise OpcUaError(f"{access.url} has no node {start} ({name.StatusCode.name})")
        seen = {root}
        stack = (await _children(client, root, (), namespaces, seen))[::-1]
        while stack:
            node, found = stack.pop()
            yield found
            # The standard's own nodes, such as the server's diagnostics, are many and no use here.
            if len(found.path) < depth and (node.NamespaceIndex or root != _OBJECTS):
                stack += (await _children(client, node, found.path, namespaces, seen))[::-1]


async def _children(
    client: Client,
    parent: ua.NodeId,
    path: tuple[str, ...],
    namespaces: list[str],
    seen: set[ua.NodeId],
) -> list[tuple[ua.NodeId, Found]]:
    references = await client.get_node(parent).get_children_descriptions(nodeclassmask=_SHOWN)
    names = {reference.BrowseName.Name for reference in references}
    # A condition has some fifty parts, which would bury the plant's own variables in a search.
    if path and names >= {"EventId", "EnabledState"}:
        return []
    new = {}
    for reference in references:
        given = reference.NodeId
        node = ua.NodeId(given.Identifier, given.NamespaceIndex, given.NodeIdType)
        if node not in seen and not getattr(given, "ServerIndex", 0):
            seen.add(node)
            new[node] = reference
    wanted = [
        ua.ReadValueId(
            node,
            ua.AttributeIds.Value
            if reference.NodeClass == ua.NodeClass.Variable
            else ua.AttributeIds.EventNotifier,
        )
        for node, reference in new.items()
    ]
    values = []
    for start in range(0, len(wanted), _READ_AT_ONCE):
        asked = ua.ReadParameters(NodesToRead=wanted[start : start + _READ_AT_ONCE])
        values += await client.uaclient.read(asked)
    return [
        (node, _found(reference, value, path, nodes.node_name(node, namespaces)))
        for (node, reference), value in zip(new.items(), values, strict=True)
    ]


def _found(
    reference: ua.ReferenceDescription, read: ua.DataValue, path: tuple[str, ...], node: str
) -> Found:
    path, value = (*path, reference.BrowseName.Name or ""), nodes.plain_value(read.Value)
    if reference.NodeClass != ua.NodeClass.Variable:
        return Found(
            path, node, False, isinstance(value, int) and bool(value & 1), None, None, None
        )
    quality, time = (
        (read.StatusCode or ua.StatusCode()).name,
        nodes.known_time(read.SourceTimestamp),
    )
    return Found(path, node, True, False, value if is_usable(value) else None, quality, time)


async def active_alarms(
    name: str, access: Access, selection: Selection, called: str
) -> list[Condition]:
    """Return the active conditions, as the source of this name would read them."""
    only_alarms = selection.model_copy(update={"alarms": True, "signals": {}})
    latest: dict[str, Condition] = {}
    async with aclosing(arrivals(name, access, only_alarms, called)) as sent:
        async for arrival in sent:
            for notice in arrival.notices:
                if isinstance(notice, RefreshEnd):
                    return [each for each in latest.values() if each.active and each.enabled]
                if isinstance(notice, Condition) and not notice.is_branch:
                    latest[notice.key] = notice
            if arrival.out_of_step:
                raise OpcUaError(arrival.out_of_step)
    raise AssertionError("a subscription ends only by raising")


async def trust_server(access: Access, fingerprint: str) -> Path:
    """Trust the server's certificate, provided that it has this fingerprint."""
    wanted = "".join(fingerprint.replace(":", " ").split()).lower()
    for endpoint in await endpoints(access):
        if endpoint.ServerCertificate:
            certificate = certificate_of(endpoint)
            if trust.fingerprint(certificate) == wanted:
                return trust.trust(access, certificate)
    raise OpcUaError(f"{access.url} has no certificate with that fingerprint, so none was trusted")
