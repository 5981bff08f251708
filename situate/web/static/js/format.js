// Numbers, times and addresses as people read them. Times are in the browser's zone.

import { query } from "./api.js";
import { h } from "./dom.js";
import { now } from "./session.js";

const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DAY = { day: "numeric", month: "short" };
const formats = Object.fromEntries(
  Object.entries({
    today: CLOCK,
    day: { dateStyle: "medium" },
    thisYear: { ...DAY, ...CLOCK },
    other: { ...DAY, year: "numeric", ...CLOCK },
    full: { dateStyle: "medium", timeStyle: "long", hourCycle: "h23" },
  }).map(([name, parts]) => [name, new Intl.DateTimeFormat(undefined, parts)]),
);

const isTime = (value) => !Number.isNaN(new Date(value).getTime());
const NO_TIME = "an unknown time";

/** A time with as much of its date as differs from today's. */
export function shortTime(value) {
  if (!isTime(value)) return NO_TIME;
  const [date, today] = [new Date(value), now()];
  if (date.toDateString() === today.toDateString()) return formats.today.format(date);
  return formats[date.getFullYear() === today.getFullYear() ? "thisYear" : "other"].format(date);
}

export const fullTime = (value) => (isTime(value) ? formats.full.format(new Date(value)) : NO_TIME);

export function time(value) {
  return h("time", { datetime: value, title: fullTime(value) }, shortTime(value));
}

/** How long it is from one time to another, such as "3 h". */
export function between(start, end = now()) {
  const minutes = Math.abs(new Date(end) - new Date(start)) / 60_000;
  if (minutes < 1) return "< 1 min";
  if (minutes < 90) return `${Math.round(minutes)} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : `${Math.round(minutes / 1440)} days`;
}

/** "in 3 h" or "2 days ago". */
export function fromNow(value) {
  const ahead = new Date(value) - now();
  if (ahead > 0) return `in ${between(value)}`;
  return ahead > -60_000 ? "just now" : `${between(value)} ago`;
}

export const day = (value) => formats.day.format(new Date(value));

/** The value of a datetime-local input for that time in a zone, or an empty one if it is no time. */
export function inputTime(value, timeZone = undefined) {
  if (!isTime(value)) return "";
  // Swedish writes a time as ISO 8601 does.
  return new Date(value).toLocaleString("sv", { timeZone }).slice(0, 16).replace(" ", "T");
}

/** The time in an input or an address, for the API. Without an offset it is local. */
export function fromInput(value) {
  if (!value) return undefined;
  const [, day, clock] = value.match(/^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/) ?? [];
  // An offset's plus sign, left unescaped in an address, arrives as a space.
  const text = `${day}T${clock?.replace(" ", "+") ?? "00:00"}`;
  // Date alone would read 31 February as a day in March.
  if (!day || !isTime(text) || !new Date(day).toISOString().startsWith(day))
    throw new RangeError(`“${value}” is not a date and time, such as 2026-03-02 10:15.`);
  return new Date(text).toISOString();
}

export const percent = (share, digits = 0) => `${(share * 100).toFixed(digits)}%`;
export const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(3)}`;
export const figure = (n, maximumFractionDigits = 3) =>
  n.toLocaleString(undefined, { maximumFractionDigits });
export const rounded = (n, maximumSignificantDigits) =>
  n.toLocaleString(undefined, { maximumSignificantDigits });
export const count = (n, noun) => `${figure(n)} ${noun}${n === 1 ? "" : "s"}`;
export const moreLabel = (total, shown) => `Show more (${figure(total - shown.length)} left)`;
export const scopeName = (scope) => scope || "All assets";

/** Confidence is never certainty, so it is not rounded up to 100%. */
export const confidence = (share) => (share >= 0.995 ? "over 99%" : percent(share));

/** The parts that are there, with dots between them. */
export function dotted(...parts) {
  return parts.filter(Boolean).flatMap((part, index) => (index ? [" · ", part] : [part]));
}

/** A window that is limited to some kinds must not read as if it covered its whole scope. */
export const onlyFor = (kinds) => kinds?.length > 0 && `for ${count(kinds.length, "kind")} only`;

export const auditLink = ({ incident, revision }) => `#/audit${query({ incident, revision })}`;
export const episodeLink = (number) => `#/alarms/${number}`;
export const upsetLink = (id) => `#/upset${query({ id })}`;
export const defectLink = (id) => `#/defect${query({ id })}`;
export const caseLink = (id) => `#/case${query({ id })}`;
