// Why one decision came out as it did, recomputed from the ledger as it stood then.

import { get } from "../api.js";
import { card, empty, facts, h, refill } from "../dom.js";
import { auditLink, confidence, dotted, fullTime, percent, signed, time } from "../format.js";
import { limitsLine } from "../kinds/limits.js";
import { kindLink, rulingText, signature } from "../kinds/wording.js";
import { actionBadge, labelBadge, modeBadge, note, prospectBadge } from "../parts/badges.js";
import { BASELINE, factBars } from "../parts/bars.js";
import { historyCard, versionLink } from "../parts/history.js";
import { alarmTitle } from "../parts/naming.js";
import { ongoingState } from "../parts/ongoing.js";
import { check, findings, ledgerFacts, proofDetails } from "../parts/proof.js";
import { weighedCases } from "../parts/weighed-cases.js";
import { CAUSES, fullReason } from "../parts/words.js";
import { keepFresh } from "../timing.js";
import { answerRow } from "./answer.js";

export async function auditPage({ incident, revision }, signal) {
  const found = findings();
  const ask = (path, values) => found.checked(get(path, values, signal));
  const explain = (revision) => ask("explanation", { incident, revision, each_way: true });
  let audit = await explain(revision);
  if (!audit) return found.element;
  const { decision } = audit;
  const [outdated, changing] = [h("div.stack"), h("div.stack")];
  const answer = answerRow(decision, signal);
  let known;

  // What has happened to the incident since the page was opened must be checked too.
  async function load() {
    const history = await ask("incident", { id: incident });
    const seen = JSON.stringify(history);
    if (known && known !== seen) audit = (await explain(decision.revision)) ?? audit;
    known = seen;
    return history;
  }

  const draw = (history) => {
    refill(outdated, laterNote(decision, history.decisions.at(-1)));
    refill(
      changing,
      revisionsCard(decision, history),
      detailsCard(audit, history.fields),
      historyCard(audit.history, { size: decision.ledger.size }),
    );
    // An alert that a label raised has the answer of the decision that it overruled.
    const own = history.decisions.findLast(
      (one) => one.revision <= decision.revision && one.cause !== "label",
    );
    answer.show(history.answers.find((given) => given.revision === own.revision));
  };
  const [weighed] = await Promise.all([
    weighedCases((page) =>
      ask("explanation/cases", { incident, revision: decision.revision, ...page }),
    ),
    keepFresh(load, (history) => history && found.drawn(() => draw(history)), signal),
  ]);
  const shown = found.drawn(() => [
    outdated,
    verdictCard(audit, answer.element),
    h(
      "div.columns",
      h("div.stack", redactedCard(audit), rulingsCard(audit), evidence(audit, weighed)),
      h("div.stack.side", otherModesCard(audit), changing, proofCard(audit)),
    ),
  ]);
  return h("div.stack", found.element, shown);
}

function laterNote(decision, latest) {
  if (latest.revision === decision.revision) return null;
  const link = h("a", { href: auditLink(latest), "data-key": "latest" }, "Open the latest");
  return note(["This decision has been revised. It is now ", actionBadge(latest.action)], link);
}

function verdictCard({ decision, why, rulings }, answer) {
  const { action, mode, modes, asset, text } = decision;
  const about = dotted(asset, time(decision.time), ongoingState(decision));
  // The card below gives a deciding ruling's details, with its times in the reader's zone.
  const isPlain = decision.ruling && rulings.length === 1 && decision.cause === "arrival";
  const body = h(
    "div.body.stack",
    h("div.row", actionBadge(action), modeBadge(mode, modes), h("span.soft", about)),
    h(text.length > 160 ? "h1.report.long" : "h1.report", alarmTitle(decision)),
    h("p.why", isPlain ? fullReason(decision) : why.join(" ")),
    answer,
  );
  return h("section.card.verdict", { "aria-label": "Decision" }, body);
}

const OBSTACLES = {
  rule: "A never-quiet rule outranked it.",
  conflict: "It did not apply, because the incident's id was already taken.",
};

function rulingsCard({ decision, rulings, cases }) {
  const rows = rulings.map((one) => {
    const ranges = one.ranges.map(([low, high]) => (low === high ? low : `${low} to ${high}`));
    const obstacle = one.worse
      ? `It did not apply, because ${one.worse}.`
      : OBSTACLES[one.obstacle];
    const part = one.id === decision.ruling ? "It decided." : obstacle;
    return h(
      "li",
      h("p", h("strong", rulingText(one))),
      h("p.soft", signature(one)),
      // An old ruling has only ranges.
      limitsLine(one) ||
        (ranges.length > 0 && h("p.soft", `For values near ${ranges.join(" and ")}.`)),
      h("p", part ?? "Something louder outranked it."),
    );
  });
  const isAside = decision.ruling && cases.length > 0;
  const about = `As it stood then.${isAside ? " The words and cases below had no say." : ""}`;
  const link = h("a.soft", { href: kindLink(decision.kind) }, "This kind and its rulings now");
  return rows.length > 0 && card("Ruling", about, h("ul.list", rows), h("footer", link));
}

function redactedCard({ redacted, cases }) {
  const about = cases.length > 0 ? "The figures below come from the cases that remain." : null;
  const reasons = redacted.map((sentence) => h("p", sentence));
  return reasons.length > 0 && card("Redacted", about, h("div.body.stack.tight", reasons));
}

function evidence(audit, weighed) {
  const { decision, best, second, margin, cases, facts: pieces, precedents, redacted } = audit;
  if (!cases.length && (decision.ruling || redacted.length > 0)) return null;
  if (!cases.length) {
    return h("div.card", empty("No case had a say", "Label this incident, and it will be one."));
  }
  const sides = `Right is for “${best}”${second ? `, left for “${second}”` : ""}.`;
  const about = `${sides} They add up to the margin, ${signed(margin)}.`;
  const words = h("div.body.stack.tight", factBars(pieces, 14), h("p.soft", BASELINE));
  return h(
    "div.pair",
    h("div.stack", card("Words and fields", about, words), precedentsCard(precedents)),
    card("Cases", about, h("div.body", weighed)),
  );
}

function precedentsCard(precedents) {
  const rows = precedents.map(({ id, entry, text, mode, label, similarity }) =>
    h(
      "li.stack.tight",
      h("a.clamp", { href: versionLink({ id, entry }) }, text),
      h(
        "div.row",
        labelBadge(label),
        modeBadge(mode),
        h("span.soft.number", `${percent(similarity)} alike`),
        h("span.soft.clamp", id),
      ),
    ),
  );
  return (
    rows.length > 0 && card("Precedents", "The cases most like this report.", h("ul.list", rows))
  );
}

function otherModesCard({ other_modes, other_actions }) {
  const rows = Object.entries(other_modes).map(([mode, label]) =>
    h(
      "li.row.apart",
      modeBadge(mode),
      h("div.row", h("span.soft", label), prospectBadge(other_actions[mode])),
    ),
  );
  return (
    rows.length > 0 &&
    card("In other modes", "What the same report would have got.", h("ul.list", rows))
  );
}

function revisionsCard(shown, { decisions, cleared_at }) {
  const rows = decisions.map((one) =>
    h(
      "li.row",
      { "aria-current": one.revision === shown.revision && "true" },
      actionBadge(one.action),
      h("a", { href: auditLink(one), "data-key": one.id }, `${one.mode}, ${CAUSES[one.cause]}`),
      h("span.soft", time(one.time)),
    ),
  );
  const cleared = cleared_at && h("li.soft", "Cleared at ", time(cleared_at));
  return card("Revisions", null, h("ol.list", rows, cleared));
}

function detailsCard({ decision, threshold, change }, fields) {
  const source = change && dotted(change.scope || "all assets", change.by, change.reason);
  const sure = decision.ruling ? "by a ruling" : `${confidence(decision.confidence)} sure`;
  const details = facts([
    ["Incident", h("code", decision.incident)],
    ["Key", decision.key && h("code", decision.key)],
    ["Kind", h("a", { href: kindLink(decision.kind), "data-key": "kind" }, decision.kind)],
    ["Decided", fullTime(decision.decided_at)],
    ["Label", decision.label && `${decision.label}, ${sure}`],
    [
      "Quiet needs",
      threshold == null || decision.ruling ? null : `a lead of over ${threshold.toFixed(2)}`,
    ],
    ["Mode set on", source],
    ...Object.entries(fields).map(([name, value]) => [name, String(value)]),
  ]);
  return card("Details", null, h("div.body", details));
}

function proofCard({ decision, reproduced, redacted, proofs }) {
  const names = {
    mode: "Its mode change",
    fit: "Its fit",
    ruling: "Its ruling",
    case: "Its strongest case",
  };
  const body = h(
    "div.body.stack",
    redacted.length > 0
      ? h("p.soft", "Not recomputed, because of a redaction.")
      : check(
          reproduced,
          "Recomputed, with the same result",
          "Recomputing gives another result. Run situate verify.",
        ),
    Object.entries(proofs).map(([kind, proof]) => proofDetails(names[kind], proof)),
    ledgerFacts(decision.ledger),
  );
  return card("Proof", "Against the ledger as it stood then.", body);
}
