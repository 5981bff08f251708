// @ts-check
// One upset: its sequence above that of the most similar earlier one, and why it looks as it does.

import { watch } from "../alarms/watching.js";
import { get } from "../api.js";
import { card, empty, facts, h, refill } from "../dom.js";
import { count, day, dotted, percent, scopeName, signed, time, upsetLink } from "../format.js";
import { withName } from "../frame.js";
import { modeBadge } from "../parts/badges.js";
import { bars } from "../parts/bars.js";
import { alarmTitle } from "../parts/naming.js";
import { findings, ledgerFacts, proofButton } from "../parts/proof.js";
import { may } from "../session.js";
import { lanes, lengthOf } from "./lanes.js";
import { nameForm, withdrawForm } from "./naming.js";
import { standing } from "./wording.js";

export async function upsetPage({ id }, signal) {
  const [top, sequences, side, checks] = [
    h("div"),
    h("div.stack"),
    h("div.stack.side"),
    findings(),
  ];
  let upset;
  // A part that looks the same is not drawn again, so its button must look up the latest state.
  const open = (form) => () => withName(() => form(upset));

  function draw([fresh, reasons]) {
    upset = fresh;
    refill(top, summary(upset, open));
    refill(sequences, sequenceCards(upset));
    refill(side, similarCard(upset), reasons && reasonsCard(reasons));
  }

  const load = (limited) =>
    Promise.all([
      get("upset", { id }, limited),
      checks.checked(get("upset/explanation", { id }, limited)),
    ]);
  const { warning } = await watch(load, draw, signal);
  return h(
    "div.stack",
    h("p", h("a.soft", { href: "#/upsets" }, "All upsets")),
    checks.element,
    warning,
    top,
    h("div.columns", sequences, side),
  );
}

/** @param {Api<"UpsetInFull">} upset */
function summary(upset, open) {
  const { unit, since, mode, alarms, kinds, first, named, done, last_time } = upset;
  const written = (texts) =>
    texts?.length ? texts.slice(0, 3).map((text) => h("p.written", text)) : null;
  const button = (tag, name, form) => h(tag, { onclick: open(form), "data-key": name }, name);
  const body = h(
    "div.body.stack",
    h(
      "div.row",
      modeBadge(mode),
      h("span.soft", dotted(time(since), `${count(alarms, "alarm")} of ${kinds} kinds`)),
    ),
    h("h1.report", `Upset on ${scopeName(unit)}`),
    h("p", standing(upset), named && h("span.soft", " ", dotted(named.by, time(named.time)))),
    facts([
      ["First out", first.map((one) => h("p", alarmTitle(one)))],
      ["What was done", written(done)],
      ["Last time", written(last_time && [last_time])],
    ]),
    may("operate") &&
      h(
        "div.row",
        button(named ? "button" : "button.primary", named ? "Rename…" : "Name it…", nameForm),
        named && button("button", "Withdraw the name…", withdrawForm),
      ),
  );
  return h("section.card", { "aria-label": "Upset" }, body);
}

/** @param {Api<"UpsetInFull">} upset */
function sequenceCards(upset) {
  const { nearest, similar } = upset;
  const length = lengthOf(...[upset, nearest].filter(Boolean));
  const own = new Set(upset.lanes.map(({ name }) => name));
  const shared = nearest?.lanes.filter(({ name }) => own.has(name)).length;
  const about = "Minutes and seconds after the first out.";
  const earlier = nearest && [
    h(
      "a",
      { href: upsetLink(nearest.upset) },
      dotted(scopeName(nearest.unit), time(nearest.since)),
    ),
    ` is ${percent(similar[0].score)} alike, and has ${shared} of these ${own.size} alarms. `,
    nearest.diagnosis && `It was named “${nearest.diagnosis}”.`,
  ];
  return [
    card("Sequence", about, h("div.body", lanes(upset, length, nearest, "New this time"))),
    nearest
      ? card(
          "The most similar earlier upset",
          earlier,
          h("div.body", lanes(nearest, length, upset, "Only then")),
        )
      : h("div.card", empty("No earlier upset is like this one")),
  ];
}

/** @param {Api<"UpsetInFull">} answer */
function similarCard({ similar }) {
  const rows = similar.map(({ upset, unit, since, score, diagnosis }) =>
    h(
      "li",
      h("a", { href: upsetLink(upset), "data-key": upset }, dotted(scopeName(unit), time(since))),
      h("p.soft", dotted(`${percent(score)} alike`, diagnosis && `“${diagnosis}”`)),
    ),
  );
  return rows.length > 0 && card("Similar upsets", null, h("ol.list", rows));
}

/** @param {Api<"Reasons">} answer */
function reasonsCard({ candidates, cases, alarms, margin, ledger, ...rest }) {
  if (!candidates.length) return null;
  const diagnosis = (one) => [
    h("a", { href: upsetLink(one.upset), "data-key": one.id }, one.name),
    h("p.soft", dotted(one.by, day(one.time), proofButton("This diagnosis", one.entry))),
  ];
  const body = h(
    "div.body.stack",
    h("h3", "By diagnosis"),
    bars(
      cases.map((one) => [diagnosis(one), one.contribution]),
      { rest: ["All others", rest.rest_of_cases] },
    ),
    h("h3", "By alarm"),
    bars(
      alarms.map((one) => [alarmTitle(one), one.contribution]),
      { rest: ["All others", rest.rest_of_alarms] },
    ),
    ledgerFacts(ledger),
  );
  const close = `Its closeness is ${rest.closeness.toFixed(2)}, and a name needs ${rest.needed.toFixed(2)}.`;
  return card(
    `Why “${candidates[0].name}” leads`,
    `Each list adds up to ${signed(margin)}. ${close}`,
    body,
  );
}
