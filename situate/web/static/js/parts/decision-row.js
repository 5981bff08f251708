// One decision in a list. The whole row leads to its audit page.

import { h } from "../dom.js";
import { auditLink, dotted, time } from "../format.js";
import { actionBadge, modeBadge } from "./badges.js";
import { alarmTitle } from "./naming.js";
import { ongoingState } from "./ongoing.js";
import { briefReason, CAUSES } from "./words.js";

export function decisionRow(decision) {
  const { action, asset, revision, cause } = decision;
  const about = dotted(
    asset,
    revision > 0 && h("strong", `revision ${revision}, ${CAUSES[cause]}`),
    briefReason(decision),
    ongoingState(decision),
  );
  const link = h("a.clamp", { href: auditLink(decision) }, alarmTitle(decision));
  return h(
    `li.decision.${action}`,
    { "data-number": decision.number },
    actionBadge(action),
    h("div", link, h("p.soft", about)),
    modeBadge(decision.mode, decision.modes),
    time(decision.time),
  );
}
