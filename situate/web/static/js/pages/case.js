// One case: the decisions that it shaped, its proof, and its retraction.

import { get, send } from "../api.js";
import { card, empty, facts, field, fill, h, refill } from "../dom.js";
import { dotted, fullTime, time } from "../format.js";
import { labelBadge, modeBadge, note } from "../parts/badges.js";
import { decisionRow } from "../parts/decision-row.js";
import { openDialog } from "../parts/dialog.js";
import { ledgerFacts, proofDetails } from "../parts/proof.js";
import { toast, toastFailure } from "../parts/toast.js";
import { may, stamp, userName } from "../session.js";
import { changed, keepFresh } from "../timing.js";

export async function casePage({ id }, signal) {
  const [top, side] = [h("div.stack"), h("div.stack.side")];
  const draw = (found) => {
    const retracted =
      !found.standing && note("This case is retracted. Old decisions still explain with it.");
    refill(top, retracted, caseCard(found));
    if (!side.firstChild) fill(side, detailsCard(found), proofCard(found.proof));
  };
  await keepFresh(() => get("case", { id }, signal), draw, signal, 15);
  return h("div.stack", top, h("div.columns", shapedCard(id, signal), side));
}

function caseCard(found) {
  const { text, label, mode, asset } = found;
  const about = h(
    "div.row",
    h("strong", "Case"),
    labelBadge(label),
    modeBadge(mode),
    h("span.soft", dotted(asset, time(found.time))),
  );
  const button = h("button", { onclick: () => retract(found), "data-key": "retract" }, "Retract…");
  const body = h(
    "div.body.stack",
    h("div.row.apart", about, found.standing && may("operate") && button),
    h(text.length > 160 ? "h1.report.long" : "h1.report", text),
  );
  return h("section.card.verdict", { "aria-label": "Case" }, body);
}

function retract({ id }) {
  const reason = h("input", { maxlength: 200, placeholder: "Optional" });
  async function submit() {
    await send({
      type: "retract",
      case: id,
      time: stamp(),
      by: userName(),
      reason: reason.value.trim() || null,
    });
    toast("Retracted the case.");
    changed();
  }
  const about = h(
    "p",
    "It will have no say from the next incident on. Past decisions stay as they are.",
  );
  openDialog({
    title: "Retract this case",
    verb: "Retract",
    body: [about, field("Reason", reason)],
    submit,
  });
}

function shapedCard(id, signal) {
  const list = h("ol.list");
  const footer = h("footer.soft", "Recomputing decisions…");

  // Each page is a short spell of recomputing, so go on until there is a screenful.
  async function load(cursor) {
    const enough = list.childElementCount + 15;
    let page = { next: cursor };
    for (
      let turn = 0;
      turn < 25 && page.next !== null && list.childElementCount < enough;
      turn += 1
    ) {
      page = await get("case/decisions", { id, cursor: page.next }, signal);
      list.append(...page.items.map(decisionRow));
    }
    const onclick = ({ currentTarget }) => {
      currentTarget.disabled = true;
      load(page.next).catch(failed);
    };
    const none =
      !list.firstChild && empty(page.next ? "None among the latest decisions" : "None so far");
    fill(footer, none, page.next && h("button.small", { onclick }, "Look further back"));
    footer.hidden = !footer.firstChild;
  }

  const failed = (error) => signal.aborted || toastFailure(error);
  load().catch(failed);
  return card(
    "Decisions it shaped",
    "Where it was among the ten cases that weighed most.",
    list,
    footer,
  );
}

function detailsCard({ id, time: when, by, fields }) {
  const own = Object.entries(fields).map(([name, value]) => [name, String(value)]);
  const details = facts([
    ["Id", h("code", id)],
    ["Time", fullTime(when)],
    ["Labelled by", by],
    ...own,
  ]);
  return card("Details", null, h("div.body", details));
}

function proofCard(proof) {
  return card(
    "Proof",
    null,
    h("div.body.stack", proofDetails("This case", proof), ledgerFacts(proof)),
  );
}
