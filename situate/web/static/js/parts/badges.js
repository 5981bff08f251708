// Actions, modes and labels. Each is a word first: colour only repeats it.

import { h } from "../dom.js";
import { percent } from "../format.js";
import { icon } from "../icons.js";
import { session } from "../session.js";

export const ACTIONS = { alert: "Alert", review: "Review", quiet: "Quiet" };
const TONES = 5;

export function actionBadge(action) {
  return h(`span.action.${action}`, icon(action), ACTIONS[action]);
}

/** An action that has not happened, but would. It is drawn hollow. */
export function prospectBadge(action, when = "") {
  return h(`span.action.prospect.${action}`, icon(action), `${ACTIONS[action]} ${when}`.trim());
}

/** A mode's colour comes from its name alone, so it never changes. The default mode has none. */
export function tone(mode) {
  if (mode === session.default_mode) return "var(--soft)";
  const hash = [...mode].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0);
  return `var(--tone-${hash % TONES})`;
}

export function modeBadge(mode, mixture) {
  const share = mixture ? ` ${percent(mixture[mode])}` : "";
  return h("span.mode", { "--tone": tone(mode), title: mode }, mode + share);
}

export const labelBadge = (label) => h("span.label", label ?? "no label");

export function note(content, button) {
  return h("div.note", icon("info"), h("div", content), button);
}
