// What a log gives when it is read one way: counts, cautions, the first events and the bad rows.

import { card, h } from "../dom.js";
import { count, dotted, figure, fullTime, scopeName } from "../format.js";
import { icon } from "../icons.js";
import { sentence } from "./sentence.js";

const AS_BEFORE = "It is read as the last log with these columns was. ";

/** Large numbers with their names, without those that are zero and of no interest. */
export function figures(first, ...others) {
  const shown = [first, ...others.filter(([, value]) => value)];
  return h(
    "dl.figures",
    shown.map(([name, value]) => h("div", h("dt", name), h("dd.number", figure(value)))),
  );
}

export function summary({ problem, shape, remembered, counts, cautions }) {
  const notes = [...(counts ? countNotes(counts) : []), ...cautions].filter(Boolean);
  const items = notes.map((note) => h("li", icon("info"), sentence(note)));
  const period =
    counts?.first && `It runs from ${fullTime(counts.first)} to ${fullTime(counts.last)}.`;
  return [
    problem && h("p.failure", { role: "alert" }, sentence(problem)),
    counts &&
      figures(
        ["Alarms", counts.alarms],
        ["Assets", counts.assets],
        ["Clears", counts.clears],
        ["Repeats", counts.repeats],
        ["Outages", counts.outages],
        ["Bad rows", counts.bad_rows],
      ),
    counts && h("p", shape && `This is ${shape}. `, remembered && AS_BEFORE, period),
    items.length > 0 && h("div.note", h("ul.stack.tight", { "aria-label": "Cautions" }, items)),
  ];
}

function countNotes({ whole, alarms, stored, unended }) {
  const some = stored === alarms ? "all" : figure(stored);
  return [
    !whole && "the file is long, so these counts are of its start. All of it will be taken",
    stored > 0 && `the store has ${some} of these alarms already, and none will count twice`,
    unended > 0 &&
      `the log shows no end for ${count(unended, "alarm")}. Such an alarm is closed at the ` +
        "log's last row, so that it cannot page anyone later",
  ];
}

export function resultCards({ rows, bad_rows, counts, header, cells }) {
  const kept = "They are kept as rejects, and the rest of the log is taken.";
  const part = counts?.bad_rows > bad_rows.length ? `These are the first ${bad_rows.length}. ` : "";
  return [
    bad_rows.length > 0 && card("Bad rows", part + kept, h("ul.list", bad_rows.map(badRow))),
    cells.length > 0 && card("First rows, as written", null, table(header, cells)),
    rows.length > 0 &&
      card("First rows, as read", "Times are in your own zone.", h("ol.list", rows.map(eventRow))),
  ];
}

function badRow({ file, line, message }) {
  return h("li", h("p.soft", `${file}, line ${line}`), sentence(message));
}

function table(header, cells) {
  const row = (tag, values) => h("tr", ...values.map((value) => h(tag, value)));
  const body = h("tbody", ...cells.map((values) => row("td", values)));
  return h("div.cells", { tabindex: 0 }, h("table", h("thead", row("th", header)), body));
}

function eventRow({ line, event }) {
  const { type, time, asset, text, key, ongoing, fields = {} } = event;
  const sorts = { incident: ongoing ? "Raised" : "One-off", clear: "Cleared", mode: "Outage" };
  const what = {
    incident: () => h("strong", text),
    clear: () => (key ? `Tag ${key}` : "The alarm that this row names"),
    mode: () => `${event.mode} of ${scopeName(event.scope)}, until ${fullTime(event.until)}`,
  };
  const details = dotted(
    `Line ${line}`,
    h("time", { datetime: time }, fullTime(time)),
    asset,
    text && key && `tag ${key}`,
  );
  const kept = dotted(...Object.entries(fields).map((pair) => pair.join(" "))).join("");
  const lines = [what[type](), h("p.soft", details), h("p.soft.kept", { title: kept }, kept)];
  return h("li.event", h("span.label", sorts[type]), h("div", lines));
}
