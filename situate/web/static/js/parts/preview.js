// Shows which open incidents a mode event would change, before anything is sent.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { actionBadge } from "./badges.js";

/** `propose()` gives `{event, lead}`, or null while the form is incomplete. */
export function previewBox(propose) {
  const box = h("section.preview.stack.tight", { "aria-label": "Preview", "aria-live": "polite" });
  let [timer, turn] = [0, 0];

  async function load(mine) {
    const proposal = propose();
    const content = proposal
      ? await post("preview", proposal.event).then(
          (reply) => describe(reply, proposal.lead),
          (error) => h("p.failure", error.message),
        )
      : h("p.soft", "Fill in the form to see which open incidents would change.");
    if (mine === turn) fill(box, content).setAttribute("aria-busy", "false");
  }

  function refresh() {
    box.setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(load, turn ? 300 : 0, ++turn);
  }

  fill(box, h("p.soft", "Working out what would change…"));
  refresh();
  return { box, refresh };
}

function describe({ items, changed, rejected, warnings }, lead) {
  if (rejected.length) return h("p.failure", rejected[0].message);
  const summary = changed
    ? `${count(changed, "incident")} would change`
    : "no open incident would change";
  return [
    h("h3", `${lead}, ${summary}.`),
    warnings.map((warning) => h("p", h("strong", "Note: "), warning)),
    changed > 0 &&
      h("ul", { tabindex: 0, "aria-label": "Incidents that would change" }, items.map(row)),
    changed > items.length && h("p.soft", `And ${changed - items.length} more.`),
  ];
}

function row({ before, after }) {
  const what = h("div", h("p.clamp", after.text), h("p.soft", after.asset));
  return h(
    "li",
    actionBadge(before),
    icon("arrow"),
    h("span.unseen", "becomes"),
    actionBadge(after.action),
    what,
  );
}
