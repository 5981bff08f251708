// The page that stays open all shift: the feed, what is held quiet, and the modes in force.

import { get } from "../api.js";
import { card, empty, h, heading, refill } from "../dom.js";
import { auditLink, dotted, fromNow, scopeName } from "../format.js";
import { icon } from "../icons.js";
import { adviceNotes } from "../parts/advice.js";
import { modeBadge, prospectBadge } from "../parts/badges.js";
import { reportIncident } from "../parts/report-dialog.js";
import { may, session } from "../session.js";
import { keepFresh } from "../timing.js";
import { feedCard } from "./feed.js";

export async function livePage(parameters, signal) {
  const [held, inForce] = [h("div"), h("div.in-force")];
  const [feed] = await Promise.all([
    feedCard(parameters, signal),
    keepFresh(
      () => get("held", { limit: 20 }, signal),
      (page) => refill(held, heldCard(page)),
      signal,
    ),
    keepFresh(
      () => get("modes", { state: "in_force", limit: 12 }, signal),
      (page) => refill(inForce, inForceCard(page)),
      signal,
    ),
  ]);
  const report =
    may("send") && h("button", { onclick: reportIncident }, icon("plus"), "Report an incident");
  return h(
    "div.stack.live",
    heading("Live", "Each incident, judged by the mode that its asset is in.", report),
    adviceNotes(signal),
    h("div.columns", feed, h("div.stack.side", inForce, held)),
  );
}

function heldCard({ items, total, complete }) {
  const about = "Open now, and raised once their mode ends.";
  const more = total > items.length && h("footer.soft", `And ${total - items.length} more.`);
  const partial = !complete && h("footer.soft", "Only the newest open incidents were checked.");
  const list = items.length ? h("ul.list", items.map(heldRow)) : empty("Nothing is held");
  const section = card("Held quiet", about, list, more, partial);
  if (total) section.querySelector("h2").append(" ", h("span.count", total));
  return section;
}

function heldRow({ decision, until, then }) {
  const link = h(
    "a.clamp",
    { href: auditLink(decision), "data-key": decision.id },
    h("strong", decision.text),
  );
  const when = until ? fromNow(until) : "when it ends";
  return h(
    "li.held",
    h("div", link, h("p.soft", decision.asset)),
    prospectBadge(then.action, when),
  );
}

function inForceCard({ items, next }) {
  const rows = items.map(({ scope, mode, by, end }) =>
    h(
      "li.row.apart",
      h(
        "div",
        h("strong", scopeName(scope)),
        h("p.soft", dotted(end ? `ends ${fromNow(end)}` : "no end set", by)),
      ),
      modeBadge(mode),
    ),
  );
  const list = rows.length ? h("ul.list", rows) : empty(`Everything is in ${session.default_mode}`);
  const link = h(
    "a.soft",
    { href: "#/modes", "data-key": "modes" },
    next ? "See them all" : "Switch or plan a mode",
  );
  return card("Modes in force", null, list, h("footer", link));
}
