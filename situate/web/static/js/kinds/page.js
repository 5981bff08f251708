// The Kinds page: every kind by how often it interrupts, one kind alone, or the rulings.

import { query } from "../api.js";
import { anyOf, field, fill, h, heading, options, whenEmptied } from "../dom.js";
import { count, percent, rounded } from "../format.js";
import { assetInput } from "../parts/asset-input.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { session } from "../session.js";
import { kindList } from "./list.js";
import { periodText } from "./row.js";
import { rulingsCard } from "./rulings.js";

const FEW = 10;
const RANKINGS = [
  ["messages", "Interruptions"],
  ["alarms", "Alarms"],
  ["hours", "Hours in alarm"],
];

export async function kindsPage({ view, kind, ...filters }, signal) {
  let content;
  if (kind) content = await oneKind(kind, signal);
  else
    content =
      view === "rulings" ? await rulingsCard(null, signal) : await allKinds(filters, signal);
  const tab = (name, href, current) =>
    h("a", { href, "aria-current": current && !kind && "page" }, name);
  const tabs = h(
    "nav.views",
    { "aria-label": "Views" },
    tab("All kinds", "#/kinds", view !== "rulings"),
    tab("Rulings", "#/kinds?view=rulings", view === "rulings"),
  );
  const about = "A kind is one alarm that repeats. Answer for it once, and that answer stands.";
  return h("div.stack", heading("Kinds", about, tabs), content);
}

async function oneKind(id, signal) {
  const about = h("p.soft");
  const describe = ({ items: [kind], period }) => {
    const rates = Object.entries(kind?.per_day ?? {}).map(
      ([mode, rate]) => `${rounded(rate, 2)} a day in ${mode}`,
    );
    fill(about, h("code", id), kind && ` · ${[periodText(period), ...rates].join(" · ")}`);
  };
  const [list, rulings] = await Promise.all([
    kindList({ id }, describe, signal),
    rulingsCard(id, signal),
  ]);
  return [
    h(
      "section.card",
      { "aria-label": "Kind" },
      h("header", h("h2", "One kind"), about),
      list.parts,
    ),
    rulings,
  ];
}

async function allKinds({ asset, mode, q, all, priority, sort, by = "messages" }, signal) {
  const filters = { asset, mode, q, priority, sort, by, unanswered: !all };
  const summary = h("header.stack.tight", { "aria-live": "polite" });
  const list = await kindList(filters, (page) => describeProgress(summary, page, filters), signal);
  const scope = assetInput({ value: asset, placeholder: "All assets" }, "No kind will match.");
  const modes = h("select", anyOf("All modes", session.modes, mode));
  const words = h("input", { type: "search", value: q, maxlength: 500 });
  const unanswered = h("input", { type: "checkbox", checked: !all });
  const levels = priorityChoice(filters, "Worst first");
  const ranking = h("select", options(RANKINGS, by));

  function apply(event) {
    event.preventDefault();
    const chosen = { asset: scope.input.value.trim(), mode: modes.value, q: words.value.trim() };
    Object.assign(chosen, levels.read(), { by: ranking.value });
    const address = `#/kinds${query({ ...chosen, by: chosen.by === "messages" ? "" : chosen.by, all: unanswered.checked ? "" : 1 })}`;
    if (address === location.hash) return;
    history.replaceState(null, "", address);
    Object.assign(filters, chosen, { unanswered: unanswered.checked });
    list.refilter();
  }

  const form = h(
    "form.body.kind-filters",
    { onchange: apply, onsubmit: apply, oninput: whenEmptied(apply), "aria-label": "Filters" },
    field("Mode", modes),
    field("Asset", scope.input),
    field("Words", words),
    field("Priority", levels.filter),
    field("Order", levels.order),
    field("Worst by", ranking),
    h("label.choice", unanswered, "Unanswered only"),
    scope.advice,
  );
  return h("section.card", { "aria-label": "Kinds by volume" }, summary, form, list.parts);
}

function describeProgress(
  summary,
  { items, total, alarms, answered, period },
  { mode, unanswered },
) {
  const few = items.slice(0, FEW);
  const share = (part) =>
    part === alarms || !part
      ? percent(part / alarms)
      : percent(Math.min(Math.max(part / alarms, 0.01), 0.99));
  const these = `${count(alarms, "alarm")}${mode ? ` in ${mode}` : ""}`;
  const first = few.length > 1 ? `the first ${few.length}` : "it";
  const next =
    unanswered &&
    few.length > 0 &&
    ` Answering for ${first} would cover ${answered ? "another " : ""}${share(few.at(-1).running)}.`;
  const content = alarms > 0 && [
    h("h2", `Rulings answer for ${share(answered)} of ${these}`),
    h("div.share", { "--share": answered / alarms }),
    h(
      "p.soft",
      `${count(total, unanswered ? "unanswered kind" : "kind")}, ${periodText(period)}.`,
      next,
    ),
  ];
  const fresh = h("header", content || h("h2", "No alarms"));
  // A screen reader reads this region out at each change, so leave it alone while it is true.
  if (fresh.textContent !== summary.textContent) fill(summary, [...fresh.children]);
}
