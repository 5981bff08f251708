// Shows what a mode event would do, before anything is sent.

import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { outlookList, remarkText } from "../modes/outlook.js";
import { ask, resultsOf } from "../writes.js";
import { actionBadge } from "./badges.js";
import { alarmBlock } from "./naming.js";

const INCOMPLETE = "Fill in the form to see what would change.";

/** `build()` gives the event, or null while the form is incomplete. */
export function previewBox(build, suppose) {
  const box = h("section.preview.stack.tight", { "aria-label": "Preview", "aria-live": "polite" });
  let [timer, turn, shown] = [0, 0, null];

  async function load() {
    clearTimeout(timer);
    const [mine, event] = [++turn, build()];
    const show = (content, found) => {
      if (mine !== turn) return;
      shown = found;
      fill(box, content).setAttribute("aria-busy", "false");
    };
    if (!event) return show(h("p.soft", INCOMPLETE));
    try {
      const found = await foresee(event, suppose?.(event));
      show(describe(found), found);
    } catch (error) {
      show(h("p.failure", error.message));
      return error;
    }
  }

  function refresh() {
    box.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(load, turn++ ? 300 : 0);
    shown = null;
  }

  /** The form's result. It is `unread` if it has notes that were not on show until now. */
  async function settled() {
    if (shown) return { result: shown.result, unread: false };
    const error = await load();
    if (!shown) throw error ?? new Error("The form has changed. Confirm again.");
    return { result: shown.result, unread: shown.notes.length > 0 };
  }

  fill(box, h("p.soft", "Working out what would change…"));
  refresh();
  return { box, refresh, settled };
}

async function foresee(event, supposed) {
  const reply = await ask("preview", event);
  const [result] = resultsOf([event], reply);
  const notes = [...new Set([...(result.remarks ?? []).map(remarkText), ...reply.warnings])];
  const found = { result, notes, lead: "If you confirm", revised: reply };
  if (!supposed || result.problem || reply.changed) return found;
  return { ...found, lead: supposed.lead, revised: await ask("preview", supposed.event) };
}

function describe({ result, notes, lead, revised: { items, changed } }) {
  if (result.problem)
    return [h("p.failure", result.problem), result.modes && outlookList(result, "stays in")];
  const summary = changed
    ? `${count(changed, "incident")} would change`
    : "no open incident would change";
  return [
    outlookList(result, "would be in"),
    notes.map((note) => h("p.remark", h("strong", "Note: "), note)),
    h("h3", `${lead}, ${summary}.`),
    changed > 0 &&
      h("ul", { tabindex: 0, "aria-label": "Incidents that would change" }, items.map(row)),
    changed > items.length && h("p.soft", `And ${changed - items.length} more.`),
  ];
}

function row({ before, after }) {
  return h(
    "li",
    actionBadge(before),
    icon("arrow"),
    h("span.unseen", "becomes"),
    actionBadge(after.action),
    alarmBlock(after),
  );
}
