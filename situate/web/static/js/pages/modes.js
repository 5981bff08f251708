// The modes page: the asset tree with its timeline, and the changes behind it.

import { get } from "../api.js";
import { card, empty, h, heading, refill } from "../dom.js";
import { dotted, fromNow, scopeName, time } from "../format.js";
import { bindKeys } from "../keys.js";
import { windowLines } from "../modes/repeat.js";
import { signalsCard } from "../modes/signals.js";
import { adviceNotes } from "../parts/advice.js";
import { modeBadge } from "../parts/badges.js";
import {
  cancelMode,
  endMode,
  moveEnd,
  skipOccurrence,
  stopRepeating,
  switchMode,
} from "../parts/mode-dialogs.js";
import { may } from "../session.js";
import { keepFresh } from "../timing.js";
import { treeCard } from "./tree.js";

const LISTS = [
  ["in_force", "In force", 50, "No mode change is in force"],
  ["planned", "Planned", 50, "Nothing is planned"],
  ["ended", "Ended", 5, "No mode change has ended yet"],
  ["withdrawn", "Cancelled", 5, "No mode change has been cancelled"],
];
const MOST = 1000;

export async function modesPage(_, signal) {
  const cards = await Promise.all([
    treeCard(signal),
    signalsCard(signal),
    ...LISTS.map((list) => changesCard(list, signal)),
  ]);
  const open = () => switchMode();
  if (may("operate")) bindKeys({ s: open }, signal);
  const button = may("operate") && h("button.primary", { onclick: open }, "Switch or plan a mode");
  return h(
    "div.stack",
    heading(
      "Modes",
      "A change covers its scope and all below it. The deepest one decides.",
      button,
    ),
    adviceNotes(signal),
    cards,
  );
}

async function changesCard([state, title, first, none], signal) {
  const holder = h("div");
  let limit = first;
  const onclick = () => {
    limit = Math.min(limit + 50, MOST);
    reload();
  };
  const draw = ({ items, next }) => {
    const list = items.length ? h("ul.list", items.map(changeRow)) : empty(null, none);
    const more = h(
      "footer",
      h("button.small", { onclick, "data-key": `more ${state}` }, "Show more"),
    );
    refill(holder, card(title, null, list, Boolean(next) && limit < MOST && more));
  };
  const reload = await keepFresh(() => get("modes", { state, limit }, signal), draw, signal);
  return holder;
}

function changeRow(change) {
  const { scope, mode, state, end, by, reason } = change;
  const soon = {
    planned: `starts ${fromNow(change.time)}`,
    in_force: end && `ends ${fromNow(end)}`,
  };
  const neverRan = end && new Date(end) <= new Date(change.time);
  const period = neverRan
    ? ["Stopped before its start, ", time(change.time)]
    : [time(change.time), end ? [" to ", time(end)] : ", no end set"];
  return h(
    "li.change",
    // A row that looks the same is not redrawn, but its buttons must name the latest state.
    { "data-seen": change.seen },
    h("strong", scopeName(scope)),
    modeBadge(mode),
    h(
      "div",
      h(
        "p",
        dotted(
          period,
          soon[state],
          change.instead && h("strong", `${change.instead} decides for now`),
        ),
      ),
      windowLines(change),
      h("p.soft", dotted(by && `set by ${by}`, reason)),
      change.rule && h("p.soft", `Rule: ${change.rule}`),
      change.edits.map(editLine),
    ),
    may("operate") && state !== "withdrawn" && h("div.row.buttons", buttons(change)),
  );
}

function editLine({ type, time: when, until, by, reason, occurrence }) {
  const gone = occurrence ? "skipped" : "cancelled";
  const what = type === "amend" ? ["end moved to ", time(until)] : gone;
  const which = occurrence && `${occurrence.slice(-16).replace("T", " ")}: `;
  return h("p.soft", dotted([which, what, by && ` by ${by}`], when && time(when), reason));
}

function buttons(change) {
  const button = (verb, open) => {
    const name = `${verb}: ${change.mode} on ${scopeName(change.scope)}`;
    const attributes = {
      onclick: () => open(change),
      "aria-label": name,
      "data-key": verb + change.id,
    };
    return h("button.small", attributes, verb);
  };
  return [
    change.state !== "ended" && button(change.end ? "Extend" : "Set end", moveEnd),
    change.state === "in_force" && button("End", endMode),
    change.recurs?.next.length > 0 && [
      button("Skip", skipOccurrence),
      button("Stop", stopRepeating),
    ],
    button(change.recurs ? "Cancel all" : "Cancel", cancelMode),
  ];
}
