// Answers decisions with a label, by button or by key, and takes answers back.

import { send } from "../api.js";
import { field, h } from "../dom.js";
import { onKey } from "../keys.js";
import { session, stamp, userName } from "../session.js";
import { changed } from "../timing.js";
import { openDialog } from "./dialog.js";

/** The labels on offer: those that raise an alert, then the quiet ones. */
export function labelChoices() {
  const loud = session.labels.filter((label) => !session.quiet_labels.includes(label));
  return [...(loud.length ? loud : ["attention"]), ...session.quiet_labels];
}

export const caseId = ({ incident, revision }) => (revision ? `${incident}#${revision}` : incident);

export async function sendLabels(decisions, label) {
  const common = { type: "label", label, time: stamp(), by: userName() };
  await send(...decisions.map(({ incident, revision }) => ({ ...common, incident, revision })));
  changed();
}

export async function retractLabels(cases) {
  const common = { type: "retract", reason: "label undone", time: stamp(), by: userName() };
  await send(...cases.map((id) => ({ ...common, case: id })));
  changed();
}

/** A double click, or Enter held down, must not also label the report that comes next. */
export function deliberately(act) {
  return {
    onclick: (event) => event.detail > 1 || act(),
    onkeydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
  };
}

export function labelButtons(labels, answer) {
  const buttons = labels.map((label, index) =>
    h(
      "button",
      {
        ...deliberately(() => answer(label)),
        "data-key": `label ${label}`,
        "aria-label": `Label ${label}`,
      },
      index < 9 && h("kbd", index + 1),
      label,
    ),
  );
  const other = h(
    "button.plain",
    { onclick: () => askLabel(answer), "data-key": "other" },
    "Other…",
  );
  return h("div.row.answers", buttons, other);
}

function askLabel(answer) {
  const input = h("input", { required: true, maxlength: 200, pattern: ".*\\S.*" });
  const body = field(
    "Label",
    input,
    "A new label raises alerts, unless it is set as a quiet label.",
  );
  const submit = () => answer(input.value.trim().toLowerCase());
  openDialog({ title: "Another label", body, verb: "Label", submit });
}

/** Digits choose a label. They go by the key's place, so that Shift works on any layout. */
export function bindLabelKeys(labels, answer, signal) {
  onKey((event) => {
    const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1];
    // With Num Lock off, the keypad's keys are arrows.
    if (!digit || event.key.length > 1 || !labels[digit - 1]) return false;
    // A key held down must not label reports that nobody has read.
    if (!event.repeat) answer(labels[digit - 1], event.shiftKey);
    return true;
  }, signal);
}
