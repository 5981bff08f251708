// One case: the decisions that it shaped, its proof, and its retraction.

import { get } from "../api.js";
import { card, empty, facts, field, fill, h, refill } from "../dom.js";
import { dotted, fullTime, time } from "../format.js";
import { labelBadge, modeBadge, note } from "../parts/badges.js";
import { decisionRow } from "../parts/decision-row.js";
import { openDialog } from "../parts/dialog.js";
import { historyCard, versionLink } from "../parts/history.js";
import { findings, ledgerFacts, proofDetails } from "../parts/proof.js";
import { toast, toastFailure } from "../parts/toast.js";
import { may, stamp, userName } from "../session.js";
import { changed, keepFresh } from "../timing.js";
import { newSubmission, write } from "../writes.js";

export async function casePage({ id, entry }, signal) {
  const [top, side, checks] = [h("div.stack"), h("div.stack.side"), findings()];
  const history = h("div");
  let drawn;
  const draw = (found) => {
    const place = found.proof.index;
    refill(top, fateNote(found), caseCard(found));
    refill(history, found.history.length > 1 && historyCard(found.history, { shown: place }));
    history.hidden = !history.firstChild;
    if (place === drawn) return;
    drawn = place;
    fill(side, detailsCard(found), history, proofCard(found.proof));
  };
  const load = () => checks.checked(get("case", { id, entry }, signal));
  await keepFresh(load, (found) => found && checks.drawn(() => draw(found)), signal, 15);
  const columns = top.firstChild && h("div.columns", shapedCard(id, drawn, signal), side);
  return h("div.stack", checks.element, top, columns);
}

function fateNote({ standing, history, proof }) {
  if (standing) return null;
  const latest = history.findLast((act) => act.kind === "case");
  if (latest.entry === proof.index) {
    return note("This case is retracted. Old decisions still explain with it.");
  }
  const link = h("a", { href: versionLink(latest), "data-key": "latest" }, "Open the latest");
  return note("This case has since been corrected. This is the earlier version.", link);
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

function retract({ id, seen }) {
  const submission = newSubmission();
  const reason = h("input", { maxlength: 200, placeholder: "Optional" });
  async function submit() {
    const signed = { time: stamp(), by: userName(), reason: reason.value.trim() || null };
    const [{ problem }] = await write([{ type: "retract", case: id, seen, submission, ...signed }]);
    if (problem) throw new Error(problem);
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

function shapedCard(id, entry, signal) {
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
      page = await get("case/decisions", { id, entry, cursor: page.next }, signal);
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
