// The report that is being reviewed, and the reports like it.

import { facts, h } from "../dom.js";
import { auditLink, count, dotted, time } from "../format.js";
import { actionBadge, modeBadge } from "../parts/badges.js";
import { deliberately, labelButtons } from "../parts/labelling.js";
import { fullReason } from "../parts/words.js";
import { may } from "../session.js";

const SPOT_CHECK = "It went quiet, and was drawn at random to measure misses. What was it really?";

export function reviewCard({ decision, fields, spot_check, alike }, labels, answer) {
  const { text, asset, mode, modes } = decision;
  const top = h(
    "div.row",
    spot_check ? h("span.label", "Spot check") : actionBadge(decision.action),
    modeBadge(mode, modes),
    h("span.soft", dotted(asset, time(decision.time))),
  );
  const body = h(
    "div.body.stack",
    h("div.row.apart", top, h("a.soft", { href: auditLink(decision) }, "Audit page")),
    h(text.length > 160 ? "p.report.long" : "p.report", { "aria-live": "polite" }, text),
    Object.keys(fields).length > 0 &&
      facts(Object.entries(fields).map(([name, value]) => [name, String(value)])),
    h("p", spot_check ? SPOT_CHECK : fullReason(decision)),
    may("operate")
      ? labelButtons(labels, answer)
      : h("p.soft", "Labelling needs the operate role."),
    may("operate") && alike.length > 1 && alikeBox(alike, labels, answer),
  );
  return h("section.card.current", { "aria-label": "Report to review" }, body);
}

function alikeBox(alike, labels, answer) {
  const buttons = labels.slice(0, 9).map((label, index) =>
    h(
      "button.small",
      {
        ...deliberately(() => answer(label, true)),
        "aria-label": `Label all ${label}`,
        "data-key": `all ${label}`,
      },
      h("kbd", `Shift ${index + 1}`),
      `all ${label}`,
    ),
  );
  const rows = alike.map(({ decision }) =>
    h("li", decision.text, h("span.soft", ` · ${decision.asset}`)),
  );
  return h(
    "div.alike.stack.tight",
    h("h3", `${count(alike.length, "report")} in this mode have the same words`),
    h("ul", { tabindex: 0, "aria-label": "Reports with the same words" }, rows),
    h("div.row", buttons),
  );
}
