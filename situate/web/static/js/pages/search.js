// Finds cases, incidents and notes by meaning. Without a query it lists the newest cases and notes.

import { noteRow } from "../alarms/past.js";
import { get, query } from "../api.js";
import { anyOf, card, empty, field, fill, h, heading, options } from "../dom.js";
import {
  auditLink,
  caseLink,
  count,
  dotted,
  episodeLink,
  figure,
  fromInput,
  inputTime,
  time,
} from "../format.js";
import { assetInput } from "../parts/asset-input.js";
import { labelBadge, modeBadge, note } from "../parts/badges.js";
import { factBars } from "../parts/bars.js";
import { alarmTitle, noteSubject } from "../parts/naming.js";
import { priorityChoice } from "../parts/priority-choice.js";
import { toastFailure } from "../parts/toast.js";
import { session } from "../session.js";

const FIRST_HITS = 20;
const FIRST_OF_EACH = 5;
const MORE_HITS = 50;
const MOST_HITS = 1000;
const METHODS = [
  ["", "By meaning"],
  ["true", "By words"],
];
const TYPES = { note: "Notes", incident: "Incidents", case: "Cases" };
const WHERE = [["", "Everything"], ...Object.entries(TYPES)];

export async function searchPage(parameters, signal) {
  const results = h("div.stack", { "aria-live": "polite" });
  let turn = 0;

  async function find({ q, role, not, by_words, type, priority, sort, ...rest }) {
    const filters = { ...rest, since: fromInput(rest.since), until: fromInput(rest.until) };
    // Only incidents have a priority.
    const only = priority ? "incident" : type;
    if (!(q || role || not)) return newest(only, filters, signal);
    const wait = empty("Searching…", "The first search also has to read the store.");
    fill(results, h("div.card", wait));
    return hitCards({ q, role, not, by_words, priority, sort, ...filters }, only, signal);
  }

  async function run(values) {
    const mine = ++turn;
    const content = await find(values).catch((error) =>
      h("div.card", empty("That search did not work", error.message)),
    );
    if (mine === turn) fill(results, content);
  }

  function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries(
      [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]),
    );
    history.replaceState(null, "", `#/search${query(values)}`);
    run(values);
  }

  run(parameters);
  return h(
    "div.stack",
    heading("Search", "Has this happened before, and what was done? Ask in your own words."),
    h("div.card", searchForm(parameters, onsubmit)),
    results,
  );
}

function searchForm({ q, ...given }, onsubmit) {
  const input = (name, attributes) => h("input", { name, value: given[name], ...attributes });
  const choice = (name, names) => h("select", { name }, anyOf("Any", names, given[name]));
  const moment = (name) => input(name, { type: "datetime-local", value: shownTime(given[name]) });
  const asset = assetInput({ name: "asset", value: given.asset }, "Nothing will be found there.");
  const levels = priorityChoice(given, "Best first");
  const phrase = {
    type: "search",
    value: q,
    placeholder: "oil leaking from a seal",
    "aria-label": "Search",
    autofocus: true,
  };
  const narrowing = h(
    "div.fields",
    field("Look in", h("select", { name: "type" }, options(WHERE, given.type))),
    field("In a field", input("role", { placeholder: "symptom=oil mist" })),
    field("But not", input("not", { placeholder: "gearbox" })),
    field("Match", h("select", { name: "by_words" }, options(METHODS, given.by_words))),
    field("Asset or scope", asset.input),
    field("Mode", choice("mode", session.modes)),
    field("Label", choice("label", session.labels)),
    field("Priority", levels.filter),
    field("Order", levels.order),
    field("From", moment("since")),
    field("Before", moment("until")),
  );
  const open = Object.keys(given).length > 0;
  const details = h("details", { open }, h("summary", "Narrow it down"), narrowing);
  // A browser cannot point at a bad date while it is folded away.
  details.addEventListener("invalid", () => (details.open = true), { capture: true });
  return h(
    "form.body.stack",
    { role: "search", onsubmit },
    h("div.query", input("q", phrase), h("button.primary", "Search")),
    details,
    asset.advice,
  );
}

/** A time from the address, for its input. A bad one is left out, and the results say why. */
function shownTime(value) {
  try {
    return inputTime(fromInput(value));
  } catch {
    return "";
  }
}

/** A note leads to its alarm's latest episode, where the kind's other notes are. */
function linkOf({ type, id, episode }) {
  if (type === "incident") return auditLink({ incident: id });
  if (type === "note") return episode ? episodeLink(episode) : null;
  return caseLink(id);
}

function summary(found, extra) {
  const { type, text, label, mode, asset, time: when, fields, count: alike, episode } = found;
  const href = linkOf(found);
  const title = h("strong", type === "incident" ? alarmTitle(found) : text);
  const about = type === "note" && noteSubject({ ...found, about: fields.about });
  const past = type === "incident" && episode && { href: episodeLink(episode) };
  return h(
    "div.stack.tight",
    href ? h("a.clamp", { href }, title) : h("p.written", title),
    about && h("p.soft.clamp", "About “", about, "”"),
    h(
      "div.row",
      label ? labelBadge(label) : null,
      mode ? modeBadge(mode) : null,
      h(
        "span.soft",
        dotted(
          asset,
          time(when),
          alike > 1 && count(alike, "time"),
          type === "note" && found.by,
          extra,
          past && h("a", past, "Episodes and notes"),
        ),
      ),
    ),
  );
}

/** A button that loads more. It ignores presses while it waits, or rows would come twice. */
function moreButton(text, load) {
  async function onclick() {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await load().catch((error) => error.name === "AbortError" || toastFailure(error));
    button.ariaBusy = null;
  }
  const button = h("button.small", { onclick, "data-key": "more" }, text);
  return button;
}

/** Each type has a list of its own, so that a hundred like incidents cannot bury one note. */
async function hitCards(search, only, signal) {
  const types = only ? [only] : Object.keys(TYPES);
  const ask = (type, limit) => get("search", { ...search, type, limit }, signal);
  const limit = only ? FIRST_HITS : FIRST_OF_EACH;
  const tries = await Promise.allSettled(types.map((type) => ask(type, limit)));
  const answers = tries.flatMap(({ value }, at) => (value ? [{ ...value, type: types[at] }] : []));
  const found = answers.filter(({ hits }) => hits.length);
  // A field that only cases have is refused for notes, which matters only if nothing is found.
  const failures = tries.map(({ reason }) => reason).filter(Boolean);
  const failure = failures.findLast(({ status }) => status !== 400 || !found.length);
  if (failure) throw failure;
  const remarks = [...new Set((found.length ? found : answers).map((one) => one.note))];
  if (!found.length) return h("div.card", empty("Nothing relevant", remarks.join(" ")));
  return [
    remarks.filter(Boolean).map((remark) => note(remark)),
    found.map((one) => hitsCard(one, (more) => ask(one.type, more))),
  ];
}

function hitsCard(first, ask) {
  const holder = h("div");
  function draw({ hits, total, method }) {
    const cut = total > hits.length;
    const best = cut ? `The best ${figure(hits.length)} of ` : "";
    const about = `${best}${count(total, first.type)}, found by ${method}. The bars add up to the score.`;
    const showMore = () => ask(Math.min(hits.length + MORE_HITS, MOST_HITS)).then(draw);
    const more =
      hits.length < MOST_HITS
        ? moreButton("Show more", showMore)
        : h("span.soft", "Narrow the search to see the others.");
    return fill(holder, card(TYPES[first.type], about, hitList(hits), cut && h("footer", more)));
  }
  return draw(first);
}

function hitList(hits) {
  const sizes = hits.flatMap((hit) => hit.facts.map((fact) => Math.abs(fact.contribution)));
  const largest = Math.max(...sizes);
  const rows = hits.map((hit) =>
    h("li.hit", summary(hit, `score ${hit.score.toFixed(3)}`), factBars(hit.facts, 3, largest)),
  );
  return h("ol.list", rows);
}

/** A note has no label and may help in any mode, and the feed is the list of the newest incidents. */
async function newest(type, filters, signal) {
  if (type === "incident") return h("div.card", empty(null, "Say what to search for."));
  const { asset, since, until: before, label } = filters;
  const wantsNotes = type === "note" || !(type || label);
  const [past, cases] = await Promise.all([
    wantsNotes && get("history", { asset, before, limit: type ? 100 : 5 }, signal),
    type !== "note" && casesCard(filters, signal),
  ]);
  const notes = past ? past.notes.filter((one) => !(new Date(one.time) < new Date(since))) : [];
  const rows = notes.map((one) => noteRow(one, true));
  if (rows.length) return [card("Newest notes", null, h("ol.list", rows)), cases];
  return cases || h("div.card", empty("No notes"));
}

async function casesCard(filters, signal) {
  const [list, footer] = [h("ol.list"), h("footer")];
  async function load(cursor) {
    const page = await get("cases", { ...filters, cursor, limit: 25 }, signal);
    list.append(...page.items.map((found) => h("li", summary(found, found.by))));
    const older = moreButton("Show older", () => load(page.next));
    fill(footer, older).hidden = !page.next;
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
