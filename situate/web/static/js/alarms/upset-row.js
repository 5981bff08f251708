// @ts-check
// An upset as one row in the list of alarms.

import { h } from "../dom.js";
import { count, dotted, scopeName, upsetLink } from "../format.js";
import { icon } from "../icons.js";
import { modeBadge } from "../parts/badges.js";
import { alarmTitle, priorityBadge } from "../parts/naming.js";
import { may } from "../session.js";
import { recognition } from "../upsets/wording.js";
import { age, severity } from "./wording.js";

/** `worst` is the episode whose place it takes. */
export function upsetRow(worst, isOpen) {
  const { upset, gone } = worst;
  const { upset: id, unit, first, listed, unacknowledged, looks_like, as_on, last_time } = upset;
  const button = (deed, more, ...content) =>
    h("button.small", { "data-deed": deed, "data-key": `${deed} ${id}`, ...more }, content);
  const buttons = [
    may("operate") &&
      unacknowledged > 0 &&
      button("upset", { class: "small take" }, icon("check"), `Acknowledge ${unacknowledged}…`),
    button(
      "unfold",
      { class: "small plain", "aria-expanded": String(isOpen), "aria-label": "Its alarms" },
      icon("chevron"),
    ),
  ];
  const title = [priorityBadge(worst.priority), ` Upset on ${scopeName(unit)}`];
  const known = upset.is_named
    ? h("strong", `Named “${looks_like}”.`)
    : recognition(looks_like, as_on);
  return h(
    ["li.alarm.upset", worst.action, !unacknowledged && "taken", gone && "gone"]
      .filter(Boolean)
      .join("."),
    { tabindex: -1, "data-episode": id, "data-key": `row ${id}` },
    h("div.severity", severity(worst)),
    h(
      "div.what",
      h("a.clamp", { href: upsetLink(id), "data-key": `open ${id}` }, title),
      h(
        "p.soft.clamp",
        "First out: ",
        dotted(...first.slice(0, 3).map((one) => alarmTitle({ ...one, priority: null }))),
      ),
      h("p.soft.clamp", worst.acknowledged ? "Worst: " : "Worst that nobody has: ", worst.text),
      modeBadge(worst.mode),
    ),
    h(
      "div.spell.number",
      h("p", dotted(age(upset), count(upset.alarms, "alarm"))),
      h("p.soft", `${upset.active} of ${listed} active`),
    ),
    h("div.deeds", gone ? h("span.soft", "Off this list") : buttons),
    (known || last_time) &&
      h(
        "div.last-time",
        icon("note"),
        h("div", h("p", known), last_time && h("p.clamp", h("strong", "Last time: "), last_time)),
      ),
  );
}
