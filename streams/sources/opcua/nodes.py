"""Nodes, values and events, from the library's forms into Situate's."""

import struct
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from asyncua import ua
from asyncua.ua.ua_binary import nodeid_to_binary

from agent import limits
from agent.canonical import digest
from agent.events import Incident
from agent.values import Fields, clean
from streams.sources.opcua.access import OpcUaError
from streams.sources.opcua.conditions import Condition
from streams.sources.opcua.refreshes import Gap, Notice, RefreshEnd, RefreshStart

_IDS = ua.ObjectIds
_LIMITS = ("HighHigh", "LowLow", "High", "Low")
_SUPPRESSIONS = ("SuppressedOrShelved", "SuppressedState/Id", "OutOfServiceState/Id")
# The fields that are asked of each event, under the types that declare them.
_SELECTED = {
    _IDS.BaseEventType: (
        *("EventId", "EventType", "SourceNode", "SourceName"),
        *("Time", "Message", "Severity"),
    ),
    # The empty path stands for the condition's own id.
    _IDS.ConditionType: (
        *("", "ConditionName", "BranchId", "Retain"),
        *("EnabledState/Id", "Quality", "LastSeverity"),
    ),
    _IDS.AcknowledgeableConditionType: ("AckedState/Id", "ConfirmedState/Id"),
    _IDS.AlarmConditionType: ("ActiveState/Id", "ActiveState/TransitionTime", *_SUPPRESSIONS),
    _IDS.ExclusiveLimitAlarmType: ("LimitState/CurrentState",),
    _IDS.NonExclusiveLimitAlarmType: tuple(f"{limit}State/Id" for limit in _LIMITS),
}
_PATHS = [path for paths in _SELECTED.values() for path in paths]
_GAPS = {
    ua.NodeId(_IDS.RefreshRequiredEventType): Gap("the server asked for a refresh"),
    ua.NodeId(_IDS.EventQueueOverflowEventType): Gap("the server's queue of events overflowed"),
}
# A server with no time to give sends 1601, and one whose clock was never set counts from 1970.
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)


def node_name(node: ua.NodeId, namespaces: Sequence[str]) -> str:
    """Name a node by its namespace's URI, since the index can change when a server restarts."""
    index = node.NamespaceIndex
    if not 0 < index < len(namespaces):
        return str(ua.NodeId(node.Identifier, index, node.NodeIdType).to_string())
    within = ua.NodeId(node.Identifier, NodeIdType=node.NodeIdType).to_string()
    return f"nsu={namespaces[index].replace(';', '%3B')};{within}"


def find_node(name: str, namespaces: Sequence[str]) -> ua.NodeId:
    written = name
    if name.startswith("nsu="):
        uri, _, within = name.removeprefix("nsu=").partition(";")
        if (uri := uri.replace("%3B", ";")) not in namespaces:
            raise OpcUaError(f"the server has no namespace {uri!r}")
        written = f"ns={namespaces.index(uri)};{within}"
    try:
        node = ua.NodeId.from_string(written)
        nodeid_to_binary(node)  # This refuses a number that is too large to send.
        return node
    except (ua.UaError, ValueError, struct.error):
        raise OpcUaError(f"{name!r} is not a node's id, such as ns=2;s=Unit2.State") from None


def plain_value(variant: ua.Variant | None) -> Any:
    value = variant.Value if variant else None
    return (value.Text or "") if isinstance(value, ua.LocalizedText) else value


def known_time(time: object) -> datetime | None:
    return time if isinstance(time, datetime) and time > _EARLIEST else None


def event_filter() -> ua.EventFilter:
    """There is no `where` clause, since servers differ in what it lets through."""
    return ua.EventFilter(
        SelectClauses=[
            ua.SimpleAttributeOperand(
                TypeDefinitionId=ua.NodeId(declared_by),
                BrowsePath=[ua.QualifiedName(name) for name in path.split("/") if name],
                AttributeId=ua.AttributeIds.Value if path else ua.AttributeIds.NodeId,
            )
            for declared_by, paths in _SELECTED.items()
            for path in paths
        ]
    )


class EventReader:
    def __init__(self, under: str, asset_of: Callable[[str], str]) -> None:
        """Each condition's key is a path below `under`."""
        self.namespaces: Sequence[str] = ()
        self._under, self._asset_of = under, asset_of

    def knows_namespaces(self, variants: Sequence[ua.Variant]) -> bool:
        nodes = (each.Value for each in variants if isinstance(each.Value, ua.NodeId))
        return all(node.NamespaceIndex < len(self.namespaces) for node in nodes)

    def read(self, variants: Sequence[ua.Variant], now: datetime) -> Notice:
        event = _Fields(zip(_PATHS, map(plain_value, variants), strict=False))
        time, kind = known_time(event.get("Time")) or now, event.node("EventType")
        if kind == ua.NodeId(_IDS.RefreshStartEventType):
            return RefreshStart()
        if kind == ua.NodeId(_IDS.RefreshEndEventType):
            return RefreshEnd(time)
        if kind in _GAPS:
            return _GAPS[kind]
        retained, active = event.of("Retain", bool), event.of("ActiveState/Id", bool)
        enabled = event.of("EnabledState/Id", bool)
        if retained is None and active is None and enabled is None:
            return self._one_off(event, time, now)
        fields, acknowledged = event.evidence(), event.of("AckedState/Id", bool)
        since = known_time(event.get("ActiveState/TransitionTime"))
        return Condition(
            key=self._key(event),
            asset=self._asset_of(event.source_name()),
            text=event.wording(),
            time=time,
            # A condition that is no alarm has no active state, and stands while it is retained.
            active=retained is not False if active is None else active,
            active_since=since,
            good="quality" not in fields,
            enabled=enabled is not False,
            is_branch=event.node("BranchId") is not None,
            fields=fields,
            source_name=event.source_name(),
            retained=bool(retained),
            unacknowledged=acknowledged is False,
            answers=1 + bool(event.of("ConfirmedState/Id", bool)) if acknowledged else 0,
            suppressed=any(event.of(path, bool) for path in _SUPPRESSIONS),
            stamp=str(since or known_time(event.get("Time")) or ""),
        )

    def _one_off(self, event: "_Fields", time: datetime, now: datetime) -> Incident:
        key, text, own = self._key(event), event.wording(), event.of("EventId", bytes)
        return Incident(
            # An event that reaches the notifier by two paths comes twice, with one EventId.
            id=f"i-{digest([key, time, text, own.hex() if own else now])[:20]}",
            time=min(time, now),
            asset=self._asset_of(event.source_name()),
            text=text,
            key=key,
            fields=event.evidence(),
        )

    def _key(self, event: "_Fields") -> str:
        if condition := event.node(""):
            name = node_name(condition, self.namespaces)
        else:
            source = event.node("SourceNode")
            origin = node_name(source, self.namespaces) if source else ""
            name = f"{origin}/{event.source_name()}/{event.text('ConditionName')}"
        key = f"{self._under}/{name}"
        # Such a key would be altered or refused on its way to the store.
        is_storable = len(key) <= limits.ID_CHARACTERS and key == clean(key).strip()
        return key if is_storable else f"{self._under}/{digest(ascii(name))}"


class _Fields(dict[str, Any]):
    """An event's fields. A server may send null or a status in place of any of them."""

    def of(self, path: str, kind: type) -> Any:
        return value if isinstance(value := self.get(path), kind) else None

    def text(self, path: str) -> str:
        return clean(self.of(path, str) or "").strip()

    def node(self, path: str) -> ua.NodeId | None:
        node: ua.NodeId | None = self.of(path, ua.NodeId)
        return None if node is None or node.is_null() else node

    def source_name(self) -> str:
        """Some servers put the namespace's index first, which would move the asset at a restart."""
        name, node = self.text("SourceName"), self.node("SourceNode")
        return name.removeprefix(f"{node.NamespaceIndex}:") if node else name

    def limit(self) -> str:
        passed = (limit for limit in _LIMITS if self.of(f"{limit}State/Id", bool))
        return self.text("LimitState/CurrentState")[: limits.NAME_CHARACTERS] or next(passed, "")

    def wording(self) -> str:
        name, message, limit = self.text("ConditionName"), self.text("Message"), self.limit()
        parts = [message] if name.casefold() in message.casefold() else [name, message]
        text, suffix = ": ".join(filter(None, parts)) or "alarm", f" ({limit})" if limit else ""
        return text[: limits.TEXT_CHARACTERS - len(suffix)] + suffix

    def evidence(self) -> Fields:
        quality = self.of("Quality", ua.StatusCode)
        severity = self.of("Severity", int) or 0
        if self.of("ActiveState/Id", bool) is False:  # Some servers lower it as the alarm ends.
            severity = max(severity, self.of("LastSeverity", int) or 0)
        fields = {
            "severity": severity,
            "limit": self.limit(),
            "quality": None if quality is None or quality.is_good() else quality.name,
        }
        return {name: value for name, value in fields.items() if value}
