"""A simulated plant on asyncua's server. It reads commands, and answers each, as lines of JSON."""

import asyncio
import copy
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from asyncua import Server, ua
from asyncua.crypto.permission_rules import User, UserRole

IDS = ua.ObjectIds


class Plant:
    def __init__(self, options):
        self.options, self.alarms, self.kept = options, {}, {}
        self.requests, self.refresh = set(), "whole"

    async def start(self):
        self.server = server = Server(user_manager=self)
        server.iserver.bind_condition_methods = True
        await server.init()
        server.set_endpoint(f"opc.tcp://127.0.0.1:{self.options['port']}")
        await server.set_application_uri(self.options["uri"])
        await server.load_certificate(Path(self.options["folder"], "server.pem"))
        await server.load_private_key(Path(self.options["folder"], "key.pem"))
        kinds = ("NoSecurity", "Basic256Sha256_Sign", "Basic256Sha256_SignAndEncrypt")
        server.set_security_policy([ua.SecurityPolicyType[kind] for kind in kinds], self)
        for uri in self.options["namespaces"]:
            self.index = await server.register_namespace(uri)
        unit = await server.nodes.objects.add_object(self.node("Unit2"), f"{self.index}:Unit2")
        self.variable = await unit.add_variable(
            self.node("Unit2.State"), f"{self.index}:State", "Running"
        )
        self.generator = await server.get_event_generator(IDS.AlarmConditionType)
        self.template, self.service = self.generator.event, server.iserver.subscription_service
        method = ua.NodeId(IDS.ConditionType_ConditionRefresh)
        server.iserver.isession.add_method_callback(method, self.answer_refresh)
        for name in self.options["active"]:
            await self.alarm(name, True)
        await server.start()

    def node(self, name):
        return ua.NodeId(name, self.index)

    def get_user(self, iserver, username=None, password=None, certificate=None):
        is_known = username is None or self.options["users"].get(username) == password
        return User(UserRole.User) if is_known else None

    def check_validity(self, user, kind, body):
        name = ua.ObjectIdNames[kind.Identifier].partition("Request_")[0]
        if name == "Call":
            calls = ua.ua_binary.struct_from_binary(ua.CallParameters, body.copy()).MethodsToCall
            self.requests |= {ua.ObjectIdNames.get(call.MethodId.Identifier) for call in calls}
        else:
            self.requests.add(name)
        return True

    async def answer_refresh(self, parent, subscription):
        if self.refresh == "refused":
            return ua.StatusCode(ua.StatusCodes.BadUserAccessDenied)
        if self.refresh == "unfinished":
            await self.service.standard_events[IDS.RefreshStartEventType].trigger()
            return []
        return await self.service.condition_refresh(parent, subscription)

    async def alarm(
        self,
        name,
        active,
        severity=500,
        acked=False,
        quality="Good",
        time=None,
        message=None,
        retain=False,
        hidden=None,
        branch=None,
    ):
        self.alarms[name] = active
        self.kept[name] = active or retain
        event = self.generator.event = copy.copy(self.template)
        event.NodeId, event.SourceName = self.node(f"{name}.Trip"), f"U2.{name}"
        event.ConditionName, event.Severity, event.Retain = (
            None if message else "Trip",
            severity,
            active or retain,
        )
        if branch:
            event.BranchId = self.node(branch)
        if hidden:
            setattr(event, hidden if hidden == "SuppressedOrShelved" else f"{hidden}/Id", True)
        event.Quality = ua.StatusCode(getattr(ua.StatusCodes, quality))
        for state, value in {"Enabled": True, "Active": active, "Acked": acked}.items():
            setattr(event, f"{state}State/Id", value)
        await self.generator.trigger(moment(time), message or f"{name} tripped")

    async def event(self, name, message, severity):
        generator = await self.server.get_event_generator(IDS.SystemEventType)
        generator.event.SourceName, generator.event.Severity = f"U2.{name}", severity
        await generator.trigger(message=message)

    async def retained(self):
        return [name for name, kept in self.kept.items() if kept]

    async def state(self, value, quality="Good", time=None):
        status = ua.StatusCode(getattr(ua.StatusCodes, quality))
        given = ua.DataValue(ua.Variant(value), status, SourceTimestamp=moment(time))
        await self.server.write_attribute_value(self.variable.nodeid, given)

    async def active(self):
        return [name for name, active in self.alarms.items() if active]

    async def trust(self, file):
        """This server takes any client's certificate."""

    async def behave(self, refresh="whole", queue=10_000, state="Running"):
        self.refresh, self.server.iserver.max_monitored_item_queue_size = refresh, queue
        value = ua.DataValue(ua.Variant(ua.ServerState[state], ua.VariantType.Int32))
        await self.server.write_attribute_value(ua.NodeId(IDS.Server_ServerStatus_State), value)

    async def burst(self, names):
        for name in names:
            await self.alarm(name, True)

    async def lose_a_message(self):
        for subscription in self.service.subscriptions.values():
            subscription._notification_seq += 1

    async def asked(self):
        return sorted(self.requests)


def moment(text):
    return datetime.fromisoformat(text) if text else datetime.now(UTC)


async def main():
    plant = Plant(json.loads(sys.argv[1]))
    await plant.start()
    print("answer", json.dumps("ready"), flush=True)
    while line := await asyncio.to_thread(sys.stdin.readline):
        given = json.loads(line)
        answer = await getattr(plant, given.pop("command"))(**given)
        print("answer", json.dumps(answer), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
