// What the next shift must know, on one sheet that can be printed.

import { get, query } from "../api.js";
import { empty, field, fill, h, heading, options } from "../dom.js";
import {
  auditLink,
  defectLink,
  dotted,
  episodeLink,
  figure,
  fullTime,
  onlyFor,
  scopeName,
  time,
  upsetLink,
} from "../format.js";
import { icon } from "../icons.js";
import { kindLink, rulingText, signature } from "../kinds/wording.js";
import { assetInput } from "../parts/asset-input.js";
import { modeBadge, prospectBadge } from "../parts/badges.js";
import { alarmTitle, noteSubject } from "../parts/naming.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { now } from "../session.js";
import { standing } from "../upsets/wording.js";
import { holder, lastTime, severity, times } from "./wording.js";

const HOURS = [8, 12, 24, 72];

export async function handoverPage({ hours, asset, ...given }, signal) {
  const chosen = /^[1-9]\d{0,3}$/.test(hours) ? Number(hours) : 12;
  const lengths = [...new Set([...HOURS, chosen])].map((n) => [n, `The last ${n} hours`]);
  const length = h("select", options(lengths, chosen));
  const scope = assetInput({ value: asset, placeholder: "All assets" }, "It will be empty.");
  const levels = priorityChoice(given, "Worst first");
  const sheet = h("article.card.sheet.stack", { "aria-label": "Handover" });
  const choice = () => JSON.stringify([length.value, scope.input.value.trim(), levels.read()]);
  let [turn, shown] = [0, null];

  // The sheet is of one moment, which it states, so it does not change while it is read out.
  async function load() {
    const mine = ++turn;
    const filters = { asset: scope.input.value.trim(), ...levels.read() };
    const asked = { hours: length.value, ...filters };
    const since = new Date(now() - asked.hours * 3_600_000).toISOString();
    const content = await get("handover", { since, ...filters }, signal).then(sections, (error) =>
      empty("The handover cannot be shown", error.message),
    );
    if (mine !== turn || signal.aborted) return false;
    history.replaceState(null, "", `#/handover${query(asked)}`);
    fill(sheet, content);
    shown = choice();
    return true;
  }

  /** The sheet on show may be of the scope before the one that has just been typed. */
  async function printSheet() {
    if (shown === choice() || (await load())) print();
  }

  await load();
  return h(
    "div.stack.handover",
    heading(
      "Handover",
      "What the next shift must know.",
      h("button", { onclick: load }, "Refresh"),
      h("button.primary", { onclick: printSheet }, icon("print"), "Print"),
    ),
    h(
      "div.fields.handover-choices",
      { onchange: load },
      field("Shift", length),
      field("Asset or scope", scope.input),
      field("Priority", levels.filter),
      field("Order", levels.order),
      scope.advice,
    ),
    sheet,
  );
}

function sections(found) {
  const alarms = ["Alarm", "Action", "Since", "Who has it"];
  const [ruled, modes] = [
    ["Alarm", "Ruling", "By"],
    ["Scope", "Mode", "When", "By"],
  ];
  const ahead = `By ${fullTime(found.ahead)}.`;
  const unchecked = !found.held_quiet_complete && " Only the newest open incidents were checked.";
  return [
    h(
      "div",
      h("h2", `Shift handover: ${scopeName(found.scope)}`),
      h("p.soft", `From ${fullTime(found.since)} to ${fullTime(found.time)}`),
      found.priorities.length > 0 &&
        h("p", h("strong", `Only alarms of these priorities: ${found.priorities.join(", ")}.`)),
    ),
    section("Open, and nobody has it", null, alarms, found.unacknowledged, alarmCells),
    section("Open and acknowledged", null, alarms, found.acknowledged, alarmCells),
    section(
      "Held quiet",
      ["Open now, and raised once their mode or ruling ends.", unchecked],
      ["Incident", "Mode", "Then"],
      found.held_quiet,
      heldCells,
    ),
    section("About to come back", ahead, ruled, found.coming_back, rulingCells),
    section("Shelved for longer", null, ruled, found.shelved, rulingCells),
    section(
      "Defects overdue or nearly due",
      null,
      ["Fault", "Owner", "Due"],
      found.defects,
      defectCells,
    ),
    section(
      "Modes in force",
      `The rest is in ${found.default_mode}.`,
      modes,
      found.modes,
      modeCells,
    ),
    section("Planned modes", ahead, modes, found.planned_modes, modeCells),
    section("The shift's latest upsets", null, ["Upset", "What it was"], found.upsets, upsetCells),
    section("New rulings", null, ruled, found.new_rulings, rulingCells),
    section("The shift's notes", null, ["Note", "About", "By"], found.notes, noteCells),
    h("p.signatures.soft", h("span", "Handed over by"), h("span", "Taken over by")),
  ];
}

/** An empty section says so, since the reader of a print cannot tell that from one left out. */
function section(title, about, columns, items, cells) {
  const line = (tag, contents) =>
    h(
      "tr",
      contents.map((content) => h(tag, content)),
    );
  const rows = items.map((one) => line("td", cells(one)));
  return h(
    "section",
    { "aria-label": title },
    h("h2", title, " ", h("span.count", items.length ? figure(items.length) : "none")),
    about && rows.length > 0 && h("p.soft", about),
    rows.length > 0 && h("table", h("thead", line("th", columns)), h("tbody", rows)),
  );
}

// A sheet may be printed, so no text is cut short.
const named = (href, alarm, more) => [
  h("a", { href }, h("strong", alarmTitle(alarm))),
  h("p.soft", dotted(alarm.asset, more)),
];

function alarmCells(alarm) {
  const { episode, mode, since, count, worse, suggested_note: note } = alarm;
  const last = lastTime({ ...alarm, similar_note: note?.similar ? note : null }, true);
  return [
    [named(episodeLink(episode), alarm, mode), worse && h("p.failure", `It is ${worse}.`), last],
    h("div.row", severity(alarm)),
    [dotted(time(since), times(count)), alarm.open && h("p.active", "active")],
    holder(alarm) || h("span.soft", "Nobody"),
  ];
}

const heldCells = ({ incident, mode, reason, until, then, ...alarm }) => [
  named(auditLink({ incident }), alarm, ["shelved", "defect"].includes(reason) && reason),
  modeBadge(mode),
  [prospectBadge(then.action), " ", until ? ["at ", time(until)] : "when it ends"],
];

const rulingCells = (ruling) => [
  named(kindLink(ruling.kind), ruling),
  [rulingText(ruling), ruling.withdrawn && ", since ended"],
  signature(ruling),
];

const defectCells = ({ id, fault, asset, owner, order, due }) => [
  [h("a", { href: defectLink(id) }, h("strong", fault)), h("p.soft", asset)],
  dotted(owner, order && `order ${order}`),
  dotted(time(due), new Date(due) < now() && h("strong.never", "Overdue")),
];

const upsetCells = (one) => [
  [
    h("a", { href: upsetLink(one.upset) }, h("strong", scopeName(one.unit))),
    h("p.soft", dotted(time(one.since), `${figure(one.alarms)} alarms`)),
  ],
  standing(one),
];

const modeCells = ({ scope, mode, time: from, until, by, reason, kinds }) => [
  dotted(h("strong", scopeName(scope)), onlyFor(kinds)),
  modeBadge(mode),
  ["From ", time(from), until ? [" until ", time(until)] : ", with no end set"],
  dotted(by, reason),
];

const noteCells = ({ text, by, time: when, ...note }) => [
  h("p.written", text),
  [noteSubject(note), h("p.soft", note.asset)],
  dotted(by, time(when)),
];
