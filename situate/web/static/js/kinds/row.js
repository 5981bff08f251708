// One kind in the list: what it is, when it came, what an answer would cover, and its answers.

import { h } from "../dom.js";
import { count, figure, percent, shortTime } from "../format.js";
import { modeBadge } from "../parts/badges.js";
import { alarmTitle, alarmWords } from "../parts/naming.js";
import { guidanceLine } from "./guidance.js";
import { basisText, contrastText, kindLink, rulingText } from "./wording.js";

const DAY = 86_400_000;
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const periodText = ({ first, last }) => days.formatRange(new Date(first), new Date(last));

/** The buttons name their deed in `data-deed`, and the list handles the clicks. */
export function kindRow(kind, { alarms, period }, { writable, selected, current, alone }) {
  const { asset, covers, running, modes, contrast, rulings, suggestion, never_quiet } = kind;
  const id = kind.kind;
  const act = (deed, name) =>
    h("button.small", { "data-deed": deed, "data-key": `${deed} ${id}` }, name);
  const box = {
    type: "checkbox",
    checked: selected,
    "data-deed": "select",
    "aria-label": `Select ${alarmWords(kind)}`,
  };
  const counts = Object.entries(modes)
    .sort(([, one], [, other]) => other - one)
    .map(([mode, times]) => h("span.in-mode", modeBadge(mode), figure(times)));
  const title = alarmTitle(kind);
  const what = h(
    "div.what",
    h(
      "strong",
      alone ? title : h("a.clamp", { href: kindLink(id), "data-key": `open ${id}` }, title),
    ),
    h("p.soft", asset),
    h("div.row.soft", counts, contrast && h("span", contrastText(contrast))),
    guidanceLine(kind),
  );
  const share = running < alarms ? Math.min(running / alarms, 0.99) : 1;
  const covered = h(
    "div.covers.number",
    h("strong", count(covers, "alarm")),
    h("p.soft", `Interrupted ${figure(kind.messages)}×`),
    kind.hours >= 1 && h("p.soft", `${figure(kind.hours, 0)} h in alarm`),
    !alone && [h("div.share", { "--share": share }), h("p.soft", `${percent(share)} so far`)],
  );
  const answers = h(
    "div.answered.stack.tight",
    rulings.map((one) => h("span.label", h("span", rulingText(one)))),
    never_quiet.length > 0 && h("p.soft", h("strong", "Never quiet: "), never_quiet.join(", ")),
    kind.broken &&
      kind.unanswered.length > 0 &&
      h("p.soft", h("strong", "Looks broken: "), kind.broken),
    suggestion &&
      h(
        "p.soft",
        h("strong", "Suggested: ", rulingText(suggestion)),
        ", ",
        basisText(suggestion, true),
      ),
    writable &&
      h(
        "div.row",
        suggestion && act("accept", "Accept…"),
        act("rule", "Rule…"),
        act("broken", "Broken…"),
        act("shelve", "Shelve…"),
        alone && act("guidance", "Guidance…"),
      ),
  );
  return h(
    "li.kind",
    { tabindex: -1, "data-kind": id, "data-key": id, "aria-current": current && "true" },
    h("span", writable && !alone && h("input", box)),
    what,
    history(kind, period),
    covered,
    answers,
  );
}

function history({ history: steps, last }, { first, step_days }) {
  const most = Math.max(...steps, 1);
  const from = (index) => days.format(Date.parse(first) + index * step_days * DAY);
  const when = (index) =>
    step_days > 1 ? `in the ${step_days} days from ${from(index)}` : `on ${from(index)}`;
  const bars = steps.map((times, index) =>
    h(times ? "span.some" : "span", {
      "--size": times / most,
      title: `${count(times, "alarm")} ${when(index)}`,
    }),
  );
  const summary = `At most ${count(most, "alarm")}, ${when(steps.indexOf(most))}`;
  return h(
    "div.when",
    h("div.spark", { role: "img", "aria-label": summary }, bars),
    h("p.soft", `Last ${shortTime(last)}`),
  );
}
