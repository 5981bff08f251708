// An episode and its notes as people read them.

import { h } from "../dom.js";
import { between, dotted, figure, fullTime, shortTime, time } from "../format.js";
import { icon } from "../icons.js";
import { actionBadge } from "../parts/badges.js";
import { noteSubject } from "../parts/naming.js";

export const times = (number) => (number === 1 ? "once" : `${figure(number)} times`);

/** Whether it must never be swept up with others. */
export const isDanger = ({ never_quiet, priority }) => never_quiet || priority === "urgent";

/** A row stands for an episode or for an upset. */
export const keyOf = ({ upset, episode }) => String(upset?.upset ?? episode);

export const nameOf = ({ by }) => by ?? "Someone";

export const age = ({ since }) =>
  h("time", { datetime: since, title: `Since ${fullTime(since)}` }, between(since));

/** Nobody says when a one-off report is over, so it must never read as if it had cleared. */
export function stateOf({ open, ongoing, expected, ended, listed }) {
  if (open) return "active";
  if (expected) return "now quiet";
  if (ended && !listed) return `ended ${shortTime(ended)}`;
  return ongoing ? "cleared for now" : "one-off report";
}

export const severity = ({ action, never_quiet }) => [
  actionBadge(action),
  never_quiet && h("span.never", "Never quiet"),
];

/** An acknowledgement lapses when its episode ends, but people still ask who had it. */
export function holder({ acknowledged, taken, ended }) {
  if (acknowledged)
    return h("span.holder", icon("check"), h("span", `${nameOf(acknowledged)} has it`));
  return ended && taken && h("span.holder", icon("check"), h("span", `${nameOf(taken)} had it`));
}

/** The kind's last note or, failing that, the note of something similar, marked as such. */
export function lastTime({ last_note, similar_note, since }, whole) {
  const note = last_note ?? similar_note;
  if (!note) return null;
  const own = Date.parse(note.time) >= Date.parse(since) ? "Note" : "Last time";
  const title = last_note ? own : "Similar alarm";
  const source = !last_note && ["“", noteSubject(note) ?? "a work order", `” on ${note.asset}`];
  return h(
    "div.last-time",
    icon("note"),
    h(
      "div",
      h(whole ? "p.written" : "p.clamp", h("strong", `${title}: `), note.text),
      h(whole ? "p.soft" : "p.soft.clamp", dotted(note.by, time(note.time), source)),
    ),
  );
}
