// Finds cases by meaning. Without a query it lists the newest.

import { get, query } from "../api.js";
import { card, empty, field, fill, h, heading, options } from "../dom.js";
import { caseLink, count, dotted, fromInput, time } from "../format.js";
import { labelBadge, modeBadge, note } from "../parts/badges.js";
import { factBars } from "../parts/bars.js";
import { toastFailure } from "../parts/toast.js";
import { session } from "../session.js";

const METHODS = [
  ["", "By meaning"],
  ["true", "By words"],
];

export async function searchPage(parameters, signal) {
  const results = h("div.stack", { "aria-live": "polite" });
  let turn = 0;

  async function run({ q, role, not, by_words, ...rest }) {
    const mine = ++turn;
    const filters = { ...rest, since: fromInput(rest.since), until: fromInput(rest.until) };
    const searching = q || role || not;
    if (searching)
      fill(
        results,
        h("div.card", empty("Searching…", "The first search also has to read every case.")),
      );
    const found = searching
      ? get("search", { q, role, not, by_words, ...filters, limit: 20 }, signal).then(hitsCard)
      : casesCard(filters, signal);
    const content = await found.catch((error) =>
      h("div.card", empty("That search did not work", error.message)),
    );
    if (mine === turn) fill(results, content);
  }

  function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(
      [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]),
    );
    history.replaceState(null, "", `#/cases${query(values)}`);
    run(values);
  }

  run(parameters);
  return h(
    "div.stack",
    heading("Cases", "What Situate has learned from. Search them in your own words."),
    h("div.card", searchForm(parameters, onsubmit)),
    results,
  );
}

function searchForm({ q, ...given }, onsubmit) {
  const input = (name, attributes) => h("input", { name, value: given[name], ...attributes });
  const choice = (name, names) =>
    h("select", { name }, options([["", "Any"], ...names.map((one) => [one, one])], given[name]));
  const phrase = {
    type: "search",
    value: q,
    placeholder: "oil leaking from a seal",
    "aria-label": "Search",
    autofocus: true,
  };
  const narrowing = h(
    "div.fields",
    field("In a field", input("role", { placeholder: "symptom=oil mist" })),
    field("But not", input("not", { placeholder: "gearbox" })),
    field("Match", h("select", { name: "by_words" }, options(METHODS, given.by_words))),
    field("Asset or scope", input("asset")),
    field("Mode", choice("mode", session.modes)),
    field("Label", choice("label", session.labels)),
    field("From", input("since", { type: "datetime-local" })),
    field("Before", input("until", { type: "datetime-local" })),
  );
  return h(
    "form.body.stack",
    { role: "search", onsubmit },
    h("div.query", input("q", phrase), h("button.primary", "Search")),
    h(
      "details",
      { open: Object.keys(given).length > 0 },
      h("summary", "Narrow it down"),
      narrowing,
    ),
  );
}

function summary({ id, text, label, mode, asset, time: when }, extra) {
  return h(
    "div.stack.tight",
    h("a.clamp", { href: caseLink(id) }, h("strong", text)),
    h(
      "div.row",
      labelBadge(label),
      modeBadge(mode),
      h("span.soft", dotted(asset, time(when), extra)),
    ),
  );
}

function hitsCard({ hits, method, note: remark }) {
  if (!hits.length) return h("div.card", empty("Nothing relevant", remark));
  const sizes = hits.flatMap((hit) => hit.facts.map((fact) => Math.abs(fact.contribution)));
  const rows = hits.map((hit) =>
    h(
      "li.hit",
      summary(hit, `score ${hit.score.toFixed(3)}`),
      factBars(hit.facts, 3, Math.max(...sizes)),
    ),
  );
  const about = `${count(hits.length, "case")}, found by ${method}. The bars add up to the score.`;
  return [remark && note(remark), card("Results", about, h("ol.list", rows))];
}

async function casesCard(filters, signal) {
  const [list, footer] = [h("ol.list"), h("footer")];
  async function load(cursor) {
    const page = await get("cases", { ...filters, cursor, limit: 25 }, signal);
    list.append(...page.items.map((found) => h("li", summary(found, found.by))));
    const onclick = () => load(page.next).catch(toastFailure);
    fill(footer, h("button.small", { onclick, "data-key": "older" }, "Show older")).hidden =
      !page.next;
  }
  await load();
  if (list.firstChild) return card("Newest cases", null, list, footer);
  const how = [
    "Label a decision, or import your history with ",
    h("code", "situate learn FILE"),
    ".",
  ];
  return h(
    "div.card",
    empty("No cases", Object.values(filters).some(Boolean) ? "None passes these filters." : how),
  );
}
