// The page that stays open all shift: the feed, what is held quiet, and the modes in force.

import { get } from "../api.js";
import { card, empty, h, heading, refill } from "../dom.js";
import { dotted, fromNow, onlyFor, scopeName } from "../format.js";
import { icon } from "../icons.js";
import { adviceNotes } from "../parts/advice.js";
import { ACTIONS, modeBadge } from "../parts/badges.js";
import { reportIncident } from "../parts/report-dialog.js";
import { sourcesCard } from "../parts/sources.js";
import { may, session } from "../session.js";
import { keepFresh } from "../timing.js";
import { feedCard } from "./feed.js";
import { heldCard } from "./held.js";

export async function livePage({ action, asset, mode, priority, sort, history }, signal) {
  const known = Object.hasOwn(ACTIONS, action) ? action : "";
  const filters = { action: known, asset, mode, priority, sort };
  const [feed, held, inForce, sources] = await Promise.all([
    feedCard(filters, Boolean(history), () => held.refilter(), signal),
    heldCard(filters, signal),
    modesInForce(signal),
    sourcesCard(signal),
  ]);
  const report =
    may("send") && h("button", { onclick: reportIncident }, icon("plus"), "Report an incident");
  return h(
    "div.stack.live",
    heading("Live", "Each incident, judged by the mode that its asset is in.", report),
    adviceNotes(signal),
    h("div.columns", feed, h("div.stack.side", sources, inForce, held.element)),
  );
}

export async function modesInForce(signal) {
  const element = h("div.in-force");
  const load = () => get("modes", { state: "in_force", limit: 12 }, signal);
  await keepFresh(load, (page) => refill(element, inForceCard(page)), signal);
  return element;
}

function inForceCard({ items, next }) {
  const rows = items.map(({ scope, mode, by, end, only, instead }) =>
    h(
      "li.row.apart",
      h(
        "div",
        h("strong", scopeName(scope)),
        h("p.soft", dotted(onlyFor(only), end ? `ends ${fromNow(end)}` : "no end set", by)),
        instead && h("p.soft", h("strong", `For now it is in ${instead} instead.`)),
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
