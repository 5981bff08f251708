// Inputs that make a window recur, and the words for one that does.

import { field, h, options } from "../dom.js";
import { inputTime } from "../format.js";
import { alarmWords } from "../parts/naming.js";

const OTHER = "\n"; // No rule looks like this.
const CHOICES = [
  ["", "Does not repeat"],
  ["daily", "Every day"],
  ["weekdays", "Every weekday"],
  ["weekly", "Every week"],
  ["fortnightly", "Every two weeks"],
  ["monthly", "Every month"],
  [OTHER, "By another rule…"],
];

export function repeatInput() {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([own, "UTC", ...Intl.supportedValuesOf("timeZone")])];
  const names = zones.map((name) => [name, name]);
  const zone = h("select", options(names, own));
  const rule = h("input", {
    maxlength: 500,
    required: true,
    placeholder: "FREQ=MONTHLY;BYDAY=1FR",
  });
  const which = h("select", { oninput: draw }, options(CHOICES));
  const zoneField = field("Time zone", zone, "From and Until are local times there.");
  const ruleField = field("Rule", rule, "An RFC 5545 rule, or days such as mon,thu.");

  function draw() {
    zoneField.hidden = !which.value;
    ruleField.hidden = rule.disabled = which.value !== OTHER;
  }

  /** The keys that make this window recur. Its times go as typed, to be read in its own zone. */
  function value({ time, until }) {
    if (!which.value) return {};
    const every = which.value === OTHER ? rule.value : which.value;
    return { every, timezone: zone.value, time: inputTime(time), until: inputTime(until) };
  }

  draw();
  const inputs = [h("div.fields", field("Repeats", which), zoneField), ruleField];
  return { inputs, value, isOn: () => Boolean(which.value) };
}

export function occurrenceList({ words, next }) {
  if (!next.length) return h("h3", "It will not occur again.");
  const rows = next.map(({ local }) => h("li", local));
  return [
    h("h3", `It recurs ${words}. Next:`),
    h("ul", { tabindex: 0, "aria-label": "Next occurrences" }, rows),
  ];
}

export function recurrenceText({ words, next }) {
  return next.length ? `It recurs ${words}. Next: ${next[0].local}.` : "It will not occur again.";
}

/** What a row in a list of changes adds for a window that recurs, or covers only some alarms. */
export function windowLines({ recurs, every, only }) {
  const names = only.map((one) => (one.text ? `${alarmWords(one)} (${one.asset})` : one.kind));
  const words = recurs?.words ?? (every && `by ${every}`);
  return [
    words && h("p.soft", `Recurs ${words}`),
    names.length > 0 && h("p.soft", `Only for ${names.join(", ")}`),
  ];
}
