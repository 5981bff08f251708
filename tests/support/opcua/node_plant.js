// A simulated plant on node-opcua. It takes the same commands as asyncua_plant.py.
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const ua = require("node-opcua");

const options = JSON.parse(process.argv[2]);
const answer = (value) => console.log(`answer ${JSON.stringify(value ?? null)}`);
const moment = (time) => (time ? new Date(time) : new Date());
const certificates = (name) =>
  new ua.OPCUACertificateManager({
    rootFolder: path.join(options.folder, name),
    automaticallyAcceptUnknownCertificate: false,
  });

async function main() {
  const server = new ua.OPCUAServer({
    host: "127.0.0.1",
    hostname: "127.0.0.1",
    port: options.port,
    serverInfo: { applicationUri: options.uri },
    certificateFile: path.join(options.folder, "server.pem"),
    privateKeyFile: path.join(options.folder, "key.pem"),
    serverCertificateManager: certificates("applications"),
    userCertificateManager: certificates("users"),
    userManager: { isValidUser: (name, password) => options.users[name] === password },
  });
  await server.initialize();
  const space = server.engine.addressSpace;
  space.installAlarmsAndConditionsService();
  for (const uri of options.namespaces) space.registerNamespace(uri);
  const own = space.getNamespace(options.namespaces.at(-1));
  const unit = own.addObject({
    browseName: "Unit2",
    nodeId: "s=Unit2",
    organizedBy: space.rootFolder.objects,
    notifierOf: space.rootFolder.objects.server,
    eventNotifier: 1,
  });
  const variable = (name, dataType, value) => {
    const nodeId = `s=Unit2.${name}`;
    const node = own.addVariable({ browseName: name, nodeId, componentOf: unit, dataType });
    node.setValueFromSource({ dataType, value });
    return node;
  };
  const source = (name) =>
    own.addObject({ browseName: name, nodeId: `s=${name}`, componentOf: unit, eventSourceOf: unit });
  const state = variable("State", "String", "Running");
  const level = variable("Level", "Double", 50);
  own.instantiateExclusiveLimitAlarm("ExclusiveLimitAlarmType", {
    browseName: "Level",
    conditionName: "Level",
    conditionSource: source("U2.Tank"),
    inputNode: level,
    lowLowLimit: 0,
    lowLimit: 10,
    highLimit: 80,
    highHighLimit: 95,
  });

  const alarms = new Map();
  const alarmOf = (name) => {
    if (!alarms.has(name)) {
      const conditionSource = source(`U2.${name}`);
      const alarm = own.instantiateAlarmCondition("AlarmConditionType", {
        browseName: "Trip",
        conditionName: "Trip",
        namespace: own,
        nodeId: `s=${name}.Trip`,
        componentOf: conditionSource,
        conditionSource,
        inputNode: ua.NodeId.nullNodeId,
        optionals: ["SuppressedState"],
      });
      alarms.set(name, alarm);
    }
    return alarms.get(name);
  };

  const commands = {
    alarm({ name, active, severity = 500, acked = false, quality = "Good", ...more }) {
      const { time, message, retain = false, hidden } = more;
      const alarm = alarmOf(name);
      const branch = alarm.currentBranch();
      if (branch.getActiveState() !== active) {
        branch.setActiveState(active, { transitionTime: moment(time) });
      }
      branch.setSuppressedState(hidden === "SuppressedState");
      branch.setAckedState(acked);
      branch.setRetain(active || retain);
      branch.setSeverity(severity);
      branch.setQuality(ua.StatusCodes[quality]);
      branch.setMessage(message ?? `${name} tripped`);
      branch.setTime(moment(time));
      branch.renewEventId();
      alarm.raiseConditionEvent(branch, false);
    },
    state({ value, quality = "Good", time }) {
      const given = { dataType: "String", value };
      state.setValueFromSource(given, ua.StatusCodes[quality], moment(time));
    },
    event({ name, message, severity }) {
      unit.raiseEvent("SystemEventType", {
        sourceName: { dataType: "String", value: `U2.${name}` },
        message: { dataType: "LocalizedText", value: { text: message } },
        severity: { dataType: "UInt16", value: severity },
      });
    },
    retained: () => [...alarms.keys()].filter((name) => alarmOf(name).currentBranch().getRetain()),
    level: ({ value }) => level.setValueFromSource({ dataType: "Double", value }),
    active: () =>
      [...alarms.keys()].filter((name) => alarms.get(name).currentBranch().getActiveState()),
    async trust({ file }) {
      await server.serverCertificateManager.trustCertificate(fs.readFileSync(file));
    },
  };
  for (const name of options.active) commands.alarm({ name, active: true });
  await server.start();
  answer("ready");
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const { command, ...given } = JSON.parse(line);
    answer(await commands[command](given));
  }
  process.exit(0);
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
