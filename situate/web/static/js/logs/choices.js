// The controls that correct how a log is read. Each shows what was chosen, and why.

import { card, field, h, options } from "../dom.js";
import { sentence } from "./sentence.js";

const ROLES = {
  time: "Time",
  asset: "Asset",
  text: "Text",
  key: "Tag",
  state: "State",
  until: "End",
  priority: "Priority",
};
const EFFECTS = [
  ["ongoing", "raises the alarm"],
  ["standing", "raises it, if not yet raised"],
  ["clear", "clears it"],
  ["skip", "is skipped"],
];
const ORDERS = [
  ["", "As the file shows"],
  ["day-first", "Day first: 31/12"],
  ["month-first", "Month first: 12/31"],
];
const RARE = {
  encoding: ["Encoding", ["utf-8", "cp1252", "cp1250", "cp1251", "utf-16", "shift_jis", "gb18030"]],
  decimal: ["Decimal mark", ["point", "comma"]],
  repeated_hour: ["Repeated hour, as clocks go back", ["first", "second"]],
};

const same = (names) => names.map((name) => [name, name]);
const why = (reason) => (reason ? sentence(reason) : null);

function select(name, pairs, chosen, onChoice) {
  const onchange = ({ target }) => onChoice(target.value || undefined);
  const attributes = { "aria-label": name, "data-key": name, onchange };
  return h("select", attributes, options(pairs, chosen ?? ""));
}

const menu = (name, pairs, chosen, onChoice, hint) =>
  field(name, select(name, pairs, chosen, onChoice), hint);

function words(name, value, onChoice) {
  const onchange = ({ target }) => onChoice(target.value.trim() || undefined);
  return field(name, h("input", { value, "data-key": name, onchange }));
}

export function tick(name, checked, onChoice, hint) {
  const onchange = ({ target }) => onChoice(target.checked);
  const box = h("input", { type: "checkbox", checked, "data-key": `tick ${name}`, onchange });
  return h("label.choice", box, name, hint && h("small.soft", hint));
}

export function choiceCards(reading, corrections, change) {
  return [
    reading.header.length > 0 && columnsCard(reading, corrections, change),
    Object.keys(reading.where).length > 0 && rowsCard(reading, corrections, change),
    reading.columns.state && statesCard(reading, change),
    timesCard(reading, corrections, change),
    reading.others.length > 0 && othersCard(reading, change),
  ];
}

function columnsCard({ header, columns, defaults }, corrections, change) {
  // A column called `id` or `mode` takes that role by its name, and that must show too.
  const roles = Object.keys({ ...ROLES, ...columns, ...corrections.columns });
  const rows = roles.map((role) => {
    const title = ROLES[role] ?? role[0].toUpperCase() + role.slice(1);
    const names = columns[role]?.names ?? corrections.columns?.[role] ?? [];
    const put = (index) => (name) =>
      change("columns", role, names.toSpliced(index, 1, name).filter(Boolean));
    const menus = [...names, undefined].map((name, index) => {
      const free = header.filter((one) => one === name || !names.includes(one));
      const isExtra = !name && index > 0;
      const label = index ? `${title}, column ${index + 1}` : title;
      const pairs = [["", isExtra ? "Add…" : "None"], ...same(free)];
      const one = select(label, pairs, name, put(index));
      one.classList.toggle("extra", isExtra);
      return one;
    });
    const always = defaults[role] && `Every alarm gets “${defaults[role]}”. See More choices.`;
    const reason = names.length ? why(columns[role]?.reason) : always;
    return h("div.field", h("span", title), h("div.menus", menus), reason && h("small", reason));
  });
  return card("Columns", "Several columns for one role are joined.", h("div.body.stack", rows));
}

function rowsCard({ where }, corrections, change) {
  const inUse = corrections.where ?? Object.keys(where);
  const rows = Object.entries(where).map(([test, reason]) => {
    const others = inUse.filter((one) => one !== test);
    const choose = (on) => change("where", on ? [...others, test] : others);
    return tick(test, inUse.includes(test), choose, why(reason));
  });
  const about = "A row counts only if it meets those that are ticked.";
  return card("Rows that are alarms", about, h("div.body.stack.tight", rows));
}

function statesCard({ columns, states, last_state }, change) {
  const rows = states.map(({ code, state, reason }) => {
    const pairs = state ? EFFECTS : [["", "is not known"], ...EFFECTS];
    const choose = (effect) => change("state_values", code, effect);
    return menu(`“${code}”`, pairs, state, choose, why(reason));
  });
  const hint = "The row shows the state that it was last in, and no other row clears it.";
  const setLast = (on) => {
    // Naming the column keeps it from being guessed afresh.
    change("columns", "state", columns.state.names);
    change("last_state", on);
  };
  const last = tick("Each row is one alarm", last_state, setLast, hint);
  return card("States", null, h("div.body.stack", h("div.fields", rows), last));
}

function timesCard(reading, corrections, change) {
  const set = (key) => (value) => change(key, value);
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = new Set([reading.timezone, "UTC", here, ...Intl.supportedValuesOf("timeZone")]);
  const zoneHint = "For times that have no offset. A log seldom says, so check it.";
  const order = corrections.date_order ?? reading.date_order;
  const fallback = (role, name) =>
    words(name, reading.defaults[role], (value) => change("defaults", role, value));
  const rare = Object.entries(RARE).map(([key, [name, values]]) =>
    menu(name, [["", "Not set"], ...same(values)], corrections[key], set(key)),
  );
  const isNeeded =
    reading.problem ||
    reading.defaults.asset ||
    reading.bad_rows.length > 0 ||
    [...Object.keys(RARE), "sheet", "defaults"].some((key) => corrections[key]);
  const more = h(
    "details",
    { open: Boolean(isNeeded) },
    h("summary", "More choices"),
    h(
      "div.fields",
      fallback("asset", "Asset for rows with none"),
      fallback("text", "Text for rows with none"),
      rare,
      words("Sheet of a workbook", corrections.sheet, set("sheet")),
    ),
  );
  const usual = h(
    "div.fields",
    menu("Time zone", same([...zones]), reading.timezone, set("timezone"), zoneHint),
    menu("Date order", ORDERS, order, set("date_order"), why(reading.date_reason)),
  );
  return card("Times and format", null, h("div.body.stack", usual, more));
}

function othersCard({ others }, change) {
  const rows = others.map(({ name, kept, reason }) =>
    tick(name, kept, (on) => change("kept", name, on), why(reason)),
  );
  const about = "Those that are ticked are kept with each alarm.";
  return card("Other columns", about, h("div.body.stack.tight", rows));
}
