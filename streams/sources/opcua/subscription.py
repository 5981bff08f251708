"""Subscribe to a server's events and variables, and notice when any may have been missed.

ConditionRefresh is the only method that is ever called, and nothing is written.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from asyncua import Client, ua

from streams.sources.opcua import nodes
from streams.sources.opcua.access import Access, OpcUaError
from streams.sources.opcua.assets import asset_of
from streams.sources.opcua.conditions import keys_under
from streams.sources.opcua.connection import session
from streams.sources.opcua.continuity import Continuity
from streams.sources.opcua.refreshes import Notice
from streams.sources.opcua.selection import Selection
from streams.sources.opcua.variables import Sample

_IDS = ua.ObjectIds
_PUBLISH_MS = 100
_KEEP_ALIVE_MS = 1000
_EVENT_QUEUE, _VALUE_QUEUE = 100_000, 100
_ITEMS_AT_ONCE = 100
_LOOK_SECONDS = 5
_WRONG_CLOCK_SECONDS = 60
# A variable's handle is its place among the signals, counted from 2.
_EVENTS_HANDLE = 1


class Arrival(NamedTuple):
    """One message from the server. An empty one says that the server is still in touch."""

    received: datetime
    notices: Sequence[Notice] = ()
    samples: Sequence[Sample] = ()
    out_of_step: str | None = None
    """Why the active alarms are not known."""
    troubles: Sequence[str] = ()

    @property
    def warning(self) -> str | None:
        return "; ".join(filter(None, (self.out_of_step, *self.troubles))) or None


async def arrivals(
    name: str, access: Access, selection: Selection, called: str
) -> AsyncGenerator[Arrival, None]:
    """Yield what the source of this name sends, until the connection fails."""
    async with session(access, called) as client:
        subscription = _Subscription(client, name, access, selection)
        await subscription.open()
        while True:
            yield await subscription.receive()


class _Subscription:
    def __init__(self, client: Client, name: str, access: Access, selection: Selection) -> None:
        self._client, self._access, self._selection = client, access, selection
        otherwise = selection.asset or name
        self._reader = nodes.EventReader(
            keys_under(name), lambda source: asset_of(source, selection.assets, otherwise)
        )
        # While this is full, the library asks for no more, and the server's own queue fills.
        self._messages: asyncio.Queue[ua.PublishResult] = asyncio.Queue(2)
        self._id, self._sequence, self._silence = 0, 1, access.timeout_seconds
        self._continuity: Continuity | None = None
        self._signals = dict(enumerate(selection.signals, _EVENTS_HANDLE + 1))
        self._unwatched = dict.fromkeys(self._signals, "")
        self._samples: list[Sample] = []
        self._clock_warning: str | None = None
        self._next_look = 0.0

    async def open(self) -> None:
        keep_alive = _KEEP_ALIVE_MS // _PUBLISH_MS
        asked = ua.CreateSubscriptionParameters(
            RequestedPublishingInterval=_PUBLISH_MS,
            RequestedLifetimeCount=int(self._client.session_timeout) // _PUBLISH_MS,
            RequestedMaxKeepAliveCount=keep_alive,
            MaxNotificationsPerPublish=500,
            PublishingEnabled=True,
        )
        given = await self._client.uaclient.create_subscription(asked, self._messages.put)
        self._id = given.SubscriptionId
        self._silence += given.RevisedPublishingInterval * given.RevisedMaxKeepAliveCount / 1000
        await self._look()
        if self._selection.alarms:
            await self._watch_events()

    async def receive(self) -> Arrival:
        if time.monotonic() >= self._next_look:
            await self._look()
        continuity = self._continuity
        if continuity and continuity.wants_refresh(time.monotonic()):
            continuity.asked(time.monotonic(), await self._refresh())
        async with asyncio.timeout(self._silence):
            result = await self._messages.get()
        events = self._unpack(result.NotificationMessage)
        if not all(map(self._reader.knows_namespaces, events)):
            await self._look()
        received, notices = datetime.now(UTC), list[Notice]()
        if continuity:
            read = (self._reader.read(event, received) for event in events)
            notices = continuity.check(read, result.MoreNotifications, time.monotonic())
        samples, self._samples = self._samples, []
        out_of_step = continuity.warning if continuity else None
        return Arrival(received, notices, samples, out_of_step, self._troubles())

    def _unpack(self, message: ua.NotificationMessage) -> list[list[ua.Variant]]:
        """Keep a message's values, and return its events."""
        # The library passes over a message that it cannot read. Only a new subscription gives
        # the variables' values again.
        if message.SequenceNumber > self._sequence:
            raise OpcUaError(f"a message from {self._access.url} was lost or could not be read")
        if message.NotificationData:  # A keep-alive only announces the next number.
            self._sequence = message.SequenceNumber + 1
        events = []
        for data in message.NotificationData or ():
            if isinstance(data, ua.EventNotificationList):
                events += [event.EventFields or [] for event in data.Events or ()]
            elif isinstance(data, ua.DataChangeNotification):
                for item in data.MonitoredItems or ():
                    self._samples.append(_sample(self._signals[item.ClientHandle], item.Value))
            elif isinstance(data, ua.StatusChangeNotification):
                # The library reports a lost connection as the server's shutdown.
                why = "" if data.Status.name == "BadShutdown" else f" ({data.Status.name})"
                raise OpcUaError(f"the connection to {self._access.url} was lost{why}")
        return events

    async def _look(self) -> None:
        """Check the server's state and clock, and try again for variables that it lacked."""
        self._next_look = time.monotonic() + _LOOK_SECONDS
        wanted = (
            _IDS.Server_NamespaceArray,
            _IDS.Server_ServerStatus_State,
            _IDS.Server_ServerStatus_CurrentTime,
        )
        values = await self._client.uaclient.read_attributes(
            list(map(ua.NodeId, wanted)), ua.AttributeIds.Value
        )
        namespaces, state, clock = (nodes.plain_value(value.Value) for value in values)
        # A server that is starting, or has lost its controllers, knows of no alarms.
        if state:
            named = {each.value: each.name for each in ua.ServerState}.get(state, state)
            raise OpcUaError(f"{self._access.url} is not running: its state is {named}")
        self._reader.namespaces = namespaces or ()
        self._clock_warning = _clock_warning(nodes.known_time(clock), datetime.now(UTC))
        await self._watch_variables()

    async def _watch_events(self) -> None:
        notifier = self._selection.notifier
        item = _item(nodes.find_node(notifier, self._reader.namespaces), _EVENTS_HANDLE)
        [result] = await self._monitor([item])
        if not result.StatusCode.is_good():
            raise OpcUaError(
                f"{self._access.url} gives no events for {notifier} ({result.StatusCode.name}); "
                "check `notifier`, or set alarms = false"
            )
        patience, every = self._access.timeout_seconds, self._selection.refresh_seconds
        self._continuity = Continuity(result.RevisedQueueSize, patience, every)

    async def _watch_variables(self) -> None:
        items, problems = {}, {}
        for handle in self._unwatched:
            node = self._selection.signals[self._signals[handle]]
            try:
                items[handle] = _item(nodes.find_node(node, self._reader.namespaces), handle)
            except OpcUaError as error:
                problems[handle] = str(error)
        for handle, result in zip(items, await self._monitor(list(items.values())), strict=True):
            if not result.StatusCode.is_good():
                problems[handle] = result.StatusCode.name
        for handle in problems:
            if not self._unwatched[handle]:
                self._samples.append(Sample(self._signals[handle], None, datetime.now(UTC), False))
        self._unwatched = problems

    async def _monitor(
        self, items: list[ua.MonitoredItemCreateRequest]
    ) -> list[ua.MonitoredItemCreateResult]:
        results = []
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            results += await self._client.uaclient.create_monitored_items(
                ua.CreateMonitoredItemsParameters(
                    self._id, ua.TimestampsToReturn.Both, items[start : start + _ITEMS_AT_ONCE]
                )
            )
        return results

    async def _refresh(self) -> str | None:
        """Ask for every retained condition, and return the server's refusal, if any."""
        await self._look()
        request = ua.CallMethodRequest(
            ua.NodeId(_IDS.ConditionType),
            ua.NodeId(_IDS.ConditionType_ConditionRefresh),
            [ua.Variant(self._id, ua.VariantType.UInt32)],
        )
        try:
            [result] = await self._client.uaclient.call([request])
        except ua.UaStatusCodeError as error:
            return str(ua.StatusCode(error.code).name)
        except TimeoutError:  # The events may still come, and the continuity notices if not.
            return None
        return None if result.StatusCode.is_good() else result.StatusCode.name

    def _troubles(self) -> list[str]:
        troubles = [self._clock_warning] if self._clock_warning else []
        if self._unwatched:
            (handle, why), *others = self._unwatched.items()
            more = f", nor can {len(others):,} more" if others else ""
            troubles.append(f"the variable of {self._signals[handle]} cannot be read ({why}){more}")
        return troubles


def _item(node: ua.NodeId, handle: int) -> ua.MonitoredItemCreateRequest:
    if handle == _EVENTS_HANDLE:
        what = ua.AttributeIds.EventNotifier
        how = ua.MonitoringParameters(handle, 0, nodes.event_filter(), _EVENT_QUEUE, True)
    else:
        what = ua.AttributeIds.Value
        how = ua.MonitoringParameters(
            handle, _PUBLISH_MS, QueueSize=_VALUE_QUEUE, DiscardOldest=True
        )
    return ua.MonitoredItemCreateRequest(
        ua.ReadValueId(node, what), ua.MonitoringMode.Reporting, how
    )


def _sample(name: str, value: ua.DataValue) -> Sample:
    stamps = map(nodes.known_time, (value.SourceTimestamp, value.ServerTimestamp))
    good = value.StatusCode is None or value.StatusCode.is_good()
    return Sample(
        name, nodes.plain_value(value.Value), next(filter(None, stamps), datetime.now(UTC)), good
    )


def _clock_warning(clock: datetime | None, now: datetime) -> str | None:
    ahead = (clock - now).total_seconds() if clock else 0
    if abs(ahead) < _WRONG_CLOCK_SECONDS:
        return None
    return f"the server's clock is {abs(ahead) / 60:,.0f} min {'ahead' if ahead > 0 else 'behind'}"
