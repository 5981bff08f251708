// Who set, amended, labelled or retracted something, when and why.

import { query } from "../api.js";
import { card, h } from "../dom.js";
import { defectLink, dotted, time } from "../format.js";

/** The address of one version of a case, which stays the same when the case is corrected. */
export const versionLink = ({ id, entry }) => `#/case${query({ id, entry })}`;

const ACTS = {
  mode: ({ mode, until }) => [`Set ${mode}`, until && [" until ", time(until)]],
  amend: ({ until }) => ["Moved the mode's end to ", time(until)],
  retract_change: () => "Cancelled the mode change",
  case: (act) => h("a", { href: versionLink(act) }, `Labelled “${act.label}” in ${act.mode}`),
  ruling: ({ mode, label, until }) => [
    label ? `Ruled “${label}” in ${mode === "*" ? "every mode" : mode}` : "Shelved it",
    until && [" until ", time(until)],
  ],
  retract_ruling: () => "Ended the ruling",
  defect: ({ id }) => h("a", { href: defectLink(id) }, "Recorded a defect"),
  repair: () => "Closed the defect",
  retract_case: () => "Retracted the case",
};

/** Entries from ledger `size` on came after the decision. `shown` is the entry on the page. */
export function historyCard(acts, { size = Infinity, shown }) {
  const rows = acts.map((act) =>
    h(
      "li",
      { "aria-current": act.entry === shown && "true" },
      h("p", ACTS[act.kind](act)),
      h(
        "p.soft",
        dotted(
          act.by ?? "no name given",
          act.time && time(act.time),
          act.reason,
          act.rule && `Rule: ${act.rule}`,
          act.entry >= size && "after this decision",
        ),
      ),
    ),
  );
  return rows.length > 0 && card("History", null, h("ol.list.acts", rows));
}
