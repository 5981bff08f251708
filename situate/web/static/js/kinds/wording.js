// Kinds and rulings as people read them.

import { query } from "../api.js";
import { h } from "../dom.js";
import { caseLink, defectLink, dotted, figure, percent, time } from "../format.js";

export const EVERY_MODE = "*";

export const kindLink = (kind) => `#/kinds${query({ kind })}`;
export const modeName = (mode) => (mode === EVERY_MODE ? "every mode" : mode);

export function rulingText({ id, label, mode, until, despite, defect }) {
  const unlabelled = defect
    ? h("a", { href: defectLink(id), "data-key": id }, "Under a defect")
    : "Shelved";
  return [
    label ? `“${label}” in ${modeName(mode)}` : unlabelled,
    until && [" until ", time(until)],
    despite?.length > 0 && `, despite ${despite.join(", ")}`,
  ];
}

export const signature = ({ by, time: when, reason }) =>
  dotted(by ?? "no name given", when && time(when), reason);

export function contrastText({ mode, than, times }) {
  if (times === null) return `Raised in ${mode}, and never in ${than}`;
  if (times < 1.5) return `About as often in ${mode} as in ${than}`;
  const rounded = figure(times, times < 10 ? 1 : 0);
  return `${rounded} times as often in ${mode} as in ${than}`;
}

/** What a suggestion comes from. In a form there are no links, since leaving would lose the form. */
export function basisText({ source, basis }, linked) {
  const named = basis.map(({ id, kind, text, similarity }, index) => {
    const href = kind ? kindLink(kind) : caseLink(id);
    const quoted = `“${text.length > 80 ? `${text.slice(0, 80)}…` : text}”`;
    const name = linked ? h("a", { href, "data-key": `basis ${id}` }, quoted) : quoted;
    return [index > 0 && ", ", name, ` (${percent(similarity)} alike)`];
  });
  const noun = source === "rulings" ? "ruling" : "case";
  return [
    `from the ${noun}${basis.length > 1 ? "s" : ""} ${noun === "ruling" ? "on " : ""}`,
    named,
  ];
}
